//! ROCKET: orders tests by a recency-weighted sum of their past verdicts, and breaks ties by ascending duration.

use crate::{Failure, Kind, ParamError, Params, Ranking, Recipe, Session, Technique, Verdicts};

pub const KIND: Kind = Kind {
    name: "rocket",
    summary: "failures minus passes, weighted 0.7, 0.2 and then 0.1 by age; ties by shortest duration",
    source: "Marijan, Gotlieb and Sen 2013, reconstructed",
    build: |params| {
        let variant = Variant::from_params(params)?;
        Ok(Recipe::new(move |suite| Box::new(Rocket::new(suite.len(), variant))))
    },
};

/// The `reading` parameter: whether a technique of Ling et al.'s study follows its description or their code.
#[derive(Clone, Copy, PartialEq)]
pub enum Variant {
    Described,
    LingCode,
}

impl Variant {
    pub fn from_params(params: &mut Params) -> Result<Self, ParamError> {
        params.choice(
            "reading",
            "described",
            &[("described", Self::Described), ("ling-code", Self::LingCode)],
        )
    }
}

pub struct Rocket {
    /// The weights of the last three verdicts beyond the base weight of 1. Weights are in tenths, so that equal sums
    /// compare exactly equal.
    extra_weights: [i8; 3],
    /// Per test: its failure count minus its pass count.
    balances: Vec<i32>,
    /// Per test: one byte per recent session, 1 for a failure and -1 for a pass, with the latest in the lowest byte.
    recent_verdicts: Vec<u32>,
    priorities: Vec<f64>,
}

impl Rocket {
    pub fn new(test_count: usize, variant: Variant) -> Self {
        // Ling et al.'s code is off by one, so the latest build has only the base weight.
        let extra_weights = if variant == Variant::LingCode {
            [0, 6, 1]
        } else {
            [6, 1, 0]
        };
        Self {
            extra_weights,
            balances: vec![0; test_count],
            recent_verdicts: vec![0; test_count],
            priorities: vec![0.0; test_count],
        }
    }

    pub fn compute_priorities(&mut self, session: &Session) -> &[f64] {
        // Durations are used only under a time budget, so that adding a metric that requires them cannot change the
        // order.
        let capacity = session.capacity();
        for test in session.test_ranges().flatten() {
            let verdicts = self.recent_verdicts[test]
                .to_le_bytes()
                .into_iter()
                .map(u8::cast_signed);
            let recency_score: i8 = verdicts
                .zip(self.extra_weights)
                .map(|(verdict, weight)| verdict * weight)
                .sum();
            let score = self.balances[test] + i32::from(recency_score);
            let cost = session.cost(test as u32);
            let cost_penalty = cost as f64 / (2.0 * capacity as f64);
            self.priorities[test] = if cost > capacity {
                f64::MIN
            } else {
                f64::from(score) - cost_penalty
            };
        }
        &self.priorities
    }
}

impl Technique for Rocket {
    fn rank(&mut self, session: &Session) -> Result<Ranking<'_>, Failure> {
        Ok(Ranking::Priorities(self.compute_priorities(session)))
    }

    fn skip_rank(&mut self, _: &Session) -> Result<(), Failure> {
        Ok(())
    }

    fn observe(&mut self, session: &Session, verdicts: &Verdicts) -> Result<(), Failure> {
        for range in session.test_ranges() {
            for verdicts in &mut self.recent_verdicts[range] {
                *verdicts <<= 8;
            }
        }

        for test in verdicts.iter_ran() {
            let verdict: i8 = if verdicts.failed.contains(test) { 1 } else { -1 };
            self.balances[test] += i32::from(verdict);
            self.recent_verdicts[test] |= u32::from(verdict.cast_unsigned());
        }
        Ok(())
    }
}

#[cfg(test)]
mod tests {
    use priolab_model::BudgetLimit;

    use crate::testing::SuiteFixture;

    #[test]
    fn one_recent_failure_outweighs_two_older_ones() {
        // After three sessions: 0.1 + 0.2 − 0.7, −0.1 − 0.2 + 0.7, and −0.1 + 0.2 − 0.7.
        let orders = SuiteFixture::with_size(3).compute_orders("rocket", "", &[&[0], &[0, 2], &[1], &[]]);
        assert_eq!(orders[2..], [[0, 2, 1], [1, 0, 2]]);
    }

    #[test]
    fn breaks_ties_by_duration_and_orders_unaffordable_test_last() {
        let example = SuiteFixture::with_size(4)
            .with_times(&[11, 6, 3, 8])
            .with_budget_limit(BudgetLimit::Time(10));
        assert_eq!(
            example.compute_orders("rocket", "", &[&[1], &[]]),
            [[2, 1, 3, 0], [1, 3, 2, 0]]
        );
    }
}
