//! Computes the tables of a results directory, or reuses them after an edit that changes only their presentation.

use std::path::Path;

use priolab_analysis::spec::{AnalysisSpec, FigureKind, OutputSpec, ReportSpec, TableKind};
use priolab_analysis::{Results, analyze_and_export};
use priolab_results::{Manifest, OBSERVATIONS, PartitionPlan, ScoreIndex, ScoreStore, has_unmodified_tables};
use priolab_system::OutputDirectory;
use serde_json::json;

use crate::config::compute_hash;
use crate::{BUILD, Error};

/// Hashes every input of the analysis of `plan`. It does not depend on how the plan is divided into batches.
pub fn compute_analysis_key(plan: &PartitionPlan, spec: &AnalysisSpec) -> String {
    let mut replays = Vec::new();
    for batch in &plan.batches {
        for labelled_key in batch.techniques.iter().zip(&batch.keys) {
            replays.push((batch.scenario_index, batch.purpose, &batch.metric_columns, labelled_key));
        }
    }
    let manifest = Manifest {
        title: String::new(),
        ..plan.manifest.clone()
    };
    let inputs = json!([
        manifest,
        plan.sweep_variants,
        plan.rerun_count,
        remove_presentation(spec)
    ]);
    compute_hash((BUILD, replays, plan.exports.every_session, inputs.to_string()))
}

/// Clears the text of the report, and removes the tables and figures that request no statistical test.
fn remove_presentation(spec: &AnalysisSpec) -> AnalysisSpec {
    let mut spec = spec.clone();
    let report = &mut spec.report;
    report
        .tables
        .retain(|table| !matches!(table.kind, TableKind::Means { .. }));
    report.figures.retain(|figure| {
        !matches!(
            figure.kind,
            FigureKind::Boxes { overall: false } | FigureKind::Lines { .. }
        )
    });
    clear_captions(&mut report.tables);
    clear_captions(&mut report.figures);
    for claim in &mut report.claims {
        for text in [&mut claim.text, &mut claim.source, &mut claim.note] {
            text.clear();
        }
    }

    spec.report = ReportSpec {
        about: String::new(),
        main_table: None,
        main_figure: None,
        paper: None,
        suite_names: Default::default(),
        colours: Default::default(),
        answer: Vec::new(),
        departures: Vec::new(),
        ..spec.report
    };
    spec
}

fn clear_captions<Kind>(outputs: &mut [OutputSpec<Kind>]) {
    for output in outputs {
        for text in [&mut output.name, &mut output.title, &mut output.note] {
            text.clear();
        }
    }
}

/// Like [`analyze_and_export`], but reuses the stored tables and observations if the analysis key is `previous_key`.
///
/// `previous_key` is `None` if the scores may have changed although their keys have not.
pub fn update_tables(
    plan: &PartitionPlan,
    store: &ScoreStore,
    spec: &AnalysisSpec,
    previous_key: Option<&str>,
    output_directory: &OutputDirectory,
) -> Result<Results, Error> {
    let is_current = previous_key.is_some_and(|key| key == compute_analysis_key(plan, spec));
    if !is_current || !has_unmodified_tables(output_directory.path()) {
        return Ok(analyze_and_export(plan, store, spec, output_directory)?);
    }

    let mut results = Results::read(output_directory.path())?;
    results.manifest.title.clone_from(&plan.manifest.title);
    results.spec = spec.clone();
    output_directory.link(OBSERVATIONS, &output_directory.path().join(OBSERVATIONS))?;
    Ok(results)
}

/// Returns the analysis key of `directory`, or `None` if `plan` has a non-reusable key or exports orders or timings.
pub fn read_previous_key(directory: &Path, plan: &PartitionPlan) -> Option<String> {
    let is_reusable = plan
        .batches
        .iter()
        .flat_map(|batch| &batch.keys)
        .all(|key| key.is_reusable);
    if !is_reusable || plan.exports.orders || plan.exports.timings {
        return None;
    }
    Some(ScoreIndex::read(directory).ok()?.analysis_key)
}
