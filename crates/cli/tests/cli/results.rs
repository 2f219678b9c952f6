//! Guarantees on the results of a run: determinism, independence of techniques, and escaping.

use crate::support::*;

const HEADER: &str = "subjects = ['sim-tcas', 'sim-totinfo']
suites = ['cov']
suite_count = 40
budgets = [30, 60]
ties = 'random'
metrics = ['napfd', 'apfd']
versions.count = 4
";

#[test]
fn output_is_identical_at_any_thread_count() {
    let directory = TestDirectory::new();
    let cases = "[[cases]]\nname = 'by tests'\n[[cases]]\nname = 'by time'\nbudget_of = 'time'\n";
    let statistics = "[statistics]\ncompare = ['random']\n";
    let experiment = [
        &HEADER.replace("40", "6"),
        cases,
        statistics,
        &format_techniques(&list_kinds()),
    ]
    .concat();
    let summary = directory.run_experiment(&experiment, "--threads 1");
    assert_eq!(summary.len(), 2 * 2 * 2 * 2 * list_kinds().len());
    assert!(
        summary
            .iter()
            .all(|row| row.get_number("min") >= 0.0 && row.get_number("max") <= 100.0)
    );
    directory.run_ok("run x.toml --out other --threads 2");
    assert_same_files(&directory.read_files("out"), &directory.read_files("other"));
}

#[test]
fn scores_depend_on_the_seed_and_not_on_other_techniques() {
    let directory = TestDirectory::new();
    let two_techniques = [HEADER, &format_techniques(&["random", "vc"])].concat();
    let original_summary = directory.run_experiment(&two_techniques, "");
    let timed_technique = "[[techniques]]\nkind = 'additional'\nper_time = true\ncoverage = ['all-uses']\n";
    let extended_summary = directory.run_experiment(
        &[
            HEADER,
            timed_technique,
            &format_techniques(&["art", "vc", "optimal", "random"]),
        ]
        .concat(),
        "",
    );
    let reseeded_summary = directory.run_experiment(&two_techniques, "--seed 2");
    for label in ["random", "vc"] {
        assert_eq!(
            select_technique_rows(&original_summary, label),
            select_technique_rows(&extended_summary, label)
        );
        assert_ne!(
            select_technique_rows(&original_summary, label),
            select_technique_rows(&reseeded_summary, label)
        );
    }
}

#[test]
fn report_renders_everything_from_the_results_directory_alone() {
    let directory = TestDirectory::with_shop();
    directory
        .write("again.toml", directory.read("shop.toml"))
        .run_ok("run shop.toml again.toml --out all");
    let expected_files = directory.read_files("all");
    for path in ["shop", "all/shop/tables", "all/again/figures"] {
        std::fs::remove_dir_all(directory.path(path)).unwrap();
    }
    for file in ["shop.toml", "all/index.html", "all/shop/report.html"] {
        std::fs::remove_file(directory.path(file)).unwrap();
    }
    directory.run_ok("report all");
    assert_same_files(&directory.read_files("all"), &expected_files);
    directory.run_ok("publish all/shop all/again --to public");
    assert!(!directory.path("public/shop/observations.parquet").exists());
    let count_files = |extension| {
        directory
            .read_files("public")
            .keys()
            .filter(|path| path.extension().unwrap() == extension)
            .count()
    };
    assert!(
        count_files("pdf") > 1
            && count_files("tex") > 1
            && [count_files("png"), count_files("svg"), count_files("md")] == [0, 2, 0]
    );
    assert!(!directory.read("public/shop/report.html").contains(".md\""));
    assert!(directory.run_ok("report public/shop").contains("additional per second"));
    directory.run_ok("report public");
    assert_eq!(
        directory.read("public/shop/report.html"),
        directory.read("all/shop/report.html")
    );
}

#[test]
fn published_value_decides_the_claim_result() {
    let directory = TestDirectory::with_shop();
    let claim = "[[claims]]\ntext = 'It is reproduced'\nrule = 'reproduced'\ntolerance = 1\n\
        [[published.means]]\nsource = 'Table 1'\ntechniques = ['additional per second']\nsuites = ['whole']\n\
        budgets = [25]\nrows.shop = [83.3]\n";
    let find_claim_line = |stdout: String| {
        stdout
            .lines()
            .find(|line| line.contains("It is reproduced"))
            .unwrap()
            .to_owned()
    };
    directory.write("shop.toml", directory.read("shop.toml") + claim);
    assert!(find_claim_line(directory.run_ok("run shop.toml")).contains("holds"));
    assert!(
        find_claim_line(
            directory
                .replace_text("shop.toml", "83.3", "60")
                .run_ok("run shop.toml")
        )
        .contains("fails")
    );
}

#[test]
fn label_is_escaped_in_csv_html_svg_and_paths() {
    let directory = TestDirectory::with_shop();
    directory
        .replace_text("shop.toml", "additional per second", "=../<b>&_%")
        .run_ok("run shop.toml --out deep/out");
    assert!(directory.read_files("deep").keys().all(|path| path.starts_with("out")));
    assert!(directory.read("deep/out/summary.csv").contains(",'=../<b>&_%,"));
    for file in ["report.html", "figures/boxes-recall.svg"] {
        assert!(
            directory
                .read(format!("deep/out/{file}"))
                .contains("=../&lt;b&gt;&amp;_%"),
            "{file}"
        );
    }
}

#[test]
fn grid_expands_to_one_technique_per_value() {
    let grid = "[[techniques]]\nlabel = 'KP'\nkind = 'kp'\nalpha = [0.1, 0.9]\n\
        [[techniques]]\nlabel = 'alone'\nkind = 'kp'\nalpha = 0.9\n\
        [[techniques]]\nlabel = 'by {coverage}'\nkind = 'total'\ncoverage = [['function'], ['function', 'branch']]\n";
    let summary = TestDirectory::new().run_experiment(&[HEADER, grid].concat(), "");
    assert_eq!(
        select_technique_rows(&summary, "KP-0.9"),
        select_technique_rows(&summary, "alone")
    );
    assert_eq!(select_technique_rows(&summary, "KP-0.1").len(), 8);
    assert_ne!(
        select_technique_rows(&summary, "by function"),
        select_technique_rows(&summary, "by function+branch")
    );
}

#[test]
fn only_requested_statistical_tests_and_those_of_tables_are_stored() {
    let directory = TestDirectory::new();
    let experiment = [
        HEADER,
        "statistics.tests = ['paired', 'friedman']\n",
        &format_techniques(&["kp", "vc"]),
    ]
    .concat();
    directory.run_experiment(&experiment, "");
    let rows = directory.read_csv("out/comparisons.csv");
    let stored_tests: std::collections::BTreeSet<&str> = rows.iter().map(|row| row.get_text("test")).collect();
    assert_eq!(Vec::from_iter(stored_tests), ["friedman", "mean-rank", "paired"]);
    assert!(directory.path("out/tables/pairs-napfd.md").exists());
    let table = "[[tables]]\nname = 'zs'\ntitle = 'z'\nkind = 'z'\ncontrasts = [{ technique = 'vc', versus = ['kp'] }]";
    directory
        .write("x.toml", experiment + table)
        .run_ok("run x.toml --out out");
    assert!(
        directory
            .read_csv("out/comparisons.csv")
            .iter()
            .any(|row| row.get_text("test") == "z")
    );
}

#[test]
fn closed_standard_output_is_not_an_error() {
    let directory = TestDirectory::with_shop();
    for arguments in [
        "list",
        "inspect shop",
        "run shop.toml",
        "order --technique kp --history history.csv",
    ] {
        let (reader, writer) = std::io::pipe().unwrap();
        drop(reader);
        assert_succeeds(directory.build_command(arguments).stdout(writer));
    }
}
