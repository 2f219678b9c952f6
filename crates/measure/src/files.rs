//! Path and file helpers that several stages share.

use std::fs;
use std::os::unix::fs::PermissionsExt;
use std::path::{Component, Path, PathBuf};

use crate::error::{IoContext, Result, reject};

pub type Lines = Vec<Vec<u8>>;

/// Reads the lines of a file, without byte order mark or line terminators. They are bytes, since old C sources are not
/// always UTF-8.
pub fn read_lines(path: &Path) -> Result<Lines> {
    let bytes = fs::read(path).io_context("read", path)?;
    let lines = bytes
        .trim_prefix(b"\xef\xbb\xbf")
        .split_inclusive(|&byte| byte == b'\n');
    Ok(lines
        .map(|line| line.trim_suffix(b"\n").trim_suffix(b"\r").to_vec())
        .collect())
}

/// Returns the entries of `directory`, sorted by name.
pub fn list_directory(directory: &Path) -> Result<Vec<PathBuf>> {
    let mut paths = Vec::new();
    for entry in fs::read_dir(directory).io_context("list", directory)? {
        paths.push(entry.io_context("list", directory)?.path());
    }
    paths.sort();
    Ok(paths)
}

/// Returns the canonical path of the directory that contains `file`, which need not exist.
pub fn resolve_parent(file: &Path) -> std::io::Result<PathBuf> {
    std::path::absolute(file)?.with_file_name("").canonicalize()
}

/// Lexically removes each `.`, and each `..` that follows a name.
pub fn normalize_path(path: &Path) -> PathBuf {
    let mut normalized = PathBuf::new();
    for component in path.components() {
        match component {
            Component::CurDir => {}
            Component::ParentDir if normalized.file_name().is_some() => {
                normalized.pop();
            }
            _ => normalized.push(component),
        }
    }
    normalized
}

/// Returns `target` relative to the directory `base`. Both must be absolute and normalized.
pub fn make_relative(base: &Path, target: &Path) -> PathBuf {
    let common_length = base
        .components()
        .zip(target.components())
        .take_while(|(left, right)| left == right)
        .count();
    let parents = base.components().skip(common_length).map(|_| Component::ParentDir);
    parents.chain(target.components().skip(common_length)).collect()
}

/// The quality of a suffix match between a path and a name. Greater is better.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
struct SuffixMatch {
    /// The number of equal trailing components.
    length: usize,
    is_whole_path: bool,
}

impl SuffixMatch {
    fn new(path: &Path, name: &Path) -> Self {
        let length = path
            .iter()
            .rev()
            .zip(name.iter().rev())
            .take_while(|(left, right)| left == right)
            .count();
        Self {
            length,
            is_whole_path: length == path.iter().count(),
        }
    }
}

/// Resolves a file `name` from a patch or a version directory to the relative path in `paths` that has the longest
/// common suffix with it. A tie, or a match with only an absolute path, is an error.
pub fn find_by_suffix<'a>(paths: impl Iterator<Item = &'a PathBuf>, name: &Path) -> Result<Option<&'a PathBuf>> {
    let (absolute_paths, mut candidates): (Vec<_>, Vec<_>) = paths
        .filter(|path| SuffixMatch::new(path, name).length > 0)
        .partition(|path| path.is_absolute());
    if candidates.is_empty()
        && let Some(header) = absolute_paths.first()
    {
        let hint = "write its `-I` in `flags` relative to the directory of SUBJECT.toml";
        reject!(
            name,
            "a fault cannot change {}, which is included by its absolute path; {hint}",
            header.display()
        );
    }

    let best_match = candidates.iter().map(|path| SuffixMatch::new(path, name)).max();
    candidates.retain(|path| Some(SuffixMatch::new(path, name)) == best_match);
    if let [first, second, ..] = candidates[..] {
        reject!(
            name,
            "this name matches both {} and {}; include its directory",
            first.display(),
            second.display()
        );
    }
    Ok(candidates.pop())
}

/// Returns the paths that match `pattern`, relative to `directory` and in natural order (`v2` before `v10`).
/// A pattern that names an existing path is taken literally.
pub fn expand_glob(directory: &Path, pattern: &str) -> Vec<PathBuf> {
    let literal_path = directory.join(pattern);
    let mut paths = if literal_path.exists() {
        vec![literal_path]
    } else {
        let escaped_directory = glob::Pattern::escape(&directory.to_string_lossy());
        let options = glob::MatchOptions {
            require_literal_leading_dot: true,
            ..glob::MatchOptions::new()
        };
        let matches = glob::glob_with(&Path::new(&escaped_directory).join(pattern).to_string_lossy(), options);
        matches.into_iter().flatten().flatten().collect()
    };
    paths.sort_by_cached_key(|path| make_natural_sort_key(path));
    paths
        .iter()
        .map(|path| make_relative(directory, &normalize_path(path)))
        .collect()
}

/// Pads each run of digits with leading zeros, so that byte order equals numeric order.
fn make_natural_sort_key(path: &Path) -> Vec<u8> {
    const NUMBER_WIDTH: usize = 20;

    let bytes = path.as_os_str().as_encoded_bytes();
    let mut key = Vec::new();
    for chunk in bytes.chunk_by(|left, right| left.is_ascii_digit() == right.is_ascii_digit()) {
        if chunk[0].is_ascii_digit() {
            key.extend(std::iter::repeat_n(b'0', NUMBER_WIDTH.saturating_sub(chunk.len())));
        }
        key.extend(chunk);
    }
    key
}

/// Recursively removes a scratch `path`, even if a test revoked the permissions of a directory in it.
pub fn remove_scratch_path(path: &Path) -> Result<()> {
    match path.symlink_metadata() {
        Err(_) => Ok(()),
        Ok(metadata) if !metadata.is_dir() => fs::remove_file(path).io_context("remove", path),
        Ok(_) if fs::remove_dir_all(path).is_ok() => Ok(()),
        Ok(_) => {
            fs::set_permissions(path, fs::Permissions::from_mode(0o700)).io_context("set the permissions of", path)?;
            for child in list_directory(path)? {
                remove_scratch_path(&child)?;
            }
            fs::remove_dir(path).io_context("remove", path)
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn expand_glob_sorts_numbers_naturally() {
        let directory = tempfile::Builder::new().prefix("with[brackets]").tempdir().unwrap();
        for name in ["v10", "v2", "v1", "w"] {
            fs::create_dir(directory.path().join(name)).unwrap();
        }
        assert_eq!(
            expand_glob(directory.path(), "./v*"),
            ["v1", "v2", "v10"].map(PathBuf::from)
        );
    }

    #[test]
    fn make_relative_uses_parent_components_outside_base() {
        let target = normalize_path(Path::new("/a/b/../c/./d.c"));
        assert_eq!(make_relative(Path::new("/a/b"), &target), Path::new("../c/d.c"));
    }
}
