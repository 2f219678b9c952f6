//! The loop with real test runners: run, order, run that order under a budget, and order again from those reports.

use crate::support::*;

fn run_script(directory: &TestDirectory, script: &str) -> Vec<String> {
    assert_succeeds(&mut directory.build_shell_command(script))
        .lines()
        .map(str::to_owned)
        .collect()
}

fn sort_lines(mut lines: Vec<String>) -> Vec<String> {
    lines.sort();
    lines
}

const PYTEST_MODULE: &str = r#"
import pytest

@pytest.mark.parametrize("x", ["a b", "a.b::c", "é/[x]", "q\"'$x,;|", "A", "a", "<&>"])
def test_odd(x):
    assert x != "a.b::c"

class TestOuter:
    class TestInner:
        def test_nested(self):
            pass
"#;

#[test]
#[ignore = "requires pytest"]
fn requires_tool_pytest_runs_the_printed_names_in_order() {
    let directory = TestDirectory::new();

    directory
        .write("tests/test_cart.py", PYTEST_MODULE)
        .write("tests/v1.2/deep/test_dot.py", "def test_in():\n    pass\n");
    let order = "priolab order --technique recently-failed --runner pytest --history reports";
    let listed_tests = run_script(
        &directory,
        &format!("mkdir reports; pytest --collect-only --verbosity=-1 > tests.txt; {order} --tests tests.txt"),
    );
    assert_eq!(listed_tests.len(), 9);
    let history_tests = run_script(
        &directory,
        &format!("pytest --junitxml=reports/1.xml >&2 || true; {order}"),
    );
    assert_eq!(
        (&*history_tests[0], sort_lines(history_tests.clone())),
        ("tests/test_cart.py::test_odd[a.b::c]", sort_lines(listed_tests))
    );

    let selected_tests = run_script(
        &directory,
        &format!("{order} --tests tests.txt --budget 50% | tee order.txt"),
    );
    let executed_tests = run_script(
        &directory,
        "pytest @order.txt -v --junitxml=reports/2.xml | sed -nE 's/ (PASSED|FAILED) .*%.$//p'",
    );
    assert_eq!((executed_tests.len(), &executed_tests), (4, &selected_tests));
    assert!(directory.run_ok("inspect reports").contains("last   2, started"));
    assert_eq!(
        run_script(&directory, &format!("{order} --tests tests.txt"))[0],
        selected_tests[0]
    );
}

#[test]
#[ignore = "requires CTest 3.29"]
fn requires_tool_ctest_runs_exactly_the_printed_names() {
    let directory = TestDirectory::new();

    let tests = [
        "plain true",
        "plain2 true",
        "Suite.Case/0 true",
        "[[with space (x+y)]] false",
    ];
    directory.write(
        "CTestTestfile.cmake",
        tests.map(|test| format!("add_test({test})\n")).concat(),
    );
    let script = "mkdir reports; ctest --output-junit reports/1.xml >&2 || true; ctest -N > tests.txt
        priolab order --technique recently-failed --runner ctest --history reports --tests tests.txt --budget 50% > order.txt
        ctest --tests-from-file order.txt --output-junit 2.xml >&2 || true
        priolab order --technique random --runner ctest --history 2.xml";
    assert_eq!(
        sort_lines(run_script(&directory, script)),
        ["plain", "with space (x+y)"]
    );
}

#[test]
fn columns_table_maps_history_column_names() {
    let directory = TestDirectory::new();
    directory.write(
        "data/ci.csv",
        "Lauf;Fall;Ergebnis\n1;a;gut\n1;b;kaputt\n2;a;gut\n2;b;kaputt\n",
    );
    let experiment = format!(
        "subjects = ['ci']\nmetrics = ['apfd']\n{}",
        format_techniques(&["optimal"])
    );
    let columns = "[columns]\nbuild = 'Lauf'\ntest = 'Fall'\nverdict = 'Ergebnis'\nfailing = ['kaputt']\n";
    assert_eq!(
        directory.run_experiment(&format!("{experiment}{columns}"), "--data data")[0].get_number("mean"),
        75.0
    );
    directory
        .replace_text("x.toml", "'Fall'", "'Fal'")
        .assert_fails("run x.toml --data data");
}
