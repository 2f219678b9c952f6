//! Operations on stored scores without the data: `report --experiment`, `compare`, `export` and `experiment.toml`.

use priolab::results::{CellId, StoredScores};
use priolab::{Data, Design, RunOptions};

use crate::support::*;

const KEYS: &str = "data = 'shop'
subjects = ['shop']
suite_count = 5
metrics = ['napfd', 'recall']
budgets = [30, 60]
versions.count = 2
";

const TECHNIQUES: &str = "[[techniques]]\nkind = 'kp'\nalpha = 0.5\n[[techniques]]\nkind = 'random'\n";

const REPORT: &str = "[[tables]]
name = 'z-values'
title = 'z'
kind = 'z'
contrasts = [{ technique = 'kp', versus = ['random'] }]
";

const SWEEP: &str = "[bands]
draws = 4
suite_count = 2
techniques = ['kp']
[joint]
draws = 5
suite_count = 2
[sweep]
suite_count = 4
keep = 1
technique = { label = 'fit-{number}', kind = 'kp', alpha = [0.1, 0.9] }
[published]
others = 'kp'
[[published.means]]
source = 'Table 1'
techniques = ['kp']
suites = ['whole']
budgets = [30, 60]
rows.shop = [30, 50]
";

fn create_results(tables: &str, options: &str) -> TestDirectory {
    let directory = TestDirectory::with_shop();
    directory.run_experiment(&[KEYS, TECHNIQUES, tables].concat(), options);
    directory
}

#[test]
fn new_report_without_the_data_equals_a_cold_run() {
    for (tables, options) in [("", "--seed 7 --subjects shop --every-session"), (SWEEP, "")] {
        let directory = create_results(tables, options);
        directory.write("x.toml", ["title = 'New'\n", KEYS, TECHNIQUES, tables, REPORT].concat());
        directory.run_ok(&format!("run x.toml --out cold {options}"));
        std::fs::remove_dir_all(directory.path("shop")).unwrap();

        directory.run_ok("report out --experiment x.toml");
        assert!(!directory.read_csv("out/tables/z-values.csv").is_empty());
        assert_same_files(&directory.read_files("out"), &directory.read_files("cold"));
    }
}

#[test]
fn report_can_relabel_and_omit_cells_and_keeps_their_scores() {
    let directory = create_results("", "");
    let original_files = directory.read_files("out");
    let keys = KEYS.replace("[30, 60]", "[60]").replace("'napfd', ", "");
    directory.write(
        "y.toml",
        format!("name = 'pool'\n{keys}[[techniques]]\nlabel = 'R'\nkind = 'random'"),
    );
    directory.run_ok("report out --experiment y.toml");
    directory.run_ok("run y.toml --out cold");
    assert_eq!(directory.read("out/summary.csv"), directory.read("cold/summary.csv"));
    directory.run_ok("compare out cold --check");

    directory.run_ok("report out --experiment x.toml");
    assert_same_files(&directory.read_files("out"), &original_files);
}

#[test]
fn tables_are_computed_again_for_a_new_test_or_after_an_edit_of_their_files() {
    let directory = create_results("", "");
    let keys = KEYS.replace("data =", "title = 'New'\ndata =");
    for (statistics, edits_summary) in [("", false), ("", true), ("statistics.tests = ['z']\n", false)] {
        if edits_summary {
            directory.replace_text("out/summary.csv", "shop", "edited");
        }
        directory.write("x.toml", [&keys, statistics, TECHNIQUES].concat());
        directory.run_ok("report out --experiment x.toml");
        directory.run_ok("run x.toml --out cold --fresh");
        assert_same_files(&directory.read_files("out"), &directory.read_files("cold"));
    }
}

#[test]
fn report_names_a_cell_that_was_not_run_and_changes_nothing() {
    let directory = create_results(SWEEP, "");
    let files = directory.read_files("out");
    let edits = [
        ("alpha = 0.5", "alpha = 0.4"),
        ("[30, 60]", "[30, 45, 60]"),
        ("'recall'", "'apfd'"),
        ("['shop']", "['shop', 'tcas']"),
        ("suite_count = 5", "suite_count = 6"),
        ("data =", "seed = 2\ndata ="),
        ("draws = 4", "draws = 9"),
        ("techniques = ['kp']", "techniques = ['random']"),
        ("keep = 1", "keep = 4"),
    ];
    for (old_text, new_text) in edits {
        directory
            .write("y.toml", directory.read("x.toml"))
            .replace_text("y.toml", old_text, new_text);
        directory.assert_fails("report out --experiment y.toml");
    }
    assert_same_files(&directory.read_files("out"), &files);
}

#[test]
fn report_accepts_what_the_run_omitted() {
    let directory = TestDirectory::with_shop();
    std::fs::remove_file(directory.path("shop/times.csv")).unwrap();
    let keys = KEYS.replace("['shop']", "['shop', 'absent']\nskip_missing = true");
    directory.run_experiment(&[&keys, TECHNIQUES, &format_techniques(&["quickest"])].concat(), "");
    let files = directory.read_files("out");
    directory.run_ok("report out --experiment x.toml");
    assert_same_files(&directory.read_files("out"), &files);
}

#[test]
fn old_formats_say_what_they_cannot_offer() {
    let directory = TestDirectory::with_shop();
    for name in ["format-1", "format-2"] {
        directory.copy_from_repository(&format!("crates/analysis/tests/{name}"), name);
        directory.assert_fails(&format!("report {name} --experiment shop.toml"));
        directory.assert_fails(&format!("export {name}"));
        directory.record_output(&format!("compare {name} {name} --check"));
    }
}

#[test]
fn compare_lists_the_cells_and_inputs_that_differ() {
    let directory = create_results("", "");
    directory.run_ok("run x.toml --out same");
    directory.record_output("compare out same --check");

    directory
        .replace_text("x.toml", "alpha = 0.5", "alpha = 0.5\nties = 'random'")
        .replace_text("x.toml", "kind = 'random'", "kind = 'random'\nlabel = 'R'")
        .run_ok("run x.toml --out other");
    directory.record_output("compare out other");
    assert_eq!(
        directory
            .build_command("compare out other --check")
            .output()
            .unwrap()
            .status
            .code(),
        Some(1)
    );

    directory
        .replace_text("shop/faults.csv", "search,", "browse,")
        .run_ok("run x.toml --out data");
    assert!(directory.run_ok("compare other data").contains("data.shop."));
}

#[test]
fn export_has_the_scores_of_the_summary() {
    let directory = create_results("", "");
    let rows = parse_csv(&directory.run_ok("export out"));
    let columns = ["subject", "suites", "budget", "technique", "metric"];
    for cell in directory.read_csv("out/summary.csv") {
        let scores: Vec<f64> = (rows.iter())
            .filter(|row| {
                columns
                    .iter()
                    .all(|column| row.get_text(column) == cell.get_text(column))
            })
            .map(|row| row.get_number("score"))
            .collect();
        assert_eq!(scores.len() as f64, cell.get_number("n"));
        assert!((scores.iter().sum::<f64>() / scores.len() as f64 - cell.get_number("mean")).abs() < 1e-3);
    }
}

#[test]
fn recorded_experiment_repeats_the_run_with_its_overrides_and_paths() {
    let directory = TestDirectory::with_shop();
    directory.copy_from_repository("scripts", "scripts");
    let command = "[[techniques]]\nkind = 'command'\ncommand = ['python3', 'scripts/kp.py']\n";
    let keys = KEYS.replace("['shop']", "['absent', 'shop']\nseed = 3");
    let options = "--seed 18446744073709551615 --subjects shop --format times=ms";
    directory.run_experiment(&[&keys, TECHNIQUES, command].concat(), options);
    std::fs::remove_file(directory.path("x.toml")).unwrap();

    directory.run_ok("run out/experiment.toml --out again");
    for name in ["summary.csv", "manifest.json", "experiment.toml"] {
        assert_eq!(
            directory.read(format!("again/{name}")),
            directory.read(format!("out/{name}"))
        );
    }
    let header = format!("# Run with priolab {}", env!("CARGO_PKG_VERSION"));
    assert!(directory.read("out/experiment.toml").starts_with(&header));
}

#[test]
fn library_recovers_the_design_the_data_and_a_cell() {
    let directory = create_results("", "--seed 7");
    let path = directory.path("out");
    let design = Design::from_results(&path, &priolab::registry()).unwrap();
    let options = RunOptions {
        data: Data::from_results(&path).unwrap(),
        out: Some(directory.path("again")),
        ..RunOptions::default()
    };
    let cell = &priolab::run(&design, &options, &()).unwrap().unwrap().summary[0];
    assert_eq!(priolab::compare(&path, &directory.path("again")).unwrap().cells, []);

    let id = CellId {
        subject: "shop",
        suites: "whole",
        budget: cell.budget,
        technique: "kp",
        metric: "napfd",
    };
    let scores = StoredScores::open(&path).unwrap().read_cell(id).unwrap();
    assert_eq!((scores.values.len(), scores.per_suite), (10, 2));
    assert!((scores.values.iter().sum::<f64>() / 10.0 - cell.mean).abs() < 1e-3);
}
