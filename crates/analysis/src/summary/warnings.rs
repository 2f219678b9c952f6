//! Warnings about simulated, generated, fitted and substituted inputs, with the same text in all captions.

use std::collections::{BTreeMap, BTreeSet};

use priolab_model::Note;

use crate::summary::{Group, ResultsIndex};
use crate::text::{format_count, format_list};

/// The maximum number of subjects or techniques that a warning lists. Above it, the warning gives only the count.
const MAX_LISTED_NAMES: usize = 8;

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
enum WarningKind {
    SimulatedSubject,
    SimulatedTimes,
    NoisyTimes,
    StoppedBuilds,
    GeneratedPlan(String),
    /// In the named case, if it has a name.
    GeneratedVersions(Option<String>),
    SubstitutedCriterion {
        used: String,
        requested: String,
    },
    /// The label of a technique that is scored on subjects that it was tuned on.
    TunedOn(String),
    /// The name of the variant, for a technique that has several interpretations.
    Variant(String),
    Fitted,
    UpperBound,
    /// A technique that reads the fault matrix, but whose order is not guaranteed to be optimal.
    GreedyOracle,
}

/// A set of warnings, each with the subjects or techniques that it concerns.
#[derive(Clone, Debug, Default)]
pub struct Warnings {
    names_by_kind: BTreeMap<WarningKind, BTreeSet<String>>,
    subject_count: usize,
}

impl Warnings {
    pub(super) fn from_selection(index: &ResultsIndex, groups: &[Group], techniques: &[&str]) -> Self {
        let mut warnings = Self {
            subject_count: index.manifest.subjects.len(),
            ..Self::default()
        };
        for &group in groups {
            for kind in find_group_warnings(index, group) {
                warnings.add(kind, group.subject);
            }
        }

        for &label in techniques {
            for &group in groups.iter().filter(|group| index.is_tuned_on(label, group.subject)) {
                let mut metrics = index.manifest.metrics.iter();
                if metrics.any(|metric| index.get_cell(group, &metric.name, label).is_some()) {
                    warnings.add(WarningKind::TunedOn(label.to_owned()), group.subject);
                }
            }
            if index.is_fitted(label) {
                warnings.add(WarningKind::Fitted, label);
                continue;
            }
            if index.is_upper_bound(label) {
                let mut scenarios = groups.iter().filter_map(|&group| index.get_scenario(group));
                let is_optimal = index
                    .get_technique(label)
                    .is_some_and(|technique| technique.kind == "optimal");
                if is_optimal && scenarios.all(|scenario| scenario.optimal_is_upper_bound) {
                    warnings.add(WarningKind::UpperBound, label);
                } else {
                    warnings.add(WarningKind::GreedyOracle, label);
                }
            }
            if let Some(name) = find_variant_name(index, label) {
                warnings.add(WarningKind::Variant(name.to_owned()), label);
            }
        }
        warnings
    }

    fn add(&mut self, kind: WarningKind, name: &str) {
        self.names_by_kind.entry(kind).or_default().insert(name.to_owned());
    }

    /// Adds the warnings of `other`.
    pub fn merge(&mut self, other: &Self) {
        self.subject_count = self.subject_count.max(other.subject_count);
        for (kind, names) in &other.names_by_kind {
            self.names_by_kind
                .entry(kind.clone())
                .or_default()
                .extend(names.iter().cloned());
        }
    }

    /// Removes the warnings that concern particular suites or versions.
    pub fn retain_subject_warnings(mut self) -> Self {
        self.names_by_kind
            .retain(|kind, _| !matches!(kind, WarningKind::GeneratedPlan(_) | WarningKind::GeneratedVersions(_)));
        self
    }

    /// Returns a short tag for each warning that affects the interpretation of a result.
    pub fn list_tags(&self) -> Vec<&'static str> {
        let tags = self.names_by_kind.keys().filter_map(|kind| match kind {
            WarningKind::SimulatedSubject => Some("synthetic subjects"),
            WarningKind::SimulatedTimes => Some("simulated times"),
            WarningKind::TunedOn(_) => Some("includes tuning subjects"),
            WarningKind::Fitted => Some("fitted"),
            _ => None,
        });
        priolab_results::collect_distinct(tags)
    }

    /// Formats only the warnings about simulated subjects and durations.
    pub fn format_simulation_warnings(mut self) -> Vec<String> {
        self.names_by_kind
            .retain(|kind, _| matches!(kind, WarningKind::SimulatedSubject | WarningKind::SimulatedTimes));
        self.format_sentences()
    }

    /// Formats one sentence per warning.
    pub fn format_sentences(&self) -> Vec<String> {
        self.names_by_kind
            .iter()
            .map(|(kind, names)| self.format_warning(kind, names))
            .collect()
    }

    fn format_warning(&self, kind: &WarningKind, names: &BTreeSet<String>) -> String {
        let concerns_techniques = matches!(
            kind,
            WarningKind::Variant(_) | WarningKind::Fitted | WarningKind::UpperBound | WarningKind::GreedyOracle
        );
        let names = match names.len() {
            count if !concerns_techniques && count > 1 && count == self.subject_count => "every subject".to_owned(),
            count if count > MAX_LISTED_NAMES => {
                format_count(count, if concerns_techniques { "technique" } else { "subject" })
            }
            _ => format_list(names),
        };
        match kind {
            WarningKind::SimulatedSubject => format!("Synthetic subjects, not real programs: {names}."),
            WarningKind::SimulatedTimes => "Test times are simulated.".to_owned(),
            WarningKind::GeneratedPlan(plan) => format!("Generated {plan} suites: {names}."),
            WarningKind::GeneratedVersions(None) => format!("Generated versions: {names}."),
            WarningKind::GeneratedVersions(Some(case)) => format!("Generated versions ({case}): {names}."),
            WarningKind::SubstitutedCriterion { used, requested } => {
                format!("The {used} criterion substitutes for {requested}: {names}.")
            }
            WarningKind::Variant(name) => format!("Under the variant \"{name}\": {names}."),
            WarningKind::TunedOn(label) => format!("{label} was tuned on {names}, so its scores there are optimistic."),
            WarningKind::Fitted => format!("Inferred by fitting to published values: {names}."),
            WarningKind::NoisyTimes => format!("Noisy test times, which varied from run to run: {names}."),
            WarningKind::StoppedBuilds => {
                format!("Scores are optimistic where failing builds seem to stop at their failure: {names}.")
            }
            WarningKind::GreedyOracle => {
                format!("Knows the faults, so not a competitor, though another order can beat it: {names}.")
            }
            WarningKind::UpperBound => format!("Optimal order (upper bound), not a competitor: {names}."),
        }
    }
}

/// Finds the first variant that uses `label`, if the paper has an interpretation of that technique that is not fitted.
fn find_variant_name<'a>(index: &ResultsIndex<'a>, label: &str) -> Option<&'a str> {
    let variants = &index.report_spec.variants;
    let published_label = index.report_spec.find_published_label(label);
    let is_ambiguous = variants
        .iter()
        .filter_map(|variant| variant.labels.get(published_label))
        .any(|mapped_label| !index.is_fitted(mapped_label) && index.get_technique(mapped_label).is_some());
    if !is_ambiguous {
        return None;
    }
    let variant = variants
        .iter()
        .find(|variant| variant.resolve_label(published_label) == label)?;
    Some(&variant.name)
}

fn find_group_warnings(index: &ResultsIndex, group: Group) -> Vec<WarningKind> {
    let scenario = index.get_scenario(group);
    let mut kinds = Vec::from_iter(index.get_time_spread(group).map(|_| WarningKind::SimulatedTimes));
    if index.is_simulated(group.subject) {
        kinds.push(WarningKind::SimulatedSubject);
        return kinds;
    }
    if let Some(scenario) = scenario
        && scenario.generated_versions
    {
        kinds.push(WarningKind::GeneratedVersions(scenario.case.clone()));
    }
    for note in index
        .get_subject(group.subject)
        .iter()
        .flat_map(|subject| &subject.provenance.notes)
    {
        match note {
            Note::GeneratedPlan { plan } if scenario.is_some_and(|scenario| scenario.plan == *plan) => {
                kinds.push(WarningKind::GeneratedPlan(plan.clone()));
            }
            Note::NoisyTimes if index.get_time_spread(group).is_none() => kinds.push(WarningKind::NoisyTimes),
            Note::StoppedBuilds => kinds.push(WarningKind::StoppedBuilds),
            Note::SubstitutedCriterion { requested, used } => kinds.push(WarningKind::SubstitutedCriterion {
                used: used.clone(),
                requested: requested.clone(),
            }),
            _ => {}
        }
    }
    kinds
}

/// Whether the group's suites were generated because the subject lacks that plan.
pub fn has_generated_suites(index: &ResultsIndex, group: Group) -> bool {
    find_group_warnings(index, group)
        .iter()
        .any(|kind| matches!(kind, WarningKind::GeneratedPlan(_)))
}

/// Whether no input of the group is simulated, generated or substituted.
pub fn has_real_inputs(index: &ResultsIndex, group: Group) -> bool {
    find_group_warnings(index, group)
        .iter()
        .all(|kind| matches!(kind, WarningKind::NoisyTimes | WarningKind::StoppedBuilds))
}
