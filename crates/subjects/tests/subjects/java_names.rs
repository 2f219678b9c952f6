//! Tests that the names which different Java tools give one test are joined.

use priolab_subjects::{Files, load_files};

use crate::support::*;
use crate::tools::format_pit_report;

fn format_report(names: &[&str]) -> String {
    let cases: String = names
        .iter()
        .map(|name| format!("<testcase classname='p.T' name='{name}' time='1'/>"))
        .collect();
    format!("<testsuite>{cases}</testsuite>")
}

/// A PIT report in which `adds` kills the first mutant, and the invocations of `each` kill the other two.
fn format_jupiter_mutations() -> String {
    let format_id = |segments: &str| format!("p.T.[engine:junit-jupiter]/[class:p.T]/{segments}");
    format_pit_report(&[
        (&format_id("[method:adds()]"), ""),
        (
            &format_id("[test-template:each(int, long)]/[test-template-invocation:#1]"),
            "",
        ),
        (
            &format_id("[test-template:each(int, long)]/[test-template-invocation:#2]"),
            "",
        ),
    ])
}

#[test]
fn pit_names_match_reports_of_gradle_and_surefire_2() {
    for names in [
        ["each(int, long)[2]", "each(int, long)[1]", "adds()"],
        ["each{int, long}[2]", "each{int, long}[1]", "adds"],
    ] {
        let subject = load_fixture(&[
            ("times.xml", &format_report(&names)),
            ("faults.xml", &format_jupiter_mutations()),
        ])
        .unwrap();
        assert_eq!(format_faults(&subject), "001 010 100");
    }
}

#[test]
fn history_and_coverage_are_joined_across_name_notations() {
    for separator in [".", "#", "::"] {
        let coverage = format!("test,r1,r2\np.T{separator}b,1,0\np.T{separator}new,0,1\n");
        let subject = load_fixture(&[
            ("history.xml", &format_report(&["a()", "b()"])),
            ("coverage.csv", &coverage),
        ])
        .unwrap();
        assert_eq!(
            format_test_names(&subject),
            format!("p.T.a() p.T.b() p.T{separator}new")
        );
        assert_eq!(format_coverage(&subject), "00 10 01");
    }
}

#[test]
fn two_notations_in_one_file_are_distinct_tests() {
    let coverage = "test,r1,r2\np.T.a(),1,0\np.T.a,0,1\n";
    let subject = load_fixture(&[("history.xml", &format_report(&["a"])), ("coverage.csv", coverage)]).unwrap();
    assert_eq!(format_test_names(&subject), "p.T.a p.T.a()");
    assert_eq!(format_coverage(&subject), "01 10");

    let subject = load_fixture(&[("tests.txt", "p.T.a\np.T.b\n"), ("coverage.csv", coverage)]).unwrap();
    assert_eq!(format_coverage(&subject), "01 00");
}

#[test]
fn maven_runner_converts_names_of_java_tools() {
    let directory = TestDirectory::with_files(&[
        (
            "history.xml",
            &format_report(&["adds", "each{int, long}[1]", "each{int, long}[2]"]),
        ),
        ("faults.xml", &format_jupiter_mutations()),
        ("g/matrix.txt", "1 0 0 +\n0 1 0 +\n0 0 1 +\n"),
        (
            "g/tests.csv",
            "name,outcome,runtime,stacktrace\np.T#each(int)[1],PASS,1,\np.T#each(int)[2],PASS,2,\np.T#adds(),PASS,4,\n",
        ),
        (
            "m/testMap.csv",
            "TestNo,TestName,Runtime\n1,p.T[each(int)[1]],1\n2,p.T[each(int)[2]],2\n3,p.T[adds],4\n",
        ),
    ]);
    let subject = load_files(&Files {
        coverage: Some(directory.path().join("g/matrix.txt")),
        times: Some(directory.path().join("m/testMap.csv")),
        runner: "maven".parse().ok(),
        ..directory.to_files("")
    })
    .unwrap();
    assert_eq!(format_test_names(&subject), "p.T#adds p.T#each");
    assert_eq!(format_coverage(&subject), "001 110");
    assert_eq!(format_faults(&subject), "100 011");
    assert_eq!(subject.times.unwrap(), [4_000_000, 3_000_000]);
}
