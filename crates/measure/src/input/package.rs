//! Finds and extracts SIR packages. Their layouts are fixed, so they need no SUBJECT.toml.

use std::collections::BTreeMap;
use std::fs::{self, File};
use std::io::{self, Read};
use std::path::{Component, Path, PathBuf};

use priolab_subjects::Library;
use tempfile::TempDir;
use walkdir::WalkDir;

use super::config::Scope;
use super::release;
use crate::error::{IoContext, Result, reject};
use crate::files;
use crate::output::destination::{LEGEND_FILE, TIMES_FILE};

// Paths within a package.
pub const SOURCE_DIRECTORY: &str = "source.alt/source.orig";
pub const TEST_LIST_FILE: &str = "testplans.alt/universe";
pub const INPUT_DIRECTORY: &str = "inputs";
/// The working directory of the tests of a package with several releases.
pub const SCRIPT_DIRECTORY: &str = "scripts";
/// The subdirectory that adds coverage and times to an existing subject.
pub const MEASURED_DIRECTORY: &str = "measured";

/// Selects files and directories by their path within a package.
type PathFilter = fn(&Path) -> bool;

/// A SIR package in a data directory.
#[derive(Debug)]
pub struct Package {
    /// The name of its subject.
    pub name: String,
    /// The archive or the directory.
    pub path: PathBuf,
}

impl Package {
    /// Returns the scope that the subject lacks, or `None` if the subject has coverage and times.
    ///
    /// A package with several releases always gives [`Scope::All`]; see [`Config::is_finished_release`](crate::Config::is_finished_release).
    pub fn find_missing_scope(&self) -> Option<Scope> {
        let directory = get_subject_directory(&self.path, &self.name).join(MEASURED_DIRECTORY);
        let has_coverage = [LEGEND_FILE, "branch.matrix.gz"]
            .iter()
            .any(|file| directory.join(file).exists());
        match (has_coverage, directory.join(TIMES_FILE).exists()) {
            (false, false) => Some(Scope::All),
            (false, true) => Some(Scope::WithoutTimes),
            (true, false) => Some(Scope::TimesOnly),
            (true, true) => None,
        }
    }
}

/// Returns the packages in a data directory. The list is empty if `directory` is not a data directory.
pub fn find_packages(directory: &Path) -> Vec<Package> {
    if directory.join("subject.toml").exists() {
        return Vec::new();
    }
    // A package that is present both as an archive and as a directory counts once.
    let mut path_by_name = BTreeMap::new();
    for path in files::list_directory(directory).unwrap_or_default() {
        let is_extracted = path.join(SOURCE_DIRECTORY).is_dir() && path.join(TEST_LIST_FILE).is_file();
        if let Some(program) = release::identify_program(&path) {
            path_by_name.insert(program.name().to_owned(), path);
        } else if (is_archive(&path) || is_extracted)
            && let Ok(name) = get_subject_name(&path)
        {
            path_by_name.insert(name, path);
        }
    }
    path_by_name
        .into_iter()
        .map(|(name, path)| Package { name, path })
        .collect()
}

/// Returns the name of the only subject in `package`.
pub fn get_subject_name(package: &Path) -> Result<String> {
    let names = match Library::open(&[package.to_owned()], None) {
        Ok(library) => library.names(),
        Err(_) => Vec::new(),
    };
    let [name] = &names[..] else {
        reject!(
            package,
            "the file name is not that of a SIR package; rename it as in `tcas_2.0.tar.gz`"
        )
    };
    Ok(name.clone())
}

/// Returns the directory of the subject `name` of `package`. For an archive, it is a sibling that may not exist yet.
pub fn get_subject_directory(package: &Path, name: &str) -> PathBuf {
    if package.is_dir() {
        package.to_owned()
    } else {
        package.with_file_name(name)
    }
}

pub fn is_archive(path: &Path) -> bool {
    let name = path.to_string_lossy();
    path.is_file()
        && [".tar.gz", ".tgz", ".tar"]
            .iter()
            .any(|extension| name.ends_with(extension))
}

/// Whether the measurement of a package with one release reads `path`.
pub fn is_required_path(path: &Path) -> bool {
    [SOURCE_DIRECTORY, TEST_LIST_FILE, INPUT_DIRECTORY]
        .iter()
        .any(|prefix| path.starts_with(prefix))
}

/// Copies the paths that `filter` selects from an archive or a directory to a new scratch directory. Returns that
/// directory, and the canonical path of the package's root in it.
pub fn copy_to_scratch(package: &Path, filter: PathFilter) -> Result<(TempDir, PathBuf)> {
    let scratch = TempDir::with_prefix("priolab-").io_context("create a scratch directory in", std::env::temp_dir())?;
    let mut root = scratch.path().canonicalize().io_context("find", scratch.path())?;
    if package.is_dir() {
        copy_directory(package, &root, filter).io_context("copy", package)?;
    } else {
        root = extract_archive(package, &root, filter)?;
    }
    Ok((scratch, root))
}

fn copy_directory(package: &Path, destination: &Path, filter: PathFilter) -> io::Result<()> {
    for entry in WalkDir::new(package) {
        let source = entry?.into_path();
        let path_in_package = files::make_relative(package, &source);
        if !filter(&path_in_package) {
            continue;
        }
        let target = destination.join(path_in_package);
        if source.is_dir() {
            fs::create_dir_all(target)?;
        } else if source.is_file() {
            fs::create_dir_all(target.with_file_name(""))?;
            fs::copy(source, target)?;
        }
    }
    Ok(())
}

/// Returns the package's root in `destination`.
fn extract_archive(package: &Path, destination: &Path, filter: PathFilter) -> Result<PathBuf> {
    let file = File::open(package).io_context("read", package)?;
    let is_uncompressed = package.extension().is_some_and(|extension| extension == "tar");
    let reader: Box<dyn Read> = if is_uncompressed {
        Box::new(file)
    } else {
        Box::new(flate2::read::MultiGzDecoder::new(file))
    };
    match extract_entries(tar::Archive::new(reader), destination, filter) {
        Ok(root) => Ok(destination.join(root)),
        Err(error) => reject!(package, "cannot extract the archive ({error}); get a whole copy"),
    }
}

/// Returns the name of the archive's top-level directory.
fn extract_entries(
    mut archive: tar::Archive<impl Read>,
    destination: &Path,
    filter: PathFilter,
) -> io::Result<PathBuf> {
    let mut root = PathBuf::new();
    for entry in archive.entries()? {
        let mut entry = entry?;
        let path = files::normalize_path(&entry.path()?);
        let path_in_package: PathBuf = path.iter().skip(1).collect();
        let is_inside = matches!(path.components().next(), Some(Component::Normal(_)));
        if !is_inside || !filter(&path_in_package) {
            continue;
        }
        // A directory does not get its stored mode, since files could not be extracted into a read-only one.
        if entry.header().entry_type().is_dir() {
            fs::create_dir_all(destination.join(&path))?;
        } else {
            entry.unpack_in(destination)?;
        }
        root = path.iter().take(1).collect();
    }
    // Reading to the end verifies the gzip checksum.
    io::copy(&mut archive.into_inner(), &mut io::sink())?;
    Ok(root)
}
