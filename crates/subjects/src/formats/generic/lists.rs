//! The `lists` format: one line per test, with its name followed by its requirements or faults.

use crate::assembly::matrix::{NamedMatrix, PairMatrixBuilder};
use crate::discovery::sample::{FileSample, TableSample};
use crate::error::Result;
use crate::formats::reader::{FormatMatch, Reader};
use crate::io::text;
use crate::table::grid::Grid;
use crate::table::{keywords, pairs};

pub const READER: Reader = Reader {
    name: "lists",
    summary: "one line per test, with its name and then what it covers or detects",
    detect_format,
    ..Reader::for_matrix(|source, _| source.parse_text(read_matrix))
};

fn detect_format(sample: &FileSample) -> FormatMatch {
    let Some(table) = &sample.table else {
        let has_line_numbers = sample.numeric_rows.as_deref().is_some_and(starts_with_line_numbers);
        let matches_other_format = sample.get_numbered_flag_rows().is_some()
            || sample.get_rectangular_rows().is_some_and(|lines| lines[0].len() <= 2);
        return FormatMatch::Layout.only_if(has_line_numbers && !matches_other_format);
    };

    if has_list_layout(table) {
        FormatMatch::Layout
    } else {
        FormatMatch::ExplicitOnly.only_if(!table.is_matrix() || !table.has_header)
    }
}

/// Whether there are at least three lines, and their first cells count up from 0 or 1.
fn starts_with_line_numbers(lines: &[Vec<&str>]) -> bool {
    lines.len() > 2
        && [0, 1].into_iter().any(|start| {
            (start..)
                .zip(lines)
                .all(|(number, line)| line.first().and_then(text::parse_integer) == Some(number))
        })
}

fn has_list_layout(table: &TableSample) -> bool {
    match table.get_single_column_name() {
        _ if table.grid.has_colon_lists() && table.max_width() > 2 => !table.is_matrix(),
        Some(column_name) if table.grid.has_colon_lists() => {
            table.has_unique_tests() && !table.is_matrix() && !super::long::contains_measurements(table, column_name)
        }
        Some(column_name) => {
            let is_plural =
                table.has_header && table.test_column == 0 && keywords::is_plural_entity_column(column_name);
            (is_plural && table.max_width() > 2)
                || (table.has_unique_tests() && table.iter_data_cells().any(|cell| is_list_cell(cell, is_plural)))
        }
        // Prose is also a word followed by more words, so space-separated names must be identifiers.
        None => {
            let has_identifiers = table.iter_data_cells().all(keywords::is_identifier)
                || table.grid.head.iter().all(|row| keywords::is_identifier(row.cell(0)));
            !table.has_header && !table.has_flag_row() && (table.grid.separator != b' ' || has_identifiers)
        }
    }
}

/// Whether `cell` contains several items. Spaces separate only numbers, unless the column name is a plural.
fn is_list_cell(cell: &str, is_plural_column: bool) -> bool {
    cell.contains([';', ',', '|'])
        || (cell.contains(' ')
            && (is_plural_column || keywords::split_tokens(cell).all(|token| text::parse_integer(token).is_some())))
}

fn read_matrix(text: &str) -> Result<NamedMatrix> {
    let mut grid = Grid::new(text)?;
    if !grid.has_known_header() && !grid.has_colon_lists() {
        grid = Grid::from_ragged_rows(text)?;
    }
    let header_row_count = if grid.has_colon_lists() {
        usize::from(grid.has_known_header())
    } else {
        pairs::count_header_rows(&grid)?
    };
    let has_lists_in_one_cell = grid.head.iter().all(|row| row.width() <= 2);

    let mut pairs = PairMatrixBuilder::default();
    grid.for_each_row(header_row_count, |row| {
        let test = row.cell(0).trim_suffix(':');
        pairs.tests.add(test, row.line)?;
        // The empty column name registers the test even if its list is empty.
        pairs::add_checked_pair(&mut pairs, test, row.line, "", true)?;
        if has_lists_in_one_cell && row.width() <= 2 {
            for column in keywords::split_tokens(row.cell(1)) {
                pairs::add_checked_pair(&mut pairs, test, row.line, column, true)?;
            }
        } else {
            for column in row.cells().skip(1) {
                pairs::add_checked_pair(&mut pairs, test, row.line, column, true)?;
            }
        }
        Ok(())
    })?;

    if header_row_count > 0 {
        pairs::reject_repeated_header(&pairs, grid.first_row().cell(0), grid.first_row().cell(1))?;
    }
    Ok(pairs.finish())
}
