//! Publishes complete runs on real subjects: copies the results and reports, without local paths or user files.

mod conflict;

use std::ffi::OsString;
use std::fs::{self, File};
use std::path::{Path, PathBuf};

use priolab_analysis::Results;
use priolab_analysis::spec::{FigureKind, FigureSpec};
use priolab_report::{OutputProfile, insert_navigation, render_report};
use priolab_results::{
    BuildBlock, EXPERIMENT, Error as ResultsError, Manifest, REPORT, StoredScores, open_for_run, read_data_directories,
};
use priolab_system::{FileError, OutputDirectory};

use self::conflict::{find_run_problem, find_target_conflict};
use super::Collection;
use crate::Error;
use crate::config::{compute_hash, redact_experiment, redact_manifest};
use crate::paths::to_relative_path;

/// The options of [`publish`], which always copies the tables, the report and the experiment file.
#[derive(Clone, Debug, Default)]
pub struct PublishOptions {
    /// Copies the stored scores, from which a reader can compute other tables and tests.
    pub scores: bool,
    /// Keeps the arguments of `command` techniques, which can hold secrets.
    pub arguments: bool,
    /// Replaces a published copy even if it seems to belong to another project, or if its scores would be lost.
    pub replace: bool,
    /// A Markdown file into which the findings are inserted, as by [`Collection::splice`].
    pub markdown_path: Option<PathBuf>,
}

/// Copies each of `sources` into `destination` under its own name, and writes the index page of `destination`.
///
/// Returns the paths of the copies. If it fails, no file has changed.
pub fn publish(sources: &[PathBuf], destination: &Path, options: &PublishOptions) -> Result<Vec<PathBuf>, Error> {
    // Declared first and therefore dropped last, so that it can remove `destination` if it has created it.
    let index_directory = priolab_results::open_for_index(destination)?;
    let mut copies: Vec<(String, Results)> = Vec::new();
    let mut directories = Vec::new();
    for source in sources {
        let name = get_directory_name(source)?;
        if copies.iter().any(|(copy_name, _)| name.eq_ignore_ascii_case(copy_name)) {
            let reason = format!(
                "another of the directories is also named `{}`; rename one",
                name.display()
            );
            return Err(ResultsError::Unpublishable(source.clone(), reason).into());
        }
        let (results, directory) = stage_copy(source, &destination.join(&name), options)?;
        copies.push((name.to_string_lossy().into_owned(), results));
        directories.push(directory);
    }
    let targets = directories
        .iter()
        .map(|directory| directory.path().to_owned())
        .collect();

    let copy_names: Vec<String> = copies.iter().map(|(name, _)| name.clone()).collect();
    let collection = Collection::read_with(destination, copies)?;
    let member_names = collection.list_names();
    for (name, results) in &collection.members {
        match copy_names.iter().position(|copy_name| copy_name == name) {
            Some(index) => stage_report(results, &directories[index], name, &member_names)?,
            None => directories.extend(collection.stage_navigation_links(name)?),
        }
    }
    collection.stage_index(&index_directory)?;
    directories.push(index_directory);

    OutputDirectory::commit_together(directories, || match &options.markdown_path {
        Some(path) => collection.splice(path),
        None => Ok(()),
    })?;
    Ok(targets)
}

/// Stages all files of a copy but its report, which links to the other results in the destination.
fn stage_copy(source: &Path, target: &Path, options: &PublishOptions) -> Result<(Results, OutputDirectory), Error> {
    let mut results = Results::read(source)?;
    remove_unplotted_blocks(&mut results);
    if let Some(origin) = compute_origin(source, target)? {
        results.manifest.origin = Some(origin);
    }
    if let Some(reason) = find_run_problem(&results.manifest) {
        return Err(ResultsError::Unpublishable(source.into(), reason).into());
    }
    if let Some(reason) = find_target_conflict(source, &results.manifest, target, options)? {
        return Err(ResultsError::Unpublishable(source.into(), reason).into());
    }

    let directory = open_for_run(target)?;
    redact_manifest(&mut results.manifest, options.arguments);
    results.write(&directory)?;
    let experiment_path = source.join(EXPERIMENT);
    // Before format 3, `experiment.toml` is a user file, not a generated one.
    if results.manifest.build.is_some() {
        let text = fs::read_to_string(&experiment_path).map_err(ResultsError::map_read(&experiment_path))?;
        let text = redact_experiment(&text, options.arguments)
            .map_err(|reason| ResultsError::Unpublishable(experiment_path, reason))?;
        directory.write(EXPERIMENT, text.as_bytes())?;
    }
    if options.scores {
        stage_scores(source, &directory, options)?;
    }
    Ok((results, directory))
}

fn stage_scores(source: &Path, directory: &OutputDirectory, options: &PublishOptions) -> Result<(), Error> {
    let scores = StoredScores::open(source)?;
    for (name, path) in scores.list_files()? {
        let mut copy = directory.create(&name)?;
        File::open(path)
            .and_then(|mut file| std::io::copy(&mut file, &mut copy))
            .map_err(FileError::map_write_error(&directory.path().join(name)))?;
    }

    let mut index = scores.index;
    for plan in std::iter::once(&mut index.run).chain(&mut index.selection) {
        redact_manifest(&mut plan.manifest, options.arguments);
    }
    Ok(index.write(directory)?)
}

fn stage_report(
    results: &Results,
    directory: &OutputDirectory,
    name: &str,
    member_names: &[&str],
) -> Result<(), Error> {
    for mut file in render_report(results, OutputProfile::Brief)? {
        if file.path == REPORT
            && let Some(page) = insert_navigation(&String::from_utf8_lossy(&file.bytes), name, member_names)
        {
            file.bytes = page.into_bytes();
        }
        directory.write(&file.path, &file.bytes)?;
    }
    Ok(())
}

/// Hashes the paths from `target` to the data of `source`. Returns `None` if `source` does not record them.
fn compute_origin(source: &Path, target: &Path) -> Result<Option<String>, Error> {
    let data_directories = read_data_directories(source)?;
    let paths: Vec<String> = data_directories
        .iter()
        .map(|path| to_relative_path(path, target))
        .collect();
    Ok((!paths.is_empty()).then(|| compute_hash(paths)))
}

/// The last component of `path`, which is resolved first if it is `.` or `..`.
fn get_directory_name(path: &Path) -> Result<OsString, Error> {
    if let Some(name) = path.file_name() {
        return Ok(name.to_owned());
    }
    let canonical_path = path.canonicalize().map_err(ResultsError::map_read(path))?;
    Ok(canonical_path.file_name().unwrap_or_default().to_owned())
}

/// Removes the blocks that no `builds` figure uses, since they are a history's largest table. Without declared figures,
/// all blocks are plotted.
fn remove_unplotted_blocks(results: &mut Results) {
    let figures = &results.spec.report.figures;
    if !figures.is_empty() {
        results.blocks.retain(|block| {
            figures
                .iter()
                .any(|figure| is_plotted(block, figure, &results.manifest))
        });
    }
}

fn is_plotted(block: &BuildBlock, figure: &FigureSpec, manifest: &Manifest) -> bool {
    let cells = &figure.cells;
    let scenario = manifest.find_scenario(&block.subject, &block.suites);
    let has_subject = cells.subjects.is_empty() || cells.subjects.contains(&block.subject);
    let has_suites = cells.suites.is_empty()
        || scenario.is_some_and(|scenario| cells.suites.iter().any(|name| scenario.is_named(name)));
    figure.kind == FigureKind::Builds {} && has_subject && has_suites
}
