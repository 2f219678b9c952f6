//! The command that a published page prints reproduces that page's summary. It is run on one subject.

use std::path::{Path, PathBuf};
use std::process::Command;

use priolab::Results;
use priolab::results::{Cell, Manifest, SubjectRecord, collect_distinct};

use crate::support::*;

/// Returns the first of `data_directories` that has all input files of `subject`, with the recorded hashes.
fn find_subject<'a>(subject: &SubjectRecord, data_directories: &'a [PathBuf]) -> Option<&'a PathBuf> {
    let inputs = &subject.provenance.inputs;
    (data_directories.iter()).find(|directory| {
        inputs
            .iter()
            .all(|input| has_hash(&directory.join(&input.path), &input.sha256))
    })
}

fn has_hash(path: &Path, sha256: &str) -> bool {
    path.is_file() && assert_succeeds(Command::new("sha256sum").arg(path)).starts_with(sha256)
}

/// Estimates the number of test executions on `subject`. Returns `None` for a training-only subject.
fn estimate_work(manifest: &Manifest, subject: &SubjectRecord) -> Option<u64> {
    (manifest.scenarios.iter())
        .filter(|scenario| scenario.subject == subject.name)
        .map(|scenario| (scenario.suite_count * scenario.session_count) as u64 * scenario.mean_suite_size as u64)
        .reduce(u64::saturating_add)
}

/// Selects the cells of one subject. A sweep's variants are omitted, because all subjects decide which are rerun.
fn select_cells<'a>(results: &'a Results, subject_name: &str) -> Vec<&'a Cell> {
    let is_variant = |cell: &Cell| results.screening.iter().any(|row| row.technique == cell.technique);
    (results.summary.iter())
        .filter(|cell| cell.subject == subject_name && !is_variant(cell))
        .collect()
}

/// Checks the page in `page_directory` on its smallest available subject. Returns false if it has none.
fn check_page(page_directory: &Path, data_directories: &[PathBuf]) -> bool {
    let expected = Results::read(page_directory).unwrap();
    let manifest = &expected.manifest;
    let subject = (manifest.subjects.iter())
        .filter(|subject| find_subject(subject, data_directories).is_some())
        .filter_map(|subject| Some((estimate_work(manifest, subject)?, subject)))
        .min_by_key(|&(work, _)| work);
    let Some((_, subject)) = subject else {
        return false;
    };

    let used_directories = collect_distinct(
        manifest
            .subjects
            .iter()
            .filter_map(|subject| find_subject(subject, data_directories)),
    );
    assert_page_is_reproduced(page_directory, &subject.name, &used_directories);
    true
}

fn assert_page_is_reproduced(page_directory: &Path, subject_name: &str, data_directories: &[&PathBuf]) {
    let expected = Results::read(page_directory).unwrap();
    let manifest = &expected.manifest;
    let page = std::fs::read_to_string(page_directory.join("report.html")).unwrap();
    assert!(page.contains(&format!("<pre>{}</pre>", manifest.command)));
    let arguments = manifest.command.strip_circumfix("priolab ", " --data DATA_DIRECTORY");
    let directory = TestDirectory::new();
    let mut command = directory.build_command(arguments.expect("the page is of format 3 or later"));
    command
        .current_dir(page_directory)
        .arg("--subjects")
        .arg(subject_name)
        .arg("--out")
        .arg(directory.path("out"));
    for path in data_directories {
        command.arg("--data").arg(path);
    }
    assert_succeeds(&mut command);

    let actual = Results::read(&directory.path("out")).unwrap();
    let expected_cells = select_cells(&expected, subject_name);
    assert!(!expected_cells.is_empty());
    assert!(
        select_cells(&actual, subject_name) == expected_cells,
        "{} differs on {subject_name}",
        manifest.name
    );
}

fn list_subdirectories(directory: &Path) -> Vec<PathBuf> {
    let mut paths: Vec<PathBuf> = directory
        .read_dir()
        .into_iter()
        .flatten()
        .map(|entry| entry.unwrap().path())
        .collect();
    paths.retain(|path| path.is_dir());
    paths.sort();
    paths
}

/// Checks each page under `results/` that has a subject in `data_directories`, and returns the number of those pages.
fn check_committed_pages(data_directories: &[PathBuf]) -> usize {
    let mut pages = list_subdirectories(&get_repository_root().join("results"));
    pages.retain(|path| path.join("manifest.json").exists() && check_page(path, data_directories));
    pages.len()
}

#[test]
fn published_page_is_reproduced_on_one_subject() {
    let directory = TestDirectory::with_shop();
    directory.copy_from_repository("experiments/tutorial/shop", "data/shop");
    directory.copy_from_repository("experiments/tutorial/shop", "data/other");
    directory.run_ok("run shop.toml --data data --subjects shop,other --seed 5 --out out");
    directory.run_ok("publish out --to site");
    assert!(check_page(&directory.path("site/out"), &[directory.path("data")]));
}

/// Also uses the datasets that `priolab fetch` has downloaded, such as SIR's releases.
#[test]
#[ignore = "requires SIR_DATA"]
fn requires_sir_committed_pages_are_reproduced() {
    let mut data_directories = vec![get_data_directory("SIR_DATA")];
    data_directories.extend(list_subdirectories(&get_repository_root().join("data")));
    check_committed_pages(&data_directories);

    // The files of another measurement have other hashes. But schedule2's decision outcomes and statements, which are all
    // that these pages use, do not depend on the measurement.
    for name in ["experiment-i", "experiment-ii", "experiment-iii", "coverage-study"] {
        assert_page_is_reproduced(
            &get_repository_root().join("results").join(name),
            "schedule2",
            &[&data_directories[0]],
        );
    }
}

#[test]
#[ignore = "requires PUBLIC_DATA"]
fn requires_public_committed_pages_are_reproduced() {
    assert!(check_committed_pages(&list_subdirectories(&get_data_directory("PUBLIC_DATA"))) > 0);
}
