//! Conversions of the paths that a results directory records.

use std::path::{Component, Path, PathBuf};

/// Resolves `path` against the current directory, and resolves symbolic links if it exists.
pub fn to_absolute_path(path: &Path) -> PathBuf {
    (path.canonicalize().or_else(|_| std::path::absolute(path))).unwrap_or_else(|_| path.to_owned())
}

/// Returns the path from `directory` to `path`, with `/` as the separator. It is absolute if they have different roots.
pub fn to_relative_path(path: &Path, directory: &Path) -> String {
    let path = to_absolute_path(path);
    let directory = to_absolute_path(directory);
    let common_component_count = (path.components().zip(directory.components()))
        .take_while(|(left, right)| left == right)
        .count();
    if common_component_count == 0 {
        return path.to_string_lossy().into_owned();
    }

    let parent_components = directory
        .components()
        .skip(common_component_count)
        .map(|_| Component::ParentDir);
    let components: Vec<_> = parent_components
        .chain(path.components().skip(common_component_count))
        .map(|component| component.as_os_str().to_string_lossy())
        .collect();
    if components.is_empty() {
        ".".to_owned()
    } else {
        components.join("/")
    }
}
