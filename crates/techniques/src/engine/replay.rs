//! Replays a technique over the sessions of a suite, and reuses orders where the recipe's `OrderDependency` allows it.

use priolab_model::{BitSet, Budget, BudgetUnit, Seed, Subject};

use super::order::Order;
use super::prepared_suite::{FaultSchedule, PreparedSuite};
use super::prioritizer::{Prioritizer, Schedule};
use super::scoring::scorer::Scorer;
use super::scoring::targets::Targets;
use super::sessions::SessionRules;
use super::steps::SelectedOrder;
use super::timing::Timing;
use crate::metrics::Metric;
use crate::{
    Coverage, Failure, FaultAccess, OrderDependency, Recipe, Session, SolutionQuality, Suite, TestNames, Ties, Verdicts,
};

/// A technique with its budgets and metrics, which can be replayed on any suite of a subject.
pub struct Replay<'a> {
    /// The subject. Only its name, its test names and the requested texts are exposed to the technique.
    pub subject: &'a Subject,
    /// The technique.
    pub recipe: &'a Recipe,
    /// The coverage that the recipe requests.
    pub coverage: Option<&'a Coverage<'a>>,
    /// The experiment's tie rule. [`Recipe::ties`] overrides it.
    pub ties: Ties,
    /// The budgets. The technique is restarted for each.
    pub budgets: &'a [Budget],
    /// Whether the budgets are fractions of the test count or of the total time.
    pub unit: BudgetUnit,
    /// The metrics computed for each session.
    pub metrics: &'a [&'static Metric],
    /// Whether to keep the order of each build of a CI history.
    pub keeps_orders: bool,
    /// Whether to measure the technique's time.
    pub measures_time: bool,
    /// Polled before each session. The replay fails as soon as it returns true.
    pub is_cancelled: &'a (dyn Fn() -> bool + Sync),
}

/// The results of one technique under one budget, over the suites replayed so far.
#[derive(Clone, Debug, Default)]
pub struct ReplayScores {
    /// For each metric, the session scores in suite order. NaN marks a session without a score.
    pub scores: Vec<Vec<f64>>,
    /// One for each integer program solved.
    pub solution_qualities: Vec<SolutionQuality>,
    /// The zero-based index and the order of each build, if [`Replay::keeps_orders`] is set.
    pub orders: Vec<(usize, SelectedOrder)>,
    /// Zero unless timing is enabled.
    pub timing: Timing,
}

/// The orders of the latest suite for each budget, cached for the next suite of the same size. Use one cache per
/// [`Replay`].
#[derive(Default)]
pub struct OrderCache {
    suite_size: usize,
    orders: Vec<Vec<Order>>,
}

/// A technique's failure during a replay.
#[derive(Debug, thiserror::Error)]
#[error("session {}: {failure}", .session + 1)]
pub struct ReplayError {
    /// The zero-based index of the session.
    pub session: usize,
    /// The technique's error.
    pub failure: Failure,
}

/// Attaches the session's index to an error.
fn with_session_index<T>(session: &Session, result: Result<T, Failure>) -> Result<T, ReplayError> {
    result.map_err(|failure| ReplayError {
        session: session.index,
        failure,
    })
}

/// The scope in which the orders of a verdict-independent technique can be reused.
struct OrderReuse {
    /// The number of orders that a suite needs: 1, or one per session.
    order_count: usize,
    spans_budgets: bool,
    spans_suites: bool,
}

impl Replay<'_> {
    /// Replays one suite and appends its scores to `results`, which has one element per budget.
    pub fn run_suite(
        &self,
        prepared: &PreparedSuite,
        seed: Seed,
        cache: &mut OrderCache,
        results: &mut [ReplayScores],
    ) -> Result<(), ReplayError> {
        let suite = self.create_suite(prepared.index, prepared.pool_ids, seed);
        for result in &mut *results {
            result.scores.resize(self.metrics.len(), Vec::new());
        }
        if self.needs_order_per_metric() {
            return self.run_suite_per_metric(prepared, seed, results);
        }

        let Some(reuse) = self.plan_reuse(prepared, suite.ties) else {
            for (&budget, result) in self.budgets.iter().zip(results) {
                self.run_with_verdicts(prepared, suite, budget, result)?;
            }
            return Ok(());
        };

        if !reuse.spans_suites || cache.suite_size != suite.len() {
            let max_budget = self.budgets.iter().max().copied();
            let budgets = if reuse.spans_budgets {
                max_budget.as_slice()
            } else {
                self.budgets
            };
            let mut orders = Vec::with_capacity(budgets.len());
            for (&budget, result) in budgets.iter().zip(&mut *results) {
                orders.push(self.precompute_orders(prepared, suite, budget, reuse.order_count, result)?);
            }
            *cache = OrderCache {
                suite_size: suite.len(),
                orders,
            };
        }
        let mut scorer = Scorer::new(self.metrics, prepared);
        for ((&budget, result), orders) in self.budgets.iter().zip(results).zip(cache.orders.iter().cycle()) {
            let mut session = self.create_first_session(prepared, budget);
            for (faults, order) in prepared.versions.iter().zip(orders.iter().cycle()) {
                scorer.score_order(&session, faults, order, &mut result.scores);
                session.index += 1;
            }
        }
        Ok(())
    }

    /// The best order differs between metrics that count tests and metrics that count time, so a technique with fault
    /// access is replayed per metric, and receives times only for the metrics that need them.
    fn needs_order_per_metric(&self) -> bool {
        let timed_count = self.metrics.iter().filter(|metric| metric.needs_times).count();
        self.recipe.fault_access == FaultAccess::Faults
            && self.unit == BudgetUnit::Tests
            && (1..self.metrics.len()).contains(&timed_count)
    }

    fn run_suite_per_metric(
        &self,
        prepared: &PreparedSuite,
        seed: Seed,
        results: &mut [ReplayScores],
    ) -> Result<(), ReplayError> {
        for (metric_index, metrics) in self.metrics.chunks(1).enumerate() {
            let mut metric_results = vec![ReplayScores::default(); results.len()];
            Replay { metrics, ..*self }.run_suite(prepared, seed, &mut OrderCache::default(), &mut metric_results)?;
            for (result, metric_result) in results.iter_mut().zip(metric_results) {
                result.scores[metric_index].extend(&metric_result.scores[0]);
                result.timing += metric_result.timing;
            }
        }
        Ok(())
    }

    /// Returns `None` if each order depends on the verdicts of earlier sessions.
    fn plan_reuse(&self, prepared: &PreparedSuite, ties: Ties) -> Option<OrderReuse> {
        let session_count = prepared.versions.len();
        let single_order = OrderReuse {
            order_count: 1,
            spans_budgets: true,
            spans_suites: false,
        };
        match (prepared.fault_schedule, self.recipe.order_dependency) {
            (FaultSchedule::FixedWhenFound(_), _) => None,
            (_, OrderDependency::Constant) => Some(single_order),
            (FaultSchedule::OneOrder(_), OrderDependency::Session)
                if self.recipe.fault_access != FaultAccess::Faults =>
            {
                Some(single_order)
            }
            (_, OrderDependency::Session) => Some(OrderReuse {
                order_count: session_count,
                ..single_order
            }),
            (FaultSchedule::OneOrder(_), _) | (_, OrderDependency::Budget) => Some(OrderReuse {
                spans_budgets: false,
                ..single_order
            }),
            (_, OrderDependency::Runs) if !self.get_session_rules().is_timed && !ties.is_random() => Some(OrderReuse {
                order_count: session_count,
                spans_budgets: false,
                spans_suites: true,
            }),
            (_, OrderDependency::Runs | OrderDependency::Verdicts) => None,
        }
    }

    pub(super) fn create_suite<'s>(&'s self, index: usize, pool_ids: &'s [u32], seed: Seed) -> Suite<'s> {
        let ties = self.recipe.ties.unwrap_or(self.ties);
        Suite {
            subject: &self.subject.name,
            index,
            pool_ids,
            coverage: self.coverage,
            texts: self.subject.texts.as_deref().filter(|_| self.recipe.needs_texts),
            ties,
            seed,
        }
    }

    pub(super) fn check_cancelled(&self) -> Result<(), Failure> {
        if (self.is_cancelled)() {
            Err(Failure("the replay was cancelled".to_owned()))
        } else {
            Ok(())
        }
    }

    pub(super) fn get_session_rules(&self) -> SessionRules {
        SessionRules::new(self.recipe, self.unit, self.metrics)
    }

    fn create_first_session<'s>(&'s self, prepared: &'s PreparedSuite, budget: Budget) -> Session<'s> {
        let names = self.subject.test_names.as_deref().unwrap_or_default();
        let session = self
            .get_session_rules()
            .create_session(&prepared.all_tests, prepared.times.as_deref(), budget);
        Session {
            test_names: TestNames {
                pool_ids: prepared.pool_ids,
                names,
            },
            ..session
        }
    }

    /// Starts the technique on a suite, and trains it if the pool has training subjects.
    fn start_technique<'s>(&self, prepared: &PreparedSuite, suite: Suite<'s>) -> Result<Prioritizer<'s>, ReplayError> {
        let mut prioritizer = Prioritizer::start(self.recipe, suite, self.measures_time);
        let histories = &prepared.pool.training_histories;
        if !histories.is_empty() {
            prioritizer
                .train(histories)
                .map_err(|failure| ReplayError { session: 0, failure })?;
        }
        Ok(prioritizer)
    }

    /// Checks for cancellation, and adds the session's faults if the recipe has access to them.
    fn begin_session<'s>(&self, session: Session<'s>, faults: &'s Targets) -> Result<Session<'s>, ReplayError> {
        with_session_index(&session, self.check_cancelled())?;
        let known_faults = (self.recipe.fault_access == FaultAccess::Faults).then(|| faults.known_faults());
        Ok(Session {
            known_faults,
            ..session
        })
    }

    /// Computes the first `order_count` orders of a verdict-independent technique.
    fn precompute_orders(
        &self,
        prepared: &PreparedSuite,
        suite: Suite,
        budget: Budget,
        order_count: usize,
        result: &mut ReplayScores,
    ) -> Result<Vec<Order>, ReplayError> {
        let mut prioritizer = self.start_technique(prepared, suite)?;
        let first_session = self.create_first_session(prepared, budget);
        let mut ran = BitSet::new(suite.len());
        let no_failures = BitSet::new(suite.len());
        let mut orders = Vec::with_capacity(order_count);
        for (session_index, faults) in prepared.versions[..order_count].iter().enumerate() {
            let session = self.begin_session(
                Session {
                    index: session_index,
                    ..first_session
                },
                faults,
            )?;
            let order = with_session_index(&session, prioritizer.compute_order(&session))?;
            result.solution_qualities.extend(prioritizer.solution_quality());
            if self.recipe.order_dependency == OrderDependency::Runs {
                order.mark_fitting(&session, &mut ran);
                with_session_index(
                    &session,
                    prioritizer.observe(&session, &Verdicts::new(&ran, &no_failures)),
                )?;
            }
            orders.push(order);
        }
        result.timing += prioritizer.timing();
        Ok(orders)
    }

    /// Runs the sessions sequentially: orders the tests, scores the order and forwards the verdicts.
    fn run_with_verdicts(
        &self,
        prepared: &PreparedSuite,
        suite: Suite,
        budget: Budget,
        result: &mut ReplayScores,
    ) -> Result<(), ReplayError> {
        let mut scorer = Scorer::new(self.metrics, prepared);
        let mut prioritizer = self.start_technique(prepared, suite)?;
        let mut ran = BitSet::new(suite.len());
        let mut failed = BitSet::new(suite.len());

        let mut run_session = |session: Session, faults: &Targets, scorer: &mut Scorer, ran: &mut BitSet| {
            let session = self.begin_session(session, faults)?;
            let needs_order = scorer.needs_order || faults.masks_by_test.is_empty();
            let scores = &mut result.scores;
            let shuffle = prepared.shuffles.get(session.index);
            let schedule = with_session_index(
                &session,
                prioritizer.schedule_tests(&session, needs_order, &faults.reaching_tests, shuffle, ran),
            )?;
            let is_selected = matches!(schedule, Schedule::Selected(_));
            match schedule {
                Schedule::Sorted(order) => scorer.score_order(&session, faults, &order, scores),
                Schedule::Selected(selection) => scorer.score_selection(&session, faults, selection, scores),
            }
            result.solution_qualities.extend(prioritizer.solution_quality());

            failed.words_mut().copy_from_slice(ran.words());
            failed.intersect_with(&faults.reaching_tests);
            let count_faults = |test: usize| faults.count_reached_by(test, suite.pool_ids);
            let fault_counts = (self.recipe.fault_access == FaultAccess::FaultCounts).then_some(&count_faults as _);
            let verdicts = Verdicts {
                fault_counts,
                ..Verdicts::new(ran, &failed)
            };
            let observe_result = if is_selected {
                prioritizer.observe_selection(&session, verdicts)
            } else {
                prioritizer.observe(&session, &verdicts)
            };
            with_session_index(&session, observe_result)
        };

        let first_session = self.create_first_session(prepared, budget);
        match prepared.fault_schedule {
            FaultSchedule::Sessions(_) | FaultSchedule::OneOrder(_) => {
                for (session_index, faults) in prepared.versions.iter().enumerate() {
                    run_session(
                        Session {
                            index: session_index,
                            ..first_session
                        },
                        faults,
                        &mut scorer,
                        &mut ran,
                    )?;
                }
            }
            FaultSchedule::FixedWhenFound(introduced_faults) => {
                let mut present_faults = Vec::new();
                for (session_index, &introduced) in introduced_faults.iter().enumerate() {
                    present_faults.extend(introduced);
                    let faults = prepared.build_fault_targets(present_faults.iter().copied());
                    run_session(
                        Session {
                            index: session_index,
                            ..first_session
                        },
                        &faults,
                        &mut scorer,
                        &mut ran,
                    )?;
                    present_faults.retain(|&fault| prepared.detectors.row(fault as usize).count_in(&ran) == 0);
                }
            }
        }
        result.timing += prioritizer.timing();
        Ok(())
    }
}
