//! The objects that a Python technique receives. Each owns a copy of the engine's data, so the technique can modify it
//! or keep it after the run.

use std::sync::Arc;

use priolab::model::{BitSet, BudgetLimit, Matrix, MatrixBuilder, Nanos, to_seconds};
use priolab::techniques::{self as engine, Ties};
use pyo3::exceptions::{PyAttributeError, PyIndexError};
use pyo3::prelude::*;
use pyo3::types::PyTuple;
use rand::RngExt;

use crate::arrays::{self, CachedAttribute};

/// The information that is available before the first session. A test is identified by its 0-based index in the suite.
#[pyclass(frozen, module = "priolab")]
pub struct Suite {
    /// The subject's name.
    #[pyo3(get)]
    subject: String,
    /// The suite's 0-based index in its plan. On a CI history, the index of the repetition.
    #[pyo3(get)]
    index: usize,
    /// The number of tests.
    #[pyo3(get)]
    size: usize,
    /// The seed for the technique's random choices, which makes runs reproducible.
    #[pyo3(get)]
    seed: u32,
    /// The tie-breaking rule for equal priorities.
    #[pyo3(get)]
    ties: &'static str,
    pool_ids: Vec<u32>,
    needs_coverage: bool,
    coverage: Option<Matrix>,
    coverage_fractions: Vec<f64>,
    texts: Option<Vec<String>>,
    arrays: SuiteArrays,
}

#[derive(Default)]
struct SuiteArrays {
    pool_ids: CachedAttribute,
    coverage: CachedAttribute,
    shares: CachedAttribute,
    texts: CachedAttribute,
}

impl Suite {
    pub fn new(suite: &engine::Suite, needs_coverage: bool) -> Self {
        let tie_rule = Ties::NAMES.iter().find(|(_, rule)| *rule == suite.ties);
        Self {
            subject: suite.subject.to_owned(),
            index: suite.index,
            size: suite.len(),
            seed: suite.seed.named("python").rng().random(),
            ties: tie_rule.map_or("", |(name, _)| name),
            pool_ids: suite.pool_ids.to_vec(),
            needs_coverage,
            coverage: copy_coverage(suite),
            texts: suite
                .texts
                .map(|_| Vec::from_fn(suite.len(), |test| suite.get_text(test as u32).to_owned())),
            coverage_fractions: if suite.coverage.is_some() {
                suite.compute_coverage_fractions()
            } else {
                Vec::new()
            },
            arrays: Default::default(),
        }
    }

    /// Calls `convert_matrix` with the coverage matrix, or returns Python's `None` if the subject has no coverage.
    fn map_coverage(
        &self,
        py: Python,
        convert_matrix: impl FnOnce(&Matrix) -> PyResult<Py<PyAny>>,
    ) -> PyResult<Py<PyAny>> {
        if !self.needs_coverage {
            return Err(PyAttributeError::new_err(
                "to access coverage, set `needs_coverage = True` in the class",
            ));
        }
        self.coverage.as_ref().map_or(Ok(py.None()), convert_matrix)
    }
}

/// Copies the coverage rows of the suite's tests.
fn copy_coverage(suite: &engine::Suite) -> Option<Matrix> {
    let requirement_count = suite.coverage?.matrix().column_count();
    let mut builder = MatrixBuilder::default();
    for test in 0..suite.len() as u32 {
        builder.push_words(suite.row(test).blocks().map(|(index, word)| (index as u32, word)));
    }
    Some(builder.finish(requirement_count))
}

#[pymethods]
impl Suite {
    /// Each test's index in the subject's test pool.
    #[getter]
    fn pool_ids(&self, py: Python) -> PyResult<Py<PyAny>> {
        self.arrays
            .pool_ids
            .get_or_create(py, || arrays::from_integers(py, &self.pool_ids))
    }

    /// A boolean matrix of tests by requirements. `None` if coverage is optional and the subject has none.
    #[getter]
    fn coverage(&self, py: Python) -> PyResult<Py<PyAny>> {
        self.map_coverage(py, |matrix| {
            self.arrays
                .coverage
                .get_or_create(py, || arrays::from_matrix(py, matrix))
        })
    }

    /// The fraction of the requirements that each test covers, averaged over the criteria.
    #[getter]
    fn shares(&self, py: Python) -> PyResult<Py<PyAny>> {
        let shares = self.coverage_fractions.iter().copied();
        self.map_coverage(py, |_| {
            self.arrays.shares.get_or_create(py, || arrays::from_floats(py, shares))
        })
    }

    /// Each test's text, such as its source code or its command line.
    #[getter]
    fn texts(&self, py: Python) -> PyResult<Py<PyAny>> {
        let Some(texts) = &self.texts else {
            return Err(PyAttributeError::new_err(
                "to access texts, set `needs_texts = True` in the class",
            ));
        };
        self.arrays
            .texts
            .get_or_create(py, || Ok(PyTuple::new(py, texts)?.into_any().unbind()))
    }

    /// Returns the indices of the requirements that `test` covers. Use it if the dense matrix is too large.
    fn requirements(&self, py: Python, test: usize) -> PyResult<Py<PyAny>> {
        if test >= self.size {
            return Err(PyIndexError::new_err(format!(
                "`test` is {test}, but the suite has {} tests",
                self.size
            )));
        }
        self.map_coverage(py, |matrix| {
            let columns: Vec<u32> = matrix.row(test).columns().map(|column| column as u32).collect();
            arrays::from_integers(py, &columns)
        })
    }
}

/// The information about a session that is available before it starts.
#[pyclass(frozen, module = "priolab")]
pub struct Session {
    /// The 1-based session number.
    #[pyo3(get)]
    number: usize,
    /// The test names by index, up to the tests of this build. Empty if the subject has no names.
    #[pyo3(get)]
    test_names: Py<PyTuple>,
    /// The build of a CI history, or `None`.
    #[pyo3(get)]
    build: Option<Py<Build>>,
    tests: Arc<[u32]>,
    times: Option<Arc<[Nanos]>>,
    budget: BudgetLimit,
    arrays: SessionArrays,
}

#[derive(Default)]
struct SessionArrays {
    tests: CachedAttribute,
    times: CachedAttribute,
}

/// Creates the [`Session`] objects of one suite. Consecutive sessions share the data that has not changed.
pub struct SessionFactory {
    suite_size: usize,
    test_names: Py<PyTuple>,
    last_tests: Arc<[u32]>,
    last_times: Arc<[Nanos]>,
}

impl SessionFactory {
    pub fn new(py: Python, suite_size: usize) -> Self {
        Self {
            suite_size,
            test_names: PyTuple::empty(py).unbind(),
            last_tests: Arc::default(),
            last_times: Arc::default(),
        }
    }

    pub fn create_session(&mut self, py: Python, session: &engine::Session) -> PyResult<Py<Session>> {
        let known_names = self.test_names.bind(py);
        let new_names: Vec<&str> = (known_names.len() as u32..)
            .map_while(|test| session.test_names.get(test))
            .collect();
        if !new_names.is_empty() {
            self.test_names = known_names.add(PyTuple::new(py, new_names)?)?.cast_into()?.unbind();
        }

        let build = session.build.map(|build| {
            let tests = session.tests.iter().copied();
            Build {
                name: build.name().to_owned(),
                started: build.started(),
                changed_files: build.changed_files().to_vec(),
                features: FeatureRows::new(self.suite_size, build.feature_names(), tests, |test| {
                    build.features(test)
                }),
            }
        });
        let python_session = Session {
            number: session.index + 1,
            test_names: self.test_names.clone_ref(py),
            build: build.map(|build| Py::new(py, build)).transpose()?,
            tests: share_if_unchanged(&mut self.last_tests, session.tests),
            times: session
                .times
                .map(|times| share_if_unchanged(&mut self.last_times, times)),
            budget: session.budget_limit,
            arrays: Default::default(),
        };
        Py::new(py, python_session)
    }
}

/// Returns `values` as an `Arc`, and reuses the allocation in `cache` if its contents are equal.
fn share_if_unchanged<T: Clone + PartialEq>(cache: &mut Arc<[T]>, values: &[T]) -> Arc<[T]> {
    if **cache != *values {
        *cache = values.into();
    }
    Arc::clone(cache)
}

#[pymethods]
impl Session {
    /// The indices of the tests to order: the whole suite, or the tests of one build.
    #[getter]
    fn tests(&self, py: Python) -> PyResult<Py<PyAny>> {
        self.arrays
            .tests
            .get_or_create(py, || arrays::from_integers(py, &self.tests))
    }

    /// The duration in seconds of each test of the suite, which on a CI history is an estimate. `None` unless the class
    /// sets `needs_times`, or the budget or a metric requires times.
    #[getter]
    fn times(&self, py: Python) -> PyResult<Py<PyAny>> {
        let Some(times) = &self.times else { return Ok(py.None()) };
        self.arrays
            .times
            .get_or_create(py, || arrays::from_floats(py, times.iter().copied().map(to_seconds)))
    }

    /// The number of tests that run, or `None` under a time budget.
    #[getter]
    fn budget_tests(&self) -> Option<usize> {
        match self.budget {
            BudgetLimit::Tests(test_count) => Some(test_count),
            _ => None,
        }
    }

    /// The time limit of the session in seconds, or `None` under a budget of tests.
    #[getter]
    fn budget_seconds(&self) -> Option<f64> {
        match self.budget {
            BudgetLimit::Time(time) => Some(to_seconds(time)),
            _ => None,
        }
    }
}

/// The information that a CI server has about a build before it starts.
#[pyclass(frozen, module = "priolab")]
pub struct Build {
    /// The build's number, commit or report name.
    #[pyo3(get)]
    name: String,
    /// The start time in milliseconds since the Unix epoch, or `None`.
    #[pyo3(get)]
    started: Option<i64>,
    changed_files: Vec<Arc<str>>,
    features: FeatureRows,
}

#[pymethods]
impl Build {
    /// The changed files. Empty if the history does not record them.
    #[getter]
    fn changed_files(&self) -> Vec<&str> {
        self.changed_files.iter().map(|path| &**path).collect()
    }

    /// An array for each feature name, with a value for each test of the suite. NaN means unknown.
    #[getter]
    fn features(&self, py: Python) -> PyResult<Py<PyAny>> {
        self.features.to_dict(py)
    }
}

/// The outcome of a session. Each array has an item for each test of the suite.
#[pyclass(frozen, module = "priolab")]
pub struct Verdicts {
    suite_size: usize,
    ran: BitSet,
    failed: BitSet,
    /// The index and duration of each test that ran, on a CI history.
    times: Option<Vec<(usize, Nanos)>>,
    features: FeatureRows,
    arrays: VerdictsArrays,
}

#[derive(Default)]
struct VerdictsArrays {
    ran: CachedAttribute,
    failed: CachedAttribute,
    times: CachedAttribute,
}

impl Verdicts {
    pub fn new(verdicts: &engine::Verdicts, suite_size: usize) -> Self {
        let mut times = None;
        let mut features = FeatureRows::default();
        if let Some(build) = verdicts.build {
            let durations = verdicts
                .ran
                .iter()
                .filter_map(|test| Some((test, build.time(test as u32)?)));
            times = Some(durations.collect());
            let tests = verdicts.ran.iter().map(|test| test as u32);
            features = FeatureRows::new(suite_size, build.feature_names(), tests, |test| build.features(test));
        }
        Self {
            suite_size,
            ran: verdicts.ran.clone(),
            failed: verdicts.failed.clone(),
            times,
            features,
            arrays: Default::default(),
        }
    }
}

#[pymethods]
impl Verdicts {
    /// Whether each test ran.
    #[getter]
    fn ran(&self, py: Python) -> PyResult<Py<PyAny>> {
        self.arrays
            .ran
            .get_or_create(py, || arrays::from_bits(py, self.suite_size, &self.ran))
    }

    /// Whether each test ran and failed.
    #[getter]
    fn failed(&self, py: Python) -> PyResult<Py<PyAny>> {
        self.arrays
            .failed
            .get_or_create(py, || arrays::from_bits(py, self.suite_size, &self.failed))
    }

    /// On a CI history, the actual duration in seconds of each test that ran, and NaN for the others. Otherwise `None`.
    #[getter]
    fn times(&self, py: Python) -> PyResult<Py<PyAny>> {
        let Some(times) = &self.times else { return Ok(py.None()) };
        let entries = times.iter().map(|&(test, time)| (test, to_seconds(time)));
        self.arrays
            .times
            .get_or_create(py, || arrays::from_sparse_floats(py, self.suite_size, entries))
    }

    /// An array for each feature that describes the runs, by name. NaN means unknown.
    #[getter]
    fn features(&self, py: Python) -> PyResult<Py<PyAny>> {
        self.features.to_dict(py)
    }
}

/// The feature values of a subset of a suite's tests.
#[derive(Default)]
struct FeatureRows {
    suite_size: usize,
    names: Vec<String>,
    tests: Vec<usize>,
    /// In row-major order: a row for each of `tests`, and a column for each of `names`.
    values: Vec<f64>,
    dict: CachedAttribute,
}

impl FeatureRows {
    fn new<'a>(
        suite_size: usize,
        names: &[String],
        tests: impl Iterator<Item = u32>,
        get_row: impl Fn(u32) -> Option<&'a [f64]>,
    ) -> Self {
        let mut rows = Self {
            suite_size,
            names: names.to_vec(),
            ..Self::default()
        };
        if names.is_empty() {
            return rows;
        }
        for test in tests {
            if let Some(row) = get_row(test) {
                rows.tests.push(test as usize);
                rows.values.extend(row);
            }
        }
        rows
    }

    fn to_dict(&self, py: Python) -> PyResult<Py<PyAny>> {
        self.dict.get_or_create(py, || {
            arrays::create_dict(py, &self.names, |column| self.column_to_array(py, column))
        })
    }

    fn column_to_array(&self, py: Python, column: usize) -> PyResult<Py<PyAny>> {
        let values = self.values.iter().copied().skip(column).step_by(self.names.len());
        arrays::from_sparse_floats(py, self.suite_size, self.tests.iter().copied().zip(values))
    }
}
