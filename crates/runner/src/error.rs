//! The error type of the library's entry points.

use std::path::PathBuf;

use priolab_system::FileError;
use priolab_techniques::engine::ReplayError;

use crate::DesignError;

/// Each message can be shown to a user as it is: it includes the location of the error and a hint.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    /// The experiment file is invalid, or requires data that a subject does not have.
    #[error(transparent)]
    Design(#[from] DesignError),
    /// A subject could not be found or read.
    #[error(transparent)]
    Subject(#[from] priolab_subjects::Error),
    /// A technique failed to return a valid order.
    #[error("`{label}` failed on {subject}, {plan} suite {}, session {}: {}", suite + 1, cause.session + 1, cause.failure)]
    Technique {
        /// The label of the technique.
        label: String,
        /// The name of the subject.
        subject: String,
        /// The name of the suite plan.
        plan: String,
        /// The zero-based index of the suite in the plan.
        suite: usize,
        /// The session index and the technique's error.
        cause: ReplayError,
    },
    /// A results directory or a shard could not be read or written.
    #[error(transparent)]
    Results(#[from] priolab_results::Error),
    /// A table or figure could not be rendered.
    #[error(transparent)]
    Report(#[from] priolab_report::Error),
    /// The findings could not be inserted into a Markdown file. Holds its path and the reason.
    #[error("cannot insert the findings into {path}: {1}", path = .0.display())]
    Splice(PathBuf, String),
    /// A results directory lacks what a command requires. Holds its path and the reason.
    #[error("cannot use {path}: {1}; run the experiment again", path = .0.display())]
    Incomplete(PathBuf, String),
    /// An experiment file requires a cell that has no stored scores. Holds the description of the cell and the reason.
    #[error("{0} was not run: {1}; run the experiment into this directory, which replays only what is missing")]
    NotRun(String, String),
    /// A request to explain a run does not match that run. Holds the message.
    #[error("{0}")]
    Explain(String),
    /// The caller cancelled the run. Its finished parts remain stored.
    #[error("the run was cancelled; run it again to resume")]
    Cancelled,
}

impl From<FileError> for Error {
    fn from(error: FileError) -> Self {
        Self::Results(error.into())
    }
}
