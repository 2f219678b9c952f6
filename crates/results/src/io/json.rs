//! JSON files, with errors that name the file.

use std::fs;
use std::path::Path;

use priolab_system::OutputDirectory;
use serde::Serialize;
use serde::de::DeserializeOwned;

use crate::Error;

/// Stages `value` as indented JSON with a trailing newline.
pub fn write_json(directory: &OutputDirectory, file_name: &str, value: &impl Serialize) -> Result<(), Error> {
    let path = directory.path().join(file_name);
    let json = serde_json::to_string_pretty(value).map_err(Error::map_encode(&path))?;
    Ok(directory.write(file_name, (json + "\n").as_bytes())?)
}

pub fn read_json<T: DeserializeOwned>(path: &Path) -> Result<T, Error> {
    let bytes = fs::read(path).map_err(Error::map_read(path))?;
    serde_json::from_slice(&bytes).map_err(Error::map_decode(path))
}
