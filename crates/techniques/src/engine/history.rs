//! Replay of CI histories. A replay and `next_order` both drive a technique through the builds with
//! [`build_driver::BuildDriver`], so both expose the same data to the technique.

pub(super) mod build_driver;
pub(super) mod current_tests;
pub(super) mod prepared;
mod releases;
mod replay;
mod rules;
#[cfg(test)]
mod tests;
mod time_estimates;
pub(super) mod warnings;

pub use prepared::PreparedHistory;
pub use rules::{
    FaultMapping, HistoryRules, IgnoredFailure, OrderedTests, RepeatedRunPolicy, UnnamedColumnPolicy,
    VerdictVisibility, WarmUp,
};
