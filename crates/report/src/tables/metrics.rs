//! Several metrics side by side, with one row per group and technique.

use priolab_analysis::summary::Slice;
use priolab_analysis::text::format_fixed;
use priolab_results::collect_distinct;

use super::{Entry, Table, build_key_columns, build_row_keys};

/// `slices` has one slice per metric.
pub fn build_table(slices: &[Slice]) -> Table {
    let first_slice = &slices[0];
    let groups = collect_distinct(slices.iter().flat_map(|slice| &slice.groups).copied());
    let techniques = collect_distinct(slices.iter().flat_map(|slice| &slice.techniques).copied());
    let decimals_by_metric: Vec<usize> = slices.iter().map(select_decimals).collect();

    // A single subject is named in a note instead of a column, so that more metrics fit the terminal.
    let subjects = collect_distinct(groups.iter().map(|group| group.subject));
    let has_single_subject = subjects.len() == 1;
    let first_key_index = usize::from(has_single_subject);

    let mut table = Table::new(&build_key_columns(first_slice, "Technique")[first_key_index..]);
    for slice in slices {
        table.add_columns(&slice.metric.name, ["mean", "95% CI"]);
    }

    for &group in &groups {
        for &technique in &techniques {
            if slices.iter().all(|slice| slice.get_cell(group, technique).is_none()) {
                continue;
            }
            let mut entries = Vec::new();
            for (slice, &decimals) in slices.iter().zip(&decimals_by_metric) {
                let mean = slice.get_mean_estimate(group, technique);
                entries.push(Entry::from_number(mean.map(|mean| mean.value), decimals));
                let interval = mean.and_then(|mean| mean.interval());
                let bounds = interval.map(|bounds| <[f64; 2]>::from(bounds).map(|bound| format_fixed(bound, decimals)));
                entries.push(Entry::from_text(
                    bounds.map(|bounds| bounds.join(" to ")).unwrap_or_default(),
                ));
            }
            let keys = build_row_keys(first_slice, group, technique);
            table.add_row(
                &keys[first_key_index..],
                entries,
                first_slice.index.collect_warnings(&[group], &[technique]),
            );
        }
    }

    if has_single_subject {
        table.add_note(format!("Subject: {}.", subjects[0]));
    }
    let metric_titles: Vec<&str> = slices.iter().map(|slice| slice.metric.title.as_str()).collect();
    table.add_note(format!("The columns: {}.", metric_titles.join("; ")));
    table.add_note(first_slice.describe_scope());
    table
}

/// Returns the number of decimals at which the largest mean has 3 significant digits, up to the metric's default.
fn select_decimals(slice: &Slice) -> usize {
    let mut largest_mean: f64 = 0.0;
    for &group in &slice.groups {
        for summary in slice.techniques.iter().filter_map(|label| slice.get_cell(group, label)) {
            largest_mean = largest_mean.max(summary.mean.abs());
        }
    }
    (1..slice.metric.digits)
        .find(|&decimals| largest_mean * 10_f64.powi(decimals as i32) >= 100.0)
        .unwrap_or(slice.metric.digits)
}
