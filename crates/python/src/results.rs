//! Exposes the tables of a run to Python as lists of column values.

use std::fs::File;
use std::path::PathBuf;

use priolab::Experiment;
use priolab::results::{ColumnValues, Row, StoredScores};
use pyo3::IntoPyObjectExt;
use pyo3::prelude::*;

use crate::errors::{parse_arguments, to_py_error};

/// Returns the differences between two results directories, as JSON and as text.
#[pyfunction]
pub fn compare(py: Python, first: PathBuf, second: PathBuf) -> PyResult<(String, String)> {
    let differences = py.detach(|| priolab::compare(&first, &second)).map_err(to_py_error)?;
    Ok((
        serde_json::to_string(&differences).map_err(to_py_error)?,
        differences.to_string(),
    ))
}

/// Writes the stored scores of a results directory to the CSV file at `path`.
#[pyfunction]
pub fn export_scores(py: Python, directory: PathBuf, path: PathBuf) -> PyResult<()> {
    let scores = StoredScores::open(&directory).map_err(to_py_error)?;
    let file = File::create(path)?;
    py.detach(|| priolab::results::export_scores(&scores, file))
        .map_err(to_py_error)
}

/// The results of a run, which `priolab.Results` wraps.
#[pyclass(frozen)]
pub struct Results(pub priolab::Results);

#[pymethods]
impl Results {
    /// Opens a results directory, and renders its report again.
    #[staticmethod]
    fn render_report(py: Python, directory: PathBuf) -> PyResult<Self> {
        py.detach(|| priolab::report(&directory)).map(Self).map_err(to_py_error)
    }

    /// Opens a results directory, and writes nothing.
    #[staticmethod]
    fn read(py: Python, directory: PathBuf) -> PyResult<Self> {
        py.detach(|| priolab::Results::read(&directory))
            .map(Self)
            .map_err(to_py_error)
    }

    /// Analyzes the stored scores again. `design` is a built-in name or a path, or only a name if `table_json` is set.
    #[staticmethod]
    fn report_experiment(py: Python, directory: PathBuf, design: &str, table_json: Option<&str>) -> PyResult<Self> {
        let experiment = match table_json {
            Some(json) => Experiment::from_text(design, &parse_arguments::<toml::Table>(json)?.to_string()),
            None => Experiment::find(design).map_err(to_py_error)?,
        };
        py.detach(|| priolab::report_experiment(&directory, experiment, &priolab::registry()))
            .map(Self)
            .map_err(to_py_error)
    }

    /// Returns the text that the command line prints.
    fn render_text(&self, py: Python) -> String {
        py.detach(|| priolab::render_terminal_summary(&self.0))
    }

    /// Returns the name, polars type name and values of each column of `table`.
    fn get_columns(&self, py: Python, table: &str) -> PyResult<Vec<(String, &'static str, Py<PyAny>)>> {
        let columns = match table {
            "summary" => Row::columns(&self.0.summary),
            "comparisons" => Row::columns(&self.0.comparisons),
            "screening" => Row::columns(&self.0.screening),
            "joint" => Row::columns(&self.0.joint),
            "bands" => Row::columns(&self.0.bands),
            "blocks" => Row::columns(&self.0.blocks),
            _ => return Err(to_py_error(format!("there is no table `{table}`"))),
        };
        let mut converted_columns = Vec::new();
        for (name, values) in columns {
            let (type_name, list) = match values {
                ColumnValues::Strings(labels) => ("String", labels.into_py_any(py)?),
                ColumnValues::Booleans(flags) => ("Boolean", flags.into_py_any(py)?),
                // Signed, so that a difference of counts cannot wrap around.
                ColumnValues::Integers(counts) => ("Int64", counts.into_py_any(py)?),
                ColumnValues::Floats(numbers) | ColumnValues::Budgets(numbers) => ("Float64", numbers.into_py_any(py)?),
            };
            converted_columns.push((name, type_name, list));
        }
        Ok(converted_columns)
    }
}
