//! Progress reporting and cancellation of a run, for Python.

use std::sync::atomic::{AtomicBool, AtomicU64, Ordering::Relaxed};
use std::sync::{Mutex, PoisonError};
use std::time::{Duration, Instant};

use pyo3::prelude::*;

use crate::errors::PendingException;

/// The progress of a run's current stage, which another thread polls.
#[pyclass(frozen)]
#[derive(Default)]
pub struct Progress {
    completed_work: AtomicU64,
    total_work: AtomicU64,
    is_cancelled: AtomicBool,
}

#[pymethods]
impl Progress {
    #[new]
    fn new() -> Self {
        Self::default()
    }

    /// Returns the work that this process completed, and the total work that remained at the start.
    fn get_progress(&self) -> (u64, u64) {
        (self.completed_work.load(Relaxed), self.total_work.load(Relaxed))
    }

    fn cancel(&self) {
        self.is_cancelled.store(true, Relaxed);
    }
}

impl priolab::Progress for Progress {
    fn start(&self, total_work: u64, resumed_work: u64) {
        if resumed_work < total_work {
            self.completed_work.store(0, Relaxed);
            self.total_work.store(total_work - resumed_work, Relaxed);
        }
    }

    fn advance(&self, completed_work: u64) {
        self.completed_work.fetch_add(completed_work, Relaxed);
    }

    fn is_cancelled(&self) -> bool {
        self.is_cancelled.load(Relaxed)
    }
}

/// Wraps [`Progress`] for a replay that holds the GIL. It periodically releases the GIL and runs signal handlers.
pub struct YieldingProgress<'a> {
    progress: &'a Progress,
    pending_exception: &'a PendingException,
    last_yield: Mutex<Instant>,
}

const YIELD_INTERVAL: Duration = Duration::from_millis(20);

impl<'a> YieldingProgress<'a> {
    pub fn new(progress: &'a Progress, pending_exception: &'a PendingException) -> Self {
        Self {
            progress,
            pending_exception,
            last_yield: Mutex::new(Instant::now()),
        }
    }
}

impl priolab::Progress for YieldingProgress<'_> {
    fn start(&self, total_work: u64, resumed_work: u64) {
        self.progress.start(total_work, resumed_work);
    }

    fn advance(&self, completed_work: u64) {
        self.progress.advance(completed_work);
    }

    fn is_cancelled(&self) -> bool {
        let mut last_yield = self.last_yield.lock().unwrap_or_else(PoisonError::into_inner);
        if last_yield.elapsed() > YIELD_INTERVAL {
            Python::attach(|py| {
                // Releasing the GIL lets other Python threads run.
                py.detach(|| ());
                if let Err(interrupt) = py.check_signals() {
                    self.pending_exception.store(interrupt);
                    self.progress.cancel();
                }
            });
            if self.pending_exception.is_set() {
                self.progress.cancel();
            }
            *last_yield = Instant::now();
        }
        self.progress.is_cancelled()
    }
}
