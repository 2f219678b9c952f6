//! The subset of the results that one table, figure or claim uses, with the statistics and labels derived from it.

use std::hash::Hash;

use priolab_model::{BudgetUnit, WHOLE_PLAN};
use priolab_results::{Cell, MetricRecord, Test, collect_distinct, group_by_key};
use priolab_stats::Estimate;

use super::pooling::{SUBJECT_POOLING_NOTE, compute_subject_means, rank_techniques};
use super::{
    Effect, GROUP_POOLING_NOTE, Group, Lead, RankingEntry, ResultsIndex, Warnings, get_metric_sign, pool_groups,
};
use crate::comparisons::{GroupCounts, count_groups};
use crate::replication::{PublishedMedian, PublishedPair};
use crate::spec::{Contrast, Exception, PairTest, Selection, Unit};
use crate::text::{format_for_prose, format_list};

/// The maximum number of suites labels that a caption lists.
const MAX_LISTED_SUITES: usize = 4;

/// The cells of one metric in a set of groups and techniques.
#[derive(Clone)]
pub struct Slice<'a> {
    /// The results that the slice selects from.
    pub index: &'a ResultsIndex<'a>,
    /// The metric of all its cells.
    pub metric: &'a MetricRecord,
    /// The groups in which one of the techniques has a cell.
    pub groups: Vec<Group<'a>>,
    /// The labels that have a cell in one of the groups.
    pub techniques: Vec<&'a str>,
    /// Whether the groups differ in their suites.
    pub suites_vary: bool,
    /// Whether the groups differ in their budget.
    pub budgets_vary: bool,
    /// The sampling unit of pooled means.
    pub unit: Unit,
}

impl<'a> Slice<'a> {
    /// Selects the `cells` of `metric`.
    pub fn new(index: &'a ResultsIndex<'a>, cells: &Selection, metric: &'a MetricRecord) -> Self {
        let mut groups = index.groups.clone();
        groups.retain(|&group| {
            (cells.subjects.is_empty() || cells.subjects.iter().any(|name| index.matches_subject(group, name)))
                && (cells.suites.is_empty() || cells.suites.iter().any(|name| index.matches_suites(group, name)))
                && (cells.budgets.is_empty() || cells.budgets.contains(&group.budget))
                && !(cells.without_tuning && index.is_tuning_subject(group.subject))
        });

        let mut labels: Vec<&str> = index
            .manifest
            .techniques
            .iter()
            .map(|technique| &*technique.label)
            .collect();
        if !cells.techniques.is_empty() {
            labels.retain(|label| cells.techniques.iter().any(|requested| requested == label));
            labels.sort_by_key(|label| cells.techniques.iter().position(|requested| requested == label));
        }
        Self::from_parts(index, metric, cells.unit, groups, labels)
    }

    /// Selects all cells of `metric`.
    pub fn from_all_cells(index: &'a ResultsIndex<'a>, metric: &'a MetricRecord) -> Self {
        Self::new(index, &Selection::default(), metric)
    }

    /// Removes the groups and the labels that have no cell.
    fn from_parts(
        index: &'a ResultsIndex<'a>,
        metric: &'a MetricRecord,
        unit: Unit,
        mut groups: Vec<Group<'a>>,
        mut labels: Vec<&'a str>,
    ) -> Self {
        let has_cell = |group: Group, label: &str| index.get_row_index(group, &metric.name, label).is_some();
        groups.retain(|&group| labels.iter().any(|label| has_cell(group, label)));
        labels.retain(|label| groups.iter().any(|&group| has_cell(group, label)));
        let suites_vary = collect_distinct(groups.iter().map(|&group| index.format_suites_name(group))).len() > 1;
        let budgets_vary = groups.iter().any(|group| group.budget != groups[0].budget);
        Self {
            index,
            metric,
            groups,
            techniques: labels,
            suites_vary,
            budgets_vary,
            unit,
        }
    }

    /// Returns the slice for `groups`.
    pub fn with_groups(&self, groups: Vec<Group<'a>>) -> Self {
        Self::from_parts(self.index, self.metric, self.unit, groups, self.techniques.clone())
    }

    /// Keeps the groups that satisfy `predicate`.
    pub fn filter_groups(&self, predicate: impl Fn(Group<'a>) -> bool) -> Self {
        self.with_groups(self.groups.iter().copied().filter(|&group| predicate(group)).collect())
    }

    /// Keeps the techniques whose label satisfies `predicate`.
    pub fn filter_techniques(&self, predicate: impl Fn(&str) -> bool) -> Self {
        let techniques = self
            .techniques
            .iter()
            .copied()
            .filter(|label| predicate(label))
            .collect();
        Self::from_parts(self.index, self.metric, self.unit, self.groups.clone(), techniques)
    }

    /// Partitions the groups by `key`, in order of first occurrence.
    pub fn partition_by<K: Eq + Hash>(&self, key: impl Fn(Group<'a>) -> K) -> Vec<(K, Vec<Group<'a>>)> {
        group_by_key(self.groups.iter().map(|&group| (key(group), group)))
    }

    /// Partitions the groups by plan or case, in declaration order.
    pub fn partition_by_case(&self) -> Vec<(&'a str, Vec<Group<'a>>)> {
        let mut partitions = self.partition_by(|group| self.index.get_base_name(group));
        partitions.sort_by_cached_key(|(_, groups)| {
            self.index
                .manifest
                .scenarios
                .iter()
                .position(|scenario| scenario.suites == groups[0].suites)
        });
        partitions
    }

    /// Looks up a row of the summary.
    pub fn get_cell(&self, group: Group, technique: &str) -> Option<&'a Cell> {
        self.index.get_cell(group, &self.metric.name, technique)
    }

    /// Finds the published mean that a cell is compared with.
    pub fn find_published_mean(&self, group: Group, technique: &str) -> Option<f64> {
        self.index
            .find_published_mean(group, &self.metric.name, technique)
            .map(|(mean, _)| mean)
    }

    /// The distinct pairs of `contrasts` whose techniques are both in the slice.
    pub fn select_pairs(&self, contrasts: &[Contrast]) -> Vec<(&'a str, &'a str)> {
        let find_label = |requested: &str| self.techniques.iter().copied().find(|&label| label == requested);
        collect_distinct(
            Contrast::pairs(contrasts)
                .filter_map(|(technique, versus)| Some((find_label(technique)?, find_label(versus)?))),
        )
    }

    /// The names of the columns that distinguish the groups of one subject.
    pub fn condition_column_names(&self) -> Vec<&'static str> {
        let mut column_names = Vec::new();
        if self.suites_vary {
            column_names.push("Suites");
        }
        if self.budgets_vary {
            column_names.push("Budget");
        }
        column_names
    }

    /// The group's values in the columns that distinguish the groups of one subject.
    pub fn format_condition(&self, group: Group<'a>) -> Vec<String> {
        let mut values = Vec::new();
        if self.suites_vary {
            values.push(self.index.format_suites_name(group));
        }
        if self.budgets_vary {
            values.push(format!("{}%", group.budget));
        }
        values
    }

    /// The distinct conditions of all groups, in declaration order.
    pub fn list_conditions(&self) -> Vec<Vec<String>> {
        let suites = collect_distinct(self.groups.iter().map(|&group| self.index.format_suites_name(group)));
        let mut groups = self.groups.clone();
        groups.sort_by_cached_key(|&group| {
            let name = self.index.format_suites_name(group);
            (suites.iter().position(|candidate| *candidate == name), group.budget)
        });
        collect_distinct(groups.into_iter().map(|group| self.format_condition(group)))
    }

    /// The group's subject, followed by its condition.
    pub fn format_group_key(&self, group: Group<'a>) -> Vec<String> {
        [vec![group.subject.to_owned()], self.format_condition(group)].concat()
    }

    /// Describes what the budgets are percentages of, such as `a suite's tests`.
    pub fn describe_budget_unit(&self) -> String {
        let units = self
            .groups
            .iter()
            .filter_map(|&group| self.index.get_scenario(group))
            .map(|scenario| match scenario.budget_of {
                BudgetUnit::Tests => "tests",
                BudgetUnit::Time => "time",
            });
        format!(
            "a {}'s {}",
            if self.has_only_histories() { "build" } else { "suite" },
            collect_distinct(units).join(" or ")
        )
    }

    fn has_only_histories(&self) -> bool {
        self.groups.iter().all(|&group| {
            self.index
                .get_scenario(group)
                .is_some_and(|scenario| scenario.is_history)
        })
    }

    /// Describes the suites and the budgets, for a caption.
    pub fn describe_scope(&self) -> String {
        let Some(&first_group) = self.groups.first() else {
            return String::new();
        };
        let budget = if self.budgets_vary {
            format!("Budgets are shares of {}.", self.describe_budget_unit())
        } else {
            format!("Budget: {}% of {}.", first_group.budget, self.describe_budget_unit())
        };

        let labels = collect_distinct(self.groups.iter().map(|&group| self.index.get_base_label(group)));
        let has_only_histories = self.has_only_histories();
        if labels.len() > MAX_LISTED_SUITES || (has_only_histories && labels == [WHOLE_PLAN]) {
            return budget;
        }
        let heading = if has_only_histories { "Cases" } else { "Suites" };
        format!("{heading}: {}. {budget}", format_list(labels))
    }

    /// Lists the subjects that the slice excludes, or the included subjects if those are fewer.
    pub fn describe_subject_selection(&self) -> Option<String> {
        let all_subjects = collect_distinct(self.index.groups.iter().map(|group| group.subject));
        let (included, excluded): (Vec<&str>, Vec<&str>) = all_subjects
            .into_iter()
            .partition(|&subject| self.groups.iter().any(|group| group.subject == subject));
        if excluded.is_empty() {
            None
        } else if excluded.len() <= included.len() {
            Some(format!("Subjects left out: {}.", format_list(excluded)))
        } else {
            Some(format!("All subjects are left out except {}.", format_list(included)))
        }
    }

    /// Returns the labels that lack a cell in one of the groups.
    pub fn list_incomplete_techniques(&self) -> Vec<&'a str> {
        let mut labels = self.techniques.clone();
        labels.retain(|label| self.groups.iter().any(|&group| self.get_cell(group, label).is_none()));
        labels
    }

    /// Computes the mean of `technique` over the groups, by this slice's unit.
    pub fn compute_pooled_mean(&self, technique: &str) -> Option<f64> {
        let means = self
            .groups
            .iter()
            .filter_map(|&group| Some((group.subject, self.get_mean_estimate(group, technique)?)));
        Some(self.pool_estimates(means)?.value)
    }

    /// Collects the warnings about the slice's groups and techniques.
    pub fn collect_warnings(&self) -> Warnings {
        self.index.collect_warnings(&self.groups, &self.techniques)
    }

    /// The caption that describes how this slice's means are pooled.
    pub fn pooling_note(&self) -> &'static str {
        match self.unit {
            Unit::Group => GROUP_POOLING_NOTE,
            Unit::Subject => SUBJECT_POOLING_NOTE,
        }
    }

    /// Pools the estimates of groups, each given with its subject, by this slice's unit.
    pub fn pool_estimates(&self, estimates: impl IntoIterator<Item = (&'a str, Estimate)>) -> Option<Estimate> {
        match self.unit {
            Unit::Group => pool_groups(estimates),
            Unit::Subject => Estimate::from_independent_values(&compute_subject_means(estimates)),
        }
    }

    /// The mean of a cell with its confidence interval.
    pub fn get_mean_estimate(&self, group: Group, technique: &str) -> Option<Estimate> {
        let cell = self.get_cell(group, technique)?;
        Some(Estimate::from_bounds(cell.mean, cell.ci_low, cell.ci_high))
    }

    /// The paired difference, or the difference of means without an interval if there are too few suites.
    pub fn get_difference(&self, group: Group, technique: &str, versus: &str) -> Option<Estimate> {
        if let Some(row) = self
            .index
            .get_comparison(group, &self.metric.name, Test::Paired, technique, versus)
            && let Some(estimate) = row.estimate
        {
            return Some(Estimate::from_bounds(estimate, row.low, row.high));
        }
        self.subtract_means(group, technique, versus)
    }

    pub(super) fn subtract_means(&self, group: Group, technique: &str, versus: &str) -> Option<Estimate> {
        Some(Estimate {
            value: self.get_cell(group, technique)?.mean - self.get_cell(group, versus)?.mean,
            margin: None,
        })
    }

    /// Computes the effect of `technique` relative to `versus`, by this slice's unit.
    pub fn compute_effect(&self, technique: &str, versus: &str) -> Option<Effect> {
        match self.unit {
            Unit::Group => Effect::over_groups(self, technique, versus),
            Unit::Subject => Effect::over_subjects(self, technique, versus),
        }
    }

    /// Sorts the techniques by pooled mean, best first. Those that lack some groups are not comparable, and come last.
    pub fn rank_techniques(&self) -> Vec<RankingEntry<'a>> {
        rank_techniques(self)
    }

    /// Formats the three best ranked techniques with their means. `None` if there are fewer than two.
    pub fn format_top_three(&self) -> Option<String> {
        let top_entries: Vec<String> = self
            .rank_techniques()
            .iter()
            .filter(|entry| entry.rank.is_some())
            .take(3)
            .map(|entry| format!("{} ({})", entry.technique, format_for_prose(entry.mean.value)))
            .collect();
        (top_entries.len() > 1).then(|| format_list(top_entries))
    }

    /// Compares `technique` with the best other technique.
    pub fn compute_lead(&self, technique: &str) -> Option<Lead<'a>> {
        Lead::compute(self, technique)
    }

    /// Computes the lead for each case and subject, with the case's name and the corresponding subset of the slice.
    pub fn compute_leads_by_case(&self, technique: &str) -> Vec<(&'a str, Slice<'a>, Lead<'a>)> {
        let mut leads = Vec::new();
        for (case, groups) in self.partition_by_case() {
            for (_, groups) in self.with_groups(groups).partition_by(|group| group.subject) {
                let subset = Slice {
                    unit: Unit::Group,
                    ..self.with_groups(groups)
                };
                if let Some(lead) = subset.compute_lead(technique) {
                    leads.push((case, subset, lead));
                }
            }
        }
        leads
    }

    /// Describes how often `technique` is best over cases and subjects, and its worst result.
    pub fn format_worst_lead(&self, technique: &str) -> Option<String> {
        let sign = get_metric_sign(self.metric);
        let leads = self.compute_leads_by_case(technique);
        let (case, subset, worst_lead) = leads
            .iter()
            .min_by(|(.., a), (.., b)| (sign * a.gain.value).total_cmp(&(sign * b.gain.value)))?;
        let win_count = leads.iter().filter(|(.., lead)| sign * lead.gain.value > 0.0).count();
        Some(format!(
            "ahead of all others in {win_count} of {}, and at worst {} ({}, {case})",
            leads.len(),
            worst_lead.format_gain(),
            subset.groups[0].subject
        ))
    }

    /// Counts the test outcomes of `contrast` for each value of `suites`.
    pub fn count_outcomes(
        &self,
        contrast: &Contrast,
        exceptions: &[Exception],
        test: PairTest,
    ) -> Vec<GroupCounts<'a>> {
        count_groups(self, contrast, exceptions, test)
    }

    /// The Scott-Knott rank of a cell. 1 is best.
    pub fn get_scott_knott_rank(&self, group: Group, technique: &str) -> Option<usize> {
        let row = self
            .index
            .get_comparison(group, &self.metric.name, Test::ScottKnott, technique, "")?;
        Some(row.estimate? as usize)
    }

    /// Finds the published median that a cell is compared with.
    pub fn find_published_median(&self, group: Group, technique: &str) -> Option<PublishedMedian<'a>> {
        PublishedMedian::find(self.index, group, &self.metric.name, technique)
    }

    /// Pairs each cell of `technique` with the published value that it is compared with.
    pub fn pair_with_published(&self, technique: &'a str) -> Vec<PublishedPair<'a>> {
        self.pair_with_published_label(technique, self.index.report_spec.find_published_label(technique))
    }

    /// Pairs each cell of `technique` with the value of `published_label`.
    pub fn pair_with_published_label(&self, technique: &'a str, published_label: &str) -> Vec<PublishedPair<'a>> {
        self.groups
            .iter()
            .filter_map(|&group| PublishedPair::find(self, group, technique, published_label))
            .collect()
    }
}
