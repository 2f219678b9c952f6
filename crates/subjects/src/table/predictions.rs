//! Reads a table of externally computed predictions, with one row for each test of each build.

use std::path::Path;

use super::grid::Grid;
use super::keywords;
use super::numbers::NumberParser;
use crate::error::{Result, fail, format_name_list};
use crate::io::source::Source;

/// The columns of a table of predictions. All have the same length.
#[derive(Debug, PartialEq)]
pub struct PredictionTable {
    /// The name and cells of `build` and `test`, and of `subject` and `class` if the table has them.
    pub key_columns: Vec<(&'static str, Vec<String>)>,
    /// The prediction of each row, or NaN if it is missing.
    pub predictions: Vec<f64>,
}

impl PredictionTable {
    /// Reads the table at `path`, whose predictions are in the column `prediction_column`.
    pub fn read(path: &Path, prediction_column: &str) -> Result<Self> {
        Source::from_path(path).parse_text(|text| Self::parse(text, prediction_column))
    }

    fn parse(text: &str, prediction_column: &str) -> Result<Self> {
        crate::io::text::reject_markup(text)?;
        let grid = Grid::new(text)?;
        let header = grid.first_row();
        let column_names: Vec<&str> = header.cells().collect();
        let require_column = |name: &str, index: Option<usize>| match index {
            Some(index) => Ok(index),
            None => fail!(at header.line, "has no column `{name}`, only {}", format_name_list(&column_names)),
        };

        let mut key_indices = vec![
            (
                "build",
                require_column("build", grid.find_column(&keywords::BUILD_KEYWORDS))?,
            ),
            (
                "test",
                require_column("test", keywords::find_test_column(header.cells()))?,
            ),
        ];
        for name in ["subject", "class"] {
            key_indices.extend(grid.find_column(&[name]).map(|index| (name, index)));
        }
        let prediction_index = column_names
            .iter()
            .position(|name| name.eq_ignore_ascii_case(prediction_column));
        let prediction_index = require_column(prediction_column, prediction_index)?;

        let mut table = Self {
            key_columns: key_indices.iter().map(|&(name, _)| (name, Vec::new())).collect(),
            predictions: Vec::new(),
        };
        let mut number_parser = NumberParser::new(grid.separator);
        grid.for_each_row(1, |row| {
            row.expect_width(header.width())?;
            for ((_, cells), &(_, index)) in table.key_columns.iter_mut().zip(&key_indices) {
                cells.push(row.cell(index).to_owned());
            }
            let prediction = parse_prediction(row.cell(prediction_index), row.line, &mut number_parser)?;
            table.predictions.push(prediction);
            Ok(())
        })?;
        number_parser.check_unambiguous()?;
        Ok(table)
    }
}

/// Unlike a time, a prediction can be negative, infinite or missing.
fn parse_prediction(cell: &str, line: usize, number_parser: &mut NumberParser) -> Result<f64> {
    if cell.is_empty() || keywords::is_missing_value(cell) {
        return Ok(f64::NAN);
    }
    if let Ok(value) = cell.parse::<f64>()
        && value.is_infinite()
    {
        return Ok(value);
    }
    match cell.strip_prefix('-') {
        Some(magnitude) => Ok(-number_parser.parse_number(magnitude, line, "prediction")?),
        None => number_parser.parse_number(cell, line, "prediction"),
    }
}
