//! The reports of the built-in experiments, rendered from scores that equal the published values.

use priolab_analysis::Results;
use priolab_analysis::spec::{DeclaredNames, ReportSpec, Sample, StatisticsSpec};
use priolab_results::collect_distinct;

use crate::fixtures::{RenderedFiles, TestExperiment, to_budget, to_strings};

const HISTORY_EXPERIMENTS: [&str; 4] = ["experiment-i", "experiment-ii", "experiment-iii", "experiment-iv"];

fn load_report_spec(name: &str) -> ReportSpec {
    toml::from_str(&priolab_runner::Experiment::find(name).unwrap().text).unwrap()
}

/// Creates an experiment with the subjects, suites, budgets and techniques that have published means.
fn create_experiment(name: &str) -> TestExperiment {
    let report_spec = load_report_spec(name);
    let blocks = &report_spec.published.means;
    let variant_labels = report_spec
        .variants
        .iter()
        .flat_map(|variant| variant.labels.iter())
        .filter(|(published_label, _)| blocks.iter().any(|block| block.techniques.contains(published_label)))
        .map(|(_, variant_label)| variant_label.clone());
    let names = DeclaredNames {
        subjects: collect_distinct(blocks.iter().flat_map(|block| block.rows.keys().cloned())),
        suites: collect_distinct(blocks.iter().flat_map(|block| block.suites.clone())),
        budgets: collect_distinct(blocks.iter().flat_map(|block| block.budgets.clone())),
        techniques: collect_distinct(
            blocks
                .iter()
                .flat_map(|block| block.techniques.clone())
                .chain(variant_labels),
        ),
        metrics: to_strings(&["apfd-detected"]),
        ..DeclaredNames::default()
    };
    TestExperiment {
        names,
        report_spec,
        statistics: StatisticsSpec::default(),
    }
}

/// Creates results of the built-in experiment `name` in which every mean equals the published one.
pub fn create_published_results(name: &str) -> Results {
    let experiment = create_experiment(name);
    let report_spec = &experiment.report_spec;
    experiment.run(|group, label| {
        report_spec
            .find_published_mean(&group.subject, &group.suites, group.budget, label)
            .unwrap_or(f64::NAN)
    })
}

/// Creates results of the time-aware experiment in which `rand` scores 50 and every other technique 70.
pub fn create_time_aware_results(is_synthetic: bool) -> Results {
    let report_spec = load_report_spec("time-aware");
    let prefix = if is_synthetic { "sim-" } else { "" };
    let names = DeclaredNames {
        subjects: report_spec.published.facts[0]
            .rows
            .keys()
            .map(|name| format!("{prefix}{name}"))
            .collect(),
        suites: to_strings(&["bigcov", "cov"]),
        budgets: [5.0, 25.0, 50.0, 75.0, 100.0].map(to_budget).into(),
        techniques: to_strings(&["rand", "st-tot", "st-add", "rt-tot", "rt-add", "ILP-tot", "ILP-add"]),
        metrics: to_strings(&["apsc-ta", "apfd-ta"]),
        ..DeclaredNames::default()
    };
    let statistics = StatisticsSpec {
        anova_on: Sample::Scores,
        anova_without: to_strings(&["rand"]),
        compare: to_strings(&["rand"]),
        tests: None,
    };
    TestExperiment {
        names,
        report_spec,
        statistics,
    }
    .run(|_, label| if label == "rand" { 50.0 } else { 70.0 })
}

#[test]
fn published_values_satisfy_the_claims_of_their_paper() {
    let reports = HISTORY_EXPERIMENTS
        .map(create_published_results)
        .into_iter()
        .chain([create_time_aware_results(false)]);
    let claim_results: Vec<String> = reports
        .flat_map(|results| RenderedFiles::from_results(&results).read_column("verdicts", "Published values"))
        .filter(|result| !result.is_empty())
        .collect();
    let expected_counts = [
        "35 of 35",
        "33 of 33",
        "35 of 35",
        "22 of 22",
        "22 of 22",
        "8 of 8",
        "6 of 6",
        "6 of 6",
        "228 of 300",
    ];
    assert_eq!(claim_results.len(), expected_counts.len());
    for (claim_result, expected_count) in claim_results.iter().zip(expected_counts) {
        assert!(
            claim_result.starts_with(&format!("holds ({expected_count};")),
            "{claim_result}"
        );
    }
}

#[test]
fn every_table_and_figure_of_both_papers_is_rendered() {
    let reports: Vec<RenderedFiles> = HISTORY_EXPERIMENTS
        .map(create_published_results)
        .iter()
        .map(RenderedFiles::from_results)
        .collect();
    let paths: Vec<&str> = reports.iter().flat_map(RenderedFiles::paths).collect();
    let expected_paths = (3..=15)
        .map(|number| format!("tables/table-{number:02}.tex"))
        .chain((2..=5).map(|number| format!("figures/figure-{number}.png")));
    for path in expected_paths {
        assert!(paths.contains(&path.as_str()), "{path}");
    }
    assert_eq!(reports[1].read_column("table-08", "20% %conf")[3 * 4 + 2], ">98.8%");
    assert_eq!(
        reports[2].read_column("table-10", "Random paper")[7 * 4..],
        ["74.07", "66.14", "68.12", "155.77"]
    );

    let rendered = RenderedFiles::from_results(&create_time_aware_results(false));
    assert_eq!(rendered.read_column("table-1", "Tests")[..3], ["100", "4130", "-4030"]);
    assert_eq!(
        rendered.read_column("table-3", "Not significant paper"),
        ["16", "30", "39", "30", "19", "30", "34", "30"]
    );
    assert_eq!(
        rendered
            .paths()
            .iter()
            .filter(|path| path.starts_with("figures/figure-") && path.ends_with(".svg"))
            .count(),
        8
    );
}

#[test]
fn built_in_reports_render_for_subjects_without_published_values() {
    for subjects in [["sim-tcas", "sim-space"], ["gzip", "grep"]] {
        for name in HISTORY_EXPERIMENTS {
            let mut experiment = create_experiment(name);
            experiment.names.subjects = to_strings(&subjects);
            let rendered = RenderedFiles::from_results(
                &experiment.run(|_, label| if label.starts_with("CC") { f64::NAN } else { 50.0 }),
            );
            assert!(rendered.paths().iter().any(|path| path.starts_with("figures/figure-")));
            for (path, text) in rendered.read_texts(&[".csv"]) {
                assert!(!text.to_lowercase().contains("paper"), "{name} {path}");
            }
        }
    }
    assert!(
        !RenderedFiles::from_results(&create_time_aware_results(true))
            .read_text("tables/table-3.csv")
            .contains("paper")
    );
    assert!(
        priolab_report::render_terminal_summary(&create_time_aware_results(true))
            .contains("say nothing about the paper")
    );
}
