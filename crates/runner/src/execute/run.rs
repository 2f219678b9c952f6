//! The life cycle of a run: validate and lock, replay, analyze, render, and commit the output directory.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};
use std::sync::OnceLock;

use priolab_analysis::Results;
use priolab_results::{
    Exports, PARTS_DIRECTORY, PartId, PartitionPlan, SCORES_DIRECTORY, ScoreStore, Shard, ShardRecord, open_for_run,
};
use priolab_system::OutputDirectory;

use super::merge::to_shard_error;
use super::output::{RunInputs, write_results};
use super::pending::list_units;
use super::probe::probe_plug_ins;
use super::scheduler::Scheduler;
use crate::plan::{ExecutionPlan, build_execution_plan, build_partition_plan};
use crate::tables::read_previous_key;
use crate::{BUILD, Data, Design, Error, Progress, Reuse};

const DEFAULT_OUTPUT_ROOT: &str = "results/local";

/// The inputs and outputs of a run.
#[derive(Clone, Debug, Default)]
pub struct RunOptions {
    /// The sources of the subjects.
    pub data: Data,
    /// The results directory. The default is under `results/local`, and is named after the experiment.
    pub out: Option<PathBuf>,
    /// The optional outputs.
    pub exports: Exports,
    /// Replays only this shard, which [`merge`](crate::merge()) later combines with the others.
    pub shard: Option<Shard>,
    /// Replays all parts, even if the directory has stored scores with the same inputs.
    pub fresh: bool,
}

/// Runs an experiment and writes its results directory. Skips the replays whose scores are already stored there.
///
/// Returns `None` for a shard, which has no results until it is merged.
pub fn run(design: &Design, options: &RunOptions, progress: &dyn Progress) -> Result<Option<Results>, Error> {
    Run::prepare(design, options)?.finish(progress)
}

/// Replays parts of a run that another process has prepared. `checkpoint_directory` is its [`Run::parts_folder`].
///
/// Any number of processes can assist concurrently, each with the run's design and options. Each part is claimed by
/// only one of them.
pub fn assist(
    design: &Design,
    options: &RunOptions,
    checkpoint_directory: &Path,
    progress: &dyn Progress,
) -> Result<(), Error> {
    let plan = build_execution_plan(design, &options.data)?;
    let partition = build_partition_plan(&plan, options.exports);
    let store = ScoreStore::open_shared(checkpoint_directory);
    load_stored_scores(&store, &resolve_output_path(&plan, options), options);
    store.load_checkpoints();
    Scheduler::new(&plan, &store, progress).replay_parts(&partition, partition.parts())
}

/// One execution of a design: fully validated, with its subjects loaded and its output directory locked.
///
/// Preparing is separate from finishing, so that several runs can be validated before the first one starts.
pub struct Run<'a> {
    plan: ExecutionPlan<'a>,
    partition: PartitionPlan,
    output_directory: OutputDirectory,
    options: RunOptions,
    inputs: RunInputs,
    /// Opened on first use, because opening deletes checkpoints, and a prepared run may never start.
    store: OnceLock<ScoreStore>,
}

impl<'a> Run<'a> {
    /// Loads the subjects, checks that each has the data that `design` requires, and locks the output directory.
    pub fn prepare(design: &'a Design, options: &RunOptions) -> Result<Self, Error> {
        if options.data.directories.is_empty()
            && let Some(data_directory) = &design.data_directory
            && !data_directory.exists()
        {
            let message = format!(
                "{}: no such file or directory; download the data, or pass its directory with `--data`",
                data_directory.display()
            );
            return Err(design.experiment.error_at_key(&["data"], message).into());
        }

        let plan = build_execution_plan(design, &options.data)?;
        if options.exports.orders && plan.subjects().all(|subject| subject.builds.is_none()) {
            let message = "exporting orders requires a CI history, but no subject has builds";
            return Err(design.experiment.error_in_file(message).into());
        }

        let output_path = resolve_output_path(&plan, options);
        let output_directory = match options.shard {
            Some(shard) => shard.open_directory(&output_path)?,
            None => open_for_run(&output_path)?,
        };

        Ok(Self {
            partition: build_partition_plan(&plan, options.exports),
            plan,
            output_directory,
            inputs: RunInputs::new(design, &options.data),
            options: RunOptions {
                data: Data::default(),
                out: None,
                ..*options
            },
            store: OnceLock::new(),
        })
    }

    /// The path of the output directory.
    pub fn output_path(&self) -> &Path {
        self.output_directory.path()
    }

    /// Returns the warnings from loading the subjects.
    pub fn collect_warnings(&self) -> BTreeSet<&String> {
        self.plan.subjects().flat_map(|subject| &subject.warnings).collect()
    }

    /// The directory in which finished parts are stored, to be passed to [`assist`].
    pub fn parts_folder(&self) -> Result<PathBuf, Error> {
        Ok(self.open_store()?.directory().to_owned())
    }

    /// Measures the reuse of stored scores. Returns `None` if the output directory has neither scores nor checkpoints.
    pub fn measure_reuse(&self) -> Result<Option<Reuse>, Error> {
        let store = self.open_store()?;
        let reuse =
            Scheduler::new(&self.plan, store, &()).measure_reuse(&self.partition, self.list_parts().into_iter());
        let has_scores = get_scores_path(self.output_path(), &self.options).exists() && !self.options.fresh;
        Ok((has_scores || reuse.work_fraction > 0.0).then_some(reuse))
    }

    /// Replays all parts, so that [`Run::finish`] only analyzes and renders.
    pub fn replay(&self, progress: &dyn Progress) -> Result<(), Error> {
        Scheduler::new(&self.plan, self.open_store()?, progress).replay_all_parts(&mut self.partition.clone())
    }

    /// Replays the parts that are not stored yet, and writes the output directory.
    ///
    /// Returns `None` for a shard, which has no results until it is merged.
    pub fn finish(mut self, progress: &dyn Progress) -> Result<Option<Results>, Error> {
        self.open_store()?;
        let parts = self.list_parts();
        let store = self.store.get().expect("the store is open");
        let scheduler = Scheduler::new(&self.plan, store, progress);
        let analysis_spec = &self.plan.design.analysis_spec;

        let Some(shard) = self.options.shard else {
            scheduler.replay_all_parts(&mut self.partition)?;
            let previous_key = if self.options.fresh {
                None
            } else {
                read_previous_key(self.output_directory.path(), &self.partition)
            };
            let results = write_results(
                &mut self.partition,
                store,
                analysis_spec,
                &self.inputs,
                previous_key.as_deref(),
                self.output_directory,
            )?;
            return Ok(Some(results));
        };

        scheduler.replay_parts(&self.partition, parts.iter().copied())?;
        let labels = parts
            .iter()
            .flat_map(|part| &self.partition.batches[part.batch].techniques);
        let record = ShardRecord {
            shard,
            inputs: serde_json::to_value(&self.inputs).map_err(to_shard_error)?,
            spec: serde_json::to_value(analysis_spec).map_err(to_shard_error)?,
            probes: probe_plug_ins(&self.plan, &self.partition, &labels.collect(), progress)?,
            plan: self.partition,
        };
        record.write(store, &self.output_directory, |part| {
            list_units(&self.plan, &record.plan.batches[part.batch], part)
        })?;
        self.output_directory.commit()?;
        Ok(None)
    }

    fn list_parts(&self) -> Vec<PartId> {
        match self.options.shard {
            Some(shard) => shard.parts(&self.partition).collect(),
            None => self.partition.parts().collect(),
        }
    }

    /// Returns the store, with the parts that assisting processes have written since the previous call.
    fn open_store(&self) -> Result<&ScoreStore, Error> {
        let store = match self.store.get() {
            Some(store) => store,
            None => {
                let store = ScoreStore::resume(&self.output_directory, BUILD, self.options.fresh)?;
                load_stored_scores(&store, self.output_path(), &self.options);
                self.store.get_or_init(|| store)
            }
        };
        store.load_checkpoints();
        Ok(store)
    }
}

/// Loads the scores of the latest finished run in `output_path` into `store`, unless `options.fresh` is set.
fn load_stored_scores(store: &ScoreStore, output_path: &Path, options: &RunOptions) {
    if !options.fresh {
        store.load_reusable(&get_scores_path(output_path, options));
    }
}

fn get_scores_path(output_path: &Path, options: &RunOptions) -> PathBuf {
    match options.shard {
        Some(_) => output_path.join(PARTS_DIRECTORY),
        None => output_path.join(SCORES_DIRECTORY),
    }
}

fn resolve_output_path(plan: &ExecutionPlan, options: &RunOptions) -> PathBuf {
    options
        .out
        .clone()
        .unwrap_or_else(|| get_default_output_path(plan, options.shard))
}

/// Synthetic subjects have a separate subdirectory, so that their results never replace those of real subjects.
fn get_default_output_path(plan: &ExecutionPlan, shard: Option<Shard>) -> PathBuf {
    let mut root = PathBuf::from(DEFAULT_OUTPUT_ROOT);
    if plan.has_synthetic_subject() {
        root.push("simulated");
    }

    let experiment_name = &plan.design.experiment.name;
    match shard {
        Some(shard) => root
            .join("shards")
            .join(experiment_name)
            .join(shard.to_string().replace('/', "-of-")),
        None => root.join(experiment_name),
    }
}
