//! The definition of a metric, and the session outcome from which it is computed.

use std::fmt;

use priolab_model::Nanos;

use crate::KnownFaults;

/// A function that scores a session, with its metadata.
pub struct Metric {
    /// The name in experiment files.
    pub name: &'static str,
    /// The axis label.
    pub title: &'static str,
    /// A one-line description.
    pub summary: &'static str,
    /// The kind of target whose first hits the metric scores.
    pub target: Target,
    /// The sessions on which the metric is defined.
    pub scope: Scope,
    /// Whether the score depends on the order beyond the budget.
    pub needs_whole_order: bool,
    /// Whether the metric requires test times.
    pub needs_times: bool,
    /// False for a cost, such as the time to the first failure.
    pub higher_is_better: bool,
    /// The lowest possible score, if there is one.
    pub min: Option<f64>,
    /// The highest possible score, if there is one.
    pub max: Option<f64>,
    /// The subjects on which the score of `optimal` is an upper bound.
    pub optimal_bound: OptimalBound,
    /// The number of decimal places in tables.
    pub digits: usize,
    /// Computes the score. Returns `None` if the metric is undefined for the session.
    pub score: &'static (dyn Fn(&Outcome) -> Option<f64> + Send + Sync),
    /// Whether the metric is user-defined. If so, it receives [`Outcome::details`], and stored scores are not reused.
    pub is_custom: bool,
}

impl Metric {
    /// Creates a metric of the faults that receives the whole order, and for which higher is better.
    ///
    /// A design refers to metrics for the life of the process, so `name` and `score` are never freed.
    pub fn custom(name: &str, score: impl Fn(&Outcome) -> Option<f64> + Send + Sync + 'static) -> Self {
        let name = &*name.to_owned().leak();
        Self {
            name,
            title: name,
            needs_whole_order: true,
            score: Box::leak(Box::new(score)),
            is_custom: true,
            ..METRIC_DEFAULTS
        }
    }
}

impl fmt::Debug for Metric {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str(self.name)
    }
}

/// Default field values for metric definitions: a percentage of faults, where higher is better.
pub(super) const METRIC_DEFAULTS: Metric = Metric {
    name: "",
    title: "",
    summary: "",
    target: Target::Faults,
    scope: Scope::Anywhere,
    needs_whole_order: false,
    needs_times: false,
    higher_is_better: true,
    min: Some(0.0),
    max: Some(100.0),
    optimal_bound: OptimalBound::OneFaultPerTest,
    digits: 2,
    score: &|_| None,
    is_custom: false,
};

/// The subjects on which the greedy order of `optimal` bounds a metric, unless a time budget truncates the order.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum OptimalBound {
    /// All subjects.
    Always,
    /// Subjects in which no test detects several faults, as in a CI history. Otherwise the optimum is NP-hard to find.
    OneFaultPerTest,
    /// None, because the metric rewards something other than detecting all faults early.
    Never,
}

/// The sessions that a metric can score.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Scope {
    /// All sessions of a suite, and the failing builds of a CI history.
    Anywhere,
    /// Only the failing builds of a CI history.
    FailingBuilds,
    /// All builds of a CI history.
    EveryBuild,
}

/// The kind of target whose first hits a metric scores.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Target {
    /// The faults that are present.
    Faults,
    /// The requirements of this coverage criterion.
    Coverage(&'static str),
}

/// Formats the target as a singular noun.
impl fmt::Display for Target {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        match self {
            Self::Faults => f.write_str("fault"),
            Self::Coverage(criterion) => write!(f, "{criterion} requirement"),
        }
    }
}

/// The targets that are first reached by the test at one position.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Hit {
    /// The zero-based position in the order.
    pub position: usize,
    /// The number of targets.
    pub count: usize,
    /// The sum of the targets' severities, or `count` if there are no severities.
    pub weight: f64,
}

/// The input of a metric: the result of one order in one session.
#[derive(Clone, Copy, Debug)]
pub struct Outcome<'a> {
    /// The size of the suite.
    pub test_count: usize,
    /// The number of tests that ran.
    pub run_count: usize,
    /// The hits, unsorted. Those beyond `run_count` are present only if a metric requires the whole order.
    pub hits: &'a [Hit],
    /// The number of targets that some test of the suite reaches.
    pub suite_target_count: usize,
    /// The total weight of the targets that the suite reaches.
    pub suite_target_weight: f64,
    /// The number of targets that some test of the pool reaches.
    pub pool_target_count: usize,
    /// The cumulative time at the end of each test. Empty if there are no times.
    pub ends: &'a [Nanos],
    /// The total time of the suite.
    pub total_time: Nanos,
    /// Present for a build of a CI history.
    pub build: Option<BuildOutcome<'a>>,
    /// Present for a [custom](Metric::custom) metric.
    pub details: Option<SessionDetails<'a>>,
}

/// The order and the faults from which an [`Outcome`] was derived.
#[derive(Clone, Copy, Debug)]
pub struct SessionDetails<'a> {
    /// The session's zero-based index.
    pub index: usize,
    /// The suite indices of the tests, in execution order.
    pub order: &'a [u32],
    /// Each test's index in the pool, which is its row in the fault matrix.
    pub pool_ids: &'a [u32],
    /// The faults that are present. On a CI history, each scored failing test is the fault of the same index.
    pub faults: KnownFaults<'a>,
}

/// The part of an outcome that exists only for a CI build.
#[derive(Clone, Copy, Debug)]
pub struct BuildOutcome<'a> {
    /// The positions of the failing tests, in ascending order.
    pub failing_positions: &'a [usize],
    /// The number of tests selected to run. Exceeds `run_count` if they took longer than estimated.
    pub selected_count: usize,
}

impl Outcome<'_> {
    pub(super) fn hits_within(&self, test_count: usize) -> impl Iterator<Item = &Hit> {
        self.hits.iter().filter(move |hit| hit.position < test_count)
    }

    pub(super) fn count_reached_within(&self, test_count: usize) -> usize {
        self.hits_within(test_count).map(|hit| hit.count).sum()
    }

    /// Whether the suite has at least one target and the order reaches all of them.
    pub(super) fn reaches_all(&self) -> bool {
        self.suite_target_count > 0 && self.count_reached_within(self.test_count) == self.suite_target_count
    }

    pub(super) fn start_time(&self, position: usize) -> Nanos {
        position.checked_sub(1).map_or(0, |previous| self.ends[previous])
    }

    /// Returns the time from the midpoint of the test at `position` to `end`.
    pub(super) fn time_from_midpoint(&self, position: usize, end: Nanos) -> f64 {
        (end - self.ends[position]) as f64 + (self.ends[position] - self.start_time(position)) as f64 / 2.0
    }
}

#[cfg(test)]
impl<'a> Outcome<'a> {
    /// Creates an outcome in which each target has weight 1 and the tests end at the times `ends`.
    pub(super) fn example(hits: &'a [Hit], target_count: usize, run_count: usize, ends: &'a [Nanos]) -> Self {
        let test_count = ends.len();
        let total_time = ends[test_count - 1];
        let suite_target_weight = target_count as f64;
        Self {
            test_count,
            run_count,
            hits,
            suite_target_count: target_count,
            suite_target_weight,
            pool_target_count: target_count,
            ends,
            total_time,
            build: None,
            details: None,
        }
    }
}

#[cfg(test)]
pub(super) fn create_hits(detections: &[(usize, usize)]) -> Vec<Hit> {
    detections
        .iter()
        .map(|&(position, count)| Hit {
            position,
            count,
            weight: count as f64,
        })
        .collect()
}
