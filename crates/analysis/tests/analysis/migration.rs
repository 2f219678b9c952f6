//! Results directories that earlier releases wrote.

use priolab_analysis::*;
use priolab_results::*;
use priolab_system::OutputDirectory;
use serde_json::json;

use crate::fixtures::*;

#[test]
fn format_1_migration_derives_tests_that_claims_require() {
    let complete_results = make_results(&["ant"], &["A", "B", "C"]);
    let mut format_1_results = complete_results.clone();
    format_1_results.manifest.format_version = 1;
    format_1_results.spec.statistics.tests = Some(Vec::new());
    format_1_results.comparisons.clear();
    let directory = tempfile::tempdir().unwrap();
    let output: OutputDirectory = open_for_run(directory.path()).unwrap();
    format_1_results.write(&output).unwrap();
    output.commit().unwrap();

    let make_claim = |rule, confidence| {
        let contrasts = json!([{ "technique": "C", "versus": ["A"], "name": null }]);
        json!({ "text": "c", "rule": rule, "contrasts": contrasts, "confidence": confidence, "tolerance": null })
    };
    let mut manifest = serde_json::to_value(&format_1_results.manifest).unwrap();
    manifest["statistics"] = json!(format_1_results.spec.statistics);
    manifest["presentation"]["claims"] = json!([make_claim("beats", Some(95.0)), make_claim("outperforms", None)]);
    std::fs::write(directory.path().join(MANIFEST), manifest.to_string()).unwrap();

    let derived = Results::read(directory.path()).unwrap().comparisons;
    let is_required = |row: &&Comparison| {
        matches!(row.test, Test::Z | Test::Lsd)
            && (row.technique.as_deref(), row.versus.as_deref()) == (Some("A"), Some("C"))
    };
    let stored: Vec<&Comparison> = complete_results.comparisons.iter().filter(is_required).collect();
    assert_eq!((derived.len(), stored.len()), (4, 4));
    for (derived, stored) in derived.iter().zip(stored) {
        assert_eq!((derived.test, derived.n), (stored.test, stored.n));
        assert!(
            (derived.statistic.unwrap() - stored.statistic.unwrap()).abs() < 1e-3,
            "{derived:?} {stored:?}"
        );
    }
}

#[test]
fn format_2_directory_opens_and_is_rewritten_byte_for_byte() {
    // priolab 0.2.0 wrote this directory. Never regenerate it: it represents those that users already have.
    let fixture = std::path::Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/format-2");
    let results = Results::read(&fixture).unwrap();
    assert_eq!(results.frame(Table::Summary).shape(), (4, 18));
    assert_eq!(results.frame(Table::Joint).shape(), (0, 10));
    assert_eq!(observations(&fixture).unwrap().shape(), (12, 7));
    assert!(results.spec.report.variants[0].name_states_fitted);

    let copy_directory = tempfile::tempdir().unwrap();
    let output = open_for_run(copy_directory.path()).unwrap();
    results.write(&output).unwrap();
    output.commit().unwrap();
    for name in ["manifest.json", "summary.csv", "comparisons.csv", "blocks.csv"] {
        assert_eq!(
            read_file(copy_directory.path(), name),
            read_file(&fixture, name),
            "{name}"
        );
    }
}
