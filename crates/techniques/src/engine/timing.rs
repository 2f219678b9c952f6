//! Measures a technique's wall-clock time. It is not deterministic, so it is measured only on request.

use std::ops::AddAssign;
use std::time::Instant;

/// The time that a technique has spent, in seconds.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Timing {
    /// Time spent in training and in observing verdicts.
    pub training: f64,
    /// Time spent in initialization and in ranking, including the sort.
    pub ordering: f64,
}

impl AddAssign for Timing {
    fn add_assign(&mut self, other: Self) {
        self.training += other.training;
        self.ordering += other.ordering;
    }
}

/// A guard that adds its lifetime to a field of a [`Timing`] when it is dropped.
pub struct Stopwatch<'a> {
    started: Instant,
    total_seconds: &'a mut f64,
}

impl<'a> Stopwatch<'a> {
    /// Measures [`Timing::ordering`], if timing is enabled.
    pub fn start_ordering(timing: &'a mut Option<Timing>) -> Option<Self> {
        timing.as_mut().map(|timing| Self::start(&mut timing.ordering))
    }

    /// Measures [`Timing::training`], if timing is enabled.
    pub fn start_training(timing: &'a mut Option<Timing>) -> Option<Self> {
        timing.as_mut().map(|timing| Self::start(&mut timing.training))
    }

    fn start(total_seconds: &'a mut f64) -> Self {
        Self {
            started: Instant::now(),
            total_seconds,
        }
    }
}

impl Drop for Stopwatch<'_> {
    fn drop(&mut self) {
        *self.total_seconds += self.started.elapsed().as_secs_f64();
    }
}
