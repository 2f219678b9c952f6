//! APFD (Rothermel et al. 1999) and its variants, which differ in how they treat faults missed within the budget.

use priolab_model::STATEMENT;

use super::metric::{METRIC_DEFAULTS, Metric, OptimalBound, Outcome, Target};

pub const APFD: Metric = Metric {
    name: "apfd",
    title: "APFD",
    summary: "average percentage of faults detected, over the whole order",
    needs_whole_order: true,
    score: &score_whole_order,
    ..METRIC_DEFAULTS
};

pub const APSC: Metric = Metric {
    name: "apsc",
    title: "APSC",
    summary: "average percentage of statements covered, over the whole order",
    target: Target::Coverage(STATEMENT),
    optimal_bound: OptimalBound::Never,
    ..APFD
};

pub const NAPFD: Metric = Metric {
    name: "napfd",
    title: "NAPFD",
    summary: "APFD of the tests that ran, charging for missed faults (Qu et al. 2007)",
    score: &|outcome| to_percentage(compute_area(outcome, outcome.run_count), outcome.suite_target_count),
    ..METRIC_DEFAULTS
};

pub const DETECTED: Metric = Metric {
    name: "apfd-detected",
    title: "APFD of detected faults",
    summary: "APFD of the tests that ran over the faults that they found; 0 if none",
    optimal_bound: OptimalBound::Never,
    score: &|outcome| score_detected_faults(outcome).or(Some(0.0)),
    ..METRIC_DEFAULTS
};

pub const DETECTED_OR_NONE: Metric = Metric {
    name: "apfd-if-detected",
    title: "APFD where a fault is detected",
    summary: "as apfd-detected, but a session that finds nothing has no score",
    optimal_bound: OptimalBound::Never,
    score: &score_detected_faults,
    ..METRIC_DEFAULTS
};

pub const PENALISED: Metric = Metric {
    name: "apfd-penalised",
    title: "APFD with a penalty",
    summary: "APFD of the tests that ran, with each missed fault placed just after them; can be negative",
    min: Some(-50.0),
    score: &|outcome| {
        let missed_count = outcome.suite_target_count - outcome.count_reached_within(outcome.run_count);
        let penalty = if outcome.run_count == 0 {
            0.0
        } else {
            0.5 * missed_count as f64 / outcome.run_count as f64
        };
        to_percentage(
            compute_area(outcome, outcome.run_count) - penalty,
            outcome.suite_target_count,
        )
    },
    ..METRIC_DEFAULTS
};

/// Returns the area under the curve of reached targets over the first `test_count` tests, with the x-axis scaled to 1.
fn compute_area(outcome: &Outcome, test_count: usize) -> f64 {
    let half_steps: usize = outcome
        .hits_within(test_count)
        .map(|hit| hit.count * (2 * (test_count - hit.position) - 1))
        .sum();
    half_steps as f64 / (2 * test_count.max(1)) as f64
}

fn to_percentage(area_sum: f64, target_count: usize) -> Option<f64> {
    (target_count > 0).then(|| 100.0 * area_sum / target_count as f64)
}

fn score_detected_faults(outcome: &Outcome) -> Option<f64> {
    to_percentage(
        compute_area(outcome, outcome.run_count),
        outcome.count_reached_within(outcome.run_count),
    )
}

fn score_whole_order(outcome: &Outcome) -> Option<f64> {
    if !outcome.reaches_all() {
        return None;
    }
    to_percentage(compute_area(outcome, outcome.test_count), outcome.suite_target_count)
}

#[cfg(test)]
mod tests {
    use super::super::metric::create_hits;
    use super::*;

    #[test]
    fn apfd_matches_standard_formula() {
        // 1 − (1·2 + 2·2 + 3·3 + 5·3) / (5·10) + 1 / (2·5)
        let hits = create_hits(&[(0, 2), (1, 2), (2, 3), (4, 3)]);
        assert_eq!(
            (APFD.score)(&Outcome::example(&hits, 10, 5, &[1, 2, 3, 4, 5])),
            Some(50.0)
        );
    }

    #[test]
    fn variants_differ_in_missed_fault_penalty() {
        let hits = create_hits(&[(0, 1), (3, 1)]);
        let outcome = Outcome::example(&hits, 2, 2, &[1, 2, 3, 4]);
        let scores = [DETECTED, NAPFD, PENALISED, APFD].map(|metric| (metric.score)(&outcome));
        assert_eq!(scores, [75.0, 37.5, 25.0, 50.0].map(Some));
    }

    #[test]
    fn session_without_detection_scores_zero_or_none() {
        let compute_scores = |fault_count, run_count| {
            [DETECTED, DETECTED_OR_NONE, NAPFD]
                .map(|metric| (metric.score)(&Outcome::example(&[], fault_count, run_count, &[1])))
        };
        assert_eq!(compute_scores(1, 0), [Some(0.0), None, Some(0.0)]);
        assert_eq!(compute_scores(0, 1), [Some(0.0), None, None]);
    }
}
