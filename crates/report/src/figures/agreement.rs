//! Measured against published values: a scatter plot of scores, or a dot plot of significance counts.

use priolab_analysis::comparisons::GroupOutcome;
use priolab_analysis::replication::{
    Deviation, PublishedPair, TechniqueDeviation, collect_variant_pairs, describe_published_cells, sweep,
};
use priolab_analysis::spec::{Contrast, Exception, PairTest};
use priolab_analysis::summary::{ResultsIndex, Slice, Warnings, has_real_inputs};
use priolab_analysis::text::format_fixed;
use priolab_results::collect_distinct;

use super::Figure;
use crate::canvas::{
    Align, Font, GREY, GridLayout, LegendSymbol, Palette, PanelGrid, RowChart, RowLabel, Scale, SeriesStyle, WHITE,
};
use crate::contents::Section;

/// The file stem of both figures, and their name in the `main_figure` key.
pub const FIGURE_NAME: &str = "agreement";

/// The maximum plot height in pixels. Smaller panels are square.
const MAX_PLOT_HEIGHT: f64 = 700.0;

/// The points of one variant.
struct ScatterPanel<'a> {
    title: String,
    pairs: Vec<PublishedPair<'a>>,
}

/// Draws a scatter plot with one panel per variant. Returns `None` if no score has a published counterpart.
pub fn draw_scores<'a>(results: &'a ResultsIndex<'a>, deviations: &[TechniqueDeviation<'a>]) -> Option<Figure> {
    let panels = collect_panels(results, deviations);
    if panels.is_empty() {
        return None;
    }
    let metric_title = &results.published_metric()?.title;
    let statistic = results.compared_statistic();
    let all_pairs: Vec<&PublishedPair> = panels.iter().flat_map(|panel| &panel.pairs).collect();
    let labels = collect_distinct(all_pairs.iter().map(|pair| pair.technique));
    let groups = collect_distinct(all_pairs.iter().map(|pair| pair.group));
    let palette = Palette::new(results);

    let title = format!("Our {statistic}s against the published ones");
    let mut figure = Figure::new(Section::Replication, FIGURE_NAME, &title);
    let canvas = &mut figure.canvas;
    let mut legend = palette.build_legend(&labels, LegendSymbol::FilledMarker);
    legend.push(("ours equals published".to_owned(), LegendSymbol::Line(GREY, 2)));
    if groups.iter().any(|&group| !has_real_inputs(results, group)) {
        legend.push((
            "generated or substituted input".to_owned(),
            LegendSymbol::HollowMarker(SeriesStyle::NEUTRAL),
        ));
    }
    canvas.append_legend(legend);

    let column_count = if panels.len() == 4 { 2 } else { panels.len().min(3) };
    let layout = GridLayout {
        panel_count: panels.len(),
        column_count,
        plot_height: PanelGrid::compute_plot_width(canvas, column_count).min(MAX_PLOT_HEIGHT),
        label_height: Font::SMALL.line_height(),
        x_title: &format!("Published {metric_title}"),
        y_title: &format!("Our {metric_title}"),
    };
    let grid = PanelGrid::new(canvas, &layout);

    // All axes cover the same range, so the diagonal of each panel is the identity line.
    let all_values = all_pairs.iter().flat_map(|pair| [pair.measured, pair.published]);
    for (index, ScatterPanel { title, pairs }) in panels.iter().enumerate() {
        let panel = grid.draw_panel(canvas, index, title, all_values.clone());
        let x_scale = Scale::from_values(all_values.clone(), panel.left, panel.right);
        panel.draw_x_ticks(canvas, x_scale.compute_ticks(70.0));
        canvas.draw_line([(panel.left, panel.bottom), (panel.right, panel.top)], GREY, 2);

        for pair in pairs {
            let center = (x_scale.to_pixel(pair.published), panel.y_scale.to_pixel(pair.measured));
            let style = palette.get_style(pair.technique);
            canvas.draw_point(center, 7.0, style);
            if !has_real_inputs(results, pair.group) {
                canvas.draw_point(center, 4.0, style.with_color(WHITE));
            }
        }
        let annotation = format!("mean error {}", format_fixed(Deviation::from_pairs(pairs)?.error, 1));
        canvas.draw_text(
            (panel.left + 12.0, panel.top + 22.0),
            &annotation,
            Font::SMALL,
            Align::Left,
        );
    }

    let caption = format!(
        "Each point is one published {statistic}. On the diagonal ours equals it, and above the diagonal ours is higher."
    );
    figure.warnings.push(format!(
        "The points are those of {}.",
        describe_published_cells(all_pairs)
    ));
    Some(figure.finish(caption, &results.collect_warnings(&groups, &labels)))
}

/// Returns the non-empty panels: one per declared variant, and one for the best variants of a sweep.
fn collect_panels<'a>(results: &'a ResultsIndex<'a>, deviations: &[TechniqueDeviation<'a>]) -> Vec<ScatterPanel<'a>> {
    let report_spec = results.report_spec;
    let mut panels = Vec::new();
    for variant in report_spec.variants_or_identity() {
        panels.push(ScatterPanel {
            title: results.format_variant_name(variant, &variant.name),
            pairs: collect_variant_pairs(results, deviations, variant),
        });
    }

    let best_sweep_pairs = sweep::rank_variants(results)
        .iter()
        .flat_map(|(_, variants)| sweep::pair_with_published(results, variants[0]))
        .collect();
    panels.push(ScatterPanel {
        title: "closest of the sweep (fitted)".to_owned(),
        pairs: best_sweep_pairs,
    });
    panels.retain(|panel| !panel.pairs.is_empty());
    panels
}

/// The percentage of groups without a significant difference.
struct NotSignificantPercent {
    measured: f64,
    published: f64,
}

/// Draws a dot plot with one row per pair of measured and published counts. Returns `None` if no count is published.
pub fn draw_counts(slices: &[Slice], contrasts: &[Contrast], exceptions: &[Exception]) -> Option<Figure> {
    let mut labels = Vec::new();
    let mut percentages = Vec::new();
    let mut warnings = Warnings::default();
    for slice in slices {
        for contrast in contrasts {
            let contrast_name = contrast.name.as_ref().unwrap_or(&contrast.technique);
            for counts in slice.count_outcomes(contrast, exceptions, PairTest::Lsd) {
                let Some(published) = counts.published.filter(|published| published.groups > 0) else {
                    continue;
                };
                let suites_name = slice.index.format_suites_name(counts.groups[0]);
                labels.push(RowLabel {
                    text: format!("{}, {contrast_name}, {suites_name}", slice.metric.name),
                    font: Font::LABEL,
                });
                percentages.push(NotSignificantPercent {
                    measured: 100.0 * counts.count(GroupOutcome::NotSignificant) as f64 / counts.groups.len() as f64,
                    published: 100.0 * published.same as f64 / published.groups as f64,
                });
                warnings.merge(&slice.index.collect_warnings(&counts.groups, &[]));
            }
        }
    }
    if percentages.is_empty() {
        return None;
    }

    let mut figure = Figure::new(
        Section::Replication,
        FIGURE_NAME,
        "Our counts against the published ones",
    );
    let canvas = &mut figure.canvas;
    canvas.append_legend([
        ("ours".to_owned(), LegendSymbol::FilledMarker(SeriesStyle::NEUTRAL)),
        (
            "published".to_owned(),
            LegendSymbol::HollowMarker(SeriesStyle::PUBLISHED),
        ),
    ]);
    let chart = RowChart::new(
        canvas,
        &labels,
        [0.0, 100.0],
        "Groups with no significant difference (%)",
    );
    for (row, percent) in percentages.iter().enumerate() {
        let y = chart.get_row_y(row);
        let measured_point = (chart.x_scale.to_pixel(percent.measured), y);
        let published_point = (chart.x_scale.to_pixel(percent.published), y);
        canvas.draw_line([measured_point, published_point], GREY, 2);
        canvas.draw_point(measured_point, 12.0, SeriesStyle::NEUTRAL);
        canvas.draw_marker(published_point, SeriesStyle::PUBLISHED, false);
    }
    Some(figure.finish("Each row is one row of the published table of counts.", &warnings))
}
