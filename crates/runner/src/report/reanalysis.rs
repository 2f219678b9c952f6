//! Analyzes and renders the stored scores of a results directory for another experiment file.

use std::path::Path;

use priolab_analysis::replication::screen_variants;
use priolab_analysis::{Results, analyze};
use priolab_report::OutputProfile;
use priolab_results::{
    EXPERIMENT, OBSERVATIONS, PartitionPlan, SCORES_DIRECTORY, ScoreIndex, StoredScores, open_for_analysis,
    read_timings,
};
use priolab_techniques::Registry;

use super::write_report;
use crate::config::{DesignSource, read_recorded_format};
use crate::external::python;
use crate::plan::StoredSelection;
use crate::stored::extend_registry;
use crate::tables::{compute_analysis_key, update_tables};
use crate::{Design, Error, Experiment, Overrides};

/// Replaces the tables, statistical tests, claims and figures of `results_directory` with those of `experiment`.
///
/// Reads no subject and replays nothing, so it fails if a cell of `experiment` has no stored scores. The run's
/// [`Overrides`] apply again. Stored scores that `experiment` does not use are kept.
pub fn report_experiment(
    results_directory: &Path,
    mut experiment: Experiment,
    registry: &Registry,
) -> Result<Results, Error> {
    let output_directory = open_for_analysis(results_directory)?;
    let stored_scores = StoredScores::open(results_directory)?;
    let run_plan = &stored_scores.index.run;

    let overrides: Overrides = serde_json::from_value(run_plan.overrides.clone()).map_err(
        priolab_results::Error::map_decode(&results_directory.join(SCORES_DIRECTORY)),
    )?;
    let added_labels = python::append_stored_techniques(&mut experiment, &run_plan.manifest);
    let registry = extend_registry(registry, &run_plan.manifest);
    let mut design = Design::new(experiment, &registry, &overrides)?;
    design.include_in_report(&added_labels);

    let selection = StoredSelection::new(&design, run_plan)?;
    let mut analysis_plan = selection.build_partition_plan()?;
    if analysis_plan.has_reruns() {
        let screening = screen_variants(&analysis_plan, &stored_scores.store, &design.analysis_spec.report)?;
        selection.add_reruns(&mut analysis_plan, &screening)?;
    }

    // A published copy has no observations file, and none is created.
    let mut results = if results_directory.join(OBSERVATIONS).exists() {
        let previous_key = Some(stored_scores.index.analysis_key.as_str());
        update_tables(
            &analysis_plan,
            &stored_scores.store,
            &design.analysis_spec,
            previous_key,
            &output_directory,
        )?
    } else {
        analyze(&analysis_plan, &stored_scores.store, &design.analysis_spec)?
    };
    results.timings = read_timings(results_directory)?;
    results.write(&output_directory)?;
    write_report(&results, OutputProfile::Full, &output_directory)?;

    let design_source = DesignSource::new(&design, read_recorded_format(results_directory));
    let experiment_text = design_source.render_file(&analysis_plan.manifest, results_directory);
    output_directory.write(EXPERIMENT, experiment_text.as_bytes())?;
    let analysis_key = compute_analysis_key(&analysis_plan, &design.analysis_spec);
    build_score_index(stored_scores.index.run, analysis_plan, analysis_key).write(&output_directory)?;
    output_directory.commit()?;
    Ok(results)
}

/// Builds the score index. If both plans have the same cells, `run_plan` takes the manifest of `analysis_plan`.
/// Otherwise `analysis_plan` is stored as the selection.
fn build_score_index(mut run_plan: PartitionPlan, analysis_plan: PartitionPlan, analysis_key: String) -> ScoreIndex {
    let has_same_cells = run_plan.requests == analysis_plan.requests
        && run_plan.manifest.scenarios == analysis_plan.manifest.scenarios
        && run_plan.manifest.metrics == analysis_plan.manifest.metrics
        && run_plan.manifest.experiment == analysis_plan.manifest.experiment
        && count_replays(&run_plan) == count_replays(&analysis_plan);
    let selection = if has_same_cells {
        run_plan.manifest = analysis_plan.manifest;
        None
    } else {
        Some(analysis_plan)
    };
    ScoreIndex {
        run: run_plan,
        selection,
        analysis_key,
    }
}

fn count_replays(plan: &PartitionPlan) -> usize {
    plan.batches.iter().map(|batch| batch.keys.len()).sum()
}
