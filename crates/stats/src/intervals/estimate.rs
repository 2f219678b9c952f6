//! Point estimates with a margin of error, and their pooling.

use crate::{Interval, compute_clustered_interval};

/// A point estimate with an optional 95% confidence interval.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Estimate {
    /// The point estimate.
    pub value: f64,
    /// The distances from the estimate to the lower and to the upper bound of the interval.
    pub margin: Option<[f64; 2]>,
}

impl Estimate {
    /// Creates an estimate from the bounds of its interval, if both are present.
    pub fn from_bounds(value: f64, low: Option<f64>, high: Option<f64>) -> Self {
        Self {
            value,
            margin: low.zip(high).map(|(low, high)| [value - low, high - value]),
        }
    }

    /// The lower and upper bounds of the interval.
    pub fn interval(self) -> Option<(f64, f64)> {
        self.margin
            .map(|[below, above]| (self.value - below, self.value + above))
    }

    /// The bounds of the interval, or `value` twice if there is none.
    pub fn bounds_or_value(self) -> [f64; 2] {
        self.interval().map_or([self.value; 2], Into::into)
    }

    /// The mean of independent `values`, with Student's t interval. `None` if `values` is empty.
    pub fn from_independent_values(values: &[f64]) -> Option<Self> {
        let interval = compute_clustered_interval(&values.iter().map(|&value| (value, 1)).collect::<Vec<_>>());
        let (low, high) = interval.map(|interval| (interval.low, interval.high)).unzip();
        (!values.is_empty()).then(|| Self::from_bounds(values.iter().sum::<f64>() / values.len() as f64, low, high))
    }

    /// Adapts a Student's interval to values from `min` to `max`, as [`Interval::to_bounded`] does.
    pub fn to_bounded(self, range: [f64; 2]) -> Self {
        let Some((low, high)) = self.interval() else {
            return self;
        };
        let estimate = self.value;
        let bounded = Interval { estimate, low, high }.to_bounded(range);
        Self::from_bounds(estimate, Some(bounded.low), Some(bounded.high))
    }

    /// The mean of all estimates. If all have margins, those of each side add linearly within a cluster and in
    /// quadrature between clusters.
    pub fn pool(clusters: &[Vec<Self>]) -> Option<Self> {
        let estimate_count = clusters.iter().flatten().count() as f64;
        let pool_side = |side: usize| {
            let mut sum_of_squares = 0.0;
            for cluster in clusters {
                let sum: f64 = cluster
                    .iter()
                    .map(|estimate| Some(estimate.margin?[side]))
                    .sum::<Option<f64>>()?;
                sum_of_squares += sum * sum;
            }
            Some(sum_of_squares.sqrt() / estimate_count)
        };
        let value = clusters.iter().flatten().map(|estimate| estimate.value).sum::<f64>() / estimate_count;
        (estimate_count > 0.0).then(|| Self {
            value,
            margin: pool_side(0).zip(pool_side(1)).map(Into::into),
        })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn margins_add_linearly_within_clusters_and_in_quadrature_between_them() {
        let create_estimate = |value, margin: Option<f64>| Estimate {
            value,
            margin: margin.map(|margin| [margin, 2.0 * margin]),
        };
        let pooled = Estimate::pool(&[
            vec![create_estimate(10.0, Some(1.0)), create_estimate(60.0, Some(2.0))],
            vec![create_estimate(20.0, Some(4.0))],
        ]);
        assert_eq!(pooled, Some(create_estimate(30.0, Some(5.0 / 3.0))));
        assert_eq!(
            Estimate::pool(&[vec![create_estimate(1.0, Some(1.0))], vec![create_estimate(3.0, None)]]),
            Some(create_estimate(2.0, None))
        );
        assert_eq!(Estimate::pool(&[]), None);
    }
}
