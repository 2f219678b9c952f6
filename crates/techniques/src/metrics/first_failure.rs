//! The number of tests, and the time, until the first failure.

use super::metric::{METRIC_DEFAULTS, Metric, OptimalBound, Outcome};

pub const TESTS: Metric = Metric {
    name: "tests-to-first-failure",
    title: "Tests to the first failure",
    summary: "position of the first failing test in the whole order; lower is better",
    needs_whole_order: true,
    higher_is_better: false,
    min: Some(1.0),
    max: None,
    optimal_bound: OptimalBound::Always,
    score: &|outcome| Some((find_first_position(outcome)? + 1) as f64),
    ..METRIC_DEFAULTS
};

pub const TIME: Metric = Metric {
    name: "time-to-first-failure",
    title: "Seconds to the first failure",
    summary: "seconds until the first failing test of the whole order ends; lower is better",
    needs_times: true,
    min: Some(0.0),
    optimal_bound: OptimalBound::OneFaultPerTest,
    digits: 4,
    score: &|outcome| Some(priolab_model::to_seconds(outcome.ends[find_first_position(outcome)?])),
    ..TESTS
};

fn find_first_position(outcome: &Outcome) -> Option<usize> {
    outcome.hits.iter().map(|hit| hit.position).min()
}

#[cfg(test)]
mod tests {
    use super::super::metric::create_hits;
    use super::*;

    #[test]
    fn first_failure_metrics_include_the_failing_test() {
        let hits = create_hits(&[(2, 1), (1, 1)]);
        let outcome = Outcome::example(&hits, 2, 3, &[500_000_000, 2_000_000_000, 2_000_000_001]);
        assert_eq!(
            [TESTS, TIME].map(|metric| (metric.score)(&outcome)),
            [Some(2.0), Some(2.0)]
        );
    }
}
