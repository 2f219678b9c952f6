//! The 0/1 knapsack problem, solved by dynamic programming over a core that expands from the relaxation's solution.
//!
//! The linear relaxation selects k items and a fraction. Selections of at most k items and of more than k are separate
//! subproblems, each with its own Lagrange multipliers, which closes the gap when costs are nearly equal.

mod expanding_core;
mod packing;
mod relaxation;

use self::packing::{Item, Packing, compare_descending};
use self::relaxation::{CountConstraint, Relaxation};
use crate::solvers::solution::{Solution, StepBudget};

/// Selects the items with the maximum total profit whose costs, each at least 1, sum to at most `capacity`.
///
/// Among optimal selections, the first one found is returned. It has no item with zero profit, and among items of equal
/// profit it prefers the lowest cost, then the lowest index.
pub fn solve_knapsack(profits: &[u32], costs: &[u64], capacity: u64, steps: u64) -> Solution {
    let mut candidates: Vec<usize> = (0..profits.len())
        .filter(|&index| profits[index] > 0 && costs[index] <= capacity)
        .collect();
    let sum_profits = |selected: &[usize]| selected.iter().map(|&index| u64::from(profits[index])).sum();
    if candidates.iter().map(|&index| costs[index]).sum::<u64>() <= capacity {
        let value = sum_profits(&candidates);
        return Solution {
            selected: candidates,
            value,
            upper_bound: value,
        };
    }

    // Bounds are rounded down to integers, so dividing by the greatest common divisor tightens them.
    let profit_unit = candidates
        .iter()
        .fold(0, |unit, &index| compute_gcd(profits[index].into(), unit));
    let cost_unit = candidates
        .iter()
        .fold(0, |unit, &index| compute_gcd(costs[index], unit));
    candidates.sort_unstable_by_key(|&index| (profits[index], costs[index], index));
    let create_item = |&index: &usize| Item {
        profit: u64::from(profits[index]) / profit_unit,
        cost: costs[index] / cost_unit,
    };
    let items: Vec<Item> = candidates.iter().map(create_item).collect();
    let (best, bound) = search_optimum(&items, capacity / cost_unit, &mut StepBudget(steps));

    let mut selected = Vec::new();
    let mut group_start = 0;
    for group in items.chunk_by(|a, b| a.profit == b.profit) {
        let selected_count = (group_start..group_start + group.len())
            .filter(|&index| best.items.contains(index))
            .count();
        selected.extend(&candidates[group_start..group_start + selected_count]);
        group_start += group.len();
    }
    selected.sort_unstable();
    Solution {
        value: sum_profits(&selected),
        selected,
        upper_bound: bound * profit_unit,
    }
}

/// Returns the best packing found and an upper bound. Requires that each item fits, but not all together.
fn search_optimum(items: &[Item], capacity: u64, steps: &mut StepBudget) -> (Packing, u64) {
    let mut best = pack_by_density(items, capacity);
    let greedy_count = best.items.count();
    let mut relaxations: Vec<Relaxation> = [
        CountConstraint::AtMost(greedy_count),
        CountConstraint::AtLeast(greedy_count + 1),
    ]
    .into_iter()
    .filter_map(|count| Relaxation::new(items, capacity, count))
    .collect();
    relaxations.sort_by(|a, b| b.bound.total_cmp(&a.bound));
    for relaxation in &relaxations {
        if relaxation.base.profit > best.profit {
            best = relaxation.base.clone();
        }
    }

    let open_bounds = relaxations
        .iter()
        .map(|relaxation| expanding_core::improve_incumbent(items, capacity, relaxation, &mut best, steps));
    let bound = open_bounds.flatten().fold(0.0, f64::max) as u64;
    let bound = bound.max(best.profit);
    (best, bound)
}

/// Packs the longest feasible prefix of the items by descending profit per cost, using selection instead of sorting.
fn pack_by_density(items: &[Item], mut remaining_budget: u64) -> Packing {
    let mut ranked: Vec<(f64, usize)> = items
        .iter()
        .map(|item| item.profit as f64 / item.cost as f64)
        .zip(0..)
        .collect();
    let mut fitting_count = 0;
    let mut end = ranked.len();
    while fitting_count < end {
        let middle = fitting_count.midpoint(end);
        ranked[fitting_count..end].select_nth_unstable_by(middle - fitting_count, compare_descending);
        match remaining_budget.checked_sub(
            ranked[fitting_count..=middle]
                .iter()
                .map(|&(_, index)| items[index].cost)
                .sum(),
        ) {
            Some(remaining) => (remaining_budget, fitting_count) = (remaining, middle + 1),
            None => end = middle,
        }
    }
    Packing::from_indices(items, ranked[..fitting_count].iter().map(|&(_, index)| index))
}

fn compute_gcd(a: u64, b: u64) -> u64 {
    if b == 0 { a } else { compute_gcd(b, a % b) }
}

#[cfg(test)]
mod tests {
    use priolab_model::{Rng, Seed};
    use proptest::prelude::any;
    use proptest::test_runner::TestRunner;
    use rand::RngExt;

    use super::*;
    use crate::kinds::build_proptest_config;

    /// Returns the profits, costs and capacity of an instance from one of seven families that are hard for knapsack
    /// solvers.
    fn generate_instance(rng: &mut Rng, item_count: usize, family: usize) -> (Vec<u32>, Vec<u64>, u64) {
        let max_profit = [3, 20, 300][rng.random_range(0..3)];
        let profits: Vec<u32> = (0..item_count).map(|_| rng.random_range(0..=max_profit)).collect();
        let costs: Vec<u64> = profits
            .iter()
            .map(|&profit| match family % 7 {
                0 => 1,
                1 => rng.random_range(1..6),
                2 => rng.random_range(950_000..1_050_000),
                3 => 1 << rng.random_range(0..50),
                4 => 1000 * u64::from(profit.max(1)),
                5 => 1000 * u64::from(profit) + rng.random_range(1..40),
                _ => 900_000 + 70 * u64::from(profit),
            })
            .collect();
        let capacity = rng.random_range(0..=costs.iter().sum());
        (profits, costs, capacity)
    }

    fn solve_by_brute_force(profits: &[u32], costs: &[u64], capacity: u64) -> u64 {
        let mut subsets = vec![(0, 0)];
        for (&profit, &cost) in profits.iter().zip(costs) {
            subsets.extend(
                subsets
                    .clone()
                    .iter()
                    .map(|(subset_profit, subset_cost)| (subset_profit + u64::from(profit), subset_cost + cost)),
            );
        }
        subsets
            .iter()
            .filter(|subset| subset.1 <= capacity)
            .map(|subset| subset.0)
            .max()
            .unwrap()
    }

    fn solve_by_dynamic_programming(profits: &[u32], costs: &[u64], capacity: u64) -> u64 {
        let mut min_costs = vec![u64::MAX; profits.iter().sum::<u32>() as usize + 1];
        min_costs[0] = 0;
        for (&profit, &cost) in profits.iter().zip(costs) {
            for total in (profit as usize..min_costs.len()).rev() {
                min_costs[total] = min_costs[total].min(min_costs[total - profit as usize].saturating_add(cost));
            }
        }
        min_costs.iter().rposition(|&cost| cost <= capacity).unwrap() as u64
    }

    fn solve_and_check(profits: &[u32], costs: &[u64], capacity: u64, steps: u64) -> Solution {
        let solution = solve_knapsack(profits, costs, capacity, steps);
        assert!(solution.selected.is_sorted_by(|a, b| a < b));
        assert!(solution.selected.iter().map(|&index| costs[index]).sum::<u64>() <= capacity);
        assert_eq!(
            solution
                .selected
                .iter()
                .map(|&index| u64::from(profits[index]))
                .sum::<u64>(),
            solution.value
        );
        solution
    }

    #[test]
    fn optimum_equals_brute_force() {
        let inputs = (any::<u64>(), 0..13_usize, 0..7_usize);
        TestRunner::new(build_proptest_config(14_000))
            .run(&inputs, |(seed, item_count, family)| {
                let (profits, costs, capacity) = generate_instance(&mut Seed::new(seed).rng(), item_count, family);
                let solution = solve_and_check(&profits, &costs, capacity, u64::MAX);
                let expected = solve_by_brute_force(&profits, &costs, capacity);
                assert_eq!((solution.value, solution.upper_bound), (expected, expected));
                Ok(())
            })
            .unwrap();
    }

    #[test]
    fn optimum_equals_dynamic_programming_and_truncated_search_brackets_it() {
        let suboptimal_count = std::cell::Cell::new(0);
        TestRunner::new(build_proptest_config(350))
            .run(&(any::<u64>(), 0..7_usize), |(seed, family)| {
                let (profits, costs, capacity) = generate_instance(&mut Seed::new(seed).rng(), 80, family);
                let expected = solve_by_dynamic_programming(&profits, &costs, capacity);
                let solution = solve_and_check(&profits, &costs, capacity, u64::MAX);
                assert_eq!((solution.value, solution.upper_bound), (expected, expected));

                let truncated = solve_and_check(&profits, &costs, capacity, 20);
                assert!((truncated.value..=truncated.upper_bound).contains(&expected));
                suboptimal_count.update(|count| count + usize::from(truncated.value < expected));
                Ok(())
            })
            .unwrap();
        assert!(suboptimal_count.get() > 0);
    }

    #[test]
    fn equal_profits_prefer_lowest_cost_then_lowest_index() {
        assert_eq!(
            solve_knapsack(&[5, 5, 0, 5, 5], &[12, 11, 1, 10, 11], 25, u64::MAX).selected,
            [1, 3]
        );
    }

    #[test]
    fn proves_optimality_for_40_000_items_within_step_limit() {
        let mut rng = Seed::new(3).rng();
        for family in 0..14 {
            let (profits, costs, capacity) = generate_instance(&mut rng, 40_000, family);
            let costs: Vec<u64> = costs.iter().map(|&cost| cost.min(1 << 40)).collect();
            let solution = solve_and_check(&profits, &costs, capacity % costs.iter().sum::<u64>(), 100_000_000);
            assert_eq!(solution.value, solution.upper_bound, "family {family}");
        }
    }
}
