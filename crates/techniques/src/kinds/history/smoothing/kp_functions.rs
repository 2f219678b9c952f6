//! Kim and Porter's function coverage history: prefers tests that cover functions which past sessions rarely executed.

use priolab_model::{Matrix, Row};

use crate::{CoverageNeed, Failure, Kind, Ranking, Recipe, Session, Suite, Technique, Verdicts};

pub const KIND: Kind = Kind {
    name: "kp-functions",
    summary: "exponentially smoothed weight of the covered functions; rarely executed ones weigh most",
    source: "Kim and Porter 2002, reconstructed",
    build: |params| {
        let alpha = params.number("alpha", 0.5, 0.0..=1.0)?;
        let recipe = Recipe::new(move |suite| Box::new(FunctionHistory::new(alpha, &suite)));
        Ok(recipe.covering(CoverageNeed::Required(params.strings("coverage", &["function"])?)))
    },
};

struct FunctionHistory {
    alpha: f64,
    /// One row per function and one column per test of the suite.
    coverers: Matrix,
    /// The distinct sets of covered functions, which are far fewer than the tests, and each test's index among them.
    profiles: Matrix,
    profile_by_test: Vec<usize>,
    /// Per function: the number of test runs that covered it.
    run_counts: Vec<u64>,
    priorities: Vec<f64>,
}

impl FunctionHistory {
    fn new(alpha: f64, suite: &Suite) -> Self {
        let mut index_by_row = foldhash::HashMap::default();
        let mut distinct_rows = Vec::new();
        let find_profile = |test| {
            *index_by_row.entry(suite.row(test)).or_insert_with_key(|row| {
                distinct_rows.push(row.columns());
                distinct_rows.len() - 1
            })
        };
        let profile_by_test = (0..suite.len() as u32).map(find_profile).collect();
        let function_count = suite.matrix().column_count();
        let mut history = Self {
            alpha,
            coverers: suite.matrix().transpose_rows(suite.pool_ids),
            profiles: Matrix::from_rows(function_count, distinct_rows),
            profile_by_test,
            run_counts: vec![0; function_count],
            priorities: Vec::new(),
        };
        let weight_fractions = history.compute_weight_fractions();
        history.priorities = history
            .profile_by_test
            .iter()
            .map(|&profile| weight_fractions[profile])
            .collect();
        history
    }

    /// Returns each profile's fraction of the total weight of the functions that the suite covers.
    fn compute_weight_fractions(&self) -> Vec<f64> {
        let compute_weight = |(tests, &run_count): (Row, &u64)| f64::from(!tests.is_empty()) / (1 + run_count) as f64;
        let weights: Vec<f64> = self.coverers.iter().zip(&self.run_counts).map(compute_weight).collect();
        let total_weight = weights.iter().sum::<f64>().max(f64::MIN_POSITIVE);
        self.profiles
            .iter()
            .map(|row| row.columns().fold(0.0, |sum, index| sum + weights[index]) / total_weight)
            .collect()
    }
}

impl Technique for FunctionHistory {
    fn rank(&mut self, _: &Session) -> Result<Ranking<'_>, Failure> {
        Ok(Ranking::Priorities(&self.priorities))
    }

    fn observe(&mut self, session: &Session, verdicts: &Verdicts) -> Result<(), Failure> {
        for (run_count, tests) in self.run_counts.iter_mut().zip(self.coverers.iter()) {
            *run_count += u64::from(tests.count_in(verdicts.ran));
        }

        let weight_fractions = self.compute_weight_fractions();
        for test in session.test_ranges().flatten() {
            let priority = &mut self.priorities[test];
            *priority = self.alpha * weight_fractions[self.profile_by_test[test]] + (1.0 - self.alpha) * *priority;
        }
        Ok(())
    }
}

#[cfg(test)]
mod tests {
    use priolab_model::BudgetLimit;

    use crate::testing::SuiteFixture;

    #[test]
    fn unexecuted_function_eventually_outweighs_two_executed_ones() {
        // Test 1 holds 2/3, 1/2, 2/5 and 1/3 of the weight after 0 to 3 runs. Smoothed: 2/3, 7/12, 59/120.
        let example = SuiteFixture::with_coverage(&[&[2], &[0, 1]]).with_budget_limit(BudgetLimit::Tests(1));
        assert_eq!(
            example.compute_orders("kp-functions", "", &[&[][..]; 3]),
            [[1, 0], [1, 0], [0, 1]]
        );
    }
}
