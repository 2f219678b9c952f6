//! The prose of a report, its plain-text and Markdown summaries, and the escaping of user-supplied text.

pub mod answers;
mod file_stems;
pub mod findings;
pub mod headlines;
pub mod markdown;
pub mod terminal;

pub use file_stems::{FileStemAllocator, to_file_stem};

/// Replaces control characters, such as line breaks and terminal escapes, and characters invalid in XML with spaces.
pub fn to_single_line(text: &str) -> String {
    text.replace(
        |character: char| character.is_control() || matches!(character, '\u{fffe}' | '\u{ffff}'),
        " ",
    )
}

/// Escapes `text` so that Markdown renders it literally, on one line.
pub fn escape_markdown(text: &str) -> String {
    let mut escaped = String::new();
    for character in to_single_line(text).chars() {
        if r"\`*_[]<>|&#~$".contains(character) {
            escaped.push('\\');
        }
        escaped.push(character);
    }
    escaped
}

/// Percent-encodes a relative path for use in a link. `/` is kept as the separator.
pub fn encode_url_path(path: &str) -> String {
    let mut encoded = String::new();
    for byte in path.bytes() {
        if byte.is_ascii_alphanumeric() || b"-._/".contains(&byte) {
            encoded.push(char::from(byte));
        } else {
            encoded += &format!("%{byte:02X}");
        }
    }
    encoded
}
