//! The front page: the main table, the findings, their forest plot, and the exclusions of each table and figure.

use priolab_analysis::Results;
use priolab_model::Note;
use priolab_results::Group;

use crate::built_in_experiments::create_published_results;
use crate::fixtures::{RenderedFiles, TestExperiment};

fn create_paper_results() -> Vec<(String, Results)> {
    ["experiment-i", "experiment-ii", "experiment-iii", "experiment-iv"]
        .map(|name| (name.to_owned(), create_published_results(name)))
        .into()
}

fn get_mean_by_label(_: &Group, technique: &str) -> f64 {
    match technique {
        "X" => 20.0,
        "Y" => 30.0,
        _ => 25.0,
    }
}

#[test]
fn markdown_summary_has_table_7_then_one_row_per_claim_then_forest_plot() {
    let experiments = create_paper_results();
    let markdown = priolab_report::render_markdown_summary(&experiments, "results/");
    assert!(markdown.starts_with("### Table 7."), "{markdown}");
    assert!(markdown.contains("| VC | published | 56.8 |"));
    assert!(markdown.ends_with("](results/index-findings.svg)\n"));

    // Experiments II and III have 33 and 22 comparisons, of which they share 7.
    let rows: Vec<&str> = markdown.lines().filter(|line| line.contains("VC beats CC")).collect();
    assert_eq!(rows.len(), 1);
    assert!(rows[0].contains(" of 48 comparisons"), "{}", rows[0]);

    let index_files = RenderedFiles(priolab_report::render_index(&experiments).unwrap());
    assert!(index_files.read_text("index-findings.svg").contains("VC beats CC"));
}

#[test]
fn index_links_to_every_numbered_table_and_figure_and_each_link_has_target() {
    let experiments = create_paper_results();
    let index_files = RenderedFiles(priolab_report::render_index(&experiments).unwrap());
    let index = index_files.read_text("index.html");
    let tables = (3..=15).map(|number| format!("#table-table-{number:02}\""));
    for fragment in tables.chain((2..=5).map(|number| format!("#figure-figure-{number}\""))) {
        assert!(index.contains(&fragment), "{fragment}");
    }

    for (name, results) in &experiments {
        let rendered = RenderedFiles::from_results(results);
        let page = rendered.read_text("report.html");
        for link in index.split(&format!("href=\"{name}/report.html#")).skip(1) {
            let (target, _) = link.split_once('"').unwrap();
            assert_eq!(page.matches(&format!("id=\"{target}\"")).count(), 1, "{name} {target}");
        }
        let figure_texts = rendered.read_texts(&[".svg"]);
        let (_, boxplots) = figure_texts.iter().find(|(path, _)| path.contains("/figure-")).unwrap();
        assert!(boxplots.contains("published mean"), "{name}");
    }
}

#[test]
fn variants_table_averages_subjects_and_labels_fitted_variant() {
    let report_toml = "
        readings = [{ name = 'text' }, { name = 'guess', labels.X = 'X-fit' }]
        published.means = [
          { source = 'Table 1', techniques = ['X'], suites = ['plan'], budgets = [5, 30], rows = { a = [10, 26], b = [14, 30] } },
        ]
        [[tables]]
        name = 't'
        title = 'T'
        kind = 'readings'
        readings = [{ name = 'text', heading = 'as described' }, { name = 'guess' }]
        cells.techniques = ['X']";
    let results =
        TestExperiment::new(&["a", "b", "own"], &[5.0, 30.0], &["X", "X-fit"], report_toml).run(get_mean_by_label);
    let rendered = RenderedFiles::from_results(&results);
    assert_eq!(
        rendered.read_table("t")[1][..8],
        ["a", "X", "10.0", "26.0", "20.0", "20.0", "25.0", "25.0"]
    );
    assert_eq!(
        rendered.read_column("t-mean", "Source"),
        ["published", "as described", "guess (fitted)"]
    );
    assert_eq!(rendered.read_column("t-mean", "5%"), ["12.0", "20.0", "25.0"]);
    assert_eq!(rendered.read_column("t-mean", "Mean error"), ["", "8.0", "8.0"]);
    assert_eq!(rendered.read_column("closeness", "All inputs error"), ["8.0", "8.0"]);
}

#[test]
fn rankings_and_anova_list_excluded_techniques_and_groups() {
    let figure = "[[figures]]\nname = 'f'\ntitle = 'F'\nkind = 'ranking'";
    let experiment = TestExperiment::new(&["a", "b", "c"], &[5.0], &["X", "Y", "partial", "optimal"], figure);
    let rendered = RenderedFiles::from_results(&experiment.run(|group, label| match label {
        "partial" if group.subject == "c" => f64::NAN,
        _ => get_mean_by_label(group, label),
    }));
    assert!(rendered.read_text("figures/f.tex").contains("in every group: partial."));
    assert!(rendered.read_text("figures/ranks-score.tex").contains("ran there: c."));
    assert!(rendered.read_text("tables/anova.md").contains("except optimal"));
    assert_eq!(rendered.read_column("anova", "score df"), ["2, 57", "2, 57", "1, 38"]);
}

#[test]
fn scores_on_tuning_subject_are_labelled_and_not_pooled() {
    let mut results = TestExperiment::new(&["a", "b"], &[5.0], &["X", "Y"], "").run(|group, label| match label {
        "X" if group.subject == "b" => 90.0,
        _ => get_mean_by_label(group, label),
    });
    results.manifest.techniques[0].tuned_on = vec!["b".into()];
    let rendered = RenderedFiles::from_results(&results);
    for path in [
        "tables/means.md",
        "tables/means.csv",
        "tables/pairs-score.tex",
        "figures/boxes.tex",
        "report.html",
    ] {
        assert!(rendered.read_text(path).contains("X was tuned on b"), "{path}");
    }
    assert!(priolab_report::render_terminal_summary(&results).contains("X was tuned on b"));
    assert_eq!(rendered.read_column("effects-score", "Difference mean"), ["-10.00"]);
}

#[test]
fn generated_suite_size_is_not_compared_with_published_size() {
    let report_toml = "
        tables = [{ name = 't', title = 'T', kind = 'subjects', facts = [{ size = 'plan' }] }]
        published.facts = [{ columns = [{ size = 'plan' }], rows = { a = [11], b = [10] } }]";
    let mut results = TestExperiment::new(&["a", "b"], &[5.0], &["X"], report_toml).run(get_mean_by_label);
    let notes = &mut results.manifest.subjects[1].provenance.notes;
    notes.push(Note::GeneratedPlan { plan: "plan".into() });
    let rendered = RenderedFiles::from_results(&results);
    assert_eq!(rendered.read_column("t", "plan suite size diff"), ["-1.0", ""]);
}
