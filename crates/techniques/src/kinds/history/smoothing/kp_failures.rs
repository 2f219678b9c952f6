//! Kim and Porter's failure history: exponential smoothing of each test's verdicts.

use crate::{Kind, Recipe};

pub const KIND: Kind = Kind {
    name: "kp-failures",
    summary: "exponentially smoothed history of the runs in which a test failed",
    source: "Kim and Porter 2002, reconstructed from Khalilian et al. 2012",
    build: |params| {
        let alpha = params.number("alpha", 0.5, 0.0..=1.0)?;
        Ok(Recipe::from_update(1.0, move |priorities, _, verdicts| {
            // A test that did not run has no verdict. Treating that as a pass would select the same tests forever.
            for test in verdicts.iter_ran() {
                priorities[test] = alpha * f64::from(verdicts.failed.contains(test)) + (1.0 - alpha) * priorities[test];
            }
        }))
    },
};

#[cfg(test)]
mod tests {
    use priolab_model::BudgetLimit;

    use crate::testing::SuiteFixture;

    #[test]
    fn failure_keeps_priority_and_pass_halves_it() {
        // The priorities go from 1 1 1 1 to ½ 1 1 1, then ½ ½ 1 1, then ½ ½ ½ 1.
        let example = SuiteFixture::with_size(4).with_budget_limit(BudgetLimit::Tests(2));
        let orders = example.compute_orders("kp-failures", "", &[&[1], &[2], &[3], &[]]);
        assert_eq!(orders, [[0, 1, 2, 3], [1, 2, 3, 0], [2, 3, 0, 1], [3, 0, 1, 2]]);
    }
}
