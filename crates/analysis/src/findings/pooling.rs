//! Merges the findings that have the same text, so that a claim has one result over all experiments that test it.

use foldhash::HashMap;
use priolab_results::{MetricRecord, group_by_key};
use priolab_stats::Estimate;

use super::description;
use super::evaluation::Finding;
use super::mean_pairs::{MeanPair, compute_effect};
use crate::claims::{Check, ClaimResult, ClaimStatus};
use crate::summary::{Group, Warnings, get_metric_sign};

/// One row of an overview.
pub struct PooledFinding<'a> {
    /// The statement.
    pub text: &'a str,
    /// Whether every experiment omits the finding from an overview.
    pub is_detail: bool,
    /// The metric of the effect and of the result.
    pub metric: &'a MetricRecord,
    /// The technique minus its baselines. `None` if the finding compares no means.
    pub effect: Option<Estimate>,
    /// The result over all experiments.
    pub status: ClaimStatus,
    /// Description of the count that determines `status`, with the unit, test and significance level.
    pub status_description: String,
    /// Description of the metric, variant, compared labels and excluded cells.
    pub scope: String,
    /// The warnings of all experiments.
    pub warnings: Warnings,
    /// The finding of each experiment, with that experiment's index in the input.
    pub sources: Vec<(usize, &'a Finding<'a>)>,
}

/// The comparisons and checks of several experiments, deduplicated across experiments.
#[derive(Default)]
pub(super) struct DistinctEvidence<'a> {
    pub pairs: Vec<MeanPair<'a>>,
    pub checks: Vec<(&'a Finding<'a>, &'a Check)>,
    pub repeated_count: usize,
}

/// Merges the findings of `experiments` that have the same text and metric, in order of first occurrence.
pub fn pool_findings<'a>(experiments: impl IntoIterator<Item = &'a [Finding<'a>]>) -> Vec<PooledFinding<'a>> {
    let mut keyed_findings = Vec::new();
    for (experiment_index, findings) in experiments.into_iter().enumerate() {
        for finding in findings {
            let key = (finding.text, &finding.slice.metric.name, finding.evidence.is_some());
            keyed_findings.push((key, (experiment_index, finding)));
        }
    }
    group_by_key(keyed_findings)
        .into_iter()
        .map(|(_, sources)| PooledFinding::new(sources))
        .collect()
}

impl<'a> PooledFinding<'a> {
    fn new(sources: Vec<(usize, &'a Finding<'a>)>) -> Self {
        let findings: Vec<&Finding> = sources.iter().map(|&(_, finding)| finding).collect();
        let metric = findings[0].slice.metric;
        let evidence = DistinctEvidence::from_findings(&findings);
        let effect = compute_effect(&evidence.pairs);

        let mut warnings = Warnings::default();
        for finding in &findings {
            warnings.merge(&finding.collect_warnings());
        }
        let (status, status_description) = if findings[0].evidence.is_some() {
            (
                pool_claim_statuses(&findings, &evidence),
                description::describe_checks(&findings, &evidence),
            )
        } else {
            (
                classify_effect(effect, metric),
                description::describe_effect(&findings, &evidence.pairs),
            )
        };

        Self {
            text: findings[0].text,
            is_detail: findings.iter().all(|finding| finding.is_detail),
            metric,
            effect,
            status,
            status_description,
            scope: description::describe_scope(&findings, &evidence),
            warnings,
            sources,
        }
    }

    /// Formats the statement, followed by a tag for each input that is fitted, synthetic or in-sample.
    pub fn format_text(&self) -> String {
        match self.warnings.list_tags().as_slice() {
            [] => self.text.to_owned(),
            tags => format!("{} ({})", self.text, tags.join(", ")),
        }
    }
}

impl<'a> DistinctEvidence<'a> {
    fn from_findings(findings: &[&'a Finding<'a>]) -> Self {
        let mut evidence = Self::default();
        for &finding in findings {
            let earlier_pairs: HashMap<Group, Vec<MeanPair>> =
                group_by_key(evidence.pairs.iter().map(|&pair| (pair.group, pair)))
                    .into_iter()
                    .collect();

            // A check references only the technique's cell, so it is a duplicate if all pairs of that cell are.
            let mut is_repeated_row: HashMap<usize, bool> = HashMap::default();
            for pair in &finding.pairs {
                let mut candidates = earlier_pairs.get(&pair.group).into_iter().flatten();
                let is_repeat = candidates.any(|earlier_pair| pair.is_repeat_of(earlier_pair));
                *is_repeated_row.entry(pair.summary_rows[0]).or_insert(true) &= is_repeat;
                if is_repeat {
                    evidence.repeated_count += 1;
                } else {
                    evidence.pairs.push(*pair);
                }
            }

            for check in finding.evidence.iter().flat_map(|claim| &claim.result.checks) {
                if check.cell.and_then(|row| is_repeated_row.get(&row)) != Some(&true) {
                    evidence.checks.push((finding, check));
                }
            }
        }
        evidence
    }

    pub fn count_passed(&self) -> usize {
        self.checks.iter().filter(|(_, check)| check.passed).count()
    }
}

/// Evaluates the checks of all experiments as those of one claim, with the mean of the claims' thresholds.
///
/// A claim with several draws has checks for the first draw only, so the experiments' statuses must be equal instead.
fn pool_claim_statuses(findings: &[&Finding], evidence: &DistinctEvidence) -> ClaimStatus {
    let claims = findings.iter().filter_map(|finding| finding.evidence.as_ref());
    let results: Vec<&ClaimResult> = claims.map(|claim| &claim.result).collect();
    if results.len() == 1 || results.iter().any(|result| result.draws.is_some()) {
        let status = results[0].status;
        let is_unanimous = results.iter().all(|result| result.status == status);
        return if is_unanimous {
            status
        } else {
            ClaimStatus::Inconclusive
        };
    }

    let claims = evidence
        .checks
        .iter()
        .filter_map(|(finding, _)| finding.evidence.as_ref());
    let required_percent = claims.map(|claim| claim.claim.needs).sum::<f64>() / evidence.checks.len() as f64;
    let checks = evidence.checks.iter().map(|&(_, check)| check.clone()).collect();
    ClaimResult::from_checks(checks, required_percent).map_or(ClaimStatus::Inconclusive, |result| result.status)
}

/// Returns `Holds` if the whole interval of `effect` favors the technique, and `Fails` if it favors the baseline.
fn classify_effect(effect: Option<Estimate>, metric: &MetricRecord) -> ClaimStatus {
    let Some((low, high)) = effect.and_then(Estimate::interval) else {
        return ClaimStatus::Inconclusive;
    };
    let oriented_bounds = [low, high].map(|bound| get_metric_sign(metric) * bound);
    if oriented_bounds.iter().all(|&bound| bound > 0.0) {
        ClaimStatus::Holds
    } else if oriented_bounds.iter().all(|&bound| bound < 0.0) {
        ClaimStatus::Fails
    } else {
        ClaimStatus::Inconclusive
    }
}
