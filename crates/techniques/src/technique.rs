//! The [`Technique`] trait, with the types of its inputs and outputs.
//!
//! A test is identified by its zero-based index in the suite.

pub(crate) mod ci_context;
pub(crate) mod coverage;
pub(crate) mod prefix;
pub(crate) mod ties;

use std::cmp::Reverse;
use std::ops::Range;

use priolab_model::{BitSet, BudgetLimit, Matrix, Nanos, Row, Seed};
use rand::seq::SliceRandom;

use crate::{Coverage, FinishedBuild, TestNames, Ties, TrainingHistory, UpcomingBuild};

/// A prioritization technique running on one suite. It ranks the tests before each session, and afterwards observes the
/// verdicts of only those tests that ran.
pub trait Technique {
    /// Ranks the session's tests.
    fn rank(&mut self, session: &Session) -> Result<Ranking<'_>, Failure>;

    /// Called instead of [`Technique::rank`] for a past build whose order is not needed. If `rank` has no side effects,
    /// override this to do nothing.
    fn skip_rank(&mut self, session: &Session) -> Result<(), Failure> {
        self.rank(session).map(drop)
    }

    /// Returns the test to run after `step`, or `None` for the next test of the ranking. Called only if the recipe is
    /// [`reordering`](crate::Recipe::reordering).
    fn reorder(&mut self, _session: &Session, _step: Step) -> Result<Option<u32>, Failure> {
        Ok(None)
    }

    /// Called once with the training subjects: before a suite's first session, or on a CI history after the warm-up,
    /// with its finished builds last.
    fn train(&mut self, _histories: &[TrainingHistory]) -> Result<(), Failure> {
        Ok(())
    }

    /// Receives the verdicts of a finished session.
    fn observe(&mut self, _session: &Session, _verdicts: &Verdicts) -> Result<(), Failure> {
        Ok(())
    }

    /// Returns the priority that `per_time` gives to a test of `priority` and `time`, in nanoseconds. Among equal
    /// priorities the faster test must come first, so a priority that is not positive is multiplied instead.
    fn divide_priority(&self, priority: f64, time: f64) -> f64 {
        divide_by_time(priority, time)
    }

    /// For a technique that solves an integer program, returns the optimality gap of the solution for its latest
    /// order.
    fn proof(&self) -> Option<SolutionQuality> {
        None
    }
}

/// The result of [`Technique::rank`].
#[derive(Clone, Copy, Debug)]
pub enum Ranking<'a> {
    /// One priority per test of the suite. The highest runs first, and the tie rule orders equal priorities.
    Priorities(&'a [f64]),
    /// Tests of the session in execution order. Omitted tests follow in suite order. Use [`Prefix`](crate::Prefix) to
    /// stop once the order is long enough.
    Order(&'a [u32]),
}

/// The default of [`Technique::divide_priority`].
pub(crate) fn divide_by_time(priority: f64, time: f64) -> f64 {
    if priority > 0.0 {
        priority / time
    } else {
        priority.min(-f64::MIN_POSITIVE) * time
    }
}

/// Fails unless there is one priority for each of the suite's `test_count` tests.
pub(crate) fn check_priority_count(priorities: &[f64], test_count: usize) -> Result<(), Failure> {
    if priorities.len() == test_count {
        return Ok(());
    }
    Err(Failure(format!(
        "expected {test_count} priorities, one per test, found {}",
        priorities.len()
    )))
}

/// The result of one scheduled test within a session.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Step {
    /// The test's index.
    pub test: u32,
    /// Whether the test failed. `None` if it did not fit the budget.
    pub failed: Option<bool>,
}

/// An error of a technique, as a message.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("{0}")]
pub struct Failure(pub String);

/// The quality of an integer program's solution.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct SolutionQuality {
    /// The relative gap between the solution and the best upper bound. 0 means proven optimal.
    pub gap: f64,
}

/// The data that a technique receives about a suite before its first session.
#[derive(Clone, Copy)]
pub struct Suite<'a> {
    /// The subject's name.
    pub subject: &'a str,
    /// The suite's zero-based index in its plan. On a CI history, the index of the repetition.
    pub index: usize,
    /// Each test's index in the subject's pool, which is its row in the coverage matrix.
    pub pool_ids: &'a [u32],
    /// Present whenever the recipe requires it.
    pub coverage: Option<&'a Coverage<'a>>,
    /// The text of each test of the pool. Present if the recipe requires it; read it with [`Suite::get_text`].
    pub texts: Option<&'a [String]>,
    /// The tie rule, which [`Suite::compute_tie_order`] applies.
    pub ties: Ties,
    /// The root seed of this suite's random draws. Derive a stream with [`Seed::named`].
    pub seed: Seed,
}

impl<'a> Suite<'a> {
    /// The number of tests.
    pub fn len(&self) -> usize {
        self.pool_ids.len()
    }

    /// Whether the suite has no tests.
    pub fn is_empty(&self) -> bool {
        self.pool_ids.is_empty()
    }

    /// The pool's coverage matrix.
    ///
    /// # Panics
    /// If the recipe did not require coverage and the subject has none.
    pub fn matrix(&self) -> &'a Matrix {
        self.coverage.expect("the recipe requires coverage").matrix()
    }

    /// The requirements that a test covers. Panics as [`Suite::matrix`] does.
    #[inline]
    pub fn row(&self, test: u32) -> Row<'a> {
        self.matrix().row(self.pool_ids[test as usize] as usize)
    }

    /// The number of requirements that `test` covers. Panics as [`Suite::matrix`] does.
    #[inline]
    pub fn count_covered(&self, test: u32) -> u32 {
        self.matrix().count_entries(self.pool_ids[test as usize] as usize)
    }

    /// Returns the text of `test`, such as its source code or its command line.
    ///
    /// # Panics
    /// If the recipe did not require texts.
    #[inline]
    pub fn get_text(&self, test: u32) -> &'a str {
        &self.texts.expect("the recipe requires texts")[self.pool_ids[test as usize] as usize]
    }

    /// Returns the session's tests in tie-breaking order: of two tests with equal priority, the earlier runs first.
    pub fn compute_tie_order(&self, session: &Session) -> Vec<u32> {
        let mut tests = session.tests.to_vec();
        if self.ties.is_random() {
            tests.shuffle(&mut self.seed.named("ties").numbered(session.index).rng());
        }
        if self.ties == Ties::LargestThenRandom && self.coverage.is_some() {
            tests.sort_by_key(|&test| Reverse(self.count_covered(test)));
        }
        tests
    }

    /// Returns the fraction of requirements that each test covers, or 1 for every test if there is no coverage.
    pub fn compute_coverage_fractions(&self) -> Vec<f64> {
        self.pool_ids
            .iter()
            .map(|&id| self.coverage.map_or(1.0, |coverage| coverage.fraction(id)))
            .collect()
    }
}

/// The data that a technique receives about a session before it starts.
#[derive(Clone, Copy)]
pub struct Session<'a> {
    /// The number of preceding sessions, which is this session's zero-based index.
    pub index: usize,
    /// The tests to order: the whole suite, or those that one build of a CI history lists.
    pub tests: &'a [u32],
    /// Whether `tests` is the whole suite in suite order.
    pub lists_whole_suite: bool,
    /// The time of each test of the suite. Present under a time budget and whenever the recipe requires it.
    /// For a CI build these are estimates from earlier builds.
    pub times: Option<&'a [Nanos]>,
    /// The budget limit of this session.
    pub budget_limit: BudgetLimit,
    /// Whether the order is also needed beyond the budget limit.
    pub needs_whole_order: bool,
    /// Whether a test that exceeds the remaining budget is skipped, so that later tests may still run.
    pub skips_oversized: bool,
    /// Present only for a recipe with [`FaultAccess::Faults`](crate::FaultAccess::Faults).
    pub known_faults: Option<KnownFaults<'a>>,
    /// The tests' names.
    pub test_names: TestNames<'a>,
    /// Present for a build of a CI history.
    pub build: Option<UpcomingBuild<'a>>,
}

impl<'a> Session<'a> {
    /// Creates the first session of a suite. `tests` must list the whole suite.
    pub fn first(tests: &'a [u32], times: Option<&'a [Nanos]>, budget_limit: BudgetLimit) -> Self {
        Self {
            index: 0,
            tests,
            lists_whole_suite: true,
            times,
            budget_limit,
            needs_whole_order: false,
            skips_oversized: false,
            known_faults: None,
            test_names: TestNames::default(),
            build: None,
        }
    }

    /// Returns the session's tests as index ranges, so that a loop over a whole suite can be vectorised.
    #[inline(always)]
    pub fn test_ranges(&self) -> impl Iterator<Item = Range<usize>> {
        let (range_count, width) = if self.lists_whole_suite {
            (self.tests.len().min(1), self.tests.len())
        } else {
            (self.tests.len(), 1)
        };
        self.tests[..range_count]
            .iter()
            .map(move |&test| test as usize..test as usize + width)
    }

    /// The budget that `test` consumes: its time under a time budget, otherwise 1.
    #[inline]
    pub fn cost(&self, test: u32) -> u64 {
        match (self.budget_limit, self.times) {
            (BudgetLimit::Time(_), Some(times)) => times[test as usize],
            _ => 1,
        }
    }

    /// The budget limit, in the unit of [`Session::cost`].
    #[inline]
    pub fn capacity(&self) -> u64 {
        match self.budget_limit {
            BudgetLimit::Tests(tests) => tests as u64,
            BudgetLimit::Time(time) => time,
        }
    }
}

/// The faults of the upcoming session. Only oracle techniques such as `optimal` receive them.
#[derive(Clone, Copy, Debug)]
pub struct KnownFaults<'a> {
    /// The fault matrix: one row per test of the pool, one column per fault.
    pub matrix: &'a Matrix,
    /// The faults that are present and that the suite detects.
    pub faults: &'a BitSet,
    /// The tests that will fail.
    pub failing: &'a BitSet,
}

/// The verdicts of a finished session.
#[derive(Clone, Copy)]
pub struct Verdicts<'a> {
    /// The tests that ran.
    pub ran: &'a BitSet,
    /// The tests that ran and failed.
    pub failed: &'a BitSet,
    /// Present for a build of a CI history.
    pub build: Option<FinishedBuild<'a>>,
    /// The members of `ran` as a list, if the engine has one. It is ascending for a CI build, and otherwise unsorted.
    pub(crate) ran_list: Option<&'a [u32]>,
    /// Present only for a recipe with [`FaultAccess::FaultCounts`](crate::FaultAccess::FaultCounts).
    pub(crate) fault_counts: Option<&'a dyn Fn(usize) -> u32>,
}

impl<'a> Verdicts<'a> {
    /// Creates verdicts in which each failure counts as one fault.
    pub fn new(ran: &'a BitSet, failed: &'a BitSet) -> Self {
        Self {
            ran,
            failed,
            build: None,
            ran_list: None,
            fault_counts: None,
        }
    }

    /// Calls `visit` for each test that ran, in unspecified order.
    #[inline(always)]
    pub(crate) fn for_each_run(&self, mut visit: impl FnMut(usize)) {
        for &test in self.ran_list.unwrap_or_default() {
            visit(test as usize);
        }
        let words = if self.ran_list.is_some() { &[] } else { self.ran.words() };
        for (index, &word) in words.iter().enumerate() {
            for test in BitSet::members_of_word(index, word) {
                visit(test);
            }
        }
    }

    /// Iterates over `ran` in ascending order. For a CI build, the time is independent of the pool's size.
    #[inline]
    pub(crate) fn iter_ran(&self) -> impl Iterator<Item = usize> + use<'a> {
        self.iter_subset(self.ran)
    }

    /// Like [`Verdicts::iter_ran`], for `failed`.
    #[inline]
    pub(crate) fn iter_failed(&self) -> impl Iterator<Item = usize> + use<'a> {
        self.iter_subset(self.failed)
    }

    /// Iterates over a subset of `ran`, by filtering the ascending list if there is one.
    #[inline]
    fn iter_subset(&self, subset: &'a BitSet) -> impl Iterator<Item = usize> + use<'a> {
        let (listed, words) = match (self.build, self.ran_list) {
            (Some(_), Some(listed)) => (listed, &[][..]),
            _ => (&[][..], subset.words()),
        };
        let from_list = listed
            .iter()
            .map(|&test| test as usize)
            .filter(|&test| subset.contains(test));
        let from_words = words
            .iter()
            .enumerate()
            .flat_map(|(index, &word)| BitSet::members_of_word(index, word));
        from_list.chain(from_words)
    }

    /// Returns the number of faults that `test` detected. A failure counts as one fault unless the recipe has access to
    /// fault counts.
    #[inline]
    pub fn count_detected_faults(&self, test: usize) -> u32 {
        match self.fault_counts {
            Some(count_faults) if self.failed.contains(test) => count_faults(test),
            _ => u32::from(self.failed.contains(test)),
        }
    }
}
