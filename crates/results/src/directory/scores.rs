//! `scores/`: every score of the run that wrote a results directory, and the index that gives their labels.
//!
//! The files depend only on the plan, and not on which scores were reused or how the replays were divided.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use priolab_model::Budget;
use priolab_system::OutputDirectory;
use rayon::prelude::*;
use serde::{Deserialize, Serialize};
use tempfile::TempDir;

use super::manifest_file::read_manifest_json;
use super::{SCORE_INDEX, SCORES_DIRECTORY};
use crate::io::json::{read_json, write_json};
use crate::{
    Error, Layout, PartitionPlan, Purpose, ScenarioReader, ScoreStore, Scores, Units, collect_distinct, group_by_key,
};

/// The first format whose directories have stored scores.
const FIRST_FORMAT_WITH_SCORES: u64 = 3;

/// A technique with at least this many values in a scenario has its own file, which a later run can reuse.
/// The techniques of a smaller scenario share one file.
const MIN_VALUES_PER_FILE: usize = 1 << 12;

/// The contents of `scores/index.json`.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct ScoreIndex {
    /// The plan of the run that stored the scores.
    pub run: PartitionPlan,
    /// The cells of the current report, if `report --experiment` has selected or relabelled them.
    pub selection: Option<PartitionPlan>,
    /// A hash of the inputs from which the directory's tables were computed.
    pub analysis_key: String,
}

impl ScoreIndex {
    /// Reads the index of the results directory `directory`.
    pub fn read(directory: &Path) -> Result<Self, Error> {
        read_json(&directory.join(SCORE_INDEX))
    }

    /// Stages the file in `directory`.
    pub fn write(&self, directory: &OutputDirectory) -> Result<(), Error> {
        write_json(directory, SCORE_INDEX, self)
    }
}

/// Stages all scores of `plan`.
pub fn write_scores(plan: &PartitionPlan, store: &ScoreStore, directory: &OutputDirectory) -> Result<(), Error> {
    list_named_layouts(plan)
        .into_par_iter()
        .try_for_each(|(name, layout)| Ok(directory.link(&name, &store.consolidate(layout)?)?))
}

/// Returns the name of each file within a results directory, and its layout.
fn list_named_layouts(plan: &PartitionPlan) -> BTreeMap<String, Layout> {
    // A map, because equal techniques with different labels have the same layout.
    list_layouts(plan)
        .into_iter()
        .map(|layout| (format!("{SCORES_DIRECTORY}{}", layout.to_file_name()), layout))
        .collect()
}

fn list_layouts(plan: &PartitionPlan) -> Vec<Layout> {
    let keyed_batches = plan
        .batches
        .iter()
        .map(|batch| ((batch.scenario_index, batch.purpose), batch));

    let mut layouts = Vec::new();
    for ((scenario_index, purpose), batches) in group_by_key(keyed_batches) {
        let scenario = &plan.manifest.scenarios[scenario_index];
        let unit_count = batches[0].unit_count;
        let columns = batches[0].list_permanent_columns();
        let width = if purpose == Purpose::Summary {
            scenario.session_count
        } else {
            1
        };

        let keys = collect_distinct(batches.iter().flat_map(|batch| batch.keys.iter().cloned()));
        let values_per_key = unit_count * width * scenario.budgets.len() * plan.manifest.metrics.len();
        let keys_per_file = if values_per_key >= MIN_VALUES_PER_FILE {
            1
        } else {
            keys.len().max(1)
        };
        layouts.extend(keys.chunks(keys_per_file).map(|keys| Layout {
            keys: keys.to_vec(),
            budgets: scenario.budgets.clone(),
            columns: columns.clone(),
            units: Units::All(unit_count),
        }));
    }
    layouts
}

/// Identifies a cell by the values of its columns in `summary.csv`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[allow(missing_docs, reason = "each field is named after its column")]
pub struct CellId<'a> {
    pub subject: &'a str,
    pub suites: &'a str,
    pub budget: Budget,
    pub technique: &'a str,
    pub metric: &'a str,
}

impl std::fmt::Display for CellId<'_> {
    fn fmt(&self, formatter: &mut std::fmt::Formatter) -> std::fmt::Result {
        write!(
            formatter,
            "{} of `{}` on {}, {} suites, at {}%",
            self.metric, self.technique, self.subject, self.suites, self.budget
        )
    }
}

/// The stored scores of a results directory. Opening them reads only the index and the header of each file.
#[derive(Debug)]
pub struct StoredScores {
    /// The labels of the scores.
    pub index: ScoreIndex,
    /// The scores by key.
    pub store: ScoreStore,
    /// The directory of `store`, to which an analysis spills large groups.
    _temporary_directory: TempDir,
}

impl StoredScores {
    /// Fails, with the reason, if `directory` has an old format or was published without its scores.
    pub fn open(directory: &Path) -> Result<Self, Error> {
        OutputDirectory::recover(directory)?;
        let format_version = read_manifest_json(directory)?["format_version"].as_u64();
        if !directory.join(SCORE_INDEX).exists() {
            let reason = match format_version {
                Some(version) if version < FIRST_FORMAT_WITH_SCORES => format!("results of format {version} have none"),
                _ => "they were deleted, or it was published without `--scores`".to_owned(),
            };
            return Err(Error::NoScores(directory.into(), reason));
        }

        let temporary_directory = tempfile::tempdir().map_err(Error::map_encode(&std::env::temp_dir()))?;
        let store = ScoreStore::new(temporary_directory.path());
        store.load_all(&directory.join(SCORES_DIRECTORY));
        Ok(Self {
            index: ScoreIndex::read(directory)?,
            store,
            _temporary_directory: temporary_directory,
        })
    }

    /// The plan whose labels are those of the directory's tables.
    pub fn plan(&self) -> &PartitionPlan {
        self.index.selection.as_ref().unwrap_or(&self.index.run)
    }

    /// Returns the name within a results directory, and the path, of each score file. Fails if one is corrupt.
    pub fn list_files(&self) -> Result<Vec<(String, PathBuf)>, Error> {
        let mut files = Vec::new();
        for (name, layout) in list_named_layouts(&self.index.run) {
            files.push((name, self.store.consolidate(layout)?));
        }
        Ok(files)
    }

    /// Reads the score of each suite and session of one cell.
    pub fn read_cell(&self, cell: CellId) -> Result<Scores, Error> {
        let plan = self.plan();
        let find_and_read_cell = || {
            let scenario_index = (plan.manifest.scenarios.iter())
                .position(|scenario| scenario.subject == cell.subject && scenario.suites == cell.suites)?;
            let reader = ScenarioReader::new(plan, &self.store, scenario_index, Purpose::Summary);
            let technique = reader
                .techniques()
                .iter()
                .find(|technique| technique.label == cell.technique)?;
            let budget_index = reader
                .scenario()
                .budgets
                .iter()
                .position(|&budget| budget == cell.budget)?;
            let metric_index = plan
                .manifest
                .metrics
                .iter()
                .position(|metric| metric.name == cell.metric)?;
            Some(reader.read_cell(technique, budget_index, metric_index))
        };
        find_and_read_cell().unwrap_or_else(|| Err(Error::UnknownCell(cell.to_string())))
    }
}
