//! Finds, from the stored scores, the sessions with a technique's largest losses against its best baseline.

use priolab_model::Budget;
use priolab_results::{MetricRecord, Scores, StoredScores};
use serde::Serialize;

use super::{ExplainRequest, StoredGroup, select_metric};
use crate::Error;

const MAX_LISTED_LOSSES: usize = 10;

/// The sessions of one subject with a technique's largest losses.
#[derive(Clone, Debug, Serialize)]
pub struct LossList {
    /// The subject's name.
    pub subject: String,
    /// The technique's label.
    pub technique: String,
    /// The metric of the scores.
    pub metric: String,
    /// The losses, largest first. If the run has no other technique, the sessions with the worst scores.
    pub losses: Vec<Loss>,
}

/// The scores of a technique and its best baseline in one session.
#[derive(Clone, Debug, Serialize)]
pub struct Loss {
    /// The value of the `suites` column.
    pub suites: String,
    /// The budget.
    pub budget: Budget,
    /// The one-based suite number.
    pub suite: usize,
    /// The one-based session number.
    pub session: usize,
    /// The technique's score.
    pub score: f64,
    /// The label of the baseline: the requested one, or else the best technique that is not an upper bound.
    pub versus: Option<String>,
    /// The score of the baseline.
    pub versus_score: Option<f64>,
}

pub(super) fn list_losses(
    stored_scores: &StoredScores,
    request: &ExplainRequest,
    groups: &[StoredGroup],
) -> Result<LossList, Error> {
    let metric = select_metric(&stored_scores.plan().manifest, request)?;
    let sign = get_metric_sign(metric);
    let get_margin = |loss: &Loss| sign * (loss.score - loss.versus_score.unwrap_or(0.0));

    let mut losses = Vec::new();
    for &group in groups {
        losses.extend(list_group_losses(stored_scores, request, group, metric)?);
        losses.sort_by(|left, right| get_margin(left).total_cmp(&get_margin(right)));
        losses.truncate(MAX_LISTED_LOSSES);
    }
    Ok(LossList {
        subject: groups[0].scenario.subject.clone(),
        technique: request.technique.clone(),
        metric: metric.name.clone(),
        losses,
    })
}

fn get_metric_sign(metric: &MetricRecord) -> f64 {
    if metric.higher_is_better { 1.0 } else { -1.0 }
}

fn list_group_losses(
    stored_scores: &StoredScores,
    request: &ExplainRequest,
    group: StoredGroup,
    metric: &MetricRecord,
) -> Result<Vec<Loss>, Error> {
    let Some(scores) = read_scores_if_run(stored_scores, group, &request.technique, metric)? else {
        return Ok(Vec::new());
    };
    let sign = get_metric_sign(metric);

    // The label and the score of the best baseline in each session.
    let mut best_baselines: Vec<Option<(&str, f64)>> = vec![None; scores.values.len()];
    for technique in &stored_scores.plan().manifest.techniques {
        let is_compared = match &request.versus {
            Some(label) => technique.label == *label,
            None => technique.label != request.technique && !technique.is_upper_bound,
        };
        if is_compared
            && let Some(baseline_scores) = read_scores_if_run(stored_scores, group, &technique.label, metric)?
        {
            for (best_so_far, &score) in best_baselines.iter_mut().zip(&baseline_scores.values) {
                if !score.is_nan() && best_so_far.is_none_or(|(_, best_score)| sign * score > sign * best_score) {
                    *best_so_far = Some((&technique.label, score));
                }
            }
        }
    }

    let has_baselines = best_baselines.iter().any(Option::is_some);
    let mut losses = Vec::new();
    for (index, (&score, best_baseline)) in scores.values.iter().zip(best_baselines).enumerate() {
        let suite = index / scores.per_suite + 1;
        let session = index % scores.per_suite + 1;
        let is_requested = request.suite.is_none_or(|number| number == suite)
            && request.session.is_none_or(|number| number == session);
        let is_loss = best_baseline.map_or(!has_baselines, |(_, baseline_score)| {
            sign * baseline_score > sign * score
        });
        let is_first_draw = session <= group.scenario.session_count;
        if is_requested && is_first_draw && is_loss && !score.is_nan() {
            losses.push(Loss {
                suites: group.scenario.suites.clone(),
                budget: group.budget,
                suite,
                session,
                score,
                versus: best_baseline.map(|(label, _)| label.to_owned()),
                versus_score: best_baseline.map(|(_, score)| score),
            });
        }
    }
    Ok(losses)
}

/// Returns `None` if the technique did not run in `group`.
fn read_scores_if_run(
    stored_scores: &StoredScores,
    group: StoredGroup,
    technique: &str,
    metric: &MetricRecord,
) -> Result<Option<Scores>, Error> {
    match group.read_scores(stored_scores, technique, &metric.name) {
        Err(priolab_results::Error::UnknownCell(_)) => Ok(None),
        result => Ok(Some(result?)),
    }
}
