//! A claim is evaluated on every cell that it names, independently of the experiment's other settings.

use crate::support::*;

const SHOP: &str = "data = 'shop'\nsubjects = ['shop']\nprotocol = 'one-order'\nsuite_count = 30\nties = 'random'\n\
    budgets = [50]\nmetrics = ['napfd']\n";

fn format_experiment(extra_tables: &str) -> String {
    [
        SHOP,
        &format_techniques(&["total", "additional", "random", "optimal"]),
        extra_tables,
    ]
    .concat()
}

fn format_claim(rule: &str, technique: &str, versus: &str) -> String {
    format!(
        "[[claims]]\ntext = 'It'\nrule = '{rule}'\ncontrasts = [{{ technique = '{technique}', versus = ['{versus}'] }}]\n"
    )
}

#[test]
fn claim_about_optimal_changes_no_other_comparison_and_can_fail_by_rank() {
    let directory = TestDirectory::with_shop();
    let run_comparisons = |extra_tables: &str| {
        directory.run_experiment(&format_experiment(extra_tables), "");
        directory
            .read("out/comparisons.csv")
            .lines()
            .filter(|row| !row.contains("optimal"))
            .collect::<Vec<_>>()
            .join("\n")
    };
    let without_claim = run_comparisons("");
    assert!(without_claim.contains(",lsd,") && without_claim.contains(",anova,"));
    assert_eq!(
        run_comparisons(&format_claim("outperforms", "optimal", "random")),
        without_claim
    );
    assert!(directory.read("out/tables/verdicts.csv").contains("holds (1 of 1"));
    directory.run_experiment(
        &format_experiment(&format_claim("ranks-no-lower", "random", "optimal")),
        "",
    );
    assert!(directory.read("out/tables/verdicts.csv").contains("fails (0 of 1"));
}

#[test]
fn published_z_applies_in_either_direction() {
    let directory = TestDirectory::with_shop();
    let published_tables = "source = 'S'\nconfidence = 99\n[[published.means]]\nsource = 'T'\ntechniques = ['total', 'random']\n\
        suites = ['whole']\nbudgets = [50]\nrows.shop = [10.1, 10]\n[[published.z]]\nsuites = ['whole']\nbudgets = [50]\n";
    let run_claims = |pair: &str| {
        directory.run_experiment(
            &format_experiment(&[&format_claim("beats", "total", "random"), published_tables, pair].concat()),
            "",
        );
        directory.read("out/tables/verdicts.csv")
    };
    let insignificant_verdicts = run_claims("technique = 'total'\nversus = ['random']\nrows.shop = [0.1]");
    assert_eq!(
        run_claims("technique = 'random'\nversus = ['total']\nrows.shop = [-0.1]"),
        insignificant_verdicts
    );
    assert_ne!(
        run_claims("technique = 'random'\nversus = ['total']\nrows.shop = [-9]"),
        insignificant_verdicts
    );
}

#[test]
fn ineffective_keys_are_rejected_and_other_grid_labels_are_accepted() {
    let directory = TestDirectory::with_shop();
    let format_means = |labels: &str| {
        format!(
            "[[published.means]]\nsource = 'T'\ntechniques = [{labels}]\nsuites = ['whole']\nbudgets = [50]\nrows.shop = [1]\n"
        )
    };
    let invalid_inputs = [
        format_claim("no-difference", "total", "random") + "[statistics]\nanova_without = ['random']",
        format_means("'total'") + "[[cases]]\nname = 'main'",
        "[[answer]]\nquestion = 'Q'\ntext = '{leaders napfd}'\nexcept = [{ technique = 'random' }]".into(),
    ];
    for extra_tables in invalid_inputs {
        directory
            .write("x.toml", format_experiment(&extra_tables))
            .assert_fails("run x.toml");
    }
    directory.run_experiment(
        &format_experiment(&format!(
            "[[techniques]]\nkind = 'kp'\nlabel = 'KP-0.3'\n{}",
            format_means("'KP-0.5'")
        )),
        "",
    );
}
