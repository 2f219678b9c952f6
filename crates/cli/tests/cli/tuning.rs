//! Tuning with `tune_on`, and the metrics and tables for developing a technique.

use proptest::prelude::*;
use proptest::test_runner::{Config, RngSeed};

use crate::support::*;

const SUBJECTS: [&str; 3] = ["a", "b", "c"];
const TEST_COUNT: usize = 6;

const TUNED_EXPERIMENT: &str = "data = 'data'
subjects = ['a', 'b', 'c']
metrics = ['napfd']
budgets = [34]
versions = { pick = 'each-fault' }
[[techniques]]
label = 'tuned'
kind = 'cc'
alpha = [0.0, 0.1, 1.0]
gamma = [0.0, 1.0]
tune_on = 'other-subjects'
";

/// Writes a subject in which bit `t` of `faults[f]` is set if test `t` detects fault `f`.
fn write_subject(directory: &TestDirectory, name: &str, faults: &[u8]) {
    let mut text = String::from("test,fault\n");
    for (fault, test_mask) in faults.iter().enumerate() {
        for test in (0..TEST_COUNT).filter(|test| test_mask >> test & 1 == 1) {
            text += &format!("t{test},f{fault}\n");
        }
    }
    let coverage: String = (0..TEST_COUNT).map(|test| format!("t{test},s{test}\n")).collect();
    directory.write(format!("data/{name}/faults.csv"), text);
    directory.write(
        format!("data/{name}/coverage.csv"),
        format!("test,statement\n{coverage}"),
    );
}

fn create_subjects(faults_by_subject: &[Vec<u8>]) -> TestDirectory {
    let directory = TestDirectory::new();
    for (name, faults) in SUBJECTS.iter().zip(faults_by_subject) {
        write_subject(&directory, name, faults);
    }
    directory
}

fn read_chosen_values(directory: &TestDirectory, subject: &str) -> String {
    let rows = directory.read_csv("out/tables/tuning.csv");
    let row = rows.iter().find(|row| row.get_text("Subject") == subject).unwrap();
    row.get_text("Chosen values").to_owned()
}

fn get_mean(rows: &[CsvRow], subject: &str) -> f64 {
    rows.iter()
        .find(|row| row.get_text("subject") == subject)
        .unwrap()
        .get_number("mean")
}

#[test]
fn choice_is_the_best_on_other_subjects_whatever_the_faults_of_the_scored_one() {
    let generate_faults = || prop::collection::vec(1..64_u8, 6);
    let config = Config {
        cases: 5,
        rng_seed: RngSeed::Fixed(26),
        failure_persistence: None,
        ..Config::default()
    };
    proptest!(config, |(faults_by_subject in prop::collection::vec(generate_faults(), 3), other_faults in generate_faults())| {
        let directory = create_subjects(&faults_by_subject);
        let tuned_rows = directory.run_experiment(TUNED_EXPERIMENT, "");
        prop_assert_eq!(tuned_rows.len(), SUBJECTS.len());
        let chosen_values = read_chosen_values(&directory, "a");

        // The oracle is the plain grid, whose labels are the values.
        let plain_grid = TUNED_EXPERIMENT.replace("tune_on = 'other-subjects'", "").replace("'tuned'", "'alpha = {alpha}, gamma = {gamma}'");
        let grid_rows = directory.run_experiment(&plain_grid, "");
        let sum_other_means = |label: &str| {
            let rows = select_technique_rows(&grid_rows, label);
            get_mean(&rows, "b") + get_mean(&rows, "c")
        };
        let best_sum = grid_rows.iter().map(|row| sum_other_means(row.get_text("technique"))).fold(0.0, f64::max);
        prop_assert!((sum_other_means(&chosen_values) - best_sum).abs() < 1e-5);
        prop_assert_eq!(get_mean(&tuned_rows, "a"), get_mean(&select_technique_rows(&grid_rows, &chosen_values), "a"));

        write_subject(&directory, "a", &other_faults);
        directory.run_experiment(TUNED_EXPERIMENT, "");
        prop_assert_eq!(read_chosen_values(&directory, "a"), chosen_values);
    });
}

#[test]
fn only_tuning_subject_is_not_scored() {
    let directory = create_subjects(&[vec![1, 32], vec![2, 4], vec![8, 16]]);
    let rows = directory.run_experiment(&TUNED_EXPERIMENT.replace("'other-subjects'", "['b']"), "");
    assert_eq!(
        Vec::from_iter(rows.iter().map(|row| row.get_text("subject"))),
        ["a", "c"]
    );
}

#[test]
fn shards_and_a_new_analysis_keep_the_choices() {
    let directory = create_subjects(&[vec![1, 32, 32], vec![2, 4, 4], vec![8, 16, 1]]);
    directory.run_experiment(TUNED_EXPERIMENT, "");
    let files = directory.read_files("out");
    for shard in 1..=2 {
        directory.run_ok(&format!("run x.toml --shard {shard}/2 --out shard{shard}"));
    }
    directory.run_ok("merge shard1 shard2 --out merged");
    assert_same_files(&directory.read_files("merged"), &files);

    let table = directory.read("out/tables/tuning.csv");
    directory
        .replace_text("x.toml", "'tuned'", "'renamed'")
        .run_ok("report out --experiment x.toml");
    assert_eq!(
        directory.read("out/tables/tuning.csv"),
        table.replace("tuned", "renamed")
    );
}

#[test]
fn designs_that_would_leak_or_cannot_be_tuned_are_rejected() {
    let directory = create_subjects(&[vec![1], vec![2], vec![4]]);
    for (old_text, new_text, expected) in [
        ("['a', 'b', 'c']", "['a']", "at least 2 subjects"),
        ("'other-subjects'", "['d']", "must name subjects"),
        ("'other-subjects'", "'others'", "must be a list of subjects"),
        ("[0.0, 0.1, 1.0]\ngamma = [0.0, 1.0]", "0.1", "requires a grid"),
        (
            "budgets",
            "history.train_on = ['a']\nbudgets",
            "train on separate subjects",
        ),
    ] {
        directory.write("x.toml", TUNED_EXPERIMENT.replace(old_text, new_text));
        directory.assert_fails_with("run x.toml --out out", &[expected]);
    }
}

#[test]
fn coverage_metrics_score_any_criterion_without_faults() {
    let directory = TestDirectory::new();
    directory.write("data/p/coverage-branch.csv", "test,branch\nt1,b1\nt2,b1\nt2,b2\n");
    directory.write("data/p/coverage-function.csv", "test,function\nt1,f\nt2,f\n");
    let experiment = "data = 'data'\nsubjects = ['p']\nmetrics = ['apbc', 'apsc:function']\ntechniques = [{ kind = 'suite-order' }]\n";

    // The branches are first covered at positions 1 and 2, and the function at position 1.
    let rows = directory.run_experiment(experiment, "");
    assert_eq!(
        Vec::from_iter(rows.iter().map(|row| row.get_number("mean"))),
        [50.0, 75.0]
    );
}

#[test]
fn ignoring_repeated_failures_scores_only_first_ones() {
    let directory = TestDirectory::new();
    directory.write(
        "ci.csv",
        "build,test,verdict\n1,a,fail\n1,b,pass\n2,a,fail\n2,b,pass\n3,a,fail\n3,b,fail\n",
    );
    let experiment = "subjects = ['ci']\nmetrics = ['apfd']\nties = 'suite-order'\nhistory.ignore = ['repeated']\n\
                      techniques = [{ kind = 'suite-order' }]\n";

    // Build 1 scores 75 for `a`, build 2 has no first failure, and build 3 scores 25 for `b`.
    let rows = directory.run_experiment(experiment, "--data ci.csv");
    assert_eq!((rows[0].get_number("n"), rows[0].get_number("mean")), (2.0, 50.0));
}

#[test]
fn paper_tables_have_marks_aliases_digits_and_timings() {
    let directory = TestDirectory::new();
    let experiment = "subjects = ['sim-tcas']\nsuites = ['bigcov']\nsuite_count = 30\nbudgets = [10]\nmetrics = ['napfd']\n\
        digits = 1\nsubject_names = { sim-tcas = 'TCAS' }\n\
        techniques = [{ kind = 'adaptive' }, { kind = 'suite-order' }, { kind = 'adaptive', label = 'copy' }]\n\
        tables = [{ name = 'scores', title = 'Scores', kind = 'mean-sd', versus = 'adaptive', width = 'page' },\n\
                  { name = 'times', title = 'Times', kind = 'timings' }]\n";
    let rows = directory.run_experiment(experiment, "");

    let table = &directory.read_csv("out/tables/scores.csv")[0];
    assert_eq!(table.get_text("Subject"), "TCAS");
    for (row, mark) in rows.iter().zip(["", "↓", ""]) {
        let expected = format!("{:.1} ± {:.1}{mark}", row.get_number("mean"), row.get_number("sd"));
        assert_eq!(table.get_text(row.get_text("technique")), expected);
    }
    assert_eq!(
        directory
            .read("out/tables/scores.tex")
            .matches(r"\begin{table*}")
            .count(),
        1
    );

    let timing = &directory.read_csv("out/timings.csv")[0];
    let seconds = timing.get_number("training_seconds") + timing.get_number("ordering_seconds");
    let reported_milliseconds = directory.read_csv("out/tables/times.csv")[0].get_number("adaptive");
    assert!(
        (reported_milliseconds - 1000.0 * seconds / timing.get_number("sessions")).abs()
            <= 0.01 * reported_milliseconds + 1e-4
    );
}
