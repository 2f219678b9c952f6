//! The builds and test runs that a continuous-integration (CI) server recorded.

use std::hash::{Hash, Hasher};
use std::sync::Arc;

use crate::Nanos;

/// One build of a CI history, which is replayed as one session.
#[derive(Clone, Debug, Default, PartialEq, Hash)]
pub struct Build {
    /// The build's number, commit or report name.
    pub name: String,
    /// The start time in milliseconds since the Unix epoch. A time without an offset is interpreted as UTC.
    pub started: Option<i64>,
    /// The files that changed in this build; empty if the history does not record them.
    pub changed_files: Vec<Arc<str>>,
    /// One run per test, in order of first occurrence, including skipped tests.
    pub runs: Vec<Run>,
    /// Features of each run's test that were known before the build started.
    pub features: Features,
    /// Features of each run itself, which a technique may see only after the build.
    pub run_features: Features,
}

/// The execution of one test in one build.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Run {
    /// The test's index in the subject's pool.
    pub test: u32,
    /// The outcome.
    pub verdict: Verdict,
    /// The duration. `None` if it is unknown or the test was skipped.
    pub time: Option<Nanos>,
}

/// The outcome of a test run. The variants are ordered from least to most severe.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Verdict {
    /// The runner listed the test and did not run it.
    Skipped,
    /// The test passed at the first attempt.
    Passed,
    /// The test failed, and then passed on retry. This does not count as a failure.
    Flaky,
    /// The test failed, or ended in an error.
    Failed,
}

impl Run {
    /// Whether the test failed, and did not pass on retry.
    #[inline]
    pub fn is_failure(&self) -> bool {
        self.verdict == Verdict::Failed
    }

    /// Whether the test was not skipped.
    #[inline]
    pub fn was_executed(&self) -> bool {
        self.verdict != Verdict::Skipped
    }
}

/// A table of numeric features with one row per run of a build. All builds of a history have the same feature names.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Features {
    /// The name of each feature.
    pub names: Arc<[String]>,
    /// The values in row-major order, with rows in the order of [`Build::runs`]. NaN means unknown.
    pub values: Vec<f64>,
}

impl Features {
    /// Returns the feature values of the run at index `run` of [`Build::runs`].
    pub fn row(&self, run: usize) -> &[f64] {
        &self.values[run * self.names.len()..][..self.names.len()]
    }
}

impl Hash for Features {
    fn hash<H: Hasher>(&self, state: &mut H) {
        self.names.hash(state);
        for value in &self.values {
            value.to_bits().hash(state);
        }
    }
}
