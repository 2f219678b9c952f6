//! Drives one technique through the builds of a CI history, and controls which data it sees before and after each
//! build.

use priolab_model::{BitSet, BudgetLimit, BudgetUnit, Build, Nanos, Run, Subject};

use super::time_estimates::TimeEstimates;
use crate::engine::prioritizer::Prioritizer;
use crate::engine::sessions::{SessionRules, sum_times};
use crate::engine::steps::{SelectedOrder, StepOptions};
use crate::{Failure, FinishedBuild, KnownFaults, Session, TestNames, TrainingHistory, UpcomingBuild, Verdicts};

/// A technique with its position in a history.
pub struct BuildDriver<'a> {
    pub prioritizer: Prioritizer<'a>,
    state: VisibleState<'a>,
    /// The verdicts of the latest finished build.
    ran: BitSet,
    failed: BitSet,
    /// The members of `ran`.
    ran_list: Vec<u32>,
}

/// The data that sessions expose. None of it comes from a later build.
struct VisibleState<'a> {
    subject: &'a Subject,
    all_tests: &'a [u32],
    rules: SessionRules,
    estimates: TimeEstimates,
    finished_build_count: usize,
    /// Tests are numbered by first appearance, so all tests below this index have been listed.
    known_test_count: usize,
    /// Each test's index among the runs of the current build.
    run_indices: Vec<u32>,
}

impl<'a> BuildDriver<'a> {
    /// `all_tests` must be the suite of `prioritizer`: the subject's whole pool, or that of one of its releases.
    pub fn new(subject: &'a Subject, all_tests: &'a [u32], prioritizer: Prioritizer<'a>, rules: SessionRules) -> Self {
        let state = VisibleState {
            subject,
            all_tests,
            rules,
            estimates: TimeEstimates::new(subject),
            finished_build_count: 0,
            known_test_count: 0,
            run_indices: vec![0; all_tests.len()],
        };
        Self {
            prioritizer,
            state,
            ran: BitSet::new(all_tests.len()),
            failed: BitSet::new(all_tests.len()),
            ran_list: Vec::new(),
        }
    }

    /// The estimated duration of each test.
    pub fn estimates(&self) -> &[Nanos] {
        self.state.estimates.times()
    }

    /// Orders `tests` with the technique, and selects those whose estimated times fit the budget.
    ///
    /// `get_limit` maps the count and total time of `tests` to the budget limit. While no time is known, a time
    /// budget selects all tests.
    pub fn choose_tests(
        &mut self,
        build: &Build,
        tests: &[u32],
        get_limit: impl Fn(usize, Nanos) -> BudgetLimit,
        known_faults: Option<KnownFaults>,
        steps: StepOptions,
    ) -> Result<SelectedOrder, Failure> {
        self.state.enter_build(build, tests);
        let has_estimates = self.state.estimates.impute_missing(tests);
        let total_time = sum_times(tests, Some(self.state.estimates.times()));
        let budget_limit = match get_limit(tests.len(), total_time) {
            BudgetLimit::Time(time) => BudgetLimit::Time(if has_estimates {
                time.min(total_time)
            } else {
                total_time
            }),
            tests => tests,
        };
        let session = Session {
            known_faults,
            budget_limit,
            ..self.state.create_session(build, tests)
        };
        self.prioritizer.choose_tests(&session, steps)
    }

    /// Replaces [`BuildDriver::choose_tests`] for a build whose order is not needed.
    pub fn skip_ordering(&mut self, build: &Build, tests: &[u32]) -> Result<(), Failure> {
        self.state.enter_build(build, tests);
        if self.state.rules.is_timed {
            // Impute only the build's tests: `tests` may be the whole pool, for each of very many builds.
            self.state
                .estimates
                .impute_missing(&Vec::from_iter(build.runs.iter().map(|run| run.test)));
        }
        if tests.is_empty() {
            Ok(())
        } else {
            self.prioritizer.skip_rank(&self.state.create_session(build, tests))
        }
    }

    /// Finishes a build whose candidates were `tests`, and reveals to the technique the runs that satisfy `is_visible`.
    pub fn finish_build(
        &mut self,
        build: &Build,
        tests: &[u32],
        is_visible: impl Fn(&Run) -> bool,
    ) -> Result<(), Failure> {
        let Self {
            prioritizer,
            state,
            ran,
            failed,
            ran_list,
        } = self;
        ran.clear_within(ran_list);
        failed.clear_within(ran_list);
        ran_list.clear();
        for run in build.runs.iter().filter(|run| run.was_executed() && is_visible(run)) {
            ran.insert(run.test as usize);
            ran_list.push(run.test);
            if run.is_failure() {
                failed.insert(run.test as usize);
            }
            state.estimates.record(run);
        }
        // If few tests of the pool ran, a sorted list is cheaper than a scan of the set.
        let is_sparse = ran_list.len() < ran.words().len();
        if is_sparse {
            ran_list.sort_unstable();
            ran_list.dedup();
        }
        state.reveal_tests(tests);
        if !tests.is_empty() {
            let finished = FinishedBuild {
                build: UpcomingBuild {
                    build,
                    run_indices: &state.run_indices,
                },
                ran,
            };
            let release = state.subject.releases.get(state.finished_build_count);
            let count_faults = match release.and_then(|release| release.faults.as_ref()) {
                Some(faults) if state.rules.reveals_fault_counts => Some(|test| faults.count_entries(test)),
                _ => None,
            };
            let verdicts = Verdicts {
                build: Some(finished),
                ran_list: is_sparse.then_some(ran_list),
                fault_counts: count_faults.as_ref().map(|count| count as _),
                ..Verdicts::new(ran, failed)
            };
            prioritizer.observe(&state.create_session(build, tests), &verdicts)?;
        }
        state.finished_build_count += 1;
        Ok(())
    }

    /// Trains the technique on the finished builds and on `training_histories`.
    pub fn train(&mut self, training_histories: &[TrainingHistory]) -> Result<(), Failure> {
        let VisibleState {
            subject,
            finished_build_count,
            known_test_count,
            ..
        } = self.state;
        let names = subject
            .test_names
            .as_deref()
            .map_or(&[][..], |names| &names[..known_test_count]);
        let builds = subject
            .builds
            .as_deref()
            .map(|builds| &builds[..finished_build_count])
            .filter(|builds| !builds.is_empty());
        let local_history = builds.map(|builds| TrainingHistory {
            subject: &subject.name,
            test_names: names,
            builds,
        });
        let histories: Vec<TrainingHistory> = training_histories.iter().copied().chain(local_history).collect();
        if histories.is_empty() {
            Ok(())
        } else {
            self.prioritizer.train(&histories)
        }
    }
}

impl VisibleState<'_> {
    fn enter_build(&mut self, build: &Build, tests: &[u32]) {
        for (index, run) in (0..).zip(&build.runs) {
            self.run_indices[run.test as usize] = index;
        }
        self.reveal_tests(tests);
    }

    fn reveal_tests(&mut self, tests: &[u32]) {
        self.known_test_count = self
            .known_test_count
            .max(tests.last().map_or(0, |&last| last as usize + 1));
    }

    /// Creates a session of `tests`, which must be sorted, with a budget that fits all runs of the build.
    fn create_session<'s>(&'s self, build: &'s Build, tests: &'s [u32]) -> Session<'s> {
        let names = self.subject.test_names.as_deref().unwrap_or_default();
        let times = self.rules.is_timed.then(|| self.estimates.times());
        let budget_limit = match times {
            Some(times) if self.rules.unit == BudgetUnit::Time => {
                BudgetLimit::Time(build.runs.iter().map(|run| times[run.test as usize]).sum())
            }
            _ => BudgetLimit::Tests(tests.len()),
        };
        Session {
            index: self.finished_build_count,
            lists_whole_suite: tests.len() == self.all_tests.len(),
            needs_whole_order: self.rules.needs_whole_order,
            test_names: TestNames {
                pool_ids: &self.all_tests[..self.known_test_count],
                names,
            },
            build: Some(UpcomingBuild {
                build,
                run_indices: &self.run_indices,
            }),
            ..Session::first(tests, times, budget_limit)
        }
    }
}
