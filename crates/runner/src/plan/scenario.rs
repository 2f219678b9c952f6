//! The suites, versions and times on which all techniques are compared.
//!
//! All random choices are derived from the seed of the experiment and the names of the subject and plan. They do not
//! depend on the techniques, so adding a technique changes no other scores.

use std::borrow::Cow;
use std::cmp::Reverse;
use std::sync::Arc;

use priolab_model::{Budget, BudgetUnit, Nanos, Plan, Seed, Subject, WHOLE_PLAN};
use priolab_subjects::{FaultSet, get_missing_part_hint};
use priolab_techniques::engine::PreparedHistory;
use priolab_techniques::metrics::{Metric, OptimalBound, Scope};
use priolab_techniques::{CoverageNeed, OrderDependency};
use rand::RngExt;
use rand::seq::index;
use rand_distr::StandardNormal;

use super::requirements::{describe_missing_input, require_coverage, select_coverage};
use super::versions::VersionSampler;
use crate::config::{Case, Design, LabelledTechnique, SuiteSelection, SuiteSource, TimeSampling, VersionSelection};

/// The median of simulated test times, in nanoseconds. Only the ratios of the times matter.
const MEDIAN_SIMULATED_TIME: f64 = 1e6;

/// The default number of repetitions of a whole pool or a history, where one would not show the sampling error.
const DEFAULT_REPETITION_COUNT: usize = 10;

/// One subject under one suite source of one case.
///
/// A *suite ID* identifies a suite within its plan, and a *suite index* is an index into `suite_ids`. On a CI history,
/// each "suite" is a repetition of the whole history with another seed.
pub struct Scenario<'a> {
    pub subject: Arc<Subject>,
    pub case: &'a Case,
    pub plan_name: &'a str,
    /// The value of the summary's `suites` column.
    pub label: String,
    /// `None` if the subject's times are used.
    pub time_spread: Option<f64>,
    /// The suites that are replayed, in ascending order.
    pub suite_ids: Vec<usize>,
    /// The suite indices by descending suite size. Consecutive suites of equal size can share cached orders.
    pub indices_by_size: Vec<usize>,
    /// `None` for a CI history, whose sessions are its builds.
    pub version_sampler: Option<VersionSampler>,
    /// The subjects on which techniques may train, each with builds.
    pub training_subjects: Vec<Arc<Subject>>,
    subject_seed: Seed,
}

impl<'a> Scenario<'a> {
    /// Fails, with a hint, if the subject does not have the data that the case or the metrics require.
    pub fn new(
        design: &Design,
        case: &'a Case,
        subject: Arc<Subject>,
        source: SuiteSource<'a>,
    ) -> Result<Self, String> {
        let mut scenario = Self {
            subject_seed: Seed::new(design.seed).named(&subject.name),
            subject,
            case,
            plan_name: source.plan_name,
            label: case.format_label(source),
            time_spread: source.time_spread,
            suite_ids: Vec::new(),
            indices_by_size: Vec::new(),
            version_sampler: None,
            training_subjects: Vec::new(),
        };

        if scenario.is_history() {
            scenario.check_history(design)?;
            let repetition_count = case.suite_count.map_or_else(
                || scenario.get_default_repetition_count(design),
                |suite_count| suite_count.get(),
            );
            scenario.suite_ids = (0..repetition_count).collect();
        } else {
            scenario.version_sampler = Some(scenario.build_version_sampler(design)?);
            scenario.suite_ids = scenario.select_suites(design)?;
        }

        let mut indices: Vec<usize> = (0..scenario.suite_ids.len()).collect();
        indices.sort_by_key(|&index| Reverse(scenario.suite_size(scenario.suite_ids[index])));
        scenario.indices_by_size = indices;

        scenario.check_metric_inputs(design)?;
        Ok(scenario)
    }

    fn check_history(&self, design: &Design) -> Result<(), String> {
        let name = &self.subject.name;
        if self.plan_name != WHOLE_PLAN || self.time_spread.is_some() {
            return Err(format!(
                "{name} is a CI history, which requires `suites = [\"whole\"]` and does not support `time_spread`"
            ));
        }

        let history = PreparedHistory::new(&self.subject, &self.case.history, &[]);
        if !history.has_scored_failure() && design.metrics[0].scope != Scope::EveryBuild {
            return Err(format!(
                "no test of {name} fails in any scored build, so no order can be scored"
            ));
        }

        let has_tie_rule = self.case.ties.is_some()
            || design
                .techniques
                .iter()
                .all(|technique| technique.recipe.ties.is_some());
        if !has_tie_rule && history.suite_order_leaks_verdicts() {
            return Err(format!(
                "{name} lists its tests by verdict or in the order of their first failure, so breaking ties by suite \
                 order would leak future verdicts; add `ties = \"random\"` above the first table"
            ));
        }
        Ok(())
    }

    /// Checks that a subject without builds has the required faults and plan, and prepares its versions.
    fn build_version_sampler(&self, design: &Design) -> Result<VersionSampler, String> {
        let subject = &*self.subject;
        if let Some(metric) = design.metrics.iter().find(|metric| metric.scope != Scope::Anywhere) {
            return Err(format!(
                "metric `{}` requires a CI history, but subject `{}` has no builds",
                metric.name, subject.name
            ));
        }
        let Some(faults) = &subject.faults else {
            let input = if self.case.faults == FaultSet::Mutants {
                "mutants"
            } else {
                "faults"
            };
            return Err(describe_missing_input(subject, input));
        };
        if !subject.plans.contains_key(self.plan_name) {
            let hint = get_missing_part_hint(subject, self.plan_name);
            return Err(format!("{} has no {} suites; {hint}", subject.name, self.plan_name));
        }
        if faults.column_count() == 0 && !design.scores_faults() {
            return Ok(VersionSampler::without_faults(self.subject_seed));
        }
        VersionSampler::new(
            self.case.versions,
            self.case.protocol,
            subject,
            faults,
            self.subject_seed,
            !design.analysis_spec.report.claims.is_empty(),
        )
    }

    /// Returns `DEFAULT_REPETITION_COUNT` if all sessions of a repetition share a random draw, and otherwise 1.
    fn get_default_repetition_count(&self, design: &Design) -> usize {
        let needs_repetitions = |technique: &LabelledTechnique| {
            if !self.is_history() {
                return !self.is_deterministic(technique);
            }
            // Ties and random orders are resampled per build, so only randomness that persists across builds counts.
            let recipe = &technique.recipe;
            let has_inputs = recipe.coverage == CoverageNeed::None || !self.subject.coverage.is_empty();
            recipe.is_randomized && recipe.order_dependency != OrderDependency::Session && has_inputs
        };
        if self
            .select_runnable(&design.techniques)
            .into_iter()
            .any(needs_repetitions)
        {
            DEFAULT_REPETITION_COUNT
        } else {
            1
        }
    }

    /// Whether the scores of `technique` on a given suite are known not to depend on the suite's seed.
    pub fn is_deterministic(&self, technique: &LabelledTechnique) -> bool {
        let case_recipe = technique.apply_case_parameters(self.case).and_then(Result::ok);
        let recipe = case_recipe.as_ref().unwrap_or(&technique.recipe);
        let has_random_ties = recipe.ties.or(self.case.ties).unwrap_or_default().is_random();
        let has_random_versions = self
            .version_sampler
            .as_ref()
            .is_some_and(VersionSampler::varies_between_suites);
        let has_random_times =
            self.time_spread.is_some_and(|spread| spread > 0.0) && self.case.time_sampling == TimeSampling::PerSuite;
        // A user's technique may use any source of randomness.
        let may_be_randomized = recipe.is_randomized || !recipe.plug_ins.is_empty();
        !(may_be_randomized || has_random_ties || has_random_versions || has_random_times)
    }

    /// Whether the score of `optimal` is an upper bound on `metric` at every budget of the case.
    pub fn is_optimal_upper_bound(&self, metric: &Metric) -> bool {
        let has_time_limit =
            self.budget_unit() == BudgetUnit::Time && self.case.budgets.iter().any(|&budget| budget != Budget::FULL);
        let has_one_fault_per_test = self.is_history() && self.subject.releases.is_empty();
        match metric.optimal_bound {
            OptimalBound::Always if !has_one_fault_per_test => self.budget_unit() == BudgetUnit::Tests,
            OptimalBound::Always | OptimalBound::OneFaultPerTest => has_one_fault_per_test && !has_time_limit,
            OptimalBound::Never => false,
        }
    }

    fn select_suites(&self, design: &Design) -> Result<Vec<usize>, String> {
        let available_count = self.suite_plan().len();
        let count = match self.case.suite_count {
            Some(count) => count.get(),
            None if self.plan_name == WHOLE_PLAN => self.get_default_repetition_count(design).min(available_count),
            None => available_count,
        };
        if count > available_count {
            return Err(format!(
                "`suite_count` is {count}, but plan {} of {} has {available_count} suites",
                self.plan_name, self.subject.name
            ));
        }

        let mut suite_ids = match self.case.suite_selection {
            SuiteSelection::First => (0..count).collect(),
            SuiteSelection::Random => index::sample(&mut self.plan_seed().rng(), available_count, count).into_vec(),
        };
        suite_ids.sort_unstable();
        Ok(suite_ids)
    }

    /// Checks for the times and the statement coverage that the budget and the metrics require.
    fn check_metric_inputs(&self, design: &Design) -> Result<(), String> {
        // With `skip_missing`, the budgets of a history without durations count tests.
        let are_times_optional = design.skip_missing && self.is_history();
        if design.requires_times(self.case) && !are_times_optional {
            self.require_times()?;
        }

        for (metric, criterion) in design.list_coverage_metrics() {
            if self.is_history() {
                return Err(format!(
                    "metric `{}` is not defined on a CI history, and subject `{}` is one",
                    metric.name, self.subject.name
                ));
            }
            require_coverage(&self.subject, criterion)?;
        }
        Ok(())
    }

    /// Fails, with a hint, if the subject does not have the data that `technique` requires.
    pub fn check_technique(&self, technique: &LabelledTechnique) -> Result<(), String> {
        for candidate in technique.candidates() {
            self.check_technique(candidate)?;
        }
        if technique.recipe.needs_texts && self.subject.texts.is_none() {
            return Err(describe_missing_input(&self.subject, "texts"));
        }
        if technique.recipe.needs_times {
            self.require_times()?;
        }
        select_coverage(&self.subject, &technique.recipe.coverage, &self.case.default_criteria)?;
        Ok(())
    }

    fn require_times(&self) -> Result<(), String> {
        if self.has_times() {
            Ok(())
        } else {
            Err(describe_missing_input(&self.subject, "times"))
        }
    }

    /// Returns those of `techniques` that the case includes and whose required data is present.
    pub fn select_runnable<'t>(
        &self,
        techniques: impl IntoIterator<Item = &'t LabelledTechnique>,
    ) -> Vec<&'t LabelledTechnique> {
        techniques
            .into_iter()
            .filter(|technique| self.case.includes_technique(technique))
            .filter(|technique| self.check_technique(technique).is_ok())
            .collect()
    }

    pub fn is_history(&self) -> bool {
        self.subject.builds.is_some()
    }

    pub fn is_synthetic(&self) -> bool {
        self.subject.provenance.simulated
    }

    pub fn has_times(&self) -> bool {
        self.time_spread.is_some() || self.subject.has_times()
    }

    /// `None` for a CI history.
    pub fn version_selection(&self) -> Option<VersionSelection> {
        self.version_sampler.as_ref().map(|sampler| sampler.selection)
    }

    pub fn samples_versions_per_suite(&self) -> bool {
        self.version_selection() == Some(VersionSelection::PerSuite)
    }

    /// The budget unit of the case, or tests if there are no times.
    pub fn budget_unit(&self) -> BudgetUnit {
        if self.has_times() {
            self.case.budget_unit
        } else {
            BudgetUnit::Tests
        }
    }

    fn suite_plan(&self) -> &Plan {
        &self.subject.plans[self.plan_name]
    }

    fn plan_seed(&self) -> Seed {
        self.subject_seed.named(self.plan_name)
    }

    /// Returns the seed that every technique receives for this suite, regardless of its label or position.
    pub fn derive_suite_seed(&self, design: &Design, suite_id: usize) -> Seed {
        // The first repetition of a history uses the same seed as `priolab order`.
        if self.is_history() && suite_id == 0 {
            Seed::new(design.seed)
        } else {
            self.plan_seed().numbered(suite_id)
        }
    }

    /// The tests of a suite, as indices into the test pool.
    pub fn suite_tests(&self, suite_id: usize) -> Cow<'_, [u32]> {
        self.suite_plan().suite(suite_id)
    }

    pub fn suite_size(&self, suite_id: usize) -> usize {
        if self.is_history() {
            self.subject.tests
        } else {
            self.suite_plan().suite_size(suite_id)
        }
    }

    /// The number of sessions per suite.
    pub fn session_count(&self) -> usize {
        match &self.version_sampler {
            Some(sampler) => sampler.session_count,
            None => self.subject.builds.as_ref().map_or(0, Vec::len),
        }
    }

    /// The number of shared draws of versions that each suite is scored on.
    pub fn draw_count(&self) -> usize {
        self.version_sampler.as_ref().map_or(1, |sampler| sampler.draw_count)
    }

    /// Estimates the cost of replaying one technique on a suite, as the number of tests in all sessions and budgets.
    pub fn estimate_work(&self, suite_id: usize) -> usize {
        let test_count = match &self.subject.builds {
            Some(builds) => builds.iter().map(|build| build.runs.len()).sum(),
            None => self.suite_size(suite_id) * self.session_count(),
        };
        test_count * self.case.budgets.len()
    }

    /// Samples `suite_count` suite indices for one draw of the joint test, ordered by descending suite size.
    pub fn sample_suite_indices(&self, suite_count: usize, draw_index: usize) -> Vec<usize> {
        let mut rng = self.plan_seed().named("sample").numbered(draw_index).rng();
        let mut ranks = index::sample(&mut rng, self.suite_ids.len(), suite_count).into_vec();
        ranks.sort_unstable();
        ranks.into_iter().map(|rank| self.indices_by_size[rank]).collect()
    }

    /// Returns the times of the whole test pool: simulated if there is a time spread, and otherwise the subject's.
    pub fn get_pool_times(&self) -> Option<Cow<'_, [Nanos]>> {
        match self.time_spread {
            Some(spread) => Some(sample_times(self.subject_seed.named("times"), spread, self.subject.tests).into()),
            None => self.subject.times.as_deref().map(Cow::Borrowed),
        }
    }

    /// Samples the times of one suite's tests. Returns `None` unless times are simulated separately for each suite.
    pub fn sample_suite_times(&self, suite_id: usize) -> Option<Vec<Nanos>> {
        let spread = self.time_spread?;
        if self.case.time_sampling != TimeSampling::PerSuite {
            return None;
        }
        let seed = self
            .subject_seed
            .named("times")
            .named(self.plan_name)
            .numbered(suite_id);
        Some(sample_times(seed, spread, self.suite_size(suite_id)))
    }
}

/// Samples log-normal times, whose logarithm has the standard deviation `spread`.
fn sample_times(seed: Seed, spread: f64, test_count: usize) -> Vec<Nanos> {
    let mut rng = seed.rng();
    Vec::from_fn(test_count, |_| {
        let z_score: f64 = rng.sample(StandardNormal);
        // Unlike `f64::exp`, libm returns the same bits on every platform.
        (MEDIAN_SIMULATED_TIME * libm::exp(spread * z_score)).max(1.0) as Nanos
    })
}
