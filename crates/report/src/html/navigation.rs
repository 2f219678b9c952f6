//! Links from a report to the index and to its sibling reports.
//!
//! A report is rendered before its siblings are known, so it has an empty `<nav>` element that is filled in when the
//! parent directory is indexed.

use maud::{Html, html};

use crate::text::encode_url_path;

const START_TAG: &str = "<nav class=\"around\">";
const END_TAG: &str = "</nav>";

pub fn render_placeholder() -> Html {
    Html::from_already_escaped(format!("{START_TAG}{END_TAG}"))
}

/// Returns `page` with links to the index and to the report in each of `directories` except `current_directory`.
///
/// Existing links are replaced. Returns `None` if `page` has no navigation element.
pub fn insert_navigation(page: &str, current_directory: &str, directories: &[&str]) -> Option<String> {
    let (before, rest) = page.split_once(START_TAG)?;
    let (_, after) = rest.split_once(END_TAG)?;
    let links = html! {
        a href="../index.html" { "All experiments" }
        @for &directory in directories {
            @if directory == current_directory {
                b { (directory) }
            } @else {
                a href={ "../" (encode_url_path(directory)) "/report.html" } { (directory) }
            }
        }
    };
    Some([before, START_TAG, &links.into_string(), END_TAG, after].concat())
}
