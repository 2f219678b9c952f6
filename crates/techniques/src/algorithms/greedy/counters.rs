//! Bit-sliced counters: one counter per test, stored by binary digit, so that one SIMD instruction updates hundreds of
//! them.

use fearless_simd::prelude::*;
use fearless_simd::{Level, dispatch, u64x8};
use priolab_model::{BitSet, Row};

const WORDS_PER_BLOCK: usize = 8;
/// The number of tests processed per SIMD vector.
pub const BLOCK_SIZE: usize = 64 * WORDS_PER_BLOCK;

/// A bit for each test of a block.
#[derive(Clone, Copy, Default)]
#[repr(align(64))]
struct BitSlice([u64; WORDS_PER_BLOCK]);

/// For each test, the total weight of the active sets that contain it. The digits are stored inverted, so that adding
/// to them subtracts from the total.
pub struct Counters {
    /// For each block, a slice of each set.
    sets: Vec<BitSlice>,
    set_count: usize,
    /// For each block, its digits, least significant first.
    digits: Vec<BitSlice>,
    digit_count: usize,
    /// The initial digits, with all sets active.
    initial_digits: Vec<BitSlice>,
    /// For each digit, the sets whose addition is pending.
    pending: Vec<Vec<u32>>,
    carries: Vec<BitSlice>,
}

impl Counters {
    /// Creates counters with all sets active. `sets` must not be empty.
    pub fn new(test_count: usize, sets: &[Row], weights: &[u32]) -> Self {
        let block_count = test_count.div_ceil(BLOCK_SIZE);
        let digit_count = weights.iter().sum::<u32>().ilog2() as usize + 1;
        let create_zeros = |count| vec![BitSlice::default(); count];
        let mut counters = Self {
            sets: create_zeros(block_count * sets.len()),
            set_count: sets.len(),
            digits: create_zeros(block_count * digit_count),
            digit_count,
            initial_digits: Vec::new(),
            pending: vec![Vec::new(); digit_count],
            carries: create_zeros(sets.len() + 3),
        };
        for (position, (set, &weight)) in sets.iter().zip(weights).enumerate() {
            for (index, word) in set.blocks() {
                counters.sets[index / WORDS_PER_BLOCK * sets.len() + position].0[index % WORDS_PER_BLOCK] = word;
            }
            counters.subtract(position as u32, weight);
        }
        // Adding the weights to zero digits gives the non-inverted totals.
        counters.apply_pending();
        counters.initial_digits = counters
            .digits
            .iter()
            .map(|slice| BitSlice(slice.0.map(|word| !word)))
            .collect();
        counters.restore();
        counters
    }

    /// Reactivates all sets.
    pub fn restore(&mut self) {
        self.digits.clone_from(&self.initial_digits);
    }

    /// Deactivates `set`. Takes effect at the next [`Counters::apply_pending`].
    #[inline]
    pub fn subtract(&mut self, set: u32, weight: u32) {
        for digit in BitSet::members_of_word(0, weight.into()) {
            self.pending[digit].push(set);
        }
    }

    /// Applies the pending subtractions.
    pub fn apply_pending(&mut self) {
        dispatch!(Level::new(), simd => add_pending(simd, self));
        for sets in &mut self.pending {
            sets.clear();
        }
    }

    /// Returns the maximum total among the tests in the mask `mask` of the 64-test group `group`, and the mask of the
    /// tests that have it.
    #[inline(always)]
    pub fn find_max(&self, group: usize, mut mask: u64) -> (u32, u64) {
        let mut sum = 0;
        for slice in self.digits[group / WORDS_PER_BLOCK * self.digit_count..][..self.digit_count]
            .iter()
            .rev()
        {
            let ones = mask & !slice.0[group % WORDS_PER_BLOCK];
            mask = std::hint::select_unpredictable(ones != 0, ones, mask);
            sum = 2 * sum + u32::from(ones != 0);
        }
        (sum, mask)
    }
}

/// Carry-save addition: each digit consumes its pending terms in pairs, and passes one carry per pair to the next
/// digit.
#[inline(always)]
fn add_pending<S: Simd>(simd: S, counters: &mut Counters) {
    let carries = &mut counters.carries[..];
    let blocks = counters.digits.chunks_exact_mut(counters.digit_count);
    for (digits, sets) in blocks.zip(counters.sets.chunks_exact(counters.set_count)) {
        let mut carry_count = 0;
        for (digit, pending) in digits.iter_mut().zip(&counters.pending) {
            let mut sum = u64x8::load_array_ref(simd, &digit.0);
            let (pairs, odd) = pending.as_chunks();
            if let [set] = odd {
                carries[carry_count] = sets[*set as usize];
                carry_count += 1;
            }
            carries[carry_count] = BitSlice::default();
            carry_count = carry_count.div_ceil(2);
            for position in 0..carry_count {
                carries[position] = add_bits(simd, &mut sum, &carries[2 * position], &carries[2 * position + 1]);
            }
            for (carry, &[a, b]) in carries[carry_count..].iter_mut().zip(pairs) {
                *carry = add_bits(simd, &mut sum, &sets[a as usize], &sets[b as usize]);
            }
            carry_count += pairs.len();
            digit.0 = sum.into();
        }
    }
}

/// A full adder on each bit: adds `a` and `b` to `sum`, and returns the carries.
#[inline(always)]
fn add_bits<S: Simd>(simd: S, sum: &mut u64x8<S>, a: &BitSlice, b: &BitSlice) -> BitSlice {
    let a = u64x8::load_array_ref(simd, &a.0);
    let b = u64x8::load_array_ref(simd, &b.0);
    let carry = a & b | *sum & (a ^ b);
    *sum ^= a ^ b;
    BitSlice(carry.into())
}
