//! The error type of this crate.

use std::fmt::Display;

/// A table or figure could not be encoded in one of its formats.
#[derive(Debug, thiserror::Error)]
#[error("cannot render `{name}`: {reason}")]
pub struct Error {
    name: String,
    reason: String,
}

impl Error {
    /// `name` is the file stem of the table or figure.
    pub(crate) fn new(name: &str, reason: impl Display) -> Self {
        Self {
            name: name.to_owned(),
            reason: reason.to_string(),
        }
    }
}
