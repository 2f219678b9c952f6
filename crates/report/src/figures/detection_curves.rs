//! The faults that an order has detected after each of its tests, for one session.

use super::Figure;
use crate::canvas::{Canvas, Font, GridLayout, LegendSymbol, Panel, PanelGrid, Point, Scale, SeriesStyle};
use crate::contents::Section;

/// The fault detection curve of one technique.
pub struct DetectionCurve {
    /// The technique's label.
    pub label: String,
    /// The number of distinct faults that the order has detected after each test.
    pub detected_counts: Vec<usize>,
    /// The number of tests that ran within the budget.
    pub executed_count: usize,
}

pub fn draw_figure(name: &str, title: &str, curves: &[DetectionCurve]) -> Figure {
    let mut figure = Figure::new(Section::Results, name, title);
    let canvas = &mut figure.canvas;
    let mut legend = Vec::new();
    for (index, curve) in curves.iter().enumerate() {
        legend.push((
            curve.label.as_str(),
            LegendSymbol::Line(SeriesStyle::from_index(index).color, 5),
        ));
    }
    legend.push((
        "last test within the budget",
        LegendSymbol::FilledMarker(SeriesStyle::NEUTRAL),
    ));
    canvas.append_legend(legend);

    let layout = GridLayout {
        panel_count: 1,
        column_count: 1,
        plot_height: 460.0,
        label_height: Font::SMALL.line_height(),
        x_title: "Tests in the order",
        y_title: "Faults detected (%)",
    };
    let panel = PanelGrid::new(canvas, &layout).draw_panel(canvas, 0, title, [0.0, 100.0]);
    let test_count = curves
        .iter()
        .map(|curve| curve.detected_counts.len())
        .max()
        .unwrap_or(1);
    let x_scale = Scale::from_values([0.0, test_count as f64], panel.left, panel.right);
    panel.draw_x_ticks(canvas, x_scale.compute_ticks(120.0));

    for (index, curve) in curves.iter().enumerate() {
        draw_curve(canvas, &panel, x_scale, curve, index);
    }
    figure
}

/// The first curve is wider, so that it stays visible where the second one coincides with it.
fn draw_curve(canvas: &mut Canvas, panel: &Panel, x_scale: Scale, curve: &DetectionCurve, index: usize) {
    let fault_count = curve
        .detected_counts
        .last()
        .map_or(1, |&cumulative_count| cumulative_count.max(1));
    let to_point = |test_count: usize, detected_count: usize| -> Point {
        let percentage = 100.0 * detected_count as f64 / fault_count as f64;
        (x_scale.to_pixel(test_count as f64), panel.y_scale.to_pixel(percentage))
    };

    let mut points = vec![to_point(0, 0)];
    let mut previous_count = 0;
    for (test_index, &cumulative_count) in curve.detected_counts.iter().enumerate() {
        if cumulative_count != previous_count {
            points.extend([
                to_point(test_index + 1, previous_count),
                to_point(test_index + 1, cumulative_count),
            ]);
            previous_count = cumulative_count;
        }
    }
    points.push(to_point(curve.detected_counts.len(), previous_count));

    let color = SeriesStyle::from_index(index).color;
    let (line_width, marker_radius) = if index == 0 { (8, 13.0) } else { (3, 8.0) };
    canvas.draw_line(points, color, line_width);
    let detected_count_at_budget = curve.detected_counts[..curve.executed_count]
        .last()
        .copied()
        .unwrap_or(0);
    let budget_end = to_point(curve.executed_count, detected_count_at_budget);
    canvas.draw_point(budget_end, marker_radius, SeriesStyle::NEUTRAL.with_color(color));
}
