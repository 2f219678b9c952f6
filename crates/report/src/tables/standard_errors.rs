//! Measured standard errors relative to those that the published z values imply, by subject and over all subjects.

use priolab_analysis::replication::StandardErrorAgreement;
use priolab_analysis::spec::Contrast;
use priolab_analysis::summary::Slice;

use super::{Entry, Table};

pub fn build_table(slice: &Slice, contrasts: &[Contrast]) -> Table {
    let pairs = slice.select_pairs(contrasts);
    let mut rows = slice.partition_by(|group| group.subject);
    if rows.len() > 1 {
        rows.push(("All subjects", slice.groups.clone()));
    }

    let mut table = Table::new(["Subject", "Contrast"]);
    table.add_columns("", ["z values"]);
    table.add_columns("Our standard error", ["ratio", "deviation (%)"]);
    for (subject, groups) in rows {
        let subset = slice.with_groups(groups);
        for &(technique, baseline) in &pairs {
            let Some(agreement) = StandardErrorAgreement::compute(&subset, technique, baseline) else {
                continue;
            };
            let entries = [
                Entry::from_count(agreement.value_count),
                Entry::from_number(agreement.median_ratio, 2),
                Entry::from_number(100.0 * agreement.median_deviation, 0),
            ];
            let keys = [subject.to_owned(), format!("{technique} against {baseline}")];
            table.add_row(
                keys,
                entries,
                slice.index.collect_warnings(&subset.groups, &[technique, baseline]),
            );
        }
    }

    table.add_note(format!(
        "A published difference of means divided by its z is a standard error. The ratio is ours on all scores of {} \
         divided by that one, and the deviation is its distance from 1. Both are medians over the z values, without \
         those that rounding makes imprecise or whose sign contradicts the means. {}",
        slice.metric.title,
        slice.describe_scope()
    ));
    table
}
