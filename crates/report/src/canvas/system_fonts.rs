//! Fallback to the installed fonts. They are loaded lazily, on the first character that the embedded typeface lacks.

use std::collections::HashMap;
use std::sync::{LazyLock, Mutex, PoisonError};

use fontdb::{Database, ID, Style, Weight};
use skrifa::{FontRef, MetadataProvider};

/// One face of a font file.
#[derive(Clone, Copy)]
pub struct Face {
    /// The content of the font file.
    pub data: &'static [u8],
    /// The index of the face within the file.
    pub index: u32,
}

static SYSTEM_FONTS: LazyLock<Mutex<SystemFonts>> = LazyLock::new(|| Mutex::new(SystemFonts::load()));

/// Returns the first installed face that has an outline for `character`.
pub fn find_face(character: char) -> Option<Face> {
    let mut fonts = SYSTEM_FONTS.lock().unwrap_or_else(PoisonError::into_inner);
    let id = fonts.find_face_id(character)?;
    fonts.load_face(id)
}

struct SystemFonts {
    database: Database,
    /// Regular faces first, then by name, so that the selection is deterministic on a given machine.
    search_order: Vec<ID>,
    face_id_cache: HashMap<char, Option<ID>>,
    face_cache: HashMap<ID, Option<Face>>,
}

impl SystemFonts {
    fn load() -> Self {
        let mut database = Database::new();
        database.load_system_fonts();

        let mut faces: Vec<_> = database.faces().collect();
        faces.sort_by_key(|face| {
            (
                face.style != Style::Normal,
                face.weight != Weight::NORMAL,
                &face.post_script_name,
            )
        });
        let search_order = faces.iter().map(|face| face.id).collect();

        Self {
            database,
            search_order,
            face_id_cache: HashMap::new(),
            face_cache: HashMap::new(),
        }
    }

    fn find_face_id(&mut self, character: char) -> Option<ID> {
        *self.face_id_cache.entry(character).or_insert_with(|| {
            self.search_order.iter().copied().find(|&id| {
                self.database
                    .with_face_data(id, |data, index| has_outline(data, index, character))
                    .unwrap_or(false)
            })
        })
    }

    /// Reads the face's file once, and leaks its content to get a `'static` lifetime.
    fn load_face(&mut self, id: ID) -> Option<Face> {
        *self.face_cache.entry(id).or_insert_with(|| {
            self.database.with_face_data(id, |data, index| Face {
                data: data.to_vec().leak(),
                index,
            })
        })
    }
}

fn has_outline(font_data: &[u8], face_index: u32, character: char) -> bool {
    let Ok(font) = FontRef::from_index(font_data, face_index) else {
        return false;
    };
    let glyph_id = font.charmap().map(character);
    glyph_id.is_some_and(|id| font.outline_glyphs().get(id).is_some())
}

#[cfg(test)]
mod tests {
    use super::find_face;
    use crate::canvas::{Align, Canvas, Font, pdf, png, svg};

    fn draw_text(text: &str) -> Canvas {
        let mut canvas = Canvas::new();
        canvas.draw_text((20.0, 20.0), text, Font::LABEL, Align::Left);
        canvas
    }

    fn render_png(text: &str) -> Vec<u8> {
        png::rasterize_svg(&svg::encode(&draw_text(text)).unwrap()).unwrap()
    }

    fn measure_pdf_size(text: &str) -> usize {
        pdf::encode(&draw_text(text)).unwrap().len()
    }

    #[test]
    #[ignore = "requires an installed font with Chinese glyphs"]
    fn requires_tool_chinese_text_uses_system_font() {
        assert!(find_face('測').is_some(), "no installed font has a glyph for 測");
        // No font covers this private-use code point, so it renders as the `.notdef` box.
        let missing_glyph = "a\u{10fffd}";

        assert!(render_png("a測") != render_png(missing_glyph));
        assert!(render_png("a測") != render_png("a試"));
        assert!(measure_pdf_size("a測") > measure_pdf_size(missing_glyph) + 50);
    }
}
