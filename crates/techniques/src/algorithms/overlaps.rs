//! An append-only list of bit rows, stored by word column so that one SIMD pass intersects a query row with many of
//! them.

use std::ops::Range;

/// The exclusive limit on a run of zero words within a segment. Scanning a shorter run is cheaper than a new segment.
const MAX_STORED_GAP: usize = 16;

/// Counts the columns that a query row shares with each stored row.
pub struct OverlapIndex {
    row_count: usize,
    /// For each word index, that word of every stored row.
    word_columns: Vec<WordColumn>,
    /// The indices of the non-empty word columns.
    used_indices: Vec<usize>,
}

/// One word of every row, stored as segments of consecutive rows. The words between segments are zero.
#[derive(Clone, Default)]
struct WordColumn {
    segments: Vec<Segment>,
    words: Vec<u64>,
}

#[derive(Clone)]
struct Segment {
    rows: Range<usize>,
    /// The offset of the segment's first word in `words`.
    offset: usize,
}

impl OverlapIndex {
    pub fn new(column_count: usize) -> Self {
        Self {
            row_count: 0,
            word_columns: vec![WordColumn::default(); column_count.div_ceil(64)],
            used_indices: Vec::new(),
        }
    }

    pub fn clear(&mut self) {
        self.row_count = 0;
        for index in self.used_indices.drain(..) {
            self.word_columns[index].segments.clear();
            self.word_columns[index].words.clear();
        }
    }

    /// Appends a row, given as its non-zero words with their indices.
    #[inline(always)]
    pub fn push(&mut self, blocks: impl Iterator<Item = (usize, u64)>) {
        for (index, word) in blocks {
            let WordColumn { segments, words } = &mut self.word_columns[index];
            if segments.is_empty() {
                self.used_indices.push(index);
            }
            match segments
                .last_mut()
                .filter(|segment| self.row_count - segment.rows.end < MAX_STORED_GAP)
            {
                Some(segment) => {
                    words.resize(words.len() + self.row_count - segment.rows.end, 0);
                    segment.rows.end = self.row_count + 1;
                }
                None => segments.push(Segment {
                    rows: self.row_count..self.row_count + 1,
                    offset: words.len(),
                }),
            }
            words.push(word);
        }
        self.row_count += 1;
    }

    /// Overwrites `shared_counts` with the size of the intersection of the query `blocks` with each of `rows`.
    #[inline(always)]
    pub fn count_shared(
        &self,
        blocks: impl Iterator<Item = (usize, u64)>,
        rows: Range<usize>,
        shared_counts: &mut Vec<u64>,
    ) {
        shared_counts.clear();
        shared_counts.resize(rows.len(), 0);
        for (index, word) in blocks {
            let WordColumn { segments, words } = &self.word_columns[index];
            let first_segment = segments.partition_point(|segment| segment.rows.end <= rows.start);
            for segment in segments[first_segment..]
                .iter()
                .take_while(|segment| segment.rows.start < rows.end)
            {
                let start = segment.rows.start.max(rows.start);
                let end = segment.rows.end.min(rows.end);
                let stored_words = &words[segment.offset + start - segment.rows.start..];
                for (shared_count, stored_word) in shared_counts[start - rows.start..end - rows.start]
                    .iter_mut()
                    .zip(stored_words)
                {
                    *shared_count += u64::from((word & stored_word).count_ones());
                }
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use priolab_model::{BitSet, Matrix, Seed};
    use rand::RngExt;

    use super::*;

    #[test]
    fn counts_match_row_by_row_intersection_across_gaps_and_after_clear() {
        let mut rng = Seed::new(1).rng();
        let mut overlaps = OverlapIndex::new(200);
        let mut shared_counts = Vec::new();
        for density in [0.5, 0.001, 0.01] {
            let mut generate_row = |_| (0..200).filter(|_| rng.random_bool(density)).collect::<Vec<_>>();
            let matrix = Matrix::from_rows(200, (0..300).map(&mut generate_row));
            overlaps.clear();
            for row in matrix.iter() {
                overlaps.push(row.blocks());
            }
            for _ in 0..50 {
                let start = rng.random_range(0..300);
                let set = BitSet::from_members(200, (0..200).filter(|_| rng.random_bool(0.7)));
                let rows = start..rng.random_range(start..=300);
                overlaps.count_shared(
                    set.words().iter().copied().enumerate(),
                    rows.clone(),
                    &mut shared_counts,
                );
                assert_eq!(
                    shared_counts,
                    rows.map(|row| u64::from(matrix.row(row).count_in(&set)))
                        .collect::<Vec<_>>()
                );
            }
        }
    }
}
