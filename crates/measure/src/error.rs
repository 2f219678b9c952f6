//! The error type of the crate, and helpers that attach a path to an error.

use std::io;
use std::path::{Path, PathBuf};

pub type Result<T, E = Error> = std::result::Result<T, E>;

/// The reason that a measurement failed. Each message includes the cause and a hint.
#[derive(Debug, thiserror::Error)]
pub enum Error {
    /// An input file is invalid.
    #[error("{}{}: {message}", path.display(), line.map(|line| format!(":{line}")).unwrap_or_default())]
    Input {
        /// The file or directory.
        path: PathBuf,
        /// The 1-based line number, if the error has one.
        line: Option<usize>,
        /// The cause and a hint.
        message: String,
    },
    /// A compiler or another tool is missing or failed. The message includes its standard error.
    #[error("{0}")]
    Tool(String),
    /// A file operation failed. The fields are the operation as a verb, the path and the cause.
    #[error("cannot {0} {path}: {2}", path = .1.display())]
    Io(&'static str, PathBuf, io::Error),
    /// The output directory cannot be written.
    #[error(transparent)]
    Output(#[from] priolab_system::FileError),
    /// The measurement was interrupted, and can be resumed.
    #[error("interrupted; run the same command to resume")]
    Interrupted,
}

/// Returns an [`Error::Input`]: `reject!(path, "...")`, or `reject!(path => line, "...")`.
macro_rules! reject {
    ($path:expr $(=> $line:expr)?, $($message:tt)*) => {{
        let path = std::path::PathBuf::from(&$path);
        let line = None$(.or(Some($line)))?;
        return Err($crate::error::Error::Input { path, line, message: format!($($message)*) });
    }};
}
pub(crate) use reject;

pub(crate) trait IoContext<T> {
    /// Converts the error to an [`Error::Io`] with the message "cannot `action` `path`: cause".
    fn io_context(self, action: &'static str, path: impl AsRef<Path>) -> Result<T>;
}

impl<T, E: Into<io::Error>> IoContext<T> for Result<T, E> {
    fn io_context(self, action: &'static str, path: impl AsRef<Path>) -> Result<T> {
        self.map_err(|cause| Error::Io(action, path.as_ref().to_owned(), cause.into()))
    }
}
