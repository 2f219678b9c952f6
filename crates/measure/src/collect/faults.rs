//! Runs each test on each single-fault version to build the fault matrix.

use priolab_model::Matrix;
use serde::{Deserialize, Serialize};

use crate::collect::original::OriginalRuns;
use crate::compile::toolchain::Executable;
use crate::error::Result;
use crate::run::pool::{Concurrency, WorkerPool};
use crate::run::worker::TestRun;

/// The number of additional runs on the original that must reproduce a test's result before its detections count.
const CONFIRMATION_RUN_COUNT: usize = 10;

/// The difference between a run and the test's first run on the original. Every variant but `None` is a detection.
#[derive(Clone, Copy, PartialEq, PartialOrd, Serialize, Deserialize)]
pub enum Difference {
    None,
    Result,
    ReachedLimit,
}

/// Matrices of tests by faults.
pub struct FaultMatrices {
    pub detections: Matrix,
    /// The subset of `detections` in which the faulty version reached a resource limit.
    pub limit_detections: Matrix,
}

/// Returns, for each test, its difference on each of `faulty_builds`. The row of an unreliable test is empty.
pub fn detect_faults(
    pool: &mut WorkerPool,
    faulty_builds: &[Executable],
    original: &mut OriginalRuns,
) -> Result<Vec<Vec<Difference>>> {
    let harness = pool.harness;
    let rows = pool.run_stage("faults", harness.tests.len(), Concurrency::Parallel, |worker, test| {
        if !original.is_reliable(test) {
            return Ok(Vec::new());
        }
        let expected = original.first_runs[test];
        let mut row = Vec::new();
        for build in faulty_builds {
            let run = worker.run_test(test, &harness.make_faulty_launch_options(&build.program, expected))?;
            row.push(classify_difference(run, expected));
        }

        if row.iter().any(|&difference| difference != Difference::None) {
            for _ in 0..CONFIRMATION_RUN_COUNT {
                let run = worker.run_test(test, &harness.make_faulty_launch_options(original.program, expected))?;
                if !run.has_same_result(expected) {
                    return Ok(Vec::new());
                }
            }
        }
        Ok(row)
    })?;

    // A reliable test has an empty row only if a confirmation run gave another result.
    for (test, row) in rows.iter().enumerate() {
        original.is_nondeterministic[test] |= row.is_empty() && original.is_reliable(test);
    }
    Ok(rows)
}

fn classify_difference(run: TestRun, expected: TestRun) -> Difference {
    if run.has_same_result(expected) {
        Difference::None
    } else if run.termination.reached_limit() {
        Difference::ReachedLimit
    } else {
        Difference::Result
    }
}

impl FaultMatrices {
    /// `rows` come from [`detect_faults`]. A test that has since proved unreliable detects nothing.
    pub fn new(rows: &[Vec<Difference>], fault_count: usize, original: &OriginalRuns) -> Self {
        let [detections, limit_detections] = [Difference::Result, Difference::ReachedLimit].map(|min_difference| {
            let rows = rows.iter().enumerate().map(|(test, row)| {
                (0..row.len()).filter(move |&fault| row[fault] >= min_difference && original.is_reliable(test))
            });
            Matrix::from_rows(fault_count, rows)
        });
        Self {
            detections,
            limit_detections,
        }
    }
}
