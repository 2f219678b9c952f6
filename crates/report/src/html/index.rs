//! `index.html`: the main published table, the findings of all experiments, and then one section per paper.

use std::collections::HashSet;

use maud::{Html, html};
use priolab_analysis::findings::PooledFinding;
use priolab_analysis::spec::Variant;
use priolab_results::{FINDINGS_FIGURE_STEM, collect_distinct, group_by_key};

use super::findings::{self, FindingRow};
use super::{
    claims, provenance, render_answers, render_document, render_figure, render_inline_code, render_list, render_svg,
};
use crate::collection::{ExperimentReport, PaperGroup};
use crate::contents::{Section, build_figures, build_front_tables, find_main_figure};
use crate::error::Error;
use crate::figures::{Figure, RenderedFigure};
use crate::output_profile::OutputProfile;
use crate::table_formats;
use crate::tables::Table;
use crate::text::encode_url_path;
use crate::text::findings::EFFECT_NOTE;
use crate::text::headlines::collect_non_claim_headlines;

pub fn render_index(groups: &[PaperGroup], forest_plot: Option<&RenderedFigure>) -> Result<Vec<u8>, Error> {
    let title = if groups.iter().any(|group| group.paper.is_some()) {
        "What replicates"
    } else {
        "Experiments"
    };
    let body = html! {
        h1 { (title) }
        p {
            "Test case prioritization orders a test suite so that faults are detected early. APFD, the average \
             percentage of faults detected, scores an order from 0 to 100 points, and higher is better."
        }
        nav {
            @for (group_index, group) in groups.iter().enumerate() {
                a href={ "#" (format_section_id(group_index)) } { (group.heading) }
            }
        }
        @for group in groups {
            @for report in &group.reports { (render_front_tables(group, report)) }
        }
        (render_overview(groups, forest_plot))
        @for (group_index, group) in groups.iter().enumerate() {
            section id=(format_section_id(group_index)) { (render_group(group)?) }
            "\n"
        }
    };
    Ok(render_document(title, body))
}

fn format_section_id(group_index: usize) -> String {
    format!("study-{}", group_index + 1)
}

/// Renders the experiment's main table, if it compares a published table with several variants.
fn render_front_tables(group: &PaperGroup, report: &ExperimentReport) -> Html {
    let Some([by_subject, summary]) = build_front_tables(&report.contents) else {
        return html! {};
    };
    let render_table = |table: &Table| table_formats::html::render_table(table, &mut HashSet::new());
    html! {
        h2 { (by_subject.title) }
        (provenance::render_simulation_warnings(report.contents.results))
        div.front {
            div { (render_table(&summary)) }
            div {
                p { b { (group.heading) ". " } (render_inline_code(group.about)) }
                p.note { (summary.format_caption()) (super::render_shading_note(&summary)) }
            }
        }
        details {
            summary { "The table by subject" }
            (render_table(&by_subject))
            p.note { (by_subject.format_caption()) }
        }
    }
}

/// Renders the findings of all groups that are not details, and their forest plot.
fn render_overview(groups: &[PaperGroup], forest_plot: Option<&RenderedFigure>) -> Html {
    let mut blocks = Vec::new();
    for (group_index, group) in groups.iter().enumerate() {
        let rows = build_rows(group, group.iter_main_findings());
        if !rows.is_empty() {
            let heading = html! {
                a href={ "#" (format_section_id(group_index)) } { (group.heading) }
                " " small { (group.format_metrics()) }
            };
            blocks.push((heading, rows));
        }
    }

    html! {
        @if !blocks.is_empty() {
            h2 id="findings" { "Findings" }
            @for warning in collect_distinct(groups.iter().flat_map(PaperGroup::collect_claim_warnings)) {
                p.warning { (warning) }
            }
            (findings::render_table(&blocks))
            p.note { (EFFECT_NOTE) }

            (findings::render_scopes(groups.iter().flat_map(PaperGroup::iter_main_findings)))
        }
        @if let Some(plot) = forest_plot {
            figure {
                p { b { (plot.figure.title) } }
                (render_svg(plot))
                figcaption { (plot.figure.notes.join(" ")) " " a href={ (FINDINGS_FIGURE_STEM) ".svg" } { ".svg" } }
            }
        }
    }
}

fn build_rows<'a>(
    group: &'a PaperGroup<'a>,
    findings: impl Iterator<Item = &'a PooledFinding<'a>>,
) -> Vec<FindingRow<'a>> {
    findings
        .map(|finding| FindingRow {
            finding,
            links: group.build_evidence_links(finding, ""),
        })
        .collect()
}

/// Renders the section of one paper. Variants and departures that several of its experiments declare are shown once.
fn render_group(group: &PaperGroup) -> Result<Html, Error> {
    let specs = group.reports.iter().map(|report| report.contents.results.report_spec);
    let departures = specs.clone().flat_map(|spec| &spec.departures);
    let departures_by_title = group_by_key(departures.map(|departure| (&departure.title, departure)));
    let variants = specs.flat_map(|spec| &spec.variants);
    let variants: Vec<Variant> = group_by_key(variants.map(|variant| (&variant.name, variant)))
        .iter()
        .map(|(_, duplicates)| duplicates[0].clone())
        .collect();

    let figures: Vec<Vec<Figure>> = group
        .reports
        .iter()
        .map(|report| build_figures(&report.contents))
        .collect();
    let numbered_outputs = render_numbered_outputs(group, &figures);
    let detail_rows = build_rows(group, group.findings.iter().filter(|finding| finding.is_detail));

    Ok(html! {
        h2 { (group.heading) }
        @if let Some(paper) = group.paper { p.note { (paper.citation) } }
        p { (render_inline_code(group.about)) }
        (render_answers(&group.merge_answers()))
        (numbered_outputs)
        h3 { "Reports" }
        @for (report, figures) in group.reports.iter().zip(figures) { (render_experiment(report, figures)?) }
        @if !detail_rows.is_empty() {
            details {
                summary { "Further claims" }
                @for warning in group.collect_claim_warnings() { p.warning { (warning) } }
                @let scopes = findings::render_scopes(detail_rows.iter().map(|row| row.finding));
                (findings::render_table(&[(html! {}, detail_rows)]))
                (scopes)
            }
        }
        @if !departures_by_title.is_empty() || !variants.is_empty() {
            details {
                summary { "Variants, and departures from the paper" }
                (claims::render_variant_notes(&variants))
                (provenance::render_departures(departures_by_title.iter().map(|(_, duplicates)| duplicates[0])))
            }
        }
    })
}

/// Links to each table and figure whose title starts with its number in the paper. `figures` has one list per report.
fn render_numbered_outputs(group: &PaperGroup, figures: &[Vec<Figure>]) -> Html {
    let mut outputs = Vec::new();
    for (report, figures) in group.reports.iter().zip(figures) {
        let url = report.build_url("");
        for (_, table) in report.tables.iter().filter(|(section, _)| *section == Section::Results) {
            let sort_key = parse_title_number(&table.title, "Table").map(|number| (0, number));
            outputs.extend(sort_key.map(|key| (key, &table.title, format!("{url}#table-{}", table.name))));
        }
        for figure in figures {
            let sort_key = parse_title_number(&figure.title, "Figure").map(|number| (1, number));
            outputs.extend(sort_key.map(|key| (key, &figure.title, format!("{url}#figure-{}", figure.name))));
        }
    }
    outputs.sort_by_key(|&(key, ..)| key);

    html! {
        @if !outputs.is_empty() {
            h3 { "The paper's tables and figures" }
            ul.outputs {
                @for (_, title, url) in outputs { li { a href=(url) { (title) } } }
            }
        }
    }
}

/// Parses the number in a title such as `Table 7. Means`, where `noun` is `Table`.
fn parse_title_number(title: &str, noun: &str) -> Option<u32> {
    let (number, _) = title.strip_prefix(noun)?.split_once('.')?;
    number.trim().parse().ok()
}

/// Renders the link to a report with its warnings. An experiment without findings also has its main figure.
fn render_experiment(report: &ExperimentReport, figures: Vec<Figure>) -> Result<Html, Error> {
    let contents = &report.contents;
    let mut headlines = contents.claims.format_remarks();
    let mut main_figure = None;
    // Each finding row already shows the warnings about its techniques.
    let mut warnings = contents.results.collect_warnings(&contents.results.groups, &[]);
    if contents.results.report_spec.findings.is_empty() {
        warnings = contents.results.collect_all_warnings();
        headlines.splice(0..0, collect_non_claim_headlines(contents));
        let main_index = find_main_figure(contents, &figures);
        if let Some(figure) = figures.into_iter().nth(main_index) {
            // The links are limited to the formats that every output profile has.
            main_figure = Some(RenderedFigure::new(figure, OutputProfile::Brief.figure_formats(true))?);
        }
    }

    Ok(html! {
        p.report { a href=(report.build_url("")) { (contents.results.manifest.title) } }
        (provenance::render_simulation_warnings(contents.results))
        (render_list(&headlines))
        (provenance::render_warnings(contents.results, &warnings))
        @if let Some(figure) = main_figure {
            (render_figure(&figure, &format!("{}/", encode_url_path(report.directory))))
        }
    })
}
