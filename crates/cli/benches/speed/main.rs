//! Times priolab against baseline implementations, and prints the performance tables of the manual.
//!
//! Pass section names to run only those sections: `make bench ARGS="greedy history"`.

mod baseline;
mod builds;
mod commands;
mod experiment;
mod formats;
mod greedy;
mod growth;
mod history;
mod matrix_writer;
mod similarity;
mod sparse;
mod table;
mod timing;
mod workload;

use std::path::{Path, PathBuf};

use anyhow::{Context, Result, bail};
use priolab_techniques::{Recipe, RegistryEntry};

/// Runs one group of benchmarks, given an empty temporary directory.
type Section = fn(&Path) -> Result<()>;

const SECTIONS: [(&str, Section); 12] = [
    ("experiment", experiment::run_benchmark),
    ("greedy", greedy::run_benchmark),
    ("history", history::run_benchmark),
    ("builds", builds::run_benchmark),
    ("growth", growth::run_benchmark),
    ("sparse", sparse::run_benchmark),
    ("similarity", similarity::run_benchmark),
    ("run", commands::benchmark_techniques),
    ("metrics", commands::benchmark_metrics),
    ("order", commands::benchmark_order),
    ("score", commands::benchmark_score),
    ("formats", formats::run_benchmark),
];

fn main() -> Result<()> {
    // Cargo adds `--bench` to the arguments.
    let requested_sections: Vec<String> = std::env::args().skip(1).filter(|arg| !arg.starts_with('-')).collect();
    let section_names = SECTIONS.map(|(name, _)| name);
    if let Some(unknown_name) = requested_sections
        .iter()
        .find(|name| !section_names.contains(&name.as_str()))
    {
        bail!(priolab_model::unknown_name_error(
            "section",
            unknown_name,
            section_names
        ));
    }

    // In-process benchmarks run on the main thread only.
    rayon::ThreadPoolBuilder::new()
        .num_threads(1)
        .use_current_thread()
        .build_global()?;

    for (name, run_section) in SECTIONS {
        if requested_sections.is_empty() || requested_sections.iter().any(|section| section == name) {
            run_section(tempfile::tempdir()?.path())?;
        }
    }
    Ok(())
}

/// Returns the directory in the environment variable `variable`. Cargo starts a benchmark in its crate's
/// directory, so a relative path is resolved against the workspace root.
fn get_data_directory(variable: &str) -> Option<PathBuf> {
    let directory = std::env::var_os(variable).filter(|value| !value.is_empty())?;
    Some(Path::new(env!("CARGO_MANIFEST_DIR")).join("../..").join(directory))
}

/// Configures `kind` with its default parameters.
fn build_default_recipe(kind: &RegistryEntry) -> Result<Recipe> {
    let (recipe, _) = kind
        .configure(toml::Table::new())
        .ok()
        .with_context(|| format!("kind `{}` rejects its default parameters", kind.name))?;
    Ok(recipe)
}
