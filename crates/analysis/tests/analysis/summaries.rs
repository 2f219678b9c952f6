//! Summary rows and comparisons within one group.

use priolab_analysis::{
    comparisons::*,
    spec::*,
    summary::{SamplingDesign, ScoreSummary, SessionSampling},
};
use priolab_model::Seed;
use priolab_results::*;

use crate::fixtures::*;

const MISSING: f64 = f64::NAN;

fn summarize_test_group(scores: &[Scores], statistics: &StatisticsSpec) -> (Vec<Cell>, Vec<Comparison>) {
    summarize_group(
        &make_group("ant", "drawn", 5.0),
        &summarize_scores(scores),
        &ComparisonPlan::new(
            &make_manifest(&[], &[]),
            &AnalysisSpec {
                statistics: statistics.clone(),
                ..AnalysisSpec::default()
            },
        ),
    )
    .unwrap()
}

fn filter_rows(rows: &[Comparison], test: Test) -> Vec<&Comparison> {
    rows.iter().filter(|row| row.test == test).collect()
}

fn list_pairs(rows: &[Comparison], test: Test) -> Vec<String> {
    filter_rows(rows, test)
        .iter()
        .map(|row| row.technique.clone().unwrap() + row.versus.as_ref().unwrap())
        .collect()
}

/// The suite means are 20, 50, 80, 35 for A, and 10, 30, 75, 20 for B.
fn make_two_techniques() -> [Scores; 2] {
    [
        make_scores("A", 2, &[10.0, 30.0, 50.0, 50.0, 60.0, 100.0, 30.0, 40.0]),
        make_scores("B", 2, &[0.0, 20.0, 20.0, 40.0, 70.0, 80.0, 25.0, 15.0]),
    ]
}

#[test]
fn a_cell_describes_all_scores_and_takes_its_interval_from_suite_means() {
    // The expected values of this test and the next were computed with SciPy.
    let cell = &summarize_test_group(&make_two_techniques(), &StatisticsSpec::default()).0[0];
    assert_eq!((cell.n, cell.mean, cell.sd), (8, 46.25, 26.6927));
    assert_eq!((cell.ci_low, cell.ci_high), (Some(5.48704), Some(87.013)));
    let plot = [
        cell.min,
        cell.whisker_low,
        cell.q1,
        cell.median,
        cell.q3,
        cell.whisker_high,
        cell.max,
    ];
    assert_eq!((plot, cell.outliers), ([10.0, 10.0, 30.0, 45.0, 52.5, 60.0, 100.0], 1));
}

#[test]
fn each_test_takes_its_own_sample_and_is_positive_for_the_higher_technique() {
    let rows = summarize_test_group(&make_two_techniques(), &StatisticsSpec::default()).1;
    let actual: Vec<_> = rows
        .iter()
        .map(|row| (row.test, row.n, row.estimate, row.statistic, row.p))
        .collect();
    let expected = [
        (Test::Z, 8, None, Some(0.650027), Some(0.515675)),
        (Test::ZScores, 16, None, Some(0.916149), Some(0.359589)),
        (Test::Paired, 4, Some(12.5), Some(3.87298), Some(0.0304663)),
        (Test::A12, 8, Some(0.71875), None, None),
        (Test::Anova, 8, None, Some(0.422535), Some(0.53975)),
        (Test::Lsd, 8, Some(12.5), Some(0.650027), Some(0.53975)),
    ];
    assert_eq!(actual, expected);
    assert_eq!((rows[2].low, rows[2].high), (Some(2.2287), Some(22.7713)));

    let on_scores = StatisticsSpec {
        anova_on: Sample::Scores,
        ..StatisticsSpec::default()
    };
    let rows = summarize_test_group(&make_two_techniques(), &on_scores).1;
    assert_eq!(
        (
            filter_rows(&rows, Test::Anova)[0].n,
            filter_rows(&rows, Test::Anova)[0].p
        ),
        (16, Some(0.375101))
    );
}

#[test]
fn sessions_of_a_single_suite_are_units_only_for_the_papers_tests() {
    let make_scores_per_suite = |per_suite| make_two_techniques().map(|scores| Scores { per_suite, ..scores });
    let single_suite = summarize_test_group(&make_scores_per_suite(8), &StatisticsSpec::default());
    let paired = filter_rows(&single_suite.1, Test::Paired)[0];
    assert_eq!((paired.n, paired.low, paired.p), (1, None, None));
    let many_suites = summarize_test_group(&make_scores_per_suite(1), &StatisticsSpec::default());
    assert_eq!(
        filter_rows(&single_suite.1, Test::Z),
        filter_rows(&many_suites.1, Test::Z)
    );
}

#[test]
fn missing_scores_are_skipped_without_shifting_the_pairs() {
    let scores = [
        make_scores("A", 2, &[MISSING, MISSING, 10.0, MISSING, 20.0, 40.0, 50.0, 50.0]),
        make_scores("never", 2, &[MISSING; 8]),
        make_scores("B", 2, &[90.0, 90.0, 8.0, 10.0, 27.0, MISSING, MISSING, MISSING]),
        make_scores("empty", 0, &[]),
    ];
    let (cells, rows) = summarize_test_group(&scores, &StatisticsSpec::default());
    assert_eq!(
        cells.iter().map(|cell| (cell.n, cell.mean)).collect::<Vec<_>>(),
        [(5, 34.0), (5, 45.0)]
    );
    assert_eq!(list_pairs(&rows, Test::Paired), ["AB"]);
    assert_eq!(
        (
            filter_rows(&rows, Test::Paired)[0].n,
            filter_rows(&rows, Test::Paired)[0].estimate
        ),
        (2, Some(2.0))
    );
}

#[test]
fn a_single_score_has_a_cell_and_no_test() {
    let (cells, rows) = summarize_test_group(
        &[make_scores("A", 1, &[84.5]), make_scores("B", 1, &[60.0])],
        &StatisticsSpec::default(),
    );
    assert_eq!(
        (cells[0].mean, cells[0].sd, cells[0].ci_low, cells[0].median),
        (84.5, 0.0, None, 84.5)
    );
    assert_eq!(
        rows.iter()
            .map(|row| (row.test, row.estimate, row.low, row.p))
            .collect::<Vec<_>>(),
        [
            (Test::Paired, Some(24.5), None, None),
            (Test::A12, Some(1.0), None, None)
        ]
    );
}

#[test]
fn statistics_table_selects_pairs_and_holm_correction_is_per_metric() {
    let napfd = [("A", 0.0), ("B", 9.0), ("C", 4.0), ("D", 1.0)]
        .map(|(label, offset)| generate_scores(Seed::new(1), label, 60, offset));
    let statistics = StatisticsSpec {
        compare: vec!["B".into()],
        anova_without: vec!["A".into()],
        ..StatisticsSpec::default()
    };
    let rows = summarize_test_group(&napfd, &statistics).1;
    assert_eq!(list_pairs(&rows, Test::Paired), ["AB", "BC", "BD"]);
    assert_eq!(list_pairs(&rows, Test::Lsd), ["BC", "BD"]);
    assert_eq!(filter_rows(&rows, Test::Anova)[0].n, 180);
    let min_p_row = filter_rows(&rows, Test::Paired)
        .into_iter()
        .min_by(|a, b| a.p.partial_cmp(&b.p).unwrap())
        .unwrap();
    assert!((min_p_row.p_holm.unwrap() / min_p_row.p.unwrap() - 3.0).abs() < 1e-4);

    let all_scores = napfd.iter().flat_map(|scores| {
        [
            scores.clone(),
            Scores {
                metric: "apfd".into(),
                ..scores.clone()
            },
        ]
    });
    let with_another_metric = summarize_test_group(&all_scores.collect::<Vec<_>>(), &statistics).1;
    assert_eq!(with_another_metric[..rows.len()], rows);
    assert_eq!(with_another_metric.len(), 2 * rows.len());
}

#[test]
fn rounding_keeps_six_significant_digits() {
    assert_eq!(
        [52.310_849, -1.234_567_8e-299, 1e-301, -0.0].map(round_for_storage),
        [52.3108, -1.23457e-299, 0.0, 0.0]
    );
    assert_eq!(round_for_storage(f64::NEG_INFINITY), f64::NEG_INFINITY);
}

#[test]
fn persistent_faults_give_means_consistent_with_paired_difference() {
    // A detects the fault in session 1 of one suite and never in the other. The means of all scores are 25 and 40.
    let all_scores = [
        make_scores("A", 3, &[100.0, MISSING, MISSING, 0.0, 0.0, 0.0]),
        make_scores("B", 3, &[0.0, 80.0, MISSING, 0.0, 80.0, MISSING]),
    ];
    let summaries: Vec<ScoreSummary> = all_scores
        .into_iter()
        .filter_map(|scores| summarize_with_sampling(scores, SessionSampling::PersistentFaults))
        .collect();
    let (cells, rows) = summarize_group(
        &make_group("ant", "drawn", 5.0),
        &summaries,
        &ComparisonPlan::new(&make_manifest(&[], &[]), &AnalysisSpec::default()),
    )
    .unwrap();
    assert_eq!(
        (
            cells[0].mean,
            cells[1].mean,
            filter_rows(&rows, Test::Paired)[0].estimate
        ),
        (50.0, 40.0, Some(10.0))
    );
}

#[test]
fn upper_bound_is_excluded_from_ranks_and_tests() {
    let mut manifest = make_manifest(&[], &["A", "bound", "B"]);
    manifest.techniques[1].is_upper_bound = true;
    let compare_techniques = |labels: &[&str]| {
        let (mut summary, mut rows) = (Vec::new(), Vec::new());
        for subject in ["ant", "bee"] {
            let scores = labels
                .iter()
                .map(|label| generate_scores(Seed::new(1).named(subject), label, 9, 0.0));
            let summaries: Vec<ScoreSummary> = scores
                .filter_map(|scores| summarize_with_sampling(scores, SessionSampling::Builds))
                .collect();
            let (cells, comparisons) = summarize_group(
                &make_group(subject, "drawn", 5.0),
                &summaries,
                &ComparisonPlan::new(&manifest, &AnalysisSpec::default()),
            )
            .unwrap();
            summary.extend(cells);
            rows.extend(comparisons);
        }
        [
            rows,
            compare_across_subjects(&summary, &ComparisonPlan::new(&manifest, &AnalysisSpec::default())),
        ]
        .concat()
    };
    let rows = compare_techniques(&["A", "bound", "B"]);
    assert!(
        [Test::Paired, Test::Anova, Test::ScottKnott, Test::Friedman]
            .iter()
            .all(|&test| !filter_rows(&rows, test).is_empty())
    );
    assert_eq!(rows, compare_techniques(&["A", "B"]));
}

fn summarize_with_sampling(scores: Scores, sessions: SessionSampling) -> Option<ScoreSummary> {
    let design = SamplingDesign {
        sessions,
        ..SamplingDesign::default()
    };
    ScoreSummary::new(scores, design)
}
