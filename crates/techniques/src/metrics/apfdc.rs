//! APFDc (Elbaum et al. 2001): cost-cognizant APFD, weighted by test times and fault severities.

use super::metric::{METRIC_DEFAULTS, Metric};

pub const APFDC: Metric = Metric {
    name: "apfdc",
    title: "APFDc",
    summary: "APFD weighed by test times and fault severities, over the whole order",
    needs_whole_order: true,
    needs_times: true,
    score: &|outcome| {
        let areas = outcome
            .hits
            .iter()
            .map(|hit| hit.weight * outcome.time_from_midpoint(hit.position, outcome.total_time));
        let max_area = outcome.total_time as f64 * outcome.suite_target_weight;
        (outcome.reaches_all() && max_area > 0.0).then(|| 100.0 * (areas.sum::<f64>() / max_area).min(1.0))
    },
    ..METRIC_DEFAULTS
};

#[cfg(test)]
mod tests {
    use super::super::metric::{Hit, Outcome};
    use super::*;

    #[test]
    fn apfdc_weights_by_severity_and_test_time() {
        // Tests of 2, 6 and 2 s: (3·(10 − 1) + 1·(2 − 1)) / (10·4)
        let hits = [
            Hit {
                position: 0,
                count: 1,
                weight: 3.0,
            },
            Hit {
                position: 2,
                count: 1,
                weight: 1.0,
            },
        ];
        let outcome = Outcome {
            suite_target_weight: 4.0,
            ..Outcome::example(&hits, 2, 3, &[2, 8, 10])
        };
        assert_eq!((APFDC.score)(&outcome), Some(70.0));
    }
}
