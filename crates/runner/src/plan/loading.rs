//! Loads the subjects of a design in parallel, each one once, with only the data that its cases require.

use std::collections::BTreeSet;
use std::sync::Arc;

use priolab_model::{Matrix, Seed, Subject};
use priolab_subjects::{FaultSet, HistoryOptions, Library, LoadOptions};
use priolab_techniques::engine::{RepeatedRunPolicy, UnnamedColumnPolicy, add_history_warnings};
use rayon::iter::{IndexedParallelIterator, IntoParallelIterator, ParallelIterator};
use toml::Spanned;

use super::requirements::resolve_criteria;
use crate::Error;
use crate::config::{Case, Design, SuiteSelection};

/// The number of suites in SIR's plans, and in a generated plan unless the design requires another number.
const DEFAULT_PLAN_SIZE: usize = 1000;

/// A subject that a case lists.
pub struct CaseSubject<'a> {
    pub case: &'a Case,
    pub name: Spanned<String>,
}

/// Cases share a loaded subject if their keys are equal.
#[derive(PartialEq)]
struct SubjectKey {
    name: String,
    faults: FaultSet,
    absent_tests: Vec<usize>,
    history_options: HistoryOptions,
}

impl SubjectKey {
    fn new(case: &Case, name: &str) -> Self {
        Self {
            name: name.to_owned(),
            faults: case.faults,
            absent_tests: case.absent_tests.get(name).cloned().unwrap_or_default(),
            history_options: HistoryOptions {
                keep_unnamed_columns: case.history.nameless == UnnamedColumnPolicy::Keep,
                separate_repeats: case.history.repeats == RepeatedRunPolicy::Apart,
            },
        }
    }
}

pub struct LoadedSubjects(Vec<(SubjectKey, Arc<Subject>)>);

impl LoadedSubjects {
    /// Loads `case_subjects`, and the subjects on which their cases train.
    pub fn load(design: &Design, library: &Library, case_subjects: &[CaseSubject]) -> Result<Self, Error> {
        let mut cases_by_key: Vec<(SubjectKey, Vec<&Case>)> = Vec::new();
        for CaseSubject { case, name } in case_subjects {
            // The library's error for an unknown subject suggests a similar name.
            if !library.contains(name.get_ref())
                && let Err(error) = library.list_contents(name.get_ref())
            {
                return Err(design.experiment.error_at_span(name.span(), error).into());
            }

            for name in std::iter::once(name.get_ref()).chain(&case.history.train_on) {
                let key = SubjectKey::new(case, name);
                match cases_by_key.iter_mut().find(|(existing_key, _)| *existing_key == key) {
                    Some((_, cases)) => cases.push(case),
                    None => cases_by_key.push((key, vec![case])),
                }
            }
        }

        // All results are collected first, so that the reported error does not depend on thread timing.
        let results: Vec<Result<_, Error>> = cases_by_key
            .into_par_iter()
            .with_max_len(1)
            .map(|(key, cases)| {
                let subject = load_subject(design, library, &key, &cases)?;
                Ok((key, Arc::new(subject)))
            })
            .collect();
        Ok(Self(results.into_iter().collect::<Result<_, _>>()?))
    }

    /// Returns the subject `name` as it was loaded for `case`.
    pub fn get(&self, case: &Case, name: &str) -> &Arc<Subject> {
        let key = SubjectKey::new(case, name);
        let (_, subject) = self
            .0
            .iter()
            .find(|(loaded_key, _)| *loaded_key == key)
            .expect("every subject of a case is loaded");
        subject
    }

    pub fn iter(&self) -> impl Iterator<Item = &Subject> {
        self.0.iter().map(|(_, subject)| &**subject)
    }
}

fn load_subject(design: &Design, library: &Library, key: &SubjectKey, cases: &[&Case]) -> Result<Subject, Error> {
    let name = &key.name;
    let result = library.load(name, &build_load_options(design, key, cases));

    if let Err(error) = &result
        && !library.contains(name)
        && cases.iter().any(|case| case.history.train_on.contains(name))
    {
        return Err(design
            .experiment
            .error_at_key(&["history", "train_on", name], error)
            .into());
    }

    let mut subject = result?;
    if subject.faults.is_none() && subject.builds.is_none() && !design.scores_faults() {
        subject.faults = Some(Matrix::from_rows(0, std::iter::repeat_n([], subject.tests)));
    }
    if design.columns.is_some() && subject.builds.is_some() && library.is_in_memory(name) {
        let message = format!("`columns` applies to files, but subject {name} is already loaded; give them to `load`");
        return Err(design.experiment.error_at_key(&["columns"], message).into());
    }
    add_history_warnings(&mut subject);
    Ok(subject)
}

/// Returns the union of the data requirements of `cases` for one subject.
fn build_load_options(design: &Design, key: &SubjectKey, cases: &[&Case]) -> LoadOptions {
    let mut criteria: BTreeSet<String> = design.record_criteria.iter().cloned().collect();
    criteria.extend(
        design
            .list_coverage_metrics()
            .map(|(_, criterion)| criterion.to_owned()),
    );

    let mut plan_names = BTreeSet::new();
    let mut needs_default_criterion = false;
    let mut needs_times = false;
    let mut suite_count = 1;
    for case in cases {
        plan_names.extend(case.plan_names.iter().cloned());
        suite_count = suite_count.max(get_required_plan_size(case));
        needs_times |= design.reads_subject_times(case);
        for technique in design.all_techniques() {
            if let Some(technique_criteria) = resolve_criteria(&technique.recipe.coverage, &case.default_criteria) {
                needs_default_criterion |= technique_criteria.is_empty();
                criteria.extend(technique_criteria.iter().cloned());
            }
        }
    }

    LoadOptions {
        criteria: criteria.into_iter().collect(),
        default_criterion: needs_default_criterion,
        faults: key.faults,
        times: needs_times,
        texts: design.all_techniques().any(|technique| technique.recipe.needs_texts),
        absent_tests: key.absent_tests.clone(),
        plans: plan_names.into_iter().collect(),
        suite_count: Some(suite_count),
        seed: Seed::new(design.seed),
        history_options: key.history_options,
    }
}

/// The number of suites that a generated plan must have for `case`.
fn get_required_plan_size(case: &Case) -> usize {
    match (case.suite_count, case.suite_selection) {
        (Some(count), SuiteSelection::First) => count.get(),
        (Some(count), SuiteSelection::Random) => count.get().max(DEFAULT_PLAN_SIZE),
        (None, _) => DEFAULT_PLAN_SIZE,
    }
}
