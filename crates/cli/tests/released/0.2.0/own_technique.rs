//! The whole of `priolab` with one more technique, `streak`, which runs first the tests that keep failing.
//!
//! ```sh
//! cargo run --release --example own_technique -- run experiments/own-technique.toml
//! ```

use std::process::ExitCode;

use priolab::techniques::{Failure, Kind, Ranking, Recipe, Session, Technique, Verdicts};

const STREAK: Kind = Kind {
    name: "streak",
    summary: "failures in a row, plus a little for each session spent waiting",
    source: "an example",
    build: |params| {
        let patience = params.number("patience", 0.1, 0.0..=1.0)?;
        Ok(Recipe::new(move |suite| Box::new(Streak { patience, priorities: vec![1.0; suite.len()] })))
    },
};

struct Streak {
    patience: f64,
    priorities: Vec<f64>,
}

impl Technique for Streak {
    fn rank(&mut self, _: &Session) -> Result<Ranking<'_>, Failure> {
        Ok(Ranking::Priorities(&self.priorities))
    }

    fn observe(&mut self, session: &Session, verdicts: &Verdicts) -> Result<(), Failure> {
        for test in session.tests.iter().map(|&test| test as usize) {
            self.priorities[test] = match (verdicts.ran.contains(test), verdicts.failed.contains(test)) {
                (true, true) => self.priorities[test] + 1.0,
                (true, false) => self.priorities[test] / 2.0,
                (false, _) => self.priorities[test] + self.patience,
            };
        }
        Ok(())
    }
}

fn main() -> ExitCode {
    priolab::main(priolab::registry().with(STREAK))
}
