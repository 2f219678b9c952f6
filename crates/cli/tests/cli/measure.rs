//! `priolab measure`, on a synthetic package in SIR's layout.

use std::io::{BufRead, BufReader};
use std::os::unix::process::ExitStatusExt;
use std::process::Stdio;

use crate::support::*;

/// Creates a directory with the package `unpacked/tcas`, also archived as `data/sir/tcas_2.0.tar.gz`.
fn create_package() -> TestDirectory {
    let directory = TestDirectory::new();
    write_sir_package(&directory, "unpacked/tcas");
    let program = "main(c, v) char **v; {\n  if (fopen(v[1], \"r\"))\n    return 1;\n  return 0;\n}\n";
    directory
        .write("unpacked/tcas/source.alt/source.orig/tcas.c", program)
        .write("unpacked/tcas/inputs/a", "");
    assert_succeeds(
        &mut directory.build_shell_command("mkdir -p data/sir && tar -C unpacked -czf data/sir/tcas_2.0.tar.gz tcas"),
    );
    let header =
        "subjects = ['tcas']\nsuites = ['bigcov']\nmetrics = ['apfd-ta']\nbudgets = [100]\nbudget_of = 'time'\n";
    directory.write(
        "x.toml",
        format!("{header}protocol = 'one-order'\n{}", format_techniques(&["additional"])),
    );
    directory
}

#[test]
fn error_for_missing_times_names_the_command_that_measures_them() {
    let directory = create_package();
    directory.assert_fails("run x.toml");
    assert!(directory.run_ok("measure data/sir").contains("branch: 2 of 2 covered"));
    directory.run_ok("run x.toml");
    let measured_files = directory.read_files("data");
    assert_eq!(directory.run_ok("measure data/sir"), "");
    assert_same_files(&directory.read_files("data"), &measured_files);
    assert!(
        directory
            .run_ok("measure data/sir/tcas_2.0.tar.gz")
            .contains("data/sir/tcas/measured")
    );
}

#[test]
fn run_measures_times_once_and_only_if_it_requires_them() {
    let directory = create_package();
    let times = "data/sir/tcas/measured/times.txt";
    directory.run_ok("measure data/sir --no-times");
    let coverage = directory.read_files("data");
    assert_eq!(directory.run_ok("measure data/sir --no-times"), "");

    let header = "subjects = ['tcas']\nsuites = ['bigcov']\nmetrics = ['napfd']\nprotocol = 'one-order'\n";
    directory.write("untimed.toml", format!("{header}{}", format_techniques(&["total"])));
    directory.run_ok("run untimed.toml");
    assert!(!directory.path(times).exists());
    assert_same_files(&directory.read_files("data"), &coverage);

    let legend = directory.read("data/sir/tcas/measured/legend.tsv");
    directory.run_ok("run x.toml");
    let measured_times = directory.read(times);
    assert_eq!(measured_times.lines().count(), 6);
    assert_eq!(directory.read("data/sir/tcas/measured/legend.tsv"), legend);
    let report = directory.read("data/sir/tcas/measured/report.txt");
    assert!(
        report.contains("branch: 2 of 2") && report.contains("times: "),
        "{report}"
    );

    directory.run_ok("run x.toml");
    directory.run_ok("measure data/sir/tcas_2.0.tar.gz --no-times");
    assert_eq!(directory.read(times), measured_times);
}

#[test]
fn measure_adds_times_to_a_package_without_measuring_coverage_again() {
    let directory = create_package();
    assert!(directory.run_ok("measure data/sir --no-times").contains("branch: "));
    let stdout = directory.run_ok("measure data/sir");
    assert!(stdout.contains("times: ") && !stdout.contains("branch: "), "{stdout}");
    assert!(directory.path("data/sir/tcas/measured/branch.matrix.gz").exists());
}

#[test]
fn run_without_data_names_the_commands_that_get_it() {
    let directory = create_package();
    let prints_hint = |directory: &TestDirectory| {
        let header = "subjects = ['tcas']\nsuite_count = 1\nsuites = ['bigcov']\nmetrics = ['napfd']\n";
        directory.write("y.toml", format!("{header}{}", format_techniques(&["total"])));
        let output = directory.build_command("run y.toml").output().unwrap();
        assert!(output.status.success(), "{output:?}");
        String::from_utf8_lossy(&output.stderr).contains("priolab fetch sir")
    };
    assert!(prints_hint(&TestDirectory::new()));
    assert!(!prints_hint(&directory));
}

#[test]
fn unpacked_package_is_measured_directly_or_through_init() {
    let directory = create_package();
    assert!(
        directory
            .run_ok("measure unpacked/tcas")
            .contains("unpacked/tcas/measured")
    );
    std::fs::remove_dir_all(directory.path("unpacked/tcas/measured")).unwrap();
    let stdout = directory.run_ok("measure --init unpacked/tcas");
    directory.run_ok(stdout.rsplit_once("run: priolab ").unwrap().1.trim());
    directory.run_ok("run x.toml --data unpacked");
}

#[test]
fn corrupt_or_misnamed_package_is_rejected_and_nothing_is_written() {
    let directory = create_package();
    directory.assert_fails("measure --init data/sir/tcas_2.0.tar.gz");
    assert_succeeds(
        &mut directory.build_shell_command(
            "cd data/sir; head -c 300 tcas_2.0.tar.gz >cut_1.0.tar.gz; cp tcas_2.0.tar.gz x.tar.gz",
        ),
    );
    assert_succeeds(&mut directory.build_shell_command("tar -C unpacked -czf data/sir/bare_1.0.tar.gz tcas/info"));
    let expected_files = directory.read_files("data");
    directory.assert_fails("measure data/sir/cut_1.0.tar.gz");
    directory.assert_fails("measure data/sir/x.tar.gz");
    directory.assert_fails("measure data/sir/bare_1.0.tar.gz");
    assert_same_files(&directory.read_files("data"), &expected_files);
}

#[test]
fn report_warns_of_noisy_times() {
    let directory = create_package();
    // Each run sleeps 30 ms longer than the previous run.
    let program = "#include <stdlib.h>\nmain() {\n  int log = open(getenv(\"LOG\"), 02101, 0600);\n  write(log, \"x\", 1);\n  usleep(30000 * lseek(log, 0L, 1));\n  return 0;\n}\n";
    let settings =
        "sources = 'p.c'\ntests = 'list'\nfaults = 'v.c'\nversions = 0\nrepeats = 2\ncriteria = ['statement']";
    directory
        .write("p.c", program)
        .write("v.c", "main() { return 1; }\n")
        .write("list", "a\n");
    directory.write("s.toml", format!("{settings}\nenv.LOG = {:?}", directory.path("log")));
    directory.run_ok("measure s.toml --out own/tcas");
    directory.replace_text("x.toml", "bigcov", "whole");
    let caption = "Noisy test times, which varied from run to run: tcas.";
    assert!(directory.run_ok("run x.toml --data own --out out").contains(caption));
    assert!(directory.read("out/report.html").contains(caption));
    std::fs::remove_file(directory.path("own/tcas/noisy-times.txt")).unwrap();
    assert!(!directory.run_ok("run x.toml --data own --out out").contains("Noisy"));
}

#[test]
fn signal_stops_measurement_and_removes_temporary_files() {
    let directory = create_package();
    directory.write("unpacked/tcas/source.alt/source.orig/tcas.c", "main() { pause(); }\n");
    assert_succeeds(
        &mut directory.build_shell_command("mkdir tmp && tar -C unpacked -czf data/sir/tcas_2.0.tar.gz tcas"),
    );
    let mut child = directory
        .build_command("measure data/sir")
        .env("TMPDIR", directory.path("tmp"))
        .stderr(Stdio::piped())
        .spawn()
        .unwrap();
    let mut lines = BufReader::new(child.stderr.take().unwrap()).lines().map(Result::unwrap);
    assert!(lines.any(|line| line.starts_with("times, round 1")));
    assert_succeeds(&mut directory.build_shell_command(&format!("kill {}", child.id())));
    assert!(lines.any(|line| line.starts_with("interrupted")));
    assert_eq!(child.wait().unwrap().signal(), Some(15));
    assert_eq!(directory.path("tmp").read_dir().unwrap().count(), 0);
}
