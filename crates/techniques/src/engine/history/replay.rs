//! Replays a technique on a CI history, and scores each build.

use priolab_model::{BitSet, Budget, BudgetLimit, Nanos, Seed};

use super::build_driver::BuildDriver;
use super::prepared::{PreparedBuild, PreparedHistory};
use super::rules::{FaultMapping, VerdictVisibility};
use crate::engine::order::Order;
use crate::engine::prioritizer::Prioritizer;
use crate::engine::replay::{Replay, ReplayError, ReplayScores};
use crate::engine::sessions::SessionRules;
use crate::engine::steps::{SelectedOrder, StepOptions};
use crate::metrics::{BuildOutcome, Hit, Outcome, Scope, SessionDetails};
use crate::{Failure, FaultAccess, KnownFaults, Suite};

impl Replay<'_> {
    /// Replays a history once and appends its scores to `results`, which has one element per budget.
    ///
    /// # Panics
    /// If the subject has releases, and [`Replay::coverage`] is present but lacks theirs.
    pub fn run_history(
        &self,
        history: &PreparedHistory,
        repetition: usize,
        seed: Seed,
        results: &mut [ReplayScores],
    ) -> Result<(), ReplayError> {
        if !history.subject.releases.is_empty() {
            return self.run_releases(history, repetition, seed, results);
        }

        let suite = self.create_suite(repetition, &history.all_tests, seed);
        for (&budget, result) in self.budgets.iter().zip(results) {
            result.scores.resize(self.metrics.len(), Vec::new());
            let mut replay = HistoryReplay::new(self, history, suite, budget);
            for (session, build) in history.builds.iter().enumerate() {
                replay
                    .replay_build(session, build, result)
                    .map_err(|failure| ReplayError { session, failure })?;
            }
            result.timing += replay.driver.prioritizer.timing();
        }
        Ok(())
    }
}

/// The state of one replay of a history under one budget.
pub(super) struct HistoryReplay<'a> {
    replay: &'a Replay<'a>,
    history: &'a PreparedHistory<'a>,
    budget: Budget,
    pub driver: BuildDriver<'a>,
    /// The tests that failed in the current build.
    failed: BitSet,
    /// The subset of `failed` that is scored.
    scored: BitSet,
    /// The ordered tests that were not selected to run.
    pub unselected: BitSet,
    /// The index of the last replayed build, which lists all members of `failed`, `scored` and `unselected`.
    last_build_index: Option<usize>,
    /// The actual durations of the current build's tests.
    times: Vec<Nanos>,
}

impl<'a> HistoryReplay<'a> {
    pub fn new(replay: &'a Replay, history: &'a PreparedHistory, suite: Suite<'a>, budget: Budget) -> Self {
        let rules = replay.get_session_rules();
        let rules = SessionRules {
            is_timed: rules.is_timed && history.has_times,
            needs_whole_order: rules.needs_whole_order || replay.keeps_orders,
            ..rules
        };
        let prioritizer = Prioritizer::start(replay.recipe, suite, replay.measures_time);
        Self {
            replay,
            history,
            budget,
            driver: BuildDriver::new(history.subject, suite.pool_ids, prioritizer, rules),
            failed: BitSet::new(suite.len()),
            scored: BitSet::new(suite.len()),
            unselected: BitSet::new(suite.len()),
            last_build_index: None,
            times: vec![0; suite.len()],
        }
    }

    /// Advances the technique past a build that an earlier instance ordered, in which `hidden_tests` did not run.
    pub fn restore_build(&mut self, build_index: usize, hidden_tests: &BitSet) -> Result<(), Failure> {
        let build = &self.history.builds[build_index];
        if build_index == self.history.warm_up_count {
            self.driver.train(&self.history.training_histories)?;
        }
        self.driver.skip_ordering(build.build, &build.listed)?;
        self.driver.finish_build(build.build, &build.listed, |run| {
            !hidden_tests.contains(run.test as usize)
        })
    }

    pub fn replay_build(
        &mut self,
        build_index: usize,
        build: &PreparedBuild,
        result: &mut ReplayScores,
    ) -> Result<(), Failure> {
        let Self { replay, history, .. } = *self;
        replay.check_cancelled()?;
        if build_index == history.warm_up_count {
            self.driver.train(&history.training_histories)?;
        }
        for scores in &mut result.scores {
            scores.push(f64::NAN);
        }
        if let Some(last_index) = self.last_build_index.replace(build_index) {
            for set in [&mut self.failed, &mut self.scored, &mut self.unselected] {
                set.clear_within(&history.builds[last_index].listed);
            }
        }
        if build_index < history.warm_up_count || build.ordered().is_empty() {
            self.driver.skip_ordering(build.build, &build.listed)?;
        } else {
            let choice = self.choose_tests(build)?;
            result
                .solution_qualities
                .extend(self.driver.prioritizer.solution_quality());
            if history.rules.learn == VerdictVisibility::Budget {
                self.unselected.insert_tests(build.ordered());
                for &test in &choice.order[..choice.selected_count] {
                    self.unselected.remove(test as usize);
                }
            }
            if replay.keeps_orders {
                result.orders.push((build_index, choice.clone()));
            }
            if history.is_large_enough(build) {
                self.score_build(build_index, build, choice, &mut result.scores);
            }
        }
        self.driver.finish_build(build.build, &build.listed, |run| {
            !self.unselected.contains(run.test as usize)
        })
    }

    fn get_limit_function(&self) -> impl Fn(usize, Nanos) -> BudgetLimit + use<> {
        let budget = self.budget;
        let unit = self.replay.unit;
        move |test_count, time| budget.to_limit(unit, test_count, time)
    }

    fn choose_tests(&mut self, build: &PreparedBuild) -> Result<SelectedOrder, Failure> {
        let replay = self.replay;
        let get_limit = self.get_limit_function();
        for run in build.build.runs.iter().filter(|run| run.is_failure()) {
            self.failed.insert(run.test as usize);
        }
        self.scored.insert_tests(&build.failing);

        let failing = &self.scored;
        let (matrix, faults) = match &build.release_faults {
            Some(release_faults) => (release_faults.matrix, &release_faults.scored),
            None => (&self.history.one_fault_per_test, failing),
        };
        let known_faults = KnownFaults {
            matrix,
            faults,
            failing,
        };
        // If all tests run, the order after the last failure affects only the metrics with `Scope::EveryBuild`.
        let needs_all_steps = !replay.recipe.is_reorder_stateless
            || replay.keeps_orders
            || self.budget != Budget::FULL
            || replay.metrics.iter().any(|metric| metric.scope == Scope::EveryBuild);
        let steps = StepOptions {
            skips_oversized: true,
            failing: Some(&self.failed),
            until: (!needs_all_steps).then_some(failing),
        };
        let known_faults = (replay.recipe.fault_access == FaultAccess::Faults).then_some(known_faults);
        self.driver
            .choose_tests(build.build, build.ordered(), get_limit, known_faults, steps)
    }

    fn score_build(
        &mut self,
        index: usize,
        build: &PreparedBuild,
        SelectedOrder { order, selected_count }: SelectedOrder,
        scores: &mut [Vec<f64>],
    ) {
        let Self { replay, history, .. } = *self;
        for run in &build.build.runs {
            self.times[run.test as usize] = run.time.unwrap_or(self.driver.estimates()[run.test as usize]);
        }
        let total_time = build.ordered().iter().map(|&test| self.times[test as usize]).sum();
        let Order {
            tests: order,
            end_times: ends,
        } = Order::new(order, history.has_times.then_some(&self.times));
        // Selection used estimated times. A test that actually ends after the time limit does not count as run.
        let run_count = match self.get_limit_function()(build.ordered().len(), total_time) {
            BudgetLimit::Time(limit) if history.has_times => {
                ends[..selected_count].partition_point(|&end| end <= limit)
            }
            _ => selected_count,
        };
        let failing_positions: Vec<usize> = (0..order.len())
            .filter(|&index| self.scored.contains(order[index] as usize))
            .collect();
        let (fault_count, hits) = match (history.rules.faults, &build.release_faults) {
            (FaultMapping::PerBuild, _) => (
                build.failing.len().min(1),
                failing_positions.iter().take(1).map(create_single_hit).collect(),
            ),
            (FaultMapping::PerTest, None) => (
                build.failing.len(),
                failing_positions.iter().map(create_single_hit).collect(),
            ),
            (FaultMapping::PerTest, Some(release_faults)) => (
                release_faults.scored.count(),
                release_faults.find_hits(&order, &failing_positions),
            ),
        };
        let outcome = Outcome {
            test_count: build.ordered().len(),
            run_count,
            hits: &hits,
            suite_target_count: fault_count,
            suite_target_weight: fault_count as f64,
            pool_target_count: fault_count,
            ends: &ends,
            total_time,
            details: Some(SessionDetails {
                index,
                order: &order,
                pool_ids: &history.all_tests,
                faults: KnownFaults {
                    matrix: &history.one_fault_per_test,
                    faults: &self.scored,
                    failing: &self.scored,
                },
            }),
            build: Some(BuildOutcome {
                failing_positions: &failing_positions,
                selected_count,
            }),
        };
        for (metric, scores) in replay.metrics.iter().zip(scores) {
            if (fault_count > 0 || metric.scope == Scope::EveryBuild) && (history.has_times || !metric.needs_times) {
                *scores.last_mut().expect("`replay_build` pushed a placeholder score") =
                    (metric.score)(&outcome).unwrap_or(f64::NAN);
            }
        }
    }
}

fn create_single_hit(&position: &usize) -> Hit {
    Hit {
        position,
        count: 1,
        weight: 1.0,
    }
}
