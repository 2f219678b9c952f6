//! Splits the output of `gcc -E` into the tokens that [`super::probes`] requires to find statements.

use std::ffi::OsString;
use std::os::unix::ffi::OsStringExt;
use std::path::{Path, PathBuf};
use std::rc::Rc;

use crate::files;

/// A word, a quoted literal, or one byte of punctuation.
pub struct Token<'a> {
    pub text: &'a [u8],
    /// The byte offset of `text` in the translation unit.
    pub offset: usize,
    pub file: Rc<Path>,
    pub line: u32,
    /// Whether the token comes from a system header, or from a macro that one defines.
    pub is_system: bool,
}

impl Token<'_> {
    pub fn end_offset(&self) -> usize {
        self.offset + self.text.len()
    }
}

/// The source position that a line marker such as `# 12 "a.c" 3` sets.
struct LineMarker {
    file: Rc<Path>,
    line: u32,
    is_system: bool,
}

/// Returns the tokens of `unit`, which contains no comments.
pub fn tokenize(unit: &[u8]) -> Vec<Token<'_>> {
    let mut tokens = Vec::new();
    let mut position = LineMarker {
        file: Path::new("").into(),
        line: 1,
        is_system: false,
    };
    let mut line_offset = 0;
    for line in unit.split_inclusive(|&byte| byte == b'\n') {
        if let Some(marker) = parse_line_marker(line) {
            position = marker;
        } else {
            // The other directives that remain, such as `#pragma`, contain no statement.
            let mut column = if line.starts_with(b"#") { line.len() } else { 0 };
            while column < line.len() {
                let text = &line[column..][..get_token_length(&line[column..])];
                if !text[0].is_ascii_whitespace() {
                    tokens.push(Token {
                        text,
                        offset: line_offset + column,
                        file: position.file.clone(),
                        line: position.line,
                        is_system: position.is_system,
                    });
                }
                column += text.len();
            }
            position.line += 1;
        }
        line_offset += line.len();
    }
    tokens
}

/// Returns the length of the token at the start of the non-empty `text`.
fn get_token_length(text: &[u8]) -> usize {
    let first_byte = text[0];
    if !matches!(first_byte, b'"' | b'\'') {
        let word = text
            .iter()
            .take_while(|&&byte| byte.is_ascii_alphanumeric() || matches!(byte, b'_' | b'$' | 0x80..));
        return word.count().max(1);
    }
    let mut length = 1;
    while let Some(&byte) = text.get(length) {
        length += if byte == b'\\' { 2 } else { 1 };
        if byte == first_byte {
            break;
        }
    }
    length.min(text.len())
}

fn parse_line_marker(text: &[u8]) -> Option<LineMarker> {
    let text = text.strip_prefix(b"# ")?;
    let (number, rest) = text.split_at(text.iter().position(|&byte| byte == b'"')?);
    let (literal, flags) = rest.split_at(get_token_length(rest));

    let mut name = Vec::new();
    let mut bytes = literal.strip_circumfix(b"\"", b"\"")?.iter();
    while let Some(&byte) = bytes.next() {
        name.push(if byte == b'\\' { *bytes.next()? } else { byte });
    }
    Some(LineMarker {
        file: files::normalize_path(&PathBuf::from(OsString::from_vec(name))).into(),
        line: str::from_utf8(number).ok()?.trim().parse().ok()?,
        is_system: flags.contains(&b'3'),
    })
}
