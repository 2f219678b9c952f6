//! Predicts each test's fraction of the next build's failures as a weighted sum of signals from the test's history.
//!
//! The weights are those of an additive Poisson model, updated after every build by one step of online EM: a failure is
//! credited to the signals in proportion to their contributions, and a weight is its credit divided by its exposure.

use priolab_model::BudgetLimit;

use super::constants::{BuildConstants, odds_to_probability};
use crate::{Failure, Ranking, Session, Suite, Technique, Verdicts};

const SIGNAL_COUNT: usize = 9;
type Signals = [f32; SIGNAL_COUNT];

/// The prior weights of four signals: being new, having few runs, idle builds and duration. They are not tuned, because
/// the tuning data (Ling et al.'s histories) lacks these signals.
const UNTUNED_PRIOR_WEIGHTS: [f32; 4] = [0.2, 0.02, 0.02, 0.02];
/// The decay factor per build of a signal's credit and exposure.
const DECAY: f32 = 0.998;
/// The smoothing factor of the exponential moving average of a test's duration.
const TIME_SMOOTHING: f32 = 0.2;

#[derive(Clone, Copy, Default)]
struct TestRecord {
    /// Moving averages of: the test's fraction of a build's failures (at two decay rates), its verdict, and its
    /// fraction of the new failures.
    smoothed: [f32; 4],
    failure_count: u32,
    run_count: u32,
    /// The builds since the last run that listed but did not run the test, minus
    /// [`FailureRateModel::full_build_count`].
    idle_build_count: i32,
    time: f32,
    has_last_run_failed: bool,
}

impl TestRecord {
    /// Returns the signals that are normalized by their sum over a build's tests.
    #[inline(always)]
    fn get_relative_signals(&self, full_build_count: i32) -> [f32; 3] {
        [
            1.0 / (self.run_count + 1) as f32,
            (self.idle_build_count + full_build_count + 1) as f32,
            self.time,
        ]
    }

    #[inline(always)]
    fn compute_signals(&self, full_build_count: i32, scales: [f32; 3]) -> Signals {
        let [latest, recent, rate, onset] = self.smoothed;
        let [novelty, idle_build_count, time] = self.get_relative_signals(full_build_count);
        let lifetime = self.failure_count as f32 * novelty;
        let is_new = f32::from(self.run_count == 0);
        [
            latest,
            recent,
            rate,
            onset,
            lifetime,
            is_new,
            novelty * scales[0],
            idle_build_count * scales[1],
            time * scales[2],
        ]
    }
}

pub struct FailureRateModel<'a> {
    suite: Suite<'a>,
    constants: BuildConstants,
    records: Vec<TestRecord>,
    /// The number of builds that listed every test, and the sums of all tests' relative signals. With `sums`, such a
    /// build needs no pass over the tests that did not run.
    full_build_count: i32,
    sums: [f64; 3],
    credit: Signals,
    exposure: Signals,
    has_observed_build: bool,
    order: Vec<u32>,
}

impl<'a> FailureRateModel<'a> {
    pub fn new(suite: Suite<'a>, constants: BuildConstants) -> Self {
        let records = vec![TestRecord::default(); suite.len()];
        let zeros = Signals::default();
        let sums = TestRecord::default()
            .get_relative_signals(0)
            .map(|value| f64::from(value) * suite.len() as f64);
        Self {
            suite,
            constants,
            records,
            full_build_count: 0,
            sums,
            credit: zeros,
            exposure: zeros,
            has_observed_build: false,
            order: Vec::new(),
        }
    }

    pub fn has_run(&self, test: u32) -> bool {
        self.records[test as usize].run_count > 0
    }

    /// Returns a function from a test of `session` to its expected fraction of the failures.
    pub fn predict_failure_fractions(&self, session: &Session) -> impl Fn(u32) -> f32 {
        let weights = self.compute_weights();
        let scales = self.compute_scales(session);
        move |test| {
            compute_dot_product(
                &weights,
                &self.records[test as usize].compute_signals(self.full_build_count, scales),
            )
        }
    }

    fn compute_weights(&self) -> Signals {
        let BuildConstants {
            latest,
            recent,
            rate,
            onset,
            lifetime,
            confidence,
            ..
        } = self.constants;
        let [is_new, novelty, idle_build_count, time] = UNTUNED_PRIOR_WEIGHTS;
        let prior_weights = [
            latest,
            recent,
            rate,
            onset,
            lifetime,
            is_new,
            novelty,
            idle_build_count,
            time,
        ];
        std::array::from_fn(|index| {
            (confidence * prior_weights[index] + self.credit[index]) / (confidence + self.exposure[index])
        })
    }

    fn compute_scales(&self, session: &Session) -> [f32; 3] {
        let add_signals = |sums: [f32; 3], &test: &u32| {
            let relative_signals = self.records[test as usize].get_relative_signals(self.full_build_count);
            std::array::from_fn(|index| sums[index] + relative_signals[index])
        };
        let sums = if session.lists_whole_suite {
            self.sums.map(|sum| sum as f32)
        } else {
            session.tests.iter().fold([0.0; 3], add_signals)
        };
        sums.map(|sum| if sum > 0.0 { 1.0 / sum } else { 0.0 })
    }

    fn refit_weights(&mut self, session: &Session, verdicts: &Verdicts, failure_fraction: f32) {
        let weights = self.compute_weights();
        let scales = self.compute_scales(session);
        let mut exposure = Signals::default();
        for credit in &mut self.credit {
            *credit = apply_decay(*credit, DECAY);
        }

        for test in verdicts.iter_ran() {
            let signals = self.records[test].compute_signals(self.full_build_count, scales);
            for (sum, signal) in exposure.iter_mut().zip(signals) {
                *sum += signal;
            }
            if verdicts.failed.contains(test) {
                let credit_scale = failure_fraction / compute_dot_product(&weights, &signals);
                for index in 0..SIGNAL_COUNT {
                    self.credit[index] += credit_scale * weights[index] * signals[index];
                }
            }
        }

        for (sum, build_exposure) in self.exposure.iter_mut().zip(exposure) {
            *sum = apply_decay(*sum, DECAY) + build_exposure;
        }
    }
}

#[inline(always)]
fn compute_dot_product(weights: &Signals, signals: &Signals) -> f32 {
    weights
        .iter()
        .zip(signals)
        .map(|(weight, signal)| weight * signal)
        .sum()
}

/// Multiplies by `decay`, flushing tiny values to zero to avoid slow subnormal arithmetic.
#[inline(always)]
fn apply_decay(value: f32, decay: f32) -> f32 {
    if value < 1e-20 { 0.0 } else { decay * value }
}

impl Technique for FailureRateModel<'_> {
    fn rank(&mut self, session: &Session) -> Result<Ranking<'_>, Failure> {
        let predict_fraction = self.predict_failure_fractions(session);
        let mut tests = self.suite.compute_tie_order(session);
        let compute_sort_key =
            |overhead: u64, test: u32| !(predict_fraction(test) / (session.cost(test) + overhead) as f32).to_bits();
        tests.sort_by_cached_key(|&test| compute_sort_key(0, test));
        if let BudgetLimit::Time(mut remaining_budget) = session.budget_limit {
            let try_reserve_budget = |test: &mut u32| {
                let Some(remainder) = remaining_budget.checked_sub(session.cost(*test)) else {
                    return false;
                };
                remaining_budget = remainder;
                true
            };
            let mut selected_tests: Vec<u32> = tests.extract_if(.., try_reserve_budget).collect();
            // Adding the mean duration to each cost optimizes the mean of APFD, which counts tests, and APFDc.
            let mean_cost = (session.capacity() - remaining_budget) / selected_tests.len().max(1) as u64;
            selected_tests.sort_by_cached_key(|&test| compute_sort_key(mean_cost, test));
            tests.splice(..0, selected_tests);
        }
        drop(predict_fraction);
        self.order = tests;
        Ok(Ranking::Order(&self.order))
    }

    fn skip_rank(&mut self, _: &Session) -> Result<(), Failure> {
        Ok(())
    }

    fn observe(&mut self, session: &Session, verdicts: &Verdicts) -> Result<(), Failure> {
        let failure_fraction = 1.0 / verdicts.iter_failed().count().max(1) as f32;
        // The first build is not fitted: all of its tests are new, so that signal carries no information.
        if std::mem::replace(&mut self.has_observed_build, true) {
            self.refit_weights(session, verdicts, failure_fraction);
        }

        let onset_count = verdicts
            .iter_failed()
            .filter(|&test| !self.records[test].has_last_run_failed)
            .count();
        let onset = 1.0 / (onset_count.max(1) as f32).sqrt();
        let constants = &self.constants;
        let decays = [
            constants.latest_decay,
            constants.recent_decay,
            constants.rate_decay,
            constants.onset_decay,
        ]
        .map(odds_to_probability);
        if session.lists_whole_suite {
            self.full_build_count += 1;
        } else {
            for &test in session.tests.iter() {
                self.records[test as usize].idle_build_count += 1;
            }
        }
        self.sums[1] += session.tests.len() as f64;
        for test in verdicts.iter_ran() {
            let record = self.records[test];
            let has_failed = verdicts.failed.contains(test);
            let observations = if has_failed {
                [
                    failure_fraction,
                    failure_fraction,
                    1.0,
                    if record.has_last_run_failed { 0.0 } else { onset },
                ]
            } else {
                [0.0; 4]
            };
            let time = verdicts
                .build
                .and_then(|build| build.time(test as u32))
                .map_or(record.time, |time| time as f32);
            self.records[test] = TestRecord {
                smoothed: std::array::from_fn(|index| {
                    apply_decay(record.smoothed[index], decays[index]) + (1.0 - decays[index]) * observations[index]
                }),
                failure_count: record.failure_count + u32::from(has_failed),
                run_count: record.run_count + 1,
                idle_build_count: -self.full_build_count,
                time: if record.time > 0.0 {
                    record.time + TIME_SMOOTHING * (time - record.time)
                } else {
                    time
                },
                has_last_run_failed: has_failed,
            };
            let [previous_signals, updated_signals] =
                [record, self.records[test]].map(|record| record.get_relative_signals(self.full_build_count));
            for index in 0..3 {
                self.sums[index] += f64::from(updated_signals[index]) - f64::from(previous_signals[index]);
            }
        }
        Ok(())
    }
}
