//! A hybrid: a greedy set cover of the past failing sessions, then additional coverage weighted by failure rate.

use std::cmp::Reverse;

use priolab_model::BitSet;

use crate::algorithms::greedy::{Candidates, ResetRule};
use crate::algorithms::test_counts::TestCounts;
use crate::{CoverageNeed, Failure, Kind, Prefix, Ranking, Recipe, Session, Suite, Technique, Verdicts};

pub const KIND: Kind = Kind {
    name: "sessions-then-coverage",
    summary: "additional greedy over past failing sessions, then over coverage times the failure rate",
    source: "a hybrid designed as a baseline for adaptive",
    build: |params| {
        let window_size = params.count("window", 64, 1..=64)?;
        let prior = params.number("prior", 0.5, 0.001..=1000.0)?;
        let recipe = Recipe::new(move |suite| {
            let counts = TestCounts::new(suite.len());
            let failure_masks = vec![0; suite.len()];
            let last_run = vec![0; suite.len()];
            Box::new(Hybrid {
                suite,
                window_size,
                prior,
                counts,
                failure_masks,
                failed_tests_by_slot: vec![Vec::new(); window_size],
                failing_session_count: 0,
                last_run,
                order: Vec::new(),
            })
        });
        Ok(recipe.mark_slow().covering(CoverageNeed::Optional(params.coverage()?)))
    },
};

struct Hybrid<'a> {
    suite: Suite<'a>,
    window_size: usize,
    prior: f64,
    counts: TestCounts,
    /// Per test: a bit mask of the latest failing sessions in which it failed, used as a ring buffer.
    failure_masks: Vec<u64>,
    /// For each bit of those masks, the tests that have it set.
    failed_tests_by_slot: Vec<Vec<usize>>,
    failing_session_count: usize,
    last_run: Vec<usize>,
    order: Vec<u32>,
}

impl Hybrid<'_> {
    fn compute_rate_per_cost(&self, test: u32, session: &Session) -> f64 {
        let failure_count = self.counts.failure_counts[test as usize];
        let run_count = self.counts.run_counts[test as usize];
        (f64::from(failure_count) + self.prior) / (f64::from(run_count) + 2.0 * self.prior) / session.cost(test) as f64
    }
}

impl Technique for Hybrid<'_> {
    fn rank(&mut self, session: &Session) -> Result<Ranking<'_>, Failure> {
        let mut remaining = self.suite.compute_tie_order(session);
        remaining.sort_by_key(|&test| self.last_run[test as usize]);
        let mut prefix = Prefix::new(session);
        let mut uncovered_sessions = u64::MAX;
        while !prefix.is_complete() {
            let compute_gain = |test: u32| (self.failure_masks[test as usize] & uncovered_sessions).count_ones();
            let compute_utility = |test: u32| (f64::from(compute_gain(test)) / session.cost(test) as f64).to_bits();
            let candidates = (0..remaining.len())
                .filter(|&index| self.failure_masks[remaining[index] as usize] & uncovered_sessions != 0);
            let Some(best_index) = candidates.min_by_key(|&index| Reverse(compute_utility(remaining[index]))) else {
                break;
            };
            uncovered_sessions &= !self.failure_masks[remaining[best_index] as usize];
            prefix.push(remaining.remove(best_index));
        }
        if self.suite.coverage.is_some() {
            let rates: Vec<f64> = remaining
                .iter()
                .map(|&test| self.compute_rate_per_cost(test, session))
                .collect();
            add_by_coverage(&self.suite, remaining, &rates, &mut prefix);
        } else {
            remaining.sort_by_cached_key(|&test| !self.compute_rate_per_cost(test, session).to_bits());
            prefix.fill(remaining);
        }
        self.order = prefix.into_order();
        Ok(Ranking::Order(&self.order))
    }

    fn skip_rank(&mut self, _: &Session) -> Result<(), Failure> {
        Ok(())
    }

    fn observe(&mut self, session: &Session, verdicts: &Verdicts) -> Result<(), Failure> {
        self.counts
            .record_session(verdicts, |test, _, _| self.last_run[test] = session.index + 1);
        let failed_tests: Vec<usize> = verdicts.iter_failed().collect();
        if !failed_tests.is_empty() {
            let slot = self.failing_session_count % self.window_size;
            for &test in &self.failed_tests_by_slot[slot] {
                self.failure_masks[test] &= !(1 << slot);
            }
            for &test in &failed_tests {
                self.failure_masks[test] |= 1 << slot;
            }
            self.failed_tests_by_slot[slot] = failed_tests;
            self.failing_session_count += 1;
        }
        Ok(())
    }
}

/// Appends `tests` by additional coverage times `rates`. Coverage starts from that of `prefix`, and resets at zero
/// gain.
fn add_by_coverage(suite: &Suite, mut tests: Vec<u32>, rates: &[f64], prefix: &mut Prefix) {
    // The greedy order divides by an integer cost, so each rate is passed as its fixed-point reciprocal.
    let scale = rates.iter().copied().fold(f64::INFINITY, f64::min) * (1_u64 << 52) as f64;
    let mut costs = vec![1; suite.len()];
    for (&test, rate) in tests.iter().zip(rates) {
        costs[test as usize] = ((scale / rate) as u64).max(1);
    }

    let matrix = suite.matrix();
    let pool_ids = suite.pool_ids;
    let times = Some(&costs[..]);
    let mut uncovered = BitSet::new(matrix.column_count());
    for &test in tests.iter() {
        suite.row(test).add_to(&mut uncovered);
    }

    for &test in prefix.tests().iter() {
        suite.row(test).remove_from(&mut uncovered);
    }

    let first_round = Candidates {
        matrix,
        pool_ids,
        tests: &tests,
        times,
    }
    .order_by_additional_within(uncovered.clone(), ResetRule::Never);
    prefix.fill(first_round.take_while(|&test| suite.row(test).take_from(&mut uncovered) > 0));
    if !prefix.is_complete() {
        let selected = BitSet::from_tests(suite.len(), prefix.tests());
        tests.retain(|&test| !selected.contains(test as usize));
        prefix.fill(
            Candidates {
                matrix,
                pool_ids,
                tests: &tests,
                times,
            }
            .order_by_additional(ResetRule::NoGain),
        );
    }
}

#[cfg(test)]
mod tests {
    use crate::testing::SuiteFixture;

    #[test]
    fn covers_failing_sessions_then_orders_by_coverage() {
        // Test 1 failed in two sessions and test 4 in the third. Then test 2 adds 4 × ⅛, and test 0 adds 1 × ⅜.
        let example = SuiteFixture::with_coverage(&[&[0, 1], &[0], &[2, 3, 4, 5], &[], &[6], &[0, 6]]);
        let orders = example.compute_orders("sessions-then-coverage", "", &[&[0, 1], &[1], &[4], &[]]);
        assert_eq!(
            (&orders[0], &orders[3]),
            (&vec![2, 0, 4, 5, 1, 3], &vec![1, 4, 2, 0, 5, 3])
        );
    }

    #[test]
    fn ignores_sessions_outside_the_window() {
        let get_last_order = |params| {
            SuiteFixture::with_size(3)
                .compute_orders("sessions-then-coverage", params, &[&[2], &[2], &[1], &[]])
                .remove(3)
        };
        assert_eq!(
            (get_last_order(""), get_last_order("window = 1")),
            (vec![2, 1, 0], vec![1, 2, 0])
        );
    }
}
