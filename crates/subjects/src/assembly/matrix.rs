//! A matrix as parsed from one file, before it is joined with the subject's other files.

use priolab_model::Matrix;

use crate::assembly::names::{NameTable, NamedTests};
use crate::error::Result;
use crate::limits;

#[derive(Debug)]
pub struct NamedMatrix {
    pub matrix: Matrix,
    /// The test of each row, if the file names them.
    pub tests: Option<NamedTests>,
    pub columns: ColumnNames,
}

/// How the file identifies its columns.
#[derive(Debug)]
pub enum ColumnNames {
    /// The file has every column, in a fixed order, with optional names.
    All(Option<NameTable>),
    /// The file has only the columns that are set in some row. They are numbered in order of first occurrence.
    Mentioned(NameTable),
    /// Like `Mentioned`, with integer ids as names.
    Ids(Vec<usize>),
}

impl NamedMatrix {
    pub fn without_names(matrix: Matrix) -> Self {
        Self {
            matrix,
            tests: None,
            columns: ColumnNames::All(None),
        }
    }

    /// Whether the format omits tests whose row is empty.
    pub fn is_sparse(&self) -> bool {
        self.tests.as_ref().is_some_and(|tests| tests.is_sparse)
    }
}

/// Builds a matrix from (test, column) pairs in any order.
#[derive(Default)]
pub struct PairMatrixBuilder {
    pub tests: NamedTests,
    pub columns: NameTable,
    rows: Vec<Vec<u32>>,
    pair_count: usize,
}

impl PairMatrixBuilder {
    /// Registers `test` and, unless it is empty, `column`. Sets their matrix entry if `is_set`.
    pub fn add_pair(&mut self, test: &str, line: usize, column: &str, is_set: bool) -> Result<()> {
        let test = self.tests.get_or_insert(test, line)?;
        self.rows.resize_with(self.tests.line_numbers.len(), Vec::new);
        if !column.is_empty() {
            self.pair_count += 1;
            limits::check_count(self.pair_count, limits::MAX_ENTRIES, "pairs")?;
            let column = self.columns.intern(column)?;
            if is_set {
                self.rows[test].push(column);
            }
        }
        Ok(())
    }

    pub fn finish(self) -> NamedMatrix {
        let rows = self
            .rows
            .into_iter()
            .map(|row| row.into_iter().map(|column| column as usize));
        let matrix = Matrix::from_rows(self.columns.len(), rows);
        let tests = NamedTests {
            is_sparse: true,
            ..self.tests
        };
        NamedMatrix {
            matrix,
            tests: Some(tests),
            columns: ColumnNames::Mentioned(self.columns),
        }
    }
}
