//! The text of each test, such as its source code or its command line.
//!
//! A text has arbitrary content, so the file name determines the format: a `.csv` or `.tsv` file is a table with the
//! column `text` and optionally `test`, and any other file has one line per test.

use crate::assembly::names::NamedTests;
use crate::error::{Error, Result, fail};
use crate::io::source::Source;
use crate::limits;
use crate::table::keywords;

/// The content of a text file.
pub struct TestTexts {
    pub texts: Vec<String>,
    /// The test of each text, if the file names them.
    pub tests: Option<NamedTests>,
}

pub fn read_texts(source: &Source) -> Result<TestTexts> {
    let file_name = source.get_normalized_name();
    let is_table = file_name.ends_with(".csv") || file_name.ends_with(".tsv");
    source.parse_text(|content| {
        let parsed = if is_table {
            parse_table(content)?
        } else {
            parse_lines(content)?
        };
        if parsed.texts.is_empty() {
            fail!("contains no tests");
        }
        Ok(parsed)
    })
}

fn parse_lines(content: &str) -> Result<TestTexts> {
    limits::check_count(content.lines().count(), limits::MAX_ROWS, "tests")?;
    Ok(TestTexts {
        texts: content.lines().map(str::to_owned).collect(),
        tests: None,
    })
}

/// `Grid` is not used: it trims cells and skips empty rows, and both are data here.
fn parse_table(content: &str) -> Result<TestTexts> {
    // Source code contains separator characters, so the separator is detected from the header only.
    let header_line = content.trim_start().lines().next().unwrap_or_default();
    let separator = header_line.bytes().find(|byte| b",;\t".contains(byte)).unwrap_or(b',');
    let mut reader = csv::ReaderBuilder::new()
        .delimiter(separator)
        .flexible(true)
        .from_reader(content.as_bytes());
    let header = reader.headers().map_err(|error| Error::new(error.to_string()))?.clone();
    let column_names = header.iter().map(keywords::trim_cell);
    let test_column = keywords::find_test_column(column_names.clone());
    let Some(text_column) = column_names.clone().position(|name| name.eq_ignore_ascii_case("text")) else {
        fail!(at 1, "expected a header with the column `text`; for one text per line, use the extension `.txt`");
    };

    let mut tests = NamedTests::default();
    let mut texts = Vec::new();
    let mut last_row_position = csv::Position::new();
    for row in reader.records() {
        let row = row.map_err(|error| Error::new(error.to_string()))?;
        last_row_position = row.position().expect("a parsed row has a position").clone();
        let line = last_row_position.line() as usize;
        if test_column.is_some() && row.iter().all(|cell| cell.trim().is_empty()) {
            continue;
        }
        if row.len() != header.len() {
            fail!(at line, "ragged row: {} cells where the table has {}; quote a text that contains the separator", row.len(), header.len());
        }
        if let Some(test_column) = test_column {
            tests.add(keywords::trim_cell(&row[test_column]), line)?;
        }
        texts.push(row[text_column].replace("\r\n", "\n"));
        limits::check_count(texts.len(), limits::MAX_ROWS, "tests")?;
    }

    // The csv crate extends an unclosed quote to the end of the file.
    let last_row = &content[last_row_position.byte() as usize..];
    if last_row.trim().contains('\n') && last_row.matches('"').count() % 2 == 1 {
        fail!(at last_row_position.line() as usize, "a quote is not closed");
    }
    Ok(TestTexts {
        texts,
        tests: test_column.map(|_| tests),
    })
}
