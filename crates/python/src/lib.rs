//! `priolab._core`, the extension module of the Python package in `python/priolab`.
//!
//! It only converts data and calls the library. Threads, processes and progress bars are implemented in Python.

#![cfg(feature = "extension")]

mod arrays;
mod context;
mod errors;
mod explanation;
mod history;
mod metric;
mod progress;
mod results;
mod run;
mod subject;
mod technique;

use pyo3::prelude::*;

#[pymodule]
mod _core {
    use std::ffi::OsString;
    use std::path::PathBuf;
    use std::process::ExitCode;

    use priolab::subjects::PredictionTable;
    use pyo3::prelude::*;
    use pyo3::types::{IntoPyDict, PyDict};

    #[pymodule_export]
    use crate::{
        context::{Build, Session, Suite, Verdicts},
        errors::{Error, TechniqueError},
        explanation::explain,
        history::History,
        metric::Outcome,
        progress::Progress,
        results::{Results, compare, export_scores},
        run::{Job, Run},
        subject::Subject,
        technique::TechniqueFactory,
    };

    #[pymodule_export]
    const VERSION: &str = env!("CARGO_PKG_VERSION");

    /// Runs the command line, and returns whether it succeeded.
    #[pyfunction]
    fn main(py: Python, arguments: Vec<OsString>) -> bool {
        py.detach(|| priolab::main_with(arguments, priolab::registry()) == ExitCode::SUCCESS)
    }

    /// Reads a table of predictions into a dict of lists: the key columns, and `column` with the predictions.
    #[pyfunction]
    fn read_predictions<'py>(py: Python<'py>, path: PathBuf, column: &str) -> PyResult<Bound<'py, PyDict>> {
        let table = py
            .detach(|| PredictionTable::read(&path, column))
            .map_err(crate::errors::to_py_error)?;
        let columns = table.key_columns.into_py_dict(py)?;
        columns.set_item(column, table.predictions)?;
        Ok(columns)
    }

    /// Removes the escape that keeps a spreadsheet from evaluating the CSV `field` as a formula.
    #[pyfunction]
    fn unescape_formula(field: &str) -> &str {
        priolab::results::unescape_formula(field)
    }
}
