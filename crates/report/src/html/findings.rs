//! The table of findings, with one row per claim, in a report and in the index.

use maud::{Html, html};
use priolab_analysis::findings::PooledFinding;

use super::claims::render_status;
use crate::text::findings::{COLUMN_NAMES, Link, format_effect_value, format_interval};

/// A finding with the links to its evidence.
pub struct FindingRow<'a> {
    pub finding: &'a PooledFinding<'a>,
    pub links: Vec<Link>,
}

/// Renders the rows of each block under its heading. The heading may be empty.
pub fn render_table(blocks: &[(Html, Vec<FindingRow>)]) -> Html {
    html! {
        table.findings {
            thead { tr { @for name in COLUMN_NAMES { th { (name) } } } }
            @for (heading, rows) in blocks {
                tbody {
                    tr.heading { th colspan=(COLUMN_NAMES.len()) { (heading) } }
                    @for row in rows { (render_row(row)) "\n" }
                }
            }
        }
    }
}

fn render_row(FindingRow { finding, links }: &FindingRow) -> Html {
    html! {
        tr {
            td.statement { (finding.format_text()) }
            td.effect {
                @if let Some(effect) = finding.effect {
                    b { (format_effect_value(effect.value)) } " " (format_interval(effect).unwrap_or_default())
                }
            }
            td { (render_status(finding.status)) " " small { (finding.status_description) } }
            td.evidence {
                @for link in links { a href=(link.url) { (link.text) } " " }
            }
        }
    }
}

/// Renders the scope and the warnings of each of `findings`, initially collapsed.
pub fn render_scopes<'a>(findings: impl IntoIterator<Item = &'a PooledFinding<'a>>) -> Html {
    html! {
        details.note {
            summary { "What each row compares and leaves out" }
            ul {
                @for finding in findings {
                    li {
                        b { (finding.text) ". " } (finding.scope) " " (finding.warnings.format_sentences().join(" "))
                    }
                }
            }
        }
    }
}
