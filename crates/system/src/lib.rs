//! Operating system services: atomic file replacement and child process management.
//!
//! [`OutputDirectory`] replaces a set of files atomically, and [`replace_file`] replaces one file. [`run_program`] runs a
//! program to completion, and [`Coprocess`] exchanges lines with a long-running program. Both kill the program's
//! descendants.

#![warn(missing_docs)]

mod files;
mod programs;

pub use files::{FILE_MANIFEST, FileError, OutputDirectory, hash_file, replace_file};
pub use programs::{Coprocess, Exit, ResponseError, kill_all_programs, run_program};
