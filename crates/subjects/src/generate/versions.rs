//! Generates multi-fault versions for subjects that have none. The faults are drawn from the detectable faults.

use priolab_model::{Rng, Seed, Version};
use rand::RngExt;
use rand::seq::SliceRandom;

/// The mean and the maximum number of faults in SIR's versions.
const MEAN_FAULT_COUNT: u32 = 3;
const MAX_FAULT_COUNT: usize = 11;

/// Samples versions with geometrically distributed sizes, like SIR's. Empty `detectable_faults` gives no versions.
pub fn sample_geometric(detectable_faults: &[u32], version_count: usize, seed: Seed) -> Vec<Version> {
    sample_versions(detectable_faults, version_count, seed, |rng, _| {
        (1..MAX_FAULT_COUNT)
            .find(|_| rng.random_ratio(1, MEAN_FAULT_COUNT))
            .unwrap_or(MAX_FAULT_COUNT)
    })
}

/// Samples versions as You et al. (2011) do: the size is uniform from 1 to the number of detectable faults.
pub fn sample_uniform(detectable_faults: &[u32], version_count: usize, seed: Seed) -> Vec<Version> {
    sample_versions(detectable_faults, version_count, seed, |rng, fault_count| {
        rng.random_range(1..=fault_count)
    })
}

fn sample_versions(
    detectable_faults: &[u32],
    version_count: usize,
    seed: Seed,
    sample_size: impl Fn(&mut Rng, usize) -> usize,
) -> Vec<Version> {
    if detectable_faults.is_empty() {
        return Vec::new();
    }

    Vec::from_fn(version_count, |index| {
        let mut rng = seed.numbered(index).rng();
        let size = sample_size(&mut rng, detectable_faults.len());
        let mut version = detectable_faults.to_vec().partial_shuffle(&mut rng, size).0.to_vec();
        version.sort_unstable();
        version
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    fn list_even_faults() -> Vec<u32> {
        (0..40).step_by(2).collect()
    }

    /// Returns the minimum, mean and maximum size, after asserting that all versions are sorted and detectable.
    fn summarize_sizes(versions: &[Version]) -> (usize, f64, usize) {
        for version in versions {
            assert!(version.is_sorted_by(|left, right| left < right));
            assert!(version.iter().all(|fault| fault % 2 == 0));
        }

        let sizes = versions.iter().map(Vec::len);
        let mean = sizes.clone().sum::<usize>() as f64 / versions.len() as f64;
        (sizes.clone().min().unwrap(), mean, sizes.max().unwrap())
    }

    #[test]
    fn geometric_versions_have_one_to_eleven_faults_and_a_mean_near_three() {
        let (min, mean, max) = summarize_sizes(&sample_geometric(&list_even_faults(), 20_000, Seed::new(1)));
        assert_eq!((min, max), (1, 11));
        assert!((mean - 3.0 * (1.0 - (2.0f64 / 3.0).powi(11))).abs() < 0.05, "{mean}");
    }

    #[test]
    fn uniform_versions_range_from_one_fault_to_all_detectable_ones() {
        let (min, mean, max) = summarize_sizes(&sample_uniform(&list_even_faults(), 20_000, Seed::new(1)));
        assert_eq!((min, max), (1, 20));
        assert!((mean - 10.5).abs() < 0.15, "{mean}");
    }

    #[test]
    fn there_are_no_versions_without_a_detectable_fault() {
        assert!(sample_uniform(&[], 5, Seed::new(1)).is_empty());
    }
}
