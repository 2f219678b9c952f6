//! A subject of TCP-CI (Yaraghi et al. 2022), in the layout that its generating scripts write.
//!
//! `exe.csv` contains the runs. Tests and files are numeric IDs, which `id_map.csv` maps to paths.

use crate::assembly::names::NamedTests;
use priolab_model::Build;

use crate::error::{Result, fail, format_excerpt};
use crate::formats::reader::{FormatMatch, ReadRequest, Reader};
use crate::history::changes::{Lookup, lookup_values, read_lookup};
use crate::history::options::{BuildOrder, ColumnMap};
use crate::history::runs::{ParsedHistory, RepeatedEntries};
use crate::history::table::{self, Layout};
use crate::history::{build_order, dates};
use crate::io::source::{Source, find_file};
use crate::table::keywords::normalize_integer;

const RUNS_FILE: &str = "exe.csv";

pub const READER: Reader = Reader {
    name: "tcp-ci",
    summary: "a TCP-CI directory, with `exe.csv`, `builds.csv` and `id_map.csv`",
    origin: Some("TCP-CI"),
    detect_format: |sample| {
        FormatMatch::Signature
            .only_if(sample.name == RUNS_FILE && sample.has_columns(&["test", "build", "job", "verdict"]))
    },
    matches_directory: |directory| {
        [RUNS_FILE, "builds.csv"]
            .iter()
            .all(|file| find_file(&directory.join(file)).is_some())
    },
    read_history: Some(read_history),
    ..Reader::DEFAULT
};

fn read_history(source: &Source, request: &ReadRequest) -> Result<ParsedHistory> {
    let source = source.resolve_file(RUNS_FILE);
    let (Some(builds_file), Some(id_map_file)) = (source.find_sibling("builds.csv"), source.find_sibling("id_map.csv"))
    else {
        fail!("TCP-CI's `{RUNS_FILE}` requires `builds.csv` and `id_map.csv` in the same directory")
    };

    let map = ColumnMap {
        // The failure codes denote an exception, an assertion, and an unknown cause.
        failing: ["1", "2", "3"].map(str::to_owned).into(),
        unit: Some("ms".to_owned()),
        order: Some(BuildOrder::OldestFirst),
        ..ColumnMap::default()
    };
    // The builds are sorted below, once their dates are known.
    let unsorted_request = ReadRequest {
        build_order: None,
        ..*request
    };
    let mut history = table::read_history(&source, &unsorted_request, |_| Layout {
        map,
        ..Layout::default()
    })?;

    // A moved file has several paths. Only the last, which is the most recent, is kept.
    let mut paths_by_id = read_lookup(&id_map_file, "value", "key")?;
    for paths in paths_by_id.values_mut() {
        *paths = paths.split_off(paths.len() - 1);
    }
    let tests = replace_ids_with_paths(&history.tests, &paths_by_id)?;
    add_dates_and_changes(&mut history.builds, &source, &builds_file, &paths_by_id)?;

    if find_file(&source.path.with_file_name("dataset.csv")).is_some() {
        source.warn("`dataset.csv` is not used: only failing builds have its features, which would leak verdicts");
    }
    build_order::sort_builds(&mut history.builds, true, request.build_order)?;
    ParsedHistory::new(tests, history.builds, RepeatedEntries::Attempts)?.sort_tests_by_first_build()
}

/// Renames each test from its ID to its path, and preserves a suffix such as ` (run 2)`.
fn replace_ids_with_paths(tests: &NamedTests, paths_by_id: &Lookup) -> Result<NamedTests> {
    let mut renamed_tests = NamedTests::default();
    for (name, &line) in tests.names.iter().zip(&tests.line_numbers) {
        let (id, suffix) = name.split_at(name.find(' ').unwrap_or(name.len()));
        let path = paths_by_id.get(&*normalize_integer(id)).map_or(id, |paths| &paths[0]);
        renamed_tests.add(&format!("{path}{suffix}"), line)?;
    }
    Ok(renamed_tests)
}

/// Sets each build's start time from `builds.csv`, and its changed files from `entity_change_history.csv` if present.
fn add_dates_and_changes(
    builds: &mut [Build],
    source: &Source,
    builds_file: &Source,
    paths_by_id: &Lookup,
) -> Result<()> {
    let dates_by_build = read_lookup(builds_file, "id", "started_at")?;
    let commits_by_build = read_lookup(builds_file, "id", "commits")?;
    let file_ids_by_commit = match source.find_sibling("entity_change_history.csv") {
        Some(file) => read_lookup(&file, "Commit", "EntityId")?,
        None => Lookup::default(),
    };

    for build in builds {
        let id = normalize_integer(&build.name).into_owned();
        let date = dates_by_build
            .get(&id)
            .map(|dates| &*dates[0])
            .filter(|date| !date.is_empty());
        build.started = date.and_then(dates::parse_iso);
        if let Some(date) = date
            && build.started.is_none()
        {
            fail!(
                "cannot order the builds by the date `{}` in `builds.csv`; write it like 2026-03-01 14:00",
                format_excerpt(date)
            );
        }

        let commits = commits_by_build
            .get(&id)
            .into_iter()
            .flatten()
            .flat_map(|commits| commits.split('#'));
        build.changed_files = lookup_values(paths_by_id, lookup_values(&file_ids_by_commit, commits));
    }
    Ok(())
}
