//! Ranks the variants of a sweep, by the likelihood of the published means or by the mean absolute error.

use std::collections::HashMap;

use priolab_results::{
    Error, PartitionPlan, Purpose, ScoreStore, ScreeningRow, collect_distinct, group_by_key, open_scenarios,
    round_for_storage,
};

use super::joint::run_joint_tests;
use crate::spec::ReportSpec;

/// The sums for one variant and metric.
#[derive(Default)]
struct Totals {
    absolute_error: f64,
    cell_count: f64,
    log_likelihood: Option<f64>,
}

/// Returns a row per variant and metric, grouped by published label and best first. Empty unless the run is a sweep.
pub fn screen_variants(
    plan: &PartitionPlan,
    store: &ScoreStore,
    spec: &ReportSpec,
) -> Result<Vec<ScreeningRow>, Error> {
    let mut totals = sum_errors(plan, store, spec)?;
    let parameter_names = collect_distinct(
        plan.sweep_variants
            .iter()
            .flat_map(|(_, parameters)| parameters)
            .map(|(name, _)| name),
    );

    let mut rows = Vec::new();
    for (label, parameters) in &plan.sweep_variants {
        for metric in &plan.manifest.metrics {
            let Some(total) = totals.remove(&(label.clone(), metric.name.clone())) else {
                continue;
            };
            let row = ScreeningRow {
                technique: label.clone(),
                metric: metric.name.clone(),
                error: round_for_storage(total.absolute_error / total.cell_count),
                log_likelihood: total.log_likelihood.map(round_for_storage),
                rerun: false,
                choices: align_parameters(&parameter_names, parameters),
            };
            rows.push((spec.find_published_label(label), row));
        }
    }

    let mut ranked_rows = Vec::new();
    for (_, mut rows) in group_by_key(rows) {
        rows.sort_by(|a, b| a.loss().total_cmp(&b.loss()));
        for row in rows.iter_mut().take(plan.rerun_count) {
            row.rerun = true;
        }
        ranked_rows.extend(rows);
    }
    Ok(ranked_rows)
}

/// Returns a value for each of `names`, which is empty if the variant's grid lacks that parameter.
fn align_parameters(names: &[&String], parameters: &[(String, String)]) -> Vec<(String, String)> {
    let mut aligned_parameters = Vec::new();
    for &name in names {
        let parameter = parameters.iter().find(|(parameter_name, _)| parameter_name == name);
        aligned_parameters.push(parameter.cloned().unwrap_or_else(|| (name.clone(), String::new())));
    }
    aligned_parameters
}

/// Returns the totals by variant label and metric.
fn sum_errors(
    plan: &PartitionPlan,
    store: &ScoreStore,
    spec: &ReportSpec,
) -> Result<HashMap<(String, String), Totals>, Error> {
    let mut totals = HashMap::<_, Totals>::new();
    let joint_rows = run_joint_tests(
        plan,
        store,
        &spec.published,
        Purpose::JointScreening,
        |scores, label| spec.find_published_label(&scores.technique) == label,
    )?;
    for row in joint_rows {
        let total = totals.entry((row.technique, row.metric)).or_default();
        total.absolute_error += row.error * row.cells as f64;
        total.cell_count += row.cells as f64;
        *total.log_likelihood.get_or_insert(0.0) += row.log_likelihood;
    }

    for reader in open_scenarios(plan, store, Purpose::Screening) {
        let reader = reader?;
        for (budget_index, group) in reader.groups() {
            for chunk in reader.read_cell_chunks(budget_index) {
                for cell in chunk? {
                    let Some(published) =
                        spec.find_published_mean(&group.subject, &group.suites, group.budget, &cell.technique)
                    else {
                        continue;
                    };
                    let mean = if cell.values[0].is_nan() { 0.0 } else { cell.values[0] };
                    let total = totals.entry((cell.technique, cell.metric)).or_default();
                    total.absolute_error += (mean - published).abs();
                    total.cell_count += 1.0;
                }
            }
        }
    }
    Ok(totals)
}
