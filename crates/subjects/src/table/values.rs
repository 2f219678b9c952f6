//! Parses tables with one number per row and optional row names: test times and fault severities.

use foldhash::HashSet;
use priolab_model::Nanos;

use super::grid::{self, Grid, Record};
use super::keywords;
use super::numbers::{
    NumberParser, TimeUnit, find_unit_column, is_approximately_equal, is_time_column, parse_duration_with_units,
};
use crate::assembly::names::NamedTests;
use crate::error::{Result, fail, format_excerpt};
use crate::io::text;
use crate::limits;

/// One value per row of a table.
#[derive(Debug)]
pub struct NamedValues<T> {
    pub values: Vec<T>,
    /// The test or fault of each row, if the file names them.
    pub row_names: Option<NamedTests>,
}

/// Parses times in the unit that the file states, else in `default_unit`, else in seconds.
///
/// If `is_joined_by_position` is set, names may repeat, and further columns may follow the name and the time.
pub fn parse_times(
    text: &str,
    default_unit: Option<TimeUnit>,
    is_joined_by_position: bool,
) -> Result<NamedValues<Nanos>> {
    let table = ValueTable::from_text(text, "time", is_time_column, is_joined_by_position)?;
    let mut unit = default_unit.unwrap_or(TimeUnit::SECOND);
    let mut unit_column_index = None;
    if let Some(header) = table.grid.head[..table.header_row_count].last() {
        let header_unit =
            TimeUnit::from_column_name(header.cell(table.value_column)).map_err(|error| error.at_line(header.line))?;
        unit = header_unit.unwrap_or(unit);
        if table.width > 2 {
            unit_column_index = find_unit_column(&table.grid);
        }
    }

    let times = table.read_values(|parser, cell, row| {
        parser.parse_time(cell, row.line, unit.with_row_override(row, unit_column_index)?)
    })?;
    if let Some(tests) = &times.row_names {
        reject_summary_rows(tests, &times.values)?;
    }
    Ok(times)
}

/// Fails on a trailing row that is labeled as a total or a mean and equals the sum or mean of the preceding rows.
fn reject_summary_rows(tests: &NamedTests, times: &[Nanos]) -> Result<()> {
    let last_data_row = (0..times.len()).rfind(|&row| {
        let label = tests.names.name(row);
        !keywords::is_total(label) && !keywords::is_mean(label)
    });
    let data_times = &times[..last_data_row.map_or(0, |row| row + 1)];
    let sum: Nanos = data_times.iter().sum();
    // If all times are equal, a row with their mean is indistinguishable from a test.
    let has_varying_times = data_times.array_windows().any(|[first, second]| first != second);

    for (row, &time) in times.iter().enumerate().skip(data_times.len()) {
        if keywords::is_total(tests.names.name(row)) {
            if is_approximately_equal(time, sum) {
                fail!(at tests.line_numbers[row], "this row is a total, not a test; remove it");
            }
        } else if has_varying_times && is_approximately_equal(time, sum / data_times.len() as Nanos) {
            fail!(at tests.line_numbers[row], "this row is a mean, not a test; remove it");
        }
    }
    Ok(())
}

pub fn parse_severities(text: &str) -> Result<NamedValues<f64>> {
    let table = ValueTable::from_text(text, "severity", is_severity_column, false)?;
    table.read_values(|parser, cell, row| {
        let severity = parser.parse_number(cell, row.line, "severity")?;
        if !is_valid_severity(severity) {
            fail!(
                "the severity `{}` is out of range; give a weight above 0",
                format_excerpt(cell)
            );
        }
        Ok(severity)
    })
}

/// Whether `severity` is positive, and small enough that weighted sums stay finite.
pub fn is_valid_severity(severity: f64) -> bool {
    severity > 0.0 && severity < 1e100
}

fn is_severity_column(column_name: &str) -> bool {
    let key = keywords::normalize_column_name(column_name);
    key.contains("severit") || key.contains("weight")
}

/// A table with the detected positions of its names and values.
struct ValueTable<'a> {
    grid: Grid<'a>,
    /// The number of rows above the values.
    header_row_count: usize,
    width: usize,
    name_column: Option<usize>,
    value_column: usize,
    is_joined_by_position: bool,
}

impl<'a> ValueTable<'a> {
    /// Detects the layout. `quantity` names the values in messages, and `has_keyword` recognizes their column name.
    fn from_text(
        text: &'a str,
        quantity: &str,
        has_keyword: impl Fn(&str) -> bool,
        is_joined_by_position: bool,
    ) -> Result<Self> {
        // A cell such as `2 seconds` contains a keyword, but is a value.
        let is_value_header =
            |cell: &str| has_keyword(cell) && !cell.starts_with(|character: char| character.is_ascii_digit());
        let grid = parse_grid(text, quantity, is_value_header)?;
        if has_only_unnamed_values(&grid) {
            let text_row_count = grid.head.iter().take_while(|row| !is_numeric(row.cell(0))).count();
            let last_text_row = grid.head[..text_row_count].last();
            let has_header =
                last_text_row.is_some_and(|row| row.cells().any(|cell| is_value_header(cell) || cell.contains(' ')));
            let header_row_count = if has_header { text_row_count } else { 0 };
            return Ok(Self {
                grid,
                header_row_count,
                width: 1,
                name_column: None,
                value_column: 0,
                is_joined_by_position,
            });
        }

        let first_row = grid.first_row();
        let labeled_name_column = keywords::find_test_column(first_row.cells())
            .or_else(|| first_row.cells().position(keywords::is_singular_entity_column));
        let labeled_value_columns: Vec<usize> = (0..first_row.width())
            .filter(|&column| Some(column) != labeled_name_column && is_value_header(first_row.cell(column)))
            .collect();
        let has_header = !first_row.cells().skip(1).any(is_numeric)
            && (labeled_name_column.is_some() || !labeled_value_columns.is_empty());
        let width = first_row.width().max(2);

        let (name_column, value_column) = match labeled_value_columns[..] {
            [value_column] if has_header && let Some(name_column) = labeled_name_column => (name_column, value_column),
            [0] if has_header && width == 2 => (1, 0),
            _ if width == 2 || is_joined_by_position => (0, 1),
            _ => {
                fail!(at first_row.line, "cannot tell which of {width} columns to read; label one `name` and one `{quantity}`")
            }
        };
        Ok(Self {
            grid,
            header_row_count: usize::from(has_header),
            width,
            name_column: Some(name_column),
            value_column,
            is_joined_by_position,
        })
    }

    fn read_values<T>(
        &self,
        mut parse_cell: impl FnMut(&mut NumberParser, &str, &Record) -> Result<T>,
    ) -> Result<NamedValues<T>> {
        let mut values = Vec::new();
        let mut row_names = NamedTests::default();
        let mut parser = NumberParser::new(self.grid.separator);
        self.grid.for_each_row(self.header_row_count, |row| {
            limits::check_count(values.len() + 1, limits::MAX_ROWS, "values")?;
            values.push(parse_cell(&mut parser, row.cell(self.value_column), row)?);
            row.expect_width(self.width)?;
            if let Some(name_column) = self.name_column {
                row_names.add_or_rename(row.cell(name_column), row.line, self.is_joined_by_position)?;
            }
            Ok(())
        })?;

        parser.check_unambiguous()?;
        if values.is_empty() {
            fail!("contains no values");
        }
        Ok(NamedValues {
            values,
            row_names: self.name_column.is_some().then_some(row_names),
        })
    }
}

/// Whether some row is a single number, and no wider row contains a number.
fn has_only_unnamed_values(grid: &Grid) -> bool {
    let has_single_number = grid.head.iter().any(|row| row.width() == 1 && is_numeric(row.cell(0)));
    has_single_number
        && grid
            .head
            .iter()
            .all(|row| row.width() == 1 || !row.cells().any(is_numeric))
}

fn is_numeric(cell: &str) -> bool {
    keywords::trim_cell(cell).starts_with(|character: char| character.is_ascii_digit() || ".-+".contains(character))
}

/// Parses `text` into rows, such that a space before a unit or a decimal comma does not split a single column.
fn parse_grid<'a>(text: &'a str, quantity: &str, is_value_header: impl Fn(&str) -> bool) -> Result<Grid<'a>> {
    let sample = grid::sample_lines(text);
    let (preamble, body) = sample.split_at(sample.iter().position(|line| is_numeric(line)).unwrap_or(0));
    let has_single_header = preamble.last().is_some_and(|line| {
        is_value_header(line)
            && !line.contains([',', ';', '\t'])
            && !keywords::split_tokens(line)
                .next()
                .is_some_and(keywords::is_test_column)
    });

    let separator = grid::detect_separator(&sample);
    let is_single_column = match separator {
        b' ' => has_single_header || body.iter().all(|line| has_time_unit(line)),
        b',' if (preamble.is_empty() || has_single_header) && body.iter().all(|line| is_comma_decimal(line)) => {
            if !has_single_header && has_unique_first_cells(body) {
                fail!(
                    "`{}` could be one number or two; add a header such as `{quantity}` or `name,{quantity}`",
                    format_excerpt(body[0])
                );
            }
            true
        }
        _ => false,
    };
    if is_single_column {
        Grid::without_title(text, b'\t')
    } else {
        Grid::with_separator(text, separator)
    }
}

fn has_time_unit(line: &str) -> bool {
    let line = line.trim();
    let has_unit_suffix = line
        .split_once(' ')
        .is_some_and(|(_, unit)| TimeUnit::from_name(unit.trim()).is_some());
    has_unit_suffix || parse_duration_with_units(line).is_some()
}

/// Whether `line` is an integer, or a number with a decimal comma.
fn is_comma_decimal(line: &str) -> bool {
    line.trim()
        .splitn(2, ',')
        .all(|part| text::parse_integer(part).is_some())
}

/// Whether every line has a unique value before a comma, which could then be a test number.
fn has_unique_first_cells(lines: &[&str]) -> bool {
    let mut seen_cells = HashSet::default();
    lines.iter().all(|line| {
        line.trim()
            .split_once(',')
            .is_some_and(|(first_cell, _)| seen_cells.insert(first_cell))
    })
}
