//! Tests of runnable test names, with listings and reports in the form that each runner writes.

use priolab_subjects::{Files, load_files};

use crate::reports::format_suite;
use crate::support::*;

/// Loads a history of one build with the (class, name) pairs `cases` for `runner`, and optionally its test `listing`.
fn load_with_runner(runner: &str, cases: &[(&str, &str)], listing: Option<&str>) -> priolab_model::Subject {
    let cases: String = cases
        .iter()
        .map(|(class, name)| format!("<testcase classname='{class}' name='{name}' time='1'/>"))
        .collect();
    let directory = TestDirectory::with_files(&[("history/1.xml", &format_suite("s", &cases))]);
    if let Some(listing) = listing {
        directory.write_file("tests.txt", listing);
    }
    load_files(&Files {
        runner: runner.parse().ok(),
        ..directory.to_files("")
    })
    .unwrap()
}

#[test]
fn pytest_names_are_node_ids() {
    let cases = [("t.test_a.TestB.inner", "test_c[x.y::z]"), ("t.v1.2.checks", "test_d")];
    assert_eq!(
        format_test_names(&load_with_runner("pytest", &cases, None)),
        "t/test_a.py::TestB::inner::test_c[x.y::z] t/v1/2/checks.py::test_d"
    );
    let listing = "t/v1.2/checks.py::test_d\nt/test_a.py::test_new\n\n== warnings summary ==\nt/old.py::test_x\n2 tests collected\n";
    let subject = load_with_runner("pytest", &cases, Some(listing));
    assert_eq!(
        format_test_names(&subject),
        "t/v1.2/checks.py::test_d t/test_a.py::test_new"
    );
    assert_eq!(format_builds(&subject), ["1: t/v1.2/checks.py::test_d 1"]);
}

#[test]
fn nextest_names_are_filtersets_for_both_listing_styles() {
    let cases = [("shop", "t::adds"), ("shop::web", "case(1, 2)")];
    let expected = r"binary_id(=shop) & test(=t::adds) binary_id(=shop::web) & test(=case(1\, 2\))";
    let listings = [
        "    Finished `test` profile\nshop t::adds\nshop::web case(1, 2)\n",
        "shop:\n    t::adds\nshop::web:\n    case(1, 2)\n",
    ];
    for listing in listings.map(Some).into_iter().chain([None]) {
        let subject = load_with_runner("nextest", &cases, listing);
        assert_eq!(
            (&*format_test_names(&subject), subject.builds.unwrap()[0].runs.len()),
            (expected, 2)
        );
    }
}

#[test]
fn ctest_listing_excludes_disabled_tests() {
    let listing = "Test project /b\n  Test  #1: a b\n  Test  #2: off (Disabled)\nLooked in:\n  Test #10: C.d/0\n\nTotal Tests: 3\n";
    assert_eq!(
        format_test_names(&load_with_runner("ctest", &[("a b", "a b")], Some(listing))),
        "a b C.d/0"
    );
}

#[test]
fn maven_method_time_is_sum_over_parameter_sets() {
    let cases = [
        ("s.A", "each[0: a,b]"),
        ("s.A", "each[1: c]"),
        ("s.B", "five(int)[1]"),
        ("s.B", "five(int)[2]"),
        ("s.B", "one"),
    ];
    assert_eq!(
        format_builds(&load_with_runner("maven", &cases, None)),
        ["1: s.A#each+each[*] 2, s.B#five 2, s.B#one 1"]
    );
    assert_eq!(
        format_builds(&load_with_runner("maven", &cases, Some("s.A#each[*]\ns.B#new\n"))),
        ["1: s.A#each[*] 2"]
    );
}

#[test]
fn empty_listing_error_names_list_command() {
    let directory = TestDirectory::with_files(&[("tests.txt", "<Dir t>\n  <Module test_a.py>\n"), ("history.csv", "")]);
    assert_fails(
        load_files(&Files {
            runner: "pytest".parse().ok(),
            ..directory.to_files("")
        }),
        &["tests.txt", "--collect-only"],
    );
}

#[test]
fn listing_accepts_ansi_colors_and_rejects_collection_errors() {
    let subject = load_with_runner(
        "nextest",
        &[("shop", "adds")],
        Some("\u{1b}[35;1mshop\u{1b}[0m \u{1b}[34;1madds\u{1b}[0m\n"),
    );
    assert_eq!(format_builds(&subject), ["1: binary_id(=shop) & test(=adds) 1"]);
    let directory = TestDirectory::with_files(&[(
        "tests.txt",
        "a.py::ok\n\n== ERRORS ==\n!! Interrupted: 1 error during collection !!\n",
    )]);
    assert_fails(
        load_files(&Files {
            runner: "pytest".parse().ok(),
            ..directory.to_files("")
        }),
        &["tests.txt:4", "could not collect"],
    );
}

#[test]
fn history_is_dropped_if_all_tests_moved() {
    let subject = load_with_runner("pytest", &[("test_a", "test_b")], Some("unit/test_a.py::test_b\n"));
    assert_eq!(format_test_names(&subject), "unit/test_a.py::test_b");
    assert_warns(&subject, "`test_a.py::test_b`, is listed today");
}

#[test]
fn coverage_py_contexts_match_pytest_listing() {
    let report = crate::tools::format_coverage_py_report(r#", "contexts": {"1": ["t/test_m.py::K::b[x.y]|run"]}"#);
    let directory = TestDirectory::with_files(&[
        ("coverage.json", &report),
        ("tests.txt", "t/test_m.py::a\nt/test_m.py::K::b[x.y]\n"),
    ]);
    let subject = load_files(&Files {
        runner: "pytest".parse().ok(),
        ..directory.to_files("")
    })
    .unwrap();
    assert_eq!(format_coverage(&subject), "0 1");
}

#[test]
fn ctest_launch_failure_counts_as_failure() {
    let format_case = |name, message| {
        format!("<testcase name='{name}' classname='{name}' status='notrun'><skipped message='{message}'/></testcase>")
    };
    let cases = format_case("gone", "Unable to find executable") + &format_case("off", "SKIP_RETURN_CODE=1");
    assert_eq!(
        format_builds(&load_fixture(&[("history/1.xml", &format_suite("s", &cases))]).unwrap()),
        ["1: gone!, off-"]
    );
}

#[test]
fn xdist_group_is_stripped_from_pytest_names() {
    let cases = [
        ("test_m", "test_a@db"),
        ("test_m", "test_b[x@y]@db"),
        ("test_m", "test_c[x@y]"),
    ];
    let expected = "test_m.py::test_a test_m.py::test_b[x@y] test_m.py::test_c[x@y]";
    for listing in [None, Some(&*expected.replace(' ', "\n"))] {
        let subject = load_with_runner("pytest", &cases, listing);
        assert_eq!(format_test_names(&subject), expected);
        assert_eq!(subject.builds.unwrap()[0].runs.len(), 3);
    }

    let contexts = r#", "contexts": {"1": ["test_m.py::test_a@db|run"]}"#;
    let subject = load_fixture(&[
        (
            "history.xml",
            &format_suite("pytest", "<testcase classname='test_m' name='test_a@db'/>"),
        ),
        ("coverage.json", &crate::tools::format_coverage_py_report(contexts)),
    ]);
    assert_eq!(format_test_names(&subject.unwrap()), "test_m.test_a");
}

#[test]
fn ctest_test_can_have_name_of_fixture() {
    let cases = "<testcase name='TestMain' classname='TestMain' status='fail'><failure/></testcase>
        <testcase name='setUpClass' classname='setUpClass' status='disabled'/>
        <testcase name='TestMain' classname='example.com/shop'><failure/></testcase>";
    let subject = load_fixture(&[("history/1.xml", &format_suite("s", cases))]).unwrap();
    assert_eq!(format_builds(&subject), ["1: TestMain!, setUpClass-"]);
}

#[test]
fn maven_rejects_display_names_and_accepts_kotlin_names() {
    for (class, name) in [
        ("When empty", "adds"),
        ("s.A", "[1] first"),
        ("s.A", "adds 1 + 2"),
        ("", "adds"),
    ] {
        let report = format_suite("s", &format!("<testcase classname='{class}' name='{name}'/>"));
        let directory = TestDirectory::with_files(&[("history/1.xml", &report)]);
        let files = Files {
            runner: "maven".parse().ok(),
            ..directory.to_files("")
        };
        assert_fails(load_files(&files), &["history", "display name"]);
    }

    let subject = load_with_runner("maven", &[("s.A$when empty", "adds an item")], None);
    assert_eq!(format_test_names(&subject), "s.A$when empty#adds an item");
    assert_warns(&subject, "Kotlin");
}
