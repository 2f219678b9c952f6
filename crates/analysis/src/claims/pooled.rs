//! The rules on scores that are pooled over the subjects of a case.

use std::cmp::Ordering;

use priolab_stats::{Z_95, compute_normal_cdf};

use super::checks::{Check, Checker};
use crate::spec::{Contrast, PublishedPooledValue, Rule, Variant};
use crate::summary::PooledCase;
use crate::text::format_fixed;

/// Produces one check per case and pair, from the measured ranks under `variant`.
pub fn check_pooled_ranks(checker: &Checker, variant: &Variant) -> Vec<Check> {
    check_each_pair(checker, |case, technique, baseline| {
        let [technique, baseline] = [technique, baseline].map(|label| variant.resolve_label(label));
        Some((
            case.compare_ranks(technique, baseline)?,
            case.get_rank_statistic(technique, baseline),
        ))
    })
}

/// Produces one check per case and pair, from the published letter groups.
pub fn check_published_letters(checker: &Checker) -> Vec<Check> {
    check_each_pair(checker, |case, technique, baseline| {
        let PublishedPooledValue(_, _, letters) = case.find_published(technique)?;
        let PublishedPooledValue(_, _, baseline_letters) = case.find_published(baseline)?;
        if letters.chars().any(|letter| baseline_letters.contains(letter)) {
            Some((Ordering::Equal, None))
        } else {
            Some((baseline_letters.cmp(letters), None))
        }
    })
}

/// `compare_pair` returns the outcome of a pair and, if it is measured, its test statistic.
fn check_each_pair(
    checker: &Checker,
    compare_pair: impl Fn(&PooledCase, &str, &str) -> Option<(Ordering, Option<f64>)>,
) -> Vec<Check> {
    let rule = &checker.claim.rule;
    let (min_ordering, min_statistic) = match rule {
        Rule::PooledBeats { .. } => (Ordering::Greater, Z_95),
        _ => (Ordering::Equal, -Z_95),
    };

    let mut checks = Vec::new();
    for case in PooledCase::list(checker.slice) {
        for (technique, baseline) in Contrast::pairs(rule.contrasts()) {
            let is_excluded = [technique, baseline]
                .iter()
                .any(|label| checker.is_excluded(case.groups[0], label));
            if !is_excluded && let Some((ordering, statistic)) = compare_pair(&case, technique, baseline) {
                let relation = match ordering {
                    Ordering::Greater => "is significantly better than",
                    Ordering::Equal => "does not differ significantly from",
                    Ordering::Less => "is significantly worse than",
                };
                let description = format!("{}: {technique} {relation} {baseline}", case.format_name());
                let mut check = Check::for_groups(description, ordering >= min_ordering);
                if let Some(statistic) = statistic {
                    check.pass_probability = compute_normal_cdf(statistic - min_statistic);
                }
                checks.push(check);
            }
        }
    }
    checks
}

/// Produces one check per published median. `resolve_label` maps a published label to the compared technique.
pub fn check_pooled_medians<'a>(
    checker: &Checker<'a>,
    resolve_label: &dyn Fn(&'a str) -> &'a str,
    tolerance: f64,
) -> Vec<Check> {
    let requested_labels = &checker.claim.cells.techniques;
    let mut checks = Vec::new();
    for case in PooledCase::list(checker.slice) {
        for &label in &checker.slice.techniques {
            let is_requested =
                requested_labels.is_empty() || requested_labels.iter().any(|requested_label| requested_label == label);
            if is_requested
                && !checker.is_excluded(case.groups[0], label)
                && let Some(&PublishedPooledValue(published_median, ..)) = case.find_published(label)
                && let Some(sample) = case.get_sample(resolve_label(label))
            {
                let description = format!(
                    "{}: published {published_median}, {} {}",
                    case.format_name(),
                    resolve_label(label),
                    format_fixed(sample.median, 1)
                );
                let passed = (sample.median - published_median).abs() <= tolerance;
                checks.push(Check::for_groups(description, passed));
            }
        }
    }
    checks
}
