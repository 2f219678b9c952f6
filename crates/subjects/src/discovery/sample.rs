//! A sample of the first lines of a file, from which readers detect their format.

use std::io::{BufRead, Read};

use foldhash::HashSet;

use crate::error::Result;
use crate::io::source::Source;
use crate::io::{encoding, text};
use crate::table::grid::{self, Grid, Record};
use crate::table::keywords;

/// A sample ends once it has both `MIN_BYTES` and `MIN_LINES` non-empty lines, or at `MAX_BYTES`.
const MIN_BYTES: usize = 32 << 10;
const MIN_LINES: usize = 12;
const MAX_BYTES: u64 = 8 << 20;

/// The first lines of a file.
pub struct FileSample<'a> {
    /// The file's name, in lower case and without `.gz`.
    pub name: String,
    /// Complete lines from the start of the file, without a byte order mark.
    pub bytes: &'a [u8],
    /// The cells of each line, if the file is text that is numeric apart from a title or header.
    pub numeric_rows: Option<Vec<Vec<&'a str>>>,
    /// The first rows, if the file is any other text except JSON or XML.
    pub table: Option<TableSample<'a>>,
}

/// The first rows of a table with names.
pub struct TableSample<'a> {
    pub grid: Grid<'a>,
    /// Whether the first row is recognized as a header by its keywords.
    pub has_header: bool,
    /// The index of the column that contains the test names.
    pub test_column: usize,
}

/// Calls `visit` with a sample of `source`, and with the error from parsing the sample as a table, if there was one.
pub fn inspect_file<T>(source: &Source, visit: impl FnOnce(&FileSample, Result<()>) -> Result<T>) -> Result<T> {
    source.parse_stream(|reader| {
        let bytes = read_first_lines(reader)?;
        let mut sample = FileSample {
            name: source.get_normalized_name(),
            bytes: text::strip_bom(&bytes),
            numeric_rows: None,
            table: None,
        };
        let text = encoding::decode_text(&bytes);
        let table_check = match &text {
            Ok(text) => sample.parse_rows(text),
            Err(error) => Err(error.clone()),
        };
        visit(&sample, table_check)
    })
}

fn read_first_lines(reader: &mut dyn BufRead) -> Result<Vec<u8>> {
    let mut reader = Read::take(reader, MAX_BYTES);
    let mut bytes = Vec::new();
    let mut line_count = 0;
    // A line break inside quotes does not end a row.
    let mut is_inside_quotes = false;

    while let line_length @ 1.. = reader.read_until(b'\n', &mut bytes)? {
        let line = &bytes[bytes.len() - line_length..];
        line_count += usize::from(!line.trim_ascii().is_empty());
        is_inside_quotes ^= memchr::memchr_iter(b'"', line).count() % 2 == 1;
        if bytes.len() >= MIN_BYTES && line_count >= MIN_LINES && !is_inside_quotes {
            break;
        }
    }

    // The byte limit may have split a UTF-8 sequence.
    if reader.limit() == 0 {
        bytes.truncate(bytes.iter().rposition(u8::is_ascii).map_or(0, |last| last + 1));
    }
    Ok(bytes)
}

fn is_integer_or_flag(token: &str) -> bool {
    token.bytes().all(|byte| byte.is_ascii_digit()) || keywords::parse_flag(token).is_some()
}

fn starts_with_name(tokens: &[&str]) -> bool {
    tokens.first().is_some_and(|token| !is_integer_or_flag(token))
}

impl<'a> FileSample<'a> {
    /// Parses `text` either as a table with names or as numeric rows.
    fn parse_rows(&mut self, text: &'a str) -> Result<()> {
        text::reject_markup(text)?;
        let mut lines: Vec<Vec<&str>> = grid::sample_lines(text)
            .iter()
            .map(|line| keywords::split_tokens(line).collect())
            .collect();
        let header_line_count = lines
            .iter()
            .take_while(|tokens| !tokens.iter().all(|token| is_integer_or_flag(token)))
            .count();
        // A numeric first line such as `,1,2,3` is a header if all other lines start with names.
        let has_named_rows = lines.len() > 1 && lines[1..].iter().all(|line| starts_with_name(line));

        if header_line_count > 0 || has_named_rows {
            let grid = Grid::new(text)?;
            let has_header = grid.has_known_header();
            let body = &lines[header_line_count..];
            let is_table = body.is_empty()
                || body.iter().any(|line| starts_with_name(line))
                || (grid.first_row().width() > 1
                    && (has_header || grid.find_column(&keywords::BUILD_KEYWORDS).is_some()));
            if is_table {
                let test_column = if has_header {
                    keywords::find_test_column(grid.first_row().cells()).unwrap_or(0)
                } else {
                    0
                };
                self.table = Some(TableSample {
                    grid,
                    has_header,
                    test_column,
                });
                return Ok(());
            }
        }

        self.numeric_rows = Some(lines.split_off(header_line_count));
        Ok(())
    }

    /// Whether the sample contains `signature`, such as `<mutations`.
    pub fn contains(&self, signature: &str) -> bool {
        memchr::memmem::find(self.bytes, signature.as_bytes()).is_some()
    }

    /// Whether the sample is a table whose header has all of `column_names`.
    pub fn has_columns(&self, column_names: &[&str]) -> bool {
        let Some(table) = &self.table else {
            return false;
        };
        let header = table.grid.first_row();
        column_names
            .iter()
            .all(|name| header.cells().any(|cell| cell.eq_ignore_ascii_case(name)))
    }

    /// Returns the numeric rows, if there is at least one and all have the same number of cells.
    pub fn get_rectangular_rows(&self) -> Option<&[Vec<&'a str>]> {
        self.numeric_rows
            .as_deref()
            .filter(|lines| !lines.is_empty() && lines.iter().all(|line| line.len() == lines[0].len()))
    }

    /// Whether the sample is numeric and every cell is 0 or 1.
    pub fn has_only_flags(&self) -> bool {
        self.numeric_rows
            .as_ref()
            .is_some_and(|lines| lines.iter().all(|line| keywords::count_flags(line) == line.len()))
    }

    /// Returns the numeric rows, if each consists of a unique number followed by 0s and 1s.
    pub fn get_numbered_flag_rows(&self) -> Option<&[Vec<&'a str>]> {
        let is_flag_row = |line: &Vec<&str>| line.len() > 1 && keywords::count_flags(&line[1..]) == line.len() - 1;
        let lines = self
            .get_rectangular_rows()
            .filter(|lines| !self.has_only_flags() && lines.iter().all(is_flag_row))?;
        are_distinct(lines.iter().map(|line| line[0])).then_some(lines)
    }
}

impl TableSample<'_> {
    /// Returns the rows after the first, which may be a header even if its keywords are not recognized.
    fn get_body_rows(&self) -> &[Record] {
        let skips_first_row = self.has_header || (self.grid.head.len() > 1 && !self.grid.has_colon_lists());
        &self.grid.head[usize::from(skips_first_row)..]
    }

    fn iter_row_data_cells<'r>(&'r self, row: &'r Record) -> impl Iterator<Item = &'r str> {
        let is_data =
            |column| column != self.test_column && !keywords::is_comment_column(self.grid.first_row().cell(column));
        row.cells()
            .enumerate()
            .filter(move |&(column, cell)| !cell.is_empty() && is_data(column))
            .map(|(_, cell)| cell)
    }

    /// Returns the non-empty cells of the body, except test names and comment columns.
    pub fn iter_data_cells(&self) -> impl Iterator<Item = &str> {
        self.get_body_rows()
            .iter()
            .flat_map(|row| self.iter_row_data_cells(row))
    }

    pub fn max_width(&self) -> usize {
        self.grid.head.iter().map(Record::width).max().unwrap_or(0)
    }

    /// Returns the name of the only column other than the test column, if there is exactly one.
    pub fn get_single_column_name(&self) -> Option<&str> {
        let header = self.grid.first_row();
        let has_two_columns = (self.has_header && header.width() == 2) || self.max_width() <= 2;
        let other_column = usize::from(self.test_column == 0);
        has_two_columns.then(|| header.cell(other_column))
    }

    /// Whether each test has exactly one row.
    pub fn has_unique_tests(&self) -> bool {
        are_distinct(self.get_body_rows().iter().map(|row| row.cell(self.test_column)))
    }

    /// Whether each test has exactly one row, which contains only 0s and 1s.
    pub fn is_matrix(&self) -> bool {
        self.iter_data_cells().next().is_some()
            && self.iter_data_cells().all(|cell| keywords::parse_flag(cell).is_some())
            && self.has_unique_tests()
    }

    /// Whether some full-width row contains only 0s and 1s. This identifies a matrix even if a cell has a typo.
    pub fn has_flag_row(&self) -> bool {
        if self.is_matrix() {
            return true;
        }
        if self.grid.has_colon_lists() {
            return false;
        }

        let max_width = self.max_width();
        self.get_body_rows().iter().any(|row| {
            row.width() == max_width
                && self
                    .iter_row_data_cells(row)
                    .all(|cell| keywords::parse_flag(cell).is_some())
        })
    }

    /// Whether the top-left cell indicates that rows are requirements or faults, and there is no test column.
    pub fn is_transposed(&self) -> bool {
        let first_row = self.grid.first_row();
        keywords::is_entity_column(first_row.cell(0))
            && keywords::find_test_column(first_row.cells()).is_none()
            && self.has_flag_row()
    }

    /// Whether the header has one column that lists requirements or faults, rather than one column for each.
    pub fn has_pair_header(&self) -> bool {
        let first_row = self.grid.first_row();
        self.has_header
            && first_row.cells().any(keywords::is_entity_column)
            && (!self.is_matrix() || first_row.cells().any(keywords::is_value_column))
    }
}

fn are_distinct<'a>(mut cells: impl Iterator<Item = &'a str>) -> bool {
    let mut seen_cells = HashSet::default();
    cells.all(|cell| seen_cells.insert(cell))
}
