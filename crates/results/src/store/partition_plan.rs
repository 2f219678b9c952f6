//! The partition of a run into batches and parts. The plan and the parts are all the data that an analysis needs.

use std::fmt;
use std::ops::Range;

use priolab_model::Budget;
use serde::{Deserialize, Serialize};

use crate::{BatchRole, Detail, Manifest, ReplayKey};

/// The description of a run's stored scores.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct PartitionPlan {
    /// The manifest, without the solver records, which are stored in the parts.
    pub manifest: Manifest,
    /// The optional exports.
    pub exports: Exports,
    /// For each scenario, the build and test names that the exports need.
    pub history_names: Vec<HistoryNames>,
    /// The variants of a sweep: each label, with the name and the value of each sweep parameter.
    pub sweep_variants: Vec<(String, Vec<(String, String)>)>,
    /// The number of best variants per published label that are rerun on all suites.
    pub rerun_count: usize,
    /// The batches, in the order of their results.
    pub batches: Vec<Batch>,
    /// The replays that the experiment requested, including those omitted for lack of data.
    pub requests: Vec<Request>,
    /// The options that overrode the experiment file, which this crate does not interpret.
    pub overrides: serde_json::Value,
    /// The indices of the scenarios in which each suite has its own sample of versions.
    pub per_suite_scenarios: Vec<usize>,
}

/// The replays that one suite source of one case requests. Its signatures are hashes that depend on no label or data.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Request {
    /// The value of the `suites` column.
    pub suites: String,
    /// The signature of the suites, versions and times.
    pub signature: String,
    /// The subjects as the experiment names them.
    pub subjects: Vec<String>,
    /// The label and the signature of each technique.
    pub techniques: Vec<(String, String)>,
}

impl PartitionPlan {
    /// The budgets under which `batch` is replayed.
    pub fn get_budgets(&self, batch: &Batch) -> &[Budget] {
        &self.manifest.scenarios[batch.scenario_index].budgets
    }

    /// Lists the detail columns that the replays of `batch` record.
    pub fn list_details(&self, batch: &Batch) -> Vec<Detail> {
        let mut details = Vec::new();
        if batch.purpose == Purpose::Summary {
            details.push(Detail::Solver);
            if self.exports.timings {
                details.push(Detail::Timing);
            }
            if self.exports.orders && self.manifest.scenarios[batch.scenario_index].is_history {
                details.push(Detail::Orders);
            }
        }
        details
    }

    /// Lists the columns of the parts of `batch`: its metrics, and then its details.
    pub fn list_columns(&self, batch: &Batch) -> Vec<String> {
        let details = self
            .list_details(batch)
            .into_iter()
            .map(|detail| detail.column().to_owned());
        batch.metric_columns.iter().cloned().chain(details).collect()
    }

    /// Whether the run is a sweep whose best variants are rerun.
    pub fn has_reruns(&self) -> bool {
        self.rerun_count > 0
            && self
                .batches
                .iter()
                .any(|batch| matches!(batch.purpose, Purpose::Screening | Purpose::JointScreening))
    }

    /// Iterates over all parts, in batch order.
    pub fn parts(&self) -> impl Iterator<Item = PartId> + '_ {
        (0..self.batches.len()).flat_map(|batch| self.batch_parts(batch))
    }

    pub(crate) fn batch_parts(&self, batch: usize) -> impl Iterator<Item = PartId> + use<> {
        let Batch {
            unit_count,
            units_per_part,
            ref role,
            ..
        } = self.batches[batch];
        let part_count = match role {
            BatchRole::Tuned(_) => 0,
            _ => unit_count.div_ceil(units_per_part.max(1)),
        };
        (0..part_count).map(move |index| PartId { batch, index })
    }
}

/// The optional exports of a run.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Exports {
    /// Write one observation per session instead of one per suite.
    pub every_session: bool,
    /// Write the test order of each build of a CI history.
    pub orders: bool,
    /// Write each technique's training and ordering time, which differ between runs.
    pub timings: bool,
}

/// The names in a CI history. Both lists are empty for other subjects.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct HistoryNames {
    /// The build names, oldest first.
    pub builds: Vec<String>,
    /// The test names, by test index.
    pub tests: Vec<String>,
}

/// The replays of a set of techniques in one scenario, under all of its budgets.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Batch {
    /// The use of the scores, which determines the kind of unit.
    pub purpose: Purpose,
    /// Whether the batch's techniques are replayed, reported, or both.
    #[serde(default)]
    pub role: BatchRole,
    /// The index into the manifest's scenarios.
    pub scenario_index: usize,
    /// The techniques' labels.
    pub techniques: Vec<String>,
    /// The key of each technique's scores.
    pub keys: Vec<ReplayKey>,
    /// The column of each metric in a score file.
    pub metric_columns: Vec<String>,
    /// The number of suites or draws.
    pub unit_count: usize,
    /// The maximum number of units in one part.
    pub units_per_part: usize,
}

impl Batch {
    /// Lists the columns that a results directory keeps. Timings differ between runs, and orders are exported.
    pub(crate) fn list_permanent_columns(&self) -> Vec<String> {
        let mut columns = self.metric_columns.clone();
        if self.purpose == Purpose::Summary {
            columns.push(Detail::Solver.column().to_owned());
        }
        columns
    }

    /// The indices of the units that `part` contains.
    pub fn unit_range(&self, part: PartId) -> Range<usize> {
        let start = part.index * self.units_per_part;
        start..self.unit_count.min(start + self.units_per_part)
    }
}

/// The use of a batch's scores.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Purpose {
    /// The summary. A unit is a suite, with the score of each session.
    Summary,
    /// A sweep's ranking by error. The only unit is the mean over the first suites.
    Screening,
    /// The bands. A unit is a draw of versions that the first suites share, with their mean.
    Bands,
    /// The joint test. A unit is a draw of versions that a sample of the suites shares, with their mean.
    Joint,
    /// A sweep's ranking by likelihood, with units as for the joint test.
    JointScreening,
}

/// Identifies one part of a run.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct PartId {
    /// The index into the plan's batches.
    pub batch: usize,
    /// The index of the part within its batch.
    pub index: usize,
}

impl fmt::Display for PartId {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        write!(formatter, "{}-{}", self.batch, self.index)
    }
}
