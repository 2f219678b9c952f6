//! Fault detection and multi-fault versions.

use super::*;

#[test]
fn each_fault_format_and_result_component_is_detected() {
    let program = "#include <stdio.h>\n#include \"h.h\"\nint main(void) {\n    puts(\"out\");\n    fputs(\"err\", stderr);\n    \
                   fputs(\"file\", fopen(\"made\", \"w\"));\n    return STATUS;\n}\n";
    let faults = "faults = ['out.diff', 'v1', 'other.c', 'v2', 'v3']";
    let project = Project::new(program, "x\n", faults);
    project
        .write_file("h.h", "#define STATUS 0\n")
        .write_file("v2/h.h", "#include \"new.h\"\n")
        .write_file("v2/new.h", "#define STATUS 1\n");
    project.write_file(
        "out.diff",
        "--- a/p.c\r\n+++ b/p.c\r\n@@ -4 +4 @@\r\n-    puts(\"out\");\r\n+    puts(\"oops\");\r\n",
    );
    project
        .write_fault("v1/p.c", "\"err\"", "\"oops\"")
        .write_fault("other.c", "\"file\"", "\"oops\"");
    project.write_file("v3/p.c", &program.replace('\n', "\r\n"));
    let (subject, report) = project.measure();
    assert_eq!(format_rows(&subject.faults.unwrap()), ["11110"]);
    assert_eq!(get_warning_cases(&report, "same as the original"), ["v3"]);

    let (subject, _) = project
        .write_config(&format!("{faults}\ncompare = ['stdout', 'status']"))
        .measure();
    assert_eq!(format_rows(&subject.faults.unwrap()), ["10010"]);
}

#[test]
fn nondeterministic_result_is_reported_but_printed_paths_are_ignored() {
    let program = "#include <stdio.h>\n#include <stdlib.h>\n#include <unistd.h>\nint main(int argc, char **argv) {
        printf(\"%s %s %s %s %s\\n\", argv[0], getcwd(0, 0), getenv(\"HOME\"), __FILE__, __TIME__);
        if (*argv[1] == 'p') printf(\"%d\\n\", getpid());
        return *argv[1] == 'f' && 0;\n}\n";
    let project = Project::new(
        program,
        &format!("pid\nfault\n{}", "same\nsame 2>&1\n".repeat(4)),
        "faults = 'v1.c'",
    );
    let (subject, report) = project.write_fault("v1.c", " && 0", "").measure();
    assert_eq!(format_rows(&subject.faults.unwrap()).concat(), "0100000000");
    assert_eq!(get_warning_cases(&report, "varies"), ["universe:1"]);
}

#[test]
fn versions_exclude_conflicting_and_masking_faults() {
    let program = "int main(int argc, char **argv) {\n    int a = 0;\n    a += 0;\n    int b = 0;\n    \
                   return *argv[1] == 'a' ? a : b;\n}\n";
    let project = Project::new(program, "a\nb\n", "faults = 'v*.c'\nversions = 5");
    project
        .write_fault("v1.c", "a = 0", "a = 1")
        .write_fault("v2.c", "a += 0", "a -= 1");
    project
        .write_fault("v3.c", "b = 0", "b = 1")
        .write_fault("v4.c", "b = 0", "b = 2")
        .write_fault("v5.c", "argc", "unseen");
    let (mut subject, report) = project.measure();
    subject.versions.sort();
    assert_eq!(
        subject.versions,
        [vec![0], vec![0, 2], vec![0, 3], vec![1, 2], vec![1, 3]]
    );
    let expected_detail = "faults 1 2 interfere on universe:1".to_owned();
    assert!(report.details.contains(&expected_detail), "{report:?}");
    assert_eq!(get_warning_cases(&report, "no test detects"), ["v5.c"]);
}

#[test]
fn infinite_loop_in_fault_counts_as_detection() {
    let program = "int main(int argc, char **argv) { while (argc > 9); return 0; }\n";
    let project = Project::new(program, "1\n1 2\n", "faults = 'v1.c'\nfault_timeout = 0.05");
    let (subject, report) = project.write_fault("v1.c", "9", "2").measure();
    assert_eq!(format_rows(&subject.faults.unwrap()), ["0", "1"]);
    assert_eq!(get_warning_cases(&report, "reached a limit"), ["v1.c (tests: 1)"]);
}
