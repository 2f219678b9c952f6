//! Exact solvers for the two integer programs of time-aware prioritization: knapsack and budgeted maximum coverage.
//!
//! General solvers stall on test suites, whose durations are nearly equal: the relaxation spends the remaining budget
//! on a fraction of a test, and branching on a single test does not remove that fraction. Both solvers therefore branch
//! on the number of selected tests. Work is limited in steps, not seconds, so that results are deterministic.

mod cover;
mod knapsack;
mod solution;

pub use cover::solve_max_coverage;
pub use knapsack::solve_knapsack;
pub use solution::Solution;
