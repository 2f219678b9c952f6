//! Tracks the deferred updates of VC's idle tests, so that a long history of small builds takes linear time.
//!
//! If absent tests count as idle, every build updates the whole pool. But Eq. 7 divides the previous priority by the
//! session number, so an idle test's priority depends only on its counts and on the last few sessions. A test therefore
//! needs an update only when it runs or is ranked, and then only for those sessions.

use std::ops::Range;

use crate::{Session, Verdicts};

/// A build is sparse if it lists the whole pool, and at most one in `MIN_TESTS_PER_RUN` tests ran.
const MIN_TESTS_PER_RUN: usize = 256;
/// The number of unranked sparse builds that starts deferral. Their updates cost as much as ending deferral.
const MIN_SPARSE_BUILDS: usize = 64;
/// A priority is negligible once it has been divided by 2^`NEGLIGIBLE_EXPONENT`.
const NEGLIGIBLE_EXPONENT: usize = 100;

#[derive(Default)]
pub struct Deferral {
    /// The indices of the consecutive sparse builds since the last ranking.
    sparse_builds: Range<usize>,
    /// For each test, the index of the first session whose update it lacks. Empty unless updates are deferred.
    pub first_pending: Vec<usize>,
}

impl Deferral {
    /// Returns the tests that ran, in ascending order, if `session` extends the sequence of sparse builds.
    pub fn find_sparse_runs<'a>(&self, session: &Session, verdicts: &Verdicts<'a>) -> Option<&'a [u32]> {
        let is_consecutive = self.sparse_builds.is_empty() || self.sparse_builds.end == session.index;
        let executed_tests = verdicts.ran_list?;
        let is_sparse = session.lists_whole_suite && executed_tests.len() * MIN_TESTS_PER_RUN <= session.tests.len();
        (session.build.is_some() && is_sparse && is_consecutive).then_some(executed_tests)
    }

    /// Whether the updates of idle tests are being deferred.
    pub fn is_active(&self) -> bool {
        !self.first_pending.is_empty()
    }

    /// Records a sparse build after its update, which included at least `executed_tests`.
    pub fn record_sparse_build(&mut self, session: &Session, executed_tests: &[u32]) {
        if self.sparse_builds.is_empty() {
            self.sparse_builds.start = session.index;
        }
        self.sparse_builds.end = session.index + 1;
        if self.is_active() {
            for &test in executed_tests {
                self.first_pending[test as usize] = self.sparse_builds.end;
            }
        } else if self.sparse_builds.len() >= MIN_SPARSE_BUILDS {
            self.first_pending = vec![self.sparse_builds.end; session.tests.len()];
        }
    }

    /// Returns the latest sessions, which suffice to determine an idle test's priority. Deferral must be active.
    pub fn get_relevant_sessions(&self) -> Range<usize> {
        // Each session of the history's second half divides the priority by at least `end / 2`.
        let end = self.sparse_builds.end;
        end - NEGLIGIBLE_EXPONENT.div_ceil((end / 2).ilog2() as usize)..end
    }
}
