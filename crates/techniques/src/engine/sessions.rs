//! Creates the [`Session`] values that are passed to a technique.

use priolab_model::{Budget, BudgetUnit, Nanos};

use crate::metrics::Metric;
use crate::{FaultAccess, Recipe, Session};

/// The settings shared by all sessions of one replay.
#[derive(Clone, Copy)]
pub(super) struct SessionRules {
    pub(super) unit: BudgetUnit,
    /// Whether test times are exposed. Only this replay's requirements decide, so that adding another technique cannot
    /// change its scores.
    pub(super) is_timed: bool,
    pub(super) needs_whole_order: bool,
    /// Whether the number of faults that each executed test detected is exposed.
    pub(super) reveals_fault_counts: bool,
}

impl SessionRules {
    pub(super) fn new(recipe: &Recipe, unit: BudgetUnit, metrics: &[&Metric]) -> Self {
        let is_timed =
            unit == BudgetUnit::Time || recipe.needs_times || metrics.iter().any(|metric| metric.needs_times);
        Self {
            unit,
            is_timed,
            needs_whole_order: metrics.iter().any(|metric| metric.needs_whole_order),
            reveals_fault_counts: recipe.fault_access == FaultAccess::FaultCounts,
        }
    }

    /// Creates the first session of a suite. `tests` lists the whole suite.
    pub(super) fn create_session<'a>(
        self,
        tests: &'a [u32],
        times: Option<&'a [Nanos]>,
        budget: Budget,
    ) -> Session<'a> {
        let times = if self.is_timed { times } else { None };
        let budget_limit = match self.unit {
            BudgetUnit::Tests => budget.to_test_limit(tests.len()),
            BudgetUnit::Time => budget.to_time_limit(sum_times(tests, times)),
        };
        Session {
            needs_whole_order: self.needs_whole_order,
            ..Session::first(tests, times, budget_limit)
        }
    }
}

/// Returns the sum of the times of `tests`, or 0 if `times` is `None`.
pub(super) fn sum_times(tests: &[u32], times: Option<&[Nanos]>) -> Nanos {
    times.map_or(0, |times| tests.iter().map(|&test| times[test as usize]).sum())
}
