//! Finds the subjects in a data directory, using file names and at most the first lines of files.

use std::collections::BTreeMap;
use std::path::Path;

use crate::discovery::catalog::is_cataloged;
use crate::discovery::detection::{InputFile, find_directory_reader};
use crate::discovery::inventory::{Location, assign_roles};
use crate::discovery::sample;
use crate::error::{Error, Result, fail};
use crate::formats::READERS;
use crate::formats::generic::history_table;
use crate::formats::generic::junit;
use crate::formats::reader::{FormatMatch, Reader, Role};
use crate::history::columns::{Columns, matches_column_map};
use crate::history::options::ColumnMap;
use crate::io::archive;
use crate::io::file_tree::list_directory;
use crate::io::source::Source;
use crate::io::text;

/// A file or directory that belongs to a subject without being inside a subject directory.
struct StandaloneFile {
    subject_name: String,
    roles: Vec<Role>,
    file: InputFile,
}

impl StandaloneFile {
    fn from_history(subject_name: &str, path: &Path, reader: &'static Reader) -> Self {
        Self {
            subject_name: subject_name.to_owned(),
            roles: vec![Role::History],
            file: InputFile {
                source: Source::from_path(path),
                reader: Some(reader),
            },
        }
    }
}

/// Returns the subject at `path` or, if `path` is a data directory, the subjects in it.
pub fn discover_subjects(path: &Path, columns: Option<&ColumnMap>) -> Result<BTreeMap<String, Location>> {
    let canonical_path = path
        .canonicalize()
        .map_err(|error| Error::from(error).in_file(path.display()))?;
    // `.` has no file name, so it is resolved. A symbolic link keeps the name that the user gave it.
    let named_path = if path.file_name().is_some() {
        path
    } else {
        &canonical_path
    };
    let name = named_path.file_name().unwrap_or_default().to_string_lossy();
    let parent = named_path.parent().unwrap_or(named_path);

    let mut subjects = BTreeMap::new();
    // A history alone does not make `path` a subject: a data directory may contain a `history.csv` among other tables.
    if !path.is_dir() || has_subject_files(path)? || find_directory_reader(path).is_some() {
        add_entry(&mut subjects, parent, &name, named_path, columns)?;
        if let Some((subject_name, location)) = subjects.iter_mut().next()
            && location.standalone_files.is_empty()
        {
            pair_package_with_directory(location, subject_name, parent);
        }
    } else {
        // Modificare's repository has its current matrices in `reqMatrices`, and older copies elsewhere.
        let modificare_directory = path.join("reqMatrices");
        let directory = if modificare_directory.is_dir() {
            &modificare_directory
        } else {
            path
        };
        for (entry_name, entry_path) in list_directory(directory)? {
            add_entry(&mut subjects, path, &entry_name, &entry_path, columns)?;
        }

        // Subdirectories with one build each are read as the history of one subject, as for `--history`.
        if subjects.values().all(is_junit_history) && junit::has_one_build_per_subdirectory(path) {
            let history = StandaloneFile::from_history(&name, named_path, &junit::READER);
            let location = Location {
                root: parent.to_owned(),
                standalone_files: vec![(Role::History, history.file)],
                ..Location::default()
            };
            subjects = BTreeMap::from([(history.subject_name, location)]);
        }
    }

    if subjects.is_empty() {
        check_single_table(path, &name, columns)?;
        let message = "holds no subject; docs/reference/formats.md describes the required files, and `make data` downloads SIR's subjects";
        return Err(Error::new(message).in_file(path.display()));
    }
    Ok(subjects)
}

fn is_junit_history(location: &Location) -> bool {
    let first_reader = location.standalone_files.first().and_then(|(_, file)| file.reader);
    first_reader.is_some_and(|reader| reader.name == junit::READER.name)
}

/// A package and the directory with the same name form one subject, whichever of the two the user specified.
fn pair_package_with_directory(location: &mut Location, subject_name: &str, parent: &Path) {
    if location.package.is_none() {
        let siblings = list_directory(&parent.join(".")).unwrap_or_default();
        let package = siblings
            .iter()
            .find(|(name, _)| parse_package_name(name) == Some(subject_name));
        location.package = package.map(|(name, _)| parent.join(name));
    }
    let directory = parent.join(subject_name);
    location.directory = directory.is_dir().then_some(directory);
}

/// Reports why a table is not a valid history, if `path` is that table or if `columns` can only refer to it.
fn check_single_table(path: &Path, name: &str, columns: Option<&ColumnMap>) -> Result<()> {
    let mut tables = if path.is_file() {
        vec![(name.to_owned(), path.to_owned())]
    } else {
        list_directory(path)?
    };
    tables.retain(|(name, _)| parse_table_name(name).is_some());

    if let [(_, table_path)] = &tables[..]
        && (path.is_file() || columns.is_some())
    {
        let column_map = columns.cloned().unwrap_or_default();
        sample::inspect_file(&Source::from_path(table_path), |sample, _| {
            if let Some(table) = &sample.table {
                Columns::from_grid(&table.grid, &column_map)?;
            }
            Ok(())
        })?;
    }
    Ok(())
}

/// Adds the subjects that one entry of the data directory `root` provides.
fn add_entry(
    subjects: &mut BTreeMap<String, Location>,
    root: &Path,
    entry_name: &str,
    path: &Path,
    columns: Option<&ColumnMap>,
) -> Result<()> {
    let empty_location = Location {
        root: root.to_owned(),
        ..Location::default()
    };
    let is_subject = path.is_dir()
        && match is_subject_directory(path) {
            Ok(is_subject) => is_subject,
            Err(error) if is_cataloged(entry_name) => return Err(error),
            // Unreadable directories such as `lost+found` are not subjects.
            Err(_) => false,
        };

    if is_subject {
        let location = subjects.entry(entry_name.to_owned()).or_insert(empty_location);
        location.directory = Some(path.to_owned());
    } else if let Some(name) = parse_package_name(entry_name) {
        let location = subjects.entry(name.to_owned()).or_insert(empty_location);
        if let Some(other_package) = location.package.replace(path.to_owned()) {
            fail!(
                "{} and {} are both the subject `{name}`; keep one",
                other_package.display(),
                path.display()
            );
        }
    } else {
        for standalone in find_standalone_files(entry_name, path, columns) {
            let location = subjects
                .entry(standalone.subject_name)
                .or_insert_with(|| empty_location.clone());
            for role in standalone.roles {
                location.standalone_files.push((role, standalone.file.clone()));
            }
        }
    }
    Ok(())
}

fn find_standalone_files(entry_name: &str, path: &Path, columns: Option<&ColumnMap>) -> Vec<StandaloneFile> {
    if let Some(standalone) = detect_standalone_file(entry_name, path, columns) {
        return vec![standalone];
    }

    // Some datasets publish their subjects one level deeper. Only dataset-specific layouts are accepted there,
    // because a generic table at that level may be unrelated data.
    let mut files = Vec::new();
    for (child_name, child_path) in list_directory(path).unwrap_or_default() {
        if !child_path.is_dir() {
            files.extend(detect_by_file_name(&child_name, &child_path));
        } else if let Some(standalone) = detect_standalone_file(&child_name, &child_path, columns)
            && standalone.file.reader.is_some_and(|reader| reader.origin.is_some())
        {
            files.push(standalone);
        }
    }
    files
}

/// Detects a history, or a file whose name contains the name of its subject.
fn detect_standalone_file(entry_name: &str, path: &Path, columns: Option<&ColumnMap>) -> Option<StandaloneFile> {
    if path.is_dir() {
        let reader = find_directory_reader(path).or_else(|| has_junit_builds(path).then_some(&junit::READER))?;
        return Some(StandaloneFile::from_history(entry_name, path, reader));
    }
    let Some(table_name) = parse_table_name(entry_name) else {
        return detect_by_file_name(entry_name, path);
    };

    let reader = detect_history_reader(path, columns)?;
    // In datasets whose tables all have the same file name, the parent directory has the subject's name.
    let canonical_path = path.canonicalize().ok()?;
    let dataset_directory = canonical_path
        .parent()
        .filter(|directory| (reader.matches_directory)(directory));
    let directory_name = dataset_directory.and_then(|directory| directory.file_name()?.to_str());
    Some(StandaloneFile::from_history(
        directory_name.unwrap_or(table_name),
        path,
        reader,
    ))
}

fn has_junit_builds(directory: &Path) -> bool {
    let entries = list_directory(directory).unwrap_or_default();
    entries.iter().any(|(_, path)| (junit::READER.matches_directory)(path))
}

/// Returns the history reader that best matches the header of the table at `path`.
fn detect_history_reader(path: &Path, columns: Option<&ColumnMap>) -> Option<&'static Reader> {
    let result = sample::inspect_file(&Source::from_path(path), |sample, _| {
        if matches_column_map(sample, columns) {
            return Ok(Some(&history_table::READER));
        }
        let best_match = READERS
            .iter()
            .filter(|reader| reader.read_history.is_some())
            .map(|&reader| ((reader.detect_format)(sample), reader))
            .filter(|&(format_match, _)| format_match >= FormatMatch::Header)
            .max_by_key(|&(format_match, _)| format_match);
        Ok(best_match.map(|(_, reader)| reader))
    });
    result.ok().flatten()
}

fn detect_by_file_name(file_name: &str, path: &Path) -> Option<StandaloneFile> {
    let file_name = file_name.trim_suffix(".gz");
    let (subject_name, reader) = READERS
        .iter()
        .find_map(|&reader| Some(((reader.parse_subject_name)(file_name)?, reader)))?;
    let source = Source::from_path(path);
    Some(StandaloneFile {
        subject_name: subject_name.to_owned(),
        roles: (reader.get_roles)(&source.get_normalized_name()),
        file: InputFile {
            source,
            reader: Some(reader),
        },
    })
}

/// Returns the stem of a CSV or TSV file name: `ci` for `ci.csv.gz`.
fn parse_table_name(file_name: &str) -> Option<&str> {
    let (stem, extension) = file_name.trim_suffix(".gz").rsplit_once('.')?;
    matches!(extension.to_lowercase().as_str(), "csv" | "tsv").then_some(stem)
}

/// Whether `directory` contains coverage, faults, mutants, times or a history.
fn is_subject_directory(directory: &Path) -> Result<bool> {
    Ok(has_subject_files(directory)?
        || directory.join("history").is_dir()
        || list_roles(directory)?.contains(&Role::History))
}

/// Whether `directory` contains coverage, faults, mutants or times.
fn has_subject_files(directory: &Path) -> Result<bool> {
    const MARKER_PATHS: [&str; 4] = ["info/fault-matrix", "info/fault-matrix.gz", "testplans.alt", "measured"];

    let roles = list_roles(directory)?;
    let has_data_file = roles
        .iter()
        .any(|role| matches!(role, Role::Coverage(_) | Role::Faults | Role::Mutants | Role::Times));
    Ok(has_data_file || MARKER_PATHS.iter().any(|path| directory.join(path).exists()))
}

fn list_roles(directory: &Path) -> Result<Vec<Role>> {
    let sources: Vec<Source> = list_directory(directory)?
        .into_iter()
        .filter(|(_, path)| path.is_file())
        .map(|(_, path)| Source::from_path(path))
        .collect();
    Ok(assign_roles(sources.iter()).into_iter().map(|(role, _)| role).collect())
}

/// Returns the subject name of a package: `tcas` for `tcas_2.0.tar.gz`. Only cataloged subjects may omit the version.
fn parse_package_name(file_name: &str) -> Option<&str> {
    let stem = archive::strip_extension(file_name)?;
    if let Some((name, version)) = stem.rsplit_once('_')
        && version.contains('.')
        && version.split('.').all(|part| text::parse_integer(part).is_some())
    {
        return Some(name);
    }
    is_cataloged(stem).then_some(stem)
}
