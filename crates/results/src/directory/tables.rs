//! Reads and writes the CSV tables of a results directory.

use std::collections::BTreeMap;
use std::path::Path;

use priolab_system::OutputDirectory;

use super::{COMPARISONS, SUMMARY};
use crate::io::csv::{read_rows, write_rows};
use crate::{Error, Row};

/// The tables that have a file even if they are empty.
const REQUIRED_TABLES: [&str; 2] = [SUMMARY, COMPARISONS];

/// Stages a table as a CSV file. An empty optional table gets no file.
pub fn write_table<R: Row>(directory: &OutputDirectory, rows: &[R]) -> Result<(), Error> {
    if rows.is_empty() && !REQUIRED_TABLES.contains(&R::FILE_NAME) {
        return Ok(());
    }
    let path = directory.path().join(R::FILE_NAME);
    write_rows(directory.create(R::FILE_NAME)?, rows).map_err(Error::map_encode(&path))
}

/// Reads the tables of a results directory, and checks them against the manifest's row counts.
pub struct TableReader<'a> {
    directory: &'a Path,
    row_counts: &'a BTreeMap<String, usize>,
    /// The files that priolab recorded as written, whether or not they still exist.
    recorded_files: Vec<String>,
}

impl<'a> TableReader<'a> {
    /// `row_counts` is the expected row count by file name. It is empty for format 1.
    pub fn new(directory: &'a Path, row_counts: &'a BTreeMap<String, usize>) -> Result<Self, Error> {
        let recorded_files = OutputDirectory::list_written_files(directory)?;
        Ok(Self {
            directory,
            row_counts,
            recorded_files,
        })
    }

    /// Reads the table with rows of type `R`. An optional table that the run did not write is empty.
    pub fn read<R: Row>(&self) -> Result<Vec<R>, Error> {
        let path = self.directory.join(R::FILE_NAME);
        let expected_count = self.row_counts.get(R::FILE_NAME).copied();
        let was_written = match expected_count {
            // With a count of 0, an existing file is from an earlier run, and was kept because the user had edited it.
            Some(count) => count > 0,
            None => path.exists() || self.recorded_files.iter().any(|name| name == R::FILE_NAME),
        };
        if !was_written && !REQUIRED_TABLES.contains(&R::FILE_NAME) {
            return Ok(Vec::new());
        }

        let rows = read_rows(&path)?;
        match expected_count {
            Some(count) if count != rows.len() => Err(Error::damaged(
                &path,
                format!("it has {} rows of the {count} that the manifest records", rows.len()),
            )),
            _ => Ok(rows),
        }
    }
}
