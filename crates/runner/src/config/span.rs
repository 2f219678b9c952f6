//! Locates a key or value in a TOML document, for errors that are detected after deserialization.

use std::ops::Range;

use toml::Spanned;
use toml::de::DeValue;

/// Returns the byte range of the item at `key_path` below `node`, or of the deepest segment that exists.
///
/// A segment is a key of a table or, unless it is the last, an index into an array. Any other segment is searched for
/// depth-first, as a key or as a value.
pub fn find_span(node: &Spanned<DeValue>, key_path: &[&str]) -> Option<Range<usize>> {
    let (&segment, remaining_path) = key_path.split_first()?;
    match node.get_ref() {
        DeValue::Table(table) => match table.get_key_value(segment) {
            Some((key, value)) => find_span(value, remaining_path).or(Some(key.span())),
            None => table.values().find_map(|value| find_span(value, key_path)),
        },
        DeValue::Array(items) => {
            if !remaining_path.is_empty()
                && let Ok(index) = segment.parse::<usize>()
                && let Some(item) = items.get(index)
            {
                return find_span(item, remaining_path).or(Some(item.span()));
            }
            items.iter().find_map(|item| find_span(item, key_path))
        }
        DeValue::String(text) if text == segment => Some(node.span()),
        DeValue::Integer(number) if number.as_str() == segment => Some(node.span()),
        DeValue::Float(number) if number.as_str() == segment => Some(node.span()),
        _ => None,
    }
}
