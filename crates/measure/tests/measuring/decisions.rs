//! Branch coverage as decision outcomes.

use super::*;

const SETTINGS: &str = "criteria = ['branch']\nbranches = 'decisions'\nrepeats = 0\n";

/// Measures `program`, and returns the legend and each test's covered outcomes.
fn measure_decisions(program: &str, tests: &str) -> (Vec<String>, Vec<String>) {
    let project = Project::new(program, tests, SETTINGS);
    let (subject, _) = project.measure();
    (
        project.read_legend("branch"),
        project.describe_coverage(&subject, "branch"),
    )
}

#[test]
fn compound_condition_has_two_outcomes_and_branchless_function_has_one() {
    let program = "\
both(a, b) int a, b; { return a && b ? 1 : 0; }
int main(int count, char **arguments) {
  if (count > 1 && (count > 2 || arguments[1][0] == 'x'))
    both(1, 1);
  for (int i = 1; i < count; i++) ;
  for (;;) break;
  do count--; while (count > 1);
  return 0;
}
";
    let (legend, rows) = measure_decisions(program, "</dev/null\nx\ny z\n");
    assert_eq!(legend.len(), 7);
    assert_eq!(
        rows,
        [
            "3 if false, 5 for false, 7 while false",
            "1 entry, 3 if true, 5 for true, 5 for false, 7 while false",
            "1 entry, 3 if true, 5 for true, 5 for false, 7 while true, 7 while false",
        ]
    );
}

#[test]
fn labels_are_outcomes_and_keep_the_control_flow() {
    let program = "\
int main(int count, char **arguments) {
  switch (count) {
  case 1 ? 2 : 9:
  case 3: break;
  default: ;
  }
  switch (count) case 2: case 3:
    if (count == 3) *(volatile int *)0 = 1;
  return _Generic(count, default: 0);
}
";
    let (_, rows) = measure_decisions(program, "</dev/null\na\na b\n");
    assert_eq!(
        rows,
        [
            "5 default",
            "3 case, 4 case, 7 case, 7 case, 8 if false",
            "4 case, 7 case, 8 if true",
        ]
    );
}

#[test]
fn comments_literals_disabled_code_and_system_macros_have_no_outcomes() {
    let program = r#"#include <assert.h>
#include <stdio.h>
#define CHECK(x) if (!(x)) return 1
struct __attribute__((packed)) pair { int a, b; } origin = {1, 2}, *other = &(struct pair){3, 4};
int main(int count, char **arguments) {
  /* if (a) */ puts("if (b) \" while (c) {"); putchar('"');
#if 0
  if (count) return 2;
#endif
  assert(count > 0);
  CHECK(count == 1);
  return 0;
}
"#;
    let (legend, rows) = measure_decisions(program, "</dev/null\na\n");
    assert_eq!(legend, ["11 if true", "11 if false"]);
    assert_eq!(rows, ["11 if false", "11 if true"]);
}

#[test]
fn header_outcomes_have_one_column_for_all_translation_units() {
    let program = "#include \"h.h\"\nint main() { return sign(1) + other(); }\n";
    let project = Project::new(program, "a\n", &format!("{SETTINGS}sources = ['p.c', 'q.c']"));
    project
        .write_file("h.h", "static int sign(int x) { if (x > 0) return 1; return -1; }\n")
        .write_file("q.c", "#include \"h.h\"\nint other() { return sign(-1); }\n");
    let (subject, _) = project.measure();
    assert_eq!(
        project.describe_coverage(&subject, "branch"),
        ["h.h:1 if true, h.h:1 if false, 2 entry, q.c:2 entry"]
    );
}
