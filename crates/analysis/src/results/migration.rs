//! Upgrades results of format 1 in memory, as they are read.

use std::collections::HashSet;

use priolab_results::{Cell, Comparison, Group, Manifest, Test, group_by_key};
use priolab_stats::{Moments, run_z_test};
use serde_json::{Value, json};

use crate::Results;
use crate::comparisons::ComparisonPlan;
use crate::comparisons::anova::{TechniqueSample, run_anovas};
use crate::comparisons::row_builder::{RowBuilder, round_row};
use crate::spec::Sample;

/// Format 1 gave each claim, table and figure the keys of all other kinds too, with empty values. Removes those keys.
pub fn remove_empty_keys(manifest: &mut Value) {
    let empty_values = [Value::Null, json!(false), json!([])];
    for pointer in ["/presentation/claims", "/presentation/tables", "/presentation/figures"] {
        let Some(Value::Array(entries)) = manifest.pointer_mut(pointer) else {
            continue;
        };
        for entry in entries.iter_mut().filter_map(Value::as_object_mut) {
            entry.retain(|_, value| !empty_values.contains(value));
        }
    }
}

/// Format 1 stored only the tests that `[statistics]` requested. Derives those that claims require from the summary.
pub fn add_missing_comparisons(results: &mut Results) {
    let plan = ComparisonPlan::new(&results.manifest, &results.spec);
    let stored_keys: HashSet<_> = results.comparisons.iter().map(make_row_key).collect();
    let keyed_cells = results.summary.iter().map(|cell| {
        let group = Group {
            subject: cell.subject.clone(),
            suites: cell.suites.clone(),
            budget: cell.budget,
        };
        ((group, &cell.metric), cell)
    });

    for ((group, metric), cells) in group_by_key(keyed_cells) {
        let mut rows = derive_z_tests(&RowBuilder::for_group(&group, metric), &cells, &plan);
        let samples: Vec<_> = cells
            .iter()
            .filter_map(|cell| derive_anova_sample(cell, &plan))
            .collect();
        rows.extend(run_anovas(&group, metric, &samples, &plan));
        rows.retain(|row| !stored_keys.contains(&make_row_key(row)));
        results.comparisons.extend(rows.into_iter().map(round_row));
    }
}

/// The columns that identify a row of `comparisons.csv`.
fn make_row_key(row: &Comparison) -> impl Eq + std::hash::Hash + use<> {
    let labels = [&row.subject, &row.suites, &row.technique, &row.versus, &row.without].map(Option::clone);
    (labels, row.budget, row.metric.clone(), row.test)
}

fn derive_z_tests(builder: &RowBuilder, cells: &[&Cell], plan: &ComparisonPlan) -> Vec<Comparison> {
    let labels: Vec<&str> = cells.iter().map(|cell| cell.technique.as_str()).collect();
    let mut rows = Vec::new();
    for (a, b) in plan.select_pairs(&labels, Test::Z) {
        if let Some(first) = derive_unit_moments(cells[a], plan.manifest)
            && let Some(second) = derive_unit_moments(cells[b], plan.manifest)
            && let Some(result) = run_z_test(&first, &second)
        {
            rows.push(
                builder
                    .for_pair(labels[a], labels[b])
                    .build_test(Test::Z, first.n + second.n, result),
            );
        }
    }
    rows
}

fn derive_anova_sample<'a>(cell: &'a Cell, plan: &ComparisonPlan) -> Option<TechniqueSample<'a>> {
    let moments = match plan.spec.statistics.anova_on {
        Sample::Scores => Moments {
            n: cell.n as usize,
            mean: cell.mean,
            variance: cell.sd * cell.sd,
        },
        Sample::SuiteMeans => derive_unit_moments(cell, plan.manifest)?,
    };
    Some(TechniqueSample {
        label: &cell.technique,
        moments,
    })
}

/// Inverts the cell's confidence interval. This is exact if all suites have the same number of scores.
fn derive_unit_moments(cell: &Cell, manifest: &Manifest) -> Option<Moments> {
    let suite_count = manifest.find_scenario(&cell.subject, &cell.suites)?.suite_count;
    let score_count = cell.n as usize;
    let unit_count = if suite_count > 1 {
        suite_count.min(score_count)
    } else {
        score_count
    };
    Moments::from_interval(unit_count, cell.mean, (cell.ci_high? - cell.ci_low?) / 2.0)
}
