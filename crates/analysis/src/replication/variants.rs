//! Compares whole variants with the published values. Every mean error of a variant in a report is computed here.

use priolab_results::collect_distinct;

use super::{Deviation, PublishedPair, TechniqueDeviation};
use crate::spec::Variant;
use crate::summary::{ResultsIndex, Slice};
use crate::text::{format_count, format_fixed, format_list};

/// The maximum number of subjects that a description lists. Above it, the description gives only the count.
const MAX_LISTED_SUBJECTS: usize = 8;

/// Returns the pairs of the techniques in `deviations` that belong to `variant`.
pub fn collect_variant_pairs<'a>(
    index: &ResultsIndex,
    deviations: &[TechniqueDeviation<'a>],
    variant: &Variant,
) -> Vec<PublishedPair<'a>> {
    deviations
        .iter()
        .filter(|deviation| {
            let published_label = index.report_spec.find_published_label(deviation.technique);
            variant.resolve_label(published_label) == deviation.technique
        })
        .flat_map(|deviation| deviation.pairs.iter().copied())
        .collect()
}

/// Pairs each published mean in `slice` with the variant called `name` or, if there is none, with that technique.
pub fn collect_named_pairs<'a>(slice: &Slice<'a>, name: &'a str) -> Vec<PublishedPair<'a>> {
    let report_spec = slice.index.report_spec;
    let variant = report_spec.variants.iter().find(|variant| variant.name == name);

    let mut pairs = Vec::new();
    for published_label in collect_distinct(report_spec.published.mean_labels()) {
        let label = variant.map_or(name, |variant| variant.resolve_label(published_label));
        pairs.extend(slice.pair_with_published_label(label, published_label));
    }
    pairs
}

/// Names the paper's tables and the subjects that `pairs` cover, such as `Table 7 on schedule and tcas`.
pub fn describe_published_cells<'a>(pairs: impl IntoIterator<Item = &'a PublishedPair<'a>>) -> String {
    let (sources, subjects): (Vec<&str>, Vec<&str>) =
        pairs.into_iter().map(|pair| (pair.source, pair.group.subject)).unzip();
    let subjects = collect_distinct(subjects);
    let subject_text = if subjects.len() > MAX_LISTED_SUBJECTS {
        format_count(subjects.len(), "subject")
    } else {
        format_list(subjects)
    };
    format!("{} on {subject_text}", format_list(collect_distinct(sources)))
}

/// Describes the mean error of each variant in one sentence. `None` if no cell has a published value.
pub fn describe_variant_errors(index: &ResultsIndex, deviations: &[TechniqueDeviation]) -> Option<String> {
    let mut phrases = Vec::new();
    for variant in index.report_spec.variants_or_identity() {
        if let Some(deviation) = Deviation::from_pairs(&collect_variant_pairs(index, deviations, variant)) {
            let error = format_fixed(deviation.error, 1);
            phrases.push(match index.format_variant_name(variant, &variant.name).as_str() {
                "" => error,
                name => format!("{error} for \"{name}\""),
            });
        }
    }
    if phrases.is_empty() {
        return None;
    }
    Some(format!(
        "The mean error against {} is, in points, {}.",
        describe_published_cells(deviations.iter().flat_map(|deviation| &deviation.pairs)),
        format_list(phrases)
    ))
}

/// Returns the mean of the published values of `published_label` over the groups of `slice`, if each has one.
pub fn average_published_means(slice: &Slice, published_label: &str) -> Option<f64> {
    let means = slice
        .groups
        .iter()
        .map(|&group| slice.find_published_mean(group, published_label));
    Some(means.sum::<Option<f64>>()? / slice.groups.len() as f64)
}
