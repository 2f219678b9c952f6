//! A run into an existing results directory replays only the cells whose inputs changed.

use proptest::prelude::*;
use proptest::test_runner::{Config, RngSeed};

use crate::support::*;

const EXPERIMENT: &str = "data = 'shop'
subjects = ['shop']
suite_count = 4
metrics = ['napfd', 'recall']
budgets = [30, 60]
versions.count = 2
[[techniques]]
kind = 'kp'
alpha = 0.5
[[techniques]]
kind = 'total'
";

const COMMAND: &str = "[[techniques]]\nkind = 'command'\ncommand = ['sh', 'mine.sh']\n";

/// Logs each suite, and orders the tests as `$ORDER` does.
const PROGRAM: &str = r#"while read -r line; do
  case $line in
    *'"suite"'*) echo >> log ;;
    *'"session"'*) echo "${ORDER:-[0,1,2,3,4,5,6,7,8,9]}" ;;
  esac
done
"#;

fn create_results(experiment: &str) -> TestDirectory {
    let directory = TestDirectory::with_shop();
    directory.write("mine.sh", PROGRAM).run_experiment(experiment, "");
    directory
}

/// Runs `x.toml` into `out` and returns standard error. Asserts that the files equal those of a cold run.
#[track_caller]
fn run_warm(directory: &TestDirectory, options: &str) -> String {
    let output = directory
        .build_command(&format!("run x.toml --out out {options}"))
        .output()
        .unwrap();
    let stderr = String::from_utf8(output.stderr).unwrap();
    assert!(output.status.success(), "{stderr}");
    directory.run_ok(&format!("run x.toml --out cold --fresh {options}"));
    assert_same_files(&directory.read_files("out"), &directory.read_files("cold"));
    stderr
}

#[test]
fn edit_replays_only_the_cells_that_it_affects() {
    let edits = [
        ("x.toml", "data =", "title = 'New'\ndata =", "8 of 8"),
        ("x.toml", "kind = 'kp'", "label = 'KP'\nkind = 'kp'", "8 of 8"),
        ("x.toml", "alpha = 0.5", "", "8 of 8"),
        ("x.toml", "alpha = 0.5", "alpha = 0.4", "4 of 8"),
        ("x.toml", "alpha = 0.5", "[[techniques]]\nkind = 'quickest'", "8 of 12"),
        ("x.toml", "[30, 60]", "[30, 45, 60]", "8 of 12"),
        ("x.toml", "'napfd', ", "", "4 of 4"),
        ("x.toml", "count = 2", "count = 3", "0 of 8"),
        ("x.toml", "data =", "seed = 2\ndata =", "0 of 8"),
        ("shop/coverage.csv", "login,1,1", "login,0,0", "4 of 8"),
        ("shop/times.csv", "login,1", "login,7", "8 of 8"),
        ("shop/faults.csv", "search,", "browse,", "0 of 8"),
    ];
    for (file, old_text, new_text, expected_counts) in edits {
        let stderr = run_warm(create_results(EXPERIMENT).replace_text(file, old_text, new_text), "");
        assert!(
            stderr.contains(&format!("reused {expected_counts} cells")),
            "{new_text}: {stderr}"
        );
    }
}

/// Returns the number of suite-budget pairs that a run into `out` sends to the program.
fn count_program_replays(directory: &TestDirectory, options: &str) -> usize {
    directory
        .write("log", "")
        .run_ok(&format!("run x.toml --out out {options}"));
    directory.read("log").lines().count()
}

#[test]
fn command_is_reused_only_with_the_same_revision_and_script() {
    let directory = create_results(&format!("{EXPERIMENT}{COMMAND}revision = 1"));
    assert_eq!(count_program_replays(&directory, ""), 0);
    assert_eq!(count_program_replays(&directory, "--fresh"), 8);
    directory.replace_text("x.toml", "revision = 1", "revision = 2");
    assert_eq!(count_program_replays(&directory, ""), 8);
    directory.replace_text("mine.sh", "0,1", "1,0");
    assert_eq!(count_program_replays(&directory, ""), 8);
    directory.replace_text("x.toml", "[30, 60]", "[30, 45, 60]");
    assert_eq!(count_program_replays(&directory, ""), 4);
}

#[test]
fn command_without_a_revision_is_always_replayed() {
    let directory = create_results(&[EXPERIMENT, COMMAND].concat());
    let summary = directory.read("out/summary.csv");
    for name in ["out", "cold"] {
        let mut command = directory.build_command(&format!("run x.toml --out {name}"));
        assert_succeeds(command.env("ORDER", "[9,8,7,6,5,4,3,2,1,0]"));
    }
    assert_ne!(directory.read("out/summary.csv"), summary);
    assert_same_files(&directory.read_files("out"), &directory.read_files("cold"));
    let stderr = run_warm(&directory, "");
    assert!(
        stderr.contains("reused 8 of 12") && stderr.contains("`revision`"),
        "{stderr}"
    );
}

#[test]
fn damaged_scores_are_reported_and_replayed() {
    let directory = create_results(EXPERIMENT);
    let (path, mut bytes) = directory.read_files("out/scores").pop_first().unwrap();
    bytes[0] ^= 1;
    directory.write(directory.path("out/scores").join(path), bytes);
    // An unchanged analysis would keep its tables without reading the scores.
    directory.replace_text("x.toml", "[30, 60]", "[30]");
    directory.assert_fails("report out --experiment x.toml");
    directory.replace_text("x.toml", "[30]", "[30, 60]");
    assert!(run_warm(&directory, "").contains("reused 0 of 8"));
}

#[test]
fn exports_of_a_history_are_complete_in_a_warm_run() {
    let experiment =
        "data = 'history.csv'\nsubjects = ['history']\nmetrics = ['napfd']\nbudgets = [50]\nties = 'random'\n";
    let directory = create_results(&(experiment.to_owned() + &format_techniques(&["kp"])));
    assert!(run_warm(&directory, "--every-session").contains("reused 1 of 1"));
    assert!(run_warm(&directory, "--orders").contains("reused 0 of 1"));
    directory.run_ok("run x.toml --out out --timings");
    assert!(directory.read_csv("out/timings.csv")[0].get_number("ordering_seconds") > 0.0);
}

/// The top-level lines of an experiment. Each edit selects the next alternative of one line.
const KEY_ALTERNATIVES: &[&[&str]] = &[
    &["title = 'One'", "title = 'Two'"],
    &["seed = 1", "seed = 2"],
    &["subjects = ['shop']", "subjects = ['other', 'shop']"],
    &["suite_count = 3", "suite_count = 700"],
    &["budgets = [30, 60]", "budgets = [60]", "budgets = [60, 10, 30]"],
    &["budget_of = 'tests'", "budget_of = 'time'"],
    &[
        "metrics = ['napfd']",
        "metrics = ['recall', 'napfd']",
        "metrics = ['apfdc', 'apsc']",
    ],
    &["ties = 'suite-order'", "ties = 'random'"],
    &["versions.count = 3", "versions = { count = 3, pick = 'once' }"],
    &["time_spread = []", "time_spread = [1]"],
    &["statistics.tests = []", "statistics.tests = ['paired']"],
];

/// The alternatives of each technique of the experiment.
const TECHNIQUE_ALTERNATIVES: &[&[&str]] = &[
    &[
        "{ kind = 'kp' },",
        "{ kind = 'kp', alpha = 0.1 },",
        "{ kind = 'kp', label = 'KP' },",
    ],
    &[
        "{ kind = 'total' },",
        "",
        "{ kind = 'additional', label = 'total', per_time = true },",
    ],
    &["", "{ kind = 'random' },", "{ kind = 'ilp-total' },"],
];

/// The alternatives of a line prefix in each data file. The first alternative is the original text.
const DATA_ALTERNATIVES: &[(&str, [&str; 2])] = &[
    ("shop/faults.csv", ["login,lockout", "logout,lockout"]),
    ("shop/coverage.csv", ["logout,0,1,0,0,0", "logout,1,1,1,1,1"]),
    ("shop/times.csv", ["login,1\n", "login,40\n"]),
];

const INPUT_COUNT: usize = KEY_ALTERNATIVES.len() + TECHNIQUE_ALTERNATIVES.len() + DATA_ALTERNATIVES.len();

/// Writes the alternative that each of `edit_counts` selects.
fn write_inputs(directory: &TestDirectory, edit_counts: [usize; INPUT_COUNT]) {
    let mut edit_counts = edit_counts.into_iter();
    let mut select_alternative =
        |alternatives: &[&'static str]| alternatives[edit_counts.next().unwrap() % alternatives.len()];
    let keys: Vec<&str> = KEY_ALTERNATIVES.iter().map(|lines| select_alternative(lines)).collect();
    let techniques: String = TECHNIQUE_ALTERNATIVES
        .iter()
        .map(|tables| select_alternative(tables))
        .collect();
    directory.write("x.toml", format!("{}\ntechniques = [{techniques}]", keys.join("\n")));

    directory.copy_from_repository("experiments/tutorial/shop", "shop");
    for (file, alternatives) in DATA_ALTERNATIVES {
        directory.replace_text(file, alternatives[0], select_alternative(alternatives));
    }
}

proptest! {
    #![proptest_config(Config { cases: 6, rng_seed: RngSeed::Fixed(23), failure_persistence: None, max_shrink_iters: 16, ..Config::default() })]

    #[test]
    fn warm_run_equals_cold_run_after_any_sequence_of_edits(
        steps in prop::collection::vec(prop::collection::vec(0..INPUT_COUNT, 1..3), 8),
    ) {
        let directory = TestDirectory::new();
        directory.copy_from_repository("experiments/tutorial/shop", "other");
        let mut edit_counts = [0; INPUT_COUNT];
        for edited_inputs in steps {
            for index in edited_inputs {
                edit_counts[index] += 1;
            }
            write_inputs(&directory, edit_counts);
            run_warm(&directory, "--data shop --data other");
        }
    }
}
