//! Errors in reading or writing stored results.

use std::io;
use std::path::{Path, PathBuf};

use priolab_system::FileError;

/// A storage error. Each message includes the cause and a hint.
#[derive(Debug, thiserror::Error)]
pub enum Error {
    /// A file could not be written.
    #[error(transparent)]
    File(#[from] FileError),
    /// A file could not be read.
    #[error("cannot read {path}: {1}", path = .0.display())]
    Unreadable(PathBuf, io::Error),
    /// The directory has no manifest.
    #[error("{} is not a results directory: it has no manifest.json; pass a directory that `priolab run` wrote", .0.display())]
    NotResults(PathBuf),
    /// A file cannot be decoded, for the given reason.
    #[error("{path} is damaged: {1}; restore it, or run the experiment into a new directory", path = .0.display())]
    Damaged(PathBuf, String),
    /// The format is too new. Holds the file's format version and the latest supported version.
    #[error("{path} has format version {1}, and this priolab reads up to {2}; upgrade priolab", path = .0.display())]
    UnsupportedFormat(PathBuf, u64, u32),
    /// The directory cannot be published, for the given reason.
    #[error("cannot publish {path}: {1}", path = .0.display())]
    Unpublishable(PathBuf, String),
    /// The directory has no stored scores, for the given reason.
    #[error("{path} has no stored scores: {1}; run the experiment again to get them", path = .0.display())]
    NoScores(PathBuf, String),
    /// The store lacks a block that was requested.
    #[error("stored scores are missing or damaged; run the experiment again, which replays only those")]
    MissingScores,
    /// The store lacks the scores of the described cell, which the run had stored.
    #[error("the stored scores of {0} are missing or damaged; run the experiment again, which replays only those")]
    DamagedCell(String),
    /// The described cell is not part of the results.
    #[error("the results have no {0}")]
    UnknownCell(String),
    /// The output of an export could not be written.
    #[error("cannot write the scores: {0}")]
    Export(io::Error),
    /// Shards are missing, duplicated or from different runs.
    #[error("{0}")]
    Shards(String),
}

impl Error {
    /// Returns a function for `map_err` that reports a failure to read `path`.
    pub fn map_read(path: &Path) -> impl FnOnce(io::Error) -> Self {
        move |cause| Self::Unreadable(path.into(), cause)
    }

    /// Returns a function for `map_err` that reports a failure to encode or write `path`.
    pub(crate) fn map_encode<Cause: ToString>(path: &Path) -> impl FnOnce(Cause) -> Self {
        move |cause| FileError::Unwritable(path.into(), io::Error::other(cause.to_string())).into()
    }

    /// Returns a function for `map_err` that reports a failure to decode `path`.
    pub fn map_decode<Cause: ToString>(path: &Path) -> impl FnOnce(Cause) -> Self {
        move |cause| Self::damaged(path, cause)
    }

    pub(crate) fn damaged(path: &Path, reason: impl ToString) -> Self {
        Self::Damaged(path.into(), reason.to_string())
    }
}
