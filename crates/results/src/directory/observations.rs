//! `observations.parquet`: the scores in long format for R and pandas, written as a stream.

use std::mem::take;
use std::path::Path;

use polars_core::prelude::DataFrame;
use priolab_system::OutputDirectory;

use super::OBSERVATIONS;
use crate::io::parquet::{
    Compression, DictionaryColumn, ParquetColumn, ParquetValues, ParquetWriter, TARGET_ROW_GROUP_SIZE, read_frame,
};
use crate::{Error, Group, PartitionPlan, Scores};

/// Reads the observations of a results directory: one row per suite mean, or per session if the run exported sessions.
pub fn observations(directory: &Path) -> Result<DataFrame, Error> {
    read_frame(&directory.join(OBSERVATIONS))
}

/// Writes `observations.parquet` one cell at a time.
pub struct ObservationWriter {
    writer: ParquetWriter,
    optional_columns: OptionalColumns,
    buffer: RowBuffer,
}

#[derive(Clone, Copy)]
struct OptionalColumns {
    has_session: bool,
    has_build: bool,
}

impl ObservationWriter {
    /// Stages the file in `directory`, with the columns that the exports of `plan` require.
    pub fn create(directory: &OutputDirectory, plan: &PartitionPlan) -> Result<Self, Error> {
        let has_session = plan.exports.every_session;
        let has_build = has_session && plan.history_names.iter().any(|names| !names.builds.is_empty());
        let optional_columns = OptionalColumns { has_session, has_build };
        let columns = RowBuffer::default().into_columns(optional_columns);
        let file = directory.create(OBSERVATIONS)?;
        let writer = ParquetWriter::new(file, &columns, Compression::Snappy).map_err(to_write_error)?;
        Ok(Self {
            writer,
            optional_columns,
            buffer: RowBuffer::default(),
        })
    }

    /// Appends the scores of one cell. `build_names` is empty unless the subject is a CI history.
    pub fn write_cell(&mut self, group: &Group, cell: &Scores, build_names: &[String]) -> Result<(), Error> {
        let OptionalColumns { has_session, has_build } = self.optional_columns;
        let suite_count = cell.suites().count();
        for (suite_index, (session_scores, (mean, _))) in cell.suites().zip(cell.suite_means()).enumerate() {
            let scores = if has_session { session_scores } else { &[mean] };
            for (session_index, &score) in scores.iter().enumerate() {
                if score.is_nan() {
                    continue;
                }
                self.buffer.suite.push(suite_index as i32 + 1);
                self.buffer.session.push(session_index as i32 + 1);
                self.buffer.score.push(score);
                if has_build {
                    self.buffer
                        .build
                        .push(build_names.get(session_index).map_or("", String::as_str));
                }
            }

            let is_full = self.buffer.score.len() >= TARGET_ROW_GROUP_SIZE;
            if is_full || suite_index + 1 == suite_count {
                self.buffer.fill_cell_columns(group, cell);
            }
            if is_full {
                self.flush()?;
            }
        }
        Ok(())
    }

    /// Writes the remaining rows and the footer.
    pub fn finish(mut self) -> Result<(), Error> {
        if !self.buffer.score.is_empty() {
            self.flush()?;
        }
        self.writer.finish(None).map_err(to_write_error)
    }

    fn flush(&mut self) -> Result<(), Error> {
        let columns = take(&mut self.buffer).into_columns(self.optional_columns);
        self.writer.write_row_group(&columns).map_err(to_write_error)
    }
}

/// The rows of the current row group. Suites and sessions are 1-based.
#[derive(Default)]
struct RowBuffer {
    subject: DictionaryColumn,
    suites: DictionaryColumn,
    budget: Vec<f64>,
    technique: DictionaryColumn,
    metric: DictionaryColumn,
    suite: Vec<i32>,
    session: Vec<i32>,
    build: DictionaryColumn,
    score: Vec<f64>,
}

impl RowBuffer {
    /// Extends the columns that are constant within a cell to the length of `score`, with one dictionary lookup each.
    fn fill_cell_columns(&mut self, group: &Group, cell: &Scores) {
        let new_row_count = self.score.len() - self.budget.len();
        self.subject.push_repeated(&group.subject, new_row_count);
        self.suites.push_repeated(&group.suites, new_row_count);
        self.technique.push_repeated(&cell.technique, new_row_count);
        self.metric.push_repeated(&cell.metric, new_row_count);
        self.budget.resize(self.score.len(), group.budget.percent());
    }

    fn into_columns(self, optional_columns: OptionalColumns) -> Vec<ParquetColumn> {
        let mut columns = vec![
            ("subject", ParquetValues::Strings(self.subject)),
            ("suites", ParquetValues::Strings(self.suites)),
            ("budget", ParquetValues::Floats(self.budget)),
            ("technique", ParquetValues::Strings(self.technique)),
            ("metric", ParquetValues::Strings(self.metric)),
            ("suite", ParquetValues::Integers(self.suite)),
        ];
        if optional_columns.has_session {
            columns.push(("session", ParquetValues::Integers(self.session)));
        }
        if optional_columns.has_build {
            columns.push(("build", ParquetValues::Strings(self.build)));
        }
        columns.push(("score", ParquetValues::Floats(self.score)));
        columns
    }
}

fn to_write_error(cause: impl ToString) -> Error {
    Error::map_encode(Path::new(OBSERVATIONS))(cause)
}
