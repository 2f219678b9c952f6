//! The "Missing" section of `inspect`: the data that a subject does not have, and how to supply it.

use priolab_model::{STATEMENT, Subject};
use priolab_subjects::{CRITERIA, SubjectContents, get_missing_part_hint, is_cataloged};

/// Returns one line per group of missing inputs, with a hint or with the fallback that a run uses.
///
/// A subject of the replicated papers is expected to have every coverage criterion, SIR's plans and versions. Any other
/// subject needs only one criterion or a CI history.
pub fn describe_missing_data(subject: &Subject, contents: &SubjectContents) -> Vec<String> {
    let is_paper_subject = is_cataloged(&subject.name);

    let mut missing_inputs: Vec<&str> = Vec::new();
    if is_paper_subject {
        missing_inputs.extend(CRITERIA);
        missing_inputs.retain(|&criterion| !subject.coverage.contains_key(criterion));
    } else if subject.coverage.is_empty() && subject.builds.is_none() {
        missing_inputs.push(STATEMENT);
    }
    if !subject.has_times() {
        missing_inputs.push("times");
    }
    if subject.faults.is_none() && subject.builds.is_none() {
        missing_inputs.push("faults");
    }

    // Adjacent inputs with the same hint share a line.
    let mut lines: Vec<String> = missing_inputs
        .chunk_by(|left, right| get_missing_part_hint(subject, left) == get_missing_part_hint(subject, right))
        .map(|inputs| format!("{}: {}", inputs.join(", "), get_missing_part_hint(subject, inputs[0])))
        .collect();

    if is_paper_subject && !contents.missing_plans.is_empty() {
        let plans = contents.missing_plans.join(", ");
        lines.push(format!(
            "{plans} suites: generated on demand, and labelled as generated"
        ));
    }
    if is_paper_subject && subject.versions.is_empty() {
        lines.push("versions: generated on demand, and labelled as generated".to_owned());
    }
    lines
}
