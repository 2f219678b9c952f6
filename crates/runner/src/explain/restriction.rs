//! Restricts a design to the scenario and techniques of one explanation, so that only one subject is loaded.

use priolab_results::{ScenarioRecord, TuningRecord};
use toml::Spanned;

use crate::Design;
use crate::config::{Case, Count, LabelledTechnique, format_grid_values};

/// Keeps the case of `scenario`, and the techniques in `labels`, each with the recipe that it used in `scenario`.
pub(super) fn restrict_design(
    design: &mut Design,
    scenario: &ScenarioRecord,
    labels: &[&String],
    tuning_records: &[TuningRecord],
) {
    design.cases.retain(|case| contains_scenario(case, scenario));
    design.cases.truncate(1);
    design.overrides.subjects = vec![scenario.subject.clone()];
    design.bands = None;
    design.joint_test = None;

    let mut techniques = std::mem::take(&mut design.techniques);
    techniques.extend(design.sweep.take().into_iter().flat_map(|sweep| sweep.variants));
    techniques.retain(|technique| labels.contains(&&technique.label));
    for technique in techniques {
        design
            .techniques
            .extend(select_candidate(technique, &scenario.subject, tuning_records));
    }

    for case in &mut design.cases {
        for technique in &mut design.techniques {
            if let Some(Ok(recipe)) = technique.apply_case_parameters(case) {
                technique.recipe = recipe;
            }
        }
        case.parameters.clear();
        // Of several draws of versions, only the first is explained.
        case.versions.draws = Some(Count::ONE);
        case.subjects = vec![Spanned::new(0..0, scenario.subject.clone())];
    }
}

fn contains_scenario(case: &Case, scenario: &ScenarioRecord) -> bool {
    let mut names = case.subjects.iter().map(|name| name.get_ref());
    let mut sources = case.list_suite_sources().into_iter();
    names.any(|name| *name == scenario.subject || name == "*")
        && sources.any(|source| case.format_label(source) == scenario.suites)
}

/// Replaces a tuned technique with the point of its grid that was chosen for `subject`.
fn select_candidate(
    technique: LabelledTechnique,
    subject: &str,
    tuning_records: &[TuningRecord],
) -> Option<LabelledTechnique> {
    let Some(grid) = technique.tuning else {
        return Some(technique);
    };
    let record = tuning_records
        .iter()
        .find(|record| record.technique == technique.label && record.subject == subject)?;
    let candidate = grid
        .candidates
        .into_iter()
        .find(|candidate| format_grid_values(candidate) == record.parameters)?;
    Some(LabelledTechnique {
        label: technique.label,
        ..candidate
    })
}
