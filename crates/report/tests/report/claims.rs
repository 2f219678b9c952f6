//! The tables and links that show the results of `[[claims]]`.

use priolab_analysis::spec::Sample;
use priolab_results::{Band, Group};

use crate::fixtures::{RenderedFiles, TestExperiment, to_budget};

const SUBJECTS: [&str; 4] = ["a", "b", "c", "d"];

const BEATS_CLAIM: &str = "[[claims]]\ntext = 'X is good'\nsource = 'Section 1'\nrule = 'beats'\n\
    contrasts = [{ technique = 'X', versus = ['Y'] }]\n";

const PUBLISHED_MEANS: &str = "[[published.means]]\nsource = 'Table 1'\ntechniques = ['X', 'Y']\nsuites = ['plan']\n\
    budgets = [30]\nrows = { a = [60, 50], b = [60, 50], c = [60, 50], d = [60, 50] }\n";

/// X scores 60 and Y 50, except that X scores 40 on `b`.
fn get_mean(group: &Group, technique: &str) -> f64 {
    match (group.subject.as_str(), technique) {
        ("b", "X") => 40.0,
        (_, "X") => 60.0,
        _ => 50.0,
    }
}

#[test]
fn tables_show_claim_results_and_bands() {
    let report_toml = format!("{BEATS_CLAIM}{PUBLISHED_MEANS}");
    let mut results = TestExperiment::new(&SUBJECTS, &[30.0], &["X", "Y"], &report_toml).run(get_mean);
    results.bands.push(Band {
        subject: "a".into(),
        suites: "plan".into(),
        budget: to_budget(30.0),
        technique: "X".into(),
        metric: "score".into(),
        draws: 30,
        mean: 60.0,
        sd: 3.4,
        low: 53.0,
        high: 67.0,
    });
    let rendered = RenderedFiles::from_results(&results);
    assert_eq!(
        rendered.read_table("verdicts")[1],
        [
            "X is good",
            "holds (4 of 4; needs 4)",
            "holds in part (3 of 4; needs 4)"
        ]
    );
    assert_eq!(rendered.read_column("bands", "Paper in band"), ["yes"]);
}

const COUNTS_TABLE: &str = "[[tables]]\nname = 'counts'\ntitle = 'Counts'\nkind = 'counts'\n\
    contrasts = [{ technique = 'X', versus = ['Y', 'Z'] }]\n";

#[test]
fn counts_table_classifies_each_group() {
    let get_group_mean = |group: &Group, technique: &str| match (group.subject.as_str(), technique) {
        ("b", "X") | ("c", "X" | "Y") | ("d", "Z") => 60.0,
        ("d", "Y") => 40.0,
        _ => 50.0,
    };
    for sample in [Sample::SuiteMeans, Sample::Scores] {
        let mut experiment = TestExperiment::new(&SUBJECTS, &[30.0], &["Y", "X", "Z"], COUNTS_TABLE);
        experiment.statistics.anova_on = sample;
        assert_eq!(
            RenderedFiles::from_results(&experiment.run(get_group_mean)).read_table("counts")[1],
            ["score", "X", "plan", "4", "1", "1", "1", "1"]
        );
    }
}

#[test]
fn technique_excluded_from_counts_is_excluded_from_anova() {
    let get_distribution = |_: &Group, technique: &str| match technique {
        "X" => (51.0, 1.0),
        "Y" => (50.0, 1.0),
        _ => (51.0, 40.0),
    };
    let count_not_significant = |except: &str| {
        let mut experiment =
            TestExperiment::new(&SUBJECTS, &[30.0], &["X", "Y", "Z"], &format!("{COUNTS_TABLE}{except}"));
        experiment.statistics.anova_on = Sample::Scores;
        RenderedFiles::from_results(&experiment.run_with_spread(get_distribution))
            .read_column("counts", "Not significant")
            .remove(0)
    };
    assert_eq!(
        [
            count_not_significant(""),
            count_not_significant("except = [{ technique = 'Z' }]")
        ],
        ["4", "0"]
    );
}

#[test]
fn failed_check_links_to_cell_of_table_that_has_both_means() {
    let tables = "[[tables]]\nname = 'only-x'\ntitle = 'T'\nkind = 'means'\ncells.techniques = ['X']\n\
        [[tables]]\nname = 'both'\ntitle = 'T'\nkind = 'means'\n";
    let report_toml = format!("{BEATS_CLAIM}{PUBLISHED_MEANS}{tables}");
    let results = TestExperiment::new(&SUBJECTS, &[30.0], &["X", "Y"], &report_toml).run(get_mean);
    let rendered = RenderedFiles::from_results(&results);
    let page = rendered.read_text("report.html");
    let targets: Vec<&str> = page
        .split("href=\"#")
        .skip(1)
        .map(|rest| rest.split('"').next().unwrap())
        .collect();
    for target in &targets {
        assert_eq!(page.matches(&format!("id=\"{target}\"")).count(), 1, "{target}");
    }

    let cell = targets.iter().find(|target| target.starts_with("cell-")).unwrap();
    assert!(
        cell.ends_with("-both") && !targets.contains(&"table-only-x"),
        "{targets:?}"
    );
    let (_, after_id) = page.split_once(&format!("id=\"{cell}\"")).unwrap();
    let (_, cell_content) = after_id.split_once('>').unwrap();
    assert!(cell_content.starts_with("40.00<"));
}
