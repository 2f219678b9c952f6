//! Tests of the weighted matrices of the criterion `fep`: SIR's format and users' tables.

use priolab_model::{FEP, Subject};
use priolab_subjects::Error;

use crate::sir::create_unpacked_package;
use crate::support::*;

/// Three statements and two tests. Row 2 is padding.
const SIR_MATRIX: &str = "; Comment\n\n2 is highest procedure\n2 is highest test\n; a test\n\n\
    p1:\n\t5\n\ts3:\n\t\tt0: 0.250000\n\t\tt1: -1\n\t\tt2: 0.900000\n\ts5:\n\t\tt0: 0.000000\n\t\tt1: -1\n\t\tt2: -1\n\
    p2:\n\t3\n\ts3:\n\t\tt0: 1.000000\n\t\tt1: 0.500000\n\t\tt2: -1\n";

fn load_fep(content: impl AsRef<[u8]>) -> Result<Subject, Error> {
    let directory = TestDirectory::with_files(&[("shop/tests.txt", "login\nlogout\n")]);
    directory.write_file("shop/fep.csv", content);
    directory.load_subject("shop", &create_load_options(&[FEP], &[]))
}

fn collect_weights(subject: &Subject) -> Vec<Vec<(usize, f64)>> {
    let matrix = &subject.coverage[FEP];
    Vec::from_fn(matrix.row_count(), |test| matrix.weighted_row(test).collect())
}

#[test]
fn all_formats_give_the_same_weights() {
    let crlf_matrix = SIR_MATRIX.replace('\n', "\r\n");
    let gzipped_matrix = compress_gzip(SIR_MATRIX);
    let contents: [&[u8]; 10] = [
        SIR_MATRIX.as_bytes(),
        crlf_matrix.as_bytes(),
        &gzipped_matrix,
        b"test,a,b,c\nlogout,0,0,0.5\nlogin,0.25,0,1\n",
        b"\xef\xbb\xbfTest;a;b;c\r\nlogin;0,25;0;1\r\nlogout;0;0;0,5\r\n",
        b",0,1,2\nlogin,0.25,0.0,1.0\nlogout,0.0,0.0,0.5\n",
        b"login\t0.25\t0\t1\nlogout\t0\t0\t0.5\n",
        b"a,b,c\n0.25,0,1\n0,0,0.5\n",
        b"2.5e-01 0 1\n0 0 5e-01\n",
        b"test,statement,fep\nlogin,a,0.25\nlogout,b,0\nlogout,c,0.5\nlogin,c,1\n",
    ];
    for content in contents {
        let description = String::from_utf8_lossy(content);
        let subject = load_fep(content).unwrap_or_else(|error| panic!("{description}: {error}"));
        assert_eq!(
            collect_weights(&subject),
            [vec![(0, 0.25), (2, 1.0)], vec![(2, 0.5)]],
            "{description}"
        );
        assert_eq!(subject.coverage[FEP].column_count(), 3);
    }
}

#[test]
fn invalid_tables_are_rejected_with_their_line() {
    for (content, expected) in [
        ("test,a\nlogin,0.5\nlogout,3\n", ":3: `3` in column 2 is above 1"),
        (
            "test,a\nlogin,-1\nlogout,0\n",
            ":2: the fault-exposing potential `-1` is negative",
        ),
        (
            "0.5,nan\n0,0\n",
            ":1: the fault-exposing potential `nan` is not a number",
        ),
        (
            "test,a,b\nlogin,,1\nlogout,0,0\n",
            ":2: the fault-exposing potential is missing",
        ),
        ("test,a,b\nlogin,1,1\nlogout,0\n", ":3: ragged row"),
        ("test,line,weight\nlogin,7,0.5\nlogin,7,0.6\n", ":3: duplicate pair"),
        ("test,a\nlogin,0.5\n", "test `logout` is missing"),
    ] {
        assert_fails(load_fep(content), &["fep.csv", expected]);
    }
}

#[test]
fn malformed_sir_matrix_is_rejected() {
    assert_fails(
        load_fep(SIR_MATRIX.replace("0.250000", "1.5")),
        &[":10: expected a value from 0 to 1"],
    );
    assert_fails(load_fep(SIR_MATRIX.replace("t1: 0.5", "t0: 0.5")), &["expected `t1`"]);
    let truncated_length = SIR_MATRIX.find("p2:").unwrap();
    assert_fails(load_fep(&SIR_MATRIX[..truncated_length]), &["truncated"]);
}

#[test]
fn sir_package_supplies_fep_and_keeps_its_traces_after_measurement() {
    let mut matrix = format!(
        "1 is highest procedure\n12 is highest test\n{}p1:\n\t3\n\ts3:\n",
        "test\n".repeat(13)
    );
    for test in 0..=12 {
        matrix += &format!("\t\tt{test}: 0.{test:02}\n");
    }
    let directory = create_unpacked_package();
    directory.write_file("toy/info/toy_sen_matrix.gz", compress_gzip(matrix));
    for ignored_name in ["toy_fl_sen_matrix", "normal_sen_matrix.1", "toy_sen_matrix.mut"] {
        directory.write_file(&format!("toy/info/{ignored_name}"), "ignored");
    }
    directory.write_file("toy/measured/statement.matrix", "10101\n".repeat(12));

    let options = create_load_options(&[FEP, "statement", "thcovt"], &[]);
    let subject = directory.load_subject("toy", &options).unwrap();
    assert_eq!(collect_weights(&subject)[11], [(0, 0.11)]);
    assert_eq!(subject.coverage["statement"].column_count(), 5);
    assert_eq!(subject.coverage["thcovt"].column_count(), 3);
}
