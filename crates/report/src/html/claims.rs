//! The matrix of claim results by variant and metric, and the list of failed checks behind each result.

use std::collections::HashMap;

use maud::{Html, html};
use priolab_analysis::claims::{ClaimResult, ClaimStatus, EvaluatedClaims, describe_rule};
use priolab_analysis::findings::collect_claim_pairs;
use priolab_analysis::spec::{Claim, Rule, Variant};
use priolab_results::collect_distinct;

use super::evidence_links::EvidenceLinks;
use crate::contents::ReportContents;
use crate::tables::claims::PUBLISHED_COLUMN;

/// Returns the `id` of a result's details. `column_index` is `None` for the result on the published values.
pub fn format_anchor(claim_index: usize, column_index: Option<usize>) -> String {
    match column_index {
        Some(column_index) => format!("claim-{}-{}", claim_index + 1, column_index + 1),
        None => format!("claim-{}-paper", claim_index + 1),
    }
}

/// Renders one row per claim. Each result links to its details.
pub fn render_matrix(claims: &EvaluatedClaims) -> Html {
    let columns = &claims.columns;
    let has_published_results = claims.has_published_results();
    let leading_column_count = 1 + usize::from(has_published_results);
    html! {
        div.scroll {
            table.claims {
                thead {
                    @if columns.iter().any(|column| !column.variant.is_empty()) {
                        tr {
                            th colspan=(leading_column_count) {}
                            @for variant_columns in columns.chunk_by(|left, right| left.variant == right.variant) {
                                th.spanner colspan=(variant_columns.len()) { (variant_columns[0].format_variant_name()) }
                            }
                        }
                    }
                    tr {
                        th {}
                        @if has_published_results { th { (PUBLISHED_COLUMN) } }
                        @for column in columns { th { (column.metric.name) } }
                    }
                }
                tbody {
                    @for (index, evaluated_claim) in claims.claims.iter().enumerate() {
                        @if index == 0 || claims.claims[index - 1].origin != evaluated_claim.origin {
                            tr.origin {
                                th colspan=(leading_column_count + columns.len()) { (evaluated_claim.origin.heading()) }
                            }
                        }
                        (render_matrix_row(claims, index))
                        "\n"
                    }
                }
            }
        }
        @if let Some(footnote) = claims.footnote() { p.note { (footnote) } }
    }
}

fn render_matrix_row(claims: &EvaluatedClaims, claim_index: usize) -> Html {
    let evaluated_claim = &claims.claims[claim_index];
    let build_url = |column_index| format!("#{}", format_anchor(claim_index, column_index));
    html! {
        tr {
            td.text { (evaluated_claim.claim.text) }
            @if claims.has_published_results() {
                (render_matrix_cell(evaluated_claim.published.as_ref(), PUBLISHED_COLUMN, &build_url(None)))
            }
            @for (index, (column, result)) in claims.columns.iter().zip(&evaluated_claim.results).enumerate() {
                (render_matrix_cell(result.as_ref(), &column.format_name(), &build_url(Some(index))))
            }
        }
    }
}

fn render_matrix_cell(result: Option<&ClaimResult>, column_name: &str, url: &str) -> Html {
    html! {
        @if let Some(result) = result {
            td.paper[column_name == PUBLISHED_COLUMN] data-label=(column_name) {
                a href=(url) { (render_badge(result)) }
            }
        } @else {
            td.none { "–" }
        }
    }
}

/// Returns the CSS class and the text of `status`.
fn get_status_style(status: ClaimStatus) -> (&'static str, &'static str) {
    match status {
        ClaimStatus::Holds => ("holds", "✓ holds"),
        ClaimStatus::InPart => ("part", "◐ in part"),
        ClaimStatus::Fails => ("fails", "✗ fails"),
        ClaimStatus::Inconclusive => ("inconclusive", "? inconclusive"),
    }
}

pub fn render_status(status: ClaimStatus) -> Html {
    let (class, text) = get_status_style(status);
    html! { span.badge.(class) { b { (text) } } }
}

/// Renders the status of `result` with its check counts.
fn render_badge(result: &ClaimResult) -> Html {
    let (class, status) = get_status_style(result.status);
    html! {
        span.badge.(class) {
            b { (status) } " "
            small { (result.format_passed()) (result.footnote_marker()) } " "
            small.context.controlled[result.has_controls() || result.draws.is_some()] { (result.format_requirement()) }
        }
    }
}

pub fn render_legend() -> Html {
    html! {
        p.note {
            "The result of each claim is computed from checks that pass or fail. A claim "
            span.badge.holds { b { "✓ holds" } } " if the required number of checks pass, holds "
            span.badge.part { b { "◐ in part" } } " if fewer but still a majority pass, and otherwise "
            span.badge.fails { b { "✗ fails" } } ". It is "
            span.badge.inconclusive { b { "? inconclusive" } }
            " if sampling error, or another draw of versions, could change that result. A dash means that there is no value to check."
        }
    }
}

pub fn render_variant_notes(variants: &[Variant]) -> Html {
    html! {
        @if variants.iter().any(|variant| !variant.note.is_empty()) {
            ul.note {
                @for variant in variants { li { b { (variant.name) ": " } (variant.note) } }
            }
        }
    }
}

/// Renders each claim's rule and failed checks, with links to the tables that show the compared values.
pub fn render_details(contents: &ReportContents, links: &mut EvidenceLinks) -> Html {
    let claims = &contents.claims;
    html! {
        @for (claim_index, evaluated_claim) in claims.claims.iter().enumerate() {
            @let claim = evaluated_claim.claim;
            div.claim {
                h3 { (claim.text) }
                p.note {
                    @if !claim.source.is_empty() { (claim.source) ". " }
                    (describe_rule(claim, contents.results)) " " (claim.note)
                }
                @if let Some(result) = &evaluated_claim.published {
                    @let compared_values = ComparedValues::new(contents, claim, None);
                    (render_result_details(
                        result, PUBLISHED_COLUMN, &format_anchor(claim_index, None), &compared_values, links
                    ))
                }
                @for (column_index, (column, result))
                    in claims.columns.iter().zip(&evaluated_claim.results).enumerate()
                {
                    @if let Some(result) = result {
                        @let anchor = format_anchor(claim_index, Some(column_index));
                        @let compared_values = ComparedValues::new(contents, claim, Some(column.variant));
                        (render_result_details(result, &column.format_name(), &anchor, &compared_values, links))
                    }
                }
            }
        }
    }
}

/// The values that a table must show to be evidence for a check.
struct ComparedValues {
    /// The summary rows of the baselines, by the summary row of the technique.
    baseline_rows: HashMap<usize, Vec<usize>>,
    /// Whether the checks use published values.
    needs_published: bool,
    /// Whether tables show the compared statistic.
    is_tabulated: bool,
}

impl ComparedValues {
    /// `variant_name` is `None` for the checks of the published values.
    fn new(contents: &ReportContents, claim: &Claim, variant_name: Option<&str>) -> Self {
        let mut baseline_rows: HashMap<usize, Vec<usize>> = HashMap::new();
        for metric in &contents.results.manifest.metrics {
            for pair in collect_claim_pairs(contents.results, claim, variant_name.unwrap_or_default(), metric) {
                let [row, baseline_row] = pair.summary_rows;
                baseline_rows.entry(row).or_default().push(baseline_row);
            }
        }
        Self {
            baseline_rows,
            needs_published: variant_name.is_none() || claim.rule.contrasts().is_empty(),
            is_tabulated: !matches!(claim.rule, Rule::VariesLess { .. }),
        }
    }

    /// Returns the summary row of a check, followed by those of its baselines.
    fn list_rows(&self, check_row: Option<usize>) -> Vec<usize> {
        match check_row {
            Some(row) if self.is_tabulated => {
                let baseline_rows = self.baseline_rows.get(&row).into_iter().flatten().copied();
                std::iter::once(row).chain(baseline_rows).collect()
            }
            _ => Vec::new(),
        }
    }
}

fn render_result_details(
    result: &ClaimResult,
    column_name: &str,
    anchor: &str,
    compared_values: &ComparedValues,
    links: &mut EvidenceLinks,
) -> Html {
    let checks = result.checks.iter();
    let all_rows: Vec<usize> = checks
        .clone()
        .flat_map(|check| compared_values.list_rows(check.cell))
        .collect();
    let related_table = links.find_table(&all_rows, compared_values.needs_published);
    let failed_checks = checks.filter(|check| !check.passed);
    let failures = collect_distinct(failed_checks.map(|check| (&check.description, check.cell)));

    html! {
        details {
            summary { (column_name) ": " (render_badge(result)) }
            div.failures id=(anchor) {
                @if failures.is_empty() { "Every check passes. " } @else { "These checks fail. " }
                @if let Some(table) = related_table {
                    "See " a href={ "#table-" (table.name) } { (table.title) } "."
                }
                @if !failures.is_empty() {
                    ul {
                        @for (description, summary_row) in failures {
                            li {
                                @match links.link_to_cell(
                                    &compared_values.list_rows(summary_row), compared_values.needs_published
                                ) {
                                    Some(url) => a href=(url) { (description) },
                                    None => (description),
                                }
                            }
                        }
                    }
                }
            }
        }
        "\n"
    }
}
