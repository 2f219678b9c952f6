//! Scores an externally produced order. This is the engine of `priolab score`.

use priolab_model::{BitSet, BudgetLimit, Matrix, Subject, Version};

use super::order::Order;
use super::prepared_suite::{FaultSchedule, PreparedPool, PreparedSuite};
use super::scoring::scorer::Scorer;
use crate::Session;
use crate::metrics::{Metric, Scope, Target};

/// The reason why a metric is undefined for an order. The first field of each variant is the metric's name.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
pub enum ScoreError {
    /// The subject has no matrix of the metric's targets.
    #[error("{0} needs the {1}s that each test reaches")]
    NeedsTargets(&'static str, Target),
    /// The metric needs a CI history.
    #[error("{0} is defined on the builds of a CI history; replay one with `priolab run`")]
    NeedsHistory(&'static str),
    /// The subject has no times.
    #[error("{0} needs the tests' times")]
    NeedsTimes(&'static str),
    /// The matrix of the metric's targets is empty.
    #[error("no test reaches any {1}, so {0} is not defined")]
    NoTargets(&'static str, Target),
    /// The listed tests miss targets. The last field is the quantifier, "a" or "every".
    #[error("{0} is not defined for an order that misses {2} {1}")]
    Missed(&'static str, Target, &'static str),
    /// The order contains a duplicate or unknown test.
    #[error("{0} is not defined: the order names test {1} twice, or the subject has no such test")]
    InvalidOrder(&'static str, u32),
}

/// Returns the score of each metric if exactly the `listed` tests run, in that order.
///
/// All faults of the subject are present. A coverage metric uses its criterion, or the subject's only one.
pub fn score_order(subject: &Subject, listed: &[u32], metrics: &[&'static Metric]) -> Vec<Result<f64, ScoreError>> {
    let all_tests: Vec<u32> = (0..subject.tests as u32).collect();
    let mut unlisted = BitSet::from_members(subject.tests, 0..subject.tests);
    if let Some(&test) = listed.iter().find(|&&test| !unlisted.take(test as usize)) {
        return metrics
            .iter()
            .map(|metric| Err(ScoreError::InvalidOrder(metric.name, test)))
            .collect();
    }
    let get_matrix = |target| {
        if metrics.iter().any(|metric| metric.target == target) {
            get_target_matrix(subject, target)
        } else {
            None
        }
    };
    let no_faults = Matrix::from_rows(0, all_tests.iter().map(|_| []));
    let faults = get_matrix(Target::Faults).unwrap_or(&no_faults);
    let times = subject.times.as_deref();
    let mut pool = PreparedPool::new(faults, subject.severities.as_deref(), times);
    for metric in metrics.iter().filter(|metric| metric.target != Target::Faults) {
        if let Some(matrix) = get_matrix(metric.target) {
            pool.add_coverage(metric.target, matrix);
        }
    }
    let version: Version = (0..faults.column_count() as u32).collect();
    let versions = [&version];
    let suite = PreparedSuite::new(&pool, &all_tests, FaultSchedule::OneOrder(&versions));

    let mut tests = listed.to_vec();
    tests.extend(unlisted.iter().map(|test| test as u32));
    let order = Order::new(tests, times);
    let computable_metrics: Vec<_> = metrics
        .iter()
        .copied()
        .filter(|metric| times.is_some() || !metric.needs_times)
        .collect();
    let mut scores = vec![Vec::new(); computable_metrics.len()];
    let session = Session::first(&all_tests, times, BudgetLimit::Tests(listed.len()));
    Scorer::new(&computable_metrics, &suite).score_order(&session, &suite.versions[0], &order, &mut scores);

    let get_result = |metric: &Metric| {
        let Metric {
            name, target, scope, ..
        } = *metric;
        if scope != Scope::Anywhere {
            return Err(ScoreError::NeedsHistory(name));
        }
        let matrix = get_matrix(target).ok_or(ScoreError::NeedsTargets(name, target))?;
        let index = computable_metrics
            .iter()
            .position(|metric| metric.name == name)
            .ok_or(ScoreError::NeedsTimes(name))?;
        if !reaches_any_target(matrix, &all_tests) {
            return Err(ScoreError::NoTargets(name, target));
        }
        let score = scores[index][0];
        if score.is_nan() {
            let quantifier = if reaches_any_target(matrix, listed) {
                "a"
            } else {
                "every"
            };
            return Err(ScoreError::Missed(name, target, quantifier));
        }
        Ok(score)
    };
    metrics.iter().copied().map(get_result).collect()
}

fn get_target_matrix(subject: &Subject, target: Target) -> Option<&Matrix> {
    match target {
        Target::Faults => subject.faults.as_ref(),
        Target::Coverage(criterion) => {
            subject
                .get_coverage(criterion)
                .or(subject.coverage.values().next().filter(|_| subject.coverage.len() == 1))
        }
    }
}

fn reaches_any_target(matrix: &Matrix, tests: &[u32]) -> bool {
    tests.iter().any(|&test| matrix.count_entries(test as usize) > 0)
}
