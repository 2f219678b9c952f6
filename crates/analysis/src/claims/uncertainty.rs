//! The probability that a check passes, and that a claim keeps its result, on another sample.
//!
//! Each compared quantity is modelled as normal around its estimate. The checks of one subject share their suites and
//! are taken as fully correlated, and those of different subjects as independent.

use priolab_results::{Test, group_by_key};
use priolab_stats::{ALPHA, Estimate, Z_95, compute_normal_cdf, compute_normal_z};

use super::Check;
use crate::summary::{Group, Slice, get_metric_sign};

/// A result is conclusive if it has at least this probability. For a single check, this means that the 95% confidence
/// interval excludes the threshold.
pub const MIN_RESULT_PROBABILITY: f64 = 1.0 - ALPHA / 2.0;

/// The difference between a technique and a baseline, oriented so that a positive value favors the technique.
#[derive(Clone, Copy)]
pub struct OrientedDifference {
    pub value: f64,
    /// `None` if there are too few observations.
    pub standard_error: Option<f64>,
}

impl OrientedDifference {
    /// Takes the standard error from the paired difference or, if the results have none, from the two means.
    pub fn from_group(slice: &Slice, group: Group, technique: &str, baseline: &str) -> Option<Self> {
        let difference = slice.get_difference(group, technique, baseline)?;
        let paired_row = slice
            .index
            .get_comparison(group, &slice.metric.name, Test::Paired, technique, baseline);
        let mut oriented_difference = Self::from_difference(slice, difference);
        if paired_row.is_none() {
            oriented_difference.standard_error = estimate_unpaired_error(slice, group, [technique, baseline]);
        }
        Some(oriented_difference)
    }

    pub fn from_difference(slice: &Slice, difference: Estimate) -> Self {
        Self {
            value: get_metric_sign(slice.metric) * difference.value,
            standard_error: get_standard_error(difference),
        }
    }

    /// The probability that the difference exceeds `threshold`. It is one half if the standard error is unknown.
    pub fn compute_probability_above(self, threshold: f64) -> f64 {
        match self.standard_error {
            None => 0.5,
            Some(0.0) => f64::from(self.value > threshold),
            Some(standard_error) => compute_normal_cdf((self.value - threshold) / standard_error),
        }
    }

    /// The probabilities of a significant win and of a significant loss at level `alpha`, in a test that gave `p`.
    ///
    /// The test's own standard error, which may differ from the true one, is recovered from `p`.
    pub fn compute_significance_probabilities(self, p: Option<f64>, alpha: f64) -> [f64; 2] {
        let test_error = match p.map(compute_normal_z) {
            Some(z) if z > 0.0 && self.value != 0.0 => self.value.abs() / z,
            _ => self.standard_error.unwrap_or_default(),
        };
        let threshold = compute_normal_z(alpha) * test_error;
        let negated = Self {
            value: -self.value,
            ..self
        };
        match self.standard_error {
            Some(_) => {
                [self, negated].map(|oriented_difference| oriented_difference.compute_probability_above(threshold))
            }
            None => [0.5, 0.0],
        }
    }
}

pub fn get_standard_error(estimate: Estimate) -> Option<f64> {
    estimate.interval().map(|(low, high)| (high - low) / (2.0 * Z_95))
}

/// The standard error of the difference of the means of two `labels`, as if they were independent.
pub fn estimate_unpaired_error(slice: &Slice, group: Group, labels: [&str; 2]) -> Option<f64> {
    let [first, second] = labels.map(|label| {
        let is_deterministic = slice.index.get_scenario(group)?.has_exact_mean(label);
        get_standard_error(slice.get_mean_estimate(group, label)?).or(is_deterministic.then_some(0.0))
    });
    Some((first?.powi(2) + second?.powi(2)).sqrt())
}

/// Returns the probability of each number of passed `checks`.
pub fn compute_pass_distribution<'a>(checks: impl IntoIterator<Item = &'a Check>) -> Vec<f64> {
    compute_count_distribution(
        checks
            .into_iter()
            .map(|check| (check.subject.as_str(), check.pass_probability)),
    )
}

/// Returns the probability of each number of passes, given the subject and the pass probability of each check.
fn compute_count_distribution<'a>(checks: impl IntoIterator<Item = (&'a str, f64)>) -> Vec<f64> {
    let mut distribution = vec![1.0];
    for (_, mut probabilities) in group_by_key(checks) {
        // With full correlation, at least k checks pass with the k-th largest probability.
        probabilities.extend([1.0, 0.0]);
        probabilities.sort_by(|a, b| b.total_cmp(a));

        let mut convolution = vec![0.0; distribution.len() + probabilities.len() - 2];
        for (pass_count, &[probability_at_least, probability_above]) in probabilities.array_windows().enumerate() {
            for (total, previous) in convolution[pass_count..].iter_mut().zip(&distribution) {
                *total += (probability_at_least - probability_above) * previous;
            }
        }
        distribution = convolution;
    }
    distribution
}

/// Sums the probabilities of the counts in `distribution` that satisfy `predicate`.
pub fn sum_probabilities(distribution: &[f64], predicate: impl Fn(usize) -> bool) -> f64 {
    (0..distribution.len())
        .filter(|&count| predicate(count))
        .map(|count| distribution[count])
        .sum()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn checks_are_correlated_within_a_subject_and_independent_between_subjects() {
        assert_eq!(compute_count_distribution([("a", 0.5), ("a", 0.75)]), [0.25, 0.25, 0.5]);
        assert_eq!(
            compute_count_distribution([("a", 0.5), ("b", 0.75)]),
            [0.125, 0.5, 0.375]
        );
    }

    #[test]
    fn difference_at_the_significance_threshold_wins_half_of_the_time() {
        let oriented_difference = OrientedDifference {
            value: 3.0,
            standard_error: Some(0.5),
        };
        let [win, loss] = oriented_difference.compute_significance_probabilities(Some(0.05), 0.05);
        assert!((win - 0.5).abs() < 1e-9 && loss < 1e-9);
    }
}
