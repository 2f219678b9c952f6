//! SHA-256 checksums, which identify the input files of a run in its manifest.

use std::fs::File;
use std::io::{self, Read};
use std::path::{Path, PathBuf};

use sha2::{Digest, Sha256};

use crate::error::{Error, Result};
use crate::io::source::BUFFER_BYTES;

/// A file on disk whose content contributes to the checksum of a manifest input.
pub struct HashedFile {
    /// The input that the manifest lists: the file itself, or a directory that contains it.
    pub input: PathBuf,
    pub path: PathBuf,
}

impl HashedFile {
    pub fn new(input: &Path, path: &Path) -> Self {
        Self {
            input: input.to_owned(),
            path: path.to_owned(),
        }
    }
}

/// Computes the SHA-256 of a file, in hexadecimal.
pub fn compute_sha256(path: &Path) -> Result<String> {
    hash_files([path])
}

/// Computes the SHA-256 of the concatenation of the files at `paths`, in hexadecimal.
pub fn hash_files<'a>(paths: impl IntoIterator<Item = &'a Path>) -> Result<String> {
    let mut hasher = Sha256::new();
    let mut buffer = vec![0; BUFFER_BYTES];
    for path in paths {
        update_hasher(&mut hasher, path, &mut buffer).map_err(|error| Error::from(error).in_file(path.display()))?;
    }
    Ok(hasher.finalize().iter().map(|byte| format!("{byte:02x}")).collect())
}

fn update_hasher(hasher: &mut Sha256, path: &Path, buffer: &mut [u8]) -> io::Result<()> {
    let mut file = File::open(path)?;
    while let byte_count @ 1.. = file.read(buffer)? {
        hasher.update(&buffer[..byte_count]);
    }
    Ok(())
}
