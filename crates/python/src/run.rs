//! The steps of a run. The Python package schedules each on a thread or in a worker process.

use std::cell::OnceCell;
use std::num::NonZeroUsize;
use std::path::PathBuf;
use std::sync::{Arc, Mutex, PoisonError};

use priolab::techniques::Registry;
use priolab::{Data, Design, Experiment, Exports, Overrides, RunOptions};
use pyo3::prelude::*;
use rayon::{ThreadPool, ThreadPoolBuilder};
use serde::Deserialize;

use crate::errors::{PendingException, parse_arguments, to_py_error};
use crate::metric::create_metric;
use crate::progress::{Progress, YieldingProgress};
use crate::results::Results;
use crate::subject::Subject;
use crate::technique::{TechniqueFactory, create_python_entry};

/// The plain-data arguments of `priolab.run`, deserialized from JSON.
#[derive(Deserialize)]
struct RunArguments {
    /// A built-in name or a file path. If `table` is set, this is only its name.
    design: String,
    table: Option<toml::Table>,
    techniques: Vec<toml::Table>,
    fresh: bool,
    command: Option<String>,
    data_paths: Vec<PathBuf>,
    format: Option<String>,
    out: Option<PathBuf>,
    #[serde(flatten)]
    overrides: Overrides,
    #[serde(flatten)]
    exports: Exports,
    /// The default is one per core.
    threads: Option<NonZeroUsize>,
}

/// A validated design and its run options.
#[pyclass(frozen)]
pub struct Job {
    design: Arc<Design>,
    registry: Registry,
    overrides: Overrides,
    options: RunOptions,
    #[pyo3(get)]
    thread_count: usize,
    pub pending_exception: PendingException,
}

impl Job {
    /// Returns a new copy of the design, and the data.
    pub fn copy_inputs(&self) -> Result<(Design, Data), priolab::Error> {
        let design = Design::new(self.design.experiment.clone(), &self.registry, &self.overrides)?;
        Ok((design, self.options.data.clone()))
    }
}

#[pymethods]
impl Job {
    /// `settings` is the JSON of `RunArguments`. `factories` has the JSON description and the factory of each
    /// technique in Python. `metrics` has the name, the function and `higher_is_better` of each metric in Python.
    #[new]
    fn new(
        settings: &str,
        factories: Vec<(String, Py<TechniqueFactory>)>,
        metrics: Vec<(String, Py<PyAny>, bool)>,
        subjects: Vec<Py<Subject>>,
    ) -> PyResult<Self> {
        let settings: RunArguments = parse_arguments(settings)?;
        let mut experiment = match &settings.table {
            Some(table) => Experiment::from_text(&settings.design, &table.to_string()),
            None => Experiment::find(&settings.design).map_err(to_py_error)?,
        };
        let added_labels: Vec<String> = settings
            .techniques
            .iter()
            .filter_map(|table| Some(table.get("label")?.as_str()?.to_owned()))
            .collect();
        // The `experiment.toml` of an earlier run already has the tables of its techniques.
        let existing_tables = experiment.list_technique_tables();
        let mut added_tables = settings.techniques;
        added_tables.retain(|table| !existing_tables.contains(table));
        experiment.append_techniques(added_tables);

        let pending_exception = PendingException::default();
        let mut described_factories = Vec::new();
        for (description, factory) in factories {
            described_factories.push((parse_arguments(&description)?, Arc::new(factory)));
        }
        let mut registry =
            priolab::registry().with(create_python_entry(described_factories, pending_exception.clone()));
        for (name, function, higher_is_better) in metrics {
            experiment.append_metric(&name);
            registry = registry.with_metric(create_metric(
                &name,
                function,
                higher_is_better,
                pending_exception.clone(),
            ));
        }
        let mut design = Design::new(experiment, &registry, &settings.overrides).map_err(to_py_error)?;
        design.command = settings.command;
        design.include_in_report(&added_labels);

        let format = settings
            .format
            .map(|format| format.parse())
            .transpose()
            .map_err(to_py_error)?;
        let data = Data {
            directories: settings.data_paths,
            format,
            subjects: subjects
                .iter()
                .map(|subject| subject.get().clone_without_warnings())
                .collect(),
        };
        let options = RunOptions {
            data,
            out: settings.out,
            exports: settings.exports,
            shard: None,
            fresh: settings.fresh,
        };
        let thread_count = match settings.threads {
            Some(thread_count) => thread_count.get(),
            None => std::thread::available_parallelism()?.get(),
        };
        Ok(Self {
            design: Arc::new(design),
            registry,
            overrides: settings.overrides,
            options,
            thread_count,
            pending_exception,
        })
    }

    /// Loads the subjects and locks the results directory.
    fn prepare_run(&self, py: Python) -> PyResult<Run> {
        let pool = ThreadPoolBuilder::new()
            .num_threads(self.thread_count)
            .build()
            .map_err(to_py_error)?;
        let prepared_run = py
            .detach(|| {
                pool.install(|| {
                    OwnedRun::try_new(self.design.clone(), |design| {
                        priolab::Run::prepare(design, &self.options).map(Some)
                    })
                })
            })
            .map_err(to_py_error)?;
        let run = prepared_run.borrow_dependent().as_ref().expect("the run is unfinished");
        let mut warnings: Vec<String> = run.collect_warnings().into_iter().cloned().collect();
        warnings.extend(run.measure_reuse().map_err(to_py_error)?.map(|reuse| reuse.to_string()));
        Ok(Run {
            output_directory: run.output_path().to_owned(),
            checkpoint_directory: run.parts_folder().map_err(to_py_error)?,
            warnings,
            prepared_run: Mutex::new(Some(prepared_run)),
            pool,
            pending_exception: self.pending_exception.clone(),
        })
    }

    /// Replays unclaimed parts of a run that the parent process prepared, and saves them in `checkpoint_directory`.
    fn replay_as_worker(&self, py: Python, checkpoint_directory: PathBuf, progress: &Progress) -> PyResult<()> {
        replay_on_current_thread(py, progress, &self.pending_exception, |progress| {
            priolab::assist(&self.design, &self.options, &checkpoint_directory, progress)
        })
    }
}

/// Runs `replay` on the caller's thread, where Ctrl-C, debuggers and context managers apply to Python techniques.
pub fn replay_on_current_thread<T: Send>(
    py: Python,
    progress: &Progress,
    pending_exception: &PendingException,
    replay: impl FnOnce(&YieldingProgress) -> Result<T, priolab::Error> + Send,
) -> PyResult<T> {
    thread_local! {
        // A thread cannot leave a rayon pool, so the pool is reused.
        static POOL: OnceCell<ThreadPool> = const { OnceCell::new() };
    }
    POOL.with(|pool| {
        let pool = pool.get_or_init(|| {
            ThreadPoolBuilder::new()
                .num_threads(1)
                .use_current_thread()
                .build()
                .expect("this thread belongs to no other pool")
        });
        let output = pool
            .install(|| replay(&YieldingProgress::new(progress, pending_exception)))
            .map_err(|error| pending_exception.convert_run_error(py, error))?;
        // A metric cannot fail the replay, so its exception is still pending.
        pending_exception.take().map_or(Ok(output), Err)
    })
}

/// `None` after [`Run::finish`] has consumed the run.
type UnfinishedRun<'a> = Option<priolab::Run<'a>>;

self_cell::self_cell!(
    /// A run together with the design that it borrows.
    struct OwnedRun {
        owner: Arc<Design>,
        #[covariant]
        dependent: UnfinishedRun,
    }
);

/// A prepared run, which holds the lock of its results directory.
#[pyclass(frozen)]
pub struct Run {
    #[pyo3(get)]
    output_directory: PathBuf,
    #[pyo3(get)]
    checkpoint_directory: PathBuf,
    #[pyo3(get)]
    warnings: Vec<String>,
    /// `None` while a step is executing, and after the run is finished or closed.
    prepared_run: Mutex<Option<OwnedRun>>,
    pool: ThreadPool,
    pending_exception: PendingException,
}

impl Run {
    fn replace_prepared(&self, prepared_run: Option<OwnedRun>) -> Option<OwnedRun> {
        let mut slot = self.prepared_run.lock().unwrap_or_else(PoisonError::into_inner);
        std::mem::replace(&mut slot, prepared_run)
    }

    fn take_prepared(&self) -> PyResult<OwnedRun> {
        self.replace_prepared(None)
            .ok_or_else(|| to_py_error("the run is already finished or closed"))
    }
}

#[pymethods]
impl Run {
    /// Replays the remaining parts on the caller's thread.
    fn replay(&self, py: Python, progress: &Progress) -> PyResult<()> {
        let prepared_run = self.take_prepared()?;
        let run = prepared_run.borrow_dependent().as_ref().expect("the run is unfinished");
        replay_on_current_thread(py, progress, &self.pending_exception, |progress| run.replay(progress))?;
        self.replace_prepared(Some(prepared_run));
        Ok(())
    }

    /// Replays the remaining parts on the run's thread pool, and writes the results.
    fn finish(&self, py: Python, progress: &Progress) -> PyResult<Results> {
        let mut prepared_run = self.take_prepared()?;
        let outcome = py.detach(|| {
            self.pool.install(|| {
                prepared_run.with_dependent_mut(|_, run| run.take().expect("the run is unfinished").finish(progress))
            })
        });
        let results = outcome.map_err(|error| self.pending_exception.convert_run_error(py, error))?;
        Ok(Results(results.expect("only a shard has no results")))
    }

    /// Unlocks the results directory. Otherwise a traceback that a notebook retains would keep it locked.
    fn close(&self) {
        self.replace_prepared(None);
    }
}
