//! Holds the program's source files in memory, and represents each fault as edits to them. Every build compiles a copy
//! with the edits of its faults applied.

use std::collections::BTreeMap;
use std::fs;
use std::ops::Range;
use std::path::{Path, PathBuf};

use similar::{Algorithm, DiffTag};

use super::patch;
use crate::error::{IoContext, Result, reject};
use crate::files::{self, Lines};

/// The sources and the headers that they include, keyed by path relative to the directory of SUBJECT.toml.
#[derive(Debug, Default, Hash)]
pub struct Sources {
    pub files: BTreeMap<PathBuf, Lines>,
}

/// Replaces the line range `old_range` of `file` with the lines `new_lines`.
#[derive(Debug, Hash)]
struct Edit {
    file: PathBuf,
    old_range: Range<usize>,
    new_lines: Lines,
}

/// A fault, as the edits that turn the original sources into the faulty version.
#[derive(Debug, Hash)]
pub struct Fault {
    pub path: PathBuf,
    edits: Vec<Edit>,
}

impl Sources {
    pub fn read(directory: &Path, paths: Vec<PathBuf>) -> Result<Self> {
        let mut contents = BTreeMap::new();
        for path in paths {
            let lines = files::read_lines(&directory.join(&path))?;
            contents.insert(path, lines);
        }
        Ok(Self { files: contents })
    }

    /// Writes the sources to `directory` with `faults` applied. The faults must not conflict.
    pub fn write_with_faults(&self, directory: &Path, faults: &[&Fault]) -> Result<()> {
        // Applying the last edit first keeps the line ranges of the preceding edits valid.
        let mut edits: Vec<&Edit> = faults.iter().flat_map(|fault| &fault.edits).collect();
        edits.sort_by_key(|edit| std::cmp::Reverse((edit.old_range.start, edit.old_range.end)));
        let mut contents = self.files.clone();
        for edit in edits {
            let lines = contents.entry(edit.file.clone()).or_default();
            lines.splice(edit.old_range.clone(), edit.new_lines.iter().cloned());
        }

        for (path, mut lines) in contents.into_iter().filter(|(path, _)| path.is_relative()) {
            let path = directory.join(path);
            // The empty last element terminates the last line.
            lines.push(Vec::new());
            fs::create_dir_all(path.with_file_name("")).io_context("create a directory for", &path)?;
            fs::write(&path, lines.join(&b'\n')).io_context("write", &path)?;
        }
        Ok(())
    }
}

impl Edit {
    fn conflicts_with(&self, other: &Self) -> bool {
        if self.file != other.file {
            false
        } else if self.old_range.is_empty() || other.old_range.is_empty() {
            self.old_range.start <= other.old_range.end && other.old_range.start <= self.old_range.end
        } else {
            self.old_range.start < other.old_range.end && other.old_range.start < self.old_range.end
        }
    }
}

impl Fault {
    /// Reads a patch, a directory of changed files, or one changed file. `path` is relative to `directory`.
    pub fn read(directory: &Path, path: &Path, sources: &Sources) -> Result<Self> {
        let absolute_path = directory.join(path);
        let is_source_file = path
            .extension()
            .is_some_and(|extension| extension == "c" || extension == "h");
        let changed_files = if absolute_path.is_dir() {
            read_version_directory(&absolute_path, sources)?
        } else if is_source_file {
            let lines = files::read_lines(&absolute_path)?;
            match find_replaced_file(path, sources)? {
                Some(file) => BTreeMap::from([(file.clone(), lines)]),
                None => BTreeMap::new(),
            }
        } else {
            patch::apply_patch(path, &files::read_lines(&absolute_path)?, &sources.files)?
        };
        if !changed_files.keys().any(|file| sources.files.contains_key(file)) {
            let hint = "give a unified diff, or a changed file under the original's name";
            reject!(path, "this fault names none of the program's files; {hint}");
        }

        let mut edits = Vec::new();
        for (file, new_lines) in changed_files {
            let old_lines = sources.files.get(&file).map_or(&[][..], Vec::as_slice);
            for change in similar::capture_diff_slices(Algorithm::Myers, old_lines, &new_lines) {
                if change.tag() != DiffTag::Equal {
                    edits.push(Edit {
                        file: file.clone(),
                        old_range: change.old_range(),
                        new_lines: new_lines[change.new_range()].into(),
                    });
                }
            }
        }
        Ok(Self {
            path: path.to_owned(),
            edits,
        })
    }

    /// Whether the two faults change a common line, or one inserts lines next to or within a change of the other.
    pub fn conflicts_with(&self, other: &Fault) -> bool {
        self.edits
            .iter()
            .any(|edit| other.edits.iter().any(|other_edit| edit.conflicts_with(other_edit)))
    }

    pub fn is_empty(&self) -> bool {
        self.edits.is_empty()
    }
}

/// Returns the source file that `path` replaces: the one with its name, or else the only one with its extension.
fn find_replaced_file<'a>(path: &Path, sources: &'a Sources) -> Result<Option<&'a PathBuf>> {
    if let Some(file) = files::find_by_suffix(sources.files.keys(), path)? {
        return Ok(Some(file));
    }
    let candidate_files: Vec<_> = sources
        .files
        .keys()
        .filter(|file| file.extension() == path.extension())
        .collect();
    Ok(match candidate_files[..] {
        [file] => Some(file),
        _ => None,
    })
}

/// Reads the files in `version_directory` that replace source files, and any new headers next to them.
fn read_version_directory(version_directory: &Path, sources: &Sources) -> Result<BTreeMap<PathBuf, Lines>> {
    let mut contents = BTreeMap::new();
    let mut pending_directories = vec![version_directory.to_owned()];
    while let Some(directory) = pending_directories.pop() {
        let mut new_headers = Vec::new();
        let mut replaced_sibling = None;
        for path in files::list_directory(&directory)? {
            if path.is_dir() {
                pending_directories.push(path);
            } else if let Some(file) =
                files::find_by_suffix(sources.files.keys(), &files::make_relative(version_directory, &path))?
            {
                if contents.insert(file.clone(), files::read_lines(&path)?).is_some() {
                    reject!(
                        version_directory,
                        "this directory contains two versions of {}; list each in `faults`",
                        file.display()
                    );
                }
                replaced_sibling = Some(file);
            } else if path.extension().is_some_and(|extension| extension == "h") {
                new_headers.push(path);
            }
        }

        if let Some(sibling) = replaced_sibling {
            for header in new_headers {
                let target = sibling.with_file_name(header.file_name().unwrap_or_default());
                contents.insert(target, files::read_lines(&header)?);
            }
        }
    }
    Ok(contents)
}

#[cfg(test)]
mod tests {
    use super::*;

    fn make_fault(old_range: Range<usize>) -> Fault {
        let edit = Edit {
            file: "a.c".into(),
            old_range,
            new_lines: Vec::new(),
        };
        Fault {
            path: "f".into(),
            edits: vec![edit],
        }
    }

    #[test]
    fn adjacent_edits_conflict_only_if_one_is_an_insertion() {
        assert!(!make_fault(3..4).conflicts_with(&make_fault(4..5)));
        assert!(make_fault(3..5).conflicts_with(&make_fault(4..6)));
        assert!(make_fault(4..4).conflicts_with(&make_fault(4..4)));
        assert!(make_fault(4..4).conflicts_with(&make_fault(3..4)));
        assert!(!make_fault(4..4).conflicts_with(&make_fault(5..6)));
    }
}
