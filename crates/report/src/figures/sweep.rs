//! Horizontal boxplots of the screening error for each value of each sweep parameter.

use priolab_analysis::replication::sweep;
use priolab_analysis::summary::ResultsIndex;
use priolab_analysis::text::format_fixed;

use super::Figure;
use crate::canvas::{Font, GREY, GRID_COLOR, LegendSymbol, Marker, RowChart, RowLabel, SeriesStyle, TEXT_COLOR};
use crate::contents::Section;
use crate::tables::sweep::PARAMETER_TITLE;

const BEST_VARIANT_STYLE: SeriesStyle = SeriesStyle {
    color: TEXT_COLOR,
    marker: Marker::Circle,
};

/// Returns `None` if the experiment has no sweep parameters.
pub fn draw_figure(results: &ResultsIndex) -> Option<Figure> {
    let parameters = sweep::rank_parameters(results);
    if parameters.is_empty() {
        return None;
    }

    // Each parameter has a heading row, followed by one row per value.
    let mut labels = Vec::new();
    let mut errors_by_row = Vec::new();
    for parameter in &parameters {
        labels.push(RowLabel {
            text: format!(
                "{} ({}%)",
                parameter.name,
                format_fixed(100.0 * parameter.variance_share, 0)
            ),
            font: Font::HEADING,
        });
        for (value, _, errors) in &parameter.values {
            errors_by_row.push((labels.len(), errors));
            labels.push(RowLabel {
                text: (*value).to_owned(),
                font: Font::SMALL,
            });
        }
    }

    let mut figure = Figure::new(Section::Replication, "choices", PARAMETER_TITLE);
    let canvas = &mut figure.canvas;
    canvas.append_legend([
        ("closest variant", LegendSymbol::FilledMarker(BEST_VARIANT_STYLE)),
        ("interquartile range", LegendSymbol::Swatch(GRID_COLOR)),
        ("median", LegendSymbol::Line(TEXT_COLOR, 4)),
        ("all variants", LegendSymbol::Line(GREY, 2)),
    ]);
    let x_values = errors_by_row.iter().flat_map(|(_, errors)| [0.0, errors.max]);
    let chart = RowChart::new(
        canvas,
        &labels,
        x_values,
        "Mean absolute difference from the published means",
    );

    for (row, errors) in errors_by_row {
        let y = chart.get_row_y(row);
        let [min_x, q1_x, median_x, q3_x, max_x] =
            [errors.min, errors.q1, errors.median, errors.q3, errors.max].map(|error| chart.x_scale.to_pixel(error));
        canvas.draw_line([(min_x, y), (max_x, y)], GREY, 2);
        canvas.draw_box([(q1_x, y - 10.0), (q3_x, y + 10.0)], GRID_COLOR);
        canvas.draw_line([(median_x, y - 10.0), (median_x, y + 10.0)], TEXT_COLOR, 4);
        canvas.draw_marker((min_x, y), BEST_VARIANT_STYLE, true);
    }

    let caption = "Each row summarizes the screened variants with that value. In parentheses is the percentage of the \
                   variance in error that the parameter explains.";
    Some(figure.finish(
        caption,
        &results.collect_warnings(&results.groups, &[]).retain_subject_warnings(),
    ))
}
