//! `priolab measure`, on synthetic packages in the layout of SIR's programs with several releases.

use std::io::{BufRead, BufReader};
use std::process::Stdio;

use crate::support::*;

const PACKAGE: &str = "unpacked/gzip";

/// Each release removes the file that its first argument names, and then calls a release-specific function.
fn format_program(release: usize) -> String {
    let function = ["remove_once", "remove_twice", "remove_thrice"][release];
    format!(
        "{function}() {{}}\nread_stdin() {{}}\nmain(count, arguments) char **arguments; {{\n  \
         if (count > 1 && unlink(arguments[1]) == 0) {function}();\n  \
         if (getchar() == 'x') read_stdin();\n  return 0;\n}}\n"
    )
}

/// Writes releases 0 to 2 of a program named gzip. `universes` are those of releases 1 and 2.
fn create_package(universes: [&str; 2]) -> TestDirectory {
    let directory = TestDirectory::new();
    for release in 0..3 {
        let path = format!("{PACKAGE}/versions.alt/versions.orig/v{release}/allfile.c");
        directory.write(path, format_program(release));
    }
    for (release, universe) in (1..).zip(universes) {
        let test_count = universe.lines().count();
        let mut fault_matrix = format!("1 listversions\n{test_count} listtests\n{universe}");
        for test in 0..test_count {
            fault_matrix += &format!("unitest{test}:\nv1:\n {}\n", u8::from(test == 0));
        }
        directory
            .write(format!("{PACKAGE}/testplans.alt/v{release}.tsl.universe"), universe)
            .write(
                format!("{PACKAGE}/info/v{release}/fault-matrix.v0.tsl.universe"),
                fault_matrix,
            );
    }
    directory.write(format!("{PACKAGE}/inputs/testdir/file1"), "x");
    std::fs::create_dir(directory.path(format!("{PACKAGE}/inputs/length"))).unwrap();
    directory
}

fn archive_package(directory: &TestDirectory) {
    assert_succeeds(
        &mut directory.build_shell_command("mkdir -p data && tar -C unpacked -czf data/gzip_1.5.tar.gz gzip"),
    );
}

/// Returns the names of the functions that each test covers, apart from `main`.
fn read_covered_functions(directory: &TestDirectory, measured_directory: &str) -> Vec<String> {
    let legend = directory.read(format!("{measured_directory}/legend.tsv"));
    let names: Vec<&str> = legend
        .lines()
        .filter(|line| line.starts_with("function\t"))
        .filter_map(|line| line.rsplit(' ').next())
        .collect();
    let command = format!("gzip -dc {measured_directory}/function.matrix.gz");
    let mut rows = Vec::new();
    for row in assert_succeeds(&mut directory.build_shell_command(&command)).lines() {
        let covered = names
            .iter()
            .zip(row.chars())
            .filter(|&(&name, cell)| cell == '1' && name != "main");
        rows.push(covered.map(|(name, _)| *name).collect::<Vec<_>>().join(" "));
    }
    rows
}

#[test]
fn each_release_gets_the_coverage_of_its_predecessor_on_its_own_tests() {
    let directory = create_package([
        "-P[../inputs/testdir/file1] -O[a]\n-P [../inputs/testdir/f*]\n-I[testdir/file1]\n-I[testdir/absent]\n",
        "-P[../inputs/length/new] -S[longfilename.sh] -X[cplongname.sh]\n-P[testdir/file1]\n",
    ]);
    archive_package(&directory);
    let inputs = directory.read_files("unpacked/gzip/inputs");

    for data in ["data", "unpacked"] {
        directory.run_ok(&format!("measure {data}"));
        assert_eq!(
            read_covered_functions(&directory, &format!("{data}/gzip/measured/v1")),
            ["remove_once", "remove_once", "read_stdin", ""]
        );
        assert_eq!(
            read_covered_functions(&directory, &format!("{data}/gzip/measured/v2")),
            ["remove_twice", ""]
        );
        let report = directory.read(format!("{data}/gzip/measured/v1/report.txt"));
        assert!(
            report.contains("cover nothing\n  testplans.alt/v1.tsl.universe:4\n"),
            "{report}"
        );
        assert_eq!(directory.run_ok(&format!("measure {data}")), "");
        directory.run_ok(&format!("inspect gzip-v2 --data {data}"));
    }
    assert_same_files(&directory.read_files("unpacked/gzip/inputs"), &inputs);
}

#[test]
fn known_script_is_not_executed_and_unknown_script_is_rejected() {
    let directory = create_package(["-P[a] -B -X[cpopt1.sh]\n", "-P[a]\n-P[b] -X[other.sh]\n"]);
    let marker = directory.path("executed");
    let script = format!("#!/bin/sh\ntouch '{}'\n", marker.display());
    for name in ["cpopt1.sh", "other.sh"] {
        directory.write(format!("{PACKAGE}/testplans.alt/testscripts/{name}"), &script);
    }
    assert_succeeds(&mut directory.build_shell_command("chmod +x unpacked/gzip/testplans.alt/testscripts/*"));

    assert_error(
        &directory.build_command("measure unpacked/gzip").output().unwrap(),
        &[
            "unpacked/gzip/testplans.alt/v2.tsl.universe:2",
            "unknown script `other.sh`",
        ],
    );
    assert!(!directory.path("unpacked/gzip/measured").exists());

    directory.replace_text("unpacked/gzip/testplans.alt/v2.tsl.universe", " -X[other.sh]", "");
    directory.run_ok("measure unpacked/gzip");
    assert!(!marker.exists());
}

#[test]
fn incomplete_package_is_rejected_with_the_missing_file() {
    let directory = create_package(["-P[a]\n"; 2]);
    std::fs::remove_file(directory.path("unpacked/gzip/versions.alt/versions.orig/v1/allfile.c")).unwrap();
    assert_error(
        &directory.build_command("measure unpacked").output().unwrap(),
        &["lacks versions.alt/versions.orig/v1/allfile.c"],
    );
}

#[test]
fn killed_measurement_resumes_within_its_release() {
    const TEST_COUNT: usize = 10;
    let directory = create_package(["-P[a]\n", &"-P[a]\n".repeat(TEST_COUNT)]);
    // Test 4 of release 2 is outside the sample that validates the decoder. It blocks until `proceed` exists.
    let mut universe = ["-P[a]\n"; TEST_COUNT];
    universe[3] = "-P[a b]\n";
    let program = format!(
        "main(count) {{\n  if (count > 2) {{\n    creat({:?}, 0600);\n    while (access({:?}, 0)) usleep(1000);\n  }}\n}}\n",
        directory.path("blocked"),
        directory.path("proceed")
    );
    directory
        .write("unpacked/gzip/testplans.alt/v2.tsl.universe", universe.concat())
        .write("unpacked/gzip/versions.alt/versions.orig/v1/allfile.c", program)
        .write("tmp/empty", "");
    archive_package(&directory);

    let mut child = directory
        .build_command("measure data/gzip_1.5.tar.gz --threads 1")
        .env("TMPDIR", directory.path("tmp"))
        .stdout(Stdio::null())
        .stderr(Stdio::piped())
        .spawn()
        .unwrap();
    let mut lines = BufReader::new(child.stderr.take().unwrap()).lines().map(Result::unwrap);
    assert!(lines.by_ref().filter(|line| line == "coverage").nth(1).is_some());
    while !directory.path("blocked").exists() && child.try_wait().unwrap().is_none() {
        std::thread::sleep(std::time::Duration::from_millis(5));
    }
    child.kill().unwrap();
    child.wait().unwrap();

    directory.write("proceed", "");
    let output = directory
        .build_command("measure data/gzip_1.5.tar.gz")
        .output()
        .unwrap();
    let stderr = String::from_utf8_lossy(&output.stderr);
    assert!(output.status.success(), "{stderr}");
    assert!(stderr.contains("measured/v1 is measured already"), "{stderr}");
    assert!(stderr.contains("resumed: 3 steps"), "{stderr}");
    assert_eq!(
        read_covered_functions(&directory, "data/gzip/measured/v2").len(),
        TEST_COUNT
    );
}
