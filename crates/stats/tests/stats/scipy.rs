//! Agreement with SciPy 1.17. `scipy_values.py` writes the values.

use priolab_stats::*;
use serde::Deserialize;

use crate::{assert_close, compute_moments};

#[derive(Deserialize)]
struct Cases {
    pairs: Vec<PairCase>,
    anovas: Vec<AnovaCase>,
    friedmans: Vec<FriedmanCase>,
    long_samples: Vec<LargeSampleCase>,
    post_hoc: Vec<PostHocCase>,
}

#[derive(Deserialize)]
struct PostHocCase {
    groups: Vec<Vec<f64>>,
    mann_whitney: [f64; 2],
    kruskal_wallis: [f64; 2],
    conover: [f64; 2],
    tukey: f64,
    bonferroni: f64,
}

#[derive(Deserialize)]
struct PairCase {
    a: Vec<f64>,
    b: Vec<f64>,
    z: [f64; 2],
    interval: [f64; 2],
    wilcoxon: [f64; 2],
    a12: f64,
    quartiles: [f64; 3],
}

#[derive(Deserialize)]
struct AnovaCase {
    groups: Vec<Vec<f64>>,
    f: [f64; 2],
    lsd: [f64; 2],
}

#[derive(Deserialize)]
struct FriedmanCase {
    blocks: Vec<Vec<f64>>,
    chi_squared: [f64; 2],
    mean_ranks: Vec<f64>,
    critical_difference: f64,
    nemenyi: f64,
}

#[derive(Deserialize)]
struct LargeSampleCase {
    n: usize,
    t: f64,
    p: f64,
    quantile: f64,
}

fn load_cases() -> Cases {
    serde_json::from_str(include_str!("scipy_values.json")).unwrap()
}

/// Asserts a relative error of at most 1e-7, which is one digit more than the results directory stores.
#[track_caller]
fn assert_agree<const N: usize>(actual: [f64; N], expected: [f64; N]) {
    for (actual, expected) in actual.into_iter().zip(expected) {
        assert_close(actual, expected, 1e-7 * expected.abs());
    }
}

fn to_array(result: TestResult) -> [f64; 2] {
    [result.statistic, result.p]
}

#[test]
fn z_test_matches_scipy() {
    for case in load_cases().pairs {
        assert_agree(
            to_array(run_z_test(&compute_moments(&case.a), &compute_moments(&case.b)).unwrap()),
            case.z,
        );
    }
}

#[test]
fn paired_interval_matches_scipy() {
    for case in load_cases().pairs {
        let interval = Differences::from_samples(&case.a, &case.b).interval().unwrap();
        assert_agree([interval.low, interval.high], case.interval);
    }
}

#[test]
fn wilcoxon_agrees_with_ties_and_zeros_both_exactly_and_asymptotically() {
    for case in load_cases().pairs {
        assert_agree(
            to_array(Differences::from_samples(&case.a, &case.b).run_wilcoxon_test()),
            case.wilcoxon,
        );
    }
}

#[test]
fn a12_equals_normalized_mann_whitney_u() {
    for case in load_cases().pairs {
        assert_agree(
            [compute_a12(&SortedSample::new(case.a), &SortedSample::new(case.b)).unwrap()],
            [case.a12],
        );
    }
}

#[test]
fn quartiles_match_numpy() {
    for case in load_cases().pairs {
        let plot = BoxPlot::from_values(case.a).unwrap();
        assert_agree([plot.q1, plot.median, plot.q3], case.quartiles);
    }
}

#[test]
fn anova_and_lsd_agree_with_constant_groups_and_tiny_p() {
    for case in load_cases().anovas {
        let groups: Vec<Moments> = case.groups.iter().map(|group| compute_moments(group)).collect();
        let anova = Anova::from_groups(&groups).unwrap();
        assert_agree(to_array(anova.result), case.f);
        assert_agree(to_array(anova.compare_pair(&groups[0], &groups[1])), case.lsd);
    }
}

#[test]
fn friedman_and_nemenyi_agree_with_ties_and_up_to_sixty_treatments() {
    for case in load_cases().friedmans {
        let friedman = Friedman::from_blocks(&case.blocks).unwrap();
        assert_agree(to_array(friedman.result), case.chi_squared);
        assert_eq!(friedman.mean_ranks, case.mean_ranks);
        let nemenyi = friedman.compute_nemenyi_p(0, case.mean_ranks.len() - 1);
        assert_agree(
            [friedman.critical_difference(), nemenyi],
            [case.critical_difference, case.nemenyi],
        );
    }
}

#[test]
fn student_tails_and_quantiles_agree_up_to_a_million_values() {
    for LargeSampleCase { n, t, p, quantile } in load_cases().long_samples {
        let variance = n as f64 / 2.0;
        let groups = [Moments { n, mean: t, variance }, Moments { n, mean: 0.0, variance }];
        assert_agree(
            to_array(
                Anova::from_groups(&groups)
                    .unwrap()
                    .compare_pair(&groups[0], &groups[1]),
            ),
            [t, p],
        );

        // With these clusters the standard error is 1 / √(n − 1).
        let clusters: Vec<(f64, usize)> = (0..n).map(|i| (if i % 2 == 0 { 1.0 } else { -1.0 }, 1)).collect();
        assert_agree(
            [compute_clustered_interval(&clusters).unwrap().high * (n as f64 - 1.0).sqrt()],
            [quantile],
        );
    }
}

#[test]
fn mann_whitney_agrees_exactly_and_asymptotically() {
    for case in load_cases().post_hoc {
        let [a, b] = [0, 1].map(|index| SortedSample::new(case.groups[index].clone()));
        assert_agree(to_array(run_mann_whitney_test(&a, &b).unwrap()), case.mann_whitney);
    }
}

#[test]
fn kruskal_wallis_and_conover_agree_with_ties() {
    for case in load_cases().post_hoc {
        let samples: Vec<&[f64]> = case.groups.iter().map(Vec::as_slice).collect();
        let test = KruskalWallis::from_samples(&samples).unwrap();
        assert_agree(to_array(test.result), case.kruskal_wallis);
        assert_agree(to_array(test.compare_pair(0, 1)), case.conover);
    }
}

#[test]
fn tukey_and_bonferroni_agree_on_groups_of_different_sizes() {
    for case in load_cases().post_hoc {
        let groups: Vec<Moments> = case.groups.iter().map(|group| compute_moments(group)).collect();
        let anova = Anova::from_groups(&groups).unwrap();
        let tukey = anova.compare_pair_by_tukey(&groups[0], &groups[1]);
        let bonferroni = anova.compare_pair_by_bonferroni(&groups[0], &groups[1]);
        assert_agree([tukey.p, bonferroni.p], [case.tukey, case.bonferroni]);
    }
}

#[test]
fn magnitudes_follow_the_published_thresholds_in_both_directions() {
    let format_magnitude = |a12| Magnitude::from_a12(a12).to_string();
    let expected = ["negligible", "small", "small", "medium", "medium", "large"];
    assert_eq!([0.559, 0.56, 0.639, 0.64, 0.709, 0.71].map(format_magnitude), expected);
    assert_eq!([0.441, 0.44, 0.361, 0.36, 0.291, 0.29].map(format_magnitude), expected);
}
