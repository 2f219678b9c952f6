//! The Mann-Whitney U test of two independent samples, with the defaults of `scipy.stats.mannwhitneyu` 1.17.

use super::ranks::group_ties;
use super::z_test::compute_normal_p;
use crate::tolerance::compute_max_tolerance;
use crate::{SortedSample, TestResult, compute_a12};

/// The maximum size of the smaller sample for which the p-value is exact, if there is no tie.
const MAX_EXACT_SIZE: usize = 8;

/// The statistic is U₁ − U₂, which is positive if `a` tends to be higher. Returns `None` if either sample is empty.
pub fn run_mann_whitney_test(a: &SortedSample, b: &SortedSample) -> Option<TestResult> {
    let pair_count = a.count() as f64 * b.count() as f64;
    let statistic = ((2.0 * compute_a12(a, b)? - 1.0) * pair_count).round();
    if statistic == 0.0 {
        return Some(TestResult { statistic, p: 1.0 });
    }

    // A stable sort merges the two sorted runs in linear time.
    let mut pooled = [a.values(), b.values()].concat();
    pooled.sort_by(f64::total_cmp);
    let tie_correction: f64 = group_ties(&pooled, compute_max_tolerance(&pooled), |&value| value)
        .map(|tie| tie.compute_correction())
        .sum();

    let smaller_size = a.count().min(b.count());
    let p = if tie_correction == 0.0 && smaller_size <= MAX_EXACT_SIZE {
        let smaller_u = ((pair_count - statistic.abs()) / 2.0) as usize;
        2.0 * compute_exact_cdf(smaller_u, smaller_size, pooled.len() - smaller_size)
    } else {
        let n = pooled.len() as f64;
        let variance = pair_count / 12.0 * (n + 1.0 - tie_correction / (n * (n - 1.0)));
        let corrected_for_continuity = (statistic.abs() - 1.0) / 2.0;
        compute_normal_p(corrected_for_continuity / variance.sqrt())
    };
    Some(TestResult {
        statistic,
        p: p.min(1.0),
    })
}

/// Returns P(U ≤ `u`) without ties. The generating function of U is the Gaussian binomial coefficient, the product of
/// (1 − q^(`larger_size` + i)) / (1 − q^i) for i from 1 to `smaller_size`.
fn compute_exact_cdf(u: usize, smaller_size: usize, larger_size: usize) -> f64 {
    let mut probabilities = vec![0.0; u + 1];
    probabilities[0] = 1.0;
    for size in 1..=smaller_size {
        let degree = larger_size + size;
        for index in (degree..=u).rev() {
            probabilities[index] -= probabilities[index - degree];
        }
        for index in size..=u {
            probabilities[index] += probabilities[index - size];
        }
        for probability in &mut probabilities {
            *probability *= size as f64 / degree as f64;
        }
    }
    probabilities.iter().sum()
}
