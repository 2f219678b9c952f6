//! Medians, standard deviations and letter groups of the pooled scores of each case, next to the published values.

use priolab_analysis::spec::PublishedPooledValue;
use priolab_analysis::summary::{PooledCase, Slice};

use super::{COMPARISON_COLUMNS, Emphasis, Entry, OURS_COLUMN, PAPER_COLUMN, Table};

pub fn build_table(slice: &Slice) -> Table {
    let mut table = Table::new(["Case", "Technique"]);
    table.add_columns("", ["n"]);
    table.add_columns("Median", COMPARISON_COLUMNS);
    table.add_columns("SD", [OURS_COLUMN, PAPER_COLUMN]);
    table.add_columns("Group", [OURS_COLUMN, PAPER_COLUMN]);

    for case in PooledCase::list(slice) {
        for (technique, letters) in case.compute_letter_groups() {
            let Some(sample) = case.get_sample(technique) else {
                continue;
            };
            let published = case.find_published(slice.index.report_spec.find_published_label(technique));
            let published_median = published.map(|&PublishedPooledValue(median, ..)| median);
            let entries = [
                Entry::from_count(sample.n),
                Entry {
                    emphasis: letters.starts_with('a').then_some(Emphasis::Best),
                    ..Entry::from_number(sample.median, 1)
                },
                Entry::from_number(published_median, 1),
                Entry::from_difference(Some(sample.median), published_median, 1),
                Entry::from_number(sample.standard_deviation, 1),
                Entry::from_number(published.map(|&PublishedPooledValue(_, deviation, _)| deviation), 1),
                Entry::from_text(letters),
                published.map_or_else(Entry::blank, |PublishedPooledValue(.., letters)| {
                    Entry::from_text(letters)
                }),
            ];
            let warnings = slice.index.collect_warnings(&case.groups, &[technique]);
            table.add_row([case.format_name(), technique.to_owned()], entries, warnings);
        }
    }

    table.add_note(format!(
        "{}, with the scores of a case's subjects as one sample. Techniques are ordered by mean rank, and those that \
         share no letter differ at 0.05 in the Conover-Iman test after Kruskal-Wallis. That test treats every score as \
         independent, so it says nothing about other subjects or faults.",
        slice.metric.title
    ));
    table.add_note(slice.describe_scope());
    table
}
