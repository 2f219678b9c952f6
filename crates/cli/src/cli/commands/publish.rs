//! `priolab publish`: copies results to a directory for publication.

use std::path::PathBuf;

use anyhow::Result;
use priolab_runner::results::INDEX;
use priolab_runner::{PublishOptions, publish};

use crate::cli::output::print_text;

#[derive(clap::Args)]
pub struct Args {
    /// The results directories; each copy keeps its directory name
    #[arg(required = true, value_name = "DIR")]
    results_directories: Vec<PathBuf>,
    /// The destination directory
    #[arg(long = "to", value_name = "DIR")]
    destination: PathBuf,
    /// Also insert the findings into this Markdown file, as `priolab report` does
    #[arg(long = "splice", value_name = "FILE")]
    markdown_path: Option<PathBuf>,
    /// Also copy the stored scores, for `priolab report --experiment`
    #[arg(long)]
    scores: bool,
    /// Keep the arguments of `command` techniques, which can hold secrets
    #[arg(long)]
    arguments: bool,
    /// Replace a published copy even if it has other data, techniques or scores
    #[arg(long)]
    replace: bool,
}

pub fn run_command(args: Args) -> Result<()> {
    let options = PublishOptions {
        scores: args.scores,
        arguments: args.arguments,
        replace: args.replace,
        markdown_path: args.markdown_path,
    };
    for published_directory in publish(&args.results_directories, &args.destination, &options)? {
        print_text(&format!("Published {}\n", published_directory.display()))?;
    }

    print_text(&format!("Index: {}\n", args.destination.join(INDEX).display()))
}
