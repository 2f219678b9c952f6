//! Generates suites that are uniform random samples of the pool, without replacement.

use priolab_model::{BitSet, Plan, Rng, Seed};
use rand::RngExt;
use rand::seq::SliceRandom;

/// The number of suites in SIR's plans, over which a generated plan has its published mean size.
pub const DEFAULT_SUITE_COUNT: usize = 1000;

/// Samples one suite per entry of `sizes`, with its tests in random order.
pub fn sample_shuffled_suites(test_count: usize, sizes: Vec<usize>, seed: Seed) -> Plan {
    sample_suites(test_count, sizes, seed, |suite, rng| suite.shuffle(rng))
}

/// Samples one suite per entry of `sizes`, with its tests in pool order.
pub fn sample_sorted_suites(test_count: usize, sizes: Vec<usize>, seed: Seed) -> Plan {
    sample_suites(test_count, sizes, seed, |_, _| ())
}

fn sample_suites(
    test_count: usize,
    mut sizes: Vec<usize>,
    seed: Seed,
    reorder_suite: fn(&mut [u32], &mut Rng),
) -> Plan {
    for size in &mut sizes {
        *size = (*size).clamp(1, test_count);
    }

    Plan::from_generator(sizes.clone(), move |index| {
        let mut rng = seed.numbered(index).rng();
        let mut sample = BitSet::new(test_count);
        // Floyd's sampling algorithm, which takes one draw per element.
        for max_test in test_count - sizes[index]..test_count {
            let test = rng.random_range(0..max_test as u32 + 1) as usize;
            sample.insert(if sample.contains(test) { max_test } else { test });
        }

        let mut suite = collect_tests(&sample);
        reorder_suite(&mut suite, &mut rng);
        suite
    })
}

/// Returns the members of `set` in ascending order.
pub fn collect_tests(set: &BitSet) -> Vec<u32> {
    let mut tests = Vec::with_capacity(set.count());
    // Internal iteration compiles the flattened bit iterator to nested loops.
    set.iter().for_each(|test| tests.push(test as u32));
    tests
}

/// Samples suite sizes from a gamma distribution with shape 2, clamped to `1..=test_count`.
///
/// The scale is fitted by bisection, so that the first [`DEFAULT_SUITE_COUNT`] sizes average `mean_size`.
pub fn sample_gamma_sizes(test_count: usize, mean_size: f64, suite_count: usize, seed: Seed) -> Vec<usize> {
    const BISECTION_STEP_COUNT: usize = 64;

    let mut rng = seed.rng();
    let draws = Vec::from_fn(suite_count.max(DEFAULT_SUITE_COUNT), |_| {
        sample_exponential(&mut rng) + sample_exponential(&mut rng)
    });
    let compute_size = |draw: f64, scale: f64| ((draw * scale).round() as usize).clamp(1, test_count);

    let target_total = (mean_size * DEFAULT_SUITE_COUNT as f64).round();
    let mut low_scale = 0.0;
    let mut high_scale = 1000.0 * test_count as f64;
    for _ in 0..BISECTION_STEP_COUNT {
        let scale = f64::midpoint(low_scale, high_scale);
        let total_size: usize = draws[..DEFAULT_SUITE_COUNT]
            .iter()
            .map(|&draw| compute_size(draw, scale))
            .sum();
        if (total_size as f64) < target_total {
            low_scale = scale;
        } else {
            high_scale = scale;
        }
    }
    draws[..suite_count]
        .iter()
        .map(|&draw| compute_size(draw, high_scale))
        .collect()
}

fn sample_exponential(rng: &mut Rng) -> f64 {
    -libm::log(1.0 - rng.random::<f64>())
}
