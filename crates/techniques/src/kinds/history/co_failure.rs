//! Co-failure: after each verdict, adds to every other test's score its historical probability of failing given that
//! verdict.
//!
//! The original also subtracts 0.5 from each probability. That shifts all scores equally, so it is omitted.

use multiversion::multiversion;

use super::rocket::Variant;
use crate::{Failure, Kind, Ranking, Recipe, Session, Step, Suite, Technique, Verdicts};

pub const KIND: Kind = Kind {
    name: "co-failure",
    summary: "reorders within a build, by the conditional failure rate given the verdicts so far",
    source: "C1 of Ling, Agrawal and Menzies 2022",
    build: |params| {
        let variant = Variant::from_params(params)?;
        Ok(Recipe::new(move |suite| Box::new(CoFailure::new(suite, variant)))
            .with_stateless_reordering()
            .mark_slow())
    },
};

/// The memory limit, in counters of 4 bytes.
const MAX_COUNTERS: usize = 1 << 28;

/// Only tests that have failed can get a positive score. They are the candidates, indexed in order of first failure.
struct CoFailure<'a> {
    suite: Suite<'a>,
    variant: Variant,
    order: Vec<u32>,
    /// Per test: its pass count, its failure count and its candidate index.
    pass_counts: Vec<i32>,
    failure_counts: Vec<i32>,
    candidate_by_test: Vec<Option<u32>>,
    /// Per test: each candidate's failure count while that test failed, and while it did not run. The count while it
    /// passed is `total_counts` minus both. Missing entries are zero, so a test that always ran has no absence row.
    counts_given_failure: Vec<Vec<i32>>,
    counts_given_absence: Vec<Vec<i32>>,
    counter_count: usize,
    /// Per candidate: its test, its failure count in sessions that ran most tests, its position in the tie-break order,
    /// and its score in this session.
    tests: Vec<u32>,
    total_counts: Vec<i32>,
    positions: Vec<u32>,
    scores: Vec<f64>,
    scratch: Vec<i32>,
}

impl<'a> CoFailure<'a> {
    fn new(suite: Suite<'a>, variant: Variant) -> Self {
        let zeros = vec![0; suite.len()];
        let rows = vec![Vec::new(); suite.len()];
        Self {
            suite,
            variant,
            order: Vec::new(),
            pass_counts: zeros.clone(),
            failure_counts: zeros,
            candidate_by_test: vec![None; suite.len()],
            counts_given_failure: rows.clone(),
            counts_given_absence: rows,
            counter_count: 0,
            tests: Vec::new(),
            total_counts: Vec::new(),
            positions: Vec::new(),
            scores: Vec::new(),
            scratch: Vec::new(),
        }
    }
}

impl Technique for CoFailure<'_> {
    fn rank(&mut self, session: &Session) -> Result<Ranking<'_>, Failure> {
        self.order = self.suite.compute_tie_order(session);
        if self.variant == Variant::LingCode {
            // Ling et al.'s code always starts with the first column.
            let first_position = self.order.iter().position(|&test| test == session.tests[0]);
            if let Some(first_position) = first_position {
                self.order.swap(0, first_position);
            }
        }
        self.scores.fill(f64::NEG_INFINITY);
        for (position, &test) in (0..).zip(&self.order) {
            if let Some(candidate) = self.candidate_by_test[test as usize] {
                self.scores[candidate as usize] = 0.0;
                self.positions[candidate as usize] = position;
            }
        }
        Ok(Ranking::Order(&self.order))
    }

    fn skip_rank(&mut self, _: &Session) -> Result<(), Failure> {
        Ok(())
    }

    fn reorder(&mut self, _: &Session, step: Step) -> Result<Option<u32>, Failure> {
        Ok(select_next_test(self, step))
    }

    fn observe(&mut self, _: &Session, verdicts: &Verdicts) -> Result<(), Failure> {
        let mut failed_candidates = Vec::new();
        for test in verdicts.iter_ran() {
            if !verdicts.failed.contains(test) {
                self.pass_counts[test] += 1;
                continue;
            }
            let candidate = *self.candidate_by_test[test].get_or_insert(self.tests.len() as u32) as usize;
            if candidate == self.tests.len() {
                self.tests.push(test as u32);
                self.total_counts.push(0);
            }
            self.failure_counts[test] += 1;
            failed_candidates.push(candidate);
        }
        self.positions.resize(self.tests.len(), 0);
        self.scores.resize(self.tests.len(), 0.0);
        let Some(&max_candidate) = failed_candidates.iter().max() else {
            return Ok(());
        };
        // If most tests ran, add the failures to `total_counts` and subtract them for the tests that did not run.
        // Otherwise add them only for the tests that ran.
        let have_most_run = 2 * verdicts.iter_ran().count() >= self.suite.len();
        for &candidate in failed_candidates.iter() {
            self.total_counts[candidate] += i32::from(have_most_run);
        }

        let adjusted_tests: Vec<usize> = if have_most_run {
            (0..self.suite.len())
                .filter(|&test| !verdicts.ran.contains(test))
                .collect()
        } else {
            verdicts.iter_ran().collect()
        };
        let failed_tests: Vec<usize> = verdicts.iter_failed().collect();
        let changes = [
            (&mut self.counts_given_failure, failed_tests, 1),
            (
                &mut self.counts_given_absence,
                adjusted_tests,
                if have_most_run { 1 } else { -1 },
            ),
        ];
        for (rows, tests, _) in &changes {
            self.counter_count += tests
                .iter()
                .map(|&test| (max_candidate + 1).saturating_sub(rows[test].len()))
                .sum::<usize>();
        }
        if self.counter_count > MAX_COUNTERS {
            return Err(Failure(format!(
                "it would keep counts for over {MAX_COUNTERS} pairs of tests, which exceeds its memory limit"
            )));
        }

        for (rows, tests, increment) in changes {
            for test in tests {
                let row = &mut rows[test];
                row.resize(row.len().max(max_candidate + 1), 0);
                for &candidate in failed_candidates.iter() {
                    row[candidate] += increment;
                }
            }
        }
        Ok(())
    }
}

/// Adds the failure probabilities given this verdict to the scores, and returns the best candidate with a positive
/// score.
#[multiversion(targets("x86_64+avx2+bmi1+bmi2+popcnt"))]
fn select_next_test(state: &mut CoFailure, Step { test, failed }: Step) -> Option<u32> {
    let test = test as usize;
    if let Some(candidate) = state.candidate_by_test[test] {
        state.scores[candidate as usize] = f64::NEG_INFINITY;
    }

    let (counts, observation_count) = match failed {
        Some(true) => (&state.counts_given_failure[test], state.failure_counts[test]),
        Some(false) => {
            state.scratch.clone_from(&state.total_counts);
            for row in [&state.counts_given_failure[test], &state.counts_given_absence[test]] {
                for (count, excluded_count) in state.scratch.iter_mut().zip(row) {
                    *count -= excluded_count;
                }
            }
            (&state.scratch, state.pass_counts[test])
        }
        None => (&state.scratch, 0),
    };
    if observation_count > 0 {
        let weight = 1.0 / f64::from(observation_count);
        for (score, &count) in state.scores.iter_mut().zip(counts) {
            *score += weight * f64::from(count);
        }
    }

    // Positive floats sort like their bit patterns, and integer minima and maxima vectorize.
    let max_score_bits = state
        .scores
        .iter()
        .map(|score| score.to_bits() as i64)
        .max()
        .filter(|&max_score_bits| max_score_bits > 0)?;
    let get_position_if_best = |(score, &position): (&f64, &u32)| {
        if score.to_bits() as i64 == max_score_bits {
            position
        } else {
            u32::MAX
        }
    };
    Some(
        state.order[state
            .scores
            .iter()
            .zip(&state.positions)
            .map(get_position_if_best)
            .min()? as usize],
    )
}
