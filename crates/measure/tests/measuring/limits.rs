//! Resource limits, cleanup, interruption and isolation of tests.

use std::assert_matches;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::time::Duration;

use super::*;

/// Appends its process id and working directory to `$LOG`. The first letter of its argument then selects the behavior:
/// exit (`o`), hang (`h`), ignore signals (`i`), write endlessly (`f`), or leave a child (`c`) or a daemon (`d`).
const MISBEHAVING_PROGRAM: &str = r#"
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>
int main(int argc, char **argv) {
    int ready[2];
    char mode = *argv[1];
    pipe(ready);
    if ((mode == 'c' || mode == 'd') && fork())
        return close(ready[1]), read(ready[0], &mode, 1);
    if (mode == 'd') setsid();
    if (mode == 'i') signal(SIGXCPU, SIG_IGN), signal(SIGTERM, SIG_IGN);
    FILE *log = fopen(getenv("LOG"), "a");
    fprintf(log, "%d %s\n", getpid(), getcwd(0, 0));
    fclose(log);
    close(ready[1]);
    while (mode == 'f') puts("flood");
    while (mode != 'o') pause();
    return 0;
}
"#;

fn create_misbehaving_project(tests: &str, settings: &str) -> Project {
    let project = Project::new(MISBEHAVING_PROGRAM, tests, "");
    project.write_config(&format!("{settings}\nenv.LOG = {:?}", project.path("log")));
    project
}

/// Polls for up to five seconds. A killed process exits asynchronously, and is a zombie until init reaps it.
fn wait_until_terminated(pid: &str) {
    for _ in 0..100 {
        let stat = fs::read_to_string(format!("/proc/{pid}/stat")).unwrap_or_default();
        if stat.is_empty() || stat.contains(") Z ") {
            return;
        }
        std::thread::sleep(Duration::from_millis(50));
    }
    panic!("process {pid} is still running");
}

/// Asserts that each logged process has terminated, and that its scratch directory is removed.
fn assert_cleaned_up(project: &Project) {
    let log = project.read_file("log");
    assert!(!log.is_empty());
    for (pid, working_directory) in log.lines().filter_map(|line| line.split_once(' ')) {
        let scratch = Path::new(working_directory).ancestors().nth(3).unwrap();
        assert!(scratch.file_name().unwrap().to_string_lossy().starts_with("priolab-"));
        assert!(!scratch.exists());
        wait_until_terminated(pid);
    }
}

#[test]
fn misbehaving_tests_keep_coverage_and_are_cleaned_up() {
    let tests = "ok\nhang\nignore | cat\nflood\nflood > file\nok; yes\nchild\ndaemon\n";
    let project = create_misbehaving_project(tests, "timeout = 1\noutput_mb = 1");
    let (subject, report) = project.measure();
    assert_eq!(
        get_warning_cases(&report, "did not end within 1 s"),
        ["universe:2", "universe:3"]
    );
    assert_eq!(
        get_warning_cases(&report, "more than 1 MiB"),
        ["universe:4", "universe:5", "universe:6"]
    );
    for test in [0, 1, 3, 4] {
        assert!(subject.coverage["statement"].count_entries(test) > 5, "test {test}");
    }
    assert_eq!(subject.tests, 8);
    assert_cleaned_up(&project);
}

#[test]
fn interruption_terminates_hanging_test() {
    let project = create_misbehaving_project("hang\n", "timeout = 3600");
    let interrupted = Arc::new(AtomicBool::new(false));
    std::thread::scope(|scope| {
        let thread = scope.spawn(|| project.measure_config("subject.toml", "out", &interrupted, &()));
        while !thread.is_finished() && fs::read(project.path("log")).unwrap_or_default().is_empty() {
            std::thread::sleep(Duration::from_millis(10));
        }
        interrupted.store(true, Ordering::Relaxed);
        assert_matches!(thread.join().unwrap(), Err(Error::Interrupted));
    });
    assert_cleaned_up(&project);
    assert!(!project.path("out/report.txt").exists());
}

/// Sets `interrupted` after a number of steps.
struct InterruptingListener {
    remaining_step_count: AtomicUsize,
    interrupted: Arc<AtomicBool>,
}

impl StageListener for InterruptingListener {
    fn finish_step(&self) {
        if self.remaining_step_count.fetch_sub(1, Ordering::Relaxed) == 1 {
            self.interrupted.store(true, Ordering::Relaxed);
        }
    }
}

fn interrupt_after_four_tests(project: &Project) {
    // The first step is the build.
    let listener = InterruptingListener {
        remaining_step_count: 5.into(),
        interrupted: Arc::default(),
    };
    let result = project.measure_config("subject.toml", "out", &listener.interrupted, &listener);
    assert_matches!(result, Err(Error::Interrupted));
}

#[test]
fn interrupted_measurement_resumes_unless_an_input_changed() {
    let project = create_misbehaving_project(&"ok\n".repeat(10), "criteria = []");
    interrupt_after_four_tests(&project);
    let (_, report) = project.measure();
    assert_eq!(report.resumed_step_count, 4);
    assert_eq!(
        project.read_file("log").lines().count(),
        20,
        "expected two rounds of ten tests, with no step repeated"
    );
    assert!(!project.path("out/.priolab-staging").exists());

    for (file, suffix) in [("p.c", "int more;\n"), ("universe", "other\n")] {
        interrupt_after_four_tests(&project);
        project.write_file(file, &(project.read_file(file) + suffix));
        let (_, report) = project.measure();
        assert_eq!(report.resumed_step_count, 0);
    }
}

#[test]
fn each_test_gets_fresh_inputs_and_originals_stay_unchanged() {
    let program = r#"#include <stdio.h>
        int main(int argc, char **argv) {
            FILE *file = fopen(argv[1], "r+");
            if (fgetc(file) != 'a' || fopen("left", "r"))
                return 1;
            rewind(file), fputc('b', file), fopen("left", "w");
            return 0;
        }"#;
    let project = Project::new(program, &"text\n../data/link\n".repeat(5), "inputs = 'data'");
    project.write_file("data/text", "a").write_file("elsewhere", "a");
    std::os::unix::fs::symlink(project.path("elsewhere"), project.path("data/link")).unwrap();
    let (subject, _) = project.measure();
    assert_eq!(project.describe_coverage(&subject, "statement"), ["2, 3, 4, 6, 7"; 10]);
    assert_eq!(
        [project.read_file("data/text"), project.read_file("elsewhere")],
        ["a", "a"]
    );
    assert_eq!(fs::read_dir(project.path("data")).unwrap().count(), 2);
}
