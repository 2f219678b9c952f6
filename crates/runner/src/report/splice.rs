//! Replaces a marked section of a user's Markdown file, and preserves every other byte of it.

use std::ops::Range;
use std::path::Path;

use pulldown_cmark::{Event, Parser, Tag};

const START_MARKER: &str = "<!-- findings -->";
const END_MARKER: &str = "<!-- /findings -->";

struct Marker<'a> {
    text: &'a str,
    /// One-based.
    line_number: usize,
    /// The byte range of the whole line, including its line ending.
    line_range: Range<usize>,
}

/// Replaces the lines between the markers in `text` with the result of `render_section`, in the file's line endings.
pub fn replace_marked_section(
    mut text: String,
    render_section: impl FnOnce() -> Result<String, String>,
) -> Result<String, String> {
    let section_range = find_marked_section(&text)?;
    let mut section = render_section()?;
    if text[..section_range.start].ends_with("\r\n") {
        section = section.replace('\n', "\r\n");
    }
    text.replace_range(section_range, &section);
    Ok(text)
}

/// Returns the path of `target_directory` relative to the Markdown file, with a slash after each component.
pub fn build_link_prefix(markdown_path: &Path, target_directory: &Path) -> Result<String, String> {
    let canonical_file = markdown_path.canonicalize().unwrap_or_default();
    let canonical_target = target_directory.canonicalize().unwrap_or_default();
    let base_directory = canonical_file.parent().unwrap_or(&canonical_file);

    let Ok(relative_path) = canonical_target.strip_prefix(base_directory) else {
        return Err(format!(
            "{} must be inside the directory of that file",
            target_directory.display()
        ));
    };
    Ok(relative_path
        .iter()
        .map(|component| format!("{}/", component.display()))
        .collect())
}

fn find_marked_section(text: &str) -> Result<Range<usize>, String> {
    match find_markers(text).as_slice() {
        [start, end] if start.text == START_MARKER && end.text == END_MARKER => {
            Ok(start.line_range.end..end.line_range.start)
        }
        [] => Err(format!(
            "expected the lines {START_MARKER} and {END_MARKER} outside a code block, found neither"
        )),
        markers => {
            let descriptions: Vec<String> = markers
                .iter()
                .map(|marker| format!("{} on line {}", marker.text, marker.line_number))
                .collect();
            Err(format!(
                "expected one line {START_MARKER} followed by one line {END_MARKER}, found {}",
                descriptions.join(", ")
            ))
        }
    }
}

/// Finds the markers that are alone on their line, and outside code blocks and `<pre>` elements.
fn find_markers(text: &str) -> Vec<Marker<'_>> {
    let content = text.trim_start_matches('\u{feff}');
    let bom_length = text.len() - content.len();

    let mut markers = Vec::new();
    let mut is_in_pre_element = false;
    for (event, span) in Parser::new(content).into_offset_iter() {
        // The span of an HTML line excludes its indentation, and the line feed of a CRLF, so find the whole line.
        let preceding_text = &text[..bom_length + span.start];
        let line_start = preceding_text.rfind('\n').map_or(bom_length, |index| index + 1);
        let line = text[line_start..].split_inclusive('\n').next().unwrap_or_default();
        let is_marker_line = [START_MARKER, END_MARKER].contains(&line.trim());

        match event {
            Event::Start(Tag::HtmlBlock) => is_in_pre_element = line.trim_start().to_lowercase().starts_with("<pre"),
            // One line can produce several events, of which only one contains the marker.
            Event::Html(html) if is_marker_line && !is_in_pre_element && html.contains('<') => markers.push(Marker {
                text: line.trim(),
                line_number: preceding_text.matches('\n').count() + 1,
                line_range: line_start..line_start + line.len(),
            }),
            _ => {}
        }
    }
    markers
}
