//! Top-k selection: finds the tests with the highest priorities without sorting them.
//!
//! The algorithm resembles Floyd-Rivest. A sample gives a bracket around the k-th value, one SIMD pass counts the
//! values above the bracket and keeps those inside it, and the next round continues with those.

use fearless_simd::prelude::*;
use fearless_simd::{Level, dispatch};
use priolab_model::BitSet;

use super::simd::{
    FILTER_BLOCK_SIZE, MEMBER_PADDING, RankedSample, SAMPLE_SIZE, compute_mask, count_matches, filter_between,
    get_lane_count, list_members,
};

/// The half-width of the bracket, in ranks of the sample.
const BRACKET_MARGIN: usize = 2;
/// The number of rounds after which selection falls back to `select_nth_unstable_by`.
const MAX_ROUNDS: usize = 24;

/// Selection buffers, reused between sessions.
#[derive(Default)]
pub struct TopKSelector {
    current: Vec<f64>,
    next: Vec<f64>,
}

impl TopKSelector {
    /// Overwrites `selected` with the indices of the `count` highest values. Ties go to the lower index. `values` must
    /// not contain NaN.
    pub fn select(&mut self, values: &[f64], count: usize, selected: &mut BitSet) {
        self.select_at_most(values, count, count, selected);
    }

    /// Like [`TopKSelector::select`], but includes every value that ties with the threshold. Returns the threshold.
    pub fn select_with_ties(&mut self, values: &[f64], count: usize, selected: &mut BitSet) -> f64 {
        self.select_at_most(values, count, values.len(), selected)
    }

    fn select_at_most(&mut self, values: &[f64], count: usize, max_count: usize, selected: &mut BitSet) -> f64 {
        self.current.resize(values.len() + FILTER_BLOCK_SIZE, 0.0);
        self.next.resize(values.len() + FILTER_BLOCK_SIZE, 0.0);
        dispatch!(Level::new(), simd => {
            let threshold = self.find_threshold(simd, values, count - 1);
            mark_top_values(simd, values, threshold, max_count, &mut selected.words_mut()[..values.len().div_ceil(64)]);
            threshold
        })
    }

    /// Returns the value at index `rank` in descending order.
    #[inline(always)]
    fn find_threshold<S: Simd>(&mut self, simd: S, input: &[f64], mut rank: usize) -> f64 {
        let mut current = &mut self.current[..];
        let mut next = &mut self.next[..];
        let mut len = input.len();
        for round in 0..MAX_ROUNDS {
            let values = if round == 0 {
                input
            } else {
                &current[..len.next_multiple_of(get_lane_count::<S>())]
            };
            let mut sample = [0.0; SAMPLE_SIZE];
            for (index, value) in sample.iter_mut().enumerate() {
                *value = values[(2 * index + 1) * len / (2 * SAMPLE_SIZE)];
            }
            let sample = RankedSample::new(simd, &sample);
            let middle = ((rank * SAMPLE_SIZE) as f32 / len as f32) as usize;
            let high = if middle < BRACKET_MARGIN {
                f64::INFINITY
            } else {
                sample.get_value(simd, middle - BRACKET_MARGIN)
            };
            let mut bracket = (sample.get_value(simd, middle + BRACKET_MARGIN), high);
            (rank, len) = loop {
                let (low, high) = bracket;
                let (above_count, inside_count) = filter_between(simd, values, low, high, next);
                if (above_count..above_count + inside_count).contains(&rank) {
                    break (rank - above_count, inside_count);
                }
                // The threshold often ties with a bound, which a count detects. Otherwise it is beyond that bound, and
                // the second iteration ends the loop, unless the threshold is infinite.
                bracket = if rank < above_count {
                    if count_matches(simd, values, |vector| vector.simd_gt(high)) <= rank {
                        return high;
                    }
                    (high, f64::INFINITY)
                } else {
                    if count_matches(simd, values, |vector| vector.simd_ge(low)) > rank {
                        return low;
                    }
                    (f64::NEG_INFINITY, low)
                };
            };
            std::mem::swap(&mut current, &mut next);
            if let (..=SAMPLE_SIZE, Some(remaining)) = (len, current.first_chunk()) {
                return RankedSample::new(simd, remaining).get_value(simd, rank);
            }
        }
        *current[..len].select_nth_unstable_by(rank, |a, b| b.total_cmp(a)).1
    }
}

/// Overwrites `members` with the members of `set`, whose size must be `count`.
pub fn collect_members(set: &BitSet, count: usize, members: &mut Vec<u32>) {
    members.resize(count + MEMBER_PADDING, 0);
    dispatch!(Level::new(), simd => list_members(simd, set.words(), members));
    members.truncate(count);
}

/// Sets the bits of the values that are at least `threshold`, then clears the last ties until at most `count` remain.
#[inline(always)]
fn mark_top_values<S: Simd>(simd: S, values: &[f64], threshold: f64, count: usize, selected: &mut [u64]) {
    let mut marked_count = 0;
    for (index, word) in selected.iter_mut().enumerate() {
        *word = compute_mask(simd, values, index, |vector| vector.simd_ge(threshold));
        marked_count += word.count_ones() as usize;
    }
    for (index, word) in selected.iter_mut().enumerate().rev() {
        if marked_count <= count {
            break;
        }
        let mut dropped_mask = compute_mask(simd, values, index, |vector| vector.simd_eq(threshold));
        for _ in marked_count - count..dropped_mask.count_ones() as usize {
            dropped_mask &= dropped_mask - 1;
        }
        *word ^= dropped_mask;
        marked_count -= dropped_mask.count_ones() as usize;
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use proptest::test_runner::RngSeed;

    use super::*;

    /// Generates vectors of varied length and tie density, some with infinities.
    fn generate_values() -> impl Strategy<Value = Vec<f64>> {
        let max_lens = prop::sample::select(vec![20usize, 200, 1500]);
        let distinct_counts = prop::sample::select(vec![1, 2, 5, 40, 1 << 30]);
        let finite = (max_lens, distinct_counts).prop_flat_map(|(max_len, distinct_count)| {
            prop::collection::vec(
                (0..distinct_count).prop_map(|value: i32| f64::from(value) - 2.0),
                1..max_len,
            )
        });
        (finite, prop::bool::weighted(0.15)).prop_map(|(mut values, has_infinities)| {
            if has_infinities {
                let len = values.len();
                values[len / 2] = f64::INFINITY;
                values[len / 3] = f64::NEG_INFINITY;
            }
            values
        })
    }

    proptest! {
        #![proptest_config(ProptestConfig {
            cases: 1000,
            rng_seed: RngSeed::Fixed(3),
            failure_persistence: None,
            ..ProptestConfig::default()
        })]

        #[test]
        fn selection_matches_prefix_of_stable_sort(inputs in [generate_values(), generate_values()], cutoff: usize) {
            // One selector serves both inputs, so that stale buffer contents are covered.
            let mut selector = TopKSelector::default();
            for values in inputs {
                let len = values.len();
                let count = cutoff % len + 1;
                let mut sorted: Vec<usize> = (0..len).collect();
                sorted.sort_by(|&a, &b| values[b].total_cmp(&values[a]));
                let mut selected = BitSet::new(len);
                selector.select(&values, count, &mut selected);
                prop_assert_eq!(selected, BitSet::from_members(len, sorted[..count].iter().copied()));
            }
        }
    }
}
