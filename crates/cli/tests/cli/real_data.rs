//! Experiments on the real subjects, which `SIR_DATA` and `PUBLIC_DATA` locate.

use std::collections::BTreeSet;
use std::path::Path;

use crate::support::*;

const SIEMENS_SUBJECTS: [&str; 7] = [
    "printtokens",
    "printtokens2",
    "replace",
    "schedule",
    "schedule2",
    "tcas",
    "totinfo",
];

/// Experiment II's design, on a quarter of its suites.
const SESSION_DESIGN: &str = "suite_count = 250
budgets = [5, 10, 15, 20, 30]
coverage = ['branch']
metrics = ['apfd-detected']
versions.count = 29
statistics.tests = []
techniques = [
  { label = 'KP', kind = 'kp' },
  { label = 'CC', kind = 'cc' },
  { label = 'VC', kind = 'vc' },
  { label = 'CC-fit', kind = 'cc', reading = 'fitted' },
  { label = 'VC-fit', kind = 'vc', reading = 'fitted' },
]
";

fn run_on_data(experiment: &str, data: &Path) -> Vec<CsvRow> {
    let directory = TestDirectory::new();
    directory.write("x.toml", experiment);
    assert_succeeds(directory.build_command("run x.toml --out out --data").arg(data));
    directory.read_csv("out/summary.csv")
}

fn parse_built_in_experiment(name: &str) -> toml::Table {
    TestDirectory::new()
        .run_ok(&format!("list --show {name}"))
        .parse()
        .unwrap()
}

fn compute_mean(values: &[f64]) -> f64 {
    values.iter().sum::<f64>() / values.len() as f64
}

/// Returns the mean of each budget for one subject, plan and technique.
fn select_means(summary: &[CsvRow], subject: &str, plan: &str, technique: &str) -> Vec<f64> {
    summary
        .iter()
        .filter(|row| {
            ["subject", "suites", "technique"].map(|column| row.get_text(column)) == [subject, plan, technique]
        })
        .map(|row| row.get_number("mean"))
        .collect()
}

/// Runs `tests/expected/NAME.toml`, and compares its summary with `NAME.csv`, the means of an independent implementation.
fn assert_matches_expected(name: &str, data: &Path, get_tolerance: fn(&str) -> f64) {
    let stem = get_repository_root().join("crates/cli/tests/expected").join(name);
    let read_file = |extension| std::fs::read_to_string(stem.with_extension(extension)).unwrap();
    let actual_rows = run_on_data(&read_file("toml"), data);
    let expected_rows = parse_csv(&read_file("csv"));
    assert_eq!(actual_rows.len(), expected_rows.len());

    let is_history = name.starts_with("ling");
    let key_columns: &[&str] = if is_history {
        &["subject", "technique"]
    } else {
        &["subject", "suites", "budget", "technique", "metric"]
    };
    for expected in &expected_rows {
        let has_same_key = |row: &&CsvRow| {
            key_columns
                .iter()
                .all(|key| row.get_text(key) == expected.get_text(key))
        };
        let actual = actual_rows.iter().find(has_same_key).unwrap();
        if is_history {
            // Each repetition scores every build once.
            assert_eq!(
                actual.get_number("n") % expected.get_number("scored_builds"),
                0.0,
                "{actual:?}"
            );
        } else {
            assert_eq!(actual.get_text("n"), expected.get_text("n"), "{actual:?}");
        }
        let error = (actual.get_number("mean") - expected.get_number("mean")).abs();
        assert!(
            error <= get_tolerance(actual.get_text("technique")),
            "{actual:?}\n{expected:?}"
        );
    }
}

#[test]
#[ignore = "requires SIR_DATA"]
fn requires_sir_history_techniques_match_an_independent_implementation() {
    // Rounding decides near ties in CC and VC, and two implementations round differently.
    assert_matches_expected(
        "history",
        &get_data_directory("SIR_DATA"),
        |technique| match technique {
            "CC" | "VC" | "VC-printed" => 0.4,
            "VC-fit" => 1.0,
            _ => 0.05,
        },
    );
}

#[test]
#[ignore = "requires SIR_DATA"]
fn requires_sir_time_aware_techniques_match_an_independent_implementation() {
    assert_matches_expected("time-aware", &get_data_directory("SIR_DATA"), |_| 0.05);
}

#[test]
#[ignore = "requires PUBLIC_DATA"]
fn requires_public_results_of_other_studies_are_reproduced() {
    let data = get_data_directory("PUBLIC_DATA");
    assert_matches_expected("aga", &data.join("aga"), |_| 0.001);
    assert_matches_expected("fast", &data.join("fast"), |_| 0.5);
    // The independent implementation computes the expectation over random ties.
    assert_matches_expected("ling-published", &data.join("ling"), |_| 0.5);
    assert_matches_expected("ling-fair", &data.join("ling"), |_| 0.5);
}

#[test]
#[ignore = "requires SIR_DATA"]
fn requires_sir_means_are_close_to_table_7() {
    let experiment = format!("subjects = {SIEMENS_SUBJECTS:?}\nsuites = ['bigcov']\n{SESSION_DESIGN}");
    let summary = run_on_data(&experiment, &get_data_directory("SIR_DATA"));
    let built_in_experiment = parse_built_in_experiment("experiment-ii");
    let published_tables = built_in_experiment["published"]["means"].as_array().unwrap();

    for (label, max_error) in [("KP", 5.0), ("VC", 11.0), ("CC-fit", 4.0), ("VC-fit", 4.5)] {
        let published_table = published_tables
            .iter()
            .find(|table| label.starts_with(table["techniques"][0].as_str().unwrap()))
            .unwrap();
        let mut errors = Vec::new();
        for subject in SIEMENS_SUBJECTS {
            let published_means = published_table["rows"][subject].as_array().unwrap();
            for (actual_mean, published_mean) in select_means(&summary, subject, "bigcov", label)
                .iter()
                .zip(published_means)
            {
                errors.push((actual_mean - published_mean.as_float().unwrap()).abs());
            }
        }
        let mean_error = compute_mean(&errors);
        assert!(mean_error <= max_error, "{label} differs from Table 7 by {mean_error}");
    }
}

#[test]
#[ignore = "requires SIR_DATA"]
fn requires_sir_generated_plans_score_like_real_plans() {
    let def_use_subjects = ["printtokens2", "tcas", "totinfo"];
    let cases = format!(
        "[[cases]]\nsubjects = {SIEMENS_SUBJECTS:?}\nsuites = ['bigcov', 'generated-bigcov']\nwithout = ['CC-fit', 'VC-fit']\n\
         [[cases]]\nsubjects = {def_use_subjects:?}\nsuites = ['bigducov', 'generated-bigducov']\n\
         suite_count = 1000\nwithout = ['CC-fit', 'VC-fit']\n"
    );
    let summary = run_on_data(&[SESSION_DESIGN, &cases].concat(), &get_data_directory("SIR_DATA"));

    for (plan, subjects, tolerance) in [
        ("bigcov", &SIEMENS_SUBJECTS[..], 2.5),
        ("bigducov", &def_use_subjects, 3.0),
    ] {
        for subject in subjects {
            for label in ["KP", "CC", "VC"] {
                let real_mean = compute_mean(&select_means(&summary, subject, plan, label));
                let generated_mean =
                    compute_mean(&select_means(&summary, subject, &format!("generated-{plan}"), label));
                assert!(
                    (generated_mean - real_mean).abs() <= tolerance,
                    "{label} on {subject} {plan}: {generated_mean} against {real_mean}"
                );
            }
        }
    }
}

#[test]
#[ignore = "requires SIR_DATA"]
fn requires_sir_time_aware_study_has_the_published_groups() {
    // The study's design, without the slow integer programs and without the report that refers to them.
    let design_keys = [
        "protocol",
        "subjects",
        "suites",
        "suite_count",
        "suite_pick",
        "budgets",
        "budget_of",
        "ties",
        "metrics",
        "versions",
        "techniques",
    ];
    let mut experiment = parse_built_in_experiment("time-aware");
    experiment.retain(|key, _| design_keys.contains(&key));
    let techniques = experiment["techniques"].as_array_mut().unwrap();
    techniques.retain(|technique| !technique["kind"].as_str().unwrap().starts_with("ilp"));
    let summary = run_on_data(&experiment.to_string(), &get_data_directory("SIR_DATA"));

    let list_groups = |plan: &str| -> BTreeSet<(&str, &str)> {
        let rows = summary.iter().filter(|row| row.get_text("suites") == plan);
        rows.map(|row| (row.get_text("subject"), row.get_text("budget")))
            .collect()
    };
    let large_groups = list_groups("bigcov");
    let small_groups = list_groups("cov");
    assert_eq!((large_groups.len(), small_groups.len()), (40, 35));
    let expected_missing = ["printtokens2", "schedule", "schedule2", "tcas", "totinfo"].map(|subject| (subject, "5"));
    assert_eq!(
        large_groups.difference(&small_groups).copied().collect::<Vec<_>>(),
        expected_missing
    );
}

#[test]
#[ignore = "requires PUBLIC_DATA"]
fn requires_public_time_aware_study_runs_on_uneven_real_times() {
    let directory = TestDirectory::new();
    let data = get_data_directory("PUBLIC_DATA").join("modificare");
    assert_succeeds(
        directory
            .build_command("run time-aware --subjects JDepend --out out --data")
            .arg(data),
    );
    let summary = directory.read_csv("out/summary.csv");
    assert_ne!(
        select_technique_rows(&summary, "rt-add"),
        select_technique_rows(&summary, "st-add")
    );
    assert_eq!(select_technique_rows(&summary, "ILP-add").len(), 2 * 5 * 2);
}
