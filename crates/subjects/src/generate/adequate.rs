//! Generates coverage-adequate suites: each covers every requirement that the pool covers.

use foldhash::HashMap;
use priolab_model::{BitSet, Matrix, Plan, Rng, Seed};
use rand::RngExt;
use rand::seq::SliceRandom;
use rayon::prelude::*;

use super::random::collect_tests;

/// An inverted index from each coverable requirement to the tests that cover it.
///
/// Requirements with identical tests share one list.
struct CoveringTests {
    pool_size: usize,
    /// For each requirement, the start and the length of its list in `tests`.
    lists: Vec<(usize, u32)>,
    tests: Vec<u32>,
}

impl CoveringTests {
    /// Returns `None` if no test covers any requirement.
    fn new(coverage: &[&Matrix]) -> Option<Self> {
        let tests_by_requirement: Vec<Matrix> = coverage.par_iter().map(|matrix| matrix.transposed()).collect();
        let mut list_by_row = HashMap::default();
        let mut lists = Vec::new();
        let mut tests = Vec::new();
        for row in tests_by_requirement
            .iter()
            .flat_map(Matrix::iter)
            .filter(|row| !row.is_empty())
        {
            let list = list_by_row.entry(row).or_insert_with(|| {
                let start = tests.len();
                // Internal iteration compiles the flattened bit iterator to nested loops.
                row.columns().for_each(|test| tests.push(test as u32));
                (start, (tests.len() - start) as u32)
            });
            lists.push(*list);
        }

        (!lists.is_empty()).then(|| Self {
            pool_size: coverage[0].row_count(),
            lists,
            tests,
        })
    }

    /// Makes `draw_count` draws, each of which adds to `suite` a random test that covers `choose_requirement(draw, rng)`.
    #[inline]
    fn add_random_tests(
        &self,
        draw_count: usize,
        choose_requirement: impl Fn(usize, &mut Rng) -> usize,
        rng: &mut Rng,
        suite: &mut BitSet,
    ) {
        let offsets: Vec<usize> = (0..draw_count)
            .map(|draw| {
                let (start, length) = self.lists[choose_requirement(draw, rng)];
                start + rng.random_range(0..length) as usize
            })
            .collect();
        // These loads miss the cache. A separate loop lets the CPU overlap them.
        let tests: Vec<u32> = offsets.iter().map(|&offset| self.tests[offset]).collect();
        for test in tests {
            suite.insert(test as usize);
        }
    }

    /// Draws one random covering test for each requirement.
    fn draw_adequate_suite(&self, rng: &mut Rng) -> BitSet {
        let mut suite = BitSet::new(self.pool_size);
        self.add_random_tests(self.lists.len(), |requirement, _| requirement, rng, &mut suite);
        suite
    }
}

/// Draws one covering test per requirement, then tests for random requirements until suite `i` has `sizes[i]` tests.
///
/// A size is increased if adequacy requires it. Suites are in pool order. Returns `None` if no requirement is covered.
pub fn generate_large_suites(coverage: &[&Matrix], mut sizes: Vec<usize>, seed: Seed) -> Option<Plan> {
    let covering_tests = CoveringTests::new(coverage)?;
    let requirement_count = covering_tests.lists.len();
    let max_size = (0..covering_tests.pool_size)
        .filter(|&test| coverage.iter().any(|matrix| matrix.count_entries(test) > 0))
        .count();

    sizes.par_iter_mut().enumerate().for_each(|(index, size)| {
        *size = max_size.min(*size);
        if *size < requirement_count {
            let adequate_suite = covering_tests.draw_adequate_suite(&mut seed.numbered(index).rng());
            *size = adequate_suite.count().max(*size);
        }
    });

    let plan = Plan::from_generator(sizes.clone(), move |index| {
        let mut rng = seed.numbered(index).rng();
        let mut suite = covering_tests.draw_adequate_suite(&mut rng);
        let choose_requirement = |_, rng: &mut Rng| rng.random_range(0..requirement_count as u32) as usize;
        while let missing_count @ 1.. = sizes[index] - suite.count() {
            covering_tests.add_random_tests(missing_count, choose_requirement, &mut rng, &mut suite);
        }
        collect_tests(&suite)
    });
    Some(plan.with_generator_input(coverage))
}

/// Draws random tests and keeps each that adds coverage, until the suite is adequate.
///
/// Returns `None` if no requirement is covered.
pub fn generate_small_suites(coverage: &Matrix, suite_count: usize, seed: Seed) -> Option<Plan> {
    let coverable_requirements = coverage.used_columns();
    if coverable_requirements.is_empty() {
        return None;
    }

    let tests_by_requirement = coverage.transposed();
    let suites = (0..suite_count).into_par_iter().map(|index| {
        draw_small_suite(
            coverage,
            &tests_by_requirement,
            coverable_requirements.clone(),
            seed.numbered(index),
        )
    });
    Some(Plan::from_suites(suites.collect()))
}

fn draw_small_suite(
    coverage: &Matrix,
    tests_by_requirement: &Matrix,
    mut uncovered_requirements: BitSet,
    seed: Seed,
) -> Vec<u32> {
    const DRAWS_PER_ROUND: usize = 256;

    let mut rng = seed.rng();
    let mut suite = Vec::new();
    let mut useful_tests = BitSet::new(coverage.row_count());
    let mut candidates: Vec<u32> = (0..coverage.row_count() as u32).collect();
    while !candidates.is_empty() {
        for &mut test in candidates.partial_shuffle(&mut rng, DRAWS_PER_ROUND).0 {
            let row = coverage.row(test as usize);
            if row
                .blocks()
                .any(|(index, word)| word & uncovered_requirements.words()[index] != 0)
            {
                row.remove_from(&mut uncovered_requirements);
                suite.push(test);
            }
        }

        // Coverage only grows, so the next round draws only from tests that cover an uncovered requirement.
        useful_tests.clear();
        for requirement in uncovered_requirements.iter() {
            tests_by_requirement.row(requirement).add_to(&mut useful_tests);
        }
        candidates = collect_tests(&useful_tests);
    }
    suite
}
