//! The generated sentences that summarize an experiment in its report, on the terminal and in the index.

use priolab_analysis::comparisons::MAX_TECHNIQUES_FOR_ALL_PAIRS;
use priolab_analysis::replication::sweep;
use priolab_analysis::spec::{Selection, TableKind};
use priolab_analysis::summary::{Slice, find_winners_by_case};
use priolab_analysis::text::{format_count, format_list};

use crate::contents::{PER_CASE_DECIMALS, ReportContents};

use crate::tables::solver;

/// The maximum number of won cases that are listed by name. Above it, only their count is shown.
const MAX_NAMED_CASES: usize = 2;

/// Returns all headlines, starting with the claim results if the experiment declares no findings and no answers.
pub fn collect_headlines(contents: &ReportContents) -> Vec<String> {
    let mut headlines = Vec::new();
    let report_spec = contents.results.report_spec;
    if report_spec.answer.is_empty() && report_spec.findings.is_empty() {
        headlines.extend(contents.claims.format_sentences());
    }
    headlines.extend(collect_non_claim_headlines(contents));
    headlines
}

/// Returns the headlines about rankings, sweeps and solvers.
pub fn collect_non_claim_headlines(contents: &ReportContents) -> Vec<String> {
    let results = contents.results;
    let mut headlines = Vec::new();
    if results.groups.is_empty() {
        headlines.push("No cell has a score.".to_owned());
    }
    if results.report_spec.answer.is_empty() {
        headlines.extend(sweep::format_summary(results));
        headlines.extend(describe_rankings(contents));
    }
    if let Some(reference) = results.reference_technique()
        && results.statistics.compare.is_empty()
    {
        headlines.push(format!(
            "With over {MAX_TECHNIQUES_FOR_ALL_PAIRS} techniques, each is compared with the first, {reference}, and not \
             with every other; `statistics.compare` chooses another."
        ));
    }
    headlines.extend(solver::describe_totals(results));
    headlines
}

/// Names the best techniques of each ranking table, or of the whole run if it declares no table and no claim.
fn describe_rankings(contents: &ReportContents) -> Vec<String> {
    let report_spec = contents.results.report_spec;
    let mut sentences = Vec::new();
    if report_spec.tables.is_empty()
        && report_spec.claims.is_empty()
        && !contents.is_sweep()
        && let Some(slice) = contents.select_slices(&Selection::default()).first()
    {
        sentences.extend(describe_top_techniques("Best", slice));
    }

    for spec in &report_spec.tables {
        if let TableKind::Ranking { across, .. } = spec.kind
            && !spec.each_suites
            && let Some(slice) = contents.select_slices(&spec.cells).first()
        {
            sentences.extend(match across {
                Some(_) => describe_winners_by_case(slice),
                None => describe_top_techniques(&format!("{}, best", spec.title), slice),
            });
        }
    }
    sentences
}

fn describe_top_techniques(prefix: &str, slice: &Slice) -> Option<String> {
    let restriction = if slice.list_incomplete_techniques().is_empty() {
        ""
    } else {
        " among those that ran in all"
    };

    let only_budgets_vary = slice.budgets_vary && slice.partition_by(|group| (group.subject, group.suites)).len() == 1;
    let unit = if only_budgets_vary { "budget" } else { "group" };
    Some(format!(
        "{prefix} by mean {} over {}{restriction}: {}.",
        slice.metric.name,
        format_count(slice.groups.len(), unit),
        slice.format_top_three()?
    ))
}

/// Lists the cases in which each technique ranks first.
fn describe_winners_by_case(slice: &Slice) -> Option<String> {
    let cases = slice.partition_by_case();
    let wins_by_technique = find_winners_by_case(slice, PER_CASE_DECIMALS);
    if wins_by_technique.is_empty() {
        return None;
    }

    let mut phrases = Vec::new();
    for (technique, won_cases) in wins_by_technique {
        let description = if won_cases.len() > MAX_NAMED_CASES {
            won_cases.len().to_string()
        } else {
            format_list(won_cases.iter().map(|case| format!("\"{case}\"")))
        };
        phrases.push(format!("{technique} in {description}"));
    }
    Some(format!(
        "First place in {}: {}.",
        format_count(cases.len(), "case"),
        phrases.join("; ")
    ))
}
