//! Locates the columns of a history table, and parses the verdict of a row.

use priolab_model::{Verdict, unknown_name_error};

use super::options::ColumnMap;
use super::{build_order, dates};
use crate::discovery::sample::FileSample;
use crate::error::{Error, Result, fail, format_excerpt};
use crate::table::grid::{Grid, Record};
use crate::table::keywords::{self, BUILD_KEYWORDS};
use crate::table::numbers::{find_unit_column, is_time_column};

/// The default names of the verdict column. All column name lists here are in normalized form: lower case,
/// without separators.
pub const VERDICT_COLUMNS: [&str; 11] = [
    "verdict",
    "failed",
    "passed",
    "result",
    "status",
    "outcome",
    "testverdict",
    "testresult",
    "teststatus",
    "testoutcome",
    "conclusion",
];
const CLASS_COLUMNS: [&str; 6] = ["testclass", "class", "testsuite", "suite", "module", "package"];
/// Columns that distinguish tests with the same name and class.
const NAMESPACE_COLUMNS: [&str; 7] = ["file", "testfile", "path", "testsuite", "suite", "module", "package"];
const ATTEMPT_COLUMNS: [&str; 3] = ["attempt", "runattempt", "retry"];
const START_COLUMNS: [&str; 11] = [
    "started",
    "startedat",
    "starttime",
    "start",
    "timestamp",
    "datetime",
    "date",
    "builddate",
    "createdat",
    "created",
    "day",
];
const COMMIT_COLUMNS: [&str; 3] = ["commit", "sha", "revision"];
const CHANGED_FILES_COLUMNS: [&str; 2] = ["changedfiles", "changes"];

/// The column indices of a history table.
#[derive(Debug)]
pub struct Columns {
    pub build: usize,
    pub test: usize,
    pub class: Option<usize>,
    /// The test's file or suite, unless that column is used as the class.
    pub namespace: Option<usize>,
    /// The attempt number of each run.
    pub attempt: Option<usize>,
    /// The verdict column, or the columns of failure counts.
    pub verdicts: Vec<usize>,
    pub duration: Option<usize>,
    /// The unit of each row's duration.
    pub unit: Option<usize>,
    pub started: Option<usize>,
    /// Whether `started` was found by name. A date column found by content is used only if the builds are not numbered.
    pub has_named_start_column: bool,
    /// The time of day, if `started` has only the date.
    pub time_of_day: Option<usize>,
    /// The commit, read only to verify that `build` identifies builds.
    pub commit: Option<usize>,
    pub changed_files: Option<usize>,
    pub features: Vec<usize>,
    pub run_features: Vec<usize>,
}

/// Whether `sample` is a table that has the columns of the user's `map`.
pub fn matches_column_map(sample: &FileSample, map: Option<&ColumnMap>) -> bool {
    sample
        .table
        .as_ref()
        .zip(map)
        .is_some_and(|(table, map)| Columns::from_grid(&table.grid, map).is_ok())
}

/// Resolves column names, and excludes the feature columns from automatic detection.
struct ColumnResolver<'a> {
    grid: &'a Grid<'a>,
    features: Vec<usize>,
    run_features: Vec<usize>,
}

impl ColumnResolver<'_> {
    /// Whether `column` is not a feature.
    fn is_available(&self, column: usize) -> bool {
        !self.features.contains(&column) && !self.run_features.contains(&column)
    }

    /// Returns the column that the user named, or else `default` if it is available.
    fn resolve_optional_column(&self, name: Option<&str>, default: Option<usize>) -> Result<Option<usize>> {
        match name {
            Some(name) => find_named_column(self.grid, name).map(Some),
            None => Ok(default.filter(|&column| self.is_available(column))),
        }
    }

    /// Like [`Self::resolve_optional_column`], but a missing column is an error that names its `role`.
    fn resolve_required_column(&self, name: Option<&str>, default: Option<usize>, role: &str) -> Result<usize> {
        let Some(column) = self.resolve_optional_column(name, default)? else {
            let hint = "a history has the columns `build`, `test`, `verdict` and optionally `duration`, \
                or `build` and one column per test";
            fail!("no `{role}` column; {hint}")
        };
        Ok(column)
    }
}

impl Columns {
    /// Finds the columns that `map` names, and the others by their default names or their content.
    pub fn from_grid(grid: &Grid, map: &ColumnMap) -> Result<Self> {
        let resolver = ColumnResolver {
            grid,
            features: find_named_columns(grid, &map.features)?,
            run_features: find_named_columns(grid, &map.run_features)?,
        };
        let test = resolver.resolve_required_column(
            map.test.as_deref(),
            keywords::find_test_column(grid.first_row().cells()),
            "test",
        )?;
        let build = resolver.resolve_required_column(map.build.as_deref(), find_build_column(grid), "build")?;

        let named_start = resolver.resolve_optional_column(map.started.as_deref(), grid.find_column(&START_COLUMNS))?;
        let started = named_start
            .or_else(|| find_unnamed_date_column(grid, build).filter(|&column| resolver.is_available(column)));
        let named_duration = resolver.resolve_optional_column(map.duration.as_deref(), None)?;
        let time_of_day = match started {
            Some(date) => find_time_of_day_column(grid, build, date, named_duration)?
                .filter(|&column| resolver.is_available(column)),
            None => None,
        };
        let default_duration = find_duration_column(grid, |column| ![started, time_of_day].contains(&Some(column)));

        let class = grid
            .find_column(&CLASS_COLUMNS)
            .filter(|&column| column != test && resolver.is_available(column));
        let namespace = NAMESPACE_COLUMNS
            .iter()
            .filter_map(|name| grid.find_column(&[name]))
            .find(|&column| column != test && Some(column) != class && resolver.is_available(column));
        let verdicts = if map.failure_counts.is_empty() {
            vec![resolver.resolve_required_column(map.verdict.as_deref(), find_verdict_column(grid), "verdict")?]
        } else {
            find_named_columns(grid, &map.failure_counts)?
        };

        let columns = Self {
            build,
            test,
            class,
            namespace,
            attempt: resolver.resolve_optional_column(None, grid.find_column(&ATTEMPT_COLUMNS))?,
            verdicts,
            duration: resolver.resolve_optional_column(map.duration.as_deref(), default_duration)?,
            unit: find_unit_column(grid),
            started,
            has_named_start_column: named_start.is_some(),
            time_of_day,
            commit: grid
                .find_column(&COMMIT_COLUMNS)
                .filter(|&commit| commit != build && map.build.is_none()),
            changed_files: resolver
                .resolve_optional_column(map.changed_files.as_deref(), grid.find_column(&CHANGED_FILES_COLUMNS))?,
            features: resolver.features,
            run_features: resolver.run_features,
        };
        columns.reject_leaking_features(grid.first_row())?;
        Ok(columns)
    }

    /// Fails if a column in `features` is known only after the run, which would leak the outcome.
    fn reject_leaking_features(&self, header: &Record) -> Result<()> {
        for &column in self.verdicts.iter().chain(&self.duration).chain(&self.run_features) {
            if self.features.contains(&column) {
                fail!(
                    "`{}` describes the run itself; list it under `run_features`",
                    format_excerpt(header.cell(column))
                );
            }
        }
        Ok(())
    }

    /// Lists the column indices below `width` whose values are not stored in the history.
    pub fn list_unused_columns(&self, width: usize) -> impl Iterator<Item = usize> {
        let optional_columns = [
            self.class,
            self.namespace,
            self.attempt,
            self.duration,
            self.unit,
            self.started,
            self.time_of_day,
            self.changed_files,
        ];
        let mut used_columns = vec![self.build, self.test];
        used_columns.extend(optional_columns.into_iter().flatten());
        used_columns.extend(&self.verdicts);
        used_columns.extend(&self.features);
        used_columns.extend(&self.run_features);
        (0..width).filter(move |column| !used_columns.contains(column))
    }

    /// Parses the verdict of `row`. `verdict_of_one` is the meaning of the value 1, if that is known.
    #[inline]
    pub fn parse_verdict(&self, row: &Record, map: &ColumnMap, verdict_of_one: Option<Verdict>) -> Result<Verdict> {
        if !map.failure_counts.is_empty() {
            let mut failure_count = 0.0;
            for &column in &self.verdicts {
                failure_count += parse_count(row.cell(column))?;
            }
            return Ok(if failure_count > 0.0 {
                Verdict::Failed
            } else {
                Verdict::Passed
            });
        }

        let cell = row.cell(self.verdicts[0]);
        let mapped_values = [
            (&map.failing, Verdict::Failed),
            (&map.flaky, Verdict::Flaky),
            (&map.skipped, Verdict::Skipped),
        ];
        for (values, verdict) in mapped_values {
            if values
                .iter()
                .any(|value| value.eq_ignore_ascii_case(cell) || *value == keywords::normalize_integer(cell))
            {
                return Ok(verdict);
            }
        }
        if !map.failing.is_empty() && !cell.is_empty() {
            return Ok(keywords::parse_verdict(cell).unwrap_or(Verdict::Passed));
        }

        match (keywords::parse_flag(cell), verdict_of_one) {
            (Some(is_one), Some(verdict_of_one)) => {
                let is_failure = is_one == (verdict_of_one == Verdict::Failed);
                Ok(if is_failure { Verdict::Failed } else { Verdict::Passed })
            }
            (Some(_), None) => fail!("the verdict `{cell}` could mean either pass or fail; {NUMERIC_VERDICT_HINT}"),
            (None, _) => keywords::parse_verdict(cell).ok_or_else(|| {
                let hint = "write pass, fail, flaky or skip, or list the failing values in an experiment's `[columns]`";
                Error::new(format!("unknown verdict `{}`; {hint}", format_excerpt(cell)))
            }),
        }
    }
}

/// Finds a column that the user named, preferring an exact match to a match of normalized names.
fn find_named_column(grid: &Grid, name: &str) -> Result<usize> {
    let header = grid.first_row();
    let exact_match = header.cells().position(|cell| cell.eq_ignore_ascii_case(name));
    exact_match
        .or_else(|| grid.find_column(&[name]))
        .ok_or_else(|| Error::new(unknown_name_error("column", name, header.cells())))
}

fn find_named_columns(grid: &Grid, names: &[String]) -> Result<Vec<usize>> {
    names.iter().map(|name| find_named_column(grid, name)).collect()
}

/// Finds the build column. Among synonyms such as `pipeline`, `run` and `job`, one with numbers or hashes is preferred.
fn find_build_column(grid: &Grid) -> Option<usize> {
    let mut candidates = BUILD_KEYWORDS.iter().filter_map(|name| grid.find_column(&[name]));
    grid.find_column(&["build", "cycle", "session"])
        .or_else(|| candidates.find(|&column| grid.column_matches(column, is_build_id)))
        .or_else(|| grid.find_column(&BUILD_KEYWORDS))
}

fn is_build_id(cell: &str) -> bool {
    cell.ends_with(|character: char| character.is_ascii_digit()) || build_order::is_hash(cell)
}

/// Finds the verdict column. A name such as `test_result` is preferred, since `result` is then the build's result.
fn find_verdict_column(grid: &Grid) -> Option<usize> {
    VERDICT_COLUMNS
        .iter()
        .filter(|name| name.starts_with("test"))
        .filter_map(|name| grid.find_column(&[name]))
        .find(|&column| grid.column_matches(column, |cell| keywords::parse_verdict(cell).is_some()))
        .or_else(|| grid.find_column(&VERDICT_COLUMNS))
}

/// Whether `is_consistent(previous, next)` is true for all consecutive non-empty cells of `column` that belong to the
/// same build. Only the first rows are checked.
fn is_consistent_within_builds(
    grid: &Grid,
    build: usize,
    column: usize,
    is_consistent: impl Fn(&str, &str) -> bool,
) -> bool {
    let mut last_cell_by_build = foldhash::HashMap::default();
    let mut rows = grid.head[1..].iter().filter(|row| !row.cell(column).is_empty());
    rows.all(|row| {
        last_cell_by_build
            .insert(row.cell(build), row.cell(column))
            .is_none_or(|previous| is_consistent(previous, row.cell(column)))
    })
}

/// Finds a date column by its content. Dates that differ within a build describe the test, and do not qualify.
fn find_unnamed_date_column(grid: &Grid, build: usize) -> Option<usize> {
    let date_formats: [fn(&str) -> bool; 2] = [is_iso_date, dates::is_full_locale_date];
    date_formats.into_iter().find_map(|is_date| {
        (0..grid.first_row().width()).find(|&column| {
            grid.column_matches(column, is_date)
                && !grid.column_matches(build, is_date)
                && is_consistent_within_builds(grid, build, column, are_within_one_day)
        })
    })
}

fn is_iso_date(cell: &str) -> bool {
    dates::parse_iso(cell).is_some()
}

fn are_within_one_day(first: &str, second: &str) -> bool {
    const MILLIS_PER_DAY: u64 = 86_400_000;
    match dates::parse_iso(first).zip(dates::parse_iso(second)) {
        Some((first, second)) => first.abs_diff(second) < MILLIS_PER_DAY,
        None => first.split(' ').next() == second.split(' ').next(),
    }
}

/// Finds a time-of-day column that complements the `date` column, and distinguishes it from durations like `1:00:00`.
///
/// `named_duration` is the duration column that the user named.
fn find_time_of_day_column(
    grid: &Grid,
    build: usize,
    date: usize,
    named_duration: Option<usize>,
) -> Result<Option<usize>> {
    let Some(column) = grid.find_column(&["time", "starttime", "timeofday"]) else {
        return Ok(None);
    };
    let is_candidate = column != date
        && Some(column) != named_duration
        && grid.column_matches(date, |cell| cell.len() == "YYYY-MM-DD".len())
        && grid.column_matches(column, dates::is_time_of_day)
        && !grid.column_matches(column, is_under_one_hour);
    if !is_candidate {
        return Ok(None);
    }

    let has_duration_column =
        named_duration.is_some() || find_duration_column(grid, |other_column| other_column != column).is_some();
    if has_duration_column || is_consistent_within_builds(grid, build, column, |previous, next| previous == next) {
        return Ok(Some(column));
    }
    if !grid.column_matches(column, |cell| !is_under_one_hour(cell)) {
        return Ok(None);
    }

    // Start times ascend within a build. Otherwise the values may be durations, provided that they include seconds.
    let is_ascending = is_consistent_within_builds(grid, build, column, |previous, next| {
        (previous.len(), previous) <= (next.len(), next)
    });
    let has_seconds = grid.column_matches(column, |cell| cell.matches(':').count() == 2);
    if !is_ascending && has_seconds && grid.find_column(&["time"]) == Some(column) {
        fail!("`time` could contain durations or times of day; name the column `duration` or `time_of_day`");
    }
    Ok(Some(column))
}

fn is_under_one_hour(cell: &str) -> bool {
    cell.trim_start_matches('0').starts_with(':')
}

/// Finds the column of test durations among those that are `is_available`. Names like `build_duration` are excluded.
fn find_duration_column(grid: &Grid, is_available: impl Fn(usize) -> bool) -> Option<usize> {
    const BUILD_LEVEL_PREFIXES: [&str; 4] = ["build", "job", "pipeline", "queue"];
    let name_patterns: [fn(&str) -> bool; 3] = [
        |name| name.starts_with("duration") || name.starts_with("testduration"),
        |name| name.contains("duration"),
        is_time_column,
    ];
    name_patterns.into_iter().find_map(|matches_name| {
        grid.first_row()
            .cells()
            .map(keywords::normalize_column_name)
            .enumerate()
            .position(|(column, name)| {
                matches_name(&name)
                    && !BUILD_LEVEL_PREFIXES.iter().any(|prefix| name.starts_with(prefix))
                    && is_available(column)
                    && !grid.column_matches(column, is_iso_date)
            })
    })
}

/// The hint for specifying the meaning of the verdicts 0 and 1.
pub const NUMERIC_VERDICT_HINT: &str =
    "name the column `failed` or `passed`, or add `--format ones=failed` or `ones=passed`";

/// Parses a non-negative count, which may be written as a float.
pub fn parse_count(cell: &str) -> Result<f64> {
    cell.parse()
        .ok()
        .filter(|count| *count >= 0.0)
        .ok_or_else(|| Error::new(format!("`{}` is not a non-negative number", format_excerpt(cell))))
}
