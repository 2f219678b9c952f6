//! A tolerant CSV parser. It detects the separator and ignores padding, empty rows, a title and empty leading columns.

use std::io::{Read, Take};

use csv::{ReaderBuilder, StringRecord};

use super::colon_lists::ColonLists;
use super::keywords;
use crate::error::{Error, Result, fail};
use crate::limits;

/// The size of the sample from which the layout is detected. The byte limit is approximate.
const SAMPLE_LINES: usize = 200;
const SAMPLE_BYTES: usize = 16 << 10;
const MAX_SAMPLE_LINE_BYTES: usize = 1 << 20;
/// The number of rows that are searched for the header.
const MAX_TITLE_LINES: usize = 10;

/// Returns the first non-empty lines of `text`, with very long lines truncated.
pub fn sample_lines(text: &str) -> Vec<&str> {
    let lines = text
        .lines()
        .take(limits::MAX_ROWS)
        .filter(|line| !line.trim_matches(keywords::SEPARATORS).is_empty());

    let mut sample = Vec::new();
    let mut byte_count = 0;
    for line in lines.take(SAMPLE_LINES) {
        byte_count += line.len();
        if sample.len() >= MAX_TITLE_LINES / 2 && byte_count >= SAMPLE_BYTES {
            break;
        }
        sample.push(&line[..line.floor_char_boundary(MAX_SAMPLE_LINE_BYTES)]);
    }
    sample
}

/// One row of a table.
#[derive(Clone, Debug, Default)]
pub struct Record {
    /// The number of the line on which the row starts.
    pub line: usize,
    record: StringRecord,
}

impl Record {
    /// Returns the cell without padding and quotes, or an empty string if `column` is past the end of the row.
    #[inline]
    pub fn cell(&self, column: usize) -> &str {
        keywords::trim_cell(self.record.get(column).unwrap_or(""))
    }

    /// Returns the cells up to the last non-empty one.
    pub fn cells(&self) -> impl Iterator<Item = &str> + Clone {
        self.record.iter().take(self.width()).map(keywords::trim_cell)
    }

    /// The number of cells up to the last non-empty one.
    #[inline]
    pub fn width(&self) -> usize {
        (0..self.record.len())
            .rfind(|&column| !self.cell(column).is_empty())
            .map_or(0, |last| last + 1)
    }

    /// The number of cells, including trailing empty ones.
    pub fn len(&self) -> usize {
        self.record.len()
    }

    fn strip_margin(&self, margin: usize) -> Result<Self> {
        if self.cells().take(margin).any(|cell| !cell.is_empty()) {
            fail!("this row starts further left than those above; align it with them");
        }
        Ok(Self {
            line: self.line,
            record: self.record.iter().skip(margin).collect(),
        })
    }

    /// Fails if the row has fewer than `width` cells, or a non-empty cell beyond `width`.
    #[inline]
    pub fn expect_width(&self, width: usize) -> Result<()> {
        if self.record.len() < width || (self.record.len() > width && self.width() > width) {
            let cell_count = self.width().max(self.record.len().min(width));
            fail!(at self.line, "ragged row: {cell_count} cells where the table has {width}; quote a name that contains the separator");
        }
        Ok(())
    }
}

/// A table with its detected layout. Only the first rows are stored; the rest are parsed on demand.
pub struct Grid<'a> {
    text: &'a str,
    pub separator: u8,
    colon_lists: Option<ColonLists>,
    /// The first rows, starting after the title. There is at least one.
    pub head: Vec<Record>,
    /// The number of empty columns to the left of the table.
    margin: usize,
}

impl<'a> Grid<'a> {
    /// Detects the separator, the title and the margin of `text`.
    pub fn new(text: &'a str) -> Result<Self> {
        let sample = sample_lines(text);
        match ColonLists::detect_dialect(text, &sample)? {
            // Decoded text contains no NUL byte, so this separator gives each line as one cell.
            Some(lists) => Self {
                text,
                separator: 0,
                colon_lists: Some(lists),
                head: Vec::new(),
                margin: 0,
            }
            .read_head(),
            None => Self::with_separator(text, detect_separator(&sample)),
        }
    }

    /// Like [`Self::new`], with a known `separator`.
    pub fn with_separator(text: &'a str, separator: u8) -> Result<Self> {
        let mut grid = Self::without_title(text, separator)?;
        let title_row_count = count_title_rows(&grid.head, separator);
        grid.head.drain(..title_row_count);

        let row_margins = grid
            .head
            .iter()
            .map(|row| row.cells().take_while(|cell| cell.is_empty()).count());
        grid.margin = row_margins.min().unwrap_or(0);
        if grid.margin > 0 {
            for row in &mut grid.head {
                *row = row.strip_margin(grid.margin)?;
            }
        }
        Ok(grid)
    }

    /// Parses rows of varying length, all of which are data. Single-cell rows are ignored when detecting the separator.
    pub fn from_ragged_rows(text: &'a str) -> Result<Self> {
        let mut sample = sample_lines(text);
        sample.retain(|line| line.trim().contains(keywords::SEPARATORS));
        Self::without_title(text, detect_separator(&sample))
    }

    pub fn without_title(text: &'a str, separator: u8) -> Result<Self> {
        Self {
            text,
            separator,
            colon_lists: None,
            head: Vec::new(),
            margin: 0,
        }
        .read_head()
    }

    fn read_head(self) -> Result<Self> {
        let mut head = Vec::new();
        let mut byte_count = 0;
        self.scan_rows(0, |row| {
            head.push(row.clone());
            byte_count += row.record.as_slice().len();
            Ok(head.len() < MAX_TITLE_LINES || (head.len() < SAMPLE_LINES && byte_count < SAMPLE_BYTES))
        })?;
        if head.is_empty() {
            fail!("is empty");
        }
        Ok(Self { head, ..self })
    }

    /// Whether the lines are like `login: parse, store`.
    pub fn has_colon_lists(&self) -> bool {
        self.colon_lists.is_some()
    }

    pub fn first_row(&self) -> &Record {
        &self.head[0]
    }

    /// Finds the index of the first of `column_names` that occurs in the first row. Names are compared normalized.
    pub fn find_column(&self, column_names: &[&str]) -> Option<usize> {
        column_names
            .iter()
            .map(|column_name| keywords::normalize_column_name(column_name))
            .find_map(|key| {
                self.first_row()
                    .cells()
                    .position(|cell| keywords::normalize_column_name(cell) == key)
            })
    }

    /// Whether the sampled cells below the header in `column` are not all empty, and all non-empty ones satisfy `predicate`.
    pub fn column_matches(&self, column: usize, predicate: impl Fn(&str) -> bool) -> bool {
        let mut non_empty_cells = self.head[1..]
            .iter()
            .map(|row| row.cell(column))
            .filter(|cell| !cell.is_empty())
            .peekable();
        non_empty_cells.peek().is_some() && non_empty_cells.all(predicate)
    }

    /// Whether the first row is recognized as a header by its keywords.
    pub fn has_known_header(&self) -> bool {
        if let Some(lists) = self.colon_lists {
            return lists.has_header;
        }

        let row = self.first_row();
        let corner = row.cell(0);
        // A generic keyword such as `name` counts only together with a requirement or fault column.
        let has_test_column = row.cells().any(|cell| {
            keywords::is_test_column(cell)
                && (keywords::normalize_column_name(cell).starts_with("test")
                    || row.cells().any(keywords::is_singular_entity_column))
        });
        corner.is_empty()
            || keywords::find_test_column([corner].into_iter()).is_some()
            || keywords::is_entity_column(corner)
            || has_test_column
    }

    /// Calls `visit` with each non-empty row after the title and `skipped_row_count` rows. Errors get the line number.
    pub fn for_each_row(&self, skipped_row_count: usize, mut visit: impl FnMut(&Record) -> Result<()>) -> Result<()> {
        let last_skipped_line = match skipped_row_count {
            0 => self.first_row().line - 1,
            _ => self.head[skipped_row_count - 1].line,
        };
        match self.margin {
            0 => self.scan_rows(last_skipped_line, |row| visit(row).map(|()| true)),
            margin => self.scan_rows(last_skipped_line, |row| {
                visit(&row.strip_margin(margin)?).map(|()| true)
            }),
        }
    }

    /// Calls `visit` with each non-empty row after `last_skipped_line`, until it returns `false`.
    fn scan_rows(&self, last_skipped_line: usize, mut visit: impl FnMut(&Record) -> Result<bool>) -> Result<()> {
        let mut reader = RowReader::new(self);
        let mut row = Record::default();
        while reader.read_row(&mut row).map_err(|error| error.at_line(row.line))? {
            let is_skipped = row.line <= last_skipped_line || row.width() == 0;
            if !is_skipped && !visit(&row).map_err(|error| error.at_line(row.line))? {
                break;
            }
        }
        Ok(())
    }
}

/// Wraps the csv crate's reader to add line numbers, size limits, space separators and colon lists.
struct RowReader<'a> {
    grid: &'a Grid<'a>,
    csv_reader: csv::Reader<Take<&'a [u8]>>,
    row_count: usize,
    is_first_row: bool,
}

impl<'a> RowReader<'a> {
    fn new(grid: &'a Grid<'a>) -> Self {
        let csv_reader = ReaderBuilder::new()
            .delimiter(grid.separator)
            .quoting(grid.colon_lists.is_none())
            .has_headers(false)
            .flexible(true)
            .from_reader(grid.text.as_bytes().take(0));
        Self {
            grid,
            csv_reader,
            row_count: 0,
            is_first_row: true,
        }
    }

    /// Reads the next row into `row`. Returns `false` at the end of the text.
    #[inline(always)]
    fn read_row(&mut self, row: &mut Record) -> Result<bool> {
        let bytes = self.grid.text.as_bytes();
        // The csv crate's position precedes any line terminators before the record.
        let position = self.csv_reader.position();
        let start = position.byte() as usize;
        let terminators = bytes[start..].iter().take_while(|byte| matches!(byte, b'\r' | b'\n'));
        row.line = position.line() as usize + terminators.filter(|&&byte| byte == b'\n').count();
        self.row_count += 1;
        limits::check_count(self.row_count, limits::MAX_ENTRIES, "rows")?;

        // The csv crate would buffer a row of any length, so its input ends just past the limit.
        self.csv_reader.get_mut().set_limit(limits::MAX_ROW_BYTES as u64 + 1);
        let has_record = self
            .csv_reader
            .read_record(&mut row.record)
            .map_err(|error| Error::new(error.to_string()))?;
        if !has_record {
            return Ok(false);
        }

        let end = self.csv_reader.position().byte() as usize;
        limits::check_count(end - start, limits::MAX_ROW_BYTES, "bytes in a row")?;
        limits::check_count(row.record.len(), limits::MAX_ROWS, "cells in a row")?;
        if end == bytes.len()
            && row.record.as_slice().contains('\n')
            && memchr::memchr_iter(b'"', &bytes[start..]).count() % 2 == 1
        {
            fail!("a quote is not closed");
        }

        if self.grid.separator == b' ' {
            row.record = row.record.iter().filter(|cell| !cell.is_empty()).collect();
        } else if let Some(lists) = self.grid.colon_lists {
            row.record = lists.split_line(row.record.as_slice(), self.is_first_row)?;
            self.is_first_row &= row.width() == 0;
        }
        Ok(true)
    }
}

fn count_non_empty_cells(row: &Record) -> usize {
    row.cells().filter(|cell| !cell.is_empty()).count()
}

/// Counts the leading `rows` that are a title and not part of the table.
fn count_title_rows(rows: &[Record], separator: u8) -> usize {
    let mut candidates = 0..rows.len().min(MAX_TITLE_LINES);
    let header_index = candidates
        .clone()
        .find(|&index| is_header_below_title(&rows[index], &rows[..index], separator));
    header_index
        .or_else(|| candidates.find(|&index| is_below_title(&rows[index], &rows[..index])))
        .unwrap_or(0)
}

/// Whether `row` is recognized as a header by its keywords, and `rows_above` can only be a title.
fn is_header_below_title(row: &Record, rows_above: &[Record], separator: u8) -> bool {
    let is_header =
        row.cell(0).is_empty() || keywords::is_build_column(row.cell(0)) || row.cells().any(keywords::is_test_column);
    let is_title_narrower = rows_above
        .iter()
        .all(|title| count_non_empty_cells(title) < row.width());
    let follows_empty_line = rows_above.last().is_some_and(|last| last.line + 1 < row.line);
    row.width() > 1
        && is_header
        && (is_title_narrower || (keywords::is_test_column(row.cell(0)) && (follows_empty_line || separator == b' ')))
}

/// Whether `rows_above` can only be a title, for any `row`. A short data row must never be mistaken for a title.
fn is_below_title(row: &Record, rows_above: &[Record]) -> bool {
    let has_only_words = row
        .cells()
        .all(|cell| cell.starts_with(char::is_alphabetic) && keywords::parse_flag(cell).is_none());
    let is_header = has_only_words && row.cells().any(keywords::is_singular_entity_column);
    let are_title_rows = rows_above.iter().all(|title| {
        count_non_empty_cells(title) == 1 && (is_header || title.cells().any(|cell| cell.contains([' ', '#', '='])))
    });
    !rows_above.is_empty() && row.width() > 1 && are_title_rows
}

/// Returns the separator that occurs outside quotes in the most lines of `sample`.
pub fn detect_separator(sample: &[&str]) -> u8 {
    // The last candidate wins a tie. Comma and space rank low: they also occur in decimals and in names.
    b" |,;\t"
        .iter()
        .copied()
        .max_by_key(|&separator| score_separator(sample, separator))
        .expect("there are candidates")
}

fn score_separator(sample: &[&str], separator: u8) -> usize {
    // A separator that occurs only in the first line belongs to a title.
    if sample.len() > 1 && !sample[1..].iter().any(|line| contains_unquoted(line, separator)) {
        return 0;
    }

    let line_count = sample.iter().filter(|line| contains_unquoted(line, separator)).count();
    match separator {
        // Spaces in a title and a header must not split a single column.
        b' ' if 2 * line_count <= sample.len() => 0,
        b' ' => line_count,
        _ => 2 * line_count,
    }
}

fn contains_unquoted(line: &str, separator: u8) -> bool {
    let mut unquoted_parts = line.trim_matches(' ').split('"').step_by(2);
    unquoted_parts.any(|part| part.contains(char::from(separator)))
}
