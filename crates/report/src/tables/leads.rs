//! One technique compared with its best baseline, on each subject in each case.

use priolab_analysis::summary::Slice;

use super::differences::{ESTIMATE_COLUMNS, build_difference_entries};
use super::{Entry, Table};

pub fn build_table(slice: &Slice, technique: &str) -> Table {
    let mut table = Table::new(["Case", "Subject"]);
    table.add_columns(technique, ["mean", "rank"]);
    table.add_text_column("Best baseline");
    table.add_columns("Difference", ESTIMATE_COLUMNS);

    let decimals = slice.metric.digits;
    for (case, subject_slice, lead) in slice.compute_leads_by_case(technique) {
        let mut entries = vec![
            Entry::from_number(lead.mean, decimals),
            Entry::from_count(lead.rank),
            Entry::from_text(lead.baseline),
        ];
        entries.extend(build_difference_entries(Some(lead.gain), decimals));
        let warnings = slice
            .index
            .collect_warnings(&subject_slice.groups, &[technique, lead.baseline]);
        table.add_row([case, subject_slice.groups[0].subject], entries, warnings);
    }

    table.add_note(format!(
        "Mean {}. The best baseline is selected on each row's own scores, which favours the baseline. {}",
        slice.metric.title,
        slice.describe_scope()
    ));
    table
}
