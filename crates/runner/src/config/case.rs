//! A case: subjects, suites, versions and budgets that run together. See `docs/reference/experiments.md` for its keys.
//!
//! Cases are also serialized into `manifest.json`, so the serde names are part of the results format.

use std::collections::BTreeMap;

use priolab_model::{Budget, BudgetUnit, WHOLE_PLAN};
use priolab_subjects::FaultSet;
use priolab_techniques::Ties;
use priolab_techniques::engine::HistoryRules;
use serde::{Deserialize, Serialize};
use toml::Spanned;

use super::LabelledTechnique;
use super::budgets::deserialize_budgets;
use super::schema::Count;

/// A `[[cases]]` table, merged with the defaults at the top level of the file.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Case {
    pub name: Option<String>,
    #[serde(default)]
    pub protocol: Protocol,
    pub subjects: Vec<Spanned<String>>,
    /// The names of the suite plans.
    #[serde(rename = "suites", default = "default_plan_names")]
    pub plan_names: Vec<String>,
    pub suite_count: Option<Count>,
    #[serde(rename = "suite_pick", default)]
    pub suite_selection: SuiteSelection,
    #[serde(default = "default_budgets", deserialize_with = "deserialize_budgets")]
    pub budgets: Vec<Budget>,
    #[serde(rename = "budget_of", default)]
    pub budget_unit: BudgetUnit,
    #[serde(default)]
    pub faults: FaultSet,
    /// By subject, the test numbers that its fault file counts but its other files do not have.
    #[serde(default, skip_serializing_if = "BTreeMap::is_empty")]
    pub absent_tests: BTreeMap<String, Vec<usize>>,
    /// Standard deviations of the logarithm of simulated test times. If empty, the subject's times are used.
    #[serde(rename = "time_spread", default)]
    pub time_spreads: Vec<f64>,
    #[serde(rename = "time_pick", default)]
    pub time_sampling: TimeSampling,
    #[serde(default)]
    pub versions: VersionsConfig,
    /// The tie-breaking rule of each technique that does not set one.
    pub ties: Option<Ties>,
    #[serde(default)]
    pub history: HistoryRules,
    /// The criteria of each technique that uses coverage and does not set any.
    #[serde(rename = "coverage", default)]
    pub default_criteria: Vec<String>,
    /// The labels of techniques that do not run in this case.
    #[serde(rename = "without", default)]
    pub excluded_labels: Vec<String>,
    /// Parameter overrides by kind of technique. If it is not empty, only these kinds run in this case.
    #[serde(default)]
    pub parameters: BTreeMap<String, toml::Table>,
    /// Excludes the case from the joint test and from a sweep by likelihood.
    #[serde(default)]
    pub held_out: bool,
    /// The keys that are set in the `[[cases]]` table and not inherited, so that an error can point at the right line.
    #[serde(skip)]
    pub local_keys: Vec<String>,
}

fn default_plan_names() -> Vec<String> {
    vec![WHOLE_PLAN.to_owned()]
}

fn default_budgets() -> Vec<Budget> {
    vec![Budget::FULL]
}

impl Case {
    /// The TOML keys of the fields.
    pub const KEYS: &[&str] = &[
        "name",
        "protocol",
        "subjects",
        "suites",
        "suite_count",
        "suite_pick",
        "budgets",
        "budget_of",
        "faults",
        "absent_tests",
        "time_spread",
        "time_pick",
        "versions",
        "ties",
        "history",
        "coverage",
        "without",
        "parameters",
        "held_out",
    ];

    /// Whether `technique` runs in this case, given the data that it requires.
    pub fn includes_technique(&self, technique: &LabelledTechnique) -> bool {
        let includes_kind = self.parameters.is_empty() || self.parameters.contains_key(&technique.kind.name);
        includes_kind && !self.excluded_labels.contains(&technique.label)
    }

    /// Returns every combination of a suite plan and a time spread.
    pub fn list_suite_sources(&self) -> Vec<SuiteSource<'_>> {
        let mut time_spreads: Vec<Option<f64>> = self.time_spreads.iter().copied().map(Some).collect();
        if time_spreads.is_empty() {
            time_spreads.push(None);
        }

        let mut sources = Vec::new();
        for plan_name in &self.plan_names {
            for &time_spread in &time_spreads {
                sources.push(SuiteSource { plan_name, time_spread });
            }
        }
        sources
    }

    /// Returns the value of the summary's `suites` column for `source`.
    pub fn format_label(&self, source: SuiteSource) -> String {
        let label = match &self.name {
            Some(name) if self.plan_names.len() == 1 => name.clone(),
            Some(name) => format!("{name} {}", source.plan_name),
            None => source.plan_name.to_owned(),
        };
        match source.time_spread {
            Some(time_spread) => format!("{label} simulated-{time_spread}"),
            None => label,
        }
    }
}

/// The origin of a scenario's suites and of their test times.
#[derive(Clone, Copy)]
pub struct SuiteSource<'a> {
    pub plan_name: &'a str,
    /// `None` if the subject's times are used.
    pub time_spread: Option<f64>,
}

/// How the orders of a suite are paired with its versions.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Protocol {
    /// One session, with a new order, per version.
    #[default]
    Sessions,
    /// One order, which is scored against every version.
    OneOrder,
}

/// The rule that selects the `suite_count` replayed suites of a plan.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum SuiteSelection {
    #[default]
    First,
    Random,
}

/// Whether simulated test times are sampled once for all suites, or separately for each suite.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum TimeSampling {
    Once,
    #[default]
    PerSuite,
}

/// The `[versions]` table. Its defaults depend on the protocol and on the subject.
#[derive(Clone, Copy, Debug, Default, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct VersionsConfig {
    pub count: Option<Count>,
    #[serde(rename = "pick")]
    pub selection: Option<VersionSelection>,
    /// The number of draws on which claims are evaluated, if all suites share random versions.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub draws: Option<Count>,
}

/// The rule that selects the versions of a suite's sessions.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum VersionSelection {
    /// A separate random sample of the subject's versions for each suite.
    PerSuite,
    /// One random sample for all suites.
    Once,
    /// The subject's first versions, in order.
    First,
    /// One version that contains every detectable fault.
    AllFaults,
    /// One version per detectable fault, which contains only that fault.
    EachFault,
    /// Versions from the `uniform` generator, the same for all suites.
    Uniform,
    /// Each fault is introduced once, and remains until the technique detects it.
    FixedWhenFound,
}
