//! Tables as CSV files that are safe to open in a spreadsheet.

use std::fs::{self, File};
use std::path::Path;

use csv::{ErrorKind, Position, Reader, StringRecord, Writer};

use super::formula::{escape_formula, unescape_formula};
use crate::{ColumnValues, Error, Row};

/// Columns that format 1 does not have. They are read as null if absent.
const COLUMNS_ADDED_IN_FORMAT_2: [&str; 2] = ["without", "log_likelihood"];

/// Writes a header and one record per row.
pub fn write_rows<R: Row>(file: File, rows: &[R]) -> csv::Result<()> {
    let columns = R::columns(rows);
    let mut writer = Writer::from_writer(file);
    writer.write_record(columns.iter().map(|(name, _)| name))?;
    for row_index in 0..rows.len() {
        writer.write_record(columns.iter().map(|(_, values)| format_field(values, row_index)))?;
    }
    Ok(writer.flush()?)
}

fn format_field(values: &ColumnValues, row_index: usize) -> String {
    let field = match values {
        ColumnValues::Strings(values) => values[row_index].as_deref().map(|text| escape_formula(text).into()),
        ColumnValues::Booleans(values) => values[row_index].map(|value| value.to_string()),
        ColumnValues::Integers(values) => values[row_index].map(|value| value.to_string()),
        // The stored format is Rust's: `1.2e-5`, where the csv crate's serializer would write `0.000012`.
        ColumnValues::Floats(values) => values[row_index].map(|value| format!("{value:?}")),
        // A budget also serves as a label, so it is written as `5`, not `5.0`.
        ColumnValues::Budgets(values) => values[row_index].map(|percent| percent.to_string()),
    };
    field.unwrap_or_default()
}

/// Reads all rows, skipping blank records.
pub fn read_rows<R: Row>(path: &Path) -> Result<Vec<R>, Error> {
    let bytes = fs::read(path).map_err(Error::map_read(path))?;
    if !bytes.ends_with(b"\n") {
        return Err(Error::damaged(path, "its last line is truncated"));
    }

    let mut reader = Reader::from_reader(&bytes[..]);
    let header = reader.headers().map_err(Error::map_decode(path))?.clone();
    for (name, _) in R::COLUMNS {
        if !header.iter().any(|column| column == *name) && !COLUMNS_ADDED_IN_FORMAT_2.contains(name) {
            return Err(Error::damaged(path, format!("it has no column `{name}`")));
        }
    }

    let mut rows = Vec::new();
    for record in reader.records() {
        let record = record.map_err(Error::map_decode(path))?;
        if record.as_slice().is_empty() {
            continue;
        }
        let line = record.position().map_or(0, Position::line);
        let row = parse_row(&header, &record.iter().map(unescape_formula).collect());
        rows.push(row.map_err(|reason| Error::damaged(path, format!("on line {line}, {reason}")))?);
    }
    Ok(rows)
}

/// Deserializes and validates one record. The error describes the invalid field.
fn parse_row<R: Row>(header: &StringRecord, record: &StringRecord) -> Result<R, String> {
    let mut row: R = record.deserialize(Some(header)).map_err(|error| match error.kind() {
        ErrorKind::Deserialize { err, .. } => match err.field() {
            Some(index) => describe_invalid_field(&header[index as usize], &record[index as usize]),
            None => err.to_string(),
        },
        _ => error.to_string(),
    })?;

    for (column_name, value) in header.iter().zip(record) {
        if R::COLUMNS
            .iter()
            .any(|(name, getter)| *name == column_name && !getter.is_valid(&row))
        {
            return Err(describe_invalid_field(column_name, value));
        }
        row.set_dynamic_field(column_name, value);
    }
    Ok(row)
}

fn describe_invalid_field(column_name: &str, value: &str) -> String {
    format!("{value:?} is not a valid `{column_name}`")
}
