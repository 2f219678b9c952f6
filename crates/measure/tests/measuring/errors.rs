//! Error messages for invalid input and missing tools.

use super::*;

const VALID_PROGRAM: &str = "int main(void) { return 0; }\n";

/// Asserts that the measurement fails with `expected` in its message, and creates no file.
#[track_caller]
fn assert_fails(program: &str, tests: &str, settings: &str, expected: &str) {
    let project = Project::new(program, tests, settings);
    project.write_file("broken.c", "int main(");
    let message = project.try_measure("out").unwrap_err().to_string();
    assert!(message.contains(expected), "{message}");
    assert_eq!(fs::read_dir(project.path("")).unwrap().count(), 4, "{message}");
}

#[test]
fn invalid_settings_are_rejected() {
    let cases = [
        (
            "gcc = 'no-such-gcc'",
            "cannot run the compiler `no-such-gcc`; install GCC",
        ),
        ("gcov = 'no-such-gcov'", "`no-such-gcov` gives no JSON report"),
        (
            "clang = 'no-such-clang'\ncriteria = ['all-uses']",
            "`no-such-clang` is missing",
        ),
        ("faults = 'broken.c'", "the fault broken.c does not build"),
        (
            "faults = 'universe'",
            "universe: this fault names none of the program's files",
        ),
        ("faults = 'v*'", "`faults` names `v*`"),
        ("inputs = 'absent'", "`inputs` names `absent`"),
        ("timeout = -1", "`timeout` is -1; it must be from"),
        ("timout = 1", "unknown field `timout`"),
        ("name = '../up'", "is not a valid directory name"),
    ];
    for (settings, expected) in cases {
        assert_fails(VALID_PROGRAM, "x\n", settings, expected);
    }
}

#[test]
fn invalid_test_lists_are_rejected() {
    let cases = [
        (
            "x\n\n< absent\n< other\n",
            "universe:3: the input `absent` is missing (2 tests lack an input)",
        ),
        ("broken.c\n", "the directory that `inputs` names, so set that key"),
        ("x\n< absent | cat\n", "universe:2: the shell did not start the program"),
        ("'open\n", "universe:1: the shell did not start the program"),
        ("> no/directory\n", "universe:1: cannot create no/directory"),
        ("\n# nothing\n", "lists no test"),
    ];
    for (tests, expected) in cases {
        assert_fails(VALID_PROGRAM, tests, "", expected);
    }
}

#[test]
fn shell_failure_is_rejected_without_timed_runs() {
    let expected = "universe:2: the shell did not start the program";
    assert_fails(VALID_PROGRAM, "x\n< absent | cat\n", "repeats = 0", expected);
}

#[test]
fn compile_error_quotes_the_compiler() {
    let expected = "the program does not build:\np.c: In function 'main':\np.c:2:";
    assert_fails("int main(void) {\n    return 0\n}\n", "x\n", "", expected);
}

#[test]
fn fault_in_header_included_by_absolute_path_is_rejected() {
    let project = Project::new("", "x\n", "");
    let program = "#include \"h.h\"\nint main(void) { return N; }\n";
    let include_directory = project.path("inc");
    let config = format!(
        "sources = 'a.c'\nflags = [\"-I{}\"]\ntests = 'universe'\nfaults = 'v1'",
        include_directory.display()
    );
    project
        .write_file("inc/h.h", "#define N 0\n")
        .write_file("a.c", program)
        .write_file("v1/a.c", program)
        .write_file("v1/h.h", "#define N 1\n")
        .write_file("subject.toml", &config);

    let message = project.try_measure("out").unwrap_err().to_string();
    assert!(message.contains("included by its absolute path"), "{message}");
}

#[test]
fn missing_clang_omits_all_uses_with_a_warning() {
    let project = Project::new(VALID_PROGRAM, "x\n", "");
    project.write_file("subject.toml", "sources = 'p.c'\ntests = 'universe'\nclang = 'none'");
    let (subject, report) = project.measure();
    assert_eq!(Vec::from_iter(subject.coverage.keys()), ["function", "statement"]);
    assert!(has_warning(&report, "all-uses is omitted"), "{report:?}");
}
