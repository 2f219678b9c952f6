//! Tests that large inputs load, and that inputs beyond a size limit are rejected.

use std::fmt::Write;

use priolab_subjects::{LoadOptions, limits, load_files};

use crate::support::*;

#[test]
fn sparse_matrix_of_100k_tests_by_1m_requirements_loads() {
    let mut text = String::new();
    for test in 0..100_000u64 {
        for offset in 0..10 {
            write!(text, "{} ", (test * 10 + offset) * 999_983).unwrap();
        }
        text += "0\n";
    }
    let subject = load_fixture(&[("coverage.txt", &text)]).unwrap();
    assert_eq!(
        (subject.tests, subject.coverage["statement"].column_count()),
        (100_000, 1_000_000)
    );
}

/// Compresses `mebibytes` MiB of `byte` as repeated gzip members, which is faster than compressing it all.
fn create_gzip_bomb(byte: u8, mebibytes: usize) -> Vec<u8> {
    compress_gzip(vec![byte; 1 << 20]).repeat(mebibytes)
}

#[test]
fn inputs_beyond_a_limit_are_rejected() {
    let cases = [
        (
            "coverage.csv.gz",
            compress_gzip("1".repeat(1 << 20) + "\n").repeat(2049),
            "more than 2 GiB",
        ),
        ("coverage.csv.gz", create_gzip_bomb(b'1', 1000), "bytes in a line"),
        ("times.csv", vec![b','; limits::MAX_ROW_BYTES + 9], "bytes in a row"),
        (
            "history.csv",
            "a,".repeat(limits::MAX_ROWS + 1).into(),
            "cells in a row",
        ),
        ("coverage.matrix.gz", create_gzip_bomb(b'1', 65), "bytes in a line"),
        ("coverage.matrix", vec![b'1'; limits::MAX_COLUMNS + 1], "columns"),
        ("coverage.ids.gz", create_gzip_bomb(b'\n', 2), "2000000 tests"),
        (
            "coverage.csv",
            format!("test,requirement\n{},r\n", "x".repeat(20_000)).into(),
            "bytes in a name",
        ),
        (
            "faults",
            b"999999999999 listversions\n1 listtests\n".into(),
            "10000000 versions",
        ),
        ("fault_matrix.pickle", vec![b'('; 100], "levels of nesting"),
        ("history.xml", "<testsuite>".repeat(100).into(), "levels of nesting"),
    ];
    for (name, content, fragment) in cases {
        let directory = TestDirectory::new();
        directory.write_file(name, content);
        assert_fails(load_files(&directory.to_files("")), &[name, fragment]);
    }
}

#[test]
fn archive_that_declares_a_huge_file_is_rejected_before_reading_it() {
    let mut header = tar::Header::new_gnu();
    header.set_path("toy/info/fault-matrix").unwrap();
    header.set_size(1 << 40);
    header.set_cksum();
    let directory = TestDirectory::new();
    directory.write_file("toy_2.0.tar.gz", compress_gzip(header.as_bytes()));
    assert_fails(
        directory.load_subject("toy", &LoadOptions::default()),
        &["toy_2.0.tar.gz", "size limit"],
    );
}
