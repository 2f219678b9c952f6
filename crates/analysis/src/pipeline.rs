//! Computes [`Results`] from stored scores, one group at a time, so that memory use is bounded.

use std::path::Path;

use priolab_results::{
    Error, Group, ObservationWriter, PartitionPlan, Purpose, ScenarioReader, ScoreStore, Scores, ScreeningRow,
    open_scenarios, write_orders, write_timings,
};
use priolab_system::OutputDirectory;
use rayon::prelude::*;

use crate::Results;
use crate::claims::DrawAnalysis;
use crate::comparisons::{ComparisonPlan, PooledScores, compare_across_subjects, summarize_group};
use crate::replication::bands::compute_bands;
use crate::replication::joint::run_final_joint_tests;
use crate::replication::screen_variants;
use crate::spec::AnalysisSpec;
use crate::summary::{SamplingDesign, ScoreSummary};

/// The maximum number of unit values of one group that stay in memory. The rest are spilled to disk.
const MAX_UNITS_IN_MEMORY: usize = 1 << 22;

/// Analyzes the scores in `store` as `spec` requests. Large groups spill temporary files into the store's directory.
pub fn analyze(plan: &PartitionPlan, store: &ScoreStore, spec: &AnalysisSpec) -> Result<Results, Error> {
    compute_results(plan, store, spec, None)
}

/// Like [`analyze`], and stages the exports in `output`. The observations are written in the same pass over the scores.
pub fn analyze_and_export(
    plan: &PartitionPlan,
    store: &ScoreStore,
    spec: &AnalysisSpec,
    output: &OutputDirectory,
) -> Result<Results, Error> {
    let mut observations = ObservationWriter::create(output, plan)?;
    let mut results = compute_results(plan, store, spec, Some(&mut observations))?;
    observations.finish()?;

    if plan.exports.orders {
        write_orders(plan, store, output)?;
    }
    if plan.exports.timings {
        results.timings = write_timings(plan, store, output)?;
    }
    Ok(results)
}

fn compute_results(
    plan: &PartitionPlan,
    store: &ScoreStore,
    spec: &AnalysisSpec,
    mut observations: Option<&mut ObservationWriter>,
) -> Result<Results, Error> {
    let comparison_plan = ComparisonPlan::new(&plan.manifest, spec);
    let mut results = Results::new(plan.manifest.clone(), spec.clone());
    for metric in &mut results.manifest.metrics {
        metric.digits = spec.report.digits.unwrap_or(metric.digits);
    }
    results.screening = screen_variants(plan, store, &spec.report)?;
    let mut pooled_scores = PooledScores::new(spec);
    let mut draws = DrawAnalysis::new(&plan.manifest, spec);

    for reader in open_scenarios(plan, store, Purpose::Summary) {
        let reader = reader?;
        for (budget_index, group) in reader.groups() {
            let sinks = ScoreSinks {
                observations: observations.as_deref_mut(),
                pooled_scores: &mut pooled_scores,
                draws: &mut draws,
            };
            let summaries = summarize_cells(&reader, budget_index, &group, &results, store.directory(), sinks)?;
            let (cells, comparisons) = summarize_group(&group, &summaries, &comparison_plan)?;
            results.summary.extend(cells);
            results.comparisons.extend(comparisons);
            results
                .blocks
                .extend(summaries.iter().flat_map(|summary| summary.to_block_rows(&group)));
            results
                .manifest
                .solver_records
                .extend(reader.read_solver_records(budget_index)?);
        }
    }

    results
        .comparisons
        .extend(compare_across_subjects(&results.summary, &comparison_plan));
    results.overall_cells = pooled_scores.summarize_cases();
    results.comparisons.extend(pooled_scores.into_comparisons());
    results.bands = compute_bands(plan, store, &results.summary)?;
    results.joint = run_final_joint_tests(plan, store, &spec.report, &results.screening)?;
    results.manifest.claim_draws = draws.evaluate_claims(&results);
    Ok(results)
}

/// The consumers of raw scores, besides the summaries.
struct ScoreSinks<'a> {
    observations: Option<&'a mut ObservationWriter>,
    pooled_scores: &'a mut PooledScores,
    draws: &'a mut DrawAnalysis,
}

/// Reduces each cell of one group to a [`ScoreSummary`], and passes its scores to `observations` and `pooled_scores`.
/// If the suites were scored on several draws of versions, both receive the first draw, and `draws` receives all.
fn summarize_cells(
    reader: &ScenarioReader,
    budget_index: usize,
    group: &Group,
    results: &Results,
    spill_directory: &Path,
    sinks: ScoreSinks,
) -> Result<Vec<ScoreSummary>, Error> {
    let ScoreSinks {
        mut observations,
        pooled_scores,
        draws,
    } = sinks;
    let scenario = reader.scenario();
    let draw_count = scenario.sampling.draw_count();
    let mut cells_of_all_draws = Vec::new();
    let mut summaries = Vec::new();
    let mut unit_count = 0;
    for chunk in reader.read_cell_chunks(budget_index) {
        let mut cells = Vec::new();
        for scores in chunk?
            .into_iter()
            .filter(|cell| !is_screened_out(cell, &results.screening))
        {
            let metric = results
                .manifest
                .find_metric(&scores.metric)
                .expect("the manifest lists every stored metric");
            let design = SamplingDesign::new(scenario, metric, &scores.technique);
            if draw_count > 1 {
                cells.push((scores.select_draw(0, draw_count), design));
                cells_of_all_draws.push((scores, design));
            } else {
                cells.push((scores, design));
            }
        }
        for (cell, _) in &cells {
            pooled_scores.add_cell(group, cell);
        }
        if let Some(writer) = &mut observations {
            for (cell, _) in &cells {
                writer.write_cell(group, cell, &reader.history_names().builds)?;
            }
        }

        let chunk_summaries: Vec<ScoreSummary> = cells
            .into_par_iter()
            .filter_map(|(scores, design)| ScoreSummary::new(scores, design))
            .collect();
        for mut summary in chunk_summaries {
            unit_count += summary.units.in_memory().len();
            if unit_count > MAX_UNITS_IN_MEMORY {
                summary
                    .units
                    .spill_to(spill_directory.join(format!("units-{}", summaries.len())))?;
            }
            summaries.push(summary);
        }
    }
    draws.add_group(group, &cells_of_all_draws, draw_count)?;
    Ok(summaries)
}

/// A sweep variant is rerun on all metrics, but is reported only on those for which it was selected.
fn is_screened_out(cell: &Scores, screening: &[ScreeningRow]) -> bool {
    screening
        .iter()
        .any(|row| !row.rerun && row.technique == cell.technique && row.metric == cell.metric)
}
