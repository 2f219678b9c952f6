//! Tests through the real binary.

mod answers;
mod bad_input;

mod claims;
mod custom_technique;
mod data;
mod experiment_files;
mod explain;
mod fetch;
mod history_replay;
mod history_scores;
mod input_files;
mod joint;
mod library;
mod manual;
#[cfg(all(feature = "measure", target_os = "linux"))]
mod measure;
#[cfg(all(feature = "measure", target_os = "linux"))]
mod measure_releases;
mod order;
mod output;
mod pooled;
mod publish;
mod published_commands;
mod real_data;
mod released;
mod results;
mod resume;
mod reuse;
mod runners;
mod score;
mod shards;
mod sir_studies;
mod stored_scores;

mod statistics;
mod support;
mod sweep;
mod texts;
mod tools;
mod tuning;
