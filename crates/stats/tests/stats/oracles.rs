//! Property tests that compare the optimised algorithms with their naive definitions, on samples with many ties.

use priolab_stats::*;
use proptest::prelude::*;
use proptest::test_runner::RngSeed;

/// Generates cubes of small integers, which gives ties and long tails on both sides.
fn generate_sample(min_len: usize, max_len: usize) -> impl Strategy<Value = Vec<f64>> {
    (1..20_i32).prop_flat_map(move |spread| {
        let value = (-spread..=spread).prop_map(|base| f64::from(base.pow(3)));
        prop::collection::vec(value, min_len..=max_len)
    })
}

fn create_config(cases: u32) -> ProptestConfig {
    ProptestConfig {
        cases,
        rng_seed: RngSeed::Fixed(1),
        failure_persistence: None,
        ..ProptestConfig::default()
    }
}

fn compute_boxplot_by_sorting(values: &[f64]) -> BoxPlot {
    let mut sorted = values.to_vec();
    sorted.sort_by(f64::total_cmp);
    let n = sorted.len();
    let [q1, median, q3] = [0.25, 0.5, 0.75].map(|quantile| {
        let position = quantile * (n - 1) as f64;
        let below = sorted[position.floor() as usize];
        let above = sorted[position.ceil() as usize];
        below + position.fract() * (above - below)
    });
    let fences = q1 - 1.5 * (q3 - q1)..=q3 + 1.5 * (q3 - q1);
    let iter_inliers = || sorted.iter().copied().filter(|value| fences.contains(value));
    BoxPlot {
        min: sorted[0],
        whisker_low: iter_inliers().fold(q1, f64::min),
        q1,
        median,
        q3,
        whisker_high: iter_inliers().fold(q3, f64::max),
        max: sorted[n - 1],
        outlier_count: n - iter_inliers().count(),
    }
}

fn compute_a12_by_enumeration(a: &[f64], b: &[f64]) -> f64 {
    let half_win_count: i32 = a
        .iter()
        .flat_map(|x| b.iter().map(move |y| x.total_cmp(y) as i32 + 1))
        .sum();
    f64::from(half_win_count) / (2 * a.len() * b.len()) as f64
}

fn run_wilcoxon_by_enumeration(differences: &[f64]) -> TestResult {
    let nonzero: Vec<f64> = differences.iter().copied().filter(|&value| value != 0.0).collect();
    let mut signed_ranks = Vec::new();
    for value in &nonzero {
        let smaller_count = nonzero.iter().filter(|other| other.abs() < value.abs()).count();
        let not_larger_count = nonzero.iter().filter(|other| other.abs() <= value.abs()).count();
        signed_ranks.push(value.signum() * (smaller_count + 1 + not_larger_count) as f64 / 2.0);
    }

    let statistic = sum_with_flipped_signs(&signed_ranks, 0);
    let assignment_count = 1_u32 << differences.len();
    let extreme_count = (0..assignment_count)
        .filter(|&flips| sum_with_flipped_signs(&signed_ranks, flips).abs() >= statistic.abs())
        .count();
    TestResult {
        statistic,
        p: extreme_count as f64 / f64::from(assignment_count),
    }
}

/// Sums `ranks`, negating those whose bit is set in `flips`.
fn sum_with_flipped_signs(ranks: &[f64], flips: u32) -> f64 {
    ranks
        .iter()
        .enumerate()
        .map(|(index, &rank)| if flips >> index & 1 == 1 { -rank } else { rank })
        .sum()
}

proptest! {
    #![proptest_config(create_config(1000))]

    #[test]
    fn boxplot_matches_sorting(values in generate_sample(1, 60)) {
        let expected = compute_boxplot_by_sorting(&values);
        prop_assert_eq!(BoxPlot::from_values(values), Some(expected));
    }

    #[test]
    fn a12_matches_enumeration_of_pairs(a in generate_sample(1, 20), b in generate_sample(1, 20)) {
        let expected = compute_a12_by_enumeration(&a, &b);
        prop_assert_eq!(compute_a12(&SortedSample::new(a), &SortedSample::new(b)), Some(expected));
    }

    #[test]
    fn exact_wilcoxon_matches_enumeration_of_signs(values in generate_sample(1, 10)) {
        let actual = Differences::from_samples(&values, &vec![0.0; values.len()]).run_wilcoxon_test();
        prop_assert_eq!(actual, run_wilcoxon_by_enumeration(&values));
    }
}

proptest! {
    #![proptest_config(create_config(3))]

    #[test]
    fn large_boxplot_matches_sorting(values in generate_sample(1000, 29_000)) {
        let expected = compute_boxplot_by_sorting(&values);
        prop_assert_eq!(BoxPlot::from_values(values), Some(expected));
    }
}
