//! Selects the C files of a directory that form one program, for packages and drafts.

use std::cmp::Reverse;
use std::fs;
use std::path::{Path, PathBuf};

use crate::files;

/// The result of [`select_sources`].
pub struct SourceSelection {
    /// The files to compile, starting with the one that defines `main`.
    pub selected: Vec<PathBuf>,
    /// The files that define another `main`.
    pub excluded: Vec<PathBuf>,
}

struct SourceFile {
    path: PathBuf,
    text: String,
}

/// Selects among the files that match `pattern`. If several define `main`, it prefers the one that is named after
/// `directory`, and then the longest.
pub fn select_sources(directory: &Path, pattern: &str) -> SourceSelection {
    let mut sources = Vec::new();
    for path in files::expand_glob(directory, pattern) {
        let text = String::from_utf8_lossy_owned(fs::read(directory.join(&path)).unwrap_or_default());
        sources.push(SourceFile { path, text });
    }

    // A file that another one includes is compiled as part of that translation unit.
    let (mut main_files, other_files): (Vec<_>, Vec<_>) = sources
        .iter()
        .filter(|source| !is_included(&source.path, &sources))
        .partition(|source| defines_main(&source.text));
    main_files.sort_by_key(|source| {
        (
            source.path.file_stem() != directory.file_name(),
            Reverse(source.text.len()),
        )
    });

    let selected = main_files.iter().take(1).chain(&other_files);
    SourceSelection {
        selected: selected.map(|source| source.path.clone()).collect(),
        excluded: main_files.iter().skip(1).map(|source| source.path.clone()).collect(),
    }
}

fn is_included(path: &Path, sources: &[SourceFile]) -> bool {
    let quoted_name = format!("\"{}\"", path.file_name().unwrap_or_default().display());
    let mut lines = sources.iter().flat_map(|source| source.text.lines());
    lines.any(|line| line.contains("include") && line.contains(&quoted_name))
}

fn defines_main(text: &str) -> bool {
    text.lines()
        .filter_map(|line| line.split_once('('))
        .any(|(declarator, _)| {
            let tokens: Vec<&str> = declarator.split_whitespace().collect();
            matches!(tokens[..], ["main"] | ["int" | "void", "main"])
        })
}
