//! Building blocks of the naive reference replays, with which the tests compare suite and history replays.

/// The state of one test in a naive reference replay.
#[derive(Clone, Copy, Default)]
pub struct TestState {
    pub priority: f64,
    pub idle_sessions: f64,
    pub run_count: f64,
    pub failure_count: f64,
}

impl TestState {
    pub fn new(priority: f64) -> Self {
        Self {
            priority,
            ..Self::default()
        }
    }

    /// Records one session, and sets the priority to the result of `update`.
    pub fn record_session(&mut self, has_run: bool, would_fail: bool, update: fn(&Self) -> f64) {
        self.idle_sessions = if has_run { 0.0 } else { self.idle_sessions + 1.0 };
        self.run_count += f64::from(has_run);
        self.failure_count += f64::from(has_run && would_fail);
        self.priority = update(self);
    }

    /// The recurrence of `kp` with its default parameters.
    pub fn compute_kp_priority(&self) -> f64 {
        0.5 * f64::from(self.idle_sessions > 0.0) + 0.5 * self.priority
    }

    /// The recurrence of `cc` with its default parameters.
    pub fn compute_cc_priority(&self) -> f64 {
        0.1 * self.idle_sessions + 0.5 * self.priority + 0.5 * (self.failure_count / self.run_count.max(1.0))
    }
}

/// Computes NAPFD from the zero-based position of each fault's first detection, if the first `run_count` tests run.
pub fn compute_napfd(positions: &[usize], run_count: usize, fault_count: usize) -> f64 {
    let area: f64 = positions
        .iter()
        .filter(|&&position| position < run_count)
        .map(|&position| 1.0 - (position as f64 + 0.5) / run_count as f64)
        .sum();
    100.0 * area / fault_count as f64
}

/// Whether two score lists are equal up to rounding. NaN matches NaN.
pub fn scores_match(actual: &[f64], expected: &[f64]) -> bool {
    actual.len() == expected.len()
        && actual
            .iter()
            .zip(expected)
            .all(|(a, b)| (a - b).abs() < 1e-9 || a.is_nan() && b.is_nan())
}
