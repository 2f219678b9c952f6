//! Loads a subject, orders its tests and scores an order, for `priolab.load`, `priolab.order` and `priolab.score`.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use priolab::model::{self, BudgetUnit, Build, Features, Plan, Seed, Verdict, to_seconds};
use priolab::subjects::{ColumnMap, EvolvingProgram, Format, Library, LoadOptions};
use priolab::techniques::engine::OrderError;
use priolab::techniques::{TrainingHistory, metrics};
use priolab::{Files, OrderOptions};
use pyo3::prelude::*;
use serde::Deserialize;

use crate::arrays;
use crate::errors::{PendingException, parse_arguments, to_py_error};
use crate::history::History;
use crate::technique::{TechniqueFactory, create_registry_entry};

/// The arguments of `priolab.load`, deserialized from JSON. Each array and frame has been written to a file.
#[derive(Deserialize)]
struct LoadArguments {
    name: String,
    /// The path of a complete subject. If it is set, only `format` and `columns` apply.
    path: Option<PathBuf>,
    coverage: BTreeMap<String, PathBuf>,
    faults: Option<PathBuf>,
    times: Option<PathBuf>,
    texts: Option<PathBuf>,
    severities: Option<PathBuf>,
    history: Option<PathBuf>,
    tests: Option<PathBuf>,
    suites: BTreeMap<String, Vec<Vec<u32>>>,
    versions: Vec<Vec<u32>>,
    simulated: bool,
    /// Whether the stored plans at `path` are loaded too.
    #[serde(default)]
    loads_plans: bool,
    format: Option<String>,
    columns: Option<ColumnMap>,
}

impl LoadArguments {
    fn load_subject(self) -> PyResult<model::Subject> {
        let format = self
            .format
            .map(|format| format.parse::<Format>())
            .transpose()
            .map_err(to_py_error)?;
        if let Some(path) = &self.path {
            return load_from_path(path, format, self.columns, self.loads_plans);
        }

        let files = Files {
            criteria: self.coverage,
            faults: self.faults,
            times: self.times,
            texts: self.texts,
            severities: self.severities,
            history: self.history,
            tests: self.tests,
            format,
            columns: self.columns,
            ..Files::default()
        };
        let mut subject = priolab::load(&files).map_err(to_py_error)?;
        subject.name = self.name;
        subject.versions = self.versions;
        subject.plans = self
            .suites
            .into_iter()
            .map(|(name, suites)| (name, Plan::from_suites(suites)))
            .collect();
        subject.provenance.simulated = self.simulated;
        Ok(subject)
    }
}

/// Loads the only subject at `path`, with its times, its texts and all of its coverage criteria.
fn load_from_path(
    path: &Path,
    format: Option<Format>,
    columns: Option<ColumnMap>,
    loads_plans: bool,
) -> PyResult<model::Subject> {
    let library = Library::open_with_columns(&[path.to_owned()], format, columns).map_err(to_py_error)?;
    let mut names = library.names();
    // The package of an evolving program resolves to the program, although each release is also a subject.
    if let Some(program) = EvolvingProgram::from_name(&names[0]) {
        names.retain(|name| EvolvingProgram::from_release_name(name) != Some(program));
    }
    let [name] = &names[..] else {
        let message = format!(
            "{} contains the subjects {}; set `path` to one of them",
            path.display(),
            names.join(", ")
        );
        return Err(to_py_error(message));
    };
    let contents = library.list_contents(name).map_err(to_py_error)?;
    let options = LoadOptions {
        criteria: contents.criteria,
        plans: if loads_plans { contents.stored_plans } else { Vec::new() },
        times: true,
        texts: true,
        ..LoadOptions::default()
    };
    library.load(name, &options).map_err(to_py_error)
}

/// The plain-data arguments of `priolab.order`, deserialized from JSON.
#[derive(Deserialize)]
struct OrderArguments {
    kind: String,
    parameters: toml::Table,
    budget: String,
    budget_of: BudgetUnit,
    tests: Option<Vec<u32>>,
    absent_waited: bool,
    build: String,
    changed_files: Vec<String>,
    seed: u64,
}

impl OrderArguments {
    /// `features` has the name and per-test values of each feature of the next build.
    fn to_options(&self, test_count: usize, features: Vec<(String, Vec<f64>)>) -> PyResult<OrderOptions> {
        for (name, values) in &features {
            if values.len() != test_count {
                let message = format!(
                    "the feature `{name}` has {} values, but the subject has {test_count} tests",
                    values.len()
                );
                return Err(to_py_error(message));
            }
        }

        // The next build lists every test, with no verdict yet.
        let build = Build {
            name: self.build.clone(),
            changed_files: self.changed_files.iter().map(|path| Arc::from(&**path)).collect(),
            runs: (0..test_count as u32)
                .map(|test| model::Run {
                    test,
                    verdict: Verdict::Skipped,
                    time: None,
                })
                .collect(),
            features: Features {
                names: features.iter().map(|(name, _)| name.clone()).collect(),
                values: (0..test_count)
                    .flat_map(|test| features.iter().map(move |(_, values)| values[test]))
                    .collect(),
            },
            ..Build::default()
        };
        let (budget, duration) = priolab::parse_order_budget(&self.budget).map_err(to_py_error)?;
        Ok(OrderOptions {
            budget,
            unit: self.budget_of,
            duration,
            tests: self.tests.clone(),
            build,
            absent_waited: self.absent_waited,
            seed: Seed::new(self.seed),
        })
    }
}

/// A loaded subject, which `priolab.Subject` wraps.
#[pyclass(frozen)]
pub struct Subject(model::Subject);

impl Subject {
    /// Returns a copy for a run, without the warnings that `priolab.load` has already logged.
    pub fn clone_without_warnings(&self) -> model::Subject {
        model::Subject {
            warnings: Vec::new(),
            ..self.0.clone()
        }
    }
}

#[pymethods]
impl Subject {
    /// `source` is the JSON of `LoadArguments`.
    #[new]
    fn new(py: Python, source: &str) -> PyResult<Self> {
        let arguments: LoadArguments = parse_arguments(source)?;
        py.detach(|| arguments.load_subject()).map(Self)
    }

    #[getter]
    fn name(&self) -> &str {
        &self.0.name
    }

    #[getter]
    fn size(&self) -> usize {
        self.0.tests
    }

    #[getter]
    fn has_coverage(&self) -> bool {
        !self.0.coverage.is_empty()
    }

    #[getter]
    fn warnings(&self) -> Vec<String> {
        self.0.warnings.clone()
    }

    fn copy_test_names(&self) -> Option<&Vec<String>> {
        self.0.test_names.as_ref()
    }

    fn copy_texts(&self) -> Option<&Vec<String>> {
        self.0.texts.as_ref()
    }

    fn copy_coverage(&self, py: Python) -> PyResult<BTreeMap<&String, Py<PyAny>>> {
        let mut matrices = BTreeMap::new();
        for (criterion, matrix) in &self.0.coverage {
            let array = if criterion == model::FEP {
                arrays::from_weighted_matrix(py, matrix)?
            } else {
                arrays::from_matrix(py, matrix)?
            };
            matrices.insert(criterion, array);
        }
        Ok(matrices)
    }

    fn copy_faults(&self, py: Python) -> PyResult<Option<Py<PyAny>>> {
        self.0
            .faults
            .as_ref()
            .map(|matrix| arrays::from_matrix(py, matrix))
            .transpose()
    }

    fn copy_suites(&self, py: Python) -> PyResult<BTreeMap<&String, Vec<Py<PyAny>>>> {
        let mut suites_by_plan = BTreeMap::new();
        for (name, plan) in &self.0.plans {
            let suites = (0..plan.len()).map(|index| arrays::from_integers(py, &plan.suite(index)));
            suites_by_plan.insert(name, suites.collect::<PyResult<_>>()?);
        }
        Ok(suites_by_plan)
    }

    fn copy_versions(&self) -> &Vec<model::Version> {
        &self.0.versions
    }

    fn copy_times(&self, py: Python) -> PyResult<Option<Py<PyAny>>> {
        let Some(times) = &self.0.times else { return Ok(None) };
        arrays::from_floats(py, times.iter().copied().map(to_seconds)).map(Some)
    }

    fn copy_history(&self) -> Option<History> {
        Some(History::new(&TrainingHistory {
            subject: &self.0.name,
            test_names: self.0.test_names.as_deref().unwrap_or_default(),
            builds: self.0.builds.as_deref()?,
        }))
    }

    /// Returns the warnings about omitted tests, and the tests to run next. `request` is the JSON of `OrderArguments`.
    fn order_tests(
        &self,
        py: Python,
        request: &str,
        factory: Option<Py<TechniqueFactory>>,
        features: Vec<(String, Vec<f64>)>,
    ) -> PyResult<(Vec<String>, Vec<u32>)> {
        let request: OrderArguments = parse_arguments(request)?;
        let options = request.to_options(self.0.tests, features)?;
        let pending_exception = PendingException::default();
        let kind = match factory {
            Some(factory) => create_registry_entry(&request.kind, factory, &pending_exception),
            None => priolab::registry()
                .find_kind(&request.kind)
                .map_err(to_py_error)?
                .clone(),
        };
        let (recipe, _) = kind.configure(request.parameters).map_err(to_py_error)?;

        match py.detach(|| priolab::order(&self.0, &recipe, &options)) {
            Ok(order) => Ok((priolab::describe_omitted_tests(&order, &self.0), order.tests)),
            Err(OrderError::Technique(failure)) => {
                let message = format!("`{}` failed on {}: {failure}", kind.name, self.0.name);
                Err(pending_exception.create_technique_error(py, message))
            }
            Err(error) => Err(to_py_error(error)),
        }
    }

    /// Returns the name and score of each metric. Without `metric_names`, the default metrics apply.
    fn score_order(&self, order: Vec<u32>, metric_names: Vec<String>) -> PyResult<Vec<(&'static str, f64)>> {
        let mut requested_metrics = Vec::new();
        for name in &metric_names {
            requested_metrics.push(metrics::find_by_name(name).map_err(to_py_error)?);
        }
        let scores = priolab::compute_scores(&self.0, &order, &requested_metrics).map_err(to_py_error)?;
        Ok(scores.into_iter().map(|(metric, score)| (metric.name, score)).collect())
    }
}
