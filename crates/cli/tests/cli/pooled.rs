//! Tables and claims on the scores of all subjects of a case.

use crate::support::*;

/// In suite order, `a` scores 87.5 and 62.5, and `b` 87.5, 62.5 and 37.5. `total` reverses the order.
const EXPERIMENT: &str = r#"
data = "data"
subjects = ["a", "b"]
protocol = "one-order"
suite_count = 2
metrics = ["apfd"]
versions.pick = "each-fault"
techniques = [{ label = "forward", kind = "suite-order" }, { label = "backward", kind = "total" }]

[[tables]]
name = "pooled"
title = "Pooled"
kind = "pooled"

[[claims]]
text = "Forward wins"
source = "Table 1"
rule = "pooled-beats"
contrasts = [{ technique = "forward", versus = ["backward"] }]

[[claims]]
text = "Backward is no worse"
rule = "pooled-no-worse"
contrasts = [{ technique = "backward", versus = ["forward"] }]

[[claims]]
text = "The medians agree"
rule = "pooled-medians-reproduced"
tolerance = 1

[[published.pooled]]
subjects = ["a", "b"]
rows.whole = { forward = [63.0, 20.0, "ab"], backward = [50.0, 20.0, "b"] }
"#;

fn create_subjects() -> TestDirectory {
    let directory = TestDirectory::new();
    for (subject, faults) in [("a", "10\n01\n00\n00\n"), ("b", "100\n010\n001\n000\n")] {
        directory
            .write(format!("data/{subject}/coverage.matrix"), "1000\n1100\n1110\n1111\n")
            .write(format!("data/{subject}/faults.matrix"), faults);
    }
    directory
}

#[test]
fn statistics_table_and_claims_use_every_score_of_the_case() {
    let directory = create_subjects();
    directory.run_experiment(EXPERIMENT, "");

    let mut rows = directory.read_csv("out/comparisons.csv");
    rows.retain(|row| row.get_text("test").starts_with("pooled"));
    let estimates: Vec<f64> = rows.iter().map(|row| row.get_number("estimate")).collect();
    // The mean ranks among the 20 scores are 14.3 and 6.7.
    assert_eq!(estimates, [62.5, 37.5, 7.6]);
    // SciPy's `ttest_ind` on the ranks.
    assert!((rows[2].get_number("p") - 0.000914473).abs() < 1e-6);

    let table = directory.read("out/tables/pooled.csv");
    assert!(table.contains("forward,10,62.5,63.0,-0.5,19.7,20.0,a,ab"), "{table}");
    let page = directory.read("out/report.html");
    for expected in [
        "backward is significantly worse than forward",
        "published 50, backward 37.5",
        "do not bear out",
    ] {
        assert!(page.contains(expected), "{expected}");
    }
}

#[test]
fn published_values_do_not_apply_to_a_subset_of_the_subjects() {
    let directory = create_subjects();
    directory.run_experiment(EXPERIMENT, "--subjects a");
    assert!(!directory.read("out/tables/pooled.csv").contains("63.0"));
}

#[test]
fn selection_of_subjects_is_rejected() {
    let directory = create_subjects();
    for line in ["kind = \"pooled\"", "rule = \"pooled-beats\""] {
        directory.write(
            "x.toml",
            EXPERIMENT.replace(line, &format!("{line}\ncells.subjects = [\"a\"]")),
        );
        directory.assert_fails_with("run x.toml", &["all the subjects of a case"]);
    }
}
