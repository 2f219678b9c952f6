//! 2-optimal greedy: repeatedly selects the pair of tests that covers the most requirements not covered yet.

use std::cmp::Reverse;
use std::collections::BinaryHeap;

use multiversion::multiversion;
use priolab_model::{BitSet, Row};

use crate::algorithms::overlaps::OverlapIndex;
use crate::{CoverageNeed, Kind, OrderDependency, Prefix, Recipe, Session, Suite};

pub const KIND: Kind = Kind {
    name: "two-optimal",
    summary: "the pair of tests with the most additional coverage",
    source: "Li, Harman and Hierons 2007, reconstructed",
    build: |params| {
        let shortlist_size = params.count("shortlist", 5000, 2..=u32::MAX)?;
        let recipe = Recipe::ordering(OrderDependency::Constant, move |suite, session| {
            compute_order(suite, session, shortlist_size)
        });
        Ok(recipe.mark_slow().covering(CoverageNeed::Required(params.coverage()?)))
    },
};

/// Once one in `STALE_RATIO` bounds is found stale, recomputing all of them is faster than updating the heap.
const STALE_RATIO: usize = 64;

struct PairSearch<'a> {
    rows: Vec<Row<'a>>,
    uncovered: BitSet,
    /// Each test's last computed gain, an upper bound until the next reset, and its position in the tie-break order.
    queue: BinaryHeap<(u32, Reverse<usize>)>,
    /// The uncovered requirements of the first `shortlist_size` tests popped from the queue.
    partners: OverlapIndex,
    shortlist_size: usize,
}

fn compute_order(suite: &Suite, session: &Session, shortlist_size: usize) -> Vec<u32> {
    let mut tests = suite.compute_tie_order(session);
    tests.retain(|&test| !suite.row(test).is_empty());
    let mut search = PairSearch {
        rows: tests.iter().map(|&test| suite.row(test)).collect(),
        queue: BinaryHeap::new(),
        partners: OverlapIndex::new(suite.matrix().column_count()),
        uncovered: BitSet::new(suite.matrix().column_count()),
        shortlist_size,
    };
    let mut prefix = Prefix::new(session);
    let mut remaining = BitSet::from_members(tests.len(), 0..tests.len());
    // The first search after a reset is by far the slowest, so its next-best pairs are cached for later resets.
    let mut first_pairs = Vec::<[usize; 2]>::new().into_iter();
    while !prefix.is_complete() && prefix.tests().len() < tests.len() {
        let is_reset = search.uncovered.is_empty();
        if is_reset {
            for position in remaining.iter() {
                search.rows[position].add_to(&mut search.uncovered);
            }
            search.queue = remaining
                .iter()
                .map(|position| (suite.count_covered(tests[position]), Reverse(position)))
                .collect();
        }

        let pair = if is_reset {
            first_pairs.find(|pair| pair.iter().all(|&position| remaining.contains(position)))
        } else {
            None
        };
        let pair = pair.unwrap_or_else(|| {
            let mut pairs = find_best_pairs(&mut search, if is_reset { tests.len() } else { 1 }).into_iter();
            let best_pair = pairs.next().expect("some test covers what is uncovered");
            if is_reset {
                first_pairs = pairs;
            }
            best_pair
        });
        for position in pair {
            if search.rows[position].take_from(&mut search.uncovered) > 0 {
                remaining.remove(position);
                prefix.push(tests[position]);
            }
        }
    }
    prefix.into_order()
}

/// Returns the `pair_count` best pairs, best first, each with its better test first. A single test is a pair with
/// itself.
///
/// Tests are popped by descending gain and paired with those popped before. A pair's gain is at most the sum of its
/// tests' gains, which bounds both the tests popped and the partners of each.
#[multiversion(targets(
    "x86_64+avx512f+avx512vl+avx512vpopcntdq+bmi1+bmi2+popcnt",
    "x86_64+avx2+bmi1+bmi2+popcnt"
))]
fn find_best_pairs(search: &mut PairSearch, pair_count: usize) -> Vec<[usize; 2]> {
    let PairSearch {
        rows,
        uncovered,
        queue,
        partners,
        shortlist_size,
    } = search;
    let uncovered_count = uncovered.count() as u32;
    let mut stale_count = 0;
    let mut popped_entries = Vec::new();
    let mut partner_gains = Vec::new();
    let mut shared_counts = Vec::new();
    // The joint gain and the two indices into `popped_entries` (the later first) of each pair, worst pair on top.
    let mut best_pairs: BinaryHeap<(Reverse<u32>, usize, usize)> = BinaryHeap::new();
    // The joint gain that another pair must exceed.
    let mut gain_threshold: u32 = 0;
    partners.clear();
    while let Some(&(bound, Reverse(position))) = queue.peek()
        && popped_entries
            .first()
            .is_none_or(|&(max_gain, _)| max_gain + bound > gain_threshold && gain_threshold < uncovered_count)
    {
        queue.pop();
        let gain = rows[position].count_in(uncovered);
        if gain < bound {
            if gain > 0 {
                queue.push((gain, Reverse(position)));
            }
            stale_count += 1;
            if stale_count > queue.len() / STALE_RATIO {
                // Visit the rows in index order, for sequential memory access.
                let positions = BitSet::from_members(rows.len(), queue.drain().map(|(_, Reverse(position))| position));
                let mut updated_entries = std::mem::take(queue).into_vec();
                for position in positions.iter() {
                    let gain = rows[position].count_in(uncovered);
                    if gain > 0 {
                        updated_entries.push((gain, Reverse(position)));
                    }
                }
                *queue = updated_entries.into();
            }
            continue;
        }
        if popped_entries.len() < *shortlist_size && 2 * gain > gain_threshold {
            partners.push(intersect_blocks(rows[position], uncovered));
            partner_gains.push(gain);
        }

        let partner_count = partner_gains.partition_point(|&partner_gain| gain + partner_gain > gain_threshold);
        partners.count_shared(
            intersect_blocks(rows[position], uncovered),
            0..partner_count,
            &mut shared_counts,
        );
        let iterate_joint_gains = || {
            partner_gains
                .iter()
                .zip(&shared_counts)
                .map(|(&partner_gain, &shared_count)| gain + partner_gain - shared_count as u32)
        };
        // Most tests form no better pair, which one vectorized pass detects.
        let search_count = if iterate_joint_gains().fold(0, u32::max) > gain_threshold {
            partner_count
        } else {
            0
        };
        for (partner, joint_gain) in iterate_joint_gains().enumerate().take(search_count) {
            if joint_gain > gain_threshold {
                best_pairs.push((Reverse(joint_gain), popped_entries.len(), partner));
                if best_pairs.len() > pair_count {
                    best_pairs.pop();
                }
                gain_threshold = match best_pairs.peek() {
                    Some(&(Reverse(worst_gain), ..)) if best_pairs.len() == pair_count => worst_gain,
                    _ => 0,
                };
            }
        }
        popped_entries.push((gain, Reverse(position)));
    }

    let pairs = best_pairs
        .into_sorted_vec()
        .iter()
        .map(|&(_, later, earlier)| [earlier, later].map(|index| popped_entries[index].1.0))
        .collect();
    queue.extend(popped_entries);
    pairs
}

#[inline(always)]
fn intersect_blocks(row: Row, set: &BitSet) -> impl Iterator<Item = (usize, u64)> {
    row.blocks()
        .map(|(index, word)| (index, word & set.words()[index]))
        .filter(|&(_, word)| word != 0)
}

#[cfg(test)]
mod tests {
    use priolab_model::Seed;
    use proptest::prelude::{any, proptest};
    use proptest::sample::select;
    use rand::RngExt;

    use crate::kinds::build_proptest_config;
    use crate::testing::SuiteFixture;

    #[test]
    fn selects_pair_that_greedy_misses_then_resets_coverage() {
        let example = SuiteFixture::with_coverage(&[&[], &[1, 2, 3, 4], &[0, 1, 2], &[3, 4, 5], &[1]]);
        assert_eq!(example.compute_order("additional", "")[..2], [1, 2]);
        assert_eq!(example.compute_order("two-optimal", ""), [2, 3, 1, 4, 0]);
    }

    proptest! {
        #![proptest_config(build_proptest_config(100))]

        #[test]
        fn each_pair_has_maximum_gain(seed in any::<u64>(), density in select(&[0.03, 0.2, 0.7][..])) {
            check_pairs_against_brute_force(seed, density);
        }
    }

    fn check_pairs_against_brute_force(seed: u64, density: f64) {
        let mut rng = Seed::new(seed).rng();
        let mut generate_row = |_| (0..100).filter(|_| rng.random_bool(density)).chain([100]).collect();
        let rows: Vec<Vec<usize>> = (0..40).map(&mut generate_row).collect();
        let order = SuiteFixture::with_coverage(&rows.iter().map(Vec::as_slice).collect::<Vec<_>>())
            .compute_order("two-optimal", "");
        let words: Vec<u128> = order
            .iter()
            .map(|&test| rows[test as usize].iter().map(|index| 1 << index).sum())
            .collect();
        let mut remaining = &words[..];
        let mut uncovered = 0;
        while !remaining.is_empty() {
            if uncovered == 0 {
                uncovered = remaining.iter().fold(0, |union_mask, word| union_mask | word);
            }
            let compute_gain = |word: u128| (word & uncovered).count_ones();
            let max_gain = remaining
                .iter()
                .flat_map(|left| remaining.iter().map(move |right| compute_gain(left | right)))
                .max()
                .unwrap();
            let selected_count = if remaining.iter().any(|&word| compute_gain(word) == max_gain) {
                1
            } else {
                2
            };
            let joint_coverage = remaining[..selected_count]
                .iter()
                .fold(0, |union_mask, word| union_mask | word);
            assert_eq!(compute_gain(joint_coverage), max_gain);
            assert!(compute_gain(remaining[0]) >= compute_gain(remaining[selected_count - 1]));
            remaining = &remaining[selected_count..];
            uncovered &= !joint_coverage;
        }
    }
}
