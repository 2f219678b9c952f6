//! Exposes `priolab explain` to Python.

use std::path::PathBuf;

use priolab::ExplainRequest;
use pyo3::prelude::*;

use crate::errors::{PendingException, parse_arguments, to_py_error};
use crate::progress::Progress;
use crate::run::{Job, replay_on_current_thread};

/// Returns the explanation as JSON and as text, and the path of its figure if it compares two orders.
///
/// `job` provides the design and the data. If it is `None`, they are read from the records in `directory`.
#[pyfunction]
pub fn explain(
    py: Python,
    directory: PathBuf,
    request: &str,
    job: Option<&Job>,
) -> PyResult<(String, String, Option<PathBuf>)> {
    let request: ExplainRequest = parse_arguments(request)?;
    let pending_exception = job.map_or_else(PendingException::default, |job| job.pending_exception.clone());
    let explanation = replay_on_current_thread(py, &Progress::default(), &pending_exception, |_| {
        priolab::explain(&directory, &request, || match job {
            Some(job) => job.copy_inputs(),
            None => Ok((
                priolab::Design::from_results(&directory, &priolab::registry())?,
                priolab::Data::from_results(&directory)?,
            )),
        })
    })?;

    let figure_path = explanation.write_figure(&directory).map_err(to_py_error)?;
    let json = serde_json::to_string(&explanation).map_err(to_py_error)?;
    Ok((json, explanation.to_string(), figure_path))
}
