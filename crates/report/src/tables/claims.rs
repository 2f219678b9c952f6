//! The result of each claim by variant and metric, for the table files. The HTML page uses `html::claims` instead.

pub mod evidence;

use priolab_analysis::claims::EvaluatedClaims;
use priolab_analysis::summary::ResultsIndex;

use super::{Entry, Table};

/// The column in which each claim is evaluated on the paper's own values.
pub const PUBLISHED_COLUMN: &str = "Published values";

pub fn build_table(results: &ResultsIndex, claims: &EvaluatedClaims) -> Table {
    let mut table = Table::new(["Claim"]);
    table.add_columns("", [PUBLISHED_COLUMN]);
    for column in &claims.columns {
        table.add_columns(&column.format_variant_name(), [&column.metric.name]);
    }
    for column in &mut table.columns {
        column.is_text = true;
    }

    let warnings = results.collect_all_warnings();
    for evaluated_claim in &claims.claims {
        let claim_results = std::iter::once(&evaluated_claim.published).chain(&evaluated_claim.results);
        let entries = claim_results.map(|result| match result {
            Some(result) => Entry::from_text(result.to_string()),
            None => Entry::default(),
        });
        table.add_row([&evaluated_claim.claim.text], entries, warnings.clone());
    }

    table.add_note("In parentheses are the number of checks that pass and the number that the claim requires.");
    if let Some(footnote) = claims.footnote() {
        table.add_note(footnote);
    }
    table.notes.extend(claims.format_remarks());
    table.finish("verdicts", "Results of the claims")
}
