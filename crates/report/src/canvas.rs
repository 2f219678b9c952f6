//! A drawing surface of fixed width that grows downwards.
//!
//! A figure records its shapes on a [`Canvas`] once, and [`svg`], [`png`] and [`pdf`] encode them, so that all formats
//! share one layout. Coordinates are pixels from the top left corner.

mod axes;
mod font;
mod palette;
pub mod pdf;
pub mod png;
pub mod svg;
mod system_fonts;

pub use axes::{GridLayout, Panel, PanelGrid, RowChart, RowLabel, Scale, Tick};
pub use font::Font;
pub use palette::{Color, GREY, GRID_COLOR, Marker, Palette, SeriesStyle, TEXT_COLOR, WHITE};

use crate::text::to_single_line;

/// The width of a page in pixels. Printed 17 cm wide, this is 240 dpi, and the smallest font is 7 points.
pub const PAGE_WIDTH: f64 = 1600.0;

/// The width of one column of a two-column page, at the same resolution.
pub const COLUMN_WIDTH: f64 = 800.0;

/// The empty border around the content, in pixels.
pub const MARGIN: f64 = 20.0;

/// The x and y coordinates, in pixels.
pub type Point = (f64, f64);

/// The horizontal alignment of a text relative to its anchor point.
#[derive(Clone, Copy, PartialEq)]
pub enum Align {
    Left,
    Center,
    Right,
    /// Centered, and rotated to read from bottom to top.
    Vertical,
}

enum Shape {
    Line {
        points: Vec<Point>,
        color: Color,
        width: u32,
    },
    Rectangle {
        /// The top left and bottom right corners.
        corners: [Point; 2],
        color: Color,
    },
    Polygon {
        points: Vec<Point>,
        color: Color,
    },
    Circle {
        center: Point,
        radius: f64,
        color: Color,
    },
    Text {
        anchor: Point,
        text: String,
        font: Font,
        align: Align,
    },
}

/// The symbol that a legend shows beside a label.
#[derive(Clone, Copy)]
pub enum LegendSymbol {
    Swatch(Color),
    HatchedBox(SeriesStyle),
    /// A line with a color and a width in pixels.
    Line(Color, u32),
    SmallMarker(SeriesStyle),
    FilledMarker(SeriesStyle),
    HollowMarker(SeriesStyle),
}

/// A list of shapes in drawing order.
pub struct Canvas {
    shapes: Vec<Shape>,
    /// The canvas width in pixels. Must be set before drawing.
    pub width: f64,
    /// Whether all panels have the same y-axis range. Must be set before drawing.
    pub shares_y_axis: bool,
    /// The y coordinate of the end of the content, where the next block is placed.
    pub bottom: f64,
}

impl Canvas {
    pub fn new() -> Self {
        Self {
            shapes: Vec::new(),
            width: PAGE_WIDTH,
            shares_y_axis: false,
            bottom: MARGIN,
        }
    }

    /// The total height in whole pixels, including the bottom margin.
    fn height(&self) -> f64 {
        (self.bottom + MARGIN).floor()
    }

    /// Appends `text`, wrapped to the canvas width.
    pub fn append_paragraph(&mut self, text: &str, font: Font) {
        for line in font.wrap_text(text, self.width - 2.0 * MARGIN) {
            let anchor = (MARGIN, self.bottom + font.line_height() / 2.0);
            self.draw_text(anchor, &line, font, Align::Left);
            self.bottom += font.line_height();
        }
    }

    /// Appends a legend whose entries flow from left to right and wrap at the canvas width.
    pub fn append_legend<S: AsRef<str>>(&mut self, entries: impl IntoIterator<Item = (S, LegendSymbol)>) {
        const SYMBOL_WIDTH: f64 = 36.0;
        const ENTRY_GAP: f64 = 30.0;

        let font = Font::LABEL;
        let mut x = MARGIN;
        for (label, symbol) in entries {
            let label = font.truncate_text(label.as_ref(), self.width / 2.0);
            let entry_width = SYMBOL_WIDTH + font.measure_width(&label);
            if x + entry_width > self.width - MARGIN {
                x = MARGIN;
                self.bottom += font.line_height();
            }

            let y = self.bottom + font.line_height() / 2.0;
            self.draw_legend_symbol((x, y), symbol);
            self.draw_text((x + SYMBOL_WIDTH, y), &label, font, Align::Left);
            x += entry_width + ENTRY_GAP;
        }
        self.bottom += font.line_height() + 8.0;
    }

    /// Draws `symbol` with its left edge at `x`, vertically centered on `y`.
    fn draw_legend_symbol(&mut self, (x, y): Point, symbol: LegendSymbol) {
        let center = (x + 13.0, y);
        match symbol {
            LegendSymbol::Swatch(color) => self.draw_box([(x + 2.0, y - 11.0), (x + 24.0, y + 11.0)], color),
            LegendSymbol::HatchedBox(style) => {
                self.draw_hatched_box([(x + 2.0, y - 13.0), (x + 24.0, y + 13.0)], style);
            }
            LegendSymbol::Line(color, width) => self.draw_line([(x, y), (x + 26.0, y)], color, width),
            LegendSymbol::SmallMarker(style) => self.draw_point(center, 4.0, style),
            LegendSymbol::FilledMarker(style) => self.draw_marker(center, style, true),
            LegendSymbol::HollowMarker(style) => self.draw_marker(center, style, false),
        }
    }

    /// Draws one line of text, vertically centered on `anchor`.
    pub fn draw_text(&mut self, anchor: Point, text: &str, font: Font, align: Align) {
        self.shapes.push(Shape::Text {
            anchor,
            text: to_single_line(text),
            font,
            align,
        });
    }

    /// Draws a polyline that is `width` pixels wide.
    pub fn draw_line(&mut self, points: impl Into<Vec<Point>>, color: Color, width: u32) {
        self.shapes.push(Shape::Line {
            points: points.into(),
            color,
            width,
        });
    }

    /// Fills the rectangle between two opposite corners.
    pub fn fill_rectangle(&mut self, [(x0, y0), (x1, y1)]: [Point; 2], color: Color) {
        self.shapes.push(Shape::Rectangle {
            corners: [(x0.min(x1), y0.min(y1)), (x0.max(x1), y0.max(y1))],
            color,
        });
    }

    /// Draws a filled rectangle with a dark border of one pixel.
    pub fn draw_box(&mut self, corners: [Point; 2], color: Color) {
        let [(x0, y0), (x1, y1)] = corners;
        let top_left = (x0.min(x1) - 1.0, y0.min(y1) - 1.0);
        let bottom_right = (x0.max(x1) + 1.0, y0.max(y1) + 1.0);
        self.fill_rectangle([top_left, bottom_right], TEXT_COLOR);
        self.fill_rectangle(corners, color);
    }

    /// Draws a box with the hatch pattern of `style.marker`, so that adjacent boxes also differ in greyscale.
    pub fn draw_hatched_box(&mut self, [(left, y0), (right, y1)]: [Point; 2], style: SeriesStyle) {
        let top = y0.min(y1);
        let bottom = y0.max(y1);
        self.draw_box([(left, top), (right, bottom)], style.color);

        // No pattern has a vertical or horizontal line, which would look like a whisker or a median.
        let build_hatch_zigzag = |edges, segment_height| build_zigzag(edges, top, bottom, segment_height);
        let hatch_lines = match style.marker {
            Marker::Circle => Vec::new(),
            Marker::Square => vec![build_hatch_zigzag([left, right], 14.0)],
            Marker::TriangleUp => build_diagonals([right, left], top, bottom),
            Marker::Diamond => vec![
                build_hatch_zigzag([left, right], 26.0),
                build_hatch_zigzag([right, left], 26.0),
            ],
            Marker::TriangleDown => build_diagonals([left, right], top, bottom),
        };
        for line in hatch_lines {
            self.draw_line(line, style.contrast_color(), 1);
        }
    }

    /// Draws a filled or hollow marker of the default size.
    pub fn draw_marker(&mut self, center: Point, style: SeriesStyle, is_filled: bool) {
        self.draw_point(center, 9.0, style);
        if !is_filled {
            self.draw_point(center, 5.0, style.with_color(WHITE));
        }
    }

    /// Draws a filled marker with a `radius` in pixels.
    pub fn draw_point(&mut self, center: Point, radius: f64, SeriesStyle { color, marker }: SeriesStyle) {
        // Offsets from the center, in units of `radius`.
        let vertices: &[Point] = match marker {
            Marker::Circle => {
                self.shapes.push(Shape::Circle { center, radius, color });
                return;
            }
            Marker::Square => &[(-0.9, -0.9), (0.9, -0.9), (0.9, 0.9), (-0.9, 0.9)],
            Marker::TriangleUp => &[(0.0, -1.3), (1.2, 0.8), (-1.2, 0.8)],
            Marker::Diamond => &[(0.0, -1.25), (1.25, 0.0), (0.0, 1.25), (-1.25, 0.0)],
            Marker::TriangleDown => &[(0.0, 1.3), (1.2, -0.8), (-1.2, -0.8)],
        };

        let (x, y) = center;
        let points = vertices
            .iter()
            .map(|(dx, dy)| (x.round() + dx * radius, y.round() + dy * radius))
            .collect();
        self.shapes.push(Shape::Polygon { points, color });
    }
}

/// Returns parallel lines between `top` and `bottom`, each of which descends from `edges[0]` to `edges[1]`.
fn build_diagonals(edges: [f64; 2], top: f64, bottom: f64) -> Vec<Vec<Point>> {
    let zigzag = build_zigzag(edges, top, bottom, 20.0);
    zigzag
        .array_windows()
        .map(|&[(_, start_y), (_, end_y)]| vec![(edges[0], start_y), (edges[1], end_y)])
        .collect()
}

/// Returns a polyline from `top` to `bottom` that alternates between the x coordinates in `edges`.
fn build_zigzag(edges: [f64; 2], top: f64, bottom: f64, max_segment_height: f64) -> Vec<Point> {
    let height = bottom - top;
    let segment_count = (height / max_segment_height).ceil().max(1.0) as usize;
    (0..=segment_count)
        .map(|index| (edges[index % 2], top + height * index as f64 / segment_count as f64))
        .collect()
}
