//! rAPFD and rAPFDc, as Chojnacki and Madeyski compute them: APFD and APFDc, min-max scaled so that a build's worst
//! order scores 0 and its best 100. A build in which all orders are equivalent has no score.

use super::metric::{METRIC_DEFAULTS, Metric, Outcome, Scope};

pub const RAPFD: Metric = Metric {
    name: "rapfd",
    title: "rAPFD",
    summary: "APFD from 0 for the build's worst order to 100 for its best",
    needs_whole_order: true,
    scope: Scope::FailingBuilds,
    score: &|outcome| compute_rectified_score(outcome, |position| (position as f64, 1.0), outcome.test_count as f64),
    ..METRIC_DEFAULTS
};

pub const RAPFDC: Metric = Metric {
    name: "rapfdc",
    title: "rAPFDc",
    summary: "APFDc from 0 for the build's worst order to 100 for its best",
    needs_times: true,
    score: &|outcome| {
        let get_span = |position| {
            (
                outcome.start_time(position) as f64,
                (outcome.ends[position] - outcome.start_time(position)) as f64,
            )
        };
        compute_rectified_score(outcome, get_span, outcome.total_time as f64)
    },
    ..RAPFD
};

/// Both metrics decrease linearly with the sum of the midpoints of the detecting tests. `get_span` maps a position to
/// that test's start and cost, and `total_cost` is the cost of all tests.
fn compute_rectified_score(outcome: &Outcome, get_span: impl Fn(usize) -> (f64, f64), total_cost: f64) -> Option<f64> {
    let compute_midpoint = |(start_time, cost): (f64, f64)| start_time + cost / 2.0;
    let sum_midpoints_from = |start_time: f64, costs: &[f64]| {
        let spans = costs.iter().scan(start_time, |end, &cost| {
            Some((std::mem::replace(end, *end + cost), cost))
        });
        spans
            .take(outcome.suite_target_count)
            .map(compute_midpoint)
            .sum::<f64>()
    };
    let mut costs: Vec<f64> = outcome
        .build?
        .failing_positions
        .iter()
        .map(|&position| get_span(position).1)
        .collect();
    costs.sort_by(f64::total_cmp);
    let best = sum_midpoints_from(0.0, &costs);
    costs.reverse();
    let worst = sum_midpoints_from(total_cost - costs.iter().sum::<f64>(), &costs);
    let actual: f64 = outcome
        .hits
        .iter()
        .map(|hit| compute_midpoint(get_span(hit.position)))
        .sum();
    (worst > best).then(|| 100.0 * ((worst - actual) / (worst - best)).clamp(0.0, 1.0))
}
