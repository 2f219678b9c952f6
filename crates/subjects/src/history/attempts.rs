//! Detects flaky tests in a history table that has a column of attempt numbers.

use foldhash::HashMap;
use priolab_model::{Build, Verdict};

use crate::io::text;

/// One attempt at a test. The derived order puts later attempts last, and a failure after a pass of the same number.
#[derive(Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord)]
struct Attempt {
    number: usize,
    is_failure: bool,
}

/// The last attempt of each test in each build.
#[derive(Default)]
pub struct Attempts {
    /// Keyed by build index and test index.
    last_attempts: HashMap<(usize, u32), Attempt>,
}

impl Attempts {
    /// Records a run. `attempt_cell` is its attempt number; any other text counts as 0.
    pub fn record_attempt(&mut self, build_index: usize, test: u32, attempt_cell: &str, verdict: Verdict) {
        if verdict == Verdict::Skipped {
            return;
        }
        let attempt = Attempt {
            number: text::parse_integer(attempt_cell).unwrap_or(0),
            is_failure: verdict == Verdict::Failed,
        };
        let last_attempt = self.last_attempts.entry((build_index, test)).or_default();
        *last_attempt = attempt.max(*last_attempt);
    }

    /// Changes a failure to flaky if the last attempt of that test in the same build did not fail.
    pub fn mark_flaky(&self, builds: &mut [Build]) {
        if self.last_attempts.is_empty() {
            return;
        }
        for (build_index, build) in builds.iter_mut().enumerate() {
            for run in &mut build.runs {
                if run.is_failure()
                    && let Some(last_attempt) = self.last_attempts.get(&(build_index, run.test))
                    && !last_attempt.is_failure
                {
                    run.verdict = Verdict::Flaky;
                }
            }
        }
    }
}
