//! Plans and executes the replays of an experiment. The `priolab` crate re-exports all of this crate.
//!
//! # From an experiment file to results
//!
//! Each type is built from the one in the row above it.
//!
//! | Type | Meaning | Module |
//! |---|---|---|
//! | [`Experiment`] | The TOML text of an experiment, not yet parsed | `config` |
//! | [`Design`] | The parsed and validated experiment, with its parameter grids expanded. It does not depend on any data | `config` |
//! | `ExecutionPlan` | A design with its subjects loaded: the scenarios, and the omissions for missing data | `plan` |
//! | [`PartitionPlan`](results::PartitionPlan) | An execution plan divided into *parts*, the unit of checkpointing and sharding. It is serializable and holds no subject data | `plan` |
//! | [`Run`] | One execution of those plans, which holds the lock on its output directory | `execute` |
//!
//! A run is fully validated when it is constructed, so an invalid experiment, subject or output directory is reported
//! before the first replay.
//!
//! # Other terms
//!
//! - A **case** is a `[[cases]]` table of the experiment file: subjects, suites and budgets that are run together.
//! - A **`Scenario`** is one subject under one suite plan (and one spread of simulated times) of one case. It fixes the
//!   suites, versions and times, which all techniques share.
//! - A **replay** runs one technique on the sessions of one suite, or on the builds of a CI history.
//! - A **variant** is one point of the parameter grid of a `[sweep]`.
//! - The [`Manifest`](results::Manifest) describes a run for readers of its results, and is stored as `manifest.json`.
//!   Nothing is executed from it.
//!
//! [`explain()`] replays one session of a stored run.
//! [`external`] runs a program as a technique, and [`report()`] and [`Collection`] write the reports of stored results.
//! [`report_experiment`] analyzes stored scores again, and [`compare()`] compares two results directories.

#![warn(missing_docs)]

mod compare;
mod config;
mod error;
mod execute;
mod explain;
pub mod external;
mod orders;
mod paths;
mod plan;
mod report;
mod stored;
mod tables;

pub use compare::{CellDifference, Differences, InputDifference, compare};
pub use config::{BudgetError, Design, DesignError, Experiment, Overrides, parse_order_budget};
pub use error::Error;
pub use execute::{Progress, Reuse, Run, RunOptions, assist, merge, run};
pub use explain::{
    ExplainRequest, ExplainedOrder, ExplainedTest, Explanation, Loss, LossList, SessionExplanation, explain,
};
pub use orders::{compute_scores, describe_omitted_tests};
pub use plan::Data;
pub use priolab_analysis as analysis;
pub use priolab_analysis::Results;
pub use priolab_model as model;
pub use priolab_report::render_terminal_summary;
pub use priolab_results as results;
pub use priolab_results::{Exports, Shard};
pub use priolab_subjects as subjects;
pub use priolab_subjects::{Files, load_files as load};
pub use priolab_techniques as techniques;
pub use priolab_techniques::engine::{OrderOptions, next_order as order, score_order as score};
pub use report::{Collection, PublishOptions, publish, report, report_experiment};

/// A hash of the source that computes scores. It is part of the key of every stored score.
const BUILD: &str = env!("PRIOLAB_BUILD");

/// Returns all built-in kinds of technique, including `command`.
pub fn registry() -> techniques::Registry {
    techniques::Registry::built_in().with(techniques::RegistryEntry::from_built_in(external::COMMAND_KIND))
}
