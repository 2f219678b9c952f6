//! The `long` format: each row pairs a test with a requirement or fault, optionally with a 0/1 value.

use crate::assembly::matrix::{NamedMatrix, PairMatrixBuilder};
use crate::discovery::sample::{FileSample, TableSample};
use crate::error::{Result, fail, format_excerpt};
use crate::formats::reader::{FormatMatch, Reader};
use crate::io::text;
use crate::table::grid::Grid;
use crate::table::numbers::is_time_column;
use crate::table::{keywords, pairs};

pub const READER: Reader = Reader {
    name: "long",
    summary: "a table with one test and one requirement or fault in each row",
    detect_format,
    ..Reader::for_matrix(|source, _| source.parse_text(read_matrix))
};

fn detect_format(sample: &FileSample) -> FormatMatch {
    let Some(table) = &sample.table else {
        return FormatMatch::Layout.only_if(
            sample.get_rectangular_rows().is_some_and(|lines| lines[0].len() == 2) && !sample.has_only_flags(),
        );
    };
    FormatMatch::Layout.only_if(match table.get_single_column_name() {
        _ if table.is_transposed() => false,
        _ if table.grid.has_colon_lists() => !table.has_unique_tests() && table.max_width() <= 2,
        None => table.has_pair_header(),
        Some(column_name) if keywords::is_plural_entity_column(column_name) && table.max_width() > 2 => false,
        // The values 0 and 1 are fault IDs only in a column named like `fault`, or in a table without a header.
        Some(column_name) if table.is_matrix() => {
            (keywords::is_entity_column(column_name)
                || (!table.has_header && keywords::parse_flag(column_name).is_some()))
                && table.iter_data_cells().all(|cell| text::parse_integer(cell).is_some())
        }
        Some(column_name) => !contains_measurements(table, column_name),
    })
}

/// Whether the data column `column_name` contains measurements, such as times, as opposed to numeric IDs.
pub fn contains_measurements(table: &TableSample, column_name: &str) -> bool {
    let has_fraction = table.iter_data_cells().any(|cell| cell.contains(['.', '%']));
    let zero_count = table.iter_data_cells().filter(|&cell| cell == "0").count();
    let is_unlike_ids = match column_name {
        _ if !table.has_header => has_fraction || zero_count > 1,
        _ if keywords::is_singular_entity_column(column_name) => zero_count > 1,
        _ if keywords::is_plural_entity_column(column_name) => has_fraction || zero_count > 0,
        _ => table.iter_data_cells().next().is_some(),
    };
    is_unlike_ids
        && (table.has_unique_tests() || (table.has_header && is_time_column(column_name)))
        && table.iter_data_cells().all(is_measurement)
}

/// Whether `cell` is a number with an optional unit.
fn is_measurement(cell: &str) -> bool {
    let number = cell.trim_end_matches(|character: char| character.is_alphabetic() || "% ".contains(character));
    number.replace(',', ".").parse::<f64>().is_ok()
}

/// The column indices of a table in long format.
struct LongColumns {
    width: usize,
    test: usize,
    /// The columns whose cells, joined by `:`, name the requirement or fault.
    keys: Vec<usize>,
    /// The optional 0/1 column.
    value: Option<usize>,
}

impl LongColumns {
    /// Finds the columns in the header on `line`. `names` is empty if the table has no header.
    fn from_header(names: &[&str], line: usize) -> Result<Self> {
        let width = names.len().max(2);
        let is_first_unnamed = names.first().is_none_or(|name| name.is_empty());
        let Some(test) = keywords::find_test_column(names.iter().copied()).or(is_first_unnamed.then_some(0)) else {
            fail!(at line, "cannot identify the column of test names; name it `test`");
        };
        let value = if width > 2 {
            names.iter().position(|name| keywords::is_value_column(name))
        } else {
            None
        };
        let keys: Vec<usize> = (0..width)
            .filter(|&column| column != test && (width == 2 || keywords::is_entity_column(names[column])))
            .collect();

        // An unknown column is an error, since it may state whether the pair applies.
        for (column, name) in names.iter().enumerate() {
            let is_used = column == test || Some(column) == value || keys.contains(&column);
            let is_ignorable = (name.is_empty() || keywords::is_comment_column(name)) && !keys.is_empty();
            if !is_used && !is_ignorable {
                let hint = "use `test`, `requirement` or `fault`, and optionally a 0/1 `value`";
                fail!(at line, "unknown column `{}`; {hint}", format_excerpt(name));
            }
        }
        Ok(Self {
            width,
            test,
            keys,
            value,
        })
    }
}

fn read_matrix(text: &str) -> Result<NamedMatrix> {
    let grid = Grid::new(text)?;
    let header_row_count = pairs::count_header_rows(&grid)?;
    let first_row = grid.first_row();
    let column_names: Vec<&str> = first_row.cells().take(header_row_count * first_row.width()).collect();
    let columns = LongColumns::from_header(&column_names, first_row.line)?;

    let mut pairs = PairMatrixBuilder::default();
    let mut key = String::new();
    let mut pair_count = 0;
    let mut last_line = 0;
    grid.for_each_row(header_row_count, |row| {
        row.expect_width(columns.width)?;
        let cell = columns.value.map_or("1", |value| row.cell(value));
        let Some(is_set) =
            keywords::parse_flag(cell).or_else(|| text::parse_integer(cell).map(|hit_count| hit_count > 0))
        else {
            fail!("`{}` is not 0 or 1", format_excerpt(cell))
        };

        key.clear();
        for &column in &columns.keys {
            if !key.is_empty() {
                key.push(':');
            }
            key.push_str(row.cell(column));
        }
        pair_count += usize::from(!key.is_empty());
        last_line = row.line;
        pairs::add_checked_pair(&mut pairs, row.cell(columns.test), row.line, &key, is_set)
    })?;

    // A last row such as `Total,12` counts the pairs, tests or columns above it, and `Total,,12` sums their values.
    let counts = [pair_count, pairs.tests.line_numbers.len(), pairs.columns.len()];
    let is_count = text::parse_integer(&key).is_some_and(|total| counts.contains(&total.saturating_add(1)));
    let is_sum = key.is_empty() && columns.value.is_some();
    if pairs.tests.ends_with_total() && pairs.tests.line_numbers.last() == Some(&last_line) && (is_count || is_sum) {
        fail!(at last_line, "the last row is a total; remove it");
    }

    let is_zero_only_number = pairs
        .columns
        .iter()
        .filter(|name| text::parse_integer(name).is_some())
        .eq(["0"]);
    if pairs.columns.len() > 1 && is_zero_only_number {
        fail!("`0` is ambiguous: it could be a name or stand for nothing; leave its cells empty, or rename it");
    }

    if header_row_count > 0 {
        let key_names: Vec<&str> = columns.keys.iter().map(|&column| first_row.cell(column)).collect();
        pairs::reject_repeated_header(&pairs, first_row.cell(columns.test), &key_names.join(":"))?;
    }
    Ok(pairs.finish())
}
