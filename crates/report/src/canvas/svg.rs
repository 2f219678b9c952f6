//! Encodes a canvas as SVG, through the SVG backend of plotters.

use plotters::backend::{DrawingBackend, SVGBackend};
use plotters::style::text_anchor::{HPos, Pos, VPos};
use plotters::style::{Color, FontDesc, FontFamily, FontStyle, FontTransform};

use super::{Align, Canvas, Point, Shape, TEXT_COLOR, WHITE};

/// plotters divides every font size by this factor.
const PLOTTERS_FONT_SCALE: f64 = 1.24;

/// Text is measured in DejaVu Sans, which is wider than the fallbacks.
const FONT_FAMILY: &str = "DejaVu Sans, sans-serif";

pub fn encode(canvas: &Canvas) -> Result<String, String> {
    let background = Shape::Rectangle {
        corners: [(0.0, 0.0), (canvas.width, canvas.height())],
        color: WHITE,
    };

    let mut svg = String::new();
    let mut backend = SVGBackend::with_string(&mut svg, (canvas.width as u32, canvas.height() as u32));
    for shape in std::iter::once(&background).chain(&canvas.shapes) {
        draw_shape(&mut backend, shape).map_err(|error| error.to_string())?;
    }
    // Dropping the backend writes the closing tag.
    drop(backend);
    Ok(remove_redundant_attributes(svg))
}

/// Removes the attributes that have their default value, and moves `font-family` to the root element.
///
/// plotters escapes the quotes in text, so the patterns cannot match inside a label.
fn remove_redundant_attributes(mut svg: String) -> String {
    let font_family = format!(" font-family=\"{FONT_FAMILY}\"");
    for attribute in [
        " opacity=\"1\"",
        " stroke=\"none\"",
        " text-anchor=\"start\"",
        &font_family,
    ] {
        svg = svg.replace(attribute, "");
    }
    svg.replacen("<svg", &format!("<svg{font_family}"), 1)
}

fn round_point(&(x, y): &Point) -> (i32, i32) {
    (x.round() as i32, y.round() as i32)
}

fn draw_shape(backend: &mut SVGBackend, shape: &Shape) -> Result<(), impl std::error::Error + use<>> {
    match shape {
        Shape::Line { points, color, width } => {
            backend.draw_path(points.iter().map(round_point), &color.stroke_width(*width))
        }
        Shape::Rectangle {
            corners: [top_left, bottom_right],
            color,
        } => backend.draw_rect(round_point(top_left), round_point(bottom_right), color, true),
        Shape::Polygon { points, color } => backend.fill_polygon(points.iter().map(round_point), color),
        Shape::Circle { center, radius, color } => {
            backend.draw_circle(round_point(center), *radius as u32, color, true)
        }
        Shape::Text {
            anchor,
            text,
            font,
            align,
        } => {
            let weight = if font.is_bold {
                FontStyle::Bold
            } else {
                FontStyle::Normal
            };
            let (horizontal_position, rotation) = match align {
                Align::Left => (HPos::Left, FontTransform::None),
                Align::Center => (HPos::Center, FontTransform::None),
                Align::Right => (HPos::Right, FontTransform::None),
                Align::Vertical => (HPos::Center, FontTransform::Rotate270),
            };
            let style = FontDesc::new(FontFamily::Name(FONT_FAMILY), font.size * PLOTTERS_FONT_SCALE, weight)
                .transform(rotation)
                .color(&TEXT_COLOR)
                .pos(Pos::new(horizontal_position, VPos::Center));
            backend.draw_text(text, &style, round_point(anchor))
        }
    }
}
