//! Wraps a technique so that a callback can read and modify the priorities of each session.
//!
//! `per_time` uses this to divide priorities by test times, and `explain` to record them.

use std::sync::Arc;

use crate::technique::check_priority_count;
use crate::{Failure, Ranking, Recipe, Session, SolutionQuality, Step, Technique, TrainingHistory, Verdicts};

/// Receives the wrapped technique, the session, and one priority per test of the suite, or `None` if the technique
/// returned an order. Only the priorities of the session's tests are current.
type PriorityMap = dyn Fn(&dyn Technique, &Session, Option<&mut [f64]>) -> Result<(), Failure> + Send + Sync;

impl Recipe {
    /// Calls `map` after each [`Technique::rank`], with the technique, the session and its priorities, which are `None`
    /// if the technique returned an order.
    #[must_use]
    pub fn map_priorities(
        self,
        map: impl Fn(&dyn Technique, &Session, Option<&mut [f64]>) -> Result<(), Failure> + Send + Sync + 'static,
    ) -> Self {
        let map: Arc<PriorityMap> = Arc::new(map);
        let start_inner = self.start;
        Self {
            start: Box::new(move |suite| {
                Box::new(MappedTechnique {
                    inner: start_inner(suite),
                    map: Arc::clone(&map),
                    priorities: vec![0.0; suite.len()],
                    order: Vec::new(),
                })
            }),
            ..self
        }
    }

    /// Divides each priority by the test's time, as [`Technique::divide_priority`] defines.
    #[must_use]
    pub(crate) fn divide_by_time(self) -> Self {
        self.timed(true).map_priorities(|technique, session, priorities| {
            let priorities = priorities.ok_or_else(|| Failure(PER_TIME_REQUIRES_PRIORITIES.to_owned()))?;
            if let Some(times) = session.times {
                for test in session.test_ranges().flatten() {
                    priorities[test] = technique.divide_priority(priorities[test], times[test].max(1) as f64);
                }
            }
            Ok(())
        })
    }
}

pub(super) const PER_TIME_REQUIRES_PRIORITIES: &str =
    "`per_time` requires priorities, but this technique returns an order; remove `per_time`";

struct MappedTechnique<'a> {
    inner: Box<dyn Technique + 'a>,
    map: Arc<PriorityMap>,
    priorities: Vec<f64>,
    order: Vec<u32>,
}

impl Technique for MappedTechnique<'_> {
    fn rank(&mut self, session: &Session) -> Result<Ranking<'_>, Failure> {
        match self.inner.rank(session)? {
            Ranking::Priorities(priorities) => {
                check_priority_count(priorities, self.priorities.len())?;
                for range in session.test_ranges() {
                    self.priorities[range.clone()].copy_from_slice(&priorities[range]);
                }
                (self.map)(&*self.inner, session, Some(&mut self.priorities))?;
                Ok(Ranking::Priorities(&self.priorities))
            }
            Ranking::Order(order) => {
                order.clone_into(&mut self.order);
                (self.map)(&*self.inner, session, None)?;
                Ok(Ranking::Order(&self.order))
            }
        }
    }

    fn skip_rank(&mut self, session: &Session) -> Result<(), Failure> {
        self.inner.skip_rank(session)
    }

    fn reorder(&mut self, session: &Session, step: Step) -> Result<Option<u32>, Failure> {
        self.inner.reorder(session, step)
    }

    fn train(&mut self, histories: &[TrainingHistory]) -> Result<(), Failure> {
        self.inner.train(histories)
    }

    fn observe(&mut self, session: &Session, verdicts: &Verdicts) -> Result<(), Failure> {
        self.inner.observe(session, verdicts)
    }

    fn proof(&self) -> Option<SolutionQuality> {
        self.inner.proof()
    }
}

#[cfg(test)]
mod tests {
    use crate::Registry;
    use crate::testing::SuiteFixture;

    #[test]
    fn per_time_divides_the_priorities_of_any_kind() {
        // After one session the priorities are 1, 1 and 0.5, and the times are 4, 1 and 1.
        let suite = SuiteFixture::with_size(3).with_times(&[4, 1, 1]);
        let failing: &[&[usize]] = &[&[0, 1], &[]];
        assert_eq!(suite.compute_orders("kp-failures", "", failing)[1], [0, 1, 2]);
        assert_eq!(
            suite.compute_orders("kp-failures", "per_time = true", failing)[1],
            [1, 2, 0]
        );
    }

    #[test]
    fn per_time_puts_the_faster_test_first_among_zero_and_negative_priorities() {
        let suite = SuiteFixture::with_size(3).with_times(&[3, 1, 2]);
        // `rocket` starts at 0, and is negative after a pass.
        assert_eq!(
            suite.compute_orders("rocket", "per_time = true", &[&[], &[]]),
            [[1, 2, 0], [1, 2, 0]]
        );
    }

    #[test]
    fn per_time_is_rejected_for_a_kind_that_returns_an_order() {
        let registry = Registry::built_in();
        let result = registry
            .find_kind("art")
            .unwrap()
            .configure("per_time = true".parse().unwrap());
        assert!(result.is_err_and(|error| error.to_string().contains("returns an order")));
    }
}
