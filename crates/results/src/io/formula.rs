//! Protection against CSV formula injection.
//!
//! A spreadsheet evaluates a field that starts like a formula, even if it is quoted. A leading apostrophe prevents that.

use std::borrow::Cow;

/// Escapes a label for use as a CSV field, without quoting it. Not for numbers, which can start with `-`.
pub fn escape_formula(text: &str) -> Cow<'_, str> {
    if needs_escaping(text) {
        format!("'{text}").into()
    } else {
        text.into()
    }
}

/// The inverse of [`escape_formula`].
pub fn unescape_formula(field: &str) -> &str {
    field
        .strip_prefix('\'')
        .filter(|text| needs_escaping(text))
        .unwrap_or(field)
}

/// Text that already has the escape prefix is escaped again, so that the escaping is reversible.
fn needs_escaping(text: &str) -> bool {
    text.trim_start_matches(['\'', ' '])
        .starts_with(['=', '+', '-', '@', '\t', '\r', '\n'])
}
