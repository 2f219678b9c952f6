//! Medians, interquartile ranges and Scott-Knott ranks by subject, next to the published values.

use priolab_analysis::summary::{Group, Slice, find_best_by_rank};

use super::{COMPARISON_COLUMNS, Emphasis, Entry, OURS_COLUMN, PAPER_COLUMN, Table, build_key_columns, build_row_keys};

pub fn build_table(slice: &Slice) -> Table {
    let mut table = Table::new(build_key_columns(slice, "Technique"));
    table.add_sample_size_columns("", ["n"]);
    table.add_columns("Median", COMPARISON_COLUMNS);
    table.add_columns("IQR", [OURS_COLUMN, PAPER_COLUMN]);
    table.add_columns("Rank", [OURS_COLUMN, PAPER_COLUMN]);

    for &group in &slice.groups {
        let best_labels = find_best_by_rank(slice, group);
        for &technique in &slice.techniques {
            if let Some(entries) = build_entries(slice, group, technique, best_labels.contains(&technique)) {
                let warnings = slice.index.collect_warnings(&[group], &[technique]);
                table.add_row(build_row_keys(slice, group, technique), entries, warnings);
            }
        }
    }

    table.add_note(format!(
        "{}, with Scott-Knott ranks among all the techniques, 1 being best.",
        slice.metric.title
    ));
    if table.has_published_values() {
        table.add_note("The paper's ranks are renumbered accordingly, without the techniques that are not run here.");
    }
    table.add_note(slice.describe_scope());
    table
}

/// Returns `None` if `technique` has no scores in `group`.
fn build_entries(slice: &Slice, group: Group, technique: &str, is_best: bool) -> Option<[Entry; 8]> {
    let summary = slice.get_cell(group, technique)?;
    let published = slice.find_published_median(group, technique);
    let published_median = published.as_ref().map(|published| published.median);
    let decimals = slice.index.report_spec.digits.unwrap_or(1);
    let rank = slice.get_scott_knott_rank(group, technique);

    Some([
        Entry::from_count(summary.n as usize),
        Entry {
            summary_row: slice.index.get_row_index(group, &slice.metric.name, technique),
            ..Entry::from_number(summary.median, decimals)
        },
        Entry::from_published(published_median),
        Entry::from_difference(Some(summary.median), published_median, decimals),
        Entry::from_number(summary.q3 - summary.q1, decimals),
        Entry::from_published(published.as_ref().map(|published| published.interquartile_range)),
        Entry {
            emphasis: is_best.then_some(Emphasis::Best),
            ..Entry::from_count(rank)
        },
        Entry::from_count(published.map(|published| published.rank)),
    ])
}
