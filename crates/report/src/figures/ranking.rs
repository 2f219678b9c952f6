//! A dot plot of each technique's mean over all groups, with its 95% confidence interval, best first.

use priolab_analysis::summary::Slice;
use priolab_analysis::text::format_list;

use super::Figure;
use crate::canvas::{Font, GREY, GRID_COLOR, LegendSymbol, Palette, RowChart, RowLabel, SeriesStyle};

pub fn draw_figure(mut figure: Figure, slice: &Slice) -> Figure {
    let mut ranking = slice.rank_techniques();

    ranking.retain(|entry| entry.group_count == slice.groups.len());

    let canvas = &mut figure.canvas;
    let mut legend = vec![
        ("mean", LegendSymbol::FilledMarker(SeriesStyle::NEUTRAL)),
        ("95% CI", LegendSymbol::Line(GREY, 4)),
    ];
    if ranking.iter().any(|entry| entry.rank.is_none()) {
        legend.push((
            "optimal order, not ranked",
            LegendSymbol::HollowMarker(SeriesStyle::NEUTRAL),
        ));
    }
    canvas.append_legend(legend);

    let labels: Vec<RowLabel> = ranking
        .iter()
        .map(|entry| RowLabel {
            text: entry.technique.to_owned(),
            font: Font::LABEL,
        })
        .collect();
    let x_values = ranking.iter().flat_map(|entry| entry.mean.bounds_or_value());
    let chart = RowChart::new(canvas, &labels, x_values, &format!("Mean {}", slice.metric.title));

    let palette = Palette::new(slice.index);
    let x_scale = chart.x_scale;
    for (row, entry) in ranking.iter().enumerate() {
        let y = chart.get_row_y(row);
        let mean_point = (x_scale.to_pixel(entry.mean.value), y);
        let interval = entry.mean.bounds_or_value().map(|bound| (x_scale.to_pixel(bound), y));
        let style = palette.get_style(entry.technique);
        canvas.draw_line([(x_scale.start_pixel + 1.0, y), mean_point], GRID_COLOR, 2);
        canvas.draw_line(interval, style.color, 4);
        canvas.draw_marker(mean_point, style, entry.rank.is_some());
    }

    figure.warnings.extend(slice.describe_subject_selection());
    let incomplete_labels = slice.list_incomplete_techniques();
    if !incomplete_labels.is_empty() {
        let labels = format_list(incomplete_labels);
        figure.warnings.push(format!(
            "Left out, because they could not run in every group: {labels}."
        ));
    }
    let caption = slice.pooling_note();
    figure.finish(
        format!("{caption} {}", slice.describe_scope()),
        &slice.collect_warnings(),
    )
}
