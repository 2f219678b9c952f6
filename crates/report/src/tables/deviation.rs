//! The deviation of each technique from the published values, on all inputs and on real inputs only.

use priolab_analysis::replication::{Deviation, TechniqueDeviation, describe_published_cells};
use priolab_analysis::summary::{Group, ResultsIndex, has_real_inputs};

use super::{Entry, Table};

const DEVIATION_COLUMNS: [&str; 4] = ["cells", "error", "bias", "largest"];

pub fn build_table(results: &ResultsIndex, deviations: &[TechniqueDeviation]) -> Table {
    let mut table = Table::new(["Technique"]);
    table.add_text_column("Compared with");
    table.add_columns("All inputs", DEVIATION_COLUMNS);
    table.add_columns("Real inputs alone", DEVIATION_COLUMNS);

    // Unless some technique has both real and synthetic inputs, the columns for real inputs stay empty and are dropped.
    let has_mixed_inputs = deviations.iter().any(|deviation| deviation.real_inputs.is_some());
    for deviation in deviations {
        let technique = deviation.technique;
        let groups: Vec<Group> = deviation.pairs.iter().map(|pair| pair.group).collect();
        let mut real_input_deviation = deviation.real_inputs.as_ref();
        if real_input_deviation.is_none()
            && has_mixed_inputs
            && groups.iter().all(|&group| has_real_inputs(results, group))
        {
            real_input_deviation = Some(&deviation.all);
        }

        let mut entries = vec![Entry::from_text(results.report_spec.find_published_label(technique))];
        entries.extend(build_entries(&deviation.all));
        entries.extend(real_input_deviation.map(build_entries).unwrap_or_default());
        table.add_row([technique], entries, results.collect_warnings(&groups, &[technique]));
    }

    let statistic = results.compared_statistic();
    table.add_note(format!(
        "The error is the mean absolute difference from the published {statistic}s, in points; the bias is the mean of \
         our value minus the published one."
    ));
    let pairs = deviations.iter().flat_map(|deviation| &deviation.pairs);
    table.add_note(format!("The cells are those of {}.", describe_published_cells(pairs)));
    if has_mixed_inputs {
        table.add_note("Real inputs are those with nothing generated or substituted.");
    }
    table.finish(
        "closeness",
        format!("Deviation of each technique from the published {statistic}s"),
    )
}

fn build_entries(deviation: &Deviation) -> [Entry; 4] {
    [
        Entry::from_count(deviation.cell_count),
        Entry::from_error(Some(deviation.error), 1),
        Entry::from_signed(deviation.bias, 1),
        Entry::from_number(deviation.max_error, 1),
    ]
}
