//! Runs the tests on the original, uninstrumented build. The runs give each test's expected result and its time, and
//! show whether the result is deterministic.

use std::path::Path;
use std::time::Duration;

use priolab_model::Seed;
use rand::seq::SliceRandom;

use crate::collect::times::{Round, Times};
use crate::error::Result;
use crate::input::config::Config;
use crate::run::pool::{Concurrency, WorkerPool};
use crate::run::worker::{LaunchOptions, TestRun};

/// The relative standard error from which times are reported as noisy.
const NOISE_THRESHOLD: f64 = 0.05;

/// The threshold for a SIR package. Its tests' times differ by only a few percent, so more noise than this changes the
/// outcome of comparisons that use them.
const PACKAGE_NOISE_THRESHOLD: f64 = 0.01;

/// While the times of a package are noisy, timing continues for up to this multiple of `repeats` rounds.
const MAX_ROUNDS_FACTOR: usize = 8;

/// The observations of each test on the original program. The vectors are indexed by test.
pub struct OriginalRuns<'a> {
    pub program: &'a Path,
    /// The reference for all later runs. Empty before the first round.
    pub first_runs: Vec<TestRun>,
    /// Whether a later run gave another result than the first.
    pub is_nondeterministic: Vec<bool>,
    /// Whether the test exits normally on this build, but not on an instrumented one.
    pub fails_only_when_instrumented: Vec<bool>,
    rounds: Vec<Round>,
}

impl<'a> OriginalRuns<'a> {
    pub fn new(program: &'a Path, first_runs: Vec<TestRun>) -> Self {
        let first_round = first_runs.iter().map(|run| run.time).enumerate().collect();
        Self {
            program,
            is_nondeterministic: vec![false; first_runs.len()],
            fails_only_when_instrumented: vec![false; first_runs.len()],
            first_runs,
            rounds: vec![first_round],
        }
    }

    /// Runs each test once on `program`.
    pub fn run_first_round(pool: &mut WorkerPool, program: &'a Path) -> Result<Self> {
        let runs = Self::new(program, Vec::new()).run_round(pool, 1)?;
        Ok(Self::new(program, runs.into_iter().map(|(_, run)| run).collect()))
    }

    /// Runs the timing rounds after the first. Call it after the other stages, to detect clock-dependent results.
    pub fn run_remaining_rounds(&mut self, pool: &mut WorkerPool) -> Result<()> {
        let config = pool.harness.config;
        let repeat_count = config.settings.repeats;
        let max_round_count = if config.is_package() {
            repeat_count * MAX_ROUNDS_FACTOR
        } else {
            repeat_count
        };
        for round in 2..=max_round_count {
            if round > repeat_count && !self.has_noisy_times(config) {
                break;
            }
            let mut times = Round::new();
            for (test, run) in self.run_round(pool, round)? {
                self.compare_run(test, run);
                times.push((test, run.time));
            }
            self.rounds.push(times);
        }
        Ok(())
    }

    /// Runs each test whose first run reached no limit, and returns the tests and runs in execution order. `round`
    /// counts from 1.
    fn run_round(&self, pool: &mut WorkerPool, round: usize) -> Result<Vec<(usize, TestRun)>> {
        let harness = pool.harness;
        // Times are comparable only if all of them include the startup of a shell, or none does.
        let force_shell = harness.tests.iter().any(|test| test.simple_command.is_none());
        let launch = LaunchOptions {
            force_shell,
            is_timed: true,
            must_start: round == 1,
            ..harness.make_launch_options(self.program, Duration::ZERO)
        };
        let repeat_count = harness.config.settings.repeats;
        let concurrency = if repeat_count > 0 {
            Concurrency::Serial
        } else {
            Concurrency::Parallel
        };
        let stage = if repeat_count == 0 {
            "expected results".to_owned()
        } else if round > repeat_count {
            format!("times, round {round}, since they still vary")
        } else {
            format!("times, round {round} of {repeat_count}")
        };

        // Adjacent tests are similar, so shuffling keeps a temporary slowdown from biasing a whole group of them.
        let mut order = Vec::from_iter(0..harness.tests.len());
        if round > 1 {
            order.shuffle(&mut Seed::new(round as u64).rng());
        }
        let runs = pool.run_stage(&stage, order.len(), concurrency, |worker, position| {
            let test = order[position];
            if self
                .first_runs
                .get(test)
                .is_some_and(|run| run.termination.reached_limit())
            {
                return Ok(None);
            }
            worker.run_test(test, &launch).map(Some)
        })?;
        Ok(order
            .into_iter()
            .zip(runs)
            .filter_map(|(test, run)| Some((test, run?)))
            .collect())
    }

    /// Records whether the instrumentation kept `test` from exiting normally.
    pub fn record_instrumented_run(&mut self, test: usize, run: TestRun) {
        self.fails_only_when_instrumented[test] |=
            self.first_runs[test].has_exited_normally() && !run.has_exited_normally();
    }

    /// Marks `test` as nondeterministic if `run`, which used the original sources, differs from its first run.
    pub fn compare_run(&mut self, test: usize, run: TestRun) {
        let first_run = self.first_runs[test];
        self.is_nondeterministic[test] |= !first_run.termination.reached_limit() && !run.has_same_result(first_run);
    }

    /// Whether `test` has a deterministic result within the limits, so that another result indicates a fault.
    pub fn is_reliable(&self, test: usize) -> bool {
        !self.is_nondeterministic[test] && !self.first_runs[test].termination.reached_limit()
    }

    pub fn round_count(&self) -> usize {
        self.rounds.len()
    }

    pub fn estimate_times(&self) -> Times {
        Times::from_rounds(self.first_runs.len(), &self.rounds)
    }

    pub fn has_noisy_times(&self, config: &Config) -> bool {
        let threshold = if config.is_package() {
            PACKAGE_NOISE_THRESHOLD
        } else {
            NOISE_THRESHOLD
        };
        self.estimate_times().relative_standard_error() >= threshold
    }
}
