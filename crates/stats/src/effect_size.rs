//! Vargha and Delaney's effect size A12.

use std::fmt;

use crate::tolerance::{compute_max_tolerance, compute_tolerance};

/// The conventional label of an A12 value.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Magnitude {
    /// A12 is between 0.44 and 0.56.
    Negligible,
    /// A12 is at least 0.56 or at most 0.44.
    Small,
    /// A12 is at least 0.64 or at most 0.36.
    Medium,
    /// A12 is at least 0.71 or at most 0.29.
    Large,
}

impl Magnitude {
    /// Classifies `a12` by Vargha and Delaney's thresholds, in either direction.
    pub fn from_a12(a12: f64) -> Self {
        match a12.max(1.0 - a12) + compute_tolerance(1.0) {
            0.71.. => Self::Large,
            0.64.. => Self::Medium,
            0.56.. => Self::Small,
            _ => Self::Negligible,
        }
    }
}

impl fmt::Display for Magnitude {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        formatter.write_str(match self {
            Self::Negligible => "negligible",
            Self::Small => "small",
            Self::Medium => "medium",
            Self::Large => "large",
        })
    }
}

/// A sample in ascending order, so that it is sorted once for all pairwise comparisons.
#[derive(Clone, Debug)]
pub struct SortedSample(Vec<f64>);

impl SortedSample {
    /// Sorts the values.
    pub fn new(mut values: Vec<f64>) -> Self {
        values.sort_unstable_by(f64::total_cmp);
        Self(values)
    }

    /// The number of values.
    pub fn count(&self) -> usize {
        self.0.len()
    }

    pub(crate) fn values(&self) -> &[f64] {
        &self.0
    }
}

/// Returns the probability that a value from `a` exceeds one from `b`, with ties counting one half. `None` if either
/// sample is empty.
pub fn compute_a12(SortedSample(a): &SortedSample, SortedSample(b): &SortedSample) -> Option<f64> {
    let tolerance = compute_max_tolerance([a.first()?, a.last()?, b.first()?, b.last()?]);
    let half_win_count = count_pairs_above(a, b, tolerance) + count_pairs_above(a, b, -tolerance);
    Some(half_win_count as f64 / (2.0 * a.len() as f64 * b.len() as f64))
}

/// Counts the pairs whose value from `a` exceeds their value from `b` by more than `margin`.
fn count_pairs_above(a: &[f64], b: &[f64], margin: f64) -> u64 {
    let mut a_index = 0;
    let mut b_index = 0;
    let mut pair_count = 0;
    // Which index advances is unpredictable, so the merge is branchless.
    while a_index < a.len() && b_index < b.len() {
        let above = usize::from(a[a_index] - b[b_index] > margin);
        pair_count += (above * (a.len() - a_index)) as u64;
        b_index += above;
        a_index += 1 - above;
    }
    pair_count
}
