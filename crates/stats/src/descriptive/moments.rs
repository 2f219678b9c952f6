//! Sample moments, which are sufficient for the z-test, the ANOVA and the t interval.

use crate::Interval;
use crate::tolerance::{compute_max_tolerance, compute_tolerance, snap_to_zero};

/// The count, mean and variance of a sample.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Moments {
    /// The number of values.
    pub n: usize,
    /// The sample mean.
    pub mean: f64,
    /// The sample variance; 0 for a single value, and for values that differ only by rounding.
    pub variance: f64,
}

impl Moments {
    /// Returns `None` for an empty sample.
    pub fn from_values(values: &[f64]) -> Option<Self> {
        // Summing offsets from the first value keeps the mean of a long constant sample exact.
        let origin = *values.first()?;
        let n = values.len();
        let mean = origin + sum_terms(values, |value| value - origin) / n as f64;
        let variance = sum_terms(values, |value| (value - mean) * (value - mean)) / (n - 1).max(1) as f64;
        Some(Self {
            n,
            mean,
            variance: snap_to_zero(compute_tolerance(mean) * compute_tolerance(mean), variance),
        })
    }
    /// Recovers the moments of `n` values from their mean and the half-width `margin` of its 95% confidence interval.
    /// Returns `None` if `n` is less than 2.
    pub fn from_interval(n: usize, mean: f64, margin: f64) -> Option<Self> {
        if n < 2 {
            return None;
        }
        let standard_error = margin / Interval::from_standard_error(0.0, 1.0, n as f64 - 1.0).high;
        Some(Self {
            n,
            mean,
            variance: n as f64 * standard_error * standard_error,
        })
    }

    /// Returns the moments of the union of `samples`, or `None` if there is no sample.
    pub fn merge(samples: &[Self]) -> Option<Self> {
        let origin = samples.first()?;
        let n: usize = samples.iter().map(|sample| sample.n).sum();
        let offset_sum: f64 = samples
            .iter()
            .map(|sample| sample.n as f64 * sample.mean_difference(origin))
            .sum();
        let mean_offset = offset_sum / n as f64;
        let sum_of_squares: f64 = samples
            .iter()
            .map(|sample| {
                let deviation = sample.mean_difference(origin) - mean_offset;
                (sample.n - 1) as f64 * sample.variance + sample.n as f64 * deviation * deviation
            })
            .sum();
        Some(Self {
            n,
            mean: origin.mean + mean_offset,
            variance: sum_of_squares / (n - 1).max(1) as f64,
        })
    }

    /// The sample standard deviation.
    pub fn standard_deviation(&self) -> f64 {
        self.variance.sqrt()
    }

    /// Returns this mean minus that of `other`, or 0 if the difference is within rounding error.
    pub fn mean_difference(&self, other: &Self) -> f64 {
        snap_to_zero(compute_max_tolerance([&self.mean, &other.mean]), self.mean - other.mean)
    }

    pub(crate) fn variance_of_mean(&self) -> f64 {
        self.variance / self.n as f64
    }
}

/// Sums `compute_term` over `values` in eight accumulators, which vectorises and rounds identically on every CPU.
fn sum_terms(values: &[f64], compute_term: impl Fn(f64) -> f64) -> f64 {
    let (chunks, rest) = values.as_chunks::<8>();
    let mut lanes = [0.0; 8];
    for chunk in chunks {
        for (lane, &value) in lanes.iter_mut().zip(chunk) {
            *lane += compute_term(value);
        }
    }
    lanes
        .into_iter()
        .chain(rest.iter().map(|&value| compute_term(value)))
        .sum()
}
