//! Writing and reading a results directory.

use std::collections::HashSet;
use std::fs;
use std::path::Path;

use priolab_analysis::{spec::*, *};
use priolab_results::*;
use proptest::prelude::*;
use proptest::test_runner::RngSeed;
use tempfile::{TempDir, tempdir};

use crate::fixtures::*;

fn save_fixture(results: &Results) -> TempDir {
    let directory = tempdir().unwrap();
    save_results(directory.path(), results, &["report.html", "tables/means.md"]).unwrap();
    directory
}

/// Returns the error from reading a results directory after `modify_text` was applied to the file `name`.
fn get_read_error(name: &str, modify_text: impl Fn(String) -> String) -> String {
    let directory = save_fixture(&make_default_results());
    write_file(directory.path(), name, &modify_text(read_file(directory.path(), name)));
    let message = Results::read(directory.path()).unwrap_err().to_string();
    assert!(message.contains(name) && !message.contains('\n'), "{message}");
    message
}

#[test]
fn the_summary_starts_with_its_fixed_columns_and_plain_budgets() {
    let summary = read_file(save_fixture(&make_default_results()).path(), "summary.csv");
    assert!(summary.starts_with("subject,suites,budget,technique,metric,n,mean,"));
    assert!(summary.contains("\nant,drawn,5,A,napfd,60,") && summary.contains("\nbee,drawn,12.5,C,napfd,60,"));
}

#[test]
fn labels_round_trip_and_formulas_are_escaped() {
    let labels = [
        "a,b",
        "say \"hi\"",
        "\"",
        "two\nlines",
        "cr\r\nlf",
        "end\r",
        " padded ",
        "007",
        "1e3",
        "true",
        "NaN",
        "null",
        "#5",
        "naïve 名",
        "=1+1",
        "'=1+1",
        "'plain",
        "+x",
        "-1",
        "@sum",
        "\t=x",
        " =x",
    ];
    let results = make_results(&["007", "=cmd|' /C calc'!A0"], &labels);
    let directory = save_fixture(&results);
    assert_eq!(Results::read(directory.path()).unwrap(), results);
    let summary = read_file(directory.path(), "summary.csv");
    for field in [
        "\n'=cmd", ",'=1+1,", ",''=1+1,", ",'plain,", ",'+x,", ",'-1,", ",'@sum,", ",' =x,",
    ] {
        assert!(summary.contains(field), "{field}");
    }
}

proptest! {
    #![proptest_config(ProptestConfig {
        cases: 8,
        rng_seed: RngSeed::Fixed(1),
        failure_persistence: None,
        ..ProptestConfig::default()
    })]

    #[test]
    fn floats_round_trip_exactly(bit_patterns in prop::collection::vec(any::<u64>(), 250)) {
        let mut results = make_default_results();
        let template = results.comparisons[0].clone();
        results.comparisons = bit_patterns
            .into_iter()
            .map(f64::from_bits)
            .filter(|value| !value.is_nan())
            .chain([f64::INFINITY, f64::NEG_INFINITY, 1e-300, 0.1 + 0.2, 1e21])
            .map(|value| Comparison { statistic: Some(value), ..template.clone() })
            .collect();
        prop_assert_eq!(Results::read(save_fixture(&results).path()).unwrap(), results);
    }
}

#[test]
fn results_without_rows_round_trip() {
    let manifest = make_default_results().manifest;
    let results = Results {
        manifest,
        spec: AnalysisSpec::default(),
        summary: vec![],
        comparisons: vec![],
        screening: vec![],
        joint: Vec::new(),
        blocks: Vec::new(),
        overall_cells: Vec::new(),
        timings: Vec::new(),
        bands: vec![],
    };
    assert_eq!(Results::read(save_fixture(&results).path()).unwrap(), results);
}

#[test]
fn crlf_bom_and_blank_lines_are_ignored() {
    let results = make_default_results();
    let directory = save_fixture(&results);
    for name in ["summary.csv", "comparisons.csv", "screening.csv", "bands.csv"] {
        write_file(
            directory.path(),
            name,
            &format!("\u{feff}{}\n\n", read_file(directory.path(), name)).replace('\n', "\r\n"),
        );
    }
    assert_eq!(Results::read(directory.path()).unwrap(), results);
}

#[test]
fn corrupt_file_error_names_file_and_cause() {
    let get_summary_error = |from: &str, to: &str| get_read_error("summary.csv", |text| text.replacen(from, to, 1));
    assert!(get_summary_error("B,napfd,60", "B,napfd,many").contains("on line 3, \"many\" is not a valid `n`"));
    assert!(get_summary_error("drawn,12.5", "drawn,150").contains("on line 5, budget 150 is out of range"));
    assert!(get_summary_error(",median,", ",middle,").contains("no column `median`"));
    assert!(get_summary_error("\nbee", ",1,2\nbee").contains("is damaged"));
    assert!(get_summary_error("\nbee", "\n\"bee").contains("is damaged"));
    assert!(get_read_error("summary.csv", |text| text[..text.len() - 9].into()).contains("truncated"));
    assert!(
        get_read_error("summary.csv", |text| text.split_inclusive('\n').take(2).collect()).contains("has 1 rows of")
    );
    assert!(get_read_error("bands.csv", |_| String::new()).contains("truncated"));
    assert!(
        get_read_error("comparisons.csv", |text| text.replace(",lsd,", ",dunn,")).contains("unknown variant `dunn`")
    );
    assert!(get_read_error("manifest.json", |text| text[..300].into()).contains("line"));
}

#[test]
fn newer_format_version_is_rejected() {
    assert!(get_read_error("manifest.json", |_| r#"{ "format_version": 99 }"#.into()).contains("upgrade priolab"));
}

#[test]
fn missing_file_error_names_file() {
    for name in ["manifest.json", "summary.csv", "comparisons.csv", "bands.csv"] {
        let directory = save_fixture(&make_default_results());
        fs::remove_file(directory.path().join(name)).unwrap();
        assert!(Results::read(directory.path()).unwrap_err().to_string().contains(name));
    }
}

#[test]
fn output_is_independent_of_thread_count() {
    let save_with_threads = |thread_count| {
        let pool = rayon::ThreadPoolBuilder::new()
            .num_threads(thread_count)
            .build()
            .unwrap();
        read_tree(save_fixture(&pool.install(|| make_results(&["ant", "bee"], &["A", "B", "C", "D", "E", "F"]))).path())
    };
    assert_eq!(save_with_threads(1), save_with_threads(3));
}

#[test]
fn frame_has_typed_columns_and_unescaped_labels() {
    let frame = Cell::frame(&make_results(&["007"], &["=A"]).summary);
    assert_eq!(frame.column("technique").unwrap().str().unwrap().get(0), Some("=A"));
    assert_eq!(frame.column("budget").unwrap().f64().unwrap().get(1), Some(12.5));
    assert_eq!(frame.column("n").unwrap().u64().unwrap().get(0), Some(60));
}

#[test]
fn each_command_replaces_only_its_own_files() {
    let directory = save_fixture(&make_default_results());
    let path = directory.path();
    let index = open_for_index(path).unwrap();
    index.write(INDEX, b"all").unwrap();
    index.commit().unwrap();
    let report = open_for_report(path).unwrap();
    assert!(report.write("summary.csv", b"").is_err());
    report.commit().unwrap();
    assert!(!path.join(REPORT).exists() && Results::read(path).is_ok());
    save_results(
        path,
        &Results {
            bands: vec![],
            ..make_default_results()
        },
        &[],
    )
    .unwrap();
    assert!(!path.join("bands.csv").exists() && read_file(path, INDEX) == "all");
}

#[test]
fn conflicting_user_file_is_rejected_on_open() {
    for name in [
        "summary.csv",
        "manifest.json",
        "report.html",
        "tables",
        "observations.parquet/part-0",
    ] {
        let directory = tempdir().unwrap();
        write_file(directory.path(), name, "mine");
        let original_files = read_tree(directory.path());
        assert!(
            open_for_run(directory.path())
                .unwrap_err()
                .to_string()
                .contains("is in the way"),
            "{name}"
        );
        assert_eq!(read_tree(directory.path()), original_files);
    }
}

#[test]
fn format_1_directory_opens() {
    // Never regenerate this directory: it represents those that users already have.
    let results = Results::read(&Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/format-1")).unwrap();
    assert_eq!(
        (results.manifest.format_version, results.manifest.solver_records.len()),
        (2, 1)
    );
    assert_eq!(results.spec.report.claims[0].text, "B beats A.");
    let cell = &results.summary[3];
    assert_eq!(
        (cell.technique.as_str(), cell.budget.percent(), cell.n, cell.mean),
        ("B", 12.5, 60, 64.2284)
    );
    assert_eq!(
        results
            .comparisons
            .iter()
            .map(|row| row.test)
            .collect::<HashSet<_>>()
            .len(),
        9
    );
    assert_eq!((results.screening[0].rerun, results.bands[0].draws), (true, 9));
}
