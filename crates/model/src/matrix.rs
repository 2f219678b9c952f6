//! The Boolean matrix type for both coverage and faults.
//!
//! The layout is compressed sparse row (CSR) with 64-bit words as elements. A row stores only its non-zero words, so a
//! dense row is scanned 64 columns at a time, and a sparse row takes space proportional to its entries.

mod transpose;
mod weights;

use self::weights::Weights;
use crate::BitSet;

/// A 0/1 matrix with one row per test and one column per requirement or fault. Its set entries may have weights.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Matrix {
    column_count: usize,
    /// The offset of each row in `indices` and `words`, followed by their length.
    row_starts: Vec<usize>,
    /// The number of set columns in each row.
    entry_counts: Vec<u32>,
    /// The position of each word within its row.
    indices: Vec<u32>,
    words: Vec<u64>,
    weights: Option<Weights>,
}

/// One row of a [`Matrix`]. `words[i]` has the 64 columns from `64 * indices[i]`, and `indices` is ascending.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Row<'a> {
    /// The positions of the row's non-zero words.
    pub indices: &'a [u32],
    /// The non-zero words.
    pub words: &'a [u64],
}

impl Matrix {
    /// Creates a matrix with at least `column_count` columns from each row's set columns, in any order and with duplicates.
    pub fn from_rows<R: IntoIterator<Item = usize>>(column_count: usize, rows: impl IntoIterator<Item = R>) -> Self {
        let mut builder = MatrixBuilder::default();
        for row in rows {
            builder.push_columns(row);
        }
        builder.finish(column_count)
    }

    /// Creates a matrix with at least `column_count` columns from each row's pairs of a column and its finite weight.
    /// An entry is set if its weight is positive.
    ///
    /// # Panics
    /// If the columns of a row are not strictly ascending.
    pub fn from_weighted_rows<R: IntoIterator<Item = (usize, f64)>>(
        column_count: usize,
        rows: impl IntoIterator<Item = R>,
    ) -> Self {
        let mut builder = MatrixBuilder::default();
        let mut weights = Weights::new();
        for row in rows {
            let entries: Vec<(usize, f64)> = row.into_iter().filter(|&(_, weight)| weight > 0.0).collect();
            assert!(
                entries.is_sorted_by(|left, right| left.0 < right.0),
                "the columns of a row must ascend"
            );
            builder.push_columns(entries.iter().map(|&(column, _)| column));
            weights.push_row(entries.iter().map(|&(_, weight)| weight));
        }
        Self {
            weights: Some(weights),
            ..builder.finish(column_count)
        }
    }

    /// Returns a matrix of the given `rows`, with their weights. `None` gives an empty row.
    pub fn select_rows(&self, rows: &[Option<u32>]) -> Matrix {
        if self.weights.is_some() {
            let weighted_rows = rows
                .iter()
                .map(|row| row.iter().flat_map(|&row| self.weighted_row(row as usize)));
            return Self::from_weighted_rows(self.column_count, weighted_rows);
        }

        let mut builder = MatrixBuilder::default();
        for row in rows {
            let blocks = row.iter().flat_map(|&row| self.row(row as usize).blocks());
            builder.push_words(blocks.map(|(index, word)| (index as u32, word)));
        }
        builder.finish(self.column_count)
    }

    /// The number of rows.
    #[inline]
    pub fn row_count(&self) -> usize {
        self.entry_counts.len()
    }

    /// The number of columns.
    #[inline]
    pub fn column_count(&self) -> usize {
        self.column_count
    }

    /// Returns the row at index `row`.
    #[inline]
    pub fn row(&self, row: usize) -> Row<'_> {
        let range = self.row_starts[row]..self.row_starts[row + 1];
        Row {
            indices: &self.indices[range.clone()],
            words: &self.words[range],
        }
    }

    /// The set columns of `row` in ascending order, each with its weight. In a matrix without weights, all are 1.
    #[inline]
    pub fn weighted_row(&self, row: usize) -> impl Iterator<Item = (usize, f64)> {
        let weights = self.weights.as_ref().map_or(&[][..], |weights| weights.row(row));
        self.row(row)
            .columns()
            .enumerate()
            .map(|(index, column)| (column, weights.get(index).copied().unwrap_or(1.0)))
    }

    /// Returns the number of set columns in `row`.
    #[inline]
    pub fn count_entries(&self, row: usize) -> u32 {
        self.entry_counts[row]
    }

    /// Iterates over the rows.
    pub fn iter(&self) -> impl ExactSizeIterator<Item = Row<'_>> {
        (0..self.row_count()).map(|row| self.row(row))
    }

    /// Returns the columns that are set in at least one row.
    pub fn used_columns(&self) -> BitSet {
        let mut used_columns = BitSet::new(self.column_count);
        for row in self.iter() {
            row.add_to(&mut used_columns);
        }
        used_columns
    }
}

impl<'a> Row<'a> {
    /// Each non-zero word with its index.
    #[inline(always)]
    pub fn blocks(self) -> impl Iterator<Item = (usize, u64)> + 'a {
        self.indices
            .iter()
            .zip(self.words)
            .map(|(&index, &word)| (index as usize, word))
    }

    /// The row's columns in ascending order.
    #[inline]
    pub fn columns(self) -> impl Iterator<Item = usize> + 'a {
        self.blocks()
            .flat_map(|(index, word)| BitSet::members_of_word(index, word))
    }

    /// Whether no column is set.
    #[inline]
    pub fn is_empty(self) -> bool {
        self.words.is_empty()
    }

    /// Whether `column` is set.
    #[inline]
    pub fn contains(self, column: usize) -> bool {
        self.indices
            .binary_search(&((column / 64) as u32))
            .is_ok_and(|position| self.words[position] >> (column % 64) & 1 == 1)
    }

    /// Counts the row's columns that are in `set`.
    #[inline(always)]
    pub fn count_in(self, set: &BitSet) -> u32 {
        let set = set.words();
        self.blocks()
            .map(|(index, word)| (word & set[index]).count_ones())
            .sum()
    }

    /// Inserts the row's columns into `set`.
    #[inline(always)]
    pub fn add_to(self, set: &mut BitSet) {
        let set = set.words_mut();
        for (index, word) in self.blocks() {
            set[index] |= word;
        }
    }

    /// Removes the row's columns from `set`, and returns the number removed.
    #[inline(always)]
    pub fn take_from(self, set: &mut BitSet) -> u32 {
        let set = set.words_mut();
        let mut removed_count = 0;
        for (index, word) in self.blocks() {
            let removed_bits = set[index] & word;
            set[index] ^= removed_bits;
            removed_count += removed_bits.count_ones();
        }
        removed_count
    }

    /// Removes the row's columns from `set`.
    #[inline(always)]
    pub fn remove_from(self, set: &mut BitSet) {
        let set = set.words_mut();
        for (index, word) in self.blocks() {
            set[index] &= !word;
        }
    }
}

/// Builds a [`Matrix`] row by row, before the number of columns is known.
#[derive(Debug)]
pub struct MatrixBuilder {
    matrix: Matrix,
    /// Scratch space for [`Self::push_columns`]. All zero between calls.
    dense_row: Vec<u64>,
    /// The indices of the non-zero words in `dense_row`.
    non_zero_indices: Vec<u32>,
}

impl Default for MatrixBuilder {
    fn default() -> Self {
        let matrix = Matrix {
            column_count: 0,
            row_starts: vec![0],
            entry_counts: Vec::new(),
            indices: Vec::new(),
            words: Vec::new(),
            weights: None,
        };
        Self {
            matrix,
            dense_row: Vec::new(),
            non_zero_indices: Vec::new(),
        }
    }
}

impl MatrixBuilder {
    /// Adds a row from its set columns, in any order and with duplicates.
    #[inline]
    pub fn push_columns(&mut self, columns: impl IntoIterator<Item = usize>) {
        for column in columns {
            let index = column / 64;
            if index >= self.dense_row.len() {
                self.dense_row.resize(index + 1, 0);
            }
            if self.dense_row[index] == 0 {
                self.non_zero_indices.push(index as u32);
            }
            self.dense_row[index] |= 1 << (column % 64);
        }
        self.non_zero_indices.sort_unstable();
        let dense_row = &mut self.dense_row;
        let words = self
            .non_zero_indices
            .drain(..)
            .map(|index| (index, std::mem::take(&mut dense_row[index as usize])));
        Self::append_row(&mut self.matrix, words);
    }

    /// Adds a row from its words, by ascending index. Zero words are dropped.
    #[inline]
    pub fn push_words(&mut self, words: impl IntoIterator<Item = (u32, u64)>) {
        Self::append_row(&mut self.matrix, words);
    }

    #[inline]
    fn append_row(matrix: &mut Matrix, words: impl IntoIterator<Item = (u32, u64)>) {
        let mut entry_count = 0;
        for (index, word) in words.into_iter().filter(|&(_, word)| word != 0) {
            matrix.indices.push(index);
            matrix.words.push(word);
            entry_count += word.count_ones();
        }
        matrix.entry_counts.push(entry_count);
        matrix.row_starts.push(matrix.words.len());
    }

    /// The number of rows added so far.
    pub fn row_count(&self) -> usize {
        self.matrix.row_count()
    }

    /// Returns the matrix. It has `min_column_count` columns, or more if a row sets a higher column.
    pub fn finish(mut self, min_column_count: usize) -> Matrix {
        let mut column_count = min_column_count;
        for row in self.matrix.iter() {
            if let (Some(&last_index), Some(last_word)) = (row.indices.last(), row.words.last()) {
                column_count = column_count.max(last_index as usize * 64 + last_word.bit_width() as usize);
            }
        }
        self.matrix.column_count = column_count;
        self.matrix
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn rows_are_sorted_and_deduplicated() {
        let matrix = Matrix::from_rows(0, [vec![900, 3, 3, 64], vec![]]);
        assert_eq!(matrix.row(0).columns().collect::<Vec<_>>(), [3, 64, 900]);
        assert_eq!(
            (matrix.count_entries(0), matrix.count_entries(1), matrix.column_count()),
            (3, 0, 901)
        );
        assert_eq!(matrix.row(0).count_in(&BitSet::from_members(901, [3, 4, 900])), 2);
    }
}
