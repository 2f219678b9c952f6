//! The layout of a results directory, and which files each command may replace.

pub mod local_file;
pub mod manifest_file;
pub mod observations;
pub mod orders;
pub mod score_export;
pub mod scores;
pub mod tables;
pub mod timings;

use std::path::Path;

use priolab_system::{FILE_MANIFEST, OutputDirectory};

use crate::Error;

/// The format version that this priolab writes.
pub const FORMAT_VERSION: u32 = 3;

/// The file that identifies a results directory.
pub const MANIFEST: &str = "manifest.json";
/// The report page of one experiment.
pub const REPORT: &str = "report.html";
/// The index page of several experiments.
pub const INDEX: &str = "index.html";
/// The stem of the SVG file next to [`INDEX`] that plots the findings of all experiments.
pub const FINDINGS_FIGURE_STEM: &str = "index-findings";
/// The export of the scores.
pub const OBSERVATIONS: &str = "observations.parquet";
/// The experiment file that repeats the run.
pub const EXPERIMENT: &str = "experiment.toml";
/// The subdirectory of the stored scores.
pub const SCORES_DIRECTORY: &str = "scores/";
pub const SCORE_INDEX: &str = "scores/index.json";
pub const LOCAL: &str = "local.json";
pub const SUMMARY: &str = "summary.csv";
pub const COMPARISONS: &str = "comparisons.csv";
pub const SCREENING: &str = "screening.csv";
pub const JOINT: &str = "joint.csv";
pub const BANDS: &str = "bands.csv";
pub const BLOCKS: &str = "blocks.csv";
pub const ORDERS: &str = "orders.parquet";
pub const TIMINGS: &str = "timings.csv";

/// The files that only a replay can produce, besides the scores.
const REPLAY_FILES: &[&str] = &[ORDERS, TIMINGS, LOCAL];
/// The files that the analysis produces from the scores. Tables, figures and the page are rendered from them.
const ANALYSIS_FILES: &[&str] = &[
    EXPERIMENT,
    SCORE_INDEX,
    MANIFEST,
    SUMMARY,
    COMPARISONS,
    SCREENING,
    JOINT,
    BANDS,
    BLOCKS,
    OBSERVATIONS,
];
const RENDERED_DIRECTORIES: [&str; 2] = ["tables/", "figures/"];

fn is_rendered_file(name: &str) -> bool {
    name == REPORT || RENDERED_DIRECTORIES.iter().any(|directory| name.starts_with(directory))
}

/// Whether `path` is a results directory. An interrupted commit is rolled back first.
pub fn is_results_directory(path: &Path) -> Result<bool, Error> {
    OutputDirectory::recover(path)?;
    // Other programs also write a `manifest.json`, so a second file is required.
    Ok(path.join(MANIFEST).exists() && [SUMMARY, FILE_MANIFEST].iter().any(|name| path.join(name).exists()))
}

/// Whether the tables and the observations in `path` are unmodified. A published copy has only a subset.
pub fn has_unmodified_tables(path: &Path) -> bool {
    let has_observations =
        OutputDirectory::list_written_files(path).is_ok_and(|names| names.iter().any(|name| name == OBSERVATIONS));
    has_observations
        && OutputDirectory::is_unmodified(path, |name| name != EXPERIMENT && ANALYSIS_FILES.contains(&name))
}

/// Opens a directory for the results of a run. Call it before the replay, to fail early if it is not writable.
pub fn open_for_run(path: &Path) -> Result<OutputDirectory, Error> {
    let directory = OutputDirectory::open(path, |name| {
        REPLAY_FILES.contains(&name)
            || name.starts_with(SCORES_DIRECTORY)
            || ANALYSIS_FILES.contains(&name)
            || is_rendered_file(name)
    })?;
    directory.check_writable(
        [
            REPLAY_FILES,
            ANALYSIS_FILES,
            &[REPORT, SCORES_DIRECTORY],
            &RENDERED_DIRECTORIES,
        ]
        .concat(),
    )?;
    Ok(directory)
}

/// Opens a results directory to replace all files that derive from its stored scores.
pub fn open_for_analysis(path: &Path) -> Result<OutputDirectory, Error> {
    Ok(OutputDirectory::open(path, |name| {
        ANALYSIS_FILES.contains(&name) || is_rendered_file(name)
    })?)
}

/// Opens a results directory to replace its tables, figures and report page.
///
/// Call it before reading the results, so that its lock excludes a concurrent run.
pub fn open_for_report(path: &Path) -> Result<OutputDirectory, Error> {
    Ok(OutputDirectory::open(path, is_rendered_file)?)
}

/// Opens a directory of several experiments to replace its index page.
pub fn open_for_index(path: &Path) -> Result<OutputDirectory, Error> {
    let directory = OutputDirectory::open(path, |name| {
        name == INDEX || name.strip_suffix(".svg") == Some(FINDINGS_FIGURE_STEM)
    })?;
    directory.check_writable([INDEX])?;
    Ok(directory)
}
