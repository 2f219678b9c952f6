//! Reconstructs the inputs of a run from its results directory.

use std::path::{Path, PathBuf};

use priolab_results::{EXPERIMENT, Manifest, StoredScores, read_data_directories, read_manifest_json};
use priolab_techniques::Registry;
use priolab_techniques::metrics::Metric;

use crate::external::python;
use crate::{Data, Design, Error, Experiment, Overrides};

impl Design {
    /// Parses the `experiment.toml` of a results directory, which includes the seed and the other overrides of its run.
    pub fn from_results(results_directory: &Path, registry: &Registry) -> Result<Self, Error> {
        let format_version = read_manifest_json(results_directory)?["format_version"].clone();
        let path = results_directory.join(EXPERIMENT);
        if !path.exists() {
            let reason =
                format!("it has no {EXPERIMENT}, which results have since format 3; its format is {format_version}");
            return Err(Error::Incomplete(results_directory.into(), reason));
        }
        let registry = extend_registry(registry, &StoredScores::open(results_directory)?.plan().manifest);
        Ok(Self::new(Experiment::read(&path)?, &registry, &Overrides::default())?)
    }
}

/// Adds stubs for the Python techniques and metrics in `manifest`, so that the design of the run is valid.
pub(crate) fn extend_registry(registry: &Registry, manifest: &Manifest) -> Registry {
    let mut registry = registry.clone().with(python::create_stored_entry());
    for record in &manifest.metrics {
        if registry.find_metric(&record.name).is_err() {
            registry = registry.with_metric(Metric {
                higher_is_better: record.higher_is_better,
                ..Metric::custom(&record.name, |_| None)
            });
        }
    }
    registry
}

impl Data {
    /// Returns the data directories of the run that wrote `results_directory`.
    ///
    /// There are none if the run used synthetic or in-memory subjects, or if the directory is a published copy.
    pub fn from_results(results_directory: &Path) -> Result<Self, Error> {
        let directories: Vec<PathBuf> = read_data_directories(results_directory)?;
        Ok(Self {
            directories,
            ..Self::default()
        })
    }
}
