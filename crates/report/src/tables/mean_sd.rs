//! Mean ± standard deviation, with one row per group and one column per technique.

use priolab_analysis::summary::{Group, Slice, find_best_by_mean};
use priolab_analysis::text::format_fixed;
use priolab_results::Test;
use priolab_stats::ALPHA;

use super::{Emphasis, Entry, HIGHER_MARK, LOWER_MARK, Table};

pub fn build_table(slice: &Slice, versus: Option<&str>) -> Table {
    let mut table = Table::new(["Subject"].into_iter().chain(slice.condition_column_names()));
    table.add_columns("", &slice.techniques);

    for &group in &slice.groups {
        let best_labels = find_best_by_mean(slice, group);
        let entries = slice.techniques.iter().map(|&technique| Entry {
            emphasis: best_labels.contains(&technique).then_some(Emphasis::Best),
            summary_row: slice.index.get_row_index(group, &slice.metric.name, technique),
            ..Entry::from_text(format_cell(slice, group, technique, versus).unwrap_or_default())
        });
        let warnings = slice.index.collect_warnings(&[group], &slice.techniques);
        table.add_row(slice.format_group_key(group), entries, warnings);
    }

    table.add_note(format!(
        "Mean ± SD of {}. {}",
        slice.metric.title,
        slice.describe_scope()
    ));
    if let Some(versus) = versus {
        table.add_note(format!(
            "An arrow marks a mean that is higher or lower than that of {versus} by the paired t test, with \
             p < {ALPHA} after Holm's correction."
        ));
    }
    table
}

/// Returns `None` if `technique` has no scores in `group`.
fn format_cell(slice: &Slice, group: Group, technique: &str, baseline: Option<&str>) -> Option<String> {
    let cell = slice.get_cell(group, technique)?;
    let [mean, deviation] = [cell.mean, cell.sd].map(|value| format_fixed(value, slice.metric.digits));
    let mark = baseline.and_then(|baseline| find_significance_mark(slice, group, technique, baseline));
    Some(format!("{mean} ± {deviation}{}", mark.unwrap_or_default()))
}

fn find_significance_mark(slice: &Slice, group: Group, technique: &str, baseline: &str) -> Option<&'static str> {
    let comparison = slice
        .index
        .get_comparison(group, &slice.metric.name, Test::Paired, technique, baseline)?;
    let difference = comparison.estimate?;
    let is_significant = comparison.p_holm? < ALPHA && difference != 0.0;
    is_significant.then_some(if difference > 0.0 { HIGHER_MARK } else { LOWER_MARK })
}
