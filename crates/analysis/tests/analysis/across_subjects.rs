//! Rankings and tests across subjects.

use priolab_analysis::{comparisons::*, spec::*};
use priolab_results::*;

use crate::fixtures::*;

const MISSING: f64 = f64::NAN;

/// The means of A, B and C for each subject and budget.
fn make_summary(means: &[(&str, f64, [f64; 3])]) -> Vec<Cell> {
    let make_cells = |&(subject, percent, [a, b, c]): &(&str, f64, [f64; 3])| {
        let scores = [
            make_scores("C", 1, &[c]),
            make_scores("A", 1, &[a]),
            make_scores("B", 1, &[b]),
        ];
        summarize_group(
            &make_group(subject, "drawn", percent),
            &summarize_scores(&scores),
            &ComparisonPlan::new(&make_manifest(&[], &[]), &AnalysisSpec::default()),
        )
        .unwrap()
        .0
    };
    means.iter().flat_map(make_cells).collect()
}

fn get_estimates(rows: &[Comparison], percent: Option<f64>, test: Test) -> Vec<f64> {
    let selected = rows
        .iter()
        .filter(|row| row.budget.map(f64::from) == percent && row.test == test);
    selected.map(|row| row.estimate.unwrap()).collect()
}

const MEANS: [(&str, f64, [f64; 3]); 4] = [
    ("ant", 5.0, [30.0, 20.0, 10.0]),
    ("bee", 5.0, [30.0, 10.0, 10.0]),
    ("ant", 10.0, [30.0, 70.0, 10.0]),
    ("bee", 10.0, [30.0, 70.0, 10.0]),
];

#[test]
fn techniques_are_ranked_per_budget_and_overall() {
    let rows = compare_across_subjects(
        &make_summary(&MEANS),
        &ComparisonPlan::new(&make_manifest(&[], &["A", "B", "C"]), &AnalysisSpec::default()),
    );
    assert_eq!(get_estimates(&rows, Some(5.0), Test::MeanRank), [1.0, 2.25, 2.75]);
    assert_eq!(get_estimates(&rows, Some(10.0), Test::MeanRank), [2.0, 1.0, 3.0]);
    assert_eq!(get_estimates(&rows, None, Test::MeanRank), [2.0, 1.0, 3.0]);
    assert_eq!(get_estimates(&rows, None, Test::Nemenyi), [-1.0, 1.0, 2.0]);

    // With two degrees of freedom p is exp(−χ²/2), and with these sizes the critical difference is Nemenyi's q.
    let overall = rows
        .iter()
        .find(|row| row.suites.is_none() && row.test == Test::Friedman)
        .unwrap();
    assert_eq!(
        (overall.n, overall.statistic, overall.p),
        (2, Some(4.0), Some(0.135335))
    );
    assert_eq!((overall.estimate, &overall.subject), (Some(2.3437), &None));
}

#[test]
fn cost_metric_reverses_ranks_but_not_pair_signs() {
    let mut manifest = make_manifest(&[], &["A", "B", "C"]);
    manifest.metrics[0].higher_is_better = false;
    let mut spec = AnalysisSpec::default();
    spec.statistics.compare = vec!["C".into()];
    let rows = compare_across_subjects(&make_summary(&MEANS), &ComparisonPlan::new(&manifest, &spec));
    assert_eq!(get_estimates(&rows, None, Test::MeanRank), [2.0, 3.0, 1.0]);
    assert_eq!(get_estimates(&rows, None, Test::Nemenyi), [1.0, 2.0]);
}

#[test]
fn incomplete_groups_are_excluded_from_ranks() {
    let means = [
        ("ant", 5.0, [30.0, 20.0, 10.0]),
        ("bee", 5.0, [30.0, 20.0, 10.0]),
        ("cat", 5.0, [MISSING, 90.0, 99.0]),
        ("ant", 10.0, [MISSING, 90.0, 99.0]),
        ("bee", 10.0, [30.0, 20.0, 10.0]),
    ];
    let rows = compare_across_subjects(
        &make_summary(&means),
        &ComparisonPlan::new(
            &make_manifest(&[], &["A", "B", "C", "left out"]),
            &AnalysisSpec::default(),
        ),
    );
    assert!(
        rows.iter()
            .filter(|row| row.test != Test::PairedSubjects)
            .all(|row| row.n == 2)
    );
    assert_eq!(get_estimates(&rows, None, Test::MeanRank), [1.0, 2.0, 3.0]);
    assert!(get_estimates(&rows, Some(10.0), Test::MeanRank).is_empty());
}
