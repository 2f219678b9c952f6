//! Combines the shards of a run into one results directory.

use std::path::{Path, PathBuf};

use priolab_analysis::Results;
use priolab_results::{PARTS_DIRECTORY, SCORES_DIRECTORY, ScoreStore, ShardRecord, open_for_run};
use priolab_techniques::Registry;

use super::output::{RunInputs, write_results};
use super::probe::probe_plug_ins;
use super::scheduler::Scheduler;

use crate::plan::{build_execution_plan, build_partition_plan};
use crate::{BUILD, Data, Design, Error, Progress};

/// Writes the same results directory as a run without shards. Rejects missing, duplicate and mismatched shards.
///
/// `registry` and `data` are used only by a sweep, to rerun its best variants. If `data` has no directories, those of
/// the shards are used. The format is always that of the shards.
pub fn merge(
    shard_directories: &[PathBuf],
    output_path: &Path,
    registry: &Registry,
    mut data: Data,
    progress: &dyn Progress,
) -> Result<Results, Error> {
    let record = ShardRecord::read_all(shard_directories)?;
    let analysis_spec = serde_json::from_value(record.spec).map_err(to_shard_error)?;
    let mut inputs: RunInputs = serde_json::from_value(record.inputs).map_err(to_shard_error)?;
    let mut partition = record.plan;

    let output_directory = open_for_run(output_path)?;
    let store = ScoreStore::resume(&output_directory, BUILD, false)?;
    store.load_reusable(&output_path.join(SCORES_DIRECTORY));
    store.load_checkpoints();
    for directory in shard_directories {
        store.load_all(&directory.join(PARTS_DIRECTORY));
    }

    if partition.has_reruns() {
        if data.directories.is_empty() {
            data.directories = inputs.data_directories;
        }
        data.format = inputs.source.format.map(|format| format.parse()).transpose()?;
        let design = Design::new(inputs.source.experiment, registry, &inputs.source.overrides)?;
        inputs = RunInputs::new(&design, &data);

        let plan = build_execution_plan(&design, &data)?;
        let has_same_inputs = build_partition_plan(&plan, partition.exports) == partition
            && probe_plug_ins(&plan, &partition, &record.probes.keys().collect(), progress)? == record.probes;
        if !has_same_inputs {
            let message = "cannot rerun the best variants of the sweep: the data, a plug-in or priolab has changed; \
                           pass the data of the shards with --data, or run the shards again";
            return Err(priolab_results::Error::Shards(message.to_owned()).into());
        }
        Scheduler::new(&plan, &store, progress).replay_all_parts(&mut partition)?;
    }

    write_results(&mut partition, &store, &analysis_spec, &inputs, None, output_directory)
}

/// Converts an error in serializing or deserializing a field of `shard.json`.
pub(super) fn to_shard_error(error: serde_json::Error) -> priolab_results::Error {
    priolab_results::Error::Shards(format!(
        "cannot convert the inputs in shard.json to or from JSON: {error}"
    ))
}
