//! GZoltar's text report: `matrix.txt` has one line per test, and `tests.csv` has their names and times.

use std::io::BufRead;

use priolab_model::{Matrix, MatrixBuilder, Nanos};

use crate::assembly::matrix::{ColumnNames, NamedMatrix};
use crate::assembly::names::NamedTests;
use crate::discovery::sample::FileSample;
use crate::error::{Error, Result, fail, format_excerpt};
use crate::formats::reader::{FormatMatch, ReadRequest, Reader, Role};
use crate::io::source::Source;
use crate::io::text;
use crate::limits;
use crate::runners::format_java_test;
use crate::table::keywords;
use crate::table::values::NamedValues;

pub const READER: Reader = Reader {
    name: "gzoltar",
    summary: "GZoltar's `matrix.txt`, with the names and times from `tests.csv` in the same directory",
    origin: Some("GZoltar"),
    detect_format,
    get_roles: |file| {
        if file == "matrix.txt" {
            vec![Role::from_criterion("line"), Role::Times]
        } else {
            Vec::new()
        }
    },
    siblings: &[TESTS_FILE, "spectra.csv"],
    read_coverage: Some(read_coverage),
    read_times: Some(read_times),
    ..Reader::DEFAULT
};

const TESTS_FILE: &str = "tests.csv";
const TESTS_COLUMNS: [&str; 4] = ["name", "outcome", "runtime", "stacktrace"];
const TESTS_HEADER: &str = "name,outcome,runtime,stacktrace";

/// Matches a first line such as `0 1 1 +`, or the header of `tests.csv`.
fn detect_format(sample: &FileSample) -> FormatMatch {
    let mut lines = sample
        .bytes
        .split(|byte| b"\r\n".contains(byte))
        .map(<[u8]>::trim_ascii);
    let first_line = lines.find(|line| !line.is_empty()).unwrap_or_default();
    FormatMatch::Signature.only_if(match first_line {
        [cells @ .., b' ', b'+' | b'-'] => cells.iter().all(|byte| b"01 ".contains(byte)),
        line => line == TESTS_HEADER.as_bytes() || sample.has_columns(&TESTS_COLUMNS),
    })
}

/// A line of `tests.csv`.
struct ListedTest {
    line: usize,
    name: String,
    is_failure: bool,
    /// `None` if the runtime is empty.
    time: Option<Nanos>,
}

/// Parses `tests.csv`. Names and stack traces contain unquoted commas, so the outcome cell marks the end of the name.
fn parse_test_list(text: &str, request: &ReadRequest) -> Result<Vec<ListedTest>> {
    // A spreadsheet program may have changed the separator.
    let header = text
        .lines()
        .find(|row| row.to_lowercase().contains("outcome"))
        .unwrap_or("");
    let separator = [';', '\t']
        .into_iter()
        .find(|&candidate| header.contains(candidate))
        .unwrap_or(',');
    let column_names = header
        .split(separator)
        .map(|cell| keywords::trim_cell(cell).to_lowercase());
    if column_names.clone().any(|name| name == "outcome")
        && !column_names.take(3).eq(TESTS_COLUMNS[..3].iter().copied())
    {
        fail!("its columns are not in the order `{TESTS_HEADER}`; use the file as GZoltar wrote it");
    }

    let mut tests = Vec::new();
    for (line, row) in (1..).zip(text.lines()) {
        let name_end = row.match_indices(separator).map(|(offset, _)| offset).find(|offset| {
            let next_cell = row[offset + 1..].split(separator).next().map(keywords::trim_cell);
            matches!(next_cell, Some("PASS" | "FAIL"))
        });
        // A line without an outcome is the header or the continuation of a stack trace.
        let Some(name_end) = name_end else { continue };

        let name = keywords::trim_cell(&row[..name_end]);
        let (class, method) = name.split_once('#').unwrap_or((name, ""));
        let name = format_java_test(class, method, request.runner).map_err(|error| error.at_line(line))?;
        let mut cells = row[name_end + 1..].split(separator).map(keywords::trim_cell);
        let is_failure = cells.next() == Some("FAIL");
        let runtime = cells.next().unwrap_or("");
        let nanos = text::parse_integer(runtime);
        if nanos.is_none() && !runtime.is_empty() {
            let hint = "use the file as GZoltar wrote it";
            fail!(at line, "the runtime `{}` is not an integer number of nanoseconds; {hint}", format_excerpt(runtime));
        }
        let time = nanos.map(|nanos| (nanos as Nanos).clamp(1, (limits::MAX_TEST_SECONDS * 1e9) as Nanos));
        tests.push(ListedTest {
            line,
            name,
            is_failure,
            time,
        });
    }

    if tests.is_empty() {
        fail!("lists no test under `{TESTS_HEADER}`; use the file as GZoltar wrote it");
    }
    Ok(tests)
}

/// Reads the times from `source`, which is either `tests.csv` or its `matrix.txt`. Times of equal names are summed.
///
/// For a matrix whose tests all have an empty runtime, the result has no values.
fn read_times(source: &Source, request: &ReadRequest) -> Result<NamedValues<Nanos>> {
    let is_matrix = source.get_normalized_name().contains("matrix");
    let tests_file = if is_matrix {
        find_tests_file(source)
    } else {
        Some(source.clone())
    };
    let Some(tests_file) = tests_file else {
        fail!("has no times without GZoltar's `{TESTS_FILE}` in the same directory")
    };
    let mut tests = tests_file.parse_text(|text| parse_test_list(text, request))?;
    if is_matrix && tests.iter().all(|test| test.time.is_none()) {
        tests_file.warn("has no runtimes, so the tests have no times");
        tests.clear();
    }

    let mut names = NamedTests::default();
    let mut values: Vec<Nanos> = Vec::new();
    for test in tests {
        let Some(time) = test.time else {
            let message = format!(
                "test `{}` has no runtime; take the times from another file",
                format_excerpt(&test.name)
            );
            return Err(Error::new(message).at_line(test.line).in_file(tests_file));
        };
        let row = names.get_or_insert(&test.name, test.line)?;
        values.resize(names.line_numbers.len(), 0);
        values[row] = values[row].saturating_add(time);
    }
    limits::check_total_time(values.iter().copied().fold(0, Nanos::saturating_add))?;
    Ok(NamedValues {
        values,
        row_names: Some(names),
    })
}

fn find_tests_file(matrix_file: &Source) -> Option<Source> {
    matrix_file.find_companion(&["matrix"], TESTS_FILE)
}

fn read_coverage(source: &Source, request: &ReadRequest) -> Result<NamedMatrix> {
    let (matrix, failed_flags) = source.parse_stream(parse_matrix)?;
    let Some(tests_file) = find_tests_file(source) else {
        source.warn(format_args!(
            "there is no `{TESTS_FILE}` beside it, so its tests are numbered"
        ));
        return Ok(NamedMatrix::without_names(matrix));
    };
    let tests = tests_file.parse_text(|text| parse_test_list(text, request))?;
    if !tests.iter().map(|test| test.is_failure).eq(failed_flags) {
        fail!("its line count or outcomes differ from those of {tests_file}; take both files from one run");
    }

    // A TestNG test has one row per parameter set, all with the same name. Those rows are merged.
    let mut names = NamedTests::default();
    let mut rows_by_test: Vec<Vec<usize>> = Vec::new();
    for (row, test) in tests.iter().enumerate() {
        let test_index = names.get_or_insert(&test.name, row + 1)?;
        rows_by_test.resize_with(names.line_numbers.len(), Vec::new);
        rows_by_test[test_index].push(row);
    }
    let matrix = if rows_by_test.len() < tests.len() {
        let merged_rows = rows_by_test
            .iter()
            .map(|rows| rows.iter().flat_map(|&row| matrix.row(row).columns()));
        Matrix::from_rows(matrix.column_count(), merged_rows)
    } else {
        matrix
    };
    Ok(NamedMatrix {
        matrix,
        tests: Some(names),
        columns: ColumnNames::All(None),
    })
}

/// Parses `matrix.txt` into the coverage matrix and, for each row, whether its test failed.
fn parse_matrix(reader: &mut dyn BufRead) -> Result<(Matrix, Vec<bool>)> {
    let mut builder = MatrixBuilder::default();
    let mut failed_flags = Vec::new();
    let mut width = None;
    let mut covered_columns = Vec::new();
    text::for_each_line(reader, |line| {
        let Some((&outcome, cells)) = line.trim_ascii().split_last() else {
            return Ok(());
        };
        let (cells, rest) = cells.as_chunks::<2>();
        if !b"+-".contains(&outcome) || !rest.is_empty() || !cells.iter().all(|cell| matches!(cell, b"0 " | b"1 ")) {
            fail!(
                "expected a line of GZoltar's `matrix.txt` such as `0 1 1 +`, found `{}`",
                format_excerpt(line)
            );
        }
        let expected_width = *width.get_or_insert(cells.len());
        if cells.len() != expected_width {
            fail!(
                "this line has {} cells, but the first has {expected_width}; regenerate the report",
                cells.len()
            );
        }

        for (column, cell) in cells.iter().enumerate() {
            if cell[0] == b'1' {
                covered_columns.push(column);
            }
        }
        builder.push_columns(covered_columns.drain(..));
        failed_flags.push(outcome == b'-');
        limits::check_count(failed_flags.len(), limits::MAX_ROWS, "tests")
    })?;
    Ok((builder.finish(width.unwrap_or(0)), failed_flags))
}
