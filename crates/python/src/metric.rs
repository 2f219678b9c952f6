//! Adapts a Python function to the engine's [`Metric`].

use priolab::model::to_seconds;
use priolab::results::collect_distinct;
use priolab::techniques::metrics::{self, Metric, SessionDetails};
use pyo3::exceptions::PyValueError;
use pyo3::prelude::*;

use crate::arrays;
use crate::errors::PendingException;

/// The input of a metric for one session. All arrays are in execution order.
#[pyclass(frozen, get_all, module = "priolab")]
pub struct Outcome {
    /// The 0-based index of the session.
    session: usize,
    /// The index in the subject's pool of each test of the session.
    tests: Py<PyAny>,
    /// The number of tests that ran within the budget, which are the first ones.
    executed_count: usize,
    /// A boolean matrix of the tests by the present faults that at least one of them detects.
    faults: Py<PyAny>,
    /// The seconds from the start of the session to the end of each test. Empty unless the run uses times.
    end_times: Py<PyAny>,
}

impl Outcome {
    fn new(py: Python, outcome: &metrics::Outcome, details: SessionDetails) -> PyResult<Self> {
        let tests: Vec<u32> = details
            .order
            .iter()
            .map(|&test| details.pool_ids[test as usize])
            .collect();
        let mut detections = Vec::new();
        for (position, &test) in tests.iter().enumerate() {
            let faults = details.faults.matrix.row(test as usize).columns();
            detections.extend(
                faults
                    .filter(|&fault| details.faults.faults.contains(fault))
                    .map(|fault| (position, fault)),
            );
        }
        let mut faults = collect_distinct(detections.iter().map(|&(_, fault)| fault));
        faults.sort_unstable();
        let cells = detections
            .iter()
            .map(|&(position, fault)| (position, faults.partition_point(|&other_fault| other_fault < fault)));

        Ok(Self {
            session: details.index,
            executed_count: outcome.run_count,
            faults: arrays::from_true_cells(py, tests.len(), faults.len(), cells)?,
            tests: arrays::from_integers(py, &tests)?,
            end_times: arrays::from_floats(py, outcome.ends.iter().copied().map(to_seconds))?,
        })
    }
}

/// Wraps `function` as the metric `name`. Its first exception is stored in `pending_exception`, which stops the run.
pub fn create_metric(
    name: &str,
    function: Py<PyAny>,
    higher_is_better: bool,
    pending_exception: PendingException,
) -> Metric {
    let compute_score = move |outcome: &metrics::Outcome| {
        let details = outcome.details.filter(|_| !pending_exception.is_set())?;
        Python::attach(|py| call_metric(function.bind(py), outcome, details)).unwrap_or_else(|exception| {
            pending_exception.store(exception);
            None
        })
    };
    Metric {
        higher_is_better,
        ..Metric::custom(name, compute_score)
    }
}

fn call_metric(function: &Bound<PyAny>, outcome: &metrics::Outcome, details: SessionDetails) -> PyResult<Option<f64>> {
    let score: Option<f64> = function
        .call1((Outcome::new(function.py(), outcome, details)?,))?
        .extract()?;
    if score.is_some_and(f64::is_infinite) {
        return Err(PyValueError::new_err(
            "a metric must return a finite number, or None for no score",
        ));
    }
    Ok(score)
}
