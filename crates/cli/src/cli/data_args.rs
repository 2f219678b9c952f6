//! The options that locate subjects, which `run` and `inspect` share.

use std::path::PathBuf;

use priolab_runner::Data;
use priolab_subjects::Format;

#[derive(clap::Args)]
pub struct DataArgs {
    /// A directory of subjects; can be repeated [default: $SIR_DATA, else data/sir]
    #[arg(long = "data", value_name = "DIR")]
    directories: Vec<PathBuf>,
    /// The format of ambiguous input files; see `priolab list formats`
    #[arg(long)]
    pub format: Option<Format>,
}

impl DataArgs {
    pub fn to_data(&self) -> Data {
        Data {
            directories: self.directories.clone(),
            format: self.format,
            ..Data::default()
        }
    }
}
