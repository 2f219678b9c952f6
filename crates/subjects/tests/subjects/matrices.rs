//! Tests of the matrix formats: detection, tolerated variations, and errors.

use std::collections::{BTreeSet, HashMap};

use priolab_model::{Matrix, Subject};
use priolab_subjects::{Error, Format, load_files};
use proptest::collection::vec;
use proptest::prelude::*;
use proptest::test_runner::RngSeed;

use crate::support::*;

pub const WIDE_TABLE: &str = "test,r1,r2,r3\nlogin,1,0,0\nlogout,1,1,0\nsearch,0,0,1\n";
pub const LONG_TABLE: &str = "test,requirement\nlogin,r1\nlogout,r1\nlogout,r2\nsearch,r3\n";
const EXPECTED_MATRIX: &str = "100 110 001";

fn load_coverage(text: &str) -> Result<Subject, Error> {
    load_fixture(&[("coverage.csv", text)])
}

/// Loads `text` as coverage, and formats its test names followed by its matrix.
fn summarize_coverage(text: &str) -> String {
    let subject = load_coverage(text).unwrap();
    format!("{} {}", format_test_names(&subject), format_coverage(&subject))
}

/// Returns CSV variants of `canonical_text`, with other separators, line endings, quoting, padding and titles.
pub fn generate_csv_variants(canonical_text: &str) -> Vec<String> {
    let (header, body) = canonical_text.split_once('\n').unwrap();
    let quote_cells = |line: &str| format!("\"{}\"\n", line.replace(',', "\",\""));
    vec![
        canonical_text.to_owned(),
        canonical_text.replace('\n', "\r\n"),
        canonical_text.replace('\n', "\r"),
        format!("\u{feff}{canonical_text}"),
        canonical_text.trim_end().to_owned(),
        canonical_text.replace(',', ";").replace('.', ","),
        canonical_text.replace(',', "\t"),
        canonical_text.replace(',', "   "),
        canonical_text.replace(',', " , ").replace('\n', " \n"),
        canonical_text.replace('\n', ",,\n"),
        canonical_text.replace('\n', "\n\n,,\n"),
        canonical_text.lines().map(quote_cells).collect(),
        format!("{}\n{body}", header.to_uppercase()),
        format!("Nightly build\n\n{canonical_text}"),
        format!("Export,,,\n,,,\n{canonical_text}"),
        canonical_text.lines().map(|line| format!(",{line}\n")).collect(),
        format!("sep=,\n{canonical_text}"),
    ]
}

#[test]
fn colon_lists_give_the_same_matrix_for_every_separator() {
    let canonical_text = "login: r1\nlogout: r1 r2\nsearch: r3\n";
    let separator_variants =
        [", ", ",", "; ", "\t", " "].map(|separator| canonical_text.replace("r1 r2", &format!("r1{separator}r2")));
    let other_inputs = [
        canonical_text.replace(':', " :"),
        canonical_text.replace(": ", ":\t").replace('\n', "\r\n"),
        format!("# nightly, all modules\n{canonical_text}"),
        format!("test: requirements\n{canonical_text}"),
        "login: 1 0 0\nlogout: 1 1 0\nsearch: 0 0 1\n".to_owned(),
    ];
    for text in separator_variants.iter().chain(&other_inputs) {
        let subject = load_coverage(text).unwrap_or_else(|error| panic!("{error} for {text:?}"));
        assert_eq!(
            (&*format_test_names(&subject), &*format_coverage(&subject)),
            ("login logout search", EXPECTED_MATRIX),
            "{text:?}"
        );
    }

    assert_eq!(
        summarize_coverage("a: r1, r2\nb: r2, r1\nc: r3, r4\n"),
        "a b c 1100 1100 0011"
    );
    assert_eq!(
        summarize_coverage("login: parse\nsearch: parse, store\n"),
        "login search 10 11"
    );
    assert_eq!(
        summarize_coverage("name:\na.py::adds: parse store\n"),
        "name a.py::adds 00 11"
    );
    assert_eq!(
        summarize_coverage("test,requirement\ncart: adds,r1\nuser: adds,r2\n"),
        "cart: adds user: adds 10 01"
    );
    assert_eq!(summarize_coverage("a: bug 12\nb: bug 12, bug 13\n"), "a b 10 11");
    assert_eq!(
        summarize_coverage("a: \"bug 12\"\nb: \"bug 12\" \"bug 13\"\n"),
        "a b 10 11"
    );
    assert_eq!(
        summarize_coverage("Test: Covered lines\nb: r4, r1\na[1,2]: r1\n"),
        "b a[1,2] 11 01"
    );
    assert_eq!(summarize_coverage("requirement a b\nr1: 1 1\nr2: 0 1\n"), "a b 10 11");
    assert_eq!(summarize_coverage("a: r1\nb:\nname: r2\n"), "a b name 10 00 01");
    assert_eq!(summarize_coverage("#\n#all\na: r1\na: r2\nb: r1\n"), "a b 11 10");
    assert_eq!(summarize_coverage("test: r1 r2\na: 1 0\nb: 1 1\n"), "a b 10 11");
    assert_fails(load_coverage("a: 0.5\nb: 1.5\n"), &["no known format"]);
    assert_fails(
        load_coverage("b: r1, r2\na: r1 r2\n"),
        &["coverage.csv:2", "one separator"],
    );
    for title in ["Nightly build", "Nightly"] {
        assert_fails(
            load_coverage(&format!("{title}\n{canonical_text}")),
            &["coverage.csv:1", "no colon"],
        );
    }
    assert_fails(
        load_coverage("\na: r1,r2\nb: r2,r3\n"),
        &["coverage.csv:2", "after the colon"],
    );
}

#[test]
fn tables_keep_colons_in_test_names() {
    let tables = [
        "Project: shop\ntest,r1,r2\ncart: adds,1,0\nuser: adds,1,1\n",
        "test r1 r2\n\"cart: adds\" 1 0\n\"user: adds\" 1 1\n",
        "cart: adds,1,0\nuser: adds,1,1\n",
        "\"cart: adds\",r1\n\"user: adds\",r1,r2\n",
    ];
    for text in tables {
        let subject = load_coverage(text).unwrap_or_else(|error| panic!("{error} for {text:?}"));
        assert_eq!(
            (&*format_test_names(&subject), &*format_coverage(&subject)),
            ("cart: adds user: adds", "10 11"),
            "{text:?}"
        );
    }
    let timed_subject = load_fixture(&[
        ("coverage.csv", tables[0]),
        ("times.csv", "cart: adds,2.5\nuser: adds,3\n"),
    ])
    .unwrap();
    assert_eq!(timed_subject.times.unwrap(), [2_500_000_000, 3_000_000_000]);
}

#[test]
fn test_number_is_not_parsed_as_part_of_the_duration() {
    for (times, seconds) in [("1 2s\n2 5s\n", [2, 5]), ("1m 2s\n5s\n", [62, 5])] {
        let subject = load_fixture(&[("coverage.csv", "test,r1\n1,1\n2,0\n"), ("times.txt", times)]).unwrap();
        assert_eq!(subject.times.unwrap(), seconds.map(|seconds| seconds * 1_000_000_000));
    }
}

#[test]
fn git_lfs_pointers_and_go_cover_profiles_are_rejected() {
    assert_fails(
        load_coverage("version https://git-lfs.example/spec/v1\noid sha256:4d7a\nsize 12\n"),
        &["git lfs pull"],
    );
    assert_fails(
        load_coverage("mode: set\nex/a.go:3.10,5.2 1 1\nex/a.go:7.10,9.2 1 0\n"),
        &["cover profile", "LCOV"],
    );
}

#[test]
fn named_tables_give_the_same_matrix_in_every_csv_variant() {
    let other_inputs = [
        "test,requirements\nlogin,r1\nlogout,r1,r2\nsearch,r3\n",
        "Requirement,Test_Name\nr1,login\nr1,logout\nr2,logout\nr3,search\n",
        "test,line,hits\nlogin,7,3\nlogin,8,0\nlogout,7,1\nlogout,8,1\nsearch,9,1\n",
        "test,file,line\nlogin,a,7\nlogout,a,7\nlogout,b,7\nsearch,b,8\n",
        "requirement,login,logout,search\nr1,1,1,0\nr2,0,1,0\nr3,0,0,1\n",
        "test,r1,r2,r3\nlogin,TRUE,false,False\nlogout,true,TRUE,FALSE\nsearch,FALSE,FALSE,TRUE\n",
        "r1,r2,test,r3,notes\n1,0,login,0,slow\n1,1,logout,0,ok\n0,0,search,1,ok\n",
    ];
    for text in [WIDE_TABLE, LONG_TABLE]
        .iter()
        .chain(&other_inputs)
        .flat_map(|canonical_text| generate_csv_variants(canonical_text))
    {
        let subject = load_coverage(&text).unwrap_or_else(|error| panic!("{error} for {text:?}"));
        assert_eq!(
            (
                format_test_names(&subject).to_lowercase().as_str(),
                format_coverage(&subject).as_str()
            ),
            ("login logout search", EXPECTED_MATRIX),
            "{text:?}"
        );
    }
}

#[test]
fn named_tables_do_not_require_a_standard_header() {
    for text in [
        "login,1,0,0\nlogout,1,1,0\nsearch,0,0,1\n",
        ",r1,r2,r3\nlogin,x,,\nlogout,X,x,\nsearch,,,x\n",
        ",test,r1,r2,r3\n0,login,1,0,0\n1,logout,1,1,0\n2,search,0,0,1\n",
        "Fall;a;b;c\nlogin;1;0;0\nlogout;1;1;0\nsearch;0;0;1\n",
        "login,r1\nlogout,r1\nlogout,r2\nsearch,r3\n",
        "test,r1,,r2,r3\nlogin,1,,0,0\nlogout,1,,1,0\nsearch,0,,0,1\n",
        ",,test,r1,r2,r3\n,,login,1,0,0\n,,logout,1,1,0\n,,search,0,0,1\n",
        ",,r1,r2,r3\n,login,x,,\n,logout,x,x,\n,search,,,x\n",
        ",login,1,0,0\n,logout,1,1,0\n,search,0,0,1\n",
        ",login,r1\n,logout,r1\n,logout,r2\n,search,r3\n",
        "login,,1,0,0\nlogout,,1,1,0\nsearch,,0,0,1\n",
        "test,,requirement\nlogin,,r1\nlogout,,r1\nlogout,,r2\nsearch,,r3\n",
        ",1,2,3\nlogin,1,0,0\nlogout,1,1,0\nsearch,0,0,1\n",
        "login: 0\nlogout: 0 1\nsearch: 2\n",
        "login: r1\nlogout: r1 r2\nsearch: r3\n",
    ] {
        let subject = load_coverage(text).unwrap_or_else(|error| panic!("{error} for {text:?}"));
        assert_eq!(
            (format_test_names(&subject).as_str(), format_coverage(&subject).as_str()),
            ("login logout search", EXPECTED_MATRIX),
            "{text:?}"
        );
    }
}

#[test]
fn unnamed_rows_and_id_lists_give_the_same_matrix_in_every_variant() {
    let packed_inputs = [
        "100\n110\n001\n",
        "\u{feff}100\r\n\r\n110 \r\n001",
        "Coverage\n100\n110\n001\n",
    ];
    let other_inputs = [
        "1 0 0\n1 1 0\n0 0 1\n",
        "TRUE;FALSE;FALSE\ntrue;true;false\nFALSE;FALSE;TRUE\n",
        "1.0e+00 0.0 0\n1 1 0\n0 0 1",
    ];
    let ids = [
        "70\n70 900000000000000 70\n3\n",
        "\u{feff}70 \r\n 070\t8\r\n3",
        "70,,\n70,8,\n3,,\n",
        "70\n70; 8\n\"3\"\n",
    ];
    let literal_inputs = packed_inputs
        .iter()
        .chain(&other_inputs)
        .chain(&ids)
        .map(|&text| text.to_owned());
    for text in literal_inputs.chain(generate_csv_variants("a,b,c\n1,0,0\n1,1,0\n0,0,1\n")) {
        let subject = load_coverage(&text).unwrap_or_else(|error| panic!("{error} for {text:?}"));
        assert_eq!(
            (format_coverage(&subject).as_str(), subject.test_names),
            (EXPECTED_MATRIX, None),
            "{text:?}"
        );
    }
}

#[test]
fn id_lists_count_their_empty_lines_as_tests() {
    assert_eq!(
        format_coverage(&load_coverage("\n4 5 6\n\n5\n\n").unwrap()),
        "000 111 000 010 000"
    );
    assert_fails(
        load_fixture(&[("coverage.txt", "4 5 6\n5\n\n"), ("times.txt", "1\n2\n")]),
        &["has 2 tests", "empty lines count"],
    );
}

#[test]
fn names_are_preserved_and_joined_across_unicode_normalization_forms() {
    let table = "test,r1,r2\n\"adds(1, 2)\",1,0\n\"say \"\"hi\"\"\",0,1\ncaf\u{e9} 検索,1,1\n";
    let subject = load_fixture(&[
        ("coverage.csv", table),
        ("faults.csv", "test;fault\ncafe\u{301} 検索;f\n"),
    ])
    .unwrap();
    assert_eq!(
        subject.test_names.as_ref().unwrap(),
        &["adds(1, 2)", "say \"hi\"", "caf\u{e9} 検索"]
    );
    assert_eq!(format_faults(&subject), "0 0 1");
}

#[test]
fn gzip_is_detected_by_content() {
    let directory = TestDirectory::new();
    directory.write_file("coverage.csv", compress_gzip(WIDE_TABLE));
    assert_eq!(
        format_coverage(&load_files(&directory.to_files("")).unwrap()),
        EXPECTED_MATRIX
    );
}

#[test]
fn ambiguous_file_requires_and_follows_the_format_option() {
    let cases = [
        ("1 0\n0 1\n", [("rows", "10 01"), ("ids", "11 11")]),
        ("10\n11\n", [("rows", "10 11"), ("ids", "10 01")]),
        ("1,5\n1,6\n2,5\n", [("ids", "1100 1010 0101"), ("long", "11 10")]),
        (
            "1 7 8\n2 8\n3 9\n",
            [("ids", "111000 001100 000011"), ("lists", "110 010 001")],
        ),
        ("5 0 1\n7 1 0\n", [("wide", "01 10"), ("ids", "1110 0111")]),
        ("test,fault\na,1\nb,0\n", [("wide", "1 0"), ("long", "10 01")]),
        (
            "test,requirement\na,r1;r2\nb,r2\n",
            [("lists", "11 01"), ("long", "10 01")],
        ),
        (
            "method,a,b\nx,1,1\ny,0,1\n",
            [("wide", "11 01"), ("transposed", "10 11")],
        ),
    ];
    for (text, interpretations) in cases {
        assert_fails(
            load_coverage(text),
            &["coverage.csv", "--format", interpretations[0].0, interpretations[1].0],
        );
        for (format, expected) in interpretations {
            assert_eq!(
                format_coverage(&load_fixture_with_format(&[("coverage.csv", text)], format).unwrap()),
                expected,
                "{text:?} as {format}"
            );
        }
    }
}

#[test]
fn coverage_and_faults_can_have_different_formats() {
    let files = [("coverage.txt", "1 0\n0 1\n"), ("faults.txt", "1 0\n0 1\n")];
    let subject = load_fixture_with_format(&files, "coverage=ids, Faults=rows").unwrap();
    assert_eq!(format_coverage(&subject), "11 11");
    assert_eq!(format_faults(&subject), "10 01");
    let unambiguous_subject =
        load_fixture_with_format(&[files[0], ("faults.csv", "test,fault\n2,crash\n")], "ids").unwrap();
    assert_eq!(format_faults(&unambiguous_subject), "0 1");
    for (format, fragment) in [
        ("idz", "did you mean `ids`"),
        ("times=days", "unknown unit"),
        ("ids,rows", "twice"),
    ] {
        assert!(format.parse::<Format>().unwrap_err().message.contains(fragment));
    }
}

#[test]
fn malformed_tables_are_rejected_with_their_line_number() {
    let cases: [(&str, &[&str]); 14] = [
        ("test,r1,r2\na,1,0\nb,1\n", &["coverage.csv:3:", "ragged"]),
        (
            "test,r1,r2\r\n\r\na,1,0\r\n\r\nb,1,0,1\r\n",
            &["coverage.csv:5:", "ragged"],
        ),
        ("test,requirement\na,r1\nb,r1,r2\n", &[":3:", "ragged"]),
        ("0101\n011\n", &[":2:", "ragged"]),
        ("0 1 0 1\n0 1 1\n", &[":2:", "ragged"]),
        ("0 1 0 1\n0 1 2 1\n1 1 0 0\n", &[":2:", "`2`"]),
        (
            "about 0,1,0,1\n1,1,0,0\n0,0,1,1\n",
            &[":1:", "neither a header nor a row"],
        ),
        ("test,r1,r2\na,1,0\nb,3,0\n", &[":3:", "`3`"]),
        ("test,r1,r2\na,1,0\nb,,1\n", &[":3:", "empty"]),
        ("test,r1,r2\na,1,0\na,0,1\n", &[":3:", "duplicate `a`", "line 2"]),
        ("test,requirement\na,r1\nb,\"r2\nc,r3\n", &[":3:", "quote"]),
        ("Fall,Anforderung\nlogin,r1\nsearch,r2\n", &[":1:", "header"]),
        ("test,requirement\nlogin,r1\nLogin,r2\n", &[":3:", "letter case"]),
        ("4 5 6\n7 -8\n9\n", &[":2:", "`-8`"]),
    ];
    for (text, fragments) in cases {
        assert_fails(load_coverage(text), fragments);
    }
    assert_eq!(
        load_fixture_with_format(&[("coverage.csv", cases[12].0)], "names=exact")
            .unwrap()
            .tests,
        2
    );
}

#[test]
fn quantities_verdicts_totals_and_headers_are_not_read_as_names() {
    let cases = [
        ("test,seconds\na,1.5\nb,2\n", "amount"),
        ("test;ms\na;1,5\nb;2\na;3\n", "amount"),
        ("a,1.5\nb,2.5\n", "amount"),
        ("test,coverage\na,85%\nb,90%\n", "amount"),
        ("test,failures\na,0\nb,3\n", "amount"),
        ("test,result\na,pass\nb,FAIL\n", "`pass` is a verdict"),
        ("test,passed\na,1\nb,0\n", "`passed` is a verdict"),
        ("test,r1,r2\na,1,0\nb,0,1\nTotal,1,1\n", ":4: the last row is a total"),
        ("test,r1,r2,total\na,1,0,1\nb,0,1,1\n", ":1: the last column is a total"),
        ("test,requirement\na,r1\ntest,requirement\nb,r2\n", ":3: the header"),
        ("test,requirement\na,r1\na,r2\nTotal,2\n", ":4: the last row is a total"),
        ("test,faults\na,none\nb,f1,f2\n", ":2: `none`"),
    ];
    for (text, fragment) in cases {
        for file in ["coverage.csv", "faults.csv"] {
            assert_fails(load_fixture(&[(file, text)]), &[file, fragment]);
        }
    }
    for text in [
        "test,requirement\na,1.1\nb,1.2\n",
        "a,4\nb,7\n",
        "test,add,sum\na,1,0\nb,0,1\n",
    ] {
        assert_eq!(format_coverage(&load_coverage(text).unwrap()), "10 01", "{text:?}");
    }
    assert_eq!(
        format_coverage(&load_fixture_with_format(&[("coverage.csv", cases[2].0)], "coverage=long").unwrap()),
        "10 01"
    );
}

#[test]
fn unsupported_formats_are_rejected_in_every_role() {
    let cases = [
        ("{\"meta\": {\"format\": 3, \"n\": 2}}\n", "JSON"),
        ("[\n  [1, 0],\n  [0, 1]\n]\n", "JSON"),
        ("<?xml version=\"1.0\"?>\n<a>\n<b>1</b>\n</a>\n", "XML"),
        ("PK\x03\x04\0\0", "zip archive"),
    ];
    for (text, fragment) in cases {
        for file in ["coverage", "faults", "times", "history", "tests"] {
            assert_fails(load_fixture(&[(file, text)]), &[file, fragment]);
        }
    }
    assert_fails(
        load_coverage("All ran here today\nNothing went wrong here\n"),
        &["no known format"],
    );
    assert_fails(
        load_coverage(crate::histories::REPORT),
        &["contains no coverage", "JUnit"],
    );
    assert_eq!(
        format_coverage(&load_coverage("test,run,status\na,1,0\nb,0,1\n").unwrap()),
        "10 01"
    );
}

#[test]
fn wrong_encoding_is_reported() {
    let utf16: Vec<u8> = "\u{feff}1 2 3\n".encode_utf16().flat_map(u16::to_le_bytes).collect();
    let latin1 = b"test,r1\na,1\ncaf\xe9,0\n";
    let cases = [
        ("csv", &latin1[..], ":3:"),
        ("txt", &utf16[2..], ":1:"),
        ("ids", &utf16[2..], ":1:"),
        ("matrix", &utf16[2..], ":1:"),
    ];
    for (extension, bytes, line) in cases {
        let directory = TestDirectory::new();
        directory.write_file(&format!("coverage.{extension}"), bytes);
        assert_fails(load_files(&directory.to_files("")), &[line, "UTF-8"]);
    }
}

#[test]
fn named_files_join_by_name_and_never_by_position() {
    let fault_file = ("faults.csv", "test,f1,f2\nsearch,1,0\nlogin,0,1\n");
    let times = ("times.csv", "test,ms\nsearch,3\nlogin,1\nlogout,2\n");
    let subject = load_fixture(&[("coverage.csv", WIDE_TABLE), fault_file, times]).unwrap();
    assert_eq!(
        (format_test_names(&subject), format_faults(&subject)),
        ("login logout search".into(), "01 00 10".into())
    );
    assert_eq!(subject.times.unwrap(), [1_000_000, 2_000_000, 3_000_000]);

    let reordered_file = ("faults.csv", "test,f1,f2\nlogout,1,0\nlogin,0,1\nsearch,0,0\n");
    assert_fails(
        load_fixture(&[("coverage.txt", "100\n110\n001\n"), reordered_file, times]),
        &["coverage.txt", "different orders"],
    );
    assert_fails(
        load_fixture(&[("coverage.csv", LONG_TABLE), ("times.txt", "1\n2\n3\n")]),
        &["coverage.csv:2:", "names none"],
    );
}

#[test]
fn test_without_coverage_is_added_to_pool_from_times_or_test_list() {
    let times = ("times.csv", "test,time\nidle,1\nsearch,3\nlogin,1\nlogout,2\n");
    assert_eq!(
        format_coverage(&load_fixture(&[("coverage.csv", LONG_TABLE), times]).unwrap()),
        "100 110 001 000"
    );
    let listed_subject = load_fixture(&[
        ("coverage.csv", LONG_TABLE),
        ("tests.txt", "search\nidle\nlogin\nlogout\n"),
    ])
    .unwrap();
    assert_eq!(format_coverage(&listed_subject), "001 000 100 110");
}

#[test]
fn fault_on_a_nonexistent_test_is_rejected() {
    let misspelled_file = ("faults.csv", "test,fault\nlogin,f1\nserach,f2\n");
    for table in [WIDE_TABLE, LONG_TABLE] {
        assert_fails(
            load_fixture(&[("coverage.csv", table), misspelled_file]),
            &["faults.csv:3:", "did you mean `search`"],
        );
    }
    for number in ["0", "4"] {
        let wide_table = format!("test,f1,f2\n1,1,0\n2,0,0\n{number},0,1\n");
        assert_fails(
            load_fixture(&[("coverage.txt", "100\n110\n001\n"), ("faults.csv", &wide_table)]),
            &["faults.csv:4:", "1 to 3"],
        );
        let faults = format!("test,fault\n1,f1\n{number},f2\n");
        assert_fails(
            load_fixture(&[("coverage.txt", "100\n110\n001\n"), ("faults.csv", &faults)]),
            &["faults.csv:3:", "1 to 3"],
        );
    }
}

/// Generates four rows for each width from 1 to 139, which crosses two word boundaries, and for width 1000.
fn generate_matrices_of_every_width() -> impl Strategy<Value = Vec<Vec<Vec<bool>>>> {
    let widths = (1..140usize).chain([1000]);
    widths
        .map(|width| vec(vec(prop::bool::weighted(0.4), width), 4))
        .collect::<Vec<_>>()
}

/// Generates `line_count` lines, each of which selects up to 50 of `block_count` blocks of ids, in ascending order.
fn generate_block_lists(block_count: u64, line_count: usize) -> impl Strategy<Value = Vec<Vec<u64>>> {
    let line = vec(0..block_count, 50).prop_map(|blocks| BTreeSet::from_iter(blocks).into_iter().collect());
    vec(line, line_count)
}

/// Asserts that the id list parser matches a naive parser. Each block is 20 consecutive multiples of `id_step`.
fn assert_id_list_is_parsed(block_lists: &[Vec<u64>], id_step: u64, separator: &str) {
    let mut text = String::new();
    let mut column_by_id = HashMap::new();
    let mut expected_rows = Vec::new();
    for blocks in block_lists {
        let mut ids = Vec::new();
        let mut columns = Vec::new();
        for index in blocks.iter().flat_map(|block| block * 20..block * 20 + 20) {
            let id = index * id_step;
            let next_column = column_by_id.len();
            columns.push(*column_by_id.entry(id).or_insert(next_column));
            ids.push(id.to_string());
        }
        text += &(ids.join(separator) + "\n");
        expected_rows.push(columns);
    }

    let subject = load_fixture(&[("coverage.ids", &text)]).unwrap();
    assert!(
        subject.coverage["statement"] == Matrix::from_rows(0, expected_rows),
        "id step {id_step}, separator {separator:?}"
    );
}

proptest! {
    // Each case is large and covers every parameter value, so one case is sufficient.
    #![proptest_config(ProptestConfig {
        cases: 1,
        rng_seed: RngSeed::Fixed(1),
        failure_persistence: None,
        ..ProptestConfig::default()
    })]

    #[test]
    fn packed_and_spaced_rows_are_parsed_at_every_width(matrices in generate_matrices_of_every_width()) {
        for cells in matrices {
            let width = cells[0].len();
            let expected_rows = cells.iter().map(|row| (0..width).filter(|&column| row[column]));
            let expected = Matrix::from_rows(width, expected_rows);
            let packed = format_matrix(&expected).replace(' ', "\n");
            let spaced: String = packed.lines().map(|line| line.replace("", " ").trim().to_owned() + "\n").collect();

            for text in [packed, spaced] {
                let subject = load_fixture(&[("coverage.matrix", &text)]).unwrap();
                prop_assert_eq!(collect_rows(&subject.coverage["statement"]), collect_rows(&expected));
                prop_assert_eq!(subject.coverage["statement"].column_count(), width);
            }
        }
    }

    #[test]
    fn id_lists_with_repeated_chunks_match_a_naive_parser(block_lists in generate_block_lists(60, 40)) {
        for (id_step, separator) in [(1, " "), (7, ","), (1000, ", "), (99_991, "\t"), (10u64.pow(12), " ")] {
            assert_id_list_is_parsed(&block_lists, id_step, separator);
        }
    }

    #[test]
    fn id_lists_that_overflow_the_parse_cache_match_a_naive_parser(block_lists in generate_block_lists(40_000, 300)) {
        assert_id_list_is_parsed(&block_lists, 3, " ");
    }
}

#[test]
fn missing_value_placeholder_is_not_read_as_a_fault() {
    for placeholder in ["0", "–", "(none)"] {
        assert_fails(
            load_fixture(&[("faults.csv", &format!("test,fault\na,f1\nb,{placeholder}\n"))]),
            &[&format!("`{placeholder}`"), "could be a name or"],
        );
    }
    assert_eq!(
        format_faults(&load_fixture(&[("faults.csv", "test,fault\na,1\na,0\nb,1\n")]).unwrap()),
        "11 10"
    );
}

#[test]
fn unused_data_files_of_subject_are_reported() {
    let directory = TestDirectory::with_files(&[
        ("s/faults.csv", "test,fault\na,f1\n"),
        ("s/README.txt", ""),
        ("s/main.c", ""),
    ]);
    assert!(
        directory
            .load_subject("s", &create_load_options(&[], &[]))
            .unwrap()
            .warnings
            .is_empty()
    );

    for name in ["s/severity.csv", "s/times.xlsx", "s/plans/cov.json"] {
        directory.write_file(name, "");
    }
    assert_warns(
        &directory.load_subject("s", &create_load_options(&[], &[])).unwrap(),
        "files that are not used: `plans/cov.json`, `severity.csv`, `times.xlsx`;",
    );
}
