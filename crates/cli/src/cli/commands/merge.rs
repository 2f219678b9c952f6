//! `priolab merge`: combines the outputs of `priolab run --shard` into one results directory.

use std::path::PathBuf;

use anyhow::Result;
use priolab_runner::Data;
use priolab_techniques::Registry;

use crate::cli::output::print_results;
use crate::cli::progress::TerminalProgress;

#[derive(clap::Args)]
pub struct Args {
    /// The directories of all shards of one run, in any order
    #[arg(required = true, value_name = "DIR")]
    shard_directories: Vec<PathBuf>,
    /// The results directory
    #[arg(long = "out", value_name = "DIR")]
    output_directory: PathBuf,
    /// A directory of subjects, needed only by a sweep whose data has moved since the shards ran; can be repeated
    #[arg(long = "data", value_name = "DIR")]
    data_directories: Vec<PathBuf>,
}

pub fn run_command(args: Args, registry: &Registry) -> Result<()> {
    let data = Data {
        directories: args.data_directories,
        ..Data::default()
    };
    let results = priolab_runner::merge(
        &args.shard_directories,
        &args.output_directory,
        registry,
        data,
        &TerminalProgress::new("merge"),
    )?;
    print_results(&results, &args.output_directory)
}
