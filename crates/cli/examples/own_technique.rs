//! The `priolab` command with one additional technique, `streak`, which prioritizes tests that fail repeatedly.
//!
//! ```sh
//! cargo run --release --example own_technique -- run experiments/own-technique.toml
//! ```

use std::process::ExitCode;

use priolab::techniques::{Failure, Kind, Ranking, Recipe, Session, Technique, Verdicts};

const STREAK: Kind = Kind {
    name: "streak",
    summary: "consecutive failures, plus a bonus for each session in which the test did not run",
    source: "an example",
    build: |params| {
        let skip_bonus = params.number("patience", 0.1, 0.0..=1.0)?;
        Ok(Recipe::new(move |suite| {
            Box::new(Streak {
                skip_bonus,
                priorities: vec![1.0; suite.len()],
            })
        }))
    },
};

struct Streak {
    /// Added to the priority of a test after each session in which it did not run.
    skip_bonus: f64,
    /// Indexed by test. The highest priority runs first.
    priorities: Vec<f64>,
}

impl Technique for Streak {
    fn rank(&mut self, _: &Session) -> Result<Ranking<'_>, Failure> {
        Ok(Ranking::Priorities(&self.priorities))
    }

    fn observe(&mut self, session: &Session, verdicts: &Verdicts) -> Result<(), Failure> {
        for &test in session.tests {
            let test = test as usize;
            if !verdicts.ran.contains(test) {
                self.priorities[test] += self.skip_bonus;
            } else if verdicts.failed.contains(test) {
                self.priorities[test] += 1.0;
            } else {
                self.priorities[test] /= 2.0;
            }
        }
        Ok(())
    }
}

fn main() -> ExitCode {
    priolab::main(priolab::registry().with(STREAK))
}
