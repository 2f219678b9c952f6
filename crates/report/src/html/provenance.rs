//! The provenance sections: input warnings, departures from the paper, and reproduction steps.

use maud::{Html, html};
use priolab_analysis::spec::Departure;
use priolab_analysis::summary::{ResultsIndex, Warnings};
use priolab_analysis::text::format_count;

use super::{render_inline_code, render_list};
use crate::tables::techniques::format_parameters;

/// The maximum number of omissions in a list that is initially expanded.
const MAX_EXPANDED_OMISSIONS: usize = 3;

/// Renders a highlighted paragraph for each warning about simulated inputs.
pub fn render_simulation_warnings(results: &ResultsIndex) -> Html {
    html! {
        @for warning in results.collect_all_warnings().format_simulation_warnings() { p.warning { (warning) } }
    }
}

/// Renders `warnings`, and the parts of the experiment that did not run.
pub fn render_warnings(results: &ResultsIndex, warnings: &Warnings) -> Html {
    let omissions = &results.manifest.omissions;
    html! {
        p.note { (warnings.format_sentences().join(" ")) }
        @if !omissions.is_empty() {
            details.note open[omissions.len() <= MAX_EXPANDED_OMISSIONS] {
                summary { (format_count(omissions.len(), "omission")) }
                (render_list(omissions))
            }
        }
    }
}

pub fn render_departures<'a>(departures: impl IntoIterator<Item = &'a Departure>) -> Html {
    html! {
        @for departure in departures {
            p { b { (departure.title) ". " } (departure.text) }
        }
    }
}

/// Renders the version, data sources, command, parameters and input hashes that reproduce the results.
pub fn render_reproduction_steps(results: &ResultsIndex) -> Html {
    let manifest = results.manifest;
    let data_source = results.report_spec.paper.as_ref().map_or("", |paper| &paper.data);
    let inputs: Vec<_> = manifest
        .subjects
        .iter()
        .flat_map(|subject| &subject.provenance.inputs)
        .collect();
    html! {
        p {
            "Get priolab's source, version " (manifest.tool_version)
            @if let Some(commit) = &manifest.commit { ", commit " code { (commit) } }
            ", and with Rust and a C compiler install it from there: "
            code { "cargo install --locked --path crates/cli" } ". "
            @if data_source.is_empty() {
                "Its manual, in " code { "docs/" } ", gives the source of each public data set."
            } @else {
                (render_inline_code(data_source))
            }
            " Then run, in this page's directory:"
        }
        pre { (manifest.command) }
        p {
            "In that directory, "
            code { "summary.csv" } " holds every mean, " code { "comparisons.csv" } " every statistical test, and "
            code { "tables/" } " and " code { "figures/" } " each table and figure as files. "
            code { "priolab report" } " renders them again in every format, from that directory alone."
        }
        details {
            summary { "Techniques" }
            ul.note {
                @for (index, technique) in manifest.techniques.iter().enumerate() {
                    li {
                        b { (technique.label) ": " } (technique.description) " "
                        code { (format_parameters(manifest, index)) }
                    }
                }
            }
        }
        @if !inputs.is_empty() {
            details {
                summary { "SHA-256 of each input" }
                pre {
                    @for input in inputs { (input.sha256) "  " (input.path) "\n" }
                }
            }
        }
    }
}
