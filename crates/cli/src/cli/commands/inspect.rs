//! `priolab inspect`: shows how subjects are loaded, so that users can check their data before a run.

mod details;
mod layout;
mod missing_data;
mod overview;

use std::path::{Path, is_separator};

use anyhow::Result;
use priolab_subjects::{Library, LoadOptions, SubjectContents};

use self::details::print_details;
use self::overview::print_overview;
use crate::cli::data_args::DataArgs;

const SYNTHETIC_SUBJECTS_NOTE: &str = "Synthetic subjects are generated from a seed, and are not real programs. \
    `make data` downloads SIR's subjects, and --data selects another directory.\n";

#[derive(clap::Args)]
pub struct Args {
    /// The name or path of a subject to load completely and describe [default: one line per subject]
    subject: Option<String>,
    #[command(flatten)]
    data: DataArgs,
}

pub fn run_command(args: Args) -> Result<()> {
    // An invalid data directory is an error only if the subject is not given as a path.
    let library = args.data.to_data().open_library(None, None);
    let Some(subject) = args.subject else {
        return print_overview(&library?);
    };

    let is_path = subject.contains(is_separator) || Path::new(&subject).exists();
    if !is_path {
        return print_details(&library?, &subject);
    }

    // A real subject of this name takes precedence over the path.
    if let Ok(library) = library
        && library.contains(&subject)
        && !library.is_simulated()
    {
        return print_details(&library, &subject);
    }

    let library = Library::open(&[subject.into()], args.data.format)?;
    match library.names().as_slice() {
        [name] => print_details(&library, name),
        _ => print_overview(&library),
    }
}

/// The options that load a subject's times and all its coverage criteria, but no plans.
fn build_load_options(contents: &SubjectContents) -> LoadOptions {
    LoadOptions {
        criteria: contents.criteria.clone(),
        times: true,
        ..LoadOptions::default()
    }
}
