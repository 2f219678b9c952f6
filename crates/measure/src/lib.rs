//! Measures the coverage, fault detection and test times of a C program, and writes them as a subject.
//!
//! [`measure`] (in `pipeline`) runs the stages, each of which is a module:
//!
//! 1. `input` reads the configuration and the test list.
//! 2. `compile` builds the original, instrumented and faulty executables.
//! 3. `collect` gathers times, coverage and detections. It executes the tests through `run`.
//! 4. `output` writes the subject's files and the report.
//!
//! The crate requires Linux, and is empty on other systems.

#![cfg(target_os = "linux")]
#![warn(missing_docs)]

mod collect;
mod compile;
mod error;
mod files;
#[cfg(feature = "fuzzing")]
pub mod fuzzing;
mod input;
mod output;
mod pipeline;
mod run;

pub use error::Error;
pub use input::config::{Config, Scope};
pub use input::draft::{Draft, write_draft};
pub use input::package::{Package, find_packages};
pub use output::measurement::{Measurement, Warning};
pub use pipeline::{Options, measure};
pub use run::pool::StageListener;
