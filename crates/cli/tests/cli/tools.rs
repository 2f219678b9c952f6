//! Other tools' files through the command line. `priolab-subjects` tests each format in detail.

use crate::support::*;

#[test]
fn coverage_py_contexts_join_with_pytest_report_names() {
    let directory = TestDirectory::new();
    let contexts =
        r#"{"1": ["t/m.py::narrow|run", "t/m.py::wide|run"], "2": ["t/m.py::wide|setup"], "3": ["t/m.py::other|run"]}"#;
    directory.write(
        "coverage.json",
        format!(r#"{{"meta": {{"show_contexts": true}}, "files": {{"m.py": {{"contexts": {contexts}}}}}}}"#),
    );
    let testcases = ["narrow", "other", "wide", "idle"]
        .map(|name| format!(r#"<testcase classname="t.m" name="{name}" time="1"/>"#));
    directory.write(
        "reports/1.xml",
        format!("<testsuite name=\"pytest\">{}</testsuite>", testcases.concat()),
    );
    let order = directory.run_words("order --technique additional --coverage coverage.json --history reports");
    assert_eq!(order, "t.m.wide t.m.other t.m.narrow t.m.idle");
}

#[test]
fn pit_full_matrix_is_accepted_and_its_default_report_rejected() {
    let directory = TestDirectory::new();
    let lists = "<killingTests>T.b(T)</killingTests><succeedingTests>T.a(T)</succeedingTests>";
    directory
        .write(
            "mutations.xml",
            format!("<mutations><mutation>{lists}</mutation></mutations>"),
        )
        .write("order", "T.b\nT.a\n");
    let score = "score --order order --faults mutations.xml --metric apfd";
    assert_eq!(directory.run_words(score).parse::<f64>().unwrap(), 75.0);
    directory
        .replace_text("mutations.xml", lists, "<killingTest>T.b(T)</killingTest>")
        .assert_fails(score);
}
