//! Rasterizes a figure's SVG to PNG with resvg, in the embedded typeface wherever that has a glyph.

use std::error::Error;

use resvg::tiny_skia::{Pixmap, Transform};
use resvg::usvg::{Font, FontData, FontKey, FontResolver, Options, Resolvers, Tree};

use super::font::get_embedded_font_data;
use super::system_fonts::find_face;

const REGULAR_FONT_KEY: u64 = 0;
const BOLD_FONT_KEY: u64 = 1;

/// Resolves every font to an embedded face. The key of a fallback face is the code point that it was selected for.
struct EmbeddedFontResolver;

impl FontResolver for EmbeddedFontResolver {
    fn select_font(&self, font: &Font) -> Option<FontKey> {
        let is_bold = font.weight() > 500;
        Some(FontKey(if is_bold { BOLD_FONT_KEY } else { REGULAR_FONT_KEY }))
    }

    fn select_fallback(&self, character: char, _: &Font, tried_keys: &[FontKey]) -> Option<FontKey> {
        let key = FontKey(character.into());
        (find_face(character).is_some() && !tried_keys.contains(&key)).then_some(key)
    }

    fn load(&self, FontKey(key): FontKey) -> Option<FontData> {
        if matches!(key, REGULAR_FONT_KEY | BOLD_FONT_KEY) {
            return Some(FontData::new(get_embedded_font_data(key == BOLD_FONT_KEY), 0));
        }
        let face = find_face(char::from_u32(key as u32)?)?;
        Some(FontData::new(face.data, face.index))
    }
}

pub fn rasterize_svg(svg: &str) -> Result<Vec<u8>, Box<dyn Error>> {
    let resolvers = Resolvers {
        font: &EmbeddedFontResolver,
        ..Resolvers::default()
    };
    let tree = Tree::from_str(svg, &Options::default(), &resolvers)?;
    let size = tree.size().to_int_size();
    let mut pixmap = Pixmap::new(size.width(), size.height())
        .ok_or_else(|| format!("an image of {} x {} pixels is too large", size.width(), size.height()))?;
    resvg::render(&tree, Transform::identity(), &mut pixmap.as_mut());

    let mut bytes = Vec::new();
    let mut encoder = png::Encoder::new(&mut bytes, size.width(), size.height());
    encoder.set_color(png::ColorType::Rgba);
    encoder.set_deflate_compression(png::DeflateCompression::Level(3));
    encoder.set_filter(png::Filter::Up);
    let mut writer = encoder.write_header()?;
    // The background is opaque, so the pixmap's premultiplied alpha equals the straight alpha of PNG.
    writer.write_image_data(pixmap.data())?;
    writer.finish()?;
    Ok(bytes)
}
