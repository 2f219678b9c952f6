//! Techniques that search over selections or orders.

pub(super) mod genetic;
pub(super) mod hill_climbing;
pub(super) mod ilp;
pub(super) mod two_optimal;
