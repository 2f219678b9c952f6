//! Per-test run, failure and idle counts, shared by the history-based techniques.

use crate::Verdicts;

/// The counts as a struct of arrays, so that a loop over all tests vectorises.
pub struct TestCounts {
    pub run_counts: Vec<i32>,
    /// The number of failing runs, or of detected faults if the recipe has access to fault counts.
    pub failure_counts: Vec<i32>,
    /// The number of sessions since each test last ran: h in Khalilian et al.
    ///
    /// Between sessions it holds the value for the next update if the test stays idle. The loop that reads it also
    /// increments it, which saves a pass.
    pub idle_sessions: Vec<i32>,
}

impl TestCounts {
    pub fn new(test_count: usize) -> Self {
        Self {
            run_counts: vec![0; test_count],
            failure_counts: vec![0; test_count],
            idle_sessions: vec![1; test_count],
        }
    }

    /// Records a session's runs, and calls `on_run` with every test that ran, its run count and its failure count.
    #[inline(always)]
    pub fn record_session(&mut self, verdicts: &Verdicts, mut on_run: impl FnMut(usize, i32, i32)) {
        let test_count = self.run_counts.len();
        let run_counts = &mut self.run_counts[..];
        let failure_counts = &mut self.failure_counts[..test_count];
        let idle_sessions = &mut self.idle_sessions[..test_count];
        if verdicts.fault_counts.is_some() {
            // The loop below adds one per failure, so add only the rest here.
            for test in verdicts.failed.iter() {
                failure_counts[test] += verdicts.count_detected_faults(test) as i32 - 1;
            }
        }
        verdicts.for_each_run(
            #[inline(always)]
            |test| {
                let run_count = run_counts[test] + 1;
                let failure_count = failure_counts[test] + i32::from(verdicts.failed.contains(test));
                run_counts[test] = run_count;
                failure_counts[test] = failure_count;
                idle_sessions[test] = 0;
                on_run(test, run_count, failure_count);
            },
        );
    }
}
