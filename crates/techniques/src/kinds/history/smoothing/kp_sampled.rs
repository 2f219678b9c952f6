//! Kim and Porter's probabilistic selection: samples tests without replacement, with probabilities proportional to
//! their priorities.

use priolab_model::Seed;
use rand::RngExt;
use rand::distr::Open01;

use super::{kp, kp_failures, kp_functions};
use crate::{Failure, Kind, Ranking, Recipe, Session, Technique, Verdicts};

pub const KIND: Kind = Kind {
    name: "kp-sampled",
    summary: "tests sampled with probabilities proportional to one of Kim and Porter's three histories",
    source: "Kim and Porter 2002, reconstructed from Khalilian et al. 2012",
    build: |params| {
        let run_history = Kind {
            build: |params| kp::build_smoothing_recipe(params, false),
            ..kp::KIND
        };
        let histories = [
            ("runs", run_history),
            ("failures", kp_failures::KIND),
            ("functions", kp_functions::KIND),
        ];
        let history = (params.choice("history", "runs", &histories)?.build)(params)?;
        let coverage = history.coverage.clone();
        let recipe = Recipe::new(move |suite| {
            Box::new(SampledHistory {
                history: history.start(suite),
                seed: suite.seed.named("kp-sampled"),
                keys: vec![0.0; suite.len()],
            })
        })
        .mark_randomized();
        Ok(recipe.covering(coverage))
    },
};

struct SampledHistory<'a> {
    history: Box<dyn Technique + 'a>,
    seed: Seed,
    keys: Vec<f64>,
}

impl Technique for SampledHistory<'_> {
    /// Draws an exponential arrival time per test, with its priority as the rate. Arrival order is equivalent to
    /// weighted sampling without replacement.
    fn rank(&mut self, session: &Session) -> Result<Ranking<'_>, Failure> {
        let Ranking::Priorities(priorities) = self.history.rank(session)? else {
            return Err(Failure(
                "the technique selected by `history` returned an order, but sampling requires priorities".to_owned(),
            ));
        };
        let mut rng = self.seed.numbered(session.index).rng();
        for test in session.test_ranges().flatten() {
            let arrival_time = -libm::log(rng.sample(Open01));
            self.keys[test] = if priorities[test] > 0.0 {
                priorities[test] / arrival_time
            } else {
                -arrival_time
            };
        }
        Ok(Ranking::Priorities(&self.keys))
    }

    fn skip_rank(&mut self, _: &Session) -> Result<(), Failure> {
        Ok(())
    }

    fn observe(&mut self, session: &Session, verdicts: &Verdicts) -> Result<(), Failure> {
        self.history.observe(session, verdicts)
    }
}

#[cfg(test)]
mod tests {
    use crate::testing::SuiteFixture;

    #[test]
    fn samples_proportionally_to_priority_with_zero_priority_last() {
        // With alpha = 0, the priorities stay at the initial weight fractions of the functions: 1/4, 0 and 3/4.
        let example = SuiteFixture::with_coverage(&[&[0], &[], &[1, 2, 3]]);
        let orders = example.compute_orders("kp-sampled", "history = 'functions'\nalpha = 0", &[&[][..]; 4000]);
        assert!(orders.iter().all(|order| order[2] == 1));
        let first_count = orders.iter().filter(|order| order[0] == 0).count();
        assert!(
            (900..1100).contains(&first_count),
            "test 0 came first {first_count} times"
        );
    }
}
