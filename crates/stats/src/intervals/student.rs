//! 95% confidence intervals of a mean: Student's, and its adaptations to values in a bounded range.

use statrs::distribution::{Continuous, ContinuousCDF, StudentsT};

use crate::{ALPHA, Cluster, SampleMean, Z_95};

/// A point estimate with its 95% confidence interval.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Interval {
    /// The point estimate.
    pub estimate: f64,
    /// The lower bound.
    pub low: f64,
    /// The upper bound.
    pub high: f64,
}

impl Interval {
    /// Student's interval. `degrees_of_freedom` must be positive.
    pub(crate) fn from_standard_error(estimate: f64, standard_error: f64, degrees_of_freedom: f64) -> Self {
        let student = StudentsT::new(0.0, 1.0, degrees_of_freedom).expect("`degrees_of_freedom` is positive");
        let margin = compute_critical_t(&student) * standard_error;
        Self {
            estimate,
            low: estimate - margin,
            high: estimate + margin,
        }
    }

    /// The interval of the mean of `sample_size` observations equal to `value`. By Wilson's bound for an unobserved
    /// outcome, a fraction z² / (`sample_size` + z²) of the population may lie anywhere from `min` to `max`.
    pub fn from_constant_sample(value: f64, sample_size: usize, [min, max]: [f64; 2]) -> Self {
        let unseen_fraction = Z_95 * Z_95 / (sample_size as f64 + Z_95 * Z_95);
        Self {
            estimate: value,
            low: value - unseen_fraction * (value - min),
            high: value + unseen_fraction * (max - value),
        }
    }

    /// Converts Student's interval of a mean of values from `min` to `max` into Wilson's score interval with the same
    /// variance, that is, at the effective sample size. It stays within the range, and extends further towards its middle.
    pub fn to_bounded(self, [min, max]: [f64; 2]) -> Self {
        let width = max - min;
        let proportion = (self.estimate - min) / width;
        let binomial_variance = proportion * (1.0 - proportion);
        if binomial_variance <= 0.0 {
            return self.clamp([min, max]);
        }
        // The squared critical value divided by the effective sample size.
        let ratio = ((self.high - self.estimate) / width).powi(2) / binomial_variance;
        let center = (proportion + ratio / 2.0) / (1.0 + ratio);
        let margin = (ratio * binomial_variance + ratio * ratio / 4.0).sqrt() / (1.0 + ratio);
        Self {
            low: (min + width * (center - margin)).clamp(min, self.estimate),
            high: (min + width * (center + margin)).clamp(self.estimate, max),
            ..self
        }
    }

    /// Restricts both bounds to the range from `min` to `max`.
    pub fn clamp(self, [min, max]: [f64; 2]) -> Self {
        Self {
            low: self.low.clamp(min, max),
            high: self.high.clamp(min, max),
            ..self
        }
    }
}

/// Returns the two-sided critical value by Newton's method, since `inverse_cdf` is wrong in the seventh digit at 29,000
/// degrees of freedom.
fn compute_critical_t(student: &StudentsT) -> f64 {
    // The survival function is convex here, so iterations that start below the normal quantile converge monotonically.
    let mut t = 1.95;
    for _ in 0..10 {
        let step = (student.sf(t) - ALPHA / 2.0) / student.pdf(t);
        t += step;
        if step.abs() < 1e-5 {
            break;
        }
    }
    t
}

/// Returns Student's interval of the mean of values in independent `clusters`, or `None` for fewer than two.
pub fn compute_clustered_interval(clusters: &[Cluster]) -> Option<Interval> {
    Some(SampleMean::from_clusters(clusters)?.compute_interval())
}

#[cfg(test)]
mod tests {
    use super::*;

    const PERCENT: [f64; 2] = [0.0, 100.0];

    #[test]
    fn bounded_interval_of_a_proportion_is_wilsons() {
        // SciPy's `binomtest(1, 29).proportion_ci(method="wilson")`, and the same for 0 of 20.
        let proportion = 1.0_f64 / 29.0;
        let standard_error = (proportion * (1.0 - proportion) / 29.0).sqrt();
        let interval = Interval {
            estimate: 100.0 * proportion,
            low: 100.0 * (proportion - Z_95 * standard_error),
            high: 100.0 * (proportion + Z_95 * standard_error),
        }
        .to_bounded(PERCENT);
        assert!((interval.low - 0.6113).abs() < 1e-4 && (interval.high - 17.1755).abs() < 1e-4);

        let constant = Interval::from_constant_sample(0.0, 20, PERCENT);
        assert!(constant.low == 0.0 && (constant.high - 16.1125).abs() < 1e-4);
    }
}
