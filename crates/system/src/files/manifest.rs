//! The file manifest lists the files that priolab wrote in a directory. No other file may be replaced or removed.

use std::collections::BTreeMap;
use std::fs::{self, File};
use std::io::{self, ErrorKind, Read};
use std::path::Path;

use xxhash_rust::xxh3::Xxh3;

use super::error::FileError;

/// The file name of the manifest within an output directory.
pub const FILE_MANIFEST: &str = "priolab-files.json";

/// Maps each file name to the hash of the content that priolab wrote.
pub type FileManifest = BTreeMap<String, String>;

/// Reads the manifest of `directory`. A missing manifest is empty.
pub fn read_manifest(directory: &Path) -> Result<FileManifest, FileError> {
    let path = directory.join(FILE_MANIFEST);
    match fs::read(&path).and_then(|json| Ok(serde_json::from_slice(&json)?)) {
        Err(error) if matches!(error.kind(), ErrorKind::NotFound | ErrorKind::NotADirectory) => Ok(FileManifest::new()),
        manifest => manifest.map_err(|error| FileError::InvalidManifest(path, error)),
    }
}

/// Returns the XXH3 hash of a file's content in hexadecimal, as the manifest stores it.
pub fn hash_file(path: &Path) -> io::Result<String> {
    let mut file = File::open(path)?;
    let mut hasher = Xxh3::new();
    let mut buffer = [0; 1 << 16];
    while let byte_count @ 1.. = file.read(&mut buffer)? {
        hasher.update(&buffer[..byte_count]);
    }
    Ok(format!("{:016x}", hasher.digest()))
}

/// Whether `path` is a regular file whose content has `expected_hash`.
pub fn has_hash(path: &Path, expected_hash: &str) -> bool {
    let is_regular_file = path.symlink_metadata().is_ok_and(|metadata| metadata.is_file());
    is_regular_file && hash_file(path).is_ok_and(|hash| hash == expected_hash)
}
