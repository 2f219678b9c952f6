//! SIR's `PROGRAM_sen_matrix`: the fault-exposing potential (FEP) of each test for each statement.
//!
//! After `;` comments, the file has the procedure count, the test count T and a copy of the universe. Each procedure
//! then has `pN:` and its highest node number, and each of its statements `sN:` and the rows `t0: VALUE` to `tT: VALUE`.
//! Test T is padding, for which the copy repeats the last line. The value -1 means that there is no data.

use priolab_model::Matrix;

use super::sir::Tokenizer;
use crate::error::{Result, fail, format_excerpt};
use crate::io::text;
use crate::limits;

const PROCEDURE_COUNT_LABEL: &str = " is highest procedure";
const TEST_COUNT_LABEL: &str = " is highest test";

/// Whether `file_name` is the matrix over statements. The `_fl_` matrix is over functions.
pub fn is_file_name(file_name: &str) -> bool {
    let file_name = file_name.trim_suffix(".gz");
    file_name.ends_with("_sen_matrix") && !file_name.ends_with("_fl_sen_matrix")
}

/// Whether `bytes` starts with the header of SIR's FEP matrix.
pub fn has_signature(bytes: &[u8]) -> bool {
    skip_comments(bytes)
        .next()
        .is_some_and(|(_, line)| line.trim_ascii().ends_with(PROCEDURE_COUNT_LABEL.as_bytes()))
}

/// Returns the numbered lines from the first that is neither blank nor a comment.
fn skip_comments(bytes: &[u8]) -> impl Iterator<Item = (usize, &[u8])> {
    text::split_lines(bytes).skip_while(|(_, line)| line.starts_with(b";") || line.trim_ascii().is_empty())
}

/// Returns a weighted matrix with one column per statement, in the order of the file.
pub fn parse_matrix(bytes: &[u8]) -> Result<Matrix> {
    let mut lines = skip_comments(bytes);
    let (_, procedure_count) = parse_count(lines.next(), PROCEDURE_COUNT_LABEL)?;
    let (header_line_count, test_count) = parse_count(lines.next(), TEST_COUNT_LABEL)?;
    let has_padding_test = lines
        .nth(test_count)
        .is_some_and(|(_, line)| line.trim_ascii() != b"p1:");
    let mut tokens = Tokenizer::after_lines(bytes, header_line_count + test_count + usize::from(has_padding_test));

    let mut rows = vec![Vec::new(); test_count];
    let mut statement_count = 0;
    for procedure in 1..=procedure_count {
        tokens.parse_labeled_number("p", procedure..procedure + 1)?;
        let highest_node = tokens.parse_labeled_number("", 0..limits::MAX_COLUMNS)?;
        while tokens.next_starts_with(b's') {
            tokens.parse_labeled_number("s", 0..highest_node + 1)?;
            for test in 0..=test_count {
                tokens.parse_labeled_number("t", test..test + 1)?;
                let potential = parse_potential(&mut tokens)?;
                if potential > 0.0
                    && let Some(row) = rows.get_mut(test)
                {
                    row.push((statement_count, potential));
                }
            }
            statement_count += 1;
            limits::check_count(statement_count, limits::MAX_COLUMNS, "statements")?;
        }
    }
    tokens.expect_end()?;
    Ok(Matrix::from_weighted_rows(statement_count, rows))
}

/// Parses a header line such as `9 is highest procedure`. Returns its line number and the count.
fn parse_count(line: Option<(usize, &[u8])>, label: &str) -> Result<(usize, usize)> {
    let Some((line_number, line)) = line else {
        fail!("the file is truncated: expected `N{label}`; download it again");
    };
    let digits = line.trim_ascii().strip_suffix(label.as_bytes());
    match digits.and_then(text::parse_integer) {
        Some(count @ 1..=limits::MAX_ROWS) => Ok((line_number, count)),
        _ => fail!(
            at line_number,
            "expected `N{label}` with N from 1 to {}, found `{}`",
            limits::MAX_ROWS,
            format_excerpt(line)
        ),
    }
}

#[inline]
fn parse_potential(tokens: &mut Tokenizer) -> Result<f64> {
    let token = tokens.next_token();
    if token == b"-1" {
        return Ok(0.0);
    }
    match str::from_utf8(token).ok().and_then(|digits| digits.parse().ok()) {
        Some(potential @ 0.0..=1.0) => Ok(potential),
        _ => Err(tokens.create_token_error(token, "a value from 0 to 1, or -1")),
    }
}
