//! Major's maps: `killMap.csv` and `covMap.csv` pair test numbers with mutant numbers, and `testMap.csv` maps test
//! numbers to names and, since Major 3, to times.

use foldhash::HashMap;
use priolab_model::Nanos;

use crate::assembly::matrix::NamedMatrix;
use crate::assembly::names::NamedTests;
use crate::error::{Result, fail, format_excerpt};
use crate::formats::reader::{FormatMatch, ReadRequest, Reader, Role};
use crate::formats::tools::report::SparseMatrixBuilder;
use crate::io::source::Source;
use crate::io::text;
use crate::runners::format_java_test;
use crate::table::grid::{Grid, Record};
use crate::table::numbers::{NumberParser, TimeUnit};
use crate::table::values::NamedValues;

pub const READER: Reader = Reader {
    name: "major",
    summary: "Major's `killMap.csv` or `covMap.csv`, with the names and times from `testMap.csv` in the same directory",
    origin: Some("Major"),
    detect_format: |sample| {
        let grid = sample.table.as_ref().map(|table| &table.grid);
        FormatMatch::Header.only_if(
            grid.and_then(|grid| find_pair_columns(grid).or(find_name_columns(grid)))
                .is_some(),
        )
    },
    get_roles: |file| match file {
        "killmap.csv" => vec![Role::Faults, Role::Mutants],
        "covmap.csv" => vec![Role::from_criterion("mutation")],
        _ => Vec::new(),
    },
    siblings: &[TESTS_FILE],
    read_coverage: Some(|source, request| source.parse_text(|text| read_matrix(text, source, request))),
    read_faults: Some(|source, request| {
        if source.get_normalized_name().contains("covmap") {
            fail!("lists the mutants that each test covers, not those that it kills; {HINT}");
        }
        source.parse_text(|text| read_matrix(text, source, request))
    }),
    read_times: Some(|source, request| source.parse_text(|text| read_times(text, request))),
    ..Reader::DEFAULT
};

const TESTS_FILE: &str = "testMap.csv";
/// The hint for producing a report of each test's kills.
pub const HINT: &str = "run Major with `exportKillMap=\"true\"`, and pass its `killMap.csv`";

/// Returns the indices of the test and mutant columns.
fn find_pair_columns(grid: &Grid) -> Option<(usize, usize)> {
    find_column(grid, "TestNo").zip(find_column(grid, "MutantNo"))
}

/// Returns the indices of the number and name columns of a test map.
fn find_name_columns(grid: &Grid) -> Option<(usize, usize)> {
    find_column(grid, "TestNo").zip(find_column(grid, "TestName"))
}

/// Finds `column_name` without synonyms, so that a table with the header `test,mutant` is read as a generic one.
fn find_column(grid: &Grid, column_name: &str) -> Option<usize> {
    grid.first_row()
        .cells()
        .position(|cell| cell.replace([' ', '_'], "").eq_ignore_ascii_case(column_name))
}

/// Parses the 1-based test or mutant number in `column`.
fn parse_id(row: &Record, column: usize) -> Result<usize> {
    let cell = row.cell(column);
    match text::parse_integer(cell) {
        Some(id @ 1..) => Ok(id),
        _ => fail!(
            "expected a test or mutant number of at least 1, found `{}`",
            format_excerpt(cell)
        ),
    }
}

fn read_matrix(text: &str, source: &Source, request: &ReadRequest) -> Result<NamedMatrix> {
    let grid = Grid::new(text)?;
    let Some((test_column, mutant_column)) = find_pair_columns(&grid) else {
        fail!(at grid.first_row().line, "expected the header `TestNo,MutantNo`")
    };
    // Major names this column `[FAIL | TIME | EXC]`.
    let reason_column = grid
        .first_row()
        .cells()
        .position(|name| name.to_uppercase().contains("FAIL"))
        .or(find_column(&grid, "Status"));

    let mut builder = SparseMatrixBuilder::default();
    let tests_file = source.find_companion(&["killmap", "covmap"], TESTS_FILE);
    let mut row_by_test_id = match &tests_file {
        Some(file) => file.parse_text(|text| parse_test_map(text, request, &mut builder))?,
        None => HashMap::default(),
    };

    let mut mutant_count = 0;
    grid.for_each_row(1, |row| {
        let test_id = parse_id(row, test_column)?;
        let mutant_id = parse_id(row, mutant_column)?;
        let kill_reason = reason_column.map_or("FAIL", |column| row.cell(column));
        if !["FAIL", "TIME", "EXC"]
            .iter()
            .any(|reason| kill_reason.eq_ignore_ascii_case(reason))
        {
            fail!(
                "`{}` is not FAIL, TIME or EXC; a kill map lists only kills",
                format_excerpt(kill_reason)
            );
        }

        let test = match (row_by_test_id.get(&test_id), &tests_file) {
            (Some(&test), _) => test,
            (None, Some(file)) => fail!("test {test_id} is not in {file}; take both files from one run"),
            (None, None) => {
                let test = builder.intern_test(&test_id.to_string(), row.line)?;
                row_by_test_id.insert(test_id, test);
                test
            }
        };
        mutant_count = mutant_count.max(mutant_id);
        builder.set_cell(test, mutant_id - 1)
    })?;

    if tests_file.is_none() {
        source.warn(format_args!(
            "there is no `{TESTS_FILE}` beside it, so its tests are numbered, and those without a row are missing"
        ));
        builder = builder.sort_tests_by_name()?;
    }
    Ok(builder.finish(mutant_count))
}

/// Adds the tests of `testMap.csv` to `builder`, and returns the row index of each test number.
fn parse_test_map(
    text: &str,
    request: &ReadRequest,
    builder: &mut SparseMatrixBuilder,
) -> Result<HashMap<usize, usize>> {
    let mut row_by_test_id = HashMap::default();
    for_each_test(&Grid::new(text)?, request, |row, test_id, name| {
        let test = builder.intern_test(name, row.line)?;
        if row_by_test_id.insert(test_id, test).is_some() {
            fail!("test {test_id} is listed twice; take the file from one run");
        }
        Ok(())
    })?;
    Ok(row_by_test_id)
}

/// Reads the `Runtime` column of `testMap.csv`, in milliseconds by default. Times of equal names are summed.
fn read_times(text: &str, request: &ReadRequest) -> Result<NamedValues<Nanos>> {
    let grid = Grid::new(text)?;
    let header = grid.first_row();
    let Some(time_column) = find_column(&grid, "Runtime") else {
        fail!(at header.line, "has no `Runtime` column, which `{TESTS_FILE}` has since Major 3")
    };

    let unit = request.unit.unwrap_or(TimeUnit::MILLISECOND);
    let mut number_parser = NumberParser::new(grid.separator);
    let mut names = NamedTests::default();
    let mut values = Vec::new();
    for_each_test(&grid, request, |row, _, name| {
        let cell = row.cell(time_column + row.width().saturating_sub(header.width()));
        let test = names.get_or_insert(name, row.line)?;
        values.resize(names.names.len(), 0);
        values[test] += number_parser.parse_time(cell, row.line, unit)?;
        Ok(())
    })?;

    number_parser.check_unambiguous()?;
    if values.is_empty() {
        fail!("contains no tests");
    }
    Ok(NamedValues {
        values,
        row_names: Some(names),
    })
}

/// Calls `visit` with each row of a test map, and with the number and name of its test.
fn for_each_test(
    grid: &Grid,
    request: &ReadRequest,
    mut visit: impl FnMut(&Record, usize, &str) -> Result<()>,
) -> Result<()> {
    let Some((id_column, name_column)) = find_name_columns(grid) else {
        fail!(at grid.first_row().line, "expected the header `TestNo,TestName`")
    };
    grid.for_each_row(1, |row| {
        // Major does not quote names, so a name with commas spans several cells.
        let extra_cell_count = row.width().saturating_sub(grid.first_row().width());
        let name_cells: Vec<&str> = row.cells().skip(name_column).take(1 + extra_cell_count).collect();
        let name = name_cells.join(", ");
        // Major writes `Class[method]`, or the class alone.
        let (class, method) = name
            .strip_suffix(']')
            .and_then(|name| name.split_once('['))
            .unwrap_or((&name, ""));
        visit(
            row,
            parse_id(row, id_column)?,
            &format_java_test(class, method, request.runner)?,
        )
    })
}
