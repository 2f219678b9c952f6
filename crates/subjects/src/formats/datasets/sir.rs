//! SIR's file formats: the universe, fault matrices and `thcovt` traces.
//!
//! The files are parsed as bytes, since the command lines of tests need not be valid UTF-8.

use foldhash::HashMap;
use memchr::memmem;
use priolab_model::{BitSet, Matrix};

use crate::assembly::matrix::NamedMatrix;
use crate::discovery::sample::FileSample;
use crate::error::{Error, Result, fail, format_excerpt};
use crate::formats::reader::{FormatMatch, Reader};
use crate::io::id_list::parser::IdColumns;
use crate::io::source::Source;
use crate::io::text;
use crate::limits;
use crate::load_options::FUNCTION;

pub const READER: Reader = Reader {
    name: "sir",
    summary: "SIR's `fault-matrix`, `selmu_matrix` or `thcovt`",
    origin: Some("SIR"),
    file_suffixes: &["fault-matrix", "selmu_matrix", "thcovt"],
    detect_format,
    read_coverage: Some(|source, request| {
        source
            .parse_bytes(|bytes| parse_traces(bytes, request.criterion == FUNCTION))
            .map(NamedMatrix::without_names)
    }),
    read_faults: Some(|source, _| source.parse_bytes(parse_fault_matrix).map(NamedMatrix::without_names)),
    ..Reader::DEFAULT
};

/// Matches the first line of a fault matrix, or the second and third lines of a trace file.
fn detect_format(sample: &FileSample) -> FormatMatch {
    let mut lines = text::split_lines(sample.bytes).map(|(_, line)| line.trim_ascii());
    let [first, second, third] = std::array::from_fn(|_| lines.next().unwrap_or_default());
    FormatMatch::Signature
        .only_if(first.ends_with(b" listversions") || (second.starts_with(b"test ") && third.starts_with(b"proc ")))
}

/// A line with its 1-based number.
type NumberedLine<'a> = (usize, &'a [u8]);

/// Maps a test's command line, by which suites refer to it, to its index. A duplicate line maps to its first index.
pub struct Universe {
    test_count: usize,
    by_exact_line: HashMap<Box<[u8]>, u32>,
    by_trimmed_line: HashMap<Box<[u8]>, u32>,
}

impl Universe {
    /// Reads a universe, or the copy of it at the top of a fault matrix.
    pub fn from_source(source: &Source) -> Result<Self> {
        source.parse_bytes(|bytes| {
            let mut lines = text::split_lines(bytes);
            let max_line_count = if source.get_normalized_name() == "fault-matrix" {
                parse_fault_header(&mut lines)?.test_count
            } else {
                usize::MAX
            };
            let mut universe = Self {
                test_count: 0,
                by_exact_line: HashMap::default(),
                by_trimmed_line: HashMap::default(),
            };
            for (test, (_, line)) in (0..).zip(lines.take(max_line_count)) {
                universe.test_count += 1;
                limits::check_count(universe.test_count, limits::MAX_ROWS, "tests")?;
                universe.by_exact_line.entry(line.into()).or_insert(test);
                universe.by_trimmed_line.entry(line.trim_ascii().into()).or_insert(test);
            }
            if universe.test_count == 0 {
                fail!("contains no tests");
            }
            Ok(universe)
        })
    }

    pub fn len(&self) -> usize {
        self.test_count
    }

    /// Returns the index of the test on a suite's `line`, or `None` for a blank line that is not in the universe.
    #[inline]
    pub fn find_test(&self, line: &[u8]) -> Result<Option<u32>> {
        let test = self
            .by_exact_line
            .get(line)
            .or_else(|| self.by_trimmed_line.get(line.trim_ascii()))
            .or_else(|| self.find_with_renamed_directory(line.trim_ascii()));
        if test.is_none() && !line.trim_ascii().is_empty() {
            fail!(
                "`{}` is not a line of the universe; does this plan belong to another subject?",
                format_excerpt(line)
            );
        }
        Ok(test.copied())
    }

    /// Some plans refer to the input directory as `input/`, where the universe has `universe/`.
    fn find_with_renamed_directory(&self, line: &[u8]) -> Option<&u32> {
        const OLD_DIRECTORY: &[u8] = b"input/";
        let start = memmem::find(line, OLD_DIRECTORY)?;
        let renamed_line = [&line[..start], b"universe/", &line[start + OLD_DIRECTORY.len()..]].concat();
        self.by_trimmed_line.get(&renamed_line[..])
    }
}

/// The counts on the first two lines of a fault matrix.
struct FaultHeader {
    fault_count: usize,
    test_count: usize,
}

fn parse_fault_header<'a>(lines: &mut impl Iterator<Item = NumberedLine<'a>>) -> Result<FaultHeader> {
    let (_, first_line) = lines.next().unwrap_or_default();
    let (_, second_line) = lines.next().unwrap_or_default();
    Ok(FaultHeader {
        fault_count: parse_count(first_line, "listversions", limits::MAX_COLUMNS).map_err(|error| error.at_line(1))?,
        test_count: parse_count(second_line, "listtests", limits::MAX_ROWS).map_err(|error| error.at_line(2))?,
    })
}

/// Parses a header line such as `12 listtests`.
fn parse_count(line: &[u8], label: &str, max_count: usize) -> Result<usize> {
    let digits = line.trim_ascii().strip_suffix(label.as_bytes());
    let Some(count) = digits.and_then(|digits| text::parse_integer(digits.trim_ascii())) else {
        fail!("expected a count and `{label}`, found `{}`", format_excerpt(line))
    };
    limits::check_count(count, max_count, label.trim_prefix("list"))?;
    Ok(count)
}

/// Splits a file at whitespace, and creates errors with the current line number.
pub struct Tokenizer<'a> {
    bytes: &'a [u8],
    offset: usize,
}

impl<'a> Tokenizer<'a> {
    /// Starts after the first `line_count` lines of `bytes`.
    pub fn after_lines(bytes: &'a [u8], line_count: usize) -> Self {
        let offset = memchr::memchr_iter(b'\n', bytes).nth(line_count - 1);
        Self {
            bytes,
            offset: offset.unwrap_or(bytes.len()),
        }
    }

    /// Whether the next token starts with `byte`.
    pub fn next_starts_with(&self, byte: u8) -> bool {
        self.bytes[self.offset..].trim_ascii_start().first() == Some(&byte)
    }

    #[inline(always)]
    pub fn next_token(&mut self) -> &'a [u8] {
        let rest = self.bytes[self.offset..].trim_ascii_start();
        let token = &rest[..rest.iter().position(|&byte| byte <= b' ').unwrap_or(rest.len())];
        self.offset = self.bytes.len() - rest.len() + token.len();
        token
    }

    /// Parses a token such as `v12:`, which consists of `label`, a number in `range` and an optional colon.
    #[inline(always)]
    pub fn parse_labeled_number(&mut self, label: &str, range: std::ops::Range<usize>) -> Result<usize> {
        let token = self.next_token();
        match token
            .strip_suffix(b":")
            .unwrap_or(token)
            .strip_prefix(label.as_bytes())
            .and_then(text::parse_integer)
        {
            Some(number) if range.contains(&number) => Ok(number),
            _ if range.len() == 1 => Err(self.create_token_error(token, &format!("`{label}{}`", range.start))),
            _ => Err(self.create_token_error(
                token,
                &format!("`{label}{}` to `{label}{}`", range.start, range.end.saturating_sub(1)),
            )),
        }
    }

    fn expect_keyword(&mut self, keyword: &str) -> Result<()> {
        let token = self.next_token();
        if token == keyword.as_bytes() {
            Ok(())
        } else {
            Err(self.create_token_error(token, &format!("`{keyword}`")))
        }
    }

    pub fn expect_end(&mut self) -> Result<()> {
        let token = self.next_token();
        if self.offset == self.bytes.len() && token.is_empty() {
            Ok(())
        } else {
            Err(self.create_token_error(token, "the end of the file, according to the counts in its header"))
        }
    }

    /// Creates the error for finding `token` instead of `expected`.
    #[cold]
    pub fn create_token_error(&self, token: &[u8], expected: &str) -> Error {
        let is_last_token = self.bytes[self.offset..].trim_ascii().is_empty();
        if is_last_token && (token.is_empty() || self.offset == self.bytes.len()) {
            return self.create_error(format!("the file is truncated: expected {expected}; download it again"));
        }

        // An empty token means that the tokenizer stopped at a control character.
        let actual_token = if token.is_empty() {
            &self.bytes[self.offset..=self.offset]
        } else {
            token
        };
        self.create_error(format!("expected {expected}, found `{}`", format_excerpt(actual_token)))
    }

    fn create_error(&self, message: String) -> Error {
        Error::new(message).at_line(text::get_line_number(
            self.bytes,
            self.offset.min(self.bytes.len().saturating_sub(1)),
        ))
    }

    /// Stores `row` at index `test`. Some files list their tests in lexicographic instead of numeric order.
    fn store_row(&self, rows: &mut [Option<Vec<usize>>], test: usize, row: Vec<usize>) -> Result<()> {
        if rows[test].replace(row).is_some() {
            return Err(self.create_error(format!("test {test} is listed twice")));
        }
        Ok(())
    }
}

/// Parses a fault matrix: the header, a copy of the universe, and for each test `unitestN:` and pairs like `v1: 0`.
fn parse_fault_matrix(bytes: &[u8]) -> Result<Matrix> {
    let FaultHeader {
        fault_count,
        test_count,
    } = parse_fault_header(&mut text::split_lines(bytes))?;
    let mut tokens = Tokenizer::after_lines(bytes, 2 + test_count);

    let mut rows = vec![None; test_count];
    let mut seen_faults = BitSet::new(fault_count);
    for _ in 0..test_count {
        let test = tokens.parse_labeled_number("unitest", 0..test_count)?;
        let mut row = Vec::new();
        seen_faults.clear();
        for _ in 0..fault_count {
            let fault = tokens.parse_labeled_number("v", 1..fault_count + 1)? - 1;
            if seen_faults.contains(fault) {
                return Err(tokens.create_error(format!("fault {} is listed twice for test {test}", fault + 1)));
            }
            seen_faults.insert(fault);
            match tokens.next_token() {
                b"0" => {}
                b"1" => row.push(fault),
                token => return Err(tokens.create_token_error(token, "0 or 1")),
            }
        }
        tokens.store_row(&mut rows, test, row)?;
    }
    tokens.expect_end()?;
    Ok(Matrix::from_rows(fault_count, rows.into_iter().flatten()))
}

/// Parses a `thcovt` file into the control flow nodes that each test covers, or only the procedures that it enters.
///
/// The file has the test and procedure counts, then for each test `test N` and for each procedure `proc N COUNT
/// NODE...`.
fn parse_traces(bytes: &[u8], is_procedure_level: bool) -> Result<Matrix> {
    let mut tokens = Tokenizer {
        bytes: text::strip_bom(bytes),
        offset: 0,
    };
    let test_count = tokens.parse_labeled_number("", 1..limits::MAX_ROWS + 1)?;
    let procedure_count = tokens.parse_labeled_number("", 1..limits::MAX_ROWS + 1)?;

    let mut rows = vec![None; test_count];
    let mut node_columns = IdColumns::default();
    for _ in 0..test_count {
        tokens.expect_keyword("test")?;
        let test = tokens.parse_labeled_number("", 0..test_count)?;
        let mut row = Vec::new();
        for _ in 0..procedure_count {
            tokens.expect_keyword("proc")?;
            let procedure = tokens.parse_labeled_number("", 1..procedure_count + 1)? - 1;
            let node_count = tokens.parse_labeled_number("", 0..limits::MAX_COLUMNS)?;
            if is_procedure_level && node_count > 0 {
                row.push(procedure);
            }
            for _ in 0..node_count {
                let node = tokens.parse_labeled_number("", 0..limits::MAX_COLUMNS)?;
                if !is_procedure_level {
                    // Node numbers are unique only within a procedure.
                    row.push(node_columns.get_or_insert(node * procedure_count + procedure));
                }
            }
            node_columns.check_limit()?;
        }
        tokens.store_row(&mut rows, test, row)?;
    }
    tokens.expect_end()?;

    let min_column_count = if is_procedure_level { procedure_count } else { 0 };
    Ok(Matrix::from_rows(min_column_count, rows.into_iter().flatten()))
}
