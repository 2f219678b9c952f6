//! Storage for scores and results. This crate computes no statistics.
//!
//! A run's [`PartitionPlan`] divides its replays into parts, which are written to a [`ScoreStore`] as they finish.
//! `priolab-analysis` reads the scores back and computes the tables of a results directory.
//!
//! | module | contents |
//! |---|---|
//! | `schema` | The manifest, the rows of each table, and raw scores |
//! | `store` | The partition plan, score files and shards |
//! | `io` | The CSV, JSON and Parquet encodings |
//! | `directory` | The files of a results directory |

#![warn(missing_docs)]

mod directory;
mod error;
mod grouping;
mod io;
mod rounding;
mod schema;
mod store;

pub use directory::local_file::{read_data_directories, write_data_directories};
pub use directory::manifest_file::{ManifestFile, read_manifest_json};
pub use directory::observations::{ObservationWriter, observations};
pub use directory::orders::write_orders;
pub use directory::score_export::export_scores;
pub use directory::scores::{CellId, ScoreIndex, StoredScores, write_scores};
pub use directory::tables::{TableReader, write_table};
pub use directory::timings::{TimingRow, read_timings, write_timings};
pub use directory::{
    EXPERIMENT, FINDINGS_FIGURE_STEM, FORMAT_VERSION, INDEX, MANIFEST, OBSERVATIONS, REPORT, SCORES_DIRECTORY,
    has_unmodified_tables, is_results_directory, open_for_analysis, open_for_index, open_for_report, open_for_run,
};
pub use error::Error;
pub use grouping::{collect_distinct, group_by_key};
pub use io::formula::{escape_formula, unescape_formula};
pub use io::parquet::read_frame;
pub use polars_core as polars;
pub use rounding::round_for_storage;
pub use schema::columns::{ColumnGetter, ColumnValues, Row, TableColumn};
pub use schema::manifest::{
    ClaimDrawsRecord, Manifest, MetricRecord, SamplingRecord, ScenarioRecord, SolverRecord, SubjectRecord,
    TechniqueRecord, TimesRecord, TuningRecord,
};
pub use schema::rows::{Band, BuildBlock, Cell, Comparison, JointTestRow, ScreeningRow, Test};
pub use schema::scores::{Group, Scores, compute_mean_and_count};
pub use store::details::{Detail, StoredOrder};
pub use store::partition_plan::{Batch, Exports, HistoryNames, PartId, PartitionPlan, Purpose, Request};
pub use store::reader::{ScenarioReader, open_scenarios};
pub use store::score_file::{Layout, ReplayKey, Units, ValueBlock};
pub use store::score_store::ScoreStore;
pub use store::shard::{PARTS_DIRECTORY, Shard, ShardRecord};
pub use store::tuning::{BatchRole, TuningPlan, choose_parameters};
