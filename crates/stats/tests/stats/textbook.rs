//! Published worked examples. The manual's page on statistics gives the source of each.

use priolab_stats::*;

use crate::{assert_close, compute_moments};

#[test]
fn lsd_matches_hardwood_concentration_example() {
    let groups = [
        compute_moments(&[7.0, 8.0, 15.0, 11.0, 9.0, 10.0]),
        compute_moments(&[12.0, 17.0, 13.0, 18.0, 19.0, 15.0]),
        compute_moments(&[14.0, 18.0, 19.0, 17.0, 16.0, 18.0]),
        compute_moments(&[19.0, 25.0, 22.0, 23.0, 18.0, 20.0]),
    ];
    for (group, mean) in groups.iter().zip([10.00, 15.67, 17.00, 21.17]) {
        assert_close(group.mean, mean, 0.005);
    }
    let anova = Anova::from_groups(&groups).unwrap();
    for (a, b) in [(0, 1), (0, 2), (0, 3), (1, 2), (1, 3), (2, 3)] {
        let lsd = anova.compare_pair(&groups[a], &groups[b]);
        assert_eq!(lsd.p < 0.05, (a, b) != (1, 2));
        // The book's least significant difference is 3.07, at t = 2.086.
        assert_close(
            2.086 * groups[a].mean_difference(&groups[b]) / lsd.statistic,
            3.07,
            0.005,
        );
    }
}

#[test]
fn anova_matches_mussel_shell_example() {
    let anova = Anova::from_groups(&[
        compute_moments(&[
            0.0571, 0.0813, 0.0831, 0.0976, 0.0817, 0.0859, 0.0735, 0.0659, 0.0923, 0.0836,
        ]),
        compute_moments(&[0.0873, 0.0662, 0.0672, 0.0819, 0.0749, 0.0649, 0.0835, 0.0725]),
        compute_moments(&[0.0974, 0.1352, 0.0817, 0.1016, 0.0968, 0.1064, 0.105]),
        compute_moments(&[0.1033, 0.0915, 0.0781, 0.0685, 0.0677, 0.0697, 0.0764, 0.0689]),
        compute_moments(&[0.0703, 0.1026, 0.0956, 0.0973, 0.1039, 0.1045]),
    ]);
    let result = anova.unwrap().result;
    assert_close(result.statistic, 7.121_019_471_6, 1e-9);
    assert_close(result.p, 0.000_281_224_231, 1e-11);
}

#[test]
fn wilcoxon_matches_corn_height_example() {
    let gains = [6, 8, 14, 16, 23, 24, 28, 29, 41, -48, 49, 56, 60, -67, 75].map(f64::from);
    let result = Differences::from_samples(&gains, &[0.0; 15]).run_wilcoxon_test();
    assert_eq!(
        result,
        TestResult {
            statistic: 96.0 - 24.0,
            p: 0.041_259_765_625
        }
    );
}

#[test]
fn a12_matches_diagnosis_age_example() {
    let men = vec![19.0, 22.0, 16.0, 29.0, 24.0];
    let women = vec![20.0, 11.0, 17.0, 12.0];
    assert_eq!(
        compute_a12(&SortedSample::new(men), &SortedSample::new(women)),
        Some(17.0 / 20.0)
    );
}

#[test]
fn holm_adjusted_p_values_are_monotonic() {
    let adjusted = adjust_holm(&[0.01, 0.04, 0.03, 0.005, 0.6, 0.6]);
    for (actual, expected) in adjusted.into_iter().zip([0.05, 0.12, 0.12, 0.03, 1.0, 1.0]) {
        assert_close(actual, expected, 1e-15);
    }
}

#[test]
fn friedman_ranks_match_demsar() {
    // Thousandths of AUC. The paper ranks the two 975s by digits that it does not print.
    let areas = [
        [763.0, 768.0, 771.0, 798.0],
        [599.0, 591.0, 590.0, 569.0],
        [954.0, 971.0, 968.0, 967.0],
        [628.0, 661.0, 654.0, 657.0],
        [882.0, 888.0, 886.0, 898.0],
        [936.0, 931.0, 916.0, 931.0],
        [661.0, 668.0, 609.0, 685.0],
        [583.0, 583.0, 563.0, 625.0],
        [775.0, 838.0, 866.0, 875.0],
        [1000.0, 1000.0, 1000.0, 1000.0],
        [940.0, 962.0, 965.0, 962.0],
        [619.0, 666.0, 614.0, 669.0],
        [972.0, 981.0, 975.1, 975.0],
        [957.0, 978.0, 946.0, 970.0],
    ];
    let friedman = Friedman::from_blocks(&areas.map(|row| row.map(|area: f64| -area).to_vec())).unwrap();
    for (&actual, expected) in friedman.mean_ranks.iter().zip([3.143, 2.000, 2.893, 1.964]) {
        assert_close(actual, expected, 0.0005);
    }
    assert_close(friedman.critical_difference(), 1.25, 0.005);
    assert!(friedman.result.p < 0.05 && friedman.compute_nemenyi_p(0, 3) > 0.05);
}

#[test]
fn nemenyi_critical_values_are_those_of_demsar() {
    for (k, q) in (2..).zip([1.960, 2.343, 2.569, 2.728, 2.850, 2.949, 3.031, 3.102, 3.164]) {
        let friedman = Friedman::from_blocks(&vec![vec![0.0; k]; 6]).unwrap();
        assert_close(
            friedman.critical_difference() / ((k * (k + 1)) as f64 / 36.0).sqrt(),
            q,
            0.001,
        );
    }
}
