//! Degenerate samples: constant, very small, or equal up to rounding error.

use priolab_stats::*;

use crate::{assert_close, compute_moments};

const NO_EFFECT: TestResult = TestResult { statistic: 0.0, p: 1.0 };

#[test]
fn constant_samples_that_differ_only_by_rounding_are_equal() {
    for (a, b) in [
        (0.1 + 0.2, 0.3),
        (100.0 / 3.0, 100.0 * (1.0 / 3.0)),
        (0.1 + 0.2 - 0.3, 0.0),
    ] {
        assert_ne!(a, b);
        let a = vec![a; 1000];
        let b = vec![b; 1000];
        let groups = [
            compute_moments(&a),
            compute_moments(&b),
            compute_moments(&[a[0], b[0], b[0]]),
        ];
        let anova = Anova::from_groups(&groups).unwrap();
        assert_eq!(anova.result, NO_EFFECT);
        assert_eq!(anova.compare_pair(&groups[0], &groups[1]), NO_EFFECT);
        assert_eq!(run_z_test(&groups[0], &groups[1]), Some(NO_EFFECT));
        assert_eq!(
            Friedman::from_blocks(&vec![vec![a[0], b[0]]; 20]).unwrap().result,
            NO_EFFECT
        );
        let differences = Differences::from_samples(&a, &b);
        assert_eq!(differences.run_wilcoxon_test(), NO_EFFECT);
        assert_eq!(
            differences.interval(),
            Some(Interval {
                estimate: 0.0,
                low: 0.0,
                high: 0.0
            })
        );
        assert_eq!(compute_a12(&SortedSample::new(a), &SortedSample::new(b)), Some(0.5));
    }
}

#[test]
fn constant_samples_with_different_means_have_p_zero() {
    let groups = [
        compute_moments(&[0.1; 30]),
        compute_moments(&[0.1; 7]),
        compute_moments(&[0.100_001; 30]),
    ];
    let anova = Anova::from_groups(&groups).unwrap();
    assert_eq!(
        anova.result,
        TestResult {
            statistic: f64::INFINITY,
            p: 0.0
        }
    );
    assert_eq!(anova.compare_pair(&groups[0], &groups[1]), NO_EFFECT);
    let lower = TestResult {
        statistic: f64::NEG_INFINITY,
        p: 0.0,
    };
    assert_eq!(anova.compare_pair(&groups[0], &groups[2]), lower);
    assert_eq!(run_z_test(&groups[0], &groups[2]), Some(lower));
}

#[test]
fn differences_equal_up_to_rounding_are_tied() {
    let by_subtraction = Differences::from_samples(&[0.5, 0.825, 0.375, 0.5], &[0.525, 0.775, 0.325, 0.55]);
    let exact = Differences::from_samples(&[-1.0, 2.0, 2.0, -2.0], &[0.0; 4]);
    assert_eq!(by_subtraction.run_wilcoxon_test(), exact.run_wilcoxon_test());
    assert_eq!(exact.run_wilcoxon_test().statistic, 2.0);
}

#[test]
fn pair_with_nan_is_omitted() {
    let differences = Differences::from_samples(&[f64::NAN, 5.0, 9.0, 4.0], &[1.0, 2.0, f64::NAN, 3.0]);
    assert_eq!(
        (differences.pair_count(), differences.interval().unwrap().estimate),
        (2, 2.0)
    );
}

#[test]
fn undersized_samples_return_none() {
    let single_value = compute_moments(&[1.0]);
    let two_values = compute_moments(&[1.0, 2.0]);
    assert_eq!((Moments::from_values(&[]), BoxPlot::from_values(vec![])), (None, None));
    assert_eq!(run_z_test(&single_value, &two_values), None);
    assert_eq!(
        (
            Anova::from_groups(&[]),
            Anova::from_groups(&[two_values]),
            Anova::from_groups(&[single_value, single_value])
        ),
        (None, None, None)
    );
    assert_eq!(
        (
            compute_clustered_interval(&[]),
            compute_clustered_interval(&[(1.0, 29)])
        ),
        (None, None)
    );
    assert_eq!(Differences::from_samples(&[1.0], &[2.0]).interval(), None);
    assert_eq!(
        (
            Friedman::from_blocks(&[vec![1.0, 2.0]]),
            Friedman::from_blocks(&[vec![1.0], vec![2.0]])
        ),
        (None, None)
    );
    assert_eq!(
        compute_a12(&SortedSample::new(vec![]), &SortedSample::new(vec![1.0])),
        None
    );
    assert!(adjust_holm(&[]).is_empty());
}

#[test]
fn with_two_treatments_friedman_and_nemenyi_are_the_sign_test() {
    for (win_count, loss_count) in [(7, 1), (900, 100)] {
        let blocks = [vec![vec![0.0, 1.0]; win_count], vec![vec![1.0, 0.0]; loss_count]].concat();
        let friedman = Friedman::from_blocks(&blocks).unwrap();
        let z = (win_count - loss_count) as f64 / ((win_count + loss_count) as f64).sqrt();
        let p = libm::erfc(z / 2.0_f64.sqrt());
        assert_close(friedman.result.statistic, z * z, 1e-9);
        assert_close(friedman.result.p, p, 1e-9 * p);
        assert_close(friedman.compute_nemenyi_p(0, 1), p, 1e-9 * p);
    }
}

#[test]
fn the_interval_of_uneven_clusters_is_centred_on_the_mean_of_all_values() {
    // The residual sums are −10 and 10, so the standard error is √(2 × 200) / 6. For one degree of freedom t is 12.7062.
    let interval = compute_clustered_interval(&[(10.0, 5), (22.0, 1)]).unwrap();
    assert_eq!(interval.estimate, 12.0);
    assert_close(interval.high, 12.0 + 12.7062 * 20.0 / 6.0, 1e-3);
}

#[test]
fn a_whisker_ends_at_a_value_and_not_at_the_fence() {
    let plot = BoxPlot::from_values(vec![99.0, 4.0, -30.0, 5.0, 6.0, 14.0, 7.0, 8.0, 3.0]).unwrap();
    let expected = BoxPlot {
        min: -30.0,
        whisker_low: 3.0,
        q1: 4.0,
        median: 6.0,
        q3: 8.0,
        whisker_high: 14.0,
        max: 99.0,
        outlier_count: 2,
    };
    assert_eq!(plot, expected);
}
