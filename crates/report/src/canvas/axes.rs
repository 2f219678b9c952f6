//! The two chart layouts that figures share: a grid of panels, and labelled rows over one horizontal axis.

use plotters::coord::ranged1d::Ranged;
use plotters::coord::types::RangedCoordf64;

use super::{Align, Canvas, Font, GREY, GRID_COLOR, MARGIN, PAGE_WIDTH};
use priolab_analysis::text::format_fixed;

/// A linear map from data values to pixel coordinates.
#[derive(Clone, Copy)]
pub struct Scale {
    min_value: f64,
    max_value: f64,
    /// The coordinate of `min_value`.
    pub start_pixel: f64,
    /// The coordinate of `max_value`.
    end_pixel: f64,
}

/// A labelled position on an axis.
pub struct Tick {
    pub pixel: f64,
    pub label: String,
}

impl Scale {
    /// The maximum range of values that are treated as constant.
    const MIN_RANGE: f64 = 1e-3;
    const MAX_TICK_DECIMALS: usize = 6;

    /// Creates a scale that covers all finite `values`, with 5% padding at each end.
    pub fn from_values(values: impl IntoIterator<Item = f64>, start_pixel: f64, end_pixel: f64) -> Self {
        let (mut min, mut max) = values
            .into_iter()
            .filter(|value| value.is_finite())
            .map(|value| (value, value))
            .reduce(|(min, max), (value, _)| (min.min(value), max.max(value)))
            .unwrap_or((0.0, 1.0));

        // Constant values get a range of 1, which is not extended below 0 for a non-negative value.
        if max - min <= Self::MIN_RANGE {
            min = if min >= 0.0 { (min - 0.5).max(0.0) } else { min - 0.5 };
            max = min + 1.0;
        }

        let padding = 0.05 * (max - min);
        Self {
            min_value: min - padding,
            max_value: max + padding,
            start_pixel,
            end_pixel,
        }
    }

    pub fn to_pixel(self, value: f64) -> f64 {
        let fraction = (value - self.min_value) / (self.max_value - self.min_value);
        self.start_pixel + fraction * (self.end_pixel - self.start_pixel)
    }

    /// Returns ticks at round values, about `min_spacing` pixels apart or more.
    pub fn compute_ticks(self, min_spacing: f64) -> Vec<Tick> {
        let max_count = (((self.end_pixel - self.start_pixel).abs() / min_spacing) as usize).max(5);
        let values = RangedCoordf64::from(self.min_value..self.max_value).key_points(max_count);
        let decimals = (0..Self::MAX_TICK_DECIMALS)
            .find(|&decimals| values.iter().all(|&value| is_formatted_exactly(value, decimals)))
            .unwrap_or(Self::MAX_TICK_DECIMALS);

        values
            .into_iter()
            .map(|value| Tick {
                pixel: self.to_pixel(value),
                label: format_fixed(value, decimals).replace('-', "−"),
            })
            .collect()
    }
}

fn is_formatted_exactly(value: f64, decimals: usize) -> bool {
    format_fixed(value, decimals)
        .parse::<f64>()
        .is_ok_and(|rounded| (rounded - value).abs() < 1e-7)
}

/// The dimensions and axis titles of a [`PanelGrid`].
pub struct GridLayout<'a> {
    pub panel_count: usize,
    pub column_count: usize,
    /// The height of a panel's plot area, in pixels.
    pub plot_height: f64,
    /// The height reserved for labels under each panel, in pixels.
    pub label_height: f64,
    pub x_title: &'a str,
    pub y_title: &'a str,
}

/// Panels in row-major order that share one title per axis.
pub struct PanelGrid {
    top: f64,
    column_count: usize,
    plot_height: f64,
    /// The height of one row of panels, including their titles and labels.
    row_height: f64,
    plot_width: f64,
    /// The values that every panel's y-axis covers. Empty unless the panels share their y-axis.
    shared_y_values: Vec<f64>,
}

impl PanelGrid {
    /// The left edge of the panels, to the right of the y-axis title.
    const LEFT: f64 = MARGIN + 36.0;
    const TICK_LABEL_WIDTH: f64 = 76.0;
    const TITLE_HEIGHT: f64 = 44.0;
    const COLUMN_GAP: f64 = 8.0;

    /// Returns the width of a panel's plot area, in pixels.
    pub fn compute_plot_width(canvas: &Canvas, column_count: usize) -> f64 {
        (canvas.width - MARGIN - Self::LEFT) / column_count as f64 - Self::TICK_LABEL_WIDTH - Self::COLUMN_GAP
    }

    /// Reserves space for the grid at the bottom of `canvas`, and draws the axis titles.
    pub fn new(canvas: &mut Canvas, layout: &GridLayout) -> Self {
        let row_height = Self::TITLE_HEIGHT + layout.plot_height + 14.0 + layout.label_height;
        let top = canvas.bottom;
        let total_height = layout.panel_count.div_ceil(layout.column_count) as f64 * row_height;

        let y_title = Font::LABEL.truncate_text(layout.y_title, total_height);
        let y_title_anchor = (MARGIN + 12.0, top + total_height / 2.0);
        canvas.draw_text(y_title_anchor, &y_title, Font::LABEL, Align::Vertical);

        let center_x = (Self::LEFT + Self::TICK_LABEL_WIDTH + canvas.width - MARGIN) / 2.0;
        let x_title_anchor = (center_x, top + total_height + 14.0);
        canvas.draw_text(x_title_anchor, layout.x_title, Font::LABEL, Align::Center);

        canvas.bottom += total_height + Font::LABEL.line_height();
        Self {
            top,
            column_count: layout.column_count,
            plot_height: layout.plot_height,
            row_height,
            plot_width: Self::compute_plot_width(canvas, layout.column_count),
            shared_y_values: Vec::new(),
        }
    }

    /// Makes every y-axis cover the `y_values` of all panels, if `canvas` shares its y-axis.
    pub fn share_y_axis(&mut self, canvas: &Canvas, y_values: impl IntoIterator<Item = f64>) {
        if canvas.shares_y_axis {
            self.shared_y_values.extend(y_values);
        }
    }

    /// Scales `column_count`, the number of panels per row at `PAGE_WIDTH`, to the width of `canvas`.
    pub fn scale_column_count(canvas: &Canvas, column_count: usize) -> usize {
        (column_count as f64 * canvas.width / PAGE_WIDTH).ceil() as usize
    }

    /// Draws the title, grid lines and axes of panel `index`, with a y-axis that covers `y_values`.
    pub fn draw_panel(
        &self,
        canvas: &mut Canvas,
        index: usize,
        title: &str,
        y_values: impl IntoIterator<Item = f64>,
    ) -> Panel {
        let column = (index % self.column_count) as f64;
        let row = (index / self.column_count) as f64;
        let width = self.plot_width;
        let left = Self::LEFT + Self::TICK_LABEL_WIDTH + column * (width + Self::TICK_LABEL_WIDTH + Self::COLUMN_GAP);
        let top = self.top + row * self.row_height + Self::TITLE_HEIGHT;
        let right = left + width;
        let bottom = top + self.plot_height;
        let y_scale = Scale::from_values(
            y_values.into_iter().chain(self.shared_y_values.iter().copied()),
            bottom,
            top,
        );

        let title = Font::HEADING.truncate_text(title, width + 16.0);
        canvas.draw_text((left, top - 20.0), &title, Font::HEADING, Align::Left);
        for Tick { pixel: y, label } in y_scale.compute_ticks(42.0) {
            canvas.fill_rectangle([(left, y - 1.0), (right, y + 1.0)], GRID_COLOR);
            canvas.draw_text((left - 8.0, y), &label, Font::SMALL, Align::Right);
        }
        canvas.draw_line([(left, top), (left, bottom), (right, bottom)], GREY, 2);

        Panel {
            left,
            right,
            top,
            bottom,
            y_scale,
        }
    }
}

/// The plot area of one panel.
pub struct Panel {
    pub left: f64,
    pub right: f64,
    pub top: f64,
    pub bottom: f64,
    pub y_scale: Scale,
}

impl Panel {
    /// Draws a multi-line label under the panel, centered on `x`.
    pub fn draw_label(&self, canvas: &mut Canvas, x: f64, lines: &[String]) {
        for (index, line) in lines.iter().enumerate() {
            let y = self.bottom + 22.0 + index as f64 * 28.0;
            canvas.draw_text((x, y), line, Font::SMALL, Align::Center);
        }
    }

    /// Draws a rotated label under the panel.
    pub fn draw_vertical_label(&self, canvas: &mut Canvas, x: f64, label: &str) {
        let y = self.bottom + 12.0 + Font::SMALL.measure_width(label) / 2.0;
        canvas.draw_text((x, y), label, Font::SMALL, Align::Vertical);
    }

    /// Draws `ticks`, which are sorted from left to right. A label that would overlap the previous one is skipped.
    pub fn draw_x_ticks(&self, canvas: &mut Canvas, ticks: impl IntoIterator<Item = Tick>) {
        let mut previous_label_end = f64::MIN;
        for Tick { pixel: x, label } in ticks {
            canvas.draw_line([(x, self.bottom), (x, self.bottom + 7.0)], GREY, 2);

            let half_width = Font::SMALL.measure_width(&label) / 2.0;
            if x - half_width > previous_label_end + 12.0 {
                self.draw_label(canvas, x, &[label]);
                previous_label_end = x + half_width;
            }
        }
    }
}

/// The label of one row of a [`RowChart`].
pub struct RowLabel {
    pub text: String,
    pub font: Font,
}

/// A chart with row labels on the left and a horizontal value axis.
pub struct RowChart {
    top: f64,
    pub x_scale: Scale,
}

impl RowChart {
    const ROW_HEIGHT: f64 = 40.0;

    /// Appends the labels, grid lines and axes to `canvas`, with an x-axis that covers `x_values`.
    pub fn new(
        canvas: &mut Canvas,
        labels: &[RowLabel],
        x_values: impl IntoIterator<Item = f64>,
        x_title: &str,
    ) -> Self {
        let label_width = labels
            .iter()
            .map(|label| label.font.measure_width(&label.text))
            .fold(0.0, f64::max)
            .min(0.45 * canvas.width);
        let left = MARGIN + label_width + 20.0;
        let right = canvas.width - MARGIN - 20.0;
        let top = canvas.bottom;
        let bottom = top + labels.len() as f64 * Self::ROW_HEIGHT;
        let chart = Self {
            top,
            x_scale: Scale::from_values(x_values, left, right),
        };

        for Tick { pixel: x, label } in chart.x_scale.compute_ticks(90.0) {
            canvas.fill_rectangle([(x - 1.0, top), (x + 1.0, bottom)], GRID_COLOR);
            canvas.draw_text((x, bottom + 22.0), &label, Font::SMALL, Align::Center);
        }
        for (row, label) in labels.iter().enumerate() {
            let text = label.font.truncate_text(&label.text, label_width);
            canvas.draw_text((left - 20.0, chart.get_row_y(row)), &text, label.font, Align::Right);
        }
        canvas.draw_line([(left, top), (left, bottom), (right, bottom)], GREY, 2);

        let x_title = Font::LABEL.truncate_text(x_title, right - left);
        canvas.draw_text(
            ((left + right) / 2.0, bottom + 60.0),
            &x_title,
            Font::LABEL,
            Align::Center,
        );
        canvas.bottom = bottom + 80.0;
        chart
    }

    /// Returns the y coordinate of the center of `row`.
    pub fn get_row_y(&self, row: usize) -> f64 {
        self.top + (row as f64 + 0.5) * Self::ROW_HEIGHT
    }
}
