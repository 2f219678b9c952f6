//! Techniques ranked by their mean score: over all groups, or separately in each case.

use priolab_analysis::spec::Unit;
use priolab_analysis::summary::{RankingEntry, Slice, find_best_by_pooled_mean};
use priolab_analysis::text::format_list;

use super::differences::{ESTIMATE_COLUMNS, WIN_TIE_LOSS_NOTE, add_effect_columns, build_effect_entries};
use super::{Emphasis, Entry, Table};
use crate::contents::PER_CASE_DECIMALS;

/// Builds one row per technique, with its effect relative to a baseline.
pub fn build_table(slice: &Slice, requested_baseline: Option<&str>) -> Table {
    let ranking = slice.rank_techniques();
    let baseline = select_baseline(slice, &ranking, requested_baseline);
    let decimals = slice.metric.digits;

    let mut table = Table::new(["Technique"]);
    table.add_columns("", ["Rank"]);
    table.add_sample_size_columns("", ["Groups"]);
    table.add_columns(&slice.metric.name, ESTIMATE_COLUMNS);
    add_effect_columns(&mut table, &format!("Against {baseline}"), slice.unit);

    for ranking_entry in &ranking {
        let technique = ranking_entry.technique;
        let (low, high) = ranking_entry.mean.interval().unzip();
        let effect = if technique == baseline || slice.index.is_upper_bound(technique) {
            None
        } else {
            slice.compute_effect(technique, baseline)
        };

        let mut entries = vec![
            Entry::from_count(ranking_entry.rank),
            Entry::from_count(ranking_entry.group_count),
            Entry::from_number(ranking_entry.mean.value, decimals),
            Entry::from_number(low, decimals),
            Entry::from_number(high, decimals),
        ];
        entries.extend(build_effect_entries(effect.as_ref(), decimals));
        table.add_row(
            [technique],
            entries,
            slice.index.collect_warnings(&slice.groups, &[technique]),
        );
    }

    table.add_note(format!(
        "Mean {}. {} Each comparison is of the row's technique against {baseline}.",
        slice.metric.title,
        slice.pooling_note()
    ));
    match slice.unit {
        Unit::Group => {
            table.add_note("Differences weight suites equally and means weight scores equally, so they can disagree.");
            table.add_note(WIN_TIE_LOSS_NOTE);
        }
        Unit::Subject => table.add_note("Subjects are counted by their means."),
    }
    table.add_note(slice.describe_scope());
    table.notes.extend(slice.describe_subject_selection());
    let incomplete_labels = slice.list_incomplete_techniques();
    if !incomplete_labels.is_empty() {
        table.add_note(format!(
            "These could not run in every group, so they have no rank and a mean over fewer groups: {}.",
            format_list(incomplete_labels)
        ));
    }
    table
}

/// Returns `requested_label` if `slice` contains it, or else the reference technique, or else the best technique.
fn select_baseline<'a>(slice: &Slice<'a>, ranking: &[RankingEntry<'a>], requested_label: Option<&'a str>) -> &'a str {
    let best_entry = ranking.iter().find(|ranking_entry| ranking_entry.rank.is_some());
    requested_label
        .filter(|label| slice.techniques.contains(label))
        .or(slice.index.reference_technique())
        .or(best_entry.map(|ranking_entry| ranking_entry.technique))
        .unwrap_or_default()
}

/// Builds each technique's mean and rank in each case. The rows are sorted by the ranking over all cases.
pub fn build_per_case_table(slice: &Slice) -> Table {
    let mut table = Table::new(["Technique"]);
    let mut case_rankings = Vec::new();
    for (case, groups) in slice.partition_by_case() {
        table.add_columns(case, ["mean", "rank"]);
        let group_count = groups.len();
        let case_slice = slice.with_groups(groups);
        let mut ranking = case_slice.rank_techniques();
        ranking.retain(|ranking_entry| ranking_entry.group_count == group_count);
        case_rankings.push((ranking, find_best_by_pooled_mean(&case_slice, PER_CASE_DECIMALS)));
    }

    for RankingEntry { technique, .. } in slice.rank_techniques() {
        let mut entries = Vec::new();
        for (ranking, best_labels) in &case_rankings {
            let ranking_entry = ranking
                .iter()
                .find(|ranking_entry| ranking_entry.technique == technique);
            let mean = ranking_entry.map(|ranking_entry| ranking_entry.mean.value);
            let rank = ranking_entry.and_then(|ranking_entry| ranking_entry.rank);
            let emphasis = best_labels.contains(&technique).then_some(Emphasis::Best);
            for entry in [Entry::from_number(mean, PER_CASE_DECIMALS), Entry::from_count(rank)] {
                entries.push(Entry { emphasis, ..entry });
            }
        }
        table.add_row(
            [technique],
            entries,
            slice.index.collect_warnings(&slice.groups, &[technique]),
        );
    }

    table.add_note(format!(
        "Mean {}. A technique has a mean only in the cases where it ran in every group.",
        slice.metric.title
    ));
    table.notes.extend(slice.describe_subject_selection());
    table
}
