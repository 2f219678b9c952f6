//! A library for test case prioritization experiments. Its entry points are [`load`], [`run()`], [`order`], [`score`]
//! and [`report()`].
//!
//! ```
//! use priolab::model::{Matrix, Subject};
//! use priolab::{Data, Design, Experiment, Overrides, RunOptions};
//!
//! let faults = Some(Matrix::from_rows(2, [vec![], vec![0], vec![1]]));
//! let shop = Subject { name: "shop".into(), tests: 3, faults, ..Subject::default() };
//! let text = "subjects = ['shop']\nmetrics = ['apfd']\n[[techniques]]\nkind = 'optimal'".to_owned();
//! let experiment = Experiment { name: "example".into(), path: None, text };
//! let design = Design::new(experiment, &priolab::registry(), &Overrides::default())?;
//!
//! let output_directory = tempfile::tempdir()?;
//! let data = Data { subjects: vec![shop], ..Data::default() };
//! let options = RunOptions { data, out: Some(output_directory.path().into()), ..RunOptions::default() };
//! let results = priolab::run(&design, &options, &())?.expect("only a shard has no results");
//! assert!(results.summary[0].mean > 66.0);
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```
//!
//! The documentation of [`priolab_runner`] defines these types and shows how they relate.
//!
//! # Features
//!
//! Both are enabled by default.
//!
//! - `cli`: the binary, and `main`, which runs the command line with additional techniques in its [`registry`].
//! - `measure`: the `measure` command, on Linux. Implies `cli`.

#![warn(missing_docs)]

#[cfg(feature = "cli")]
mod cli;

#[cfg(feature = "cli")]
pub use cli::{main, main_with};
pub use priolab_runner::*;
