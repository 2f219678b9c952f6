//! `local.json`: the run's data directories. It is valid only on the machine of the run, and is never published.

use std::path::{Path, PathBuf};

use priolab_system::OutputDirectory;
use serde::{Deserialize, Serialize};

use super::LOCAL;
use crate::Error;
use crate::io::json::{read_json, write_json};

#[derive(Serialize, Deserialize)]
struct LocalFile {
    /// Relative to the results directory, so that a project can be moved as a whole.
    data: Vec<String>,
}

/// Stages the file. `relative_paths` are the data directories, relative to `directory`.
pub fn write_data_directories(directory: &OutputDirectory, relative_paths: Vec<String>) -> Result<(), Error> {
    write_json(directory, LOCAL, &LocalFile { data: relative_paths })
}

/// Returns the data directories of the run that wrote `directory`, or none if it does not record them.
pub fn read_data_directories(directory: &Path) -> Result<Vec<PathBuf>, Error> {
    let path = directory.join(LOCAL);
    if !path.exists() {
        return Ok(Vec::new());
    }
    let file: LocalFile = read_json(&path)?;
    Ok(file.data.iter().map(|path| directory.join(path)).collect())
}
