//! LCOV tracefiles, as `man geninfo` defines them, in which each `TN:` line names a test.

use std::io::BufRead;

use foldhash::HashMap;

use priolab_model::STATEMENT;

use crate::assembly::matrix::NamedMatrix;
use crate::discovery::sample::FileSample;
use crate::error::{Result, fail, format_excerpt};
use crate::formats::reader::{FormatMatch, Reader, Role};
use crate::formats::tools::report::SparseMatrixBuilder;
use crate::io::text;
use crate::limits;
use crate::load_options::{BRANCH, FUNCTION};

pub const READER: Reader = Reader {
    name: "lcov",
    summary: "an LCOV tracefile with a test name (`TN:`) for each test",
    origin: Some("LCOV"),
    detect_format,
    get_roles: |file| match file.rsplit_once('.') {
        Some(("lcov" | "coverage", "info" | "lcov")) => vec![Role::from_criterion(STATEMENT)],
        Some((criterion @ (STATEMENT | BRANCH | FUNCTION), "info" | "lcov")) => vec![Role::from_criterion(criterion)],
        _ => Vec::new(),
    },
    read_coverage: Some(|source, request| source.parse_stream(|lines| read_coverage(lines, request.criterion))),
    ..Reader::DEFAULT
};

fn detect_format(sample: &FileSample) -> FormatMatch {
    let has_record_line = [&b"DA:"[..], b"FN:", b"FNL:", b"end_of_record"]
        .into_iter()
        .any(|prefix| has_line_with_prefix(sample, prefix));
    FormatMatch::Signature.only_if(has_record_line && has_line_with_prefix(sample, b"SF:"))
}

fn has_line_with_prefix(sample: &FileSample, prefix: &[u8]) -> bool {
    sample
        .bytes
        .split(|byte| b"\r\n".contains(byte))
        .any(|line| line.starts_with(prefix))
}

fn read_coverage(reader: &mut dyn BufRead, criterion: &str) -> Result<NamedMatrix> {
    let mut parser = TracefileParser {
        criterion,
        ..TracefileParser::default()
    };
    text::for_each_line(reader, |line| parser.parse_line(line))?;

    if parser.current_file.is_some() {
        fail!(at parser.line_number, "the file is truncated: its last record has no `end_of_record`");
    }
    if parser.builder.test_count() < 2 {
        let hint =
            "after each test run `lcov --capture -d . --test-name NAME -o NAME.info` and `lcov --zerocounters -d .`";
        fail!("has no per-test coverage; {hint}, then concatenate the files");
    }
    if parser.column_count == 0 {
        fail!(
            "has no {criterion} coverage; lcov records branches only with `--branch-coverage` (before 2.0, `--rc lcov_branch_coverage=1`)"
        );
    }
    Ok(parser.builder.finish(parser.column_count))
}

#[derive(Default)]
struct TracefileParser<'a> {
    criterion: &'a str,
    builder: SparseMatrixBuilder,
    /// Maps the path of each source file to its index in `columns_by_file`.
    file_indices: HashMap<Vec<u8>, usize>,
    /// For each source file, the matrix column of each requirement.
    columns_by_file: Vec<HashMap<Vec<u8>, usize>>,
    column_count: usize,
    /// `None` under an empty `TN:`, whose records define requirements but cover none.
    current_test: Option<usize>,
    /// The source file of the open record.
    current_file: Option<usize>,
    /// Whether the previous line belongs to the summary of messages that lcov 2 prints to standard output.
    is_in_message_summary: bool,
    line_number: usize,
}

impl TracefileParser<'_> {
    #[inline]
    fn parse_line(&mut self, line: &[u8]) -> Result<()> {
        self.line_number += 1;
        if self.current_file.is_none() {
            let continues_summary = self.is_in_message_summary && line.starts_with(b"  ");
            self.is_in_message_summary = continues_summary || line.trim_ascii() == b"Message summary:";
            if self.is_in_message_summary {
                return Ok(());
            }
        }

        let line = line.trim_ascii();
        let (tag, fields) = split_first_field(line, b':');
        match tag {
            b"TN" | b"SF" | b"KF" if self.current_file.is_some() => {
                fail!("the previous record has no `end_of_record`; regenerate the file")
            }
            b"TN" if fields.is_empty() => self.current_test = None,
            b"TN" => {
                let name = String::from_utf8_lossy(fields);
                self.current_test = Some(self.builder.intern_test(&name, self.line_number)?);
            }
            b"SF" | b"KF" => {
                let next_index = self.columns_by_file.len();
                self.current_file = Some(*self.file_indices.entry(fields.to_vec()).or_insert(next_index));
                self.columns_by_file
                    .resize_with(self.file_indices.len(), HashMap::default);
            }
            b"end_of_record" => self.current_file = None,
            [] | [b'#', ..] => {}
            _ if !tag.iter().all(u8::is_ascii_uppercase) => {
                fail!(
                    "`{}` is not a valid LCOV line; keep the output of the tests out of this file",
                    format_excerpt(line)
                )
            }
            _ => {
                if let Some(counter) = parse_counter(tag, fields, self.criterion) {
                    self.add_counter(counter, line)?;
                }
            }
        }
        Ok(())
    }

    #[inline]
    fn add_counter(&mut self, counter: Counter, line: &[u8]) -> Result<()> {
        let (Some(file), Some(is_hit)) = (self.current_file, is_hit(counter.count)) else {
            fail!("`{}` lacks a count, or an `SF:` line above it", format_excerpt(line))
        };
        let columns = &mut self.columns_by_file[file];
        let column = match columns.get(counter.requirement) {
            Some(&column) => column,
            None => *columns.entry(counter.requirement.to_vec()).or_insert(self.column_count),
        };
        self.column_count = self.column_count.max(column + 1);
        limits::check_count(self.column_count, limits::MAX_COLUMNS, "requirements")?;

        if is_hit && let Some(test) = self.current_test {
            self.builder.set_cell(test, column)?;
        }
        Ok(())
    }
}

/// The execution count of one line, branch or function.
struct Counter<'a> {
    /// Identifies the requirement within its source file.
    requirement: &'a [u8],
    count: &'a [u8],
}

/// Extracts the counter from the `fields` of a line, or returns `None` if `tag` does not belong to `criterion`.
fn parse_counter<'a>(tag: &[u8], fields: &'a [u8], criterion: &str) -> Option<Counter<'a>> {
    match (tag, criterion) {
        // BRDA:LINE,BLOCK,BRANCH,COUNT
        (b"BRDA", BRANCH) => {
            let (requirement, count) = split_around(fields, fields.iter().rposition(|&byte| byte == b','));
            Some(Counter { requirement, count })
        }
        // FNDA:COUNT,NAME
        (b"FNDA", FUNCTION) => {
            let (count, requirement) = split_first_field(fields, b',');
            Some(Counter { requirement, count })
        }
        // FNA:INDEX,COUNT,NAME
        (b"FNA", FUNCTION) => {
            let (_, rest) = split_first_field(fields, b',');
            let (count, requirement) = split_first_field(rest, b',');
            Some(Counter { requirement, count })
        }
        (_, BRANCH | FUNCTION) => None,
        // DA:LINE,COUNT[,CHECKSUM]
        (b"DA", _) => {
            let (requirement, rest) = split_first_field(fields, b',');
            let (count, _) = split_first_field(rest, b',');
            Some(Counter { requirement, count })
        }
        _ => None,
    }
}

/// Whether `count` is positive, or `None` if it is not a number.
fn is_hit(count: &[u8]) -> Option<bool> {
    if let Some(count) = text::parse_integer(count) {
        return Some(count > 0);
    }
    // `-` denotes a branch whose condition was never evaluated.
    if count == b"-" {
        return Some(false);
    }
    // Some tools write large counts as `1e+06`.
    let count: f64 = std::str::from_utf8(count).ok()?.trim().parse().ok()?;
    Some(count > 0.0)
}

fn split_first_field(bytes: &[u8], separator: u8) -> (&[u8], &[u8]) {
    split_around(bytes, bytes.iter().position(|&byte| byte == separator))
}

/// Returns the bytes before and after `index`. Without an index, the second part is empty.
fn split_around(bytes: &[u8], index: Option<usize>) -> (&[u8], &[u8]) {
    match index {
        Some(index) => (&bytes[..index], &bytes[index + 1..]),
        None => (bytes, &[]),
    }
}
