//! Replays a technique on the releases of an evolving program, whose tests and coverage change between sessions.
//!
//! A technique receives its suite and its coverage when it starts. So each release starts a new instance with that
//! release's tests and coverage, and replays to it the verdicts that the earlier instances observed. This works for any
//! technique, and no instance ever holds data of a later release.

#[cfg(test)]
mod tests;

use priolab_model::{BitSet, Budget, Seed};

use super::prepared::PreparedHistory;
use super::replay::HistoryReplay;
use crate::Suite;
use crate::engine::replay::{Replay, ReplayError, ReplayScores};

impl Replay<'_> {
    /// Implements [`Replay::run_history`] for a subject with releases.
    pub(super) fn run_releases(
        &self,
        history: &PreparedHistory,
        repetition: usize,
        seed: Seed,
        results: &mut [ReplayScores],
    ) -> Result<(), ReplayError> {
        for (&budget, result) in self.budgets.iter().zip(results) {
            result.scores.resize(self.metrics.len(), Vec::new());
            let mut hidden_tests_by_release = Vec::new();
            for (index, release) in history.subject.releases.iter().enumerate() {
                let suite = Suite {
                    coverage: self.coverage.map(|coverage| &coverage.releases[index]),
                    ..self.create_suite(repetition, &history.all_tests[..release.tests], seed)
                };
                let hidden_tests = replay_release(self, history, suite, budget, &hidden_tests_by_release, result)?;
                hidden_tests_by_release.push(hidden_tests);
            }
        }
        Ok(())
    }
}

/// Orders and scores one release, and returns the tests whose verdicts the technique did not observe.
///
/// `earlier_hidden_tests` has that set for each earlier release.
fn replay_release(
    replay: &Replay,
    history: &PreparedHistory,
    suite: Suite,
    budget: Budget,
    earlier_hidden_tests: &[BitSet],
    result: &mut ReplayScores,
) -> Result<BitSet, ReplayError> {
    let session = earlier_hidden_tests.len();
    let add_session = |failure| ReplayError { session, failure };

    let mut state = HistoryReplay::new(replay, history, suite, budget);
    for (build_index, hidden_tests) in earlier_hidden_tests.iter().enumerate() {
        state.restore_build(build_index, hidden_tests).map_err(add_session)?;
    }
    state
        .replay_build(session, &history.builds[session], result)
        .map_err(add_session)?;
    result.timing += state.driver.prioritizer.timing();
    Ok(state.unselected)
}
