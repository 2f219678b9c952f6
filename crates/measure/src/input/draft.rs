//! Implements `--init`: drafts a SUBJECT.toml from the files in a directory with SIR's layout or a common one.

use std::fs::File;
use std::io::Write;
use std::path::{Path, PathBuf};

use super::package;
use super::source_discovery::select_sources;
use crate::error::{IoContext, Result, reject};
use crate::files;
use crate::input::config::Settings;

// The glob patterns to try for each key, in order of preference.
const SOURCE_PATTERNS: [&str; 5] = ["source.alt/source.orig/*.c", "source/*.c", "src/**/*.c", "*.c", "*/*.c"];
const TEST_LIST_PATTERNS: [&str; 6] = [
    "testplans.alt/universe",
    "universe",
    "universe.txt",
    "tests.txt",
    "*/universe*",
    "*/tests.txt",
];
const INPUT_PATTERNS: [&str; 5] = ["inputs", "input", "testdata", "tests/inputs", "tests"];
const FAULT_PATTERNS: [&str; 8] = [
    "versions.alt/versions.orig/v*",
    "versions/*",
    "faults/*",
    "mutants/*",
    "patches/*",
    "v[0-9]*",
    "*.patch",
    "*.diff",
];

/// A generated SUBJECT.toml.
#[derive(Debug)]
pub struct Draft {
    /// The path of the file.
    pub file: PathBuf,
    /// The contents of the file.
    pub text: String,
    /// The file's directory, if that is a SIR subject. It should then be the output directory of the measurement.
    pub subject_directory: Option<PathBuf>,
}

/// Writes a draft to `path`, or to `subject.toml` in it unless its extension is `toml`. Never overwrites a file.
pub fn write_draft(path: &Path) -> Result<Draft> {
    if package::is_archive(path) {
        reject!(path, "a package needs no draft; run the same command without --init");
    }
    let file = if path.extension().is_some_and(|extension| extension == "toml") {
        path.to_owned()
    } else {
        path.join("subject.toml")
    };
    let directory = files::resolve_parent(&file).io_context("find", path)?;
    if file.symlink_metadata().is_ok() {
        reject!(
            file,
            "this file exists already; edit it, or give the draft another name"
        );
    }

    let text = render_draft(&directory)?;
    File::create_new(&file)
        .and_then(|mut file| file.write_all(text.as_bytes()))
        .io_context("write", &file)?;

    let is_sir_subject = ["info/fault-matrix", "info/fault-matrix.gz"]
        .iter()
        .any(|matrix| directory.join(matrix).exists());
    let subject_directory = is_sir_subject.then(|| file.with_file_name(".").components().collect());
    Ok(Draft {
        file,
        text,
        subject_directory,
    })
}

/// Returns the first of `patterns` that matches a path in `directory`.
fn find_matching_pattern<'a>(directory: &Path, patterns: &[&'a str]) -> Option<&'a str> {
    patterns
        .iter()
        .copied()
        .find(|pattern| !files::expand_glob(directory, pattern).is_empty())
}

/// Returns the first path in `directory` that matches one of `patterns` and satisfies `predicate`.
fn find_path(directory: &Path, patterns: &[&str], predicate: fn(&Path) -> bool) -> Option<PathBuf> {
    patterns
        .iter()
        .flat_map(|pattern| files::expand_glob(directory, pattern))
        .find(|path| predicate(&directory.join(path)))
}

fn quote_path(path: &Path) -> String {
    toml::Value::from(path.to_string_lossy().as_ref()).to_string()
}

fn quote_paths(paths: &[PathBuf]) -> String {
    let quoted_paths: Vec<String> = paths.iter().map(|path| quote_path(path)).collect();
    quoted_paths.join(", ")
}

/// Formats a TOML assignment, or a commented-out `example` if there is no `value`.
fn format_assignment(key: &str, value: Option<String>, example: &str) -> String {
    match value {
        Some(value) => format!("{key} = {value}"),
        None => format!("# {key} = {example}  # none was found"),
    }
}

fn render_draft(directory: &Path) -> Result<String> {
    let Some(source_pattern) = find_matching_pattern(directory, &SOURCE_PATTERNS) else {
        reject!(
            directory,
            "this directory contains no C file; run --init on the program's directory"
        )
    };
    let selection = select_sources(directory, source_pattern);
    let sources = quote_paths(&selection.selected);
    let excluded_comment = if selection.excluded.is_empty() {
        String::new()
    } else {
        format!(
            "\n# Excluded, since each defines another main: {}",
            quote_paths(&selection.excluded)
        )
    };

    let name = quote_path(directory.file_name().unwrap_or("subject".as_ref()).as_ref());
    let flags = if directory.join("include").is_dir() {
        "\"-Iinclude\""
    } else {
        ""
    };
    let test_list = find_path(directory, &TEST_LIST_PATTERNS, Path::is_file);
    let tests = format_assignment("tests", test_list.as_deref().map(quote_path), "\"universe\"");
    let input_directory = find_path(directory, &INPUT_PATTERNS, Path::is_dir);
    let inputs = format_assignment("inputs", input_directory.as_deref().map(quote_path), "\"inputs\"");
    let fault_patterns = find_matching_pattern(directory, &FAULT_PATTERNS).map(|pattern| format!("[\"{pattern}\"]"));
    let faults = format_assignment("faults", fault_patterns, "[\"faults/*.patch\"]");
    // A draft for a package measures the same branches as the package does without one.
    let branches = if directory.join(package::SOURCE_DIRECTORY).is_dir() {
        "branches = \"decisions\""
    } else {
        "# branches = \"decisions\""
    };
    let Settings {
        timeout,
        repeats,
        versions,
        ..
    } = Settings::default();
    Ok(format!(
        "# A draft for `priolab measure`: review it before use. Paths are relative to this file's directory.
name = {name}

# The files to compile; headers are found from them.{excluded_comment}
sources = [{sources}]
# For compiling and linking. K&R C and the maths library need none.
flags = [{flags}]

# One test a line: the arguments and redirections that follow the program's name in a shell.
{tests}
# Each test runs in a copy of this directory.
{inputs}
# One fault each: a unified diff, a changed source file, or a directory of changed files.
{faults}

{branches}  # count the outcomes of whole decisions, not gcov's branches
# timeout = {timeout}  # seconds for a test
# repeats = {repeats}  # timed runs of each test
# versions = {versions}  # multi-fault versions to build and check
"
    ))
}
