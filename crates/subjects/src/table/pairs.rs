//! Code shared by the `long` and `lists` formats, which name the requirements or faults of each test.

use super::grid::{Grid, Record};
use super::keywords;
use crate::assembly::matrix::PairMatrixBuilder;
use crate::error::{Result, fail};

/// Returns the number of header rows: 0 or 1.
///
/// An unrecognized header would be read as a test, so a first row that resembles no other row is an error.
pub fn count_header_rows(grid: &Grid) -> Result<usize> {
    let first_row = grid.first_row();
    let other_rows = &grid.head[1..];
    if grid.has_known_header() {
        Ok(1)
    } else if other_rows.is_empty() || other_rows.iter().any(|row| are_similar_rows(first_row, row)) {
        Ok(0)
    } else {
        fail!(at first_row.line, "this line could be a header or a test; start with the header `test,requirement` or `test,fault`")
    }
}

fn are_similar_rows(first_row: &Record, other_row: &Record) -> bool {
    const NAME_PREFIX_CHARS: usize = 4;
    // These limits bound the quadratic comparison of items.
    const MAX_FIRST_ITEMS: usize = 8;
    const MAX_OTHER_ITEMS: usize = 1000;

    let first_prefix = first_row.cell(0).chars().take(NAME_PREFIX_CHARS);
    let other_prefix = other_row.cell(0).chars().take(NAME_PREFIX_CHARS);
    if are_similar_cells(first_row.cell(0), other_row.cell(0)) || first_prefix.eq(other_prefix) {
        return true;
    }

    let other_items = other_row.cells().skip(1).take(MAX_OTHER_ITEMS);
    let mut first_items = first_row.cells().skip(1).take(MAX_FIRST_ITEMS);
    first_items.any(|item| {
        other_items
            .clone()
            .any(|other_item| are_similar_cells(item, other_item))
    })
}

fn are_similar_cells(first: &str, second: &str) -> bool {
    first == second || (keywords::is_identifier(first) && keywords::is_identifier(second))
}

/// Adds a pair, and rejects a `column` such as `none`, which may be a placeholder for a missing value.
pub fn add_checked_pair(
    pairs: &mut PairMatrixBuilder,
    test: &str,
    line: usize,
    column: &str,
    is_set: bool,
) -> Result<()> {
    let previous_column_count = pairs.columns.len();
    pairs.add_pair(test, line, column, is_set)?;
    if pairs.columns.len() > previous_column_count && keywords::is_missing_value(column) {
        fail!("`{column}` could be a name or a missing value; leave the cell empty, or choose another name");
    }
    Ok(())
}

/// Fails if the header cells `test` and `column` also occur as data, as they do in concatenated files.
pub fn reject_repeated_header(pairs: &PairMatrixBuilder, test: &str, column: &str) -> Result<()> {
    if let Some(index) = pairs.tests.names.get(test)
        && pairs.columns.get(column).is_some()
    {
        fail!(at pairs.tests.line_numbers[index as usize], "the header is repeated here; remove this line");
    }
    Ok(())
}
