//! The mean rank of each technique across subjects, from the Friedman test.

use priolab_analysis::comparisons::MeanRanks;
use priolab_analysis::summary::Slice;

use super::{Entry, Table};

pub fn build_table(slice: &Slice, ranks: &MeanRanks) -> Table {
    let mut table = Table::new(["Technique"]);
    table.add_columns("", ["Mean rank"]);
    for &(technique, mean_rank) in &ranks.mean_ranks {
        let warnings = slice.index.collect_warnings(&slice.groups, &[technique]);
        table.add_row([technique], [Entry::from_number(mean_rank, 2)], warnings);
    }

    table.add_note(ranks.format_caption(slice));
    table.notes.extend(ranks.describe_omissions(slice));
    let (name, title) = MeanRanks::format_name_and_title(slice);
    table.finish(name, title)
}
