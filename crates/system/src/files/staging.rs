//! The staging directory: a hidden, locked subdirectory from which a set of output files is replaced atomically.
//!
//! The output directory itself cannot be renamed, since it may be `.` or contain the user's files. Files are therefore
//! renamed one by one, after a journal is written. An unfinished swap is rolled back: immediately if it failed, or by
//! the next command if the process was killed.

use std::fs::{self, File, TryLockError};
use std::io::{self, ErrorKind};
use std::path::{Component, Path, PathBuf};

use same_file::Handle;
use serde::{Deserialize, Serialize};

use super::error::FileError;

const STAGING_DIRECTORY: &str = ".priolab-staging";
const LOCK_FILE: &str = "lock";
const JOURNAL_FILE: &str = "journal.json";
const STAGED_DIRECTORY: &str = "new";
const BACKUP_DIRECTORY: &str = "old";
const CHECKPOINT_DIRECTORY: &str = "checkpoints";
const CHECKPOINT_KEY_FILE: &str = "checkpoints.key";

/// Whether the `/`-separated `name` resolves to a path inside the output directory and outside the staging directory.
pub fn is_safe_name(name: &str) -> bool {
    name.split('/')
        .all(|component| !matches!(component, "" | "." | STAGING_DIRECTORY))
        && Path::new(name)
            .components()
            .all(|component| matches!(component, Component::Normal(_)))
}

/// The journal of one commit: the files to move out of the output directory, and the staged files to move into it.
#[derive(Debug, Default, Serialize, Deserialize)]
pub struct Swap {
    pub outgoing: Vec<String>,
    pub incoming: Vec<String>,
}

/// A locked staging directory. Dropping it rolls back an unfinished swap and releases the lock.
#[derive(Debug)]
pub struct StagingDirectory {
    output_path: PathBuf,
    staging_path: PathBuf,
    /// `None` after the lock is released.
    lock: Option<File>,
    /// The ancestors of `staging_path` that [`Self::open`] created, innermost first.
    created_directories: Vec<PathBuf>,
}

impl StagingDirectory {
    /// Creates `output_path` if necessary, acquires the lock, and cleans up after a killed process.
    pub fn open(output_path: &Path) -> Result<Self, FileError> {
        let staging_path = output_path.join(STAGING_DIRECTORY);
        if staging_path.is_symlink() {
            return Err(FileError::PathConflict(staging_path));
        }
        let created_directories = output_path
            .ancestors()
            .take_while(|path| !path.exists())
            .map(PathBuf::from)
            .collect();
        // The previous lock holder may delete the staging directory concurrently, which can cause `AlreadyExists`.
        ignore_error(ErrorKind::AlreadyExists, fs::create_dir_all(&staging_path))
            .map_err(FileError::map_write_error(output_path))?;
        let lock = try_lock_file(&staging_path.join(LOCK_FILE))
            .map_err(FileError::map_write_error(output_path))?
            .ok_or_else(|| FileError::Locked(output_path.into()))?;
        let staging = Self {
            output_path: output_path.into(),
            staging_path,
            lock: Some(lock),
            created_directories,
        };
        staging.clean_up().map_err(FileError::map_write_error(output_path))?;
        Ok(staging)
    }

    /// Whether an interrupted swap may have left both old and new files in `output_path`.
    pub fn has_unfinished_swap(output_path: &Path) -> bool {
        output_path.join(STAGING_DIRECTORY).join(JOURNAL_FILE).exists()
    }

    pub fn output_path(&self) -> &Path {
        &self.output_path
    }

    pub fn get_staged_path(&self, name: &str) -> PathBuf {
        self.staging_path.join(STAGED_DIRECTORY).join(name)
    }

    /// Stages an empty file. A name can be staged only once.
    pub fn create(&self, name: &str) -> io::Result<File> {
        let path = self.get_staged_path(name);
        create_parent_directory(&path)?;
        File::create_new(path)
    }

    /// Returns the checkpoint directory, emptied if its checkpoints were stored under a different `key`.
    pub fn open_checkpoint_directory(&self, key: &str) -> io::Result<PathBuf> {
        let key_file = self.staging_path.join(CHECKPOINT_KEY_FILE);
        if !fs::read(&key_file).is_ok_and(|stored_key| stored_key == key.as_bytes()) {
            self.remove_checkpoints()?;
            fs::write(key_file, key)?;
        }

        let directory = self.staging_path.join(CHECKPOINT_DIRECTORY);
        fs::create_dir_all(&directory)?;
        Ok(directory)
    }

    /// Removes the key file first, so that a partially removed directory is never reused.
    pub fn remove_checkpoints(&self) -> io::Result<()> {
        ignore_error(
            ErrorKind::NotFound,
            fs::remove_file(self.staging_path.join(CHECKPOINT_KEY_FILE)),
        )?;
        ignore_error(
            ErrorKind::NotFound,
            fs::remove_dir_all(self.staging_path.join(CHECKPOINT_DIRECTORY)),
        )
    }

    /// Writes the journal and performs the renames. They are rolled back unless [`Self::finish_swap`] follows.
    pub fn start_swap(&self, swap: &Swap) -> Result<(), FileError> {
        self.write_journal(swap)
            .map_err(FileError::map_write_error(&self.output_path))?;
        for (name, from, to) in self.list_renames(swap) {
            move_file(&from, &to).map_err(FileError::map_write_error(&self.output_path.join(name)))?;
        }
        Ok(())
    }

    /// Commits `swap` by deleting its journal.
    pub fn finish_swap(&self, swap: &Swap) -> Result<(), FileError> {
        fs::remove_file(self.staging_path.join(JOURNAL_FILE)).map_err(FileError::map_write_error(&self.output_path))?;
        self.remove_empty_subdirectories(&swap.outgoing);
        Ok(())
    }

    fn write_journal(&self, swap: &Swap) -> io::Result<()> {
        fs::write(self.staging_path.join(JOURNAL_FILE), serde_json::to_vec(swap)?)
    }

    /// Lists the file name, source path and destination path of each rename, in execution order.
    fn list_renames<'a>(&self, swap: &'a Swap) -> impl Iterator<Item = (&'a String, PathBuf, PathBuf)> {
        let outgoing = swap
            .outgoing
            .iter()
            .map(|name| (name, self.output_path.join(name), self.get_backup_path(name)));
        outgoing.chain(
            swap.incoming
                .iter()
                .map(|name| (name, self.get_staged_path(name), self.output_path.join(name))),
        )
    }

    fn get_backup_path(&self, name: &str) -> PathBuf {
        self.staging_path.join(BACKUP_DIRECTORY).join(name)
    }

    /// Rolls back an unfinished swap and removes the staged files. Safe to repeat after an interruption.
    fn clean_up(&self) -> io::Result<()> {
        let journal = self.staging_path.join(JOURNAL_FILE);
        if journal.exists() {
            // A truncated journal means that no rename has started.
            self.roll_back(&serde_json::from_slice(&fs::read(&journal)?).unwrap_or_default())?;
            fs::remove_file(journal)?;
        }
        for name in [STAGED_DIRECTORY, BACKUP_DIRECTORY] {
            ignore_error(ErrorKind::NotFound, fs::remove_dir_all(self.staging_path.join(name)))?;
        }
        Ok(())
    }

    fn roll_back(&self, swap: &Swap) -> io::Result<()> {
        for name in &swap.incoming {
            let staged_path = self.get_staged_path(name);
            if is_safe_name(name) && !staged_path.exists() {
                ignore_error(
                    ErrorKind::NotFound,
                    move_file(&self.output_path.join(name), &staged_path),
                )?;
            }
        }
        for name in &swap.outgoing {
            let backup_path = self.get_backup_path(name);
            if is_safe_name(name) && backup_path.exists() {
                move_file(&backup_path, &self.output_path.join(name))?;
            }
        }
        self.remove_empty_subdirectories(&swap.incoming);
        Ok(())
    }

    fn remove_empty_subdirectories(&self, names: &[String]) {
        for name in names {
            if is_safe_name(name)
                && let Some((subdirectory, _)) = name.rsplit_once('/')
            {
                // `remove_dir` fails unless the directory is empty.
                let _ = fs::remove_dir(self.output_path.join(subdirectory));
            }
        }
    }
}

impl Drop for StagingDirectory {
    fn drop(&mut self) {
        if fs::remove_dir(self.staging_path.join(CHECKPOINT_DIRECTORY)).is_ok() {
            let _ = self.remove_checkpoints();
        }

        // If the cleanup fails, the next command repeats it.
        let is_clean = self.clean_up().is_ok() && fs::remove_file(self.staging_path.join(LOCK_FILE)).is_ok();

        // On Windows, a deleted file can remain in its directory until it is closed.
        if let Some(lock) = self.lock.take() {
            let _ = lock.unlock();
        }
        if is_clean {
            let _ = fs::remove_dir(&self.staging_path);
            for directory in &self.created_directories {
                let _ = fs::remove_dir(directory);
            }
        }
    }
}

/// Locks the file at `path`, or returns `None` if another process holds the lock. The operating system releases the
/// lock when its holder exits.
fn try_lock_file(path: &Path) -> io::Result<Option<File>> {
    let file = match File::options().write(true).create(true).truncate(false).open(path) {
        Err(error) if error.kind() == ErrorKind::NotFound => return Ok(None),
        file => file?,
    };
    match file.try_lock() {
        Err(TryLockError::WouldBlock) => return Ok(None),
        lock_result => lock_result?,
    }
    // The previous holder may have deleted the file after it was opened here. A lock on a deleted file has no effect.
    let locked_handle = Handle::from_file(file.try_clone()?)?;
    Ok(Handle::from_path(path)
        .is_ok_and(|current_handle| current_handle == locked_handle)
        .then_some(file))
}

fn move_file(from: &Path, to: &Path) -> io::Result<()> {
    create_parent_directory(to)?;
    fs::rename(from, to)
}

fn create_parent_directory(path: &Path) -> io::Result<()> {
    path.parent().map_or(Ok(()), fs::create_dir_all)
}

fn ignore_error(ignored_kind: ErrorKind, result: io::Result<()>) -> io::Result<()> {
    result.or_else(|error| {
        if error.kind() == ignored_kind {
            Ok(())
        } else {
            Err(error)
        }
    })
}

#[cfg(test)]
mod tests {
    use std::io::Write;

    use super::*;

    const OLD_FILES: [&str; 3] = ["summary.csv", "tables/kept.md", "tables/stale.md"];
    const NEW_FILES: [&str; 3] = ["summary.csv", "figures/new.svg", "tables/kept.md"];

    fn prepare_swap(output_path: &Path) -> (StagingDirectory, Swap) {
        fs::create_dir(output_path.join("tables")).unwrap();
        for name in OLD_FILES {
            fs::write(output_path.join(name), "earlier").unwrap();
        }

        let staging = StagingDirectory::open(output_path).unwrap();
        for name in NEW_FILES {
            staging.create(name).unwrap().write_all(b"later").unwrap();
        }
        let swap = Swap {
            outgoing: OLD_FILES.map(String::from).into(),
            incoming: NEW_FILES.map(String::from).into(),
        };
        (staging, swap)
    }

    fn assert_rolled_back(output_path: &Path) {
        for name in OLD_FILES {
            assert_eq!(fs::read_to_string(output_path.join(name)).unwrap(), "earlier");
        }
        assert!(!output_path.join("figures").is_dir() && !output_path.join(STAGING_DIRECTORY).exists());
    }

    #[test]
    fn recover_rolls_back_swap_killed_after_any_rename() {
        for rename_count in 0..=OLD_FILES.len() + NEW_FILES.len() {
            let directory = tempfile::tempdir().unwrap();
            let (staging, swap) = prepare_swap(directory.path());
            staging.write_journal(&swap).unwrap();
            for (_, from, to) in staging.list_renames(&swap).take(rename_count) {
                move_file(&from, &to).unwrap();
            }
            // Simulate a kill: the lock is released, but the destructor does not run.
            staging.lock.as_ref().unwrap().unlock().unwrap();
            std::mem::forget(staging);

            crate::OutputDirectory::recover(directory.path()).unwrap();
            assert_rolled_back(directory.path());
        }
    }

    #[test]
    fn failed_swap_is_rolled_back_on_drop() {
        let directory = tempfile::tempdir().unwrap();
        let (staging, swap) = prepare_swap(directory.path());
        fs::write(directory.path().join("figures"), "not a directory").unwrap();
        std::assert_matches!(staging.start_swap(&swap), Err(FileError::Unwritable(..)));
        drop(staging);
        assert_rolled_back(directory.path());
    }
}
