//! The Lagrangian relaxation of the capacity and of a constraint on the item count, which bounds one subproblem.
//!
//! A packing's profit is at most `bound` minus the penalties of the items in which it differs from `base`. That holds
//! for any multipliers of the correct sign, so rounding errors can weaken a bound but never invalidate it.

use super::packing::{Item, Packing, compare_descending};

/// Newton's method at least halves the range per iteration, and typically needs about a dozen.
const MAX_ITERATIONS: usize = 80;

#[derive(Clone, Copy, Debug)]
pub enum CountConstraint {
    AtMost(usize),
    AtLeast(usize),
}

#[derive(Debug)]
pub struct Relaxation {
    /// A feasible packing close to the relaxation's optimum.
    pub base: Packing,
    pub bound: f64,
    /// Per item: the decrease of the bound when it is added to or removed from `base`.
    pub penalties: Vec<f64>,
}

impl Relaxation {
    /// Returns `None` if no packing satisfies both `count_constraint` and `capacity`.
    pub fn new(items: &[Item], capacity: u64, count_constraint: CountConstraint) -> Option<Self> {
        let (CountConstraint::AtMost(item_count) | CountConstraint::AtLeast(item_count)) = count_constraint;
        let mut ranked: Vec<(f64, usize)> = (0..items.len()).map(|index| (0.0, index)).collect();
        let mut solve_for_multiplier = |cost_multiplier: f64| {
            for (reduced_profit, index) in ranked.iter_mut() {
                *reduced_profit = items[*index].compute_reduced_profit(cost_multiplier);
            }
            let marginal_profit = ranked.select_nth_unstable_by(item_count - 1, compare_descending).1.0;
            (
                Packing::from_indices(items, ranked[..item_count].iter().map(|&(_, index)| index)),
                marginal_profit,
            )
        };

        let mut cheapest: Vec<usize> = (0..items.len()).collect();
        cheapest.select_nth_unstable_by_key(item_count - 1, |&index| (items[index].cost, usize::MAX - index));
        let mut feasible = Packing::from_indices(items, cheapest[..item_count].iter().copied());
        if feasible.cost > capacity {
            return None;
        }

        // The cost multiplier is optimal when a feasible and an infeasible packing both maximize the reduced profit. If
        // the initial `infeasible` packing fits after all, the multiplier is 0.
        let (mut infeasible, mut count_multiplier) = solve_for_multiplier(0.0);
        let mut cost_multiplier = 0.0;
        let tolerance = 1e-12 * items.iter().map(|item| item.profit).sum::<u64>() as f64;
        for _ in 0..if infeasible.cost > capacity { MAX_ITERATIONS } else { 0 } {
            cost_multiplier = (infeasible.profit - feasible.profit.min(infeasible.profit)) as f64
                / (infeasible.cost - feasible.cost) as f64;
            let candidate;
            (candidate, count_multiplier) = solve_for_multiplier(cost_multiplier);
            if subtract_signed(candidate.profit, feasible.profit)
                - cost_multiplier * subtract_signed(candidate.cost, feasible.cost)
                <= tolerance
            {
                break;
            }
            if candidate.cost > capacity {
                infeasible = candidate
            } else {
                feasible = candidate
            }
        }

        let count_multiplier = match count_constraint {
            CountConstraint::AtMost(_) => count_multiplier.max(0.0),
            CountConstraint::AtLeast(_) => count_multiplier.min(0.0),
        };

        let base = if infeasible.cost > capacity {
            swap_while_feasible(items, capacity, feasible, &infeasible)
        } else {
            infeasible
        };
        let mut bound = base.profit as f64 + cost_multiplier * (capacity - base.cost) as f64;
        bound += tolerance + 1e-12 * cost_multiplier * capacity as f64;
        let penalties = items.iter().enumerate().map(|(index, item)| {
            let gain = item.compute_reduced_profit(cost_multiplier) - count_multiplier;
            let penalty = if base.items.contains(index) { gain } else { -gain };
            bound -= penalty.min(0.0);
            if penalty > tolerance { penalty } else { 0.0 }
        });
        let penalties = penalties.collect();
        Some(Self { base, bound, penalties })
    }
}

/// Swaps items of `feasible` for those of `infeasible` while the packing fits. The two differ widely when many items
/// tie.
fn swap_while_feasible(items: &[Item], capacity: u64, feasible: Packing, infeasible: &Packing) -> Packing {
    let mut packing = feasible.clone();
    let leaving = feasible.items.iter().filter(|&index| !infeasible.items.contains(index));
    for (removed, added) in leaving.zip(infeasible.items.iter().filter(|&index| !feasible.items.contains(index))) {
        if packing.cost - items[removed].cost + items[added].cost <= capacity {
            packing.flip(items, removed);
            packing.flip(items, added);
        }
    }
    packing
}

fn subtract_signed(a: u64, b: u64) -> f64 {
    (i128::from(a) - i128::from(b)) as f64
}
