//! The search locations for the subjects of a run.

use std::path::{Path, PathBuf};

use priolab_model::Subject;
use priolab_subjects::{ColumnMap, Format, Library};

use crate::Error;

const DATA_ENV_VAR: &str = "SIR_DATA";
const DEFAULT_DIRECTORY: &str = "data/sir";

/// The sources of subjects that the caller provides.
#[derive(Clone, Debug, Default)]
pub struct Data {
    /// Directories of subjects, or paths of single subjects.
    pub directories: Vec<PathBuf>,
    /// The format of ambiguous input files.
    pub format: Option<Format>,
    /// Subjects that were created in memory.
    pub subjects: Vec<Subject>,
}

impl Data {
    /// Returns the directories to search, with the precedence that [`Self::open_library`] describes.
    pub fn resolve_directories(&self, experiment_data: Option<&Path>) -> Vec<PathBuf> {
        if !self.directories.is_empty() {
            return self.directories.clone();
        }
        if let Some(directory) = experiment_data {
            return vec![directory.to_owned()];
        }
        if !self.subjects.is_empty() {
            return Vec::new();
        }

        if let Some(directory) = std::env::var_os(DATA_ENV_VAR)
            && !directory.is_empty()
        {
            vec![directory.into()]
        } else if Path::new(DEFAULT_DIRECTORY).symlink_metadata().is_ok() {
            vec![DEFAULT_DIRECTORY.into()]
        } else {
            Vec::new()
        }
    }

    /// Discovers the available subjects: those in memory, and those in the first of these locations that is set.
    ///
    /// 1. The directories of `self`.
    /// 2. `experiment_data`, the `data` key of an experiment.
    /// 3. If no subject is in memory: `$SIR_DATA`, else `data/sir` if it exists, else the synthetic subjects.
    ///
    /// `columns` is the `columns` key of an experiment.
    pub fn open_library(&self, experiment_data: Option<&Path>, columns: Option<&ColumnMap>) -> Result<Library, Error> {
        self.open_library_with_format(self.format, experiment_data, columns)
    }

    pub(crate) fn open_library_with_format(
        &self,
        format: Option<Format>,
        experiment_data: Option<&Path>,
        columns: Option<&ColumnMap>,
    ) -> Result<Library, Error> {
        let mut library = match self.resolve_directories(experiment_data).as_slice() {
            [] if self.subjects.is_empty() => Library::simulated(),
            [] => Library::default(),
            directories => Library::open_with_columns(directories, format, columns.cloned())?,
        };
        for subject in &self.subjects {
            library = library.with_subject(subject.clone())?;
        }
        Ok(library)
    }
}
