//! The `ids` format: one line per test, listing the numeric IDs of its requirements or faults.
//!
//! IDs may be sparse, so columns are numbered in order of first occurrence.

use std::io::BufRead;
use std::mem::take;

use priolab_model::{BitSet, MatrixBuilder};

use super::rows;
use crate::assembly::matrix::{ColumnNames, NamedMatrix};
use crate::discovery::sample::FileSample;
use crate::error::Result;
use crate::formats::reader::{FormatMatch, Reader};
use crate::io::id_list::parse_cache::ParseCache;
use crate::io::id_list::parser::{IdColumns, for_each_id};
use crate::io::text;
use crate::limits;

pub const READER: Reader = Reader {
    name: "ids",
    summary: "one line per test, with the numbers of what it covers or detects",
    file_suffixes: &[".ids"],
    detect_format,
    ..Reader::for_matrix(|source, _| source.parse_stream(read_matrix))
};

fn detect_format(sample: &FileSample) -> FormatMatch {
    // A row number followed by 0/1 cells belongs to the `wide` format if a value repeats, which IDs do not.
    let has_repeated_flags = sample
        .get_numbered_flag_rows()
        .is_some_and(|lines| lines.iter().any(|line| line.len() > 3 || line.get(1) == line.get(2)));
    FormatMatch::Layout
        .only_if(sample.numeric_rows.is_some() && !rows::excludes_id_lists(sample) && !has_repeated_flags)
}

fn read_matrix(reader: &mut dyn BufRead) -> Result<NamedMatrix> {
    let mut builder = MatrixBuilder::default();
    let mut columns = IdColumns::default();
    let mut cache = ParseCache::default();
    let mut row = RowAccumulator::default();
    text::for_each_line(reader, |mut line| {
        limits::check_count(builder.row_count() + 1, limits::MAX_ROWS, "tests")?;

        // Fast path: the cache maps a window of text to the matrix words that its IDs set.
        while let Some(window) = line.first_chunk() {
            let Some((length, blocks)) = cache.get_or_parse(window, &mut columns)? else {
                break;
            };
            for &(index, word) in blocks {
                row.add_word(index as usize, word);
            }
            line = &line[length..];
        }

        // The rest of the line is parsed one ID at a time.
        for_each_id(line, |id| {
            let column = columns.get_or_insert(id);
            row.add_word(column / 64, 1 << (column % 64));
        })?;
        builder.push_words(row.drain());
        columns.check_limit()
    })?;
    Ok(NamedMatrix {
        matrix: builder.finish(0),
        tests: None,
        columns: ColumnNames::Ids(columns.ids),
    })
}

/// Accumulates one matrix row as a bit set.
#[derive(Default)]
struct RowAccumulator {
    words: Vec<u64>,
    /// One bit per element of `words`, set if the word was written. Lets `drain` skip unwritten words.
    used_words: Vec<u64>,
}

impl RowAccumulator {
    #[inline(always)]
    fn add_word(&mut self, index: usize, word: u64) {
        if index >= self.words.len() {
            self.words.resize(index + 1, 0);
            self.used_words.resize(index / 64 + 1, 0);
        }
        self.words[index] |= word;
        self.used_words[index / 64] |= 1 << (index % 64);
    }

    /// Yields the index and value of each written word in ascending order, and resets the row.
    fn drain(&mut self) -> impl Iterator<Item = (u32, u64)> {
        let indices = self
            .used_words
            .iter_mut()
            .enumerate()
            .flat_map(|(index, word)| BitSet::members_of_word(index, take(word)));
        indices.map(|index| (index as u32, take(&mut self.words[index])))
    }
}
