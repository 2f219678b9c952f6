//! The analysis stage: summaries, statistical comparisons and claims, computed from stored scores.
//!
//! [`analyze`] is a function of the stored scores and a [`spec::AnalysisSpec`]. It reads no subject, so it can be
//! repeated with another specification. It streams over the scores and returns [`Results`]. A
//! [`summary::ResultsIndex`] over those is the input of everything that a report shows.

#![warn(missing_docs)]

pub mod claims;
pub mod comparisons;
pub mod findings;
mod pipeline;
pub mod replication;
mod results;
pub mod spec;
pub mod summary;
pub mod text;

pub use pipeline::{analyze, analyze_and_export};

pub use results::{Results, Table};
