//! Exposes a CI history to Python as arrays of builds by tests.

use priolab::model::{Build, Features, Run, Verdict, to_seconds};
use priolab::techniques::TrainingHistory;
use pyo3::prelude::*;

use crate::arrays::{self, CachedAttribute};

/// The builds of a CI history. Each array has a row for each build, oldest first, and a column for each test.
#[pyclass(frozen, module = "priolab")]
pub struct History {
    /// The subject's name.
    #[pyo3(get)]
    subject: String,
    /// The test names by index.
    #[pyo3(get)]
    test_names: Vec<String>,
    builds: Vec<Build>,
    test_count: usize,
    arrays: HistoryArrays,
}

#[derive(Default)]
struct HistoryArrays {
    listed: CachedAttribute,
    ran: CachedAttribute,
    failed: CachedAttribute,
    flaky: CachedAttribute,
    times: CachedAttribute,
    features: CachedAttribute,
    run_features: CachedAttribute,
}

impl History {
    pub fn new(history: &TrainingHistory) -> Self {
        let runs = history.builds.iter().flat_map(|build| &build.runs);
        let test_count = runs
            .map(|run| run.test as usize + 1)
            .fold(history.test_names.len(), usize::max);
        Self {
            subject: history.subject.to_owned(),
            test_names: history.test_names.to_vec(),
            builds: history.builds.to_vec(),
            test_count,
            arrays: Default::default(),
        }
    }

    /// Creates an array that is true for each run that satisfies `predicate`.
    fn create_boolean_array(&self, py: Python, predicate: fn(&Run) -> bool) -> PyResult<Py<PyAny>> {
        let cells = self.builds.iter().enumerate().flat_map(|(row, build)| {
            let runs = build.runs.iter().filter(move |run| predicate(run));
            runs.map(move |run| (row, run.test as usize))
        });
        arrays::from_true_cells(py, self.builds.len(), self.test_count, cells)
    }

    /// Creates an array of `get_value(build, run_index)` for each run. All other items are NaN.
    fn create_float_array(
        &self,
        py: Python,
        get_value: impl Fn(&Build, usize) -> Option<f64> + Copy,
    ) -> PyResult<Py<PyAny>> {
        let entries = self.builds.iter().enumerate().flat_map(|(row, build)| {
            build.runs.iter().enumerate().filter_map(move |(run_index, run)| {
                let value = get_value(build, run_index)?;
                Some((row * self.test_count + run.test as usize, value))
            })
        });
        let flat_array = arrays::from_sparse_floats(py, self.builds.len() * self.test_count, entries)?;
        flat_array.call_method1(py, "reshape", (self.builds.len(), self.test_count))
    }

    fn create_feature_dict(&self, py: Python, get_features: fn(&Build) -> &Features) -> PyResult<Py<PyAny>> {
        let names = self.builds.first().map_or(&[][..], |build| &get_features(build).names);
        arrays::create_dict(py, names, |column| {
            self.create_float_array(py, |build, run| Some(get_features(build).row(run)[column]))
        })
    }
}

#[pymethods]
impl History {
    /// Each build's name.
    #[getter]
    fn build_names(&self) -> Vec<&str> {
        self.builds.iter().map(|build| &*build.name).collect()
    }

    /// Each build's start time in milliseconds since the Unix epoch, or `None`.
    #[getter]
    fn started(&self) -> Vec<Option<i64>> {
        self.builds.iter().map(|build| build.started).collect()
    }

    /// Each build's changed files.
    #[getter]
    fn changed_files(&self) -> Vec<Vec<&str>> {
        self.builds
            .iter()
            .map(|build| build.changed_files.iter().map(|path| &**path).collect())
            .collect()
    }

    /// Whether the build lists the test, even as skipped.
    #[getter]
    fn listed(&self, py: Python) -> PyResult<Py<PyAny>> {
        self.arrays
            .listed
            .get_or_create(py, || self.create_boolean_array(py, |_| true))
    }

    /// Whether the test ran.
    #[getter]
    fn ran(&self, py: Python) -> PyResult<Py<PyAny>> {
        self.arrays
            .ran
            .get_or_create(py, || self.create_boolean_array(py, Run::was_executed))
    }

    /// Whether the test failed.
    #[getter]
    fn failed(&self, py: Python) -> PyResult<Py<PyAny>> {
        self.arrays
            .failed
            .get_or_create(py, || self.create_boolean_array(py, Run::is_failure))
    }

    /// Whether the test passed on retry, which does not count as a failure.
    #[getter]
    fn flaky(&self, py: Python) -> PyResult<Py<PyAny>> {
        self.arrays.flaky.get_or_create(py, || {
            self.create_boolean_array(py, |run| run.verdict == Verdict::Flaky)
        })
    }

    /// The duration in seconds. NaN means unknown.
    #[getter]
    fn times(&self, py: Python) -> PyResult<Py<PyAny>> {
        self.arrays.times.get_or_create(py, || {
            self.create_float_array(py, |build, run| build.runs[run].time.map(to_seconds))
        })
    }

    /// An array for each feature that is known before a build starts, by name. NaN means unknown.
    #[getter]
    fn features(&self, py: Python) -> PyResult<Py<PyAny>> {
        self.arrays
            .features
            .get_or_create(py, || self.create_feature_dict(py, |build| &build.features))
    }

    /// An array for each feature that describes the runs, by name.
    #[getter]
    fn run_features(&self, py: Python) -> PyResult<Py<PyAny>> {
        self.arrays
            .run_features
            .get_or_create(py, || self.create_feature_dict(py, |build| &build.run_features))
    }
}
