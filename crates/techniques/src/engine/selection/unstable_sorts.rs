//! Reproduces the tie order of selection sort and exchange sort, which are unstable, in less than quadratic time.
//!
//! Both functions start from a stable sort and only permute each tie class: a maximal run of equal priorities.

use std::ops::Range;

use fearless_simd::prelude::*;
use fearless_simd::{Level, dispatch};
use multiversion::multiversion;
use priolab_model::BitSet;

use super::simd::compute_mask;

/// Permutes the tie classes of `sorted` as selection sort does, which swaps the first maximum of the unsorted part into
/// each position.
///
/// `sorted` holds indices into `values`, by descending value and then by index. If `is_ascending` is set it must hold
/// all indices, and the result is the reverse of an ascending sort. Otherwise a prefix of whole classes suffices.
pub fn selection_sort(values: &[f64], sorted: &mut [u32], is_ascending: bool) {
    // Members of a class do not displace each other, so they are picked in the order of their current positions.
    let mut item_at: Vec<u32> = (0..values.len() as u32).collect();
    let mut position = item_at.clone();
    let mut sorted_len = 0;
    if is_ascending {
        sorted.reverse();
    }
    for class in sorted.chunk_by_mut(|&a, &b| values[a as usize] == values[b as usize]) {
        class.sort_unstable_by_key(|&item| position[item as usize]);
        for &item in &*class {
            let displaced = item_at[sorted_len];
            let vacated = position[item as usize];
            item_at[vacated as usize] = displaced;
            position[displaced as usize] = vacated;
            sorted_len += 1;
        }
    }
    if is_ascending {
        sorted.reverse();
    }
}

/// Like [`selection_sort`], for exchange sort, which compares each position with every later one and swaps whenever the
/// later item outranks it. A prefix of whole classes suffices in either direction.
#[multiversion(targets("x86_64+avx2+bmi1+bmi2+popcnt"))]
pub fn exchange_sort(values: &[f64], sorted: &mut [u32], is_ascending: bool) {
    let mut higher = RankedSet::new(values.len() + 1);
    let mut queue = RotatingQueue::default();
    for class in sorted.chunk_by_mut(|&a, &b| values[a as usize] == values[b as usize]) {
        if class.len() > 1 {
            let count_outranking_at = |class_index: usize, position: usize| {
                count_outranking(is_ascending, position, higher.count_below(position), class_index)
            };
            for (class_index, &position) in class.iter().enumerate() {
                queue.enqueue(position, count_outranking_at(class_index, position as usize));
            }
            let order = queue.finish(count_outranking_at(class.len(), values.len()), is_ascending);
            class.copy_from_slice(&queue.items[order]);
            queue.clear();
        }
        for &position in &*class {
            higher.insert(position as usize);
        }
    }
}

/// Counts the items before `position` that outrank a class, from the numbers of higher and equal ones among them.
#[inline(always)]
fn count_outranking(is_ascending: bool, position: usize, higher_count: usize, equal_count: usize) -> usize {
    if is_ascending {
        position - higher_count - equal_count
    } else {
        higher_count
    }
}

/// Lazily computes and caches the order that [`exchange_sort`] gives to individual tie classes.
#[derive(Default)]
pub struct ExchangeSortTies {
    is_ascending: bool,
    test_count: usize,
    queue: RotatingQueue,
    /// The value of each computed class, and its range in `queue.items`.
    cached_classes: Vec<(f64, Range<usize>)>,
}

impl ExchangeSortTies {
    /// Clears the cache for a new sort of `test_count` tests.
    pub fn reset(&mut self, is_ascending: bool, test_count: usize) {
        self.test_count = test_count;
        self.cached_classes.clear();
        self.queue.clear();
        self.is_ascending = is_ascending;
    }

    /// Returns the tests whose priority is `value`, in sorted order.
    ///
    /// `tests` must be ascending, and include all tests with at least that priority. `values` are their priorities.
    pub fn get_class_order(&mut self, tests: &[u32], values: &[f64], value: f64) -> &[u32] {
        let order = match self
            .cached_classes
            .iter()
            .find(|(class_value, _)| *class_value == value)
        {
            Some((_, range)) => range.clone(),
            None => {
                let range = dispatch!(Level::new(), simd => self.compute_class_order(simd, tests, values, value));
                self.cached_classes.push((value, range.clone()));
                range
            }
        };
        &self.queue.items[order]
    }

    #[inline(always)]
    fn compute_class_order<S: Simd>(&mut self, simd: S, tests: &[u32], values: &[f64], value: f64) -> Range<usize> {
        let mut higher_count = 0;
        let mut member_count = 0;
        for word_index in 0..values.len().div_ceil(64) {
            let members = compute_mask(simd, values, word_index, |vector| vector.simd_eq(value));
            let higher = compute_mask(simd, values, word_index, |vector| vector.simd_gt(value));
            for index in BitSet::members_of_word(word_index, members) {
                let test = tests[index];
                let higher_before = higher_count + (higher & ((1 << (index % 64)) - 1)).count_ones() as usize;
                let outranking_count = count_outranking(self.is_ascending, test as usize, higher_before, member_count);
                self.queue.enqueue(test, outranking_count);
                member_count += 1;
            }
            higher_count += higher.count_ones() as usize;
        }
        let outranking_count = count_outranking(self.is_ascending, self.test_count, higher_count, member_count);
        self.queue.finish(outranking_count, self.is_ascending)
    }
}

/// Simulates one tie class under exchange sort. Scanning the input from the front, each member is enqueued, and each
/// item that outranks the class rotates the queue by one.
#[derive(Default)]
struct RotatingQueue {
    /// Finished classes, followed from index `head` by the queue.
    items: Vec<u32>,
    head: usize,
    /// The number of outranking items scanned so far.
    scanned_outranking_count: usize,
}

impl RotatingQueue {
    fn clear(&mut self) {
        self.items.clear();
        self.head = 0;
    }

    #[inline(always)]
    fn rotate(&mut self, outranking_count: usize) {
        let rotation_count = outranking_count - std::mem::replace(&mut self.scanned_outranking_count, outranking_count);
        let length = self.items.len() - self.head;
        let rotation_count = rotation_count as u32 % length.max(1) as u32;
        self.items
            .extend_from_within(self.head..self.head + rotation_count as usize);
        self.head += rotation_count as usize;
    }

    /// Enqueues a member that is preceded by `outranking_count` items that outrank it.
    #[inline(always)]
    fn enqueue(&mut self, position: u32, outranking_count: usize) {
        self.rotate(outranking_count);
        self.items.push(position);
    }

    /// Finishes a class with `outranking_count` outranking items in total, and returns its range in `items`.
    #[inline(always)]
    fn finish(&mut self, outranking_count: usize, is_ascending: bool) -> Range<usize> {
        self.rotate(outranking_count);
        let order = std::mem::replace(&mut self.head, self.items.len())..self.items.len();
        if is_ascending {
            self.items[order.clone()].reverse();
        }
        self.scanned_outranking_count = 0;
        order
    }
}

/// A bit set with rank queries. Each element pairs a 64-bit word with a node of a Fenwick tree over the words'
/// population counts.
struct RankedSet(Vec<(u64, usize)>);

impl RankedSet {
    fn new(len: usize) -> Self {
        Self(vec![(0, 0); len.div_ceil(64)])
    }

    #[inline(always)]
    fn insert(&mut self, member: usize) {
        self.0[member / 64].0 |= 1 << (member % 64);
        let mut node = member / 64 + 1;
        while let Some((_, count)) = self.0.get_mut(node) {
            *count += 1;
            node += 1 << node.trailing_zeros();
        }
    }

    #[inline(always)]
    fn count_below(&self, bound: usize) -> usize {
        let mut node = bound / 64;
        let mut count = (self.0[node].0 & ((1 << (bound % 64)) - 1)).count_ones() as usize;
        while node > 0 {
            count += self.0[node].1;
            node &= node - 1;
        }
        count
    }
}

#[cfg(test)]
mod tests {
    use priolab_model::{BudgetLimit, Seed};
    use rand::RngExt;

    use crate::engine::Prioritizer;
    use crate::{Failure, Ranking, Recipe, Session, Suite, Technique, Ties};

    struct FixedPriorities(Vec<f64>);

    impl Technique for FixedPriorities {
        fn rank(&mut self, _: &Session) -> Result<Ranking<'_>, Failure> {
            Ok(Ranking::Priorities(&self.0))
        }
    }

    fn sort_quadratically(
        mut tests: Vec<u32>,
        priorities: &[f64],
        is_exchange_sort: bool,
        is_ascending: bool,
    ) -> Vec<u32> {
        let get_key = |test: u32| priorities[test as usize] * if is_ascending { -1.0 } else { 1.0 };
        for position in 0..tests.len() {
            let mut best = position;
            for later in position + 1..tests.len() {
                if get_key(tests[later]) > get_key(tests[best]) {
                    if is_exchange_sort {
                        tests.swap(position, later)
                    } else {
                        best = later
                    }
                }
            }
            tests.swap(position, best);
        }
        if is_ascending {
            tests.reverse();
        }
        tests
    }

    #[test]
    fn tie_order_matches_quadratic_sort_for_any_budget() {
        let rules = [
            (Ties::SelectionSort, false, false),
            (Ties::ExchangeSort, true, false),
            (Ties::AscendingSelectionSort, false, true),
            (Ties::AscendingExchangeSort, true, true),
        ];
        let mut rng = Seed::new(9).rng();
        for case in 0..600 {
            let test_count = rng.random_range(1..[9, 200][case % 2]);
            let distinct_count = [1, 2, 5, 30, 1000][case % 5];
            let priorities: Vec<f64> = (0..test_count)
                .map(|_| f64::from(rng.random_range(0..distinct_count)) / [4.0, 3.0][case / 30 % 2])
                .collect();
            let all_tests: Vec<u32> = (0..test_count).collect();
            let lists_all = case % 3 > 0;
            let tests: Vec<u32> = all_tests
                .iter()
                .copied()
                .filter(|&test| lists_all || test % 3 != 1)
                .collect();
            let count = rng.random_range(1..=tests.len());
            let session = Session {
                lists_whole_suite: lists_all,
                ..Session::first(&tests, None, BudgetLimit::Tests(count))
            };
            let fixed_priorities = priorities.clone();
            let recipe = Recipe::new(move |_| Box::new(FixedPriorities(fixed_priorities.clone())));
            for (ties, is_exchange_sort, is_ascending) in rules {
                let suite = Suite {
                    subject: "",
                    index: 0,
                    pool_ids: &all_tests,
                    coverage: None,
                    texts: None,
                    ties,
                    seed: Seed::new(1),
                };
                let order = Prioritizer::new(&recipe, suite).compute_order(&session).unwrap().tests;
                let expected = sort_quadratically(tests.clone(), &priorities, is_exchange_sort, is_ascending);
                assert_eq!(order[..count], expected[..count], "case {case}, {ties:?}");
            }
        }
    }
}
