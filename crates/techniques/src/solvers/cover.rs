//! Budgeted maximum coverage: presolve, then branch and bound on the linear relaxation.

mod basis;
mod enumeration;
mod problem;
mod search;
mod simplex;

use priolab_model::{BitSet, Row};

use self::problem::Problem;
use crate::solvers::solution::{Solution, StepBudget};

/// Selects the rows that cover the most of `column_count` columns at a total cost of at most `capacity`. Each cost is
/// at least 1.
///
/// `incumbent` is a feasible selection, usually the greedy one. It is kept if it is optimal; otherwise the first
/// optimal selection found is. Redundant rows are then removed, by descending cost and index.
pub fn solve_max_coverage(
    rows: &[Row],
    column_count: usize,
    costs: &[u64],
    capacity: u64,
    incumbent: &[usize],
    steps: u64,
) -> Solution {
    let count_covered = |selected: &[usize]| {
        let mut covered = BitSet::new(column_count);
        for &index in selected.iter() {
            rows[index].add_to(&mut covered);
        }
        covered.count() as u64
    };
    let candidates: Vec<usize> = (0..rows.len())
        .filter(|&index| costs[index] <= capacity && !rows[index].is_empty())
        .collect();
    let mut solution = Solution {
        selected: incumbent.to_vec(),
        value: count_covered(incumbent),
        upper_bound: count_covered(&candidates),
    };
    if solution.value < solution.upper_bound
        && let Some(optimum) = enumeration::find_optimum(rows, &candidates, costs, capacity, solution.value, steps)
    {
        // Branch and bound breaks ties between optima, so that the result does not depend on the instance size.
        solution.upper_bound = optimum.value;
        if let Some(selected) = optimum.unique_selection {
            solution.selected = selected;
            solution.value = optimum.value;
        }
    }
    if solution.value < solution.upper_bound {
        let mut steps = StepBudget(steps);
        let problem = Problem::presolve(rows, column_count, costs, capacity, candidates, &mut steps);
        search::improve_incumbent(&problem, &mut solution, &mut steps);
    }
    solution.selected = remove_redundant_rows(rows, column_count, costs, solution.selected);
    solution
}

fn remove_redundant_rows(rows: &[Row], column_count: usize, costs: &[u64], mut selected: Vec<usize>) -> Vec<usize> {
    selected.sort_unstable_by_key(|&index| (costs[index], index));
    // A row is required if it is the cheapest to cover a column that no retained, more expensive row covers.
    let mut covered = BitSet::new(column_count);
    let first_to_cover = selected.iter().map(|&index| {
        let new_blocks = rows[index]
            .blocks()
            .map(|(index, word)| (index, word & !covered.words()[index]));
        let new_blocks: Vec<(usize, u64)> = new_blocks.filter(|&(_, word)| word != 0).collect();
        rows[index].add_to(&mut covered);
        new_blocks
    });
    let first_to_cover: Vec<_> = first_to_cover.collect();
    covered.clear();
    let mut kept_rows = Vec::new();
    for (&index, new_blocks) in selected.iter().zip(&first_to_cover).rev() {
        if new_blocks
            .iter()
            .any(|&(index, word)| word & !covered.words()[index] != 0)
        {
            rows[index].add_to(&mut covered);
            kept_rows.push(index);
        }
    }
    kept_rows.sort_unstable();
    kept_rows
}

#[cfg(test)]
mod tests {
    use priolab_model::{Matrix, Rng, Seed};
    use proptest::prelude::any;
    use proptest::test_runner::TestRunner;
    use rand::RngExt;

    use super::*;
    use crate::kinds::build_proptest_config;

    /// Returns each test's requirements as a bit mask, each test's cost, and a capacity.
    fn generate_instance(rng: &mut Rng, test_count: usize, family: usize) -> (Vec<u128>, Vec<u64>, u64) {
        let column_count = rng.random_range(1..=128);
        let density = rng.random_range(0.02..0.4);
        let mut generate_row = || {
            (0..column_count)
                .filter(|_| rng.random_bool(density))
                .fold(0, |row, column| row | 1 << column)
        };
        let rows: Vec<u128> = (0..test_count).map(|_| generate_row()).collect();
        let generate_cost = |row: &u128| match family % 6 {
            0 => 1,
            1 => rng.random_range(1..4),
            2 => rng.random_range(950_000..1_050_000),
            3 => 1 << rng.random_range(0..50),
            4 => (1 << 50) + rng.random_range(0..3),
            _ => 1 + u64::from(row.count_ones()),
        };
        let costs: Vec<u64> = rows.iter().map(generate_cost).collect();
        // The capacity is at or just below a sum of costs, where rounding errors would change feasibility.
        let capacity = costs.iter().filter(|_| rng.random_bool(0.35)).sum::<u64>();
        (rows, costs, capacity.saturating_sub(rng.random_range(0..2)))
    }

    fn solve_by_brute_force(rows: &[u128], costs: &[u64], remaining_budget: u64, covered: u128) -> u64 {
        let Some(row) = rows.first() else {
            return covered.count_ones().into();
        };
        let value_with_first = remaining_budget
            .checked_sub(costs[0])
            .map(|remaining_budget| solve_by_brute_force(&rows[1..], &costs[1..], remaining_budget, covered | row));
        solve_by_brute_force(&rows[1..], &costs[1..], remaining_budget, covered).max(value_with_first.unwrap_or(0))
    }

    fn solve_and_check(rows: &[u128], costs: &[u64], capacity: u64, incumbent: &[usize], max_steps: u64) -> Solution {
        let matrix = Matrix::from_rows(
            128,
            rows.iter()
                .map(|row| (0..128).filter(move |index| row >> index & 1 == 1)),
        );
        let solution = solve_max_coverage(
            &matrix.iter().collect::<Vec<_>>(),
            128,
            costs,
            capacity,
            incumbent,
            max_steps,
        );
        let compute_value_without = |excluded: usize| {
            let remaining_rows = solution.selected.iter().filter(|&&index| index != excluded);
            u64::from(
                remaining_rows
                    .fold(0, |covered, &index| covered | rows[index])
                    .count_ones(),
            )
        };
        assert!(solution.selected.iter().map(|&index| costs[index]).sum::<u64>() <= capacity);
        assert_eq!(compute_value_without(usize::MAX), solution.value);
        assert!(
            solution
                .selected
                .iter()
                .all(|&index| compute_value_without(index) < solution.value)
        );
        solution
    }

    #[test]
    fn optimum_equals_brute_force_and_truncated_search_brackets_it() {
        let suboptimal_count = std::cell::Cell::new(0);
        let inputs = (any::<u64>(), 0..19_usize, 0..6_usize, 0..80_000_u64);
        TestRunner::new(build_proptest_config(4000))
            .run(&inputs, |(seed, test_count, family, max_steps)| {
                let (rows, costs, capacity) = generate_instance(&mut Seed::new(seed).rng(), test_count, family);
                let expected = solve_by_brute_force(&rows, &costs, capacity, 0);
                let solution = solve_and_check(&rows, &costs, capacity, &[], u64::MAX);
                assert_eq!((solution.value, solution.upper_bound), (expected, expected));

                let truncated = solve_and_check(&rows, &costs, capacity, &[], max_steps);
                assert!((truncated.value..=truncated.upper_bound).contains(&expected));
                suboptimal_count.update(|count| count + usize::from(truncated.value < expected));
                Ok(())
            })
            .unwrap();
        assert!(suboptimal_count.get() > 0);
    }

    #[test]
    fn incumbent_is_replaced_only_by_a_better_cover() {
        let rows = [0b011110, 0b000111, 0b111000, 0b111000];
        assert_eq!(solve_and_check(&rows, &[1; 4], 2, &[0, 1], u64::MAX).selected, [1, 2]);
        assert_eq!(solve_and_check(&rows, &[1; 4], 2, &[1, 3], u64::MAX).selected, [1, 3]);
    }

    #[test]
    fn most_expensive_redundant_test_is_removed_first() {
        assert_eq!(
            solve_and_check(&[0b011, 0b110, 0b101], &[2, 3, 1], 6, &[0, 1, 2], u64::MAX).selected,
            [0, 2]
        );
    }
}
