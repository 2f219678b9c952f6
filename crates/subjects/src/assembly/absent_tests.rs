//! Aligns a fault file whose test numbers count tests that the subject's other files do not have.

use priolab_model::Matrix;

use crate::assembly::matrix::NamedMatrix;
use crate::assembly::names::NamedTests;
use crate::error::{Result, fail, format_excerpt};
use crate::io::text;

/// Removes `absent_tests` from `table`, and decrements each remaining test number by the count of lower absent tests.
///
/// Numbers start at 1. The rows of a file without test names are numbered by position.
pub fn remove_absent_tests(table: NamedMatrix, absent_tests: &[usize]) -> Result<NamedMatrix> {
    let mut absent_tests = absent_tests.to_vec();
    absent_tests.sort_unstable();
    if absent_tests.first() == Some(&0) || absent_tests.array_windows().any(|[first, second]| first == second) {
        fail!("`absent_tests` must list distinct test numbers starting at 1, found {absent_tests:?}");
    }

    let mut kept_rows = Vec::new();
    let mut renumbered_tests = NamedTests {
        is_sparse: table.is_sparse(),
        ..NamedTests::default()
    };
    for (index, row) in table.matrix.iter().enumerate() {
        let Some(tests) = &table.tests else {
            if absent_tests.binary_search(&(index + 1)).is_err() {
                kept_rows.push(row.columns());
            }
            continue;
        };

        let name = tests.names.name(index);
        let line = tests.line_numbers[index];
        let Some(number) = text::parse_integer(name) else {
            fail!(at line, "`absent_tests` requires numbered tests, found the name `{}`", format_excerpt(name));
        };
        if let Err(lower_count) = absent_tests.binary_search(&number) {
            renumbered_tests.add(&(number - lower_count).to_string(), line)?;
            kept_rows.push(row.columns());
        }
    }

    Ok(NamedMatrix {
        matrix: Matrix::from_rows(table.matrix.column_count(), kept_rows),
        tests: table.tests.is_some().then_some(renumbered_tests),
        columns: table.columns,
    })
}
