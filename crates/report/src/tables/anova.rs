//! The F statistic, degrees of freedom and p-value of the one-way ANOVA across the techniques, for each group.

use priolab_analysis::spec::Sample;
use priolab_analysis::summary::{Slice, count_anova_degrees_of_freedom, is_in_anova};
use priolab_analysis::text::format_list;

use super::{Entry, Table};

/// `slices` has one slice per metric.
pub fn build_table(slices: &[Slice]) -> Table {
    let Some(first_slice) = slices.first() else {
        return Table::default();
    };
    let results = first_slice.index;

    let mut table = Table::new(std::iter::once("Subject").chain(first_slice.condition_column_names()));
    for slice in slices {
        table.add_columns(&slice.metric.name, ["F", "df", "p"]);
    }

    for &group in &first_slice.groups {
        let tests: Vec<_> = slices
            .iter()
            .map(|slice| results.get_anova(group, &slice.metric.name))
            .collect();
        if tests.iter().all(Option::is_none) {
            continue;
        }

        let mut entries = Vec::new();
        for (slice, test) in slices.iter().zip(tests) {
            entries.push(Entry::from_number(test.and_then(|test| test.statistic), 2));
            let degrees_of_freedom = test.and_then(|test| count_anova_degrees_of_freedom(slice, group, test));
            entries.push(
                degrees_of_freedom.map_or_else(Entry::default, |[between_df, within_df]| {
                    Entry::from_text(format!("{between_df}, {within_df}"))
                }),
            );
            entries.push(Entry::from_p_value(test.and_then(|test| test.p)));
        }
        table.add_row(
            first_slice.format_group_key(group),
            entries,
            results.collect_warnings(&[group], &first_slice.techniques),
        );
    }

    let mut excluded_labels = first_slice.techniques.clone();
    excluded_labels.retain(|label| !is_in_anova(results, label));
    let exception = if excluded_labels.is_empty() {
        String::new()
    } else {
        format!(" except {}", format_list(excluded_labels))
    };
    let observation = match results.statistics.anova_on {
        Sample::SuiteMeans => "suite mean",
        Sample::Scores => "score",
    };
    table.add_note(format!(
        "The test is across the techniques that ran in a group{exception}. As in published studies, it treats each \
         {observation} as an independent observation. df is between and within techniques. {}",
        first_slice.describe_scope()
    ));
    table.finish("anova", "One-way ANOVA in each group")
}
