//! Computes the summary rows of one group, and the comparisons between its techniques.

use std::borrow::Cow;

use priolab_results::{Cell, Comparison, Error, Group, Test, group_by_key};
use priolab_stats::{
    Differences, SortedSample, compute_a12, compute_scott_knott_ranks, run_mann_whitney_test, run_z_test,
};
use rayon::prelude::*;

use super::ComparisonPlan;
use super::anova::{TechniqueSample, run_anovas};
use super::post_hoc::{compare_means, compare_ranks};
use super::row_builder::{RowBuilder, apply_holm_correction, round_row};
use crate::spec::Sample;
use crate::summary::ScoreSummary;
use crate::summary::unit_values::UnitValues;

/// Scott-Knott separates techniques only if their medians differ by more than this threshold, in points.
const MIN_MEDIAN_DIFFERENCE: f64 = 1.0;

/// Returns the summary rows and the comparisons that `plan` selects. A test with too few units has no row.
///
/// The cells, and the two techniques of a pair, are in the order of `summaries`.
pub fn summarize_group(
    group: &Group,
    summaries: &[ScoreSummary],
    plan: &ComparisonPlan,
) -> Result<(Vec<Cell>, Vec<Comparison>), Error> {
    let statistics = &plan.spec.statistics;
    let mut comparisons = Vec::new();
    for (metric, summaries) in group_by_key(summaries.iter().map(|summary| (&summary.metric, summary))) {
        let builder = RowBuilder::for_group(group, metric);
        comparisons.extend(compare_pairs(builder, &summaries, plan)?);

        let samples: Vec<_> = summaries
            .iter()
            .map(|summary| TechniqueSample {
                label: &summary.technique,
                moments: *summary.moments(statistics.anova_on),
            })
            .collect();
        if !summaries.iter().all(|summary| summary.is_exact) {
            comparisons.extend(run_anovas(group, metric, &samples, plan));
            comparisons.extend(compare_means(builder, &samples, plan));
            comparisons.extend(compare_ranks(builder, &summaries, plan)?);
        }

        if (summaries[0].is_history() && statistics.is_requested(Test::ScottKnott)) || plan.requires_ranks() {
            comparisons.extend(rank_by_scott_knott(builder, &summaries, plan)?);
        }
    }

    let cells = summaries.iter().map(|summary| summary.to_cell(group)).collect();
    Ok((cells, comparisons.into_iter().map(round_row).collect()))
}

fn compare_pairs(
    builder: RowBuilder,
    summaries: &[&ScoreSummary],
    plan: &ComparisonPlan,
) -> Result<Vec<Comparison>, Error> {
    let labels: Vec<&str> = summaries.iter().map(|summary| summary.technique.as_str()).collect();
    let mut jobs = Vec::new();
    for test in [
        Test::Z,
        Test::ZScores,
        Test::Paired,
        Test::A12,
        Test::Wilcoxon,
        Test::MannWhitney,
    ] {
        jobs.extend(plan.select_pairs(&labels, test).into_iter().map(|pair| (pair, test)));
    }
    jobs.sort_by_key(|&(pair, _)| pair);

    // Repetitions of a deterministic score are copies of one observation, so only the exact difference is reported.
    jobs.retain(|&((a, b), test)| {
        matches!(test, Test::Paired | Test::A12) || !(summaries[a].is_exact && summaries[b].is_exact)
    });

    let needs_sorting = jobs
        .iter()
        .any(|(_, test)| matches!(test, Test::A12 | Test::MannWhitney));
    let operands: Vec<Operand> = summaries
        .par_iter()
        .map(|summary| Operand::new(summary, needs_sorting))
        .collect::<Result<_, _>>()?;
    let mut rows: Vec<Comparison> = jobs
        .into_par_iter()
        .map(|((a, b), test)| compare_pair(builder.for_pair(labels[a], labels[b]), test, &operands[a], &operands[b]))
        .filter_map(Result::transpose)
        .collect::<Result<_, _>>()?;
    apply_holm_correction(&mut rows, Test::Paired, &plan.upper_bound_labels());
    apply_holm_correction(&mut rows, Test::Wilcoxon, &plan.upper_bound_labels());
    Ok(rows)
}

/// One side of a pairwise comparison. Units in memory are sorted once, for all A12 computations.
struct Operand<'a> {
    summary: &'a ScoreSummary,
    sorted_in_memory: Option<SortedSample>,
}

impl<'a> Operand<'a> {
    fn new(summary: &'a ScoreSummary, needs_sorting: bool) -> Result<Self, Error> {
        let mut sorted_in_memory = None;
        if needs_sorting && matches!(summary.units, UnitValues::InMemory(_)) {
            sorted_in_memory = Some(SortedSample::new(summary.load_units()?));
        }
        Ok(Self {
            summary,
            sorted_in_memory,
        })
    }

    fn load_sorted_units(&self) -> Result<Cow<'_, SortedSample>, Error> {
        Ok(match &self.sorted_in_memory {
            Some(sorted) => Cow::Borrowed(sorted),
            None => Cow::Owned(SortedSample::new(self.summary.load_units()?)),
        })
    }
}

fn compare_pair(
    builder: RowBuilder,
    test: Test,
    first: &Operand,
    second: &Operand,
) -> Result<Option<Comparison>, Error> {
    match test {
        Test::Paired => Ok(first
            .summary
            .compare_paired(second.summary)?
            .map(|difference| builder.build_difference(&difference))),
        Test::Wilcoxon => {
            let mut differences = Differences::from_samples(
                &first.summary.load_paired_units()?,
                &second.summary.load_paired_units()?,
            );
            if first.summary.is_history() {
                differences = differences.into_batch_means();
            }
            Ok(builder.build_paired(test, &differences))
        }
        Test::A12 => {
            let first = first.load_sorted_units()?;
            let second = second.load_sorted_units()?;
            let sample_size = first.count() + second.count();
            Ok(Some(builder.build_estimate(
                test,
                sample_size,
                compute_a12(&first, &second),
            )))
        }
        Test::MannWhitney => {
            let first_units = first.load_sorted_units()?;
            let second_units = second.load_sorted_units()?;
            let sample_size = first_units.count() + second_units.count();
            Ok(
                run_mann_whitney_test(&first_units, &second_units).map(|result| Comparison {
                    estimate: Some(first.summary.mean_difference(second.summary)),
                    ..builder.build_test(test, sample_size, result)
                }),
            )
        }
        _ => {
            let sample = if test == Test::ZScores {
                Sample::Scores
            } else {
                Sample::SuiteMeans
            };
            let first = first.summary.moments(sample);
            let second = second.summary.moments(sample);
            Ok(run_z_test(first, second).map(|result| builder.build_test(test, first.n + second.n, result)))
        }
    }
}

fn rank_by_scott_knott(
    builder: RowBuilder,
    summaries: &[&ScoreSummary],
    plan: &ComparisonPlan,
) -> Result<Vec<Comparison>, Error> {
    let is_cost = plan
        .manifest
        .find_metric(builder.metric)
        .is_some_and(|metric| !metric.higher_is_better);
    let unranked_labels = plan.find_unranked_labels();

    let mut labels = Vec::new();
    let mut samples = Vec::new();
    for summary in summaries {
        if unranked_labels.contains(&summary.technique.as_str()) {
            continue;
        }
        let mut sample = summary.load_units()?;
        if is_cost {
            for value in &mut sample {
                *value = -*value;
            }
        }
        labels.push(&summary.technique);
        samples.push(sample);
    }

    let mut rows = Vec::new();
    for (index, rank) in compute_scott_knott_ranks(&samples, MIN_MEDIAN_DIFFERENCE)
        .into_iter()
        .enumerate()
    {
        let builder = builder.for_technique(labels[index]);
        rows.push(builder.build_estimate(Test::ScottKnott, samples[index].len(), Some(rank as f64)));
    }
    Ok(rows)
}
