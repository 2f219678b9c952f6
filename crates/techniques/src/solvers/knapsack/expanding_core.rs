//! Dynamic programming over an expanding core: starting from a relaxation's base packing, items are flipped in order of
//! ascending penalty, until a penalty exceeds the optimality gap.
//!
//! A state is dominated by one with no more cost and no less profit, even if that one violates the count constraint.
//! That is safe because the cheapest optimal packing is never removed in the subproblem that contains it.

use priolab_model::Seed;
use rand::seq::SliceRandom;

use super::packing::{Item, Packing};
use super::relaxation::Relaxation;
use crate::solvers::solution::StepBudget;

/// `MAX_FLIPS` and `MAX_STATES` limit the search's memory to about 100 MB.
const MAX_FLIPS: usize = 1 << 22;
const MAX_STATES: usize = 1 << 19;

const STEPS_PER_STATE: usize = 8;
const NO_FLIP: u32 = u32::MAX;

/// The base packing with some items flipped. It may exceed the capacity, since later flips can remove items.
#[derive(Clone, Copy)]
struct State {
    cost: u64,
    profit: u64,
    penalty: f64,
    last_flip: u32,
}

impl State {
    /// Orders by ascending cost, then descending profit, then ascending penalty.
    #[inline]
    fn precedes(&self, other: &Self) -> bool {
        (self.cost, other.profit, self.penalty) <= (other.cost, self.profit, other.penalty)
    }

    /// Returns whether no state of `cheaper_states`, which ascend in profit, dominates this one.
    #[inline]
    fn improves_on(&self, cheaper_states: &[Self]) -> bool {
        cheaper_states.last().is_none_or(|last| self.profit > last.profit)
    }
}

/// A node of a linked list of flipped items. `previous` is an index into the flips, or `NO_FLIP`.
struct Flip {
    item: u32,
    previous: u32,
}

/// Replaces `incumbent` with any better packing of this subproblem. If a limit is reached, returns an upper bound on
/// the unexplored packings.
pub fn improve_incumbent(
    items: &[Item],
    capacity: u64,
    relaxation: &Relaxation,
    incumbent: &mut Packing,
    steps: &mut StepBudget,
) -> Option<f64> {
    let compute_gap = |incumbent: &Packing| relaxation.bound - (incumbent.profit + 1) as f64;
    let mut core: Vec<usize> = (0..items.len())
        .filter(|&index| relaxation.penalties[index] <= compute_gap(incumbent))
        .collect();
    // Shuffle ties: a run of similar items adds states, but no new way to fill the remaining capacity.
    core.shuffle(&mut Seed::new(0).rng());
    core.sort_by(|&a, &b| relaxation.penalties[a].total_cmp(&relaxation.penalties[b]));

    let mut states = vec![State {
        cost: relaxation.base.cost,
        profit: relaxation.base.profit,
        penalty: 0.0,
        last_flip: NO_FLIP,
    }];
    let mut merged: Vec<State> = Vec::new();
    let mut flips: Vec<Flip> = Vec::new();
    for item in core {
        let penalty = relaxation.penalties[item];
        states.retain(|state| state.penalty + penalty <= compute_gap(incumbent));
        if states.is_empty() {
            break;
        }
        if steps.is_exhausted() || flips.len() > MAX_FLIPS || states.len() > MAX_STATES {
            return Some(relaxation.bound - penalty);
        }
        steps.consume(STEPS_PER_STATE * states.len());

        let Item { profit, cost } = items[item];
        let (profit, cost) = if relaxation.base.items.contains(item) {
            (profit.wrapping_neg(), cost.wrapping_neg())
        } else {
            (profit, cost)
        };
        let flipped = states.iter().map(|state| State {
            cost: state.cost.wrapping_add(cost),
            profit: state.profit.wrapping_add(profit),
            penalty: state.penalty + penalty,
            last_flip: state.last_flip,
        });
        merge_states(&states, flipped, &mut merged, |previous| {
            flips.push(Flip {
                item: item as u32,
                previous,
            });
            flips.len() as u32 - 1
        });
        std::mem::swap(&mut states, &mut merged);

        let feasible = &states[..states.partition_point(|state| state.cost <= capacity)];
        if let Some(state) = feasible.last().filter(|state| state.profit > incumbent.profit) {
            incumbent.clone_from(&relaxation.base);
            let mut index = state.last_flip;
            while let Some(flip) = flips.get(index as usize) {
                incumbent.flip(items, flip.item as usize);
                index = flip.previous;
            }
        }
    }
    None
}

/// Merges two lists sorted by ascending cost and profit, removing dominated states and recording each retained flip.
fn merge_states(
    unflipped_states: &[State],
    flipped_states: impl Iterator<Item = State>,
    merged: &mut Vec<State>,
    mut record_flip: impl FnMut(u32) -> u32,
) {
    merged.clear();
    let mut unflipped_states = unflipped_states.iter().peekable();
    for state in flipped_states {
        while let Some(earlier) = unflipped_states.next_if(|earlier| earlier.precedes(&state)) {
            if earlier.improves_on(merged) {
                merged.push(*earlier);
            }
        }
        if state.improves_on(merged) {
            merged.push(State {
                last_flip: record_flip(state.last_flip),
                ..state
            });
        }
    }

    let max_profit = merged.last().map_or(0, |last| last.profit);
    merged.extend(unflipped_states.filter(|state| state.profit > max_profit));
}
