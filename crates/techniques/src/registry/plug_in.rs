//! Code that determines scores but is not part of priolab.

/// How a change in a plug-in is detected, which decides whether its stored scores can be reused.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum PlugIn {
    /// The plug-in is compiled into the running program, so it changes only with the executable.
    Compiled,
    /// The plug-in declares this revision, which changes whenever its behavior does.
    Revision(String),
    /// A change cannot be detected, so stored scores are never reused.
    Unversioned,
}

impl PlugIn {
    /// Returns `Unversioned` if `revision` is empty.
    pub fn from_revision(revision: &str) -> Self {
        if revision.is_empty() {
            Self::Unversioned
        } else {
            Self::Revision(revision.to_owned())
        }
    }
}
