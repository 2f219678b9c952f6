//! `priolab explain`, checked against the stored scores and against scores recomputed from its output.

use proptest::prelude::*;
use proptest::test_runner::{Config, RngSeed};
use serde_json::Value;

use crate::support::*;

const EXPERIMENT: &str = "subjects = ['sim-tcas', 'sim-schedule']
suites = ['bigcov']
suite_count = 3
budgets = [10, 40]
metrics = ['napfd', 'apfd']
versions.count = 4
techniques = [
  { kind = 'vc' },
  { kind = 'random' },
  { kind = 'additional' },
  { kind = 'adaptive' },
  { kind = 'cc', alpha = [0.0, 0.5], tune_on = 'other-subjects' },
]
";

const HISTORY: &str = "build,test,verdict
1,a,pass
1,b,fail
1,c,pass
2,a,fail
2,b,fail
2,c,pass
3,a,fail
3,b,pass
3,c,fail
";

fn run_explain(directory: &TestDirectory, options: &str) -> Value {
    serde_json::from_str(&directory.run_ok(&format!("explain out --json {options}"))).unwrap()
}

/// Computes NAPFD from the order, the `executed` flags and the faults of an explanation.
fn compute_napfd(explanation: &Value) -> Option<f64> {
    let tests = explanation["tests"].as_array().unwrap();
    let executed_count = tests.iter().filter(|test| test["executed"] == true).count();
    let mut first_positions = std::collections::HashMap::new();
    for (index, test) in tests.iter().enumerate() {
        for fault in test["faults"].as_array().unwrap() {
            first_positions.entry(fault.as_str().unwrap()).or_insert(index + 1);
        }
    }
    let detected_positions = first_positions.values().filter(|&&position| position <= executed_count);
    let area: f64 = detected_positions
        .map(|&position| 1.0 - (position as f64 - 0.5) / executed_count as f64)
        .sum();
    (!first_positions.is_empty()).then(|| 100.0 * area / first_positions.len() as f64)
}

#[test]
fn explanation_of_any_cell_gives_its_stored_score() {
    let directory = TestDirectory::new();
    directory.run_experiment(EXPERIMENT, "");
    let mut rows = parse_csv(&directory.run_ok("export out"));
    rows.retain(|row| row.get_text("metric") == "napfd" && !row.get_text("score").is_empty());
    assert!(rows.len() > 100);

    let config = Config {
        cases: 30,
        rng_seed: RngSeed::Fixed(26),
        failure_persistence: None,
        ..Config::default()
    };
    proptest!(config, |(index in 0..rows.len())| {
        let row = &rows[index];
        let options = ["subject", "technique", "budget", "suite", "session"].map(|column| format!("--{column} {}", row.get_text(column)));
        let explanation = run_explain(&directory, &options.join(" "));
        for score in [explanation["scores"]["napfd"].as_f64(), compute_napfd(&explanation)] {
            prop_assert!((score.unwrap() - row.get_number("score")).abs() < 1e-5, "{options:?}");
        }
    });
}

#[test]
fn build_of_a_history_shows_priorities_and_missed_failures() {
    let directory = TestDirectory::new();
    let experiment = "subjects = ['ci']\nmetrics = ['recall']\nbudgets = [67]\nties = 'suite-order'\n\
                      techniques = [{ kind = 'recently-failed' }, { kind = 'suite-order' }]\n";
    directory
        .write("ci.csv", HISTORY)
        .run_experiment(experiment, "--data ci.csv");

    directory.record_output("explain out --technique recently-failed --versus suite-order --session 3");
    assert_eq!(directory.read_files("out/explanations").len(), 2);
    let explanation = run_explain(&directory, "--technique suite-order --session 3");
    assert_eq!(explanation["missed_faults"], serde_json::json!(["c"]));
    assert_eq!(explanation["scores"]["recall"], 50.0);
}

#[test]
fn losses_start_with_the_largest_stored_difference() {
    let directory = TestDirectory::new();
    directory.run_experiment(EXPERIMENT, "");
    let mut rows = parse_csv(&directory.run_ok("export out"));
    rows.retain(|row| {
        row.get_text("metric") == "napfd" && row.get_text("subject") == "sim-tcas" && !row.get_text("score").is_empty()
    });
    let differences = std::iter::zip(
        select_technique_rows(&rows, "adaptive"),
        select_technique_rows(&rows, "random"),
    )
    .map(|(baseline, row)| baseline.get_number("score") - row.get_number("score"));

    let largest_loss = &run_explain(&directory, "--subject sim-tcas --technique random --versus adaptive")["losses"][0];
    let difference = largest_loss["versus_score"].as_f64().unwrap() - largest_loss["score"].as_f64().unwrap();
    assert!((difference - differences.fold(0.0, f64::max)).abs() < 1e-5);
}

#[test]
fn invalid_requests_and_changed_data_are_rejected() {
    let directory = TestDirectory::new();
    let experiment =
        "subjects = ['ci']\nmetrics = ['apfd']\nties = 'suite-order'\ntechniques = [{ kind = 'suite-order' }]\n";
    directory
        .write("ci.csv", HISTORY)
        .run_experiment(experiment, "--data ci.csv");

    directory.assert_fails_with("explain out --technique suite-ordr", &["did you mean `suite-order`"]);
    directory.assert_fails_with("explain out --technique suite-order --session 4", &["from 1 to 3"]);
    directory
        .replace_text("ci.csv", "3,b,pass", "3,b,fail")
        .replace_text("ci.csv", "3,a,fail", "3,a,pass");
    directory.assert_fails_with(
        "explain out --technique suite-order --session 3",
        &["differs from the stored run"],
    );
}
