//! Wraps a running technique: requests its rankings, resolves them into orders, forwards verdicts and measures its
//! time.

use priolab_model::{BitSet, BudgetLimit};

use super::order::Order;
use super::scoring::first_detection::SelectedTests;
use super::selection::resolver::RankingResolver;
use super::steps::{SelectedOrder, StepOptions};
use super::timing::{Stopwatch, Timing};
use crate::technique::ties::Shuffle;
use crate::{
    Failure, OrderDependency, Ranking, Recipe, Session, SolutionQuality, Suite, Technique, Ties, TrainingHistory,
    Verdicts,
};

/// One technique instance on one suite, for all of its sessions.
pub struct Prioritizer<'a> {
    technique: Box<dyn Technique + 'a>,
    order_dependency: OrderDependency,
    reorders: bool,
    /// `None` unless timing is enabled.
    timing: Option<Timing>,
    /// The cached order of a technique whose order is the same in every session.
    fixed_order: Option<Order>,
    resolver: RankingResolver<'a>,
}

/// The tests that run in a session, sorted only if necessary.
pub(super) enum Schedule<'a> {
    Sorted(Order),
    /// Only the set of tests that run is known. A test's position is the number of tests that outrank it.
    Selected(SelectedTests<'a>),
}

impl<'a> Prioritizer<'a> {
    /// Starts the technique.
    pub fn new(recipe: &Recipe, suite: Suite<'a>) -> Self {
        Self::start(recipe, suite, false)
    }

    /// Starts the technique, and records its [`Timing`] if `measures_time` is set.
    pub(super) fn start(recipe: &Recipe, suite: Suite<'a>, measures_time: bool) -> Self {
        let mut timing = measures_time.then(Timing::default);
        let stopwatch = Stopwatch::start_ordering(&mut timing);
        let technique = recipe.start(suite);
        drop(stopwatch);
        Self {
            technique,
            reorders: recipe.reorders,
            timing,
            order_dependency: recipe.order_dependency,
            fixed_order: None,
            resolver: RankingResolver::new(suite),
        }
    }

    /// Returns as long a prefix of the order as the session requires. For a reordering technique, this is the order in
    /// the case that all tests pass.
    pub fn compute_order(&mut self, session: &Session) -> Result<Order, Failure> {
        Ok(Order::new(
            self.rank(session, StepOptions::default())?.order,
            session.times,
        ))
    }

    /// Returns the order with the tests that fit the budget first, and their count.
    pub(super) fn choose_tests(&mut self, session: &Session, steps: StepOptions) -> Result<SelectedOrder, Failure> {
        let choice = self.rank(session, steps)?;
        Ok(match session.budget_limit {
            BudgetLimit::Tests(count) => SelectedOrder {
                selected_count: count.min(choice.order.len()),
                ..choice
            },
            BudgetLimit::Time(_) => choice,
        })
    }

    /// Requests a ranking and resolves it. The tests that fit are counted only if the order is executed step by step.
    fn rank(&mut self, session: &Session, steps: StepOptions) -> Result<SelectedOrder, Failure> {
        let _stopwatch = Stopwatch::start_ordering(&mut self.timing);
        let skips_oversized = steps.skips_oversized && matches!(session.budget_limit, BudgetLimit::Time(_));
        let session = &Session {
            needs_whole_order: session.needs_whole_order || self.reorders,
            skips_oversized,
            ..*session
        };
        let ranking = self.technique.rank(session)?;
        let is_stepwise = self.reorders || skips_oversized;
        let sort_session = Session {
            needs_whole_order: session.needs_whole_order || is_stepwise,
            ..*session
        };
        let order = self.resolver.resolve_order(ranking, &sort_session)?;
        if !is_stepwise {
            return Ok(SelectedOrder {
                order,
                selected_count: 0,
            });
        }

        let reorderer = self.reorders.then_some(&mut *self.technique);
        steps.execute(
            order,
            session,
            &mut self.resolver.unscheduled,
            reorderer.map(|technique| technique as &mut dyn Technique),
        )
    }

    /// Writes the set of tests that run to `ran`. Uses top-k selection instead of a sort where possible, unless
    /// `needs_order` is set.
    pub(super) fn schedule_tests<'s>(
        &'s mut self,
        session: &Session<'s>,
        needs_order: bool,
        failing: &BitSet,
        shuffle: Option<&'s Shuffle>,
        ran: &mut BitSet,
    ) -> Result<Schedule<'s>, Failure> {
        let order = if self.reorders {
            let steps = StepOptions {
                failing: Some(failing),
                ..StepOptions::default()
            };
            Order::new(self.rank(session, steps)?.order, session.times)
        } else if matches!(
            self.order_dependency,
            OrderDependency::Constant | OrderDependency::Budget
        ) {
            let order = self
                .fixed_order
                .take()
                .map_or_else(|| self.compute_order(session), Ok)?;
            self.fixed_order.insert(order).clone()
        } else {
            let _stopwatch = Stopwatch::start_ordering(&mut self.timing);
            let ranking = self.technique.rank(session)?;
            if let Ranking::Priorities(priorities) = ranking
                && !needs_order
                && let Some(count) = self.resolver.get_selection_size(session)
            {
                let selection = self.resolver.select_tests(priorities, session, count, shuffle, ran)?;
                return Ok(Schedule::Selected(selection));
            }
            Order::new(self.resolver.resolve_order(ranking, session)?, session.times)
        };
        order.mark_fitting(session, ran);
        Ok(Schedule::Sorted(order))
    }

    /// Advances the technique past a session whose order is not needed.
    pub(super) fn skip_rank(&mut self, session: &Session) -> Result<(), Failure> {
        let _stopwatch = Stopwatch::start_training(&mut self.timing);
        match (self.order_dependency, self.resolver.suite.ties) {
            (OrderDependency::Constant | OrderDependency::Budget | OrderDependency::Session, _) => Ok(()),
            (_, Ties::PreviousOrder) => self
                .resolver
                .resolve_order(self.technique.rank(session)?, session)
                .map(drop),
            _ => self.technique.skip_rank(session),
        }
    }

    /// Forwards the session's verdicts to the technique.
    pub fn observe(&mut self, session: &Session, verdicts: &Verdicts) -> Result<(), Failure> {
        let _stopwatch = Stopwatch::start_training(&mut self.timing);
        self.technique.observe(session, verdicts)
    }

    /// Like [`Prioritizer::observe`], after a [`Schedule::Selected`]. Also passes the list of selected tests.
    pub(super) fn observe_selection(&mut self, session: &Session, verdicts: Verdicts) -> Result<(), Failure> {
        let _stopwatch = Stopwatch::start_training(&mut self.timing);
        self.technique.observe(
            session,
            &Verdicts {
                ran_list: Some(self.resolver.selected()),
                ..verdicts
            },
        )
    }

    pub(super) fn train(&mut self, histories: &[TrainingHistory]) -> Result<(), Failure> {
        let _stopwatch = Stopwatch::start_training(&mut self.timing);
        self.technique.train(histories)
    }

    pub(super) fn timing(&self) -> Timing {
        self.timing.unwrap_or_default()
    }

    /// Returns the technique's [`Technique::proof`].
    pub fn solution_quality(&self) -> Option<SolutionQuality> {
        self.technique.proof()
    }
}
