//! Friedman's rank test of several treatments over blocks, with Nemenyi's test of each pair.

use statrs::distribution::{ChiSquared, ContinuousCDF};

use super::ranks::group_ties;
use super::studentized_range::{compute_critical_range, compute_range_survival};
use crate::tolerance::{compute_max_tolerance, compute_statistic};
use crate::{ALPHA, TestResult};

/// A test of the null hypothesis that all treatments have the same mean rank.
#[derive(Clone, Debug, PartialEq)]
pub struct Friedman {
    /// The statistic is χ², corrected for ties.
    pub result: TestResult,
    /// The mean rank of each treatment. The lowest value of a block has rank 1.
    pub mean_ranks: Vec<f64>,
    block_count: usize,
}

impl Friedman {
    /// Each block has one value per treatment. `None` for fewer than two blocks or two treatments.
    pub fn from_blocks(blocks: &[Vec<f64>]) -> Option<Self> {
        let treatment_count = blocks.get(1)?.len();
        let n = blocks.len() as f64;
        let k = treatment_count as f64;
        let chi_squared = ChiSquared::new(k - 1.0).ok()?;

        let mut rank_sums = vec![0.0; treatment_count];
        let mut tie_correction = 0.0;
        let mut order: Vec<usize> = (0..treatment_count).collect();
        for block in blocks {
            order.sort_by(|&a, &b| block[a].total_cmp(&block[b]));
            for tie in group_ties(&order, compute_max_tolerance(block), |&treatment| block[treatment]) {
                for &treatment in tie.members {
                    rank_sums[treatment] += tie.rank;
                }
                tie_correction += tie.compute_correction();
            }
        }

        let expected_rank_sum = n * (k + 1.0) / 2.0;
        let sum_of_squares: f64 = rank_sums
            .iter()
            .map(|sum| (sum - expected_rank_sum) * (sum - expected_rank_sum))
            .sum();
        let statistic = compute_statistic(12.0 * sum_of_squares, n * k * (k + 1.0) - tie_correction / (k - 1.0));
        Some(Self {
            result: TestResult {
                statistic,
                p: chi_squared.sf(statistic),
            },
            mean_ranks: rank_sums.iter().map(|sum| sum / n).collect(),
            block_count: blocks.len(),
        })
    }

    /// Nemenyi's critical difference: the threshold at which a difference of mean ranks is significant at `ALPHA`.
    pub fn critical_difference(&self) -> f64 {
        compute_critical_range(ALPHA, self.mean_ranks.len()) * self.compute_rank_standard_error()
    }

    /// Nemenyi's p-value for treatments `a` and `b`, which is already adjusted for multiple comparisons.
    pub fn compute_nemenyi_p(&self, a: usize, b: usize) -> f64 {
        compute_range_survival(
            (self.mean_ranks[a] - self.mean_ranks[b]).abs() / self.compute_rank_standard_error(),
            self.mean_ranks.len(),
        )
    }

    fn compute_rank_standard_error(&self) -> f64 {
        let k = self.mean_ranks.len() as f64;
        (k * (k + 1.0) / (12.0 * self.block_count as f64)).sqrt()
    }
}
