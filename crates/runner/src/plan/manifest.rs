//! Builds the manifest, which describes a run for the analysis and for readers of a results directory.

use priolab_model::{Nanos, Subject, to_seconds};
use priolab_results::{
    EXPERIMENT, FORMAT_VERSION, Manifest, MetricRecord, SamplingRecord, ScenarioRecord, SubjectRecord, TechniqueRecord,
    TimesRecord,
};
use priolab_system::hash_file;
use priolab_techniques::metrics::{Metric, Target};
use priolab_techniques::{FaultAccess, PlugIn, Recipe};
use serde_json::{Value, json};

use super::{ExecutionPlan, Scenario, VersionSampler};
use crate::config::{Design, LabelledTechnique, VersionSelection};
use crate::external::WORKING_DIRECTORY_PARAM;

/// `rerun_variants` are the variants of a sweep that are listed after the design's techniques.
pub fn build_manifest(plan: &ExecutionPlan, rerun_variants: &[&LabelledTechnique]) -> Manifest {
    let design = plan.design;
    let techniques: Vec<_> = design.techniques.iter().chain(rerun_variants.iter().copied()).collect();
    Manifest {
        format_version: FORMAT_VERSION,
        tool_version: env!("CARGO_PKG_VERSION").to_owned(),
        commit: Some(env!("PRIOLAB_COMMIT").to_owned()).filter(|commit| !commit.is_empty()),
        build: Some(crate::BUILD.to_owned()),
        origin: None,
        name: design.experiment.name.clone(),
        title: design.title.clone(),
        command: design.command.clone().unwrap_or_else(|| format_command_line(plan)),
        seed: design.seed,
        experiment: serialize_design(design, &techniques),
        subjects: build_subject_records(plan),
        scenarios: plan
            .scenarios
            .iter()
            .map(|scenario| build_scenario_record(design, scenario))
            .collect(),
        techniques: techniques.iter().copied().map(build_technique_record).collect(),
        metrics: design.metrics.iter().copied().map(build_metric_record).collect(),
        omissions: plan.omissions.clone(),
        solver_records: Vec::new(),
        claim_draws: Vec::new(),
        tuning: Vec::new(),
    }
}

/// Returns the shell command that repeats the run from within its results directory. It contains no local paths,
/// because the manifest is published.
fn format_command_line(plan: &ExecutionPlan) -> String {
    let mut command = format!("priolab run {EXPERIMENT}");
    if !plan.scenarios.iter().all(Scenario::is_synthetic) {
        command += " --data DATA_DIRECTORY";
    }
    command
}

/// Serializes the keys that determine the scores, including their defaults.
pub fn serialize_design(design: &Design, techniques: &[&LabelledTechnique]) -> Value {
    let techniques: Vec<Value> = techniques
        .iter()
        .map(|technique| serialize_technique(design, technique))
        .collect();
    let sweep = design
        .sweep
        .as_ref()
        .map(|sweep| json!({ "suite_count": sweep.suite_count, "draws": sweep.draw_count, "keep": sweep.rerun_count }));
    json!({
        "cases": design.cases,
        "techniques": techniques,
        "bands": design.bands,
        "joint": design.joint_test,
        "sweep": sweep,
    })
}

fn serialize_technique(design: &Design, technique: &LabelledTechnique) -> Value {
    // The working directory is a local path.
    let mut params = technique.params.clone();
    params.remove(WORKING_DIRECTORY_PARAM);
    let ties = technique.recipe.ties.or(design.cases[0].ties).unwrap_or_default();
    let mut json = json!({ "label": technique.label, "kind": technique.kind.name, "ties": ties, "parameters": params });
    if !technique.recipe.plug_ins.is_empty() {
        json["plug_in"] = describe_plug_ins(&technique.recipe);
    }
    json
}

/// Lists the declared revisions, and the hash of each source.
fn describe_plug_ins(recipe: &Recipe) -> Value {
    let mut revisions = Vec::new();
    for plug_in in &recipe.plug_ins {
        if let PlugIn::Revision(revision) = plug_in {
            revisions.push(revision);
        }
    }
    let source_hashes: Vec<_> = recipe.sources.iter().map(|path| hash_file(path).ok()).collect();
    json!({ "revisions": revisions, "source_hashes": source_hashes })
}

/// Returns one record per subject name, even if a subject was loaded both with its seeded faults and with its mutants.
fn build_subject_records(plan: &ExecutionPlan) -> Vec<SubjectRecord> {
    let mut records: Vec<SubjectRecord> = Vec::new();
    for subject in plan.subjects() {
        match records.iter_mut().find(|record| record.name == subject.name) {
            Some(record) => {
                merge_sorted_set(&mut record.provenance.inputs, &subject.provenance.inputs);
                merge_sorted_set(&mut record.provenance.notes, &subject.provenance.notes);
            }
            None => records.push(build_subject_record(subject)),
        }
    }
    records
}

fn merge_sorted_set<T: Clone + Ord>(items: &mut Vec<T>, additional_items: &[T]) {
    items.extend_from_slice(additional_items);
    items.sort();
    items.dedup();
}

fn build_subject_record(subject: &Subject) -> SubjectRecord {
    SubjectRecord {
        name: subject.name.clone(),
        test_count: subject.tests,
        fault_count: subject.faults.as_ref().map_or(0, |faults| faults.column_count()),
        requirements: subject
            .coverage
            .iter()
            .map(|(criterion, matrix)| (criterion.clone(), matrix.column_count()))
            .collect(),
        times: subject.times.as_deref().and_then(build_times_record),
        provenance: subject.provenance.clone(),
    }
}

/// Returns `None` if `times` is empty.
fn build_times_record(times: &[Nanos]) -> Option<TimesRecord> {
    let total = to_seconds(times.iter().sum());
    Some(TimesRecord {
        total,
        mean: total / times.len() as f64,
        longest: to_seconds(*times.iter().max()?),
        shortest: to_seconds(*times.iter().min()?),
    })
}

fn build_scenario_record(design: &Design, scenario: &Scenario) -> ScenarioRecord {
    let suite_count = scenario.suite_ids.len();
    let total_suite_size: usize = scenario
        .suite_ids
        .iter()
        .map(|&suite_id| scenario.suite_size(suite_id))
        .sum();
    ScenarioRecord {
        subject: scenario.subject.name.clone(),
        suites: scenario.label.clone(),
        case: scenario.case.name.clone(),
        plan: scenario.plan_name.to_owned(),
        suite_count,
        mean_suite_size: total_suite_size as f64 / suite_count as f64,
        session_count: scenario.session_count(),
        budgets: scenario.case.budgets.clone(),
        budget_of: scenario.budget_unit(),
        generated_versions: scenario
            .version_sampler
            .as_ref()
            .is_some_and(|sampler| sampler.is_generated),
        time_spread: scenario.time_spread,
        held_out: scenario.case.held_out,
        sampling: SamplingRecord {
            shares_random_versions: scenario
                .version_sampler
                .as_ref()
                .is_some_and(VersionSampler::shares_random_versions),
            extra_draws: scenario.draw_count() - 1,
            deterministic_techniques: design
                .techniques
                .iter()
                .filter(|technique| scenario.is_deterministic(technique))
                .map(|technique| technique.label.clone())
                .collect(),
        },
        optimal_is_upper_bound: design
            .metrics
            .iter()
            .all(|metric| scenario.is_optimal_upper_bound(metric)),
        is_history: scenario.is_history(),
        fixed_when_found: scenario.version_selection() == Some(VersionSelection::FixedWhenFound),
    }
}

pub fn build_technique_record(technique: &LabelledTechnique) -> TechniqueRecord {
    TechniqueRecord {
        label: technique.label.clone(),
        kind: technique.kind.name.clone(),
        description: format!(
            "{} ({})",
            technique.recipe.summary.unwrap_or(&technique.kind.summary),
            technique.kind.source
        ),
        fitted: technique.recipe.fitted,
        is_upper_bound: technique.recipe.fault_access == FaultAccess::Faults,
        tuned_on: technique.recipe.tuned_on.iter().map(|&name| name.to_owned()).collect(),
    }
}

pub fn build_metric_record(metric: &Metric) -> MetricRecord {
    MetricRecord {
        name: metric.name.to_owned(),
        title: metric.title.to_owned(),
        higher_is_better: metric.higher_is_better,
        min: metric.min,
        max: metric.max,
        ignores_faults: metric.target != Target::Faults,
        digits: metric.digits,
    }
}
