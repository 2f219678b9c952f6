//! Reads, generates and simulates subjects.
//!
//! A [`Library`] finds subjects in data directories. Loading one has three steps: `discovery` determines the role and
//! format of each file, a reader in `formats` parses it, and `assembly` joins the results on one test pool.
//! `generate` creates the plans and versions that a subject lacks.

#![warn(missing_docs)]

mod assembly;
mod discovery;
mod error;
mod formats;
mod generate;
mod history;
mod io;
mod java_names;
mod junit;
mod library;
pub mod limits;
mod load_options;
mod runners;
mod table;

pub use assembly::load::{Files, load_files};
pub use assembly::order::OrderFile;
pub use discovery::catalog::{get_download_hint, get_missing_part_hint, is_cataloged, list_cataloged_names};
pub use discovery::detection::Format;
pub use error::{Error, format_name_list};
pub use formats::datasets::sir_releases::EvolvingProgram;
pub use generate::simulate::{SubjectShape, simulate_subject};
pub use generate::versions;
pub use history::dates::format_timestamp;
pub use history::options::{BuildOrder, ColumnMap, HistoryOptions};
pub use io::checksum::compute_sha256;
pub use io::source::read_text;
pub use library::{Library, SubjectContents};
pub use load_options::{CRITERIA, FaultSet, LoadOptions, SIR_CRITERIA, get_default_criterion};
pub use runners::Runner;
pub use table::predictions::PredictionTable;
