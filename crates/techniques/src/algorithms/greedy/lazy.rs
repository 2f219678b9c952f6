//! Lazy greedy search: recomputes gains on demand. It needs no preprocessing and keeps sparse rows sparse.

use multiversion::multiversion;
use priolab_model::{BitSet, Row};

use super::candidate::RankedCandidate;

const GROUP_SIZE: usize = 32;

/// A gain can only decrease within a round, so its latest value is an upper bound. A test is re-evaluated only if that
/// bound exceeds the best utility so far.
pub struct LazySearch<'a> {
    /// The candidates by rank.
    tests: Vec<BoundedCandidate<'a>>,
    bounds: Vec<f64>,
    /// The largest bound in each group of tests.
    group_bounds: Vec<f64>,
}

struct BoundedCandidate<'a> {
    entry: RankedCandidate,
    row: Row<'a>,
    total_utility: f64,
    is_selected: bool,
}

impl<'a> LazySearch<'a> {
    /// Creates a search from each candidate with its coverage row and its total utility.
    pub fn new(entries: impl Iterator<Item = (RankedCandidate, Row<'a>, f64)>) -> Self {
        let tests = entries
            .map(|(entry, row, total_utility)| BoundedCandidate {
                entry,
                row,
                total_utility,
                is_selected: false,
            })
            .collect();
        let mut lazy = Self {
            tests,
            bounds: Vec::new(),
            group_bounds: Vec::new(),
        };
        lazy.start_round();
        lazy
    }

    pub fn start_round(&mut self) {
        self.tests.retain(|test| !test.is_selected);
        self.bounds.clear();
        self.bounds.extend(self.tests.iter().map(|test| test.total_utility));
        self.group_bounds.clear();
        self.group_bounds.extend(self.bounds.chunks(GROUP_SIZE).map(find_max));
    }

    /// Removes the first candidate with the highest utility. Returns `None` if all gains are zero.
    pub fn take_best(&mut self, uncovered: &BitSet) -> Option<RankedCandidate> {
        let best_index = find_best_index(self, uncovered)?;
        self.bounds[best_index] = 0.0;
        self.tests[best_index].is_selected = true;
        Some(self.tests[best_index].entry)
    }

    pub fn list_remaining(&self) -> Vec<RankedCandidate> {
        self.tests
            .iter()
            .filter(|test| !test.is_selected)
            .map(|test| test.entry)
            .collect()
    }

    /// Returns the total number of words in the rows of the remaining candidates.
    pub fn count_remaining_words(&self) -> usize {
        self.tests
            .iter()
            .filter(|test| !test.is_selected)
            .map(|test| test.row.words.len())
            .sum()
    }
}

#[inline(always)]
fn find_max(bounds: &[f64]) -> f64 {
    // Non-negative floats have the same order as their bit patterns, and an integer maximum vectorises.
    f64::from_bits(bounds.iter().map(|bound| bound.to_bits() as i64).max().unwrap_or(0) as u64)
}

#[multiversion(targets("x86_64+avx2+bmi1+bmi2+popcnt"))]
fn find_best_index(lazy: &mut LazySearch, uncovered: &BitSet) -> Option<usize> {
    let mut best_index = None;
    let mut best_utility = 0.0;
    for (group, (bounds, group_bound)) in lazy
        .bounds
        .chunks_mut(GROUP_SIZE)
        .zip(&mut lazy.group_bounds)
        .enumerate()
    {
        if *group_bound <= best_utility {
            continue;
        }
        for (offset, (bound, test)) in bounds.iter_mut().zip(&lazy.tests[group * GROUP_SIZE..]).enumerate() {
            if *bound > best_utility {
                *bound = f64::from(test.row.count_in(uncovered)) / test.entry.cost;
                if *bound > best_utility {
                    best_index = Some(group * GROUP_SIZE + offset);
                    best_utility = *bound;
                }
            }
        }
        *group_bound = find_max(bounds);
    }
    best_index
}
