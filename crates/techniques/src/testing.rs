//! Fixtures for the unit tests of techniques.

use priolab_model::{BitSet, BudgetLimit, Matrix, Nanos, Seed};

use crate::engine::Prioritizer;
use crate::{Coverage, Recipe, Registry, Session, SolutionQuality, Suite, Verdicts};

/// Configures the built-in technique `kind` with `params` in TOML syntax.
pub fn build_recipe(kind: &str, params: &str) -> Recipe {
    Registry::built_in()
        .find_kind(kind)
        .unwrap()
        .configure(params.parse().unwrap())
        .unwrap()
        .0
}

/// A small suite that is also its pool. By default the budget fits all tests.
pub struct SuiteFixture {
    tests: Vec<u32>,
    matrix: Option<Matrix>,
    texts: Option<Vec<String>>,
    times: Option<Vec<Nanos>>,
    budget_limit: BudgetLimit,
    seed: u64,
}

impl SuiteFixture {
    pub fn with_size(test_count: usize) -> Self {
        Self {
            tests: (0..test_count as u32).collect(),
            matrix: None,
            texts: None,
            times: None,
            budget_limit: BudgetLimit::Tests(test_count),
            seed: 1,
        }
    }

    pub fn with_coverage(rows: &[&[usize]]) -> Self {
        Self::with_matrix(Matrix::from_rows(0, rows.iter().map(|row| row.iter().copied())))
    }

    pub fn with_matrix(matrix: Matrix) -> Self {
        let test_count = matrix.row_count();
        Self {
            matrix: Some(matrix),
            ..Self::with_size(test_count)
        }
    }

    pub fn with_texts(texts: &[impl AsRef<str>]) -> Self {
        Self {
            texts: Some(texts.iter().map(|text| text.as_ref().to_owned()).collect()),
            ..Self::with_size(texts.len())
        }
    }

    pub fn with_times(self, times: &[Nanos]) -> Self {
        Self {
            times: Some(times.to_vec()),
            ..self
        }
    }

    pub fn with_budget_limit(self, budget_limit: BudgetLimit) -> Self {
        Self { budget_limit, ..self }
    }

    /// Returns the whole order of the first session.
    pub fn compute_order(&self, kind: &str, params: &str) -> Vec<u32> {
        self.compute_orders(kind, params, &[&[]]).remove(0)
    }

    /// Returns the whole order of each session. `failing` lists the tests that fail in each, if they run.
    pub fn compute_orders(&self, kind: &str, params: &str, failing: &[&[usize]]) -> Vec<Vec<u32>> {
        self.replay(&build_recipe(kind, params), failing.len(), |session, test| {
            failing[session].contains(&test)
        })
        .0
    }

    /// Returns each session's whole order, and the last solution quality. `is_failing` is called with the session index
    /// and each test that ran.
    pub fn replay(
        &self,
        recipe: &Recipe,
        session_count: usize,
        mut is_failing: impl FnMut(usize, usize) -> bool,
    ) -> (Vec<Vec<u32>>, Option<SolutionQuality>) {
        let coverage = self.matrix.as_ref().map(|matrix| Coverage::new(vec![matrix]));
        let ties = recipe.ties.unwrap_or_default();
        let seed = Seed::new(self.seed);
        let mut prioritizer = Prioritizer::new(
            recipe,
            Suite {
                subject: "example",
                index: 0,
                pool_ids: &self.tests,
                coverage: coverage.as_ref(),
                texts: self.texts.as_deref(),
                ties,
                seed,
            },
        );
        let run_session = |session_index| {
            let first = Session::first(&self.tests, self.times.as_deref(), self.budget_limit);
            let session = Session {
                index: session_index,
                needs_whole_order: true,
                ..first
            };
            let order = prioritizer.compute_order(&session).unwrap();
            let mut ran = BitSet::new(self.tests.len());
            order.mark_fitting(&session, &mut ran);
            let failed = BitSet::from_members(
                self.tests.len(),
                ran.iter().filter(|&test| is_failing(session_index, test)),
            );
            prioritizer.observe(&session, &Verdicts::new(&ran, &failed)).unwrap();
            order.tests
        };
        (
            (0..session_count).map(run_session).collect(),
            prioritizer.solution_quality(),
        )
    }
}

/// Replays the three sessions of Table 2 of Khalilian et al. Tests are numbered from 1, as in the paper.
pub fn replay_table_2(kind: &str, params: &str) -> Vec<String> {
    let matrix = Matrix::from_rows(10, [2, 4, 5, 5, 2, 3, 5].map(|branches| 0..branches));
    let example = SuiteFixture {
        matrix: Some(matrix),
        ..SuiteFixture::with_size(7)
    }
    .with_budget_limit(BudgetLimit::Tests(3));
    let mut has_unfixed_fault = [false, true, false, true, false, true, true];
    let (orders, _) = example.replay(&build_recipe(kind, params), 3, |_, test| {
        std::mem::take(&mut has_unfixed_fault[test])
    });
    orders
        .iter()
        .map(|order| order.iter().map(|test| (test + 1).to_string()).collect())
        .collect()
}
