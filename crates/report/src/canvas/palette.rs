//! Assigns each technique a color and a marker, which are the same in every figure of a report.

use std::collections::HashMap;

use plotters::style::RGBColor;
use priolab_analysis::summary::ResultsIndex;

use super::LegendSymbol;

pub type Color = RGBColor;

pub const WHITE: Color = unpack_rgb(0xffffff);
pub const GREY: Color = unpack_rgb(0x777777);
pub const TEXT_COLOR: Color = unpack_rgb(0x1a1a1a);
pub const GRID_COLOR: Color = unpack_rgb(0xe6e6e6);

/// The Okabe-Ito palette, followed by colors from Paul Tol's. Both are designed for color-blind readers.
const DEFAULT_COLORS: [u32; 12] = [
    0x0072b2, 0xe69f00, 0x009e73, 0xcc79a7, 0x56b4e9, 0xd55e00, 0x999999, 0x332288, 0xddcc77, 0x882255, 0x44aa99,
    0x333333,
];

/// If the `[colours]` table leaves fewer default colors unused, all of `DEFAULT_COLORS` are used again.
const MIN_UNUSED_COLORS: usize = 3;

/// 5 markers and 12 colors are coprime counts, so cycling through both gives 60 distinct styles.
const MARKERS: [Marker; 5] = [
    Marker::Circle,
    Marker::Square,
    Marker::TriangleUp,
    Marker::Diamond,
    Marker::TriangleDown,
];

/// Converts `0xRRGGBB` to a color.
const fn unpack_rgb(rgb: u32) -> Color {
    let [_, red, green, blue] = rgb.to_be_bytes();
    RGBColor(red, green, blue)
}

/// Parses `#RRGGBB` as `0xRRGGBB`.
fn parse_hex_color(text: &str) -> Option<u32> {
    u32::from_str_radix(text.trim_start_matches('#'), 16).ok()
}

#[derive(Clone, Copy)]
pub enum Marker {
    Circle,
    Square,
    TriangleUp,
    Diamond,
    TriangleDown,
}

/// The appearance of one data series.
#[derive(Clone, Copy)]
pub struct SeriesStyle {
    pub color: Color,
    pub marker: Marker,
}

impl SeriesStyle {
    /// The style of values that belong to no particular technique.
    pub const NEUTRAL: Self = Self {
        color: GREY,
        marker: Marker::Circle,
    };
    /// The style of a paper's published values.
    pub const PUBLISHED: Self = Self {
        color: TEXT_COLOR,
        marker: Marker::Diamond,
    };

    /// Returns the default style of the series `index`.
    pub fn from_index(index: usize) -> Self {
        Self {
            color: unpack_rgb(DEFAULT_COLORS[index % DEFAULT_COLORS.len()]),
            marker: MARKERS[index % MARKERS.len()],
        }
    }

    pub fn with_color(self, color: Color) -> Self {
        Self { color, ..self }
    }

    /// Black or white, whichever is legible on `self.color`.
    pub fn contrast_color(self) -> Color {
        let RGBColor(red, green, blue) = self.color;
        // An approximation of luma, from 0 to 2550.
        let brightness = 3 * u32::from(red) + 6 * u32::from(green) + u32::from(blue);
        if brightness > 800 { TEXT_COLOR } else { WHITE }
    }
}

/// The style of each technique of an experiment.
pub struct Palette<'a> {
    styles_by_label: HashMap<&'a str, SeriesStyle>,
    /// The techniques that were fitted to published values, which a legend marks.
    fitted_labels: Vec<&'a str>,
}

impl<'a> Palette<'a> {
    /// Techniques without an entry in `[colours]` get the unused default colors, in declaration order.
    pub fn new(results: &ResultsIndex<'a>) -> Self {
        let declared_colors = &results.report_spec.colours;
        let used_colors: Vec<u32> = declared_colors
            .values()
            .filter_map(|text| parse_hex_color(text))
            .collect();
        let mut unused_colors = DEFAULT_COLORS.to_vec();
        unused_colors.retain(|color| !used_colors.contains(color));
        if unused_colors.len() < MIN_UNUSED_COLORS {
            unused_colors = DEFAULT_COLORS.to_vec();
        }

        let mut fallback_colors = unused_colors.into_iter().cycle();
        let mut styles_by_label = HashMap::new();
        for (technique, marker) in results.manifest.techniques.iter().zip(MARKERS.into_iter().cycle()) {
            let color = declared_colors
                .get(&technique.label)
                .and_then(|text| parse_hex_color(text))
                .or_else(|| fallback_colors.next())
                .map_or(GREY, unpack_rgb);
            styles_by_label.insert(technique.label.as_str(), SeriesStyle { color, marker });
        }
        let mut fitted_labels: Vec<&str> = styles_by_label.keys().copied().collect();
        fitted_labels.retain(|label| results.is_fitted(label));
        Self {
            styles_by_label,
            fitted_labels,
        }
    }

    pub fn get_style(&self, label: &str) -> SeriesStyle {
        self.styles_by_label.get(label).copied().unwrap_or(SeriesStyle::NEUTRAL)
    }

    /// Returns a legend entry for each of `labels`, whose symbol is `to_symbol` of its style.
    pub fn build_legend(
        &self,
        labels: &[&str],
        to_symbol: fn(SeriesStyle) -> LegendSymbol,
    ) -> Vec<(String, LegendSymbol)> {
        let build_entry = |label: &&str| {
            let suffix = if self.fitted_labels.contains(label) {
                " (fitted)"
            } else {
                ""
            };
            (format!("{label}{suffix}"), to_symbol(self.get_style(label)))
        };
        labels.iter().map(build_entry).collect()
    }
}
