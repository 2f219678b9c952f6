//! Caches, for each requirement, the first test of a genome that covers it.
//!
//! A child's cache is derived from its parents' without reading the matrix: a requirement that the prefix of one parent
//! does not cover has the same first coverer as in the other parent.

use std::rc::Rc;

use multiversion::multiversion;
use priolab_model::{BitSet, Matrix, Row};

/// Requirements per copy-on-write chunk. Related genomes differ in few requirements, so they share most chunks.
const CHUNK_SIZE: usize = 256;
type Chunk = [u32; CHUNK_SIZE];

#[derive(Clone)]
pub struct FirstCoverers {
    /// The entry of a requirement that the genome does not cover is a test outside the genome.
    chunks: Vec<Rc<Chunk>>,
    /// Per test: the number of requirements that it covers first. The last entry is a sentinel that is in no genome.
    pub gains: Vec<u32>,
}

impl FirstCoverers {
    pub fn from_genome(genome: &[u32], rows: &[Row], requirement_count: usize) -> Self {
        let mut first_coverers = vec![rows.len() as u32; requirement_count.next_multiple_of(CHUNK_SIZE)];
        let mut gains = vec![0; rows.len() + 1];
        let mut covered = BitSet::new(requirement_count);
        for &test in genome {
            for (index, word) in rows[test as usize].blocks() {
                let uncovered_word = word & !covered.words()[index];
                covered.words_mut()[index] |= word;
                for requirement in BitSet::members_of_word(index, uncovered_word) {
                    first_coverers[requirement] = test;
                }
            }
        }

        for &test in &first_coverers {
            gains[test as usize] += 1;
        }
        Self {
            chunks: first_coverers
                .as_chunks()
                .0
                .iter()
                .map(|&chunk| Rc::new(chunk))
                .collect(),
            gains,
        }
    }

    /// Derives the cache of a child with the prefix of `self` (`is_in_prefix`), then the order of `second_parent`.
    pub fn cross_over(&self, is_in_prefix: &[bool], second_parent: &Self) -> Self {
        let mut gains = self.gains.clone();
        let cross_chunk_pair = |(first_chunk, second_chunk): (&Rc<Chunk>, &Rc<Chunk>)| {
            if Rc::ptr_eq(first_chunk, second_chunk) {
                first_chunk.clone()
            } else {
                cross_chunks(first_chunk, second_chunk, is_in_prefix, &mut gains)
            }
        };
        Self {
            chunks: self
                .chunks
                .iter()
                .zip(&second_parent.chunks)
                .map(cross_chunk_pair)
                .collect(),
            gains,
        }
    }

    /// Updates the cache after a mutation that exchanged `swapped_tests` and produced `genome`. `coverers` has one row
    /// per requirement and one column per test.
    pub fn apply_mutation(&mut self, swapped_tests: [u32; 2], genome: &[u32], rows: &[Row], coverers: &Matrix) {
        let mut positions = vec![u32::MAX; self.gains.len()];
        for (position, &test) in (0..).zip(genome) {
            positions[test as usize] = position;
        }

        for test in swapped_tests {
            for requirement in rows[test as usize].columns() {
                let chunk = &mut self.chunks[requirement / CHUNK_SIZE];
                let old_coverer = chunk[requirement % CHUNK_SIZE] as usize;
                let get_position = |&test: &usize| positions[test];
                let new_coverer = if old_coverer == test as usize {
                    coverers
                        .row(requirement)
                        .columns()
                        .min_by_key(get_position)
                        .unwrap_or(old_coverer)
                } else {
                    std::cmp::min_by_key(old_coverer, test as usize, get_position)
                };
                if new_coverer != old_coverer {
                    Rc::make_mut(chunk)[requirement % CHUNK_SIZE] = new_coverer as u32;
                    self.gains[old_coverer] -= 1;
                    self.gains[new_coverer] += 1;
                }
            }
        }
    }
}

/// Computes one chunk of [`FirstCoverers::cross_over`], sharing a parent's chunk if the result equals it.
#[multiversion(targets("x86_64+avx512f+avx512vl+avx512bw+bmi1+bmi2", "x86_64+avx2+bmi1+bmi2"))]
fn cross_chunks(
    first_chunk: &Rc<Chunk>,
    second_chunk: &Rc<Chunk>,
    is_in_prefix: &[bool],
    gains: &mut [u32],
) -> Rc<Chunk> {
    let mut chunk = **first_chunk;
    for (first_coverers, second_coverers) in chunk
        .as_chunks_mut::<64>()
        .0
        .iter_mut()
        .zip(second_chunk.as_chunks::<64>().0)
    {
        let difference_mask = (0..64).fold(0, |mask, index| {
            mask | u64::from(first_coverers[index] != second_coverers[index]) << index
        });
        let get_suffix_bit = |index: usize| u64::from(!is_in_prefix[first_coverers[index % 64] as usize]) << index;
        let replacement_mask =
            BitSet::members_of_word(0, difference_mask).fold(0, |mask, index| mask | get_suffix_bit(index));
        for index in BitSet::members_of_word(0, replacement_mask) {
            gains[first_coverers[index] as usize] -= 1;
            gains[second_coverers[index] as usize] += 1;
            first_coverers[index] = second_coverers[index];
        }
    }
    [second_chunk, first_chunk]
        .into_iter()
        .find(|parent| ***parent == chunk)
        .map_or_else(|| Rc::new(chunk), Rc::clone)
}
