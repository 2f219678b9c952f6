//! Configured techniques: a factory for instances, and the requirements and guarantees that the engine relies on.

use std::path::PathBuf;

use crate::{Failure, PlugIn, Ranking, Session, SolutionQuality, Suite, Technique, Ties, Verdicts};

type Factory = dyn for<'a> Fn(Suite<'a>) -> Box<dyn Technique + 'a> + Send + Sync;

/// A configured technique. The defaults are safe for any technique that needs neither coverage nor times.
pub struct Recipe {
    pub(super) start: Box<Factory>,
    /// Whether the technique is known to return an order and never priorities.
    pub(crate) returns_order: bool,
    /// The coverage that the technique requests.
    pub coverage: CoverageNeed,
    /// Whether the technique requires test times.
    pub needs_times: bool,
    /// Whether the technique requires the tests' texts.
    pub needs_texts: bool,
    /// The inputs on which the technique's order depends.
    pub order_dependency: OrderDependency,
    /// Whether the technique reorders within a session, as verdicts arrive.
    pub reorders: bool,
    /// Whether [`Technique::reorder`] has no effect beyond the session, so that the engine may stop calling it early.
    pub(crate) is_reorder_stateless: bool,
    /// The fault data that the technique receives in addition to verdicts.
    pub fault_access: FaultAccess,
    /// A tie rule that overrides the experiment's.
    pub ties: Option<Ties>,
    /// Whether the technique was defined to match published values, as for the fitted and inferred variants.
    pub fitted: bool,
    /// The names of the subjects on which the technique's constants were tuned. Reports label its scores on them.
    pub tuned_on: Vec<&'static str>,
    /// A description that replaces the kind's summary, if the parameters change the technique's behavior.
    pub summary: Option<&'static str>,
    /// The files that determine the technique's orders, such as a script. A change invalidates stored scores.
    pub sources: Vec<PathBuf>,
    /// The code outside priolab that determines the technique's orders. Empty for a built-in technique.
    ///
    /// A recipe that wraps others must list their plug-ins and their [`Recipe::sources`] too.
    pub plug_ins: Vec<PlugIn>,
    /// Whether ranking takes much longer than a sort of the tests, so that a run needs small partitions.
    pub is_slow: bool,
    /// Whether the technique's orders depend on [`Suite::seed`] other than through the tie rule.
    pub is_randomized: bool,
}

/// The coverage that a technique requests.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub enum CoverageNeed {
    /// The technique uses no coverage.
    #[default]
    None,
    /// These criteria are used if the subject has coverage. An empty list means the subject's default criterion.
    Optional(Vec<String>),
    /// Like `Optional`, but a subject without coverage is an error.
    Required(Vec<String>),
}

/// The inputs on which a technique's order depends, which determine when the engine reuses an order.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum OrderDependency {
    /// One order is valid for every session and budget of a suite.
    Constant,
    /// One order is valid for every session with the same budget.
    Budget,
    /// Each session has its own order, independent of the budget and the verdicts.
    Session,
    /// The orders depend only on which tests ran, so suites of equal size share them.
    Runs,
    /// The orders may depend on any input of the technique.
    #[default]
    Verdicts,
}

/// The fault data that a technique receives, which a real tester would not have.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum FaultAccess {
    /// Only verdicts.
    #[default]
    None,
    /// The number of faults that each executed test detected.
    FaultCounts,
    /// The faults of the upcoming session.
    Faults,
}

impl Recipe {
    /// Creates a recipe whose `start` function makes a new instance for each suite and budget.
    pub fn new(start: impl for<'a> Fn(Suite<'a>) -> Box<dyn Technique + 'a> + Send + Sync + 'static) -> Self {
        Self {
            start: Box::new(start),
            returns_order: false,
            coverage: CoverageNeed::None,
            needs_times: false,
            needs_texts: false,
            order_dependency: OrderDependency::default(),
            reorders: false,
            is_reorder_stateless: false,
            fault_access: FaultAccess::None,
            ties: None,
            fitted: false,
            tuned_on: Vec::new(),
            summary: None,
            sources: Vec::new(),
            plug_ins: Vec::new(),
            is_slow: false,
            is_randomized: false,
        }
    }

    /// Creates a recipe for a stateless technique, from the function that orders a session.
    pub fn ordering(
        order_dependency: OrderDependency,
        order: impl Fn(&Suite, &Session) -> Vec<u32> + Clone + Send + Sync + 'static,
    ) -> Self {
        Self::from_solver(move |suite, session| (order(suite, session), None)).varying(order_dependency)
    }

    /// Like [`Recipe::ordering`], for a function that also reports the quality of its solution.
    pub(crate) fn from_solver(solve: impl Fn(&Suite, &Session) -> SolvedOrder + Clone + Send + Sync + 'static) -> Self {
        let recipe = Self::new(move |suite| {
            Box::new(StatelessTechnique {
                suite,
                solve: solve.clone(),
                order: Vec::new(),
                quality: None,
            })
        });
        Self {
            returns_order: true,
            ..recipe
        }
    }

    /// Creates a recipe for a technique whose only state is one priority per test. All start at `initial`, and `update`
    /// modifies them after each session.
    pub(crate) fn from_update(
        initial: f64,
        update: impl Fn(&mut [f64], &Session, &Verdicts) + Copy + Send + Sync + 'static,
    ) -> Self {
        Self::from_initializer_and_update(move |suite| vec![initial; suite.len()], update)
    }

    /// Like `from_update`, with a function that computes the initial priorities.
    pub(crate) fn from_initializer_and_update(
        initial: impl Fn(&Suite) -> Vec<f64> + Send + Sync + 'static,
        update: impl Fn(&mut [f64], &Session, &Verdicts) + Copy + Send + Sync + 'static,
    ) -> Self {
        Self::new(move |suite| {
            Box::new(PriorityTechnique {
                priorities: initial(&suite),
                update,
            })
        })
    }

    /// Declares what the order depends on. An incorrect declaration gives wrong scores.
    #[must_use]
    pub fn varying(self, order_dependency: OrderDependency) -> Self {
        Self {
            order_dependency,
            ..self
        }
    }

    /// Requests a call of [`Technique::reorder`] after each test.
    #[must_use]
    pub fn reordering(self) -> Self {
        Self { reorders: true, ..self }
    }

    /// Like [`Recipe::reordering`], for a technique whose `reorder` has no effect beyond the session.
    pub(crate) fn with_stateless_reordering(self) -> Self {
        Self {
            is_reorder_stateless: true,
            ..self.reordering()
        }
    }

    /// Sets [`Recipe::is_slow`].
    pub(crate) fn mark_slow(self) -> Self {
        Self { is_slow: true, ..self }
    }

    /// Sets [`Recipe::is_randomized`].
    pub(crate) fn mark_randomized(self) -> Self {
        Self {
            is_randomized: true,
            ..self
        }
    }

    /// Requests coverage.
    #[must_use]
    pub fn covering(self, coverage: CoverageNeed) -> Self {
        Self { coverage, ..self }
    }

    /// Requests test times if `needs_times` is set.
    #[must_use]
    pub fn timed(self, needs_times: bool) -> Self {
        Self { needs_times, ..self }
    }

    /// Requests the tests' texts if `needs_texts` is set.
    #[must_use]
    pub fn with_texts(self, needs_texts: bool) -> Self {
        Self { needs_texts, ..self }
    }

    /// Sets the files that determine the technique's orders.
    #[must_use]
    pub fn with_sources(self, sources: Vec<PathBuf>) -> Self {
        Self { sources, ..self }
    }

    /// Creates an instance of the technique for `suite`.
    pub fn start<'a>(&self, suite: Suite<'a>) -> Box<dyn Technique + 'a> {
        (self.start)(suite)
    }
}

/// An order, with the quality of the solution if it comes from an integer program.
type SolvedOrder = (Vec<u32>, Option<SolutionQuality>);

/// Adapts a function that orders a session to [`Technique`].
struct StatelessTechnique<'a, F> {
    suite: Suite<'a>,
    solve: F,
    order: Vec<u32>,
    quality: Option<SolutionQuality>,
}

impl<F: Fn(&Suite, &Session) -> SolvedOrder> Technique for StatelessTechnique<'_, F> {
    fn rank(&mut self, session: &Session) -> Result<Ranking<'_>, Failure> {
        (self.order, self.quality) = (self.solve)(&self.suite, session);
        Ok(Ranking::Order(&self.order))
    }

    fn proof(&self) -> Option<SolutionQuality> {
        self.quality
    }
}

/// Adapts a function that updates priorities to [`Technique`].
struct PriorityTechnique<F> {
    priorities: Vec<f64>,
    update: F,
}

impl<F: Fn(&mut [f64], &Session, &Verdicts)> Technique for PriorityTechnique<F> {
    fn rank(&mut self, _: &Session) -> Result<Ranking<'_>, Failure> {
        Ok(Ranking::Priorities(&self.priorities))
    }

    fn observe(&mut self, session: &Session, verdicts: &Verdicts) -> Result<(), Failure> {
        (self.update)(&mut self.priorities, session, verdicts);
        Ok(())
    }
}
