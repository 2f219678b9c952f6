//! Tables as HTML fragments for `report.html`. The CSS classes are defined in `html/style.css`.

use std::collections::HashSet;

use maud::{Html, html};

use super::layout::{collect_spanners, format_rows, has_separator_above};
use super::split::CHARACTER_WIDTHS;
use crate::tables::{Emphasis, Entry, Table};

/// The absolute differences from a published value at which the background color gets darker.
const SHADE_THRESHOLDS: [f64; 3] = [2.5, 5.0, 10.0];

/// The width in characters above which a table gets the `wide` class and a smaller font.
const MAX_NORMAL_WIDTH: f64 = 85.0;

/// The number of characters that fit across an A4 page in the font of a `wide` table.
const MAX_WIDTH: f64 = 135.0;

/// Renders `table`, split into several elements if it is wider than `MAX_WIDTH`.
///
/// An entry gets an `id` if its summary row is in `pending_anchors`. The row is then removed, so that ids are unique.
pub fn render_table(table: &Table, pending_anchors: &mut HashSet<usize>) -> Html {
    let mut table = table.clone();
    let mut column_order: Vec<usize> = (0..table.columns.len()).collect();
    column_order.sort_by_key(|&index| table.columns[index].is_sample_size);
    table.select_columns(&column_order);
    html! {
        @for part in CHARACTER_WIDTHS.split_table(&table, MAX_WIDTH) {
            (render_part(&part, pending_anchors))
        }
    }
}

fn render_part(table: &Table, pending_anchors: &mut HashSet<usize>) -> Html {
    let width = CHARACTER_WIDTHS.measure_table(table);
    let is_wide = width > MAX_NORMAL_WIDTH;
    // The print style sheet derives the font size of a wide table from this variable.
    let style = is_wide.then(|| format!("--characters: {width}"));
    html! {
        div.scroll tabindex="0" {
            table.wide[is_wide] data-keys=(table.key_column_count) style=[style] {
                thead { (render_header(table)) }
                tbody { (render_body(table, pending_anchors)) }
            }
        }
    }
}

fn render_header(table: &Table) -> Html {
    let spanners = collect_spanners(table);
    html! {
        @if !spanners.is_empty() {
            tr {
                @for spanner in &spanners {
                    th.spanner[!spanner.text.is_empty()] colspan=(spanner.column_count) { (spanner.text) }
                }
            }
        }
        tr {
            @for (column_index, column) in table.columns.iter().enumerate() {
                th class=[build_class_list(table, column_index, None)] { (column.name) }
            }
        }
    }
}

fn render_body(table: &Table, pending_anchors: &mut HashSet<usize>) -> Html {
    let formatted_rows = format_rows(&table.rows, table.key_column_count);
    html! {
        @for (row_index, (row, texts)) in table.rows.iter().zip(&formatted_rows).enumerate() {
            tr class=[has_separator_above(&formatted_rows, row_index).then_some("block")] {
                @for (column_index, (entry, text)) in row.entries.iter().zip(texts).enumerate() {
                    td id=[take_anchor(table, entry, pending_anchors)] class=[build_class_list(table, column_index, Some(entry))] {
                        @if entry.is_number { (text.replace('-', "−")) } @else { (text) }
                    }
                }
            }
            "\n"
        }
    }
}

/// Returns the `id` of `entry`, if it is the first to show its summary row.
fn take_anchor(table: &Table, entry: &Entry, pending_anchors: &mut HashSet<usize>) -> Option<String> {
    let summary_row = entry.summary_row?;
    pending_anchors
        .remove(&summary_row)
        .then(|| format_cell_id(&table.name, summary_row))
}

/// Returns the `id` of the entry that shows `summary_row` in the table called `table_name`.
pub fn format_cell_id(table_name: &str, summary_row: usize) -> String {
    format!("cell-{summary_row}-{table_name}")
}

/// Returns the `class` attribute of a data cell, or of a header cell if `entry` is `None`.
fn build_class_list(table: &Table, column_index: usize, entry: Option<&Entry>) -> Option<String> {
    let column = &table.columns[column_index];
    let mut classes = Vec::new();
    if column.is_text {
        classes.push("text");
    }
    if column_index > 0 && column.spanner != table.columns[column_index - 1].spanner {
        classes.push("gap");
    }
    if let Some(entry) = entry {
        classes.extend(entry.published_difference.and_then(select_shade_class));
        classes.extend(entry.emphasis.map(|emphasis| match emphasis {
            Emphasis::Best => "best",
            Emphasis::LargestDifference => "largest-difference",
        }));
    }
    if column_index < table.key_column_count {
        classes.push("key");
    }
    (!classes.is_empty()).then(|| classes.join(" "))
}

fn select_shade_class(difference: f64) -> Option<&'static str> {
    let level = SHADE_THRESHOLDS
        .iter()
        .rposition(|&threshold| difference.abs() >= threshold)?;
    let classes = if difference > 0.0 {
        ["up1", "up2", "up3"]
    } else {
        ["down1", "down2", "down3"]
    };
    Some(classes[level])
}
