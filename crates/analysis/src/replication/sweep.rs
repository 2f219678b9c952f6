//! Analysis of a sweep: the variants ranked by error, and the parameters ranked by explained variance.

use priolab_results::{ScreeningRow, group_by_key};
use priolab_stats::BoxPlot;

use crate::replication::PublishedPair;
use crate::summary::ResultsIndex;
use crate::summary::Slice;
use crate::text::{format_count, format_fixed};

/// One parameter of a sweep, with the errors of the variants for each of its values.
pub struct SweepParameter<'a> {
    /// The parameter's name, prefixed with the published label if the sweep has several.
    pub name: String,
    /// The fraction of the variance in error that this parameter explains.
    pub variance_share: f64,
    /// Each value, with its number of variants and the distribution of their errors. The best variant's comes first.
    pub values: Vec<(&'a str, usize, BoxPlot)>,
}

/// Groups the variants by the published label that they are compared with, best first.
pub fn rank_variants<'a>(index: &ResultsIndex<'a>) -> Vec<(&'a str, Vec<&'a ScreeningRow>)> {
    let variants = index
        .results
        .screening
        .iter()
        .filter(|variant| variant.error.is_finite());
    let mut variants_by_label =
        group_by_key(variants.map(|variant| (index.report_spec.find_published_label(&variant.technique), variant)));
    for (_, variants) in &mut variants_by_label {
        variants.sort_by(|a, b| a.loss().total_cmp(&b.loss()));
    }
    variants_by_label
}

/// Returns the parameters with several values for each published label, most influential first.
pub fn rank_parameters<'a>(index: &ResultsIndex<'a>) -> Vec<SweepParameter<'a>> {
    let variants_by_label = rank_variants(index);
    let mut parameters = Vec::new();
    for (label, variants) in &variants_by_label {
        let prefix = if variants_by_label.len() > 1 {
            format!("{label}: ")
        } else {
            String::new()
        };
        parameters.extend(decompose_variance(index, variants, &prefix));
    }
    parameters
}

/// Computes the fraction of the error variance (eta squared) per parameter. `prefix` is prepended to each name.
fn decompose_variance<'a>(
    index: &ResultsIndex,
    variants: &[&'a ScreeningRow],
    prefix: &str,
) -> Vec<SweepParameter<'a>> {
    let errors: Vec<f64> = variants.iter().map(|variant| variant.error).collect();
    let grand_mean = compute_mean(&errors);
    let total_squares: f64 = errors.iter().map(|&error| square(error - grand_mean)).sum();
    let observations = variants
        .iter()
        .flat_map(|variant| get_parameter_values(index, variant).map(|(name, value)| (name, (value, variant.error))));

    let mut parameters = Vec::new();
    for (name, observations) in group_by_key(observations) {
        let errors_by_value = group_by_key(observations);
        let between_squares: f64 = errors_by_value
            .iter()
            .map(|(_, errors)| errors.len() as f64 * square(compute_mean(errors) - grand_mean))
            .sum();
        parameters.push(SweepParameter {
            name: format!("{prefix}{name}"),
            variance_share: if total_squares > 0.0 {
                between_squares / total_squares
            } else {
                0.0
            },
            values: errors_by_value
                .into_iter()
                .filter_map(|(value, errors)| Some((value, errors.len(), BoxPlot::from_values(errors)?)))
                .collect(),
        });
    }
    parameters.retain(|parameter| parameter.values.len() > 1);
    parameters.sort_by(|a, b| b.variance_share.total_cmp(&a.variance_share));
    parameters
}

fn compute_mean(values: &[f64]) -> f64 {
    values.iter().sum::<f64>() / values.len() as f64
}

fn square(value: f64) -> f64 {
    value * value
}

/// Describes the outcome of the sweep. Empty if the run is not a sweep.
pub fn format_summary(index: &ResultsIndex) -> Vec<String> {
    let variants_by_label = rank_variants(index);
    let Some((_, variants)) = variants_by_label.first() else {
        return Vec::new();
    };
    if variants_by_label.len() > 1 || variants[0].log_likelihood.is_some() {
        let counts: Vec<String> = variants_by_label
            .iter()
            .map(|(label, variants)| format!("{} of {label}", variants.len()))
            .collect();
        return vec![format!(
            "The sweep screened these variants, counting each metric separately: {}. The best are fitted to the tables that \
             ranked them, so only the other tables are a fair test of them.",
            counts.join(", ")
        )];
    }
    let range = format!(
        "Of {} screened, the closest is {} points from the published means, the median {} and the farthest {}. \
         The closest are fitted: they show that the numbers can be approached, not what the authors ran.",
        format_count(variants.len(), "variant"),
        format_fixed(variants[0].error, 1),
        format_fixed(variants[variants.len() / 2].error, 1),
        format_fixed(variants[variants.len() - 1].error, 1),
    );
    let most_influential = rank_parameters(index).first().map(|parameter| {
        format!(
            "The most influential parameter is \"{}\", with {}% of the variance in error.",
            parameter.name,
            format_fixed(100.0 * parameter.variance_share, 0)
        )
    });
    [range].into_iter().chain(most_influential).collect()
}

/// Pairs the means of a rerun variant, on its own metric, with the published ones.
pub fn pair_with_published<'a>(index: &'a ResultsIndex<'a>, variant: &'a ScreeningRow) -> Vec<PublishedPair<'a>> {
    let metric = index
        .manifest
        .metrics
        .iter()
        .find(|metric| variant.rerun && metric.name == variant.metric);
    metric.map_or(Vec::new(), |metric| {
        Slice::from_all_cells(index, metric).pair_with_published(&variant.technique)
    })
}

/// Iterates over the variant's parameters and their values. The metric counts as a parameter if the sweep has several.
pub fn get_parameter_values<'a>(
    index: &ResultsIndex,
    variant: &'a ScreeningRow,
) -> impl Iterator<Item = (&'a str, &'a str)> + use<'a> {
    let metric = (index.manifest.metrics.len() > 1).then_some(("metric", variant.metric.as_str()));
    variant
        .choices
        .iter()
        .map(|(name, value)| (name.as_str(), value.as_str()))
        .filter(|(_, value)| !value.is_empty())
        .chain(metric)
}
