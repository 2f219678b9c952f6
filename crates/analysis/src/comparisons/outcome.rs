//! Classification of a pairwise comparison.

use priolab_results::{Comparison, MetricRecord, Test};
use priolab_stats::{ALPHA, compute_sign_test_p};

use crate::summary::get_metric_sign;

/// The outcome of a comparison for its first technique.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum PairOutcome {
    /// The first technique is significantly better, or better by an exact difference.
    Win,
    /// The test does not reject, or the difference is exactly 0. This does not show that the techniques are equal.
    NotSignificant,
    /// The first technique is significantly worse, or worse by an exact difference.
    Loss,
    /// The sample is too small for the test to reject on any scores.
    TooFewObservations,
}

impl PairOutcome {
    /// Classifies `row` at the 0.05 level by `p`, which is its p value with or without Holm's correction.
    pub fn from_row(row: &Comparison, p: Option<f64>, metric: &MetricRecord) -> Self {
        let is_rank_test = matches!(row.test, Test::Wilcoxon | Test::PairedSubjects);
        let direction = match p {
            None if is_exact(row) => row.estimate,
            None => return Self::TooFewObservations,
            Some(p) if p < ALPHA => row.statistic,
            // The statistic is infinite if all units have the same difference, so no data could give a smaller p.
            Some(_) if row.statistic.is_some_and(f64::is_infinite) => return Self::TooFewObservations,
            Some(_) if is_rank_test && compute_sign_test_p(0, row.n as usize) >= ALPHA => {
                return Self::TooFewObservations;
            }
            Some(_) => None,
        };
        let oriented_difference = get_metric_sign(metric) * direction.unwrap_or(0.0);
        if oriented_difference > 0.0 {
            Self::Win
        } else if oriented_difference < 0.0 {
            Self::Loss
        } else {
            Self::NotSignificant
        }
    }
}

/// Whether `row` is a difference without sampling error, which has an interval but no p value.
pub fn is_exact(row: &Comparison) -> bool {
    row.p.is_none() && row.low.is_some()
}
