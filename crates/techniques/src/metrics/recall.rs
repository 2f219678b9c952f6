//! Recall: the percentage of faults detected within the budget, regardless of position.

use super::metric::{METRIC_DEFAULTS, Metric};

pub const RECALL: Metric = Metric {
    name: "recall",
    title: "Recall (%)",
    summary: "percentage of the suite's faults that the tests that ran found",
    score: &|outcome| {
        (outcome.suite_target_count > 0)
            .then(|| 100.0 * outcome.count_reached_within(outcome.run_count) as f64 / outcome.suite_target_count as f64)
    },
    ..METRIC_DEFAULTS
};

#[cfg(test)]
mod tests {
    use super::super::metric::{Outcome, create_hits};
    use super::*;

    #[test]
    fn counts_only_the_tests_that_ran() {
        assert_eq!(
            (RECALL.score)(&Outcome::example(&create_hits(&[(1, 3), (2, 1)]), 4, 2, &[1, 2, 3])),
            Some(75.0)
        );
    }
}
