//! Findings: one effect and one result per claim, over all experiments that test it.

use priolab_analysis::Results;
use priolab_analysis::claims::{ClaimStatus, EvaluatedClaims};
use priolab_analysis::findings::{PooledFinding, collect_findings, pool_findings};
use priolab_analysis::summary::ResultsIndex;
use priolab_results::Group;

use crate::experiment::{TestExperiment, to_budget};

const CLAIM_FINDING: &str = "
    findings = [{ text = 'X beats Y', claim = 'c' }]
    [[claims]]
    name = 'c'
    text = 'X beats Y at each budget'
    rule = 'beats'
    confidence = 99.9
    contrasts = [{ technique = 'X', versus = ['Y'] }]
";

fn with_findings<T>(experiments: &[Results], inspect: impl FnOnce(&[PooledFinding]) -> T) -> T {
    let indexes: Vec<ResultsIndex> = experiments.iter().map(ResultsIndex::new).collect();
    let findings: Vec<_> = indexes
        .iter()
        .map(|index| collect_findings(index, &EvaluatedClaims::evaluate(index)))
        .collect();
    inspect(&pool_findings(findings.iter().map(Vec::as_slice)))
}

/// Y scores 50. X scores 54 on `a` and 58 on `b` at a budget of 5%, and 40 at any other budget.
fn get_mean(group: &Group, technique: &str) -> f64 {
    match (group.subject.as_str(), technique) {
        (_, "X") if group.budget != to_budget(5.0) => 40.0,
        ("a", "X") => 54.0,
        (_, "X") => 58.0,
        _ => 50.0,
    }
}

fn run_experiment(budgets: &[f64], report_toml: &str) -> Results {
    TestExperiment::new(&["a", "b"], budgets, &["X", "Y"], report_toml).run(get_mean)
}

#[test]
fn effect_has_student_interval_over_subjects() {
    with_findings(&[run_experiment(&[5.0], CLAIM_FINDING)], |findings| {
        // The differences are 4 and 8, so the margin is t(0.975, df = 1) = 12.706 times the standard error, 2.
        let (low, high) = findings[0].effect.unwrap().interval().unwrap();
        assert!(
            (low + 19.412).abs() < 1e-3 && (high - 31.412).abs() < 1e-3,
            "{low} {high}"
        );
        assert_eq!(findings[0].status, ClaimStatus::Holds);
        assert_eq!(
            findings[0].status_description,
            "significantly better in 2 of 2 subjects (z-test, α = 0.001)"
        );
    });
}

#[test]
fn claim_of_two_experiments_has_one_result_and_counts_shared_cells_once() {
    let experiments = [&[5.0][..], &[5.0, 10.0, 20.0]].map(|budgets| run_experiment(budgets, CLAIM_FINDING));
    with_findings(&experiments, |findings| {
        assert_eq!((findings.len(), findings[0].sources.len()), (1, 2));
        assert_eq!(findings[0].status, ClaimStatus::Fails);
        assert!(
            findings[0]
                .status_description
                .contains("in 2 of 6 subject-budget pairs")
        );
        // The subjects' means are (4 − 10 − 10) / 3 and (8 − 10 − 10) / 3.
        assert!((findings[0].effect.unwrap().value + 14.0 / 3.0).abs() < 1e-9);
    });
}

#[test]
fn exception_is_excluded_from_effect_and_listed_in_scope() {
    let report_toml = format!("{CLAIM_FINDING}except = [{{ subject = 'a' }}]");
    with_findings(&[run_experiment(&[5.0], &report_toml)], |findings| {
        assert!((findings[0].effect.unwrap().value - 8.0).abs() < 1e-9);
        assert!(findings[0].scope.contains("Excluded from study: a."));
    });
}

#[test]
fn claim_without_finding_is_detail_only_next_to_declared_findings() {
    let other_claim = "[[claims]]\ntext = 'Other'\nrule = 'beats'\ncontrasts = [{ technique = 'Y', versus = ['X'] }]";
    let list_rows = |report_toml: &str| {
        with_findings(&[run_experiment(&[5.0], report_toml)], |findings| {
            Vec::from_iter(findings.iter().map(|row| (row.text.to_owned(), row.is_detail)))
        })
    };
    assert_eq!(list_rows(other_claim), [("Other".to_owned(), false)]);
    assert_eq!(
        list_rows(&format!("{CLAIM_FINDING}{other_claim}")),
        [("X beats Y".to_owned(), false), ("Other".to_owned(), true)]
    );
}

#[test]
fn interval_determines_result_without_claim() {
    let report_toml = "findings = [{ text = 'F', contrasts = [{ technique = 'X', versus = ['Y'] }] }]";
    let get_status = |differences: [f64; 2], higher_is_better| {
        let experiment = TestExperiment::new(&["a", "b"], &[5.0], &["X", "Y"], report_toml);
        let mut results = experiment.run(|group, label| match label {
            "X" => 50.0 + differences[usize::from(group.subject == "b")],
            _ => 50.0,
        });
        results.manifest.metrics[0].higher_is_better = higher_is_better;
        with_findings(&[results], |findings| findings[0].status)
    };
    assert_eq!(get_status([10.0, 10.5], true), ClaimStatus::Holds);
    assert_eq!(get_status([10.0, 10.5], false), ClaimStatus::Fails);
    assert_eq!(get_status([4.0, 8.0], true), ClaimStatus::Inconclusive);
}

#[test]
fn lead_uses_best_competitor_and_tags_tuning_subjects() {
    let report_toml =
        "findings = [{ text = 'All', lead = 'X' }, { text = 'Held out', lead = 'X', cells.without_tuning = true }]";
    let experiment = TestExperiment::new(&["a", "b"], &[5.0], &["X", "Y", "Z", "optimal"], report_toml);
    let mut results = experiment.run(|group, label| match label {
        "optimal" => 90.0,
        "Z" => 10.0,
        _ => get_mean(group, label),
    });
    results.manifest.techniques[0].tuned_on = vec!["b".into()];
    with_findings(&[results], |findings| {
        assert_eq!(findings[0].format_text(), "All (includes tuning subjects)");
        assert!(
            findings[0]
                .status_description
                .starts_with("better mean than Y on 2 of 2 subjects")
        );
        assert_eq!(findings[1].format_text(), "Held out");
        assert!((findings[1].effect.unwrap().value - 4.0).abs() < 1e-9);
        assert!(findings[1].scope.contains("Subjects left out: b."));
    });
}
