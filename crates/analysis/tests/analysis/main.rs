//! Tests of the analysis, and of the round trip of its results through a results directory.

mod across_subjects;
mod best;
mod claims;
mod experiment;
mod files;
mod findings;
mod fixtures;
mod migration;
mod pipeline;
mod spec_validation;
mod summaries;
