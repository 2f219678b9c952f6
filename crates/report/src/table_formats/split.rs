//! Splits a table that is too wide for its page into narrower tables, each of which repeats the key columns.

use std::borrow::Cow;
use std::ops::Range;

use unicode_width::UnicodeWidthStr;

use crate::tables::Table;

/// The text measurement and column spacing of an output format, in a format-specific unit.
pub struct WidthModel {
    pub measure_text: fn(&str) -> f64,
    /// The space between two columns under one spanner.
    pub column_gap: f64,
    /// The additional space between two spanners.
    pub spanner_gap: f64,
}

/// Measures in monospace characters.
pub const CHARACTER_WIDTHS: WidthModel = WidthModel {
    measure_text: |text| text.width() as f64,
    column_gap: 1.0,
    spanner_gap: 1.0,
};

/// Columns that are never separated: those under one spanner, or a single column without a spanner.
struct ColumnGroup {
    indices: Range<usize>,
    width: f64,
}

impl WidthModel {
    pub fn measure_table(&self, table: &Table) -> f64 {
        let groups = self.measure_value_groups(table);
        let key_width = self.measure_key_columns(table);
        groups.iter().fold(key_width, |total, group| total + group.width)
    }

    /// Splits `table` into the fewest parts with equally many column groups that each fit into `max_width`.
    pub fn split_table<'a>(&self, table: &'a Table, max_width: f64) -> Vec<Cow<'a, Table>> {
        let groups = self.measure_value_groups(table);
        let available_width = max_width - self.measure_key_columns(table);
        let groups_per_part = (1..groups.len())
            .map(|part_count| groups.len().div_ceil(part_count))
            .find(|&size| groups.chunks(size).all(|part| sum_widths(part) <= available_width))
            .unwrap_or(1);
        if groups_per_part >= groups.len() {
            return vec![Cow::Borrowed(table)];
        }

        let mut parts = Vec::new();
        for part_groups in groups.chunks(groups_per_part) {
            let mut part = table.clone();
            part.retain_columns(|_, index| part_groups.iter().any(|group| group.indices.contains(&index)));
            parts.push(Cow::Owned(part));
        }
        parts
    }

    /// Returns the width of the widest text in the column, plus `column_gap`.
    fn measure_column(&self, table: &Table, index: usize) -> f64 {
        let header_width = (self.measure_text)(&table.columns[index].name);
        let text_width = table
            .rows
            .iter()
            .map(|row| (self.measure_text)(&row.entries[index].to_display_text()))
            .fold(header_width, f64::max);
        text_width + self.column_gap
    }

    fn measure_key_columns(&self, table: &Table) -> f64 {
        let width: f64 = (0..table.key_column_count)
            .map(|index| self.measure_column(table, index) + self.spanner_gap)
            .sum();
        // No gap precedes the first column.
        width - self.column_gap - self.spanner_gap
    }

    /// Groups and measures the columns after the key columns.
    fn measure_value_groups(&self, table: &Table) -> Vec<ColumnGroup> {
        let mut groups = Vec::new();
        let mut start = table.key_column_count;
        let value_columns = &table.columns[start..];
        for columns in value_columns.chunk_by(|left, right| left.spanner == right.spanner && !left.spanner.is_empty()) {
            let indices = start..start + columns.len();
            let columns_width: f64 = indices.clone().map(|index| self.measure_column(table, index)).sum();
            let spanner_width = (self.measure_text)(&columns[0].spanner) + self.column_gap;

            start = indices.end;
            groups.push(ColumnGroup {
                indices,
                width: columns_width.max(spanner_width) + self.spanner_gap,
            });
        }
        groups
    }
}

fn sum_widths(groups: &[ColumnGroup]) -> f64 {
    groups.iter().map(|group| group.width).sum()
}
