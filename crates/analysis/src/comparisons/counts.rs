//! Win/tie/loss counts: classifies each group by a pairwise test of one technique against its baselines.

use priolab_results::{Comparison, Test};

use super::row_builder::format_excluded_labels;
use super::{PairOutcome, is_exact};
use crate::spec::{Contrast, Exception, PairTest, PublishedCount, Sample};
use crate::summary::{Group, ResultsIndex, Slice};

/// The outcome of testing a technique against its baselines in one group.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum GroupOutcome {
    /// No difference is significant.
    NotSignificant,
    /// The technique is significantly better than every baseline.
    Better,
    /// The technique is significantly better than some baselines, and worse than none.
    PartlyBetter,
    /// The technique is significantly worse than at least one baseline.
    Worse,
    /// The technique is worse than no baseline, and a comparison has too few observations to be significant.
    TooFewObservations,
}

/// The outcomes of one contrast in the groups with one value of `suites`.
pub struct GroupCounts<'a> {
    /// The groups that have an outcome.
    pub groups: Vec<Group<'a>>,
    outcomes: Vec<GroupOutcome>,
    /// The published counts for the same groups.
    pub published: Option<&'a PublishedCount>,
}

impl GroupCounts<'_> {
    /// Counts the groups with this outcome.
    pub fn count(&self, outcome: GroupOutcome) -> usize {
        self.outcomes.iter().filter(|&&actual| actual == outcome).count()
    }
}

/// Returns the rows that compare the technique of `contrast` with each of its baselines. Where the difference is exact
/// or has too few observations, its `paired` row replaces that of `test`.
///
/// Returns `None` if the technique or all of its baselines are absent or excluded by `exceptions`.
pub fn find_contrast_rows(
    slice: &Slice,
    group: Group,
    contrast: &Contrast,
    exceptions: &[Exception],
    test: PairTest,
) -> Option<Vec<Comparison>> {
    let index = slice.index;
    let technique = contrast.technique.as_str();
    let scored_labels = index
        .manifest
        .techniques
        .iter()
        .map(|record| record.label.as_str())
        .filter(|label| slice.get_cell(group, label).is_some());
    let (excluded, included): (Vec<&str>, Vec<&str>) =
        scored_labels.partition(|label| index.is_excluded(exceptions, group, label));
    if !included.contains(&technique) {
        return None;
    }

    let mut without = String::new();
    if test == PairTest::Lsd && index.statistics.anova_on == Sample::Scores {
        without = format_excluded_labels(excluded.into_iter()).unwrap_or_default();
    }

    let metric = &slice.metric.name;
    let mut rows = Vec::new();
    for baseline in contrast
        .versus
        .iter()
        .filter(|label| included.contains(&label.as_str()))
    {
        let paired_row = index.get_comparison(group, metric, Test::Paired, technique, baseline);
        let test_row = index.get_comparison_without(group, metric, test.to_test(), technique, baseline, &without);
        rows.push(match paired_row {
            Some(row) if is_exact(&row) || (row.p.is_none() && test_row.is_none()) => row,
            _ => test_row?,
        });
    }
    (!rows.is_empty()).then_some(rows)
}

/// Returns the outcome of the `rows` of one contrast, and the magnitude of the largest significant difference.
pub fn classify_rows(slice: &Slice, rows: &[Comparison]) -> (GroupOutcome, f64) {
    let mut outcomes = Vec::new();
    let mut max_difference = 0.0_f64;
    for row in rows {
        let outcome = PairOutcome::from_row(row, row.p, slice.metric);
        if matches!(outcome, PairOutcome::Win | PairOutcome::Loss) {
            max_difference = max_difference.max(row.estimate.unwrap_or_default().abs());
        }
        outcomes.push(outcome);
    }

    let outcome = if outcomes.contains(&PairOutcome::Loss) {
        GroupOutcome::Worse
    } else if outcomes.contains(&PairOutcome::TooFewObservations) {
        GroupOutcome::TooFewObservations
    } else if !outcomes.contains(&PairOutcome::Win) {
        GroupOutcome::NotSignificant
    } else if outcomes.contains(&PairOutcome::NotSignificant) {
        GroupOutcome::PartlyBetter
    } else {
        GroupOutcome::Better
    };
    (outcome, max_difference)
}

/// Returns the counts for each value of `suites` that has a group with an outcome.
pub fn count_groups<'a>(
    slice: &Slice<'a>,
    contrast: &Contrast,
    exceptions: &[Exception],
    test: PairTest,
) -> Vec<GroupCounts<'a>> {
    let spec = slice.index.report_spec;
    let mut all_counts = Vec::new();
    for (suites, groups) in slice.partition_by(|group| group.suites) {
        let mut counts = GroupCounts {
            groups: Vec::new(),
            outcomes: Vec::new(),
            published: None,
        };
        for group in groups {
            if let Some(rows) = find_contrast_rows(slice, group, contrast, exceptions, test) {
                counts.groups.push(group);
                counts.outcomes.push(classify_rows(slice, &rows).0);
            }
        }
        if test == PairTest::Lsd
            && counts
                .groups
                .iter()
                .all(|&group| is_published_group(slice.index, group))
        {
            counts.published = spec.published.find_count(
                &slice.metric.name,
                spec.find_published_label(&contrast.technique),
                suites,
            );
        }
        if !counts.groups.is_empty() {
            all_counts.push(counts);
        }
    }
    all_counts
}

/// Published counts name no subjects, so `published.facts` determines which subjects they cover.
fn is_published_group(index: &ResultsIndex, group: Group) -> bool {
    let facts = &index.report_spec.published.facts;
    index.is_real(group) && (facts.is_empty() || facts.iter().any(|block| block.rows.contains_key(group.subject)))
}

/// Whether the run has every subject that the published counts cover.
pub fn has_every_subject(index: &ResultsIndex) -> bool {
    let mut subjects = index
        .report_spec
        .published
        .facts
        .iter()
        .flat_map(|block| block.rows.keys());
    subjects.all(|name| index.groups.iter().any(|group| group.subject == name))
}
