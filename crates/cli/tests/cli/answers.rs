//! Answer templates, per-suite simulated times, and the statistics of CI histories.

use crate::support::*;

/// Formats a history in which `seldom` fails in every tenth build and `often` in the others. Eight tests never fail.
fn format_history(build_count: usize) -> String {
    let mut text = "build,test,verdict,duration\n".to_owned();
    for build in 1..=build_count {
        for test in 0..8 {
            text += &format!("{build},t{test},pass,1\n");
        }
        let [seldom_verdict, often_verdict] = if build.is_multiple_of(10) {
            ["fail", "pass"]
        } else {
            ["pass", "fail"]
        };
        text += &format!("{build},seldom,{seldom_verdict},1\n{build},often,{often_verdict},1\n");
    }
    text
}

const HISTORY_EXPERIMENT: &str = "data = 'data'\nsubjects = ['a', 'b', 'c', 'd', 'e', 'f']\nmetrics = ['apfd']\n\
    [[techniques]]\nlabel = 'recent'\nkind = 'recently-failed'\n[[techniques]]\nkind = 'random'\n";

fn create_histories() -> TestDirectory {
    let directory = TestDirectory::new();
    for (subject, build_count) in ["a", "b", "c", "d", "e", "f"].into_iter().zip(100..) {
        directory.write(format!("data/{subject}.csv"), format_history(build_count));
    }
    directory
}

#[test]
fn history_report_has_blocks_ranks_and_a_plot_and_renders_without_data() {
    let directory = create_histories();
    directory
        .write("x.toml", HISTORY_EXPERIMENT)
        .run_ok("run x.toml --out out");
    let blocks = directory.read_csv("out/blocks.csv");
    let recent_blocks: Vec<_> = blocks
        .iter()
        .filter(|row| row.get_text("subject") == "a" && row.get_text("technique") == "recent")
        .collect();
    assert_eq!(
        (
            recent_blocks.len(),
            recent_blocks[0].get_text("first"),
            recent_blocks[9].get_text("last")
        ),
        (10, "1", "100")
    );
    let comparisons = directory.read_csv("out/comparisons.csv");
    let find_comparison = |test| comparisons.iter().find(|row| row.get_text("test") == test).unwrap();
    assert_eq!(
        [
            find_comparison("paired").get_text("n"),
            find_comparison("paired-subjects").get_text("n")
        ],
        ["10", "6"]
    );
    assert!(directory.read("out/tables/medians.csv").contains("a,recent,100,95.0,"));
    let expected_files = directory.read_files("out");
    std::fs::remove_dir_all(directory.path("data")).unwrap();
    directory.run_ok("report out");
    assert_same_files(&directory.read_files("out"), &expected_files);
    assert!(directory.read("out/figures/builds.svg").contains("Build"));
}

#[test]
fn answer_template_expands_claim_results_counts_and_controls() {
    let report_spec = r#"
        [[claims]]
        name = 'across'
        text = 'It beats a random order'
        rule = 'beats-across-subjects'
        contrasts = [{ technique = 'recent', versus = ['random'] }]
        confidence = 95
        [[claims]]
        name = 'ranks'
        text = 'A random order ranks as high'
        source = 'Section 1'
        rule = 'ranks-no-lower'
        contrasts = [{ technique = 'random', versus = ['recent'] }]
        needs = 50
        [[claims]]
        name = 'medians'
        text = 'The medians are reproduced'
        rule = 'medians-reproduced'
        tolerance = 3
        cells.techniques = ['recent']
        [[claims]]
        name = 'same'
        text = 'The ranks are reproduced'
        rule = 'ranks-reproduced'
        [[answer]]
        question = 'Well?'
        text = 'Better? {answer across} ({checks across}). Level? {answer ranks} ({checks ranks}). Medians: {checks medians}. Ranks: {passed same}. Published: {published ranks}. Best: {leaders apfd}.'
        [[answer]]
        question = 'Well?'
        text = 'The error is {error recent}.'
        [[published.medians]]
        source = 'Table 1'
        suites = ['whole']
        rows = { a = { recent = [94, 0, 1], random = [50, 0, 2] }, b = { recent = [90, 0, 2], random = [50, 0, 1] } }
    "#;
    let directory = create_histories();
    let stdout = directory
        .write("x.toml", [HISTORY_EXPERIMENT, report_spec].concat())
        .run_words("run x.toml --out out");
    let expected = "Well? - Better? Yes (1 of 1; needs 1). Level? No (0 of 6; needs 3). \
        Medians: 1 of 2; needs 2; a random order gets 0. Ranks: 2 of 4. Published: 1 of 2. Best: recent (";
    assert!(stdout.contains(expected) && !stdout.contains("The error"), "{stdout}");
    assert!(
        directory
            .read("out/tables/closeness.csv")
            .contains("recent,recent,2,3.0,3.0,5.0")
    );
    directory
        .replace_text("x.toml", "{checks ranks}", "{checks rank}")
        .assert_fails("run x.toml");
    directory
        .replace_text("x.toml", "{checks rank}", "{count ranks}")
        .assert_fails("run x.toml");
}

#[test]
fn ci_experiment_recommends_nothing_for_fail_fast_builds() {
    let mut history = "build,test,failed\n".to_owned();
    for build in 0..200 {
        // Every other build stops at its first failure, after 3 to 7 of the 10 tests.
        let build_fails = build % 2 == 1;
        let test_count = if build_fails { 3 + build % 5 } else { 10 };
        for test in 1..=test_count {
            history += &format!("{build},t{test:02},{}\n", u8::from(build_fails && test == test_count));
        }
    }
    let directory = TestDirectory::new();
    directory.write("ci.csv", history);
    let stdout = directory.run_words("run ci --data ci.csv --out out");
    assert!(
        stdout.contains("no pick is safe") && !stdout.contains("with a budget of"),
        "{stdout}"
    );
    assert!(directory.read("out/report.html").contains("Scores are optimistic"));
}

#[test]
fn ci_experiment_recommends_the_smallest_budget_within_the_miss_rate() {
    let directory = TestDirectory::new();
    directory
        .write("long.csv", format_history(400))
        .write("short.csv", format_history(12));
    let stdout = directory.run_ok("run ci --data long.csv --out out");
    assert!(stdout.lines().all(|line| line.chars().count() <= 100), "{stdout}");
    // One of the 10 tests detects 90% of the failing builds, and two tests detect 100%.
    let report_text = directory.run_words("report out");
    assert!(
        report_text.contains(
            "with a budget of 25% of the time (`--budget-of time`): time saved 80.0%, failing builds missed 0.0%"
        ),
        "{report_text}"
    );
    assert!(
        report_text.contains(
            "with a budget of 10% of the time (`--budget-of time`): time saved 90.0%, failing builds missed 10.0%"
        ),
        "{report_text}"
    );
    assert!(
        report_text.contains("By the mean seconds to the first failure: "),
        "{report_text}"
    );
    assert!(
        directory
            .run_words("run ci --data short.csv --out short")
            .contains("On short it is too early to tell")
    );
    directory.assert_fails("run ci");
}

#[test]
fn ci_study_without_data_names_the_fetch_command() {
    TestDirectory::new().assert_fails("run ci-study");
}

#[test]
#[ignore = "requires PUBLIC_DATA"]
fn requires_public_ci_study_reproduces_the_published_medians() {
    let directory = TestDirectory::new();
    let mut command =
        directory.build_command("run ci-study --subjects TCT_loomio@loomio,TCT_nutzam@nutz --out out --data");
    assert_succeeds(command.arg(get_data_directory("PUBLIC_DATA").join("ling")));
    let verdicts = directory.read("out/tables/verdicts.csv");
    assert!(
        verdicts.contains("holds (14 of 14; needs 14; a random order gets 0)"),
        "{verdicts}"
    );
}

#[test]
fn main_table_of_experiment_ii_fits_100_columns() {
    let directory = TestDirectory::new();
    let experiment = directory
        .run_ok("list --show experiment-ii")
        .replace("suite_count = 1000", "suite_count = 5");
    let stdout = directory
        .write("x.toml", experiment)
        .run_ok("run x.toml --subjects printtokens2 --out out");
    assert!(stdout.lines().all(|line| line.chars().count() <= 100), "{stdout}");
    assert!(
        stdout.lines().any(|line| line.contains(" 5%") && line.contains("30%")),
        "{stdout}"
    );
    assert!(stdout.contains("A random order beats KP") && !stdout.contains("varies less"));
}

#[test]
fn per_suite_simulated_times_vary_between_repetitions() {
    let compute_sd = |pick: &str| {
        let header =
            "data = 'shop'\nsubjects = ['shop']\nsuite_count = 8\nprotocol = 'one-order'\nmetrics = ['apfdc']\n";
        let experiment = format!(
            "{header}time_spread = [1.0]\ntime_pick = '{pick}'\n{}",
            format_techniques(&["total"])
        );
        TestDirectory::with_shop().run_experiment(&experiment, "")[0].get_number("sd")
    };
    assert!(compute_sd("once") == 0.0 && compute_sd("per-suite") > 1.0);
}
