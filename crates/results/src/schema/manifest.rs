//! `manifest.json`: the description of a run, its subjects, and which inputs were generated.

use priolab_model::{Budget, BudgetUnit, Provenance, SIMULATED_PREFIX};
use serde::{Deserialize, Serialize};

/// The description of a run. It contains no timestamp and no absolute path, so that runs are byte-reproducible.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Manifest {
    /// The version of the results directory's format.
    pub format_version: u32,
    /// The version of priolab that ran the experiment.
    pub tool_version: String,
    /// The Git commit of priolab. `None` before format 3, and if priolab was not built in a checkout.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub commit: Option<String>,
    /// The hash of priolab's source code. `None` before format 3.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub build: Option<String>,
    /// In a published copy, a hash of the data location, by which `publish` detects an update of the same project.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub origin: Option<String>,
    /// The built-in name, or the experiment file's stem.
    pub name: String,
    /// The title of the report.
    pub title: String,
    /// The command line that repeats the run.
    pub command: String,
    /// The root seed of all random draws.
    pub seed: u64,
    /// The experiment configuration with its defaults resolved.
    pub experiment: serde_json::Value,
    /// The subjects that ran.
    pub subjects: Vec<SubjectRecord>,
    /// One record per subject and plan.
    #[serde(rename = "settings")]
    pub scenarios: Vec<ScenarioRecord>,
    /// The techniques, in declaration order.
    pub techniques: Vec<TechniqueRecord>,
    /// The metrics. The first is the primary metric.
    pub metrics: Vec<MetricRecord>,
    /// One message, with a hint, per subject or technique that was skipped.
    pub omissions: Vec<String>,
    /// Solver statistics. Empty unless a technique solves an integer program.
    #[serde(rename = "proofs")]
    pub solver_records: Vec<SolverRecord>,
    /// The results of the claims that are evaluated over several draws of versions.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub claim_draws: Vec<ClaimDrawsRecord>,
    /// The parameters of each tuned technique on each subject.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub tuning: Vec<TuningRecord>,
}

/// The grid point that a tuned technique uses on one subject.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct TuningRecord {
    /// The label of the tuned technique.
    pub technique: String,
    /// The subject on which the technique is scored.
    pub subject: String,
    /// The label of the chosen point.
    pub candidate: String,
    /// The grid values of that point, such as `alpha = 0.1, beta = 2`.
    pub parameters: String,
    /// The subjects whose scores determined the chosen point.
    pub tuning_subjects: Vec<String>,
    /// The point's mean of the primary metric on `tuning_subjects`.
    pub tuning_mean: Option<f64>,
}

impl Manifest {
    /// Finds the scenario with the given `subject` and `suites` labels.
    pub fn find_scenario(&self, subject: &str, suites: &str) -> Option<&ScenarioRecord> {
        self.scenarios
            .iter()
            .find(|scenario| scenario.subject == subject && scenario.suites == suites)
    }

    /// Finds a metric by name.
    pub fn find_metric(&self, name: &str) -> Option<&MetricRecord> {
        self.metrics.iter().find(|metric| metric.name == name)
    }
}

/// The size and provenance of one subject.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct SubjectRecord {
    /// The value of the `subject` column.
    pub name: String,
    /// The size of the test pool.
    #[serde(rename = "tests")]
    pub test_count: usize,
    /// The number of faults or mutants.
    #[serde(rename = "faults")]
    pub fault_count: usize,
    /// The number of requirements of each coverage criterion that was loaded.
    pub requirements: Vec<(String, usize)>,
    /// Statistics of the test durations, if they were loaded.
    pub times: Option<TimesRecord>,
    /// The input files, and what was generated or substituted.
    pub provenance: Provenance,
}

impl SubjectRecord {
    /// Whether `name` refers to this subject. A synthetic subject also matches the name of the subject that it models.
    pub fn is_named(&self, name: &str) -> bool {
        self.name == name || (self.provenance.simulated && self.name.strip_prefix(SIMULATED_PREFIX) == Some(name))
    }
}

/// Statistics of a test pool's durations, in seconds.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct TimesRecord {
    /// The sum over all tests.
    pub total: f64,
    /// The mean duration of a test.
    pub mean: f64,
    /// The maximum duration of a test.
    pub longest: f64,
    /// The minimum duration of a test.
    pub shortest: f64,
}

/// A scenario: one subject with one value of the `suites` column.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct ScenarioRecord {
    /// The subject's name.
    pub subject: String,
    /// The value of the `suites` column: the plan's name, unless the case has a name or simulates durations.
    pub suites: String,
    /// The name of the experiment's `[[cases]]` entry, if it has one.
    pub case: Option<String>,
    /// The plan that the suites come from.
    pub plan: String,
    /// The number of suites replayed.
    pub suite_count: usize,
    /// The mean number of tests in a suite.
    pub mean_suite_size: f64,
    /// The number of sessions, versions or builds per suite.
    #[serde(rename = "sessions")]
    pub session_count: usize,
    /// The budgets, in declaration order.
    pub budgets: Vec<Budget>,
    /// Whether the budgets are percentages of the test count or of the total duration.
    pub budget_of: BudgetUnit,
    /// Whether the versions were generated, because the subject has none or the experiment requests it.
    pub generated_versions: bool,
    /// The standard deviation of the logarithm of the times, when they are simulated.
    pub time_spread: Option<f64>,
    /// Whether the subject is a CI history. Its sessions are then builds, and its suites are repetitions.
    #[serde(default)]
    #[serde(rename = "history")]
    pub is_history: bool,
    /// Whether faults persist until detected, so that the scored sessions differ between techniques.
    #[serde(default)]
    pub fixed_when_found: bool,
    /// Whether the case is excluded from sweeps and the joint test.
    #[serde(default)]
    pub held_out: bool,
    /// The scenario's sources of randomness.
    #[serde(default, skip_serializing_if = "SamplingRecord::is_empty")]
    pub sampling: SamplingRecord,
    /// Whether no order can score better than that of `optimal` on any metric of the run.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub optimal_is_upper_bound: bool,
}

/// The sources of randomness in a scenario, which determine its sampling units.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default)]
pub struct SamplingRecord {
    /// Whether all suites share one random draw of versions.
    pub shares_random_versions: bool,
    /// The number of additional shared draws, used only by claims. In each suite, their scores follow the first draw's.
    pub extra_draws: usize,
    /// The labels of the techniques whose scores on a given suite do not depend on that suite's seed.
    pub deterministic_techniques: Vec<String>,
}

impl SamplingRecord {
    /// The number of draws of versions that each suite is scored on.
    pub fn draw_count(&self) -> usize {
        self.extra_draws + 1
    }

    fn is_empty(&self) -> bool {
        *self == Self::default()
    }
}

/// The result of one claim, under one variant and metric, over all draws of versions.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct ClaimDrawsRecord {
    /// The claim's index among the experiment's claims.
    pub claim: usize,
    /// The variant's name. Empty if the experiment declares none.
    pub variant: String,
    /// The metric's name.
    pub metric: String,
    /// The number of draws.
    pub draws: usize,
    /// The number of draws in which the claim holds.
    pub holding: usize,
    /// `holds`, `holds in part`, `fails` or `inconclusive`.
    pub result: String,
}

impl ScenarioRecord {
    /// Whether the mean of the technique `label` depends on no random draw.
    pub fn has_exact_mean(&self, label: &str) -> bool {
        self.plan == priolab_model::WHOLE_PLAN
            && !self.is_history
            && !self.sampling.shares_random_versions
            && self
                .sampling
                .deterministic_techniques
                .iter()
                .any(|technique| technique == label)
    }
    /// Whether `name` is the label or the case's name. The plan's name is used if the case has none.
    pub fn is_named(&self, name: &str) -> bool {
        self.suites == name || self.case.as_ref().unwrap_or(&self.plan) == name
    }
}

/// One technique of the run.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct TechniqueRecord {
    /// The value of the `technique` column.
    pub label: String,
    /// The name of the technique's implementation in the registry.
    pub kind: String,
    /// A one-line description, with a citation.
    pub description: String,
    /// Whether the technique's parameters were fitted to published values.
    pub fitted: bool,
    /// Whether the technique reads the fault matrix, which makes it an upper bound that is excluded from rankings.
    #[serde(rename = "sees_faults")]
    pub is_upper_bound: bool,
    /// The names of the subjects on which the technique's constants were tuned.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub tuned_on: Vec<String>,
}

/// One metric of the run.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct MetricRecord {
    /// The value of the `metric` column.
    pub name: String,
    /// The axis title.
    pub title: String,
    /// False for a cost, such as the time to the first failure.
    pub higher_is_better: bool,
    /// The lowest possible score, if there is one.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub min: Option<f64>,
    /// The highest possible score, if there is one.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub max: Option<f64>,
    /// Whether the metric measures coverage, and therefore depends on no version.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub ignores_faults: bool,
    /// The number of decimals in tables.
    pub digits: usize,
}

/// Solver statistics for the integer programs of one cell.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct SolverRecord {
    /// The subject's name.
    pub subject: String,
    /// The scenario's label.
    pub suites: String,
    /// The cell's budget.
    pub budget: Budget,
    /// The technique's label.
    pub technique: String,
    /// The number of integer programs solved.
    pub instances: usize,
    /// The number of solutions that are proven optimal.
    pub proven: usize,
    /// The maximum relative gap between a solution and its upper bound; 0 if all are proven optimal.
    pub largest_gap: f64,
}
