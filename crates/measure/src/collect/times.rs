//! Estimates each test's time from several rounds of runs, and corrects for temporary changes in the machine's speed.

use std::time::Duration;

/// The number of runs on each side of a run from which the machine's speed at that moment is estimated.
const WINDOW_RADIUS: usize = 4;

/// The maximum time of a corrected test. A longer test may sleep, or span a change in the machine's speed.
const MAX_CORRECTED_SECONDS: f64 = 0.01;

/// The ratio of the standard deviation to the median absolute deviation of a normal distribution.
const MAD_SCALE_FACTOR: f64 = 1.4826;

/// The index and time of each test, in execution order.
pub type Round = Vec<(usize, Duration)>;

pub struct Times {
    /// For each test, the seconds of each run, corrected to the machine's typical speed.
    samples: Vec<Vec<f64>>,
}

impl Times {
    pub fn from_rounds(test_count: usize, rounds: &[Round]) -> Self {
        let mut samples = vec![Vec::new(); test_count];
        for &(test, time) in rounds.iter().flatten() {
            samples[test].push(time.as_secs_f64());
        }
        // Draining leaves the vectors empty for the corrected samples.
        let typical_seconds: Vec<f64> = samples
            .iter_mut()
            .map(|raw_samples| compute_interquartile_mean(raw_samples.drain(..)))
            .collect();

        for round in rounds {
            for (position, &(test, time)) in round.iter().enumerate() {
                let slowdown = estimate_slowdown(round, position, &typical_seconds);
                let mut seconds = time.as_secs_f64();
                if typical_seconds[test] < MAX_CORRECTED_SECONDS && slowdown > 0.0 {
                    seconds /= slowdown;
                }
                samples[test].push(seconds);
            }
        }
        Self { samples }
    }

    /// The estimated time of each test.
    pub fn durations(&self) -> Vec<Duration> {
        self.samples
            .iter()
            .map(|samples| Duration::from_secs_f64(compute_interquartile_mean(samples.iter().copied())))
            .collect()
    }

    /// The relative standard error of a time, estimated from the log ratio of the odd to the even rounds. It is 0 for a
    /// single round.
    pub fn relative_standard_error(&self) -> f64 {
        let mut log_ratios = Vec::new();
        for samples in self.samples.iter().filter(|samples| samples.len() > 1) {
            let odd_round_mean = compute_interquartile_mean(samples.iter().copied().step_by(2));
            let even_round_mean = compute_interquartile_mean(samples[1..].iter().copied().step_by(2));
            log_ratios.push((odd_round_mean / even_round_mean).ln().abs());
        }
        log_ratios.sort_by(f64::total_cmp);
        log_ratios
            .get(log_ratios.len() / 2)
            .map_or(0.0, |median| MAD_SCALE_FACTOR * median / 2.0)
    }
}

/// Returns the ratio of actual to typical time of the short tests around `position`, or 0 if there are none.
fn estimate_slowdown(round: &Round, position: usize, typical_seconds: &[f64]) -> f64 {
    let preceding_runs = round[..position].iter().rev().take(WINDOW_RADIUS);
    let following_runs = round[position + 1..].iter().take(WINDOW_RADIUS);
    compute_interquartile_mean(preceding_runs.chain(following_runs).filter_map(|&(test, time)| {
        let typical = typical_seconds[test];
        (typical > 0.0 && typical < MAX_CORRECTED_SECONDS).then(|| time.as_secs_f64() / typical)
    }))
}

/// The mean of the middle half of `values`: the median for three values, and 0 for none.
fn compute_interquartile_mean(values: impl Iterator<Item = f64>) -> f64 {
    let mut values: Vec<f64> = values.collect();
    values.sort_by(f64::total_cmp);
    let trim_count = (values.len() + 1) / 4;
    let middle_values = &values[trim_count..values.len() - trim_count];
    middle_values.iter().sum::<f64>() / middle_values.len().max(1) as f64
}

#[cfg(test)]
mod tests {
    use priolab_model::Seed;
    use rand::RngExt;
    use rand::seq::SliceRandom;

    use super::*;

    const TEST_COUNT: usize = 300;

    fn get_true_seconds(test: usize) -> f64 {
        1e-3 * (1.0 + (test % 7) as f64 / 100.0)
    }

    /// Simulates 20 rounds. Every second block of 40 runs is 50% slower, and each run has a relative error of up to
    /// `jitter`.
    fn simulate_times(jitter: f64) -> Times {
        let mut rng = Seed::new(1).rng();
        let mut order = Vec::from_iter(0..TEST_COUNT);
        let mut rounds = vec![Round::new(); 20];
        for round in &mut rounds {
            order.shuffle(&mut rng);
            for (position, &test) in order.iter().enumerate() {
                let slowdown = if (position / 40).is_multiple_of(2) { 1.0 } else { 1.5 };
                let seconds = get_true_seconds(test) * slowdown * (1.0 + jitter * rng.random_range(-1.0..1.0));
                round.push((test, Duration::from_secs_f64(seconds)));
            }
        }
        Times::from_rounds(TEST_COUNT, &rounds)
    }

    /// Returns the standard deviation of ln(estimated time / true time).
    fn compute_true_error(times: &Times) -> f64 {
        let durations = times.durations();
        let log_ratios = Vec::from_fn(TEST_COUNT, |test| {
            (durations[test].as_secs_f64() / get_true_seconds(test)).ln()
        });
        let mean = log_ratios.iter().sum::<f64>() / TEST_COUNT as f64;
        (log_ratios.iter().map(|ratio| (ratio - mean).powi(2)).sum::<f64>() / TEST_COUNT as f64).sqrt()
    }

    #[test]
    fn temporary_slowdowns_are_corrected() {
        let error = compute_true_error(&simulate_times(0.0));
        assert!(error < 0.015, "{error}");
    }

    #[test]
    fn standard_error_approximates_true_error() {
        let times = simulate_times(0.2);
        let ratio = times.relative_standard_error() / compute_true_error(&times);
        assert!((0.7..1.4).contains(&ratio), "{ratio}");
    }

    #[test]
    fn long_test_uses_its_uncorrected_median() {
        let rounds = [[1, 900], [5, 500], [2, 400]].map(|milliseconds| {
            milliseconds
                .map(Duration::from_millis)
                .into_iter()
                .enumerate()
                .collect()
        });
        let times = Times::from_rounds(2, &rounds);
        assert_eq!(times.durations(), [2, 500].map(Duration::from_millis));
    }
}
