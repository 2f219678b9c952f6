//! Published medians and Scott-Knott ranks.

use priolab_results::collect_distinct;

use crate::summary::{Group, ResultsIndex};

/// The published values of one technique on one subject.
pub struct PublishedMedian<'a> {
    /// The paper's table.
    pub source: &'a str,
    /// The median score.
    pub median: f64,
    /// The interquartile range.
    pub interquartile_range: f64,
    /// The dense rank among the techniques that were run. 1 is best.
    pub rank: usize,
}

impl<'a> PublishedMedian<'a> {
    /// Finds the values that `technique` is compared with in `group`.
    pub(crate) fn find(index: &ResultsIndex<'a>, group: Group, metric: &str, technique: &str) -> Option<Self> {
        if !index.is_published(group, metric, technique) {
            return None;
        }
        let spec = index.report_spec;
        let block = spec.published.medians.iter().find(|block| {
            block.rows.contains_key(group.subject) && block.suites.iter().any(|name| index.matches_suites(group, name))
        })?;
        let row = &block.rows[group.subject];
        let &(median, interquartile_range, published_rank) = row.get(spec.find_published_label(technique))?;

        let better_ranks = row
            .iter()
            .filter(|(label, _)| index.get_technique(label).is_some())
            .map(|(_, &(_, _, rank))| rank)
            .filter(|&rank| {
                if block.highest_rank_is_best {
                    rank > published_rank
                } else {
                    rank < published_rank
                }
            });
        Some(Self {
            source: &block.source,
            median,
            interquartile_range,
            rank: 1 + collect_distinct(better_ranks).len(),
        })
    }
}
