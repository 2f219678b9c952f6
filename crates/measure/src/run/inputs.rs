//! Lists the user's input directory, which defines the initial state of each sandbox.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use walkdir::WalkDir;
use walkdir::os::unix::PermissionsExt;

use super::supervisor::Supervisor;
use crate::error::{Error, IoContext, Result, reject};
use crate::files;
use crate::input::config::Config;
use crate::input::package::SCRIPT_DIRECTORY;
use crate::input::test_list::Test;

#[derive(Clone, Debug, Hash, PartialEq, Eq)]
pub enum InputEntry {
    Directory,
    File {
        length: u64,
        is_executable: bool,
        hash: String,
    },
}

pub struct Inputs {
    /// The tests' working directory, relative to a sandbox: `copy_directory`, or for a release its sibling `scripts`.
    pub working_directory: PathBuf,
    /// The copy of `source_directory`, relative to a sandbox. It has the same name, so that `../inputs/x` resolves.
    copy_directory: PathBuf,
    source_directory: PathBuf,
    /// Keyed by the path relative to a sandbox, whose root is the empty path.
    pub entries: BTreeMap<PathBuf, InputEntry>,
}

impl Inputs {
    /// Lists and hashes the inputs. `output_directory` is skipped if it is among them.
    pub fn scan(config: &Config, output_directory: &Path, supervisor: &Supervisor) -> Result<Self> {
        let source = config
            .settings
            .inputs
            .as_ref()
            .map(|inputs| files::normalize_path(&config.directory.join(inputs)));
        let name = source.as_deref().and_then(Path::file_name).unwrap_or("inputs".as_ref());
        let working_directory = if config.is_release() {
            SCRIPT_DIRECTORY.as_ref()
        } else {
            name
        };
        let mut inputs = Self {
            working_directory: working_directory.into(),
            copy_directory: name.into(),
            source_directory: source.clone().unwrap_or_default(),
            entries: [
                (PathBuf::new(), InputEntry::Directory),
                (name.into(), InputEntry::Directory),
                (working_directory.into(), InputEntry::Directory),
            ]
            .into(),
        };
        let Some(source) = source else { return Ok(inputs) };

        let excluded_directories = [output_directory, &supervisor.scratch_directory];
        // Symbolic links are followed and copied, so that a test cannot write through one to the user's files.
        let walker = WalkDir::new(&source).min_depth(1).follow_links(true).into_iter();
        for entry in walker.filter_entry(|entry| !is_excluded(entry, &excluded_directories)) {
            supervisor.check_interrupted()?;
            let (metadata, path) = match entry.and_then(|entry| Ok((entry.metadata()?, entry.into_path()))) {
                Ok(entry) => entry,
                Err(error) => match (error.path(), error.io_error()) {
                    (Some(link), None) => reject!(
                        link,
                        "this symbolic link points to one of its ancestors; remove the link"
                    ),
                    (Some(dangling_link), _) if !dangling_link.exists() => continue,
                    (path, _) => return Err(Error::Io("list", path.unwrap_or(&source).into(), error.into())),
                },
            };

            let sandbox_path = inputs.copy_directory.join(files::make_relative(&source, &path));
            if metadata.is_dir() {
                inputs.entries.insert(sandbox_path, InputEntry::Directory);
            } else if metadata.is_file() {
                let file = InputEntry::File {
                    length: metadata.len(),
                    is_executable: metadata.permissions().mode() & 0o100 != 0,
                    hash: priolab_system::hash_file(&path).io_context("read", &path)?,
                };
                inputs.entries.insert(sandbox_path, file);
            }
        }
        Ok(inputs)
    }

    /// Returns the path of the user's file that `sandbox_path` is a copy of.
    pub fn to_source_path(&self, sandbox_path: &Path) -> PathBuf {
        self.source_directory
            .join(files::make_relative(&self.copy_directory, sandbox_path))
    }

    /// Whether `path` exists for a test that runs in the working directory.
    fn contains(&self, path: &Path) -> bool {
        if path.is_absolute() {
            path.exists()
        } else {
            self.entries
                .contains_key(&files::normalize_path(&self.working_directory.join(path)))
        }
    }

    /// Whether `argument` is in an input subdirectory or has an alphabetic extension.
    fn resembles_file_name(&self, argument: &Path) -> bool {
        let has_input_parent = argument
            .parent()
            .is_some_and(|parent| parent.file_name().is_some() && self.contains(parent));
        let extension = argument.extension().unwrap_or_default().as_encoded_bytes();
        has_input_parent || (!extension.is_empty() && extension.iter().all(u8::is_ascii_alphabetic))
    }

    /// Fails if a test redirects standard input from a missing file, or names a file that exists only outside the
    /// inputs. Returns the indices of tests with another argument that resembles a missing file, which may be intended.
    pub fn validate_tests(&self, config: &Config, tests: &[Test]) -> Result<Vec<usize>> {
        let mut missing_inputs = Vec::new();
        let mut tests_with_missing_files = Vec::new();
        for (index, test) in tests.iter().enumerate() {
            let Some(command) = test.simple_command.as_ref().filter(|_| !test.is_skipped) else {
                continue;
            };
            let unresolved_paths: Vec<&Path> = command
                .arguments
                .iter()
                .map(Path::new)
                .filter(|path| !self.contains(path))
                .collect();
            let external_file = unresolved_paths
                .iter()
                .copied()
                .find(|path| config.directory.join(path).is_file());
            let missing_stdin = command
                .stdin
                .as_ref()
                .map(Path::new)
                .filter(|path| !self.contains(path));
            if let Some(path) = missing_stdin.or(external_file) {
                missing_inputs.push((test.line, path));
            }
            if unresolved_paths
                .iter()
                .any(|argument| self.resembles_file_name(argument))
            {
                tests_with_missing_files.push(index);
            }
        }

        if let Some(&(line, path)) = missing_inputs.first() {
            let count_suffix = match missing_inputs.len() {
                1 => String::new(),
                count => format!(" ({count} tests lack an input)"),
            };
            let hint = match &config.settings.inputs {
                Some(inputs) => format!(
                    "tests run in a copy of `{}`, so put it there or correct the line",
                    inputs.display()
                ),
                None => "tests run in a copy of the directory that `inputs` names, so set that key".to_owned(),
            };
            reject!(config.tests => line, "the input `{}` is missing{count_suffix}; {hint}", path.display());
        }
        Ok(tests_with_missing_files)
    }
}

/// Whether `entry` is `.git` or resolves to one of `excluded_directories`.
fn is_excluded(entry: &walkdir::DirEntry, excluded_directories: &[&Path]) -> bool {
    if entry.file_name() == ".git" {
        return true;
    }
    entry.file_type().is_dir()
        && entry
            .path()
            .canonicalize()
            .is_ok_and(|path| excluded_directories.contains(&&*path))
}
