//! Plans the replays of a run: loads the subjects of a [`Design`] into an [`ExecutionPlan`], and divides that into the
//! parts of a `PartitionPlan`. Nothing is replayed or written here.

mod builder;
mod data;
mod keys;
mod loading;
mod manifest;
mod outline;
mod partition;
mod requirements;
mod scenario;
mod selection;
mod training;
mod tuning;
mod unused_keys;
mod versions;

use std::collections::HashSet;

use priolab_model::Subject;
use priolab_results::Purpose;

pub use self::builder::build_execution_plan;
pub use self::data::Data;
use self::outline::ScenarioOutline;
pub use self::partition::{add_reruns, build_partition_plan};
pub use self::requirements::{resolve_criteria, select_coverage, select_release_coverage};
pub use self::scenario::Scenario;
pub use self::selection::StoredSelection;
pub use self::versions::VersionSampler;
use crate::config::{Design, LabelledTechnique};

/// A design with its subjects loaded, restricted to the scenarios whose required data is present.
pub struct ExecutionPlan<'a> {
    pub design: &'a Design,

    pub scenarios: Vec<Scenario<'a>>,
    /// One message, with a hint, for each part of the design that is omitted because data is missing.
    pub omissions: Vec<String>,
}

/// The number of suites and passes that are replayed in a scenario for one [`Purpose`].
pub struct SampleSize {
    /// The number of suites in each pass.
    pub suite_count: usize,
    /// The number of passes: one per draw, which is a sample of versions that all suites share.
    pub pass_count: usize,
}

impl<'a> ExecutionPlan<'a> {
    /// The subjects that are replayed or trained on. A subject occurs once for each set of options it was loaded with.
    pub fn subjects(&self) -> impl Iterator<Item = &Subject> {
        let replayed_subjects = self.scenarios.iter().map(|scenario| &scenario.subject);
        let training_subjects = self.scenarios.iter().flat_map(|scenario| &scenario.training_subjects);
        let mut seen_addresses = HashSet::new();
        replayed_subjects
            .chain(training_subjects)
            .map(|subject| &**subject)
            .filter(move |&subject| seen_addresses.insert(std::ptr::from_ref(subject)))
    }

    pub fn has_synthetic_subject(&self) -> bool {
        self.scenarios.iter().any(Scenario::is_synthetic)
    }

    pub fn supports_joint_test(&self, scenario: &Scenario) -> bool {
        ScenarioOutline::new(scenario).supports_joint_test(self.design)
    }

    /// Returns the variants that the sweep screens on `scenario`.
    pub fn select_screened_variants(&self, scenario: &Scenario) -> Vec<&'a LabelledTechnique> {
        if ScenarioOutline::new(scenario).is_screened(self.design) {
            scenario.select_runnable(self.design.sweep_variants())
        } else {
            Vec::new()
        }
    }

    /// Returns the techniques for which `[bands]` computes a band on `scenario`.
    pub fn select_band_techniques(&self, scenario: &Scenario) -> Vec<&'a LabelledTechnique> {
        match &self.design.bands {
            Some(bands) if scenario.samples_versions_per_suite() => {
                let techniques = self.design.techniques.iter();
                scenario.select_runnable(techniques.filter(|technique| bands.techniques.contains(&technique.label)))
            }
            _ => Vec::new(),
        }
    }

    pub fn get_sample_size(&self, purpose: Purpose, scenario: &Scenario) -> SampleSize {
        let design = self.design;
        let configured_size = match purpose {
            Purpose::Summary => None,
            Purpose::Screening | Purpose::JointScreening => design
                .sweep
                .as_ref()
                .map(|sweep| (sweep.suite_count, sweep.draw_count.unwrap_or(1))),
            Purpose::Bands => design
                .bands
                .as_ref()
                .map(|bands| (bands.suite_count.get(), bands.draw_count)),
            Purpose::Joint => design
                .joint_test
                .as_ref()
                .map(|test| (test.suite_count.get(), test.draw_count)),
        };
        let (max_suite_count, pass_count) = configured_size.unwrap_or((usize::MAX, 1));
        SampleSize {
            suite_count: max_suite_count.min(scenario.suite_ids.len()),
            pass_count,
        }
    }
}
