//! `priolab merge` combines the shards of a run into the results of a single run.

use crate::support::*;

const EXPERIMENT: &str = "data = 'shop'
subjects = ['shop', 'sim-tcas']
suite_count = 9
budgets = [20, 40]
metrics = ['napfd', 'apsc']
versions.count = 3
[bands]
draws = 5
suite_count = 3
techniques = ['vc']
[[techniques]]
kind = 'vc'
[[techniques]]
kind = 'ilp-total'
[[techniques]]
kind = 'command'
command = ['python3', 'scripts/kp.py']
";

const SWEEP: &str = "[sweep]
suite_count = 4
keep = 2
technique = { label = 'fit-{number}', kind = 'vc', eq8 = ['example', 'printed'], scale = [1, 100] }
[published]
others = 'vc'
[[published.means]]
source = 'Table 1'
techniques = ['vc']
suites = ['whole']
budgets = [20, 40]
rows.shop = [30, 50]
";

fn run_shards(experiment: &str, shard_count: usize) -> TestDirectory {
    let directory = TestDirectory::with_shop();
    directory.copy_from_repository("scripts", "scripts");
    directory
        .write("x.toml", experiment)
        .run_ok("run x.toml --out whole --every-session");
    for shard_number in 1..=shard_count {
        directory.run_ok(&format!(
            "run x.toml --shard {shard_number}/{shard_count} --out s{shard_number} --every-session --threads {shard_number}"
        ));
    }
    directory
}

#[test]
fn merged_shards_equal_a_single_run_without_the_data() {
    let directory = run_shards(EXPERIMENT, 3);
    assert!(
        ["s1", "s2", "s3"]
            .iter()
            .all(|shard| directory.read_files(shard).len() > 5)
    );
    std::fs::remove_dir_all(directory.path("shop")).unwrap();
    directory.run_ok("merge s3 s1 s2 --out merged");
    assert_same_files(&directory.read_files("merged"), &directory.read_files("whole"));
}

#[test]
fn merged_sweep_reruns_its_best_variants_on_the_same_data() {
    let directory = run_shards(&[EXPERIMENT, SWEEP].concat(), 2);
    directory.run_ok("merge s1 s2 --out merged");
    assert!(directory.read("merged/summary.csv").contains("fit-"));
    assert_same_files(&directory.read_files("merged"), &directory.read_files("whole"));
    directory
        .replace_text("shop/faults.csv", "search,", "browse,")
        .assert_fails("merge s1 s2 --out again");
}

#[test]
fn merge_requires_empty_shards_too() {
    let directory = run_shards(
        "data = 'shop'\nsubjects = ['shop']\nmetrics = ['napfd']\n[[techniques]]\nkind = 'kp'",
        2,
    );
    directory.assert_fails("merge s1 --out merged");
    directory.run_ok("merge s1 s2 --out merged");
    assert_same_files(&directory.read_files("merged"), &directory.read_files("whole"));
    directory.assert_fails("run x.toml --shard 1/2 --out merged");
}

#[test]
fn missing_duplicate_mismatched_and_corrupt_shards_are_rejected() {
    let directory = run_shards(EXPERIMENT, 2);
    directory.run_ok("run x.toml --shard 2/2 --out seed --every-session --seed 2");
    directory.run_ok("run x.toml --shard 2/3 --out third --every-session");
    directory
        .replace_text("scripts/kp.py", "import", "import ")
        .run_ok("run x.toml --shard 2/2 --out script --every-session");
    directory.assert_fails("merge s2 --out out");
    directory.assert_fails("merge s1 s2 s1 --out out");
    directory.assert_fails("merge s1 seed --out out");
    directory.assert_fails("merge s1 script --out out");
    directory.assert_fails("merge s1 third --out out");
    directory.assert_fails("merge s1 whole --out out");
    directory.assert_fails("run x.toml --shard 2/2 --out s1");
    directory.assert_fails("run x.toml --shard 0/2");
    directory.write(
        "s1/parts/0-0.scores",
        directory.read_files("seed/parts").into_values().next().unwrap(),
    );
    directory.assert_fails("merge s1 s2 --out out");
    assert!(!directory.path("out").exists());
}

#[test]
fn format_option_is_recorded_and_used_by_merge() {
    let (directory, format) = (
        TestDirectory::with_shop(),
        "--format ids,times=ms,builds=by-name,ones=passed,names=exact",
    );
    directory.copy_from_repository("scripts", "scripts");
    directory
        .write("x.toml", [EXPERIMENT, SWEEP].concat())
        .run_ok(&format!("run x.toml {format} --out whole"));
    assert!(
        directory
            .read("whole/experiment.toml")
            .contains(format.trim_prefix("--format "))
    );
    directory.run_ok(&format!("run x.toml {format} --shard 1/1 --out shard"));
    directory.run_ok("merge shard --out merged");
    assert_same_files(&directory.read_files("merged"), &directory.read_files("whole"));
}
