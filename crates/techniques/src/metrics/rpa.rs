//! Rank percentile average (Bertolino et al. 2020): the similarity of an order to the ideal one, which sorts by verdict
//! (failing first) and then by ascending time. It also scores builds without failures.

use super::metric::{METRIC_DEFAULTS, Metric, Outcome, Scope};

pub const RPA: Metric = Metric {
    name: "rpa",
    title: "RPA",
    summary: "closeness to the order with failing and then quick tests first, on every build",
    needs_whole_order: true,
    needs_times: true,
    scope: Scope::EveryBuild,
    score: &|outcome| {
        let test_count = outcome.test_count as f64;
        Some(100.0 * sum_weighted_ranks(outcome)?.0 / (test_count * test_count * (test_count + 1.0) / 2.0))
    },
    ..METRIC_DEFAULTS
};

pub const NRPA: Metric = Metric {
    name: "nrpa",
    title: "NRPA",
    summary: "RPA as a percentage of the best order's",
    score: &|outcome| sum_weighted_ranks(outcome).map(|(actual, best)| 100.0 * actual / best),
    ..RPA
};

/// Sums each test's ideal rank times the number of prefixes that contain it, for the actual and for the ideal order. Of
/// k tests, the best has rank k and the worst rank 1. Tests with equal verdict and time get their mean rank.
fn sum_weighted_ranks(outcome: &Outcome) -> Option<(f64, f64)> {
    let failing = outcome.build?.failing_positions;
    let get_sort_key = |position| {
        (
            (
                failing.binary_search(&position).is_err(),
                outcome.ends[position] - outcome.start_time(position),
            ),
            position,
        )
    };
    let mut ideal: Vec<_> = (0..outcome.test_count).map(get_sort_key).collect();
    ideal.sort_unstable();
    let mut actual = 0.0;
    let mut best = 0.0;
    let mut remaining_count = outcome.test_count as f64;
    for tied in ideal.chunk_by(|a, b| a.0 == b.0) {
        let tie_count = tied.len() as f64;
        let mean_rank = remaining_count - (tied.len() - 1) as f64 / 2.0;
        actual += mean_rank
            * tied
                .iter()
                .map(|&(_, position)| (outcome.test_count - position) as f64)
                .sum::<f64>();
        best += tie_count * mean_rank * mean_rank;
        remaining_count -= tie_count;
    }
    Some((actual, best))
}
