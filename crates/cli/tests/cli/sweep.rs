//! Sweeps over variants, and prediction bands for one draw of versions.

use crate::support::*;

const HEADER: &str = "data = 'shop'
subjects = ['shop']
suite_count = 12
budgets = [20, 40]
metrics = ['napfd', 'recall']
[[techniques]]
label = 'VC'
kind = 'vc'
";

#[test]
fn sweep_finds_the_variant_that_generated_the_published_values() {
    let directory = TestDirectory::with_shop();
    let true_scores = directory.run_experiment(&[HEADER, "eq8 = 'printed'\ndivide = 'nothing'\n"].concat(), "");
    let [low, high] = [0, 2].map(|index| true_scores[index].get_number("mean"));
    let sweep = format!(
        "[sweep]\nsuite_count = 12\nkeep = 1\n\
         [sweep.technique]\nkind = 'vc'\neq8 = ['example', 'printed']\ndivide = ['all-by-next', 'nothing']\n\
         [published]\nothers = 'VC'\n[[published.means]]\nsource = 'Table 1'\ntechniques = ['VC']\n\
         suites = ['whole']\nbudgets = [20, 40]\nrows.shop = [{low}, {high}]\n"
    );
    let summary = directory.run_experiment(&[HEADER, &sweep].concat(), "");
    let screening_rows = directory.read_csv("out/screening.csv");
    assert_eq!(
        (
            screening_rows.len(),
            screening_rows.iter().rposition(|row| row.get_text("rerun") == "true")
        ),
        (8, Some(0))
    );
    assert_eq!(
        [
            screening_rows[0].get_text("choice.eq8"),
            screening_rows[0].get_text("choice.divide")
        ],
        ["printed", "nothing"]
    );
    assert!(screening_rows[0].get_number("error") < 0.001 && screening_rows[1].get_number("error") > 0.01);
    let napfd_rows: Vec<CsvRow> = true_scores
        .into_iter()
        .filter(|row| row.get_text("metric") == "napfd")
        .collect();
    assert_eq!(
        select_technique_rows(&summary, "vc-printed-nothing"),
        select_technique_rows(&napfd_rows, "VC")
    );
    assert!(directory.read("out/report.html").contains("fitted"));
}

#[test]
fn band_contains_the_mean_and_is_clamped_to_the_score_range() {
    let directory = TestDirectory::with_shop();
    let bands = "[versions]\ncount = 1\n[bands]\ndraws = 20\nsuite_count = 2\ntechniques = ['VC']\n";
    let summary = directory.run_experiment(&[HEADER, bands].concat(), "");
    let rows = directory.read_csv("out/bands.csv");
    assert_eq!(rows.len(), 4);
    for (band, cell) in rows.iter().zip(&summary) {
        let bounds = [
            cell.get_number("min"),
            band.get_number("low"),
            cell.get_number("mean"),
            band.get_number("high"),
            cell.get_number("max"),
        ];
        assert!(bounds.is_sorted() && bounds[1] < bounds[3], "{bounds:?}");
    }
    assert!(
        rows.iter()
            .any(|band| band.get_number("mean") - 1.96 * band.get_number("sd") < 0.0),
        "no band was clamped"
    );
    directory
        .replace_text("x.toml", "count = 1\n", "pick = 'first'\n")
        .assert_fails("run x.toml");
}
