//! The output size of an adaptive arithmetic coder that predicts each byte from the four before it.
//!
//! A byte that followed its context `n` times in `total` occurrences is coded with probability
//! `(n + 1/256) / (total + 1)`. The product of these probabilities depends only on the final counts, not on the order
//! of the texts. So the size without one text follows from that text's counts, and nothing is compressed again.

use foldhash::HashMap;

const CONTEXT_BYTES: u32 = 4;
/// The pseudocount of each byte in each context. A context's pseudocounts sum to 1.
const PSEUDOCOUNT: f64 = 1.0 / 256.0;
/// Sizes are in fixed point, so that sums are exact and equal texts tie.
const UNITS_PER_BIT: f64 = 65536.0;

/// The counts of a set of texts.
pub struct ContextModel {
    contexts: Counts,
    /// The counts of each context together with the byte after it.
    successors: Counts,
}

impl ContextModel {
    pub fn new(texts: &[&[u8]]) -> Self {
        Self {
            contexts: Counts::new(texts, 1.0, |window| window >> 8),
            successors: Counts::new(texts, PSEUDOCOUNT, |window| window),
        }
    }

    /// Returns the decrease in compressed size from removing the text at `index`, in [`UNITS_PER_BIT`].
    pub fn measure_cost(&self, index: usize) -> i64 {
        self.contexts.sum_logarithms(index) - self.successors.sum_logarithms(index)
    }

    pub fn remove_text(&mut self, index: usize) {
        self.contexts.remove_text(index);
        self.successors.remove_text(index);
    }
}

/// The occurrence count of the key `key_index` in one text.
#[derive(Clone, Copy)]
struct Occurrences {
    key_index: u32,
    count: u32,
}

/// The occurrence counts of each key in each text, and in all texts that have not been removed.
struct Counts {
    by_text: Vec<Vec<Occurrences>>,
    totals: Vec<u32>,
    /// Element `n` is the sum of `log2(i + pseudocount)` for `i` below `n`.
    cumulative_logarithms: Vec<i64>,
}

impl Counts {
    /// `get_key` receives each byte in the low bits of a window that holds its context. The initial context is 0.
    fn new(texts: &[&[u8]], pseudocount: f64, get_key: fn(u64) -> u64) -> Self {
        let window_mask = (1 << (8 * (CONTEXT_BYTES + 1))) - 1;
        let mut index_by_key: HashMap<u64, u32> = HashMap::default();
        let mut totals = Vec::new();
        let mut by_text = Vec::with_capacity(texts.len());
        // The counts of the current text. All zero between texts.
        let mut text_counts: Vec<u32> = Vec::new();

        for text in texts {
            let mut key_indices = Vec::new();
            let mut window = 0;
            for &byte in *text {
                window = (window << 8 | u64::from(byte)) & window_mask;
                let key_index = *index_by_key.entry(get_key(window)).or_insert_with(|| {
                    totals.push(0);
                    text_counts.push(0);
                    totals.len() as u32 - 1
                });
                if text_counts[key_index as usize] == 0 {
                    key_indices.push(key_index);
                }
                text_counts[key_index as usize] += 1;
                totals[key_index as usize] += 1;
            }
            let occurrences = key_indices.into_iter().map(|key_index| Occurrences {
                key_index,
                count: std::mem::take(&mut text_counts[key_index as usize]),
            });
            by_text.push(occurrences.collect());
        }

        let mut cumulative_logarithms = vec![0];
        for count in 0..totals.iter().copied().max().unwrap_or(0) {
            let logarithm = (libm::log2(f64::from(count) + pseudocount) * UNITS_PER_BIT).round() as i64;
            cumulative_logarithms.push(cumulative_logarithms[count as usize] + logarithm);
        }
        Self {
            by_text,
            totals,
            cumulative_logarithms,
        }
    }

    /// Sums `log2(count so far + pseudocount)` over the keys of the text at `index`, as if it were coded last.
    fn sum_logarithms(&self, index: usize) -> i64 {
        let mut sum = 0;
        for &Occurrences { key_index, count } in &self.by_text[index] {
            let total = self.totals[key_index as usize];
            sum += self.cumulative_logarithms[total as usize] - self.cumulative_logarithms[(total - count) as usize];
        }
        sum
    }

    fn remove_text(&mut self, index: usize) {
        for Occurrences { key_index, count } in std::mem::take(&mut self.by_text[index]) {
            self.totals[key_index as usize] -= count;
        }
    }
}

#[cfg(test)]
mod tests {
    use std::collections::HashMap;

    use proptest::prelude::{prop, prop_assert, proptest};

    use super::*;
    use crate::kinds::build_proptest_config;

    /// Codes `texts` byte by byte, and returns the size in bits.
    fn measure_size_sequentially(texts: &[&[u8]]) -> f64 {
        let mut successors_by_context: HashMap<Vec<u8>, Vec<u8>> = HashMap::new();
        let mut size = 0.0;
        for &text in texts {
            for window in [&[0; 4], text].concat().windows(5) {
                let successors = successors_by_context.entry(window[..4].to_vec()).or_default();
                let count = successors.iter().filter(|&&byte| byte == window[4]).count();
                size -= ((count as f64 + 1.0 / 256.0) / (successors.len() as f64 + 1.0)).log2();
                successors.push(window[4]);
            }
        }
        size
    }

    #[test]
    fn unseen_byte_costs_eight_bits() {
        assert_eq!(
            ContextModel::new(&[b"abc"]).measure_cost(0),
            3 * 8 * UNITS_PER_BIT as i64
        );
    }

    proptest! {
        #![proptest_config(build_proptest_config(60))]

        #[test]
        fn cost_is_difference_of_sequential_sizes_after_a_removal(
            rows in prop::collection::vec(prop::collection::vec(b'a'..b'd', 0..60), 2..8)
        ) {
            let texts: Vec<&[u8]> = rows.iter().map(Vec::as_slice).collect();
            let mut model = ContextModel::new(&texts);
            model.remove_text(0);
            for index in 1..texts.len() {
                let other_texts = [&texts[1..index], &texts[index + 1..]].concat();
                let expected = measure_size_sequentially(&texts[1..]) - measure_size_sequentially(&other_texts);
                prop_assert!((model.measure_cost(index) as f64 / UNITS_PER_BIT - expected).abs() < 0.01);
            }
        }
    }
}
