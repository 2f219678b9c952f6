//! Functions on a single test order, which the command line and the Python package share.

use priolab_model::Subject;
use priolab_subjects::format_name_list;
use priolab_techniques::engine::{NextOrder, ScoreError, score_order};
use priolab_techniques::metrics::{self, Metric};

const DEFAULT_METRICS: &[&str] = &[
    "apfd",
    "napfd",
    "apfdc",
    "apsc",
    "recall",
    "tests-to-first-failure",
    "time-to-first-failure",
];

/// Like [`score`](crate::score), but fails if any of `requested_metrics` cannot be computed.
///
/// If `requested_metrics` is empty, returns those default metrics that can be computed, and fails only if none can.
pub fn compute_scores(
    subject: &Subject,
    order: &[u32],
    requested_metrics: &[&'static Metric],
) -> Result<Vec<(&'static Metric, f64)>, ScoreError> {
    let mut selected_metrics = requested_metrics.to_vec();
    if requested_metrics.is_empty() {
        selected_metrics.extend(
            metrics::ALL
                .iter()
                .filter(|metric| DEFAULT_METRICS.contains(&metric.name)),
        );
    }

    let results = score_order(subject, order, &selected_metrics);
    let ignores_errors = requested_metrics.is_empty() && results.iter().any(Result::is_ok);

    let mut scores = Vec::new();
    for (metric, result) in selected_metrics.into_iter().zip(results) {
        match result {
            Ok(score) => scores.push((metric, score)),
            Err(_) if ignores_errors => {}
            Err(error) => return Err(error),
        }
    }
    Ok(scores)
}

/// Returns warnings about tests that a user may expect in `next_order` but that it omits, one warning per reason.
pub fn describe_omitted_tests(next_order: &NextOrder, subject: &Subject) -> Vec<String> {
    let omissions = [
        (
            &next_order.removed_tests,
            "tests that are assumed to be deleted, because the current tests are not given",
        ),
        (&next_order.over_budget_tests, "tests that are too long for this budget"),
        (
            &next_order.excluded_failing_tests,
            "tests that failed in their latest run and are not selected",
        ),
    ];

    let mut warnings = Vec::new();
    for (tests, description) in omissions {
        if !tests.is_empty() {
            let names: Vec<String> = tests.iter().map(|&test| subject.test_name(test)).collect();
            warnings.push(format!("{description}: {}", format_name_list(&names)));
        }
    }
    warnings
}
