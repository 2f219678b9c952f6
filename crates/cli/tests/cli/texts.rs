//! Black-box techniques through the command line.

use crate::support::*;

const EXPERIMENT: &str = r#"
data = "shop"
subjects = ["shop"]
protocol = "one-order"
metrics = ["apfd"]
versions.pick = "each-fault"
absent_tests.shop = [2]

[[techniques]]
kind = "string-distance"
"#;

/// `string-distance` orders the tests 3, 1, 4, 2. The fault file has a fifth row, after the first.
fn create_shop() -> TestDirectory {
    let directory = TestDirectory::new();
    directory
        .write("shop/texts.txt", "aa\naa\nzzz\nac\n")
        .write("shop/faults.matrix", "100\n001\n000\n010\n000\n");
    directory
}

#[test]
fn order_reads_texts_and_names_the_option_if_they_are_missing() {
    let directory = create_shop();
    let order = directory.run_words("order --technique string-distance --texts shop/texts.txt");
    assert_eq!(order.trim(), "3 1 4 2");
    directory.assert_fails_with("order --technique i-tsd --coverage shop/faults.matrix", &["--texts"]);
}

#[test]
fn each_detectable_fault_is_scored_separately() {
    let directory = create_shop();
    directory.run_experiment(EXPERIMENT, "");
    // The faults are detected at the positions 2 and 1 of 4, which gives 62.5 and 87.5.
    let summary = &directory.read_csv("out/summary.csv")[0];
    assert_eq!(summary.get_number("mean"), 75.0);
    assert_eq!(summary.get_number("min"), 62.5);
}

#[test]
fn missing_texts_and_invalid_keys_are_rejected() {
    let directory = create_shop();
    directory.write("x.toml", EXPERIMENT.replace("absent_tests.shop", "absent_tests.shpo"));
    directory.assert_fails_with("run x.toml", &["shpo", "`shop`"]);
    directory.write(
        "x.toml",
        EXPERIMENT.replace("absent_tests.shop = [2]", "versions.count = 5"),
    );
    directory.assert_fails_with("run x.toml", &["each-fault", "count"]);
    directory.write("x.toml", EXPERIMENT.replace("absent_tests.shop = [2]", ""));
    directory.assert_fails_with("run x.toml --subjects sim-tcas", &["sim-tcas has no texts"]);
}
