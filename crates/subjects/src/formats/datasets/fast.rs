//! The inputs of FAST (Miranda et al. 2018): ID lists whose file name states the criterion, and the tests' texts.

use crate::formats::generic::ids;
use crate::formats::reader::{Reader, Role};

pub const READER: Reader = Reader {
    name: "fast",
    summary: "FAST's `NAME-line.txt`, `NAME-branch.txt` and `NAME-function.txt` (format `ids`), and `NAME-bbox.txt` (texts)",
    origin: Some("FAST"),
    get_roles: |file_name| match file_name.strip_suffix(".txt").and_then(|stem| stem.rsplit_once('-')) {
        Some((_, criterion @ ("line" | "branch" | "function"))) => vec![Role::from_criterion(criterion)],
        Some((_, "bbox")) => vec![Role::Texts],
        _ => Vec::new(),
    },
    read_coverage: ids::READER.read_coverage,
    ..Reader::DEFAULT
};
