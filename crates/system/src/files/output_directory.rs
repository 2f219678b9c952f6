//! Transactional output to a directory: files are staged, then committed together. Files that priolab did not write are
//! never modified.

use std::fs::{self, File};
use std::io::Write;
use std::path::{Path, PathBuf};
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Mutex, PoisonError};

use super::error::FileError;
use super::manifest::{FILE_MANIFEST, FileManifest, has_hash, hash_file, read_manifest};
use super::staging::{StagingDirectory, Swap, is_safe_name};

/// Exclusive write access to a directory. Dropping it without a commit leaves the directory's files unchanged.
///
/// File names are relative to the directory, with `/` as the separator.
#[derive(Debug)]
pub struct OutputDirectory {
    staging: StagingDirectory,
    owns_name: fn(&str) -> bool,
    staged_names: Mutex<Vec<String>>,
    has_checkpoints: AtomicBool,
}

impl OutputDirectory {
    /// Creates the directory if necessary, locks it, and rolls back an interrupted commit.
    ///
    /// `owns_name` selects the file names that belong to this command. Only those can be staged, and the commit removes
    /// those that priolab wrote earlier and that are not staged again.
    pub fn open(path: &Path, owns_name: fn(&str) -> bool) -> Result<Self, FileError> {
        Ok(Self {
            staging: StagingDirectory::open(path)?,
            owns_name,
            staged_names: Mutex::default(),
            has_checkpoints: false.into(),
        })
    }

    /// Rolls back an interrupted commit. Call it before reading a directory; it does not write to a consistent one.
    pub fn recover(path: &Path) -> Result<(), FileError> {
        if StagingDirectory::has_unfinished_swap(path) {
            // Opening performs the rollback.
            StagingDirectory::open(path)?;
        }
        Ok(())
    }

    /// Returns the sorted file names in the manifest of `path`. Some of the files may have been deleted since.
    pub fn list_written_files(path: &Path) -> Result<Vec<String>, FileError> {
        Ok(read_manifest(path)?
            .into_keys()
            .filter(|name| is_safe_name(name))
            .collect())
    }

    /// Whether each file that priolab wrote in `path`, and whose name `is_selected`, matches its recorded hash.
    pub fn is_unmodified(path: &Path, is_selected: impl Fn(&str) -> bool) -> bool {
        read_manifest(path).is_ok_and(|manifest| {
            manifest
                .iter()
                .all(|(name, hash)| !is_selected(name) || has_hash(&path.join(name), hash))
        })
    }

    /// The path that was passed to [`Self::open`].
    pub fn path(&self) -> &Path {
        self.staging.output_path()
    }

    /// Checks that `names` can be committed, so that a conflict is reported before a long computation. A name that ends
    /// in `/` denotes a subdirectory, which must be writable.
    pub fn check_writable(&self, names: impl IntoIterator<Item = impl AsRef<str>>) -> Result<(), FileError> {
        let manifest = read_manifest(self.path())?;
        for name in names {
            let name = name.as_ref();
            let path = self.path().join(name.trim_end_matches('/'));
            if name.ends_with('/') && path.is_dir() {
                tempfile::tempfile_in(&path).map_err(FileError::map_write_error(&path))?;
            } else if let Ok(metadata) = path.symlink_metadata()
                && !(metadata.is_file() && manifest.contains_key(name))
            {
                return Err(FileError::PathConflict(path));
            }
        }
        Ok(())
    }

    /// Fails if a file that this command would replace was modified after priolab wrote it.
    pub fn check_unmodified(&self) -> Result<(), FileError> {
        for (name, hash) in read_manifest(self.path())? {
            let path = self.path().join(&name);
            if self.is_owned(&name) && path.exists() && !has_hash(&path, &hash) {
                return Err(FileError::Modified(path));
            }
        }
        Ok(())
    }

    /// Stages the file `name` with the content `bytes`.
    pub fn write(&self, name: &str, bytes: &[u8]) -> Result<(), FileError> {
        self.create(name)?
            .write_all(bytes)
            .map_err(FileError::map_write_error(&self.path().join(name)))
    }

    /// Stages an empty file, which the caller fills and flushes before the commit. A name can be staged only once.
    pub fn create(&self, name: &str) -> Result<File, FileError> {
        if !self.is_owned(name) {
            return Err(FileError::InvalidName(name.into()));
        }
        let file = self
            .staging
            .create(name)
            .map_err(FileError::map_write_error(&self.path().join(name)))?;
        self.staged_names
            .lock()
            .unwrap_or_else(PoisonError::into_inner)
            .push(name.into());
        Ok(file)
    }

    /// Stages the file `name` with the content of `source`, which must not be modified afterwards.
    ///
    /// It is a hard link, or a copy on a file system without them.
    pub fn link(&self, name: &str, source: &Path) -> Result<(), FileError> {
        drop(self.create(name)?);
        let staged_path = self.staging.get_staged_path(name);
        fs::remove_file(&staged_path)
            .and_then(|()| fs::hard_link(source, &staged_path).or_else(|_| fs::copy(source, &staged_path).map(drop)))
            .map_err(FileError::map_write_error(&self.path().join(name)))
    }

    /// Returns a directory for checkpoints, from which a failed or killed command can resume.
    ///
    /// `key` identifies the computation: checkpoints stored under another key are removed. [`Self::commit`] removes the
    /// directory only if this method was called, so other commands preserve it.
    pub fn open_checkpoint_directory(&self, key: &str) -> Result<PathBuf, FileError> {
        self.has_checkpoints.store(true, Ordering::Relaxed);
        self.staging
            .open_checkpoint_directory(key)
            .map_err(FileError::map_write_error(self.path()))
    }

    /// Moves the staged files into the directory, and removes stale files of this command that are unmodified.
    pub fn commit(self) -> Result<(), FileError> {
        Self::commit_together(vec![self], || Ok(()))
    }

    /// Commits all `directories` and calls `last_step`. If either fails, every directory is rolled back.
    pub fn commit_together<E: From<FileError>>(
        directories: Vec<Self>,
        last_step: impl FnOnce() -> Result<(), E>,
    ) -> Result<(), E> {
        let mut swaps = Vec::new();
        for directory in &directories {
            let swap = directory.plan_swap()?;
            directory.staging.start_swap(&swap)?;
            swaps.push(swap);
        }
        last_step()?;

        for (directory, swap) in directories.iter().zip(swaps) {
            directory.staging.finish_swap(&swap)?;
            if directory.has_checkpoints.load(Ordering::Relaxed) {
                directory
                    .staging
                    .remove_checkpoints()
                    .map_err(FileError::map_write_error(directory.path()))?;
            }
        }
        Ok(())
    }

    /// Lists the files to move, and stages the new manifest.
    fn plan_swap(&self) -> Result<Swap, FileError> {
        let directory = self.path();
        let (mut previous_files, mut manifest): (FileManifest, FileManifest) = read_manifest(directory)?
            .into_iter()
            .partition(|(name, _)| self.is_owned(name));

        let mut swap = Swap::default();
        for name in self
            .staged_names
            .lock()
            .unwrap_or_else(PoisonError::into_inner)
            .drain(..)
        {
            let path = directory.join(&name);
            let hash = hash_file(&self.staging.get_staged_path(&name)).map_err(FileError::map_write_error(&path))?;
            let is_in_manifest = previous_files.remove(&name).is_some();
            if let Ok(metadata) = path.symlink_metadata() {
                let is_replaceable = metadata.is_file() && (is_in_manifest || has_hash(&path, &hash));
                if !is_replaceable {
                    return Err(FileError::PathConflict(path));
                }
                swap.outgoing.push(name.clone());
            }
            swap.incoming.push(name.clone());
            manifest.insert(name, hash);
        }

        // The remaining files are stale. Those that the user modified are kept.
        previous_files.retain(|name, hash| has_hash(&directory.join(name), hash));
        swap.outgoing.extend(previous_files.into_keys());

        self.stage_manifest(&manifest, &mut swap)?;
        Ok(swap)
    }

    /// Stages the manifest file and adds it to `swap`.
    fn stage_manifest(&self, manifest: &FileManifest, swap: &mut Swap) -> Result<(), FileError> {
        let json = serde_json::to_string_pretty(manifest).expect("a map of strings is serializable") + "\n";
        let path = self.path().join(FILE_MANIFEST);
        self.staging
            .create(FILE_MANIFEST)
            .and_then(|mut file| file.write_all(json.as_bytes()))
            .map_err(FileError::map_write_error(&path))?;

        if path.exists() {
            swap.outgoing.push(FILE_MANIFEST.into());
        }
        swap.incoming.push(FILE_MANIFEST.into());
        Ok(())
    }

    fn is_owned(&self, name: &str) -> bool {
        name != FILE_MANIFEST && is_safe_name(name) && (self.owns_name)(name)
    }
}
