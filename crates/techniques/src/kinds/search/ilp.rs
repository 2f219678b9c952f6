//! Two techniques that select tests by integer linear programming (ILP), and then order them greedily.
//!
//! ILP-tot maximizes the sum of requirement counts within the budget. ILP-add maximizes the number of distinct
//! requirements covered, and fills the remaining budget as ILP-tot does.

use priolab_model::{BitSet, Row};

use crate::algorithms::greedy::{Candidates, ResetRule};
use crate::solvers::{Solution, solve_knapsack, solve_max_coverage};
use crate::{CoverageNeed, Kind, OrderDependency, ParamError, Params, Prefix, Recipe, Session, SolutionQuality, Suite};

pub const TOTAL: Kind = Kind {
    name: "ilp-total",
    summary: "the largest sum of coverage counts that fits the budget, solved exactly",
    source: "Zhang et al. 2009, reconstructed from You et al. 2011",
    build: |params| build_recipe(params, order_total),
};

fn order_total(selection: &mut SelectionBuilder) -> Vec<u32> {
    selection.add_knapsack();
    selection
        .partition_tests()
        .iter()
        .flat_map(|tests| selection.build_candidates(tests).order_by_total())
        .collect()
}

pub const ADDITIONAL: Kind = Kind {
    name: "ilp-additional",
    summary: "the most requirements that the budget can cover, solved exactly",
    source: "Zhang et al. 2009, reconstructed from You et al. 2011",
    build: |params| build_recipe(params, order_additional),
};

fn order_additional(selection: &mut SelectionBuilder) -> Vec<u32> {
    selection.add_cover();
    selection.add_knapsack();
    let parts = selection.partition_tests();
    let order = parts
        .iter()
        .flat_map(|tests| selection.build_candidates(tests).order_by_additional(ResetRule::NoGain));
    Prefix::collect(selection.session, order)
}

/// Builds the recipe of a technique whose `order_tests` function selects tests and then orders them.
fn build_recipe(params: &mut Params, order_tests: fn(&mut SelectionBuilder) -> Vec<u32>) -> Result<Recipe, ParamError> {
    let coverage = CoverageNeed::Required(params.coverage()?);
    let max_steps = params.count("million_steps", 2000, 0..=u32::MAX)? as u64 * 1_000_000;
    let solve_session = move |suite: &Suite, session: &Session| {
        let tests = suite.compute_tie_order(session);
        let selected = BitSet::new(suite.len());
        let mut selection = SelectionBuilder {
            session,
            suite,
            tests,
            selected,
            remaining_budget: session.capacity(),
            max_steps,
            gap: 0.0,
        };
        (
            order_tests(&mut selection),
            Some(SolutionQuality { gap: selection.gap }),
        )
    };
    Ok(Recipe::from_solver(solve_session)
        .varying(OrderDependency::Budget)
        .covering(coverage)
        .mark_slow())
}

/// The tests selected so far in one session.
struct SelectionBuilder<'a> {
    session: &'a Session<'a>,
    suite: &'a Suite<'a>,
    /// The session's tests in tie-break order.
    tests: Vec<u32>,
    selected: BitSet,
    remaining_budget: u64,
    max_steps: u64,
    gap: f64,
}

impl SelectionBuilder<'_> {
    /// Adds the tests with the maximum joint coverage within the remaining budget.
    fn add_cover(&mut self) {
        let (tests, costs) = self.list_affordable_tests();
        let rows: Vec<Row> = tests.iter().map(|&test| self.suite.row(test)).collect();
        let pool_ids: Vec<u32> = tests.iter().map(|&test| self.suite.pool_ids[test as usize]).collect();
        let matrix = self.suite.matrix();
        let positions = &(0..tests.len() as u32).collect::<Vec<_>>();
        let greedy = Candidates {
            matrix,
            pool_ids: &pool_ids,
            tests: positions,
            times: Some(&costs),
        };

        let mut covered = BitSet::new(matrix.column_count());
        let mut total_cost = 0;
        let incumbent = greedy
            .order_by_additional(ResetRule::Never)
            .map(|position| position as usize)
            .take_while(|&position| {
                let adds_coverage =
                    rows[position].count_in(&covered) < matrix.count_entries(pool_ids[position] as usize);
                rows[position].add_to(&mut covered);
                total_cost += costs[position];
                adds_coverage && total_cost <= self.remaining_budget
            });
        let incumbent: Vec<usize> = incumbent.collect();
        self.add_solution(
            &tests,
            &solve_max_coverage(
                &rows,
                matrix.column_count(),
                &costs,
                self.remaining_budget,
                &incumbent,
                self.max_steps,
            ),
        );
    }

    /// Adds the tests with the maximum sum of requirement counts within the remaining budget.
    fn add_knapsack(&mut self) {
        let (tests, costs) = self.list_affordable_tests();
        let profits: Vec<u32> = tests.iter().map(|&test| self.suite.count_covered(test)).collect();
        self.add_solution(
            &tests,
            &solve_knapsack(&profits, &costs, self.remaining_budget, self.max_steps),
        );
    }

    /// Returns the selected and the unselected tests, each in tie-break order.
    fn partition_tests(&self) -> [Vec<u32>; 2] {
        <[_; 2]>::from(
            self.tests
                .iter()
                .partition(|&&test| self.selected.contains(test as usize)),
        )
    }

    /// Wraps `tests` for a greedy order that ignores durations.
    fn build_candidates<'b>(&'b self, tests: &'b [u32]) -> Candidates<'b> {
        Candidates {
            matrix: self.suite.matrix(),
            pool_ids: self.suite.pool_ids,
            tests,
            times: None,
        }
    }

    fn list_affordable_tests(&self) -> (Vec<u32>, Vec<u64>) {
        let unselected = self
            .tests
            .iter()
            .filter(|&&test| !self.selected.contains(test as usize));
        unselected
            .map(|&test| (test, self.session.cost(test)))
            .filter(|&(_, cost)| cost <= self.remaining_budget)
            .unzip()
    }

    fn add_solution(&mut self, tests: &[u32], solution: &Solution) {
        for &position in &solution.selected {
            self.selected.insert(tests[position] as usize);
            self.remaining_budget -= self.session.cost(tests[position]);
        }
        self.gap = self
            .gap
            .max((solution.upper_bound - solution.value) as f64 / solution.upper_bound.max(1) as f64);
    }
}

#[cfg(test)]
mod tests {
    use priolab_model::BudgetLimit;

    use crate::SolutionQuality;
    use crate::testing::{SuiteFixture, build_recipe};

    fn create_fixture(budget_limit: BudgetLimit) -> SuiteFixture {
        SuiteFixture::with_coverage(&[&[0, 1, 2], &[0, 1, 2, 3, 4], &[0, 1, 2, 3], &[5]])
            .with_times(&[5, 6, 5, 5])
            .with_budget_limit(budget_limit)
    }

    #[test]
    fn selects_two_smaller_tests_when_only_they_fit_together() {
        let (orders, solution_quality) =
            create_fixture(BudgetLimit::Time(10)).replay(&build_recipe("ilp-total", ""), 1, |_, _| false);
        assert_eq!(
            (&orders[0][..], solution_quality),
            (&[2, 0, 1, 3][..], Some(SolutionQuality { gap: 0.0 }))
        );
    }

    #[test]
    fn test_count_budget_ignores_durations() {
        assert_eq!(
            create_fixture(BudgetLimit::Tests(2)).compute_order("ilp-total", ""),
            [1, 2, 0, 3]
        );
    }

    /// Greedy takes test 0 first, and then needs both 1 and 2.
    const ROWS: &[&[usize]] = &[&[1, 2, 3, 4], &[0, 1, 2], &[3, 4, 5], &[1], &[1, 2]];

    #[test]
    fn finds_the_cover_that_greedy_misses() {
        let example = SuiteFixture::with_coverage(ROWS).with_budget_limit(BudgetLimit::Tests(2));
        assert_eq!(example.compute_order("additional", "")[..2], [0, 1]);
        assert_eq!(example.compute_order("ilp-additional", ""), [1, 2, 0, 4, 3]);
    }

    #[test]
    fn remaining_budget_maximizes_sum_of_counts() {
        let example = SuiteFixture::with_coverage(ROWS)
            .with_times(&[11, 10, 10, 9, 10])
            .with_budget_limit(BudgetLimit::Time(30));
        assert_eq!(example.compute_order("ilp-additional", ""), [1, 2, 4, 0, 3]);
    }

    #[test]
    fn zero_step_limit_reports_optimality_gap() {
        let example = SuiteFixture::with_coverage(ROWS).with_budget_limit(BudgetLimit::Tests(2));
        let compute_gap = |params| {
            example
                .replay(&build_recipe("ilp-additional", params), 1, |_, _| false)
                .1
                .unwrap()
                .gap
        };
        assert_eq!((compute_gap(""), compute_gap("million_steps = 0")), (0.0, 1.0 / 6.0));
    }
}
