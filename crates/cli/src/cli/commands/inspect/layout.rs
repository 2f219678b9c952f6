//! The plain-text tables and lists that `inspect` prints.

use std::ops::Range;

use unicode_width::UnicodeWidthStr;

const EMPTY_CELL: &str = "-";

/// Aligns `numeric_columns` to the right and the others to the left.
///
/// A column that is empty in every row after the first is omitted.
pub fn format_table<const N: usize>(rows: &[[String; N]], numeric_columns: Range<usize>) -> String {
    let visible_columns: Vec<usize> = (0..N)
        .filter(|&column| rows.len() == 1 || rows[1..].iter().any(|row| !row[column].is_empty()))
        .collect();
    let column_widths: [usize; N] = std::array::from_fn(|column| {
        rows.iter()
            .map(|row| row[column].width())
            .fold(EMPTY_CELL.len(), usize::max)
    });

    let mut table = String::new();
    for row in rows {
        let mut cells = Vec::new();
        for &column in &visible_columns {
            let text = if row[column].is_empty() {
                EMPTY_CELL
            } else {
                &row[column]
            };
            // `format!` pads by character count, which differs from the display width.
            let padding = " ".repeat(column_widths[column] - text.width());
            if numeric_columns.contains(&column) {
                cells.push(format!("{padding}{text}"));
            } else {
                cells.push(format!("{text}{padding}"));
            }
        }
        table.push_str(cells.join("  ").trim_end());
        table.push('\n');
    }
    table
}

/// Formats `lines` indented under `title`. Returns `None` if there are no lines.
pub fn format_section(title: &str, lines: &[String]) -> Option<String> {
    if lines.is_empty() {
        return None;
    }
    Some(format!("{title}\n  {}\n", lines.join("\n  ")))
}
