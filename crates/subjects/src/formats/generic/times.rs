//! The `times` format: one execution time per test, matched by test name or by line order.

use crate::formats::reader::{FormatMatch, Reader};
use crate::table::values;

pub const READER: Reader = Reader {
    name: "times",
    summary: "one time per line, or a table with a column of tests and one of times",
    detect_format: |sample| FormatMatch::Layout.only_if(sample.numeric_rows.is_some() || sample.table.is_some()),
    read_times: Some(|source, request| source.parse_text(|text| values::parse_times(text, request.unit, false))),
    ..Reader::DEFAULT
};
