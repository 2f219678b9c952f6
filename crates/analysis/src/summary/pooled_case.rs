//! A view of the stored statistics of one case whose subjects' scores form one sample.

use std::cmp::Ordering;

use priolab_results::{Comparison, Test};
use priolab_stats::{ALPHA, assign_letters};

use super::{Group, Slice, get_metric_sign};
use crate::spec::PublishedPooledValue;

/// One case at one budget, over all its subjects.
pub struct PooledCase<'a> {
    slice: &'a Slice<'a>,
    /// The group of each subject.
    pub groups: Vec<Group<'a>>,
}

/// The pooled scores of one technique.
pub struct PooledSample {
    /// The number of scores.
    pub n: usize,
    /// The median score.
    pub median: f64,
    /// The standard deviation of the scores.
    pub standard_deviation: Option<f64>,
}

impl<'a> PooledCase<'a> {
    /// Lists the cases of `slice`, in declaration order.
    pub fn list(slice: &'a Slice<'a>) -> Vec<Self> {
        let partitions = slice.partition_by(|group| (group.suites, group.budget));
        partitions
            .into_iter()
            .map(|(_, groups)| Self { slice, groups })
            .collect()
    }

    /// Formats the name of the case, and its budget if the slice has several.
    pub fn format_name(&self) -> String {
        let name = self.slice.index.format_suites_name(self.groups[0]);
        if self.slice.budgets_vary {
            format!("{name} {}%", self.groups[0].budget)
        } else {
            name
        }
    }

    fn get_row(&self, test: Test, technique: &str, versus: &str) -> Option<Comparison> {
        let all_subjects = Group {
            subject: "",
            ..self.groups[0]
        };
        let Slice { index, metric, .. } = self.slice;
        index.get_comparison(all_subjects, &metric.name, test, technique, versus)
    }

    /// Returns `None` unless `technique` ran on every subject of the case.
    pub fn get_sample(&self, technique: &str) -> Option<PooledSample> {
        let row = self.get_row(Test::PooledMedian, technique, "")?;
        Some(PooledSample {
            n: row.n as usize,
            median: row.estimate?,
            standard_deviation: row.statistic,
        })
    }

    /// Returns `Greater` if `technique` ranks significantly better than `versus`, and `Equal` for no significant
    /// difference.
    pub fn compare_ranks(&self, technique: &str, versus: &str) -> Option<Ordering> {
        let row = self.get_row(Test::PooledRanks, technique, versus)?;
        if row.p? >= ALPHA {
            return Some(Ordering::Equal);
        }
        (get_metric_sign(self.slice.metric) * row.estimate?).partial_cmp(&0.0)
    }

    /// The t of the Conover-Iman test, which is positive if `technique` is better.
    pub(crate) fn get_rank_statistic(&self, technique: &str, versus: &str) -> Option<f64> {
        Some(get_metric_sign(self.slice.metric) * self.get_row(Test::PooledRanks, technique, versus)?.statistic?)
    }

    /// Returns the techniques of the slice by mean rank, best first, each with its letter groups.
    pub fn compute_letter_groups(&self) -> Vec<(&'a str, String)> {
        let mut labels = self.slice.techniques.clone();
        labels.retain(|label| self.get_sample(label).is_some());
        let Some(&reference) = labels.first() else {
            return Vec::new();
        };
        let get_rank_difference = |label: &str| {
            let row = self.get_row(Test::PooledRanks, label, reference);
            get_metric_sign(self.slice.metric) * row.and_then(|row| row.estimate).unwrap_or(0.0)
        };
        labels.sort_by(|a, b| get_rank_difference(b).total_cmp(&get_rank_difference(a)));

        let letters = assign_letters(labels.len(), |a, b| {
            self.compare_ranks(labels[a], labels[b]).is_some_and(Ordering::is_ne)
        });
        labels.into_iter().zip(letters).collect()
    }

    /// Finds the values of `published_label`. They apply only if the case has exactly the paper's subjects.
    pub fn find_published(&self, published_label: &str) -> Option<&'a PublishedPooledValue> {
        let Slice { index, metric, .. } = self.slice;
        let mut blocks = index.report_spec.published.pooled.iter();
        blocks.find_map(|block| {
            let has_same_subjects = block.subjects.len() == self.groups.len()
                && self.groups.iter().all(|&group| {
                    block.subjects.iter().any(|name| name == group.subject)
                        && index.is_published(group, &metric.name, published_label)
                });
            let row = block.rows.get(self.groups[0].suites).filter(|_| has_same_subjects)?;
            row.get(published_label)
        })
    }
}
