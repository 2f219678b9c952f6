//! A killed run resumes from its checkpoints, unless an input of its scores has changed.

use crate::support::*;

const EXPERIMENT: &str = "data = 'shop'
subjects = ['shop']
suite_count = 12
metrics = ['napfd']
budgets = [50]
versions.count = 2
[[techniques]]
kind = 'random'
[[techniques]]
kind = 'command'
command = ['sh', 'mine.sh']
revision = '1'
";

/// Logs each suite, and kills priolab at the eighth while the file `kill` exists.
const PROGRAM: &str = r#". ./order.sh
while read -r line; do
  case $line in
    *'"suite"'*) echo >> log; if [ -e kill ] && [ "$(wc -l < log)" -eq 8 ]; then kill -9 $PPID; exit; fi ;;
    *'"session"'*) echo "$order" ;;
  esac
done
"#;

const ORDER: &str = "order=[0,1,2,3,4,5,6,7,8,9]";

fn run_until_killed() -> TestDirectory {
    run_until_killed_with(&[("x.toml", EXPERIMENT), ("mine.sh", PROGRAM), ("order.sh", ORDER)])
}

fn run_until_killed_with(files: &[(&str, &str)]) -> TestDirectory {
    let directory = TestDirectory::with_shop();
    for (name, text) in files {
        directory.write(name, text);
    }
    assert_eq!(
        directory
            .write("kill", "")
            .build_command("run x.toml --out out --threads 1")
            .status()
            .unwrap()
            .code(),
        None
    );
    std::fs::remove_file(directory.path("kill")).unwrap();
    directory
}

/// Returns the number of suites that a rerun replays, and asserts that its results equal those of a fresh run.
fn count_replayed_suites(directory: &TestDirectory, options: &str) -> usize {
    directory
        .write("log", "")
        .run_ok(&format!("run x.toml --out out {options}"));
    let suite_count = directory.read("log").lines().count();
    directory.run_ok(&format!("run x.toml --out fresh {options}"));
    assert_same_files(&directory.read_files("out"), &directory.read_files("fresh"));
    suite_count
}

#[test]
fn rerun_replays_only_unfinished_suites() {
    assert_eq!(count_replayed_suites(&run_until_killed(), ""), 12 - 7);
}

#[test]
fn truncated_checkpoint_is_replayed() {
    let directory = run_until_killed();
    let checkpoints = directory
        .read_files("out")
        .into_iter()
        .filter(|(path, _)| path.extension().is_some_and(|extension| extension == "scores"));
    for (path, bytes) in checkpoints {
        directory.write(directory.path("out").join(path), &bytes[..bytes.len() / 2]);
    }
    assert_eq!(count_replayed_suites(&directory, ""), 12);
}

#[test]
fn changed_data_experiment_seed_or_script_invalidates_checkpoints() {
    let changes = [
        ("shop/faults.csv", "search,", "browse,"),
        ("x.toml", "[50]", "[60]"),
        ("mine.sh", "echo \"$order\"", "echo '[9,8,7,6,5,4,3,2,1,0]'"),
        ("x.toml", "revision = '1'", "revision = '2'"),
    ];
    for (file, old_text, new_text) in changes {
        assert_eq!(
            count_replayed_suites(run_until_killed().replace_text(file, old_text, new_text), ""),
            12,
            "{file}"
        );
    }
    assert_eq!(count_replayed_suites(&run_until_killed(), "--seed 2"), 12);
}

#[test]
fn command_without_a_revision_does_not_resume() {
    let experiment = EXPERIMENT.replace("revision = '1'", "");
    let directory = run_until_killed_with(&[("x.toml", &experiment), ("mine.sh", PROGRAM), ("order.sh", ORDER)]);
    assert_eq!(
        count_replayed_suites(directory.replace_text("order.sh", "0,1", "1,0"), ""),
        12
    );
}

#[test]
fn checkpoints_survive_an_added_technique_but_not_fresh() {
    let directory = run_until_killed();
    directory.replace_text("x.toml", "'random'", "'random'\n[[techniques]]\nkind = 'kp'");
    assert_eq!(count_replayed_suites(&directory, ""), 12 - 7);
    assert_eq!(count_replayed_suites(&run_until_killed(), "--fresh"), 12);
}

#[test]
fn slow_technique_is_partitioned_across_shards() {
    let directory = TestDirectory::with_shop();
    directory.write(
        "x.toml",
        EXPERIMENT.split("[[").next().unwrap().to_owned() + &format_techniques(&["genetic"]),
    );
    directory.run_ok("run x.toml --shard 2/2 --out second");
    assert_eq!(
        directory
            .read_files("second/parts")
            .keys()
            .filter(|path| path.extension().unwrap() == "scores")
            .count(),
        6
    );
}

#[test]
fn merge_rejects_a_program_only_if_it_behaves_differently() {
    let directory = TestDirectory::with_shop();
    let program = format!(
        "# prints results\n{}",
        PROGRAM.replace("./order.sh", &directory.path("m/order.sh").to_string_lossy())
    );
    directory.write("m/order.sh", ORDER).write("z/results/plot.sh", "");
    for (number, path) in [(1, "a"), (2, "z")] {
        directory
            .write(format!("{path}/x.toml"), EXPERIMENT)
            .write(format!("{path}/mine.sh"), &program);
        directory.run_ok(&format!(
            "run {path}/x.toml --data shop --shard {number}/2 --out s{number}"
        ));
    }
    directory.run_ok("merge s1 s2 --out out");
    directory
        .write("m/order.sh", "order=[9,8,7,6,5,4,3,2,1,0]")
        .run_ok("run z/x.toml --data shop --shard 2/2 --out s2 --fresh");
    directory.assert_fails("merge s1 s2 --out out");
}
