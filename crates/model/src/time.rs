//! The representation of test durations.

/// A duration in nanoseconds. A test's time is at least 1, to avoid division by zero.
pub type Nanos = u64;

/// Converts `time` to seconds.
pub fn to_seconds(time: Nanos) -> f64 {
    time as f64 / 1e9
}
