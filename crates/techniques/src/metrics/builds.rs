//! Metrics of test selection in CI: failing builds missed and time saved.

use super::metric::{METRIC_DEFAULTS, Metric, OptimalBound, Scope};

pub const MISSED: Metric = Metric {
    name: "missed",
    title: "Failing builds missed (%)",
    summary: "100 where no failing test runs within the budget, else 0; lower is better",
    higher_is_better: false,
    optimal_bound: OptimalBound::Always,
    score: &|outcome| {
        (outcome.suite_target_count > 0)
            .then(|| 100.0 * f64::from(outcome.count_reached_within(outcome.run_count) == 0))
    },
    ..METRIC_DEFAULTS
};

pub const TIME_SAVED: Metric = Metric {
    name: "time-saved",
    title: "Time saved (%)",
    summary: "percentage of a build's time, or of its tests where it has no times, that was not chosen to run",
    scope: Scope::EveryBuild,
    optimal_bound: OptimalBound::Never,
    score: &|outcome| {
        let selected_count = outcome.build?.selected_count;
        let fraction = match outcome.ends {
            [] => selected_count as f64 / outcome.test_count as f64,
            _ => outcome.start_time(selected_count) as f64 / outcome.total_time as f64,
        };
        Some(100.0 * (1.0 - fraction))
    },
    ..METRIC_DEFAULTS
};
