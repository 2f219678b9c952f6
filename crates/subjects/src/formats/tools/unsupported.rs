//! Reports without per-test data. They are recognized only to be rejected, with a hint on how to produce a supported
//! report.

use super::{coverage_py, major, pit};
use crate::discovery::sample::{self, FileSample};
use crate::error::fail;
use crate::formats::reader::{FormatMatch, Reader};
use crate::formats::tools::report::has_json_key;

pub const READER: Reader = Reader {
    name: "totals",
    summary: "a report without per-test data, such as Cobertura's or JaCoCo's; rejected with a hint on alternatives",
    detect_format: |sample| FormatMatch::Signature.only_if(identify_report(sample).is_some()),
    ..Reader::for_matrix(|source, _| {
        let (description, hint) =
            sample::inspect_file(source, |sample, _| Ok(identify_report(sample)))?.unwrap_or(("a report", LCOV_HINT));
        fail!("is {description}, from which priolab cannot read per-test data; {hint}")
    })
};

const LCOV_HINT: &str = "write an LCOV file for each test, start each with a line `TN:NAME`, and concatenate them";
const GZOLTAR_HINT: &str = "run `mvn test gzoltar:fl-report` with GZoltar's plugin, and pass its `matrix.txt`";

/// Returns a description and a hint if `sample` is the start of a known unsupported report.
fn identify_report(sample: &FileSample) -> Option<(&'static str, &'static str)> {
    let start = sample.bytes.trim_ascii_start();
    let get_header_cell = |column| {
        sample
            .table
            .as_ref()
            .map_or("", |table| table.grid.first_row().cell(column))
    };
    Some(match start {
        _ if start.starts_with(b"SQLite format 3\0") && sample.contains("coverage_schema") => {
            ("coverage.py's data file", coverage_py::HINT)
        }
        _ if has_xml_element(sample, "<coverage ") && sample.contains("coverage.py") => {
            ("coverage.py's XML report", coverage_py::HINT)
        }
        _ if has_xml_element(sample, "<coverage ") => (
            "a Cobertura or Clover report",
            "for Java, use GZoltar's `matrix.txt`; otherwise an LCOV file with a `TN:` line for each test (see docs/guides/coverage-tools.md)",
        ),
        _ if has_xml_element(sample, "<report ") && (sample.contains("JACOCO") || sample.contains("<sessioninfo")) => {
            ("JaCoCo's XML report", GZOLTAR_HINT)
        }
        [1, 0xc0, 0xc0, ..] => ("JaCoCo's or GZoltar's data file", GZOLTAR_HINT),
        _ if start.starts_with(b"GROUP,PACKAGE,CLASS,INSTRUCTION_MISSED") => ("JaCoCo's CSV report", GZOLTAR_HINT),
        _ if is_go_cover_profile(sample) => ("Go's cover profile", LCOV_HINT),
        _ if has_json_key(sample, &["statementMap"]) => ("Istanbul's report", LCOV_HINT),
        _ if start.starts_with(b"MutantNo,") && get_header_cell(1).contains("LIVE") => {
            ("Major's list of mutants", major::HINT)
        }
        _ if get_header_cell(2).starts_with("org.pitest.") => ("PIT's CSV report", pit::HINT),
        _ => return None,
    })
}

/// Whether `sample` is XML that contains `start_tag` and is not a JUnit report.
fn has_xml_element(sample: &FileSample, start_tag: &str) -> bool {
    sample.bytes.trim_ascii_start().starts_with(b"<") && sample.contains(start_tag) && !sample.contains("<testsuite")
}

fn is_go_cover_profile(sample: &FileSample) -> bool {
    const MODE_LINES: [&[u8]; 3] = [b"mode: set", b"mode: count", b"mode: atomic"];
    let start = sample.bytes.trim_ascii_start();
    MODE_LINES.iter().any(|line| start.starts_with(line)) && sample.contains(".go:")
}
