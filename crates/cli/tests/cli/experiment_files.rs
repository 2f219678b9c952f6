//! Experiment files: error locations, includes, and the comparisons that they request.

use crate::support::*;

const HEADER: &str = "title = 'versus 30 draws Z'\nsubjects = ['sim-tcas']\nsuites = ['bigcov']\nsuite_count = 20\n\
    budgets = [30]\nmetrics = ['napfd']\n";
const THREE_TECHNIQUES: &str =
    "[[techniques]]\nkind = 'random'\n[[techniques]]\nkind = 'total'\n[[techniques]]\nkind = 'kp'\n";
const TABLE: &str = "[[tables]]\nname = 't'\ntitle = 'T'\n";

#[test]
fn error_points_at_the_invalid_value_and_not_at_an_earlier_equal_string() {
    let invalid_inputs = [
        "[bands]\nsuite_count = 1\ntechniques = []\ndraws = 1".to_owned(),
        "[statistics]\ncompare = ['Z']".to_owned(),
        "[[cases]]\n[[cases]]\nname = 'b'\nbudgets = [30, 30]".to_owned(),
        "[[cases]]\nwithout = ['Z']".to_owned(),
        format!("{TABLE}kind = 'means'\nversus = 'kp'"),
        format!("{TABLE}kind = 'means'\nacross = 'spread'"),
        format!("{TABLE}kind = 'means'\n[[tables]]\nname = 'u'\ntitle = 'U'\nkind = 'means'\ncells.budgets = [20]"),
        "[[claims]]\ntext = 'Z'\nrule = 'varies-less'\nneeds = 5\n[[claims.contrasts]]\ntechnique = 'kp'\nversus = ['Y']".to_owned(),
    ];
    for invalid_input in invalid_inputs {
        let text = [HEADER, THREE_TECHNIQUES, &invalid_input].concat();
        let location = format!("x.toml:{}:", text.lines().count());
        TestDirectory::new()
            .write("x.toml", &text)
            .assert_fails_with("run x.toml", &[&location]);
    }
}

#[test]
fn show_expands_the_includes_of_a_built_in_experiment() {
    let directory = TestDirectory::new();
    let text = directory.run_ok("list --show experiment-ii");
    assert!(!text.contains("include =") && text.contains("[paper]") && text.contains("kind = \"optimal\""));
    directory
        .write("x.toml", text)
        .write("file", "")
        .assert_fails("run x.toml --out file");
}

#[test]
fn claims_and_declared_tables_do_not_depend_on_the_statistics_table() {
    let contrasts = "contrasts = [{ technique = 'total', versus = ['kp'] }]\n";
    let format_claim = |rule| format!("[[claims]]\ntext = 'c'\n{contrasts}rule = {rule}\n");
    let format_table = |kind| format!("[[tables]]\nname = '{kind}'\ntitle = 'T'\nkind = '{kind}'\n{contrasts}");
    let text = [
        format_claim("'beats'\nconfidence = 95"),
        format_claim("'no-difference'"),
        format_table("z"),
        format_table("counts"),
    ]
    .concat();
    let render_tables = |statistics: &str| {
        let directory = TestDirectory::new();
        directory
            .write(
                "x.toml",
                [HEADER, THREE_TECHNIQUES, &text, "[statistics]\n", statistics].concat(),
            )
            .run_ok("run x.toml --out out");
        ["verdicts", "z", "counts"].map(|name| directory.read(format!("out/tables/{name}.csv")))
    };
    assert_eq!(render_tables("compare = ['random']"), render_tables(""));
    assert_eq!(render_tables("tests = []"), render_tables(""));
}

#[test]
fn large_grid_is_compared_with_its_first_technique_and_plots_the_best() {
    let alphas: Vec<f64> = (1..=60).map(|step| f64::from(step) / 100.0).collect();
    let directory = TestDirectory::new();
    directory.write(
        "x.toml",
        format!("{HEADER}[[techniques]]\nkind = 'kp'\nalpha = {alphas:?}\n"),
    );
    let stdout = directory.run_words("run x.toml --out out");
    assert!(stdout.contains("each is compared with the first, kp-0.01,") && stdout.contains("best 12 of 60"));
    let comparisons = directory.read("out/comparisons.csv");
    let paired_rows: Vec<&str> = comparisons.lines().filter(|line| line.contains(",paired,")).collect();
    assert!(paired_rows.len() == 59 && paired_rows.iter().all(|line| line.contains(",kp-0.01,")));
    assert_eq!(directory.read("out/tables/means.csv").lines().count(), 61);
}
