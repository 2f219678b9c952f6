//! The evaluation of `[[claims]]`, under each rule and variant.

use priolab_analysis::Results;
use priolab_analysis::claims::EvaluatedClaims;
use priolab_analysis::replication::JointTestTotals;
use priolab_analysis::summary::ResultsIndex;
use priolab_results::{Band, Group, JointTestRow};

use crate::experiment::{TestExperiment, to_budget};

const SUBJECTS: [&str; 4] = ["a", "b", "c", "d"];

/// Returns the TOML of a claim with the additional keys in `extra_keys`.
fn format_claim(extra_keys: &str) -> String {
    format!("[[claims]]\ntext = 'X is good'\nsource = 'Section 1'\n{extra_keys}\n")
}

fn format_beats_claim(extra_keys: &str) -> String {
    format_claim(&format!(
        "rule = 'beats'\ncontrasts = [{{ technique = 'X', versus = ['Y'] }}]\n{extra_keys}"
    ))
}

/// Returns the TOML of published means: 60 for X and 50 for Y, except for X on subject `a`.
fn format_published_means(x_on_a: f64) -> String {
    format!(
        "[[published.means]]\nsource = 'Table 1'\ntechniques = ['X', 'Y']\nsuites = ['plan']\nbudgets = [30]\n\
         rows = {{ a = [{x_on_a}, 50], b = [60, 50], c = [60, 50], d = [60, 50] }}\n"
    )
}

/// X scores 60 and Y 50, except that X scores 40 on the subjects whose letters are in `losing_subjects`.
fn run_experiment(report_toml: &str, losing_subjects: &str) -> Results {
    let get_mean = |group: &Group, technique: &str| match technique {
        "X" if losing_subjects.contains(&group.subject) => 40.0,
        "X" => 60.0,
        _ => 50.0,
    };
    TestExperiment::new(&SUBJECTS, &[30.0], &["X", "Y", "X2"], report_toml).run(get_mean)
}

/// Returns the result of the first claim under the variant called `variant_name`.
fn read_claim_result(results: &Results, variant_name: &str) -> String {
    let index = ResultsIndex::new(results);
    let evaluated = EvaluatedClaims::evaluate(&index);
    let column = evaluated
        .columns
        .iter()
        .position(|column| column.variant == variant_name);
    evaluated.claims[0].results[column.unwrap()]
        .as_ref()
        .unwrap()
        .to_string()
}

fn format_remarks(results: &Results) -> String {
    EvaluatedClaims::evaluate(&ResultsIndex::new(results))
        .format_remarks()
        .join(" ")
}

#[test]
fn claim_status_follows_fraction_of_passing_checks() {
    let claim_results = ["", "a", "ab"]
        .map(|losing_subjects| read_claim_result(&run_experiment(&format_beats_claim(""), losing_subjects), ""));
    assert_eq!(
        claim_results,
        [
            "holds (4 of 4; needs 4)",
            "holds in part (3 of 4; needs 4)",
            "fails (2 of 4; needs 4)"
        ]
    );
    assert_eq!(
        read_claim_result(&run_experiment(&format_beats_claim("needs = 75"), "a"), ""),
        "holds (3 of 4; needs 3)"
    );
}

#[test]
fn exception_excludes_its_cells_from_claim() {
    assert_eq!(
        read_claim_result(
            &run_experiment(&format_beats_claim("except = [{ subject = 'a', budget = 30 }]"), "a"),
            ""
        ),
        "holds (3 of 3; needs 3)"
    );
}

#[test]
fn claim_failing_only_on_generated_inputs_has_footnote_marker() {
    let evaluate_with_generated_versions = |losing_subjects| {
        let mut results = run_experiment(&format_beats_claim(""), losing_subjects);
        results.manifest.scenarios[0].generated_versions = true;
        read_claim_result(&results, "")
    };
    assert_eq!(
        ["a", "b"].map(evaluate_with_generated_versions),
        ["holds in part (3 of 4*; needs 4)", "holds in part (3 of 4; needs 4)"]
    );
}

#[test]
fn lower_mean_wins_if_lower_is_better() {
    let mut results = run_experiment(&format_beats_claim(""), "abcd");
    results.manifest.metrics[0].higher_is_better = false;
    assert_eq!(read_claim_result(&results, ""), "holds (4 of 4; needs 4)");
}

#[test]
fn insignificant_difference_fails_with_or_without_stored_comparison() {
    for compared_label in ["X", "Z"] {
        let mut experiment = TestExperiment::new(
            &SUBJECTS,
            &[30.0],
            &["X", "Y", "Z"],
            &format_beats_claim("confidence = 95"),
        );
        experiment.statistics.compare = vec![compared_label.into()];
        let get_margin = |group: &Group| if group.subject == "a" { 0.1 } else { 1.0 };
        let results = experiment.run(|group, technique| {
            if technique == "X" {
                50.0 + get_margin(group)
            } else {
                50.0
            }
        });
        // The failed check is within sampling error of significance.
        assert_eq!(read_claim_result(&results, ""), "inconclusive (3 of 4; needs 4)");
    }
}

#[test]
fn claim_is_evaluated_for_each_variant() {
    let variants = "[[readings]]\nname = 'first'\n[[readings]]\nname = 'second'\nlabels = { X = 'X2' }\n";
    let results = run_experiment(&(format_beats_claim("") + variants), "");
    assert_eq!(read_claim_result(&results, "first"), "holds (4 of 4; needs 4)");
    assert_eq!(read_claim_result(&results, "second"), "inconclusive (0 of 4; needs 4)");
}

#[test]
fn exception_applies_to_every_variant_under_every_rule() {
    for rule in ["beats", "outperforms", "ranks-no-lower"] {
        let extra_keys =
            "contrasts = [{ technique = 'X', versus = ['Y'] }]\nexcept = [{ subject = 'a', technique = 'X' }]";
        let text = format_claim(&format!("rule = '{rule}'\n{extra_keys}"))
            + "[[readings]]\nname = 'r'\nlabels = { X = 'X2' }\n";
        assert!(
            read_claim_result(&run_experiment(&text, ""), "r").contains(" of 3; "),
            "{rule}"
        );
    }
}

#[test]
fn reproduction_result_depends_on_published_value() {
    let reproduced = format_claim("rule = 'reproduced'\ntolerance = 2");
    assert_eq!(
        read_claim_result(
            &run_experiment(&(reproduced.clone() + &format_published_means(61.5)), ""),
            ""
        ),
        "holds (8 of 8; needs 8)"
    );
    assert_eq!(
        read_claim_result(&run_experiment(&(reproduced + &format_published_means(62.5)), ""), ""),
        "holds in part (7 of 8; needs 8)"
    );
}

#[test]
fn band_overrides_tolerance() {
    let mut results = run_experiment(
        &(format_claim("rule = 'reproduced'\ntolerance = 2") + &format_published_means(66.0)),
        "",
    );
    results.bands.push(Band {
        subject: "a".into(),
        suites: "plan".into(),
        budget: to_budget(30.0),
        technique: "X".into(),
        metric: "score".into(),
        draws: 30,
        mean: 60.0,
        sd: 3.4,
        low: 53.0,
        high: 67.0,
    });
    assert_eq!(read_claim_result(&results, ""), "holds (8 of 8; needs 8)");
}

#[test]
fn joint_test_overrides_tolerance_and_reports_controls() {
    let report_toml =
        format_claim("rule = 'reproduced'\ntolerance = 2\ncells.techniques = ['X']") + &format_published_means(60.0);
    let mut results =
        TestExperiment::new(&SUBJECTS, &[30.0], &["X", "Y", "Z", "random"], &report_toml).run(|_, _| 60.0);
    assert_eq!(
        read_claim_result(&results, ""),
        "holds (4 of 4; needs 4; a random order gets 4)"
    );
    assert!(format_remarks(&results).contains("judged here one by one"));
    for (technique, pass_count) in [("X", 3), ("Y", 0), ("Z", 2), ("random", 1)] {
        results
            .joint
            .extend(SUBJECTS.iter().enumerate().map(|(index, &subject)| JointTestRow {
                subject: subject.into(),
                technique: technique.into(),
                metric: "score".into(),
                against: "X".into(),
                cells: 1,
                draws: 30,
                t2: if index < pass_count { 1.0 } else { 40.0 },
                p: if index < pass_count { 0.01 } else { 0.009 },
                log_likelihood: -1.0,
                error: 1.0,
            }));
    }
    let expected = "holds in part (3 of 4; needs 4; a random order gets 1; the nearest wrong technique gets 2)";
    assert_eq!(read_claim_result(&results, ""), expected);

    let index = ResultsIndex::new(&results);
    let ranking = index.rank_by_joint_test("score", "X");
    let labels: Vec<&str> = ranking.iter().map(|&(label, _)| label).collect();
    assert_eq!(labels, ["X", "Z", "random", "Y"]);
    let totals = JointTestTotals::from_rows(&ranking[0].1);
    assert_eq!(
        (totals.passing_count, totals.mean_count, totals.t_squared),
        (3, 4, 43.0)
    );
}

#[test]
fn remarks_flag_claim_contradicted_by_published_values() {
    let contradiction = "The paper's own numbers do not bear out \"X is good\": 3 of 4 checks pass.";
    assert!(
        !format_remarks(&run_experiment(
            &(format_beats_claim("") + &format_published_means(60.0)),
            ""
        ))
        .contains("do not bear out")
    );
    let results = run_experiment(&(format_beats_claim("") + &format_published_means(45.0)), "");
    assert_eq!(
        EvaluatedClaims::evaluate(&ResultsIndex::new(&results)).claims[0]
            .published
            .as_ref()
            .unwrap()
            .to_string(),
        "holds in part (3 of 4; needs 4)"
    );
    assert!(format_remarks(&results).contains(contradiction));
}

#[test]
fn varies_less_compares_interquartile_ranges() {
    let rule = format_claim("rule = 'varies-less'\ncontrasts = [{ technique = 'X', versus = ['Y'] }]");
    let get_spread = |group: &Group, technique: &str| match (technique, group.subject.as_str()) {
        ("X", "d") => 8.0,
        ("X", _) => 0.2,
        _ => 2.0,
    };
    let results = TestExperiment::new(&SUBJECTS, &[30.0], &["X", "Y"], &rule)
        .run_with_spread(|group, technique| (50.0, get_spread(group, technique)));
    assert_eq!(read_claim_result(&results, ""), "holds in part (3 of 4; needs 4)");
}
