//! Selects the file formats of a report, so that a published copy can be smaller than a full one.

use crate::figures::FigureFormat;
use crate::table_formats::TableFormat;

/// The set of formats in which tables and figures are written.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum OutputProfile {
    /// Every table and figure in every format.
    Full,
    /// For a published copy: the HTML page, which embeds everything, and the formats that a paper can include.
    Brief,
}

impl OutputProfile {
    pub(crate) fn table_formats(self) -> &'static [TableFormat] {
        match self {
            Self::Full => &[TableFormat::Latex, TableFormat::Csv, TableFormat::Markdown],
            Self::Brief => &[TableFormat::Latex, TableFormat::Csv],
        }
    }

    /// The main figure always has an SVG file, because the Markdown summary embeds it.
    pub(crate) fn figure_formats(self, is_main_figure: bool) -> &'static [FigureFormat] {
        match self {
            Self::Full => &[
                FigureFormat::Pdf,
                FigureFormat::Latex,
                FigureFormat::Svg,
                FigureFormat::Png,
            ],
            Self::Brief if is_main_figure => &[FigureFormat::Pdf, FigureFormat::Latex, FigureFormat::Svg],
            Self::Brief => &[FigureFormat::Pdf, FigureFormat::Latex],
        }
    }
}
