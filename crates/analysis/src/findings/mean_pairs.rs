//! The pairs of means that a claim or a finding compares, and their pooled difference.

use priolab_results::{MetricRecord, group_by_key};
use priolab_stats::Estimate;

use crate::spec::{Claim, Contrast, Exception, Selection, Variant};
use crate::summary::{Group, ResultsIndex, Slice, pool_groups};

/// The means of a technique and of one baseline in one group.
#[derive(Clone, Copy)]
pub struct MeanPair<'a> {
    /// The group of both cells.
    pub group: Group<'a>,
    /// The labels of the technique and of the baseline.
    pub labels: [&'a str; 2],
    /// The means of the technique and of the baseline.
    pub means: [f64; 2],
    /// The indices of both cells' rows in the summary.
    pub summary_rows: [usize; 2],
    /// The technique minus the baseline, with an interval if the run has their paired comparison.
    pub difference: Estimate,
}

impl<'a> MeanPair<'a> {
    pub(super) fn find(slice: &Slice<'a>, group: Group<'a>, technique: &str, baseline: &str) -> Option<Self> {
        let get_row_index = |label| slice.index.get_row_index(group, &slice.metric.name, label);
        let summary_rows = [get_row_index(technique)?, get_row_index(baseline)?];
        let cells = summary_rows.map(|row| &slice.index.results.summary[row]);
        Some(Self {
            group,
            labels: cells.map(|cell| cell.technique.as_str()),
            means: cells.map(|cell| cell.mean),
            summary_rows,
            difference: slice.get_difference(group, technique, baseline)?,
        })
    }

    /// Whether `other` is the same comparison, which another experiment ran with the same seed.
    pub(super) fn is_repeat_of(&self, other: &MeanPair) -> bool {
        self.group == other.group && self.means == other.means
    }
}

/// Selects the groups of `cells` in `metric`, with all techniques, because variants map the labels.
pub(super) fn select_groups<'a>(index: &'a ResultsIndex<'a>, cells: &Selection, metric: &'a MetricRecord) -> Slice<'a> {
    let cells = Selection {
        techniques: Vec::new(),
        ..cells.clone()
    };
    Slice::new(index, &cells, metric)
}

/// Collects the pairs of `contrasts` under `variant` in each group of `slice`, except for `exceptions`.
pub(super) fn collect_pairs<'a>(
    slice: &Slice<'a>,
    contrasts: &[Contrast],
    exceptions: &[Exception],
    variant: &Variant,
) -> Vec<MeanPair<'a>> {
    let exceptions = variant.resolve_exceptions(exceptions);
    let mut pairs = Vec::new();
    for &group in &slice.groups {
        for (technique, baseline) in Contrast::pairs(contrasts) {
            let [technique, baseline] = [technique, baseline].map(|label| variant.resolve_label(label));
            let is_excluded = |label| slice.index.is_excluded(&exceptions, group, label);
            if !is_excluded(technique) && !is_excluded(baseline) {
                pairs.extend(MeanPair::find(slice, group, technique, baseline));
            }
        }
    }
    pairs
}

/// Collects the pairs that the rule of `claim` compares in `metric`, under the variant called `variant_name`.
pub fn collect_claim_pairs<'a>(
    index: &'a ResultsIndex<'a>,
    claim: &Claim,
    variant_name: &str,
    metric: &'a MetricRecord,
) -> Vec<MeanPair<'a>> {
    let slice = select_groups(index, &claim.cells, metric);
    let variant = index.report_spec.find_variant(Some(variant_name));
    collect_pairs(&slice, claim.rule.contrasts(), &claim.except, variant)
}

/// Returns the mean difference on each subject.
pub(super) fn compute_subject_differences(pairs: &[MeanPair]) -> Vec<f64> {
    let differences = pairs
        .iter()
        .map(|pair| (pair.group.subject, pair.means[0] - pair.means[1]));
    group_by_key(differences)
        .iter()
        .map(|(_, values)| values.iter().sum::<f64>() / values.len() as f64)
        .collect()
}

/// Returns the mean difference, with the subject as the sampling unit.
///
/// A single subject has no such interval, so the intervals of its groups are pooled instead.
pub(super) fn compute_effect(pairs: &[MeanPair]) -> Option<Estimate> {
    let subject_differences = compute_subject_differences(pairs);
    if subject_differences.len() > 1 {
        Estimate::from_independent_values(&subject_differences)
    } else {
        pool_groups(pairs.iter().map(|pair| (pair.group.subject, pair.difference)))
    }
}
