//! The selection, layout and values of tables and figures.

use priolab_model::Note;
use priolab_results::{Group, ScreeningRow, SolverRecord};

use crate::fixtures::{RenderedFiles, TestExperiment, to_budget, to_strings};

const PUBLISHED_SPEC: &str = "
[[readings]]
name = 'other'
labels = { X = 'X-fit' }

[[published.means]]
source = 'Table 1'
techniques = ['X', 'Y']
suites = ['plan']
budgets = [5, 30]
rows = { a = [11.11, 22.22, 33.33, 44.44] }
";

fn get_mean_by_label(_: &Group, technique: &str) -> f64 {
    match technique {
        "X" => 20.0,
        "Y" => 30.0,
        _ => 25.0,
    }
}

#[test]
fn default_report_has_means_boxplots_and_statistics() {
    let rendered = RenderedFiles::from_results(
        &TestExperiment::new(&["a", "b"], &[5.0, 30.0], &["X", "Y"], "").run(get_mean_by_label),
    );
    assert_eq!(
        rendered.read_table("means")[..2],
        [["Subject", "Technique", "5%", "30%"], ["a", "X", "20.00", "20.00"]]
    );
    assert_eq!(rendered.read_column("pairs-score", "Difference mean"), ["-10.00"; 4]);
    assert_eq!(rendered.read_column("effects-score", "Groups loss"), ["4"]);
    assert_eq!(rendered.read_table("ranks-score")[1..], [["Y", "1.00"], ["X", "2.00"]]);
    for path in [
        "figures/boxes.png",
        "figures/ranks-score.svg",
        "tables/anova.tex",
        "tables/means.md",
    ] {
        assert!(rendered.paths().contains(&path), "{path}");
    }
}

#[test]
fn each_mean_is_compared_with_its_published_counterpart() {
    let rendered = RenderedFiles::from_results(
        &TestExperiment::new(&["a"], &[5.0, 30.0], &["X", "Y", "X-fit", "Z"], PUBLISHED_SPEC).run(get_mean_by_label),
    );
    assert_eq!(
        rendered.read_column("means", "30% paper"),
        ["22.22", "44.44", "22.22", ""]
    );
    assert_eq!(rendered.read_column("means", "5% diff"), ["8.89", "-3.33", "13.89", ""]);
    assert_eq!(
        rendered.read_column("closeness", "All inputs error"),
        ["5.6", "8.9", "8.3"]
    );
    assert_eq!(
        rendered.read_column("means", "Notes"),
        ["", "", "Inferred by fitting to published values: X-fit.", ""]
    );
}

#[test]
fn reversed_pair_has_negated_difference() {
    let table = "[[tables]]\nname = 't'\ntitle = 'T'\nkind = 'pairs'\n\
        contrasts = [{ technique = 'X', versus = ['Y'] }, { technique = 'Y', versus = ['X'] }]";
    let rendered =
        RenderedFiles::from_results(&TestExperiment::new(&["a"], &[5.0], &["X", "Y"], table).run(get_mean_by_label));
    assert_eq!(rendered.read_column("t", "A12"), ["0.00", "1.00"]);
    assert_eq!(
        rendered.read_column("t", "Difference CI low")[0],
        format!("-{}", rendered.read_column("t", "Difference CI high")[1])
    );
}

#[test]
fn synthetic_subject_is_labelled_in_every_format() {
    let mut results =
        TestExperiment::new(&["a", "sim-b"], &[5.0, 30.0], &["X", "Y"], PUBLISHED_SPEC).run(get_mean_by_label);
    results.manifest.subjects[0].provenance.simulated = true;
    for (path, text) in RenderedFiles::from_results(&results).read_texts(&[".md", ".csv", ".tex", ".svg", ".html"]) {
        assert!(
            text.contains(if path.ends_with(".svg") {
                "Synthetic data"
            } else {
                "Synthetic subjects"
            }) && !text.contains("22.22"),
            "{path}"
        );
    }
    assert!(priolab_report::render_terminal_summary(&results).contains("Synthetic subjects"));
}

#[test]
fn only_cells_with_generated_suites_are_marked() {
    let mut experiment = TestExperiment::new(&["a", "b"], &[5.0], &["X"], "");
    experiment.names.suites = to_strings(&["real", "made"]);
    let mut results = experiment.run(get_mean_by_label);
    results.manifest.subjects[1]
        .provenance
        .notes
        .push(Note::GeneratedPlan { plan: "made".into() });
    let rendered = RenderedFiles::from_results(&results);
    assert!(
        rendered
            .read_text("tables/means.md")
            .contains("| a | X | 20.00 | 20.00 |\n| b | X | 20.00 | 20.00† |")
    );
    assert!(
        rendered
            .read_text("figures/boxes.tex")
            .contains("Generated made suites: b.")
    );
}

#[test]
fn suites_share_column_only_if_no_subject_has_both() {
    let mut experiment = TestExperiment::new(
        &["a", "b"],
        &[5.0],
        &["X"],
        "suite_names = { one = 'Both', two = 'Both' }",
    );
    experiment.names.suites = to_strings(&["one", "two"]);
    assert_eq!(
        RenderedFiles::from_results(&experiment.run(get_mean_by_label)).read_table("means")[0],
        ["Subject", "Technique", "one", "two"]
    );
    let disjoint_results = experiment.run(|group, _| {
        if (group.subject == "a") == (group.suites == "one") {
            1.0
        } else {
            f64::NAN
        }
    });
    assert_eq!(
        RenderedFiles::from_results(&disjoint_results).read_table("means")[1..],
        [["a", "1.00"], ["b", "1.00"]]
    );
}

#[test]
fn upper_bound_and_incomplete_technique_have_no_rank() {
    let table = "[[tables]]\nname = 't'\ntitle = 'T'\nkind = 'ranking'\nversus = 'X'";
    let results =
        TestExperiment::new(&["a", "b"], &[5.0], &["X", "Y", "partial", "optimal"], table).run(|group, label| {
            match label {
                "partial" if group.subject == "b" => f64::NAN,
                "partial" | "optimal" => 90.0,
                _ => get_mean_by_label(group, label),
            }
        });
    let rendered = RenderedFiles::from_results(&results);
    assert_eq!(rendered.read_column("t", "Technique"), ["optimal", "Y", "X", "partial"]);
    assert_eq!(rendered.read_column("t", "Rank"), ["", "1", "2", ""]);
    assert_eq!(rendered.read_column("t", "Against X mean"), ["", "10.00", "", "70.00"]);
}

#[test]
fn ranking_across_suites_ranks_each_case_separately() {
    let table = "[[tables]]\nname = 't'\ntitle = 'T'\nkind = 'ranking'\nacross = 'suites'";
    let mut experiment = TestExperiment::new(&["a"], &[5.0], &["X", "Y"], table);
    experiment.names.suites = to_strings(&["one", "two"]);
    let results = experiment.run(|group, label| {
        if group.suites == "two" && label == "X" {
            50.0
        } else {
            get_mean_by_label(group, label)
        }
    });
    assert_eq!(
        RenderedFiles::from_results(&results).read_table("t")[1..],
        [["X", "20.0", "2", "50.0", "1"], ["Y", "30.0", "1", "30.0", "2"]]
    );
    assert!(
        priolab_report::render_terminal_summary(&results)
            .contains("First place in 2 cases: Y in \"one\"; X in \"two\".")
    );
}

#[test]
fn sweep_ranks_variants_and_reports_explained_variance() {
    let mut results = TestExperiment::new(
        &["a"],
        &[5.0, 30.0],
        &["r1"],
        &format!("published.others = 'X'\n{PUBLISHED_SPEC}"),
    )
    .run(get_mean_by_label);
    let create_variant = |technique: &str, error, scale: &str, ties: &str| ScreeningRow {
        technique: technique.into(),
        metric: "score".into(),
        error,
        log_likelihood: None,
        rerun: technique == "r1",
        choices: vec![("ties".into(), ties.into()), ("scale".into(), scale.into())],
    };
    results.screening = vec![
        create_variant("r0", 4.0, "1", "q"),
        create_variant("r1", 2.0, "1", "p"),
        create_variant("r2", 8.0, "9", "p"),
        create_variant("r3", 10.0, "9", "q"),
    ];
    let rendered = RenderedFiles::from_results(&results);
    assert_eq!(
        rendered.read_table("closest-readings")[1][..5],
        ["1. r1", "2.00", "8.34", "p", "1"]
    );
    assert_eq!(
        rendered.read_column("choices", "Parameter"),
        ["scale", "scale", "ties", "ties"]
    );
    assert_eq!(
        rendered.read_column("choices", "Variance explained (%)"),
        ["90.0", "", "10.0", ""]
    );
}

#[test]
fn sweep_variant_is_compared_in_its_own_metric() {
    let mut experiment = TestExperiment::new(
        &["a"],
        &[5.0],
        &["r1"],
        &format!("published.others = 'X'\n{PUBLISHED_SPEC}"),
    );
    experiment.names.metrics = to_strings(&["score", "other"]);
    let mut results = experiment.run(get_mean_by_label);
    for cell in results.summary.iter_mut().filter(|cell| cell.metric == "other") {
        cell.mean = 12.11;
    }
    results.screening = vec![ScreeningRow {
        technique: "r1".into(),
        metric: "other".into(),
        error: 0.9,
        log_likelihood: None,
        rerun: true,
        choices: Vec::new(),
    }];
    assert_eq!(
        RenderedFiles::from_results(&results).read_table("closest-readings")[1],
        ["1. r1", "0.90", "1.00", "other"]
    );
}

#[test]
fn proven_percentage_is_rounded_down() {
    let mut results = TestExperiment::new(&["a"], &[5.0], &["X"], "").run(get_mean_by_label);
    results.manifest.solver_records = vec![SolverRecord {
        subject: "a".into(),
        suites: "plan".into(),
        budget: to_budget(5.0),
        technique: "X".into(),
        instances: 5000,
        proven: 4999,
        largest_gap: 0.002,
    }];
    assert_eq!(
        RenderedFiles::from_results(&results).read_table("proofs")[1][3..],
        ["5000", "4999", "99.9", "0.200"]
    );
}

#[test]
fn technique_color_is_the_same_in_every_figure() {
    let figure = "[[figures]]\nname = 'f'\ntitle = 'F'\nkind = 'boxes'\ncells.techniques = ['Y']";
    let rendered = RenderedFiles::from_results(
        &TestExperiment::new(&["a", "b"], &[5.0], &["X", "Y"], figure).run(get_mean_by_label),
    );
    let figure_without_x = rendered.read_text("figures/f.svg");
    let figure_with_both = rendered.read_text("figures/ranks-score.svg");
    assert!(figure_without_x.contains("#E69F00") && !figure_without_x.contains("#0072B2"));
    assert!(figure_with_both.contains("#E69F00") && figure_with_both.contains("#0072B2"));
}

#[test]
fn figure_with_many_subjects_is_paginated() {
    let subjects: Vec<String> = (0..25).map(|number| format!("s{number}")).collect();
    let subjects: Vec<&str> = subjects.iter().map(String::as_str).collect();
    let rendered =
        RenderedFiles::from_results(&TestExperiment::new(&subjects, &[5.0], &["X"], "").run(get_mean_by_label));
    assert!(rendered.read_text("figures/boxes-3.svg").contains("s24"));
}

#[test]
fn run_without_scores_renders_only_html_page() {
    let results = TestExperiment::new(&["a"], &[5.0], &["X"], PUBLISHED_SPEC).run(|_, _| f64::NAN);
    assert_eq!(RenderedFiles::from_results(&results).paths(), ["report.html"]);
    assert!(priolab_report::render_terminal_summary(&results).contains("No cell has a score"));
}

#[test]
fn subject_unit_weights_subjects_equally_and_reports_worst_loss() {
    let report_toml = "
        tables = [
          { name = 'all', title = 'All', kind = 'ranking', versus = 'Y', cells.unit = 'subject' },
          { name = 'leads', title = 'Leads', kind = 'leads', technique = 'X' },
        ]
        answer = [{ question = 'Q', text = '{lead X}; {worst X}.', cells.unit = 'subject' }]";
    let get_mean = |group: &Group, label: &str| match (group.subject.as_str(), label) {
        ("a", _) if group.budget == to_budget(30.0) => f64::NAN,
        (_, "optimal") => 90.0,
        ("a", "X") => 20.0,
        ("a", "Z") => 27.0,
        (_, "X") => 40.0,
        (_, "Y") => 24.0,
        _ => 10.0,
    };
    let results =
        TestExperiment::new(&["a", "b"], &[5.0, 30.0], &["X", "Y", "Z", "optimal"], report_toml).run(get_mean);
    let rendered = RenderedFiles::from_results(&results);
    assert_eq!(
        rendered.read_column("all", "score mean"),
        ["90.00", "30.00", "24.00", "18.50"]
    );
    assert_eq!(rendered.read_column("all", "Subjects loss"), ["", "1", "", "1"]);
    assert_eq!(rendered.read_column("leads", "Best baseline"), ["Z", "Y"]);
    // The differences from Y are −4 and 16, so the margin is t(0.975, df = 1) = 12.706 times the standard error, 10.
    let answer = "6.0 points above Y (95% CI -121.1 to +133.1); ahead of all others in 1 of 2, and at worst 7.0 points below Z (a, plan).";
    let markdown = priolab_report::render_markdown_summary(&[("study".to_owned(), results)], "");
    assert!(markdown.replace('−', "-").contains(answer), "{markdown}");
}
