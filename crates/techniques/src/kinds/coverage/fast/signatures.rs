//! MinHash signatures of coverage and of text. Two signatures agree in a hash with a probability that equals the
//! Jaccard similarity of their sets.

use multiversion::multiversion;
use priolab_model::Rng;
use rand::RngExt;
use rand::seq::SliceRandom;

use crate::Suite;

/// The value of each hash in the signature of the empty set.
pub const EMPTY_HASH: u32 = u32::MAX;

/// Computes `width` hashes per test: the minimum rank of its requirements in each of `width` random permutations.
pub fn hash_coverage(suite: &Suite, tests: &[u32], width: usize, rng: &mut Rng) -> Vec<u32> {
    let column_count = suite.matrix().column_count();
    let mut permutation: Vec<usize> = (0..column_count).collect();
    let mut ranks = vec![0; column_count];
    let mut signatures = vec![EMPTY_HASH; tests.len() * width];
    for hash in 0..width {
        permutation.shuffle(rng);
        for (&column, rank) in permutation.iter().zip(0..) {
            ranks[column] = rank;
        }

        for (signature, &test) in signatures.chunks_mut(width).zip(tests) {
            let row = suite.row(test);
            let size = suite.count_covered(test) as usize;
            // For a dense row, probing the permutation finds the minimum rank faster than scanning the row.
            let probed_rank = permutation
                .iter()
                .take(size / 4)
                .position(|&column| row.contains(column))
                .map(|rank| rank as u32);
            signature[hash] = probed_rank
                .or_else(|| row.columns().map(|column| ranks[column]).min())
                .unwrap_or(EMPTY_HASH);
        }
    }
    signatures
}

/// Computes `width` hashes per test over the shingles of its text, which are its substrings of `shingle_size` bytes.
/// A shorter text is one shingle.
#[multiversion(targets("x86_64+avx2"))]
pub fn hash_shingles(suite: &Suite, tests: &[u32], width: usize, shingle_size: usize, rng: &mut Rng) -> Vec<u32> {
    let salt: u64 = rng.random();
    let multipliers: Vec<u32> = Vec::from_fn(width, |_| rng.random::<u32>() | 1);
    let window_mask = u64::MAX >> (64 - 8 * shingle_size);

    let mut signatures = Vec::with_capacity(tests.len() * width);
    let mut fingerprints = Vec::new();
    for &test in tests {
        let text = suite.get_text(test).as_bytes();
        let mut window = 0;
        fingerprints.clear();
        fingerprints.extend(text.iter().map(|&byte| {
            window = (window << 8 | u64::from(byte)) & window_mask;
            mix_bits(window ^ salt)
        }));

        // The fingerprints are pseudorandom, so each multiplier orders them independently.
        let shingles = &fingerprints[shingle_size.min(text.len()).saturating_sub(1)..];
        for &multiplier in &multipliers {
            let hashes = shingles.iter().map(|shingle| shingle.wrapping_mul(multiplier));
            signatures.push(hashes.fold(EMPTY_HASH - 1, u32::min));
        }
    }
    signatures
}

/// Hashes `value` by two folded multiplications with 2⁶⁴ divided by the golden ratio.
#[inline(always)]
fn mix_bits(value: u64) -> u32 {
    const MULTIPLIER: u64 = 0x9e37_79b9_7f4a_7c15;

    let product = value.wrapping_mul(MULTIPLIER);
    ((product ^ product >> 32).wrapping_mul(MULTIPLIER) >> 32) as u32
}

#[cfg(test)]
mod tests {
    use priolab_model::Seed;

    use super::*;
    use crate::Ties;

    #[test]
    fn agreement_of_text_signatures_estimates_jaccard_similarity_of_shingles() {
        // The first text has 10 shingles and the second 6 of them. The last two are shorter than a shingle.
        let texts = ["abcdefghijklmn", "efghijklmn", "abc", "abc"].map(String::from);
        let tests = [0, 1, 2, 3];
        let suite = Suite {
            subject: "example",
            index: 0,
            pool_ids: &tests,
            coverage: None,
            texts: Some(&texts),
            ties: Ties::default(),
            seed: Seed::new(1),
        };
        let width = 4000;
        let signatures = hash_shingles(&suite, &tests, width, 5, &mut Seed::new(1).rng());
        let measure_agreement = |left: usize, right: usize| {
            let equal_hashes =
                (0..width).filter(|hash| signatures[left * width + hash] == signatures[right * width + hash]);
            equal_hashes.count() as f64 / width as f64
        };
        assert!((measure_agreement(0, 1) - 0.6).abs() < 0.03);
        assert_eq!(measure_agreement(0, 2), 0.0);
        assert_eq!(measure_agreement(2, 3), 1.0);
    }
}
