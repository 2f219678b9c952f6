//! Finds the position of each fault's first detecting test in the order by descending priority, without sorting.

use std::iter::zip;

use fearless_simd::prelude::*;
use fearless_simd::{Level, dispatch};
use priolab_model::BitSet;

use super::targets::Targets;
use crate::engine::selection::simd::{MAX_LANES, compute_mask, get_lane_count};
use crate::engine::selection::unstable_sorts::ExchangeSortTies;
use crate::metrics::Hit;

/// The leading tests of an order, as an unsorted set.
pub struct SelectedTests<'a> {
    /// The priority of each test of the suite.
    pub priorities: &'a [f64],
    /// The tests to score. Ties go to the earlier test, unless `exchange_ties` is present.
    pub tests: &'a [u32],
    pub exchange_ties: Option<&'a mut ExchangeSortTies>,
}

/// Buffers with the priority and the target mask of each selected test, padded to a whole number of SIMD vectors.
#[derive(Default)]
pub struct FirstDetectionFinder {
    priorities: Vec<f64>,
    targets: Vec<i64>,
}

impl FirstDetectionFinder {
    /// Overwrites `hits` with the first hit of each reached target. [`Targets::masks_by_test`] must be filled in.
    pub fn find_hits(&mut self, targets: &Targets, mut selection: SelectedTests, hits: &mut Vec<Hit>) {
        let padded_len = selection.tests.len().next_multiple_of(MAX_LANES);
        self.priorities.resize(padded_len, f64::NAN);
        self.targets.resize(padded_len, 0);
        let mut reached = 0;
        let masks = &targets.masks_by_test[..selection.priorities.len()];
        for ((priority, mask), &test) in self.priorities.iter_mut().zip(&mut self.targets).zip(selection.tests) {
            *priority = selection.priorities[test as usize];
            *mask = masks[test as usize].into();
            reached |= *mask;
        }
        hits.clear();
        dispatch!(Level::new(), simd => {
            for bit in BitSet::members_of_word(0, reached as u64) {
                let target = 1 << bit;
                let max_priority = self.find_max_priority(simd, target);
                let (above_count, tie_count) = self.count_above_and_equal(simd, max_priority);
                let position_in_class = match &mut selection.exchange_ties {
                    _ if tie_count == 1 => 0,
                    None => self.count_leading_ties(simd, max_priority, |mask| mask & target == 0),
                    // If every test of the class reaches the target, their order is irrelevant.
                    Some(_) if self.count_leading_ties(simd, max_priority, |mask| mask & target != 0) == tie_count => 0,
                    Some(classes) => {
                        let priorities = &self.priorities[..selection.tests.len()];
                        let class = classes.get_class_order(selection.tests, priorities, max_priority);
                        class.iter().take_while(|&&test| masks[test as usize] >> bit & 1 == 0).count()
                    }
                };
                hits.push(targets.create_hit(1 << bit, above_count + position_in_class));
            }
        });
    }

    /// Returns the maximum priority among the tests that reach `target`.
    #[inline(always)]
    fn find_max_priority<S: Simd>(&self, simd: S, target: i64) -> f64 {
        let lowest = S::f64s::splat(simd, f64::NEG_INFINITY);
        let mut maximum = lowest;
        let width = get_lane_count::<S>();
        for (priorities, masks) in zip(self.priorities.chunks_exact(width), self.targets.chunks_exact(width)) {
            let misses = (S::i64s::from_slice(simd, masks) & target).simd_eq(0);
            maximum = maximum.max(misses.select(lowest, S::f64s::from_slice(simd, priorities)));
        }
        maximum.reduce_max()
    }

    /// Returns the number of tests above `priority`, and the number equal to it.
    #[inline(always)]
    fn count_above_and_equal<S: Simd>(&self, simd: S, priority: f64) -> (usize, usize) {
        let mut above_counts = S::i64s::splat(simd, 0);
        let mut equal_counts = above_counts;
        for priorities in self.priorities.chunks_exact(get_lane_count::<S>()) {
            let priorities = S::f64s::from_slice(simd, priorities);
            above_counts -= priorities.simd_gt(priority).to_vector();
            equal_counts -= priorities.simd_eq(priority).to_vector();
        }
        (above_counts.reduce_sum() as usize, equal_counts.reduce_sum() as usize)
    }

    /// Counts the tests with `priority`, up to the first whose target mask does not satisfy `predicate`.
    #[inline(always)]
    fn count_leading_ties<S: Simd>(&self, simd: S, priority: f64, predicate: impl Fn(i64) -> bool) -> usize {
        let mut count = 0;
        for word_index in 0..self.priorities.len().div_ceil(64) {
            let ties = compute_mask(simd, &self.priorities, word_index, |vector| vector.simd_eq(priority));
            for index in BitSet::members_of_word(word_index, ties) {
                if !predicate(self.targets[index]) {
                    return count;
                }
                count += 1;
            }
        }
        count
    }
}
