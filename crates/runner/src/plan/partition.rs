//! Divides an execution plan into batches, and batches into parts.
//!
//! A *batch* is a list of techniques on one scenario, for one [`Purpose`]. Its *units* are suites for the summary, and
//! draws of versions otherwise. A *part* is a range of a batch's units, and is replayed and stored as a whole.
//!
//! The partition depends only on the execution plan, and never on the number of threads or shards, so that all
//! processes agree on it.

use priolab_results::{
    Batch, BatchRole, Exports, HistoryNames, PartitionPlan, Purpose, ScreeningRow, collect_distinct,
};

use super::keys::KeyBuilder;
use super::manifest::build_manifest;
use super::tuning::plan_tuning;
use super::{ExecutionPlan, Scenario};
use crate::config::{Design, LabelledTechnique, list_requests};

/// The maximum score count of a part, unless one technique on one unit already exceeds it.
const MAX_SCORES_PER_PART: usize = 1 << 20;
/// The approximate part count of a long run, so that an interruption loses little work and shards are balanced.
const TARGET_PART_COUNT: usize = 256;
/// The minimum work per part for fast techniques, about 0.1 s. Storing smaller parts would slow down a short run.
const MIN_WORK_PER_FAST_PART: usize = 50_000_000;

/// Techniques to replay on one scenario for one purpose, before they are split into batches.
struct Workload<'a> {
    purpose: Purpose,
    role: BatchRole,
    scenario_index: usize,
    techniques: Vec<&'a LabelledTechnique>,
}

/// Partitions `plan`. The reruns of a sweep are not known yet; [`add_reruns`] adds them after screening.
pub fn build_partition_plan(plan: &ExecutionPlan, mut exports: Exports) -> PartitionPlan {
    let design = plan.design;
    exports.timings |= design.analysis_spec.report.requires_timings();
    let screening_purpose = get_screening_purpose(design);

    let mut workloads = Vec::new();
    for (scenario_index, scenario) in plan.scenarios.iter().enumerate() {
        workloads.push(Workload::new(
            screening_purpose,
            scenario_index,
            plan.select_screened_variants(scenario),
        ));
        workloads.extend(list_full_workloads(
            plan,
            scenario_index,
            scenario.select_runnable(&design.techniques),
        ));
        workloads.push(Workload::new(
            Purpose::Bands,
            scenario_index,
            plan.select_band_techniques(scenario),
        ));
    }

    PartitionPlan {
        manifest: build_manifest(plan, &[]),
        exports,
        history_names: plan
            .scenarios
            .iter()
            .map(|scenario| collect_history_names(scenario, exports))
            .collect(),
        sweep_variants: list_sweep_variants(design),
        rerun_count: design.sweep.as_ref().map_or(0, |sweep| sweep.rerun_count),
        batches: build_batches(plan, &workloads, exports),
        requests: list_requests(design),
        overrides: serde_json::json!(design.overrides),
        per_suite_scenarios: (0..plan.scenarios.len())
            .filter(|&index| plan.scenarios[index].samples_versions_per_suite())
            .collect(),
    }
}

pub fn get_screening_purpose(design: &Design) -> Purpose {
    match &design.sweep {
        Some(sweep) if sweep.draw_count.is_some() => Purpose::JointScreening,
        _ => Purpose::Screening,
    }
}

/// Returns the label and the grid values of each variant.
pub fn list_sweep_variants(design: &Design) -> Vec<(String, Vec<(String, String)>)> {
    let variants = design.sweep_variants().iter();
    variants
        .map(|variant| (variant.label.clone(), variant.grid_values.clone()))
        .collect()
}

/// Returns the variants that `screening` selects for a rerun.
pub fn find_rerun_variants<'a>(design: &'a Design, screening: &[ScreeningRow]) -> Vec<&'a LabelledTechnique> {
    let labels = collect_distinct(screening.iter().filter(|row| row.rerun).map(|row| &row.technique));
    labels
        .into_iter()
        .filter_map(|label| design.all_techniques().find(|variant| variant.label == *label))
        .collect()
}

/// Appends batches for the variants that `screening` selects, so that they are replayed like any other technique.
pub fn add_reruns(plan: &ExecutionPlan, partition: &mut PartitionPlan, screening: &[ScreeningRow]) {
    let variants = find_rerun_variants(plan.design, screening);

    let mut workloads = Vec::new();
    for (scenario_index, scenario) in plan.scenarios.iter().enumerate() {
        let runnable_variants = scenario.select_runnable(variants.iter().copied());
        workloads.extend(list_full_workloads(plan, scenario_index, runnable_variants));
    }
    partition
        .batches
        .extend(build_batches(plan, &workloads, partition.exports));
    partition.manifest = build_manifest(plan, &variants);
}

/// Returns the workloads for the summary, followed by that for the joint test if it applies to the scenario.
fn list_full_workloads<'a>(
    plan: &ExecutionPlan,
    scenario_index: usize,
    mut techniques: Vec<&'a LabelledTechnique>,
) -> Vec<Workload<'a>> {
    let scenario = &plan.scenarios[scenario_index];
    let create_workload = |role, techniques| Workload {
        role,
        ..Workload::new(Purpose::Summary, scenario_index, techniques)
    };

    // A tuned technique has its own batch, which keeps its position among the others.
    let mut workloads = Vec::new();
    for chunk in techniques.chunk_by(|left, right| left.tuning.is_none() && right.tuning.is_none()) {
        let Some(tuning) = &chunk[0].tuning else {
            workloads.push(create_workload(BatchRole::Reported, chunk.to_vec()));
            continue;
        };
        workloads.push(create_workload(
            BatchRole::Candidates,
            tuning.candidates.iter().collect(),
        ));
        let tuning_plan = plan_tuning(plan, scenario, chunk[0], tuning);
        if !tuning_plan.subjects.is_empty() {
            workloads.push(create_workload(BatchRole::Tuned(tuning_plan), chunk.to_vec()));
        }
    }

    if plan.design.joint_test.is_some() && plan.supports_joint_test(scenario) {
        techniques.retain(|technique| technique.tuning.is_none());
        workloads.push(Workload::new(Purpose::Joint, scenario_index, techniques));
    }
    workloads
}

/// Returns the build and test names that `exports` require, since a merge writes them without loading the subjects.
fn collect_history_names(scenario: &Scenario, exports: Exports) -> HistoryNames {
    let mut names = HistoryNames::default();
    if let Some(builds) = &scenario.subject.builds {
        if exports.every_session || exports.orders {
            names.builds = builds.iter().map(|build| build.name.clone()).collect();
        }
        if exports.orders {
            names.tests = scenario.subject.test_names.iter().flatten().cloned().collect();
        }
    }
    names
}

fn build_batches(plan: &ExecutionPlan, workloads: &[Workload], exports: Exports) -> Vec<Batch> {
    let total_work: usize = workloads
        .iter()
        .map(|workload| workload.techniques.len() * workload.estimate_work_per_technique(plan))
        .sum();
    let min_work_per_part = if are_all_techniques_fast(plan.design) {
        MIN_WORK_PER_FAST_PART
    } else {
        1
    };
    let work_per_part = (total_work / TARGET_PART_COUNT).max(min_work_per_part);

    let key_builder = KeyBuilder::new(plan);
    workloads
        .iter()
        .filter(|workload| !workload.techniques.is_empty())
        .flat_map(|workload| workload.split_into_batches(plan, &key_builder, work_per_part, exports))
        .collect()
}

/// The speed of a user-defined technique is unknown, so it is assumed to be slow.
fn are_all_techniques_fast(design: &Design) -> bool {
    design
        .all_techniques()
        .all(|technique| technique.recipe.plug_ins.is_empty() && !technique.recipe.is_slow)
}

impl<'a> Workload<'a> {
    fn new(purpose: Purpose, scenario_index: usize, techniques: Vec<&'a LabelledTechnique>) -> Self {
        Self {
            purpose,
            role: BatchRole::Reported,
            scenario_index,
            techniques,
        }
    }

    fn estimate_work_per_technique(&self, plan: &ExecutionPlan) -> usize {
        let scenario = &plan.scenarios[self.scenario_index];
        let sample_size = plan.get_sample_size(self.purpose, scenario);
        let suite_ids = &scenario.suite_ids[..sample_size.suite_count];
        let work_per_pass: usize = suite_ids.iter().map(|&suite_id| scenario.estimate_work(suite_id)).sum();
        sample_size.pass_count * work_per_pass
    }

    /// Returns batches whose parts stay within both `work_per_part` and [`MAX_SCORES_PER_PART`].
    fn split_into_batches(
        &self,
        plan: &ExecutionPlan,
        key_builder: &KeyBuilder,
        work_per_part: usize,
        exports: Exports,
    ) -> Vec<Batch> {
        let scenario = &plan.scenarios[self.scenario_index];
        let sample_size = plan.get_sample_size(self.purpose, scenario);
        let (unit_count, suites_per_unit) = match self.purpose {
            Purpose::Summary => (sample_size.suite_count, 1),
            _ => (sample_size.pass_count, sample_size.suite_count),
        };

        // The work and the output size of one technique on one unit.
        let work_per_unit = self.estimate_work_per_technique(plan) / unit_count;
        let mut scores_per_unit = suites_per_unit
            * scenario.session_count()
            * scenario.draw_count()
            * scenario.case.budgets.len()
            * plan.design.metrics.len();
        if exports.orders && scenario.is_history() {
            // Exported orders are stored with the scores, as one value per test.
            scores_per_unit += scenario.estimate_work(0);
        }

        // The number of (technique, unit) pairs in a part.
        let capacity_by_work = work_per_part / work_per_unit.max(1);
        let capacity_by_size = MAX_SCORES_PER_PART / scores_per_unit.max(1);
        let part_capacity = capacity_by_work.min(capacity_by_size).max(1);

        self.techniques
            .chunks(part_capacity)
            .map(|techniques| Batch {
                purpose: self.purpose,
                role: self.role.clone(),
                scenario_index: self.scenario_index,
                techniques: techniques.iter().map(|technique| technique.label.clone()).collect(),
                keys: techniques
                    .iter()
                    .map(|technique| key_builder.compute_key(self.scenario_index, self.purpose, technique))
                    .collect(),
                metric_columns: key_builder.list_metric_columns(self.scenario_index),
                unit_count,
                units_per_part: part_capacity / techniques.len(),
            })
            .collect()
    }
}
