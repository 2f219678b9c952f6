//! Orders tests by their number of transitions between passing and failing.

use crate::{Kind, Recipe};

pub const KIND: Kind = Kind {
    name: "most-transitions",
    summary: "most transitions between passing and failing",
    source: "reconstructed from the code of LRTS",
    build: |_| {
        Ok(Recipe::from_update(0.0, |transition_counts, _, verdicts| {
            for test in verdicts.iter_ran() {
                // Every test starts as passing, so an odd count means that its last run failed.
                let has_last_run_failed = transition_counts[test] as u64 % 2 == 1;
                transition_counts[test] += f64::from(has_last_run_failed != verdicts.failed.contains(test));
            }
        }))
    },
};

#[cfg(test)]
mod tests {
    use crate::testing::SuiteFixture;

    #[test]
    fn always_failing_test_has_one_transition() {
        let orders =
            SuiteFixture::with_size(4).compute_orders("most-transitions", "", &[&[1, 3], &[1, 2], &[1, 3], &[]]);
        assert_eq!(orders[3], [3, 2, 1, 0]);
    }
}
