//! The line charts: mean scores and paired differences by budget or time spread, and scores over a history's builds.

use priolab_analysis::spec::{Axis, Contrast};
use priolab_analysis::summary::{GROUP_POOLING_NOTE, Group, Slice, pool_groups};
use priolab_results::{collect_distinct, group_by_key};
use priolab_stats::Estimate;

use super::Figure;
use super::line_chart::{DataPoint, LineChart, LinePanel, Series, XAxis};
use crate::canvas::{GREY, LegendSymbol, Palette, SeriesStyle};

/// Draws one line of means per technique. Returns `None` if there are no points.
pub fn draw_means(figure: Figure, slice: &Slice, axis: Option<Axis>) -> Option<Figure> {
    let x_axis = select_x_axis(axis);
    let mut panels = Vec::new();
    for (title, groups) in split_into_panels(slice, x_axis, SubjectLayout::Separate) {
        let mut series = Vec::new();
        for technique in &slice.techniques {
            series.push(build_series(slice, x_axis, &groups, |group| {
                let mean = slice.get_mean_estimate(group, technique)?;
                Some(Estimate { margin: None, ..mean })
            }));
        }
        panels.push(LinePanel { title, series });
    }
    draw_technique_lines(figure, slice, panels, x_axis, "Each panel has its own scale.")
}

/// Draws one line per technique over blocks of builds. Returns `None` if no subject is a CI history.
pub fn draw_builds(figure: Figure, slice: &Slice) -> Option<Figure> {
    let mut panels = Vec::new();
    for &group in &slice.groups {
        let series = slice
            .techniques
            .iter()
            .map(|technique| build_block_series(slice, group, technique));
        panels.push(LinePanel {
            title: slice.format_group_key(group).join(", "),
            series: series.collect(),
        });
    }
    panels.retain(|panel| panel.points().next().is_some());

    let caption = "A point is the mean over a block of successive builds, at its middle. Each panel has its own scale.";
    draw_technique_lines(figure, slice, panels, XAxis::Build, caption)
}

/// Draws one line of paired differences per pair in `contrasts`. Returns `None` if there are no points.
pub fn draw_gains(mut figure: Figure, slice: &Slice, contrasts: &[Contrast], axis: Option<Axis>) -> Option<Figure> {
    let x_axis = select_x_axis(axis);
    let pairs = slice.select_pairs(contrasts);
    let has_multiple_subjects = slice.partition_by(|group| group.subject).len() > 1;

    let mut panel_groups = Vec::new();
    if has_multiple_subjects {
        panel_groups.extend(split_into_panels(slice, x_axis, SubjectLayout::Pooled));
    }
    panel_groups.extend(split_into_panels(slice, x_axis, SubjectLayout::Separate));
    let mut panels = Vec::new();
    for (title, groups) in panel_groups {
        let mut series = Vec::new();
        for (technique, baseline) in &pairs {
            series.push(build_series(slice, x_axis, &groups, |group| {
                slice.get_difference(group, technique, baseline)
            }));
        }
        panels.push(LinePanel { title, series });
    }

    let chart = LineChart {
        panels,
        styles: select_pair_styles(slice, &pairs),
        x_axis,
        y_title: format!("Difference in {}", slice.metric.title),
        has_zero_line: true,
    };
    if chart.is_empty() {
        return None;
    }

    let mut legend = Vec::new();
    for ((technique, baseline), &style) in pairs.iter().zip(&chart.styles) {
        legend.push((
            format!("{technique} minus {baseline}"),
            LegendSymbol::FilledMarker(style),
        ));
    }
    legend.push(("95% CI".to_owned(), LegendSymbol::Line(GREY, 2)));
    legend.push((
        "CI includes 0".to_owned(),
        LegendSymbol::HollowMarker(SeriesStyle::NEUTRAL),
    ));
    figure.canvas.append_legend(legend);
    chart.draw(&mut figure.canvas, slice);

    let mut caption = "Mean paired differences with 95% CIs, each panel on its own scale.".to_owned();
    if has_multiple_subjects {
        caption += &format!(" The first panel pools the subjects. {GROUP_POOLING_NOTE}");
    }
    let shown_slice = slice.filter_techniques(|label| {
        pairs
            .iter()
            .any(|&(technique, baseline)| label == technique || label == baseline)
    });
    Some(figure.finish(
        format!("{caption} {}", slice.describe_scope()),
        &shown_slice.collect_warnings(),
    ))
}

/// Draws `panels`, which have one series of means per technique of `slice`.
fn draw_technique_lines(
    mut figure: Figure,
    slice: &Slice,
    panels: Vec<LinePanel>,
    x_axis: XAxis,
    caption: &str,
) -> Option<Figure> {
    let palette = Palette::new(slice.index);
    let chart = LineChart {
        panels,
        styles: slice.techniques.iter().map(|label| palette.get_style(label)).collect(),
        x_axis,
        y_title: format_mean_title(&slice.metric.title),
        has_zero_line: false,
    };
    if chart.is_empty() {
        return None;
    }

    figure
        .canvas
        .append_legend(palette.build_legend(&slice.techniques, LegendSymbol::FilledMarker));
    chart.draw(&mut figure.canvas, slice);
    Some(figure.finish(
        format!("{caption} {}", slice.describe_scope()),
        &slice.collect_warnings(),
    ))
}

/// Prefixes `metric_title` with "Mean", unless the metric is a percentage.
fn format_mean_title(metric_title: &str) -> String {
    if metric_title.ends_with("(%)") {
        metric_title.to_owned()
    } else {
        format!("Mean {metric_title}")
    }
}

fn select_x_axis(declared_axis: Option<Axis>) -> XAxis {
    if declared_axis == Some(Axis::Spread) {
        XAxis::TimeSpread
    } else {
        XAxis::Budget
    }
}

/// Gives each pair the style of its technique or, if several pairs share a technique, of its baseline.
fn select_pair_styles(slice: &Slice, pairs: &[(&str, &str)]) -> Vec<SeriesStyle> {
    let palette = Palette::new(slice.index);
    let has_unique_techniques = collect_distinct(pairs.iter().map(|&(technique, _)| technique)).len() == pairs.len();
    pairs
        .iter()
        .map(|&(technique, baseline)| palette.get_style(if has_unique_techniques { technique } else { baseline }))
        .collect()
}

#[derive(Clone, Copy, PartialEq)]
enum SubjectLayout {
    /// Each subject has its own panels.
    Separate,
    /// Each panel shows the mean of all subjects.
    Pooled,
}

/// Returns the title and groups of each panel. Every varying dimension that is not on `x_axis` splits the panels.
fn split_into_panels<'a>(slice: &Slice<'a>, x_axis: XAxis, layout: SubjectLayout) -> Vec<(String, Vec<Group<'a>>)> {
    let results = slice.index;
    let subject_count = slice.partition_by(|group| group.subject).len();
    let suites_vary_within_subject = slice.partition_by(|group| (group.subject, group.suites)).len() > subject_count;
    let splits_by_suites = suites_vary_within_subject || (layout == SubjectLayout::Pooled && slice.suites_vary);
    let suite_kinds_vary = slice.partition_by(|group| results.get_base_name(group)).len() > 1;

    slice.partition_by(|group| {
        let subject_title = match layout {
            SubjectLayout::Separate => slice.index.report_spec.get_subject_name(group.subject),
            SubjectLayout::Pooled => "Mean of the subjects",
        };
        let mut title_parts = vec![subject_title.to_owned()];
        if x_axis == XAxis::TimeSpread {
            if suite_kinds_vary {
                title_parts.push(results.get_base_name(group).to_owned());
            }
            if slice.budgets_vary {
                title_parts.push(format!("{}%", group.budget));
            }
        } else if splits_by_suites {
            title_parts.push(results.format_suites_name(group));
        }
        title_parts.join(", ")
    })
}

/// Builds one line from the value of each of `groups`. Groups with the same x value are pooled into one point.
fn build_series<'a>(
    slice: &Slice,
    x_axis: XAxis,
    groups: &[Group<'a>],
    get_value: impl Fn(Group<'a>) -> Option<Estimate>,
) -> Series {
    let keyed_values = groups.iter().filter_map(|&group| {
        let x = if x_axis == XAxis::TimeSpread {
            slice.index.get_time_spread(group)?
        } else {
            group.budget.percent()
        };
        // `f64` is not hashable, so the key is its bit pattern.
        Some((x.to_bits(), (group.subject, get_value(group)?)))
    });

    let mut series = Series::new();
    for (x_bits, values) in group_by_key(keyed_values) {
        if let Some(y) = pool_groups(values) {
            series.push(DataPoint {
                x: f64::from_bits(x_bits),
                y,
            });
        }
    }
    series.sort_by(|left, right| left.x.total_cmp(&right.x));
    series
}

/// Builds one point per block of builds, at the center of the block.
fn build_block_series(slice: &Slice, group: Group, technique: &str) -> Series {
    let blocks = slice.index.get_blocks(group, &slice.metric.name, technique);
    blocks
        .iter()
        .map(|block| DataPoint {
            x: (block.first + block.last) as f64 / 2.0,
            y: Estimate {
                value: block.mean,
                margin: None,
            },
        })
        .collect()
}
