//! The HTML pages, and the fragments that they share. Each page is self-contained: no external resources, no scripts.

mod claims;
mod evidence_links;
mod findings;
mod index;
mod navigation;
mod provenance;
mod report;

pub use evidence_links::find_evidence_fragment;
pub use index::render_index;
use maud::{DOCTYPE, Html, html};
pub use navigation::insert_navigation;
pub use report::render_report;

use crate::figures::RenderedFigure;
use crate::tables::Table;
use crate::text::answers::Answer;

const STYLE_SHEET: &str = include_str!("html/style.css");

fn render_document(title: &str, body: Html) -> Vec<u8> {
    let page = html! {
        (DOCTYPE)
        html lang="en" {
            head {
                meta charset="utf-8";
                meta name="viewport" content="width=device-width, initial-scale=1";
                link rel="icon" href="data:,";
                title { (title) }
                style { (Html::from_already_escaped(STYLE_SHEET.to_owned())) }
            }
            body { main { (body) } }
        }
        "\n"
    };
    page.into_string().into_bytes()
}

/// Inlines the figure's SVG. `url_prefix` is the relative URL of its results directory: empty, or ending with `/`.
fn render_figure(rendered_figure: &RenderedFigure, url_prefix: &str) -> Html {
    let figure = &rendered_figure.figure;
    let url_stem = format!("{url_prefix}figures/{}", figure.name);
    let extensions = rendered_figure.formats.iter().map(|format| format.extension());
    html! {
        figure id=[url_prefix.is_empty().then(|| format!("figure-{}", figure.name))] {
            p { b { (figure.title) } }
            (render_svg(rendered_figure))
            figcaption { (figure.format_caption()) (render_file_links(&url_stem, extensions)) }
        }
    }
}

fn render_svg(rendered_figure: &RenderedFigure) -> Html {
    let figure = &rendered_figure.figure;
    html! {
        div.scroll role="img" aria-label={ (figure.title) ". " (figure.warnings.join(" ")) } {
            // plotters has already escaped the text in the SVG.
            (Html::from_already_escaped(rendered_figure.svg.clone()))
        }
    }
}

/// Explains the background colors of `table`, if it has differences from published values.
fn render_shading_note(table: &Table) -> Html {
    html! {
        @if table.entries().any(|entry| entry.published_difference.is_some()) {
            " Shading deepens at 2.5, 5 and 10 points from the published value: "
            span.up2 { "ours higher" } ", " span.down2 { "ours lower" } "."
        }
    }
}

fn render_file_links<'a>(url_stem: &str, extensions: impl Iterator<Item = &'a str>) -> Html {
    html! {
        span.files {
            @for extension in extensions {
                " " a href={ (url_stem) "." (extension) } { "." (extension) }
            }
        }
    }
}

fn render_answers(answers: &[Answer]) -> Html {
    html! {
        @for answer in answers {
            div.answer {
                p { b { (answer.question) } }
                (render_list(&answer.sentences))
            }
        }
    }
}

/// Renders text between backticks as `<code>`. With an odd number of backticks, all of `text` is literal.
fn render_inline_code(text: &str) -> Html {
    if !text.matches('`').count().is_multiple_of(2) {
        return html! { (text) };
    }
    html! {
        @for (index, part) in text.split('`').enumerate() {
            @if index % 2 == 1 { code { (part) } } @else { (part) }
        }
    }
}

/// Renders a bulleted list, or nothing if `items` is empty.
fn render_list(items: &[String]) -> Html {
    html! {
        @if !items.is_empty() {
            ul {
                @for item in items { li { (render_inline_code(item)) } }
            }
        }
    }
}
