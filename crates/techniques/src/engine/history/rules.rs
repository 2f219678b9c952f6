//! The `[history]` table of an experiment: how a CI history is replayed and scored.

use serde::{Deserialize, Serialize};

/// The replay and scoring rules. The defaults replay every build as it was recorded.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct HistoryRules {
    /// The initial builds, whose verdicts are all revealed and which are not scored.
    pub warm_up: WarmUp,
    /// Which of a build's tests are ordered and scored.
    pub tests: OrderedTests,
    /// Which verdicts a technique observes.
    pub learn: VerdictVisibility,
    /// What counts as one fault.
    pub faults: FaultMapping,
    /// Failures that are scored as passes. Techniques still observe them as failures.
    pub ignore: Vec<IgnoredFailure>,
    /// A build with fewer tests to order is not scored.
    pub min_tests: usize,
    /// How the loader treats a column without a name.
    pub nameless: UnnamedColumnPolicy,
    /// How the loader treats repeated runs of a test within a build.
    pub repeats: RepeatedRunPolicy,
    /// Subjects whose whole histories techniques may train on. A subject never trains on itself.
    pub train_on: Vec<String>,
}

/// The length of the warm-up period.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(try_from = "toml::Value", into = "toml::Value")]
pub enum WarmUp {
    /// A number of builds.
    Builds(usize),
    /// A percentage of the builds, rounded up.
    Percent(f64),
}

impl WarmUp {
    /// Returns the number of warm-up builds in a history of `build_count` builds.
    pub fn count_builds(self, build_count: usize) -> usize {
        match self {
            Self::Builds(count) => count.min(build_count),
            Self::Percent(percent) => (build_count as f64 * percent / 100.0).ceil() as usize,
        }
    }
}

impl Default for WarmUp {
    fn default() -> Self {
        Self::Builds(0)
    }
}

impl TryFrom<toml::Value> for WarmUp {
    type Error = &'static str;

    fn try_from(value: toml::Value) -> Result<Self, Self::Error> {
        let builds = value
            .as_integer()
            .and_then(|count| count.try_into().ok())
            .map(Self::Builds);
        let percent = value
            .as_str()
            .and_then(|text| text.trim().strip_suffix('%')?.trim().parse().ok());
        let valid_percent = percent
            .filter(|percent| (0.0..100.0).contains(percent))
            .map(Self::Percent);
        builds
            .or(valid_percent)
            .ok_or("`warm_up` must be a number of builds, or a percentage below 100% in quotes, such as \"75%\"")
    }
}

impl From<WarmUp> for toml::Value {
    fn from(warm_up: WarmUp) -> Self {
        match warm_up {
            WarmUp::Builds(count) => (count as i64).into(),
            WarmUp::Percent(percent) => format!("{percent}%").into(),
        }
    }
}

/// Which of a build's tests are ordered.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum OrderedTests {
    /// All tests that ran in the build.
    #[default]
    Listed,
    /// Only those that failed in an earlier build. The verdicts of the others are still revealed.
    FailedBefore,
}

/// Which verdicts a technique observes.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum VerdictVisibility {
    /// Only those of the tests that it selected to run.
    #[default]
    Budget,
    /// All verdicts, as if the whole suite ran afterwards.
    All,
}

/// The mapping from failures to faults. A history does not record the cause of a failure.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum FaultMapping {
    /// Each failing test detects a distinct fault.
    #[default]
    PerTest,
    /// All failing tests of a build detect the same fault.
    PerBuild,
}

/// A category of failure that is excluded from scoring.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum IgnoredFailure {
    /// A test's first failure.
    First,
    /// Any failure after a test's first, so that only first failures are scored.
    Repeated,
    /// A failure between two passing runs of the test.
    Flaky,
    /// Any failure of a test that fails in more than half of its runs.
    Frequent,
}

/// How the loader treats a column without a name.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum UnnamedColumnPolicy {
    /// The column is ignored.
    #[default]
    LeaveOut,
    /// The column is loaded as a test.
    Keep,
}

/// How the loader treats a test that runs more than once in a build.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum RepeatedRunPolicy {
    /// The runs are merged into one.
    #[default]
    Merge,
    /// Each additional run becomes a separate test.
    Apart,
}
