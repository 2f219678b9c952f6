//! Replays the parts of a plan, stores each as a checkpoint, and passes the stored scores to analysis and reporting.
//!
//! In call order: [`Run`] and [`merge()`] own the output directory, `pending` finds the replays that are not stored,
//! `scheduler` distributes them over threads, `part` replays one part, `part_output` encodes its scores, and
//! `output` writes the results.

#[cfg(test)]
mod calibration_tests;
mod merge;
mod output;
mod part;
mod part_output;
mod pending;
mod probe;
mod progress;
mod reuse;
mod run;
mod scheduler;

pub use merge::merge;
pub(crate) use part::replay_single_suite;
pub use progress::Progress;
pub use reuse::Reuse;
pub use run::{Run, RunOptions, assist, run};
