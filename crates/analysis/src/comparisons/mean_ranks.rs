//! The mean ranks of Friedman's test over all groups, read from the stored comparisons.

use priolab_results::Test;

use crate::summary::Slice;
use crate::text::{format_fixed, format_list, format_p_value};

/// The result of Friedman's test for one metric.
pub struct MeanRanks<'a> {
    /// Each technique's label and mean rank, best first.
    pub mean_ranks: Vec<(&'a str, f64)>,
    /// Nemenyi's critical difference at 0.05.
    pub critical_difference: f64,
    subject_count: u64,
    p: f64,
}

impl<'a> MeanRanks<'a> {
    /// Finds the result for the metric of `slice`, if the test was run.
    pub fn from_slice(slice: &Slice<'a>) -> Option<Self> {
        let filter_overall_rows = |test| {
            let rows = slice.index.results.comparisons.iter();
            rows.filter(move |row| row.test == test && row.suites.is_none() && row.metric == slice.metric.name)
        };
        let friedman = filter_overall_rows(Test::Friedman).next()?;
        let mut mean_ranks: Vec<_> = filter_overall_rows(Test::MeanRank)
            .filter_map(|row| row.technique.as_deref().zip(row.estimate))
            .collect();
        mean_ranks.sort_by(|(_, a), (_, b)| a.total_cmp(b));
        Some(Self {
            mean_ranks,
            critical_difference: friedman.estimate?,
            subject_count: friedman.n,
            p: friedman.p?,
        })
    }

    /// Finds the maximal ranges of techniques without a significant difference, as inclusive index pairs.
    pub fn find_cliques(&self) -> Vec<(usize, usize)> {
        let mut cliques: Vec<(usize, usize)> = Vec::new();
        for (first, &(_, rank)) in self.mean_ranks.iter().enumerate() {
            let indistinguishable = self.mean_ranks[first + 1..]
                .iter()
                .take_while(|(_, other_rank)| other_rank - rank < self.critical_difference);
            let last = first + indistinguishable.count();
            if last > first && cliques.last().is_none_or(|&(_, previous_last)| last > previous_last) {
                cliques.push((first, last));
            }
        }
        cliques
    }

    /// Returns the file name and the title of the table and the diagram.
    pub fn format_name_and_title(slice: &Slice) -> (String, String) {
        (
            format!("ranks {}", slice.metric.name),
            format!("Mean ranks across subjects ({})", slice.metric.name),
        )
    }

    /// Lists the upper bounds, which have no rank, and the groups in which a ranked technique has no cell.
    pub fn describe_omissions(&self, slice: &Slice<'a>) -> Vec<String> {
        let mut sentences = Vec::new();
        let mut unranked_labels = slice.techniques.clone();
        unranked_labels.retain(|&label| self.mean_ranks.iter().all(|&(ranked, _)| ranked != label));
        if !unranked_labels.is_empty() {
            sentences.push(format!("Not ranked: {}.", format_list(unranked_labels)));
        }

        let mut omitted_groups = Vec::new();
        for (subject, groups) in slice.partition_by(|group| group.subject) {
            let mut incomplete_groups = groups.clone();
            incomplete_groups.retain(|&group| {
                let mut ranks = self.mean_ranks.iter();
                ranks.any(|(label, _)| slice.get_cell(group, label).is_none())
            });
            if incomplete_groups.len() == groups.len() {
                omitted_groups.push(subject.to_owned());
            } else {
                let keys = incomplete_groups.into_iter().map(|group| slice.format_group_key(group));
                omitted_groups.extend(keys.map(|key| key.join(" ")));
            }
        }
        if !omitted_groups.is_empty() {
            sentences.push(format!(
                "Left out, because not all of {} ran there: {}.",
                format_list(slice.list_incomplete_techniques()),
                format_list(omitted_groups)
            ));
        }
        sentences
    }

    /// Describes the test and its result, for a caption.
    pub fn format_caption(&self, slice: &Slice) -> String {
        let p = format_p_value(self.p);
        format!(
            "Ranks by mean {} on each of {} subjects, 1 being best. Friedman's test gives p {}. By Nemenyi's test at \
             0.05, mean ranks differ when they are {} or more apart.",
            slice.metric.title,
            self.subject_count,
            p.strip_prefix('<')
                .map_or_else(|| format!("= {p}"), |bound| format!("< {bound}")),
            format_fixed(self.critical_difference, 2),
        )
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn cliques_exclude_nested_ranges_and_single_techniques() {
        let mean_ranks = vec![("a", 1.0), ("b", 1.5), ("c", 1.9), ("d", 2.8), ("e", 5.0)];
        let ranks = MeanRanks {
            mean_ranks,
            critical_difference: 1.0,
            subject_count: 8,
            p: 0.0,
        };
        assert_eq!(ranks.find_cliques(), [(0, 2), (2, 3)]);
    }
}
