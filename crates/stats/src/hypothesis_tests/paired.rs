//! Paired samples: the t interval of their mean difference, and Wilcoxon's signed-rank test.
//!
//! The test uses the defaults of `scipy.stats.wilcoxon` 1.17, so that readers can reproduce it.

use statrs::function::beta::beta_reg;

use super::ranks::group_ties;
use super::z_test::compute_normal_p;
use crate::tolerance::{compute_max_tolerance, snap_to_zero};
use crate::{Block, Interval, Moments, TestResult, compute_block_interval, split_into_blocks};

/// The maximum number of pairs for which the p-value is exact.
const MAX_EXACT_PAIRS: usize = 13;
/// The maximum number of pairs for an exact p-value if no difference is zero or tied.
const MAX_EXACT_DISTINCT_PAIRS: usize = 50;

/// The pairwise differences of two samples.
#[derive(Clone, Debug)]
pub struct Differences {
    values: Vec<f64>,
    tolerance: f64,
    /// The blocks whose means `values` holds. Empty if the differences are not batched.
    blocks: Vec<Block>,
}

impl Differences {
    /// Computes `a - b` pairwise, omitting pairs that contain NaN.
    pub fn from_samples(a: &[f64], b: &[f64]) -> Self {
        let tolerance = compute_max_tolerance(a.iter().chain(b));
        let mut values = subtract_pairwise(a, b);
        values.retain(|difference| !difference.is_nan());
        Self {
            values,
            tolerance,
            blocks: Vec::new(),
        }
    }

    /// Replaces the differences by their batch means, for pairs that form a time series.
    pub fn into_batch_means(self) -> Self {
        let blocks = split_into_blocks(&self.values);
        Self {
            values: blocks
                .iter()
                .map(|block| snap_to_zero(self.tolerance, block.mean))
                .collect(),
            blocks,
            ..self
        }
    }

    /// The number of differences.
    pub fn pair_count(&self) -> usize {
        self.values.len()
    }

    /// The 95% confidence interval of the mean difference. `None` for fewer than two pairs.
    pub fn interval(&self) -> Option<Interval> {
        if !self.blocks.is_empty() {
            return compute_block_interval(&self.blocks);
        }
        let moments = Moments::from_values(&self.values)?;
        (moments.n > 1).then(|| {
            Interval::from_standard_error(
                snap_to_zero(self.tolerance, moments.mean),
                moments.variance_of_mean().sqrt(),
                moments.n as f64 - 1.0,
            )
        })
    }

    /// Wilcoxon's signed-rank test, with the statistic W₊ − W₋. Zero differences are dropped; if all are zero, p is 1.
    pub fn run_wilcoxon_test(&self) -> TestResult {
        // With the sign rotated into the lowest bit, the bit patterns sort by magnitude as integers.
        let mut keys: Vec<u64> = self.values.iter().map(|value| value.to_bits().rotate_left(1)).collect();
        keys.retain(|&key| key > 1);
        keys.sort_unstable();
        let iter_tie_groups = || group_ties(&keys, self.tolerance, |key| f64::from_bits(key >> 1));

        let mut statistic = 0.0;
        let mut tie_correction = 0.0;
        for tie in iter_tie_groups() {
            let sign_sum: i64 = tie.members.iter().map(|key| 1 - 2 * (key & 1) as i64).sum();
            statistic += tie.rank * sign_sum as f64;
            tie_correction += tie.compute_correction();
        }

        let is_distinct = tie_correction == 0.0 && keys.len() == self.pair_count();
        let max_exact_pairs = if is_distinct {
            MAX_EXACT_DISTINCT_PAIRS
        } else {
            MAX_EXACT_PAIRS
        };
        let p = if statistic == 0.0 {
            1.0
        } else if self.pair_count() <= max_exact_pairs {
            let ranks: Vec<f64> = iter_tie_groups()
                .flat_map(|tie| tie.members.iter().map(move |_| tie.rank))
                .collect();
            compute_exact_p(&ranks, statistic)
        } else {
            let n = keys.len() as f64;
            compute_normal_p(statistic / (n * (n + 1.0) * (2.0 * n + 1.0) / 6.0 - tie_correction / 12.0).sqrt())
        };
        TestResult { statistic, p }
    }
}

/// Computes `a - b` pairwise, with 0 for a difference within rounding error and NaN where either value is NaN.
pub fn subtract_pairwise(a: &[f64], b: &[f64]) -> Vec<f64> {
    let tolerance = compute_max_tolerance(a.iter().chain(b));
    a.iter().zip(b).map(|(a, b)| snap_to_zero(tolerance, a - b)).collect()
}

/// Returns the fraction of all sign assignments to `ranks` whose sum has at least the magnitude of `statistic`.
fn compute_exact_p(ranks: &[f64], statistic: f64) -> f64 {
    // Ranks are doubled, which makes tied (half-integer) ranks integers.
    let max_sum = (ranks.iter().sum::<f64>() - statistic.abs()) as usize;
    let mut subset_counts = vec![0_u64; max_sum + 1];
    subset_counts[0] = 1;
    for rank in ranks {
        let doubled_rank = (2.0 * rank) as usize;
        for sum in (doubled_rank..=max_sum).rev() {
            subset_counts[sum] += subset_counts[sum - doubled_rank];
        }
    }
    2.0 * subset_counts.iter().sum::<u64>() as f64 / (1_u64 << ranks.len()) as f64
}

/// Returns the two-sided p-value of the sign test, if `positive_count` of `pair_count` differences are positive.
pub fn compute_sign_test_p(positive_count: usize, pair_count: usize) -> f64 {
    let majority_count = positive_count.max(pair_count - positive_count);
    if majority_count == 0 {
        return 1.0;
    }
    (2.0 * beta_reg(majority_count as f64, (pair_count - majority_count + 1) as f64, 0.5)).min(1.0)
}
