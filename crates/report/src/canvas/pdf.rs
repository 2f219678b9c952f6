//! Encodes a canvas as a one-page PDF that is 17 cm wide.
//!
//! Each distinct glyph is stored once as an outline in a form XObject, so that no font has to be embedded. The writer is
//! hand-written because the SVG-to-PDF libraries need a second version of usvg.

use std::collections::BTreeSet;
use std::io::{self, Write};

use flate2::Compression;
use flate2::write::ZlibEncoder;
use pdf_writer::types::LineCapStyle;
use pdf_writer::{Content, Filter, Name, Pdf, Rect, Ref};
use skrifa::MetadataProvider;
use skrifa::instance::{LocationRef, Size};
use skrifa::outline::OutlinePen;

use super::font::select_font;
use super::{Align, Canvas, Color, Font, PAGE_WIDTH, Point, Shape, TEXT_COLOR};

const POINTS_PER_PIXEL: f32 = 17.0 / 2.54 * 72.0 / PAGE_WIDTH as f32;

/// The em size of the glyph outlines. At this size, integer coordinates are precise enough.
const UNITS_PER_EM: f32 = 1000.0;

/// The distance from the vertical center of a line down to its baseline, in em.
const BASELINE_OFFSET: f64 = 0.27;

pub fn encode(canvas: &Canvas) -> io::Result<Vec<u8>> {
    let page_width = canvas.width as f32 * POINTS_PER_PIXEL;
    let page_height = canvas.height() as f32 * POINTS_PER_PIXEL;

    let mut content = Content::new();
    let mut used_glyphs = BTreeSet::new();
    // The y-axis of PDF points up, and that of the canvas points down.
    content.transform([POINTS_PER_PIXEL, 0.0, 0.0, -POINTS_PER_PIXEL, 0.0, page_height]);
    for shape in &canvas.shapes {
        draw_shape(&mut content, shape, &mut used_glyphs);
    }

    let [catalog_id, page_tree_id, page_id, content_id] = [1, 2, 3, 4].map(Ref::new);
    let glyph_ids = (5..).map(Ref::new);
    let mut pdf = Pdf::new();
    // pdfLaTeX warns when it includes a later version.
    pdf.set_version(1, 4);
    pdf.catalog(catalog_id).pages(page_tree_id);
    pdf.pages(page_tree_id).kids([page_id]).count(1);
    pdf.stream(content_id, &compress_content(content)?)
        .filter(Filter::FlateDecode);

    let glyph_bounds = Rect::new(-UNITS_PER_EM, -UNITS_PER_EM, 3.0 * UNITS_PER_EM, 2.0 * UNITS_PER_EM);
    let mut resources = Vec::new();
    for (glyph, id) in used_glyphs.into_iter().zip(glyph_ids) {
        pdf.form_xobject(id, &compress_content(glyph.build_outline())?)
            .bbox(glyph_bounds)
            .filter(Filter::FlateDecode);
        resources.push((glyph.resource_name(), id));
    }

    pdf.page(page_id)
        .parent(page_tree_id)
        .media_box(Rect::new(0.0, 0.0, page_width, page_height))
        .contents(content_id)
        .resources()
        .x_objects()
        .pairs(resources.iter().map(|(name, id)| (Name(name.as_bytes()), *id)));
    Ok(pdf.finish())
}

fn compress_content(content: Content) -> io::Result<Vec<u8>> {
    let mut encoder = ZlibEncoder::new(Vec::new(), Compression::new(5));
    encoder.write_all(&content.finish())?;
    encoder.finish()
}

/// Appends `shape` to `content`, and adds the glyphs that it references to `used_glyphs`.
fn draw_shape(content: &mut Content, shape: &Shape, used_glyphs: &mut BTreeSet<Glyph>) {
    match shape {
        Shape::Line { points, color, width } => {
            content.set_line_width(*width as f32);
            append_path(content, points, *color);
            content.stroke();
        }
        Shape::Rectangle { corners, color } => {
            let [(left, top), (right, bottom)] = *corners;
            append_path(
                content,
                &[(left, top), (right, top), (right, bottom), (left, bottom)],
                *color,
            );
            content.fill_nonzero();
        }
        Shape::Polygon { points, color } => {
            append_path(content, points, *color);
            content.fill_nonzero();
        }
        // A zero-length line with round caps renders as a filled circle.
        Shape::Circle { center, radius, color } => {
            content.save_state();
            content.set_line_cap(LineCapStyle::RoundCap);
            content.set_line_width(2.0 * *radius as f32);
            append_path(content, &[*center, *center], *color);
            content.stroke().restore_state();
        }
        Shape::Text {
            anchor,
            text,
            font,
            align,
        } => draw_text(content, *anchor, text, *font, *align, used_glyphs),
    }
}

/// Sets the fill and stroke colors, with each channel rounded to 3 decimals.
fn set_color(content: &mut Content, color: Color) {
    let [red, green, blue] = [color.0, color.1, color.2].map(|channel| (f32::from(channel) / 0.255).round() / 1000.0);
    content.set_fill_rgb(red, green, blue).set_stroke_rgb(red, green, blue);
}

/// Sets `color` and starts a path through `points`, which are rounded to whole pixels.
fn append_path(content: &mut Content, points: &[Point], color: Color) {
    set_color(content, color);
    for (index, (x, y)) in points.iter().enumerate() {
        let x = x.round() as f32;
        let y = y.round() as f32;
        if index == 0 {
            content.move_to(x, y);
        } else {
            content.line_to(x, y);
        }
    }
}

fn draw_text(
    content: &mut Content,
    (x, y): Point,
    text: &str,
    font: Font,
    align: Align,
    used_glyphs: &mut BTreeSet<Glyph>,
) {
    let advances = font.measure_advances(text);
    let fraction_before_anchor = match align {
        Align::Left => 0.0,
        Align::Center | Align::Vertical => 0.5,
        Align::Right => 1.0,
    };
    let start_offset = fraction_before_anchor * advances.iter().sum::<f64>();
    let baseline_offset = BASELINE_OFFSET * font.size;
    let scale = font.size as f32 / UNITS_PER_EM;
    let matrix = if align == Align::Vertical {
        [
            0.0,
            -scale,
            -scale,
            0.0,
            (x + baseline_offset) as f32,
            (y + start_offset) as f32,
        ]
    } else {
        [
            scale,
            0.0,
            0.0,
            -scale,
            (x - start_offset) as f32,
            (y + baseline_offset) as f32,
        ]
    };

    set_color(content, TEXT_COLOR);
    content.save_state().transform(matrix);
    for (character, advance) in text.chars().zip(advances) {
        let glyph = Glyph {
            character,
            is_bold: font.is_bold,
        };
        used_glyphs.insert(glyph);
        content.x_object(Name(glyph.resource_name().as_bytes()));
        content.transform([1.0, 0.0, 0.0, 1.0, (advance as f32 / scale).round(), 0.0]);
    }
    content.restore_state();
}

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
struct Glyph {
    character: char,
    is_bold: bool,
}

impl Glyph {
    /// The name of the glyph's form XObject: `B` for bold or `R` for regular, then the code point in hexadecimal.
    fn resource_name(self) -> String {
        let weight = if self.is_bold { 'B' } else { 'R' };
        format!("{weight}{:x}", u32::from(self.character))
    }

    /// Returns the filled outline. A character that no font covers gets the `.notdef` glyph, a box.
    fn build_outline(self) -> Content {
        let font = select_font(self.character, self.is_bold);
        let glyph_id = font.charmap().map(self.character).unwrap_or_default();
        let mut writer = OutlineWriter {
            content: Content::new(),
            current_point: None,
        };
        if let Some(outline) = font.outline_glyphs().get(glyph_id)
            && outline
                .draw((Size::new(UNITS_PER_EM), LocationRef::default()), &mut writer)
                .is_ok()
            && writer.current_point.is_some()
        {
            writer.content.fill_nonzero();
        }
        writer.content
    }
}

/// Converts skrifa's outline commands to PDF path operators.
struct OutlineWriter {
    content: Content,
    /// `None` while the path is empty.
    current_point: Option<(f32, f32)>,
}

impl OutlinePen for OutlineWriter {
    fn move_to(&mut self, x: f32, y: f32) {
        self.current_point = Some((x, y));
        self.content.move_to(x.round(), y.round());
    }

    fn line_to(&mut self, x: f32, y: f32) {
        self.current_point = Some((x, y));
        self.content.line_to(x.round(), y.round());
    }

    /// PDF has no quadratic Bézier curves, so this writes the equivalent cubic one.
    fn quad_to(&mut self, control_x: f32, control_y: f32, x: f32, y: f32) {
        let (start_x, start_y) = self.current_point.unwrap_or_default();
        let to_cubic_control = |endpoint: f32, control: f32| (endpoint + 2.0 * control) / 3.0;
        self.curve_to(
            to_cubic_control(start_x, control_x),
            to_cubic_control(start_y, control_y),
            to_cubic_control(x, control_x),
            to_cubic_control(y, control_y),
            x,
            y,
        );
    }

    fn curve_to(&mut self, x1: f32, y1: f32, x2: f32, y2: f32, x: f32, y: f32) {
        self.current_point = Some((x, y));
        self.content
            .cubic_to(x1.round(), y1.round(), x2.round(), y2.round(), x.round(), y.round());
    }

    fn close(&mut self) {
        self.content.close_path();
    }
}
