//! Tracks how much of an order a session needs, so that a technique can stop ranking early.

use std::collections::BTreeSet;

use crate::Session;

/// A prefix of an order under construction.
pub struct Prefix<'a> {
    session: Session<'a>,
    tests: Vec<u32>,
    /// The total cost of `tests`.
    total_cost: u64,
    /// The total cost at which the prefix is long enough.
    required_cost: u64,
    /// Present once a test has been skipped for exceeding the budget.
    slack: Option<Slack>,
}

/// The unused budget, and the unscheduled tests that could still fit it.
struct Slack {
    remaining_budget: u64,
    /// Pairs of cost and test, by ascending cost.
    candidates: BTreeSet<(u64, u32)>,
}

impl Slack {
    /// Whether at most one candidate fits. That candidate runs regardless of its position, so the rest of the order is
    /// irrelevant.
    fn is_decided(&self) -> bool {
        self.candidates
            .iter()
            .nth(1)
            .is_none_or(|&(cost, _)| cost > self.remaining_budget)
    }
}

impl<'a> Prefix<'a> {
    /// Creates an empty prefix for `session`.
    pub fn new(session: &Session<'a>) -> Self {
        let required_cost = if session.needs_whole_order {
            u64::MAX
        } else {
            session.capacity() + u64::from(session.times.is_some())
        };
        let tests = Vec::with_capacity(required_cost.min(session.tests.len() as u64) as usize);
        Self {
            session: *session,
            tests,
            total_cost: 0,
            required_cost,
            slack: None,
        }
    }

    /// Collects as much of `order` as the session needs, without advancing the iterator further.
    pub fn collect(session: &Session<'a>, order: impl IntoIterator<Item = u32>) -> Vec<u32> {
        let mut prefix = Self::new(session);
        prefix.fill(order);
        prefix.tests
    }

    /// Whether the prefix is long enough. If the session has times, it must include the first test that does not run,
    /// which determines the penalty of the time-aware metrics.
    #[inline]
    pub fn is_complete(&self) -> bool {
        self.total_cost >= self.required_cost && self.slack.as_ref().is_none_or(Slack::is_decided)
            || self.tests.len() >= self.session.tests.len()
    }

    /// Appends a test.
    #[inline]
    pub fn push(&mut self, test: u32) {
        self.total_cost += self.session.cost(test);
        self.tests.push(test);
        if self.session.skips_oversized && self.total_cost >= self.required_cost {
            self.update_slack(test);
        }
    }

    fn update_slack(&mut self, test: u32) {
        let Self {
            session,
            tests,
            total_cost,
            slack,
            ..
        } = self;
        let cost = session.cost(test);
        let slack = slack.get_or_insert_with(|| {
            let remaining_budget = session.capacity() - (*total_cost - cost);
            let fits_budget = |&(cost, _): &(u64, u32)| cost <= remaining_budget;
            let pair_with_cost = |&test: &u32| (session.cost(test), test);
            let mut candidates: BTreeSet<_> = session.tests.iter().map(pair_with_cost).filter(fits_budget).collect();
            for scheduled in tests.iter().map(pair_with_cost).filter(fits_budget) {
                candidates.remove(&scheduled);
            }
            Slack {
                remaining_budget,
                candidates,
            }
        });
        if slack.candidates.remove(&(cost, test)) && cost <= slack.remaining_budget {
            slack.remaining_budget -= cost;
        }
    }

    /// Appends tests from `order` until the prefix is complete or `order` ends.
    #[inline]
    pub fn fill(&mut self, order: impl IntoIterator<Item = u32>) {
        let mut order = order.into_iter();
        while !self.is_complete()
            && let Some(test) = order.next()
        {
            self.push(test);
        }
    }

    /// The budget that remains after the tests so far, in the unit of [`Session::cost`].
    #[inline]
    pub fn remaining_budget(&self) -> u64 {
        self.session.capacity().saturating_sub(self.total_cost)
    }

    /// The tests so far.
    pub fn tests(&self) -> &[u32] {
        &self.tests
    }

    /// Returns the tests, for use in [`Ranking::Order`](crate::Ranking::Order).
    pub fn into_order(self) -> Vec<u32> {
        self.tests
    }
}
