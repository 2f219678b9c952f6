//! Chooses the output directory of a measurement, and writes its files.

use std::fs;
use std::io::{self, BufWriter, Write};
use std::path::{Path, PathBuf};

use flate2::Compression;
use flate2::write::GzEncoder;
use priolab_model::{Matrix, Subject};
use priolab_subjects::{Library, LoadOptions};
use priolab_system::{FILE_MANIFEST, OutputDirectory, replace_file};
use rayon::prelude::*;

use crate::error::{IoContext, Result, reject};
use crate::files;
use crate::input::config::{Config, Scope};
use crate::input::package::MEASURED_DIRECTORY;

/// The file manifest of priolab 0.1, which `priolab-files.json` replaces.
const LEGACY_MANIFEST_FILE: &str = "measurement.json";
pub const TIMES_FILE: &str = "times.txt";
/// If this file exists, reports state that the times are noisy.
pub const NOISY_TIMES_FILE: &str = "noisy-times.txt";
const TEST_NAMES_FILE: &str = "tests.txt";
pub const VERSIONS_FILE: &str = "versions.txt";
pub const LEGEND_FILE: &str = "legend.tsv";
pub const REPORT_FILE: &str = "report.txt";
const MATRIX_NAMES: [&str; 5] = ["function", "statement", "branch", "all-uses", "faults"];

/// The coverage matrix of a criterion, or the fault matrix.
pub struct MeasuredMatrix {
    pub name: &'static str,
    pub matrix: Matrix,
    /// The description of each column.
    pub legend: Vec<String>,
}

/// The output directory of a measurement.
pub struct Destination {
    /// Its path is absolute and contains no symbolic link.
    pub directory: OutputDirectory,
    /// Whether this is the `measured/` directory of a subject that has its own faults.
    pub is_supplement: bool,
}

impl Destination {
    /// Opens `requested_path`, or its `measured/` subdirectory if it is a subject that `measure` did not write.
    pub fn open(requested_path: &Path, config: &Config, test_count: usize) -> Result<Self> {
        let mut path = resolve_symlinks(requested_path).io_context("find", requested_path)?;
        if path.parent().is_none() || (path.exists() && !path.is_dir()) {
            reject!(
                requested_path,
                "cannot write a subject to a file or the root directory; set --out to another directory"
            );
        }
        if config.is_release() {
            return Ok(Self {
                directory: open_output_directory(&path, config, false)?,
                is_supplement: true,
            });
        }

        upgrade_legacy_manifest(&path)?;
        let has_previous_measurement = OutputDirectory::list_written_files(&path)?
            .iter()
            .any(|name| name == REPORT_FILE);
        if !path.ends_with(MEASURED_DIRECTORY) && !has_previous_measurement && find_subject(&path).is_some() {
            path.push(MEASURED_DIRECTORY);
            upgrade_legacy_manifest(&path)?;
        }

        let is_supplement = path.ends_with(MEASURED_DIRECTORY);
        let subject = match path.parent() {
            Some(parent) if is_supplement => load_subject(parent).unwrap_or_default(),
            _ => Subject::default(),
        };
        if subject.tests != test_count && (subject.faults.is_some() || subject.test_names.is_some()) {
            reject!(
                requested_path,
                "this subject has {} tests, but the list has {test_count}; use the subject's test list",
                subject.tests
            );
        }

        let directory = open_output_directory(&path, config, subject.test_names.is_some())?;
        // Matrix rows have no names, so this list joins them to the subject's files that identify tests by name.
        if let Some(names) = &subject.test_names {
            let rows: String = names
                .iter()
                .map(|name| format!("\"{}\"\n", name.replace('"', "\"\"")))
                .collect();
            directory.write(TEST_NAMES_FILE, format!("test\n{rows}").as_bytes())?;
        }
        Ok(Self {
            directory,
            is_supplement,
        })
    }

    /// Stages the legend, and each matrix that has at least one column.
    pub fn write_matrices(&self, matrices: &[MeasuredMatrix]) -> Result<()> {
        let mut legend_text = "matrix\tcolumn\tmeaning\n".to_owned();
        for MeasuredMatrix { name, legend, .. } in matrices {
            for (column, description) in (1..).zip(legend) {
                legend_text += &format!("{name}\t{column}\t{description}\n");
            }
        }
        self.directory.write(LEGEND_FILE, legend_text.as_bytes())?;

        matrices
            .par_iter()
            .filter(|measured| !measured.legend.is_empty())
            .try_for_each(|measured| {
                let file_name = format_matrix_file_name(measured.name);
                let file = self.directory.create(&file_name)?;
                write_matrix(file, &measured.matrix).io_context("write", self.directory.path().join(file_name))
            })
    }
}

/// Locks `path`, and checks that the files in the scope of `config` can be replaced. Other files are kept.
fn open_output_directory(path: &Path, config: &Config, has_test_names: bool) -> Result<OutputDirectory> {
    let owns_name: fn(&str) -> bool = match config.scope {
        Scope::TimesOnly => |name| is_times_file(name) || name == REPORT_FILE || name == TEST_NAMES_FILE,
        // The program and tests of a package never change, so its times remain valid.
        Scope::WithoutTimes if config.is_package() => |name| is_output_file(name) && !is_times_file(name),
        Scope::WithoutTimes | Scope::All => is_output_file,
    };
    let directory = OutputDirectory::open(path, owns_name)?;
    let names = list_output_files().filter(|name| owns_name(name) && (has_test_names || name != TEST_NAMES_FILE));
    directory.check_writable(names)?;
    directory.check_unmodified()?;
    Ok(directory)
}

fn is_times_file(name: &str) -> bool {
    name == TIMES_FILE || name == NOISY_TIMES_FILE
}

fn is_output_file(name: &str) -> bool {
    list_output_files().any(|output_file| output_file == name)
}

/// Yields the name of each file that a measurement can write.
fn list_output_files() -> impl Iterator<Item = String> {
    let text_files = [
        TIMES_FILE,
        NOISY_TIMES_FILE,
        TEST_NAMES_FILE,
        VERSIONS_FILE,
        LEGEND_FILE,
        REPORT_FILE,
    ];
    MATRIX_NAMES
        .into_iter()
        .map(format_matrix_file_name)
        .chain(text_files.map(String::from))
}

fn format_matrix_file_name(matrix_name: &str) -> String {
    format!("{matrix_name}.matrix.gz")
}

/// Writes one gzip-compressed line of `0` and `1` per row.
fn write_matrix(file: fs::File, matrix: &Matrix) -> io::Result<()> {
    let mut encoder = GzEncoder::new(BufWriter::new(file), Compression::new(2));
    let mut line = vec![b'0'; matrix.column_count()];
    line.push(b'\n');
    for row in matrix.iter() {
        for column in row.columns() {
            line[column] = b'1';
        }
        encoder.write_all(&line)?;
        line[..matrix.column_count()].fill(b'0');
    }
    encoder.finish()?.flush()
}

/// Converts the manifest of priolab 0.1 to the current format, which holds the same hashes.
fn upgrade_legacy_manifest(directory: &Path) -> Result<()> {
    let path = directory.join(LEGACY_MANIFEST_FILE);
    let manifest: serde_json::Value = serde_json::from_slice(&fs::read(&path).unwrap_or_default()).unwrap_or_default();
    let hashes = &manifest["xxh3"];
    if hashes.is_object() && !directory.join(FILE_MANIFEST).exists() {
        replace_file(&directory.join(FILE_MANIFEST), hashes.to_string().as_bytes())?;
        fs::remove_file(&path).io_context("remove", &path)?;
    }
    Ok(())
}

/// Canonicalizes the longest prefix of `path` that exists, and appends the remainder.
fn resolve_symlinks(path: &Path) -> io::Result<PathBuf> {
    let path = std::path::absolute(path)?;
    let existing_prefix = path.ancestors().find(|ancestor| ancestor.exists()).unwrap_or(&path);
    let remainder = files::make_relative(existing_prefix, &path);
    Ok(files::normalize_path(&existing_prefix.canonicalize()?.join(remainder)))
}

/// If `directory` is exactly one subject, returns a library of it and the subject's name.
fn find_subject(directory: &Path) -> Option<(Library, String)> {
    let library = Library::open(&[directory.to_owned()], None).ok()?;
    let name = directory.file_name()?.to_str()?;
    (library.names() == [name]).then(|| (library, name.to_owned()))
}

fn load_subject(directory: &Path) -> Option<Subject> {
    let (library, name) = find_subject(directory)?;
    library.load(&name, &LoadOptions::default()).ok()
}
