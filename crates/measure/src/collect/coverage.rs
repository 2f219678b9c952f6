//! Measures coverage: functions, statements and branches on a gcov build, decision outcomes on a build with probes, and
//! def-use pairs on a clang build.

pub mod counters;
pub mod decisions;
pub mod def_use;
mod flow;
pub mod gcov;
mod json;
