//! CI histories with one row per build and one column per test, as in Ling, Agrawal and Menzies (2022).

use priolab_model::{Build, Run, Verdict};

use crate::assembly::names::NamedTests;
use crate::discovery::sample::FileSample;
use crate::error::{Result, fail, format_excerpt};
use crate::formats::reader::{FormatMatch, ReadRequest, Reader};
use crate::history::build_order;
use crate::history::columns::VERDICT_COLUMNS;
use crate::history::options::BuildOrder;
use crate::history::runs::{ParsedHistory, RepeatedEntries};
use crate::io::source::Source;
use crate::limits;
use crate::table::grid::{Grid, Record};
use crate::table::keywords;

/// The normalized name of the first column in the tables of Ling et al., which are replayed in row order although the
/// build numbers do not always ascend.
const TRAVIS_BUILD_COLUMN: &str = "trbuild";

pub const READER: Reader = Reader {
    name: "ling",
    summary: "a CI history with a row for each build, a column for each test, and P or F in each cell",
    origin: Some("Ling et al."),
    detect_format,
    read_history: Some(|source, request| source.parse_text(|text| read_history(text, source, request))),
    ..Reader::DEFAULT
};

fn detect_format(sample: &FileSample) -> FormatMatch {
    let Some(table) = &sample.table else {
        return FormatMatch::Mismatch;
    };
    let first_column = table.grid.first_row().cell(0);
    let mut cells = table.grid.head[1..]
        .iter()
        .flat_map(|row| row.cells().skip(1))
        .filter(|cell| !cell.is_empty())
        .peekable();
    let has_only_verdicts = cells.peek().is_some() && cells.all(|cell| parse_verdict(cell).is_some());
    // The Travis column name is sufficient, so that the reader can report an invalid cell.
    let is_travis_table = keywords::normalize_column_name(first_column) == TRAVIS_BUILD_COLUMN
        && table.grid.find_column(&VERDICT_COLUMNS).is_none();
    FormatMatch::Signature.only_if(
        keywords::is_build_column(first_column) && ((has_only_verdicts && table.max_width() > 2) || is_travis_table),
    )
}

#[inline]
fn parse_verdict(cell: &str) -> Option<Verdict> {
    match cell {
        "P" | "p" => Some(Verdict::Passed),
        "F" | "f" => Some(Verdict::Failed),
        _ => keywords::parse_verdict(cell),
    }
}

fn read_history(text: &str, source: &Source, request: &ReadRequest) -> Result<ParsedHistory> {
    let grid = Grid::new(text)?;
    let header = grid.first_row();
    let max_row_width = grid.head.iter().map(|row| row.width()).max().unwrap_or(0);
    let width = max_row_width.min(header.len());

    let mut tests = NamedTests::default();
    let mut test_columns = Vec::new();
    for column in 1..width {
        match header.cell(column) {
            "" if grid.head.iter().all(|row| row.cell(column).is_empty()) => continue,
            "" if !request.options.keep_unnamed_columns => {
                source.warn(format!("column {} has no name, and is left out", column + 1));
                continue;
            }
            "" => tests.add(&format!("(column {})", column + 1), header.line)?,
            name => tests.add(name, header.line)?,
        }
        test_columns.push(column);
    }

    let mut builds = Vec::new();
    let mut build_names = NamedTests::default();
    grid.for_each_row(1, |row| {
        row.expect_width(width)?;
        build_names.add(row.cell(0), row.line)?;
        limits::check_count(
            build_names.line_numbers.len() * test_columns.len(),
            limits::MAX_ENTRIES,
            "verdicts",
        )?;
        builds.push(Build {
            name: row.cell(0).to_owned(),
            runs: parse_runs(row, &test_columns)?,
            ..Build::default()
        });
        Ok(())
    })?;

    let default_order =
        (keywords::normalize_column_name(header.cell(0)) == TRAVIS_BUILD_COLUMN).then_some(BuildOrder::OldestFirst);
    build_order::sort_builds(&mut builds, true, request.build_order.or(default_order))?;
    ParsedHistory::new(tests, builds, RepeatedEntries::Attempts)
}

/// Parses the runs of one build. An empty cell is a test that did not run.
fn parse_runs(row: &Record, test_columns: &[usize]) -> Result<Vec<Run>> {
    let mut runs = Vec::with_capacity(test_columns.len());
    for (test, &column) in (0..).zip(test_columns) {
        let cell = row.cell(column);
        if cell.is_empty() {
            continue;
        }
        let Some(verdict) = parse_verdict(cell) else {
            fail!(
                "unknown verdict `{}`; write P or F, or nothing for a test that did not run",
                format_excerpt(cell)
            )
        };
        runs.push(Run {
            test,
            verdict,
            time: None,
        });
    }
    Ok(runs)
}
