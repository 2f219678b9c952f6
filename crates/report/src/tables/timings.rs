//! The mean execution time per session of each technique, by subject.

use priolab_analysis::summary::Slice;
use priolab_results::TimingRow;

use super::{Entry, Table};

const SIGNIFICANT_DIGITS: f64 = 3.0;
const MAX_DECIMALS: f64 = 4.0;

pub fn build_table(slice: &Slice) -> Table {
    let mut table = Table::new(["Subject"]);
    table.add_columns("", &slice.techniques);

    for (subject, groups) in slice.partition_by(|group| group.subject) {
        let entries = slice.techniques.iter().map(|technique| {
            let is_selected = |row: &&TimingRow| {
                row.subject == subject
                    && row.technique == *technique
                    && groups.iter().any(|group| group.suites == row.suites)
            };
            build_entry(slice.index.results.timings.iter().filter(is_selected))
        });
        table.add_row(
            [subject],
            entries,
            slice.index.collect_warnings(&groups, &slice.techniques),
        );
    }

    table.add_note(
        "Mean milliseconds per session for training, learning and ordering, by the wall clock. A tuned technique has \
         the time of its chosen parameters, without the search.",
    );
    table
}

fn build_entry<'a>(rows: impl Iterator<Item = &'a TimingRow>) -> Entry {
    let mut total_seconds = 0.0;
    let mut session_count = 0;
    for row in rows {
        total_seconds += row.training_seconds + row.ordering_seconds;
        session_count += row.sessions;
    }
    if session_count == 0 {
        return Entry::default();
    }
    let milliseconds = 1000.0 * total_seconds / session_count as f64;
    let decimals = (SIGNIFICANT_DIGITS - 1.0 - milliseconds.log10().floor()).clamp(0.0, MAX_DECIMALS);
    Entry::from_number(milliseconds, decimals as usize)
}
