//! CI histories, against a worked example.
//!
//! KP with a budget of 50% of the tests. In build 2, b is skipped and c is repeated:
//!
//! | build | order   | run | failing | napfd | priorities of a to e after it |
//! |-------|---------|-----|---------|-------|-------------------------------|
//! | 1     | a b c d | a b | c       | 0     | .5 .5 1 1 1                   |
//! | 2     | c d e a | c d | c e     | 37.5  | .75 .5 .5 .5 1                |
//! | 3     | a b     | a   |         |       | .375 .75 .5 .5 1              |
//! | 10    | e b c a | e b | b c     | 12.5  |                               |
//!
//! With a time budget, build 1 runs all tests, since no duration is known, and c ends after the budget. Build 2 then
//! runs e a, and build 10 runs c a. Both score 37.5.

use crate::support::*;

/// A test's name, verdict and duration in seconds.
type Run = (&'static str, &'static str, u32);

const BUILDS: [(u32, &[Run]); 4] = [
    (
        1,
        &[("a", "pass", 1), ("b", "pass", 1), ("c", "fail", 1), ("d", "pass", 1)],
    ),
    (
        2,
        &[
            ("a", "pass", 1),
            ("b", "skip", 1),
            ("c", "pass", 1),
            ("d", "pass", 1),
            ("c", "fail", 5),
            ("e", "fail", 1),
        ],
    ),
    (3, &[("b", "pass", 1), ("a", "pass", 1)]),
    (
        10,
        &[("a", "pass", 1), ("b", "fail", 1), ("c", "fail", 1), ("e", "pass", 1)],
    ),
];

const EXPERIMENT: &str = "subjects = ['ci']
budgets = [50]
metrics = ['napfd']
cases = [{ name = 'tests' }, { name = 'time', budget_of = 'time' }]
[[techniques]]
kind = 'kp'
";

/// Formats `BUILDS` as a table in RETECS's format, which has no verdict for a skipped test.
fn format_table() -> String {
    let mut text = "Id;Name;Duration;CalcPrio;LastRun;LastResults;Verdict;Cycle\n".to_owned();
    for (build, runs) in BUILDS {
        for (test, verdict, time) in runs.iter().filter(|run| run.1 != "skip") {
            text += &format!(
                "1;{test};{time};0;2020-01-01 00:00:00;[];{};{build}\n",
                u8::from(*verdict == "fail")
            );
        }
    }
    text
}

fn write_reports(directory: &TestDirectory, path: &str) {
    let format_testcase = |&(test, verdict, time): &Run| {
        let child_element = match verdict {
            "fail" => "<failure/>",
            "skip" => "<skipped/>",
            _ => "",
        };
        format!("<testcase classname='T' name='{test}' time='{time}'>{child_element}</testcase>")
    };
    for (build, runs) in BUILDS {
        let cases: String = runs.iter().map(format_testcase).collect();
        directory.write(
            format!("{path}/build{build}.xml"),
            format!("<testsuite>{cases}</testsuite>"),
        );
    }
}

#[test]
fn each_history_format_gives_the_scores_of_the_worked_example() {
    let directory = TestDirectory::new();
    directory
        .write("table/ci.csv", format_table())
        .write("table-in-directory/ci/history.csv", format_table());
    write_reports(&directory, "reports/ci");
    write_reports(&directory, "reports-in-directory/ci/history");
    for data in ["table", "table-in-directory", "reports", "reports-in-directory"] {
        let summary = directory.run_experiment(EXPERIMENT, &format!("--data {data}"));
        let get_scores = |row: &CsvRow| ["n", "min", "median", "max"].map(|column| row.get_number(column));
        let scores: Vec<_> = summary.iter().map(get_scores).collect();
        assert_eq!(scores, [[3.0, 0.0, 12.5, 37.5], [3.0, 0.0, 37.5, 37.5]], "{data}");
    }
}

#[test]
fn history_without_coverage_runs_only_techniques_that_require_none() {
    let directory = TestDirectory::new();
    let experiment = EXPERIMENT.replace(&format_techniques(&["kp"]), &format_techniques(&list_kinds()));
    directory.write("ci.csv", format_table()).write("x.toml", &experiment);
    directory.assert_fails("run x.toml --data ci.csv");
    let summary = directory.run_experiment(&format!("skip_missing = true\n{experiment}"), "--data ci.csv");
    for kind in [
        "kp",
        "cc",
        "vc",
        "random",
        "optimal",
        "kp-failures",
        "recently-failed",
        "rocket",
        "ucb",
    ] {
        assert_eq!(select_technique_rows(&summary, kind).len(), 2);
    }
    assert!(directory.read("out/report.html").contains("is omitted"));
}

#[test]
fn history_without_failures_is_rejected_by_run_and_accepted_by_order() {
    let directory = TestDirectory::new();
    directory
        .write("ci.csv", "build,test,verdict,time\n1,a,pass,1\n2,a,pass,1\n")
        .write("x.toml", EXPERIMENT);
    directory.assert_fails("run x.toml --data ci.csv");
    assert_eq!(directory.run_words("order --technique vc --history ci.csv"), "a");
}
