//! Assertions on processes and on directory contents.

use std::process::{Command, Output};

use super::FileContents;

/// Runs `command`, asserts exit code 0, and returns its standard output.
#[track_caller]
pub fn assert_succeeds(command: &mut Command) -> String {
    let output = command.output().unwrap();
    let stderr = String::from_utf8_lossy(&output.stderr);
    assert!(output.status.success(), "{command:?} failed: {stderr}");
    String::from_utf8(output.stdout).unwrap()
}

/// Asserts exit code 1 or 2, empty standard output, and exactly one error that contains each of `expected_fragments`.
#[track_caller]
pub fn assert_error(output: &Output, expected_fragments: &[&str]) {
    let stderr = String::from_utf8_lossy(&output.stderr);
    assert!(
        matches!(output.status.code(), Some(1 | 2)),
        "expected exit code 1 or 2, found {}: {stderr}",
        output.status
    );
    let error_count = stderr.lines().filter(|line| line.starts_with("error: ")).count();
    assert_eq!(error_count, 1, "{stderr}");
    for fragment in expected_fragments {
        assert!(stderr.contains(fragment), "expected {fragment:?} in: {stderr}");
    }
    assert!(output.stdout.is_empty());
}

/// Asserts equal, non-empty contents. A failure lists the differing paths, where `assert_eq!` would print their bytes.
#[track_caller]
pub fn assert_same_files(left: &FileContents, right: &FileContents) {
    assert!(!left.is_empty(), "the directory is empty");
    let all_paths = left.keys().chain(right.keys());
    let differing_paths: Vec<_> = all_paths.filter(|&path| left.get(path) != right.get(path)).collect();
    assert!(differing_paths.is_empty(), "these files differ: {differing_paths:?}");
}
