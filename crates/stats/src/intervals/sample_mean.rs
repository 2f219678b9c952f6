//! A mean with its standard error under one or two sources of randomness, and its t interval and t-test.

use crate::hypothesis_tests::anova::compute_f_survival;
use crate::tolerance::{compute_statistic, compute_tolerance, snap_to_zero};
use crate::{Interval, TestResult, Z_95};

/// The mean and the number of the values in a cluster. The mean of an empty cluster is ignored.
pub type Cluster = (f64, usize);

/// The mean of a sample, with the parameters of its t distribution.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct SampleMean {
    /// The mean of all values.
    pub mean: f64,
    /// The standard error of `mean`; 0 if the units differ only by rounding.
    pub standard_error: f64,
    /// The degrees of freedom of the standard error.
    pub degrees_of_freedom: f64,
}

impl SampleMean {
    /// Treats `clusters` as independent, and weights them by size. Returns `None` unless at least two have values.
    pub fn from_clusters(clusters: &[Cluster]) -> Option<Self> {
        let cluster_count = clusters.iter().filter(|&&(_, size)| size > 0).count() as f64;
        if cluster_count < 2.0 {
            return None;
        }
        let (mean, value_count) = merge_clusters(clusters);
        let sum_of_squares = sum_squared_residuals(clusters, |_| mean);
        let standard_error = (sum_of_squares * cluster_count / (cluster_count - 1.0)).sqrt() / value_count as f64;
        Some(Self {
            mean: snap_to_zero(compute_tolerance(0.0), mean),
            standard_error: snap_to_zero(compute_tolerance(mean), standard_error),
            degrees_of_freedom: cluster_count - 1.0,
        })
    }

    /// Treats the rows and the columns of `cells`, which is in row-major order, as crossed random factors.
    ///
    /// For a complete table the variance is (MS_rows + MS_columns − MS_residual) / N, where the factor with fewer levels
    /// contributes no negative component. The degrees of freedom are Satterthwaite's. Returns `None` unless at least two
    /// rows and two columns have values.
    pub fn from_crossed_cells(cells: &[Cluster], column_count: usize) -> Option<Self> {
        let rows: Vec<Cluster> = cells.chunks(column_count).map(merge_clusters).collect();
        let columns = merge_columns(cells, column_count);
        let by_row = Self::from_clusters(&rows)?;
        let by_column = Self::from_clusters(&columns)?;

        let (mean, value_count) = merge_clusters(&rows);
        let sum_of_squares = sum_squared_residuals(cells, |index| {
            rows[index / column_count].0 + columns[index % column_count].0 - mean
        });
        let bessel_factor = (1.0 + 1.0 / by_row.degrees_of_freedom) * (1.0 + 1.0 / by_column.degrees_of_freedom);
        let residual_variance = bessel_factor * sum_of_squares / (value_count as f64).powi(2);

        let (larger, smaller) = if by_row.degrees_of_freedom > by_column.degrees_of_freedom {
            (by_row, by_column)
        } else {
            (by_column, by_row)
        };
        let larger_variance = larger.standard_error.powi(2);
        let smaller_variance = (smaller.standard_error.powi(2) - residual_variance).max(0.0);
        if smaller_variance == 0.0 {
            return Some(larger);
        }
        let variance = larger_variance + smaller_variance;
        let inverse_degrees_of_freedom = (larger_variance / variance).powi(2) / larger.degrees_of_freedom
            + (smaller_variance / variance).powi(2) / smaller.degrees_of_freedom;
        Some(Self {
            mean: larger.mean,
            standard_error: variance.sqrt(),
            degrees_of_freedom: inverse_degrees_of_freedom.recip(),
        })
    }

    /// Widens the standard error for a small sample, which underestimates it if a few `units` deviate far from the rest.
    ///
    /// By Wilson's bound, a fraction z² / (`observation_count` + z²) of the population may be unseen. It is taken to
    /// deviate as far as the most extreme unit, and the resulting margin is added in quadrature.
    pub fn allow_for_skew(self, units: &[Cluster], observation_count: usize) -> Self {
        let max_deviation = units
            .iter()
            .map(|(mean, _)| (mean - self.mean).abs())
            .fold(0.0, f64::max);
        let skew_error = max_deviation * Z_95 / (observation_count as f64 + Z_95 * Z_95);
        Self {
            standard_error: libm::hypot(self.standard_error, skew_error),
            ..self
        }
    }

    /// Student's 95% confidence interval.
    pub fn compute_interval(&self) -> Interval {
        Interval::from_standard_error(self.mean, self.standard_error, self.degrees_of_freedom)
    }

    /// Student's t test of the null hypothesis that the mean is 0.
    pub fn run_t_test(&self) -> TestResult {
        let statistic = compute_statistic(self.mean, self.standard_error);
        TestResult {
            statistic,
            p: compute_f_survival(statistic * statistic, 1.0, self.degrees_of_freedom),
        }
    }
}

/// Returns the mean and the number of the values in all `clusters`. The mean is NaN if there are none.
fn merge_clusters<'a>(clusters: impl IntoIterator<Item = &'a Cluster>) -> Cluster {
    let mut sum = 0.0;
    let mut value_count = 0;
    for &(mean, size) in clusters.into_iter().filter(|&&(_, size)| size > 0) {
        sum += mean * size as f64;
        value_count += size;
    }
    (sum / value_count as f64, value_count)
}

/// Merges each column of `cells`, which is in row-major order.
pub fn merge_columns(cells: &[Cluster], column_count: usize) -> Vec<Cluster> {
    Vec::from_fn(column_count, |column| {
        merge_clusters(cells.iter().skip(column).step_by(column_count))
    })
}

/// Sums the squares of the clusters' total residuals. `predict_mean` maps a cluster's index to its fitted mean.
fn sum_squared_residuals(clusters: &[Cluster], predict_mean: impl Fn(usize) -> f64) -> f64 {
    let mut sum_of_squares = 0.0;
    for (index, &(mean, size)) in clusters.iter().enumerate() {
        if size > 0 {
            sum_of_squares += (size as f64 * (mean - predict_mean(index))).powi(2);
        }
    }
    sum_of_squares
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn crossed_variance_follows_the_two_way_anova() {
        // The mean squares are 42.7500 for the rows, 63.0000 for the columns and 1.0000 for the residual.
        let cells = [1.0, 5.0, 9.0, 3.0, 10.0, 11.0, 6.0, 12.0, 12.0, 9.0, 16.0, 17.0].map(|value| (value, 1));
        let actual = SampleMean::from_crossed_cells(&cells, 3).unwrap();
        assert!(
            (actual.standard_error.powi(2) - (42.7500 + 63.0000 - 1.0000) / 12.0).abs() < 1e-4,
            "{actual:?}"
        );
    }

    #[test]
    fn identical_rows_count_as_one() {
        let row = [(1.0, 2), (5.0, 2), (f64::NAN, 0), (12.0, 1)];
        let actual = SampleMean::from_crossed_cells(&row.repeat(30), row.len()).unwrap();
        let expected = SampleMean::from_clusters(&row).unwrap();
        assert!((actual.standard_error - expected.standard_error).abs() < 1e-9);
        assert!((actual.degrees_of_freedom - 2.0).abs() < 1e-9);
    }
}
