//! The `junit` format: JUnit XML reports as a CI history, with one file or one directory of files per build.

use std::path::{Path, PathBuf};

use priolab_model::{Build, Run};
use rayon::prelude::*;

use crate::discovery::sample;
use crate::error::{Error, Result, fail};
use crate::formats::reader::{FormatMatch, ReadRequest, Reader};
use crate::history::build_order;
use crate::history::runs::{ParsedHistory, RepeatedEntries};
use crate::io::file_tree::list_directory;
use crate::io::source::Source;
use crate::io::text;
use crate::junit::builds::{ReportFile, is_class_report_name, merge_partial_builds, reject_nested_history};
use crate::junit::naming::EntryTable;
use crate::junit::report::{self, Report};
use crate::limits;
use crate::runners::Runner;

/// The number of reports that are parsed in parallel, which bounds the memory in use.
const BATCH_SIZE: usize = 64;

pub const READER: Reader = Reader {
    name: "junit",
    summary: "a JUnit XML report, or a directory with a report or a subdirectory of reports for each build",
    detect_format: |sample| FormatMatch::Signature.only_if(sample.table.is_none() && sample.contains("<testsuite")),
    matches_directory: is_history_directory,
    read_faults: Some(|source, request| read_history(source, request, true)?.into_faults()),
    read_times: Some(|source, request| read_history(source, request, false)?.into_times()),
    read_history: Some(|source, request| read_history(source, request, false)),
    ..Reader::DEFAULT
};

/// Whether `directory` contains a report, or a subdirectory of reports that is named like a build.
fn is_history_directory(directory: &Path) -> bool {
    list_directory(directory).is_ok_and(|entries| {
        entries
            .iter()
            .any(|(name, path)| (path.is_file() || is_build_name(name)) && contains_report(path))
    })
}

/// Whether several subdirectories of `directory` contain reports, and each contains exactly one build.
pub fn has_one_build_per_subdirectory(directory: &Path) -> bool {
    let mut subdirectories = list_directory(directory).unwrap_or_default();
    subdirectories.retain(|(_, path)| path.is_dir() && contains_report(path));
    let are_numbered = build_order::are_numbered(subdirectories.iter().map(|(name, _)| name.as_str()));

    subdirectories.len() > 1
        && subdirectories.iter().all(|(_, path)| {
            let entries = list_directory(path).unwrap_or_default();
            let has_named_builds = entries
                .iter()
                .any(|(name, path)| is_build_name(name) && contains_report(path));
            !has_named_builds && (are_numbered || has_reports_of_one_run(path))
        })
}

/// Whether `directory` contains one report, or only the per-class reports of Maven or Gradle.
fn has_reports_of_one_run(directory: &Path) -> bool {
    let files = find_xml_files(directory, 0).unwrap_or_default();
    files.len() == 1
        || files
            .iter()
            .all(|file| is_class_report_name(&file.file_name().unwrap_or_default().to_string_lossy()))
}

/// Whether `name` is a build number such as `17` or `build-17`, or a commit hash, as opposed to a subject name.
fn is_build_name(name: &str) -> bool {
    const BUILD_PREFIXES: [&str; 7] = ["", "b", "build", "run", "job", "ci", "pr"];
    let before_digits = name
        .split(|character: char| character.is_ascii_digit())
        .next()
        .unwrap_or("");
    let prefix = before_digits.trim_end_matches(['-', '_', ' ', '#']);
    let is_numbered = prefix.len() < name.len() && BUILD_PREFIXES.contains(&&*prefix.to_lowercase());
    is_numbered || build_order::is_hash(name)
}

fn contains_report(path: &Path) -> bool {
    find_xml_files(path, 0).is_ok_and(|files| files.iter().any(|file| is_report(file)))
}

fn is_report(path: &Path) -> bool {
    sample::inspect_file(&Source::from_path(path), |sample, _| Ok((READER.detect_format)(sample)))
        == Ok(FormatMatch::Signature)
}

/// Returns the XML files at or below `path`, which is `depth` levels below a build's directory.
fn find_xml_files(path: &Path, depth: usize) -> Result<Vec<PathBuf>> {
    let mut files = Vec::new();
    if !path.is_dir() {
        if Source::from_path(path).get_normalized_name().ends_with(".xml") {
            files.push(path.to_owned());
        }
        return Ok(files);
    }

    // Symbolic links below a build's directory are not followed, since they could form a cycle.
    if depth == 0 || !path.is_symlink() {
        for (_, child) in list_directory(path)? {
            files.extend(find_xml_files(&child, depth + 1)?);
        }
    }
    Ok(files)
}

/// Lists the reports of `source` in natural order of their build names. A single file is one build.
fn list_report_files(source: &Source) -> Result<Vec<ReportFile>> {
    if !source.is_directory() {
        return Ok(vec![ReportFile {
            build_name: source.get_normalized_name(),
            source: source.clone(),
        }]);
    }

    let mut files = Vec::new();
    for (name, path) in list_directory(&source.path)? {
        let build_name = name.trim_suffix(".gz").trim_suffix(".xml");
        for file in find_xml_files(&path, 0)? {
            files.push(ReportFile {
                build_name: build_name.to_owned(),
                source: source.open_related(&file),
            });
        }
    }
    if files.is_empty() && list_directory(&source.path)?.iter().any(|(_, path)| path.is_file()) {
        fail!("contains no JUnit report; expected one `.xml` file, or one subdirectory of them, for each build");
    }
    files.sort_by_cached_key(|file| (text::get_natural_sort_key(&file.build_name), file.build_name.clone()));
    Ok(files)
}

/// Reads all reports of `source`. Unless `requires_all_reports` is set, a minority of malformed reports is skipped.
fn read_history(source: &Source, request: &ReadRequest, requires_all_reports: bool) -> Result<ParsedHistory> {
    let files = list_report_files(source)?;
    let reports = files.chunks(BATCH_SIZE).flat_map(|batch| {
        batch
            .par_iter()
            .map(|file| file.source.parse_bytes(report::parse_report))
            .collect::<Vec<_>>()
    });

    let mut collector = BuildCollector::default();
    let mut parse_errors: Vec<Error> = Vec::new();
    for (report_index, (file, report)) in files.iter().zip(reports).enumerate() {
        match report {
            Err(error) if error.line.is_some() && !requires_all_reports => parse_errors.push(error),
            report => collector.add_report(report?.unwrap_or_default(), report_index, file, &source.path)?,
        }
    }

    // A killed CI job can leave a truncated report. That is an error only if at least half of the reports are
    // malformed.
    if 2 * parse_errors.len() >= files.len().max(1) {
        return Err(parse_errors.swap_remove(0));
    }
    for error in &parse_errors {
        source.warn(format!("skipped a malformed report: {error}"));
    }

    let times = collector
        .builds
        .iter()
        .flat_map(|build| &build.runs)
        .filter_map(|run| run.time);
    limits::check_total_time(times.fold(0, u64::saturating_add))?;
    collector.emit_warnings(source);

    let BuildCollector {
        entries, mut builds, ..
    } = collector;
    let tests = entries.into_tests(&mut builds, request.runner, source)?;
    reject_nested_history(&builds, &files, request)?;
    merge_partial_builds(&mut builds, source, request)?;
    build_order::sort_builds(&mut builds, false, request.build_order)?;

    // Maven runs a parameterized method with all of its parameter sets, so their times add up.
    let is_maven = request.runner.is_some_and(|names| names.runner == Runner::Maven);
    let repeats = if is_maven {
        RepeatedEntries::Parts
    } else {
        RepeatedEntries::from_options(request.options)
    };
    ParsedHistory::new(tests, builds, repeats)?.sort_tests_by_first_build()
}

/// Groups parsed reports into builds, and records what was skipped.
#[derive(Default)]
struct BuildCollector {
    entries: EntryTable,
    /// Until the entries are resolved to tests, `Run::test` is an index into `entries`.
    builds: Vec<Build>,
    files_without_tests: Vec<String>,
    non_test_entries: Vec<String>,
    case_count: usize,
    untimed_count: usize,
}

impl BuildCollector {
    /// Adds the test cases of `report` to the build of `file`. The reports of one build must be consecutive.
    fn add_report(&mut self, mut report: Report, report_index: usize, file: &ReportFile, root: &Path) -> Result<()> {
        self.non_test_entries.append(&mut report.non_test_entries);
        if report.cases.is_empty() {
            let relative_path = file.source.path.strip_prefix(root).unwrap_or(&file.source.path);
            self.files_without_tests.push(relative_path.display().to_string());
            return Ok(());
        }

        self.untimed_count += report.untimed_count;
        self.case_count += report.cases.len();
        limits::check_count(self.case_count, limits::MAX_ENTRIES, "test cases")?;

        if self.builds.last().is_none_or(|last| last.name != file.build_name) {
            self.builds.push(Build {
                name: file.build_name.clone(),
                ..Build::default()
            });
        }
        let build = self.builds.last_mut().expect("a build was just added");
        // Use the latest start time, since build tools keep stale reports of modules that they did not rerun.
        build.started = build.started.max(report.started);
        build.runs.extend(report.cases.into_iter().map(|case| Run {
            verdict: case.verdict,
            time: case.time,
            test: self.entries.intern(case, report_index),
        }));
        Ok(())
    }

    fn emit_warnings(&self, source: &Source) {
        source.warn_with_names(
            "skipped files without tests",
            self.files_without_tests
                .iter()
                .map(|name| if name.is_empty() { "this file" } else { name }),
        );
        source.warn_with_names(
            "skipped entries that are not tests, such as failed setups",
            self.non_test_entries
                .iter()
                .map(|name| if name.is_empty() { "(no name)" } else { name }),
        );
        // A history without any times needs no warning.
        if self.untimed_count < self.case_count {
            source.warn_with_count("runs whose time is unknown", self.untimed_count);
        }
    }
}
