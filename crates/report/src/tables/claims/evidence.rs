//! The evidence for a finding: both means of each comparison, with their difference.

use priolab_analysis::findings::{Finding, MeanPair};
use priolab_results::collect_distinct;

use crate::tables::differences::{ESTIMATE_COLUMNS, build_difference_entries};
use crate::tables::{Entry, Table};

/// Returns the table name for `finding_index`. No file stem has an underscore, so the name is unique.
pub fn format_name(finding_index: usize) -> String {
    format!("finding_{}", finding_index + 1)
}

pub fn build_table(finding: &Finding, finding_index: usize) -> Table {
    let slice = &finding.slice;
    let decimals = slice.metric.digits;
    let label_pairs = collect_distinct(finding.pairs.iter().map(|pair| pair.labels));

    let mut key_columns = vec!["Subject"];
    key_columns.extend(slice.condition_column_names());
    // If all rows have the same pair of labels, the labels are the column names. Otherwise they form a key column.
    let (mean_columns, has_pair_key) = match label_pairs[..] {
        [labels] => (labels, false),
        _ => (["first", "second"], true),
    };
    if has_pair_key {
        key_columns.push("Pair");
    }
    let mut table = Table::new(key_columns);
    table.add_columns("Mean", mean_columns);
    table.add_columns("Difference", ESTIMATE_COLUMNS);

    for pair in &finding.pairs {
        let MeanPair { group, labels, .. } = *pair;
        let mut keys = slice.format_group_key(group);
        if has_pair_key {
            keys.push(labels.join(" against "));
        }
        let mut entries = Vec::new();
        for (mean, summary_row) in pair.means.into_iter().zip(pair.summary_rows) {
            entries.push(Entry {
                summary_row: Some(summary_row),
                ..Entry::from_number(mean, decimals)
            });
        }
        entries.extend(build_difference_entries(Some(pair.difference), decimals));
        table.add_row(keys, entries, slice.index.collect_warnings(&[group], &labels));
    }

    table.add_note(format!("Mean {}. {}", slice.metric.title, slice.describe_scope()));
    table.finish(format_name(finding_index), finding.text)
}
