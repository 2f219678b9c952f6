//! Scott-Knott ranks, as in the code of Ling, Agrawal and Menzies.
//!
//! Their code confirms a split with 1,000 bootstrap samples. This implementation uses the normal approximation that the
//! bootstrap converges to, so the ranks need no seed.

use super::z_test::compute_normal_cdf;
use crate::tolerance::compute_tolerance;
use crate::{BoxPlot, Moments, SortedSample, compute_a12};

/// A split requires a Cliff's delta above this threshold.
const MIN_CLIFFS_DELTA: f64 = 0.147;
/// The one-sided significance level for the difference between the means of the two sides.
const SIGNIFICANCE_LEVEL: f64 = 0.01;
/// The minimum number of values on each side of a split.
const MIN_SIDE_SIZE: usize = 4;

/// Returns the rank of each sample, with 1 for the highest. Neighbours whose medians differ by at most `min_gap` are
/// never split.
pub fn compute_scott_knott_ranks(samples: &[Vec<f64>], min_gap: f64) -> Vec<usize> {
    let summarize_sample = |(index, values): (usize, &Vec<f64>)| {
        Some(Summary {
            index,
            median: BoxPlot::from_values(values.clone())?.median,
            n: values.len(),
            sum: values.iter().sum(),
        })
    };
    let mut sorted: Vec<Summary> = samples.iter().enumerate().filter_map(summarize_sample).collect();
    sorted.sort_by(|a, b| a.median.total_cmp(&b.median));
    let mut ranks = vec![0; samples.len()];
    let mut rank = 0;
    let mut pending = vec![sorted.as_slice()];
    let pool_values = |side: &[Summary]| side.iter().flat_map(|sample| &samples[sample.index]).copied().collect();
    while let Some(group) = pending.pop() {
        match find_best_split(group, min_gap)
            .filter(|(low, high)| differ_significantly(pool_values(low), pool_values(high)))
        {
            Some((low, high)) => pending.extend([low, high]),
            None => {
                rank += 1;
                for sample in group {
                    ranks[sample.index] = rank;
                }
            }
        }
    }
    ranks
}

struct Summary {
    index: usize,
    median: f64,
    n: usize,
    sum: f64,
}

/// Returns the first split that maximises the between-group variance.
fn find_best_split(group: &[Summary], min_gap: f64) -> Option<(&[Summary], &[Summary])> {
    let (n, sum) = group
        .iter()
        .fold((0, 0.0), |(n, sum), sample| (n + sample.n, sum + sample.sum));
    let mut best_split_index = None;
    let mut max_variance = 0.0;
    let mut low_count = 0;
    let mut low_sum = 0.0;
    for (split_index, pair) in (1..).zip(group.windows(2)) {
        low_count += pair[0].n;
        low_sum += pair[0].sum;
        let gap = (sum - low_sum) / (n - low_count) as f64 - low_sum / low_count as f64;
        let variance = low_count as f64 * (n - low_count) as f64 * gap * gap;
        let is_separated = pair[1].median - pair[0].median > min_gap + compute_tolerance(pair[1].median);
        if is_separated && low_count.min(n - low_count) >= MIN_SIDE_SIZE && variance > max_variance {
            best_split_index = Some(split_index);
            max_variance = variance;
        }
    }
    best_split_index.map(|split_index| group.split_at(split_index))
}

fn differ_significantly(low: Vec<f64>, high: Vec<f64>) -> bool {
    let (Some(low_moments), Some(high_moments)) = (Moments::from_values(&low), Moments::from_values(&high)) else {
        return false;
    };
    let z = high_moments.mean_difference(&low_moments)
        / (low_moments.variance_of_mean() + high_moments.variance_of_mean()).sqrt();
    let cliffs_delta =
        compute_a12(&SortedSample::new(high), &SortedSample::new(low)).map_or(0.0, |a12| 2.0 * a12 - 1.0);
    cliffs_delta.abs() > MIN_CLIFFS_DELTA && compute_normal_cdf(-z) < SIGNIFICANCE_LEVEL
}
