//! A validated test order with its cumulative times, from which the budget cutoff is computed.

use priolab_model::{BitSet, BudgetLimit, Nanos};

use crate::Session;

/// A prefix of a session's order. It contains at least the tests that run, and no duplicates.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Order {
    /// The tests in execution order.
    pub tests: Vec<u32>,
    /// The cumulative time at the end of each test. Empty if the session has no times.
    pub end_times: Vec<Nanos>,
}

impl Order {
    pub(super) fn new(tests: Vec<u32>, times: Option<&[Nanos]>) -> Self {
        let mut end_times: Vec<Nanos> = times.map_or_else(Vec::new, |times| {
            tests.iter().map(|&test| times[test as usize]).collect()
        });
        let mut elapsed = 0;
        for end in &mut end_times {
            elapsed += *end;
            *end = elapsed;
        }
        Self { tests, end_times }
    }

    /// Overwrites `ran` with the set of tests that fit the session's budget.
    pub(crate) fn mark_fitting(&self, session: &Session, ran: &mut BitSet) {
        ran.clear();
        for &test in &self.tests[..self.count_fitting(session)] {
            ran.insert(test as usize);
        }
    }

    /// Returns the length of the longest prefix that fits the session's budget.
    pub fn count_fitting(&self, session: &Session) -> usize {
        match session.budget_limit {
            BudgetLimit::Tests(tests) => tests.min(self.tests.len()),
            BudgetLimit::Time(time) => self.end_times.partition_point(|&end| end <= time),
        }
    }
}
