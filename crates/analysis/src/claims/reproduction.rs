//! The rules that test whether published values are reproduced, and their negative controls.

use priolab_results::{JointTestRow, collect_distinct};
use priolab_stats::{Hotelling, compute_normal_cdf};

use super::checks::{Check, Checker};
use super::pooled::check_pooled_medians;
use super::uncertainty::{OrientedDifference, compute_pass_distribution, get_standard_error, sum_probabilities};
use crate::comparisons::{GroupOutcome, has_every_subject};
use crate::replication::JOINT_TEST_ALPHA;
use crate::spec::{Contrast, PairTest, Rule, Variant};
use crate::text::{format_fixed, format_p_value};

/// Maps a published label to the technique that is compared with its values.
type LabelResolver<'a, 'b> = &'b dyn Fn(&'a str) -> &'a str;

/// The checks of a technique that the paper did not run, under the same rule.
#[derive(Clone)]
pub struct Control {
    pub name: &'static str,
    pub checks: Vec<Check>,
}

/// Checks the published means, medians or ranks. Empty for any other rule.
pub fn check_published_values<'a>(checker: &Checker<'a>, resolve_label: LabelResolver<'a, '_>) -> Vec<Check> {
    match checker.claim.rule {
        Rule::Reproduced { .. } if !checker.slice.index.results.joint.is_empty() => {
            check_joint_test(checker, resolve_label)
        }
        Rule::Reproduced { tolerance } => check_means(checker, resolve_label, tolerance),
        Rule::MediansReproduced { .. } | Rule::RanksReproduced {} => check_medians_or_ranks(checker, resolve_label),
        Rule::PooledMediansReproduced { tolerance } => check_pooled_medians(checker, resolve_label, tolerance),
        _ => Vec::new(),
    }
}

/// Repeats the checks with a random order, and with the best technique of another kind, instead of the variant's.
pub fn check_controls<'a>(checker: &Checker<'a>, variant: &'a Variant) -> Vec<Control> {
    let index = checker.slice.index;
    let mut controls = Vec::new();
    if let Some(random_label) = index.find_random_control() {
        controls.push(Control {
            name: "a random order",
            checks: check_published_values(checker, &|_| random_label),
        });
    }
    if matches!(checker.claim.rule, Rule::Reproduced { .. }) {
        let metric = &checker.slice.metric.name;
        let checks = check_joint_test(checker, &|label| {
            index
                .find_best_other_kind(metric, label, variant.resolve_label(label))
                .unwrap_or_default()
        });
        controls.push(Control {
            name: "the nearest wrong technique",
            checks,
        });
    }
    controls.retain(|control| !control.checks.is_empty());
    controls
}

/// The labels that the claim names, or all `published_labels` if it names none.
fn select_labels<'a>(checker: &Checker<'a>, published_labels: impl Iterator<Item = &'a String>) -> Vec<&'a str> {
    match &checker.claim.cells.techniques[..] {
        [] => collect_distinct(published_labels.map(String::as_str)),
        labels => collect_distinct(labels.iter().map(String::as_str)),
    }
}

/// Produces one check per subject and published label.
fn check_joint_test<'a>(checker: &Checker<'a>, resolve_label: LabelResolver<'a, '_>) -> Vec<Check> {
    let slice = checker.slice;
    let mut checks = Vec::new();
    for label in select_labels(checker, slice.index.report_spec.published.mean_labels()) {
        for row in slice
            .index
            .get_joint_rows(&slice.metric.name, label)
            .filter(|row| row.technique == resolve_label(label))
        {
            let mut groups = slice.groups.iter().copied();
            let Some(group) = groups.find(|&group| group.subject == row.subject && !checker.is_excluded(group, label))
            else {
                continue;
            };
            let description = format!(
                "{}: {} has T² {} on {} means, p {}",
                row.subject,
                row.technique,
                format_fixed(row.t2, 1),
                row.cells,
                format_p_value(row.p)
            );
            checks.push(Check {
                description,
                pass_probability: estimate_joint_pass_probability(row),
                ..Check::for_cell(slice, group, &row.technique, row.p >= JOINT_TEST_ALPHA, "")
            });
        }
    }
    checks
}

/// The covariance in T² is estimated from the draws, which gives its logarithm a variance of 2 / (draws − cells).
fn estimate_joint_pass_probability(row: &JointTestRow) -> f64 {
    let cell_count = row.cells as f64;
    let draw_count = row.draws as f64;
    match Hotelling::compute_critical_value(JOINT_TEST_ALPHA, cell_count, draw_count) {
        Some(critical_value) => {
            compute_normal_cdf((critical_value / row.t2).ln() / (2.0 / (draw_count - cell_count)).sqrt())
        }
        None => 0.5,
    }
}

fn check_means<'a>(checker: &Checker<'a>, resolve_label: LabelResolver<'a, '_>, tolerance: Option<f64>) -> Vec<Check> {
    let slice = checker.slice;
    let mut checks = Vec::new();
    for label in select_labels(checker, slice.index.report_spec.published.mean_labels()) {
        let technique = resolve_label(label);
        for pair in slice.pair_with_published_label(technique, label) {
            if checker.is_excluded(pair.group, label) {
                continue;
            }
            let range = match (
                slice.index.get_band(pair.group, &slice.metric.name, technique),
                tolerance,
            ) {
                (Some(band), _) => band.low..=band.high,
                (None, Some(tolerance)) => pair.measured - tolerance..=pair.measured + tolerance,
                (None, None) => continue,
            };
            let [published, low, high] =
                [pair.published, *range.start(), *range.end()].map(|value| format_fixed(value, 1));
            let details = format!("published {published}, {technique} {low} to {high}");
            let mut check = Check::for_cell(slice, pair.group, technique, range.contains(&pair.published), &details);
            // A history is the paper's own data, so its builds add no sampling error.
            let is_history = slice
                .index
                .get_scenario(pair.group)
                .is_some_and(|scenario| scenario.is_history);
            let standard_error = slice
                .get_mean_estimate(pair.group, technique)
                .and_then(get_standard_error);
            if !is_history && standard_error.is_some_and(|error| error > 0.0) {
                let value = (pair.published - range.start()).min(range.end() - pair.published);
                check.pass_probability = OrientedDifference { value, standard_error }.compute_probability_above(0.0);
            }
            checks.push(check);
        }
    }
    checks
}

fn check_medians_or_ranks<'a>(checker: &Checker<'a>, resolve_label: LabelResolver<'a, '_>) -> Vec<Check> {
    let slice = checker.slice;
    let labels = select_labels(checker, slice.index.report_spec.published.median_labels());
    let mut checks = Vec::new();
    for &group in &slice.groups {
        for &label in labels.iter().filter(|label| !checker.is_excluded(group, label)) {
            let Some(published) = slice.find_published_median(group, label) else {
                continue;
            };
            let technique = resolve_label(label);
            if let Rule::MediansReproduced { tolerance } = checker.claim.rule {
                let Some(cell) = slice.get_cell(group, technique) else {
                    continue;
                };
                let passed = (cell.median - published.median).abs() <= tolerance;
                let details = format!(
                    "published {}, {technique} {}",
                    published.median,
                    format_fixed(cell.median, 1)
                );
                checks.push(Check::for_cell(slice, group, technique, passed, &details));
            } else if let Some(rank) = slice.get_scott_knott_rank(group, technique) {
                let details = format!("published rank {}, {technique} {rank}", published.rank);
                checks.push(Check::for_cell(
                    slice,
                    group,
                    technique,
                    rank == published.rank,
                    &details,
                ));
            }
        }
    }
    checks
}

/// Checks the published numbers of groups against the measured ones, if the run has all of the paper's subjects.
pub fn check_counts(checker: &Checker, contrast: &Contrast, tolerance: f64) -> Vec<Check> {
    let slice = checker.slice;
    if !has_every_subject(slice.index) {
        return Vec::new();
    }

    let mut checks = Vec::new();
    for counts in slice.count_outcomes(contrast, &checker.claim.except, PairTest::Lsd) {
        let Some(published) = counts.published else { continue };
        let suites = slice.index.format_suites_name(counts.groups[0]);
        for (name, outcome, expected) in [
            ("not significant", GroupOutcome::NotSignificant, published.same),
            ("better", GroupOutcome::Better, published.better),
        ] {
            let actual = counts.count(outcome);
            let description = format!(
                "{suites}, {}: {name} in {actual} groups, published {expected}",
                contrast.technique
            );
            let is_within_tolerance = |count: usize| count.abs_diff(expected) as f64 <= tolerance;
            let group_checker = Checker {
                slice: &slice.with_groups(counts.groups.clone()),
                claim: checker.claim,
            };
            let distribution =
                compute_pass_distribution(&group_checker.check_outcomes(contrast, PairTest::Lsd, outcome));
            checks.push(Check {
                pass_probability: sum_probabilities(&distribution, is_within_tolerance),
                ..Check::for_groups(description, is_within_tolerance(actual))
            });
        }
    }
    checks
}
