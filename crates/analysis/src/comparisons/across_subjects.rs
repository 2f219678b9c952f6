//! Comparisons across subjects, with the subject as the sampling unit.

use std::collections::{HashMap, HashSet};

use priolab_results::{Cell, Comparison, MetricRecord, Test, group_by_key};
use priolab_stats::{Differences, Friedman, Moments};

use super::ComparisonPlan;
use super::anova::TechniqueSample;
use super::post_hoc::compare_means;
use super::row_builder::{RowBuilder, apply_holm_correction, round_row};

/// Runs Friedman's and Nemenyi's tests for each metric, per plan and budget and then over all of them. Each plan and
/// budget also gets paired tests on the subjects' means.
///
/// Only groups that have every technique, except for upper bounds, are ranked. Fewer than two subjects give no rows.
pub fn compare_across_subjects(summary: &[Cell], plan: &ComparisonPlan) -> Vec<Comparison> {
    let mut rows = Vec::new();
    for metric in &plan.manifest.metrics {
        let overall_builder = RowBuilder {
            metric: &metric.name,
            ..RowBuilder::default()
        };
        let all_cells: Vec<&Cell> = summary.iter().filter(|cell| cell.metric == metric.name).collect();
        for ((suites, budget), cells) in
            group_by_key(all_cells.iter().map(|&cell| ((&*cell.suites, cell.budget), cell)))
        {
            let builder = RowBuilder {
                suites: Some(suites),
                budget: Some(budget),
                ..overall_builder
            };
            rows.extend(run_friedman_test(builder, &cells, metric, plan));
            rows.extend(run_paired_tests(builder, &cells, plan));
            rows.extend(compare_means(builder, &pool_scores(&cells), plan));
        }
        rows.extend(run_friedman_test(overall_builder, &all_cells, metric, plan));
    }
    rows.into_iter().map(round_row).collect()
}

/// Merges each technique's scores on all subjects into one sample. A technique that lacks a subject has no sample.
fn pool_scores<'a>(cells: &[&'a Cell]) -> Vec<TechniqueSample<'a>> {
    let subject_count = cells.iter().map(|cell| &cell.subject).collect::<HashSet<_>>().len();
    let mut samples = Vec::new();
    for (label, cells) in group_by_key(cells.iter().map(|&cell| (cell.technique.as_str(), cell))) {
        let subject_moments: Vec<Moments> = cells
            .iter()
            .map(|cell| Moments {
                n: cell.n as usize,
                mean: cell.mean,
                variance: cell.sd * cell.sd,
            })
            .collect();
        if subject_count > 1 && cells.len() == subject_count {
            samples.extend(Moments::merge(&subject_moments).map(|moments| TechniqueSample { label, moments }));
        }
    }
    samples
}

fn run_paired_tests(builder: RowBuilder, cells: &[&Cell], plan: &ComparisonPlan) -> Vec<Comparison> {
    let subjects = group_by_key(cells.iter().map(|&cell| (&cell.subject, cell)));
    let mut means_by_label: HashMap<&str, Vec<f64>> = HashMap::new();
    for (subject_index, (_, cells)) in subjects.iter().enumerate() {
        for cell in cells {
            let means = means_by_label
                .entry(&cell.technique)
                .or_insert_with(|| vec![f64::NAN; subjects.len()]);
            means[subject_index] = cell.mean;
        }
    }

    let mut labels: Vec<&str> = plan
        .manifest
        .techniques
        .iter()
        .map(|technique| &*technique.label)
        .collect();
    labels.retain(|label| means_by_label.contains_key(label));
    let mut rows = Vec::new();
    for (a, b) in plan.select_pairs(&labels, Test::PairedSubjects) {
        let differences = Differences::from_samples(&means_by_label[labels[a]], &means_by_label[labels[b]]);
        rows.extend(
            builder
                .for_pair(labels[a], labels[b])
                .build_paired(Test::PairedSubjects, &differences),
        );
    }
    apply_holm_correction(&mut rows, Test::PairedSubjects, &plan.upper_bound_labels());
    rows
}

fn run_friedman_test(
    builder: RowBuilder,
    cells: &[&Cell],
    metric: &MetricRecord,
    plan: &ComparisonPlan,
) -> Vec<Comparison> {
    let present_labels: HashSet<&str> = cells.iter().map(|cell| cell.technique.as_str()).collect();
    let labels: Vec<&str> = plan
        .competitor_labels()
        .filter(|label| present_labels.contains(label))
        .collect();

    // Friedman's test gives rank 1 to the lowest value.
    let sign = if metric.higher_is_better { -1.0 } else { 1.0 };
    let mut blocks: Vec<Vec<f64>> = Vec::new();
    for (_, subject_cells) in group_by_key(cells.iter().map(|&cell| (&cell.subject, cell))) {
        if let Some(means) = average_complete_groups(&subject_cells, &labels) {
            blocks.push(means.into_iter().map(|mean| sign * mean).collect());
        }
    }
    let Some(friedman) = Friedman::from_blocks(&blocks) else {
        return Vec::new();
    };

    let subject_count = blocks.len();
    let ranks = &friedman.mean_ranks;
    let mut rows = vec![Comparison {
        estimate: Some(friedman.critical_difference()),
        ..builder.build_test(Test::Friedman, subject_count, friedman.result)
    }];
    for (label, &rank) in labels.iter().zip(ranks) {
        rows.push(
            builder
                .for_technique(label)
                .build_estimate(Test::MeanRank, subject_count, Some(rank)),
        );
    }
    for (a, b) in plan.select_pairs(&labels, Test::Nemenyi) {
        let difference = sign * (ranks[a] - ranks[b]);
        let row = builder
            .for_pair(labels[a], labels[b])
            .build_estimate(Test::Nemenyi, subject_count, Some(difference));
        rows.push(Comparison {
            p: Some(friedman.compute_nemenyi_p(a, b)),
            ..row
        });
    }
    rows.retain(|row| plan.spec.statistics.is_requested(row.test));
    rows
}

/// Averages each technique over those groups of one subject that have all `labels`. `None` if there is no such group.
fn average_complete_groups(subject_cells: &[&Cell], labels: &[&str]) -> Option<Vec<f64>> {
    let mut complete_groups: Vec<Vec<f64>> = Vec::new();
    for (_, cells) in group_by_key(subject_cells.iter().map(|&cell| ((&cell.suites, cell.budget), cell))) {
        let mean_by_label: HashMap<&str, f64> = cells.iter().map(|cell| (&*cell.technique, cell.mean)).collect();
        let means: Option<Vec<f64>> = labels.iter().map(|label| mean_by_label.get(label).copied()).collect();
        complete_groups.extend(means);
    }
    if complete_groups.is_empty() {
        return None;
    }

    let sums = (0..labels.len()).map(|index| complete_groups.iter().map(|means| means[index]).sum::<f64>());
    Some(sums.map(|sum| sum / complete_groups.len() as f64).collect())
}
