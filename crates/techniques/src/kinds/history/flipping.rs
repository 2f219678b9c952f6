//! Flipping history: follows ROCKET until a test fails, then prefers the tests whose verdict most often flipped in the
//! same session as that of a test that has now failed.

use priolab_model::BitSet;

use super::rocket::{Rocket, Variant};
use crate::{Failure, Kind, Ranking, Recipe, Session, Step, Suite, Technique, Verdicts};

pub const KIND: Kind = Kind {
    name: "flipping",
    summary: "reorders within a build, by how often a test changed its verdict together with one that has just failed",
    source: "C2 of Ling, Agrawal and Menzies 2022",
    build: |params| {
        let variant = Variant::from_params(params)?;
        Ok(Recipe::new(move |suite| Box::new(Flipping::new(suite, variant)))
            .with_stateless_reordering()
            .mark_slow())
    },
};

struct Flipping<'a> {
    suite: Suite<'a>,
    variant: Variant,
    rocket: Rocket,
    /// Whether each test's latest run failed.
    verdicts: Vec<Option<bool>>,
    /// The tests whose verdict flipped, per session with a flip; and per test, the indices of those sessions.
    flipped_tests: Vec<Vec<u32>>,
    flip_sessions: Vec<Vec<u32>>,
    /// In this session: each test's maximum number of flips shared with a failed test, and the tests already visited.
    scores: Vec<u32>,
    visited: BitSet,
    /// Set at the first failure: the remaining tests with their tie-break positions, the best last.
    queue: Option<Vec<(u32, u32)>>,
    order: Vec<u32>,
    shared_flip_counts: Vec<u32>,
}

impl<'a> Flipping<'a> {
    fn new(suite: Suite<'a>, variant: Variant) -> Self {
        let test_count = suite.len();
        Self {
            suite,
            variant,
            rocket: Rocket::new(test_count, variant),
            verdicts: vec![None; test_count],
            flipped_tests: Vec::new(),
            flip_sessions: vec![Vec::new(); test_count],
            scores: vec![0; test_count],
            visited: BitSet::new(test_count),
            queue: None,
            order: Vec::new(),
            shared_flip_counts: vec![0; test_count],
        }
    }

    /// Raises each score to the number of flips shared with `failed_test`. Returns whether an unvisited test's score
    /// increased.
    fn raise_scores(&mut self, failed_test: usize) -> bool {
        let iterate_co_flipped_tests = || {
            self.flip_sessions[failed_test]
                .iter()
                .flat_map(|&session| &self.flipped_tests[session as usize])
        };
        for &test in iterate_co_flipped_tests() {
            self.shared_flip_counts[test as usize] += 1;
        }
        iterate_co_flipped_tests()
            .map(|&test| test as usize)
            .fold(false, |has_any_increased, test| {
                let shared_flip_count = std::mem::take(&mut self.shared_flip_counts[test]);
                let is_increased = shared_flip_count > self.scores[test] && !self.visited.contains(test);
                self.scores[test] = self.scores[test].max(shared_flip_count);
                has_any_increased | is_increased
            })
    }
}

impl Technique for Flipping<'_> {
    fn rank(&mut self, session: &Session) -> Result<Ranking<'_>, Failure> {
        for &test in session.tests.iter() {
            self.scores[test as usize] = 0;
        }
        self.visited.clear();
        self.queue = None;
        let priorities = self.rocket.compute_priorities(session);
        if self.variant == Variant::Described {
            return Ok(Ranking::Priorities(priorities));
        }

        // Ling et al.'s code breaks the ties of this initial order by column.
        self.order = session.tests.to_vec();
        self.order
            .sort_by(|&left, &right| priorities[right as usize].total_cmp(&priorities[left as usize]));
        Ok(Ranking::Order(&self.order))
    }

    fn skip_rank(&mut self, _: &Session) -> Result<(), Failure> {
        Ok(())
    }

    fn reorder(&mut self, session: &Session, step: Step) -> Result<Option<u32>, Failure> {
        self.visited.insert(step.test as usize);
        if step.failed == Some(true) && (self.raise_scores(step.test as usize) || self.queue.is_none()) {
            let queue = self
                .queue
                .get_or_insert_with(|| self.suite.compute_tie_order(session).into_iter().zip(0..).collect());
            queue.retain(|&(test, _)| !self.visited.contains(test as usize));
            queue.sort_by_key(|&(test, position)| (self.scores[test as usize], !position));
        }
        Ok(self.queue.as_mut().and_then(Vec::pop).map(|(test, _)| test))
    }

    fn observe(&mut self, session: &Session, verdicts: &Verdicts) -> Result<(), Failure> {
        let mut flipped_tests = Vec::new();
        for test in verdicts.iter_ran() {
            let has_failed = verdicts.failed.contains(test);
            if self.verdicts[test].replace(has_failed) == Some(!has_failed) {
                self.flip_sessions[test].push(self.flipped_tests.len() as u32);
                flipped_tests.push(test as u32);
            }
        }
        if !flipped_tests.is_empty() {
            self.flipped_tests.push(flipped_tests);
        }
        self.rocket.observe(session, verdicts)
    }
}
