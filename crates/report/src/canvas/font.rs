//! Text measurement in the embedded typeface, DejaVu Sans, so that a figure has the same layout on every machine.

use skrifa::instance::{LocationRef, Size};
use skrifa::{FontRef, MetadataProvider};

use super::system_fonts;

/// Returns the content of the embedded font file.
pub fn get_embedded_font_data(is_bold: bool) -> &'static [u8] {
    if is_bold {
        dejavu::sans::bold()
    } else {
        dejavu::sans::regular()
    }
}

fn parse_embedded_font(is_bold: bool) -> FontRef<'static> {
    FontRef::new(get_embedded_font_data(is_bold)).expect("the embedded font file is valid")
}

/// Returns the embedded font, unless it has no glyph for `character` and a system font does.
pub fn select_font(character: char, is_bold: bool) -> FontRef<'static> {
    let embedded_font = parse_embedded_font(is_bold);
    if embedded_font.charmap().map(character).is_none()
        && let Some(face) = system_fonts::find_face(character)
        && let Ok(fallback_font) = FontRef::from_index(face.data, face.index)
    {
        return fallback_font;
    }
    embedded_font
}

/// A size and weight of the embedded typeface.
#[derive(Clone, Copy)]
pub struct Font {
    /// The em size, in pixels.
    pub size: f64,
    pub is_bold: bool,
}

impl Font {
    pub const HEADING: Self = Self {
        size: 24.0,
        is_bold: true,
    };
    pub const LABEL: Self = Self {
        size: 25.0,
        is_bold: false,
    };
    pub const SMALL: Self = Self {
        size: 23.0,
        is_bold: false,
    };

    pub fn line_height(self) -> f64 {
        (1.4 * self.size).round()
    }

    /// Returns the advance width of each character of `text`, in pixels.
    ///
    /// A character without an embedded glyph advances by one em, so that system fonts never change the layout.
    pub(super) fn measure_advances(self, text: &str) -> Vec<f64> {
        let font = parse_embedded_font(self.is_bold);
        let charmap = font.charmap();
        let metrics = font.glyph_metrics(Size::new(self.size as f32), LocationRef::default());
        text.chars()
            .map(|character| {
                charmap
                    .map(character)
                    .and_then(|glyph| metrics.advance_width(glyph))
                    .map_or(self.size, f64::from)
            })
            .collect()
    }

    /// Returns the width of `text`, in pixels.
    pub fn measure_width(self, text: &str) -> f64 {
        self.measure_advances(text).iter().sum()
    }

    /// Shortens `text` to `max_width` pixels. The ellipsis is in the middle, since related labels differ at their ends.
    pub fn truncate_text(self, text: &str, max_width: f64) -> String {
        let advances = self.measure_advances(text);
        if advances.iter().sum::<f64>() <= max_width {
            return text.to_owned();
        }

        let half_width = (max_width - self.size) / 2.0;
        let prefix_length = count_fitting_characters(advances.iter(), half_width);
        let suffix_length = count_fitting_characters(advances.iter().rev(), half_width);
        let prefix = text.chars().take(prefix_length);
        let suffix = text.chars().skip(advances.len() - suffix_length);
        prefix.chain(['…']).chain(suffix).collect()
    }

    /// Splits `text` at whitespace into lines of at most `max_width` pixels. A wider word is truncated.
    pub fn wrap_text(self, text: &str, max_width: f64) -> Vec<String> {
        let mut lines: Vec<String> = Vec::new();
        for word in text.split_whitespace() {
            if let Some(line) = lines.last_mut()
                && self.measure_width(&format!("{line} {word}")) <= max_width
            {
                line.push(' ');
                line.push_str(word);
            } else {
                lines.push(self.truncate_text(word, max_width));
            }
        }
        lines
    }
}

/// Returns the length of the longest prefix of `advances` whose sum is at most `max_width`.
fn count_fitting_characters<'a>(advances: impl Iterator<Item = &'a f64>, max_width: f64) -> usize {
    let mut remaining_width = max_width;
    let mut character_count = 0;
    for advance in advances {
        remaining_width -= advance;
        if remaining_width < 0.0 {
            break;
        }
        character_count += 1;
    }
    character_count
}
