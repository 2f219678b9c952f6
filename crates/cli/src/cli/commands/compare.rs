//! `priolab compare`: prints the cells and the inputs that differ between two results directories.

use std::path::PathBuf;

use anyhow::{Result, bail};

use crate::cli::output::print_text;

#[derive(clap::Args)]
pub struct Args {
    /// The first results directory
    #[arg(value_name = "A")]
    first_directory: PathBuf,
    /// The second results directory
    #[arg(value_name = "B")]
    second_directory: PathBuf,
    /// Exit with status 1 if any score differs, or if a cell is in only one directory
    #[arg(long)]
    check: bool,
}

pub fn run_command(args: Args) -> Result<()> {
    let differences = priolab_runner::compare(&args.first_directory, &args.second_directory)?;
    print_text(&differences.to_string())?;
    if args.check && !differences.cells.is_empty() {
        bail!(
            "the scores of {} and {} differ",
            args.first_directory.display(),
            args.second_directory.display()
        );
    }
    Ok(())
}
