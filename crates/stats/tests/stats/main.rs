//! Integration tests of the statistics crate, and their shared helpers.

mod edge_cases;
mod histories;
mod oracles;
mod scipy;
mod textbook;

use priolab_stats::Moments;

fn compute_moments(values: &[f64]) -> Moments {
    Moments::from_values(values).unwrap()
}

#[track_caller]
fn assert_close(actual: f64, expected: f64, tolerance: f64) {
    assert!(
        (actual - expected).abs() <= tolerance,
        "{actual} is not within {tolerance} of {expected}"
    );
}
