//! Tables as GitHub Flavored Markdown.

use super::layout::{flatten_header, format_rows};
use crate::tables::{Emphasis, Entry, Table};
use crate::text::escape_markdown;

pub fn render_table(table: &Table) -> String {
    let [title, caption] = [&table.title, &table.format_caption()].map(|text| escape_markdown(text));
    format!("### {title}\n\n{}\n{caption}\n", render_table_body(table))
}

/// Renders the header and the rows, without the title and the caption.
pub fn render_table_body(table: &Table) -> String {
    let header = flatten_header(table).map(|name| escape_markdown(&name));
    let alignments = table
        .columns
        .iter()
        .map(|column| if column.is_text { ":--" } else { "--:" }.to_owned());

    let mut markdown = format_line(header);
    markdown += &format_line(alignments);
    for (row, texts) in table.rows.iter().zip(format_rows(&table.rows, table.key_column_count)) {
        let cells = row
            .entries
            .iter()
            .zip(&texts)
            .map(|(entry, text)| format_cell(entry, text));
        markdown += &format_line(cells);
    }

    markdown
}

pub fn format_line(cells: impl Iterator<Item = String>) -> String {
    let cells: Vec<String> = cells.collect();
    format!("| {} |\n", cells.join(" | "))
}

fn format_cell(entry: &Entry, text: &str) -> String {
    let text = escape_markdown(text);
    match entry.emphasis {
        Some(Emphasis::Best) => format!("**{text}**"),
        Some(Emphasis::LargestDifference) => format!("*{text}*"),
        None => text,
    }
}
