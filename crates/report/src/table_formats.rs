//! Encoders of a [`Table`], one module per output format. `layout` and `split` contain the shared code.

mod csv;
pub mod html;
pub mod latex;
mod layout;
pub mod markdown;
pub mod plain_text;
mod split;

use crate::error::Error;
use crate::tables::Table;

/// A format in which a table is written to its own file.
#[derive(Clone, Copy, Debug)]
pub enum TableFormat {
    Latex,
    Csv,
    Markdown,
}

impl TableFormat {
    pub fn extension(self) -> &'static str {
        match self {
            Self::Latex => "tex",
            Self::Csv => "csv",
            Self::Markdown => "md",
        }
    }

    /// Returns the file content. `experiment_stem` makes LaTeX labels unique across experiments.
    pub fn encode_table(self, table: &Table, experiment_stem: &str) -> Result<Vec<u8>, Error> {
        match self {
            Self::Latex => Ok(latex::render_table(table, experiment_stem).into_bytes()),
            Self::Csv => csv::render_table(table).map_err(|error| Error::new(&table.name, error)),
            Self::Markdown => Ok(markdown::render_table(table).into_bytes()),
        }
    }
}
