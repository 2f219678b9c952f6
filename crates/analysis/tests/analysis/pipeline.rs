//! The analysis of scores in a score store.

use priolab_analysis::{spec::*, *};
use priolab_results::polars::prelude::DataFrame;
use priolab_results::*;
use tempfile::tempdir;

use crate::fixtures::*;

const MISSING: f64 = f64::NAN;

fn make_key(hash: &str) -> ReplayKey {
    ReplayKey {
        hash: hash.into(),
        is_reusable: true,
    }
}

/// Stores two techniques' scores under two budgets, with the suites in reverse order, and combines them.
fn analyze_scores(
    [suite_count, session_count, suites_per_part]: [usize; 3],
    every_session: bool,
    get_score: impl Fn([usize; 4]) -> f64,
) -> (Results, DataFrame) {
    let techniques = vec!["=B".to_owned(), "A".to_owned()];
    let keys = vec![make_key("b"), make_key("a")];
    let batch = Batch {
        role: Default::default(),
        purpose: Purpose::Summary,
        scenario_index: 0,
        techniques,
        keys: keys.clone(),
        metric_columns: vec!["napfd".to_owned()],
        unit_count: suite_count,
        units_per_part: suites_per_part,
    };
    let (manifest, batches) = (make_manifest(&["007"], &["=B", "A"]), vec![batch]);
    let (exports, names) = (
        Exports {
            every_session,
            ..Exports::default()
        },
        vec![HistoryNames::default()],
    );
    let plan = PartitionPlan {
        requests: vec![],
        overrides: serde_json::Value::Null,
        per_suite_scenarios: vec![],
        manifest,
        exports,
        history_names: names,
        sweep_variants: vec![],
        rerun_count: 0,
        batches,
    };
    let path = tempdir().unwrap();
    let directory = open_for_run(path.path()).unwrap();
    let store = ScoreStore::resume(&directory, "build", false).unwrap();
    for id in plan.parts() {
        let units: Vec<usize> = plan.batches[0]
            .unit_range(id)
            .map(|unit| suite_count - 1 - unit)
            .collect();
        let mut blocks = Vec::new();
        for (technique, budget) in [(0, 0), (0, 1), (1, 0), (1, 1)] {
            let mut values = Vec::new();
            for &suite in &units {
                values.extend((0..session_count).map(|session| get_score([budget, technique, suite, session])));
            }
            let solver_block = ValueBlock::default();
            blocks.extend([
                ValueBlock {
                    width: session_count,
                    values,
                },
                solver_block,
            ]);
        }
        let layout = Layout {
            keys: keys.clone(),
            budgets: plan.get_budgets(&plan.batches[0]).to_vec(),
            columns: plan.list_columns(&plan.batches[0]),
            units: Units::Subset(units),
        };
        store.write(layout, blocks.into_iter()).unwrap();
    }
    let results = analyze_and_export(&plan, &store, &AnalysisSpec::default(), &directory).unwrap();
    if every_session {
        assert_eq!(analyze(&plan, &store, &AnalysisSpec::default()).unwrap(), results);
    }
    directory.commit().unwrap();
    (results, observations(path.path()).unwrap())
}

fn format_row(frame: &DataFrame, row: usize) -> String {
    let fields = frame
        .columns()
        .iter()
        .map(|column| column.get(row).unwrap().str_value().into_owned());
    fields.collect::<Vec<_>>().join("|")
}

fn format_observations(every_session: bool) -> Vec<String> {
    let (_, frame) = analyze_scores([2, 2, 1], every_session, |index| match index {
        [0, 0, 1, session] => [10.0, 15.0][session],
        [1, 1, 0, 1] => 7.0,
        _ => MISSING,
    });
    let names: Vec<&str> = frame.columns().iter().map(|column| column.name().as_str()).collect();
    [names.join("|")]
        .into_iter()
        .chain((0..frame.height()).map(|row| format_row(&frame, row)))
        .collect()
}

#[test]
fn each_suite_with_a_score_has_a_row_with_its_mean() {
    let header = "subject|suites|budget|technique|metric|suite|score";
    assert_eq!(
        format_observations(false),
        [header, "007|drawn|5.0|=B|napfd|2|12.5", "007|drawn|12.5|A|napfd|1|7.0"]
    );
}

#[test]
fn every_session_export_has_one_row_per_session() {
    let expected = [
        "subject|suites|budget|technique|metric|suite|session|score",
        "007|drawn|5.0|=B|napfd|2|1|10.0",
        "007|drawn|5.0|=B|napfd|2|2|15.0",
        "007|drawn|12.5|A|napfd|1|2|7.0",
    ];
    assert_eq!(format_observations(true), expected);
}

#[test]
fn chunked_reads_preserve_scores_and_labels() {
    let get_score = |[budget, technique, suite, _]: [usize; 4]| (budget * 200_000 + technique * 100_000 + suite) as f64;
    let (results, frame) = analyze_scores([40_000, 30, 9_000], false, get_score);
    let min_scores: Vec<f64> = results.summary.iter().map(|cell| cell.min).collect();
    assert_eq!(
        (min_scores, frame.height()),
        (vec![0.0, 100_000.0, 200_000.0, 300_000.0], 160_000)
    );
    assert_eq!(format_row(&frame, 39_999), "007|drawn|5.0|=B|napfd|40000|39999.0");
    assert_eq!(format_row(&frame, 65_536), "007|drawn|5.0|A|napfd|25537|125536.0");
    assert_eq!(format_row(&frame, 159_999), "007|drawn|12.5|A|napfd|40000|339999.0");
}

#[test]
fn spilled_units_are_compared_in_pairs() {
    // Two cells of this size exceed the in-memory limit of a group, so the second is spilled to disk.
    let suite_count = (1 << 21) + 2;
    let (results, _) = analyze_scores(
        [suite_count, 1, 1 << 19],
        false,
        |[budget, technique, suite, _]| match budget {
            0 => (suite % 2 * 2 + 1 - technique) as f64,
            _ => MISSING,
        },
    );
    let find_row = |test| results.comparisons.iter().find(|row| row.test == test).unwrap();
    let paired = find_row(Test::Paired);
    assert_eq!(
        (paired.n, paired.low, paired.high),
        (suite_count as u64, Some(1.0), Some(1.0))
    );
    assert_eq!(find_row(Test::A12).estimate, Some(0.75));
}

#[test]
fn part_size_does_not_affect_results() {
    let get_score =
        |[budget, technique, suite, session]: [usize; 4]| ((suite * 7 + session * 3 + budget) % (5 + technique)) as f64;
    let expected = analyze_scores([23, 4, 23], true, get_score);
    for suites_per_part in [1, 5, 22] {
        assert_eq!(analyze_scores([23, 4, suites_per_part], true, get_score), expected);
    }
}

#[test]
fn run_without_scores_writes_valid_observations_file() {
    assert_eq!(analyze_scores([1, 1, 1], false, |_| MISSING).1.shape(), (0, 7));
}

#[test]
fn corrupted_or_truncated_part_is_rejected() {
    let path = tempdir().unwrap();
    let budget = priolab_model::Budget::try_from(100.0).unwrap();
    let layout = Layout {
        keys: vec![make_key("a")],
        budgets: vec![budget],
        columns: vec!["napfd".into()],
        units: Units::All(1),
    };
    let block = ValueBlock {
        width: 40,
        values: (0..40).map(|score| f64::from(score) + 0.1).collect(),
    };
    ScoreStore::new(path.path())
        .write(layout.clone(), [block].into_iter())
        .unwrap();
    let is_stored = || {
        let store = ScoreStore::new(path.path());
        store.load_checkpoints();
        store.find_stored_units(&layout.keys[0], budget, &layout.columns, 1)[0]
    };

    let file = path.path().read_dir().unwrap().next().unwrap().unwrap().path();
    let expected = std::fs::read(&file).unwrap();
    for offset in 0..expected.len() {
        let mut corrupted_bytes = expected.clone();
        corrupted_bytes[offset] ^= 1 << (offset % 8);
        for bytes in [&corrupted_bytes, &expected[..offset]] {
            std::fs::write(&file, bytes).unwrap();
            assert!(!is_stored(), "offset {offset}");
        }
    }
    std::fs::write(&file, &expected).unwrap();
    assert!(is_stored());
}
