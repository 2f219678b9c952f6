//! An extended exponent range for VC's priorities, which would underflow `f64` after about a hundred sessions.
//!
//! Eq. 7 is linear in a test's priority and its idle weight, so the two can share a separately stored power of two. The
//! weight is reset to 1 when the test runs, and is unscaled until the test is next idle.

use std::iter::zip;

use multiversion::multiversion;
use priolab_model::BitSet;

use crate::{Session, Verdicts};

/// Sessions between checks. Even after 10⁶ sessions, no value falls from `RESCALE_THRESHOLD` to 0 in one interval.
const CHECK_INTERVAL: usize = 8;
const FIRST_CHECKED_SESSION: usize = 32;
const RESCALE_THRESHOLD: f64 = 1e-100;
/// A value below the threshold is multiplied by 2 to this power.
const EXPONENT_STEP: i32 = 512;
/// A smaller weight is negligible relative to a priority above the threshold, and would soon be subnormal and slow.
const MIN_WEIGHT: f64 = 1e-200;

#[derive(Default)]
pub struct Exponents {
    /// Each test's binary exponent. Empty until a priority is first rescaled.
    powers: Vec<i32>,
    /// Sort keys that compare like the unscaled priorities.
    keys: Vec<f64>,
    /// The tests that have run since the last session that listed every test.
    executed_tests: BitSet,
    full_session_count: usize,
}

/// The per-test values that the exponents scale.
pub struct ScaledValues<'a> {
    pub priorities: &'a mut [f64],
    pub weights: &'a mut [f64],
    pub idle_counts: &'a [i32],
    /// Whether the weights are recomputed in each session, in which case they are never scaled.
    pub are_weights_recomputed: bool,
}

impl Exponents {
    /// Call before an update. Folds the exponent of each newly idle test into its priority, since its weight is
    /// unscaled.
    pub fn unscale_idle_tests(&mut self, scaled_values: ScaledValues, session: &Session, verdicts: &Verdicts) {
        if self.powers.is_empty() {
            return;
        }

        let unscale_test = |test: usize| {
            let is_weight_unscaled = scaled_values.idle_counts[test] == 1
                || scaled_values.are_weights_recomputed && scaled_values.idle_counts[test] > 0;
            if is_weight_unscaled && scaled_values.weights[test] > 0.0 {
                scaled_values.priorities[test] =
                    libm::scalbn(scaled_values.priorities[test], std::mem::take(&mut self.powers[test]));
            }
        };
        if session.lists_whole_suite && !scaled_values.are_weights_recomputed {
            self.executed_tests.iter().for_each(unscale_test);
            self.executed_tests.clear();
        } else {
            session.test_ranges().flatten().for_each(unscale_test);
        }
        verdicts.for_each_run(|test| self.executed_tests.insert(test));
    }

    /// Call after an update. Scales up the values that are below `RESCALE_THRESHOLD`.
    pub fn rescale_small_values(&mut self, scaled_values: ScaledValues, session: &Session) {
        self.full_session_count += usize::from(session.lists_whole_suite);
        if session.index < FIRST_CHECKED_SESSION
            || session.lists_whole_suite && !self.full_session_count.is_multiple_of(CHECK_INTERVAL)
        {
            return;
        }

        let ScaledValues {
            priorities,
            weights,
            idle_counts,
            are_weights_recomputed,
        } = scaled_values;
        for test in session.test_ranges().flatten() {
            if priorities[test] >= RESCALE_THRESHOLD && weights[test] >= MIN_WEIGHT {
                continue;
            }
            let is_weight_scaled = idle_counts[test] > 1 && !are_weights_recomputed;
            let max_value = if is_weight_scaled {
                priorities[test].max(weights[test])
            } else {
                priorities[test]
            };
            if max_value > 0.0 && max_value < RESCALE_THRESHOLD {
                self.allocate_exponents(priorities.len());
                self.powers[test] -= EXPONENT_STEP;
                priorities[test] = libm::scalbn(priorities[test], EXPONENT_STEP);
                weights[test] = libm::scalbn(weights[test], if is_weight_scaled { EXPONENT_STEP } else { 0 });
            } else if weights[test] < MIN_WEIGHT {
                weights[test] = 0.0;
            }
        }
    }

    /// Sets the exponent of an idle test whose weight is 2 to the power of `log_weight`, and returns the scaled weight.
    pub fn scale_weight(&mut self, test: usize, test_count: usize, log_weight: f64) -> f64 {
        let mut power = 0;
        if libm::exp2(log_weight) < RESCALE_THRESHOLD {
            self.allocate_exponents(test_count);
            power = log_weight as i32;
        }
        if let Some(stored_power) = self.powers.get_mut(test) {
            *stored_power = power;
        }
        libm::exp2(log_weight - f64::from(power))
    }

    /// Allocates the exponents, unless they exist.
    fn allocate_exponents(&mut self, test_count: usize) {
        if self.powers.is_empty() {
            self.powers = vec![0; test_count];
            self.keys = vec![0.0; test_count];
            self.executed_tests = BitSet::from_members(test_count, 0..test_count);
        }
    }

    /// Returns keys that sort the session's tests like their unscaled priorities.
    pub fn compute_sort_keys<'a>(&'a mut self, priorities: &'a [f64], session: &Session) -> &'a [f64] {
        if self.powers.is_empty() {
            return priorities;
        }
        fill_keys(self, priorities, session);
        &self.keys
    }

    /// Converts a result of [`Exponents::compute_sort_keys`] to a key that sorts like the priority divided by `time`.
    pub fn divide_sort_key(&self, key: f64, time: f64) -> f64 {
        if self.powers.is_empty() {
            return crate::technique::divide_by_time(key, time);
        }
        if key == f64::MIN {
            // The priority is 0, so the result must be below the logarithm of any other.
            return 2.0 * f64::from(i32::MIN) * time;
        }
        let exponent = key.floor() - 1.0;
        exponent + libm::log2((key - exponent) / time)
    }
}

/// The value m·2^e, with m in [1, 2), has the key e + m. That preserves about nine digits after 100,000 sessions.
#[multiversion(targets("x86_64+avx2+bmi1+bmi2+popcnt"))]
fn fill_keys(exponents: &mut Exponents, priorities: &[f64], session: &Session) {
    const FRACTION_BITS: u32 = f64::MANTISSA_DIGITS - 1;
    for range in session.test_ranges() {
        let scaled_values = zip(&priorities[range.clone()], &exponents.powers[range.clone()]);
        for (key, (priority, &power)) in zip(&mut exponents.keys[range], scaled_values) {
            let bits = priority.to_bits();
            let mantissa = f64::from_bits(bits & ((1 << FRACTION_BITS) - 1) | 1f64.to_bits());
            let exponent = f64::from((bits >> FRACTION_BITS) as i32 - 1023 + power);
            *key = if *priority > 0.0 { exponent + mantissa } else { f64::MIN };
        }
    }
}
