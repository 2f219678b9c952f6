//! Plans on which subjects each tuned technique chooses its parameters, and rejects designs that would leak scores.

use priolab_model::unknown_name_error;
use priolab_results::{TuningPlan, collect_distinct};

use super::{ExecutionPlan, Scenario};
use crate::config::{DesignError, LabelledTechnique, TUNE_ON_KEY, Tuning, format_grid_values};

/// Returns the tuning plan for `scenario`. Its `subjects` is empty if the scored subject is the only tuning subject.
pub fn plan_tuning(
    plan: &ExecutionPlan,
    scenario: &Scenario,
    technique: &LabelledTechnique,
    tuning: &Tuning,
) -> TuningPlan {
    let mut subjects = list_scored_subjects(plan, technique);
    subjects.retain(|subject| tuning.uses_subject(subject, &scenario.subject.name));
    let describe_candidate = |candidate: &LabelledTechnique| (candidate.label.clone(), format_grid_values(candidate));
    TuningPlan {
        subjects,
        candidates: tuning.candidates.iter().map(describe_candidate).collect(),
    }
}

/// Checks each tuned technique. Returns an omission for each subject that is a technique's only tuning subject.
pub fn check_tuning(plan: &ExecutionPlan) -> Result<Vec<String>, DesignError> {
    let mut omissions = Vec::new();
    for technique in &plan.design.techniques {
        let Some(tuning) = &technique.tuning else { continue };
        let create_error = |message: String| plan.design.experiment.error_at_span(technique.span.clone(), message);
        let label = &technique.label;
        let scored_subjects = list_scored_subjects(plan, technique);
        if scored_subjects.len() == 1 {
            return Err(create_error(format!(
                "`{TUNE_ON_KEY}` requires at least 2 subjects, but `{label}` runs only on {}",
                scored_subjects[0]
            )));
        }

        let mut listed_subjects = tuning.subjects.iter().flatten();
        if let Some(name) = listed_subjects.find(|name| !scored_subjects.contains(name)) {
            let reason = unknown_name_error("subject", name, &scored_subjects);
            return Err(create_error(format!(
                "`{TUNE_ON_KEY}` must name subjects on which `{label}` runs: {reason}"
            )));
        }

        // A candidate that trains on the scored subject would leak its faults into the scores of other subjects.
        let mut training_subjects = plan.scenarios.iter().flat_map(|scenario| &scenario.training_subjects);
        if let Some(subject) = training_subjects.find(|subject| scored_subjects.contains(&subject.name)) {
            return Err(create_error(format!(
                "`{label}` is tuned, so `train_on` must not list {}, on which it is scored: its faults would decide \
                 its own parameters; train on separate subjects",
                subject.name
            )));
        }

        if let Some([subject]) = tuning.subjects.as_deref() {
            omissions.push(format!(
                "`{label}` is not scored on {subject}, which is its only tuning subject"
            ));
        }
    }
    Ok(omissions)
}

fn list_scored_subjects(plan: &ExecutionPlan, technique: &LabelledTechnique) -> Vec<String> {
    let scenarios = plan
        .scenarios
        .iter()
        .filter(|scenario| !scenario.select_runnable([technique]).is_empty());
    collect_distinct(scenarios.map(|scenario| scenario.subject.name.clone()))
}
