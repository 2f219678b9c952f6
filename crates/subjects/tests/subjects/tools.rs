//! Tests of the coverage and mutation report formats, on synthetic files in the layout that each tool writes.

use priolab_model::Subject;
use priolab_subjects::{Error, FaultSet, Files, LoadOptions, load_files};

use crate::support::*;

/// Writes `files` to one directory, and loads the first in the given `role`.
fn load_in_role(role: &str, files: &[(&str, &str)]) -> Result<Subject, Error> {
    let directory = TestDirectory::with_files(files);
    let get_path = |candidate| (role == candidate).then(|| directory.path().join(files[0].0));
    load_files(&Files {
        coverage: get_path("coverage"),
        faults: get_path("faults"),
        times: get_path("times"),
        ..Files::default()
    })
}

pub fn format_coverage_py_report(contexts: &str) -> String {
    format!(
        r#"{{"meta": {{"format": 3, "show_contexts": true}}, "files": {{"m.py": {{"executed_lines": []{contexts}}}}}}}"#
    )
}

#[test]
fn coverage_py_contexts_convert_to_junit_names() {
    let report = format_coverage_py_report(
        r#", "contexts": {"1": ["", "linux"], "10": ["t/test_m.py::K::b|setup"], "3": ["linux|t/test_m.py::K::b|run"],
        "2": ["t/test_m.py::a[x.py::y/z|run\\xe9]|run", "t/test_m.py::K::b|teardown"]}"#,
    );
    let subject = load_in_role("coverage", &[("c.json", &report)]).unwrap();
    assert_eq!(
        format_test_names(&subject),
        r"t.test_m.a[x.py::y/z|run\xe9] t.test_m.K.b"
    );
    assert_eq!(format_coverage(&subject), "100 111");
    let function_context_report =
        format_coverage_py_report(r#", "contexts": {"1": ["test_m.b", ""], "2": ["test_m.a"]}"#);
    assert_eq!(
        format_test_names(&load_in_role("coverage", &[("c.json", &function_context_report)]).unwrap()),
        "test_m.a test_m.b"
    );
    assert_fails(
        load_in_role("coverage", &[("c.json", &report[..report.len() - 9])]),
        &["c.json:2", "not a complete coverage.py report"],
    );
}

#[test]
fn coverage_py_report_of_sysmon_core_is_rejected() {
    let format_report = |contexts: &str| format_coverage_py_report(&format!(r#", "contexts": {{{contexts}}}"#));
    let two_test_contexts = r#""1": ["t.py::a|setup", "t.py::a|run"], "2": ["t.py::b|run"]"#;
    assert_warns(
        &load_fixture(&[("coverage.json", &format_report(two_test_contexts))]).unwrap(),
        "COVERAGE_CORE=ctrace",
    );

    let report = format_report(&format!(r#"{two_test_contexts}, "3": ["t.py::c|run"]"#));
    assert_fails(
        load_fixture(&[("coverage.json", &report)]),
        &["COVERAGE_CORE=ctrace", "coverage=coverage-py"],
    );
    let subject = load_fixture_with_format(&[("coverage.json", &report)], "coverage=coverage-py").unwrap();
    assert_eq!(format_coverage(&subject), "100 010 001");

    let report = format_report(&format!(r#"{two_test_contexts}, "3": ["t.py::c|run", "t.py::a|run"]"#));
    assert!(load_fixture(&[("coverage.json", &report)]).unwrap().warnings.is_empty());
}

pub const LCOV: &str = "TN:\nSF:a.c\nDA:1,0\nDA:2,0\nend_of_record\n\
    TN:one\nSF:a.c\nFN:1,f\nFNDA:1,f\nFNDA:0,g<a, b>\nDA:1,3,abc\nDA:2,0\nBRDA:1,0,a,b,1\nBRDA:1,0,1,-\nend_of_record\n\
    SF:b.c\nDA:1,1e+06\nLF:1\nend_of_record\n\
    # merged\nTN:two\nSF:a.c\nFNL:0,1\nFNA:0,0,f\nFNA:1,2,g<a, b>\nDA:2,1\nBRDA:1,0,1,2\nend_of_record\n";

#[test]
fn lcov_file_name_selects_criterion() {
    let directory = TestDirectory::with_files(&[
        ("s/lcov.info", LCOV),
        ("s/branch.info", LCOV),
        ("s/function.info", LCOV),
    ]);
    let subject = directory
        .load_subject("s", &create_load_options(&["statement", "branch", "function"], &[]))
        .unwrap();
    assert_eq!(format_test_names(&subject), "one two");
    let matrices = ["statement", "branch", "function"].map(|criterion| format_matrix(&subject.coverage[criterion]));
    assert_eq!(matrices, ["101 010", "10 01", "10 01"]);
    assert_eq!(
        format_coverage(&load_in_role("coverage", &[("any", &LCOV.replace('\n', "\r\n"))]).unwrap()),
        "101 010"
    );
    assert_fails(
        load_in_role("coverage", &[("a", LCOV.trim_end_matches("end_of_record\n"))]),
        &["truncated"],
    );
    assert_fails(
        load_in_role("coverage", &[("a", &LCOV.replace("DA:2,1", "DA:2,x"))]),
        &["a:26", "lacks a count"],
    );
}

#[test]
fn lcov_skips_only_message_summaries_between_records() {
    let load_with_text = |text: &str| load_fixture(&[("coverage.info", &LCOV.replace("# merged\n", text))]);
    for summary in [
        "Message summary:\n  no messages were reported\n",
        "Message summary:\r\n  1 warning message:\r\n    empty: 1\r\n",
    ] {
        assert_eq!(format_coverage(&load_with_text(summary).unwrap()), "101 010");
    }
    assert_fails(load_with_text("Message summary:\ntn:typo\n"), &["`tn:typo`"]);
}

#[test]
fn lcov_without_branches_names_option_of_each_version() {
    let directory = TestDirectory::with_files(&[("s/branch.info", &LCOV.replace("BRDA", "#"))]);
    assert_fails(
        directory.load_subject("s", &create_load_options(&["branch"], &[])),
        &["--branch-coverage", "--rc lcov_branch_coverage=1"],
    );
}

pub const GZOLTAR: [(&str, &str); 3] = [
    ("s/matrix.txt", "1 0 0 +\n0 1 0 -\n0 0 1 +\n"),
    ("s/spectra.csv", "name\np$C#m():1\np$C#m():2\np$C#m():3\n"),
    (
        "s/tests.csv",
        "name,outcome,runtime,stacktrace\np.T#a[1, 2],PASS,10,\np.T#b,FAIL,20,\"no,PASS,1\n at p.T\np.T#a[1, 2],PASS,30,\n",
    ),
];

#[test]
fn gzoltar_directory_provides_coverage_names_and_times() {
    let subject = TestDirectory::with_files(&GZOLTAR)
        .load_subject("s", &create_load_options(&["statement"], &[]))
        .unwrap();
    assert_eq!(
        (format_test_names(&subject), format_coverage(&subject)),
        ("p.T.a[1, 2] p.T.b".into(), "101 010".into())
    );
    assert_eq!(subject.times.unwrap(), [40, 20]);
    assert_eq!(load_in_role("times", &GZOLTAR[2..]).unwrap().times.unwrap(), [40, 20]);
    assert_eq!(
        format_coverage(&load_in_role("coverage", &GZOLTAR[..1]).unwrap()),
        "100 010 001"
    );
    assert_fails(
        load_in_role("coverage", &[("s/matrix.txt", "1 -\n1 +\n1 +\n"), GZOLTAR[2]]),
        &["tests.csv", "one run"],
    );
    assert_fails(
        load_in_role("coverage", &[("matrix.txt", "1 0 +\n1 +\n")]),
        &["matrix.txt:2", "1 cells"],
    );
}

#[test]
fn gzoltar_times_stay_nanoseconds_after_export_from_spreadsheet() {
    let exported_table = "Tests of p\n\nName;Outcome;Runtime;Stacktrace\n\"p.T#a\";PASS;10;\np.T#b;FAIL;20;x\n";
    assert_eq!(
        load_in_role("times", &[("tests.csv", exported_table)])
            .unwrap()
            .times
            .unwrap(),
        [10, 20]
    );
    let reordered_table = "runtime,name,outcome,stacktrace\n10,p.T#a,PASS,\n";
    assert_fails(
        load_in_role("times", &[("tests.csv", reordered_table)]),
        &["not in the order"],
    );
}

#[test]
fn sum_of_hit_counts_is_not_a_test() {
    let table = "test,requirement,hits\nlogin,parse,2\nsearch,store,4\nTotal,,6\n";
    assert_fails(load_in_role("coverage", &[("c.csv", table)]), &["c.csv:4", "total"]);
}

#[test]
fn gzoltar_report_without_runtimes_has_no_times() {
    let tests = (
        "s/tests.csv",
        "name,outcome,runtime,stacktrace\np.T#a,PASS,,\np.T#b,FAIL,,\np.T#c,PASS,,\n",
    );
    let directory = TestDirectory::with_files(&[GZOLTAR[0], GZOLTAR[1], tests]);
    let subject = directory
        .load_subject("s", &create_load_options(&["statement"], &[]))
        .unwrap();
    assert_eq!(format_test_names(&subject), "p.T.a p.T.b p.T.c");
    assert_eq!(subject.times, None);
    assert_fails(load_in_role("times", &[tests]), &["tests.csv:2", "no runtime"]);
}

#[test]
fn companion_file_shares_prefix_and_suffix_in_any_letter_case() {
    let test_map = "TestNo,TestName\n1,p.T[a]\n2,p.T[b]\n";
    let other_map = ("testMap.csv", "TestNo,TestName\n2,other\n");
    for (kill_name, test_name) in [("7f.killMap.csv", "7f.testMap.csv"), ("killmap-7.csv", "TESTMAP-7.csv")] {
        let files = [(kill_name, "TestNo,MutantNo\n2,1\n"), (test_name, test_map), other_map];
        assert_eq!(
            format_test_names(&load_in_role("faults", &files).unwrap()),
            "p.T.a p.T.b"
        );
        assert_warns(&load_in_role("faults", &files[..1]).unwrap(), "no `testMap.csv`");
    }
    assert_fails(
        load_in_role("faults", &[("7f.covMap.csv", "TestNo,MutantNo\n2,1\n")]),
        &["exportKillMap"],
    );

    let subject = load_in_role(
        "coverage",
        &[("7f.matrix.txt", GZOLTAR[0].1), ("7f.tests.csv", GZOLTAR[2].1)],
    )
    .unwrap();
    assert_eq!(format_test_names(&subject), "p.T.a[1, 2] p.T.b");
}

#[test]
fn major_test_map_provides_times_in_milliseconds() {
    let test_map = "TestNo,TestName,Runtime\n1,p.T[a[1, 2]],700\n2,p.U,5\n";
    let subject = load_in_role("times", &[("testMap.csv", test_map)]).unwrap();
    assert_eq!(format_test_names(&subject), "p.T.a[1, 2] p.U");
    assert_eq!(subject.times.unwrap(), [700_000_000, 5_000_000]);
    assert_fails(
        load_in_role("times", &[("testMap.csv", "TestNo,TestName\n1,p.U\n")]),
        &["no `Runtime` column"],
    );
}

pub fn format_pit_report(mutants: &[(&str, &str)]) -> String {
    let format_mutation = |(killing_tests, succeeding_tests): &(&str, &str)| {
        let lists = format!(
            "<killingTests>{killing_tests}</killingTests><succeedingTests>{succeeding_tests}</succeedingTests>"
        );
        format!("<mutation detected='true' status='KILLED'><lineNumber>1</lineNumber>{lists}</mutation>\n")
    };
    format!(
        "<?xml version=\"1.0\"?>\n<mutations partial=\"true\">\n{}</mutations>\n",
        mutants.iter().map(format_mutation).collect::<String>()
    )
}

#[test]
fn pit_tests_are_sorted_by_name_to_avoid_leaking_kills() {
    let report = format_pit_report(&[
        ("p.T.z(p.T)|p.T.m[a|b &lt;1&#62;](p.T)", "p.T.a(p.T)"),
        ("", ""),
        ("p.T.z(p.T)", ""),
    ]);
    let subject = load_in_role("faults", &[("m.xml", &report)]).unwrap();
    assert_eq!(
        (format_test_names(&subject), format_faults(&subject)),
        ("p.T.a p.T.m[a|b <1>] p.T.z".into(), "000 100 101".into())
    );
    assert_fails(
        load_in_role("faults", &[("m.xml", report.trim_end_matches("</mutations>\n"))]),
        &["truncated"],
    );

    let directory =
        TestDirectory::with_files(&[("s/mutations.xml", &report), ("s/faults.csv", "test,fault\np.T.a,f\n")]);
    let mutant_subject = directory
        .load_subject(
            "s",
            &LoadOptions {
                faults: FaultSet::Mutants,
                ..LoadOptions::default()
            },
        )
        .unwrap();
    assert_eq!(format_faults(&mutant_subject), "000 100 101");
}

#[test]
fn pit_report_defines_test_pool_even_if_every_test_kills() {
    let directory = TestDirectory::with_files(&[
        ("m.xml", &format_pit_report(&[("p.T.x(p.T)", ""), ("p.U.p.U", "")])),
        ("order.txt", "typo\np.U\n"),
    ]);
    let order = priolab_subjects::OrderFile::read(&directory.path().join("order.txt")).unwrap();
    let files = priolab_subjects::Files {
        faults: Some(directory.path().join("m.xml")),
        order: Some(order.clone()),
        ..Default::default()
    };
    let subject = priolab_subjects::load_files(&files).unwrap();
    assert_eq!(format_test_names(&subject), "p.T.x p.U");
    assert_fails(order.resolve_tests(&subject), &["order.txt:1", "unknown test `typo`"]);
}

#[test]
fn junit_5_unique_ids_convert_to_surefire_names() {
    let cases = [
        ("jupiter]/[class:p.T]/[method:m()]", "p.T.m"),
        (
            "jupiter]/[class:p.T]/[nested-class:In]/[method:m(a.b.TestInfo)]",
            "p.T$In.m(TestInfo)",
        ),
        (
            "jupiter]/[class:p.T]/[test-template:m(%5BI, %5BLa.B;)]/[test-template-invocation:#2]",
            "p.T.m(int[], B[])[2]",
        ),
        (
            "jupiter]/[class:p.T]/[test-factory:m()]/[dynamic-test:#1]",
            "p.T.m()[1]",
        ),
        (
            "jupiter]/[class-template:p.T]/[class-template-invocation:#2]/[method:m()]",
            "p.T.m()[2]",
        ),
        (
            "jupiter]/[class:p.T]/[nested-class-template:In]/[class-template-invocation:#2]/[test-template:m(int)]/[test-template-invocation:#1]",
            "p.T$In.m(int)[2][1]",
        ),
        ("vintage]/[runner:p.T]/[test:%5B0%5D]/[test:m%5B0%5D(p.T)]", "p.T.m[0]"),
        ("other]/[spec:p.T]", "p.T.[engine:junit-other]/[spec:p.T]"),
    ];
    for (id, name) in cases {
        let report = format_pit_report(&[(&format!("p.T.[engine:junit-{id}"), "")]);
        assert_eq!(
            format_test_names(&load_in_role("faults", &[("m.xml", &report)]).unwrap()),
            name
        );
    }
}

#[test]
fn major_maps_are_joined_by_test_number() {
    let kill_map = (
        "s/killMap.csv",
        "TestNo,MutantNo,[FAIL | TIME | EXC]\n3,3,TIME\n1,1,FAIL\n3,1,EXC\n",
    );
    let tests = (
        "s/testMap.csv",
        "TestNo,TestName,Runtime\n1,p.T[a],5\n2,p.T[b[1, 2]],5\n3,p.U,5\n",
    );
    let coverage_map = ("s/covMap.csv", "TestNo,MutantNo\n1,1\n2,2\n3,1\n3,3\n");
    let subject = TestDirectory::with_files(&[kill_map, tests, coverage_map])
        .load_subject("s", &create_load_options(&["mutation"], &[]))
        .unwrap();
    assert_eq!(
        (format_test_names(&subject), format_faults(&subject)),
        ("p.T.a p.T.b[1, 2] p.U".into(), "100 000 101".into())
    );
    assert_eq!(format_matrix(&subject.coverage["mutation"]), "100 010 101");
    assert_eq!(format_test_names(&load_in_role("faults", &[kill_map]).unwrap()), "1 3");
    assert_fails(
        load_in_role("faults", &[(kill_map.0, &kill_map.1.replace("1,1", "4,1")), tests]),
        &["killMap.csv:3", "test 4"],
    );
    assert_fails(
        load_in_role("faults", &[(kill_map.0, &kill_map.1.replace("TIME\n", "LIVE\n"))]),
        &["killMap.csv:2", "LIVE"],
    );
    assert_fails(load_in_role("faults", &[coverage_map]), &["exportKillMap"]);
}

pub fn format_stryker_report(config: &str, killing_test_ids: &str) -> String {
    format!(
        r#"{{"files": {{"m.js": {{"mutants": [{{"id": "10", "killedBy": [{killing_test_ids}], "coveredBy": ["0", "1", "2"]}},
        {{"id": "9", "status": "Timeout"}}]}}}}, {config} "testFiles": {{"b.js": {{"tests": [{{"id": "2", "name": "same"}}]}},
        "a.js": {{"tests": [{{"id": "0", "name": "cart adds"}}, {{"id": "1", "name": "same"}}]}}}}}}"#
    )
}

#[test]
fn stryker_report_loads_if_bail_is_disabled() {
    let subject = load_in_role("faults", &[("r.json", &format_stryker_report("", r#""0", "2""#))]).unwrap();
    assert_eq!(
        (format_test_names(&subject), format_faults(&subject)),
        ("cart adds a.js: same b.js: same".into(), "01 00 01".into())
    );
    let report = format_stryker_report(r#""config": {"disableBail": true},"#, r#""1""#);
    assert_eq!(
        format_faults(&load_in_role("faults", &[("r.json", &report)]).unwrap()),
        "00 01 00"
    );
}

#[test]
fn stryker_names_that_differ_in_padding_stay_distinct_tests() {
    let report = format_stryker_report("", r#""0", "2""#).replacen("same", "same ", 1);
    let subject = load_in_role("faults", &[("r.json", &report)]).unwrap();
    assert_eq!(format_test_names(&subject), "cart adds a.js: same b.js: same");
}

#[test]
fn stryker_kill_by_unlisted_test_is_skipped() {
    let subject = load_in_role("faults", &[("r.json", &format_stryker_report("", r#""0", "7""#))]).unwrap();
    assert_eq!(format_faults(&subject), "01 00 00");
    assert_warns(&subject, "does not list: `7`");
}

#[test]
fn report_without_per_test_data_is_rejected_with_hint() {
    let default_pit_report = "<mutations><mutation><killingTest>p.T.a(p.T)</killingTest></mutation></mutations>";
    let cases = [
        ("coverage", &*format_coverage_py_report(""), "--show-contexts"),
        (
            "coverage",
            &format_coverage_py_report(r#", "contexts": {"1": [""]}"#),
            "--cov-context=test",
        ),
        (
            "coverage",
            "SQLite format 3\0\u{10}CREATE TABLE coverage_schema",
            "--show-contexts",
        ),
        ("coverage", "SF:a.c\nDA:1,1\nend_of_record\n", "--test-name"),
        ("coverage", "TN:all\nSF:a.c\nDA:1,1\nend_of_record\n", "--test-name"),
        (
            "coverage",
            "<?xml version=\"1.0\"?>\n<coverage line-rate=\"1\">\n</coverage>\n",
            "Cobertura",
        ),
        (
            "coverage",
            "<?xml version=\"1.0\"?><report name=\"x\"><sessioninfo id=\"a\"/></report>",
            "gzoltar:fl-report",
        ),
        (
            "coverage",
            r#"{"/a.js": {"path": "/a.js", "statementMap": {}}}"#,
            "TN:NAME",
        ),
        ("faults", default_pit_report, "fullMutationMatrix"),
        (
            "faults",
            "A.java,p.A,org.pitest.mutationtest.Math,add,3,KILLED,p.T.a(p.T)\n",
            "fullMutationMatrix",
        ),
        (
            "faults",
            "MutantNo,[FAIL | TIME | EXC | LIVE]\n1,FAIL\n2,LIVE\n",
            "exportKillMap",
        ),
        (
            "faults",
            &format_stryker_report(r#""config": {"disableBail": false},"#, r#""0", "2""#),
            "--disableBail",
        ),
        ("faults", &format_stryker_report("", r#""0""#), "--disableBail"),
    ];
    for (role, content, hint) in cases {
        assert_fails(load_in_role(role, &[("report", content)]), &["report: ", hint]);
    }
}
