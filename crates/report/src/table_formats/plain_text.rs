//! Tables as aligned plain text, for the terminal.

use std::borrow::Cow;

use priolab_analysis::summary::Warnings;
use unicode_width::UnicodeWidthStr;

use super::layout::{collect_spanners, format_rows};
use super::split::CHARACTER_WIDTHS;
use crate::tables::{
    DIFFERENCE_COLUMN, Entry, GENERATED_MARK, HIGHER_MARK, LOWER_MARK, REPRODUCED_MARK, SUITE_SIZE_SPANNER, Table,
};
use crate::text::to_single_line;

/// Renders `table` within `max_width` characters.
///
/// A wider table is rendered without its difference and suite size columns, and is split if it is still too wide.
pub fn render_table(table: &Table, max_width: usize) -> String {
    let max_width = max_width as f64;
    let mut table = Cow::Borrowed(table);
    if CHARACTER_WIDTHS.split_table(&table, max_width).len() > 1 {
        table.to_mut().retain_columns(|table, index| {
            let column = &table.columns[index];
            column.name != DIFFERENCE_COLUMN && column.spanner != SUITE_SIZE_SPANNER
        });
    }

    let parts = CHARACTER_WIDTHS.split_table(&table, max_width);
    let rendered_parts: Vec<String> = parts.iter().map(|part| render_part(part)).collect();
    rendered_parts.join("\n")
}

/// Renders `rows` under `header` as left-aligned columns, without blanking repeated keys or splitting the table.
pub fn align_columns(header: &[String], rows: Vec<Vec<String>>) -> String {
    let mut table = Table::default();
    for name in header {
        table.add_text_column(name);
    }
    for row in rows {
        let entries = row.into_iter().map(|text| {
            if text.is_empty() {
                Entry::blank()
            } else {
                Entry::from_text(text)
            }
        });
        table.add_row::<String>([], entries, Warnings::default());
    }
    render_part(&table)
}

fn render_part(table: &Table) -> String {
    let grid = build_text_grid(table);
    let mut column_widths = Vec::from_fn(table.columns.len(), |index| {
        grid.iter().map(|texts| texts[index].width()).max().unwrap_or(0)
    });

    let mut lines = vec![format_spanner_line(table, &mut column_widths)];
    for texts in &grid {
        lines.push(format_line(table, texts, &column_widths));
    }
    lines
        .iter()
        .filter(|line| !line.trim().is_empty())
        .map(|line| format!("{}\n", line.trim_end()))
        .collect()
}

/// Returns the text of the header row and of each data row.
fn build_text_grid(table: &Table) -> Vec<Vec<String>> {
    let header = table.columns.iter().map(|column| column.name.clone()).collect();
    let mut grid = vec![header];
    grid.extend(format_rows(&table.rows, table.key_column_count));
    for text in grid.iter_mut().flatten() {
        *text = to_single_line(text);
    }

    // In a column with marks, unmarked texts get a trailing space, so that the digits stay aligned.
    for index in 0..table.columns.len() {
        if grid.iter().any(|texts| has_mark(&texts[index])) {
            for texts in grid.iter_mut().filter(|texts| !has_mark(&texts[index])) {
                texts[index].push(' ');
            }
        }
    }
    grid
}

fn has_mark(text: &str) -> bool {
    [GENERATED_MARK, REPRODUCED_MARK, HIGHER_MARK, LOWER_MARK]
        .iter()
        .any(|mark| text.ends_with(mark))
}

/// Returns the number of spaces before column `index`.
fn get_gap_before(table: &Table, index: usize) -> usize {
    if index == 0 {
        return 0;
    }
    let spanner = &table.columns[index].spanner;
    let continues_spanner = !spanner.is_empty() && *spanner == table.columns[index - 1].spanner;
    if continues_spanner { 1 } else { 2 }
}

/// Formats the spanners. If a spanner is wider than its columns, the first of them is widened in `column_widths`.
fn format_spanner_line(table: &Table, column_widths: &mut [usize]) -> String {
    let mut line = String::new();
    let mut start = 0;
    for spanner in collect_spanners(table) {
        let text = to_single_line(spanner.text);
        let end = start + spanner.column_count;
        let leading_gap = get_gap_before(table, start);
        let width_with_gaps: usize = (start..end)
            .map(|index| get_gap_before(table, index) + column_widths[index])
            .sum();
        let available_width = width_with_gaps - leading_gap;
        column_widths[start] += text.width().saturating_sub(available_width);

        // A spanner over one column is aligned like that column. Any other is centered between dashes.
        let padding = available_width.saturating_sub(text.width());
        let left_padding = match spanner.column_count {
            1 if table.columns[start].is_text => 0,
            1 => padding,
            _ => padding / 2,
        };
        let fill = if text.is_empty() || spanner.column_count == 1 {
            " "
        } else {
            "-"
        };
        line += &" ".repeat(leading_gap);
        line += &fill.repeat(left_padding);
        line += &text;
        line += &fill.repeat(padding - left_padding);
        start = end;
    }
    line
}

fn format_line(table: &Table, texts: &[String], column_widths: &[usize]) -> String {
    let mut line = String::new();
    for (index, text) in texts.iter().enumerate() {
        let gap = " ".repeat(get_gap_before(table, index));
        let padding = " ".repeat(column_widths[index] - text.width());
        if table.columns[index].is_text {
            line += &format!("{gap}{text}{padding}");
        } else {
            line += &format!("{gap}{padding}{text}");
        }
    }
    line
}
