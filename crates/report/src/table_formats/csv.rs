//! Tables as CSV, for spreadsheets and scripts.

use priolab_results::escape_formula;

use super::layout::flatten_header;
use crate::tables::{Entry, Table};

/// CSV has no caption, so the warnings of each row go into a trailing `Notes` column.
pub fn render_table(table: &Table) -> Result<Vec<u8>, csv::Error> {
    let row_notes: Vec<String> = table
        .rows
        .iter()
        .map(|row| row.warnings.format_sentences().join(" "))
        .collect();
    let has_notes = row_notes.iter().any(|note| !note.is_empty());

    let mut header: Vec<String> = flatten_header(table).map(|name| escape_formula(&name).into()).collect();
    if has_notes {
        header.push("Notes".to_owned());
    }

    let mut writer = csv::Writer::from_writer(Vec::new());
    writer.write_record(header)?;
    for (row, note) in table.rows.iter().zip(row_notes) {
        let mut record: Vec<String> = row.entries.iter().map(format_field).collect();
        if has_notes {
            record.push(note);
        }
        writer.write_record(record)?;
    }
    writer.into_inner().map_err(|error| error.into_error().into())
}

/// Formats `entry` so that a spreadsheet does not evaluate it as a formula.
fn format_field(entry: &Entry) -> String {
    if entry.is_number {
        entry.text.trim_start_matches('+').to_owned()
    } else {
        escape_formula(&entry.text).into()
    }
}
