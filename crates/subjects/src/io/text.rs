//! Splitting of text into numbered lines with any line terminator, and parsing of integers.

use std::io::BufRead;

use memchr::memchr_iter;

use crate::error::{Error, Result, fail, format_excerpt};
use crate::limits;

pub fn strip_bom(bytes: &[u8]) -> &[u8] {
    bytes.trim_prefix("\u{feff}".as_bytes())
}

/// Rejects JSON, XML and the results of failed downloads, which would otherwise be parsed as tables.
pub fn reject_markup(text: &str) -> Result<()> {
    if text.starts_with("version https://git-lfs.") {
        fail!("is a Git LFS pointer, not the file itself; run `git lfs pull`");
    }
    if is_http_error(text.trim()) {
        fail!(
            "contains only the HTTP error `{}`; download the file again",
            format_excerpt(text.trim())
        );
    }
    let language = match text.trim_start().lines().next().unwrap_or("").trim_end().as_bytes() {
        [b'{', ..] | [b'['] | [b'[', b'{' | b'[' | b'"', ..] | [b'[', .., b']' | b','] => "JSON",
        [b'<', b'?' | b'!', ..] | [b'<', .., b'>' | b'"'] => "XML or HTML",
        _ => return Ok(()),
    };
    fail!(
        "is {language} in a format that is not supported here; `priolab list formats` describes the supported formats"
    )
}

/// Whether `text` is the plain-text body of an HTTP error response, such as `404: Not Found`.
fn is_http_error(text: &str) -> bool {
    const MAX_BYTES: usize = 60;
    const REASONS: [&str; 4] = ["Not Found", "Forbidden", "Unauthorized", "Bad Gateway"];

    match text.split_once([':', ' ']) {
        _ if text.len() > MAX_BYTES => false,
        Some((status, reason)) if matches!(parse_integer(status), Some(400..600)) => reason
            .chars()
            .all(|character| character.is_ascii_alphabetic() || character == ' '),
        _ => REASONS.contains(&text),
    }
}

/// Returns the number, starting at 1, of the line that contains the byte at `offset`.
pub fn get_line_number(bytes: &[u8], offset: usize) -> usize {
    1 + memchr_iter(b'\n', &bytes[..offset.min(bytes.len())]).count()
}

/// Splits `bytes` into lines without terminators, each with its number starting at 1.
pub fn split_lines(bytes: &[u8]) -> impl Iterator<Item = (usize, &[u8])> + Clone {
    let bytes = strip_bom(bytes);
    let unterminated_end = (!bytes.is_empty() && !bytes.ends_with(b"\n")).then_some(bytes.len());
    let mut start = 0;
    (1..).zip(memchr_iter(b'\n', bytes).chain(unterminated_end).map(move |end| {
        let line = &bytes[start..end];
        start = end + 1;
        line.strip_suffix(b"\r").unwrap_or(line)
    }))
}

/// Calls `visit` with each line of a stream that need not fit in memory. Errors get the line number.
pub fn for_each_line(reader: &mut dyn BufRead, mut visit: impl FnMut(&[u8]) -> Result<()>) -> Result<()> {
    let mut visit_line = |line_number, line: &[u8]| {
        let line = if line_number == 1 { strip_bom(line) } else { line };
        visit(line.trim_suffix(b"\r")).map_err(|error| error.at_line(line_number))
    };
    // The start of a line that continues in the next block.
    let mut partial_line = Vec::new();
    let mut line_number = 1;

    loop {
        let block = reader
            .fill_buf()
            .map_err(|error| Error::from(error).at_line(line_number))?;
        if block.is_empty() {
            break;
        }

        let mut start = 0;
        for end in memchr_iter(b'\n', block) {
            if partial_line.is_empty() {
                visit_line(line_number, &block[start..end])?;
            } else {
                partial_line.extend_from_slice(&block[start..end]);
                visit_line(line_number, &partial_line)?;
                partial_line.clear();
            }
            start = end + 1;
            line_number += 1;
        }

        let line_bytes = partial_line.len() + block.len() - start;
        limits::check_count(line_bytes, limits::MAX_LINE_BYTES, "bytes in a line")
            .map_err(|error| error.at_line(line_number))?;
        limits::check_count(line_number, limits::MAX_ENTRIES, "lines").map_err(|error| error.at_line(line_number))?;
        partial_line.extend_from_slice(&block[start..]);
        let block_length = block.len();
        reader.consume(block_length);
    }

    // A file without any line feed may use carriage returns as line terminators.
    let has_no_line_feed = line_number == 1;
    for (offset, line) in partial_line
        .split_inclusive(|&byte| byte == b'\r' && has_no_line_feed)
        .enumerate()
    {
        visit_line(line_number + offset, line)?;
    }
    Ok(())
}

/// Parses a non-empty string of ASCII digits. Returns `None` for any other input, and on overflow.
#[inline]
pub fn parse_integer(digits: impl AsRef<[u8]>) -> Option<usize> {
    let digits = digits.as_ref();
    if digits.is_empty() {
        return None;
    }

    let mut value: usize = 0;
    for &digit in digits {
        if !digit.is_ascii_digit() {
            return None;
        }
        value = value.checked_mul(10)?.checked_add(usize::from(digit - b'0'))?;
    }
    Some(value)
}

/// Returns a case-insensitive key for natural sort order, in which `build9` precedes `build10`.
pub fn get_natural_sort_key(name: &str) -> Vec<(usize, Vec<u8>)> {
    name.as_bytes()
        .chunk_by(|left, right| left.is_ascii_digit() == right.is_ascii_digit())
        .map(|segment| match parse_integer(segment) {
            Some(value) => (value, Vec::new()),
            None => (usize::MAX, segment.to_ascii_lowercase()),
        })
        .collect()
}

#[cfg(test)]
mod tests {
    use std::io::BufReader;

    use super::*;

    #[test]
    fn streamed_lines_equal_in_memory_lines_at_any_buffer_size() {
        let text = "\u{feff}one\r\n\nthree is longer\nfour".as_bytes();
        let expected: Vec<&[u8]> = split_lines(text).map(|(_, line)| line).collect();
        assert_eq!(expected, [&b"one"[..], b"", b"three is longer", b"four"]);
        for capacity in 1..30 {
            let mut streamed = Vec::new();
            let collect_line = |line: &[u8]| {
                streamed.push(line.to_vec());
                Ok(())
            };
            for_each_line(&mut BufReader::with_capacity(capacity, text), collect_line).unwrap();
            assert_eq!(streamed, expected);
        }
    }

    #[test]
    fn numbers_in_names_sort_by_value() {
        let mut names = ["build10.xml", "Build9.xml", "build100.xml", "build09b.xml"];
        names.sort_by_key(|name| get_natural_sort_key(name));
        assert_eq!(names, ["Build9.xml", "build09b.xml", "build10.xml", "build100.xml"]);
    }
}
