//! The package's exception types, and the propagation of a technique's exception through the engine.

use std::fmt::Display;
use std::sync::{Arc, Mutex, PoisonError};

use pyo3::create_exception;
use pyo3::exceptions::PyException;
use pyo3::prelude::*;
use serde::de::DeserializeOwned;

create_exception!(
    priolab,
    Error,
    PyException,
    "The input is invalid, or a run could not continue."
);
create_exception!(
    priolab,
    TechniqueError,
    Error,
    "A technique failed. Its exception is the `__cause__`."
);

/// Wraps `message` in a `priolab.Error`.
pub fn to_py_error(message: impl Display) -> PyErr {
    Error::new_err(message.to_string())
}

/// Parses the arguments that the package passes as JSON.
pub fn parse_arguments<T: DeserializeOwned>(json: &str) -> PyResult<T> {
    serde_json::from_str(json).map_err(|error| {
        // The user never sees the JSON, so a position in it would be misleading.
        let message = error.to_string();
        let reason = message.rsplit_once(" at line ").map_or(&*message, |(reason, _)| reason);
        to_py_error(format_args!("invalid argument: {reason}"))
    })
}

/// Holds the first Python exception of a run while the engine, whose errors are only messages, returns.
#[derive(Clone, Default)]
pub struct PendingException(Arc<Mutex<Option<PyErr>>>);

impl PendingException {
    /// Stores `exception` unless an earlier one is pending.
    pub fn store(&self, exception: PyErr) {
        self.0
            .lock()
            .unwrap_or_else(PoisonError::into_inner)
            .get_or_insert(exception);
    }

    pub fn is_set(&self) -> bool {
        self.0.lock().unwrap_or_else(PoisonError::into_inner).is_some()
    }

    pub fn take(&self) -> Option<PyErr> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner).take()
    }

    /// Returns a [`TechniqueError`] caused by the pending exception. `KeyboardInterrupt` and `SystemExit` are returned
    /// unwrapped.
    pub fn create_technique_error(&self, py: Python, message: impl Display) -> PyErr {
        match self.take() {
            Some(interrupt) if !interrupt.is_instance_of::<PyException>(py) => interrupt,
            cause => {
                let error = TechniqueError::new_err(message.to_string());
                error.set_cause(py, cause);
                error
            }
        }
    }

    /// Converts an engine `error` to the exception to raise. A pending exception takes precedence.
    pub fn convert_run_error(&self, py: Python, error: priolab::Error) -> PyErr {
        match error {
            priolab::Error::Technique { .. } => self.create_technique_error(py, error),
            _ => self.take().unwrap_or_else(|| to_py_error(error)),
        }
    }
}
