//! Hash indexes over the results, so that tables, figures and claims look up a cell in constant time.

use foldhash::{HashMap, HashSet};
use priolab_results::{
    Band, BuildBlock, Cell, Comparison, JointTestRow, Manifest, MetricRecord, ScenarioRecord, ScreeningRow,
    SubjectRecord, TechniqueRecord, Test, collect_distinct, group_by_key,
};

use super::Warnings;
use crate::Results;
use crate::comparisons::find_reference_technique;
use crate::replication::{JOINT_TEST_ALPHA, count_passing_subjects};
use crate::spec::{Exception, ReportSpec, StatisticsSpec, Variant};

/// A group that borrows its names from the results.
pub type Group<'a> = priolab_results::Group<&'a str>;

/// Group, metric and technique.
type CellKey<'a> = (Group<'a>, &'a str, &'a str);

/// The cell of `technique`, the test, `versus` and `without`. A null name is empty.
type ComparisonKey<'a> = (CellKey<'a>, Test, &'a str, &'a str);

/// Results, with indexes for lookups by name.
pub struct ResultsIndex<'a> {
    /// The indexed results.
    pub results: &'a Results,
    /// The manifest of `results`.
    pub manifest: &'a Manifest,
    /// The report specification of `results`.
    pub report_spec: &'a ReportSpec,
    /// The `[statistics]` table of `results`.
    pub statistics: &'a StatisticsSpec,
    /// The groups that have a cell, in declaration order.
    pub groups: Vec<Group<'a>>,
    cells: HashMap<CellKey<'a>, usize>,
    bands: HashMap<CellKey<'a>, &'a Band>,
    blocks: HashMap<CellKey<'a>, &'a [BuildBlock]>,
    comparisons: HashMap<ComparisonKey<'a>, &'a Comparison>,
    subjects: HashMap<&'a str, &'a SubjectRecord>,
    techniques: HashMap<&'a str, &'a TechniqueRecord>,
    scenarios: HashMap<(&'a str, &'a str), &'a ScenarioRecord>,
    /// Whether two groups would have the same display name, in which case raw labels are shown.
    has_ambiguous_names: bool,
}

impl<'a> ResultsIndex<'a> {
    /// Builds the indexes.
    pub fn new(results: &'a Results) -> Self {
        let manifest = &results.manifest;
        let mut index = Self {
            results,
            manifest,
            report_spec: &results.spec.report,
            statistics: &results.spec.statistics,
            groups: collect_groups(results),
            cells: results.summary.iter().map(get_cell_key).zip(0..).collect(),
            bands: results.bands.iter().map(|band| (get_band_key(band), band)).collect(),
            blocks: results
                .blocks
                .chunk_by(|a, b| get_block_key(a) == get_block_key(b))
                .map(|blocks| (get_block_key(&blocks[0]), blocks))
                .collect(),
            comparisons: results
                .comparisons
                .iter()
                .filter_map(|row| Some((get_comparison_key(row)?, row)))
                .collect(),
            subjects: manifest
                .subjects
                .iter()
                .map(|subject| (&*subject.name, subject))
                .collect(),
            techniques: manifest
                .techniques
                .iter()
                .map(|technique| (&*technique.label, technique))
                .collect(),
            scenarios: manifest
                .scenarios
                .iter()
                .map(|scenario| ((&*scenario.subject, &*scenario.suites), scenario))
                .collect(),
            has_ambiguous_names: false,
        };

        let display_keys: HashSet<_> = index
            .groups
            .iter()
            .map(|&group| (group.subject, index.format_suites_name(group), group.budget))
            .collect();
        index.has_ambiguous_names = display_keys.len() < index.groups.len();
        index
    }

    /// The index of a cell in the summary, which also identifies its anchor in the report page.
    pub fn get_row_index(&self, group: Group, metric: &str, technique: &str) -> Option<usize> {
        self.cells.get(&(group, metric, technique)).copied()
    }

    /// Looks up a row of the summary.
    pub fn get_cell(&self, group: Group, metric: &str, technique: &str) -> Option<&'a Cell> {
        self.get_row_index(group, metric, technique)
            .map(|row| &self.results.summary[row])
    }

    /// Looks up the band of a cell.
    pub fn get_band(&self, group: Group, metric: &str, technique: &str) -> Option<&Band> {
        self.bands.get(&(group, metric, technique)).copied()
    }

    /// Looks up the build blocks of a cell.
    pub fn get_blocks(&self, group: Group, metric: &str, technique: &str) -> &[BuildBlock] {
        self.blocks
            .get(&(group, metric, technique))
            .copied()
            .unwrap_or_default()
    }

    /// Looks up the ANOVA of a group.
    pub fn get_anova(&self, group: Group, metric: &str) -> Option<&Comparison> {
        self.comparisons
            .get(&((group, metric, ""), Test::Anova, "", ""))
            .copied()
    }

    /// Looks up a pairwise comparison, oriented so that `technique` comes first.
    pub fn get_comparison(
        &self,
        group: Group,
        metric: &str,
        test: Test,
        technique: &str,
        versus: &str,
    ) -> Option<Comparison> {
        self.get_comparison_without(group, metric, test, technique, versus, "")
    }

    /// Looks up a pairwise comparison from an ANOVA that excludes the labels in `without`.
    pub(crate) fn get_comparison_without(
        &self,
        group: Group,
        metric: &str,
        test: Test,
        technique: &str,
        versus: &str,
        without: &str,
    ) -> Option<Comparison> {
        if let Some(&row) = self
            .comparisons
            .get(&((group, metric, technique), test, versus, without))
        {
            return Some(row.clone());
        }
        let row = *self
            .comparisons
            .get(&((group, metric, versus), test, technique, without))?;
        // Swapping the techniques negates a difference, and turns A12 into its complement.
        let minuend = if test == Test::A12 { 1.0 } else { 0.0 };
        Some(Comparison {
            technique: row.versus.clone(),
            versus: row.technique.clone(),
            estimate: row.estimate.map(|value| minuend - value),
            low: row.high.map(|value| minuend - value),
            high: row.low.map(|value| minuend - value),
            statistic: row.statistic.map(|value| minuend - value),
            ..row.clone()
        })
    }

    /// Looks up a subject.
    pub fn get_subject(&self, name: &str) -> Option<&'a SubjectRecord> {
        self.subjects.get(name).copied()
    }

    /// Looks up a technique.
    pub fn get_technique(&self, label: &str) -> Option<&'a TechniqueRecord> {
        self.techniques.get(label).copied()
    }

    /// Finds the label of the random technique, which is the negative control of a rule.
    pub fn find_random_control(&self) -> Option<&'a str> {
        self.manifest
            .techniques
            .iter()
            .find(|technique| technique.kind == "random")
            .map(|technique| &*technique.label)
    }

    /// Whether the technique reads the fault matrix, and is therefore excluded from rankings.
    pub fn is_upper_bound(&self, label: &str) -> bool {
        self.get_technique(label)
            .is_some_and(|technique| technique.is_upper_bound)
    }

    /// The technique that all others are compared with, if there are too many to compare all pairs.
    pub fn reference_technique(&self) -> Option<&'a str> {
        find_reference_technique(self.manifest)
    }

    /// Whether the technique's parameters were fitted to published values.
    pub fn is_fitted(&self, label: &str) -> bool {
        self.get_technique(label).is_some_and(|technique| technique.fitted)
    }

    /// Whether the constants of the technique `label` were tuned on `subject`.
    pub fn is_tuned_on(&self, label: &str, subject: &str) -> bool {
        self.get_technique(label)
            .is_some_and(|technique| technique.tuned_on.iter().any(|name| name == subject))
    }

    /// Whether any technique of the run was tuned on `subject`.
    pub fn is_tuning_subject(&self, subject: &str) -> bool {
        self.techniques.keys().any(|label| self.is_tuned_on(label, subject))
    }

    /// Formats `name`, a heading for `variant`, with a suffix if the variant uses a fitted technique.
    pub fn format_variant_name(&self, variant: &Variant, name: &str) -> String {
        if variant.labels.values().any(|label| self.is_fitted(label)) && !name.contains("fitted") {
            format!("{name} (fitted)")
        } else {
            name.to_owned()
        }
    }

    /// Looks up the scenario of a group.
    pub fn get_scenario(&self, group: Group) -> Option<&ScenarioRecord> {
        self.scenarios.get(&(group.subject, group.suites)).copied()
    }

    /// The spread of the group's test durations, if they are simulated.
    pub fn get_time_spread(&self, group: Group) -> Option<f64> {
        self.get_scenario(group)?.time_spread
    }

    /// Whether the subject is synthetic.
    pub fn is_simulated(&self, subject: &str) -> bool {
        self.get_subject(subject)
            .is_some_and(|subject| subject.provenance.simulated)
    }

    /// Whether neither the subject nor its durations are simulated, so that published values apply.
    pub fn is_real(&self, group: Group) -> bool {
        !self.is_simulated(group.subject) && self.get_time_spread(group).is_none()
    }

    /// The metric of the published values.
    pub fn published_metric(&self) -> Option<&'a MetricRecord> {
        let metric_name = self.report_spec.published.metric.as_ref();
        self.manifest
            .metrics
            .iter()
            .find(|metric| metric_name.is_none_or(|name| *name == metric.name))
    }

    /// Whether published values apply to the cell. A sweep variant is compared on the metric that it was rerun for.
    pub fn is_published(&self, group: Group, metric: &str, technique: &str) -> bool {
        let is_published_metric = self
            .published_metric()
            .is_some_and(|published| published.name == metric);
        self.is_real(group)
            && (is_published_metric
                || self
                    .rerun_variants()
                    .any(|row| row.technique == technique && row.metric == metric))
    }

    /// Iterates over the sweep variants that were rerun, and therefore have cells.
    pub fn rerun_variants(&self) -> impl Iterator<Item = &'a ScreeningRow> {
        self.results.screening.iter().filter(|row| row.rerun)
    }

    /// Finds the published mean that a cell is compared with, and the paper's table that contains it.
    pub fn find_published_mean(&self, group: Group, metric: &str, technique: &str) -> Option<(f64, &'a str)> {
        if !self.is_published(group, metric, technique) {
            return None;
        }
        let label = self.report_spec.find_published_label(technique);
        self.report_spec
            .published
            .find_mean(group.subject, group.suites, group.budget, label)
    }

    /// Finds the published z value that a pair is compared with, and its confidence as printed.
    pub fn find_published_z(
        &self,
        group: Group,
        metric: &str,
        technique: &str,
        versus: &str,
    ) -> Option<(f64, &'a str)> {
        let technique = self.report_spec.find_published_label(technique);
        let versus = self.report_spec.find_published_label(versus);
        if !self.is_published(group, metric, technique) {
            return None;
        }
        self.report_spec
            .published
            .find_z(group.subject, group.suites, group.budget, technique, versus)
    }

    /// The group's suites label without the spread of simulated durations.
    pub fn get_base_label(&self, group: Group<'a>) -> &str {
        match self.get_scenario(group) {
            Some(scenario) if scenario.time_spread.is_some() => scenario.case.as_ref().unwrap_or(&scenario.plan),
            _ => group.suites,
        }
    }

    /// The display name of the group's suites, without the spread of simulated durations.
    pub fn get_base_name(&self, group: Group<'a>) -> &str {
        let base_label = self.get_base_label(group);
        match self.report_spec.suite_names.get(base_label) {
            Some(name) if !self.has_ambiguous_names => name,
            _ => base_label,
        }
    }

    /// The display name of the group's suites, which is unique among the groups of one subject and budget.
    pub fn format_suites_name(&self, group: Group<'a>) -> String {
        match self.get_time_spread(group) {
            _ if self.has_ambiguous_names => group.suites.to_owned(),
            Some(spread) => format!("{}, spread {spread}", self.get_base_name(group)),
            None => self.get_base_name(group).to_owned(),
        }
    }

    /// Whether `name` refers to the group's subject.
    pub fn matches_subject(&self, group: Group, name: &str) -> bool {
        self.get_subject(group.subject)
            .is_some_and(|subject| subject.is_named(name))
    }

    /// Whether `name` refers to the group's suites.
    pub fn matches_suites(&self, group: Group, name: &str) -> bool {
        self.get_scenario(group).is_some_and(|scenario| scenario.is_named(name))
    }

    /// Whether one of `exceptions` excludes the technique `label` from the group.
    pub fn is_excluded(&self, exceptions: &[Exception], group: Group, label: &str) -> bool {
        let Some((subject, scenario)) = self.get_subject(group.subject).zip(self.get_scenario(group)) else {
            return false;
        };
        exceptions
            .iter()
            .any(|exception| exception.matches(subject, scenario, group.budget, label))
    }

    /// Iterates over the joint tests against the published label `against`, on real subjects.
    pub fn get_joint_rows(&self, metric: &str, against: &str) -> impl Iterator<Item = &'a JointTestRow> {
        let rows = self.results.joint.iter();
        rows.filter(move |row| row.metric == metric && row.against == against && !self.is_simulated(&row.subject))
    }

    /// Whether the cell was part of a joint test that passed.
    pub fn is_reproduced(&self, group: Group, metric: &str, technique: &str) -> bool {
        let mut rows = self.get_joint_rows(metric, self.report_spec.find_published_label(technique));
        let has_passed =
            rows.any(|row| row.subject == group.subject && row.technique == technique && row.p >= JOINT_TEST_ALPHA);
        has_passed && self.get_scenario(group).is_some_and(|scenario| !scenario.held_out)
    }

    /// Sorts the techniques, with their rows, by the number of passing subjects and then by likelihood.
    pub fn rank_by_joint_test(&self, metric: &str, against: &str) -> Vec<(&'a str, Vec<&'a JointTestRow>)> {
        let mut ranking = group_by_key(
            self.get_joint_rows(metric, against)
                .map(|row| (row.technique.as_str(), row)),
        );
        ranking.sort_by(|(_, a), (_, b)| {
            count_passing_subjects(b)
                .cmp(&count_passing_subjects(a))
                .then(sum_log_likelihoods(b).total_cmp(&sum_log_likelihoods(a)))
        });
        ranking
    }

    /// Finds the best technique in the joint test that is neither random nor of the same kind as `technique`.
    pub(crate) fn find_best_other_kind(&self, metric: &str, against: &str, technique: &str) -> Option<&'a str> {
        let get_kind = |label| self.get_technique(label).map(|technique| &technique.kind);
        let mut labels = self
            .rank_by_joint_test(metric, against)
            .into_iter()
            .map(|(label, _)| label);
        labels.find(|&label| get_kind(label) != get_kind(technique) && Some(label) != self.find_random_control())
    }

    /// Whether the paper gives medians and no means, so that medians are compared.
    pub(crate) fn compares_medians(&self) -> bool {
        self.report_spec.published.means.is_empty()
    }

    /// The statistic that is compared with published values: `mean` or `median`.
    pub fn compared_statistic(&self) -> &'static str {
        if self.compares_medians() { "median" } else { "mean" }
    }

    /// Collects the warnings about `groups` and `techniques`.
    pub fn collect_warnings(&self, groups: &[Group], techniques: &[&str]) -> Warnings {
        Warnings::from_selection(self, groups, techniques)
    }

    /// Collects the warnings about the whole run.
    pub fn collect_all_warnings(&self) -> Warnings {
        let labels: Vec<&str> = self
            .manifest
            .techniques
            .iter()
            .map(|technique| &*technique.label)
            .collect();
        self.collect_warnings(&self.groups, &labels)
    }
}

fn get_cell_key(row: &Cell) -> CellKey<'_> {
    let group = Group {
        subject: &row.subject,
        suites: &row.suites,
        budget: row.budget,
    };
    (group, &row.metric, &row.technique)
}

fn get_band_key(row: &Band) -> CellKey<'_> {
    let group = Group {
        subject: &row.subject,
        suites: &row.suites,
        budget: row.budget,
    };
    (group, &row.metric, &row.technique)
}

fn get_block_key(row: &BuildBlock) -> CellKey<'_> {
    let group = Group {
        subject: &row.subject,
        suites: &row.suites,
        budget: row.budget,
    };
    (group, &row.metric, &row.technique)
}

/// `None` for a test over all scenarios, which is not indexed.
fn get_comparison_key(row: &Comparison) -> Option<ComparisonKey<'_>> {
    let [subject, technique, versus, without] =
        [&row.subject, &row.technique, &row.versus, &row.without].map(|label| label.as_deref().unwrap_or_default());
    let group = Group {
        subject,
        suites: row.suites.as_deref()?,
        budget: row.budget?,
    };
    Some(((group, &row.metric, technique), row.test, versus, without))
}

/// The groups that have a cell, sorted by subject and suites in declaration order, and then by budget.
fn collect_groups(results: &Results) -> Vec<Group<'_>> {
    let subject_positions = build_position_map(results.manifest.subjects.iter().map(|subject| &*subject.name));
    let suites_positions = build_position_map(results.manifest.scenarios.iter().map(|scenario| &*scenario.suites));
    let mut groups = collect_distinct(results.summary.iter().map(get_cell_key).map(|(group, _, _)| group));
    groups.sort_by_key(|group| {
        (
            subject_positions.get(group.subject),
            suites_positions.get(group.suites),
            group.budget,
        )
    });
    groups
}

fn build_position_map<'a>(names: impl Iterator<Item = &'a str>) -> HashMap<&'a str, usize> {
    collect_distinct(names).into_iter().zip(0..).collect()
}

fn sum_log_likelihoods(rows: &[&JointTestRow]) -> f64 {
    rows.iter().map(|row| row.log_likelihood).sum()
}

/// 1 if higher values of the metric are better, and -1 otherwise.
pub fn get_metric_sign(metric: &MetricRecord) -> f64 {
    if metric.higher_is_better { 1.0 } else { -1.0 }
}
