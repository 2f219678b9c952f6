//! Reads the plans that a subject provides as files.

use std::collections::BTreeMap;

use priolab_model::Plan;

use crate::assembly::pool::Pool;
use crate::error::{Error, Result, fail};
use crate::formats::datasets::sir::Universe;
use crate::io::archive;
use crate::io::source::Source;
use crate::io::{encoding, text};
use crate::limits;
use crate::table::grid::Grid;
use crate::table::keywords;

/// The location and layout of a plan that has not been read yet.
#[derive(Clone, Debug)]
pub enum StoredPlan {
    /// An archive of `suiteN` files with one test per line.
    Archive(Source),
    /// The same files unpacked, each with its suite number.
    Files(Vec<(usize, Source)>),
    /// One file with one suite per line.
    Lines(Source),
}

impl StoredPlan {
    /// Reads the suites in order of their numbers.
    ///
    /// If there is a `universe`, suite files repeat its lines. Otherwise they contain names, or numbers starting at 1.
    pub fn read_suites(&self, pool: &Pool, universe: Option<&Universe>) -> Result<Plan> {
        let mut builder = PlanBuilder::default();
        match self {
            Self::Archive(source) => {
                let is_suite = |path: &str| parse_archived_suite_number(path).is_some();
                archive::for_each_file(source, limits::MAX_FILE_BYTES, is_suite, |path, bytes| {
                    let number = parse_archived_suite_number(path).expect("only suite files are visited");
                    parse_suite(bytes, pool, universe)
                        .and_then(|suite| builder.add_suite(number, suite))
                        .map_err(|error| error.in_file(format!("{source}/{path}")))
                })?;
                if builder.suites.is_empty() {
                    return Err(Error::new("contains no file named like `suite1`").in_file(source));
                }
            }
            Self::Files(files) => {
                for (number, source) in files {
                    source.parse_bytes(|bytes| builder.add_suite(*number, parse_suite(bytes, pool, universe)?))?;
                }
            }
            Self::Lines(source) => source.parse_text(|text| {
                Grid::from_ragged_rows(text)?.for_each_row(0, |row| {
                    let names = row.cells().filter(|name| !name.is_empty());
                    let suite = names.map(|name| pool.find_test(name)).collect::<Result<_>>()?;
                    builder.add_suite(row.line, suite)
                })
            })?,
        }
        Ok(Plan::from_suites(builder.suites.into_values().collect()))
    }
}

/// Collects suites by number, and enforces the size limits.
#[derive(Default)]
struct PlanBuilder {
    suites: BTreeMap<usize, Vec<u32>>,
    entry_count: usize,
}

impl PlanBuilder {
    fn add_suite(&mut self, number: usize, suite: Vec<u32>) -> Result<()> {
        self.entry_count += suite.len();
        limits::check_count(self.entry_count, limits::MAX_ENTRIES, "tests in a plan")?;
        limits::check_count(self.suites.len() + 1, limits::MAX_ROWS, "suites")?;
        if suite.is_empty() {
            fail!("the suite is empty");
        }
        if self.suites.insert(number, suite).is_some() {
            fail!("the plan has two suites numbered {number}");
        }
        Ok(())
    }
}

/// Parses the number in a file name such as `suite007`.
pub fn parse_suite_number(file_name: &str) -> Option<usize> {
    text::parse_integer(file_name.trim_suffix(".gz").trim_suffix(".txt").strip_prefix("suite")?)
}

/// Accepts only files directly in the plan's directory, because one SIR plan has another in a subdirectory.
fn parse_archived_suite_number(path: &str) -> Option<usize> {
    parse_suite_number(path.split_once('/').map_or(path, |(_, file_name)| file_name))
}

fn parse_suite(bytes: &[u8], pool: &Pool, universe: Option<&Universe>) -> Result<Vec<u32>> {
    if let Some(universe) = universe {
        return parse_suite_lines(bytes, |line| universe.find_test(line));
    }

    parse_suite_lines(encoding::decode_text(bytes)?.as_bytes(), |line| {
        let line = String::from_utf8_lossy(line);
        match keywords::trim_cell(&line) {
            "" => Ok(None),
            name => pool.find_test(name).map(Some),
        }
    })
}

/// Maps each line to a test with `find_test`, which returns `None` for a line to skip.
fn parse_suite_lines(bytes: &[u8], find_test: impl Fn(&[u8]) -> Result<Option<u32>>) -> Result<Vec<u32>> {
    let mut suite = Vec::new();
    for (line_number, line) in text::split_lines(bytes) {
        suite.extend(find_test(line).map_err(|error| error.at_line(line_number))?);
        limits::check_count(suite.len(), limits::MAX_ENTRIES, "tests in a suite")?;
    }
    suite.shrink_to_fit();
    Ok(suite)
}
