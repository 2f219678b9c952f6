//! The CI histories of COLEMAN (Prado Lima and Vergilio 2022).
//!
//! The tables have the RETECS columns, but `Cycle` is a day with several builds, so `BuildId` identifies the build.

use crate::formats::reader::{FormatMatch, Reader};
use crate::history::options::{BuildOrder, ColumnMap};
use crate::history::table::{self, Layout};
use crate::io::source::find_file;

const TABLE_FILE: &str = "features-engineered.csv";

pub const READER: Reader = Reader {
    name: "coleman",
    summary: "COLEMAN's `features-engineered.csv`, whose directory names the subject",
    origin: Some("COLEMAN"),
    detect_format: |sample| {
        FormatMatch::Signature.only_if(sample.has_columns(&["BuildId", "Name", "CalcPrio", "LastRun", "Verdict"]))
    },
    matches_directory: |directory| find_file(&directory.join(TABLE_FILE)).is_some(),
    read_history: Some(|source, request| {
        table::read_history(&source.resolve_file(TABLE_FILE), request, |_| build_layout())
    }),
    ..Reader::DEFAULT
};

fn build_layout() -> Layout<'static> {
    let map = ColumnMap {
        failing: vec!["1".to_owned()],
        started: Some("LastRun".to_owned()),
        order: Some(BuildOrder::ByName),
        ..ColumnMap::default()
    };
    Layout {
        map,
        has_thousands_separators: true,
        uses_exact_names: true,
        ..Layout::default()
    }
}
