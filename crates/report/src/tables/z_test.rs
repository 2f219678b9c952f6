//! Two-sample z statistics with their confidence levels. For each subject, the measured rows precede the published row.

use priolab_analysis::spec::Contrast;
use priolab_analysis::summary::{Group, Slice, has_generated_suites};
use priolab_analysis::text::format_fixed;
use priolab_results::{Comparison, Test};

use super::{DIFFERENCE_COLUMN, Entry, PAPER_COLUMN, Table};

/// The values of the `Source` column, one per row of a subject.
const SOURCE_LABELS: [&str; 4] = ["ours, suite means", "ours, all scores", PAPER_COLUMN, DIFFERENCE_COLUMN];

/// A pair of techniques under one condition, displayed as a `z` column and a `%conf` column.
struct TestColumn<'a> {
    technique: &'a str,
    baseline: &'a str,
    /// The suites name and the budget, omitting those that are constant in the slice.
    condition: &'a [String],
}

pub fn build_table(slice: &Slice, contrasts: &[Contrast]) -> Table {
    let pairs = slice.select_pairs(contrasts);
    let conditions = slice.list_conditions();
    let labels: Vec<&str> = pairs
        .iter()
        .flat_map(|&(technique, baseline)| [technique, baseline])
        .collect();

    let mut table = Table::new(["Subject", "Source"]);
    let mut columns = Vec::new();
    for &(technique, baseline) in &pairs {
        for condition in &conditions {
            let mut spanner_parts = condition.clone();
            if pairs.len() > 1 || condition.is_empty() {
                spanner_parts.insert(0, format!("{technique} against {baseline}"));
            }
            table.add_columns(&spanner_parts.join(", "), ["z", "%conf"]);
            columns.push(TestColumn {
                technique,
                baseline,
                condition,
            });
        }
    }

    for (subject, groups) in slice.partition_by(|group| group.subject) {
        let mut rows: [Vec<Entry>; SOURCE_LABELS.len()] = Default::default();
        for column in &columns {
            let group = groups
                .iter()
                .find(|&&group| slice.format_condition(group) == column.condition);
            let entries_by_source = group
                .map(|&group| build_source_entries(slice, group, column))
                .unwrap_or_default();
            for (row, entries) in rows.iter_mut().zip(entries_by_source) {
                row.extend(entries);
            }
        }
        // A difference has no confidence level.
        let [.., difference_row] = &mut rows;
        for confidence in difference_row.iter_mut().skip(1).step_by(2) {
            *confidence = Entry::blank();
        }

        for (source, row) in SOURCE_LABELS.into_iter().zip(rows) {
            if row.iter().any(Entry::has_value) {
                table.add_row([subject, source], row, slice.index.collect_warnings(&groups, &labels));
            }
        }
    }

    table.add_note(format!(
        "Two-sample z-test on {}, with two-sided confidence. {}",
        slice.metric.title,
        slice.describe_scope()
    ));
    table.add_note(super::INDEPENDENCE_NOTE);
    if table.rows.iter().any(|row| row.entries[1].text == DIFFERENCE_COLUMN) {
        table.add_note("diff is our z on suite means minus the published one.");
    }
    table
}

/// Returns the `z` and `%conf` entries for each of `SOURCE_LABELS`.
fn build_source_entries(slice: &Slice, group: Group, column: &TestColumn) -> [[Entry; 2]; SOURCE_LABELS.len()] {
    let results = slice.index;
    let metric = &slice.metric.name;
    let suite_means_test = results.get_comparison(group, metric, Test::Z, column.technique, column.baseline);
    let all_scores_test = results.get_comparison(group, metric, Test::ZScores, column.technique, column.baseline);
    let (published_z, published_confidence) = results
        .find_published_z(group, metric, column.technique, column.baseline)
        .unzip();
    let measured_z = suite_means_test.as_ref().and_then(|test| test.statistic);
    let is_generated = has_generated_suites(results, group);

    [
        build_test_entries(suite_means_test, is_generated),
        build_test_entries(all_scores_test, is_generated),
        [
            Entry::from_number(published_z, 2),
            Entry::from_text(published_confidence.unwrap_or_default()),
        ],
        [
            Entry::from_unshaded_difference(measured_z, published_z, 2),
            Entry::default(),
        ],
    ]
}

fn build_test_entries(test: Option<Comparison>, has_generated_suites: bool) -> [Entry; 2] {
    let Some(test) = test else {
        return Default::default();
    };
    let statistic = Entry {
        has_generated_suites,
        ..Entry::from_number(test.statistic, 2)
    };
    [
        statistic,
        Entry::from_text(test.p.map(format_confidence).unwrap_or_default()),
    ]
}

/// Formats `1 - p_value` as a percentage, rounded down so that it never overstates the confidence.
fn format_confidence(p_value: f64) -> String {
    if p_value < 0.001 {
        ">99.9%".to_owned()
    } else {
        format!("{}%", format_fixed((1000.0 * (1.0 - p_value)).floor() / 10.0, 1))
    }
}
