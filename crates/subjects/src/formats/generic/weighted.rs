//! The weighted matrix of the criterion `fep`: for each test and requirement, a probability from 0 to 1.
//!
//! A table has one row per test and one column per requirement, or else one row per pair with the header
//! `test,requirement,fep`.

use std::collections::BTreeMap;

use priolab_model::Matrix;

use crate::assembly::matrix::{ColumnNames, NamedMatrix};
use crate::assembly::names::{NameTable, NamedTests};
use crate::error::{Result, fail, format_excerpt};
use crate::formats::datasets::sir_fep;
use crate::io::source::Source;
use crate::io::{encoding, text};
use crate::limits;
use crate::table::grid::{Grid, Record};
use crate::table::keywords;
use crate::table::numbers::NumberParser;

/// The names of the value column in a table of pairs.
const VALUE_COLUMN_NAMES: [&str; 4] = ["fep", "weight", "value", "probability"];

/// Reads a table or SIR's FEP matrix.
pub fn read_matrix(source: &Source) -> Result<NamedMatrix> {
    source.parse_bytes(|bytes| {
        if sir_fep::has_signature(bytes) || sir_fep::is_file_name(&source.get_normalized_name()) {
            return sir_fep::parse_matrix(bytes).map(NamedMatrix::without_names);
        }

        let text = encoding::decode_text(bytes)?;
        text::reject_markup(&text)?;
        let grid = Grid::new(&text)?;
        match find_pair_columns(&grid) {
            Some(columns) => parse_pairs(&grid, columns),
            None => parse_rows(&grid),
        }
    })
}

/// Returns the columns of the test, the requirement and the value, if the header is that of a table of pairs.
fn find_pair_columns(grid: &Grid) -> Option<[usize; 3]> {
    let header = grid.first_row();
    if header.width() != 3 {
        return None;
    }
    let test = keywords::find_test_column(header.cells())?;
    let value = grid.find_column(&VALUE_COLUMN_NAMES)?;
    let requirement = (0..3).find(|&column| column != test && column != value)?;
    Some([test, requirement, value])
}

fn parse_pairs(grid: &Grid, [test_column, requirement_column, value_column]: [usize; 3]) -> Result<NamedMatrix> {
    let mut parser = NumberParser::new(grid.separator);
    let mut tests = NamedTests::default();
    let mut requirements = NameTable::default();
    let mut rows: Vec<BTreeMap<usize, f64>> = Vec::new();
    grid.for_each_row(1, |row| {
        row.expect_width(3)?;
        let test = tests.get_or_insert(row.cell(test_column), row.line)?;
        let requirement = requirements.intern(row.cell(requirement_column))? as usize;
        let weight = parse_weight(&mut parser, row, value_column)?;
        rows.resize_with(tests.names.len(), BTreeMap::new);
        if rows[test].insert(requirement, weight).is_some() {
            fail!(
                "duplicate pair of test `{}` and requirement `{}`; keep one row",
                format_excerpt(row.cell(test_column)),
                format_excerpt(row.cell(requirement_column))
            );
        }
        Ok(())
    })?;

    tests.is_sparse = true;
    Ok(NamedMatrix {
        matrix: Matrix::from_weighted_rows(requirements.len(), rows),
        tests: Some(tests),
        columns: ColumnNames::Mentioned(requirements),
    })
}

/// Parses one row per test. The header and the column of test names are both optional.
fn parse_rows(grid: &Grid) -> Result<NamedMatrix> {
    let first_row = grid.first_row();
    let has_header = grid.has_known_header() || first_row.cells().skip(1).any(|cell| !is_number(cell));
    let header_row_count = usize::from(has_header);
    let has_test_names = (has_header && (first_row.cell(0).is_empty() || keywords::is_test_column(first_row.cell(0))))
        || grid.head[header_row_count..].iter().all(|row| !is_number(row.cell(0)));
    let first_value_column = usize::from(has_test_names);
    let width = first_row.width();
    if width == first_value_column {
        fail!(at first_row.line, "expected a value from 0 to 1 for each requirement after the test's name");
    }

    let mut parser = NumberParser::new(grid.separator);
    let mut tests = NamedTests::default();
    let mut rows = Vec::new();
    grid.for_each_row(header_row_count, |row| {
        row.expect_width(width)?;
        limits::check_count(rows.len() + 1, limits::MAX_ROWS, "tests")?;
        if has_test_names {
            tests.add(row.cell(0), row.line)?;
        }

        let mut entries = Vec::new();
        for column in first_value_column..width {
            let weight = parse_weight(&mut parser, row, column)?;
            if weight > 0.0 {
                entries.push((column - first_value_column, weight));
            }
        }
        rows.push(entries);
        Ok(())
    })?;

    Ok(NamedMatrix {
        matrix: Matrix::from_weighted_rows(width - first_value_column, rows),
        tests: has_test_names.then_some(tests),
        columns: ColumnNames::All(None),
    })
}

/// Accepts `nan` and `inf` too, so that they are reported as invalid values and not parsed as names.
fn is_number(cell: &str) -> bool {
    cell.is_empty() || cell.replace(',', ".").parse::<f64>().is_ok()
}

fn parse_weight(parser: &mut NumberParser, row: &Record, column: usize) -> Result<f64> {
    let cell = row.cell(column);
    let weight = parser.parse_number(cell, row.line, "fault-exposing potential")?;
    if weight > 1.0 {
        fail!(
            "`{}` in column {} is above 1, but a fault-exposing potential is a probability; scale the values to at \
             most 1, and label a column of test numbers `test`",
            format_excerpt(cell),
            column + 1
        );
    }
    Ok(weight)
}
