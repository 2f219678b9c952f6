//! The Kruskal-Wallis test of several independent samples, with the Conover-Iman test of each pair.

use statrs::distribution::{ChiSquared, ContinuousCDF};

use super::ranks::group_ties;
use crate::tolerance::{compute_max_tolerance, compute_statistic};
use crate::{Anova, Moments, TestResult};

/// A test of the null hypothesis that all samples come from one distribution.
#[derive(Clone, Debug, PartialEq)]
pub struct KruskalWallis {
    /// The statistic is H, corrected for ties.
    pub result: TestResult,
    /// The mean rank of each sample among all values. The lowest value has rank 1.
    pub mean_ranks: Vec<f64>,
    /// The number of values in all samples.
    pub n: usize,
    rank_moments: Vec<Moments>,
    rank_anova: Anova,
}

impl KruskalWallis {
    /// Returns `None` for fewer than two samples, if a sample is empty, or if every sample has a single value.
    pub fn from_samples(samples: &[&[f64]]) -> Option<Self> {
        let rank_moments: Vec<Moments> = rank_samples(samples)
            .iter()
            .map(|ranks| Moments::from_values(ranks))
            .collect::<Option<_>>()?;
        let rank_anova = Anova::from_groups(&rank_moments)?;

        // The variance of the actual ranks includes the correction for ties.
        let all_ranks = Moments::merge(&rank_moments)?;
        let between_squares: f64 = rank_moments
            .iter()
            .map(|sample| sample.n as f64 * sample.mean_difference(&all_ranks).powi(2))
            .sum();
        let statistic = compute_statistic(between_squares, all_ranks.variance);
        let p = ChiSquared::new(samples.len() as f64 - 1.0).ok()?.sf(statistic);
        Some(Self {
            result: TestResult { statistic, p },
            mean_ranks: rank_moments.iter().map(|sample| sample.mean).collect(),
            n: all_ranks.n,
            rank_moments,
            rank_anova,
        })
    }

    /// The Conover-Iman test, which is Fisher's LSD on the ranks. Its p-value is not adjusted for multiple comparisons.
    /// The statistic is positive if sample `a` has the higher mean rank.
    pub fn compare_pair(&self, a: usize, b: usize) -> TestResult {
        self.rank_anova
            .compare_pair(&self.rank_moments[a], &self.rank_moments[b])
    }
}

/// Returns the ranks of each sample's values among the values of all samples, in ascending order.
fn rank_samples(samples: &[&[f64]]) -> Vec<Vec<f64>> {
    let mut pooled: Vec<(f64, usize)> = Vec::new();
    for (sample_index, sample) in samples.iter().enumerate() {
        pooled.extend(sample.iter().map(|&value| (value, sample_index)));
    }
    pooled.sort_unstable_by(|a, b| a.0.total_cmp(&b.0));

    let tolerance = compute_max_tolerance(samples.iter().copied().flatten());
    let mut ranks = vec![Vec::new(); samples.len()];
    for tie in group_ties(&pooled, tolerance, |&(value, _)| value) {
        for &(_, sample_index) in tie.members {
            ranks[sample_index].push(tie.rank);
        }
    }
    ranks
}
