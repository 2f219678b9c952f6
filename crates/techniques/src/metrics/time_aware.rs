//! The time-aware metrics of You et al. 2011, which penalise targets missed within the budget.

use priolab_model::STATEMENT;

use super::metric::{METRIC_DEFAULTS, Metric, OptimalBound, Outcome, Target};

pub const APFD_TA: Metric = Metric {
    name: "apfd-ta",
    title: "APFD (time-aware)",
    summary: "faults found over the time run, with a penalty for each one missed; can be negative",
    needs_times: true,
    min: None,
    optimal_bound: OptimalBound::Never,
    score: &compute_score,
    ..METRIC_DEFAULTS
};

pub const APSC_TA: Metric = Metric {
    name: "apsc-ta",
    title: "APSC (time-aware)",
    summary: "statements covered over the time run, with a penalty for each one missed; can be negative",
    target: Target::Coverage(STATEMENT),
    ..APFD_TA
};

fn compute_score(outcome: &Outcome) -> Option<f64> {
    let &Outcome {
        run_count,
        pool_target_count,
        ..
    } = outcome;
    if run_count == 0 || pool_target_count == 0 {
        return None;
    }
    let elapsed = outcome.start_time(run_count);
    let next_time = outcome
        .ends
        .get(run_count)
        .map_or(elapsed as f64 / run_count as f64, |end| (end - elapsed) as f64);
    let area: f64 = outcome
        .hits_within(run_count)
        .map(|hit| hit.count as f64 * outcome.time_from_midpoint(hit.position, elapsed))
        .sum();
    let penalty = (pool_target_count - outcome.count_reached_within(run_count)) as f64 * next_time / 2.0;
    Some(100.0 * (area - penalty) / pool_target_count as f64 / elapsed as f64)
}

#[cfg(test)]
mod tests {
    use super::super::metric::create_hits;
    use super::*;

    #[test]
    fn miss_penalty_is_half_the_time_of_first_excluded_test() {
        // Tests of 2, 6 and 4 s, of which two run: ((8 − 1) − 4/2) / 2 / 8
        assert_eq!(
            compute_score(&Outcome::example(&create_hits(&[(0, 1)]), 2, 2, &[2, 8, 12])),
            Some(31.25)
        );
        assert_eq!(compute_score(&Outcome::example(&[], 2, 1, &[2, 8, 12])), Some(-150.0));
    }

    #[test]
    fn miss_penalty_is_half_the_mean_time_if_all_tests_ran() {
        assert_eq!(
            compute_score(&Outcome::example(&create_hits(&[(0, 1)]), 2, 3, &[2, 8, 12])),
            Some(37.5)
        );
    }

    #[test]
    fn score_is_none_if_no_test_fits() {
        assert_eq!(compute_score(&Outcome::example(&[], 2, 0, &[2])), None);
    }
}
