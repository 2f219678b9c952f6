//! Figure builders, one module per kind of figure. Each draws analysis results on a [`Canvas`].
//!
//! A kind that an experiment file can declare is dispatched in [`draw_figure`]. The automatic figures are registered in
//! `contents::figure_list`. `bar_chart` and `line_chart` are layouts that several kinds share.

pub mod agreement;
pub mod bands;
mod bar_chart;
mod boxplots;
pub mod critical_difference;
pub mod detection_curves;
pub mod forest;
mod line_chart;
mod lines;
mod ranking;
pub mod sweep;

use priolab_analysis::spec::{FigureKind, Width};
use priolab_analysis::summary::{Slice, Warnings};

use crate::canvas::{COLUMN_WIDTH, Canvas, Font, pdf, png, svg};
use crate::contents::Section;
use crate::error::Error;
use crate::table_formats::latex;

/// Draws a declared figure on the empty `figure`. Returns `None` if `slice` has no data for it.
pub fn draw_figure(figure: Figure, kind: &FigureKind, slice: &Slice) -> Option<Figure> {
    match kind {
        FigureKind::Boxes { overall } => Some(boxplots::draw_figure(figure, slice, *overall)),
        FigureKind::Lines { across } => lines::draw_means(figure, slice, *across),
        FigureKind::Gains { contrasts, across } => lines::draw_gains(figure, slice, contrasts, *across),
        FigureKind::Builds {} => lines::draw_builds(figure, slice),
        FigureKind::Ranking {} => Some(ranking::draw_figure(figure, slice)),
    }
}

pub struct Figure {
    pub section: Section,
    /// The stem of the figure's file names.
    pub name: String,
    pub title: String,
    /// The sentences of the caption.
    pub notes: Vec<String>,
    /// The sentences on omitted data, synthetic inputs and fitted variants.
    pub warnings: Vec<String>,
    canvas: Canvas,
}

impl Figure {
    /// Creates a figure with an empty canvas.
    pub fn new(section: Section, name: &str, title: &str) -> Self {
        Self {
            section,
            name: name.to_owned(),
            title: title.to_owned(),
            notes: Vec::new(),
            warnings: Vec::new(),
            canvas: Canvas::new(),
        }
    }

    /// Sets the width, which defaults to the page, and whether the panels share their y-axis.
    pub fn with_layout(mut self, width: Option<Width>, shares_y_axis: bool) -> Self {
        if width == Some(Width::Column) {
            self.canvas.width = COLUMN_WIDTH;
        }
        self.canvas.shares_y_axis = shares_y_axis;
        self
    }

    /// Adds `caption` and `warnings`. Synthetic data is also marked in the image, which may be used without a caption.
    fn finish(mut self, caption: impl Into<String>, warnings: &Warnings) -> Self {
        self.notes.push(caption.into());
        self.warnings.extend(warnings.format_sentences());
        if !warnings.clone().format_simulation_warnings().is_empty() {
            self.canvas.append_paragraph("Synthetic data", Font::SMALL);
        }
        self
    }

    /// Returns the notes, followed by the warnings.
    pub fn format_caption(&self) -> String {
        let sentences = self
            .notes
            .iter()
            .chain(&self.warnings)
            .filter(|sentence| !sentence.is_empty());
        sentences.map(String::as_str).collect::<Vec<_>>().join(" ")
    }

    /// Whether the figure is as wide as one column of a two-column page.
    pub fn fits_column(&self) -> bool {
        self.canvas.width <= COLUMN_WIDTH
    }
}

/// A format in which a figure is written to its own file.
#[derive(Clone, Copy, Debug)]
pub enum FigureFormat {
    Pdf,
    Svg,
    Png,
    /// A float that includes the PDF, with the caption.
    Latex,
}

impl FigureFormat {
    pub fn extension(self) -> &'static str {
        match self {
            Self::Pdf => "pdf",
            Self::Svg => "svg",
            Self::Png => "png",
            Self::Latex => "tex",
        }
    }
}

/// A figure with its SVG, which is encoded once for the HTML page, the SVG file and the PNG file.
pub struct RenderedFigure {
    pub figure: Figure,
    pub svg: String,
    /// The formats in which the figure is written.
    pub formats: &'static [FigureFormat],
}

impl RenderedFigure {
    pub fn new(figure: Figure, formats: &'static [FigureFormat]) -> Result<Self, Error> {
        let svg = svg::encode(&figure.canvas).map_err(|error| Error::new(&figure.name, error))?;
        Ok(Self { figure, svg, formats })
    }

    /// Returns the file content. `experiment_stem` makes LaTeX labels unique across experiments.
    pub fn encode(&self, format: FigureFormat, experiment_stem: &str) -> Result<Vec<u8>, Error> {
        let name = &self.figure.name;
        match format {
            FigureFormat::Pdf => pdf::encode(&self.figure.canvas).map_err(|error| Error::new(name, error)),
            FigureFormat::Latex => Ok(latex::render_figure(&self.figure, experiment_stem).into_bytes()),
            FigureFormat::Svg => Ok(self.svg.as_bytes().to_vec()),
            FigureFormat::Png => png::rasterize_svg(&self.svg).map_err(|error| Error::new(name, error)),
        }
    }
}
