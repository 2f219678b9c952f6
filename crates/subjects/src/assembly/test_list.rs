//! Parses a list of tests that defines a pool or an order: one test per line, or all tests on a single line.

use crate::assembly::names::NamedTests;
use crate::error::{Result, fail};
use crate::io::text;
use crate::table::keywords;

/// The maximum number of lines in a title and header together.
const MAX_PREAMBLE_LINE_COUNT: usize = 4;

/// Parses a list of tests.
///
/// A line that `is_known_test` accepts is never treated as a header or split into several names. Duplicates are
/// allowed if the list only names the rows of other files (`is_joined_by_position`).
pub fn parse_test_list(
    text: &str,
    is_known_test: impl Fn(&str) -> bool,
    is_joined_by_position: bool,
) -> Result<NamedTests> {
    if !is_known_test(text.lines().next().unwrap_or("").trim()) {
        text::reject_markup(text)?;
    }
    let lines = (1..)
        .zip(text.lines().map(str::trim))
        .filter(|(_, line)| !line.trim_matches(keywords::SEPARATORS).is_empty());
    let preamble_length = count_preamble_lines(lines.clone().map(|(_, line)| line), &is_known_test);
    let lines = lines.skip(preamble_length);
    let is_single_line = lines.clone().nth(1).is_none();

    let mut tests = NamedTests::default();
    for (line_number, line) in lines {
        let line = if is_known_test(line) {
            line
        } else {
            line.trim_end_matches(keywords::SEPARATORS)
        };
        let unquoted = keywords::trim_cell(line);
        let is_quoted = unquoted.len() < line.len() && !is_known_test(line);
        let is_one_quoted_name = is_quoted && line.starts_with('"') && !unquoted.replace("\"\"", "").contains('"');

        if is_single_line && !is_one_quoted_name && !is_known_test(unquoted) {
            for name in keywords::split_tokens(line) {
                tests.add_or_rename(name, line_number, is_joined_by_position)?;
            }
        } else if is_quoted {
            tests.add_or_rename(&unquoted.replace("\"\"", "\""), line_number, is_joined_by_position)?;
        } else {
            tests.add_or_rename(line, line_number, is_joined_by_position)?;
        }
    }

    if tests.line_numbers.is_empty() {
        fail!("contains no tests");
    }
    Ok(tests)
}

/// Counts the header line and the title lines above it, or returns 0 if there is no header.
///
/// A title line contains a space and is not a known test.
fn count_preamble_lines<'a>(lines: impl Iterator<Item = &'a str>, is_known_test: impl Fn(&str) -> bool) -> usize {
    for (index, line) in lines.take(MAX_PREAMBLE_LINE_COUNT).enumerate() {
        if is_known_test(keywords::trim_cell(line)) {
            break;
        }
        let name = keywords::trim_cell(line.trim_end_matches(keywords::SEPARATORS));
        let is_header_keyword =
            keywords::is_test_column(name) || matches!(keywords::normalize_column_name(name).as_str(), "order" | "id");
        if is_header_keyword && !is_known_test(name) {
            return index + 1;
        }
        if !line.contains(' ') {
            break;
        }
    }
    0
}
