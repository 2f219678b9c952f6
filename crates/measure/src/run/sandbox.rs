//! A worker's private copy of the inputs. After each test, it reports the changed files and restores them.

use std::collections::BTreeSet;
use std::fs::{self, File};
use std::os::unix::fs::{DirBuilderExt, OpenOptionsExt, PermissionsExt};
use std::path::{Path, PathBuf};
use std::time::{Duration, SystemTime};

use priolab_system::hash_file;

use super::inputs::{InputEntry, Inputs};
use super::supervisor::Supervisor;
use super::watch::DirectoryWatcher;
use crate::error::{IoContext, Result};
use crate::files;

/// The modification time of each copy, 2000-01-01, so that a write is detected at any timestamp resolution.
const COPY_MTIME: Duration = Duration::from_secs(946_684_800);
const DIRECTORY_MODE: u32 = 0o700;

pub struct Sandbox<'a> {
    pub root: PathBuf,
    inputs: &'a Inputs,
    supervisor: &'a Supervisor,
    /// `None` if inotify is unavailable.
    watcher: Option<DirectoryWatcher>,
}

impl<'a> Sandbox<'a> {
    pub fn create(root: PathBuf, inputs: &'a Inputs, supervisor: &'a Supervisor) -> Result<Self> {
        let mut sandbox = Self {
            root,
            inputs,
            supervisor,
            watcher: None,
        };
        for path in inputs.entries.keys() {
            sandbox.copy_entry(path)?;
        }
        sandbox.start_watcher();
        Ok(sandbox)
    }

    fn iter_input_directories(&self) -> impl Iterator<Item = &'a PathBuf> + use<'a> {
        self.inputs
            .entries
            .iter()
            .filter(|(_, entry)| **entry == InputEntry::Directory)
            .map(|(path, _)| path)
    }

    fn start_watcher(&mut self) {
        self.watcher = DirectoryWatcher::new(&self.root, self.iter_input_directories());
    }

    fn to_absolute(&self, path: &Path) -> PathBuf {
        self.root.join(path).components().collect()
    }

    /// Creates the directory, or copies the file, of the input entry at `path`.
    fn copy_entry(&self, path: &Path) -> Result<()> {
        self.supervisor.check_interrupted()?;
        let target_path = self.to_absolute(path);
        let InputEntry::File { is_executable, .. } = self.inputs.entries[path] else {
            return fs::DirBuilder::new()
                .mode(DIRECTORY_MODE)
                .create(&target_path)
                .io_context("create", &target_path);
        };

        let source_path = self.inputs.to_source_path(path);
        let mut source = File::open(&source_path).io_context("read", &source_path)?;
        let mut target = File::options()
            .write(true)
            .create_new(true)
            .mode(get_file_mode(is_executable))
            .open(&target_path)
            .io_context("create", &target_path)?;
        std::io::copy(&mut source, &mut target).io_context("write", &target_path)?;
        target
            .set_modified(SystemTime::UNIX_EPOCH + COPY_MTIME)
            .io_context("write", &target_path)
    }

    /// Calls `on_change` for each path that differs from the inputs, with its contents if it is a file. Then restores
    /// the initial state.
    pub fn reset(&mut self, on_change: impl FnMut(&Path, Option<&[u8]>)) -> Result<()> {
        let dirty_paths = self.find_dirty_paths(on_change);
        self.restore_paths(&dirty_paths)?;

        let has_recreated_directory = dirty_paths
            .iter()
            .any(|path| self.inputs.entries.get(path) == Some(&InputEntry::Directory));
        if has_recreated_directory {
            self.start_watcher();
        } else if !dirty_paths.is_empty()
            && let Some(watcher) = &mut self.watcher
        {
            // Discard the events of the restoration itself.
            watcher.take_changed_paths();
        }
        Ok(())
    }

    /// Returns the paths whose metadata changed. Calls `on_change` for each, except for files with unchanged contents.
    fn find_dirty_paths(&mut self, mut on_change: impl FnMut(&Path, Option<&[u8]>)) -> BTreeSet<PathBuf> {
        let watched_changes = self.watcher.as_mut().and_then(DirectoryWatcher::take_changed_paths);
        let mut candidates = watched_changes.unwrap_or_else(|| self.list_all_paths());
        let mut dirty_paths = BTreeSet::new();
        while let Some(path) = candidates.pop_first() {
            let absolute_path = self.to_absolute(&path);
            let entry = self.inputs.entries.get(&path);
            let metadata = absolute_path.symlink_metadata().ok();
            if has_initial_metadata(entry, metadata.as_ref()) {
                continue;
            }

            let contents = match &metadata {
                Some(metadata) if metadata.is_file() => fs::read(&absolute_path).ok(),
                _ => None,
            };
            let has_initial_contents = match entry {
                Some(InputEntry::File { hash, .. }) if contents.is_some() => {
                    hash_file(&absolute_path).is_ok_and(|actual_hash| actual_hash == *hash)
                }
                _ => false,
            };
            if !has_initial_contents {
                on_change(&path, contents.as_deref());
            }

            if metadata.is_some_and(|metadata| metadata.is_dir()) {
                candidates.extend(self.list_children(&path));
            }
            dirty_paths.insert(path);
        }
        dirty_paths
    }

    /// Removes each of `dirty_paths`, and copies the input entries at and below it again.
    fn restore_paths(&self, dirty_paths: &BTreeSet<PathBuf>) -> Result<()> {
        let mut last_restored_path: Option<&PathBuf> = None;
        for path in dirty_paths {
            if last_restored_path.is_some_and(|ancestor| path.starts_with(ancestor)) {
                continue;
            }
            files::remove_scratch_path(&self.to_absolute(path))?;
            let following_paths = self
                .inputs
                .entries
                .range(path.clone()..)
                .map(|(entry_path, _)| entry_path);
            for descendant in following_paths.take_while(|entry_path| entry_path.starts_with(path)) {
                self.copy_entry(descendant)?;
            }
            last_restored_path = Some(path);
        }
        Ok(())
    }

    fn list_children(&self, directory: &Path) -> Vec<PathBuf> {
        let children = files::list_directory(&self.root.join(directory)).unwrap_or_default();
        children
            .iter()
            .map(|child| files::make_relative(&self.root, child))
            .collect()
    }

    /// Returns each input path, and each current entry of an input directory.
    fn list_all_paths(&self) -> BTreeSet<PathBuf> {
        self.iter_input_directories()
            .flat_map(|directory| self.list_children(directory))
            .chain(self.inputs.entries.keys().cloned())
            .collect()
    }
}

fn get_file_mode(is_executable: bool) -> u32 {
    if is_executable { 0o700 } else { 0o600 }
}

/// Whether `metadata` is that of a fresh copy of `entry`. `None` means that the path does not exist.
fn has_initial_metadata(entry: Option<&InputEntry>, metadata: Option<&fs::Metadata>) -> bool {
    let (Some(entry), Some(metadata)) = (entry, metadata) else {
        return entry.is_none() && metadata.is_none();
    };
    let mode = metadata.permissions().mode() & 0o777;
    match *entry {
        InputEntry::Directory => metadata.is_dir() && mode == DIRECTORY_MODE,
        InputEntry::File {
            length, is_executable, ..
        } => {
            metadata.is_file()
                && metadata.len() == length
                && mode == get_file_mode(is_executable)
                && metadata
                    .modified()
                    .is_ok_and(|mtime| mtime == SystemTime::UNIX_EPOCH + COPY_MTIME)
        }
    }
}

#[cfg(test)]
mod tests {
    use std::process::Command;

    use super::*;
    use crate::Config;

    fn run_shell(directory: &Path, script: &str) {
        let status = Command::new("sh")
            .args(["-c", script])
            .current_dir(directory)
            .status()
            .unwrap();
        assert!(status.success(), "{script}");
    }

    #[test]
    fn reset_reports_and_reverts_changes_with_and_without_inotify() {
        let directory = tempfile::tempdir().unwrap();
        let root = directory.path();
        run_shell(root, "mkdir -p in/sub; echo 1 >in/a; echo 2 >in/sub/b; : >a.c");
        fs::write(root.join("s.toml"), "sources = 'a.c'\ntests = 't'\ninputs = 'in'").unwrap();
        let config = Config::read(&root.join("s.toml")).unwrap();
        let supervisor = &Supervisor::new(&Default::default()).unwrap();
        let inputs = Inputs::scan(&config, Path::new("out"), supervisor).unwrap();
        let mut sandbox = Sandbox::create(root.join("box"), &inputs, supervisor).unwrap();

        let cases = [
            ("cat a sub/b >/dev/null", ""),
            ("echo 3 >a", "in/a=3\n"),
            ("echo 1 >a; : >temporary; rm temporary", ""),
            ("mkdir new; echo 4 >new/c; echo 5 >../up", "in/new= in/new/c=4\n up=5\n"),
            ("rm -r sub", "in/sub= in/sub/b="),
            ("echo 6 >>sub/b", "in/sub/b=2\n6\n"),
            ("mv a z; ln -s sub a", "in/a= in/z=1\n"),
        ];
        for uses_inotify in [true, false] {
            for (script, expected) in cases {
                if !uses_inotify {
                    sandbox.watcher = None;
                }
                run_shell(&sandbox.root.join("in"), script);
                let mut changes = Vec::new();
                let result = sandbox.reset(|path, contents| {
                    let text = String::from_utf8_lossy(contents.unwrap_or_default());
                    changes.push(format!("{}={text}", path.display()));
                });
                result.unwrap();
                assert_eq!(changes.join(" "), expected, "{script}");
                run_shell(root, "diff -r in box/in && test $(ls box) = in");
            }
        }
    }
}
