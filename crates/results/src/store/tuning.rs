//! Chooses the parameters of each tuned technique from the stored scores of its candidates.
//!
//! All candidates are replayed on all subjects. The choice for a subject reads only the scores of other subjects, and
//! the tuned technique then takes the stored scores of the chosen candidate, without another replay.

use std::collections::HashMap;

use serde::{Deserialize, Serialize};

use crate::{
    Batch, Error, PartitionPlan, ReplayKey, ScoreStore, TuningRecord, Units, compute_mean_and_count, group_by_key,
    round_for_storage,
};

/// The role of a batch in tuning.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum BatchRole {
    /// The batch's techniques are replayed and reported.
    #[default]
    Reported,
    /// The batch's techniques are points of a tuned technique's grid, which are replayed and not reported.
    Candidates,
    /// The batch's only technique is reported and not replayed. [`choose_parameters`] sets its key.
    Tuned(TuningPlan),
}

/// The parameter selection for one tuned technique on one subject.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct TuningPlan {
    /// The subjects whose scores determine the best candidate. Never includes the scored subject.
    pub subjects: Vec<String>,
    /// The label of each candidate, with its grid values as text.
    pub candidates: Vec<(String, String)>,
}

/// The mean of the first metric by candidate label and subject.
type SubjectMeans<'a> = HashMap<(&'a str, &'a str), f64>;

/// Assigns each tuned technique the key of its best candidate, and records the choices in the manifest.
pub fn choose_parameters(plan: &mut PartitionPlan, store: &ScoreStore) -> Result<(), Error> {
    let means = compute_subject_means(plan, store)?;
    let mut choices = Vec::new();
    for (batch_index, batch) in plan.batches.iter().enumerate() {
        if let BatchRole::Tuned(tuning) = &batch.role {
            let record = choose_candidate(plan, batch, tuning, &means);
            let key = find_candidate_key(plan, batch.scenario_index, &record.candidate);
            choices.push((batch_index, key, record));
        }
    }

    plan.manifest.tuning.clear();
    for (batch_index, key, record) in choices {
        plan.batches[batch_index].keys = vec![key];
        if !plan.manifest.tuning.contains(&record) {
            plan.manifest.tuning.push(record);
        }
    }
    Ok(())
}

/// A subject's mean weights all of its plans and budgets equally.
fn compute_subject_means<'a>(plan: &'a PartitionPlan, store: &ScoreStore) -> Result<SubjectMeans<'a>, Error> {
    let mut cell_means = Vec::new();
    for batch in plan.batches.iter().filter(|batch| batch.role == BatchRole::Candidates) {
        let subject = plan.manifest.scenarios[batch.scenario_index].subject.as_str();
        for (label, key) in batch.techniques.iter().zip(&batch.keys) {
            for &budget in plan.get_budgets(batch) {
                let block = store.read_block(key, budget, &batch.metric_columns[0], &Units::All(batch.unit_count))?;
                let (mean, _) = compute_mean_and_count(&block.values);
                cell_means.push(((label.as_str(), subject), mean));
            }
        }
    }
    let means_by_subject = group_by_key(cell_means).into_iter();
    Ok(means_by_subject
        .map(|(key, means)| (key, compute_mean_and_count(&means).0))
        .collect())
}

/// Returns the candidate with the best mean over the tuning subjects. Ties go to the first candidate.
fn choose_candidate(plan: &PartitionPlan, batch: &Batch, tuning: &TuningPlan, means: &SubjectMeans) -> TuningRecord {
    let compute_mean = |label: &str| {
        let subject_means = tuning
            .subjects
            .iter()
            .filter_map(|subject| means.get(&(label, subject.as_str())));
        compute_mean_and_count(subject_means).0
    };
    let sign = if plan.manifest.metrics[0].higher_is_better {
        1.0
    } else {
        -1.0
    };

    let mut best_candidate = &tuning.candidates[0];
    let mut best_mean = f64::NAN;
    for candidate in &tuning.candidates {
        let mean = compute_mean(&candidate.0);
        if sign * mean > sign * best_mean || (best_mean.is_nan() && !mean.is_nan()) {
            best_candidate = candidate;
            best_mean = mean;
        }
    }

    let (candidate, parameters) = best_candidate.clone();
    TuningRecord {
        technique: batch.techniques[0].clone(),
        subject: plan.manifest.scenarios[batch.scenario_index].subject.clone(),
        candidate,
        parameters,
        tuning_subjects: tuning.subjects.clone(),
        tuning_mean: (!best_mean.is_nan()).then(|| round_for_storage(best_mean)),
    }
}

fn find_candidate_key(plan: &PartitionPlan, scenario_index: usize, label: &str) -> ReplayKey {
    let (_, key) = plan
        .batches
        .iter()
        .filter(|batch| batch.scenario_index == scenario_index && batch.role == BatchRole::Candidates)
        .flat_map(|batch| batch.techniques.iter().zip(&batch.keys))
        .find(|(candidate, _)| *candidate == label)
        .expect("all candidates are replayed wherever their technique is scored");
    key.clone()
}
