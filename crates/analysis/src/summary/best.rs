//! Selects the techniques that a table emphasizes as the best of a group.

use priolab_results::group_by_key;
use priolab_stats::{ALPHA, Estimate};

use super::{Group, Slice, get_metric_sign};
use crate::text::format_fixed;

/// Returns the competitor with the best mean in `group`, and the competitors that are statistically tied with it.
///
/// The result is empty if all competitors are tied, or if the group's ANOVA finds no difference.
pub fn find_best_by_mean<'a>(slice: &Slice<'a>, group: Group) -> Vec<&'a str> {
    let anova = slice.index.get_anova(group, &slice.metric.name);
    if anova.and_then(|anova| anova.p).is_some_and(|p| p >= ALPHA) {
        return Vec::new();
    }

    let sign = get_metric_sign(slice.metric);
    let competitors: Vec<(&str, Estimate)> = list_competitors(slice)
        .filter_map(|label| Some((label, slice.get_mean_estimate(group, label)?)))
        .collect();
    let Some(&(best_label, best_mean)) = competitors
        .iter()
        .max_by(|(_, left), (_, right)| (sign * left.value).total_cmp(&(sign * right.value)))
    else {
        return Vec::new();
    };

    let mut best_labels = Vec::new();
    for &(label, mean) in &competitors {
        let difference = slice.get_difference(group, best_label, label);
        let is_significant = match difference.and_then(Estimate::interval) {
            Some((low, high)) => low > 0.0 || high < 0.0,
            // The run has no paired comparison of `best_label` and `label`.
            None => !have_overlapping_intervals(best_mean, mean),
        };
        if !is_significant || are_equal_when_rounded(best_mean.value, mean.value, slice.metric.digits) {
            best_labels.push(label);
        }
    }
    keep_proper_subset(best_labels, competitors.len())
}

/// Returns the competitors that have the best Scott-Knott rank in `group`. Empty if all competitors are tied.
pub fn find_best_by_rank<'a>(slice: &Slice<'a>, group: Group) -> Vec<&'a str> {
    let ranks: Vec<(usize, &str)> = list_competitors(slice)
        .filter_map(|label| Some((slice.get_scott_knott_rank(group, label)?, label)))
        .collect();
    let best = group_by_key(ranks.iter().copied()).into_iter().min();
    keep_proper_subset(best.map(|(_, labels)| labels).unwrap_or_default(), ranks.len())
}

/// Returns the ranked techniques whose pooled mean equals the best one at `decimals` decimals.
pub fn find_best_by_pooled_mean<'a>(slice: &Slice<'a>, decimals: usize) -> Vec<&'a str> {
    let mut ranking = slice.rank_techniques();
    ranking.retain(|entry| entry.rank.is_some());
    ranking
        .iter()
        .take_while(|entry| are_equal_when_rounded(entry.mean.value, ranking[0].mean.value, decimals))
        .map(|entry| entry.technique)
        .collect()
}

/// Returns each technique that is best in some case, with the names of those cases. The most frequent winner is first.
pub fn find_winners_by_case<'a>(slice: &Slice<'a>, decimals: usize) -> Vec<(&'a str, Vec<&'a str>)> {
    let mut wins = Vec::new();
    for (case, groups) in slice.partition_by_case() {
        for technique in find_best_by_pooled_mean(&slice.with_groups(groups), decimals) {
            wins.push((technique, case));
        }
    }
    let mut winners = group_by_key(wins);
    winners.sort_by_key(|(_, cases)| std::cmp::Reverse(cases.len()));
    winners
}

fn list_competitors<'a>(slice: &Slice<'a>) -> impl Iterator<Item = &'a str> {
    let labels = slice.techniques.iter().copied();
    labels.filter(|label| !slice.index.is_upper_bound(label))
}

fn keep_proper_subset(labels: Vec<&str>, competitor_count: usize) -> Vec<&str> {
    if labels.len() < competitor_count {
        labels
    } else {
        Vec::new()
    }
}

fn have_overlapping_intervals(left: Estimate, right: Estimate) -> bool {
    let [left_low, left_high] = left.bounds_or_value();
    let [right_low, right_high] = right.bounds_or_value();
    left_low <= right_high && right_low <= left_high
}

fn are_equal_when_rounded(left: f64, right: f64, decimals: usize) -> bool {
    format_fixed(left, decimals) == format_fixed(right, decimals)
}
