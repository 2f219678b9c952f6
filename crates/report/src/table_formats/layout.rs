//! Header and row layout that several table formats share.

use crate::tables::{Entry, Row, Table};

/// A header over adjacent columns.
pub struct Spanner<'a> {
    /// Empty over columns that have no spanner.
    pub text: &'a str,
    pub column_count: usize,
}

/// Returns the spanners from left to right, covering all columns. The result is empty if no column has a spanner.
pub fn collect_spanners(table: &Table) -> Vec<Spanner<'_>> {
    if table.columns.iter().all(|column| column.spanner.is_empty()) {
        return Vec::new();
    }
    table
        .columns
        .chunk_by(|left, right| left.spanner == right.spanner)
        .map(|columns| Spanner {
            text: &columns[0].spanner,
            column_count: columns.len(),
        })
        .collect()
}

/// Prefixes each column name with its spanner, for formats that have a single header row.
pub fn flatten_header(table: &Table) -> impl Iterator<Item = String> {
    table
        .columns
        .iter()
        .map(|column| format!("{} {}", column.spanner, column.name).trim().to_owned())
}

/// Returns the display text of each entry. Leading keys that repeat the previous row are blank, except the last key.
pub fn format_rows(rows: &[Row], key_column_count: usize) -> Vec<Vec<String>> {
    let mut formatted_rows = Vec::with_capacity(rows.len());
    let mut previous_entries: &[Entry] = &[];
    for row in rows {
        let repeated_count = row
            .entries
            .iter()
            .zip(previous_entries)
            .take(key_column_count.saturating_sub(1))
            .take_while(|(entry, previous)| entry.text == previous.text)
            .count();

        let mut texts = vec![String::new(); repeated_count];
        texts.extend(row.entries[repeated_count..].iter().map(Entry::to_display_text));
        formatted_rows.push(texts);
        previous_entries = &row.entries;
    }
    formatted_rows
}

/// Whether a separator goes above row `index`: a block of rows with the same first key starts there or ended before.
pub fn has_separator_above(formatted_rows: &[Vec<String>], index: usize) -> bool {
    let continues_block = |index: usize| formatted_rows.get(index).is_some_and(|texts| texts[0].is_empty());
    index > 0 && !continues_block(index) && (continues_block(index - 1) || continues_block(index + 1))
}
