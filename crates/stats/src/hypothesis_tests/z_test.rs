//! The two-sample z-test, as Khalilian et al. (2012) use it.

use std::f64::consts::{FRAC_1_SQRT_2, SQRT_2};

use statrs::function::erf::erfc_inv;

use crate::tolerance::compute_statistic;
use crate::{Moments, TestResult};

/// The statistic is positive if `a` has the higher mean. Returns `None` unless each sample has at least two values.
pub fn run_z_test(a: &Moments, b: &Moments) -> Option<TestResult> {
    (a.n > 1 && b.n > 1).then(|| {
        let statistic = compute_statistic(
            a.mean_difference(b),
            (a.variance_of_mean() + b.variance_of_mean()).sqrt(),
        );
        TestResult {
            statistic,
            p: compute_normal_p(statistic),
        }
    })
}

/// Returns the two-sided p-value of the standard normal statistic `z`.
pub fn compute_normal_p(z: f64) -> f64 {
    2.0 * compute_normal_cdf(-z.abs())
}

/// Returns the magnitude of the standard normal statistic whose two-sided p-value is `p`. It is finite for `p` = 0.
pub fn compute_normal_z(p: f64) -> f64 {
    SQRT_2 * erfc_inv(p.clamp(1e-300, 1.0))
}

/// Returns the probability that a standard normal value is below `z`.
pub fn compute_normal_cdf(z: f64) -> f64 {
    0.5 * libm::erfc(-z * FRAC_1_SQRT_2)
}
