//! Adaptive random prioritization (ART): from a random candidate set, selects the test with the largest minimum Jaccard
//! distance to the tests already selected.

use multiversion::multiversion;
use priolab_model::{BitSet, Matrix, Row};
use rand::RngExt;

use crate::algorithms::overlaps::OverlapIndex;
use crate::{CoverageNeed, Kind, OrderDependency, Prefix, Recipe, Session, Suite};

pub const KIND: Kind = Kind {
    name: "art",
    summary: "from a random candidate set, the test least similar to those already selected",
    source: "Jiang et al. 2009, reconstructed",
    build: |params| {
        let exhausts_candidates = params.choice("reading", "afresh", &[("afresh", false), ("fast-code", true)])?;
        let max_candidates = params.count("candidates", if exhausts_candidates { 1000 } else { 10 }, 1..=1000)?;
        let recipe = Recipe::ordering(OrderDependency::Constant, move |suite, session| {
            compute_order(suite, session, max_candidates, exhausts_candidates)
        })
        .mark_randomized();
        Ok(recipe.mark_slow().covering(CoverageNeed::Required(params.coverage()?)))
    },
};

/// The number of overlap counts that fit in the L1 cache.
const MAX_BATCH_SIZE: usize = 2048;

#[derive(Clone, Copy)]
struct Candidate<'a> {
    test: u32,
    row: Row<'a>,
    size: u32,
    /// The maximum Jaccard similarity to the first `compared_count` selected tests.
    similarity: f64,
    compared_count: usize,
}

/// With `exhausts_candidates`, a new candidate set is drawn only after all of the previous one is selected.
#[multiversion(targets("x86_64+avx2+bmi1+bmi2+popcnt"))]
fn compute_order(suite: &Suite, session: &Session, max_candidates: usize, exhausts_candidates: bool) -> Vec<u32> {
    let mut rng = suite.seed.named("art").rng();
    let create_candidate = |&test: &u32| Candidate {
        test,
        row: suite.row(test),
        size: suite.count_covered(test),
        similarity: 0.0,
        compared_count: 0,
    };
    let (mut remaining, empty_candidates): (Vec<Candidate>, Vec<Candidate>) = session
        .tests
        .iter()
        .map(create_candidate)
        .partition(|candidate| candidate.size > 0);
    let mut prefix = Prefix::new(session);
    let mut selected = SelectedRows {
        rows: OverlapIndex::new(suite.matrix().column_count()),
        sizes: Vec::new(),
        shared_counts: Vec::new(),
    };
    let mut index = SparseIndex::build_if_faster(suite);
    let mut scratch = BitSet::new(suite.matrix().column_count());
    let mut first_candidate = remaining.len();
    while !prefix.is_complete() && !remaining.is_empty() {
        // Candidates are moved to the end of `remaining`, until one adds no coverage to the candidate set.
        if first_candidate == remaining.len() || !exhausts_candidates {
            first_candidate = remaining.len();
            while first_candidate > remaining.len().saturating_sub(max_candidates) {
                let drawn_index = rng.random_range(
                    0..if exhausts_candidates {
                        remaining.len()
                    } else {
                        first_candidate
                    } as u32,
                ) as usize;
                if remaining[drawn_index].row.count_in(&scratch) == remaining[drawn_index].size {
                    break;
                }
                remaining[drawn_index].row.add_to(&mut scratch);
                first_candidate -= 1;
                remaining.swap(drawn_index, first_candidate);
            }
            for candidate in remaining[first_candidate..].iter() {
                candidate.row.remove_from(&mut scratch);
            }
        }

        let mut best_index = first_candidate;
        let mut min_similarity = f64::INFINITY;
        for (position, candidate) in remaining.iter_mut().enumerate().skip(first_candidate).rev() {
            match &index {
                Some(index) => candidate.similarity = index.similarities[candidate.test as usize],
                None => selected.update_similarity(candidate, min_similarity.min(1.0)),
            }
            if candidate.similarity < min_similarity {
                best_index = position;
                min_similarity = candidate.similarity;
            }
        }

        let candidate = remaining.swap_remove(best_index);
        prefix.push(candidate.test);
        match &mut index {
            Some(index) => index.add(suite, &candidate),
            None => selected.add(&candidate),
        }
    }
    prefix.fill(empty_candidates.iter().map(|candidate| candidate.test));
    prefix.into_order()
}

/// An inverted index for sparse coverage: selecting a test updates only the tests that share a requirement with it.
struct SparseIndex {
    coverers: Matrix,
    /// Per 64-bit word whose requirements have mostly the same tests: those tests, each with its coverage word.
    by_word: Vec<Option<Vec<(u32, u64)>>>,
    /// Each test's maximum similarity to a selected test.
    similarities: Vec<f64>,
    shared_counts: Vec<u32>,
    neighbours: Vec<u32>,
}

impl SparseIndex {
    /// Builds the index if its estimated work is below that of comparing all pairs of tests. The estimate is the sum
    /// over requirements of the squared test count; a word counts as one requirement where that is cheaper.
    fn build_if_faster(suite: &Suite) -> Option<Self> {
        let test_count = suite.len();
        let column_count = suite.matrix().column_count();
        let pair_count = (test_count as f64).powi(2) / 2.0;
        let entry_count: f64 = (0..test_count as u32)
            .map(|test| f64::from(suite.count_covered(test)))
            .sum();
        let may_be_faster = entry_count * entry_count < pair_count * column_count as f64;
        let coverers = may_be_faster.then(|| suite.matrix().transpose_rows(suite.pool_ids))?;
        let mut word_tests = vec![0.0_f64; column_count.div_ceil(64)];
        (0..test_count as u32)
            .flat_map(|test| suite.row(test).blocks())
            .for_each(|(index, _)| word_tests[index] += 1.0);
        let mut work = 0.0;
        let mut by_word = Vec::<Option<Vec<_>>>::new();
        for (index, word_tests) in word_tests.iter().enumerate() {
            let squares = (64 * index..column_count.min(64 * index + 64))
                .map(|column| f64::from(coverers.count_entries(column)).powi(2));
            let per_requirement_work: f64 = squares.sum();
            work += per_requirement_work.min(word_tests * word_tests);
            by_word.push((word_tests * word_tests < per_requirement_work).then(Vec::new));
        }
        if work >= pair_count {
            return None;
        }

        for test in 0..test_count as u32 {
            for (index, word) in suite.row(test).blocks() {
                if let Some(word_tests) = &mut by_word[index] {
                    word_tests.push((test, word));
                }
            }
        }
        Some(Self {
            coverers,
            by_word,
            similarities: vec![0.0; test_count],
            shared_counts: vec![0; test_count],
            neighbours: vec![0; test_count + 1],
        })
    }

    #[inline(always)]
    fn add(&mut self, suite: &Suite, candidate: &Candidate) {
        let shared_counts = &mut self.shared_counts[..];
        let neighbours = &mut self.neighbours[..];
        let mut neighbour_count = 0;
        let mut add_overlap = |test: usize, count: u32| {
            neighbours[neighbour_count] = test as u32;
            neighbour_count += usize::from((shared_counts[test] == 0) & (count > 0));
            shared_counts[test] += count;
        };
        for (index, word) in candidate.row.blocks() {
            if let Some(word_tests) = &mut self.by_word[index] {
                // A selected test's similarity is no longer needed.
                if let Ok(position) = word_tests.binary_search_by_key(&candidate.test, |word_test| word_test.0) {
                    word_tests.remove(position);
                }
                for &(test, test_word) in &*word_tests {
                    add_overlap(test as usize, (word & test_word).count_ones());
                }
            } else {
                let coverers =
                    BitSet::members_of_word(index, word).flat_map(|column| self.coverers.row(column).columns());
                coverers.for_each(|test| add_overlap(test, 1));
            }
        }

        for &test in &self.neighbours[..neighbour_count] {
            let shared_count = std::mem::take(&mut self.shared_counts[test as usize]);
            let max_similarity = &mut self.similarities[test as usize];
            *max_similarity = max_similarity
                .max(f64::from(shared_count) / f64::from(suite.count_covered(test) + candidate.size - shared_count));
        }
    }
}

/// The distinct coverage rows of the selected tests.
struct SelectedRows {
    rows: OverlapIndex,
    sizes: Vec<i32>,
    shared_counts: Vec<u64>,
}

impl SelectedRows {
    fn add(&mut self, candidate: &Candidate) {
        if candidate.similarity < 1.0 {
            self.rows.push(candidate.row.blocks());
            self.sizes.push(candidate.size as i32);
        }
    }

    /// Raises `candidate.similarity` until it is exact or reaches `threshold`. No pair of tests is compared twice.
    #[inline(always)]
    fn update_similarity(&mut self, candidate: &mut Candidate, threshold: f64) {
        let mut batch_size = 64;
        while candidate.similarity < threshold && candidate.compared_count < self.sizes.len() {
            let rows = candidate.compared_count..self.sizes.len().min(candidate.compared_count + batch_size);
            candidate.compared_count = rows.end;
            batch_size = (2 * batch_size).min(MAX_BATCH_SIZE);
            self.rows
                .count_shared(candidate.row.blocks(), rows.clone(), &mut self.shared_counts);
            // Non-negative floats sort like their bit patterns, and an integer maximum vectorizes.
            let mut max_similarity = candidate.similarity.to_bits() as i64;
            for (&shared_count, size) in self.shared_counts.iter().zip(&self.sizes[rows]) {
                let similarity =
                    f64::from(shared_count as i32) / f64::from(size + candidate.size as i32 - shared_count as i32);
                max_similarity = max_similarity.max(similarity.to_bits() as i64);
            }
            candidate.similarity = f64::from_bits(max_similarity as u64);
        }
    }
}

#[cfg(test)]
mod tests {
    use priolab_model::Seed;
    use rand::RngExt;

    use crate::testing::SuiteFixture;

    #[test]
    fn separates_similar_tests_and_orders_empty_test_last() {
        let order = SuiteFixture::with_coverage(&[&[0, 1, 2], &[0, 1, 3], &[4, 5, 6], &[4, 5, 7], &[]])
            .compute_order("art", "");
        assert_ne!(order[0] / 2, order[1] / 2);
        assert_eq!(order[4], 4);
    }

    #[test]
    fn selects_most_distant_test_when_all_are_candidates() {
        check_against_brute_force(70, 1.0, 1);
        check_against_brute_force(150, 0.04, 1);
        check_against_brute_force(150, 0.02, 24);
    }

    /// Requirements come in groups of `run_length` that the same tests cover.
    fn check_against_brute_force(group_count: usize, max_density: f64, run_length: usize) {
        // A unique requirement per test makes every test a candidate.
        let mut rng = Seed::new(1).rng();
        let mut generate_row = |test: usize| {
            let density = rng.random_range(0.0..max_density);
            let runs = (0..group_count).filter(|_| rng.random_bool(density));
            runs.flat_map(|position| position * run_length..(position + 1) * run_length)
                .chain([group_count * run_length + 64 * (test + 1)])
                .collect()
        };
        let rows: Vec<Vec<usize>> = (0..60).map(&mut generate_row).collect();
        let compute_similarity = |left: u32, right: u32| {
            let left = &rows[left as usize];
            let right = &rows[right as usize];
            let shared_count = left.iter().filter(|column| right.contains(column)).count();
            shared_count as f64 / (left.len() + right.len() - shared_count) as f64
        };
        let order = SuiteFixture::with_coverage(&rows.iter().map(Vec::as_slice).collect::<Vec<_>>())
            .compute_order("art", "candidates = 60");
        for position in 1..order.len() {
            let compute_max_similarity = |&test: &u32| {
                order[..position]
                    .iter()
                    .map(|&earlier| compute_similarity(test, earlier))
                    .fold(0.0, f64::max)
            };
            assert_eq!(
                compute_max_similarity(&order[position]),
                order[position..].iter().map(compute_max_similarity).fold(1.0, f64::min)
            );
        }
    }
}
