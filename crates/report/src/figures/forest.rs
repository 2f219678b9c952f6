//! The forest plot of the findings of several experiments: one row per effect, with its 95% confidence interval.

use priolab_analysis::claims::ClaimStatus;
use priolab_analysis::findings::PooledFinding;
use priolab_analysis::summary::Warnings;
use priolab_results::FINDINGS_FIGURE_STEM;
use priolab_stats::Estimate;

use super::Figure;
use crate::canvas::{
    Align, Canvas, Color, Font, GREY, GRID_COLOR, LegendSymbol, MARGIN, Marker, PAGE_WIDTH, Scale, SeriesStyle,
    TEXT_COLOR, Tick,
};
use crate::contents::Section;
use crate::text::findings::format_effect_value;

/// The width of the label column, in pixels.
const LABEL_WIDTH: f64 = 0.5 * PAGE_WIDTH;
/// The width of the column of values to the right of the plot, in pixels.
const VALUE_WIDTH: f64 = 90.0;
/// The vertical space between the labels of two rows, in pixels.
const ROW_GAP: f64 = 8.0;

const STATUSES: [ClaimStatus; 4] = [
    ClaimStatus::Holds,
    ClaimStatus::InPart,
    ClaimStatus::Fails,
    ClaimStatus::Inconclusive,
];

/// A heading, and the findings under it.
pub type ForestGroup<'a> = (&'a str, Vec<&'a PooledFinding<'a>>);

/// Draws the findings that have an effect. Returns `None` if there are none.
pub fn draw_figure(groups: &[ForestGroup]) -> Option<Figure> {
    let findings = groups.iter().flat_map(|(_, findings)| findings);
    let rows: Vec<(&PooledFinding, Estimate)> = findings.filter_map(|&row| Some((row, row.effect?))).collect();
    if rows.is_empty() {
        return None;
    }

    let mut figure = Figure::new(Section::Results, FINDINGS_FIGURE_STEM, "The effect of each finding");
    let canvas = &mut figure.canvas;
    let statuses = STATUSES
        .into_iter()
        .filter(|&status| rows.iter().any(|(finding, _)| finding.status == status));
    canvas.append_legend(statuses.map(|status| (status.to_string(), LegendSymbol::FilledMarker(get_style(status)))));

    let x_values = rows.iter().flat_map(|(_, effect)| effect.bounds_or_value());
    let x_scale = Scale::from_values(
        x_values.chain([0.0]),
        MARGIN + LABEL_WIDTH + 30.0,
        PAGE_WIDTH - MARGIN - VALUE_WIDTH,
    );
    let top = canvas.bottom;
    let row_y_coordinates = draw_labels(canvas, groups);
    draw_axis(canvas, x_scale, top);
    for ((finding, effect), y) in rows.into_iter().zip(row_y_coordinates) {
        let style = get_style(finding.status);
        let interval = effect.bounds_or_value().map(|bound| (x_scale.to_pixel(bound), y));
        canvas.draw_line(interval, style.color, 4);
        canvas.draw_marker((x_scale.to_pixel(effect.value), y), style, true);
        let value = format_effect_value(effect.value);
        canvas.draw_text((PAGE_WIDTH - MARGIN, y), &value, Font::LABEL, Align::Right);
    }

    let caption = "Each marker is an effect, and its line the 95% CI. The marker shows the result of the claim.";
    Some(figure.finish(caption, &Warnings::default()))
}

/// Appends the headings and the wrapped labels, and returns the y coordinate of each finding that has an effect.
fn draw_labels(canvas: &mut Canvas, groups: &[ForestGroup]) -> Vec<f64> {
    let mut row_y_coordinates = Vec::new();
    for (heading, findings) in groups {
        let findings: Vec<_> = findings.iter().filter(|finding| finding.effect.is_some()).collect();
        if findings.is_empty() {
            continue;
        }
        canvas.bottom += ROW_GAP;
        append_lines(canvas, MARGIN, heading, Font::HEADING);
        for finding in findings {
            let top = canvas.bottom;
            append_lines(canvas, MARGIN + 20.0, &finding.format_text(), Font::LABEL);
            row_y_coordinates.push(f64::midpoint(top, canvas.bottom));
            canvas.bottom += ROW_GAP;
        }
    }
    row_y_coordinates
}

fn append_lines(canvas: &mut Canvas, x: f64, text: &str, font: Font) {
    for line in font.wrap_text(text, MARGIN + LABEL_WIDTH - x) {
        canvas.draw_text((x, canvas.bottom + font.line_height() / 2.0), &line, font, Align::Left);
        canvas.bottom += font.line_height();
    }
}

/// Draws the grid from `top` to the bottom of `canvas`, and appends the axis.
fn draw_axis(canvas: &mut Canvas, x_scale: Scale, top: f64) {
    let bottom = canvas.bottom;
    let right = PAGE_WIDTH - MARGIN - VALUE_WIDTH;
    for Tick { pixel: x, label } in x_scale.compute_ticks(80.0) {
        canvas.fill_rectangle([(x - 1.0, top), (x + 1.0, bottom)], GRID_COLOR);
        canvas.draw_text((x, bottom + 22.0), &label, Font::SMALL, Align::Center);
    }
    let zero_x = x_scale.to_pixel(0.0);
    canvas.draw_line([(zero_x, top), (zero_x, bottom)], TEXT_COLOR, 2);
    canvas.draw_line([(x_scale.start_pixel, bottom), (right, bottom)], GREY, 2);

    let title_anchor = (f64::midpoint(x_scale.start_pixel, right), bottom + 60.0);
    let title = "Technique minus baseline, in points (95% CI)";
    canvas.draw_text(title_anchor, title, Font::LABEL, Align::Center);
    canvas.bottom = bottom + 70.0;
}

/// The statuses differ in both color and marker, so that the figure also works in greyscale.
fn get_style(status: ClaimStatus) -> SeriesStyle {
    let (color, marker): (Color, Marker) = match status {
        ClaimStatus::Holds => (plotters::style::RGBColor(0x00, 0x72, 0xb2), Marker::Circle),
        ClaimStatus::InPart => (plotters::style::RGBColor(0xe6, 0x9f, 0x00), Marker::Diamond),
        ClaimStatus::Fails => (plotters::style::RGBColor(0xd5, 0x5e, 0x00), Marker::TriangleDown),
        ClaimStatus::Inconclusive => (GREY, Marker::Square),
    };
    SeriesStyle { color, marker }
}
