//! Identifies this build of priolab: `PRIOLAB_BUILD` is a hash of the source that computes scores and statistics, and
//! `PRIOLAB_COMMIT` is the Git commit, or empty outside a checkout.

use std::path::{Path, PathBuf};
use std::process::Command;

use xxhash_rust::xxh3::Xxh3;

const WORKSPACE: &str = "../..";

/// Relative to the workspace. A change in another crate, such as `report`, leaves stored scores valid.
const SOURCES: &[&str] = &[
    "Cargo.lock",
    "crates/model/src",
    "crates/subjects/src",
    "crates/techniques/src",
    "crates/runner/src",
    "crates/results/src",
    "crates/stats/src",
    "crates/analysis/src",
];

fn main() {
    let mut hasher = Xxh3::new();
    for source in SOURCES {
        let path = Path::new(WORKSPACE).join(source);
        println!("cargo::rerun-if-changed={}", path.display());
        hash_files(&path, &mut hasher);
    }
    println!("cargo::rustc-env=PRIOLAB_BUILD={:016x}", hasher.digest());
    println!("cargo::rustc-env=PRIOLAB_COMMIT={}", find_commit().unwrap_or_default());
}

fn hash_files(path: &Path, hasher: &mut Xxh3) {
    if let Ok(entries) = path.read_dir() {
        let mut paths: Vec<PathBuf> = entries.flatten().map(|entry| entry.path()).collect();
        paths.sort();
        for path in paths {
            hash_files(&path, hasher);
        }
    } else if let Ok(text) = std::fs::read_to_string(path) {
        // Line by line, because Git may convert the line endings.
        for line in text.lines() {
            hasher.update(line.as_bytes());
            hasher.update(b"\n");
        }
    }
}

/// Returns the hash of `HEAD`, with the suffix `-modified` if the source differs from it.
fn find_commit() -> Option<String> {
    // Without this check, a copy of the source inside another project would report that project's commit.
    if !Path::new(WORKSPACE).join(".git").exists() {
        return None;
    }
    // A commit alone does not rebuild a debug build, which therefore has the commit of its latest change in source.
    if std::env::var("PROFILE").is_ok_and(|profile| profile == "release") {
        let log_path = Path::new(WORKSPACE).join(run_git(&["rev-parse", "--git-path", "logs/HEAD"])?);
        if log_path.exists() {
            println!("cargo::rerun-if-changed={}", log_path.display());
        }
    }

    let commit = run_git(&["rev-parse", "HEAD"])?;
    let changes = run_git(&[&["--no-optional-locks", "status", "--porcelain", "--"], SOURCES].concat())?;
    Some(if changes.is_empty() {
        commit
    } else {
        commit + "-modified"
    })
}

fn run_git(arguments: &[&str]) -> Option<String> {
    let output = Command::new("git")
        .args(arguments)
        .current_dir(WORKSPACE)
        .output()
        .ok()?;
    let text = String::from_utf8(output.stdout).ok()?;
    output.status.success().then(|| text.trim().to_owned())
}
