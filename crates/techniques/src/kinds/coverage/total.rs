//! Total greedy: orders tests by the number of requirements that each covers.

use crate::algorithms::greedy::Candidates;
use crate::{CoverageNeed, Kind, OrderDependency, Recipe};

pub const KIND: Kind = Kind {
    name: "total",
    summary: "most requirements covered, in total or per second",
    source: "Rothermel et al. 1999, as described by You et al. 2011",
    build: |params| {
        let is_per_time = params.flag("per_time", false)?;
        let mut recipe = Recipe::ordering(OrderDependency::Constant, move |suite, session| {
            let tests = &suite.compute_tie_order(session);
            let times = if is_per_time { session.times } else { None };
            Candidates {
                matrix: suite.matrix(),
                pool_ids: suite.pool_ids,
                tests,
                times,
            }
            .order_by_total()
        });
        recipe.summary = Some(if is_per_time {
            "most requirements covered per second of test time"
        } else {
            "most requirements covered, regardless of test time"
        });
        Ok(recipe
            .covering(CoverageNeed::Required(params.coverage()?))
            .timed(is_per_time))
    },
};

#[cfg(test)]
mod tests {
    use crate::testing::SuiteFixture;

    #[test]
    fn orders_by_requirements_or_by_requirements_per_second() {
        let example = SuiteFixture::with_coverage(&[&[0], &[0, 1, 2], &[1, 2], &[3]]).with_times(&[1, 6, 1, 4]);
        assert_eq!(example.compute_order("total", ""), [1, 2, 0, 3]);
        assert_eq!(example.compute_order("total", "per_time = true"), [2, 0, 1, 3]);
    }
}
