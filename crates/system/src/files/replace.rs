//! Atomic replacement of a single file, by renaming a temporary file over it.

use std::fs::{self, File};
use std::io::{self, Write};
use std::path::Path;

use super::error::FileError;

/// Creates or replaces the file at `path`. On failure the file is unchanged and no temporary file remains.
///
/// Permissions are preserved, a read-only file is rejected, and a symbolic link is followed.
pub fn replace_file(path: &Path, bytes: &[u8]) -> Result<(), FileError> {
    write_atomically(path, bytes).map_err(FileError::map_write_error(path))
}

fn write_atomically(path: &Path, bytes: &[u8]) -> io::Result<()> {
    let (target, permissions) = match path.metadata() {
        Ok(metadata) if metadata.is_file() => {
            // Opening the file checks its write permission, which a rename would ignore.
            File::options().write(true).open(path)?;
            (path.canonicalize()?, Some(metadata.permissions()))
        }
        Err(_) if !path.is_symlink() => (path.to_owned(), None),
        // A pipe, a device or a dangling link has no content to preserve.
        _ => return fs::write(path, bytes),
    };

    let directory = target.parent().unwrap_or(Path::new(""));
    let mut temporary_file = tempfile::Builder::new()
        .prefix(".priolab-")
        .make_in(directory, |path| File::create_new(path))?;
    if let Some(permissions) = permissions {
        temporary_file.as_file().set_permissions(permissions)?;
    }
    temporary_file.as_file_mut().write_all(bytes)?;
    temporary_file.as_file().sync_all()?;
    temporary_file.persist(target).map(drop).map_err(|error| error.error)
}
