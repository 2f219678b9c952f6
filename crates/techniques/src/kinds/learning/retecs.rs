//! RETECS: a small neural network predicts a test's failure probability from its duration, idle time and last verdicts.

mod network;

use std::collections::VecDeque;

use multiversion::multiversion;
use priolab_model::{BudgetLimit, Rng};
use rand::RngExt;

use self::network::{Network, NetworkInputs};
use crate::{Failure, Kind, Ranking, Recipe, Session, Suite, Technique, Verdicts};

pub const KIND: Kind = Kind {
    name: "retecs",
    summary: "a neural network on each test's duration, idle time and last four verdicts",
    source: "Spieker et al. 2017, reconstructed from copies of their code",
    build: |params| {
        let learning_rate = params.number("learning_rate", 0.001, 0.0..=1.0)? as f32;
        let epoch_count = params.count("passes", 1, 1..=1000)?;
        Ok(
            Recipe::new(move |suite| Box::new(Retecs::new(&suite, learning_rate, epoch_count)))
                .mark_randomized()
                .mark_slow(),
        )
    },
};

const REPLAY_BUFFER_SIZE: usize = 10_000;
const BATCH_SIZE: usize = 1000;
const TRAINING_INTERVAL: u32 = 5;

struct Retecs {
    network: Network,
    epoch_count: usize,
    rng: Rng,
    /// Each test's last verdicts, the latest first. As in the authors' code, an unknown verdict counts as a failure.
    recent_failures: Vec<[f32; 4]>,
    last_run: Vec<u32>,
    /// Training examples, oldest first: the inputs, and whether the test then failed.
    replay_buffer: VecDeque<(NetworkInputs, bool)>,
    session_count: u32,
    priorities: Vec<f64>,
}

impl Retecs {
    fn new(suite: &Suite, learning_rate: f32, epoch_count: usize) -> Self {
        let mut rng = suite.seed.named("retecs").rng();
        let test_count = suite.len();
        Self {
            network: Network::new(learning_rate, &mut rng),
            epoch_count,
            rng,
            recent_failures: vec![[1.0; 4]; test_count],
            last_run: vec![0; test_count],
            replay_buffer: VecDeque::new(),
            session_count: 0,
            priorities: vec![0.0; test_count],
        }
    }

    /// Samples with replacement, with probabilities proportional to the position in the buffer.
    fn sample_batch(&mut self) -> Vec<(NetworkInputs, bool)> {
        let example_count = self.replay_buffer.len();
        let mut draw_index = || {
            self.rng
                .random_range(0..example_count as u32)
                .max(self.rng.random_range(0..example_count as u32))
        };
        if example_count <= BATCH_SIZE {
            self.replay_buffer.clone().into()
        } else {
            (0..BATCH_SIZE)
                .map(|_| self.replay_buffer[draw_index() as usize])
                .collect()
        }
    }
}

/// Returns a function from a test of `session` to its network inputs.
fn build_input_encoder(
    session: &Session,
    recent_failures: &[[f32; 4]],
    last_run: &[u32],
) -> impl Fn(usize) -> NetworkInputs {
    let (earliest, latest) = find_min_max(session, last_run);
    let times = if matches!(session.budget_limit, BudgetLimit::Time(_)) {
        session.times
    } else {
        None
    };
    let total_cost = times.map_or(session.tests.len() as u64, |times| {
        session
            .test_ranges()
            .map(|range| times[range].iter().sum::<u64>())
            .sum()
    });
    move |test| {
        let idle_fraction = (latest - last_run[test]) as f32 / (latest - earliest).max(1) as f32;
        let [latest_verdict, second, third, fourth] = recent_failures[test];
        [
            session.cost(test as u32) as f32 / total_cost as f32,
            idle_fraction,
            latest_verdict,
            second,
            third,
            fourth,
        ]
    }
}

/// Returns the minimum and maximum of `values` over the session's tests.
#[multiversion(targets("x86_64+avx2"))]
fn find_min_max(session: &Session, values: &[u32]) -> (u32, u32) {
    let mut minimum = u32::MAX;
    let mut maximum = 0;
    for range in session.test_ranges() {
        for &value in &values[range] {
            minimum = minimum.min(value);
            maximum = maximum.max(value);
        }
    }
    (minimum, maximum)
}

impl Technique for Retecs {
    fn rank(&mut self, session: &Session) -> Result<Ranking<'_>, Failure> {
        if self.session_count > 0 {
            let encode_inputs = build_input_encoder(session, &self.recent_failures, &self.last_run);
            for test in session.test_ranges().flatten() {
                self.priorities[test] = self.network.predict_log_odds(&encode_inputs(test)).into();
            }
        }
        Ok(Ranking::Priorities(&self.priorities))
    }

    fn skip_rank(&mut self, _: &Session) -> Result<(), Failure> {
        Ok(())
    }

    fn observe(&mut self, session: &Session, verdicts: &Verdicts) -> Result<(), Failure> {
        let encode_inputs = build_input_encoder(session, &self.recent_failures, &self.last_run);
        self.replay_buffer.extend(
            verdicts
                .iter_ran()
                .map(move |test| (encode_inputs(test), verdicts.failed.contains(test))),
        );
        self.replay_buffer
            .drain(..self.replay_buffer.len().saturating_sub(REPLAY_BUFFER_SIZE));
        self.session_count += 1;
        for test in verdicts.iter_ran() {
            let [latest, second, third, _] = self.recent_failures[test];
            self.recent_failures[test] = [verdicts.failed.contains(test).into(), latest, second, third];
            self.last_run[test] = self.session_count;
        }
        if self.session_count == 1 || self.session_count.is_multiple_of(TRAINING_INTERVAL) {
            let batch = self.sample_batch();
            if self.session_count == 1 {
                self.network.fit(&batch)
            } else {
                for _ in 0..self.epoch_count {
                    self.network.train_epoch(&batch);
                }
            }
        }
        Ok(())
    }
}

#[cfg(test)]
mod tests {
    use crate::testing::{SuiteFixture, build_recipe};

    #[test]
    fn learns_persistent_and_alternating_failures() {
        let recipe = build_recipe("retecs", "learning_rate = 0.03");
        let is_persistent_failure: fn(usize, usize) -> bool = |session, test| test == session / 20 % 10;
        for is_failure in [is_persistent_failure, |session, test| test == 3 + session % 2] {
            let (orders, _) = SuiteFixture::with_size(10).replay(&recipe, 510, is_failure);
            assert!(
                (505..510).all(|session| is_failure(session, orders[session][0] as usize)),
                "{:?}",
                &orders[505..]
            );
        }
    }
}
