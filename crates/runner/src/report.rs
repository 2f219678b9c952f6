//! Writes the files that `priolab_report` renders from stored results.

mod collection;
mod publish;
mod reanalysis;
mod splice;

use std::path::Path;

use priolab_analysis::Results;
use priolab_report::OutputProfile;
use priolab_results::open_for_report;
use priolab_system::OutputDirectory;

pub use self::collection::Collection;
pub use self::publish::{PublishOptions, publish};
pub use self::reanalysis::report_experiment;
use crate::Error;

/// Renders the tables, figures and HTML page of `results_directory` again. It reads nothing outside that directory.
pub fn report(results_directory: &Path) -> Result<Results, Error> {
    let output_directory = open_for_report(results_directory)?;
    let results = Results::read(results_directory)?;
    write_report(&results, OutputProfile::Full, &output_directory)?;
    output_directory.commit()?;
    Ok(results)
}

/// Stages the rendered files in `output_directory`. The caller commits them.
pub(crate) fn write_report(
    results: &Results,
    profile: OutputProfile,
    output_directory: &OutputDirectory,
) -> Result<(), Error> {
    for file in priolab_report::render_report(results, profile)? {
        output_directory.write(&file.path, &file.bytes)?;
    }
    Ok(())
}
