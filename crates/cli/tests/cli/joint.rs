//! The joint test and the sweep by likelihood, on "published" tables that a known variant generated.

use crate::support::*;

const SUBJECT_COUNT: usize = 120;
const BUDGETS: &str = "budgets = [20, 40, 60]\n";

/// Writes `copy_count` copies of one subject, each with its own draw of versions. Also returns the experiment header.
fn create_subject_copies(copy_count: usize) -> (TestDirectory, String) {
    let directory = TestDirectory::new();
    let names: Vec<String> = (0..copy_count).map(|number| format!("s{number}")).collect();
    for name in &names {
        directory.copy_from_repository("experiments/tutorial/shop", &format!("data/{name}"));
    }
    let header = format!(
        "data = 'data'\nsubjects = {names:?}\nmetrics = ['napfd']\nstatistics.tests = []\nversions.count = 29\n"
    );
    // One small figure replaces the default of one figure per 12 subjects.
    (
        directory,
        header + "figures = [{ name = 'f', title = 'F', kind = 'boxes', cells.subjects = ['s0'] }]\n",
    )
}

/// Formats the means of `summary` as a `[[published.means]]` table, rounded to two decimals.
fn format_published_means(summary: &[CsvRow], label: &str, suites: &str, budgets: &str) -> String {
    let plan_rows: Vec<&CsvRow> = summary.iter().filter(|row| row.get_text("suites") == suites).collect();
    let format_row = |cells: &[&CsvRow]| {
        let means: Vec<String> = cells
            .iter()
            .map(|cell| format!("{:.2}", cell.get_number("mean")))
            .collect();
        format!("rows.{} = [{}]\n", cells[0].get_text("subject"), means.join(", "))
    };
    let rows: String = plan_rows
        .chunk_by(|left, right| left.get_text("subject") == right.get_text("subject"))
        .map(format_row)
        .collect();
    format!("[[published.means]]\nsource = 'Table 1'\ntechniques = ['{label}']\nsuites = ['{suites}']\n{budgets}{rows}")
}

#[test]
fn true_variant_is_rejected_at_the_nominal_rate_and_wins_the_sweep() {
    let (directory, header) = create_subject_copies(SUBJECT_COUNT);
    // The default seed draws means whose variance is unusually low, so that too few are rejected at 0.5.
    let header = format!("seed = 1000000007\n{header}");
    let true_variant = "[[techniques]]\nlabel = 'CC'\nkind = 'cc'\ndivision = 'integer'\nalpha = 0.5\n";
    let true_summary = directory.run_experiment(
        &[&header, BUDGETS, "versions.pick = 'once'\n", true_variant].concat(),
        "",
    );
    let sweep_tables = "[[techniques]]\nkind = 'random'\n[joint]\ndraws = 60\nsuite_count = 1\n\
         [sweep]\ndraws = 150\nsuite_count = 1\nkeep = 1\n\
         [[sweep.techniques]]\nlabel = 'CC-{number}'\nkind = 'cc'\ndivision = ['real', 'integer']\nalpha = [0.1, 0.5]\n\
         [[sweep.techniques]]\nlabel = 'CC-vc'\nkind = 'vc'\neq8 = ['example', 'printed']\n[published]\nothers = ['CC']\n";
    directory.run_experiment(
        &[
            &header,
            BUDGETS,
            true_variant,
            sweep_tables,
            &format_published_means(&true_summary, "CC", "whole", BUDGETS),
        ]
        .concat(),
        "",
    );

    let joint = directory.read_csv("out/joint.csv");
    let count_rejections = |label, level| {
        select_technique_rows(&joint, label)
            .iter()
            .filter(|row| row.get_number("p") < level)
            .count()
    };
    assert_eq!(select_technique_rows(&joint, "CC").len(), SUBJECT_COUNT);
    // Each range is the 99% interval of the binomial count of rejections.
    for (level, expected) in [(0.01, 0..=5), (0.1, 4..=21), (0.5, 46..=74)] {
        assert!(
            expected.contains(&count_rejections("CC", level)),
            "{} at {level}",
            count_rejections("CC", level)
        );
    }
    assert!(
        count_rejections("random", 0.01) > 10 * count_rejections("CC", 0.01).max(1),
        "{}",
        count_rejections("random", 0.01)
    );

    let screening_rows = directory.read_csv("out/screening.csv");
    let choices = ["choice.division", "choice.alpha", "choice.eq8", "rerun"]
        .map(|column| screening_rows[0].get_text(column).trim_matches('"'));
    assert_eq!((screening_rows.len(), choices), (6, ["integer", "0.5", "", "true"]));
    assert!(
        screening_rows
            .is_sorted_by(|left, right| left.get_number("log_likelihood") >= right.get_number("log_likelihood"))
    );
}

#[test]
fn joint_test_uses_case_parameters_and_skips_repeated_and_held_out_cells() {
    let (directory, header) = create_subject_copies(1);
    let cases = "[[cases]]\nname = 'a'\n[[cases]]\nname = 'again'\n\
        [[cases]]\nname = 'alpha'\nparameters.cc = { alpha = 0.9 }\n[[cases]]\nname = 'unseen'\nbudgets = [50]\nheld_out = true\n";
    let design = [&header, BUDGETS, cases, "[[techniques]]\nlabel = 'CC'\nkind = 'cc'\n"].concat();
    let true_summary = directory.run_experiment(&design, "");
    let select_means = |rows: &[CsvRow], suites| -> Vec<f64> {
        rows.iter()
            .filter(|row| row.get_text("suites") == suites)
            .map(|row| row.get_number("mean"))
            .collect()
    };
    let changed_alpha_summary = directory.run_experiment(&[&design, "alpha = 0.9\n"].concat(), "");
    assert!(
        select_means(&true_summary, "alpha") == select_means(&changed_alpha_summary, "a")
            && select_means(&true_summary, "alpha") != select_means(&true_summary, "a")
    );

    let tables = ["a", "again", "alpha"]
        .map(|suites| format_published_means(&true_summary, "CC", suites, BUDGETS))
        .concat();
    let joint = "[[techniques]]\nkind = 'random'\n[joint]\ndraws = 20\nsuite_count = 1\n";
    directory.run_experiment(
        &[
            &design,
            joint,
            &tables,
            &format_published_means(&true_summary, "CC", "unseen", "budgets = [50]\n"),
        ]
        .concat(),
        "",
    );
    let cell_counts: Vec<f64> = directory
        .read_csv("out/joint.csv")
        .iter()
        .map(|row| row.get_number("cells"))
        .collect();
    assert_eq!(cell_counts, [6.0, 3.0]);
    directory
        .replace_text("x.toml", "draws = 20", "draws = 9")
        .assert_fails("run x.toml");
    directory
        .replace_text("x.toml", "alpha = 0.9", "alpa = 0.9")
        .assert_fails("run x.toml");
}
