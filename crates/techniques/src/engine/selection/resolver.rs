//! Validates a technique's ranking and resolves it into the tests that run, applying the tie rule.

use fearless_simd::{Level, dispatch};
use priolab_model::{BitSet, BudgetLimit};

use super::simd::contains_nan;
use super::sort::Sorter;
use super::top_k::{TopKSelector, collect_members};
use super::unstable_sorts::{ExchangeSortTies, exchange_sort, selection_sort};
use crate::engine::scoring::first_detection::SelectedTests;
use crate::technique::check_priority_count;
use crate::technique::ties::Shuffle;
use crate::{Failure, Prefix, Ranking, Session, Suite, Ties};

/// Resolves the rankings of one suite. Its buffers are reused between sessions.
pub struct RankingResolver<'a> {
    pub suite: Suite<'a>,
    selector: TopKSelector,
    sorter: Sorter,
    exchange_ties: ExchangeSortTies,
    /// The latest order of the whole suite, for [`Ties::PreviousOrder`].
    previous_order: Vec<u32>,
    /// The result of a selection among `arranged_priorities`.
    selected_indices: BitSet,
    /// A scratch set with one bit per test, which is empty between calls.
    pub unscheduled: BitSet,
    /// The session's tests in tie order.
    arranged_tests: Vec<u32>,
    /// The priorities in tie order.
    arranged_priorities: Vec<f64>,
    /// The tests of the latest selection that run, in tie order.
    selected: Vec<u32>,
}

fn check_no_nan(priorities: &[f64]) -> Result<(), Failure> {
    if dispatch!(Level::new(), simd => contains_nan(simd, priorities)) {
        Err(Failure("a priority is not a number".to_owned()))
    } else {
        Ok(())
    }
}

impl<'a> RankingResolver<'a> {
    pub fn new(suite: Suite<'a>) -> Self {
        Self {
            suite,
            selector: TopKSelector::default(),
            sorter: Sorter::default(),
            exchange_ties: ExchangeSortTies::default(),
            previous_order: Vec::new(),
            selected_indices: BitSet::new(suite.len()),
            unscheduled: BitSet::new(suite.len()),
            arranged_tests: Vec::new(),
            arranged_priorities: Vec::new(),
            selected: Vec::new(),
        }
    }

    /// Returns the number of tests that run, if they can be selected without sorting.
    pub fn get_selection_size(&self, session: &Session) -> Option<usize> {
        let needs_sort = matches!(
            self.suite.ties,
            Ties::PreviousOrder | Ties::SelectionSort | Ties::AscendingSelectionSort
        );
        match session.budget_limit {
            BudgetLimit::Tests(count) if count > 0 && session.lists_whole_suite && !needs_sort => Some(count),
            _ => None,
        }
    }

    /// Overwrites `ran` with the `count` tests of highest priority. `shuffle` caches the session's random tie order.
    pub fn select_tests<'s>(
        &'s mut self,
        priorities: &'s [f64],
        session: &Session<'s>,
        count: usize,
        shuffle: Option<&'s Shuffle>,
        ran: &mut BitSet,
    ) -> Result<SelectedTests<'s>, Failure> {
        check_priority_count(priorities, self.suite.len())?;
        check_no_nan(priorities)?;
        let ties = self.suite.ties;
        let mut in_tie_order = session.tests;
        let mut exchange_ties = None;

        if ties.is_random() {
            let cached = match shuffle {
                Some(shuffle) if ties == Ties::Random => {
                    Some(shuffle.get_or_init(|| (self.suite.seed, self.suite.compute_tie_order(session))))
                }
                _ => None,
            };
            in_tie_order = match cached {
                Some((seed, tests)) if *seed == self.suite.seed => tests,
                _ => {
                    self.arranged_tests = self.suite.compute_tie_order(session);
                    &self.arranged_tests
                }
            };
            self.arranged_priorities.clear();
            self.arranged_priorities
                .extend(in_tie_order.iter().map(|&test| priorities[test as usize]));
            self.selector
                .select(&self.arranged_priorities, count, &mut self.selected_indices);
            collect_members(&self.selected_indices, count, &mut self.selected);

            // Map indices in tie order back to tests.
            ran.clear();
            for entry in &mut self.selected {
                *entry = in_tie_order[*entry as usize];
                ran.insert(*entry as usize);
            }
        } else if ties == Ties::SuiteOrder {
            self.selector.select(priorities, count, ran);
            collect_members(ran, count, &mut self.selected);
        } else {
            // An exchange sort: select all ties at the threshold, then drop those that the sort puts last.
            self.exchange_ties
                .reset(ties == Ties::AscendingExchangeSort, priorities.len());
            let threshold = self.selector.select_with_ties(priorities, count, ran);
            let excess_count = ran.count() - count;
            if excess_count > 0 {
                let class = self.exchange_ties.get_class_order(session.tests, priorities, threshold);
                for &test in &class[class.len() - excess_count..] {
                    ran.remove(test as usize);
                }
            }
            exchange_ties = Some(&mut self.exchange_ties);
            collect_members(ran, count, &mut self.selected);
        }

        Ok(SelectedTests {
            priorities,
            tests: if session.needs_whole_order {
                in_tie_order
            } else {
                &self.selected
            },
            exchange_ties,
        })
    }

    /// The tests selected by the latest call of [`RankingResolver::select_tests`].
    pub fn selected(&self) -> &[u32] {
        &self.selected
    }

    /// Returns at least as long a prefix of the order as the session requires.
    pub fn resolve_order(&mut self, ranking: Ranking, session: &Session) -> Result<Vec<u32>, Failure> {
        match ranking {
            Ranking::Priorities(priorities) => self.sort_by_priority(priorities, session),
            Ranking::Order(order) => self.complete_order(order, session),
        }
    }

    fn sort_by_priority(&mut self, priorities: &[f64], session: &Session) -> Result<Vec<u32>, Failure> {
        check_priority_count(priorities, self.suite.len())?;
        for range in session.test_ranges() {
            check_no_nan(&priorities[range])?;
        }
        match self.suite.ties {
            Ties::PreviousOrder => return Ok(self.resort_previous_order(priorities, session)),
            Ties::SuiteOrder | Ties::Random | Ties::LargestThenRandom => {}
            _ => return Ok(self.sort_with_unstable_ties(priorities, session)),
        }
        let mut tests = match session.budget_limit {
            BudgetLimit::Tests(count @ 1..) if !session.needs_whole_order => {
                self.select_top_tests(priorities, session, count)
            }
            _ => self.suite.compute_tie_order(session),
        };
        self.sorter.sort(&mut tests, priorities);
        Ok(tests)
    }

    /// Returns the `count` tests that run, in tie order. With times, also includes the next test, which determines the
    /// time-aware penalty.
    fn select_top_tests(&mut self, priorities: &[f64], session: &Session, count: usize) -> Vec<u32> {
        let count = session.tests.len().min(count + usize::from(session.times.is_some()));
        let mut selected = BitSet::new(session.tests.len());
        if session.lists_whole_suite && self.suite.ties == Ties::SuiteOrder {
            self.selector.select(priorities, count, &mut selected);
            return selected.iter().map(|test| test as u32).collect();
        }
        let tests = self.suite.compute_tie_order(session);
        let arranged_priorities: Vec<f64> = tests.iter().map(|&test| priorities[test as usize]).collect();
        self.selector.select(&arranged_priorities, count, &mut selected);
        selected.iter().map(|index| tests[index]).collect()
    }

    fn sort_with_unstable_ties(&mut self, priorities: &[f64], session: &Session) -> Vec<u32> {
        let listed: Vec<f64>;
        let values = if session.lists_whole_suite {
            priorities
        } else {
            listed = session.tests.iter().map(|&test| priorities[test as usize]).collect();
            &listed
        };
        let ties = self.suite.ties;
        let mut indices = Vec::with_capacity(values.len());
        match session.budget_limit {
            // An ascending selection sort displaces the top tests while it sorts the others, so it needs all tests.
            BudgetLimit::Tests(count @ 1..) if !session.needs_whole_order && ties != Ties::AscendingSelectionSort => {
                let count = values.len().min(count + usize::from(session.times.is_some()));
                let mut selected = BitSet::new(values.len());
                self.selector.select_with_ties(values, count, &mut selected);
                for index in selected.iter() {
                    indices.push(index as u32);
                }
            }
            _ => indices.extend(0..values.len() as u32),
        }
        self.sorter.sort_ascending_tests(&mut indices, values);
        let is_ascending = matches!(ties, Ties::AscendingSelectionSort | Ties::AscendingExchangeSort);
        if matches!(ties, Ties::SelectionSort | Ties::AscendingSelectionSort) {
            selection_sort(values, &mut indices, is_ascending);
        } else {
            exchange_sort(values, &mut indices, is_ascending);
        }
        for entry in &mut indices {
            *entry = session.tests[*entry as usize];
        }
        indices
    }

    fn resort_previous_order(&mut self, priorities: &[f64], session: &Session) -> Vec<u32> {
        if self.previous_order.is_empty() {
            self.previous_order.extend(0..self.suite.len() as u32);
        }
        self.sorter.sort(&mut self.previous_order, priorities);
        if session.lists_whole_suite {
            return self.previous_order.clone();
        }
        let listed = BitSet::from_tests(self.suite.len(), session.tests);
        self.previous_order
            .iter()
            .copied()
            .filter(|&test| listed.contains(test as usize))
            .collect()
    }

    /// Validates the required prefix of `order`, and appends omitted tests in suite order if it is too short.
    fn complete_order(&mut self, order: &[u32], session: &Session) -> Result<Vec<u32>, Failure> {
        let unscheduled = &mut self.unscheduled;
        if session.lists_whole_suite {
            unscheduled.words_mut().fill(u64::MAX);
        } else {
            unscheduled.insert_tests(session.tests);
        }
        let mut prefix = Prefix::new(session);
        for &test in order {
            if prefix.is_complete() {
                break;
            }
            if test as usize >= self.suite.len() || !unscheduled.take(test as usize) {
                unscheduled.clear();
                return Err(Failure(format!(
                    "the order names test {test} twice, or the session has no such test"
                )));
            }
            prefix.push(test);
        }
        prefix.fill(
            session
                .tests
                .iter()
                .copied()
                .filter(|&test| unscheduled.contains(test as usize)),
        );
        unscheduled.clear_within(session.tests);
        Ok(prefix.into_order())
    }
}
