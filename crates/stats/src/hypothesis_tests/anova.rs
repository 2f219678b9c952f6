//! One-way ANOVA, with the post hoc tests of Fisher (LSD), Bonferroni and Tukey.
//!
//! statrs has an ANOVA, but it rejects a constant group and underflows to p = 0 too early.

use std::f64::consts::SQRT_2;

use statrs::function::beta::beta_reg;

use super::studentized_range::compute_studentized_range_survival;
use crate::tolerance::compute_statistic;
use crate::{Moments, TestResult};

/// A test of the null hypothesis that several samples have the same mean.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Anova {
    /// The statistic is F.
    pub result: TestResult,
    /// The number of values in all groups.
    pub n: usize,
    group_count: usize,
    error_variance: f64,
    error_degrees_of_freedom: f64,
}

impl Anova {
    /// Returns `None` for fewer than two groups, or if every group has a single value.
    pub fn from_groups(groups: &[Moments]) -> Option<Self> {
        let n: usize = groups.iter().map(|group| group.n).sum();
        if groups.len() < 2 || n == groups.len() {
            return None;
        }
        let sum_over_groups = |compute_term: &dyn Fn(&Moments) -> f64| groups.iter().map(compute_term).sum::<f64>();
        let compute_offset = |group: &Moments| group.mean_difference(&groups[0]);
        let mean_offset = sum_over_groups(&|group| group.n as f64 * compute_offset(group)) / n as f64;
        let between_squares = sum_over_groups(&|group| {
            group.n as f64 * (compute_offset(group) - mean_offset) * (compute_offset(group) - mean_offset)
        });
        let within_squares = sum_over_groups(&|group| (group.n - 1) as f64 * group.variance);

        let degrees_of_freedom = (groups.len() - 1) as f64;
        let error_degrees_of_freedom = (n - groups.len()) as f64;
        let error_variance = within_squares / error_degrees_of_freedom;
        let statistic = compute_statistic(between_squares / degrees_of_freedom, error_variance);
        let result = TestResult {
            statistic,
            p: compute_f_survival(statistic, degrees_of_freedom, error_degrees_of_freedom),
        };
        Some(Self {
            result,
            n,
            group_count: groups.len(),
            error_variance,
            error_degrees_of_freedom,
        })
    }

    /// Fisher's LSD test: Student's t for two groups, with the variance pooled over all groups. Positive if `a` has the
    /// higher mean.
    pub fn compare_pair(&self, a: &Moments, b: &Moments) -> TestResult {
        let standard_error = (self.error_variance * (1.0 / a.n as f64 + 1.0 / b.n as f64)).sqrt();
        let statistic = compute_statistic(a.mean_difference(b), standard_error);
        TestResult {
            statistic,
            p: compute_f_survival(statistic * statistic, 1.0, self.error_degrees_of_freedom),
        }
    }

    /// Like [`Anova::compare_pair`], with the p-value multiplied by the number of pairs of groups.
    pub fn compare_pair_by_bonferroni(&self, a: &Moments, b: &Moments) -> TestResult {
        let result = self.compare_pair(a, b);
        let pair_count = self.group_count * (self.group_count - 1) / 2;
        TestResult {
            p: (result.p * pair_count as f64).min(1.0),
            ..result
        }
    }

    /// Like [`Anova::compare_pair`], with the p-value of Tukey's HSD (Tukey-Kramer for groups of different sizes).
    pub fn compare_pair_by_tukey(&self, a: &Moments, b: &Moments) -> TestResult {
        let result = self.compare_pair(a, b);
        let range = SQRT_2 * result.statistic.abs();
        TestResult {
            p: compute_studentized_range_survival(range, self.group_count, self.error_degrees_of_freedom),
            ..result
        }
    }
}

/// The survival function of the F distribution. `FisherSnedecor::sf` subtracts the beta argument from 1, which loses
/// precision for a large `statistic`.
pub(crate) fn compute_f_survival(statistic: f64, degrees_of_freedom: f64, error_degrees_of_freedom: f64) -> f64 {
    beta_reg(
        error_degrees_of_freedom / 2.0,
        degrees_of_freedom / 2.0,
        error_degrees_of_freedom / (error_degrees_of_freedom + degrees_of_freedom * statistic),
    )
}
