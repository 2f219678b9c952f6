//! Hotelling's T² test of whether a vector comes from the same distribution as a sample.

use std::f64::consts::TAU;

use statrs::distribution::{ContinuousCDF, FisherSnedecor};

use super::anova::compute_f_survival;
use crate::TestResult;

/// A comparison of one vector with a sample of vectors, which is assumed to be multivariate normal.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Hotelling {
    /// The statistic is T², which is close to the dimension for a vector from the same distribution.
    pub result: TestResult,
    /// The vector's log density under the sample's mean and covariance. Unlike T², it penalises a high variance.
    pub log_likelihood: f64,
}

impl Hotelling {
    /// Returns the T² that has the p-value `alpha`, or `None` unless `draw_count` exceeds `dimension`.
    pub fn compute_critical_value(alpha: f64, dimension: f64, draw_count: f64) -> Option<f64> {
        let f_quantile = FisherSnedecor::new(dimension, draw_count - dimension)
            .ok()?
            .inverse_cdf(1.0 - alpha);
        Some(f_quantile * dimension * (draw_count - 1.0) / (draw_count - dimension))
    }
    /// `sample` has one slice per coordinate, with one value per draw. `rounding_deviation` is the standard deviation
    /// of an independent error in each coordinate of `vector`, and must be positive.
    ///
    /// Returns `None` unless the draw count exceeds the dimension, `sample.len()`.
    pub fn from_sample(vector: &[f64], sample: &[&[f64]], rounding_deviation: f64) -> Option<Self> {
        let draw_count = sample
            .first()
            .map(|values| values.len())
            .filter(|&draw_count| draw_count > sample.len())? as f64;
        let means: Vec<f64> = sample
            .iter()
            .map(|values| values.iter().sum::<f64>() / draw_count)
            .collect();
        let compute_covariance = |a: usize, b: usize| {
            let products = sample[a]
                .iter()
                .zip(sample[b])
                .map(|(x, y)| (x - means[a]) * (y - means[b]));
            products.sum::<f64>() / (draw_count - 1.0)
        };
        // Computes the Cholesky factor of the covariance row by row, and whitens the vector's offset from the mean by
        // forward substitution.
        let mut cholesky_factor: Vec<Vec<f64>> = Vec::new();
        let mut whitened_offsets = Vec::new();
        let mut log_determinant = 0.0;
        for coordinate in 0..sample.len() {
            let mut row = Vec::new();
            for (column, factor_row) in cholesky_factor.iter().enumerate() {
                row.push(
                    (compute_covariance(coordinate, column) - compute_dot_product(&row, factor_row))
                        / factor_row[column],
                );
            }
            let diagonal = ((compute_covariance(coordinate, coordinate) - compute_dot_product(&row, &row)).max(0.0)
                + rounding_deviation * rounding_deviation)
                .sqrt();
            whitened_offsets.push(
                (vector[coordinate] - means[coordinate] - compute_dot_product(&row, &whitened_offsets)) / diagonal,
            );
            log_determinant += libm::log(diagonal);
            row.push(diagonal);
            cholesky_factor.push(row);
        }
        let squared_distance = compute_dot_product(&whitened_offsets, &whitened_offsets);
        let dimension = sample.len() as f64;
        let statistic = squared_distance * draw_count / (draw_count + 1.0);
        let p_value = compute_f_survival(
            statistic * (draw_count - dimension) / (dimension * (draw_count - 1.0)),
            dimension,
            draw_count - dimension,
        );
        let log_likelihood = -0.5 * (squared_distance + dimension * libm::log(TAU)) - log_determinant;
        Some(Self {
            result: TestResult { statistic, p: p_value },
            log_likelihood,
        })
    }
}

fn compute_dot_product(a: &[f64], b: &[f64]) -> f64 {
    a.iter().zip(b).map(|(a, b)| a * b).sum()
}

#[cfg(test)]
mod tests {
    use super::*;

    const SAMPLE: [&[f64]; 3] = [
        &[1.0, 2.0, 4.0, 3.0, 7.0, 5.0],
        &[2.0, 2.5, 5.0, 3.0, 8.5, 5.5],
        &[9.0, 4.0, 6.0, 1.0, 3.0, 8.0],
    ];

    #[test]
    fn results_match_scipy() {
        let Hotelling { result, log_likelihood } = Hotelling::from_sample(&[3.0, 6.0, 2.0], &SAMPLE, 0.01).unwrap();
        for (actual, expected) in
            [result.statistic, result.p, log_likelihood]
                .into_iter()
                .zip([33.5228331, 0.0762163, -23.2944648])
        {
            assert!((actual - expected).abs() < 1e-6, "{actual} {expected}");
        }
    }

    #[test]
    fn critical_value_inverts_the_p_value() {
        let critical_value = Hotelling::compute_critical_value(0.0762163, 3.0, 6.0).unwrap();
        assert!((critical_value - 33.5228).abs() < 0.01, "{critical_value}");
    }

    #[test]
    fn identical_coordinates_reject_any_difference_beyond_rounding() {
        let compute_p_value = |second_coordinate| {
            Hotelling::from_sample(&[3.0, second_coordinate], &[SAMPLE[0], SAMPLE[0]], 0.01)
                .unwrap()
                .result
                .p
        };
        assert!(compute_p_value(3.01) > 0.5 && compute_p_value(3.3) < 0.001);
        assert_eq!(
            Hotelling::from_sample(&[1.0, 1.0], &[&[1.0, 2.0], &[3.0, 5.0]], 0.01),
            None
        );
    }
}
