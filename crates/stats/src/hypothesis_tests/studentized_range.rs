//! The distributions of the range of k standard normal values and of the studentized range, which statrs lacks.

use std::f64::consts::TAU;

use super::z_test::compute_normal_cdf;

/// The integration step. The integrand is smooth and decays at both ends, so the trapezoid rule converges
/// exponentially.
const STEP: f64 = 0.125;
const STEPS_PER_SIDE: i32 = 64;

/// Returns the probability that the range of `k` values exceeds `q`.
pub fn compute_range_survival(q: f64, k: usize) -> f64 {
    let non_maximum_count = (k - 1) as f64;
    // The maximum is z, and at least one other value is below z − q. Integrating this directly, instead of computing 1
    // − cdf, keeps small probabilities accurate.
    let compute_density = |z: f64| {
        let probability_below = compute_normal_cdf(z);
        let any_beyond_range =
            -libm::expm1(non_maximum_count * libm::log1p(-(compute_normal_cdf(z - q) / probability_below).min(1.0)));
        libm::exp(non_maximum_count * libm::log(probability_below) - z * z / 2.0) * any_beyond_range
    };
    let sum: f64 = (-STEPS_PER_SIDE..=STEPS_PER_SIDE)
        .map(|step| compute_density(q / 2.0 + f64::from(step) * STEP))
        .sum();
    (k as f64 * sum * STEP / TAU.sqrt()).min(1.0)
}

/// Returns the range that is exceeded with probability `tail_probability`, by bisection to within 1e-8.
pub fn compute_critical_range(tail_probability: f64, k: usize) -> f64 {
    let mut low = 0.0_f64;
    let mut high = 16.0;
    while high - low > 1e-8 {
        let middle = low.midpoint(high);
        if compute_range_survival(middle, k) > tail_probability {
            low = middle;
        } else {
            high = middle;
        }
    }
    low.midpoint(high)
}

/// Returns the probability that the range of `k` values, divided by an independent estimate of their standard deviation
/// with `degrees_of_freedom`, exceeds `q`.
pub fn compute_studentized_range_survival(q: f64, k: usize, degrees_of_freedom: f64) -> f64 {
    if q.is_infinite() {
        return 0.0;
    }
    // The variable of integration is the logarithm of the estimate. This is its density, up to a constant factor.
    let compute_density = |x: f64| libm::exp(degrees_of_freedom * (x - libm::expm1(2.0 * x) / 2.0));
    let step = (0.4 / degrees_of_freedom.sqrt()).min(0.05);
    let approximate_mode = -0.5 * libm::log1p(q * q / (2.0 * degrees_of_freedom));
    let tail_probability = sum_unimodal(approximate_mode, step, |x| {
        compute_density(x) * compute_range_survival(q * libm::exp(x), k)
    });
    (tail_probability / sum_unimodal(0.0, step, compute_density)).min(1.0)
}

/// Sums `function` at multiples of `step` on both sides of `start`, until the terms are negligible.
fn sum_unimodal(start: f64, step: f64, function: impl Fn(f64) -> f64) -> f64 {
    let mut sum = function(start);
    for signed_step in [step, -step] {
        for index in 1.. {
            let term = function(start + f64::from(index) * signed_step);
            sum += term;
            if term <= 1e-12 * sum || term.is_nan() {
                break;
            }
        }
    }
    sum
}
