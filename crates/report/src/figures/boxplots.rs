//! Boxplots of the scores of each technique, by subject and condition.
//!
//! They are drawn from primitives, because the `Boxplot` of plotters ends whiskers at the fences and omits outliers.

use priolab_analysis::summary::{Group, Slice};
use priolab_results::Cell;

use super::Figure;
use super::bar_chart::{Bar, draw_chart};
use crate::canvas::{Canvas, GREY, LegendSymbol, Marker, Palette, SeriesStyle, TEXT_COLOR, WHITE};

const MEAN_STYLE: SeriesStyle = SeriesStyle {
    color: TEXT_COLOR,
    marker: Marker::Diamond,
};

/// Red is in no default palette, so the marker differs from every box.
const PUBLISHED_STYLE: SeriesStyle = SeriesStyle {
    color: plotters::style::RGBColor(0xe0, 0x00, 0x20),
    marker: Marker::Circle,
};

pub fn draw_figure(mut figure: Figure, slice: &Slice, has_overall_panel: bool) -> Figure {
    let palette = Palette::new(slice.index);
    let mut legend = palette.build_legend(&slice.techniques, LegendSymbol::HatchedBox);
    legend.extend([
        ("median".to_owned(), LegendSymbol::Line(TEXT_COLOR, 4)),
        ("mean".to_owned(), LegendSymbol::HollowMarker(MEAN_STYLE)),
        ("whisker".to_owned(), LegendSymbol::Line(GREY, 2)),
        (
            "farthest outlier".to_owned(),
            LegendSymbol::SmallMarker(SeriesStyle::NEUTRAL),
        ),
    ]);
    let has_published_means = slice.groups.iter().any(|&group| {
        let mut labels = slice.techniques.iter();
        labels.any(|label| slice.find_published_mean(group, label).is_some())
    });
    if has_published_means {
        legend.push(("published mean".to_owned(), LegendSymbol::FilledMarker(PUBLISHED_STYLE)));
    }
    figure.canvas.append_legend(legend);

    let mut overall_cells: Vec<&Cell> = Vec::new();
    if has_overall_panel {
        overall_cells.extend(&slice.index.results.overall_cells);
        overall_cells.retain(|cell| cell.metric == slice.metric.name);
    }
    draw_chart(
        &mut figure.canvas,
        slice,
        &overall_cells,
        &palette,
        &slice.metric.title,
        |group, technique| match find_box_data(slice, &overall_cells, group, technique) {
            Some((summary, published_mean)) => [summary.min, summary.max].into_iter().chain(published_mean).collect(),
            None => Vec::new(),
        },
        |canvas, bar| {
            if let Some((summary, published_mean)) = find_box_data(slice, &overall_cells, bar.group, bar.technique) {
                draw_boxplot(canvas, bar, summary, published_mean);
            }
        },
    );

    let overall_note = if overall_cells.is_empty() {
        ""
    } else {
        "The last panel takes the scores of all subjects of the run as one sample. "
    };
    let published_note = if has_published_means {
        "A red circle is the published mean. "
    } else {
        ""
    };
    let caption = format!(
        "Boxes span the interquartile range of all scores, in the order of the legend. The bar is the median and the \
         diamond the mean. Whiskers reach the last score within 1.5 IQR, and a dot is the farthest score beyond them. \
         {published_note}{overall_note}{}",
        slice.describe_scope()
    );
    figure.finish(caption, &slice.collect_warnings())
}

/// Returns the cell of a box with its published mean. A `group` with an empty subject refers to `overall_cells`.
fn find_box_data<'a>(
    slice: &Slice<'a>,
    overall_cells: &[&'a Cell],
    group: Group,
    technique: &str,
) -> Option<(&'a Cell, Option<f64>)> {
    if !group.subject.is_empty() {
        return Some((
            slice.get_cell(group, technique)?,
            slice.find_published_mean(group, technique),
        ));
    }
    let cell = overall_cells
        .iter()
        .find(|cell| cell.suites == group.suites && cell.budget == group.budget && cell.technique == technique)?;
    Some((cell, None))
}

fn draw_boxplot(canvas: &mut Canvas, bar: &Bar, summary: &Cell, published_mean: Option<f64>) {
    let x = bar.center_x;
    let half_width = bar.half_width;
    let to_y = |value| bar.y_scale.to_pixel(value).round();

    let whisker_line = [
        (x - 1.0, to_y(summary.whisker_low)),
        (x + 1.0, to_y(summary.whisker_high)),
    ];
    canvas.fill_rectangle(whisker_line, GREY);
    let cap_half_width = (half_width / 2.0).ceil();
    for (whisker, extreme) in [(summary.whisker_low, summary.min), (summary.whisker_high, summary.max)] {
        let cap_y = to_y(whisker);
        canvas.fill_rectangle(
            [(x - cap_half_width, cap_y - 1.0), (x + cap_half_width, cap_y + 1.0)],
            GREY,
        );
        if extreme != whisker {
            canvas.draw_point((x, to_y(extreme)), 3.0, SeriesStyle::NEUTRAL);
        }
    }

    let box_bottom = to_y(summary.q1);
    let box_top = to_y(summary.q3);
    canvas.draw_hatched_box([(x - half_width, box_bottom), (x + half_width, box_top)], bar.style);

    // At the edge of the box, a white median would be invisible against the background.
    let median_y = to_y(summary.median);
    let is_at_edge = (box_bottom - median_y).min(median_y - box_top) < 3.0;
    let median_color = if is_at_edge {
        TEXT_COLOR
    } else {
        bar.style.contrast_color()
    };
    canvas.fill_rectangle(
        [(x - half_width, median_y - 2.0), (x + half_width, median_y + 2.0)],
        median_color,
    );

    let mean_center = (x, to_y(summary.mean));
    let mean_radius = (0.5 * half_width).clamp(2.0, 6.0);
    // The published mean is larger and drawn first, so that both stay visible where they coincide.
    if let Some(published_mean) = published_mean {
        let center = (x, to_y(published_mean));
        canvas.draw_point(center, mean_radius + 3.5, PUBLISHED_STYLE.with_color(WHITE));
        canvas.draw_point(center, mean_radius + 2.0, PUBLISHED_STYLE);
    }
    canvas.draw_point(mean_center, mean_radius, MEAN_STYLE);
    canvas.draw_point(mean_center, mean_radius - 1.6, MEAN_STYLE.with_color(WHITE));
}
