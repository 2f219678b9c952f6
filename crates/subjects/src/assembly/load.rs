//! Loads a subject from disk: reads its files in parallel, joins them, and records their checksums.

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};

use priolab_model::{Input, Note, Plan, STATEMENT, Subject};
use rayon::prelude::*;

use crate::assembly::absent_tests::remove_absent_tests;
use crate::assembly::fault_lists;
use crate::assembly::join::{ParsedFiles, PoolList};
use crate::assembly::matrix::NamedMatrix;
use crate::assembly::names::NamedTests;
use crate::assembly::order::OrderFile;
use crate::assembly::plans::ResolvedOptions;
use crate::assembly::pool::Pool;
use crate::assembly::releases;
use crate::assembly::stored_plan::StoredPlan;
use crate::assembly::test_list;
use crate::discovery::catalog;
use crate::discovery::detection::{Format, InputFile};
use crate::discovery::inventory::{Inventory, Location};
use crate::discovery::releases::PackageSubject;
use crate::error::{Error, Result, format_excerpt};
use crate::formats::datasets::sir::Universe;
use crate::formats::generic::test_text::read_texts;
use crate::formats::reader::{ReadRequest, Role};
use crate::history::options::ColumnMap;
use crate::io::checksum::{HashedFile, hash_files};
use crate::io::source::Source;
use crate::load_options::{FaultSet, LoadOptions, select_default_criterion};
use crate::runners::{RunnableNames, Runner};

/// The individual files that make up a subject. `docs/reference/formats.md` describes each.
#[derive(Clone, Debug, Default)]
pub struct Files {
    /// The requirements that each test covers.
    pub coverage: Option<PathBuf>,
    /// The coverage under other criteria, by criterion name.
    pub criteria: BTreeMap<String, PathBuf>,
    /// The faults that each test detects.
    pub faults: Option<PathBuf>,
    /// Each test's time.
    pub times: Option<PathBuf>,
    /// Each test's text.
    pub texts: Option<PathBuf>,
    /// Each fault's weight.
    pub severities: Option<PathBuf>,
    /// A table, or a directory of JUnit reports.
    pub history: Option<PathBuf>,
    /// The current list of all tests, which also names the rows of files without names.
    /// The other files may have more or fewer tests.
    pub tests: Option<PathBuf>,
    /// The order to be scored. Defines the pool if `faults` is the only other file and lists only failing tests.
    pub order: Option<OrderFile>,
    /// How to read files whose format is ambiguous.
    pub format: Option<Format>,
    /// The column names of the history table, if they differ from the defaults.
    pub columns: Option<ColumnMap>,
    /// The runner that listed `tests` and wrote the reports. The subject's tests get the names that it accepts.
    pub runner: Option<Runner>,
}

/// Loads the subject that `files` describes, and names it after the first file.
///
/// [`Files::coverage`] becomes the `statement` criterion.
pub fn load_files(files: &Files) -> Result<Subject> {
    let mut paths = vec![
        (Role::from_criterion(STATEMENT), files.coverage.as_ref()),
        (Role::Faults, files.faults.as_ref()),
        (Role::History, files.history.as_ref()),
        (Role::Times, files.times.as_ref()),
        (Role::Texts, files.texts.as_ref()),
        (Role::Tests, files.tests.as_ref()),
        (Role::Severities, files.severities.as_ref()),
    ];
    for (criterion, path) in &files.criteria {
        paths.push((Role::from_criterion(criterion), Some(path)));
    }

    let mut inventory = Inventory::default();
    for (role, path) in paths {
        if let Some(path) = path {
            inventory.files.insert(
                role,
                InputFile {
                    source: Source::from_path(path),
                    reader: None,
                },
            );
        }
    }

    let format = files.format.unwrap_or_default();
    let request = ReadRequest {
        columns: files.columns.as_ref(),
        ..format.request
    };
    let mut subject = read_subject(&inventory, format, request, None, Some(files))?;
    if let Some(first_file) = inventory.files.values().next() {
        subject.name = first_file.source.to_string();
    }
    Ok(subject)
}

/// Loads the parts of the subject at `location` that `options` requests.
pub(crate) fn load_subject(
    name: &str,
    location: &Location,
    options: &LoadOptions,
    format: Format,
    columns: Option<&ColumnMap>,
) -> Result<Subject> {
    if let Some(PackageSubject { package, release: None }) = &location.package_subject {
        return releases::load_program(name, package, location, options, format);
    }
    let inventory = Inventory::from_location(location)?;
    load_inventory(name, &inventory, location, options, format, columns)
}

/// Like [`load_subject`], for the files in `inventory`.
pub(crate) fn load_inventory(
    name: &str,
    inventory: &Inventory,
    location: &Location,
    options: &LoadOptions,
    format: Format,
    columns: Option<&ColumnMap>,
) -> Result<Subject> {
    let universe = match inventory.files.get(&Role::Universe) {
        Some(file) => Some(Universe::from_source(&file.source)?),
        None => None,
    };
    // The published plan sizes apply only to the cataloged pool, not to another subject with the same name.
    let entry = catalog::find_entry(name).filter(|entry| {
        universe
            .as_ref()
            .is_none_or(|universe| universe.len() == entry.shape.tests)
    });
    let criteria: Vec<&str> = inventory
        .iter_coverage_files()
        .map(|(criterion, _)| criterion)
        .collect();
    let plans: Vec<&str> = inventory.plans.keys().map(String::as_str).collect();
    let resolved_options =
        ResolvedOptions::new(options, entry, &criteria, &plans).map_err(|error| error.in_file(location))?;

    let selected_inventory = select_files(inventory, options, &resolved_options);
    let request = ReadRequest {
        options: options.history_options,
        absent_tests: &options.absent_tests,
        columns,
        ..format.request
    };
    let (subject, inputs) = rayon::join(
        || read_subject(&selected_inventory, format, request, universe.as_ref(), None),
        || hash_inputs(list_hashed_files(&selected_inventory), &location.root),
    );
    let mut subject = subject.map_err(|error| error.in_file(location))?;
    subject.name = name.to_owned();
    subject.warnings.extend(inventory.warning.clone());
    if options.faults == FaultSet::Seeded && has_only_mutants(inventory) {
        // The mutants were read only to determine the pool.
        subject.faults = None;
    }

    // `priolab measure` writes this marker file if the times have a high variance between runs.
    if options.times
        && let Some(times) = selected_inventory.files.get(&Role::Times)
        && times.source.find_sibling("noisy-times.txt").is_some()
    {
        subject.provenance.notes.push(Note::NoisyTimes);
    }

    let mut inputs = BTreeSet::from_iter(inputs?);
    let related_files = selected_inventory
        .files
        .values()
        .flat_map(|file| file.source.list_related_files());
    inputs.extend(hash_inputs(related_files, &location.root)?);
    subject.provenance.inputs = inputs.into_iter().collect();

    Ok(resolved_options.finalize_subject(subject))
}

fn has_only_mutants(inventory: &Inventory) -> bool {
    inventory.files.keys().eq([&Role::Mutants])
}

/// Returns the part of `inventory` that must be read.
fn select_files(inventory: &Inventory, options: &LoadOptions, resolved_options: &ResolvedOptions) -> Inventory {
    // Without a list of tests, the default coverage, times and texts define the pool. They are then always read, because
    // the pool must not depend on `options`.
    let has_test_list = inventory.files.contains_key(&Role::Universe) || inventory.files.contains_key(&Role::Tests);
    let default_criterion = select_default_criterion(inventory.iter_coverage_files().map(|(criterion, _)| criterion));
    let uses_seeded_faults = options.faults == FaultSet::Seeded;

    let mut selected_inventory = Inventory::default();
    for (role, file) in &inventory.files {
        let is_required = match role {
            Role::Coverage(criterion) => {
                resolved_options.criteria_to_read.contains(criterion.as_str())
                    || (!has_test_list && default_criterion == Some(criterion))
            }
            Role::Faults | Role::Severities | Role::Versions => {
                uses_seeded_faults && inventory.files.contains_key(&Role::Faults)
            }
            Role::Mutants => !uses_seeded_faults || has_only_mutants(inventory),
            Role::Times => options.times || !has_test_list,
            Role::Texts => options.texts || !has_test_list,
            Role::History | Role::Tests | Role::Universe => true,
        };
        if is_required {
            selected_inventory.files.insert(role.clone(), file.clone());
        }
    }
    for &name in &resolved_options.plans_to_read {
        selected_inventory
            .plans
            .insert(name.to_owned(), inventory.plans[name].clone());
    }
    selected_inventory
}

/// Reads and joins the files in `inventory`. `individual_files` is set if the user specified each file.
fn read_subject(
    inventory: &Inventory,
    format: Format,
    request: ReadRequest,
    universe: Option<&Universe>,
    individual_files: Option<&Files>,
) -> Result<Subject> {
    // A runner's test list is read first, because it determines the names of the entries in the runner's reports.
    let runner = individual_files.and_then(|files| files.runner);
    let runner_tests = match (runner, inventory.files.get(&Role::Tests)) {
        (Some(runner), Some(file)) => Some(file.source.parse_text(|text| runner.parse_test_list(text))?),
        _ => None,
    };
    let runnable_names = runner.map(|runner| RunnableNames::new(runner, runner_tests.as_ref()));
    let request = ReadRequest {
        runner: runnable_names.as_ref(),
        uses_exact_names: request.uses_exact_names || runner.is_some(),
        ..request
    };

    let mut parsed_files = parse_data_files(inventory, format, &request)?;
    parsed_files.are_individual_files = individual_files.is_some();
    parsed_files.pool_list = read_pool_list(inventory, &parsed_files, universe, runner_tests)?;
    if let Some(OrderFile(source)) = individual_files.and_then(|files| files.order.as_ref())
        && parsed_files.faults.as_ref().is_some_and(|(_, table)| table.is_sparse())
    {
        parsed_files.order = Some((source.clone(), read_test_list(source, false)?));
    }
    if runner.is_some() {
        discard_unrelated_history(&mut parsed_files);
    }

    assemble_subject(parsed_files, inventory, universe)
}

/// Parses the coverage, faults, times and history. The matrices are parsed in parallel.
fn parse_data_files(inventory: &Inventory, format: Format, request: &ReadRequest) -> Result<ParsedFiles> {
    let coverage_files: Vec<(&str, &InputFile)> = inventory.iter_coverage_files().collect();
    let fault_file = inventory
        .files
        .get(&Role::Faults)
        .or(inventory.files.get(&Role::Mutants));
    // All results are collected first, so that the reported error does not depend on thread scheduling.
    let (coverage, faults): (Vec<Result<NamedMatrix>>, _) = rayon::join(
        || {
            coverage_files
                .par_iter()
                .map(|&(criterion, file)| format.read_matrix(file, Some(criterion), request))
                .collect()
        },
        || fault_file.map(|file| format.read_matrix(file, None, request)),
    );

    let mut parsed_files = ParsedFiles::default();
    for ((criterion, file), table) in coverage_files.into_iter().zip(coverage) {
        parsed_files
            .coverage
            .insert(criterion.to_owned(), (file.source.clone(), table?));
    }
    if let Some((file, table)) = fault_file.zip(faults) {
        let mut table = table?;
        if !request.absent_tests.is_empty() {
            table = remove_absent_tests(table, request.absent_tests).map_err(|error| error.in_file(&file.source))?;
        }
        parsed_files.faults = Some((file.source.clone(), table));
    }
    if let Some(file) = inventory.files.get(&Role::Times) {
        let times = format.read_part(file, "times", request, |reader| reader.read_times)?;
        // A tool's report has this role by its name, and may have no times.
        parsed_files.times = (!times.values.is_empty()).then(|| (file.source.clone(), times));
    }
    if let Some(file) = inventory.files.get(&Role::Texts) {
        parsed_files.texts = Some((file.source.clone(), read_texts(&file.source)?));
    }
    if let Some(file) = inventory.files.get(&Role::History) {
        let history = format.read_part(file, "history", request, |reader| reader.read_history)?;
        parsed_files.history = Some((file.source.clone(), history));
    }
    Ok(parsed_files)
}

fn read_pool_list(
    inventory: &Inventory,
    parsed_files: &ParsedFiles,
    universe: Option<&Universe>,
    runner_tests: Option<NamedTests>,
) -> Result<Option<PoolList>> {
    if let Some((file, universe)) = inventory.files.get(&Role::Universe).zip(universe) {
        return Ok(Some(PoolList {
            source: file.source.clone(),
            test_count: universe.len(),
            tests: None,
        }));
    }
    let Some(file) = inventory.files.get(&Role::Tests) else {
        return Ok(None);
    };

    // A dataset's test list is always joined by position, even if none of its matrices was requested.
    let mut matrices = parsed_files.coverage.values().chain(&parsed_files.faults);
    let has_unnamed_texts = parsed_files
        .texts
        .as_ref()
        .is_some_and(|(_, texts)| texts.tests.is_none());
    let is_joined_by_position =
        file.reader.is_some() || has_unnamed_texts || matrices.any(|(_, table)| table.tests.is_none());
    let tests = match runner_tests {
        Some(tests) => tests,
        None => read_test_list(&file.source, is_joined_by_position)?,
    };
    Ok(Some(PoolList {
        source: file.source.clone(),
        test_count: tests.names.len(),
        tests: Some(tests),
    }))
}

fn read_test_list(source: &Source, is_joined_by_position: bool) -> Result<NamedTests> {
    source.parse_text(|text| test_list::parse_test_list(text, |_| false, is_joined_by_position))
}

/// Empties a history that has no test in common with the runner's list, and warns about it.
///
/// A runner names tests consistently, so this is not a format mismatch: the tests have been moved or renamed.
fn discard_unrelated_history(parsed_files: &mut ParsedFiles) {
    if let Some(PoolList {
        tests: Some(listed_tests),
        ..
    }) = &parsed_files.pool_list
        && let Some((source, history)) = &mut parsed_files.history
        && !history.tests.line_numbers.is_empty()
        && !history
            .tests
            .names
            .iter()
            .any(|name| listed_tests.names.get(name).is_some())
    {
        let example = format_excerpt(history.tests.names.name(0));
        source.warn(format!(
            "none of its tests, such as `{example}`, is listed today, so all count as new"
        ));
        history.builds.clear();
        history.tests = NamedTests::default();
    }
}

/// Joins the parsed files, and reads those that refer to tests or faults: plans, severities and versions.
fn assemble_subject(
    mut parsed_files: ParsedFiles,
    inventory: &Inventory,
    universe: Option<&Universe>,
) -> Result<Subject> {
    let builds = parsed_files
        .history
        .as_mut()
        .map(|(_, history)| std::mem::take(&mut history.builds));
    let pool = parsed_files.build_pool()?;
    let mut subject = parsed_files.create_subject(&pool, builds)?;
    let reordered_matrices = parsed_files.reorder_matrices(&pool)?;
    subject.plans = read_plans(inventory, &pool, universe)?;

    if let Some(file) = inventory.files.get(&Role::Severities) {
        let Some((_, table)) = &parsed_files.faults else {
            return Err(Error::new("severities need a fault file beside them").in_file(&file.source));
        };
        subject.severities = Some(fault_lists::read_severities(&file.source, table)?);
    }
    if let Some(file) = inventory.files.get(&Role::Versions)
        && let Some((_, table)) = &parsed_files.faults
    {
        subject.versions = fault_lists::read_versions(&file.source, table)?;
    }

    for ((criterion, (_, table)), reordered_matrix) in
        parsed_files.coverage.into_iter().zip(reordered_matrices.coverage)
    {
        subject
            .coverage
            .insert(criterion, reordered_matrix.unwrap_or(table.matrix));
    }
    subject.faults = reordered_matrices
        .faults
        .or(parsed_files.faults.map(|(_, table)| table.matrix));
    subject.warnings = inventory
        .files
        .values()
        .flat_map(|file| file.source.take_warnings())
        .collect();
    Ok(subject)
}

fn read_plans(inventory: &Inventory, pool: &Pool, universe: Option<&Universe>) -> Result<BTreeMap<String, Plan>> {
    // All results are collected first, so that the reported error does not depend on thread scheduling.
    let results: Vec<Result<(String, Plan)>> = inventory
        .plans
        .par_iter()
        .map(|(name, plan)| Ok((name.clone(), plan.read_suites(pool, universe)?)))
        .collect();
    results.into_iter().collect()
}

/// Lists the files on disk that `inventory` refers to directly. A directory of suites counts as one manifest input.
fn list_hashed_files(inventory: &Inventory) -> Vec<HashedFile> {
    let mut files = Vec::new();
    for file in inventory.files.values().filter(|file| !file.source.is_directory()) {
        files.push(HashedFile::new(&file.source.path, &file.source.path));
    }

    for plan in inventory.plans.values() {
        match plan {
            StoredPlan::Archive(source) | StoredPlan::Lines(source) => {
                files.push(HashedFile::new(&source.path, &source.path))
            }
            StoredPlan::Files(suites) => {
                for (_, suite) in suites {
                    let input = match suite.path.parent() {
                        Some(directory) if !suite.is_in_memory() => directory,
                        _ => &suite.path,
                    };
                    files.push(HashedFile::new(input, &suite.path));
                }
            }
        }
    }
    files
}

/// Computes one checksum per manifest input, and makes its path relative to `root`.
fn hash_inputs(files: impl IntoIterator<Item = HashedFile>, root: &Path) -> Result<Vec<Input>> {
    let mut paths_by_input: BTreeMap<PathBuf, BTreeSet<PathBuf>> = BTreeMap::new();
    for file in files {
        paths_by_input.entry(file.input).or_default().insert(file.path);
    }

    let mut inputs = Vec::new();
    for (input_path, paths) in &paths_by_input {
        let relative_path = input_path.strip_prefix(root).unwrap_or(input_path);
        let components: Vec<_> = relative_path
            .iter()
            .map(|component| component.to_string_lossy())
            .collect();
        inputs.push(Input {
            path: components.join("/"),
            sha256: hash_files(paths.iter().map(PathBuf::as_path))?,
        });
    }
    Ok(inputs)
}
