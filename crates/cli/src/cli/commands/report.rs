//! `priolab report`: renders stored results again, without replaying anything.

use std::path::PathBuf;

use anyhow::{Result, bail};
use priolab_runner::results::is_results_directory;
use priolab_runner::{Collection, Experiment, render_terminal_summary, report, report_experiment};
use priolab_techniques::Registry;

use crate::cli::output::{print_text, write_index};

#[derive(clap::Args)]
pub struct Args {
    /// A results directory, or a parent directory of several, for which an index page is also written
    #[arg(value_name = "DIR")]
    directory: PathBuf,
    /// Compute the tables, figures, tests and claims of this experiment from the stored scores
    #[arg(long, value_name = "FILE", conflicts_with = "markdown_path")]
    experiment: Option<String>,
    /// Also insert the findings of all results under DIR into this Markdown file, between `<!-- findings -->` and
    /// `<!-- /findings -->`
    #[arg(long = "splice", value_name = "FILE")]
    markdown_path: Option<PathBuf>,
}

pub fn run_command(args: Args, registry: &Registry) -> Result<()> {
    if let Some(name) = &args.experiment {
        let results = report_experiment(&args.directory, Experiment::find(name)?, registry)?;
        return print_text(&render_terminal_summary(&results));
    }

    if is_results_directory(&args.directory)? {
        if args.markdown_path.is_some() {
            bail!(
                "--splice requires a parent directory of results, but {} is the results directory of one experiment",
                args.directory.display()
            );
        }
        let results = report(&args.directory)?;
        return print_text(&render_terminal_summary(&results));
    }

    let collection = Collection::render_reports(&args.directory)?;
    write_index(&collection)?;
    if let Some(markdown_path) = &args.markdown_path {
        collection.splice(markdown_path)?;
    }
    Ok(())
}
