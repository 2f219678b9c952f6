//! Builds `Results` from given means, with the analysis code of a real run. The report's tests use it too.

use priolab_analysis::Results;
use priolab_analysis::comparisons::{ComparisonPlan, compare_across_subjects, summarize_group};
use priolab_analysis::spec::{AnalysisSpec, DeclaredNames, ReportSpec, StatisticsSpec};
use priolab_analysis::summary::ScoreSummary;
use priolab_model::{Budget, BudgetUnit, Provenance};
use priolab_results::{
    FORMAT_VERSION, Group, Manifest, MetricRecord, ScenarioRecord, Scores, SubjectRecord, TechniqueRecord,
};

const SUITE_COUNT: usize = 20;

/// An experiment whose scores are given by the test instead of computed by a replay.
#[derive(Clone)]
pub struct TestExperiment {
    pub names: DeclaredNames,
    pub report_spec: ReportSpec,
    pub statistics: StatisticsSpec,
}

pub fn to_strings(names: &[&str]) -> Vec<String> {
    names.iter().map(|&name| name.to_owned()).collect()
}

pub fn to_budget(percent: f64) -> Budget {
    percent.try_into().unwrap()
}

impl TestExperiment {
    /// Creates an experiment with the suites `plan` and the metric `score`. `report_toml` is its report specification.
    pub fn new(subjects: &[&str], budgets: &[f64], techniques: &[&str], report_toml: &str) -> Self {
        let names = DeclaredNames {
            subjects: to_strings(subjects),
            suites: to_strings(&["plan"]),
            budgets: budgets.iter().copied().map(to_budget).collect(),
            techniques: to_strings(techniques),
            metrics: to_strings(&["score"]),
            ..DeclaredNames::default()
        };
        Self {
            names,
            report_spec: toml::from_str(report_toml).unwrap(),
            statistics: StatisticsSpec::default(),
        }
    }

    /// Scores are evenly spaced within 1 of `get_mean(group, technique)`. A mean of NaN omits the cell.
    pub fn run(&self, get_mean: impl Fn(&Group, &str) -> f64) -> Results {
        self.run_with_spread(|group, technique| (get_mean(group, technique), 1.0))
    }

    /// Scores are evenly spaced in `mean ± spread`, where `get_distribution` returns `(mean, spread)`.
    pub fn run_with_spread(&self, get_distribution: impl Fn(&Group, &str) -> (f64, f64)) -> Results {
        let manifest = self.create_manifest();
        let spec = AnalysisSpec {
            statistics: self.statistics.clone(),
            report: self.report_spec.clone(),
        };
        let plan = ComparisonPlan::new(&manifest, &spec);

        let mut summary = Vec::new();
        let mut comparisons = Vec::new();
        for scenario in &manifest.scenarios {
            for &budget in &scenario.budgets {
                let group = Group {
                    subject: scenario.subject.clone(),
                    suites: scenario.suites.clone(),
                    budget,
                };
                let scores = self.generate_scores(|technique| get_distribution(&group, technique));
                let (group_cells, group_comparisons) = summarize_group(&group, &scores, &plan).unwrap();
                summary.extend(group_cells);
                comparisons.extend(group_comparisons);
            }
        }
        comparisons.extend(compare_across_subjects(&summary, &plan));

        Results {
            manifest,
            spec,
            summary,
            comparisons,
            screening: Vec::new(),
            joint: Vec::new(),
            blocks: Vec::new(),
            overall_cells: Vec::new(),
            timings: Vec::new(),
            bands: Vec::new(),
        }
    }

    /// Generates the scores of one group, for every metric and technique.
    fn generate_scores(&self, get_distribution: impl Fn(&str) -> (f64, f64)) -> Vec<ScoreSummary> {
        let mut summaries = Vec::new();
        for metric in &self.names.metrics {
            for (technique_index, technique) in self.names.techniques.iter().enumerate() {
                let (mean, spread) = get_distribution(technique);
                // Each technique has a different rotation of the values, so that paired differences are not constant.
                let values = Vec::from_fn(SUITE_COUNT, |suite| {
                    let fraction = ((suite + 7 * technique_index) % SUITE_COUNT) as f64 / (SUITE_COUNT - 1) as f64;
                    mean + spread * (2.0 * fraction - 1.0)
                });
                summaries.extend(ScoreSummary::from_scores(Scores {
                    technique: technique.clone(),
                    metric: metric.clone(),
                    per_suite: 1,
                    values,
                }));
            }
        }
        summaries
    }

    fn create_manifest(&self) -> Manifest {
        let names = &self.names;
        let mut scenarios = Vec::new();
        for subject in &names.subjects {
            for suites in &names.suites {
                scenarios.push(create_scenario(subject, suites, &names.budgets));
            }
        }
        Manifest {
            format_version: FORMAT_VERSION,
            tool_version: "0".into(),
            commit: None,
            build: None,
            origin: None,
            name: "study".into(),
            title: "A study".into(),
            command: "priolab run study.toml".into(),
            seed: 7,
            experiment: serde_json::Value::Null,
            subjects: names.subjects.iter().map(|name| create_subject(name)).collect(),
            scenarios,
            techniques: names.techniques.iter().map(|label| create_technique(label)).collect(),
            metrics: names.metrics.iter().map(|name| create_metric(name)).collect(),
            omissions: Vec::new(),
            solver_records: Vec::new(),
            claim_draws: Vec::new(),
            tuning: Vec::new(),
        }
    }
}

/// A subject whose name starts with `sim-` is synthetic.
fn create_subject(name: &str) -> SubjectRecord {
    let provenance = Provenance {
        simulated: name.starts_with("sim-"),
        ..Provenance::default()
    };
    SubjectRecord {
        name: name.into(),
        test_count: 100,
        fault_count: 5,
        requirements: Vec::new(),
        times: None,
        provenance,
    }
}

fn create_scenario(subject: &str, suites: &str, budgets: &[Budget]) -> ScenarioRecord {
    let (plan, spread) = suites.split_once(" simulated-").unwrap_or((suites, ""));
    ScenarioRecord {
        subject: subject.into(),
        suites: suites.into(),
        case: None,
        plan: plan.into(),
        suite_count: SUITE_COUNT,
        mean_suite_size: 10.0,
        session_count: 1,
        budgets: budgets.to_vec(),
        budget_of: BudgetUnit::Tests,
        generated_versions: false,
        time_spread: spread.parse().ok(),
        is_history: false,
        fixed_when_found: false,
        held_out: false,
        sampling: Default::default(),
        optimal_is_upper_bound: false,
    }
}

/// A label with `-fit` is a fitted variant, and `optimal` is an upper bound.
fn create_technique(label: &str) -> TechniqueRecord {
    TechniqueRecord {
        label: label.into(),
        kind: label.into(),
        description: label.into(),
        fitted: label.contains("-fit"),
        is_upper_bound: label == "optimal",
        tuned_on: Vec::new(),
    }
}

fn create_metric(name: &str) -> MetricRecord {
    MetricRecord {
        name: name.into(),
        title: name.into(),
        higher_is_better: true,
        digits: 2,
        min: None,
        max: None,
        ignores_faults: false,
    }
}
