//! Tests of CI histories, read from tables and from JUnit reports.

use priolab_subjects::{Library, LoadOptions};

use crate::matrices::generate_csv_variants;
use crate::support::*;

pub const TABLE: &str =
    "build,test,verdict,duration\n10,b,pass,1\n9,a,pass,1.5\n9,b,fail,1\n9,a,FAILED,2.5\n10,c,skip,0\n";
pub const REPORT: &str = r#"<?xml version="1.0"?>
<testsuites><testsuite name="suite">
  <testcase classname="p.C" name="a &amp; b" time="1,000.5"><error>boom</error></testcase>
  <testcase name="plain" time="1"><system-out><![CDATA[<failure/>]]></system-out></testcase>
  <testcase classname="p.C" name="idle" time="0"><skipped/></testcase>
  <testcase classname="p.C" name="off" status="notrun"/>
</testsuite></testsuites>
"#;

#[test]
fn table_loads_identically_in_every_file_variant() {
    for text in generate_csv_variants(TABLE) {
        let subject = load_fixture(&[("history.csv", &text)]).unwrap_or_else(|error| panic!("{error} for {text:?}"));
        assert_eq!(format_builds(&subject), ["9: a! 2, b! 1", "10: b 1, c-"], "{text:?}");
        assert_eq!(format_test_names(&subject), "a b c");
    }
}

#[test]
fn tests_added_in_later_builds_are_sorted_by_name() {
    let rows = ["1,q,0", "1,p,0", "2,z,1", "2,y,0", "2,q,1", "3,b,1", "3,a,0"];
    let mut rows_by_verdict = rows;
    rows_by_verdict.sort_by_key(|row| row.ends_with('0'));
    for rows in [rows, rows_by_verdict] {
        let subject = load_fixture(&[("history.csv", &format!("build,test,failed\n{}\n", rows.join("\n")))]).unwrap();
        assert_eq!(format_test_names(&subject), "q p y z a b");
    }
}

#[test]
fn retecs_table_has_durations_in_milliseconds() {
    let table = "Id;Name;Duration;CalcPrio;LastRun;LastResults;Verdict;Cycle\n1;77;500;0;noon;[];1;1\n2;77;250;0;noon;[1, 0];0;2\n";
    let directory = TestDirectory::with_files(&[("robot.csv", table), ("prices.csv", "item,price\n")]);
    assert_eq!(directory.open_library().unwrap().names(), ["robot"]);
    assert_eq!(
        format_builds(&directory.load_subject("robot", &LoadOptions::default()).unwrap()),
        ["1: 77! 0.5", "2: 77 0.25"]
    );
}

#[test]
fn unnumbered_builds_keep_row_order() {
    let load_builds = |first: &str, second: &str| {
        let table = format!("build,class,name,failed\n{first},C,t,0\n{second},D,t,TRUE\n");
        format_builds(&load_fixture(&[("history.csv", &table)]).unwrap())
    };
    assert_eq!(load_builds("f3a9", "0bc1"), ["f3a9: C.t", "0bc1: D.t!"]);
    assert_eq!(load_builds("31/01/2020", "01/02/2020")[0], "31/01/2020: C.t");
    assert_eq!(load_builds("2020-02-01", "2020-01-31")[0], "2020-01-31: D.t!");
    assert_eq!(load_builds("run 10", "run 9")[0], "run 9: D.t!");
}

#[test]
fn invalid_table_is_rejected_with_line_number() {
    let cases: [(&str, &[&str]); 6] = [
        ("test,verdict\na,1\n", &["history.csv:1:", "no `build` column"]),
        ("build,test,verdict\n1,a,maybe\n", &[":2:", "unknown verdict `maybe`"]),
        ("build,test,result\n1,a,1\n", &[":2:", "could mean either"]),
        ("build,test,verdict,duration\n1,a,1,2\n1,b,1\n", &[":3:", "ragged"]),
        ("build,test,verdict,duration\n1,a,1,soon\n", &[":2:", "not a number"]),
        ("build,test,verdict\n", &["no test that ran"]),
    ];
    for (text, expected_fragments) in cases {
        assert_fails(load_fixture(&[("history.csv", text)]), expected_fragments);
    }
}

#[test]
fn tests_only_in_coverage_or_times_are_added() {
    let coverage_file = ("coverage.csv", "test,r1,r2\nnew,1,1\na,1,0\n");
    let subject = load_fixture(&[
        ("history.csv", TABLE),
        coverage_file,
        ("times.csv", "test,time\nnew,7\nb,1\n"),
    ])
    .unwrap();
    assert_eq!(
        (format_test_names(&subject), format_coverage(&subject)),
        ("a b c new".into(), "10 00 00 11".into())
    );
    assert_eq!(
        subject.times.unwrap(),
        [2_000_000_000, 1_000_000_000, 1_333_333_333, 7_000_000_000]
    );
}

#[test]
fn test_list_filters_history_and_disjoint_files_are_rejected() {
    let subject = load_fixture(&[("history.csv", TABLE), ("tests.txt", "new\nb\n")]).unwrap();
    assert_eq!(format_builds(&subject), ["9: b! 1", "10: b 1"]);
    for disjoint_file in [
        ("tests.txt", "C.a\nC.b\n"),
        ("coverage.csv", "test,r1,r2\nC.a,1,0\n"),
        ("coverage.txt", "01\n10\n"),
    ] {
        assert_fails(
            load_fixture(&[("history.csv", TABLE), disjoint_file]),
            &["history.csv", "no test in common", disjoint_file.0],
        );
    }
}

#[test]
fn junit_reports_are_builds_in_natural_order() {
    let later_report = r#"<testsuite name="suite"><testcase name="plain" time="2"><failure/></testcase><testcase name="plain" time="4"/></testsuite>"#;
    let expected = [
        "b9: p.C.a & b! 1000.5, suite.plain 1, p.C.idle-, p.C.off-",
        "b10: suite.plain~ 3",
    ];
    let flat_directory = TestDirectory::with_files(&[
        ("ci/b10.xml", later_report),
        ("ci/b9.xml", REPORT),
        ("ci/notes.txt", ""),
        ("pom.xml", "<project/>"),
    ]);
    assert_eq!(
        format_builds(&flat_directory.load_subject("ci", &LoadOptions::default()).unwrap()),
        expected
    );
    let history_library = Library::open(&[flat_directory.path().join("ci")], None).unwrap();
    assert_eq!(
        format_builds(&history_library.load("ci", &LoadOptions::default()).unwrap()),
        expected
    );
    let nested_files = [
        ("history/b10/TEST-a.xml", later_report),
        ("history/b9/TEST-a.xml", REPORT),
    ];
    assert_eq!(format_builds(&load_fixture(&nested_files).unwrap()), expected);
}

#[test]
fn malformed_report_is_rejected_with_line_number() {
    let cases: [(&str, &[&str]); 4] = [
        (
            &REPORT[..REPORT.find("</testsuite>").unwrap()],
            &["1.xml:7:", "truncated"],
        ),
        (
            "<testsuite>\n<testcase name=\"a\">\n</testsuite>",
            &["1.xml:3:", "XML is malformed"],
        ),
        (
            "<!DOCTYPE t [<!ENTITY e \"x\">]>\n<testsuite><testcase name=\"&e;\"/></testsuite>",
            &["1.xml:2:", "XML is malformed"],
        ),
        ("<project/>", &["no test that ran"]),
    ];
    for (text, expected_fragments) in cases {
        assert_fails(load_fixture(&[("history/1.xml", text)]), expected_fragments);
    }
    let subject = load_fixture(&[
        ("history/1.xml", REPORT),
        ("history/2.xml", cases[0].0),
        ("history/3.xml", REPORT),
    ])
    .unwrap();
    assert_warns(&subject, "2.xml:7: the report is truncated");
    assert_eq!(subject.builds.unwrap().len(), 2);
}

#[test]
fn duration_accepts_hours_minutes_seconds() {
    let load_table = |time: &str| {
        load_fixture(&[(
            "history.csv",
            &format!("build,test,verdict,duration\n1,a,pass,{time}\n"),
        )])
    };
    assert_eq!(format_builds(&load_table("1:02:03.5").unwrap()), ["1: a 3723.5"]);
    assert_fails(load_table("2:03"), &["not a number"]);
}

#[test]
fn invalid_build_names_and_total_rows_are_rejected() {
    let load_table = |rows: &str| load_fixture(&[("history.csv", &format!("build,test,verdict,duration\n{rows}"))]);
    assert_fails(
        load_table("10,a,1,1\n9,a,0,1\nn/a,a,0,1\n"),
        &[":4:", "`n/a` is not a build name"],
    );
    assert_fails(
        load_table("10,a,1,1\nnightly,a,0,1\n9,a,0,1\n"),
        &["order of the builds"],
    );
    assert_fails(
        load_table("1,a,1,1\n1,b,0,2\nTotal,2,1,3\n"),
        &[":4:", "`Total` is not a build name"],
    );
    assert_fails(
        load_table("1,a,1,1\n1,b,0,2\n1,Total,1,3\n2,a,0,1\n2,Total,0,1\n"),
        &[":4:", "appears to be a total"],
    );
    assert_fails(
        load_table("1,a,1,1\n2,a,0,2\nall,Total,1,3\n"),
        &[":4:", "appears to be a total"],
    );
    let load_builds = |rows| format_builds(&load_table(rows).unwrap());
    assert_eq!(
        load_builds("9,a,1,1\n9 again,a,0,1\n10,a,0,1\n"),
        ["9: a! 1", "9 again: a 1", "10: a 1"]
    );
    assert_eq!(load_builds("10.0,a,1,1\n9.0,a,0,1\n"), ["9.0: a 1", "10.0: a! 1"]);
    assert_eq!(load_builds("1,a,1,1\n1,total,0,5\n"), ["1: a! 1, total 5"]);
}

#[test]
fn per_class_reports_merge_into_one_build() {
    let format_report =
        |class: &str| format!(r#"<testsuite name="{class}"><testcase classname="{class}" name="t"/></testsuite>"#);
    let first_report = &*format_report("A");
    let second_report = &*format_report("B");
    let summary = ("history/failsafe-summary.xml", "<failsafe-summary/>");
    let surefire_subject = load_fixture(&[
        ("history/TEST-A.xml", first_report),
        ("history/TEST-B.xml", second_report),
        summary,
    ]);
    assert_eq!(format_builds(&surefire_subject.unwrap()), ["history: A.t, B.t"]);
    assert_eq!(
        format_builds(
            &load_fixture(&[
                ("history/TEST-1.xml", first_report),
                ("history/TEST-2.xml", first_report)
            ])
            .unwrap()
        )
        .len(),
        2
    );
    assert_fails(
        load_fixture(&[("history/unit.xml", first_report), ("history/web.xml", second_report)]),
        &["no test in common", "subdirectory"],
    );
    let module_files = [
        ("history/1/TEST-A.xml", first_report),
        ("history/1/web/pom.xml", "<project/>"),
        ("history/1/web/target/surefire-reports/TEST-B.xml", second_report),
        ("history/2/test-results/test/junit.xml", first_report),
    ];
    assert_eq!(
        format_builds(&load_fixture(&module_files).unwrap()),
        ["1: A.t, B.t", "2: A.t"]
    );
}

#[test]
fn equal_names_in_two_modules_are_separate_tests() {
    let subject = load_fixture(&[(
        "history.csv",
        "build,module,name,status\n1,cart,init,passed\n1,shop,init,failed\n",
    )]);
    assert_eq!(format_builds(&subject.unwrap()), ["1: cart.init, shop.init!"]);
}

#[test]
fn subject_with_two_histories_is_rejected() {
    let directory = TestDirectory::with_files(&[("ci/history.csv", TABLE), ("ci/history/1.xml", REPORT)]);
    assert_fails(
        directory.load_subject("ci", &LoadOptions::default()),
        &["history.csv", "keep one"],
    );
}

#[test]
fn table_with_mostly_ones_requires_ones_option() {
    let files = [("history.csv", "build,test,verdict\n1,a,1\n1,b,1\n1,c,0\n")];
    assert_fails(
        load_fixture(&files),
        &["history.csv:1:", "most verdicts are 1", "ones=passed"],
    );
    assert_eq!(
        format_builds(&load_fixture_with_format(&files, "ones=passed").unwrap()),
        ["1: a, b, c!"]
    );
    assert_eq!(
        format_builds(&load_fixture_with_format(&files, "ones=failed").unwrap()),
        ["1: a!, b!, c"]
    );
    assert_eq!(
        format_builds(&load_fixture(&[("history.csv", "build,test,verdict\n1,a,fail\n")]).unwrap()),
        ["1: a!"]
    );
}

#[test]
fn invalid_times_unnamed_rows_and_unused_columns_produce_warnings() {
    let table = "build,test,status,time,machine,changed files\n1,a,ok,,x,a.c;b.c\n1,b,flaky,NaN,x,\n1,c,ok,-1,x,\n1,,ok,1,x,\n1,d,error,2,x,\n";
    let subject = load_fixture(&[("history.csv", table)]).unwrap();
    assert_eq!(format_builds(&subject), ["1: a, b~, c, d! 2"]);
    assert_eq!(
        subject.builds.as_ref().unwrap()[0].changed_files,
        ["a.c".into(), "b.c".into()]
    );
    for fragment in [
        "not used: `machine`",
        "time is unknown: 3",
        "without a test or a verdict: 1",
    ] {
        assert_warns(&subject, fragment);
    }
}

#[test]
fn repeated_runs_can_be_separate_tests() {
    let directory = TestDirectory::with_files(&[("ci.csv", TABLE)]);
    let history_options = priolab_subjects::HistoryOptions {
        separate_repeats: true,
        ..Default::default()
    };
    let subject = directory
        .load_subject(
            "ci",
            &LoadOptions {
                history_options,
                ..LoadOptions::default()
            },
        )
        .unwrap();
    assert_eq!(format_builds(&subject)[0], "9: a 1.5, b! 1, a (run 2)! 2.5");
}

#[test]
fn test_list_overrides_tests_of_other_files() {
    let subject = load_fixture(&[
        ("tests.txt", "new\nkept\n"),
        ("coverage.csv", "test,x,y\nkept,1,0\ndeleted,1,1\n"),
        ("times.csv", "test,ms\nkept,1\ndeleted,3\n"),
    ])
    .unwrap();
    assert_eq!(
        (format_test_names(&subject), format_coverage(&subject)),
        ("new kept".into(), "00 10".into())
    );
    assert_eq!(subject.times, Some(vec![2_000_000, 1_000_000]));
    assert_warns(&subject, "left out: `deleted`");
    assert_fails(
        load_fixture(&[("tests.txt", "other\n"), ("times.csv", "test,ms\nkept,1\n")]),
        &["times.csv", "no test in common"],
    );
}

#[test]
fn build_level_columns_are_not_used_as_test_columns() {
    let load_history = |text: &str| load_fixture(&[("history.csv", text)]);
    let tables = [
        "pipeline,job,test,verdict,duration\n1,unit,a,fail,2\n1,e2e,b,pass,3\n",
        "build,result,test,test_result,duration\n1,failed,a,fail,2\n1,failed,b,pass,3\n",
        "pipeline_name,run_id,test,verdict,duration\nshop,1,a,fail,2\nshop,1,b,pass,3\n",
        "build,test,test_status,result,duration\n1,a,active,fail,2\n1,b,active,pass,3\n",
        "build,test,verdict,duration,unit\n1,a,fail,2,cart\n1,b,pass,3,login\n",
        "build,build_duration,test,verdict,time\n1,600,a,fail,2\n1,600,b,pass,3\n",
        "build,test,verdict,duration,unit\n1,a,fail,2000,ms\n1,b,pass,3,s\n",
        "build,test,verdict,durationInMillis\n1,a,fail,2000\n1,b,pass,3000\n",
        "CI export,,,\nExported,2026-04-01,,\nbuild,test,verdict,duration\n1,a,fail,2\n1,b,pass,3\n",
    ];
    for text in tables {
        assert_eq!(format_builds(&load_history(text).unwrap()), ["1: a! 2, b 3"], "{text}");
    }
    assert_fails(
        load_history("commit,run,test,verdict\nf3a9,1,a,pass\n0bc1,1,a,fail\n"),
        &[":3:", "`run` does not name builds"],
    );
}

#[test]
fn shards_merge_into_one_build_and_nested_history_is_rejected() {
    let load_history = |files: Vec<(String, &str)>, format| {
        let directory = TestDirectory::new();
        for (name, test) in files {
            directory.write_file(
                &format!("history/{name}.xml"),
                format!("<testsuite><testcase name='{test}'/></testsuite>"),
            );
        }
        priolab_subjects::load_files(&directory.to_files(format))
    };
    for pattern in ["B-shard-S", "shard-S-B", "e2eS_B"] {
        let format_name = |build: &str, shard: &str| pattern.replace('B', build).replace('S', shard);
        let files = ["9", "10", "11"]
            .iter()
            .flat_map(|build| [(format_name(build, "0"), "a"), (format_name(build, "1"), "b")]);
        assert_eq!(
            format_builds(&load_history(files.collect(), "").unwrap()),
            ["9: a, b", "10: a, b", "11: a, b"]
        );
    }
    let undated_files = ["pr-41", "pr-9"]
        .iter()
        .flat_map(|build| [(format!("{build}-x"), "a"), (format!("{build}-y"), "b")]);
    assert_fails(load_history(undated_files.collect(), ""), &["order of the builds"]);
    let platform_files =
        (17..19).flat_map(|build| (9..14).map(move |minor| (format!("{build}/py3.{minor}-{build}"), "a")));
    assert_eq!(
        format_builds(&load_history(platform_files.collect(), "").unwrap()),
        ["17: a", "18: a"]
    );
    let attempt_files = ["1-1", "1-2", "2-1", "2-2"].map(|name| (name.to_owned(), "a"));
    assert_eq!(format_builds(&load_history(attempt_files.into(), "").unwrap()).len(), 4);
    let create_nested_files = |directories: &[&str]| {
        directories
            .iter()
            .flat_map(|directory| (1..7).map(move |number| (format!("{directory}/{number}"), "a")))
            .collect()
    };
    assert_fails(
        load_history(create_nested_files(&["main"]), ""),
        &["`main`", "like several builds"],
    );
    assert_eq!(
        format_builds(&load_history(create_nested_files(&["main"]), "builds=by-name").unwrap()),
        ["main: a"]
    );
    assert_eq!(
        format_builds(&load_history(create_nested_files(&["1", "2"]), "").unwrap()),
        ["1: a", "2: a"]
    );
}

#[test]
fn table_supports_namespaces_retries_times_of_day_and_missing_values() {
    let load_history = |text: &str| format_builds(&load_fixture(&[("history.csv", text)]).unwrap());
    let with_namespaces = "build,file,test,status\n1,a.py,x,pass\n1,b.py,x,pass\n1,b.py,y,pass\n1,,y,pass\n2,c.py,y,pass\n2,a.py,x,pass\n";
    assert_eq!(
        load_history(with_namespaces),
        ["1: a.py: x, b.py: x, y", "2: y, a.py: x"]
    );
    let with_report_files = "build,file,test,status\n1,1a.xml,x,pass\n1,1b.xml,x,pass\n2,2a.xml,x,pass\n";
    assert_eq!(load_history(with_report_files), ["1: x", "2: x"]);
    assert_eq!(
        load_history("build,suite,class,test,status\n1,unit,C,x,pass\n1,e2e,C,x,pass\n"),
        ["1: unit: C.x, e2e: C.x"]
    );
    let expected_builds = load_history("build,test,status\n1,a,flaky\n1,b,fail\n");
    assert_eq!(
        load_history("build,test,attempt,status\n1,a,1,fail\n1,a,2,pass\n1,b,1,REGRESSION\n1,b,2,broken\n1,b,2,pass\n"),
        expected_builds
    );
    assert_eq!(
        load_history("build,date,time,test,status\n1,2026-01-01,09:15:00,a,flaky\n1,2026-01-01,09:15:02,b,fail\n"),
        expected_builds
    );
    assert_eq!(load_history("build,test,status,time\n1,a,pass,\\N\n1,c,,\n"), ["1: a"]);
    assert_fails(
        load_fixture(&[("history.csv", "build,test,failed\n1,a,x\n1,b,\n")]),
        &[":3", "no row has a pass"],
    );
    assert_eq!(
        load_history("build,test,status,duration\n1,a,pass,0 days 00:01:02\n"),
        ["1: a 62"]
    );
}
