//! Computes a session's scores from its order. Each scoring method appends one score to each metric's list.

use priolab_model::Nanos;

use super::first_detection::{FirstDetectionFinder, SelectedTests};
use super::targets::Targets;
use crate::Session;
use crate::engine::order::Order;
use crate::engine::prepared_suite::{FaultSchedule, PreparedSuite};
use crate::engine::sessions::sum_times;
use crate::metrics::{Hit, Metric, Outcome, SessionDetails, Target};

pub(in crate::engine) struct Scorer<'a> {
    metrics: &'a [&'static Metric],
    suite: &'a PreparedSuite<'a>,
    /// Whether a metric needs the sorted order, and not only the positions of the first detections.
    pub(in crate::engine) needs_order: bool,
    /// The total time of the session's tests.
    total_time: Nanos,
    hits: Vec<Hit>,
    finder: FirstDetectionFinder,
}

impl<'a> Scorer<'a> {
    pub(in crate::engine) fn new(metrics: &'a [&'static Metric], suite: &'a PreparedSuite<'a>) -> Self {
        let needs_order = metrics
            .iter()
            .any(|metric| metric.needs_times || metric.is_custom || metric.target != Target::Faults);
        let total_time = sum_times(&suite.all_tests, suite.times.as_deref());
        Self {
            metrics,
            suite,
            needs_order,
            total_time,
            hits: Vec::new(),
            finder: FirstDetectionFinder::default(),
        }
    }

    pub(in crate::engine) fn score_order(
        &mut self,
        session: &Session,
        faults: &Targets,
        order: &Order,
        scores: &mut [Vec<f64>],
    ) {
        let run_count = order.count_fitting(session);
        let scored_tests = if session.needs_whole_order {
            &order.tests
        } else {
            &order.tests[..run_count]
        };
        // A single order covers the same requirements on every version, so they are scored only once.
        let is_repeat = matches!(self.suite.fault_schedule, FaultSchedule::OneOrder(_)) && session.index > 0;
        let coverage = if is_repeat { &[][..] } else { &self.suite.coverage };
        let coverage = coverage.iter().map(|(target, requirements)| (*target, requirements));
        let details = SessionDetails {
            index: session.index,
            order: &order.tests,
            pool_ids: self.suite.pool_ids,
            faults: faults.known_faults(),
        };
        for (target, targets) in std::iter::once((Target::Faults, faults)).chain(coverage) {
            targets.find_hits(scored_tests, self.suite.pool_ids, &mut self.hits);
            let outcome = targets.create_outcome(&self.hits, session.tests.len(), run_count);
            self.append_scores(
                target,
                &Outcome {
                    ends: &order.end_times,
                    total_time: self.total_time,
                    details: Some(details),
                    ..outcome
                },
                scores,
            );
        }
    }

    /// Scores the order by descending priority. All selections passed to one scorer must have the same size.
    pub(in crate::engine) fn score_selection(
        &mut self,
        session: &Session,
        faults: &Targets,
        selection: SelectedTests,
        scores: &mut [Vec<f64>],
    ) {
        self.finder.find_hits(faults, selection, &mut self.hits);
        let outcome = faults.create_outcome(&self.hits, session.tests.len(), session.capacity() as usize);
        self.append_scores(Target::Faults, &outcome, scores);
    }

    fn append_scores(&self, target: Target, outcome: &Outcome, scores: &mut [Vec<f64>]) {
        // Once every fault is fixed, a session carries no information about the order, so no metric scores it.
        let is_scored = outcome.suite_target_count > 0
            || matches!(
                self.suite.fault_schedule,
                FaultSchedule::Sessions(_) | FaultSchedule::OneOrder(_)
            );
        for (metric, scores) in self
            .metrics
            .iter()
            .zip(scores)
            .filter(|(metric, _)| metric.target == target)
        {
            let score = if is_scored { (metric.score)(outcome) } else { None };
            scores.push(score.unwrap_or(f64::NAN));
        }
    }
}
