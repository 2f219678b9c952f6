//! `priolab run`: runs one or more experiments. All of them are validated before the first one starts.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use anyhow::{Result, bail};
use priolab_runner::results::open_for_index;
use priolab_runner::{Collection, Design, Experiment, Exports, Overrides, Run, RunOptions, Shard};
use priolab_techniques::Registry;

use crate::cli::data_args::DataArgs;
use crate::cli::output::{print_diagnostic, print_results, print_text, print_warnings, write_index};
use crate::cli::progress::TerminalProgress;

const SYNTHETIC_SUBJECTS_HINT: &str =
    "no data was found, so the subjects are synthetic and say nothing about the papers.
To get SIR's real subjects, run `make data`, or:
  priolab fetch sir
  priolab measure data/sir --no-times";

#[derive(clap::Args)]
pub struct Args {
    /// Names of built-in experiments, or TOML files; see `priolab list`
    #[arg(required = true, value_name = "EXPERIMENT")]
    experiments: Vec<String>,
    #[command(flatten)]
    data: DataArgs,
    /// The results directory; with several experiments, their parent directory [default: under results/local]
    #[arg(long = "out", value_name = "DIR")]
    output_directory: Option<PathBuf>,
    /// The random seed [default: the experiment's, else 1]
    #[arg(long, value_name = "N")]
    seed: Option<u64>,
    /// Run on these subjects instead of those in the experiment file
    #[arg(long, value_delimiter = ',', value_name = "NAME,...")]
    subjects: Vec<String>,
    /// Write the score of each session to observations.parquet, instead of only the mean of each suite
    #[arg(long)]
    every_session: bool,
    /// Write the test order for each build of a CI history to orders.parquet
    #[arg(long)]
    orders: bool,
    /// Write the training and ordering time of each technique to timings.csv
    #[arg(long)]
    timings: bool,
    /// Replay only shard K of N, such as 2/8; `priolab merge` combines the shards
    #[arg(long, value_name = "K/N")]
    shard: Option<Shard>,
    /// Replay every cell, even if the results directory stores scores with the same inputs
    #[arg(long)]
    fresh: bool,
}

pub fn run_command(args: Args, registry: &Registry) -> Result<()> {
    let designs = load_designs(&args, registry)?;
    check_unique_names(&designs)?;

    let data = args.data.to_data();
    // Shards run concurrently, and would distort each other's time measurements.
    #[cfg(all(feature = "measure", target_os = "linux"))]
    if args.shard.is_none() {
        for design in &designs {
            super::measure::measure_required_times(design, &data)?;
        }
    }

    let mut runs = Vec::new();
    for design in &designs {
        runs.push(Run::prepare(design, &build_run_options(&args, design))?);
    }

    let mut index_directories = BTreeSet::new();
    if runs.len() > 1 && args.shard.is_none() {
        index_directories.extend(
            runs.iter()
                .filter_map(|run| run.output_path().parent().map(Path::to_owned)),
        );
    }
    // Verifies before the runs that each index page is writable.
    for directory in &index_directories {
        open_for_index(directory)?;
    }

    for (design, run) in designs.iter().zip(runs) {
        finish_run(run, &design.experiment.name)?;
    }
    for directory in &index_directories {
        write_index(&Collection::read(directory)?)?;
    }

    let lacks_data = |design: &Design| data.resolve_directories(design.data_directory.as_deref()).is_empty();
    if designs.iter().any(lacks_data) {
        print_warnings([SYNTHETIC_SUBJECTS_HINT]);
    }
    Ok(())
}

fn load_designs(args: &Args, registry: &Registry) -> Result<Vec<Design>> {
    let overrides = Overrides {
        seed: args.seed,
        subjects: args.subjects.iter().map(|name| name.trim().to_owned()).collect(),
    };
    let mut designs = Vec::new();
    for name in &args.experiments {
        designs.push(Design::new(Experiment::find(name)?, registry, &overrides)?);
    }
    Ok(designs)
}

/// The names become directory names, so they are compared as a case-insensitive file system would.
fn check_unique_names(designs: &[Design]) -> Result<()> {
    let mut seen_names = BTreeSet::new();
    for design in designs {
        let name = &design.experiment.name;
        if !seen_names.insert(name.to_lowercase()) {
            bail!("two experiments are named `{name}` and would share a results directory; rename one");
        }
    }
    Ok(())
}

fn build_run_options(args: &Args, design: &Design) -> RunOptions {
    let mut output_directory = args.output_directory.clone();
    if args.experiments.len() > 1
        && let Some(directory) = &mut output_directory
    {
        directory.push(&design.experiment.name);
    }

    RunOptions {
        data: args.data.to_data(),
        out: output_directory,
        exports: Exports {
            every_session: args.every_session,
            orders: args.orders,
            timings: args.timings,
        },
        shard: args.shard,
        fresh: args.fresh,
    }
}

fn finish_run(run: Run, experiment_name: &str) -> Result<()> {
    print_warnings(run.collect_warnings());
    if let Some(reuse) = run.measure_reuse()? {
        print_diagnostic!("{experiment_name}: {reuse}");
    }
    let output_directory = run.output_path().to_owned();

    // The progress bar is dropped, and thereby cleared, before anything is printed.
    let results = run.finish(&TerminalProgress::new(experiment_name))?;
    match results {
        Some(results) => print_results(&results, &output_directory),
        None => print_text(&format!("Shard: {}\n", output_directory.display())),
    }
}
