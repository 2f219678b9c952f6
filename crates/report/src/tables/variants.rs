//! A published table next to the measured means of several variants: by subject, and averaged over the subjects.

use priolab_analysis::replication::{Deviation, average_published_means};
use priolab_analysis::spec::{Unit, Variant, VariantColumn};
use priolab_analysis::summary::{Slice, has_generated_suites};
use priolab_analysis::text::{format_count, format_list};
use priolab_results::collect_distinct;

use super::{Entry, GENERATED_MARK, Table};

const PUBLISHED_HEADING: &str = "published";

/// The number of decimals of a mean. With more than 1, three adjacent tables exceed the terminal width.
const DECIMALS: usize = 1;

/// A variant with its heading.
struct VariantSource<'a> {
    heading: String,
    variant: &'a Variant,
}

/// Builds one row per subject and published label. The columns are the conditions, for the paper and each variant.
pub fn build_table(slice: &Slice, columns: &[VariantColumn]) -> Table {
    let results = slice.index;
    let sources = collect_sources(slice, columns);
    let conditions = slice.list_conditions();
    let all_techniques_slice = Slice::from_all_cells(results, slice.metric);

    let mut table = Table::new(["Subject", "Label"]);
    table.add_columns(
        PUBLISHED_HEADING,
        conditions.iter().map(|values| format_condition(values)),
    );
    for source in &sources {
        table.add_columns(
            &source.heading,
            conditions.iter().map(|values| format_condition(values)),
        );
    }

    let mut has_generated_mark = false;
    for (subject, groups) in slice.partition_by(|group| group.subject) {
        let column_groups: Vec<_> = conditions
            .iter()
            .map(|condition| {
                groups
                    .iter()
                    .find(|&&group| slice.format_condition(group) == *condition)
            })
            .collect();
        let is_generated = groups.iter().any(|&group| has_generated_suites(results, group));
        has_generated_mark |= is_generated;
        let subject_key = format!("{subject}{}", if is_generated { GENERATED_MARK } else { "" });

        for &published_label in &slice.techniques {
            let published_means: Vec<Option<f64>> = column_groups
                .iter()
                .map(|&group| slice.find_published_mean(*group?, published_label))
                .collect();
            let mut entries: Vec<Entry> = published_means
                .iter()
                .map(|&mean| Entry::from_number(mean, DECIMALS))
                .collect();

            let labels: Vec<&str> = sources
                .iter()
                .map(|source| source.variant.resolve_label(published_label))
                .collect();
            for label in &labels {
                for (&group, &published_mean) in column_groups.iter().zip(&published_means) {
                    let cell = group.and_then(|&group| all_techniques_slice.get_cell(group, label));
                    entries.push(build_mean_entry(cell.map(|cell| cell.mean), published_mean));
                }
            }
            let warnings = results.collect_warnings(&groups, &labels);
            table.add_row([&subject_key, published_label], entries, warnings);
        }
    }

    table.add_note(format!("Mean {}. {}", slice.metric.title, slice.describe_scope()));
    if has_generated_mark {
        table.add_note(format!("{GENERATED_MARK} marks generated suites."));
    }
    table
}

/// Builds the means over the subjects, with one row per published label and source, and each row's mean error.
pub fn build_summary_table(slice: &Slice, columns: &[VariantColumn]) -> Table {
    let results = slice.index;
    let sources = collect_sources(slice, columns);
    let slice = &select_published_groups(slice);
    let mut all_techniques_slice = Slice::from_all_cells(results, slice.metric).with_groups(slice.groups.clone());
    all_techniques_slice.unit = Unit::Subject;

    let conditions = slice.list_conditions();
    let column_slices: Vec<Slice> = conditions
        .iter()
        .map(|condition| all_techniques_slice.filter_groups(|group| slice.format_condition(group) == *condition))
        .collect();
    let mut table = Table::new(["Label", "Source"]);
    table.add_columns("", conditions.iter().map(|values| format_condition(values)));
    table.add_columns("", ["Mean error"]);

    for &published_label in &slice.techniques {
        let published_means: Vec<Option<f64>> = column_slices
            .iter()
            .map(|column| average_published_means(column, published_label))
            .collect();
        if published_means.iter().any(Option::is_some) {
            let entries = published_means.iter().map(|&mean| Entry::from_number(mean, DECIMALS));
            let keys = [published_label, PUBLISHED_HEADING];
            table.add_row(keys, entries.chain([Entry::blank()]), Default::default());
        }

        for VariantSource { heading, variant } in &sources {
            let label = variant.resolve_label(published_label);
            let mut entries = Vec::new();
            for (column, &published_mean) in column_slices.iter().zip(&published_means) {
                entries.push(build_mean_entry(column.compute_pooled_mean(label), published_mean));
            }
            let deviation =
                Deviation::from_pairs(&all_techniques_slice.pair_with_published_label(label, published_label));
            entries.push(Entry::from_number(deviation.map(|deviation| deviation.error), DECIMALS));
            if entries.iter().any(Entry::has_value) {
                let warnings = results.collect_warnings(&slice.groups, &[label]);
                table.add_row([published_label, heading], entries, warnings);
            }
        }
    }

    let subjects = collect_distinct(slice.groups.iter().map(|group| group.subject));
    table.add_note(format!(
        "Mean {} over {}: {}. {}",
        slice.metric.title,
        format_count(subjects.len(), "subject"),
        format_list(subjects),
        slice.describe_scope()
    ));
    if table.rows.iter().any(|row| row.entries[1].text == PUBLISHED_HEADING) {
        table.add_note("The error is the mean absolute difference from each subject's published means.");
    }
    table
}

fn collect_sources<'a>(slice: &Slice<'a>, columns: &[VariantColumn]) -> Vec<VariantSource<'a>> {
    let results = slice.index;
    let mut sources = Vec::new();
    for column in columns {
        let variant = results.report_spec.find_variant(Some(&column.name));
        let heading = results.format_variant_name(variant, column.heading.as_ref().unwrap_or(&column.name));
        sources.push(VariantSource { heading, variant });
    }
    sources
}

/// Keeps the groups that have a published mean, if there are any, so that all rows average the same subjects.
fn select_published_groups<'a>(slice: &Slice<'a>) -> Slice<'a> {
    let published_slice = slice.filter_groups(|group| {
        let mut labels = slice.techniques.iter();
        labels.any(|label| slice.find_published_mean(group, label).is_some())
    });
    if published_slice.groups.is_empty() {
        slice.clone()
    } else {
        published_slice
    }
}

fn format_condition(values: &[String]) -> String {
    if values.is_empty() {
        "mean".to_owned()
    } else {
        values.join(" ")
    }
}

/// Shows `mean`, shaded by its difference from `published_mean`.
fn build_mean_entry(mean: Option<f64>, published_mean: Option<f64>) -> Entry {
    Entry {
        published_difference: mean.zip(published_mean).map(|(mean, published)| mean - published),
        ..Entry::from_number(mean, DECIMALS)
    }
}
