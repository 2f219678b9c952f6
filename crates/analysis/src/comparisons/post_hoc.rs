//! The pairwise tests that follow an ANOVA or a Kruskal-Wallis test and yield letter groups. Like the papers that use
//! them, they treat all observations as independent.

use std::collections::BTreeSet;

use priolab_results::{Comparison, Error, Test};
use priolab_stats::{Anova, KruskalWallis, Moments};

use super::ComparisonPlan;
use super::anova::TechniqueSample;
use super::row_builder::RowBuilder;
use crate::summary::ScoreSummary;

/// The techniques that one post hoc test compares.
struct Family {
    /// Indices into the group's labels, in ascending order.
    members: Vec<usize>,
    /// The pairs that get a row, as indices into the group's labels.
    pairs: BTreeSet<(usize, usize)>,
}

impl Family {
    /// The members are the techniques of the selected pairs, and all others that the ANOVA includes.
    fn select(labels: &[&str], test: Test, plan: &ComparisonPlan) -> Self {
        let pairs = plan.select_pairs(labels, test);
        let upper_bounds = plan.upper_bound_labels();
        let is_member = |&index: &usize| {
            let label = labels[index];
            let is_excluded = plan
                .spec
                .statistics
                .anova_without
                .iter()
                .any(|excluded_label| excluded_label == label);
            !(is_excluded || upper_bounds.contains(&label)) || pairs.iter().any(|&(a, b)| a == index || b == index)
        };
        Self {
            members: (0..labels.len()).filter(is_member).collect(),
            pairs,
        }
    }

    fn get_position(&self, index: usize) -> usize {
        self.members.partition_point(|&member| member < index)
    }
}

/// Returns the `bonferroni` and `tukey` rows that `plan` selects.
pub fn compare_means(builder: RowBuilder, samples: &[TechniqueSample], plan: &ComparisonPlan) -> Vec<Comparison> {
    let labels: Vec<&str> = samples.iter().map(|sample| sample.label).collect();
    let mut rows = Vec::new();
    for test in [Test::Bonferroni, Test::Tukey] {
        let family = Family::select(&labels, test, plan);
        let moments: Vec<Moments> = family.members.iter().map(|&index| samples[index].moments).collect();
        let Some(anova) = Anova::from_groups(&moments) else {
            continue;
        };
        for &(a, b) in &family.pairs {
            let first = &samples[a].moments;
            let second = &samples[b].moments;
            let result = if test == Test::Tukey {
                anova.compare_pair_by_tukey(first, second)
            } else {
                anova.compare_pair_by_bonferroni(first, second)
            };
            rows.push(
                builder
                    .for_pair(labels[a], labels[b])
                    .build_two_sample_test(test, first, second, result),
            );
        }
    }
    rows
}

/// Returns the `conover` rows that `plan` selects, preceded by the `kruskal-wallis` row of the omnibus test.
pub fn compare_ranks(
    builder: RowBuilder,
    summaries: &[&ScoreSummary],
    plan: &ComparisonPlan,
) -> Result<Vec<Comparison>, Error> {
    let labels: Vec<&str> = summaries.iter().map(|summary| summary.technique.as_str()).collect();
    let family = Family::select(&labels, Test::Conover, plan);
    if family.pairs.is_empty() && !plan.spec.statistics.is_requested(Test::KruskalWallis) {
        return Ok(Vec::new());
    }

    let samples: Vec<Vec<f64>> = family
        .members
        .iter()
        .map(|&index| summaries[index].load_units())
        .collect::<Result<_, _>>()?;
    let slices: Vec<&[f64]> = samples.iter().map(Vec::as_slice).collect();
    let Some(test) = KruskalWallis::from_samples(&slices) else {
        return Ok(Vec::new());
    };

    let mut rows = vec![builder.build_test(Test::KruskalWallis, test.n, test.result)];
    for &(a, b) in &family.pairs {
        let positions = [a, b].map(|index| family.get_position(index));
        let sample_size = positions.iter().map(|&position| samples[position].len()).sum();
        let result = test.compare_pair(positions[0], positions[1]);
        rows.push(Comparison {
            estimate: Some(summaries[a].mean_difference(summaries[b])),
            ..builder
                .for_pair(labels[a], labels[b])
                .build_test(Test::Conover, sample_size, result)
        });
    }
    Ok(rows)
}
