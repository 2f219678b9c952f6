//! Tests that builds are sorted chronologically, and that an ambiguous order is an error.

use priolab_model::Subject;
use priolab_subjects::Error;

use crate::support::*;

/// Returns the build names of `subject`, separated by spaces.
fn get_build_order(subject: Result<Subject, Error>) -> Result<String, Error> {
    Ok(subject?
        .builds
        .unwrap()
        .iter()
        .map(|build| &*build.name)
        .collect::<Vec<_>>()
        .join(" "))
}

/// Loads a table with the space-separated `builds`, each written `NAME` or `NAME,DATE`, and returns their order.
fn load_table_order(builds: &str, format: &str) -> Result<String, Error> {
    let header = if builds.contains(',') { "build,date" } else { "build" };
    let rows: String = builds.split(' ').map(|build| format!("{build},a,pass\n")).collect();
    get_build_order(load_fixture_with_format(
        &[("history.csv", &format!("{header},test,verdict\n{rows}"))],
        format,
    ))
}

/// Loads a directory with one report for each of `builds`, written `NAME` or `NAME,TIMESTAMP`, and returns their order.
fn load_directory_order(builds: &str, format: &str) -> Result<String, Error> {
    let directory = TestDirectory::new();
    for (name, timestamp) in builds
        .split(' ')
        .map(|build| build.split_once(',').unwrap_or((build, "")))
    {
        directory.write_file(
            &format!("history/{name}.xml"),
            format!("<testsuite timestamp='{timestamp}'><testcase name='a'/></testsuite>"),
        );
    }
    get_build_order(priolab_subjects::load_files(&directory.to_files(format)))
}

#[test]
fn builds_are_sorted_by_date_if_all_have_one() {
    for load_history in [load_table_order, load_directory_order] {
        assert_eq!(
            load_history("07de,2026-03-03 f3a9,2026-03-01 91bc,2026-03-02", "").unwrap(),
            "f3a9 91bc 07de"
        );
        assert_eq!(
            load_history("1,2026-03-01T16:00:00+01:00 2,2026-03-01T23:00:00+09:00", "").unwrap(),
            "2 1"
        );
        assert_eq!(
            load_history("10,2026-03-01 9,2026-03-01 11,2026-02-01", "").unwrap(),
            "11 9 10"
        );
        assert_eq!(
            load_history("PR-9,2026-03-01 PR-4,2026-03-02", "").unwrap(),
            "PR-9 PR-4"
        );
    }
    let tokyo_time = "2026-03-01T23:00:00+09:00";
    let paris_time = "2026-03-01T16:00:00+01:00";
    assert_eq!(
        load_table_order(&format!("{paris_time} {tokyo_time}"), "").unwrap(),
        format!("{tokyo_time} {paris_time}")
    );
    assert_eq!(
        load_table_order("ccc,2026-03-02 bbb,2026-03-01 aaa,2026-03-01", "").unwrap(),
        "aaa bbb ccc"
    );
}

#[test]
fn build_numbers_are_sorted_and_other_names_keep_row_order() {
    for load_history in [load_table_order, load_directory_order] {
        assert_eq!(load_history("build-10 build-9", "").unwrap(), "build-9 build-10");
        assert_eq!(load_history("20260102 20251231", "").unwrap(), "20251231 20260102");
        assert_eq!(load_history("10_f3a9 9_91bc", "").unwrap(), "9_91bc 10_f3a9");
    }
    for build_names in [
        "f3a9 1234 0987",
        "30122025 31122025 01012026",
        "12/31/2025 01/02/2026",
        "PR-1 PR-7",
        "late early",
    ] {
        assert_eq!(load_table_order(build_names, "").unwrap(), build_names);
    }
}

#[test]
fn ambiguous_order_requires_builds_option() {
    let ambiguous_builds = [
        "PR-912 PR-455",
        "01/01/2026 31/12/2025",
        "aaa,01/01/2026 bbb,31/12/2025",
        "1,2026-03-02 2,2026-03-01 3,",
    ];
    for builds in ambiguous_builds {
        assert_fails(
            load_table_order(builds, ""),
            &["history.csv", "order of the builds", "builds="],
        );
    }
    for builds in ["f3a9 91bc", "30122025 01012026", "PR-1 PR-2", "f3a9,2026-03-01 91bc"] {
        assert_fails(
            load_directory_order(builds, ""),
            &["order of the builds", "builds=by-name"],
        );
    }
    let inconsistent_table = "commit,test,verdict\nf3a9,a,pass\nb1bc,b,pass\nf3a9,b,pass\n";
    assert_fails(
        load_fixture(&[("history.csv", inconsistent_table)]),
        &[":4:", "different orders"],
    );
    for (format, expected) in [
        ("oldest-first", "PR-9 PR-4 PR-5"),
        ("newest-first", "PR-5 PR-4 PR-9"),
        ("by-name", "PR-4 PR-5 PR-9"),
    ] {
        assert_eq!(
            load_table_order("PR-9 PR-4 PR-5", &format!("builds={format}")).unwrap(),
            expected
        );
    }
    assert_eq!(
        load_directory_order("f3a9 91bc", "builds=by-name").unwrap(),
        "91bc f3a9"
    );
}

#[test]
fn locale_dates_are_distinguished_from_grouped_build_numbers() {
    for build_names in ["27-Feb-26 28-Feb-26 1-Mar-26", "28.02. 01.03.", "31Dec2025 1Jan2026"] {
        assert_eq!(load_table_order(build_names, "").unwrap(), build_names);
    }
    assert_fails(
        load_table_order("1-Mar-26 28-Feb-26 27-Feb-26", ""),
        &["order of the builds"],
    );
    assert_fails(
        load_directory_order("28-Feb-26 01-Mar-26", ""),
        &["order of the builds"],
    );
    assert_eq!(load_table_order("1.020 999 1.000", "").unwrap(), "999 1.000 1.020");
    assert_eq!(load_table_order("1.10 1.9", "").unwrap(), "1.9 1.10");
    assert_eq!(
        load_table_order("2026.1 2025.100 2025.99", "").unwrap(),
        "2025.99 2025.100 2026.1"
    );
    assert_eq!(
        load_table_order("oct-release-100 oct-release-99", "").unwrap(),
        "oct-release-99 oct-release-100"
    );
    assert_fails(load_table_order("2.02603E+11", ""), &["history.csv:2", "rounded"]);
    assert_fails(
        load_table_order("0a1f 1b2e 2c3d 3d4c 4e5b 5f6a a0b1 b1c2", ""),
        &["sorted by hash"],
    );
}

#[test]
fn date_column_is_detected_with_time_of_day_and_utc_offset() {
    let load_history = |header: &str, rows: &[&str]| {
        let rows: String = rows.iter().map(|row| format!("{row},pass\n")).collect();
        load_fixture(&[("history.csv", &format!("commit,{header},test,verdict\n{rows}"))])
    };
    for column_name in ["finished_at", "time", "Wann"] {
        let subject = load_history(column_name, &["aaaa,2026-03-02T01:00,a", "bbbb,2026-03-01T01:00,a"]);
        assert_eq!(format_builds(&subject.unwrap()), ["bbbb: a", "aaaa: a"]);
    }
    let rows = [
        "aaaa,2026-03-01,15:00:00,a",
        "bbbb,2026-03-01,9:00:00,a",
        "cccc,2026-03-01,11:00:00,a",
    ];
    assert_eq!(
        format_builds(&load_history("date,time", &rows).unwrap()),
        ["bbbb: a", "cccc: a", "aaaa: a"]
    );
    let rows = ["aaaa,2026-03-01,0:00:03,a", "aaaa,2026-03-01,1:00:00,b"];
    assert_eq!(
        format_builds(&load_history("date,time", &rows).unwrap()),
        ["aaaa: a 3, b 3600"]
    );
    let rows = [
        "aaaa,2026-03-01T11:00Z,b",
        "aaaa,2026-03-01T18:00+09:00,a",
        "bbbb,2026-03-01T10:00Z,a",
    ];
    assert_eq!(get_build_order(load_history("date", &rows)).unwrap(), "aaaa bbbb");
    let rows = ["aaaa,2026-03-01,00:00:30,a", "bbbb,2026-03-01,00:00:10,a"];
    assert_eq!(
        format_builds(&load_history("date,time", &rows).unwrap()),
        ["aaaa: a 30", "bbbb: a 10"]
    );
    let rows = ["aaaa,2026-03-01,a", "aaaa,2025-01-01,b", "bbbb,2020-03-01,c"];
    assert_eq!(
        get_build_order(load_history("last_modified", &rows)).unwrap(),
        "aaaa bbbb"
    );
    let rows = [
        "cccc,2026-03-02,a",
        "aaaa,2026-03-01,b",
        "bbbb,2026-03-01,b",
        "cccc,2026-03-02,b",
    ];
    assert_eq!(
        get_build_order(load_history("date", &rows)).unwrap().rsplit(' ').next(),
        Some("cccc")
    );
    let rows = ["bbbb,2026-03-01,b", "aaaa,2026-03-01,a", "bbbb,2026-03-01,a"];
    assert_fails(load_history("date", &rows), &["history.csv:4", "time of day"]);
}

#[test]
fn time_column_is_time_of_day_only_if_ascending_within_builds() {
    let load_history = |column_name: &str, [first_time, second_time]: [&str; 2]| {
        let rows = format!("1,2026-03-01,{first_time},a,pass\n1,2026-03-01,{second_time},b,pass\n");
        load_fixture(&[("history.csv", &format!("build,date,{column_name},test,verdict\n{rows}"))])
    };
    assert_eq!(
        format_builds(&load_history("time", ["9:59:00", "10:01:00"]).unwrap()),
        ["1: a, b"]
    );
    assert_fails(
        load_history("time", ["2:00:00", "1:00:00"]),
        &["history.csv:1", "durations or times of day"],
    );
    assert_eq!(
        format_builds(&load_history("duration", ["2:00:00", "1:00:00"]).unwrap()),
        ["1: a 7200, b 3600"]
    );
    assert_eq!(
        format_builds(&load_history("time_of_day", ["2:00:00", "1:00:00"]).unwrap()),
        ["1: a, b"]
    );
    assert_eq!(
        format_builds(&load_history("time", ["2:00", "1:00"]).unwrap()),
        ["1: a, b"]
    );
    assert_eq!(
        format_builds(&load_history("time", ["1m 30s", "1h5m"]).unwrap()),
        ["1: a 90, b 3900"]
    );
}

#[test]
fn ambiguous_numbers_do_not_override_row_order() {
    for build_names in [
        "301225 311225 010126",
        "31122025 1012026 2012026",
        "311225 10126 20126",
        "251231 260101",
        "W01 W02",
    ] {
        assert_eq!(load_table_order(build_names, "").unwrap(), build_names);
    }
    for builds in [
        "W51 W52 W01",
        "nightly-1230 nightly-1231 nightly-0101",
        "!45 !12 !47",
        "45/merge 12/merge",
        "SHOP-45 SHOP-12 SHOP-47",
    ] {
        assert_fails(load_table_order(builds, ""), &["order of the builds"]);
    }
    assert_fails(load_directory_order("311225 010126", ""), &["order of the builds"]);
    assert_eq!(load_table_order("7 9 8", "").unwrap(), "7 8 9");
    assert_eq!(load_table_order("10218 10131", "").unwrap(), "10131 10218");
    assert_eq!(load_directory_order("10122 10121", "").unwrap(), "10121 10122");
    let table_sorted_by_test = "build,test,verdict\nn-2,a,pass\nn-3,a,pass\nn-1,b,pass\nn-2,b,pass\n";
    assert_eq!(
        get_build_order(load_fixture(&[("history.csv", table_sorted_by_test)])).unwrap(),
        "n-1 n-2 n-3"
    );
    assert_eq!(
        load_table_order("ci-run-7 ci-run-9 ci-run-8", "").unwrap(),
        "ci-run-7 ci-run-8 ci-run-9"
    );
    assert_fails(load_table_order("1.23457E+10", ""), &["rounded"]);
}

#[test]
fn locale_dates_that_contradict_order_are_rejected() {
    assert_fails(load_table_order("7,30.12.2025 1,02.01.2026", ""), &["disagree"]);
    assert_eq!(load_table_order("7,02.01.2026 1,30.12.2025", "").unwrap(), "1 7");
    assert_eq!(load_table_order("1,30-Dec 2,02-Jan", "").unwrap(), "1 2");
    let two_date_columns =
        "commit,due,finished,test,verdict\nf3a9,01/03/2026,2026-01-02,a,pass\n0b1e,01/03/2026,2026-01-01,a,pass\n";
    assert_eq!(
        get_build_order(load_fixture(&[("history.csv", two_date_columns)])).unwrap(),
        "0b1e f3a9"
    );
    let newest_first_table = "commit,Datum,test,verdict\nf3a9,02.01.2026,a,pass\n0b1e,30.12.2025,a,pass\n";
    assert_fails(
        load_fixture(&[("history.csv", newest_first_table)]),
        &["order of the builds"],
    );
}

/// Loads a table with one row for each of the `builds`, whose names can contain spaces, and returns their order.
fn load_named_builds(builds: &[&str]) -> Result<String, Error> {
    let rows: String = builds.iter().map(|build| format!("{build},a,pass\n")).collect();
    get_build_order(load_fixture(&[("history.csv", &format!("build,test,verdict\n{rows}"))]))
}

#[test]
fn twelve_hour_times_are_sorted_chronologically() {
    let builds = [
        "2026-03-01 12:05 AM",
        "2026-03-01 9:00:30 a.m.",
        "2026-03-01 12:10\u{202f}PM",
        "2026-03-01 01:00pm",
    ];
    let shuffled_builds = [builds[3], builds[0], builds[2], builds[1]];
    assert_eq!(load_named_builds(&shuffled_builds).unwrap(), builds.join(" "));

    // Each build starts with its earliest row.
    let table = "build,date,test,verdict\nx,2026-03-01 01:00 PM,a,pass\nx,2026-03-01 11:00 AM,b,pass\ny,2026-03-01 12:00 PM,a,pass\n";
    assert_eq!(get_build_order(load_fixture(&[("history.csv", table)])).unwrap(), "x y");
}

#[test]
fn times_that_may_be_out_of_order_are_rejected() {
    let ascending_builds = ["03/01/2026 12:10 PM", "03/01/2026 01:00 PM"];
    assert_eq!(
        load_named_builds(&ascending_builds).unwrap(),
        ascending_builds.join(" ")
    );
    for builds in [
        [ascending_builds[1], ascending_builds[0]],
        ["31.01.2026 14:00", "31.01.2026 09:00"],
        ["2026-03-01_01-00-PM", "2026-03-01_12-10-PM"],
    ] {
        assert_fails(load_named_builds(&builds), &["order of the builds is ambiguous"]);
    }
    assert_fails(
        load_directory_order("20260301-0100pm 20260301-1210pm", ""),
        &["ambiguous"],
    );
    assert_eq!(
        load_directory_order("2026-03-01-pm 2026-03-01-am", "").unwrap(),
        "2026-03-01-am 2026-03-01-pm"
    );
}
