//! Assigns a role, such as coverage or faults, to each file of a subject, using only the file names.

use std::collections::BTreeMap;
use std::fmt;
use std::path::{Path, PathBuf};

use priolab_model::{FEP, STATEMENT};

use crate::assembly::stored_plan::{self, StoredPlan};
use crate::discovery::detection::InputFile;
use crate::discovery::releases::PackageSubject;
use crate::discovery::unused_files::describe_unused_files;
use crate::error::{Result, fail};
use crate::formats::READERS;
use crate::formats::datasets::{sir, sir_fep};
use crate::formats::reader::Role;
use crate::io::archive;
use crate::io::file_tree::FileTree;
use crate::io::source::Source;
use crate::load_options::{CRITERIA, FUNCTION, THCOVT};

/// The paths of one subject's files.
#[derive(Clone, Debug, Default)]
pub struct Location {
    /// The data directory, which the paths in a manifest are relative to.
    pub root: PathBuf,
    pub package: Option<PathBuf>,
    /// The subject's directory. Its files take precedence over those in `package`.
    pub directory: Option<PathBuf>,
    /// Files outside a subject directory whose own name identifies the subject, such as a history table.
    pub standalone_files: Vec<(Role, InputFile)>,
    /// Set if the paths are those of a package with several releases, and so of several subjects.
    pub package_subject: Option<PackageSubject>,
}

impl Location {
    pub fn read_file_tree(&self) -> Result<FileTree> {
        let mut tree = FileTree::default();
        if let Some(package) = &self.package {
            tree.add_package(package)?;
        }
        if let Some(directory) = &self.directory {
            tree.add_directory(directory)?;
        }
        Ok(tree)
    }

    /// Returns the path that represents the subject in messages.
    pub fn path(&self) -> &Path {
        let first_standalone_file = self.standalone_files.first().map(|(_, file)| &file.source.path);
        self.package
            .as_ref()
            .or(self.directory.as_ref())
            .or(first_standalone_file)
            .unwrap_or(&self.root)
    }
}

impl fmt::Display for Location {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        self.path().display().fmt(formatter)
    }
}

/// The files of one subject by role, and its stored plans by name.
#[derive(Debug, Default)]
pub struct Inventory {
    pub files: BTreeMap<Role, InputFile>,
    pub plans: BTreeMap<String, StoredPlan>,
    /// A warning that lists the data files without a role.
    pub warning: Option<String>,
}

impl Inventory {
    pub fn from_location(location: &Location) -> Result<Self> {
        if let Some(package_subject) = &location.package_subject {
            return package_subject.list_files();
        }
        let tree = location.read_file_tree()?;

        let mut files = Vec::new();
        for (role, file) in &location.standalone_files {
            // Each load needs a new source, because a source accumulates warnings and related files.
            let source = Source::from_path(&file.source.path);
            files.push((role.clone(), InputFile { source, ..*file }));
        }
        if let Some(directory) = &location.directory
            && directory.join("history").is_dir()
        {
            let source = Source::from_path(directory.join("history"));
            files.push((Role::History, InputFile { source, reader: None }));
        }

        let mut inventory = Self::default();
        // The top level of a SIR package contains sources and scripts with arbitrary names, so it is ignored.
        let has_sir_layout = inventory.add_sir_files(&tree);
        if !has_sir_layout {
            files.extend(assign_roles(tree.iter_files_in("").map(|(_, source)| source)));
        }
        inventory.add_files(files)?;

        // Measured coverage and times override the subject's files. Measured faults and versions do not.
        let mut measured_files = assign_roles(tree.iter_files_in("measured/").map(|(_, source)| source));
        if inventory.files.contains_key(&Role::Faults) {
            measured_files.retain(|(role, _)| !matches!(role, Role::Faults | Role::Versions));
        }
        inventory.add_files(measured_files)?;

        inventory.add_plans(&tree, "plans/");
        if !has_sir_layout {
            inventory.warning =
                describe_unused_files(&tree, &inventory).map(|warning| format!("{location}: {warning}"));
        }
        Ok(inventory)
    }

    /// Returns the name of the tool or dataset that the files come from, or else `CI history` or `plain`.
    pub fn get_layout_name(&self) -> &'static str {
        match self.files.values().find_map(|file| file.reader?.origin) {
            Some(origin) => origin,
            None if self.files.contains_key(&Role::History) => "CI history",
            None => "plain",
        }
    }

    /// Returns each criterion with its coverage file.
    pub fn iter_coverage_files(&self) -> impl Iterator<Item = (&str, &InputFile)> {
        self.files.iter().filter_map(|(role, file)| match role {
            Role::Coverage(criterion) => Some((criterion.as_str(), file)),
            _ => None,
        })
    }

    /// Adds the files of SIR's layout. Returns `false` if `tree` does not have that layout.
    fn add_sir_files(&mut self, tree: &FileTree) -> bool {
        let Some(universe) = tree
            .get("testplans.alt/universe")
            .or_else(|| tree.get("info/fault-matrix"))
        else {
            return false;
        };
        let versions = tree
            .iter_files_in("info/")
            .find(|(name, _)| name.starts_with("newVer.") && !name.ends_with(".mut"));
        let fep = tree
            .iter_files_in("info/")
            .find(|(name, _)| sir_fep::is_file_name(name));

        let files = [
            (Role::Universe, Some(universe)),
            (Role::Faults, tree.get("info/fault-matrix")),
            (Role::Mutants, tree.get("info/selmu_matrix")),
            (Role::from_criterion(STATEMENT), tree.get("info/thcovt")),
            (Role::from_criterion(FUNCTION), tree.get("info/thcovt")),
            (Role::from_criterion(THCOVT), tree.get("info/thcovt")),
            (Role::from_criterion(FEP), fep.map(|(_, source)| source.clone())),
            (Role::Versions, versions.map(|(_, source)| source.clone())),
        ];
        for (role, source) in files {
            if let Some(source) = source {
                self.files.insert(
                    role,
                    InputFile {
                        source,
                        reader: Some(&sir::READER),
                    },
                );
            }
        }
        self.add_plans(tree, "testplans.alt/");
        true
    }

    /// Adds `files`, which must have distinct roles. They replace earlier files with the same role.
    pub fn add_files(&mut self, mut files: Vec<(Role, InputFile)>) -> Result<()> {
        files.sort_by(|left, right| left.0.cmp(&right.0));
        for [(first_role, first), (second_role, second)] in files.array_windows() {
            if first_role == second_role {
                fail!(
                    "{} and {} contain the same part of one subject; keep one",
                    first.source,
                    second.source
                );
            }
        }
        self.files.extend(files);
        Ok(())
    }

    /// Adds the plans under `prefix`. An archive takes precedence over its unpacked copy, which may be incomplete.
    fn add_plans(&mut self, tree: &FileTree, prefix: &str) {
        let mut unpacked_plans: BTreeMap<String, Vec<(usize, Source)>> = BTreeMap::new();
        for (path, source) in tree.iter_files_under(prefix) {
            let (directory, file_name) = path.split_once('/').unwrap_or_default();
            if let Some(suite_number) = stored_plan::parse_suite_number(file_name) {
                unpacked_plans
                    .entry(parse_plan_name(directory))
                    .or_default()
                    .push((suite_number, source.clone()));
            }
        }
        for (name, files) in unpacked_plans {
            self.plans.insert(name, StoredPlan::Files(files));
        }

        for (file_name, source) in tree.iter_files_in(prefix) {
            if let Some(stem) = archive::strip_extension(file_name) {
                self.plans
                    .insert(parse_plan_name(stem), StoredPlan::Archive(source.clone()));
            } else if prefix == "plans/"
                && let Some((stem, "txt" | "csv" | "tsv")) = file_name.trim_suffix(".gz").rsplit_once('.')
            {
                self.plans
                    .insert(parse_plan_name(stem), StoredPlan::Lines(source.clone()));
            }
        }
    }
}

fn parse_plan_name(file_stem: &str) -> String {
    file_stem.trim_prefix("testplans-").to_owned()
}

/// Returns the role of a file with one of priolab's standard names. Such a file may be in any format.
fn get_standard_role(file_name: &str) -> Option<Role> {
    let (stem, extension) = file_name.rsplit_once('.').unwrap_or((file_name, ""));
    if !["", "txt", "csv", "tsv", "matrix", "dat", "ids"].contains(&extension) {
        return None;
    }

    Some(match stem {
        "coverage" => Role::from_criterion(STATEMENT),
        "faults" => Role::Faults,
        "mutants" => Role::Mutants,
        "times" => Role::Times,
        "texts" => Role::Texts,
        "severities" => Role::Severities,
        "versions" => Role::Versions,
        "tests" => Role::Tests,
        "history" => Role::History,
        _ if let Some(criterion) = stem.strip_prefix("coverage-") => Role::from_criterion(criterion),
        _ if extension == "matrix" || stem == "line" || stem == FEP || CRITERIA.contains(&stem) => {
            Role::from_criterion(stem)
        }
        _ => return None,
    })
}

/// Assigns roles to the files of one directory.
///
/// A standard file name takes precedence over a tool's file name, and an earlier reader over a later one.
pub fn assign_roles<'a>(sources: impl Iterator<Item = &'a Source>) -> Vec<(Role, InputFile)> {
    let files: BTreeMap<(String, &Path), &Source> = sources
        .map(|source| ((source.get_normalized_name(), &*source.path), source))
        .collect();

    let mut tool_files: Vec<(Role, InputFile)> = Vec::new();
    // Files that a reader opens together with its main file. No role is assigned to them.
    let mut sibling_names: Vec<&str> = Vec::new();
    for &reader in READERS {
        let has_all_siblings = reader
            .siblings
            .iter()
            .all(|sibling| files.keys().any(|(name, _)| name.eq_ignore_ascii_case(sibling)));
        if !has_all_siblings {
            continue;
        }

        let mut reader_files = Vec::new();
        for ((name, _), &source) in &files {
            if get_standard_role(name).is_none() && (reader.parse_subject_name)(name).is_none() {
                for role in (reader.get_roles)(name) {
                    reader_files.push((
                        role,
                        InputFile {
                            source: source.clone(),
                            reader: Some(reader),
                        },
                    ));
                }
            }
        }
        if !reader_files.is_empty() {
            sibling_names.extend(reader.siblings);
        }
        append_unassigned_roles(&mut tool_files, reader_files);
    }

    let mut assigned_files = Vec::new();
    for ((name, _), &source) in &files {
        let is_sibling = sibling_names.iter().any(|sibling| name.eq_ignore_ascii_case(sibling));
        if !is_sibling && let Some(role) = get_standard_role(name) {
            assigned_files.push((
                role,
                InputFile {
                    source: source.clone(),
                    reader: None,
                },
            ));
        }
    }
    append_unassigned_roles(&mut assigned_files, tool_files);
    assigned_files
}

/// Appends the `candidates` whose role no file in `assigned_files` has yet.
fn append_unassigned_roles(assigned_files: &mut Vec<(Role, InputFile)>, mut candidates: Vec<(Role, InputFile)>) {
    candidates.retain(|(role, _)| assigned_files.iter().all(|(assigned_role, _)| assigned_role != role));
    assigned_files.extend(candidates);
}
