//! Shared test helpers: temporary directories, archives, assertions and compact text renderings of a subject.

use std::io::Write;
use std::path::{Path, PathBuf};

use flate2::Compression;
use flate2::write::GzEncoder;
use priolab_model::{Matrix, Run, Subject, Verdict};
use priolab_subjects::{Error, Files, Library, LoadOptions, OrderFile, load_files};
use tempfile::TempDir;

/// A temporary directory of input files.
pub struct TestDirectory(TempDir);

impl TestDirectory {
    pub fn new() -> Self {
        Self(TempDir::new().unwrap())
    }

    pub fn with_files(files: &[(&str, &str)]) -> Self {
        let directory = Self::new();
        for (name, content) in files {
            directory.write_file(name, content);
        }
        directory
    }

    pub fn path(&self) -> &Path {
        self.0.path()
    }

    pub fn write_file(&self, name: &str, content: impl AsRef<[u8]>) -> PathBuf {
        let path = self.path().join(name);
        std::fs::create_dir_all(path.parent().unwrap()).unwrap();
        std::fs::write(&path, content).unwrap();
        path
    }

    pub fn open_library(&self) -> Result<Library, Error> {
        Library::open(&[self.path().to_owned()], None)
    }

    pub fn load_subject(&self, name: &str, options: &LoadOptions) -> Result<Subject, Error> {
        self.open_library()?.load(name, options)
    }

    /// Assigns each file to the role that its name starts with. `format` is a value of `--format`, or empty.
    pub fn to_files(&self, format: &str) -> Files {
        let find_file = |role: &str| {
            let mut paths = self.path().read_dir().unwrap().map(|entry| entry.unwrap().path());
            paths.find(|path| path.file_name().unwrap().to_str().unwrap().starts_with(role))
        };
        Files {
            coverage: find_file("coverage"),
            faults: find_file("fault"),
            times: find_file("times"),
            severities: find_file("severities"),
            history: find_file("history"),
            tests: find_file("tests"),
            order: find_file("order").map(|path| OrderFile::read(&path).unwrap()),
            format: (!format.is_empty()).then(|| format.parse().unwrap()),
            ..Files::default()
        }
    }
}

/// Writes `files`, given as (name, content), to a temporary directory and loads them as individual files.
pub fn load_fixture(files: &[(&str, &str)]) -> Result<Subject, Error> {
    load_fixture_with_format(files, "")
}

pub fn load_fixture_with_format(files: &[(&str, &str)], format: &str) -> Result<Subject, Error> {
    load_files(&TestDirectory::with_files(files).to_files(format))
}

/// Creates options that request `criteria`, `plans` and the times.
pub fn create_load_options(criteria: &[&str], plans: &[&str]) -> LoadOptions {
    let to_strings = |names: &[&str]| names.iter().map(|&name| name.to_owned()).collect();
    LoadOptions {
        criteria: to_strings(criteria),
        plans: to_strings(plans),
        times: true,
        ..LoadOptions::default()
    }
}

pub fn collect_rows(matrix: &Matrix) -> Vec<Vec<usize>> {
    matrix.iter().map(|row| row.columns().collect()).collect()
}

/// Formats each row as `0` and `1` digits, with a space between rows.
pub fn format_matrix(matrix: &Matrix) -> String {
    let rows: Vec<String> = matrix
        .iter()
        .map(|row| {
            (0..matrix.column_count())
                .map(|column| if row.contains(column) { '1' } else { '0' })
                .collect()
        })
        .collect();
    rows.join(" ")
}

pub fn format_coverage(subject: &Subject) -> String {
    format_matrix(&subject.coverage["statement"])
}

pub fn format_faults(subject: &Subject) -> String {
    format_matrix(subject.faults.as_ref().unwrap())
}

pub fn format_test_names(subject: &Subject) -> String {
    subject.test_names.as_ref().unwrap().join(" ")
}

/// Formats each build as `name: run, run, ...`.
pub fn format_builds(subject: &Subject) -> Vec<String> {
    let test_names = subject.test_names.as_ref().unwrap();
    let mut lines = Vec::new();
    for build in subject.builds.as_ref().unwrap() {
        let runs: Vec<String> = build.runs.iter().map(|run| format_run(run, test_names)).collect();
        lines.push(format!("{}: {}", build.name, runs.join(", ")));
    }
    lines
}

/// Formats a run as its test's name, a verdict marker and its seconds, if known.
fn format_run(run: &Run, test_names: &[String]) -> String {
    let name = &test_names[run.test as usize];
    let marker = match run.verdict {
        Verdict::Skipped => "-",
        Verdict::Passed => "",
        Verdict::Flaky => "~",
        Verdict::Failed => "!",
    };
    match run.time {
        Some(nanos) => format!("{name}{marker} {}", nanos as f64 / 1e9),
        None => format!("{name}{marker}"),
    }
}

/// Asserts that some warning of `subject` contains `fragment`.
#[track_caller]
pub fn assert_warns(subject: &Subject, fragment: &str) {
    assert!(
        subject.warnings.iter().any(|warning| warning.contains(fragment)),
        "expected {fragment:?} in {:?}",
        subject.warnings
    );
}

pub fn collect_suites(subject: &Subject, plan: &str) -> Vec<Vec<u32>> {
    let plan = &subject.plans[plan];
    (0..plan.len()).map(|index| plan.suite(index).into_owned()).collect()
}

/// Asserts that `result` is an error whose message contains each of `fragments`.
#[track_caller]
pub fn assert_fails<T: std::fmt::Debug>(result: Result<T, Error>, fragments: &[&str]) {
    let message = result
        .expect_err(&format!("expected an error with {fragments:?}"))
        .to_string();
    assert!(
        fragments.iter().all(|fragment| message.contains(fragment)),
        "expected {fragments:?} in: {message}"
    );
}

pub fn compress_gzip(bytes: impl AsRef<[u8]>) -> Vec<u8> {
    let mut encoder = GzEncoder::new(Vec::new(), Compression::fast());
    encoder.write_all(bytes.as_ref()).unwrap();
    encoder.finish().unwrap()
}

pub fn create_tar(files: &[(impl AsRef<str>, impl AsRef<[u8]>)]) -> Vec<u8> {
    let mut builder = tar::Builder::new(Vec::new());
    for (name, content) in files {
        let mut header = tar::Header::new_gnu();
        header.set_size(content.as_ref().len() as u64);
        builder
            .append_data(&mut header, name.as_ref(), content.as_ref())
            .unwrap();
    }
    builder.into_inner().unwrap()
}
