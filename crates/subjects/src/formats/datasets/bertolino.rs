//! The CI histories of Bertolino et al. (2020): one row per test class and commit, with code and history features.

use crate::formats::reader::{FormatMatch, Reader};
use crate::history::options::{BuildOrder, ColumnMap};
use crate::history::table::{self, Layout};
use crate::table::grid::Grid;

/// The columns of the test name, build name, failure count and duration.
const REQUIRED_COLUMNS: [&str; 4] = ["test_class_name", "cycle_id", "current_failures", "time"];
/// Features that are unknown before the run: most count the run's tests and failures, and `time_since` was recorded
/// during the study, possibly after the test ran.
const RUN_FEATURE_COLUMNS: [&str; 4] = ["tests", "current_failures", "failures_%", "time_since"];

pub const READER: Reader = Reader {
    name: "bertolino",
    summary: "a history of Bertolino et al., with a row of features for each test class and commit",
    origin: Some("Bertolino et al."),
    detect_format: |sample| FormatMatch::Signature.only_if(sample.has_columns(&REQUIRED_COLUMNS)),
    read_history: Some(|source, request| table::read_history(source, request, build_layout)),
    ..Reader::DEFAULT
};

fn build_layout(grid: &Grid) -> Layout<'static> {
    let [test, build, failure_count, duration] = REQUIRED_COLUMNS.map(str::to_owned);
    let mut map = ColumnMap {
        test: Some(test),
        build: Some(build),
        failure_counts: vec![failure_count],
        duration: Some(duration),
        order: Some(BuildOrder::OldestFirst),
        ..ColumnMap::default()
    };
    for name in grid.first_row().cells() {
        if contains_name(&RUN_FEATURE_COLUMNS, name) {
            map.run_features.push(name.to_owned());
        } else if !name.is_empty() && !contains_name(&REQUIRED_COLUMNS, name) {
            map.features.push(name.to_owned());
        }
    }
    Layout {
        map,
        uses_exact_names: true,
        ..Layout::default()
    }
}

fn contains_name(column_names: &[&str], name: &str) -> bool {
    column_names
        .iter()
        .any(|candidate| candidate.eq_ignore_ascii_case(name))
}
