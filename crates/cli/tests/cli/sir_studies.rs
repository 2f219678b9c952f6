//! The coverage study and the releases study, and ordering by fault-exposing potential.

use crate::support::*;

fn find_mean(summary: &[CsvRow], subject: &str, budget: f64, technique: &str) -> f64 {
    let row = summary.iter().find(|row| {
        row.get_text("subject") == subject
            && row.get_number("budget") == budget
            && row.get_text("technique") == technique
    });
    row.unwrap_or_else(|| panic!("no row for {subject} and {technique}"))
        .get_number("mean")
}

#[test]
fn order_uses_fep_only_for_fep_techniques() {
    let directory = TestDirectory::new();
    directory
        .write("fep.csv", "test,a,b,c\nlogin,0.9,0,0\nsearch,0.8,0.6,0\ncart,0,0,0.5\n")
        .write("coverage.csv", "test,a,b,c\ncart,1,1,1\nlogin,1,1,0\nsearch,1,0,0\n");
    for (technique, expected) in [
        ("fep-total", "search\nlogin\ncart\n"),
        ("fep-additional", "search\ncart\nlogin\n"),
        ("total", "cart\nlogin\nsearch\n"),
    ] {
        let command = format!("order --technique {technique} --fep fep.csv --coverage coverage.csv");
        assert_eq!(directory.run_ok(&command), expected, "{technique}");
    }
}

/// Writes a release of a synthetic program in gzip's layout. `fault_rows` has one `0` or `1` per fault for each test.
fn write_release(directory: &TestDirectory, release: usize, coverage: &str, fault_rows: &[&str]) {
    let universe = "-P[input]\n".repeat(fault_rows.len());
    let mut matrix = format!(
        "{} listversions\n{} listtests\n{universe}",
        fault_rows[0].len(),
        fault_rows.len()
    );
    for (test, row) in fault_rows.iter().enumerate() {
        matrix += &format!("unitest{test}:\n");
        for (fault, flag) in (1..).zip(row.chars()) {
            matrix += &format!("v{fault}:\n{flag}\n");
        }
    }
    directory
        .write(format!("data/gzip/testplans.alt/v{release}.tsl.universe"), universe)
        .write(
            format!("data/gzip/info/v{release}/fault-matrix.v0.tsl.universe"),
            matrix,
        )
        .write(format!("data/gzip/measured/v{release}/statement.matrix"), coverage);
}

#[test]
fn program_scores_as_the_mean_of_its_releases_without_history() {
    let directory = TestDirectory::new();
    write_release(&directory, 1, "1110\n1100\n1000\n0000\n", &["10", "00", "11", "00"]);
    write_release(
        &directory,
        2,
        "0000\n1000\n1100\n1110\n1111\n",
        &["0", "0", "1", "1", "0"],
    );
    directory.run_ok("run releases-study --data data --out out");

    // Faults at positions 1 and 3 of 4 tests, and then one fault at position 2 of 5.
    let summary = directory.read_csv("out/summary.csv");
    for (subject, expected) in [("gzip-v1", 62.5), ("gzip-v2", 70.0), ("gzip", 66.25)] {
        assert_eq!(
            find_mean(&summary, subject, 100.0, "statement-total"),
            expected,
            "{subject}"
        );
    }
    // Test 3 failed in release 1, so it runs first in release 2.
    let with_history = find_mean(&summary, "gzip", 100.0, "recently-failed");
    assert!(with_history > find_mean(&summary, "gzip", 100.0, "statement-additional") + 5.0);
    assert!(directory.read("out/report.html").contains("make data-releases"));
}

/// The expected means come from an independent implementation. They do not depend on measured coverage.
#[test]
#[ignore = "requires SIR_DATA"]
fn requires_sir_coverage_study_matches_independent_implementation() {
    let directory = TestDirectory::new();
    let data = std::env::var_os("SIR_DATA").expect("SIR_DATA is set");
    let mut command = directory.build_command("run coverage-study --subjects printtokens,totinfo --out out --data");
    assert_succeeds(command.arg(data));

    let summary = directory.read_csv("out/summary.csv");
    for (technique, printtokens, totinfo) in [
        ("untreated", 42.62, 53.11),
        ("statement-total", 76.54, 74.02),
        ("statement-additional", 77.10, 72.95),
        ("fep-total", 76.42, 76.82),
        ("fep-additional", 77.56, 77.54),
    ] {
        for (subject, expected) in [("printtokens", printtokens), ("totinfo", totinfo)] {
            let mean = find_mean(&summary, subject, 100.0, technique);
            assert!((mean - expected).abs() < 0.5, "{subject} {technique}: {mean}");
        }
    }
}
