//! The rules that decide which replays a scenario needs. They use no data, so they also apply to stored scores.

use super::Scenario;
use crate::config::{Case, Design};

/// The properties of a scenario that determine its required replays.
#[derive(Clone, Copy)]
pub struct ScenarioOutline<'a> {
    pub case: &'a Case,
    pub subject_name: &'a str,
    pub label: &'a str,
    pub is_synthetic: bool,
    pub samples_versions_per_suite: bool,
}

impl<'a> ScenarioOutline<'a> {
    pub fn new(scenario: &'a Scenario) -> Self {
        Self {
            case: scenario.case,
            subject_name: &scenario.subject.name,
            label: &scenario.label,
            is_synthetic: scenario.is_synthetic(),
            samples_versions_per_suite: scenario.samples_versions_per_suite(),
        }
    }

    /// Whether the joint test applies: the scenario has published means of a real subject, which depend on an unknown
    /// sample of versions, and is not held out.
    pub fn supports_joint_test(self, design: &Design) -> bool {
        let published_means = &design.analysis_spec.report.published.means;
        let has_published_means = published_means.iter().any(|block| {
            block.suites.iter().any(|label| label == self.label) && block.rows.contains_key(self.subject_name)
        });
        has_published_means && self.samples_versions_per_suite && !self.case.held_out && !self.is_synthetic
    }

    /// A sweep by likelihood screens the scenarios of the joint test, and a sweep by error the real subjects of the
    /// first case.
    pub fn is_screened(self, design: &Design) -> bool {
        design.sweep.as_ref().is_some_and(|sweep| match sweep.draw_count {
            Some(_) => self.supports_joint_test(design),
            None => std::ptr::eq(self.case, &design.cases[0]) && !self.is_synthetic,
        })
    }
}
