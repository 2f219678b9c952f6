//! Rejects keys of a case that have no effect on any of the subjects to which they apply.
//!
//! Such a key means that the experiment does not measure what its author intended.

use priolab_subjects::FaultSet;
use priolab_techniques::engine::HistoryRules;

use super::Scenario;
use crate::config::{Case, Design, DesignError, Protocol, SuiteSelection, TimeSampling};

/// A key that has an effect only on some scenarios.
struct ConditionalKey {
    name: &'static str,
    /// Whether the case has a value other than the default.
    is_set: fn(&Case) -> bool,
    has_effect: fn(&Scenario) -> bool,
    /// Completes the sentence "It applies only to ...".
    scope: &'static str,
}

const WITHOUT_HISTORY: &str = "subjects that are not CI histories, whose sessions and faults are their builds";

const CONDITIONAL_KEYS: [ConditionalKey; 6] = [
    ConditionalKey {
        name: "history",
        is_set: |case| case.history != HistoryRules::default(),
        has_effect: |scenario| scenario.is_history() || sets_only_training(&scenario.case.history),
        scope: "CI histories, except for `train_on`",
    },
    ConditionalKey {
        name: "versions",
        is_set: |case| case.versions.count.is_some() || case.versions.selection.is_some(),
        has_effect: |scenario| !scenario.is_history(),
        scope: WITHOUT_HISTORY,
    },
    ConditionalKey {
        name: "protocol",
        is_set: |case| case.protocol != Protocol::default(),
        has_effect: |scenario| !scenario.is_history(),
        scope: WITHOUT_HISTORY,
    },
    ConditionalKey {
        name: "faults",
        is_set: |case| case.faults != FaultSet::default(),
        has_effect: |scenario| !scenario.is_history(),
        scope: WITHOUT_HISTORY,
    },
    ConditionalKey {
        name: "suite_pick",
        is_set: |case| case.suite_selection != SuiteSelection::default(),
        has_effect: |scenario| !scenario.is_history() && scenario.case.suite_count.is_some(),
        scope: "plans with a `suite_count`",
    },
    ConditionalKey {
        name: "time_pick",
        is_set: |case| case.time_sampling != TimeSampling::default(),
        has_effect: |scenario| scenario.time_spread.is_some(),
        scope: "the simulated times of `time_spread`",
    },
];

fn sets_only_training(rules: &HistoryRules) -> bool {
    *rules
        == HistoryRules {
            train_on: rules.train_on.clone(),
            ..HistoryRules::default()
        }
}

/// Fails if a key is set, and has no effect on any of `scenarios`. A top-level key needs an effect in only one of the
/// cases that inherit it.
pub fn reject_unused_keys(design: &Design, scenarios: &[Scenario]) -> Result<(), DesignError> {
    // The keys were written for the file's own subjects, which `--subjects` replaces.
    if !design.overrides.subjects.is_empty() {
        return Ok(());
    }

    for key in &CONDITIONAL_KEYS {
        let mut inheriting_cases = Vec::new();
        for (index, case) in design.cases.iter().enumerate() {
            if !case.local_keys.iter().any(|name| name == key.name) {
                inheriting_cases.push(case);
            } else if is_unused(key, &[case], scenarios) {
                return Err(create_error(design, key, &["cases", &index.to_string(), key.name]));
            }
        }
        if is_unused(key, &inheriting_cases, scenarios) {
            return Err(create_error(design, key, &[key.name]));
        }
    }
    Ok(())
}

/// Whether `key` is set in `cases`, and certainly has no effect on them.
fn is_unused(key: &ConditionalKey, cases: &[&Case], scenarios: &[Scenario]) -> bool {
    !cases.is_empty()
        && cases.iter().all(|&case| {
            let mut case_scenarios = scenarios.iter().filter(|scenario| std::ptr::eq(scenario.case, case));
            // With other data, the key could apply to an omitted subject or to one that `*` matches.
            let has_all_subjects = case.subjects.iter().all(|name| {
                case_scenarios
                    .clone()
                    .any(|scenario| scenario.subject.name == *name.get_ref() || scenario.is_synthetic())
            });
            (key.is_set)(case) && has_all_subjects && !case_scenarios.any(key.has_effect)
        })
}

fn create_error(design: &Design, key: &ConditionalKey, key_path: &[&str]) -> DesignError {
    let message = format!(
        "`{}` has no effect here, since it applies only to {}; remove it",
        key.name, key.scope
    );
    design.experiment.error_at_key(key_path, message)
}
