//! One-way ANOVA across the techniques of a group, followed by Fisher's LSD for pairs.

use std::collections::BTreeMap;

use priolab_results::{Comparison, Group, Test};
use priolab_stats::{Anova, Moments};

use super::ComparisonPlan;
use super::row_builder::{RowBuilder, format_excluded_labels};
use crate::spec::Sample;

#[derive(Clone, Copy)]
pub struct TechniqueSample<'a> {
    pub label: &'a str,
    pub moments: Moments,
}

/// Runs the ANOVA of all `samples`. If it is on scores, also runs one per set of techniques that an `except` excludes.
pub fn run_anovas(group: &Group, metric: &str, samples: &[TechniqueSample], plan: &ComparisonPlan) -> Vec<Comparison> {
    let builder = RowBuilder::for_group(group, metric);
    let mut rows = run_anova(builder, samples, plan);
    if plan.spec.statistics.anova_on == Sample::Scores {
        for (excluded_labels, remaining) in apply_exceptions(group, samples, plan) {
            let builder = RowBuilder {
                without: Some(&excluded_labels),
                ..builder
            };
            rows.extend(run_anova(builder, &remaining, plan));
        }
    }
    rows
}

/// Maps each distinct set of excluded labels, formatted for the `without` column, to the samples that remain.
fn apply_exceptions<'a>(
    group: &Group,
    samples: &[TechniqueSample<'a>],
    plan: &ComparisonPlan,
) -> BTreeMap<String, Vec<TechniqueSample<'a>>> {
    let mut subsets = BTreeMap::new();
    let subject = plan
        .manifest
        .subjects
        .iter()
        .find(|subject| subject.name == group.subject);
    let Some((subject, scenario)) = subject.zip(plan.manifest.find_scenario(&group.subject, &group.suites)) else {
        return subsets;
    };

    for pair in plan.find_required_pairs(Test::Lsd) {
        let (excluded, remaining): (Vec<TechniqueSample>, _) = samples.iter().partition(|sample| {
            pair.exceptions
                .iter()
                .any(|exception| exception.matches(subject, scenario, group.budget, sample.label))
        });
        if let Some(labels) = format_excluded_labels(excluded.iter().map(|sample| sample.label)) {
            subsets.entry(labels).or_insert(remaining);
        }
    }
    subsets
}

/// Returns the ANOVA's row and the LSD rows, without upper bounds and the labels in `statistics.anova_without`.
///
/// A pair with an upper bound uses a second ANOVA that includes the bounds, so that requesting it changes no other pair.
fn run_anova(builder: RowBuilder, samples: &[TechniqueSample], plan: &ComparisonPlan) -> Vec<Comparison> {
    let statistics = &plan.spec.statistics;
    let upper_bounds = plan.upper_bound_labels();
    let mut labels = Vec::new();
    let mut all_moments = Vec::new();
    let mut competitor_moments = Vec::new();
    for sample in samples {
        if statistics.anova_without.iter().any(|label| label == sample.label) {
            continue;
        }
        labels.push(sample.label);
        all_moments.push(sample.moments);
        if !upper_bounds.contains(&sample.label) {
            competitor_moments.push(sample.moments);
        }
    }
    let competitor_anova = Anova::from_groups(&competitor_moments);
    let full_anova = Anova::from_groups(&all_moments);

    let mut rows = Vec::new();
    if let Some(anova) = &competitor_anova
        && statistics.is_requested(Test::Anova)
    {
        rows.push(builder.build_test(Test::Anova, anova.n, anova.result));
    }
    for (a, b) in plan.select_pairs(&labels, Test::Lsd) {
        let has_upper_bound = upper_bounds.contains(&labels[a]) || upper_bounds.contains(&labels[b]);
        let anova = if has_upper_bound {
            &full_anova
        } else {
            &competitor_anova
        };
        let Some(anova) = anova else { continue };
        let first = &all_moments[a];
        let second = &all_moments[b];
        let row = builder.for_pair(labels[a], labels[b]).build_test(
            Test::Lsd,
            first.n + second.n,
            anova.compare_pair(first, second),
        );
        rows.push(Comparison {
            estimate: Some(first.mean_difference(second)),
            ..row
        });
    }
    rows
}
