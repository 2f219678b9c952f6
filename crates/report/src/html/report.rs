//! `report.html`: the results of the claims, then the supporting tables and figures, then the reproduction steps.

use std::collections::{HashMap, HashSet};

use maud::{Html, html};

use super::evidence_links::{EvidenceLinks, find_evidence_fragment};
use super::findings::{self, FindingRow};
use super::{
    claims, navigation, provenance, render_answers, render_document, render_figure, render_file_links,
    render_inline_code, render_list, render_shading_note,
};
use crate::contents::{ReportContents, Section};
use crate::figures::RenderedFigure;
use crate::table_formats::{self, TableFormat};
use crate::tables::Table;
use crate::text::answers::collect_answers;
use crate::text::findings::{EFFECT_NOTE, Link, SINGLE_EXPERIMENT_NOTE};
use crate::text::headlines::collect_headlines;

/// The maximum row count of a statistics table that is initially expanded.
const MAX_EXPANDED_ROWS: usize = 12;

/// The maximum number of result tables in a section without a table of contents.
const MAX_TABLES_WITHOUT_LIST: usize = 3;

/// `table_formats` are the formats in which each table also exists as a file.
pub fn render_report(
    contents: &ReportContents,
    tables: &[(Section, Table)],
    table_formats: &[TableFormat],
    figures: &[RenderedFigure],
) -> Vec<u8> {
    let results = contents.results;
    let report_spec = results.report_spec;
    let sections = render_sections(contents, tables, table_formats, figures);
    let mut headlines = collect_headlines(contents);
    headlines.extend(contents.claims.format_remarks());

    let body = html! {
        (navigation::render_placeholder())
        h1 { (results.manifest.title) }
        (provenance::render_simulation_warnings(results))
        @if !report_spec.about.is_empty() { p { (render_inline_code(&report_spec.about)) } }
        @if let Some(paper) = &report_spec.paper {
            p.note {
                @if paper.citation.is_empty() { (paper.name) } @else { (paper.citation) }
                " " (paper.about)
            }
        }
        (render_findings(contents, tables))
        (render_answers(&collect_answers(contents)))
        (render_list(&headlines))
        (provenance::render_warnings(results, &results.collect_all_warnings()))
        nav {
            @for section in &sections { a href={ "#" (section.id) } { (section.heading) } }
        }
        @for section in &sections {
            section id=(section.id) {
                h2 { (section.heading) }
                (section.body)
            }
            "\n"
        }
    };
    render_document(&results.manifest.title, body)
}

/// Renders the findings that the experiment declares, on its own results.
fn render_findings(contents: &ReportContents, tables: &[(Section, Table)]) -> Html {
    let pooled_findings = contents.pool_declared_findings();
    let mut rows = Vec::new();
    for finding in &pooled_findings {
        let links = finding.sources.iter().map(|(_, source)| Link {
            text: finding.metric.name.clone(),
            url: find_evidence_fragment(contents, tables, source),
        });
        rows.push(FindingRow {
            finding,
            links: links.collect(),
        });
    }
    html! {
        @if !rows.is_empty() {
            (findings::render_table(&[(html! {}, rows)]))
            p.note {
                (EFFECT_NOTE)
                @if contents.results.report_spec.paper.is_some() { " " (SINGLE_EXPERIMENT_NOTE) }
            }
            (findings::render_scopes(&pooled_findings))
        }
    }
}

struct PageSection {
    id: &'static str,
    heading: &'static str,
    body: Html,
}

/// Renders the non-empty sections, in page order.
fn render_sections(
    contents: &ReportContents,
    tables: &[(Section, Table)],
    formats: &[TableFormat],
    figures: &[RenderedFigure],
) -> Vec<PageSection> {
    let report_spec = contents.results.report_spec;
    let mut links = EvidenceLinks::new(tables);
    let claim_details = claims::render_details(contents, &mut links);
    let mut table_renderer = TableRenderer {
        tables,
        formats,
        pending_anchors: links.anchors,
    };

    let claim_matrix = html! {
        @if !contents.claims.claims.is_empty() {
            (claims::render_legend())
            (claims::render_matrix(&contents.claims))
            (claims::render_variant_notes(&report_spec.variants))
        }
    };
    let replication = html! {
        (render_figures(figures, Section::Replication))
        (table_renderer.render_section(Section::Replication))
    };
    let result_tables = table_renderer.render_section(Section::Results);
    let evidence_tables = table_renderer.render_section(Section::Evidence);
    let statistics = html! {
        (render_figures(figures, Section::Statistics))
        (table_renderer.render_section(Section::Statistics))
    };
    let departures = provenance::render_departures(&report_spec.departures);
    let reproduction_steps = provenance::render_reproduction_steps(contents.results);

    [
        ("verdicts", "Results of the claims", claim_matrix),
        ("agreement", "Comparison with the published values", replication),
        ("tables", "Tables", result_tables),
        ("figures", "Figures", render_figures(figures, Section::Results)),
        ("departures", "Departures from the paper", departures),
        ("evidence", "Claim by claim", claim_details),
        ("differences", "The means behind each effect", evidence_tables),
        ("statistics", "Statistics", statistics),
        ("repeat", "How to reproduce", reproduction_steps),
    ]
    .into_iter()
    .map(|(id, heading, body)| PageSection { id, heading, body })
    .filter(|section| !section.body.clone().into_string().is_empty())
    .collect()
}

fn render_figures(figures: &[RenderedFigure], section: Section) -> Html {
    html! {
        @for rendered_figure in figures {
            @if rendered_figure.figure.section == section { (render_figure(rendered_figure, "")) }
        }
    }
}

/// Renders the tables of a page.
struct TableRenderer<'a> {
    tables: &'a [(Section, Table)],
    formats: &'a [TableFormat],
    /// The summary rows that need an anchor, by table name.
    pending_anchors: HashMap<&'a str, HashSet<usize>>,
}

impl TableRenderer<'_> {
    fn render_section(&mut self, section: Section) -> Html {
        let tables: Vec<&Table> = self
            .tables
            .iter()
            .filter(|(table_section, _)| *table_section == section)
            .map(|(_, table)| table)
            .collect();
        html! {
            @if section == Section::Results && tables.len() > MAX_TABLES_WITHOUT_LIST {
                ul.contents {
                    @for table in &tables { li { a href={ "#table-" (table.name) } { (table.title) } } }
                }
            }
            @for table in tables { (self.render_table(table, section)) }
        }
    }

    fn render_table(&mut self, table: &Table, section: Section) -> Html {
        let id = format!("table-{}", table.name);
        let mut anchors = self.pending_anchors.remove(table.name.as_str()).unwrap_or_default();
        let extensions = self.formats.iter().map(|format| format.extension());
        let body = html! {
            (table_formats::html::render_table(table, &mut anchors))
            p.note {
                (table.format_caption())
                @if section == Section::Results { (render_shading_note(table)) }
                @if section != Section::Evidence { (render_file_links(&format!("tables/{}", table.name), extensions)) }
            }
        };

        html! {
            @if section == Section::Evidence || (section == Section::Statistics && table.rows.len() > MAX_EXPANDED_ROWS) {
                // A link to an element inside `details` expands it.
                details { summary { (table.title) } div.collapsed id=(id) { (body) } }
            } @else {
                div.table id=(id) { h3 { (table.title) } (body) }
            }
        }
    }
}
