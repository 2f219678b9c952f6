//! UCB: a multi-armed bandit whose arms are tests. A priority is the upper confidence bound of the failure rate.

use crate::algorithms::test_counts::TestCounts;
use crate::{Failure, Kind, Ranking, Recipe, Session, Technique, Verdicts};

pub const KIND: Kind = Kind {
    name: "ucb",
    summary: "failure rate plus an exploration bonus for rarely run tests",
    source: "the UCB policy of Prado Lima and Vergilio's COLEMAN, reconstructed from its code",
    build: |params| {
        let exploration = params.number("exploration", 0.1, 0.0..=100.0)?;
        Ok(Recipe::new(move |suite| {
            let counts = TestCounts::new(suite.len());
            let priorities = vec![0.0; suite.len()];
            Box::new(Ucb {
                exploration,
                counts,
                total_run_count: 0,
                priorities,
            })
        }))
    },
};

struct Ucb {
    exploration: f64,
    counts: TestCounts,
    total_run_count: usize,
    priorities: Vec<f64>,
}

impl Technique for Ucb {
    fn rank(&mut self, session: &Session) -> Result<Ranking<'_>, Failure> {
        let bonus = self.exploration * (2.0 * libm::log((1 + self.total_run_count) as f64)).sqrt();
        for range in session.test_ranges() {
            let counts = self.counts.run_counts[range.clone()]
                .iter()
                .zip(&self.counts.failure_counts[range.clone()]);
            for (priority, (&run_count, &failure_count)) in self.priorities[range].iter_mut().zip(counts) {
                let run_count = f64::from(run_count);
                let failure_count = f64::from(failure_count);
                *priority = if run_count == 0.0 {
                    f64::MAX
                } else {
                    failure_count / run_count + bonus / run_count.sqrt()
                };
            }
        }
        Ok(Ranking::Priorities(&self.priorities))
    }

    fn skip_rank(&mut self, _: &Session) -> Result<(), Failure> {
        Ok(())
    }

    fn observe(&mut self, _: &Session, verdicts: &Verdicts) -> Result<(), Failure> {
        self.counts
            .record_session(verdicts, |_, _, _| self.total_run_count += 1);
        Ok(())
    }
}

#[cfg(test)]
mod tests {
    use priolab_model::BudgetLimit;

    use crate::testing::SuiteFixture;

    #[test]
    fn runs_each_test_once_then_trades_off_bonus_and_failure_rate() {
        // After four runs, test 1 has 1/2 + c·√(ln 5) and the others c·√(2 ln 5). They are equal at c = 0.95.
        let get_first_tests = |params| -> Vec<u32> {
            let example = SuiteFixture::with_size(3).with_budget_limit(BudgetLimit::Tests(1));
            example
                .compute_orders("ucb", params, &[&[], &[1], &[], &[], &[]])
                .iter()
                .map(|order| order[0])
                .collect()
        };
        assert_eq!(get_first_tests("exploration = 0.9"), [0, 1, 2, 1, 1]);
        assert_eq!(get_first_tests("exploration = 1"), [0, 1, 2, 1, 0]);
    }
}
