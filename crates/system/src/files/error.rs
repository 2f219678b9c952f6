//! The error type of file output.

use std::io;
use std::path::{Path, PathBuf};

/// A failure to write output files. Each message includes the cause and a hint.
#[derive(Debug, thiserror::Error)]
pub enum FileError {
    /// The operating system returned an error for a write to this path.
    #[error("cannot write {path}: {1}; choose a writable directory", path = .0.display())]
    Unwritable(PathBuf, io::Error),
    /// The file manifest at this path cannot be read or parsed.
    #[error("{path} is damaged: {1}; restore it, or choose another directory", path = .0.display())]
    InvalidManifest(PathBuf, io::Error),
    /// An output path is occupied by a file that the manifest does not list.
    #[error("{} is in the way, and priolab has no record of writing it; move it or choose another directory", .0.display())]
    PathConflict(PathBuf),
    /// A file that would be replaced was modified after priolab wrote it.
    #[error("{} is not as priolab wrote it; move it or choose another directory", .0.display())]
    Modified(PathBuf),
    /// Another process holds the lock of this directory.
    #[error("another priolab process is writing to {}; wait for it or choose another directory", .0.display())]
    Locked(PathBuf),
    /// The file name escapes the output directory, or belongs to another command.
    #[error("{0:?} is not a file that this command may write")]
    InvalidName(String),
}

impl FileError {
    /// Returns a `map_err` adapter that attaches `path` to a write error.
    pub fn map_write_error(path: &Path) -> impl FnOnce(io::Error) -> Self {
        move |cause| Self::Unwritable(path.into(), cause)
    }
}
