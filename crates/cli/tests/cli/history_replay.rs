//! Replays and orders on CI histories: the rules, the information that a technique receives, and the exports.

use priolab::model::Seed;
use priolab::results::polars::prelude::DataFrame;
use rand::RngExt;
use serde_json::{Value, json};

use crate::support::*;

const HEADER: &str = "data = 'ci.csv'\nsubjects = ['ci']\nmetrics = ['napfd']\nbudgets = [50]\nbudget_of = 'time'\n";

/// Formats a history. `get_run(build, test)` returns whether the test failed and its duration, or `None` if it did not run.
fn format_history(
    build_count: usize,
    test_count: usize,
    mut get_run: impl FnMut(usize, usize) -> Option<(bool, usize)>,
) -> String {
    let mut text = "build,test,verdict,duration\n".to_owned();
    for (build, test) in (1..=build_count).flat_map(|build| (0..test_count).map(move |test| (build, test))) {
        if let Some((failed, time)) = get_run(build, test) {
            text += &format!("{build},t{test},{},{time}\n", if failed { "fail" } else { "pass" });
        }
    }
    text
}

fn select_columns(frame: &DataFrame, columns: &[&str]) -> Vec<Vec<String>> {
    let get_field = |name: &str, row| frame.column(name).unwrap().get(row).unwrap().str_value().into_owned();
    (0..frame.height())
        .map(|row| columns.iter().map(|name| get_field(name, row)).collect())
        .collect()
}

#[test]
fn replay_hides_durations_of_current_build() {
    let (directory, mut rng) = (TestDirectory::new(), Seed::new(1).rng());
    directory.write(
        "ci.csv",
        format_history(300, 40, |_, _| {
            Some(if rng.random_bool(0.05) { (true, 2) } else { (false, 10) })
        }),
    );
    let summary = directory.run_experiment(
        &[
            HEADER,
            "ties = 'random'\n",
            &format_techniques(&["random", "adaptive", "rocket"]),
        ]
        .concat(),
        "",
    );
    assert!(
        summary.iter().all(|row| (row.get_number("mean") - 25.0).abs() < 6.0),
        "{summary:?}"
    );
}

#[test]
fn exported_orders_equal_the_order_command_on_earlier_builds() {
    let (directory, mut rng) = (TestDirectory::new(), Seed::new(2).rng());
    let text = format_history(6, 9, |_, _| Some((rng.random_bool(0.2), rng.random_range(1..9))));
    let experiment = [
        HEADER,
        "ties = 'random'\nhistory.learn = 'all'\n",
        &format_techniques(&["vc", "adaptive"]),
    ]
    .concat();
    directory
        .write("ci.csv", &text)
        .run_experiment(&experiment, "--orders --every-session --timings");
    let orders = priolab::results::read_frame(&directory.path("out/orders.parquet")).unwrap();
    let orders = select_columns(&orders, &["technique", "build", "chosen", "test"]);
    assert_eq!(orders.len(), 2 * 6 * 9);
    for (kind, build) in ["vc", "adaptive"]
        .into_iter()
        .flat_map(|kind| (2..=6).map(move |build| (kind, build)))
    {
        directory.write(
            "past.csv",
            text.lines().take(1 + 9 * (build - 1)).collect::<Vec<_>>().join("\n"),
        );
        let stdout = directory.run_ok(&format!(
            "order --technique {kind} --history past.csv --ties random --budget 50 --budget-of time"
        ));
        let selected_tests = orders
            .iter()
            .filter(|row| row[..3] == [kind, &build.to_string(), "true"])
            .map(|row| &row[3]);
        assert!(stdout.lines().eq(selected_tests), "{kind}, build {build}");
    }
    let scored_rows = select_columns(
        &priolab::results::observations(&directory.path("out")).unwrap(),
        &["session", "build"],
    );
    assert!(!scored_rows.is_empty() && scored_rows.iter().all(|row| row[0] == row[1]));
    let timings = directory.read_csv("out/timings.csv");
    assert!(
        timings.len() == 2
            && timings
                .iter()
                .all(|row| row.get_number("ordering_seconds") > 0.0 && row.get_text("sessions") == "6")
    );
    directory.run_ok("run x.toml --out out");
    assert!(!directory.path("out/timings.csv").exists() && !directory.path("out/orders.parquet").exists());
}

#[test]
fn time_budget_skips_a_slow_test_and_accepts_a_duration() {
    let directory = TestDirectory::new();
    directory.write(
        "ci.csv",
        format_history(1, 5, |_, test| Some((true, [30, 600, 30, 30, 30][test]))),
    );
    let run_order = |budget: &str| {
        directory.run_words(&format!(
            "order --technique recently-failed --history ci.csv --budget {budget}"
        ))
    };
    assert_eq!(run_order("10% --budget-of time"), "t0 t2");
    assert_eq!(
        ["90s", "1m30s", "1.5M", "1h"].map(run_order),
        ["t0 t2 t3", "t0 t2 t3", "t0 t2 t3", "t0 t1 t2 t3 t4"]
    );
    directory.assert_fails("order --technique kp --history ci.csv --budget soon");
}

#[test]
fn deleted_tests_are_omitted_with_a_warning_unless_listed() {
    let directory = TestDirectory::new();
    directory.write(
        "ci.csv",
        format_history(9, 12, |build, test| (test > 1 || build < 4).then_some((test < 2, 1))),
    );
    let output = directory
        .build_command("order --technique recently-failed --history ci.csv --budget 20%")
        .output()
        .unwrap();
    assert_eq!(String::from_utf8(output.stdout).unwrap(), "t2\nt3\n");
    assert!(
        String::from_utf8(output.stderr)
            .unwrap()
            .contains("assumed to be deleted")
    );
    assert_eq!(
        directory
            .write("tests", "t5\nt1")
            .run_words("order --technique recently-failed --history ci.csv --tests tests"),
        "t1 t5"
    );
}

#[test]
fn adaptive_runs_a_new_test_first() {
    let directory = TestDirectory::new();
    let coverage: String = (0..20).map(|test| format!("t{test},r{test}\n")).collect();
    directory
        .write("ci.csv", format_history(9, 20, |_, _| Some((false, 1))))
        .write("coverage.csv", format!("test,requirement\n{coverage}"));
    directory.write("tests", (0..=20).map(|test| format!("t{test}\n")).collect::<String>());
    for coverage_option in ["", "--coverage coverage.csv"] {
        assert_eq!(
            directory.run_words(&format!(
                "order --technique adaptive --history ci.csv --tests tests --budget 5% {coverage_option}"
            )),
            "t20"
        );
    }
}

#[test]
fn external_program_receives_names_changes_training_data_and_verdicts() {
    let program = "import json, sys
for event in map(json.loads, sys.stdin):
    print(json.dumps(event), file=open('events', 'a'))
    if event['event'] in ('session', 'step', 'train'):
        print(json.dumps(event.get('tests', 2 if event.get('test') == 0 else None)), flush=True)
";
    let directory = TestDirectory::new();
    directory
        .write("mine.py", program)
        .write("data/ci.csv", format_history(2, 3, |_, test| Some((test == 2, 4))));
    directory.write("data/other.csv", format_history(1, 1, |_, _| Some((true, 1))));
    let header =
        "data = 'data'\nsubjects = ['ci']\nmetrics = ['apfd']\nhistory = { warm_up = 1, train_on = ['ci', 'other'] }\n";
    let technique = "[[techniques]]\nkind = 'command'\ncommand = ['python3', 'mine.py']\ntrain = true\nreorder = true";
    assert_eq!(
        directory.run_experiment(&[header, technique].concat(), "")[0].get_number("mean"),
        50.0
    );
    let read_events = || {
        directory
            .read("events")
            .lines()
            .map(|line| line.parse().unwrap())
            .collect::<Vec<Value>>()
    };
    let events = read_events();
    let names: Vec<&str> = events.iter().map(|event| event["event"].as_str().unwrap()).collect();
    assert_eq!(
        names,
        [
            "suite", "session", "verdicts", "train", "session", "step", "step", "verdicts"
        ]
    );
    assert_eq!(
        [&events[0]["subject"], &events[1]["new_names"]],
        [&json!("ci"), &json!(["t0", "t1", "t2"])]
    );
    assert_eq!(
        [&events[2]["times"], &events[4]["build"]["name"]],
        [&json!([4.0, 4.0, 4.0]), &json!("2")]
    );
    let training_build_counts: Vec<_> = events[3]["histories"]
        .as_array()
        .unwrap()
        .iter()
        .map(|history| (&history["subject"], history["builds"].as_array().unwrap().len()))
        .collect();
    assert_eq!(training_build_counts, [(&json!("other"), 1), (&json!("ci"), 1)]);
    assert_eq!(events[5], json!({ "event": "step", "test": 0, "failed": false }));

    directory.write("changed", "\u{feff}src/a b.py\r\n\r\nREADME\r\n");
    directory.run_ok(
        "order --history data/ci.csv --changed changed --technique command --set command=['python3','mine.py']",
    );
    assert_eq!(
        read_events().pop().unwrap()["build"]["changed_files"],
        json!(["src/a b.py", "README"])
    );
    directory
        .replace_text("x.toml", "'other'", "'othre'")
        .assert_fails("run x.toml");
}

#[test]
fn repetitions_draw_new_ties_and_a_leaking_test_order_requires_a_tie_rule() {
    let directory = TestDirectory::new();
    let header = "data = 'ci.csv'\nsubjects = ['ci']\nmetrics = ['apfd']\nsuite_count = 4\n";
    directory.write(
        "ci.csv",
        format_history(10, 10, |build, test| Some((test + 1 == build, 1))),
    );
    directory
        .write("x.toml", [header, &format_techniques(&["recently-failed"])].concat())
        .assert_fails("run x.toml");
    let summary = directory.run_experiment(&["ties = 'random'\n", &directory.read("x.toml")].concat(), "");
    let mut means = select_columns(
        &priolab::results::observations(&directory.path("out")).unwrap(),
        &["score"],
    );
    means.dedup();
    assert!(summary[0].get_text("n") == "40" && means.len() > 1);
    directory
        .replace_text("x.toml", "suite_count = 4", "history.warm_up = '100%'")
        .assert_fails("run x.toml");
}

#[test]
fn ci_experiment_runs_with_and_without_durations() {
    let directory = TestDirectory::new();
    let text = format_history(40, 20, |build, test| Some((test == 7 && build % 2 == 0, 1 + test % 3)));
    let untimed_text: String = text
        .lines()
        .map(|line| line.rsplit_once(',').unwrap().0.to_owned() + "\n")
        .collect();
    directory
        .write("data/timed.csv", text)
        .write("data/untimed.csv", untimed_text)
        .run_ok("run ci --data data --out out");
    let rows = directory.read_csv("out/summary.csv");
    let find_mean = |subject, technique, metric| {
        let has_key = |row: &&CsvRow| {
            ["subject", "budget", "technique", "metric"].map(|name| row.get_text(name))
                == [subject, "25", technique, metric]
        };
        rows.iter().find(has_key).map(|row| row.get_number("mean"))
    };
    for subject in ["timed", "untimed"] {
        assert_eq!(find_mean(subject, "recently-failed", "missed"), Some(0.0));
        assert!(
            find_mean(subject, "random", "missed") > Some(50.0)
                && find_mean(subject, "random", "time-saved") >= Some(75.0)
        );
    }
    assert_eq!(
        ["timed", "untimed"].map(|subject| find_mean(subject, "recently-failed", "time-to-first-failure")),
        [Some(2.0), None]
    );
}
