//! Turns the text of an [`Experiment`] into a [`Design`], with all validation that is possible without the subjects.

mod budgets;
mod case;
mod design;
mod error;
mod experiment;
mod grid;
mod parse;
mod record;
mod redaction;
mod schema;
mod signature;
mod span;
mod tuning;
mod validation;

pub use budgets::{BudgetError, parse_order_budget};
pub use case::{Case, Protocol, SuiteSelection, SuiteSource, TimeSampling, VersionSelection, VersionsConfig};
pub use design::{Design, Overrides};
pub use error::DesignError;
pub use experiment::Experiment;
pub use grid::LabelledTechnique;
pub use record::{DesignSource, read_recorded_format};
pub use redaction::{has_redacted_command, redact_experiment, redact_manifest};
pub use schema::Count;
pub use signature::{compute_hash, compute_scenario_signature, compute_technique_signature, list_requests};
pub use tuning::{TUNE_ON_KEY, Tuning, format_grid_values};
