//! Orders tests by their smoothed failure rate, optionally divided by their duration.

use crate::algorithms::test_counts::TestCounts;
use crate::{Failure, Kind, Ranking, Recipe, Session, Technique, Verdicts};

pub const KIND: Kind = Kind {
    name: "failure-rate",
    summary: "(failures + 0.5) / (runs + 1), in total or per second",
    source: "B2 of Ling, Agrawal and Menzies 2022, smoothed so that a new test has a rate",
    build: |params| {
        let is_per_time = params.flag("per_time", false)?;
        let recipe = Recipe::new(move |suite| {
            Box::new(FailureRate {
                is_per_time,
                counts: TestCounts::new(suite.len()),
                priorities: vec![0.0; suite.len()],
            })
        });
        Ok(recipe.timed(is_per_time))
    },
};

struct FailureRate {
    is_per_time: bool,
    counts: TestCounts,
    priorities: Vec<f64>,
}

impl Technique for FailureRate {
    fn rank(&mut self, session: &Session) -> Result<Ranking<'_>, Failure> {
        let times = if self.is_per_time { session.times } else { None };
        for test in session.test_ranges().flatten() {
            let rate =
                (f64::from(self.counts.failure_counts[test]) + 0.5) / f64::from(self.counts.run_counts[test] + 1);
            self.priorities[test] = rate / times.map_or(1.0, |times| times[test] as f64);
        }
        Ok(Ranking::Priorities(&self.priorities))
    }

    fn skip_rank(&mut self, _: &Session) -> Result<(), Failure> {
        Ok(())
    }

    fn observe(&mut self, _: &Session, verdicts: &Verdicts) -> Result<(), Failure> {
        self.counts.record_session(verdicts, |_, _, _| {});
        Ok(())
    }
}

#[cfg(test)]
mod tests {
    use crate::testing::SuiteFixture;

    #[test]
    fn higher_failure_rate_wins_unless_test_is_slow() {
        let example = SuiteFixture::with_size(3).with_times(&[1, 1, 2]);
        let get_last_order = |params| {
            example
                .compute_orders("failure-rate", params, &[&[2], &[2], &[1], &[]])
                .remove(3)
        };
        assert_eq!(
            (get_last_order(""), get_last_order("per_time = true")),
            (vec![2, 1, 0], vec![1, 2, 0])
        );
    }
}
