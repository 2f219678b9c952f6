//! The `history` format: a CI history as a table with one row per test run, such as the RETECS datasets.

use crate::formats::reader::{FormatMatch, Reader};
use crate::history::columns::VERDICT_COLUMNS;
use crate::history::options::ColumnMap;
use crate::history::table::{self, Layout};
use crate::table::grid::Grid;
use crate::table::keywords::BUILD_KEYWORDS;

pub const READER: Reader = Reader {
    name: "history",
    summary: "a CI history: a table with the columns `build`, `test`, `verdict` and optionally `duration`",
    detect_format: |sample| match &sample.table {
        Some(table)
            if table
                .grid
                .find_column(&BUILD_KEYWORDS)
                .and(table.grid.find_column(&VERDICT_COLUMNS))
                .is_some() =>
        {
            FormatMatch::Header
        }
        // Any other table is a weak match, so that the reader's error can name the missing column.
        table => FormatMatch::Layout.only_if(table.is_some() || sample.numeric_rows.is_some()),
    },
    read_history: Some(|source, request| {
        table::read_history(source, request, |grid| Layout {
            map: request.columns.cloned().unwrap_or_else(|| infer_column_map(grid)),
            ..Layout::default()
        })
    }),
    ..Reader::DEFAULT
};

/// Returns the RETECS conventions if the table has its `CalcPrio` column, and the defaults otherwise.
///
/// RETECS tables state no time unit. Milliseconds are assumed: in seconds, ABB's longest build would take three years.
fn infer_column_map(grid: &Grid) -> ColumnMap {
    if grid.find_column(&["calcprio"]).is_none() {
        return ColumnMap::default();
    }
    ColumnMap {
        unit: Some("ms".to_owned()),
        failing: vec!["1".to_owned()],
        ..ColumnMap::default()
    }
}
