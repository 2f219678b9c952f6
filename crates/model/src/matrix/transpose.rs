//! Matrix transposition, in strips of 64 rows. Each strip yields at most one word per column.

use super::Matrix;
use crate::BitSet;

/// The approximate number of single-entry moves that cost as much as transposing one block of 64 by 64 bits.
const ENTRIES_PER_BLOCK_TRANSPOSE: usize = 100;

impl Matrix {
    /// Returns the matrix with rows and columns swapped, without weights.
    pub fn transposed(&self) -> Matrix {
        self.transpose_rows(&(0..self.row_count() as u32).collect::<Vec<_>>())
    }

    /// Transposes the submatrix of `rows`. Row `c` of the result has the positions in `rows` whose row sets column `c`.
    pub fn transpose_rows(&self, rows: &[u32]) -> Matrix {
        self.transpose_submatrix(rows, &BitSet::from_members(self.column_count, 0..self.column_count))
    }

    /// Like [`Matrix::transpose_rows`], but the result has one row per member of `columns`, in ascending order.
    pub fn transpose_submatrix(&self, rows: &[u32], columns: &BitSet) -> Matrix {
        // The `for_each` calls in this module are deliberate: they compile the flattened bit iterator to nested loops.
        let mut strip_columns = BitSet::new(self.column_count);

        // First pass: count the words of each output row.
        let mut word_counts = vec![0; self.column_count];
        for strip_rows in rows.chunks(64) {
            self.collect_set_columns(strip_rows, columns, &mut strip_columns);
            strip_columns.iter().for_each(|column| word_counts[column] += 1);
        }

        // A prefix sum turns the counts into write offsets, in place.
        let mut next_offsets = word_counts;
        let mut row_starts = vec![0];
        let mut total_word_count = 0;
        for column in columns.iter() {
            let word_count = next_offsets[column];
            next_offsets[column] = total_word_count;
            total_word_count += word_count;
            row_starts.push(total_word_count);
        }

        // Second pass: transpose each strip and append its words to the output rows.
        let mut indices = vec![0; total_word_count];
        let mut words = vec![0; total_word_count];
        let mut strip = vec![0; self.column_count.next_multiple_of(64)];
        for (strip_index, strip_rows) in (0..).zip(rows.chunks(64)) {
            self.collect_set_columns(strip_rows, columns, &mut strip_columns);
            self.transpose_strip(strip_rows, &strip_columns, &mut strip);
            strip_columns.iter().for_each(|column| {
                let offset = next_offsets[column];
                indices[offset] = strip_index;
                words[offset] = std::mem::take(&mut strip[column]);
                next_offsets[column] = offset + 1;
            });
        }

        let entry_counts = row_starts
            .array_windows()
            .map(|&[start, end]| words[start..end].iter().map(|word| word.count_ones()).sum())
            .collect();
        Matrix {
            column_count: rows.len(),
            row_starts,
            entry_counts,
            indices,
            words,
            weights: None,
        }
    }

    /// Overwrites `result` with the members of `columns` that are set in at least one of `rows`.
    fn collect_set_columns(&self, rows: &[u32], columns: &BitSet, result: &mut BitSet) {
        result.clear();
        for &row in rows {
            self.row(row as usize).add_to(result);
        }
        result.intersect_with(columns);
    }

    /// For each of `columns`, sets bit `i` of `strip[column]` if `rows[i]` has that column.
    ///
    /// `rows` has at most 64 entries, and `strip` must be all zero.
    fn transpose_strip(&self, rows: &[u32], columns: &BitSet, strip: &mut [u64]) {
        let column_masks = columns.words();
        let entry_count: usize = rows.iter().map(|&row| self.count_entries(row as usize) as usize).sum();
        let max_block_count = entry_count / ENTRIES_PER_BLOCK_TRANSPOSE;
        let is_dense = column_masks
            .iter()
            .filter(|&&mask| mask != 0)
            .nth(max_block_count)
            .is_none();

        for (bit, &row) in rows.iter().enumerate() {
            let masked_words = self
                .row(row as usize)
                .blocks()
                .map(|(index, word)| (index, word & column_masks[index]));
            if is_dense {
                for (index, word) in masked_words {
                    strip[64 * index + bit] = word;
                }
            } else {
                let set_columns = masked_words.flat_map(|(index, word)| BitSet::members_of_word(index, word));
                set_columns.for_each(|column| strip[column] |= 1 << bit);
            }
        }

        if is_dense {
            let (blocks, _) = strip.as_chunks_mut();
            for (block, &mask) in blocks.iter_mut().zip(column_masks) {
                if mask != 0 {
                    transpose_block(block);
                }
            }
        }
    }
}

/// Transposes 64 by 64 bits in place, by recursively swapping the off-diagonal quadrants.
fn transpose_block(block: &mut [u64; 64]) {
    swap_quadrants::<32>(block);
    swap_quadrants::<16>(block);
    swap_quadrants::<8>(block);
    swap_quadrants::<4>(block);
    swap_quadrants::<2>(block);
    swap_quadrants::<1>(block);
}

/// Swaps the off-diagonal quadrants of every aligned square of side `2 * HALF`.
fn swap_quadrants<const HALF: usize>(block: &mut [u64; 64]) {
    let low_half_mask = u64::MAX / ((1 << HALF) + 1);
    for band in block.chunks_exact_mut(2 * HALF) {
        let (upper_rows, lower_rows) = band.split_at_mut(HALF);
        for (upper, lower) in upper_rows.iter_mut().zip(lower_rows) {
            let difference = (*upper >> HALF ^ *lower) & low_half_mask;
            *upper ^= difference << HALF;
            *lower ^= difference;
        }
    }
}

#[cfg(test)]
mod tests {
    use proptest::collection::vec;
    use proptest::prelude::*;
    use proptest::test_runner::RngSeed;

    use super::*;

    const ROW_COUNT: usize = 150;
    const COLUMN_COUNT: usize = 200;

    fn transpose_naively(cells: &[Vec<bool>], rows: &[u32], columns: impl Iterator<Item = usize>) -> Matrix {
        let transposed_rows =
            columns.map(|column| (0..rows.len()).filter(move |&position| cells[rows[position] as usize][column]));
        Matrix::from_rows(rows.len(), transposed_rows)
    }

    /// Generates one matrix per density, so that every case has both sparse and dense strips.
    fn generate_matrices() -> impl Strategy<Value = [Vec<Vec<bool>>; 4]> {
        [0.0, 0.005, 0.03, 0.5].map(|density| vec(vec(prop::bool::weighted(density), COLUMN_COUNT), ROW_COUNT))
    }

    proptest! {
        #![proptest_config(ProptestConfig {
            cases: 2,
            rng_seed: RngSeed::Fixed(1),
            failure_persistence: None,
            ..ProptestConfig::default()
        })]

        #[test]
        fn transposition_matches_the_naive_algorithm(
            matrices in generate_matrices(),
            selected_rows in vec(0..ROW_COUNT as u32, 130),
        ) {
            let all_rows: Vec<u32> = (0..ROW_COUNT as u32).collect();
            let columns = (0..COLUMN_COUNT).filter(|column| column % 3 == 0 && column / 64 != 1);
            let selected_columns = BitSet::from_members(COLUMN_COUNT, columns);

            for cells in matrices {
                let rows = cells.iter().map(|row| (0..COLUMN_COUNT).filter(|&column| row[column]));
                let matrix = Matrix::from_rows(COLUMN_COUNT, rows);
                prop_assert_eq!(matrix.transposed(), transpose_naively(&cells, &all_rows, 0..COLUMN_COUNT));
                prop_assert_eq!(
                    matrix.transpose_submatrix(&selected_rows, &selected_columns),
                    transpose_naively(&cells, &selected_rows, selected_columns.iter())
                );
            }
        }
    }
}
