//! Compares the measured standard errors with those that a paper's z values imply.
//!
//! z is a difference of means divided by its standard error. So a published z and its two means give that error, which
//! tests a variant on the spread of its scores, even if it was fitted to the means.

use priolab_results::Cell;
use priolab_stats::BoxPlot;

use crate::summary::Slice;

/// Published values have two decimals. If z or the difference is below this, rounding can exceed 5% of it.
const MIN_PUBLISHED_MAGNITUDE: f64 = 0.2;

/// The agreement of standard errors over several z values. Medians limit the effect of misprints.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct StandardErrorAgreement {
    /// The number of published z values.
    pub value_count: usize,
    /// The median of the measured standard error divided by the implied one.
    pub median_ratio: f64,
    /// The median distance of the ratio from 1.
    pub median_deviation: f64,
}

impl StandardErrorAgreement {
    /// Compares `technique` minus `baseline` in each group of `slice` that has a published z and both means.
    pub fn compute(slice: &Slice, technique: &str, baseline: &str) -> Option<Self> {
        let ratios = slice.groups.iter().filter_map(|&group| {
            let (z, _) = slice
                .index
                .find_published_z(group, &slice.metric.name, technique, baseline)?;
            let difference =
                slice.find_published_mean(group, technique)? - slice.find_published_mean(group, baseline)?;
            let variance = compute_variance_of_mean(slice.get_cell(group, technique)?)
                + compute_variance_of_mean(slice.get_cell(group, baseline)?);
            Some(variance.sqrt() / infer_standard_error(difference, z)?)
        });
        Self::from_ratios(ratios.collect())
    }

    fn from_ratios(ratios: Vec<f64>) -> Option<Self> {
        let deviations = ratios.iter().map(|ratio| (ratio - 1.0).abs()).collect();
        Some(Self {
            value_count: ratios.len(),
            median_ratio: BoxPlot::from_values(ratios)?.median,
            median_deviation: BoxPlot::from_values(deviations)?.median,
        })
    }
}

fn compute_variance_of_mean(cell: &Cell) -> f64 {
    cell.sd * cell.sd / cell.n as f64
}

/// Returns `None` if the published values are too small for their precision, or differ in sign.
fn infer_standard_error(difference: f64, z: f64) -> Option<f64> {
    (difference.abs().min(z.abs()) >= MIN_PUBLISHED_MAGNITUDE && difference * z > 0.0).then(|| difference / z)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn standard_error_requires_precise_values_of_equal_sign() {
        assert_eq!(infer_standard_error(-3.0, -12.0), Some(0.25));
        assert_eq!(infer_standard_error(0.82, -3.0), None);
        assert_eq!(infer_standard_error(0.02, 0.22), None);
    }

    #[test]
    fn opposite_deviations_do_not_cancel() {
        let expected = StandardErrorAgreement {
            value_count: 3,
            median_ratio: 1.0,
            median_deviation: 0.25,
        };
        assert_eq!(
            StandardErrorAgreement::from_ratios(vec![0.75, 1.0, 9.0]),
            Some(expected)
        );
        assert_eq!(StandardErrorAgreement::from_ratios(Vec::new()), None);
    }
}
