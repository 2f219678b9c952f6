//! Computes the keys under which scores are stored. A key is a hash of every input of its scores, and of nothing else,
//! so that an edit of the experiment invalidates only the scores that it can change.
//!
//! Which data is loaded depends on all techniques of the experiment. A key therefore covers only the data that its own
//! technique receives.

use std::cell::RefCell;
use std::collections::HashMap;
use std::hash::Hash;
use std::path::{Path, PathBuf};
use std::sync::LazyLock;

use priolab_model::{BudgetUnit, Matrix, Subject};
use priolab_results::{Purpose, ReplayKey};
use priolab_system::hash_file;
use priolab_techniques::metrics::Target;
use priolab_techniques::{PlugIn, Recipe};

use super::{ExecutionPlan, Scenario, select_coverage};
use crate::BUILD;
use crate::config::{
    LabelledTechnique, SuiteSource, compute_hash, compute_scenario_signature, compute_technique_signature,
};

/// The hash of the running program, which contains the plug-ins that are compiled with it.
static EXECUTABLE_HASH: LazyLock<Option<String>> = LazyLock::new(|| hash_file(&std::env::current_exe().ok()?).ok());

/// Computes the keys of one plan, and hashes each subject, matrix and file only once.
pub struct KeyBuilder<'a> {
    plan: &'a ExecutionPlan<'a>,
    hashes: RefCell<HashMap<Input, String>>,
}

/// An input that many keys share. Subjects and matrices are identified by their address.
#[derive(PartialEq, Eq, Hash)]
enum Input {
    Scenario(usize),
    Subject(*const Subject),
    Times(*const Subject),
    Texts(*const Subject),
    Matrix(*const Matrix),
    File(PathBuf),
}

impl<'a> KeyBuilder<'a> {
    pub fn new(plan: &'a ExecutionPlan<'a>) -> Self {
        Self {
            plan,
            hashes: RefCell::default(),
        }
    }

    /// Returns the key of the replays of `technique` in a scenario, under any budget.
    pub fn compute_key(&self, scenario_index: usize, purpose: Purpose, technique: &LabelledTechnique) -> ReplayKey {
        let scenario = &self.plan.scenarios[scenario_index];
        let case = scenario.case;
        let case_recipe = technique.apply_case_parameters(case).and_then(Result::ok);
        let recipe = case_recipe.as_ref().unwrap_or(&technique.recipe);
        let sample_size = self.plan.get_sample_size(purpose, scenario);

        let is_compiled = recipe.plug_ins.contains(&PlugIn::Compiled);
        let executable_hash = is_compiled.then(|| &*EXECUTABLE_HASH);
        let is_reusable = !recipe.plug_ins.contains(&PlugIn::Unversioned)
            && executable_hash != Some(&None)
            && !self.plan.design.metrics.iter().any(|metric| metric.is_custom);
        let source_hashes: Vec<String> = recipe.sources.iter().map(|path| self.hash_source(path)).collect();

        let hash = compute_hash((
            BUILD,
            self.hash_scenario(scenario_index),
            (purpose, sample_size.suite_count, sample_size.pass_count),
            compute_technique_signature(technique, case),
            (&recipe.plug_ins, executable_hash, source_hashes),
            self.hash_technique_inputs(scenario, recipe),
            // Two non-reusable techniques may behave differently although their parameters are equal.
            (!is_reusable).then_some(&technique.label),
        ));
        ReplayKey { hash, is_reusable }
    }

    /// Returns the column of each metric: its name, and the hash of any input that a key does not cover.
    pub fn list_metric_columns(&self, scenario_index: usize) -> Vec<String> {
        let subject = &self.plan.scenarios[scenario_index].subject;
        let mut columns = Vec::new();
        for metric in &self.plan.design.metrics {
            let matrix = match metric.target {
                Target::Coverage(criterion) => subject.get_coverage(criterion),
                Target::Faults => None,
            };
            columns.push(match matrix {
                Some(matrix) => format!("{} {}", metric.name, self.hash_matrix(matrix)),
                None => metric.name.to_owned(),
            });
        }
        columns
    }

    /// Hashes the coverage, times and texts that a technique receives, and whether a metric requires the whole order.
    fn hash_technique_inputs(&self, scenario: &Scenario, recipe: &Recipe) -> impl Hash + use<> {
        let subject = &*scenario.subject;
        let metrics = &self.plan.design.metrics;
        let mut coverage_hashes = Vec::new();
        for subject in std::iter::once(subject).chain(&subject.releases) {
            let matrices =
                select_coverage(subject, &recipe.coverage, &scenario.case.default_criteria).unwrap_or_default();
            coverage_hashes.push(Vec::from_iter(
                matrices.into_iter().map(|matrix| self.hash_matrix(matrix)),
            ));
        }

        let is_timed = scenario.budget_unit() == BudgetUnit::Time
            || recipe.needs_times
            || metrics.iter().any(|metric| metric.needs_times);
        let uses_subject_times = is_timed && scenario.time_spread.is_none();
        let times_hash =
            uses_subject_times.then(|| self.memoize(Input::Times(subject), || compute_hash(&subject.times)));
        let texts_hash = recipe
            .needs_texts
            .then(|| self.memoize(Input::Texts(subject), || compute_hash(&subject.texts)));
        let needs_whole_order = metrics.iter().any(|metric| metric.needs_whole_order);
        (coverage_hashes, is_timed, times_hash, texts_hash, needs_whole_order)
    }

    fn hash_scenario(&self, scenario_index: usize) -> String {
        self.memoize(Input::Scenario(scenario_index), || {
            let scenario = &self.plan.scenarios[scenario_index];
            let source = SuiteSource {
                plan_name: scenario.plan_name,
                time_spread: scenario.time_spread,
            };
            let training_hashes: Vec<String> = (scenario.training_subjects.iter())
                .map(|subject| self.hash_subject(subject))
                .collect();
            let suite_plan = scenario
                .subject
                .plans
                .get(scenario.plan_name)
                .filter(|_| !scenario.is_history());
            compute_hash((
                compute_scenario_signature(self.plan.design, scenario.case, source),
                self.hash_subject(&scenario.subject),
                training_hashes,
                (&scenario.suite_ids, scenario.draw_count(), scenario.session_count()),
                suite_plan,
            ))
        })
    }

    /// Hashes the data on which all replays of `subject` depend.
    fn hash_subject(&self, subject: &Subject) -> String {
        self.memoize(Input::Subject(subject), || {
            // No `..` here, so that a new field cannot be forgotten. The ignored ones are hashed where they are used.
            let Subject {
                name,
                tests,
                test_names,
                faults,
                severities,
                versions,
                builds,
                releases,
                coverage: _,
                texts: _,
                times: _,
                plans: _,
                provenance: _,
                warnings: _,
            } = subject;
            let severities: Option<Vec<u64>> = severities
                .as_ref()
                .map(|severities| severities.iter().map(|severity| severity.to_bits()).collect());
            let release_hashes: Vec<String> = releases.iter().map(|release| self.hash_subject(release)).collect();
            compute_hash((
                name,
                tests,
                test_names,
                faults,
                severities,
                versions,
                builds,
                release_hashes,
            ))
        })
    }

    fn hash_matrix(&self, matrix: &Matrix) -> String {
        self.memoize(Input::Matrix(matrix), || compute_hash(matrix))
    }

    /// An unreadable file is not an error here: the technique that needs it reports it.
    fn hash_source(&self, path: &Path) -> String {
        self.memoize(Input::File(path.to_owned()), || hash_file(path).unwrap_or_default())
    }

    fn memoize(&self, input: Input, compute_value: impl FnOnce() -> String) -> String {
        if let Some(hash) = self.hashes.borrow().get(&input) {
            return hash.clone();
        }
        let hash = compute_value();
        self.hashes.borrow_mut().insert(input, hash.clone());
        hash
    }
}
