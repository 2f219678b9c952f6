//! Tests of how JUnit entries map to tests and verdicts, with entries in the form that real runners write.

use priolab_subjects::{Library, LoadOptions, load_files};

use crate::support::*;

pub fn format_suite(name: &str, cases: &str) -> String {
    format!("<testsuite name='{name}'>{cases}</testsuite>")
}

#[test]
fn fixtures_scripts_and_collection_errors_are_not_tests() {
    let cases = "<testcase classname='m' name='a'/><testcase time='0.0'/>
        <testcase classname='shop.CartTest' name=''><error/></testcase>
        <testcase classname='shop.CartTest' name='shop.CartTest'><error/></testcase>
        <testcase classname='shop.CartTest' name='initializationError'><failure/></testcase>
        <testcase classname='' name='tests.test_cart'><error message='collection failure'/></testcase>
        <testcase classname='' name='tests.test_off'><skipped message='collection skipped'/></testcase>
        <testcase classname='Test suite failed to run' name='cart.test.js'><error/></testcase>
        <testcase classname='@setup-script:seed' name='seed'/>
        <testcase classname='same' name='same'><failure/></testcase>";
    let subject = load_fixture(&[("history.xml", &format_suite("shop.CartTest", cases))]).unwrap();
    assert_eq!(format_builds(&subject), ["history.xml: m.a, same!"]);
    assert_warns(&subject, "`tests.test_cart`");
}

#[test]
fn verdicts_of_retries_skips_and_expected_failures() {
    let cases = "<testcase name='a' time='1'><flakyFailure/></testcase>
        <testcase name='b' time='1'><failure/><rerunFailure/></testcase>
        <testcase name='c' time='1'><failure/></testcase><testcase name='d' time='1'/>
        <testcase name='c' time='3'/><testcase name='d' time='1'><error/></testcase>
        <testcase name='e' time='0' status='run' result='skipped'/>
        <testcase name='f' time='2'><skipped type='pytest.xfail'/></testcase>
        <testcase name='g' time='NaN'/><testcase name='h' time='-0.001'/><testcase name='i'/>";
    let subject = load_fixture(&[("history/1.xml", &format_suite("", cases))]).unwrap();
    assert_eq!(format_builds(&subject), ["1: a~ 1, b! 1, c~ 2, d! 1, e-, f 2, g, h, i"]);
    let failing_report = format_suite("s", "<testcase name='a'><failure/></testcase>");
    let passing_report = format_suite("s", "<testcase name='a'/>");
    assert_eq!(
        format_builds(
            &load_fixture(&[
                ("history/1/linux.xml", &failing_report),
                ("history/1/mac.xml", &passing_report)
            ])
            .unwrap()
        ),
        ["1: s.a!"]
    );
}

#[test]
fn entry_beyond_pytest_test_count_is_rerun() {
    let cases = "<testcase name='a'/><testcase name='b'/><testcase name='a'/><testcase name='c'/>
        <testcase name='b'><failure/></testcase>";
    for (declared_test_count, expected_build) in [
        (3, "1: pytest.a~, pytest.b!, pytest.c"),
        (5, "1: pytest.a, pytest.b!, pytest.c"),
    ] {
        let report = format!("<testsuite name='pytest' tests='{declared_test_count}'>{cases}</testsuite>");
        assert_eq!(
            format_builds(&load_fixture(&[("history/1.xml", &report)]).unwrap()),
            [expected_build]
        );
    }
}

#[test]
fn suite_name_qualifies_only_ambiguous_test_names() {
    let shared_case = "<testcase classname='t' name='adds'/>";
    let unique_case = "<testcase classname='t' name='own'/>";
    let two_suites = format!(
        "<testsuites>{}{}</testsuites>",
        format_suite("cart", shared_case),
        format_suite("user", &format!("{shared_case}{unique_case}"))
    );
    let subject = load_fixture(&[
        ("history/1.xml", &format_suite("user", shared_case)),
        ("history/2.xml", &two_suites),
        ("history/3.xml", &format_suite("new", unique_case)),
    ]);
    assert_eq!(
        format_builds(&subject.unwrap()),
        ["1: user: t.adds", "2: cart: t.adds, user: t.adds, t.own", "3: t.own"]
    );
    assert_warns(
        &load_fixture(&[("history.xml", &two_suites.replace("user", "cart"))]).unwrap(),
        "give their `file`: `t.adds`",
    );
}

#[test]
fn unrelated_files_empty_reports_and_disjoint_builds_are_tolerated() {
    let first_report = format_suite("m", "<testcase name='a'/>");
    let second_report = format_suite("m", "<testcase name='b'/>");
    let directory = TestDirectory::with_files(&[
        ("history/1/junit.xml", &first_report),
        ("history/2/junit.xml", &second_report),
        (
            "history/2/coverage.xml",
            "<?xml version='1.0'?><coverage><class name='testsuite'/></coverage>",
        ),
        ("history/3/junit.xml", ""),
        ("history/4/junit.xml", "<testsuites/>"),
    ]);
    let subject = load_files(&directory.to_files("")).unwrap();
    assert_eq!(format_builds(&subject), ["1: m.a", "2: m.b"]);
    assert_warns(&subject, "`2/coverage.xml`, `3/junit.xml`, `4/junit.xml`");
    let history_library = Library::open(&[directory.path().join("history")], None).unwrap();
    assert_eq!(
        format_builds(&history_library.load("history", &LoadOptions::default()).unwrap()),
        format_builds(&subject)
    );
}

#[test]
fn empty_history_directory_requires_test_list() {
    let directory = TestDirectory::new();
    std::fs::create_dir(directory.path().join("history")).unwrap();
    assert_fails(load_files(&directory.to_files("")), &["history", "--tests"]);
    directory.write_file("tests.txt", "a\nb\n");
    let subject = load_files(&directory.to_files("")).unwrap();
    assert_eq!((subject.tests, subject.builds), (2, Some(vec![])));
}

#[test]
fn report_provides_times_and_faults() {
    let report = format_suite(
        "m",
        "<testcase name='a' time='1'><flakyError/></testcase><testcase name='b' time='2'><failure/></testcase>",
    );
    let subject = load_fixture(&[("faults.xml", &report), ("times.xml", &report)]).unwrap();
    assert_eq!(
        (format_faults(&subject), subject.times),
        ("0 1".into(), Some(vec![1_000_000_000, 2_000_000_000]))
    );
    assert_fails(
        load_fixture(&[("faults/1.xml", &report), ("faults/2.xml", &report)]),
        &["2 builds"],
    );
    assert_fails(
        load_fixture(&[("times.xml", &format_suite("m", "<testcase name='a'/>"))]),
        &["times.xml", "no times"],
    );
}

#[test]
fn slow_pytest_skip_counts_as_run_if_report_has_subtests() {
    let format_case = |time| format!("<testcase name='t{time}' time='{time}'><skipped type='pytest.skip'/></testcase>");
    for (declared_test_count, expected_executed_flags) in [(2, [false, false]), (5, [false, true])] {
        let report = format!(
            "<testsuite name='pytest' tests='{declared_test_count}'>{}{}</testsuite>",
            format_case(0),
            format_case(2)
        );
        let runs = load_fixture(&[("history/1.xml", &report)])
            .unwrap()
            .builds
            .unwrap()
            .remove(0)
            .runs;
        assert_eq!(
            runs.iter().map(|run| run.was_executed()).collect::<Vec<_>>(),
            expected_executed_flags
        );
    }
}

#[test]
fn time_may_have_thousands_separators_of_any_locale() {
    for time in ["1,234.5", "1.234,5", "1 234,5", "1\u{202f}234,5", "1’234.5", "1234,5"] {
        let report = format_suite("", &format!("<testcase name='a' time='{time}'/>"));
        let subject = load_fixture(&[("history/1.xml", &report)]).unwrap();
        assert_eq!(format_builds(&subject), ["1: a 1234.5"], "{time}");
    }
    let report = format_suite("", "<testcase name='a' time='1.2,5'/><testcase name='b' time='1'/>");
    assert_warns(
        &load_fixture(&[("history/1.xml", &report)]).unwrap(),
        "time is unknown: 1",
    );
}

#[test]
fn status_attribute_sets_verdict() {
    let statuses = ["ignored", "SKIPPED", "untested", "Error", "failure", "passed", "run"];
    let cases = statuses.map(|status| format!("<testcase name='{status}' status='{status}'/>"));
    let subject = load_fixture(&[("history/1.xml", &format_suite("", &cases.concat()))]).unwrap();
    assert_eq!(
        format_builds(&subject),
        ["1: ignored-, SKIPPED-, untested-, Error!, failure!, passed, run"]
    );
}

#[test]
fn subdirectories_with_one_build_each_form_one_subject() {
    let list_subjects = |paths: &[&str]| {
        let directory = TestDirectory::new();
        for path in paths {
            directory.write_file(&format!("reports/{path}"), format_suite("s", "<testcase name='a'/>"));
        }
        Library::open(&[directory.path().join("reports")], None)
            .unwrap()
            .names()
            .join(" ")
    };
    assert_eq!(list_subjects(&["SHOP-45/junit.xml", "SHOP-46/junit.xml"]), "reports");
    assert_eq!(
        list_subjects(&["SHOP-45/unit.xml", "SHOP-45/e2e.xml", "SHOP-46/unit.xml"]),
        "reports"
    );
    assert_eq!(
        list_subjects(&["mon/target/out/TEST-p.A.xml", "tue/target/out/TEST-p.A.xml"]),
        "reports"
    );
    assert_eq!(list_subjects(&["app1/1.xml", "app2/1.xml"]), "app1 app2");
    assert_eq!(
        list_subjects(&["shop/mon.xml", "shop/tue.xml", "web/mon.xml"]),
        "shop web"
    );
}
