//! Sampling units, claims over draws, letter groups and the optimal order, through the binary.

use crate::support::*;

const HEADER: &str = "subjects = ['shop']\nmetrics = ['apfd']\nprotocol = 'one-order'\n";
const CLAIM: &str = "[[claims]]\ntext = 'It wins'\nrule = 'beats'\n";

fn run_shop(settings: &str, kinds: &[&str], report: &str) -> TestDirectory {
    let directory = TestDirectory::with_shop();
    directory.run_experiment(
        &format!("{HEADER}{settings}\n{}\n{report}", format_techniques(kinds)),
        "--data shop",
    );
    directory
}

fn find_comparisons(directory: &TestDirectory, test: &str) -> Vec<CsvRow> {
    let mut rows = directory.read_csv("out/comparisons.csv");
    rows.retain(|row| row.get_text("test") == test);
    rows
}

#[test]
fn repeated_deterministic_difference_is_exact_and_has_no_test() {
    let directory = run_shop("suite_count = 30", &["additional", "suite-order"], "");
    let paired_row = &find_comparisons(&directory, "paired")[0];
    assert_ne!(paired_row.get_number("estimate"), 0.0);
    assert_eq!(paired_row.get_text("low"), paired_row.get_text("high"));
    assert!(
        directory
            .read_csv("out/comparisons.csv")
            .iter()
            .all(|row| row.get_text("p").is_empty())
    );
}

#[test]
fn whole_pool_is_repeated_only_if_something_is_random() {
    let count_scores = |kind| run_shop("", &[kind], "").read_csv("out/summary.csv")[0].get_number("n");
    assert_eq!(["total", "random"].map(count_scores), [1.0, 10.0]);
}

#[test]
fn one_random_order_has_too_few_observations_for_a_test_or_a_claim() {
    let claim = format!("{CLAIM}contrasts = [{{ technique = 'additional', versus = ['random'] }}]");
    let directory = run_shop(
        "suite_count = 1\nversions.count = 20",
        &["additional", "random"],
        &claim,
    );
    let paired_row = &find_comparisons(&directory, "paired")[0];
    assert_eq!([paired_row.get_text("low"), paired_row.get_text("p")], ["", ""]);
    assert!(directory.read("out/tables/verdicts.csv").contains("inconclusive"));
}

#[test]
fn claims_use_many_draws_and_the_summary_only_the_first() {
    let settings = "suite_count = 20\nversions = { pick = 'uniform', count = 10 }";
    let kinds = ["optimal", "random"];
    let claim = format!("{CLAIM}contrasts = [{{ technique = 'optimal', versus = ['random'] }}]");
    let with_claim = run_shop(settings, &kinds, &claim);
    let results = with_claim.read("out/tables/verdicts.csv");
    assert!(
        results.contains("holds (1 of 1; needs 1; holds in 20 of 20 draws)"),
        "{results}"
    );
    assert_eq!(
        with_claim.read("out/summary.csv"),
        run_shop(settings, &kinds, "").read("out/summary.csv")
    );
}

#[test]
fn letter_table_separates_different_techniques_and_includes_a_named_bound() {
    for test in ["bonferroni", "tukey", "conover", "mann-whitney"] {
        let table = format!(
            "[[techniques]]\nlabel = 'copy'\nkind = 'random'\n\
             [[tables]]\nname = 'groups'\ntitle = 'Groups'\nkind = 'letters'\ntest = '{test}'\n\
             cells.techniques = ['random', 'copy', 'optimal']"
        );
        let directory = run_shop("suite_count = 30", &["random", "optimal"], &table);
        let rows = directory.read_csv("out/tables/groups.csv");
        let letters: Vec<_> = rows
            .iter()
            .map(|row| [row.get_text("Technique"), row.get_text("Letters")])
            .collect();
        assert_eq!(letters, [["optimal", "a"], ["random", "b"], ["copy", "b"]], "{test}");
    }
}

#[test]
fn optimal_has_the_best_possible_score_on_a_history_with_changing_durations() {
    let mut history = "build,test,verdict,duration\n".to_owned();
    for build in 0..8 {
        for test in 0..8 {
            let verdict = if (build + test) % 3 == 0 { "fail" } else { "pass" };
            history += &format!("{build},t{test},{verdict},{}\n", 1 + (5 * build + 3 * test * test) % 7);
        }
    }
    let directory = TestDirectory::new();
    directory.write("history.csv", history);
    let experiment = "subjects = ['history']\nmetrics = ['nrpa', 'rapfd', 'rapfdc']\nties = 'random'\n";
    let rows = directory.run_experiment(
        &(experiment.to_owned() + &format_techniques(&["optimal"])),
        "--data history.csv",
    );
    assert_eq!(Vec::from_iter(rows.iter().map(|row| row.get_number("min"))), [100.0; 3]);
    assert!(
        directory
            .read("out/report.html")
            .contains("Optimal order (upper bound)")
    );
    assert!(
        !run_shop("", &["optimal"], "")
            .read("out/report.html")
            .contains("upper bound")
    );
}
