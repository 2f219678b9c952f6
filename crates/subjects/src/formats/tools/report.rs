//! Helpers shared by the readers of coverage and mutation reports.

use priolab_model::Matrix;
use serde::Deserialize;

use crate::assembly::matrix::{ColumnNames, NamedMatrix};
use crate::assembly::names::NamedTests;
use crate::discovery::sample::FileSample;
use crate::error::{Error, Result, format_excerpt};
use crate::io::text;
use crate::limits;

/// Builds a matrix with named tests and numbered columns from cells that arrive in any order.
#[derive(Default)]
pub struct SparseMatrixBuilder {
    tests: NamedTests,
    /// The set columns of each test.
    rows: Vec<Vec<u32>>,
    cell_count: usize,
}

impl SparseMatrixBuilder {
    /// Returns the row index of the test `name`, and adds a row if the name is new.
    pub fn intern_test(&mut self, name: &str, line: usize) -> Result<usize> {
        let test = self.tests.get_or_insert(name.replace(['\n', '\r'], " ").trim(), line)?;
        self.rows.resize_with(self.tests.line_numbers.len(), Vec::new);
        Ok(test)
    }

    pub fn test_count(&self) -> usize {
        self.rows.len()
    }

    pub fn set_cell(&mut self, test: usize, column: usize) -> Result<()> {
        self.cell_count += 1;
        limits::check_count(self.cell_count, limits::MAX_ENTRIES, "pairs")?;
        limits::check_count(column + 1, limits::MAX_COLUMNS, "requirements or mutants")?;
        self.rows[test].push(column as u32);
        Ok(())
    }

    /// Sorts the rows in natural order of the test names.
    ///
    /// For tools whose order of first occurrence is arbitrary, or would leak which tests kill the first mutants.
    pub fn sort_tests_by_name(mut self) -> Result<Self> {
        let mut order = Vec::from_iter(0..self.test_count());
        order.sort_by_cached_key(|&test| {
            let name = self.tests.names.name(test);
            (text::get_natural_sort_key(name), name)
        });

        let mut tests = NamedTests::default();
        let mut rows = Vec::with_capacity(order.len());
        for test in order {
            tests.add(self.tests.names.name(test), self.tests.line_numbers[test])?;
            rows.push(std::mem::take(&mut self.rows[test]));
        }
        Ok(Self { tests, rows, ..self })
    }

    /// Builds the matrix. Its test list is marked as sparse, since tools omit tests that were skipped or reach no
    /// instrumented code.
    pub fn finish(self, column_count: usize) -> NamedMatrix {
        let rows = self
            .rows
            .into_iter()
            .map(|row| row.into_iter().map(|column| column as usize));
        let tests = Some(NamedTests {
            is_sparse: true,
            ..self.tests
        });
        NamedMatrix {
            matrix: Matrix::from_rows(column_count, rows),
            tests,
            columns: ColumnNames::All(None),
        }
    }
}

/// Whether one of the first four lines opens a JSON object, and the sample contains one of `keys`. Stray lines before
/// the object are then reported as a syntax error.
pub fn has_json_key(sample: &FileSample, keys: &[&str]) -> bool {
    text::split_lines(sample.bytes.trim_ascii_start())
        .take(4)
        .any(|(_, line)| line.starts_with(b"{"))
        && keys.iter().any(|key| sample.contains(&format!("\"{key}\"")))
}

/// Deserializes a JSON report. `tool` names its producer in the error message.
pub fn parse_json<'a, T: Deserialize<'a>>(text: &'a str, tool: &str) -> Result<T> {
    serde_json::from_str(text).map_err(|error| {
        let message = format!(
            "is not a complete {tool} report ({}); regenerate it",
            format_excerpt(error.to_string())
        );
        Error::new(message).at_line(error.line())
    })
}
