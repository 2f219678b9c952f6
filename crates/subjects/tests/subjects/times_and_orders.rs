//! Tests of the files that contain times, severities and test orders.

use priolab_subjects::{Error, OrderFile, load_files};

use crate::matrices::{WIDE_TABLE, generate_csv_variants};
use crate::support::*;

fn load_times(text: &str, format: &str) -> Result<Vec<u64>, Error> {
    load_fixture_with_format(&[("times.csv", text)], format).map(|subject| subject.times.unwrap())
}

#[test]
fn times_are_equal_in_every_variant_and_zero_becomes_one_nanosecond() {
    let other_inputs = [
        "1.5\n0\n0.25\n",
        "1,5\n0\n0,25\n",
        "1.5 s\n0 ms\n250 ms\n",
        "time\n1,5\n0,0\n0,25\n",
        "Last night\n\nTime (ms)\n1500\n0\n250\n",
        "a 1.5\nb 0\nc 2.5e-1\n",
        "test,time\na,1.5s\nb,0\nc,250 ms\n",
        "test,time\na,\"1,5\"\nb,0\nc,\"0,25\"\n",
        "test,duration_us\na,1500000\nb,0\nc,250000\n",
        "id,durationMs,name,started\n1,1500,a,noon\n2,0,b,noon\n3,250,c,noon\n",
        "test,times\na,1.5\nb,0\nc,0.25\n",
    ];
    for text in generate_csv_variants("test,seconds\na,1.5\nb,0\nc,0.25\n")
        .iter()
        .map(String::as_str)
        .chain(other_inputs)
    {
        assert_eq!(
            load_times(text, ""),
            Ok(vec![1_500_000_000, 1, 250_000_000]),
            "{text:?}"
        );
    }
}

#[test]
fn format_option_sets_the_unit_only_if_the_file_has_none() {
    assert_eq!(load_times("2\n", "times=ms"), Ok(vec![2_000_000]));
    assert_eq!(load_times("test,time_ns\na,2\n", "times=ms"), Ok(vec![2]));
}

#[test]
fn invalid_times_are_rejected_with_their_line_number() {
    let cases: [(&str, &[&str]); 13] = [
        ("1\n-2\n", &["times.csv:2:", "negative"]),
        ("1\nfast\n", &[":2:", "`fast` is not a number"]),
        ("fast\n1\n", &[":1:", "`fast` is not a number"]),
        ("1\nNaN\n", &[":2:", "not a number"]),
        ("test,time\na,1\nb,\n", &[":3:", "missing"]),
        ("a,1\nb\nc,2\n", &[":2:", "missing"]),
        ("test,time\na,1\na,2\n", &[":3:", "duplicate"]),
        ("test,time (ticks)\na,1\n", &[":1:", "unknown unit"]),
        ("46000000\n", &[":1:", "times=ns"]),
        ("test\ttime\na\t1,250\nb\t3\n", &[":2:", "thousands"]),
        ("test;time\na;1.5\nb;2,5\n", &[":3:", "decimal mark"]),
        ("1,5\n2,25\n", &["one number or two"]),
        ("test,time\na,1\nb,2\nTotal,3\n", &[":4:", "total"]),
    ];
    for (text, fragments) in cases {
        assert_fails(load_times(text, ""), fragments);
    }
}

#[test]
fn every_test_needs_one_time() {
    let load_with_times = |times| load_fixture(&[("coverage.csv", WIDE_TABLE), ("times.csv", times)]);
    assert_fails(
        load_with_times("test,time\nlogin,1\nsearch,2\n"),
        &["times.csv", "`logout` is missing"],
    );
    assert_fails(
        load_with_times("test,time\nlogin,1\nlogout,1\nsearch,2\nother,1\n"),
        &["times.csv:5:", "unknown test `other`"],
    );
    assert_fails(
        load_fixture(&[("coverage.txt", "100\n110\n001\n"), ("times.txt", "1\n2\n")]),
        &["times.txt", "has 2 tests", "has 3"],
    );
    assert_fails(load_with_times("1\n2\n"), &["times.csv", "has 2 tests", "has 3"]);
}

#[test]
fn severities_join_by_name_and_by_position_only_if_faults_are_ordered() {
    let load_severities = |faults, severities| {
        load_fixture(&[("faults.csv", faults), ("severities.csv", severities)])
            .map(|subject| subject.severities.unwrap())
    };
    let long_table = "test,fault\na,leak\nb,crash\n";
    let wide_table = "test,leak,crash\na,1,0\nb,0,1\n";
    for faults in [long_table, wide_table] {
        assert_eq!(
            load_severities(faults, "fault,severity\ncrash,5\nleak,1.5\n"),
            Ok(vec![1.5, 5.0])
        );
        assert_fails(
            load_severities(faults, "fault,severity\ncrash,5\n"),
            &["`leak` has no severity"],
        );
    }
    assert_eq!(load_severities(wide_table, "1.5\n5\n"), Ok(vec![1.5, 5.0]));
    assert_eq!(
        load_severities("3\n1 3 4\n", "10\n20\n30\n40\n"),
        Ok(vec![30.0, 10.0, 40.0])
    );
    assert_fails(load_severities(long_table, "1.5\n5\n"), &["by position"]);
    assert_fails(load_severities(wide_table, "1\n2\n3\n"), &["3 severities for 2 faults"]);
    assert_fails(load_severities(wide_table, "1\n0\n"), &["severities.csv:2:", "above 0"]);
}

/// Loads `files` with the order `text`, and returns the pool size and the order's test indices.
fn load_order(files: &[(&str, &str)], text: &str) -> Result<(usize, Vec<u32>), Error> {
    let directory = TestDirectory::with_files(files);
    let path = directory.write_file("order.txt", text);
    let subject = load_files(&directory.to_files(""))?;
    Ok((subject.tests, OrderFile::read(&path)?.resolve_tests(&subject)?))
}

#[test]
fn order_contains_names_or_numbers_and_may_be_partial() {
    let texts = [
        "search\nlogin\n",
        "\u{feff}Test\r\n\r\n \"search\" \r\nlogin,\r\n",
        "3\n1",
        "3 1\n",
        "search, login",
        "My order\ntest\n3\n1\n",
    ];
    for text in texts {
        assert_eq!(
            load_order(&[("faults.csv", WIDE_TABLE)], text),
            Ok((3, vec![2, 0])),
            "{text:?}"
        );
    }
    assert_eq!(
        load_order(&[("faults.csv", "test,f1,f2\n2,1,0\n1,0,1\n")], "1\n2\n"),
        Ok((2, vec![1, 0]))
    );
}

#[test]
fn duplicate_and_unknown_tests_in_an_order_are_rejected() {
    let cases: [(&str, &[&str]); 6] = [
        ("login\nsearch\nlogin\n", &["order.txt:3:", "duplicate", "line 1"]),
        ("login\n1\n", &["order.txt:2:", "duplicate"]),
        ("login\nserach\n", &["order.txt:2:", "did you mean `search`"]),
        ("1\n0\n", &["order.txt:2:", "1 to 3"]),
        ("4\n", &["order.txt:1:", "1 to 3"]),
        ("\n", &["order.txt", "no tests"]),
    ];
    for (text, fragments) in cases {
        assert_fails(load_order(&[("faults.csv", WIDE_TABLE)], text), fragments);
    }
}

#[test]
fn order_defines_the_pool_only_if_the_fault_file_lists_only_failures() {
    let failing_test_files = [("faults.csv", "test,fault\nsearch,f1\n")];
    assert_eq!(
        load_order(&failing_test_files, "login\nsearch\nlogout\n"),
        Ok((3, vec![0, 1, 2]))
    );
    assert_fails(
        load_order(&failing_test_files, "login\nserach\n"),
        &["faults.csv:2:", "unknown test `search`", "leaves tests out"],
    );
    let all_test_files = [("faults.csv", "test,fault\nsearch,f1\nlogin,\n")];
    assert_eq!(load_order(&all_test_files, "login\n"), Ok((2, vec![1])));
    assert_fails(load_order(&all_test_files, "login\nserach\n"), &["order.txt:2:"]);
}

#[test]
fn unit_column_is_applied_and_mean_row_is_rejected() {
    let load_times_file = |text: &str| load_fixture(&[("times.csv", text)]);
    assert_eq!(
        load_times_file("test,time,unit\na,1500,ms\nb,2,s\n")
            .unwrap()
            .times
            .unwrap(),
        [1_500_000_000, 2_000_000_000]
    );
    assert_fails(
        load_times_file("test,time,unit\nb,1,s\na,1,parsec\n"),
        &[":3:", "unknown unit"],
    );
    assert_fails(
        load_times_file("test,time\na,1\nb,4\nAverage,2.5\nTotal,5\n"),
        &[":4:", "a mean"],
    );
    assert_eq!(load_times_file("test,time\na,1\nb,4\nmean,7\n").unwrap().tests, 3);
}
