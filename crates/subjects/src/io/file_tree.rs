//! The files of one subject by relative path, so that directories and archives are handled identically.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use crate::error::{Error, Result};
use crate::io::archive;
use crate::io::source::Source;
use crate::limits;

/// The subdirectories that are searched, each with its maximum depth.
const SUBDIRECTORIES: [(&str, usize); 4] = [("info", 2), ("measured", 2), ("testplans.alt", 2), ("plans", 2)];

#[derive(Debug, Default)]
pub struct FileTree(BTreeMap<String, Source>);

impl FileTree {
    /// Adds the files of `directory`. They replace earlier files with the same relative path.
    pub fn add_directory(&mut self, directory: &Path) -> Result<()> {
        self.add_recursively(directory, "", 1)?;
        for (name, max_depth) in SUBDIRECTORIES {
            let subdirectory = directory.join(name);
            if subdirectory.is_dir() {
                self.add_recursively(&subdirectory, &format!("{name}/"), max_depth)?;
            }
        }
        Ok(())
    }

    fn add_recursively(&mut self, directory: &Path, prefix: &str, max_depth: usize) -> Result<()> {
        for (name, path) in list_directory(directory)? {
            if !path.is_dir() {
                self.0.insert(format!("{prefix}{name}"), Source::from_path(path));
            } else if max_depth > 1 {
                self.add_recursively(&path, &format!("{prefix}{name}/"), max_depth - 1)?;
            }
        }
        Ok(())
    }

    /// Adds the matrices and plans of a package, which is an archive with one top-level directory.
    pub fn add_package(&mut self, package: &Path) -> Result<()> {
        let source = Source::from_path(package);
        let hard_links = archive::for_each_file(
            &source,
            limits::MAX_PACKAGE_BYTES,
            is_in_searched_subdirectory,
            |path, bytes| {
                self.0.insert(
                    strip_top_directory(path).to_owned(),
                    Source::from_bytes(package, path, bytes),
                );
                limits::check_count(self.0.len(), limits::MAX_ROWS, "files")
            },
        )?;
        for link in hard_links {
            if let Some(target) = self.get(strip_top_directory(&link.target)) {
                self.0.insert(strip_top_directory(&link.path).to_owned(), target);
            }
        }
        Ok(())
    }

    /// Returns the file at `path`, or else at `path.gz`.
    pub fn get(&self, path: &str) -> Option<Source> {
        self.0.get(path).or_else(|| self.0.get(&format!("{path}.gz"))).cloned()
    }

    /// Returns the files at any depth under `prefix`, with their paths relative to it.
    pub fn iter_files_under<'a>(&'a self, prefix: &'a str) -> impl Iterator<Item = (&'a str, &'a Source)> {
        self.0
            .iter()
            .filter_map(move |(path, source)| Some((path.strip_prefix(prefix)?, source)))
    }

    /// Returns the files directly under `prefix`, with their names.
    pub fn iter_files_in<'a>(&'a self, prefix: &'a str) -> impl Iterator<Item = (&'a str, &'a Source)> {
        self.iter_files_under(prefix).filter(|(name, _)| !name.contains('/'))
    }
}

fn strip_top_directory(archive_path: &str) -> &str {
    archive_path.split_once('/').unwrap_or_default().1
}

fn is_in_searched_subdirectory(archive_path: &str) -> bool {
    let mut components = archive_path.split('/').skip(1);
    let subdirectory = components.next();
    let depth = components.count();
    SUBDIRECTORIES
        .iter()
        .any(|&(name, max_depth)| subdirectory == Some(name) && (1..=max_depth).contains(&depth))
}

/// Lists the name and path of each entry of `directory` that is not hidden, sorted by name.
pub fn list_directory(directory: &Path) -> Result<Vec<(String, PathBuf)>> {
    let entries = directory
        .read_dir()
        .and_then(Iterator::collect::<std::io::Result<Vec<_>>>);
    let entries = entries.map_err(|error| Error::from(error).in_file(directory.display()))?;

    let mut visible_entries = Vec::new();
    for entry in entries {
        let name = entry.file_name().to_string_lossy().into_owned();
        if !name.starts_with('.') {
            visible_entries.push((name, entry.path()));
        }
    }
    visible_entries.sort();
    Ok(visible_entries)
}
