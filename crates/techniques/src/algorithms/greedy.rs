//! Total and additional greedy ordering by coverage, shared by all techniques that need them. A test's utility is the
//! number of requirements that it covers, divided by its cost.

mod candidate;
mod counters;
mod eager;
mod lazy;

use priolab_model::{BitSet, Matrix, Nanos};

use self::candidate::RankedCandidate;
use self::eager::EagerSearch;
use self::lazy::LazySearch;

/// When additional greedy resets the covered set and starts a new round.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum ResetRule {
    /// When no remaining test covers a new requirement.
    NoGain,
    /// Only when all requirements that the suite covers are covered.
    SuiteCovered,
    Never,
}

/// The tests to order, with their coverage and costs.
#[derive(Clone, Copy)]
pub struct Candidates<'a> {
    pub matrix: &'a Matrix,
    pub pool_ids: &'a [u32],
    /// Tests of the suite, in tie-breaking order.
    pub tests: &'a [u32],
    /// If present, a test's cost is its time. Otherwise it is 1.
    pub times: Option<&'a [Nanos]>,
}

impl<'a> Candidates<'a> {
    fn get_pool_row(&self, test: u32) -> usize {
        self.pool_ids[test as usize] as usize
    }

    fn get_cost(&self, test: u32) -> f64 {
        self.times.map_or(1.0, |times| times[test as usize] as f64)
    }

    fn compute_total_utility(&self, test: u32) -> f64 {
        f64::from(self.matrix.count_entries(self.get_pool_row(test))) / self.get_cost(test)
    }

    /// Returns the tests by descending total utility.
    pub fn order_by_total(&self) -> Vec<u32> {
        let mut keyed: Vec<_> = self
            .tests
            .iter()
            .map(|&test| (!self.compute_total_utility(test).to_bits(), test))
            .collect();
        keyed.sort_by_key(|&(key, _)| key);
        keyed.into_iter().map(|(_, test)| test).collect()
    }

    /// Returns an iterator that repeatedly yields the test with the highest utility over the uncovered requirements. It
    /// is lazy, so a prefix is cheap.
    pub fn order_by_additional(&self, reset: ResetRule) -> AdditionalGreedy<'a> {
        let mut requirements = BitSet::new(self.matrix.column_count());
        for &test in self.tests {
            self.matrix.row(self.get_pool_row(test)).add_to(&mut requirements);
        }
        self.order_by_additional_within(requirements, reset)
    }

    /// Like `order_by_additional`, but counts only the columns in `requirements`.
    pub fn order_by_additional_within(&self, requirements: BitSet, reset: ResetRule) -> AdditionalGreedy<'a> {
        let create_entry = |(&test, rank)| {
            let row = self.get_pool_row(test);
            (
                RankedCandidate {
                    rank,
                    row: row as u32,
                    cost: self.get_cost(test),
                },
                self.matrix.row(row),
                self.compute_total_utility(test),
            )
        };
        let lazy = LazySearch::new(self.tests.iter().zip(0..).map(create_entry));
        let is_large = reset != ResetRule::Never && self.tests.len() >= MIN_EAGER_TESTS && !requirements.is_empty();
        let search = if is_large
            && EagerSearch::is_cheaper(self.tests.len(), requirements.count(), lazy.count_remaining_words())
        {
            Search::Eager(Box::new(EagerSearch::new(
                self.matrix,
                lazy.list_remaining(),
                &requirements,
            )))
        } else {
            Search::Lazy(lazy)
        };
        AdditionalGreedy {
            candidates: *self,
            search,
            uncovered: requirements.clone(),
            requirements,
            reset,
            remaining_count: self.tests.len(),
            round_selection_count: 0,
        }
    }
}

/// The number of rounds after which an [`EagerSearch`] has amortized its construction.
const MIN_EAGER_ROUNDS: usize = 8;
/// The minimum test count of a dense matrix at which building an [`EagerSearch`] costs at most one lazy round.
const MIN_EAGER_TESTS: usize = 2048;

/// The strategy that finds the next test. `Lazy` and `Eager` give identical results.
enum Search<'a> {
    Lazy(LazySearch<'a>),
    Eager(Box<EagerSearch<'a>>),
    /// No test can gain coverage again, so the rest follow in tie order.
    TieOrder(std::vec::IntoIter<RankedCandidate>),
}
impl Search<'_> {
    fn from_tie_order(mut candidates: Vec<RankedCandidate>) -> Self {
        candidates.sort_unstable_by_key(|candidate| candidate.rank);
        Self::TieOrder(candidates.into_iter())
    }
}

/// The iterator of additional greedy. A round lasts until no test covers a new requirement.
pub struct AdditionalGreedy<'a> {
    candidates: Candidates<'a>,
    search: Search<'a>,
    /// The requirements to cover in this round.
    requirements: BitSet,
    uncovered: BitSet,
    reset: ResetRule,
    remaining_count: usize,
    round_selection_count: usize,
}

impl AdditionalGreedy<'_> {
    fn take_best(&mut self) -> Option<RankedCandidate> {
        match &mut self.search {
            Search::TieOrder(entries) => entries.next(),
            _ if self.uncovered.is_empty() => None,
            Search::Lazy(lazy) => lazy.take_best(&self.uncovered),
            Search::Eager(eager) => eager.take_best(&self.uncovered),
        }
    }

    /// Starts a new round if `reset` allows it and the current round selected a test.
    fn end_round(&mut self) {
        let should_restart = match self.reset {
            ResetRule::NoGain => self.round_selection_count > 0,
            ResetRule::SuiteCovered => self.round_selection_count > 0 && self.uncovered.is_empty(),
            ResetRule::Never => false,
        };
        // No remaining test covers what this round left uncovered, so later rounds ignore those requirements.
        self.requirements.subtract(&self.uncovered);
        self.uncovered.clone_from(&self.requirements);
        let has_many_rounds =
            self.remaining_count >= MIN_EAGER_ROUNDS * std::mem::take(&mut self.round_selection_count);
        match &mut self.search {
            Search::Lazy(lazy) if !should_restart => self.search = Search::from_tie_order(lazy.list_remaining()),
            Search::Eager(eager) if !should_restart => self.search = Search::from_tie_order(eager.list_remaining()),
            Search::Lazy(lazy)
                if has_many_rounds
                    && EagerSearch::is_cheaper(
                        self.remaining_count,
                        self.requirements.count(),
                        lazy.count_remaining_words(),
                    ) =>
            {
                self.search = Search::Eager(Box::new(EagerSearch::new(
                    self.candidates.matrix,
                    lazy.list_remaining(),
                    &self.requirements,
                )));
            }
            Search::Lazy(lazy) => lazy.start_round(),
            Search::Eager(eager) => eager.start_round(),
            Search::TieOrder(_) => {}
        }
    }
}

impl Iterator for AdditionalGreedy<'_> {
    type Item = u32;

    fn next(&mut self) -> Option<u32> {
        while self.remaining_count > 0 {
            if let Some(RankedCandidate { rank, row, .. }) = self.take_best() {
                self.candidates
                    .matrix
                    .row(row as usize)
                    .remove_from(&mut self.uncovered);
                self.remaining_count -= 1;
                self.round_selection_count += 1;
                return Some(self.candidates.tests[rank as usize]);
            }
            self.end_round();
        }
        None
    }
}

#[cfg(test)]
mod tests {
    use std::collections::BTreeSet;

    use priolab_model::Seed;
    use proptest::prelude::{ProptestConfig, Strategy, prop, prop_assert_eq, proptest};
    use proptest::test_runner::RngSeed;
    use rand::RngExt;

    use super::*;

    fn order_naively(rows: &[BTreeSet<usize>], times: &[Nanos], reset: ResetRule) -> Vec<u32> {
        let all_requirements: BTreeSet<usize> = rows.iter().flatten().copied().collect();
        let mut remaining: Vec<usize> = (0..rows.len()).collect();
        let mut order = Vec::new();
        let mut covered = BTreeSet::new();
        while !remaining.is_empty() {
            let is_exhausted = remaining.iter().all(|&test| rows[test].is_subset(&covered));
            if reset == ResetRule::NoGain && is_exhausted
                || reset == ResetRule::SuiteCovered && covered == all_requirements
            {
                covered.clear();
            }
            let compute_utility = |test: usize| rows[test].difference(&covered).count() as f64 / times[test] as f64;
            let best = (0..remaining.len()).fold(0, |best, index| {
                if compute_utility(remaining[index]) > compute_utility(remaining[best]) {
                    index
                } else {
                    best
                }
            });
            covered.extend(&rows[remaining[best]]);
            order.push(remaining.remove(best) as u32);
        }
        order
    }

    /// Generates each test's covered requirements and time, at varied densities and with equal or varied times.
    fn generate_tests() -> impl Strategy<Value = Vec<(BTreeSet<usize>, Nanos)>> {
        let densities = prop::sample::select(vec![0.01, 0.1, 0.6]);
        let max_times = prop::sample::select(vec![1u64, 5]);
        (1..150usize, densities, max_times).prop_flat_map(|(column_count, density, max_time)| {
            let row = prop::collection::vec(prop::bool::weighted(density), column_count)
                .prop_map(|flags| (0..flags.len()).filter(|&column| flags[column]).collect());
            prop::collection::vec((row, 1..=max_time), 1..90)
        })
    }

    proptest! {
        #![proptest_config(ProptestConfig {
            cases: 150,
            rng_seed: RngSeed::Fixed(7),
            failure_persistence: None,
            ..ProptestConfig::default()
        })]

        #[test]
        fn additional_greedy_matches_naive_loop_for_every_reset_rule(tests in generate_tests()) {
            let (rows, times): (Vec<_>, Vec<_>) = tests.into_iter().unzip();
            let matrix = Matrix::from_rows(0, rows.clone());
            let ids: Vec<u32> = (0..rows.len() as u32).collect();
            let candidates = Candidates { matrix: &matrix, pool_ids: &ids, tests: &ids, times: Some(&times) };
            for reset in [ResetRule::NoGain, ResetRule::SuiteCovered, ResetRule::Never] {
                let order: Vec<u32> = candidates.order_by_additional(reset).collect();
                prop_assert_eq!(order, order_naively(&rows, &times, reset), "{:?}", reset);
            }
        }
    }

    #[test]
    fn eager_search_is_used_on_large_dense_suites_and_matches_naive_loop() {
        let mut rng = Seed::new(8).rng();
        let columns = [
            (0.9, 1),
            (0.5, 3),
            (0.3, 7),
            (0.2, 2),
            (0.1, 1),
            (0.02, 5),
            (0.03, 1),
            (0.05, 6),
        ];
        for (test_count, max_time, reset) in [
            (2100, 1, ResetRule::NoGain),
            (1100, 500, ResetRule::NoGain),
            (1100, 3, ResetRule::SuiteCovered),
        ] {
            let mut generate_row = |_| {
                let covered_groups = columns
                    .iter()
                    .enumerate()
                    .filter(|(_, (density, _))| rng.random_bool(*density));
                covered_groups
                    .flat_map(|(index, (_, duplicate_count))| 20 * index..20 * index + duplicate_count)
                    .collect()
            };
            let rows: Vec<BTreeSet<usize>> = (0..test_count).map(&mut generate_row).collect();
            let times: Vec<Nanos> = rows.iter().map(|_| rng.random_range(1..=max_time)).collect();
            let matrix = Matrix::from_rows(0, rows.clone());
            let ids: Vec<u32> = (0..test_count).collect();
            let candidates = Candidates {
                matrix: &matrix,
                pool_ids: &ids,
                tests: &ids,
                times: Some(&times),
            };
            let mut greedy = candidates.order_by_additional(reset);
            let mut order: Vec<u32> = greedy.by_ref().take(20).collect();
            assert!(matches!(greedy.search, Search::Eager(_)));
            order.extend(greedy);
            assert_eq!(order, order_naively(&rows, &times, reset));
        }
    }
}
