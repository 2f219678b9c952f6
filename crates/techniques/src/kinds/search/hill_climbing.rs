//! Steepest-ascent hill climbing on the area under the curve of coverage against the consumed budget.
//!
//! The search starts from a random order. The neighbours of an order swap its first test with one other test.

use priolab_model::{BitSet, Row};
use rand::seq::SliceRandom;

use crate::{CoverageNeed, Kind, OrderDependency, Recipe, Session, Suite};

pub const KIND: Kind = Kind {
    name: "hill-climbing",
    summary: "a local search for the order that covers requirements earliest",
    source: "Li, Harman and Hierons 2007, reconstructed",
    build: |params| {
        let recipe = Recipe::ordering(OrderDependency::Budget, compute_order);
        Ok(recipe
            .mark_slow()
            .mark_randomized()
            .covering(CoverageNeed::Required(params.coverage()?)))
    },
};

fn compute_order(suite: &Suite, session: &Session) -> Vec<u32> {
    let mut order = session.tests.to_vec();
    order.shuffle(&mut suite.seed.named("hill-climbing").rng());
    while let Some(position) = Neighborhood::new(suite, session, &order).find_best_swap() {
        order.swap(0, position);
    }
    order
}

/// The orders that differ from one order by a swap with its first test.
struct Neighborhood<'a> {
    rows: Vec<Row<'a>>,
    costs: Vec<u64>,
    /// The cumulative cost at the end of each test.
    cumulative_costs: Vec<u64>,
    capacity: u64,
    /// The positions `p >= 1` whose test adds coverage to the tests at `1..p`. A swap moves such a preceding test only
    /// to position 0, so a test at any other position adds no coverage unless it is swapped.
    contributing_positions: Vec<usize>,
    coverable: BitSet,
}

impl<'a> Neighborhood<'a> {
    fn new(suite: &Suite<'a>, session: &Session, order: &[u32]) -> Self {
        let rows: Vec<Row> = order.iter().map(|&test| suite.row(test)).collect();
        let costs: Vec<u64> = order.iter().map(|&test| session.cost(test)).collect();
        let mut cumulative_costs = costs.clone();
        for position in 1..cumulative_costs.len() {
            cumulative_costs[position] += cumulative_costs[position - 1];
        }

        let mut coverable = BitSet::new(suite.matrix().column_count());
        for row in &rows {
            row.add_to(&mut coverable);
        }
        let mut uncovered = coverable.clone();
        let contributing_positions = (1..rows.len())
            .filter(|&position| rows[position].take_from(&mut uncovered) > 0)
            .collect();
        Self {
            rows,
            costs,
            cumulative_costs,
            capacity: session.capacity(),
            contributing_positions,
            coverable,
        }
    }

    /// Returns the position whose swap increases the area most, or `None` at a local optimum.
    fn find_best_swap(&self) -> Option<usize> {
        let mut best_position = None;
        let mut best_area = 0;
        for position in 0..self.rows.len() {
            let area = self.compute_area(position);
            if area > best_area {
                best_area = area;
                best_position = Some(position);
            }
        }
        // Position 0 is the order itself.
        best_position.filter(|&position| position > 0)
    }

    /// Returns twice the area of the order in which the first test is swapped with the test at `swap_position`.
    fn compute_area(&self, swap_position: usize) -> u128 {
        let mut uncovered = self.coverable.clone();
        let mut area = 0;
        // `source_position` is the test's position before the swap, and `cumulative_cost` its cumulative cost after it.
        let mut add_test = |source_position: usize, cumulative_cost: u64| {
            if let Some(remaining_budget) = self.capacity.checked_sub(cumulative_cost) {
                let gain = self.rows[source_position].take_from(&mut uncovered);
                area += u128::from(gain) * (2 * u128::from(remaining_budget) + u128::from(self.costs[source_position]));
            }
        };

        add_test(swap_position, self.costs[swap_position]);
        let positions = &self.contributing_positions;
        let (earlier_positions, later_positions) =
            positions.split_at(positions.partition_point(|&position| position < swap_position));
        for &position in earlier_positions {
            add_test(
                position,
                self.cumulative_costs[position] - self.costs[0] + self.costs[swap_position],
            );
        }
        add_test(0, self.cumulative_costs[swap_position]);
        for &position in later_positions {
            add_test(position, self.cumulative_costs[position]);
        }
        area
    }
}

#[cfg(test)]
mod tests {
    use std::collections::BTreeSet;

    use priolab_model::BudgetLimit;
    use proptest::prelude::*;

    use crate::kinds::build_proptest_config;
    use crate::testing::SuiteFixture;

    /// Twice the area under the coverage curve of the prefix of `order` that fits `capacity`.
    fn compute_area_naively(order: &[u32], tests: &[(BTreeSet<usize>, u64)], capacity: u64) -> u64 {
        let mut covered = BTreeSet::<usize>::new();
        let mut elapsed = 0;
        let mut area = 0;
        for &test in order {
            let (requirements, time) = &tests[test as usize];
            elapsed += time;
            if elapsed > capacity {
                break;
            }
            area += requirements.difference(&covered).count() as u64 * (2 * (capacity - elapsed) + time);
            covered.extend(requirements);
        }
        area
    }

    proptest! {
        #![proptest_config(build_proptest_config(200))]

        #[test]
        fn no_swap_with_the_first_test_improves_the_result(
            tests in prop::collection::vec((prop::collection::btree_set(0..12usize, 0..6), 1..9u64), 1..12),
            capacity in 1..60u64,
        ) {
            let rows: Vec<Vec<usize>> = tests.iter().map(|(row, _)| row.iter().copied().collect()).collect();
            let times: Vec<u64> = tests.iter().map(|&(_, time)| time).collect();
            let suite = SuiteFixture::with_coverage(&rows.iter().map(Vec::as_slice).collect::<Vec<_>>())
                .with_times(&times)
                .with_budget_limit(BudgetLimit::Time(capacity));
            let order = suite.compute_order("hill-climbing", "");
            let area = compute_area_naively(&order, &tests, capacity);
            for position in 1..order.len() {
                let mut neighbor = order.clone();
                neighbor.swap(0, position);
                prop_assert!(compute_area_naively(&neighbor, &tests, capacity) <= area);
            }
        }
    }
}
