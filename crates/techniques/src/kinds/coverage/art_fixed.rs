//! Adaptive random prioritization with a fixed-size candidate set (ART-F): from a few random candidates, selects the
//! test whose coverage has the largest minimum Manhattan distance to that of the tests already selected.

use multiversion::multiversion;
use rand::seq::SliceRandom;

use crate::algorithms::overlaps::OverlapIndex;
use crate::{CoverageNeed, Kind, OrderDependency, Prefix, Recipe, Session, Suite};

pub const KIND: Kind = Kind {
    name: "art-f",
    summary: "from a fixed number of random candidates, the test farthest from those already selected",
    source: "Zhou 2010, as described by Miranda et al. 2018",
    build: |params| {
        let follows_fast_code = params.choice("reading", "described", &[("described", false), ("fast-code", true)])?;
        let candidate_count = params.count("candidates", 10, 1..=1000)?;
        // In the code of Miranda et al. every minimum distance is 0, which is equivalent to a single candidate.
        let candidate_count = if follows_fast_code { 1 } else { candidate_count };
        let recipe = Recipe::ordering(OrderDependency::Constant, move |suite, session| {
            compute_order(suite, session, candidate_count)
        })
        .mark_randomized();
        Ok(recipe.mark_slow().covering(CoverageNeed::Required(params.coverage()?)))
    },
};

/// The number of selected tests that a candidate is compared with between checks against `best_distance`.
const BATCH_SIZE: usize = 256;

struct Candidate {
    test: u32,
    /// The minimum distance to the first `compared_count` selected tests.
    min_distance: u64,
    compared_count: usize,
}

#[multiversion(targets("x86_64+avx2+bmi1+bmi2+popcnt"))]
fn compute_order(suite: &Suite, session: &Session, candidate_count: usize) -> Vec<u32> {
    let mut rng = suite.seed.named("art-f").rng();
    // A test without coverage is distant from all other tests but covers nothing, so it is omitted and runs last.
    let covering_tests = session.tests.iter().filter(|&&test| suite.count_covered(test) > 0);
    let mut remaining: Vec<Candidate> = covering_tests
        .map(|&test| Candidate {
            test,
            min_distance: u64::MAX,
            compared_count: 0,
        })
        .collect();
    let mut selected_rows = OverlapIndex::new(suite.matrix().column_count());
    let mut selected_sizes: Vec<u64> = Vec::new();
    let mut shared_counts = Vec::new();

    let mut prefix = Prefix::new(session);
    while !prefix.is_complete() && !remaining.is_empty() {
        // The random sample is moved to the end of `remaining`.
        let first_index = remaining.partial_shuffle(&mut rng, candidate_count).1.len();
        let has_choice = remaining.len() - first_index > 1;
        let mut best_index = first_index;
        let mut best_distance = 0;
        for (index, candidate) in remaining.iter_mut().enumerate().skip(first_index) {
            let size = u64::from(suite.count_covered(candidate.test));
            while has_choice
                && candidate.min_distance > best_distance
                && candidate.compared_count < selected_sizes.len()
            {
                let rows = candidate.compared_count..selected_sizes.len().min(candidate.compared_count + BATCH_SIZE);
                candidate.compared_count = rows.end;
                selected_rows.count_shared(suite.row(candidate.test).blocks(), rows.clone(), &mut shared_counts);
                for (shared_count, selected_size) in shared_counts.iter().zip(&selected_sizes[rows]) {
                    candidate.min_distance = candidate.min_distance.min(size + selected_size - 2 * shared_count);
                }
            }
            if candidate.min_distance > best_distance {
                best_index = index;
                best_distance = candidate.min_distance;
            }
        }

        let test = remaining.swap_remove(best_index).test;
        prefix.push(test);
        selected_rows.push(suite.row(test).blocks());
        selected_sizes.push(u64::from(suite.count_covered(test)));
    }
    prefix.into_order()
}

#[cfg(test)]
mod tests {
    use std::collections::BTreeSet;

    use priolab_model::Seed;
    use rand::RngExt;

    use crate::testing::SuiteFixture;

    /// Returns the number of tests in the order that are not the farthest of all remaining tests.
    fn count_suboptimal_choices(params: &str) -> usize {
        let mut rng = Seed::new(1).rng();
        let rows: Vec<Vec<usize>> = Vec::from_fn(280, |_| Vec::from_fn(12, |_| rng.random_range(0..70)));
        let row_slices: Vec<&[usize]> = rows.iter().map(Vec::as_slice).collect();
        let order = SuiteFixture::with_coverage(&row_slices).compute_order("art-f", params);
        let sets: Vec<BTreeSet<&usize>> = order.iter().map(|&test| rows[test as usize].iter().collect()).collect();

        let mut min_distances = vec![usize::MAX; sets.len()];
        let mut suboptimal_count = 0;
        for (position, selected) in sets.iter().enumerate() {
            if min_distances[position..]
                .iter()
                .any(|&distance| distance > min_distances[position])
            {
                suboptimal_count += 1;
            }
            for (min_distance, set) in min_distances.iter_mut().zip(&sets).skip(position) {
                *min_distance = set.symmetric_difference(selected).count().min(*min_distance);
            }
        }
        suboptimal_count
    }

    #[test]
    fn selects_farthest_test_when_all_are_candidates() {
        assert_eq!(count_suboptimal_choices("candidates = 280"), 0);
    }

    #[test]
    fn fast_code_ignores_distances() {
        assert!(count_suboptimal_choices("candidates = 280\nreading = 'fast-code'") > 200);
    }

    #[test]
    fn separates_similar_tests_and_orders_empty_test_last() {
        let fixture = SuiteFixture::with_coverage(&[&[0, 1, 2], &[0, 1, 3], &[4, 5, 6], &[4, 5, 7], &[]]);
        let order = fixture.compute_order("art-f", "");
        assert_ne!(order[0] / 2, order[1] / 2);
        assert_eq!(order[4], 4);
    }
}
