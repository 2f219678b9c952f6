//! The candidate locations of a fault, each represented by the set of tests that cover it.
//!
//! A region is a class of requirements that the same tests cover, or a pair of such classes, since many faults are
//! revealed only when one run covers both. The last region is the whole program.

use foldhash::{HashMap, HashSet};
use multiversion::multiversion;
use priolab_model::{BitSet, Matrix, MatrixBuilder, Row};
use rand::RngExt;

use super::constants::SuiteConstants;
use crate::Suite;

/// The mean number of single regions and of pair regions per test. The rarest single regions are kept, as the most
/// informative.
const SINGLES_PER_TEST: usize = 16;
const PAIRS_PER_TEST: usize = 28;
/// For speed, a larger suite gets only as many pair regions as a suite of this size.
const MAX_TESTS_FOR_PAIRS: usize = 400;
const MAX_PAIR_DRAWS: usize = 2000;
/// A pair is kept only if at most one in `PAIR_RARITY` tests covers it.
const PAIR_RARITY: usize = 6;

pub struct Regions {
    /// One row per region and one column per test.
    pub tests: Matrix,
    /// Each region's fraction of the unobserved faults.
    pub weights: Vec<f32>,
    pub by_test: AdjacencyLists,
}

/// The set columns of each matrix row in compressed sparse row form, which is faster to iterate than bits.
pub struct AdjacencyLists {
    starts: Vec<usize>,
    items: Vec<u32>,
}

impl AdjacencyLists {
    fn from_matrix(matrix: &Matrix) -> Self {
        let mut starts = vec![0];
        let mut items = Vec::new();
        for row in matrix.iter() {
            row.columns().for_each(|column| items.push(column as u32));
            starts.push(items.len());
        }
        Self { starts, items }
    }

    #[inline(always)]
    pub fn get(&self, row: usize) -> &[u32] {
        &self.items[self.starts[row]..self.starts[row + 1]]
    }
}

impl Regions {
    pub fn new(suite: &Suite, constants: &SuiteConstants) -> Self {
        let test_count = suite.len();
        let requirements = suite.matrix().transpose_rows(suite.pool_ids);
        let classes = find_equivalence_classes(&requirements, test_count);
        let mut tests = MatrixBuilder::default();
        let mut weights = Vec::new();
        let mut entry_count = 0;
        for class in &classes {
            entry_count += class.test_count;
            if entry_count > SINGLES_PER_TEST * test_count {
                break;
            }
            tests.push_words(class.row.blocks().map(|(index, word)| (index as u32, word)));
            let size_weight = libm::powf(class.requirement_count as f32, constants.size_power);
            weights.push(size_weight / libm::powf(class.test_count as f32, constants.rarity_power));
        }

        let total_weight: f32 = weights.iter().sum();
        for weight in weights.iter_mut() {
            *weight /= total_weight;
        }
        add_pairs(
            &mut tests,
            suite,
            &classes,
            PAIRS_PER_TEST * test_count.min(MAX_TESTS_FOR_PAIRS),
        );
        weights.resize(
            tests.row_count(),
            constants.pairs_weight / (tests.row_count() - weights.len()) as f32,
        );
        tests.push_columns(0..test_count);
        weights.push(constants.program_weight);

        let tests = tests.finish(test_count);
        Self {
            by_test: AdjacencyLists::from_matrix(&tests.transposed()),
            tests,
            weights,
        }
    }

    pub fn get_program_index(&self) -> usize {
        self.weights.len() - 1
    }
}

/// Requirements that the same tests cover.
struct RequirementClass<'a> {
    row: Row<'a>,
    test_count: usize,
    requirement_count: usize,
}

/// Groups the requirements by their covering tests, rarest first, omitting those that all tests or no test cover.
fn find_equivalence_classes(requirements: &Matrix, suite_size: usize) -> Vec<RequirementClass<'_>> {
    let mut classes = Vec::<RequirementClass>::new();
    let mut index_by_row = HashMap::default();
    for (requirement, row) in requirements.iter().enumerate() {
        let test_count = requirements.count_entries(requirement) as usize;
        if (1..suite_size).contains(&test_count) {
            let index = *index_by_row.entry(row).or_insert(classes.len());
            match classes.get_mut(index) {
                Some(class) => class.requirement_count += 1,
                None => classes.push(RequirementClass {
                    row,
                    test_count,
                    requirement_count: 1,
                }),
            }
        }
    }
    classes.sort_by_key(|class| class.test_count);
    classes
}

/// Samples pairs of classes, and adds each rare intersection of their tests that is smaller than both classes.
#[multiversion(targets("x86_64+avx2+bmi1+bmi2+popcnt"))]
fn add_pairs(regions: &mut MatrixBuilder, suite: &Suite, classes: &[RequirementClass], max_entries: usize) {
    const DRAWS_PER_FIRST: usize = 4;
    let mut rng = suite.seed.named("adaptive").rng();
    let mut first_tests = BitSet::new(suite.len());
    let mut seen_pairs = HashSet::default();
    let mut entry_count = 0;
    let mut draw_class = || &classes[rng.random_range(0..classes.len() as u32) as usize];
    for _ in 0..(MAX_PAIR_DRAWS / DRAWS_PER_FIRST).min(classes.len().saturating_mul(classes.len())) {
        let first_class = draw_class();
        first_class.row.add_to(&mut first_tests);
        for second_class in [(); DRAWS_PER_FIRST].map(|()| draw_class()) {
            let test_count = second_class.row.count_in(&first_tests) as usize;
            if (1..first_class.test_count.min(second_class.test_count)).contains(&test_count)
                && test_count * PAIR_RARITY <= suite.len()
            {
                let shared_words = second_class
                    .row
                    .blocks()
                    .map(|(index, word)| (index as u32, word & first_tests.words()[index]));
                let pair: Vec<_> = shared_words.filter(|&(_, word)| word != 0).collect();
                if !seen_pairs.contains(&pair) {
                    regions.push_words(pair.iter().copied());
                    seen_pairs.insert(pair);
                    entry_count += test_count;
                }
            }
        }
        first_class.row.remove_from(&mut first_tests);
        if entry_count >= max_entries {
            break;
        }
    }
}
