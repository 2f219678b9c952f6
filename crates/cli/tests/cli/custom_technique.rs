//! A user's technique, as an external program and in Rust.

use std::io::{BufRead, BufReader};
use std::os::unix::process::ExitStatusExt;
use std::path::Path;
use std::process::Stdio;

use crate::support::*;

/// Starts a child process that keeps priolab's standard error open. Reading that stream to its end therefore waits for the
/// child, which creates the file `survived` unless it is killed.
const BACKGROUND_CHILD: &str = "(sleep 20; touch survived) >&2 &";

fn create_program(script: &str, timeout_seconds: f64) -> TestDirectory {
    let directory = TestDirectory::with_shop();
    let header = "data = 'shop'\nsubjects = ['shop']\nmetrics = ['napfd']\nsuite_count = 1\n";
    let technique = "[[techniques]]\nlabel = 'mine'\nkind = 'command'\ncommand = ['sh', 'mine.sh']\n";
    directory.write("x.toml", format!("{header}{technique}timeout = {timeout_seconds}\n"));
    directory.write("mine.sh", format!("{BACKGROUND_CHILD}\n{script}"));
    directory
}

#[test]
fn python_example_equals_the_built_in_kp() {
    let directory = TestDirectory::with_shop();
    let experiment = get_repository_root().join("experiments/own-program.toml");
    assert_succeeds(directory.build_command("run --out out").arg(&experiment));
    let assert_equal = |summary: Vec<CsvRow>| {
        assert_eq!(
            select_technique_rows(&summary, "KP in Python"),
            select_technique_rows(&summary, "KP")
        );
    };
    assert_equal(directory.read_csv("out/summary.csv"));

    directory.copy_from_repository("scripts", "scripts");
    directory.write(
        "experiments/ci.toml",
        std::fs::read_to_string(experiment).unwrap().replace("bigcov", "whole"),
    );
    directory.run_ok("run experiments/ci.toml --data history.csv --subjects history --out out");
    assert_equal(directory.read_csv("out/summary.csv"));
    let run_order = |technique: &str| directory.run_ok(&format!("order --history history.csv --technique {technique}"));
    assert_eq!(
        run_order("command --set command=['python3','scripts/kp.py']"),
        run_order("kp")
    );
}

#[test]
fn protocol_error_names_suite_and_session_and_kills_child_processes() {
    let first_session = "read suite; read session; echo '[0,1,2,3,4,5,6,7,8,9]'; read verdicts; read session";
    let cases = [
        ("exit 3", "exit status: 3"),
        ("kill -9 $$", "signal: 9"),
        ("yes | tr -d '\\n'", "not a JSON list"),
        ("yes", "not a JSON list"),
        ("echo hello; read more", "\"hello\\n\""),
        ("echo '[0,1,2]'", "omits test 3"),
        ("echo '[0,0]'", "test 0 twice"),
        ("echo '[10]'", "test 10"),
    ];
    for (script, cause) in cases {
        let directory = create_program(&format!("{first_session}; {script}"), 15.0);
        directory.assert_fails_with("run x.toml", &["`mine`", "shop", "suite 1", "session 2", cause]);
        assert!(
            !directory.path("survived").exists() && !directory.path("results").exists(),
            "{script}"
        );
    }
}

#[test]
fn program_is_killed_at_its_timeout() {
    let directory = create_program("wait", 0.2);
    directory.assert_fails("run x.toml");
    assert!(!directory.path("survived").exists());
    directory
        .replace_text("x.toml", "'sh', 'mine.sh'", "'sh mine.sh'")
        .assert_fails("run x.toml");
}

#[test]
fn signal_kills_the_program_and_keeps_earlier_results() {
    let directory = create_program("echo started >&2; wait", 60.0);
    directory.run_ok("run shop.toml --out out");
    let expected_files = directory.read_files("out");
    let order = "order --history history.csv --technique command --set command=['sh','mine.sh']";
    for (line, signal) in [("run x.toml --out out", 2), ("run x.toml --out out", 15), (order, 15)] {
        let mut child = directory.build_command(line).stderr(Stdio::piped()).spawn().unwrap();
        let mut lines = BufReader::new(child.stderr.take().unwrap()).lines();
        // A run first prints the number of reused cells.
        assert!(lines.any(|line| line.unwrap() == "started"));
        assert_succeeds(&mut directory.build_shell_command(&format!("kill -{signal} {}", child.id())));
        assert_eq!(lines.count(), 0);
        assert_eq!(child.wait().unwrap().signal(), Some(signal));
        assert!(!directory.path("survived").exists());
    }
    directory.run_ok("report out");
    assert_same_files(&directory.read_files("out"), &expected_files);
}

#[test]
fn program_receives_coverage_times_and_budget() {
    let directory = TestDirectory::new();
    directory
        .write("coverage.csv", "test,p,q\na,0,1\nb,1,1\n")
        .write("times.csv", "test,time\na,0.5\nb,1.5\n");
    directory.write("mine.sh", "head -n 2 > events; echo '[1, 0]'");
    let arguments = "order --coverage coverage.csv --times times.csv --budget 75 --budget-of time \
        --technique command --set command=['sh','mine.sh'] --set coverage=[]";
    assert_eq!(directory.run_words(arguments), "b");
    let events: Vec<serde_json::Value> = directory
        .read("events")
        .lines()
        .map(|line| line.parse().unwrap())
        .collect();
    assert_eq!(events[0]["coverage"].to_string(), "[[1],[0,1]]");
    assert_eq!(
        [events[1]["times"].to_string(), events[1]["budget"].to_string()],
        ["[0.5,1.5]", r#"{"seconds":1.5}"#]
    );
}

#[test]
fn rust_example_registers_its_technique_for_run_and_order() {
    assert_example_registers_streak("own_technique");
}

#[test]
fn rust_example_of_release_0_2_0_runs_unchanged() {
    assert_example_registers_streak("released_own_technique");
}

fn assert_example_registers_streak(name: &str) {
    let example = Path::new(BINARY).with_file_name("examples").join(name);
    assert!(example.exists(), "build the examples first: cargo build --examples");
    let (directory, experiment) = (
        TestDirectory::with_shop(),
        get_repository_root().join("experiments/own-technique.toml"),
    );
    assert_succeeds(
        directory
            .build_program_command(&example)
            .args(["run", "--out", "out"])
            .arg(experiment),
    );
    assert_eq!(
        select_technique_rows(&directory.read_csv("out/summary.csv"), "streak-0.01").len(),
        4
    );
    // `refund` failed in two consecutive builds. So did `coupon`, which then passed.
    let order = "order --technique streak --history history.csv --budget 25".split(' ');
    assert_eq!(
        assert_succeeds(directory.build_program_command(&example).args(order)),
        "refund\ncoupon\n"
    );
}
