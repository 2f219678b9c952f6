//! Matches the coverage that a technique requires against a subject, and describes data that is missing.

use priolab_model::{Matrix, STATEMENT, Subject, unknown_name_error};
use priolab_subjects::{CRITERIA, SIR_CRITERIA, get_default_criterion, get_missing_part_hint};
use priolab_techniques::{Coverage, CoverageNeed};

/// Returns the criteria that a technique sets, or else `case_criteria`. Returns `None` if it uses no coverage.
///
/// An empty list selects the default criterion of the subject.
pub fn resolve_criteria<'a>(coverage_need: &'a CoverageNeed, case_criteria: &'a [String]) -> Option<&'a [String]> {
    match coverage_need {
        CoverageNeed::None => None,
        CoverageNeed::Optional(criteria) | CoverageNeed::Required(criteria) if criteria.is_empty() => {
            Some(case_criteria)
        }
        CoverageNeed::Optional(criteria) | CoverageNeed::Required(criteria) => Some(criteria),
    }
}

/// Returns the coverage matrices that a technique receives, which are none if it can run without coverage.
pub fn select_coverage<'s>(
    subject: &'s Subject,
    coverage_need: &CoverageNeed,
    case_criteria: &[String],
) -> Result<Vec<&'s Matrix>, String> {
    let Some(criteria) = resolve_criteria(coverage_need, case_criteria) else {
        return Ok(Vec::new());
    };
    // Even optional coverage must exist if its criteria are explicit, except on a CI history.
    let is_optional =
        matches!(coverage_need, CoverageNeed::Optional(_)) && (criteria.is_empty() || subject.builds.is_some());
    if is_optional && subject.coverage.is_empty() {
        return Ok(Vec::new());
    }

    if criteria.is_empty() {
        let criterion = get_default_criterion(subject).unwrap_or(STATEMENT);
        return Ok(vec![require_coverage(subject, criterion)?]);
    }
    criteria
        .iter()
        .map(|criterion| require_coverage(subject, criterion))
        .collect()
}

/// Returns the coverage of each release of `subject`, for a technique to which [`select_coverage`] gives any matrix.
pub fn select_release_coverage<'s>(
    subject: &'s Subject,
    coverage_need: &CoverageNeed,
    case_criteria: &[String],
) -> Vec<Coverage<'s>> {
    let mut coverages = Vec::new();
    for release in &subject.releases {
        let matrices =
            select_coverage(release, coverage_need, case_criteria).expect("a release has its program's criteria");
        coverages.push(Coverage::new(matrices));
    }
    coverages
}

pub fn require_coverage<'s>(subject: &'s Subject, criterion: &str) -> Result<&'s Matrix, String> {
    subject
        .get_coverage(criterion)
        .ok_or_else(|| describe_missing_input(subject, criterion))
}

/// Returns an error message with a hint. `input` is `faults`, `mutants`, `times`, `texts` or the name of a criterion.
pub fn describe_missing_input(subject: &Subject, input: &str) -> String {
    let hint = get_missing_part_hint(subject, input);
    match input {
        "faults" | "mutants" | "times" | "texts" => format!("{} has no {input}; {hint}", subject.name),
        _ if CRITERIA.contains(&input) || SIR_CRITERIA.contains(&input) => {
            format!("{} has no {input} coverage; {hint}", subject.name)
        }
        _ => format!("{}: {}", subject.name, unknown_name_error("criterion", input, CRITERIA)),
    }
}
