//! Tolerances for floating-point rounding error.
//!
//! Equal scores that were summed in different orders differ in their last bits. Without a tolerance, that would break
//! ties and make two equal constant samples differ significantly.

const RELATIVE_TOLERANCE: f64 = 1e-11;

/// Returns the largest difference that is attributed to rounding between values of magnitude `magnitude`.
///
/// Magnitudes below 1 count as 1, because a score near 0 results from the cancellation of larger terms.
pub fn compute_tolerance(magnitude: f64) -> f64 {
    RELATIVE_TOLERANCE * magnitude.abs().max(1.0)
}

/// Returns the tolerance for the largest magnitude in `values`.
pub fn compute_max_tolerance<'a>(values: impl IntoIterator<Item = &'a f64>) -> f64 {
    compute_tolerance(values.into_iter().fold(0.0, |magnitude, value| {
        if value.abs() > magnitude {
            value.abs()
        } else {
            magnitude
        }
    }))
}

/// Returns `value`, or 0 if its magnitude is at most `tolerance`.
pub fn snap_to_zero(tolerance: f64, value: f64) -> f64 {
    if value.abs() <= tolerance { 0.0 } else { value }
}

/// Returns `effect / error`. If `error` is 0, a zero effect gives 0 and any other effect gives infinity.
pub fn compute_statistic(effect: f64, error: f64) -> f64 {
    if effect == 0.0 { 0.0 } else { effect / error }
}
