//! Most recently failed first, as many build tools do.

use priolab_model::BudgetLimit;

use crate::algorithms::greedy::{Candidates, ResetRule};
use crate::{CoverageNeed, Failure, Kind, Recipe, Session, Suite, Technique, Verdicts};

pub const KIND: Kind = Kind {
    name: "recently-failed",
    summary: "the most recent failure first, then the least recently run tests",
    source: "common practice",
    build: |params| {
        let recipe = if params.flag("coverage_ties", false)? {
            Recipe::from_initializer_and_update(compute_tie_breakers, update_priorities)
                .covering(CoverageNeed::Required(params.coverage()?))
        } else {
            Recipe::from_update(0.0, update_priorities)
        };
        if params.flag("per_time", false)? {
            return Ok(recipe.map_priorities(convert_to_recency).divide_by_time());
        }
        Ok(recipe)
    },
};

/// Replaces each priority with 1 / (sessions since the last failure), or 0 if the test never failed. Unlike a session
/// number, this recency can be divided by a duration.
fn convert_to_recency(_: &dyn Technique, session: &Session, priorities: Option<&mut [f64]>) -> Result<(), Failure> {
    let priorities = priorities.expect("the technique returns priorities");
    for test in session.test_ranges().flatten() {
        let last_failure = priorities[test].floor();
        let age = (session.index + 1) as f64 - last_failure;
        priorities[test] = if last_failure > 0.0 { 1.0 / age } else { 0.0 };
    }
    Ok(())
}

/// Returns initial priorities in [0, 1) that decrease along the additional-coverage order.
fn compute_tie_breakers(suite: &Suite) -> Vec<f64> {
    let all_tests = (0..suite.len() as u32).collect::<Vec<_>>();
    let mut fractions = vec![0.0; suite.len()];
    let tests = &suite.compute_tie_order(&Session::first(&all_tests, None, BudgetLimit::Tests(all_tests.len())));
    let candidates = Candidates {
        matrix: suite.matrix(),
        pool_ids: suite.pool_ids,
        tests,
        times: None,
    };
    for (test, later_count) in candidates
        .order_by_additional(ResetRule::NoGain)
        .zip((0..all_tests.len()).rev())
    {
        fractions[test as usize] = later_count as f64 / all_tests.len().next_power_of_two() as f64;
    }
    fractions
}

/// A test's priority is the number of the session of its last failure or, if it never failed, minus that of its last
/// run; plus its initial fraction. Sessions are numbered from 1.
fn update_priorities(priorities: &mut [f64], session: &Session, verdicts: &Verdicts) {
    let session_number = (session.index + 1) as f64;
    for test in verdicts.iter_ran() {
        let previous_priority = priorities[test].floor();
        let has_failed = verdicts.failed.contains(test);
        if has_failed || previous_priority <= 0.0 {
            priorities[test] += if has_failed { session_number } else { -session_number } - previous_priority;
        }
    }
}

#[cfg(test)]
mod tests {
    use priolab_model::BudgetLimit;

    use crate::testing::SuiteFixture;

    #[test]
    fn latest_failure_is_first_and_other_tests_rotate() {
        let example = SuiteFixture::with_size(5).with_budget_limit(BudgetLimit::Tests(3));
        let orders = example.compute_orders("recently-failed", "", &[&[1, 4], &[4], &[], &[]]);
        assert_eq!(
            orders,
            [[0, 1, 2, 3, 4], [1, 3, 4, 0, 2], [4, 1, 0, 2, 3], [4, 1, 2, 3, 0]]
        );
    }

    #[test]
    fn per_time_divides_failure_recency_by_duration() {
        // In the third session the failures are 1, 2 and 2 sessions old: 1/(1·5) < 1/(2·2) < 1/(2·1).
        let suite = SuiteFixture::with_size(5).with_times(&[5, 2, 1, 9, 1]);
        let orders = suite.compute_orders("recently-failed", "per_time = true", &[&[1, 2], &[0], &[]]);
        assert_eq!(orders[2], [2, 1, 0, 4, 3]);
    }

    #[test]
    fn additional_coverage_breaks_ties() {
        let example = SuiteFixture::with_coverage(&[&[0], &[0, 1], &[0, 1, 2], &[3]]);
        assert_eq!(
            example.compute_orders("recently-failed", "coverage_ties = true", &[&[0, 3], &[]]),
            [[2, 3, 1, 0], [3, 0, 2, 1]]
        );
    }
}
