//! `priolab export`: prints the stored scores of a results directory as CSV.

use std::io::{BufWriter, ErrorKind};
use std::path::PathBuf;

use anyhow::Result;
use priolab_runner::results::{Error, StoredScores, export_scores};

#[derive(clap::Args)]
pub struct Args {
    /// A results directory
    #[arg(value_name = "DIR")]
    directory: PathBuf,
}

pub fn run_command(args: Args) -> Result<()> {
    let scores = StoredScores::open(&args.directory)?;
    let output = BufWriter::with_capacity(1 << 16, std::io::stdout());
    match export_scores(&scores, output) {
        Err(Error::Export(error)) if error.kind() == ErrorKind::BrokenPipe => Ok(()),
        result => Ok(result?),
    }
}
