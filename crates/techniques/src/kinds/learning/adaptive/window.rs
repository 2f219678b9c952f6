//! A sliding window of the latest sessions' verdicts, stored as bit masks for fault inference.

use std::collections::VecDeque;

use priolab_model::BitSet;

use crate::Verdicts;

/// A set of sessions. Bit 0 is the latest.
pub type SessionMask = u64;

pub const WINDOW_SIZE: usize = SessionMask::BITS as usize;

/// Recorded verdicts per additional session between inferences. The interval grows, since a long history changes
/// little and is the most expensive to explain.
const VERDICTS_PER_INTERVAL_STEP: usize = 500;
const MAX_INFERENCE_INTERVAL: usize = 8;

#[derive(Default)]
pub struct VerdictWindow {
    /// For each test, the sessions in which it failed.
    pub failed: Vec<SessionMask>,
    pub passed: Vec<SessionMask>,
    /// For each session, latest first, the tests that passed in it.
    pub passing_tests: VecDeque<BitSet>,
    verdict_count: usize,
    sessions_since_inference: usize,
}

impl VerdictWindow {
    pub fn new(test_count: usize) -> Self {
        Self {
            failed: vec![0; test_count],
            passed: vec![0; test_count],
            ..Self::default()
        }
    }

    pub fn record_verdicts(&mut self, verdicts: &Verdicts) {
        for sessions in self.failed.iter_mut().chain(&mut self.passed) {
            *sessions <<= 1;
        }

        let mut passing_tests = verdicts.ran.clone();
        passing_tests.subtract(verdicts.failed);
        for test in verdicts.failed.iter() {
            self.failed[test] |= 1;
        }

        for test in passing_tests.iter() {
            self.passed[test] |= 1;
        }
        self.passing_tests.truncate(WINDOW_SIZE - 1);
        self.passing_tests.push_front(passing_tests);
        self.verdict_count += verdicts.ran.count();
        self.sessions_since_inference += 1;
    }

    pub fn is_inference_due(&self) -> bool {
        self.sessions_since_inference >= MAX_INFERENCE_INTERVAL.min(1 + self.verdict_count / VERDICTS_PER_INTERVAL_STEP)
    }

    pub fn mark_inferred(&mut self) {
        self.sessions_since_inference = 0;
    }

    /// Estimates the failure rate of `test` in `sessions`, with prior pseudo-counts `failure_count` and `pass_count`.
    #[inline(always)]
    pub fn estimate_failure_rate(
        &self,
        test: usize,
        sessions: SessionMask,
        (failure_count, pass_count): (f32, f32),
    ) -> f32 {
        let failure_count = failure_count + count_sessions(self.failed[test] & sessions);
        failure_count / (failure_count + pass_count + count_sessions(self.passed[test] & sessions))
    }
}

#[inline(always)]
pub fn count_sessions(sessions: SessionMask) -> f32 {
    sessions.count_ones() as f32
}

#[inline(always)]
pub fn iterate_sessions(sessions: SessionMask) -> impl Iterator<Item = usize> {
    BitSet::members_of_word(0, sessions)
}
