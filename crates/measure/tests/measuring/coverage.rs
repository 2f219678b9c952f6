//! Coverage matrices, compared with manually computed values and with gcov.

use std::collections::BTreeSet;

use super::*;

const CLAMP_PROGRAM: &str = "\
int total;
int clamp(n) int n; {
    if (n > 5)
        n = 5;
    return n;
}
void unused() {
    total = 0;
}
main(argc, argv) int argc; char **argv; {
    total = 1;
    if (argc > 1)
        total = clamp(atoi(argv[1]));
    printf(\"%d\\n\", total);
    return 0;
}
";
const CLAMP_TESTS: &str = "< /dev/null\n3\n9\n";

#[test]
fn gcov_criteria_match_manually_computed_matrices() {
    let project = Project::new(
        CLAMP_PROGRAM,
        CLAMP_TESTS,
        "criteria = ['function', 'statement', 'branch']\nfaults = 'v*.c'",
    );
    project
        .write_fault("v1.c", "n > 5", "n > 2")
        .write_fault("v2.c", "total = 1", "total = 2")
        .write_fault("v10.c", "= 0", "= 7");
    let (subject, _) = project.measure();
    assert_eq!(project.read_legend("function"), ["2 clamp", "7 unused", "10 main"]);
    assert_eq!(format_rows(&subject.coverage["function"]), ["001", "101", "101"]);
    assert_eq!(
        project.read_legend("statement").join(" "),
        "2 3 4 5 7 8 9 10 11 12 13 14 15"
    );
    assert_eq!(
        format_rows(&subject.coverage["statement"]),
        ["0000000111011", "1101000111111", "1111000111111"]
    );
    assert_eq!(
        project.read_legend("branch"),
        ["3 branch 0", "3 branch 1", "12 branch 0", "12 branch 1"]
    );
    assert_eq!(format_rows(&subject.coverage["branch"]), ["0001", "0110", "1010"]);
    assert_eq!(format_rows(&subject.faults.unwrap()), ["010", "100", "000"]);
    assert_eq!(subject.times.unwrap().len(), 3);
}

#[test]
#[ignore = "requires clang 14 or later"]
fn requires_tool_all_uses_matches_manually_computed_pairs() {
    let project = Project::new(CLAMP_PROGRAM, CLAMP_TESTS, "criteria = ['all-uses']");
    let (subject, _) = project.measure();
    let pairs = [
        "2 -> 3", "2 -> 5", "4 -> 5", "10 -> 12", "10 -> 13", "11 -> 14", "13 -> 14",
    ];
    assert_eq!(project.read_legend("all-uses"), pairs);
    assert_eq!(
        format_rows(&subject.coverage["all-uses"]),
        ["0001010", "1101101", "1011101"]
    );
}

#[test]
#[ignore = "requires clang 14 or later"]
fn requires_tool_definitions_end_at_return_and_free_but_survive_realloc_and_crash() {
    let program = "\
#include <stdio.h>
#include <stdlib.h>
int *heap, sink;
void fill_stack(void) { int a[9]; a[0] = a[1] = a[2] = a[3] = a[4] = a[5] = a[6] = a[7] = a[8] = 1; }
void scan(void) { int a[9]; sscanf(\"1\", \"%d\", a + 4); sink = a[4]; }
int sign(void) { if (sink) return 1; return 0;
}
int main(void) {
    fill_stack(); scan(); sign();
    heap = malloc(64); heap[9] = 1; free(heap); malloc(64); sink = heap[9];
    heap[8] = 2;
    heap = realloc(heap, 1 << 20);
    sink = heap[8];
    abort();
}
";
    let project = Project::new(program, "x\n", "criteria = ['all-uses']");
    let (subject, _) = project.measure();
    // Line 10 reads `heap` three times. Its read of the freed block pairs with no store.
    let expected = "5 -> 6, 10 -> 10, 10 -> 10, 10 -> 10, 10 -> 11, 10 -> 12, 11 -> 13, 12 -> 13";
    assert_eq!(project.describe_coverage(&subject, "all-uses"), [expected]);
}

#[test]
fn terminated_test_covers_exactly_the_executed_lines() {
    let program = "\
#include <string.h>
#include <unistd.h>
int *null_pointer, n;
void terminate(char mode) {
    if (mode == 's')
        *null_pointer = 1;
    if (mode == 'l')
        n = strlen((char *)null_pointer);
    if (mode == 'x')
        _exit(3);
    if (mode == 'r')
        terminate(mode);
    while (mode == 'w')
        n++;
    n = 0;
}
int main(int argc, char **argv) {
    terminate(*argv[1]);
    return 0;
}
";
    let project = Project::new(program, "ok\ns\nl\nx\nr\ns | cat\nw\n", "timeout = 1");
    let (subject, report) = project.measure();
    let covered_requirements = project.describe_coverage(&subject, "statement");
    let expected = [
        "4, 5, 7, 9, 11, 13, 15, 16, 17, 18, 19",
        "4, 5, 6, 17, 18",
        "4, 5, 7, 8, 17, 18",
        "4, 5, 7, 9, 10, 17, 18",
    ];
    assert_eq!(covered_requirements[..4], expected);
    assert_eq!(covered_requirements[4..6], ["4, 5, 7, 9, 11, 12, 17, 18", expected[1]]);
    assert!(
        covered_requirements[6].starts_with("4, 5, 7, 9, 11, 13, 14, "),
        "{}",
        covered_requirements[6]
    );
    assert_eq!(
        get_warning_cases(&report, "crash"),
        [2, 3, 5].map(|line| format!("universe:{line} (signal 11)"))
    );
}

#[test]
fn each_kind_of_termination_keeps_coverage_or_warns() {
    let program = "\
#include <signal.h>
#include <stdlib.h>
#include <sys/syscall.h>
#include <unistd.h>
void last(void) { getpid(); }
int main(int argc, char **argv) {
    int mode = atoi(argv[1]);
    if (mode == 0) { at_quick_exit(last); quick_exit(0); }
    if (mode == 1) _Exit(0);
    if (mode == 2) syscall(SYS_exit, 0);
    if (mode == 3) syscall(SYS_exit_group, 0);
    if (mode == 4) { signal(SIGABRT, SIG_DFL); abort(); }
    if (mode == 5) raise(SIGUSR1);
    if (mode == 6) execlp(\"true\", \"true\", (char *)0);
    if (mode == 7) raise(SIGKILL);
    return 0;
}
";
    let project = Project::new(program, "0\n1\n2\n3\n4\n5\n6\n7\n", "");
    let (subject, report) = project.measure();
    let mut expected: Vec<String> = (8..15).map(|last| format_line_range(6..=last)).collect();
    expected.push(String::new());
    expected[0].insert_str(0, "5, ");
    // gcov assumes that exec returns, so it counts the code after it as covered, up to the next branch.
    expected[6] = format_line_range(6..=15);
    assert_eq!(project.describe_coverage(&subject, "statement"), expected);
    assert_eq!(get_warning_cases(&report, "left no counters"), ["universe:8"]);
}

fn format_line_range(lines: std::ops::RangeInclusive<usize>) -> String {
    lines.map(|line| line.to_string()).collect::<Vec<_>>().join(", ")
}

#[test]
fn header_code_counts_once_and_sources_may_be_in_parent_directory() {
    let project = Project::new("", "x\n", "");
    project.write_file(
        "inc/my twice.h",
        "static int twice(int n) { return 2 * n; } static int same(int n) { return n ? n : 0; }\n",
    );
    project.write_file(
        "src/a.c",
        "#include \"my twice.h\"\nint b(void);\nint main(void) { return b(); }\n",
    );
    project
        .write_file(
            "src/b.c",
            "#include \"../inc/my twice.h\"\nint b(void) { return twice(1); }\n",
        )
        .write_file("src/data.c", "int n;\n");
    project.write_file(
        "sub/s.toml",
        "sources = '../src/*.c'\nflags = '-I../inc -O2'\ntests = '../universe'\nrepeats = 1",
    );
    let report = project
        .measure_config("sub/s.toml", "out", &Arc::default(), &())
        .unwrap();
    assert_eq!(project.read_legend("function").len(), 4);
    let covered_requirements = project.describe_coverage(&project.load_subject("out"), "function");
    assert_eq!(
        covered_requirements,
        ["../inc/my twice.h:1 twice, ../src/a.c:3 main, ../src/b.c:2 b"]
    );
    assert!(!has_warning(&report, GCOV_FALLBACK_WARNING), "{report:?}");
}

const GCOV_FALLBACK_WARNING: &str = "gcov ran for each test";

/// Returns a `1` for each entry of a gcov report whose `count_key` is positive, and a `0` for each other.
fn format_gcov_row(entries: &[&serde_json::Value], count_key: &str) -> String {
    entries
        .iter()
        .map(|entry| {
            if entry[count_key].as_u64().unwrap() > 0 {
                '1'
            } else {
                '0'
            }
        })
        .collect()
}

/// The oracle runs gcov after each test.
#[test]
fn example_coverage_matches_gcov_on_every_test() {
    let example = Path::new(env!("CARGO_MANIFEST_DIR")).join("../../experiments/example");
    let settings = "criteria = ['function', 'statement', 'branch']\ninputs = 'inputs'\nrepeats = 0";
    let project = Project::new(&fs::read_to_string(example.join("sheet.c")).unwrap(), "", settings);
    fs::copy(example.join("generate.c"), project.path("generate.c")).unwrap();
    let script = "set -e; gcc generate.c -o generate; ./generate; head -40 universe >some; mv some universe
        rm inputs/t???; gcc --coverage -c p.c; gcc --coverage p.o -o p
        while read -r line; do (cd inputs; eval ../p $line >/dev/null || :); gcov -b --json-format -t p.o; rm p.gcda; done <universe";
    let output = Command::new("sh")
        .args(["-c", script])
        .current_dir(project.path(""))
        .output()
        .unwrap();
    assert!(output.status.success(), "{output:?}");
    let (subject, report) = project.measure();
    assert!(!has_warning(&report, GCOV_FALLBACK_WARNING), "{report:?}");

    let reports: Vec<serde_json::Value> = serde_json::Deserializer::from_slice(&output.stdout)
        .into_iter()
        .flatten()
        .collect();
    let mut expected = [Vec::new(), Vec::new(), Vec::new()];
    for report in &reports {
        let [mut functions, lines] =
            ["functions", "lines"].map(|key| Vec::from_iter(report["files"][0][key].as_array().unwrap()));
        functions.sort_by_key(|function| function["start_line"].as_u64());
        let branches: Vec<_> = lines
            .iter()
            .flat_map(|line| line["branches"].as_array().unwrap())
            .collect();
        expected[0].push(format_gcov_row(&functions, "execution_count"));
        expected[1].push(format_gcov_row(&lines, "count"));
        expected[2].push(format_gcov_row(&branches, "count"));
    }
    assert!(subject.times.is_none());
    assert!(BTreeSet::from_iter(&expected[2]).len() > 30);
    assert_eq!(
        ["function", "statement", "branch"].map(|criterion| format_rows(&subject.coverage[criterion])),
        expected
    );
}

/// Crashes for the argument `c`, and hangs for `h`.
const CRASHING_OR_HANGING_PROGRAM: &str = "#include <stdlib.h>
int main(int argc, char **argv) {
    if (argv[1][0] == 'c')
        abort();
    while (argv[1][0] == 'h')
        argc++;
    return 0;
}
";

#[test]
fn coverage_and_warnings_do_not_depend_on_repeats() {
    let project = Project::new(CRASHING_OR_HANGING_PROGRAM, "a\nc\nh\n", "");
    let (timed_subject, timed_report) = project.write_config("timeout = 0.3\nrepeats = 1").measure();
    let (untimed_subject, untimed_report) = project.write_config("timeout = 0.3\nrepeats = 0").measure();

    assert_eq!(
        project.describe_coverage(&timed_subject, "statement"),
        project.describe_coverage(&untimed_subject, "statement")
    );
    for warning in ["crash", "did not end"] {
        assert_eq!(
            get_warning_cases(&timed_report, warning),
            get_warning_cases(&untimed_report, warning)
        );
        assert_eq!(get_warning_cases(&untimed_report, warning).len(), 1);
    }
}

#[test]
fn falls_back_to_gcov_if_decoder_disagrees() {
    use std::os::unix::fs::PermissionsExt;

    let project = Project::new(CRASHING_OR_HANGING_PROGRAM, "a\nb\n", "");
    // This wrapper reports every line as covered.
    project.write_file(
        "fake-gcov",
        "#!/bin/sh\ngcov \"$@\" | sed 's/\"count\": *0/\"count\": 1/g'\n",
    );
    let fake_gcov = project.path("fake-gcov");
    fs::set_permissions(&fake_gcov, fs::Permissions::from_mode(0o755)).unwrap();

    let (subject, report) = project.write_config(&format!("gcov = {fake_gcov:?}")).measure();
    assert_eq!(format_rows(&subject.coverage["statement"]), ["111111", "111111"]);
    assert!(has_warning(&report, GCOV_FALLBACK_WARNING), "{report:?}");
}

#[test]
fn crash_line_is_found_in_a_position_dependent_executable() {
    let program = "\
int *null_pointer, n;
int main(int argc, char **argv) {
    if ((unsigned long)&n >> 32 == 0)
        *null_pointer = 1;
    return 0;
}
";
    let project = Project::new(program, "x\n", "flags = '-no-pie'");
    let (subject, _) = project.measure();
    assert_eq!(project.describe_coverage(&subject, "statement"), ["2, 3, 4"]);
}
