//! Rows of the CSV files that a run writes.

use std::collections::BTreeMap;

/// The fields of one row, by column name.
#[derive(Clone, Debug, PartialEq)]
pub struct CsvRow(BTreeMap<String, String>);

impl CsvRow {
    pub fn get_text(&self, column: &str) -> &str {
        &self.0[column]
    }

    pub fn get_number(&self, column: &str) -> f64 {
        self.get_text(column).parse().unwrap()
    }
}

pub fn parse_csv(text: &str) -> Vec<CsvRow> {
    let mut reader = csv::Reader::from_reader(text.as_bytes());
    reader.deserialize().map(|fields| CsvRow(fields.unwrap())).collect()
}

/// Returns the rows of technique `label` without the `technique` column, so that two techniques can be compared.
#[track_caller]
pub fn select_technique_rows(rows: &[CsvRow], label: &str) -> Vec<CsvRow> {
    let mut selected_rows = rows.to_vec();
    selected_rows.retain(|row| row.get_text("technique") == label);
    assert!(!selected_rows.is_empty(), "technique {label} has no rows");
    for row in &mut selected_rows {
        row.0.remove("technique");
    }
    selected_rows
}
