//! Validation of the report keys of an experiment file.

use priolab_analysis::spec::{ReportSpec, SpecError};

use crate::experiment::TestExperiment;

const MEANS_HEADER: &str = "[[published.means]]\nsource = 'T'\nsuites = ['plan']\nbudgets = [30]\n";
const TABLE_HEADER: &str = "[[tables]]\nname = 't'\ntitle = 'T'\n";
const FINDING_HEADER: &str = "[[findings]]\ntext = 'F'\n";

fn validate_spec(report_toml: &str) -> Result<(), SpecError> {
    let experiment = TestExperiment::new(&["tcas", "space"], &[30.0], &["VC", "KP"], report_toml);
    experiment.report_spec.check(&experiment.names)
}

#[test]
fn invalid_spec_is_rejected_with_path_of_invalid_value() {
    let cases = [
        (
            format!("{MEANS_HEADER}techniques = ['VC']\nrows.tacs = [1]"),
            "tacs",
            "did you mean `tcas`?",
        ),
        (
            format!("{MEANS_HEADER}techniques = ['vc']\nrows.tcas = [1]"),
            "vc",
            "did you mean `VC`?",
        ),
        (
            format!("{MEANS_HEADER}techniques = ['VC']\nrows.tcas = [1, 2]"),
            "tcas",
            "2 published values",
        ),
        (
            format!("{MEANS_HEADER}techniques = ['VC']\nrows.tcas = [nan]"),
            "tcas",
            "not finite",
        ),
        (
            format!("{TABLE_HEADER}kind = 'means'\ncells.techniques = ['CC']"),
            "CC",
            "unknown technique",
        ),
        (
            format!("{TABLE_HEADER}kind = 'means'\ncells.budgets = [3]"),
            "3",
            "budgets",
        ),
        (
            format!("{TABLE_HEADER}kind = 'means'\n{TABLE_HEADER}kind = 'means'"),
            "t",
            "rename",
        ),
        ("main_table = 'missing'".to_owned(), "missing", "unknown table"),
        ("colours.vc = '#000000'".to_owned(), "vc", "did you mean `VC`?"),
        (
            "[[readings]]\nname = 'r'\nlabels.VC = 'other'".to_owned(),
            "other",
            "unknown technique",
        ),
        (
            "[[readings]]\nname = 'r'\nlabels.other = 'VC'".to_owned(),
            "other",
            "unknown technique",
        ),
        (
            format!("{FINDING_HEADER}claim = 'absent'"),
            "absent",
            "unknown name of a claim",
        ),
        (
            FINDING_HEADER.to_owned(),
            "text",
            "exactly one of `contrasts` and `lead`",
        ),
        (
            format!("{FINDING_HEADER}lead = 'VC'\nmetric = 'scores'"),
            "scores",
            "did you mean `score`?",
        ),
        (
            format!("{FINDING_HEADER}lead = 'VC'\nreading = 'other'"),
            "other",
            "unknown variant",
        ),
        (
            format!(
                "{FINDING_HEADER}claim = 'c'\ncells.budgets = [30]\n[[claims]]\nname = 'c'\ntext = 'C'\nrule = 'reproduced'"
            ),
            "cells",
            "cannot be combined with `claim`",
        ),
        (
            format!("{TABLE_HEADER}kind = 'readings'\nreadings = [{{ name = 'other' }}]"),
            "other",
            "unknown variant",
        ),
        ("colours.VC = 'blue'".to_owned(), "blue", "not a colour"),
    ];
    for (report_toml, invalid_value, expected_message) in cases {
        let error = validate_spec(&report_toml).unwrap_err();
        assert!(
            error.path.last().unwrap() == invalid_value && error.message.contains(expected_message),
            "{error:?}"
        );
    }
}

#[test]
fn published_values_may_include_undeclared_names() {
    assert_eq!(
        validate_spec(&format!(
            "{MEANS_HEADER}techniques = ['VC', 'CC']\nrows = {{ tcas = [1, 2], replace = [3, 4] }}"
        )),
        Ok(())
    );
}

#[test]
fn unknown_key_is_rejected_only_below_top_level() {
    assert!(toml::from_str::<ReportSpec>("seed = 1").is_ok());
    assert!(toml::from_str::<ReportSpec>(&format!("{TABLE_HEADER}kind = 'means'\nsize = true")).is_err());
}

#[test]
fn each_kind_accepts_only_its_own_keys() {
    let cases = [
        (
            format!("{TABLE_HEADER}kind = 'means'\nversus = 'VC'"),
            "unknown field `versus`",
        ),
        (
            format!("{TABLE_HEADER}kind = 'techniques'\nsizes = true"),
            "unknown field `sizes`",
        ),
        (format!("{TABLE_HEADER}kind = 'z'"), "missing field `contrasts`"),
        (
            "[[claims]]\ntext = 'c'\nrule = 'medians-reproduced'".to_owned(),
            "missing field `tolerance`",
        ),
    ];
    for (report_toml, expected_message) in cases {
        let error = toml::from_str::<ReportSpec>(&report_toml).unwrap_err();
        assert!(error.message().contains(expected_message), "{error}");
    }
}
