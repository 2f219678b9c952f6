//! Shared test support: a temporary directory to run the binary in, assertions and fixtures.

mod assertions;
mod csv_row;
mod fixtures;
mod test_directory;

pub use assertions::{assert_error, assert_same_files, assert_succeeds};
pub use csv_row::{CsvRow, parse_csv, select_technique_rows};
pub use fixtures::{format_techniques, get_data_directory, get_repository_root, list_kinds, write_sir_package};
pub use test_directory::{BINARY, FileContents, TestDirectory, read_files};
