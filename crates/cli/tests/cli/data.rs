//! Data directories, and the labelling of synthetic subjects.

use crate::support::*;

fn build_tcas_experiment() -> String {
    "subjects = ['tcas']\nsuites = ['bigcov']\nsuite_count = 5\nmetrics = ['napfd']\n".to_owned()
        + &format_techniques(&["kp"])
}

#[test]
fn built_in_experiment_without_data_labels_synthetic_subjects_in_every_output() {
    let directory = TestDirectory::new();
    let short_experiment = directory
        .run_ok("list --show experiment-ii")
        .replace("suite_count = 1000", "suite_count = 4");
    let stdout = directory
        .write("short.toml", short_experiment)
        .run_ok("run short.toml --subjects tcas,schedule");
    assert!(stdout.contains("Synthetic subjects") && !stdout.contains("Against the published means"));
    let output = "results/local/simulated/short";
    assert!(
        directory
            .read_csv(format!("{output}/summary.csv"))
            .iter()
            .all(|row| row.get_text("subject").starts_with("sim-"))
    );
    let files = directory.read_files(output);
    let is_rendered = |path: &str| path.starts_with("tables") || path.ends_with(".svg") || path.ends_with(".html");
    let rendered_files: Vec<_> = files
        .iter()
        .filter(|(path, _)| is_rendered(path.to_str().unwrap()))
        .collect();
    assert!(rendered_files.len() > 20);
    for (path, bytes) in rendered_files {
        assert!(
            String::from_utf8_lossy(bytes).to_lowercase().contains("synthetic"),
            "{}",
            path.display()
        );
    }
    directory.assert_fails(&format!("publish {output} --to results"));
}

#[test]
fn missing_or_empty_data_directory_is_an_error() {
    let directory = TestDirectory::new();
    directory
        .write("x.toml", build_tcas_experiment())
        .write("empty/notes.md", "");
    directory.assert_fails("run x.toml --data nowhere");
    directory.assert_fails("run x.toml --data empty");
    assert_error(
        &directory
            .build_command("run x.toml")
            .env("SIR_DATA", "nowhere")
            .output()
            .unwrap(),
        &["nowhere"],
    );
    directory.write("data/sir/notes.md", "").assert_fails("run x.toml");
    assert!(!directory.path("results").exists());
}

#[test]
fn data_option_overrides_the_variable_which_overrides_the_default_directory() {
    let directory = TestDirectory::new();
    for path in ["given/first", "variable/second", "data/sir/third"] {
        directory.copy_from_repository("experiments/tutorial/shop", path);
    }
    let run_with_variable = |line| assert_succeeds(directory.build_command(line).env("SIR_DATA", "variable"));
    let match_subject_names = |stdout: String| ["first", "second", "third"].map(|name| stdout.contains(name));
    assert_eq!(
        match_subject_names(run_with_variable("inspect --data given")),
        [true, false, false]
    );
    assert_eq!(match_subject_names(run_with_variable("inspect")), [false, true, false]);
    assert_eq!(match_subject_names(directory.run_ok("inspect")), [false, false, true]);
    assert_eq!(
        match_subject_names(directory.run_ok("inspect --data given --data variable --data ./given/first")),
        [true, true, false]
    );
    directory.copy_from_repository("experiments/tutorial/shop", "variable/first");
    directory.assert_fails("inspect --data given --data variable");
}

#[test]
fn run_reports_omitted_catalogued_subjects() {
    let directory = TestDirectory::with_shop();
    let stdout = directory
        .write("x.toml", build_tcas_experiment().replace("'tcas'", "'tcas', 'shop'"))
        .run_ok("run x.toml --data shop");
    assert!(stdout.contains("tcas is omitted"), "{stdout}");
    assert!(
        directory
            .read_csv("results/local/x/summary.csv")
            .iter()
            .all(|row| row.get_text("subject") == "shop")
    );
    directory.assert_fails("run experiment-i --data shop");
}

#[test]
fn unmeasured_package_falls_back_to_statement_coverage() {
    let directory = TestDirectory::new();
    write_sir_package(&directory, "data/sir/tcas");
    let experiment =
        build_tcas_experiment().replace("suite_count = 5", "coverage = ['branch']") + &format_techniques(&["vc"]);
    assert_eq!(directory.run_experiment(&experiment, "").len(), 2);
    assert!(
        directory
            .read("out/tables/means.md")
            .contains("statement criterion substitutes for branch")
    );
    for (old_text, new_text) in [("branch", "all-uses"), ("napfd", "apfd-ta")] {
        directory
            .write("x.toml", experiment.replace(old_text, new_text))
            .assert_fails("run x.toml");
    }
}

#[test]
fn single_test_with_zero_duration_is_scored_by_every_technique() {
    let directory = TestDirectory::new();
    directory
        .write("one/coverage.csv", "test,a\nonly,1\n")
        .write("one/faults.csv", "test,fault\nonly,f\n");
    directory.write("one/times.csv", "test,time\nonly,0\n");
    let header = "subjects = ['one']\nbudget_of = 'time'\nmetrics = ['napfd', 'apfd-ta', 'apfdc']\n";
    let kinds: Vec<_> = list_kinds()
        .into_iter()
        .filter(|&kind| kind != "kp-functions")
        .collect();
    let summary = directory.run_experiment(&[header, &format_techniques(&kinds)].concat(), "--data one");
    assert_eq!(summary.len(), 3 * kinds.len());
    assert!(summary.iter().all(|row| row.get_number("mean") == 50.0));
}

#[test]
fn built_in_experiments_are_listed_and_match_their_files() {
    let directory = TestDirectory::new();
    let listing = directory.run_ok("list experiments");
    let names: Vec<&str> = listing
        .lines()
        .skip(1)
        .filter_map(|line| line.split_whitespace().next())
        .collect();
    assert!(names.len() >= 7);
    let runs: String = (1..=9)
        .map(|build| format!("{build},a,fail\n{build},b,pass\n"))
        .collect();
    directory.write("ci.csv", format!("build,test,verdict\n{runs}"));
    for name in names {
        let file = std::fs::read_to_string(get_repository_root().join(format!("experiments/{name}.toml"))).unwrap();
        let body = file.split_once("\nprotocol").map_or(&*file, |(_, rest)| rest);
        assert!(directory.run_ok(&format!("list --show {name}")).contains(body));
        // The output directory is validated last, so this error shows that the experiment is valid.
        let data = if name.starts_with("ci") {
            "--data ci.csv --subjects ci"
        } else {
            "--subjects tcas"
        };
        directory
            .write("file", "")
            .assert_fails(&format!("run {name} {data} --out file"));
    }
}
