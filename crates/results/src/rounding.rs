//! The precision of stored results.
//!
//! Values are rounded once, when they are computed, so that files are small and equal to the values in memory.

/// Values of smaller magnitude become 0, to avoid subnormal numbers.
const MIN_MAGNITUDE: f64 = 1e-300;

/// Rounds to six significant digits.
pub fn round_for_storage(value: f64) -> f64 {
    if value.abs() < MIN_MAGNITUDE {
        0.0
    } else {
        format!("{value:.5e}").parse().unwrap_or(value)
    }
}
