//! Renders reports from synthetic scores, and checks the output files.

mod built_in_experiments;
mod claims;
mod findings;
mod fixtures;
mod formats;
mod layouts;
