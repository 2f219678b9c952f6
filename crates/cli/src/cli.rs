//! The command line: parses the arguments, calls the library and prints the result.

// `eprintln!` panics if standard error is unwritable. Use `output::print_diagnostic!`.
#![warn(clippy::print_stderr)]

mod commands;
mod data_args;
mod output;
mod progress;
#[cfg(unix)]
mod signals;

use std::ffi::OsString;
use std::num::NonZeroUsize;
use std::process::ExitCode;

use anyhow::Result;
use clap::{Parser, Subcommand};
use priolab_techniques::Registry;

/// A larger `--threads` is reduced to this value.
const MAX_THREADS: usize = 1024;

/// Replicates and runs test case prioritization experiments.
#[derive(Parser)]
#[command(name = "priolab", version)]
struct Cli {
    #[command(subcommand)]
    command: Command,
    /// The number of threads [default: one per core]
    #[arg(long, global = true, value_name = "N")]
    threads: Option<NonZeroUsize>,
}

#[derive(Subcommand)]
enum Command {
    /// Run experiments, and write their tables, figures and report
    Run(commands::run::Args),
    /// Combine the shards of a run into one results directory
    Merge(commands::merge::Args),
    /// Render tables, figures and HTML pages from stored results
    Report(commands::report::Args),
    /// Show one session of a run test by test, or list the sessions where a technique loses most
    Explain(commands::explain::Args),
    /// Show which cells and inputs differ between two results directories
    Compare(commands::compare::Args),
    /// Print every stored score of a results directory as CSV
    Export(commands::export::Args),
    /// Copy the results of complete runs on real subjects to another directory
    Publish(commands::publish::Args),
    /// List experiments, techniques, metrics and formats
    List(commands::list::Args),
    /// Download SIR's subjects, or the dataset of another study
    Fetch(commands::fetch::Args),
    /// Show which data a directory or a subject contains, and which is missing
    Inspect(commands::inspect::Args),
    /// Print the tests to run next, in execution order
    Order(commands::order::Args),
    /// Score an order against the faults that each test detects
    Score(commands::score::Args),
    /// Measure the coverage, faults and test times of a C program, and write them as a subject
    #[cfg(all(feature = "measure", target_os = "linux"))]
    Measure(commands::measure::Args),
}

/// Runs the command line with the techniques in `registry`.
///
/// The exit code is 0 on success, 1 on an error in the input or during the run, and 2 on a usage error.
pub fn main(registry: Registry) -> ExitCode {
    main_with(std::env::args_os(), registry)
}

/// Like [`main`], but parses `arguments`. The first argument is the program name.
pub fn main_with(arguments: impl IntoIterator<Item = OsString>, registry: Registry) -> ExitCode {
    match dispatch_command(Cli::parse_from(arguments), &registry) {
        Ok(()) => ExitCode::SUCCESS,
        Err(error) => {
            output::print_diagnostic!("error: {error:#}");
            ExitCode::FAILURE
        }
    }
}

fn dispatch_command(cli: Cli, registry: &Registry) -> Result<()> {
    #[cfg(unix)]
    signals::install_handler()?;

    if let Some(thread_count) = cli.threads {
        rayon::ThreadPoolBuilder::new()
            .num_threads(thread_count.get().min(MAX_THREADS))
            .build_global()?;
    }

    match cli.command {
        Command::Run(args) => commands::run::run_command(args, registry),
        Command::Merge(args) => commands::merge::run_command(args, registry),
        Command::Report(args) => commands::report::run_command(args, registry),
        Command::Explain(args) => commands::explain::run_command(args, registry),
        Command::Compare(args) => commands::compare::run_command(args),
        Command::Export(args) => commands::export::run_command(args),
        Command::Publish(args) => commands::publish::run_command(args),
        Command::List(args) => commands::list::run_command(args, registry),
        Command::Fetch(args) => commands::fetch::run_command(args),
        Command::Inspect(args) => commands::inspect::run_command(args),
        Command::Order(args) => commands::order::run_command(args, registry),
        Command::Score(args) => commands::score::run_command(args),
        #[cfg(all(feature = "measure", target_os = "linux"))]
        Command::Measure(args) => commands::measure::run_command(args),
    }
}
