//! The layout of line charts: a grid of panels, each with one line per series.

use priolab_analysis::summary::Slice;
use priolab_stats::Estimate;

use crate::canvas::{Canvas, Font, GREY, GridLayout, Panel, PanelGrid, Scale, SeriesStyle, Tick};

/// The quantity on the x-axis.
#[derive(Clone, Copy, PartialEq)]
pub enum XAxis {
    Budget,
    /// The standard deviation of the logarithm of simulated test durations.
    TimeSpread,
    /// The index of a build in a CI history.
    Build,
}

pub struct DataPoint {
    pub x: f64,
    /// The y value. An estimate with a margin is drawn with an error bar.
    pub y: Estimate,
}

/// The points of one line, sorted by `x`.
pub type Series = Vec<DataPoint>;

pub struct LinePanel {
    pub title: String,
    /// One series per style of the chart. A series may be empty.
    pub series: Vec<Series>,
}

impl LinePanel {
    pub fn points(&self) -> impl Iterator<Item = &DataPoint> {
        self.series.iter().flatten()
    }
}

pub struct LineChart {
    pub panels: Vec<LinePanel>,
    pub styles: Vec<SeriesStyle>,
    pub x_axis: XAxis,
    pub y_title: String,
    /// Whether each panel includes y = 0 and marks it with a line.
    pub has_zero_line: bool,
}

impl LineChart {
    pub fn is_empty(&self) -> bool {
        self.panels.iter().flat_map(LinePanel::points).next().is_none()
    }

    /// Appends the chart, which must not be empty, to `canvas`.
    pub fn draw(&self, canvas: &mut Canvas, slice: &Slice) {
        let mut all_x_values: Vec<f64> = self
            .panels
            .iter()
            .flat_map(LinePanel::points)
            .map(|point| point.x)
            .collect();
        all_x_values.sort_by(f64::total_cmp);
        all_x_values.dedup();

        let mut grid = self.draw_grid(canvas, slice);
        grid.share_y_axis(
            canvas,
            self.panels
                .iter()
                .flat_map(LinePanel::points)
                .flat_map(|point| point.y.bounds_or_value()),
        );
        for (index, line_panel) in self.panels.iter().enumerate() {
            let mut y_values: Vec<f64> = line_panel
                .points()
                .flat_map(|point| point.y.bounds_or_value())
                .collect();
            if self.has_zero_line {
                y_values.push(0.0);
            }
            let panel = grid.draw_panel(canvas, index, &line_panel.title, y_values);

            // Histories differ in length, so each has its own x-axis. Other panels share one range.
            let x_values = if self.x_axis == XAxis::Build {
                line_panel.points().map(|point| point.x).collect()
            } else {
                all_x_values.clone()
            };
            let x_scale = self.draw_x_axis(canvas, &panel, &x_values);
            if self.has_zero_line {
                let zero_y = panel.y_scale.to_pixel(0.0);
                canvas.draw_line([(panel.left, zero_y), (panel.right, zero_y)], GREY, 2);
            }
            self.draw_series(canvas, &line_panel.series, x_scale, panel.y_scale);
        }
    }

    fn draw_grid(&self, canvas: &mut Canvas, slice: &Slice) -> PanelGrid {
        let x_title = match self.x_axis {
            XAxis::Budget => format!("Budget (% of {})", slice.describe_budget_unit()),
            XAxis::TimeSpread => "Spread of simulated times (standard deviation of their logarithm)".to_owned(),
            XAxis::Build => "Build".to_owned(),
        };
        let panel_count = self.panels.len();
        let column_count = if panel_count.is_multiple_of(3) {
            3
        } else {
            panel_count.min(4)
        };
        let column_count = PanelGrid::scale_column_count(canvas, column_count);
        let layout = GridLayout {
            panel_count,
            column_count,
            plot_height: if panel_count <= column_count { 460.0 } else { 320.0 },
            label_height: Font::SMALL.line_height(),
            x_title: &x_title,
            y_title: &self.y_title,
        };
        PanelGrid::new(canvas, &layout)
    }

    /// Draws a tick at each budget or, on any other axis, at round values. Returns the scale.
    fn draw_x_axis(&self, canvas: &mut Canvas, panel: &Panel, x_values: &[f64]) -> Scale {
        let scale = Scale::from_values(x_values.iter().copied(), panel.left + 4.0, panel.right);
        if self.x_axis == XAxis::Budget {
            let ticks = x_values.iter().map(|&budget| Tick {
                pixel: scale.to_pixel(budget),
                label: budget.to_string(),
            });
            panel.draw_x_ticks(canvas, ticks);
        } else {
            panel.draw_x_ticks(canvas, scale.compute_ticks(70.0));
        }
        scale
    }

    /// Draws all lines first, so that none of them covers a marker.
    fn draw_series(&self, canvas: &mut Canvas, all_series: &[Series], x_scale: Scale, y_scale: Scale) {
        let to_pixels = |point: &DataPoint| (x_scale.to_pixel(point.x), y_scale.to_pixel(point.y.value));
        for (series, style) in all_series.iter().zip(&self.styles) {
            if series.len() > 1 {
                canvas.draw_line(series.iter().map(to_pixels).collect::<Vec<_>>(), style.color, 3);
            }
        }

        let max_radius = if self.x_axis == XAxis::Build { 6.0 } else { 10.0 };
        for (index, (series, &style)) in all_series.iter().zip(&self.styles).enumerate() {
            // Later series have smaller markers, so that coincident points all stay visible.
            let radius = max_radius * (1.0 - 0.5 * index as f64 / self.styles.len() as f64);
            for point in series {
                let (x, y) = to_pixels(point);
                if let Some((low, high)) = point.y.interval() {
                    canvas.draw_line(
                        [(x, y_scale.to_pixel(low)), (x, y_scale.to_pixel(high))],
                        style.color,
                        2,
                    );
                    let excludes_zero = low > 0.0 || high < 0.0;
                    canvas.draw_marker((x, y), style, excludes_zero);
                } else {
                    canvas.draw_point((x, y), radius, style);
                }
            }
        }
    }
}
