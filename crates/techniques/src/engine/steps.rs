//! Executes a ranking one test at a time, for budgets that skip oversized tests and for techniques that reorder.

use priolab_model::BitSet;

use crate::{Failure, Session, Step, Technique};

/// A session's order, in which the tests selected to run come first.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct SelectedOrder {
    /// Suite indices of the tests, in order.
    pub order: Vec<u32>,
    /// The number of leading tests of `order` that were selected to run.
    pub selected_count: usize,
}

/// Options of a stepwise execution.
#[derive(Clone, Copy, Default)]
pub struct StepOptions<'a> {
    /// Whether the session continues after a test that exceeds the remaining budget.
    pub skips_oversized: bool,
    /// The tests that will fail. If `None`, all tests are assumed to pass.
    pub failing: Option<&'a BitSet>,
    /// [`Technique::reorder`] is no longer called once all of these tests have been scheduled.
    pub until: Option<&'a BitSet>,
}

impl StepOptions<'_> {
    /// Schedules each test of `ranking`, which contains all tests of the session. After each step, `reorderer` may
    /// override the next test. `unscheduled` is a scratch set, which must be empty and is left empty.
    pub fn execute(
        self,
        ranking: Vec<u32>,
        session: &Session,
        unscheduled: &mut BitSet,
        mut reorderer: Option<&mut dyn Technique>,
    ) -> Result<SelectedOrder, Failure> {
        let test_count = ranking.len();
        unscheduled.insert_tests(&ranking);
        let mut pending_count = self.until.map_or(usize::MAX, BitSet::count);
        let mut order = Vec::with_capacity(test_count);
        let mut skipped = Vec::new();
        let mut remaining_budget = session.capacity();
        let mut ranking = ranking.into_iter();
        let mut requested = None;

        while let Some(test) = requested.or_else(|| ranking.find(|&test| unscheduled.contains(test as usize))) {
            if !unscheduled.take(test as usize) {
                unscheduled.clear();
                return Err(Failure(format!(
                    "`reorder` returned test {test}, which is already scheduled or is not in the session"
                )));
            }
            let fits = session.cost(test) <= remaining_budget && (self.skips_oversized || skipped.is_empty());
            if fits {
                remaining_budget -= session.cost(test);
                order.push(test);
            } else {
                skipped.push(test);
            }
            pending_count -= usize::from(self.until.is_some_and(|until| until.contains(test as usize)));
            let failed = fits.then(|| self.failing.is_some_and(|failing| failing.contains(test as usize)));
            requested = match &mut reorderer {
                Some(technique) if pending_count > 0 && order.len() + skipped.len() < test_count => technique
                    .reorder(session, Step { test, failed })
                    .inspect_err(|_| unscheduled.clear())?,
                _ => None,
            };
        }
        let selected_count = order.len();
        order.append(&mut skipped);
        Ok(SelectedOrder { order, selected_count })
    }
}
