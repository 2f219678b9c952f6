//! SIMD kernels over priorities, used by top-k selection and the tie rules. They are generic over the vector width.
//!
//! Partial vectors are padded with NaN, for which every comparison is false.

use fearless_simd::prelude::*;
use fearless_simd::u32x8;

/// The number of `f64` lanes of the widest vector.
pub const MAX_LANES: usize = 8;
/// The number of values in a [`RankedSample`].
pub const SAMPLE_SIZE: usize = 16;

/// The number of values that [`filter_between`] processes per bounds check, and of spare elements in its output.
pub const FILTER_BLOCK_SIZE: usize = 32;
/// The spare elements that [`list_members`] needs in its output.
pub const MEMBER_PADDING: usize = 64;

/// For each byte, the positions of its set bits in ascending order, padded with zeros.
static BIT_POSITIONS: [[u32; 8]; 256] = {
    let mut table = [[0; 8]; 256];
    let mut byte = 0;
    while byte < 256 {
        let mut remaining_bits: usize = byte;
        while remaining_bits != 0 {
            table[byte][(byte ^ remaining_bits).count_ones() as usize] = remaining_bits.trailing_zeros();
            remaining_bits &= remaining_bits - 1;
        }
        byte += 1;
    }
    table
};

#[inline(always)]
pub fn get_lane_count<S: Simd>() -> usize {
    S::f64s::LEN
}

/// Loads the trailing values that do not fill a vector. Also returns the number of NaN lanes that precede them.
#[inline(always)]
fn load_tail<S: Simd>(simd: S, values: &[f64]) -> (S::f64s, usize) {
    let Some(start) = values.len().checked_sub(get_lane_count::<S>()) else {
        return (
            S::f64s::from_fn(simd, |lane| values.get(lane).copied().unwrap_or(f64::NAN)),
            0,
        );
    };
    let padding = get_lane_count::<S>() - values.len() % get_lane_count::<S>();
    let is_padding = S::mask64s::from_bitmask(simd, (1 << padding) - 1);
    (
        is_padding.select(
            S::f64s::splat(simd, f64::NAN),
            S::f64s::from_slice(simd, &values[start..]),
        ),
        padding,
    )
}

/// Evaluates `predicate` on the 64 values of word number `index`, and returns one bit per value.
#[inline(always)]
pub fn compute_mask<S: Simd>(simd: S, values: &[f64], index: usize, predicate: impl Fn(S::f64s) -> S::mask64s) -> u64 {
    let rest = &values[64 * index..];
    let mut word = 0;
    let mut shift = 0;
    if let Some(full) = rest.first_chunk::<64>() {
        for (offset, vector) in full.chunks_exact(get_lane_count::<S>()).enumerate() {
            word |= predicate(S::f64s::from_slice(simd, vector)).to_bitmask() << (offset * get_lane_count::<S>());
        }
        return word;
    }
    for vector in rest.chunks_exact(get_lane_count::<S>()) {
        word |= predicate(S::f64s::from_slice(simd, vector)).to_bitmask() << shift;
        shift += get_lane_count::<S>();
    }
    let (tail_vector, padding) = load_tail(simd, values);
    word | predicate(tail_vector).to_bitmask() >> padding << shift
}

/// Counts the values that satisfy `predicate`.
#[inline(always)]
pub fn count_matches<S: Simd>(simd: S, values: &[f64], predicate: impl Fn(S::f64s) -> S::mask64s) -> usize {
    // A true lane of a mask is -1.
    let mut counts = -predicate(load_tail(simd, values).0).to_vector();
    for vector in values.chunks_exact(get_lane_count::<S>()) {
        counts -= predicate(S::f64s::from_slice(simd, vector)).to_vector();
    }
    counts.reduce_sum() as usize
}

/// Whether any of `values` is NaN.
#[inline(always)]
pub fn contains_nan<S: Simd>(simd: S, values: &[f64]) -> bool {
    let width = get_lane_count::<S>();
    let Some(last_start) = values.len().checked_sub(2 * width) else {
        return values.iter().any(|value| value.is_nan());
    };
    // One instruction tests two vectors. The last pair overlaps the others, so that no values remain.
    let find_nan_lanes = |pair: &[f64]| {
        S::f64s::from_slice(simd, &pair[..width]).is_nan() | S::f64s::from_slice(simd, &pair[width..]).is_nan()
    };
    let mut nan_lanes = find_nan_lanes(&values[last_start..]);
    for pair in values.chunks_exact(2 * width) {
        nan_lanes |= find_nan_lanes(pair);
    }
    nan_lanes.any_true()
}

/// Copies the values strictly between `low` and `high` to `output`, followed by [`SAMPLE_SIZE`] NaNs. Returns the
/// number of values that are at least `high`, and the number copied.
#[inline(always)]
pub fn filter_between<S: Simd>(simd: S, values: &[f64], low: f64, high: f64, output: &mut [f64]) -> (usize, usize) {
    let mut above_counts = S::i64s::splat(simd, 0);
    let mut output_len = 0;
    let (blocks, rest) = values.as_chunks::<FILTER_BLOCK_SIZE>();
    for block in blocks {
        let window = &mut output[output_len..][..FILTER_BLOCK_SIZE];
        let mut window_len = 0;
        for vector in block.chunks_exact(get_lane_count::<S>()) {
            let vector = S::f64s::from_slice(simd, vector);
            window_len += filter_vector::<S>(vector, (low, high), &mut window[window_len..], &mut above_counts);
        }
        output_len += window_len;
    }
    for vector in rest.chunks_exact(get_lane_count::<S>()) {
        let vector = S::f64s::from_slice(simd, vector);
        output_len += filter_vector::<S>(vector, (low, high), &mut output[output_len..], &mut above_counts);
    }
    let (tail, _) = load_tail(simd, values);
    output_len += filter_vector::<S>(tail, (low, high), &mut output[output_len..], &mut above_counts);
    output[output_len..][..SAMPLE_SIZE].fill(f64::NAN);
    (above_counts.reduce_sum() as usize, output_len)
}

/// Copies the lanes between `low` and `high` to the start of `output`, and returns their count.
#[inline(always)]
fn filter_vector<S: Simd>(
    vector: S::f64s,
    (low, high): (f64, f64),
    output: &mut [f64],
    above_counts: &mut S::i64s,
) -> usize {
    let is_above = vector.simd_ge(high);
    let is_between = vector.simd_gt(low) & !is_above;
    *above_counts -= is_above.to_vector();
    vector
        .compress(is_between)
        .store_slice(&mut output[..get_lane_count::<S>()]);
    is_between.to_bitmask().count_ones() as usize
}

/// Writes the indices of the set bits of `words` to `members`, without a branch per bit.
#[inline(always)]
pub fn list_members<S: Simd>(simd: S, words: &[u64], members: &mut [u32]) {
    let mut output_len = 0;
    let mut first_index = u32x8::splat(simd, 0);
    for word in words {
        let window = &mut members[output_len..][..MEMBER_PADDING];
        let mut window_len = 0;
        for byte in word.to_le_bytes() {
            let positions = u32x8::load_array_ref(simd, &BIT_POSITIONS[usize::from(byte)]);
            (first_index + positions).store_slice(&mut window[window_len..][..8]);
            window_len += byte.count_ones() as usize;
            first_index += 8;
        }
        output_len += window_len;
    }
}

/// A sample of values, each with its rank: the number of greater values.
pub struct RankedSample<S: Simd> {
    /// Only the first `SAMPLE_SIZE / get_lane_count()` vectors are used.
    values: [S::f64s; SAMPLE_SIZE / 2],
    ranks: [S::i64s; SAMPLE_SIZE / 2],
}

impl<S: Simd> RankedSample<S> {
    #[inline(always)]
    pub fn new(simd: S, sample: &[f64; SAMPLE_SIZE]) -> Self {
        let mut values = [S::f64s::splat(simd, 0.0); SAMPLE_SIZE / 2];
        let mut ranks = [S::i64s::splat(simd, 0); SAMPLE_SIZE / 2];
        for (offset, chunk) in sample.chunks_exact(get_lane_count::<S>()).enumerate() {
            values[offset] = S::f64s::from_slice(simd, chunk);
            for &sample_value in sample {
                ranks[offset] -= values[offset].simd_lt(sample_value).to_vector();
            }
        }
        Self { values, ranks }
    }

    /// Returns the value at index `rank` in descending order, or the minimum if `rank` is out of range.
    #[inline(always)]
    pub fn get_value(&self, simd: S, rank: usize) -> f64 {
        let mut minimum = S::f64s::splat(simd, f64::INFINITY);
        for offset in 0..SAMPLE_SIZE / get_lane_count::<S>() {
            let values = self.values[offset];
            minimum = (self.ranks[offset].simd_le(rank as i64) & values.simd_lt(minimum)).select(values, minimum);
        }
        minimum.reduce_min()
    }
}

#[cfg(test)]
mod tests {
    use fearless_simd::{Level, dispatch};
    use priolab_model::{BitSet, Seed};
    use rand::RngExt;

    use super::*;

    #[test]
    fn every_vector_width_matches_scalar_loop() {
        let mut levels = vec![Level::baseline(), Level::new()];
        #[cfg(target_arch = "x86_64")]
        levels.extend(Level::new().as_avx2().map(Level::Avx2));
        let mut rng = Seed::new(4).rng();
        for (level, len) in levels
            .into_iter()
            .flat_map(|level| (1..140).map(move |len| (level, len)))
        {
            let values: Vec<f64> = (0..len).map(|_| f64::from(rng.random_range(0..9))).collect();
            let high = BitSet::from_members(len, (0..len).filter(|&offset| values[offset] >= 6.0));
            let mut output = vec![0.0; len + FILTER_BLOCK_SIZE];
            let mut members = vec![0; len + MEMBER_PADDING];
            let (words, (above_count, inside_count)) = dispatch!(level, simd => {
                list_members(simd, high.words(), &mut members);
                assert_eq!(count_matches(simd, &values, |vector| vector.simd_ge(6.0)), high.count());
                assert!(!contains_nan(simd, &values));
                for index in 0..len {
                    let mut with_nan = values.clone();
                    with_nan[index] = f64::NAN;
                    assert!(contains_nan(simd, &with_nan), "index {index} of {len}");
                }
                let words = (0..len.div_ceil(64)).map(|index| compute_mask(simd, &values, index, |vector| vector.simd_ge(6.0)));
                (Vec::from_iter(words), filter_between(simd, &values, 2.0, 6.0, &mut output))
            });
            assert_eq!((&words[..], above_count), (high.words(), high.count()));
            assert!(
                high.iter()
                    .eq(members[..above_count].iter().map(|&member| member as usize))
            );
            assert!(
                values
                    .iter()
                    .filter(|&&value| 2.0 < value && value < 6.0)
                    .eq(&output[..inside_count])
            );
        }
    }
}
