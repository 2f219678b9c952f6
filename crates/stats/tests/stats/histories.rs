//! Blocks of builds and Scott-Knott ranks.

use priolab_model::Seed;
use priolab_stats::{
    Differences, compute_block_interval, compute_clustered_interval, compute_scott_knott_ranks, split_into_blocks,
};
use rand::RngExt;

/// Counts in how many of 1,000 zero-mean AR(1) series the interval contains 0: with batch means, and assuming
/// independence.
fn count_covering_intervals(build_count: usize, correlation: f64) -> (usize, usize) {
    let mut rng = Seed::new(5).rng();
    let mut covered_counts = (0, 0);
    for _ in 0..1000 {
        let mut score = 0.0;
        let generate_next_score = |_| {
            score = correlation * score + rng.random_range(-1.0..1.0);
            score
        };
        let series: Vec<f64> = (0..build_count + 50)
            .map(generate_next_score)
            .collect::<Vec<_>>()
            .split_off(50);
        let unbatched: Vec<(f64, usize)> = series.iter().map(|&score| (score, 1)).collect();
        let [batched, unbatched] = [
            compute_block_interval(&split_into_blocks(&series)),
            compute_clustered_interval(&unbatched),
        ]
        .map(|interval| usize::from(interval.is_some_and(|interval| interval.low <= 0.0 && 0.0 <= interval.high)));
        covered_counts = (covered_counts.0 + batched, covered_counts.1 + unbatched);
    }
    covered_counts
}

#[test]
fn batch_mean_intervals_cover_autocorrelated_mean_but_naive_intervals_do_not() {
    for (build_count, correlation, min_covered) in [(100, 0.0, 930), (100, 0.5, 900), (100, 0.8, 840), (1000, 0.8, 910)]
    {
        let (batched, unbatched) = count_covering_intervals(build_count, correlation);
        println!("{build_count} builds, correlation {correlation}: {batched} against {unbatched}");
        assert!((min_covered..=970).contains(&batched), "{batched}");
        assert!(correlation == 0.0 || unbatched < 800, "{unbatched}");
    }
}

#[test]
fn blocks_skip_builds_without_a_score_and_keep_the_mean() {
    let series: Vec<f64> = (0..30)
        .map(|build| if build % 3 == 0 { f64::NAN } else { f64::from(build) })
        .collect();
    let blocks = split_into_blocks(&series);
    assert_eq!(
        blocks.iter().map(|block| block.n).collect::<Vec<_>>(),
        [3, 3, 4, 3, 3, 4]
    );
    assert_eq!((blocks[0].first, blocks[0].last, blocks[5].last), (1, 4, 29));
    assert!((compute_block_interval(&blocks).unwrap().estimate - 15.0).abs() < 1e-12);
    let differences = Differences::from_samples(&series, &[0.0; 30]).into_batch_means();
    assert_eq!(
        (differences.pair_count(), differences.run_wilcoxon_test().p),
        (6, 2.0 / 64.0)
    );
}

fn generate_uniform_sample(center: f64, spread: f64, sample_size: u32) -> Vec<f64> {
    (0..sample_size)
        .map(|step| center + spread * (2.0 * f64::from(step) / f64::from(sample_size - 1) - 1.0))
        .collect()
}

#[test]
fn scott_knott_splits_clear_differences_and_ranks_highest_first() {
    let samples = [50.0, 90.0, 50.5, 70.0].map(|center| generate_uniform_sample(center, 5.0, 40));
    assert_eq!(compute_scott_knott_ranks(&samples, 1.0), [3, 1, 3, 2]);
}

#[test]
fn scott_knott_needs_a_gap_an_effect_and_significance_together() {
    let compute_ranks = |gap: f64, spread, sample_size| {
        compute_scott_knott_ranks(
            &[
                generate_uniform_sample(50.0, spread, sample_size),
                generate_uniform_sample(50.0 + gap, spread, sample_size),
            ],
            1.0,
        )
    };
    assert_eq!(compute_ranks(1.0, 0.1, 100), [1, 1], "medians within the minimum gap");
    assert_eq!(compute_ranks(2.0, 20.0, 5000), [1, 1], "a delta of 0.1");
    assert_eq!(compute_ranks(4.0, 20.0, 10), [1, 1], "not significant with 10 values");
    assert_eq!(compute_ranks(4.0, 20.0, 5000), [2, 1]);
}
