//! Invalid input gives one error with its location before any replay, and leaves earlier results unchanged.

use crate::support::*;

const EXPERIMENT: &str = "data = 'data'
subjects = ['toy', 'shop']
budgets = [50]
metrics = ['napfd', 'apfdc']
[[techniques]]
kind = 'total'
";

/// A technique that creates the file `started` when a replay begins.
const SENTINEL_TECHNIQUE: &str = "[[techniques]]\nkind = 'command'\ncommand = ['touch', 'started']\n";

/// Applies each edit `(file, old_text, new_text)` to valid input, and asserts that the run fails before any replay.
fn assert_each_edit_fails(edits: &[(&str, &str, &str)]) {
    let directory = TestDirectory::new();
    write_sir_package(&directory, "data/toy");
    directory
        .write("data/toy/measured/times.txt", "1\n2\n3\n4\n5\n6\n")
        .copy_from_repository("experiments/tutorial/shop", "data/shop");
    directory.run_experiment(EXPERIMENT, "");
    directory.write("x.toml", [EXPERIMENT, SENTINEL_TECHNIQUE].concat());
    let expected_files = directory.read_files("out");
    for (file, old_text, new_text) in edits {
        let original_text = directory.read(file);
        directory
            .replace_text(file, old_text, new_text)
            .assert_fails("run x.toml --out out");
        assert!(
            !directory.path("started").exists(),
            "a replay started despite {new_text:?}"
        );
        assert_same_files(&directory.read_files("out"), &expected_files);
        directory.write(file, original_text);
    }

    directory.assert_fails_with("run x.toml --out out", &["session 1"]);
    assert!(directory.path("started").exists());
    std::fs::remove_dir_all(directory.path("out/.priolab-staging")).ok();
    assert_same_files(&directory.read_files("out"), &expected_files);
}

#[test]
fn invalid_experiment_is_reported_with_its_line() {
    let edits: &[(&str, &str)] = &[
        ("budgets", "bugdets"),
        ("'shop'", "'shpo'"),
        ("'total'", "'totl'"),
        ("'napfd'", "'napdf'"),
        ("'total'", "'total'\nper_tim = true"),
        ("'total'", "'total'\nbudget_of = 'time'"),
        ("'total'", "'kp'\nalpha = 2"),
        ("'total'", "'total'\nlabel = 'command'"),
        ("[50]", "[0]"),
        ("[50]", "[5, 150]"),
        ("[50]", "[0.1, 0.3]"),
        ("[50]", "50"),
        ("[50]", "[50, 50]"),
        ("[50]", "[50]\nsuite_count = 0"),
        ("[50]", "[50]\nsuites = ['bigcv']"),
        ("[50]", "[50]\nrecord_criteria = ['brnch']"),
        ("[50]", "[50]\nfaults = 'mutants'"),
        ("metrics = ['napfd', 'apfdc']", ""),
        ("'data'", "'nowhere'"),
    ];
    let experiment_edits: Vec<_> = edits
        .iter()
        .map(|&(old_text, new_text)| ("x.toml", old_text, new_text))
        .collect();
    assert_each_edit_fails(&experiment_edits);
}

#[test]
fn invalid_data_is_reported_with_its_file() {
    let (matrix, times) = ("data/toy/info/fault-matrix", "data/toy/measured/times.txt");
    assert_each_edit_fails(&[
        (matrix, "unitest5:\nv1:\n 0\nv2:\n 0\n", "unitest5:\nv1:\n"),
        (times, "6\n", ""),
        (times, "3\n", "-3\n"),
        (times, "3\n", "fast\n"),
        ("data/shop/times.csv", "browse,2", "browse,"),
        ("data/shop/times.csv", "browse,2\n", ""),
        ("data/shop/faults.csv", "search,", "serach,"),
        ("data/shop/coverage.csv", "logout,0,", "logout,"),
        ("data/shop/coverage.csv", "logout", "log\0out"),
    ]);
}

#[test]
fn unknown_suite_entry_and_truncated_matrix_are_rejected() {
    let directory = TestDirectory::new();
    write_sir_package(&directory, "toy");
    let header = "data = 'toy'\nsubjects = ['toy']\nsuites = ['bigcov']\nmetrics = ['napfd']\n";
    directory.write("x.toml", [header, &format_techniques(&["vc"])].concat());
    directory
        .write("toy/measured/branch.matrix", "10\n01\n11\n")
        .assert_fails("run x.toml");
    directory.write("toy/measured/branch.matrix", "10\n01\n".repeat(3));
    directory
        .replace_text("toy/testplans.alt/testplans-bigcov/suite2", "f", "z")
        .assert_fails("run x.toml");
    assert!(!directory.path("results").exists());
}

#[test]
fn corrupt_archive_and_pickle_are_rejected() {
    let directory = TestDirectory::with_shop();
    directory.write("data/tcas_2.0.tar.gz", b"\x1f\x8b\x08\0\0\0\0\0\0\x03broken");
    directory.assert_fails("run experiment-ii --data data");
    directory
        .write("fault_matrix.pickle", "(dp0\nI1\n(lp1\nI2\n")
        .write("order.txt", "1\n2\n");
    directory.assert_fails("score --order order.txt --faults fault_matrix.pickle");
}

#[test]
fn unwritable_output_directory_is_rejected_before_replay() {
    let directory = TestDirectory::with_shop();
    directory
        .write("shop.toml", directory.read("shop.toml") + SENTINEL_TECHNIQUE)
        .write("file", "mine")
        .write("mine/summary.csv", "mine");
    directory.assert_fails("run shop.toml --out file");
    directory.assert_fails("run shop.toml --out file/below");
    directory.assert_fails("run shop.toml --out mine");
    assert!(!directory.path("started").exists());
    assert_eq!(
        [directory.read("file"), directory.read("mine/summary.csv")],
        ["mine"; 2]
    );
}

#[test]
fn all_experiments_are_validated_before_the_first_runs() {
    let directory = TestDirectory::with_shop();
    directory.write(
        "second.toml",
        directory.read("shop.toml").replace("[\"shop\"]", "[\"shoe\"]"),
    );
    directory.assert_fails("run shop.toml second.toml --out out");
    directory.assert_fails("run shop.toml experiment-v --out out");
    directory.assert_fails("run shop --out out");
    assert!(!directory.path("out").exists());
}

#[test]
fn usage_error_exits_with_2_and_invalid_input_with_1() {
    let get_exit_code = |arguments| {
        TestDirectory::new()
            .build_command(arguments)
            .output()
            .unwrap()
            .status
            .code()
    };
    assert_eq!(
        ["run", "run x.toml --threads 0", "run x.toml", "list"].map(get_exit_code),
        [2, 2, 1, 0].map(Some)
    );
}
