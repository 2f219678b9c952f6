//! User options that resolve ambiguities in a CI history.

use serde::Deserialize;

/// Options that determine what counts as a test in a CI history.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct HistoryOptions {
    /// Treat an unnamed column as a test, as Ling et al. did. By default it is skipped with a warning.
    pub keep_unnamed_columns: bool,
    /// Treat repeated runs of a test in one build as separate tests, named `NAME (run 2)` and so on. By default they
    /// are merged into one run.
    pub separate_repeats: bool,
}

/// The chronological order of the builds in a history.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum BuildOrder {
    /// The table lists the oldest build first.
    OldestFirst,
    /// The table lists the newest build first.
    NewestFirst,
    /// The build names ascend in natural order, which compares numbers by value.
    ByName,
}

impl BuildOrder {
    /// Each order with its name in `--format builds=`.
    pub(crate) const NAMED: [(&str, Self); 3] = [
        ("oldest-first", Self::OldestFirst),
        ("newest-first", Self::NewestFirst),
        ("by-name", Self::ByName),
    ];
}

/// The column names of a history table with one row per test run: the `[columns]` of an experiment file.
///
/// An unspecified column is looked up by its default names.
#[derive(Clone, Debug, Default, PartialEq, Eq, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct ColumnMap {
    /// The column of build names.
    pub build: Option<String>,
    /// The column of test names.
    pub test: Option<String>,
    /// The column of verdicts.
    pub verdict: Option<String>,
    /// The verdict values that mean failure. If set, any value that is neither listed nor a standard verdict is a pass.
    pub failing: Vec<String>,
    /// The verdicts of tests that passed on retry.
    pub flaky: Vec<String>,
    /// The verdicts of tests that did not run.
    pub skipped: Vec<String>,
    /// Columns of failure counts, used instead of a verdict column.
    pub failure_counts: Vec<String>,
    /// The column of test durations.
    pub duration: Option<String>,
    /// The default unit of durations, such as `ms`.
    pub unit: Option<String>,
    /// The column with the start time of the build or run.
    pub started: Option<String>,
    /// The order of the builds, which overrides their dates and numbers.
    pub order: Option<BuildOrder>,
    /// The column of the build's changed files.
    pub changed_files: Option<String>,
    /// Numeric columns whose values were known before the build.
    pub features: Vec<String>,
    /// Numeric columns whose values are known only after the run.
    pub run_features: Vec<String>,
}
