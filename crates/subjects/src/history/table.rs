//! Reads a history table with one row per test run. Dataset readers adapt it through a [`Layout`].

use std::borrow::Cow;
use std::collections::BTreeSet;
use std::sync::Arc;

use priolab_model::{Build, Features, Nanos, Run, Verdict};

use super::attempts::Attempts;
use super::columns::{Columns, NUMERIC_VERDICT_HINT};
use super::namespaces::NamespaceTable;
use super::options::ColumnMap;
use super::runs::{ParsedHistory, RepeatedEntries};
use super::{build_order, dates};
use crate::assembly::names::{NameTable, NamedTests};
use crate::error::{Result, fail, format_excerpt};
use crate::formats::reader::ReadRequest;
use crate::io::encoding;
use crate::io::source::Source;
use crate::limits;
use crate::table::grid::{Grid, Record};
use crate::table::keywords;
use crate::table::numbers::{NumberParser, TimeUnit, is_approximately_equal};

type AdjustVerdictFn = fn(Verdict, &[&str]) -> Result<Verdict>;

/// The conventions of a dataset's or user's history table.
#[derive(Default)]
pub struct Layout<'a> {
    pub map: ColumnMap,
    /// Whether a comma in a duration is a thousands separator.
    pub has_thousands_separators: bool,
    /// Whether the test names are machine-generated, so that names which differ only in letter case are not typos.
    pub uses_exact_names: bool,
    /// The names of the additional columns that `adjust_verdict` receives.
    pub extra_columns: &'a [&'a str],
    /// Adjusts the verdict of a row, given its cells in `extra_columns`.
    pub adjust_verdict: Option<AdjustVerdictFn>,
}

/// Reads the history table in `source`. `get_layout` selects the layout from the first rows.
pub fn read_history<'a>(
    source: &Source,
    request: &ReadRequest,
    get_layout: impl FnOnce(&Grid) -> Layout<'a>,
) -> Result<ParsedHistory> {
    source.parse_bytes(|bytes| {
        let row_count = memchr::memchr_iter(b'\n', bytes).count().saturating_sub(1);
        limits::check_count(row_count, limits::MAX_ENTRIES, "rows")?;
        let text = encoding::decode_text(bytes)?;
        let grid = Grid::new(&text)?;
        let layout = get_layout(&grid);
        let mut table =
            TableReader::new(&grid, &layout, request).map_err(|error| error.at_line(grid.first_row().line))?;
        grid.for_each_row(1, |row| table.add_row(row))?;
        table.finish(source)
    })
}

/// Collects the rows of a table into builds.
struct TableReader<'a> {
    header: &'a Record,
    layout: &'a Layout<'a>,
    request: &'a ReadRequest<'a>,
    columns: Columns,
    extra_columns: Vec<usize>,
    unit: TimeUnit,
    number_parser: NumberParser,
    /// The meaning of the verdict 1, if it is known.
    verdict_of_one: Option<Verdict>,
    /// Whether `verdict_of_one` is only the convention for a column named `verdict`.
    is_verdict_of_one_assumed: bool,
    /// A build with the feature names and no runs, from which each new build is cloned.
    build_template: Build,
    tests: NamedTests,
    namespaces: NamespaceTable,
    attempts: Attempts,
    build_names: NameTable,
    builds: Vec<Build>,
    /// The earliest unparsed date of each build. Only that date is parsed, after the last row.
    date_cells: Vec<String>,
    /// The commit of each build, or an empty string.
    commits: Vec<String>,
    /// The index of the current row's build.
    build_index: usize,
    /// The index of the build in each test's most recent row.
    last_build_by_test: Vec<u32>,
    /// The first line on which a test's rows returned to a build that was listed earlier.
    inversion_line: Option<usize>,
    /// The verdict values that count as passes because they are not listed as failing.
    unlisted_passing_values: BTreeSet<String>,
    untimed_count: usize,
    incomplete_row_count: usize,
    first_line_without_verdict: Option<usize>,
}

impl<'a> TableReader<'a> {
    fn new(grid: &'a Grid, layout: &'a Layout, request: &'a ReadRequest) -> Result<Self> {
        let header = grid.first_row();
        let columns = Columns::from_grid(grid, &layout.map)?;
        let header_unit = columns
            .duration
            .map(|column| TimeUnit::from_column_name(header.cell(column)))
            .transpose()?
            .flatten();
        let mapped_unit = layout.map.unit.as_deref().map(TimeUnit::parse).transpose()?;

        let (verdict_of_one, is_verdict_of_one_assumed) =
            match &*keywords::normalize_column_name(header.cell(columns.verdicts[0])) {
                "failed" => (Some(Verdict::Failed), false),
                "passed" => (Some(Verdict::Passed), false),
                "verdict" if request.verdict_of_one.is_none() => (Some(Verdict::Failed), layout.map.failing.is_empty()),
                _ => (request.verdict_of_one, false),
            };
        Ok(Self {
            extra_columns: layout
                .extra_columns
                .iter()
                .filter_map(|column_name| grid.find_column(&[column_name]))
                .collect(),
            unit: header_unit.or(request.unit).or(mapped_unit).unwrap_or(TimeUnit::SECOND),
            number_parser: NumberParser::new(grid.separator).with_thousands_separator(layout.has_thousands_separators),
            verdict_of_one,
            is_verdict_of_one_assumed,
            build_template: Build {
                features: create_empty_features(header, &columns.features),
                run_features: create_empty_features(header, &columns.run_features),
                ..Build::default()
            },
            header,
            layout,
            request,
            columns,
            tests: NamedTests::default(),
            namespaces: NamespaceTable::default(),
            attempts: Attempts::default(),
            build_names: NameTable::default(),
            builds: Vec::new(),
            date_cells: Vec::new(),
            commits: Vec::new(),
            build_index: 0,
            last_build_by_test: Vec::new(),
            inversion_line: None,
            unlisted_passing_values: BTreeSet::new(),
            untimed_count: 0,
            incomplete_row_count: 0,
            first_line_without_verdict: None,
        })
    }

    #[inline]
    fn add_row(&mut self, row: &Record) -> Result<()> {
        row.expect_width(self.header.width())?;
        self.select_build(row)?;
        self.check_commit(row)?;
        self.record_date(row);
        self.record_changed_files(row);

        let name = row.cell(self.columns.test);
        let verdict_cell = row.cell(self.columns.verdicts[0]);
        let verdict = self.columns.parse_verdict(row, &self.layout.map, self.verdict_of_one);
        if name.is_empty() || (verdict.is_err() && verdict_cell.is_empty()) {
            self.incomplete_row_count += 1;
            if !name.is_empty() {
                self.first_line_without_verdict.get_or_insert(row.line);
            }
            return Ok(());
        }

        let test = self.intern_test(name, row)?;
        self.detect_inversion(test, row.line);

        let mut verdict = verdict?;
        if let Some(adjust_verdict) = self.layout.adjust_verdict {
            let cells: Vec<&str> = self.extra_columns.iter().map(|&column| row.cell(column)).collect();
            verdict = adjust_verdict(verdict, &cells)?;
        }
        self.record_verdict_value(verdict, verdict_cell);
        if let Some(column) = self.columns.attempt {
            self.attempts
                .record_attempt(self.build_index, test as u32, row.cell(column), verdict);
        }

        let time = self.parse_duration(row, verdict)?;
        let build = &mut self.builds[self.build_index];
        build.runs.push(Run {
            test: test as u32,
            verdict,
            time,
        });
        for &column in &self.columns.features {
            build
                .features
                .values
                .push(parse_feature(row.cell(column), self.header.cell(column))?);
        }
        for &column in &self.columns.run_features {
            build
                .run_features
                .values
                .push(parse_feature(row.cell(column), self.header.cell(column))?);
        }
        Ok(())
    }

    /// Returns the index of the row's test, or of its namespace entry if the table has a namespace column.
    #[inline]
    fn intern_test(&mut self, name: &str, row: &Record) -> Result<usize> {
        let test = match self.columns.class.map_or("", |column| row.cell(column)) {
            "" => self.tests.get_or_insert(name, row.line)?,
            class => self.tests.get_or_insert(&format!("{class}.{name}"), row.line)?,
        };
        match self.columns.namespace {
            Some(column) => self.namespaces.intern(test, row.cell(column)),
            None => Ok(test),
        }
    }

    /// Sets `inversion_line` if `test` returns to an earlier build, and dates do not determine the order of the two.
    #[inline]
    fn detect_inversion(&mut self, test: usize, line: usize) {
        if test >= self.last_build_by_test.len() {
            self.last_build_by_test.resize(test + 1, 0);
        }
        let previous_build = std::mem::replace(&mut self.last_build_by_test[test], self.build_index as u32) as usize;
        if previous_build > self.build_index
            && self.inversion_line.is_none()
            && !self.have_different_dates(previous_build, self.build_index)
        {
            self.inversion_line = Some(line);
        }
    }

    /// Records how `verdict` was written, for the checks and warnings after the last row.
    #[inline]
    fn record_verdict_value(&mut self, verdict: Verdict, cell: &str) {
        if self.is_verdict_of_one_assumed && verdict == Verdict::Failed && keywords::parse_flag(cell).is_none() {
            self.is_verdict_of_one_assumed = false;
        }
        if verdict == Verdict::Passed
            && !self.layout.map.failing.is_empty()
            && !self.unlisted_passing_values.contains(cell)
        {
            self.unlisted_passing_values.insert(cell.to_owned());
        }
    }

    #[inline]
    fn parse_duration(&mut self, row: &Record, verdict: Verdict) -> Result<Option<Nanos>> {
        let unit = self.unit.with_row_override(row, self.columns.unit)?;
        match self.columns.duration {
            Some(column) if verdict != Verdict::Skipped => {
                let time = self
                    .number_parser
                    .parse_optional_time(row.cell(column), row.line, unit)?;
                self.untimed_count += usize::from(time.is_none());
                Ok(time)
            }
            _ => Ok(None),
        }
    }

    fn have_different_dates(&self, first_build: usize, second_build: usize) -> bool {
        let first_date = &self.date_cells[first_build];
        let second_date = &self.date_cells[second_build];
        first_date != second_date
            && dates::parse_timestamp(first_date).is_some()
            && dates::parse_timestamp(second_date).is_some()
    }

    /// Sets `build_index` to the build of `row`, which is added if it is new.
    #[inline]
    fn select_build(&mut self, row: &Record) -> Result<()> {
        let name = row.cell(self.columns.build);
        // Consecutive rows usually belong to the same build, which avoids a hash lookup.
        if self
            .builds
            .get(self.build_index)
            .is_some_and(|build| build.name == name)
        {
            return Ok(());
        }
        self.build_index = self.build_names.intern(name)? as usize;
        if self.build_index < self.builds.len() {
            return Ok(());
        }

        limits::check_count(self.build_index + 1, limits::MAX_ROWS, "builds")?;
        if keywords::is_missing_value(name) || keywords::is_total(name) {
            fail!("`{name}` is not a build name; name the build, or remove the row");
        }
        if keywords::is_rounded(name) {
            fail!(
                "a spreadsheet has rounded the build `{}`; export the column as text",
                format_excerpt(name)
            );
        }
        self.builds.push(Build {
            name: name.to_owned(),
            ..self.build_template.clone()
        });
        self.date_cells.push(String::new());
        self.commits.push(String::new());
        Ok(())
    }

    /// Fails if the current build has two commits, which means that the wrong column was selected as the build column.
    #[inline]
    fn check_commit(&mut self, row: &Record) -> Result<()> {
        let Some(column) = self.columns.commit else {
            return Ok(());
        };
        let commit = row.cell(column);
        let build_commit = &mut self.commits[self.build_index];
        if build_commit.is_empty() {
            commit.clone_into(build_commit);
        } else if !commit.is_empty() && build_commit != commit {
            let build_column = format_excerpt(self.header.cell(self.columns.build));
            let commit_column = format_excerpt(self.header.cell(column));
            let build_name = format_excerpt(row.cell(self.columns.build));
            let hint = "rename the column that identifies builds to `build`, and remove the other";
            fail!("`{build_column}` does not name builds, since `{build_name}` has several `{commit_column}`; {hint}");
        }
        Ok(())
    }

    /// Keeps the date of `row` if it is the earliest of the current build.
    #[inline]
    fn record_date(&mut self, row: &Record) {
        let date = self.columns.started.map_or("", |column| row.cell(column));
        if date.is_empty() {
            return;
        }
        let date = match self.columns.time_of_day.map_or("", |column| row.cell(column)) {
            "" => Cow::Borrowed(date),
            time => Cow::Owned(format!("{date} {time:0>5}")),
        };

        let earliest_date = &mut self.date_cells[self.build_index];
        if earliest_date.is_empty() || dates::is_earlier(&date, earliest_date) {
            *earliest_date = date.into_owned();
        }
    }

    /// Takes the changed files of the current build from the first row that lists any.
    #[inline]
    fn record_changed_files(&mut self, row: &Record) {
        let changed_files = &mut self.builds[self.build_index].changed_files;
        if let Some(column) = self.columns.changed_files
            && changed_files.is_empty()
        {
            let cell = row.cell(column);
            let separators: &[char] = if cell.contains(';') { &[';'] } else { &['|', ',', '\n'] };
            let files = cell.split(separators).map(str::trim).filter(|file| !file.is_empty());
            changed_files.extend(files.map(Arc::from));
        }
    }

    /// Validates the collected builds, sorts them, and merges repeated runs.
    fn finish(mut self, source: &Source) -> Result<ParsedHistory> {
        self.number_parser.check_unambiguous()?;
        self.attempts.mark_flaky(&mut self.builds);
        if self.columns.namespace.is_some() {
            self.tests = self.namespaces.resolve_tests(&self.tests, &mut self.builds, source)?;
        }
        if !self.request.uses_exact_names && !self.layout.uses_exact_names {
            self.tests.names.check_case(&self.tests.line_numbers)?;
        }
        reject_total_rows(&self.tests, &self.builds)?;
        self.check_verdict_conventions()?;

        // Build numbers take precedence over a date column that was found only by its content.
        if !self.columns.has_named_start_column
            && build_order::are_numbered(build_order::iter_build_names(&self.builds))
        {
            self.columns.started = None;
            self.columns.time_of_day = None;
            self.date_cells.fill(String::new());
        }
        let requested_order = self.request.build_order.or(self.layout.map.order);
        build_order::sort_table_builds(
            &mut self.builds,
            &self.date_cells,
            self.inversion_line,
            requested_order,
            source,
        )?;

        self.emit_warnings(source);
        let repeats = RepeatedEntries::from_options(self.request.options);
        ParsedHistory::new(self.tests, self.builds, repeats)?.sort_tests_by_first_build()
    }

    /// Fails if the verdicts suggest that 1, or an empty cell, means a pass in this table.
    fn check_verdict_conventions(&self) -> Result<()> {
        let mut runs = self.builds.iter().flat_map(|build| &build.runs);
        if self.is_verdict_of_one_assumed
            && 2 * runs.clone().filter(|run| run.is_failure()).count() > runs.clone().count()
        {
            let problem = "most verdicts are 1, which means a failure in a column named `verdict`";
            fail!(at self.header.line, "{problem}; {NUMERIC_VERDICT_HINT}");
        }
        if let Some(line) = self.first_line_without_verdict
            && runs.all(|run| run.verdict != Verdict::Passed)
        {
            fail!(at line, "the verdict is missing, and no row has a pass; write `pass` where a test passed");
        }
        Ok(())
    }

    fn emit_warnings(&self, source: &Source) {
        let unused_columns = self
            .columns
            .list_unused_columns(self.header.width())
            .filter(|column| !self.extra_columns.contains(column));
        let unused_names = unused_columns.map(|column| match self.header.cell(column) {
            "" => "(no name)",
            name => name,
        });
        source.warn_with_names("columns that are not used", unused_names);

        let nonstandard_values = self
            .unlisted_passing_values
            .iter()
            .filter(|value| *value != "0" && keywords::parse_verdict(value).is_none());
        source.warn_with_names("verdicts that count as passes", nonstandard_values);
        source.warn_with_count("skipped rows without a test or a verdict", self.incomplete_row_count);
        source.warn_with_count("runs whose time is unknown", self.untimed_count);
    }
}

/// Creates a feature table with the names of `columns` and no rows.
fn create_empty_features(header: &Record, columns: &[usize]) -> Features {
    Features {
        names: columns.iter().map(|&column| header.cell(column).to_owned()).collect(),
        values: Vec::new(),
    }
}

/// Parses a number or a boolean. A missing value is NaN.
fn parse_feature(cell: &str, column_name: &str) -> Result<f64> {
    if let Ok(value) = cell.parse() {
        Ok(value)
    } else if let Some(flag) = keywords::parse_flag(cell) {
        Ok(f64::from(flag))
    } else if cell.is_empty() || keywords::is_missing_value(cell) {
        Ok(f64::NAN)
    } else {
        fail!(
            "expected a number for the feature `{}`, found `{}`",
            format_excerpt(column_name),
            format_excerpt(cell)
        )
    }
}

/// Fails if a test is named like a total, and its times, if any, equal the sum over its build or the whole table.
fn reject_total_rows(tests: &NamedTests, builds: &[Build]) -> Result<()> {
    for (test, name) in (0..).zip(tests.names.iter()) {
        if keywords::is_total(name) && is_total_in_all_builds(test, name, builds) {
            let hint = "remove its rows, or rename it if it is a test";
            fail!(at tests.line_numbers[test as usize], "`{}` appears to be a total; {hint}", format_excerpt(name));
        }
    }
    Ok(())
}

/// Whether `test` has at least one run, and is consistent with being a total in every build that lists it.
fn is_total_in_all_builds(test: u32, name: &str, builds: &[Build]) -> bool {
    let table_time = builds.iter().map(|build| sum_other_times(build, test)).sum();
    let mut has_run = false;
    for build in builds {
        let Some(run) = build.runs.iter().find(|run| run.test == test) else {
            continue;
        };
        let is_total = match run.time {
            Some(time) => {
                is_approximately_equal(time, sum_other_times(build, test)) || is_approximately_equal(time, table_time)
            }
            // Without a time only the name is evidence, and `sum` is a plausible test name.
            None => keywords::normalize_column_name(name) != "sum",
        };
        if !is_total {
            return false;
        }
        has_run = true;
    }
    has_run
}

fn sum_other_times(build: &Build, excluded_test: u32) -> Nanos {
    build
        .runs
        .iter()
        .filter(|run| run.test != excluded_test)
        .filter_map(|run| run.time)
        .sum()
}
