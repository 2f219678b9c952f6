//! The 95% range of each mean over random draws of versions, with a marker at the published mean.

use priolab_analysis::summary::{Group, Slice};

use super::Figure;
use super::bar_chart::{Bar, draw_chart};
use crate::canvas::{Canvas, LegendSymbol, Palette, SeriesStyle, WHITE};
use crate::tables::bands::BAND_DEFINITION;

pub fn draw_figure(mut figure: Figure, slice: &Slice) -> Figure {
    let palette = Palette::new(slice.index);
    let mut legend = palette.build_legend(&slice.techniques, LegendSymbol::HatchedBox);
    if slice
        .techniques
        .iter()
        .any(|label| !slice.pair_with_published(label).is_empty())
    {
        legend.push((
            "published".to_owned(),
            LegendSymbol::FilledMarker(SeriesStyle::PUBLISHED),
        ));
    }
    figure.canvas.append_legend(legend);

    draw_chart(
        &mut figure.canvas,
        slice,
        &[],
        &palette,
        &format!("Mean {}", slice.metric.title),
        |group, technique| collect_y_values(slice, group, technique),
        |canvas, bar| draw_band(canvas, slice, bar),
    );
    figure.finish(
        format!("{BAND_DEFINITION} {}", slice.describe_scope()),
        &slice.collect_warnings(),
    )
}

fn collect_y_values(slice: &Slice, group: Group, technique: &str) -> Vec<f64> {
    let mut values = Vec::new();
    if let Some(band) = slice.index.get_band(group, &slice.metric.name, technique) {
        values.extend([band.low, band.high]);
    }
    values.extend(slice.find_published_mean(group, technique));
    values
}

fn draw_band(canvas: &mut Canvas, slice: &Slice, bar: &Bar) {
    let Some(band) = slice.index.get_band(bar.group, &slice.metric.name, bar.technique) else {
        return;
    };
    let bottom_left = (bar.center_x - bar.half_width, bar.y_scale.to_pixel(band.low));
    let top_right = (bar.center_x + bar.half_width, bar.y_scale.to_pixel(band.high));
    canvas.draw_hatched_box([bottom_left, top_right], bar.style);

    if let Some(published_mean) = slice.find_published_mean(bar.group, bar.technique) {
        let center = (bar.center_x, bar.y_scale.to_pixel(published_mean));
        // A white outline keeps the marker visible on a dark band.
        canvas.draw_point(center, 7.0, SeriesStyle::PUBLISHED.with_color(WHITE));
        canvas.draw_point(center, 5.0, SeriesStyle::PUBLISHED);
    }
}
