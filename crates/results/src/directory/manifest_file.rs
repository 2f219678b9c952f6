//! `manifest.json`: the manifest, the analysis specification, and the row count of each table.

use std::collections::BTreeMap;
use std::path::Path;

use priolab_system::OutputDirectory;
use serde::{Deserialize, Serialize};
use serde_json::Value;

use super::{FORMAT_VERSION, MANIFEST};
use crate::io::json::{read_json, write_json};
use crate::{Cell, Error, Manifest};

/// The contents of `manifest.json`. `Spec` is the analysis specification, which this crate does not interpret.
#[derive(Serialize, Deserialize)]
pub struct ManifestFile<Spec> {
    /// The description of the run.
    #[serde(flatten)]
    pub manifest: Manifest,
    /// The specification that the tables were computed for.
    #[serde(flatten)]
    pub spec: Spec,
    /// The row count by file name, to detect a table that is truncated at a line break. Empty in format 1.
    #[serde(default, rename = "rows")]
    pub row_counts: BTreeMap<String, usize>,
    /// The summaries of all subjects' scores as one sample, in the columns of `summary.csv` and with an empty subject.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub overall_cells: Vec<Cell>,
}

impl<Spec: Serialize> ManifestFile<Spec> {
    /// Stages the file in `directory`.
    pub fn write(&self, directory: &OutputDirectory) -> Result<(), Error> {
        write_json(directory, MANIFEST, self)
    }
}

/// Reads `manifest.json` as untyped JSON, so that the caller can migrate an older format. Rejects a newer format.
pub fn read_manifest_json(directory: &Path) -> Result<Value, Error> {
    let path = directory.join(MANIFEST);
    if !path.exists() {
        return Err(Error::NotResults(directory.into()));
    }

    let json: Value = read_json(&path)?;
    match json["format_version"].as_u64() {
        Some(version) if version > FORMAT_VERSION.into() => {
            Err(Error::UnsupportedFormat(path, version, FORMAT_VERSION))
        }
        _ => Ok(json),
    }
}
