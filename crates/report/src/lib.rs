//! Renders the tables, figures and HTML pages of an experiment from its results.
//!
//! This is the last stage of an experiment: `priolab_analysis` computes the statistics, and this crate presents them.
//! It returns file contents and writes nothing. The only files that it reads are system fonts.
//!
//! | module | responsibility |
//! |---|---|
//! | `contents` | selects the tables and figures of a report |
//! | `tables` | builds tables, with one module per kind |
//! | `table_formats` | encodes a table as LaTeX, CSV, Markdown, HTML or plain text |
//! | `figures` | draws figures, with one module per kind |
//! | `canvas` | drawing primitives, and their encoding as SVG, PNG or PDF |
//! | `html` | `report.html` and `index.html` |
//! | `text` | generated sentences, terminal output, the Markdown summary, and escaping |

#![warn(missing_docs)]

mod canvas;
mod collection;
mod contents;
mod error;
mod figures;
mod html;
mod output_profile;
mod table_formats;
mod tables;
mod text;

use priolab_analysis::Results;
use priolab_analysis::summary::ResultsIndex;
use priolab_results::{FINDINGS_FIGURE_STEM, INDEX, REPORT};
use rayon::prelude::*;

use crate::contents::{ReportContents, Section};
pub use crate::error::Error;
pub use crate::figures::detection_curves::DetectionCurve;
use crate::figures::{FigureFormat, RenderedFigure};
pub use crate::html::insert_navigation;
pub use crate::output_profile::OutputProfile;
pub use crate::table_formats::plain_text::align_columns;

/// The path and content of a file for the caller to write.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct OutputFile {
    /// The path relative to the output directory, with `/` as its separator.
    pub path: String,
    /// The file content.
    pub bytes: Vec<u8>,
}

/// Renders every table and figure of one experiment in the formats of `profile`, and `report.html`.
pub fn render_report(results: &Results, profile: OutputProfile) -> Result<Vec<OutputFile>, Error> {
    let results_index = ResultsIndex::new(results);
    let contents = ReportContents::new(&results_index);

    let figures = contents::build_figures(&contents);
    let main_index = contents::find_main_figure(&contents, &figures);
    let figures: Vec<RenderedFigure> = figures
        .into_par_iter()
        .enumerate()
        .map(|(index, figure)| RenderedFigure::new(figure, profile.figure_formats(index == main_index)))
        .collect::<Result<_, _>>()?;

    let experiment_stem = text::to_file_stem(&results.manifest.name);
    let (text_files, figure_files) = rayon::join(
        || render_tables_and_page(&contents, &figures, profile, &experiment_stem),
        || encode_figures(&figures, &experiment_stem),
    );
    let mut files = text_files?;
    files.extend(figure_files?);
    Ok(files)
}

/// Renders the main table, the findings, the answers and the warnings of one experiment as plain text.
pub fn render_terminal_summary(results: &Results) -> String {
    text::terminal::render_summary(&ReportContents::new(&ResultsIndex::new(results)))
}

/// Renders `index.html` and its forest plot for several experiments, each paired with the name of its directory.
pub fn render_index(experiments: &[(String, Results)]) -> Result<Vec<OutputFile>, Error> {
    collection::with_groups(experiments, |groups| {
        let forest_plot = collection::draw_forest_plot(groups)
            .map(|figure| RenderedFigure::new(figure, &[]))
            .transpose()?;
        let mut files = vec![OutputFile {
            path: INDEX.to_owned(),
            bytes: html::render_index(groups, forest_plot.as_ref())?,
        }];
        files.extend(forest_plot.map(|plot| OutputFile {
            path: format!("{FINDINGS_FIGURE_STEM}.svg"),
            bytes: plot.svg.into_bytes(),
        }));
        Ok(files)
    })
}

/// Renders a short Markdown summary of several experiments, with one figure.
///
/// Each link is `link_prefix`, then the experiment's directory name, then the file: `results/a/report.html`.
pub fn render_markdown_summary(experiments: &[(String, Results)], link_prefix: &str) -> String {
    let mut link_prefix = link_prefix.to_owned();
    if !link_prefix.is_empty() && !link_prefix.ends_with('/') {
        link_prefix.push('/');
    }
    collection::with_groups(experiments, |groups| {
        text::markdown::render_summary(groups, &link_prefix)
    })
}

/// Renders the fault detection curves of one session as SVG and PDF, in that order. `name` determines the file stem.
pub fn render_detection_curves(name: &str, title: &str, curves: &[DetectionCurve]) -> Result<Vec<OutputFile>, Error> {
    let stem = text::to_file_stem(name);
    let rendered_figure = RenderedFigure::new(
        figures::detection_curves::draw_figure(&stem, title, curves),
        &[FigureFormat::Svg, FigureFormat::Pdf],
    )?;
    let encode_file = |&format: &FigureFormat| {
        Ok(OutputFile {
            path: format!("{stem}.{}", format.extension()),
            bytes: rendered_figure.encode(format, "")?,
        })
    };
    rendered_figure.formats.iter().map(encode_file).collect()
}

fn render_tables_and_page(
    contents: &ReportContents,
    figures: &[RenderedFigure],
    profile: OutputProfile,
    experiment_stem: &str,
) -> Result<Vec<OutputFile>, Error> {
    let tables = contents::build_tables(contents);
    let formats = profile.table_formats();

    let mut files = Vec::new();
    for (_, table) in tables.iter().filter(|(section, _)| *section != Section::Evidence) {
        for format in formats {
            files.push(OutputFile {
                path: format!("tables/{}.{}", table.name, format.extension()),
                bytes: format.encode_table(table, experiment_stem)?,
            });
        }
    }
    files.push(OutputFile {
        path: REPORT.to_owned(),
        bytes: html::render_report(contents, &tables, formats, figures),
    });
    Ok(files)
}

fn encode_figures(figures: &[RenderedFigure], experiment_stem: &str) -> Result<Vec<OutputFile>, Error> {
    // Encoding time varies widely between figures, so each is a separate task.
    let files_by_figure: Vec<_> = figures
        .par_iter()
        .with_max_len(1)
        .map(|figure| encode_figure(figure, experiment_stem))
        .collect();

    let mut files = Vec::new();
    for figure_files in files_by_figure {
        files.extend(figure_files?);
    }
    Ok(files)
}

fn encode_figure(rendered_figure: &RenderedFigure, experiment_stem: &str) -> Result<Vec<OutputFile>, Error> {
    let mut files = Vec::new();
    for &format in rendered_figure.formats {
        files.push(OutputFile {
            path: format!("figures/{}.{}", rendered_figure.figure.name, format.extension()),
            bytes: rendered_figure.encode(format, experiment_stem)?,
        });
    }
    Ok(files)
}
