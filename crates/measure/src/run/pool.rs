//! Distributes the steps of a stage among the workers, and skips the steps that are already in the journal.

use std::sync::atomic::{AtomicUsize, Ordering};

use serde::Serialize;
use serde::de::DeserializeOwned;

use super::journal::Journal;
use super::worker::{Harness, Worker};
use crate::error::Result;

/// Receives the progress of a measurement. `()` ignores it.
pub trait StageListener: Sync {
    /// Called when a stage starts.
    fn begin_stage(&self, _stage: &str, _step_count: usize) {}

    /// Called after each step.
    fn finish_step(&self) {}
}

impl StageListener for () {}

/// The number of workers that a stage uses.
#[derive(Clone, Copy)]
pub enum Concurrency {
    /// One worker, so that steps do not disturb each other's times.
    Serial,
    Parallel,
}

pub struct WorkerPool<'a> {
    pub harness: &'a Harness<'a>,
    pub workers: Vec<Worker<'a>>,
    pub journal: Journal,
    pub listener: &'a dyn StageListener,
}

impl WorkerPool<'_> {
    /// Returns the result of `job` for each step. `stage` must be unique, since it is part of the journal's keys.
    pub fn run_stage<T: Send + Serialize + DeserializeOwned>(
        &mut self,
        stage: &str,
        step_count: usize,
        concurrency: Concurrency,
        job: impl Fn(&mut Worker, usize) -> Result<T> + Sync,
    ) -> Result<Vec<T>> {
        let mut results: Vec<_> = Vec::from_fn(step_count, |step| self.journal.take_result(stage, step));
        let pending_steps: Vec<usize> = (0..step_count).filter(|&step| results[step].is_none()).collect();
        self.harness.supervisor.kill_orphans();

        let workers = match concurrency {
            Concurrency::Serial => &mut self.workers[..1],
            Concurrency::Parallel => &mut self.workers[..],
        };
        let new_results = run_in_parallel(workers, self.listener, stage, pending_steps.len(), |worker, index| {
            let step = pending_steps[index];
            let result = job(worker, step)?;
            self.journal.append_result(stage, step, &result)?;
            Ok(result)
        })?;

        for (step, result) in pending_steps.into_iter().zip(new_results) {
            results[step] = Some(result);
        }
        Ok(results.into_iter().flatten().collect())
    }
}

/// Runs `job` for each step, without the journal. Returns the results in step order, or the earliest step's error.
pub fn run_in_parallel<T: Send>(
    workers: &mut [Worker],
    listener: &dyn StageListener,
    stage: &str,
    step_count: usize,
    job: impl Fn(&mut Worker, usize) -> Result<T> + Sync,
) -> Result<Vec<T>> {
    listener.begin_stage(stage, step_count);
    let next_step = AtomicUsize::new(0);
    let run_steps = |worker: &mut Worker| {
        let mut results = Vec::new();
        loop {
            let step = next_step.fetch_add(1, Ordering::Relaxed);
            if step >= step_count {
                return results;
            }
            let result = job(worker, step);
            if result.is_err() {
                // Keep all workers from starting another step.
                next_step.store(step_count, Ordering::Relaxed);
            }
            results.push((step, result));
            listener.finish_step();
        }
    };

    let mut results: Vec<_> = std::thread::scope(|scope| {
        let threads: Vec<_> = workers
            .iter_mut()
            .take(step_count)
            .map(|worker| scope.spawn(|| run_steps(worker)))
            .collect();
        threads
            .into_iter()
            .flat_map(|thread| thread.join().expect("a worker does not panic"))
            .collect()
    });
    results.sort_by_key(|(step, _)| *step);
    results.into_iter().map(|(_, result)| result).collect()
}
