//! Runs techniques and scores their orders.
//!
//! - [`Replay`] runs a technique on each session of a [`PreparedSuite`] or a [`PreparedHistory`], and scores it.
//! - [`next_order`] computes the order of the next build from a subject's history.
//! - [`score_order`] scores an externally produced order.

mod history;
mod next_order;
mod order;
mod prepared_suite;
mod prioritizer;
mod replay;
mod score_order;
mod scoring;
mod selection;
mod sessions;
mod steps;
#[cfg(test)]
mod test_oracle;
#[cfg(test)]
mod tests;
mod timing;

pub use history::warnings::add_history_warnings;
pub use history::{
    FaultMapping, HistoryRules, IgnoredFailure, OrderedTests, PreparedHistory, RepeatedRunPolicy, UnnamedColumnPolicy,
    VerdictVisibility, WarmUp,
};
pub use next_order::{NextOrder, OrderError, OrderOptions, next_order};
pub use order::Order;
pub use prepared_suite::{FaultSchedule, PreparedPool, PreparedSuite};
pub use prioritizer::Prioritizer;
pub use replay::{OrderCache, Replay, ReplayError, ReplayScores};
pub use score_order::{ScoreError, score_order};
pub use steps::SelectedOrder;
pub use timing::Timing;
