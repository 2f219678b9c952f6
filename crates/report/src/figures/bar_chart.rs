//! The layout of boxplots and bands: one panel per subject, one slot per condition, and one bar per technique.
//!
//! A condition is a combination of suites and budget.

use priolab_analysis::summary::{Group, Slice};

use priolab_results::Cell;

use crate::canvas::{Canvas, Font, GridLayout, PAGE_WIDTH, Palette, Panel, PanelGrid, Scale, SeriesStyle};

/// The length at which a rotated label is truncated, in pixels.
const MAX_ROTATED_LABEL_WIDTH: f64 = 260.0;
/// The maximum line count of a wrapped condition label. Above it, all condition labels are rotated.
const MAX_CONDITION_LABEL_LINES: usize = 3;
/// The maximum distance between the centers of adjacent bars, in pixels.
const MAX_BAR_SPACING: f64 = 90.0;

/// The data and position of one bar.
pub struct Bar<'a> {
    pub group: Group<'a>,
    pub technique: &'a str,
    pub style: SeriesStyle,
    pub center_x: f64,
    pub half_width: f64,
    pub y_scale: Scale,
}

/// Appends the chart to `canvas`. `get_y_values` returns the values that the y-axis must cover for one bar.
///
/// If there are `overall_cells`, a last panel has a bar for each, whose group has an empty subject.
pub fn draw_chart(
    canvas: &mut Canvas,
    slice: &Slice,
    overall_cells: &[&Cell],
    palette: &Palette,
    y_title: &str,
    get_y_values: impl Fn(Group, &str) -> Vec<f64>,
    draw_bar: impl Fn(&mut Canvas, &Bar),
) {
    let mut panels: Vec<PanelContent> = slice
        .partition_by(|group| group.subject)
        .into_iter()
        .map(|(subject, groups)| PanelContent::new(slice, subject, &groups))
        .collect();
    if !overall_cells.is_empty() {
        panels.push(PanelContent::from_overall_cells(slice, overall_cells));
    }
    let max_slot_count = panels.iter().map(|panel| panel.slots.len()).max().unwrap_or(1);
    let max_bar_count = panels.iter().map(PanelContent::count_bars).max().unwrap_or(1);
    let column_count =
        PanelGrid::scale_column_count(canvas, select_column_count(max_slot_count, max_bar_count)).min(panels.len());
    let plot_width = PanelGrid::compute_plot_width(canvas, column_count);
    let labels = AxisLabels::new(slice, plot_width / max_slot_count as f64);

    let plot_height = match column_count {
        _ if panels.len() <= column_count && canvas.width == PAGE_WIDTH => 460.0,
        4 => 340.0,
        _ => 260.0,
    };
    let layout = GridLayout {
        panel_count: panels.len(),
        column_count,
        plot_height,
        label_height: labels.height,
        x_title: &format_x_title(slice),
        y_title,
    };
    let list_y_values = |panel: &PanelContent| -> Vec<f64> {
        let bars = panel
            .slots
            .iter()
            .flat_map(|slot| slot.techniques.iter().map(|technique| (slot.group, technique)));
        bars.flat_map(|(group, technique)| get_y_values(group, technique))
            .collect()
    };
    let mut grid = PanelGrid::new(canvas, &layout);
    grid.share_y_axis(canvas, panels.iter().flat_map(list_y_values));

    for (panel_index, content) in panels.iter().enumerate() {
        let panel = grid.draw_panel(canvas, panel_index, content.subject, list_y_values(content));
        let slot_width = plot_width / content.slots.len() as f64;
        for (slot_index, slot) in content.slots.iter().enumerate() {
            let slot_center = panel.left + (slot_index as f64 + 0.5) * slot_width;
            labels.draw_condition_label(canvas, &panel, slot_center, &slot.condition.join(" "));

            let bar_count = slot.techniques.len() as f64;
            let bar_spacing = (0.86 * slot_width / bar_count).min(MAX_BAR_SPACING);
            for (bar_index, &technique) in slot.techniques.iter().enumerate() {
                let offset = (bar_index as f64 + 0.5 - bar_count / 2.0) * bar_spacing;
                let bar = Bar {
                    group: slot.group,
                    technique,
                    style: palette.get_style(technique),
                    center_x: (slot_center + offset).round(),
                    half_width: (0.36 * bar_spacing).round().max(1.0),
                    y_scale: panel.y_scale,
                };
                draw_bar(canvas, &bar);
                draw_axis_swatch(canvas, &panel, &bar);
                if labels.shows_techniques && bar_spacing >= Font::SMALL.size {
                    draw_rotated_label(canvas, &panel, bar.center_x, technique);
                }
            }
        }
    }
}

/// The conditions under which one subject has scores.
struct PanelContent<'a> {
    subject: &'a str,
    slots: Vec<Slot<'a>>,
}

/// One condition of a subject, with the techniques that have scores in it.
struct Slot<'a> {
    group: Group<'a>,
    condition: Vec<String>,
    techniques: Vec<&'a str>,
}

impl<'a> PanelContent<'a> {
    fn new(slice: &Slice<'a>, subject: &'a str, groups: &[Group<'a>]) -> Self {
        let mut slots = Vec::new();
        for condition in slice.list_conditions() {
            if let Some(&group) = groups.iter().find(|&&group| slice.format_condition(group) == condition) {
                let mut techniques = slice.techniques.clone();
                techniques.retain(|technique| slice.get_cell(group, technique).is_some());
                slots.push(Slot {
                    group,
                    condition,
                    techniques,
                });
            }
        }
        Self {
            subject: slice.index.report_spec.get_subject_name(subject),
            slots,
        }
    }

    fn from_overall_cells(slice: &Slice<'a>, cells: &[&Cell]) -> Self {
        let mut panel = Self::new(slice, "All subjects", &slice.groups);
        for slot in &mut panel.slots {
            slot.group.subject = "";
            let Group { suites, budget, .. } = slot.group;
            slot.techniques.retain(|&technique| {
                cells
                    .iter()
                    .any(|cell| cell.suites == suites && cell.budget == budget && cell.technique == technique)
            });
        }
        panel
    }

    fn count_bars(&self) -> usize {
        self.slots.iter().map(|slot| slot.techniques.len()).sum()
    }
}

/// Returns the number of panels per row of a page. Panels with more bars are wider.
fn select_column_count(condition_count: usize, bar_count: usize) -> usize {
    match bar_count {
        0..=8 if condition_count <= 2 => 4,
        // With a single condition, each bar needs the width of its label.
        22.. if condition_count == 1 => 1,
        0..=32 => 2,
        _ => 1,
    }
}

fn format_x_title(slice: &Slice) -> String {
    match (slice.suites_vary, slice.budgets_vary) {
        (false, false) => "Technique".to_owned(),
        (true, false) => "Suites".to_owned(),
        (false, true) => format!("Budget, as a share of {}", slice.describe_budget_unit()),
        (true, true) => "Suites and budget".to_owned(),
    }
}

/// Repeats the bar's color on the x-axis, because a bar of zero height shows none.
fn draw_axis_swatch(canvas: &mut Canvas, panel: &Panel, bar: &Bar) {
    let top_left = (bar.center_x - bar.half_width, panel.bottom - 3.0);
    let bottom_right = (bar.center_x + bar.half_width, panel.bottom + 3.0);
    canvas.fill_rectangle([top_left, bottom_right], bar.style.color);
}

/// The labels under each panel.
struct AxisLabels {
    /// The width to which a condition label is wrapped.
    max_label_width: f64,
    /// Whether the condition labels are rotated, because one of them does not fit its slot.
    is_rotated: bool,
    /// Whether each bar is labelled with its technique, because there is a single condition.
    shows_techniques: bool,
    height: f64,
}

impl AxisLabels {
    fn new(slice: &Slice, min_slot_width: f64) -> Self {
        let labels: Vec<String> = slice
            .list_conditions()
            .iter()
            .map(|condition| condition.join(" "))
            .collect();
        let max_label_width = min_slot_width - 6.0;
        let wrapped_labels: Vec<Vec<String>> = labels
            .iter()
            .map(|label| Font::SMALL.wrap_text(label, max_label_width))
            .collect();
        let is_rotated = wrapped_labels.iter().zip(&labels).any(|(lines, label)| {
            let is_truncated = lines.join(" ") != *label;
            is_truncated || lines.len() > MAX_CONDITION_LABEL_LINES
        });

        let shows_techniques = labels.len() == 1;
        let height = if shows_techniques {
            measure_max_width(&slice.techniques).min(MAX_ROTATED_LABEL_WIDTH) + 10.0
        } else if is_rotated {
            measure_max_width(&labels).min(MAX_ROTATED_LABEL_WIDTH) + 10.0
        } else {
            wrapped_labels.iter().map(Vec::len).max().unwrap_or(0) as f64 * Font::SMALL.line_height()
        };
        Self {
            max_label_width,
            is_rotated,
            shows_techniques,
            height,
        }
    }

    fn draw_condition_label(&self, canvas: &mut Canvas, panel: &Panel, x: f64, label: &str) {
        if self.is_rotated {
            draw_rotated_label(canvas, panel, x, label);
        } else {
            panel.draw_label(canvas, x, &Font::SMALL.wrap_text(label, self.max_label_width));
        }
    }
}

fn draw_rotated_label(canvas: &mut Canvas, panel: &Panel, x: f64, label: &str) {
    panel.draw_vertical_label(canvas, x, &Font::SMALL.truncate_text(label, MAX_ROTATED_LABEL_WIDTH));
}

fn measure_max_width(texts: &[impl AsRef<str>]) -> f64 {
    texts
        .iter()
        .map(|text| Font::SMALL.measure_width(text.as_ref()))
        .fold(0.0, f64::max)
}
