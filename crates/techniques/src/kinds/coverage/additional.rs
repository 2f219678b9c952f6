//! Additional greedy: repeatedly selects the test that covers the most requirements not covered yet.

use crate::algorithms::greedy::{Candidates, ResetRule};
use crate::algorithms::spanning::reduce_to_spanning_set;
use crate::{Coverage, CoverageNeed, Kind, OrderDependency, Prefix, Recipe, Session, Suite};

pub const KIND: Kind = Kind {
    name: "additional",
    summary: "most additional requirements covered, in total or per second",
    source: "Rothermel et al. 1999, as described by You et al. 2011",
    build: |params| {
        let is_per_time = params.flag("per_time", false)?;
        let rules = [
            ("no-gain", ResetRule::NoGain),
            ("suite-covered", ResetRule::SuiteCovered),
            ("never", ResetRule::Never),
        ];
        let reset_rule = params.choice("reset", "no-gain", &rules)?;
        let uses_spanning_set = params.flag("spanning", false)?;
        let mut recipe = Recipe::ordering(OrderDependency::Constant, move |suite, session| {
            if !uses_spanning_set {
                return compute_order(suite, session, is_per_time, reset_rule);
            }
            let matrix = reduce_to_spanning_set(suite.matrix(), suite.pool_ids);
            let reduced_suite = Suite {
                pool_ids: &Vec::from_iter(0..suite.len() as u32),
                coverage: Some(&Coverage::new(vec![&matrix])),
                texts: None,
                ..*suite
            };
            compute_order(&reduced_suite, session, is_per_time, reset_rule)
        });
        recipe.summary = Some(if is_per_time {
            "most additional requirements covered per second of test time"
        } else {
            "most additional requirements covered, regardless of test time"
        });
        Ok(recipe
            .covering(CoverageNeed::Required(params.coverage()?))
            .timed(is_per_time))
    },
};

fn compute_order(suite: &Suite, session: &Session, is_per_time: bool, reset_rule: ResetRule) -> Vec<u32> {
    let candidates = Candidates {
        matrix: suite.matrix(),
        pool_ids: suite.pool_ids,
        tests: &suite.compute_tie_order(session),
        times: if is_per_time { session.times } else { None },
    };
    Prefix::collect(session, candidates.order_by_additional(reset_rule))
}

#[cfg(test)]
mod tests {
    use crate::testing::SuiteFixture;

    #[test]
    fn resets_coverage_at_zero_gain_and_orders_empty_tests_last() {
        let example = SuiteFixture::with_coverage(&[&[], &[0], &[0, 1, 2], &[1, 2], &[3]]);
        assert_eq!(example.compute_order("additional", ""), [2, 4, 3, 1, 0]);
        assert_eq!(example.compute_order("additional", "reset = 'never'"), [2, 4, 0, 1, 3]);
    }

    #[test]
    fn spanning_set_ignores_implied_and_equivalent_requirements() {
        // Requirement 0 is equivalent to 1, 2 and 3. Requirement 6 is implied, which leaves test 1 with 4 and 5.
        let example = SuiteFixture::with_coverage(&[&[0, 1, 2, 3, 6], &[4, 5, 6], &[4, 6], &[5, 6]]);
        assert_eq!(example.compute_order("additional", ""), [0, 1, 2, 3]);
        assert_eq!(example.compute_order("additional", "spanning = true"), [1, 0, 2, 3]);
    }

    #[test]
    fn per_time_orders_by_gain_per_second() {
        let example = SuiteFixture::with_coverage(&[&[0, 1, 2], &[0, 1], &[2]]).with_times(&[9, 2, 2]);
        assert_eq!(example.compute_order("additional", "per_time = true"), [1, 2, 0]);
    }
}
