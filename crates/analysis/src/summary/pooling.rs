//! Means and differences over several groups, with intervals that account for groups sharing suites.

use priolab_results::{Test, group_by_key};
use priolab_stats::Estimate;

use super::{Slice, get_metric_sign};
use crate::comparisons::PairOutcome;
use crate::spec::Unit;

/// The caption for a mean that is pooled with the group as the unit.
pub const GROUP_POOLING_NOTE: &str = "Groups have equal weight. The 95% CI reflects the sampling of suites, versions and \
    builds, and not of subjects; it treats the groups of one subject as fully correlated.";
pub(super) const SUBJECT_POOLING_NOTE: &str =
    "Subjects have equal weight. The 95% CI is Student's t interval over the subjects' means.";

/// Returns the mean of the groups' estimates, each given with its subject.
pub fn pool_groups<'a>(estimates: impl IntoIterator<Item = (&'a str, Estimate)>) -> Option<Estimate> {
    let estimates_by_subject: Vec<_> = group_by_key(estimates)
        .into_iter()
        .map(|(_, estimates)| estimates)
        .collect();
    Estimate::pool(&estimates_by_subject)
}

pub(super) fn compute_subject_means<'a>(estimates: impl IntoIterator<Item = (&'a str, Estimate)>) -> Vec<f64> {
    group_by_key(estimates)
        .into_iter()
        .filter_map(|(_, estimates)| Some(Estimate::pool(&[estimates])?.value))
        .collect()
}

/// The effect of one technique relative to a baseline, over the groups that have both.
pub struct Effect {
    /// The pooled difference of means.
    pub difference: Estimate,
    /// The mean of the groups' A12 values.
    pub mean_a12: Option<f64>,
    /// Win, tie and loss counts: of groups by the paired test with Holm's correction, or of subjects by their means.
    pub win_tie_loss: [usize; 3],
    /// The number of groups with too few observations for the test, which `win_tie_loss` omits.
    pub untestable_count: usize,
}

impl Effect {
    pub(super) fn over_subjects(slice: &Slice, technique: &str, versus: &str) -> Option<Self> {
        let differences = slice
            .groups
            .iter()
            .filter_map(|&group| Some((group.subject, slice.subtract_means(group, technique, versus)?)));
        let means = compute_subject_means(differences);
        Some(Self {
            difference: Estimate::from_independent_values(&means)?,
            mean_a12: None,
            untestable_count: 0,
            win_tie_loss: count_signs(means.iter().map(|mean| get_metric_sign(slice.metric) * mean)),
        })
    }

    pub(super) fn over_groups(slice: &Slice, technique: &str, versus: &str) -> Option<Self> {
        let mut differences = Vec::new();
        let mut a12_values = Vec::new();
        let mut outcomes = Vec::new();
        for &group in &slice.groups {
            if let Some(difference) = slice.get_difference(group, technique, versus) {
                differences.push((group.subject, difference));
            }
            if let Some(row) = slice
                .index
                .get_comparison(group, &slice.metric.name, Test::A12, technique, versus)
            {
                a12_values.extend(row.estimate);
            }
            if let Some(row) = slice
                .index
                .get_comparison(group, &slice.metric.name, Test::Paired, technique, versus)
            {
                outcomes.push(PairOutcome::from_row(&row, row.p_holm, slice.metric));
            }
        }
        let count_outcome = |outcome| outcomes.iter().filter(|&&actual| actual == outcome).count();
        Some(Self {
            difference: pool_groups(differences)?,
            mean_a12: (!a12_values.is_empty()).then(|| a12_values.iter().sum::<f64>() / a12_values.len() as f64),
            win_tie_loss: [PairOutcome::Win, PairOutcome::NotSignificant, PairOutcome::Loss].map(count_outcome),
            untestable_count: count_outcome(PairOutcome::TooFewObservations),
        })
    }
}

/// Counts the positive, zero and negative values.
fn count_signs(values: impl IntoIterator<Item = f64>) -> [usize; 3] {
    let mut counts = [0; 3];
    for value in values {
        let index = if value < 0.0 {
            2
        } else if value == 0.0 {
            1
        } else {
            0
        };
        counts[index] += 1;
    }
    counts
}

/// One technique in a ranking.
pub struct RankingEntry<'a> {
    /// The technique's label.
    pub technique: &'a str,
    /// 1 is best. `None` for an upper bound, or a technique that lacks some groups.
    pub rank: Option<usize>,
    /// The number of groups in which the technique has a cell.
    pub group_count: usize,
    /// The pooled mean.
    pub mean: Estimate,
}

pub(super) fn rank_techniques<'a>(slice: &Slice<'a>) -> Vec<RankingEntry<'a>> {
    let mut entries = Vec::new();
    for &technique in &slice.techniques {
        let estimates: Vec<_> = slice
            .groups
            .iter()
            .filter_map(|&group| Some((group.subject, slice.get_mean_estimate(group, technique)?)))
            .collect();
        let group_count = estimates.len();
        if let Some(mut mean) = slice.pool_estimates(estimates) {
            if let (Unit::Subject, Some(min), Some(max)) = (slice.unit, slice.metric.min, slice.metric.max) {
                mean = mean.to_bounded([min, max]);
            }
            entries.push(RankingEntry {
                technique,
                rank: None,
                group_count,
                mean,
            });
        }
    }

    let sign = get_metric_sign(slice.metric);
    entries.sort_by(|a, b| {
        let by_mean = (sign * b.mean.value).total_cmp(&(sign * a.mean.value));
        b.group_count.cmp(&a.group_count).then(by_mean)
    });

    let competitors: Vec<&mut RankingEntry> = entries
        .iter_mut()
        .filter(|entry| entry.group_count == slice.groups.len() && !slice.index.is_upper_bound(entry.technique))
        .collect();
    let signed_means: Vec<f64> = competitors.iter().map(|entry| sign * entry.mean.value).collect();
    for (entry, &mean) in competitors.into_iter().zip(&signed_means) {
        entry.rank = Some(1 + signed_means.partition_point(|&competitor_mean| competitor_mean > mean));
    }
    entries
}
