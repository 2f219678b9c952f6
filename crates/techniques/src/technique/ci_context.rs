//! Read-only views of test names and CI build metadata for techniques.
//!
//! The views keep the underlying build private, so that a technique cannot read verdicts or durations early.

use std::sync::Arc;

use priolab_model::{BitSet, Build, Nanos, Run, Subject};

/// The tests' names, if the subject has any. Tests that first appear in a later build are hidden.
#[derive(Clone, Copy, Debug, Default)]
pub struct TestNames<'a> {
    pub(crate) pool_ids: &'a [u32],
    pub(crate) names: &'a [String],
}

impl<'a> TestNames<'a> {
    /// Returns the name of `test`, or `None` if it is unnamed or hidden.
    pub fn get(&self, test: u32) -> Option<&'a str> {
        Some(self.names.get(*self.pool_ids.get(test as usize)? as usize)?)
    }
}

/// The metadata that a CI server has about a build before it starts.
#[derive(Clone, Copy, Debug)]
pub struct UpcomingBuild<'a> {
    pub(crate) build: &'a Build,
    /// Each test's index among the build's runs. The entry of a test that is not in the build is stale.
    pub(crate) run_indices: &'a [u32],
}

impl<'a> UpcomingBuild<'a> {
    /// The build's number, commit or report name.
    pub fn name(&self) -> &'a str {
        &self.build.name
    }

    /// The start time, in milliseconds since the Unix epoch.
    pub fn started(&self) -> Option<i64> {
        self.build.started
    }

    /// The changed files. Empty if the history does not record them.
    pub fn changed_files(&self) -> &'a [Arc<str>] {
        &self.build.changed_files
    }

    /// The names of the per-test features.
    pub fn feature_names(&self) -> &'a [String] {
        &self.build.features.names
    }

    /// The feature values of `test`, if the build lists it. NaN marks a missing value.
    pub fn features(&self, test: u32) -> Option<&'a [f64]> {
        let (index, _) = self.find_run(test)?;
        Some(self.build.features.row(index))
    }

    fn find_run(&self, test: u32) -> Option<(usize, &'a Run)> {
        let index = *self.run_indices.get(test as usize)? as usize;
        let run = self.build.runs.get(index)?;
        (run.test == test).then_some((index, run))
    }
}

/// The data of a finished build, restricted to the tests that ran.
#[derive(Clone, Copy, Debug)]
pub struct FinishedBuild<'a> {
    pub(crate) build: UpcomingBuild<'a>,
    pub(crate) ran: &'a BitSet,
}

impl<'a> FinishedBuild<'a> {
    /// The duration of `test`, if it ran and was timed.
    pub fn time(&self, test: u32) -> Option<Nanos> {
        let (_, run) = self.find_run(test)?;
        run.time
    }

    /// The names of the per-run features.
    pub fn feature_names(&self) -> &'a [String] {
        &self.build.build.run_features.names
    }

    /// The feature values of the run of `test`.
    pub fn features(&self, test: u32) -> Option<&'a [f64]> {
        let (index, _) = self.find_run(test)?;
        Some(self.build.build.run_features.row(index))
    }

    fn find_run(&self, test: u32) -> Option<(usize, &'a Run)> {
        if self.ran.contains(test as usize) {
            self.build.find_run(test)
        } else {
            None
        }
    }
}

/// Training data: a subject's warm-up builds, or the whole history of another subject.
#[derive(Clone, Copy, Debug)]
pub struct TrainingHistory<'a> {
    /// The subject's name.
    pub subject: &'a str,
    /// The test names, indexed by [`Run::test`]. Empty if the subject has none.
    pub test_names: &'a [String],
    /// The builds, oldest first.
    pub builds: &'a [Build],
}

impl<'a> TrainingHistory<'a> {
    /// Returns the whole history of `subject`.
    pub fn from_subject(subject: &'a Subject) -> Self {
        Self {
            subject: &subject.name,
            test_names: subject.test_names.as_deref().unwrap_or_default(),
            builds: subject.builds.as_deref().unwrap_or_default(),
        }
    }
}
