//! The last stage of a run or a merge: writes the results directory from the stored scores.

use std::path::PathBuf;

use priolab_analysis::Results;
use priolab_analysis::spec::AnalysisSpec;
use priolab_report::OutputProfile;
use priolab_results::{
    EXPERIMENT, PartitionPlan, ScoreIndex, ScoreStore, choose_parameters, write_data_directories, write_scores,
};
use priolab_system::OutputDirectory;
use serde::{Deserialize, Serialize};

use crate::config::DesignSource;
use crate::paths::{to_absolute_path, to_relative_path};
use crate::report::write_report;
use crate::tables::{compute_analysis_key, update_tables};
use crate::{Data, Design, Error};

/// The inputs of a run, with absolute paths. A shard records them for the merge, which may run in another directory.
#[derive(Serialize, Deserialize)]
pub struct RunInputs {
    pub source: DesignSource,
    pub data_directories: Vec<PathBuf>,
}

impl RunInputs {
    pub fn new(design: &Design, data: &Data) -> Self {
        let data_directories = data.resolve_directories(design.data_directory.as_deref());
        let format = data.format.or(design.format);
        Self {
            source: DesignSource::new(design, format.map(|format| format.to_string())),
            data_directories: data_directories.iter().map(|path| to_absolute_path(path)).collect(),
        }
    }
}

/// Analyzes the scores in `store`, writes them with the results and their report, and commits `output_directory`.
///
/// `previous_key` is as for [`update_tables`].
pub fn write_results(
    partition: &mut PartitionPlan,
    store: &ScoreStore,
    analysis_spec: &AnalysisSpec,
    inputs: &RunInputs,
    previous_key: Option<&str>,
    output_directory: OutputDirectory,
) -> Result<Results, Error> {
    choose_parameters(partition, store)?;

    let output_path = output_directory.path();
    let experiment_text = inputs.source.render_file(&partition.manifest, output_path);
    output_directory.write(EXPERIMENT, experiment_text.as_bytes())?;
    let data_paths = inputs
        .data_directories
        .iter()
        .map(|path| to_relative_path(path, output_path));
    write_data_directories(&output_directory, data_paths.collect())?;

    // The scores are written before the analysis, so that it reads each cell from one file.
    write_scores(partition, store, &output_directory)?;
    let index = ScoreIndex {
        run: partition.clone(),
        selection: None,
        analysis_key: compute_analysis_key(partition, analysis_spec),
    };
    index.write(&output_directory)?;

    let results = update_tables(partition, store, analysis_spec, previous_key, &output_directory)?;
    let (report_status, results_status) = rayon::join(
        || write_report(&results, OutputProfile::Full, &output_directory),
        || results.write(&output_directory),
    );
    results_status?;
    report_status?;

    output_directory.commit()?;
    Ok(results)
}
