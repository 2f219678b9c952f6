//! Tests of subject directory layouts: those of FAST, AGA and Modificare, and priolab's plain layout.

use priolab_subjects::{Library, LoadOptions, load_files};

use crate::support::*;

/// `{1: [7], 3: [7, 300]}`, as Python writes it in protocols 0, 2 and 4, the last with sets.
pub const PICKLES: [&[u8]; 3] = [
    b"(dp0\nI1\n(lp1\nI7\nasI3\n(lp2\nI7\naI300\nas.",
    b"\x80\x02}q\x00(K\x01]q\x01K\x07aK\x03]q\x02(K\x07M,\x01eu.",
    b"\x80\x04\x95\x18\x00\x00\x00\x00\x00\x00\x00}\x94(K\x01\x8f\x94(K\x07\x90K\x03\x8f\x94(M,\x01K\x07\x90u.",
];
pub const MODIFICARE: &str = "1 1 0 2\n0 1 0 1\n1 2 0 3\n";

fn create_fast_directory(pickle_name: &str, bytes: &[u8]) -> TestDirectory {
    let directory = TestDirectory::with_files(&[
        ("toy_v1/toy-line.txt", "5 9 \n9\n5 5\n"),
        ("toy_v1/toy-function.txt", "1\n0\n1\n"),
    ]);
    directory.write_file(&format!("toy_v1/{pickle_name}"), bytes);
    directory
}

#[test]
fn fast_layout_is_read_in_every_pickle_protocol() {
    for pickle in PICKLES {
        let subject = create_fast_directory("fault_matrix_key_tc.pickle", pickle)
            .load_subject("toy_v1", &create_load_options(&["statement", "function"], &[]))
            .unwrap();
        assert_eq!(format_coverage(&subject), "11 01 10");
        assert_eq!(format_faults(&subject), "10 00 11");
        assert_eq!(format_matrix(&subject.coverage["function"]), "10 01 10");
    }
    let by_fault = create_fast_directory("fault_matrix.pickle", b"(dp0\nI9\n(lp1\nI3\naL2L\nas.")
        .load_subject("toy_v1", &LoadOptions::default());
    assert_eq!(format_faults(&by_fault.unwrap()), "0 1 1");
}

#[test]
fn malformed_pickles_and_out_of_range_tests_are_rejected() {
    let cases: [(&[u8], &[&str]); 5] = [
        (
            b"(dp0\nI9\n(lp1\nI3\naI5\nas.",
            &["fault_matrix.pickle:5:", "test 5 does not exist", "1 to 3"],
        ),
        (b"(dp0\nI9\n(lp1\nI3\na", &["fault_matrix.pickle:5:", "cut short"]),
        (b"(dp0\nI9\ncmath\nsqrt\n", &[":3:", "opcode `c`"]),
        (b"(dp0\nI-9\n", &[":2:", "`-9`"]),
        (b"(lp0\nI1\na.", &["not a dict"]),
    ];
    for (bytes, fragments) in cases {
        assert_fails(
            create_fast_directory("fault_matrix.pickle", bytes).load_subject("toy_v1", &LoadOptions::default()),
            fragments,
        );
    }
}

#[test]
fn pickle_with_a_nonstandard_name_requires_an_explicit_orientation() {
    let directory = TestDirectory::with_files(&[("coverage.txt", "100\n110\n001\n")]);
    directory.write_file("faults.pkl", PICKLES[1]);
    assert_fails(
        load_files(&directory.to_files("")),
        &["pickle-by-test", "pickle-by-fault"],
    );
    assert_eq!(
        format_faults(&load_files(&directory.to_files("pickle-by-test")).unwrap()),
        "10 00 11"
    );
}

#[test]
fn aga_layout_is_read_with_or_without_mutants() {
    let directory = TestDirectory::with_files(&[
        ("toy/testList", "a.B.one\na.B.two\n"),
        ("toy/state-map.txt", "0 1\n1\n"),
    ]);
    let subject = directory
        .load_subject("toy", &create_load_options(&["statement"], &[]))
        .unwrap();
    assert_eq!(
        (format_test_names(&subject), format_coverage(&subject), subject.faults),
        ("a.B.one a.B.two".into(), "11 01".into(), None)
    );
    directory.write_file("toy/mutantKillMatrix", "10\n11\n");
    assert_eq!(
        format_faults(&directory.load_subject("toy", &LoadOptions::default()).unwrap()),
        "10 11"
    );
}

#[test]
fn modificare_layout_has_tests_in_columns_marginal_totals_and_nanoseconds() {
    let timing = "T.a\t46000000\t1\tline\ttrue\nT.b\t20\t1\tline\ttrue\nT.c\t0\t1\tline\ttrue\n";
    let files = [
        ("My_Toy_1_line_true_Coverage.dat", MODIFICARE),
        ("My_Toy_FDM.dat", "0 0 1 1\n0 0 1 1\n"),
        ("My_Toy_Timing.dat", timing),
    ];
    let subject = TestDirectory::with_files(&files)
        .load_subject("My_Toy", &create_load_options(&["statement"], &[]))
        .unwrap();
    assert_eq!(
        (
            format_test_names(&subject),
            format_coverage(&subject),
            format_faults(&subject)
        ),
        ("T.a T.b T.c".into(), "10 11 00".into(), "0 0 1".into())
    );
    assert_eq!(subject.times.unwrap(), [46_000_000, 20, 1]);
    assert_eq!(
        format_coverage(&load_fixture(&[("coverage.dat", MODIFICARE)]).unwrap()),
        "10 11 00"
    );
    assert_fails(
        load_fixture(&[("faults_FDM.dat", "1 1 0 2\n0 1 0 1\n")]),
        &["FDM.dat:2:", "totals"],
    );
    assert_fails(
        load_fixture(&[("faults_FDM.dat", "1 1 0 3\n1 1 0 3\n")]),
        &["FDM.dat:1:", "total"],
    );
}

fn create_plain_directory() -> TestDirectory {
    TestDirectory::with_files(&[
        ("shop/coverage.csv", "test,requirement\nlogin,r1\nsearch,r2\n"),
        (
            "shop/Branch.tsv",
            "test\tb1\tb2\nidle\t0\t0\nsearch\t1\t1\nlogin\t0\t1\n",
        ),
        ("shop/coverage-feature.csv", "test,requirement\nsearch,find\n"),
        ("shop/faults.csv", "test,fault\nlogin,leak\nsearch,crash\n"),
        ("shop/times.txt", "1\n2\n3\n"),
        ("shop/tests.txt", "login\nidle\nsearch\n"),
        ("shop/severities.csv", "crash,2\nleak,1\n"),
        ("shop/versions.txt", "crash\ncrash leak\n"),
        ("shop/plans/smoke.txt", "search login\nidle\n"),
        ("shop/plans/nightly/suite1", "3\nlogin\n3\n"),
        ("shop/README.md", "ignored"),
        ("notes/todo.txt", "no subject"),
    ])
}

#[test]
fn plain_layout_provides_every_part_of_a_subject() {
    let directory = create_plain_directory();
    let options = LoadOptions {
        suite_count: Some(2),
        ..create_load_options(&["statement", "branch", "feature"], &["smoke", "nightly", "whole"])
    };
    for path in [
        directory.path().to_owned(),
        directory.path().join("shop"),
        directory.path().join("shop/plans/.."),
    ] {
        let library = Library::open(&[path], None).unwrap();
        assert_eq!(library.names(), ["shop"]);
        let subject = library.load("shop", &options).unwrap();
        assert_eq!(
            subject.coverage.values().map(format_matrix).collect::<Vec<_>>(),
            ["01 00 11", "0 0 1", "10 00 01"]
        );
        assert_eq!(
            (format_faults(&subject), &subject.versions),
            ("10 00 01".into(), &vec![vec![1], vec![0, 1]])
        );
        assert_eq!(collect_suites(&subject, "smoke"), [vec![2, 0], vec![1]]);
        assert_eq!(collect_suites(&subject, "nightly"), [[2, 0, 2]]);
        assert_eq!(collect_suites(&subject, "whole"), [[0, 1, 2]; 2]);
        assert_eq!(
            (subject.severities.unwrap(), subject.times.unwrap()[2]),
            (vec![1.0, 2.0], 3_000_000_000)
        );
    }
}

#[test]
fn plain_layout_errors_name_the_file_and_the_cause() {
    let cases: [(&str, &str, &[&str]); 4] = [
        ("shop/faults.txt", "1\n", &["faults.csv", "faults.txt", "keep one"]),
        (
            "shop/versions.txt",
            "crash\ncrahs\n",
            &["versions.txt:2:", "did you mean `crash`"],
        ),
        (
            "shop/plans/smoke.txt",
            "login\nserach\n",
            &["smoke.txt:2:", "did you mean `search`"],
        ),
        (
            "shop/Branch.tsv",
            "test\tb1\tb2\nsearch\t1\t1\nlogin\t0\t1\n",
            &["Branch.tsv", "`idle` is missing"],
        ),
    ];
    for (name, content, fragments) in cases {
        let directory = create_plain_directory();
        directory.write_file(name, content);
        assert_fails(
            directory.load_subject("shop", &create_load_options(&["branch"], &["smoke"])),
            fragments,
        );
    }
}

#[test]
fn pool_does_not_depend_on_load_options() {
    let directory = TestDirectory::with_files(&[
        ("s/coverage.csv", "test,requirement\nb,r1\n"),
        ("s/times.csv", "test,time\na,1\nb,1\n"),
        ("s/faults.csv", "test,fault\na,f1\n"),
    ]);
    let subject = directory.load_subject("s", &LoadOptions::default()).unwrap();
    assert_eq!(
        (format_test_names(&subject), format_faults(&subject)),
        ("b a".into(), "0 1".into())
    );
    assert!(subject.coverage.is_empty() && subject.times.is_none());
}

#[test]
fn measure_output_loads_without_a_format_option() {
    for subdirectory in ["toy", "toy/measured"] {
        let directory = TestDirectory::new();
        directory.write_file(&format!("{subdirectory}/all-uses.matrix.gz"), compress_gzip("1\n0\n"));
        directory.write_file(&format!("{subdirectory}/faults.matrix.gz"), compress_gzip("10\n11\n"));
        directory.write_file(&format!("{subdirectory}/times.txt"), "0.000001\n0.000000\n");
        directory.write_file(&format!("{subdirectory}/versions.txt"), "Version=1 Faults=1: 0 1\n");
        let subject = directory
            .load_subject("toy", &create_load_options(&["all-uses"], &[]))
            .unwrap();
        assert_eq!(
            (format_matrix(&subject.coverage["all-uses"]), format_faults(&subject)),
            ("1 0".into(), "10 11".into())
        );
        assert_eq!(
            (subject.times.unwrap(), subject.versions),
            (vec![1000, 1], vec![vec![1]])
        );
    }
}

#[test]
fn pickle_entries_can_share_a_list() {
    // `shared = [7]; {1: shared, 3: shared}`, from Python in protocols 0, 2 and 4.
    let pickles: [&[u8]; 3] = [
        b"(dp0\nI1\n(lp1\nI7\nasI3\ng1\ns.",
        b"\x80\x02}q\x00(K\x01]q\x01K\x07aK\x03h\x01u.",
        b"\x80\x04\x95\x10\x00\x00\x00\x00\x00\x00\x00}\x94(K\x01]\x94K\x07aK\x03h\x01u.",
    ];
    for pickle in pickles {
        let directory = create_fast_directory("fault_matrix_key_tc.pickle", pickle);
        let subject = directory.load_subject("toy_v1", &LoadOptions::default()).unwrap();
        assert_eq!(format_faults(&subject), "1 0 1");
    }
}

#[test]
fn modificare_layout_may_have_one_directory_per_file_type() {
    let directory = TestDirectory::with_files(&[
        (
            "reqMatrices/StatementCoverageMatrices/Toy_1_line_true_Coverage.dat",
            MODIFICARE,
        ),
        ("reqMatrices/FaultDetectionMatrices/Toy_FDM.dat", "0 0 1 1\n0 0 1 1\n"),
        (
            "reqMatrices/TimingsFiles/Toy_Timing.dat",
            "T.a\t4\t1\nT.b\t5\t1\nT.a\t6\t1\n",
        ),
        ("StatementCoverageReports/Toy_1_line_true_Coverage.dat", "an older copy"),
    ]);
    for path in [directory.path().to_owned(), directory.path().join("reqMatrices")] {
        let subject = Library::open(&[path], None)
            .unwrap()
            .load("Toy", &create_load_options(&["statement"], &[]))
            .unwrap();
        assert_eq!(
            (format_coverage(&subject), format_faults(&subject), subject.times),
            ("10 11 00".into(), "0 0 1".into(), Some(vec![4, 5, 6]))
        );
    }
}

#[test]
fn names_may_repeat_only_in_files_that_are_joined_by_position() {
    let directory = TestDirectory::with_files(&[("toy/testList", "a\na\nb\n"), ("toy/state-map.txt", "1 2\n2\n3\n")]);
    assert_eq!(
        format_test_names(
            &directory
                .load_subject("toy", &create_load_options(&["statement"], &[]))
                .unwrap()
        ),
        "a a (line 2) b"
    );
    assert_eq!(
        format_test_names(&directory.load_subject("toy", &LoadOptions::default()).unwrap()),
        "a a (line 2) b"
    );
    assert_fails(
        load_fixture(&[("tests.txt", "a\na\n"), ("faults.csv", "test,fault\na,f\n")]),
        &["tests.txt:2:", "duplicate"],
    );
}

#[test]
fn directory_with_only_mutants_is_a_subject() {
    let directory = TestDirectory::with_files(&[("s/mutants.csv", "test,m1,m2\na,1,0\nb,0,1\n")]);
    let subject = directory.load_subject("s", &LoadOptions::default()).unwrap();
    assert_eq!((subject.tests, subject.faults), (2, None));
}
