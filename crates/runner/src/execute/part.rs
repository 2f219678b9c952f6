//! Replays one part in memory, in parallel over its passes, its chunks of suites and its techniques.

use std::collections::HashMap;
use std::sync::{Mutex, PoisonError};

use priolab_model::{Budget, Nanos, Subject, Version};
use priolab_results::{Batch, Detail, Exports};
use priolab_techniques::engine::{
    self, OrderCache, PreparedHistory, PreparedPool, PreparedSuite, Replay, ReplayError, ReplayScores,
};
use priolab_techniques::{Coverage, Recipe};
use rayon::iter::{IndexedParallelIterator, IntoParallelIterator, IntoParallelRefIterator, ParallelIterator};
use rayon::slice::ParallelSlice;

use super::part_output::ChunkOutput;
use super::pending::Selection;
use crate::config::{Design, Protocol, VersionSelection};
use crate::plan::{Scenario, VersionSampler, select_coverage, select_release_coverage};
use crate::{Error, Progress};

/// A thread replays suites in chunks, which are small enough that all threads finish at about the same time.
const MAX_SUITES_PER_CHUNK: usize = 8;
const MIN_CHUNKS_PER_SCENARIO: usize = 32;

/// One replay of a list of suites.
pub struct Pass {
    /// Indices into [`Scenario::suite_ids`].
    pub suite_indices: Vec<usize>,
    /// The index of the draw of versions that all suites share. `None` uses the versions of the scenario.
    pub shared_draw: Option<usize>,
}

enum PreparedSubject<'a> {
    Pool(PreparedPool<'a>),
    History(PreparedHistory<'a>),
}

/// Identifies a list of coverage matrices by their addresses.
type CoverageKey = Vec<usize>;

struct PreparedTechnique<'a> {
    recipe: &'a Recipe,
    /// Replaces `recipe` if the case overrides parameters.
    case_recipe: Option<Recipe>,
    coverage_key: CoverageKey,
}

/// The order caches of a finished chunk, one per technique. The next chunk often has suites of the same size.
struct IdleCaches {
    selection: Selection,
    caches: Vec<OrderCache>,
}

/// The data that all parts of one scenario share.
pub struct ScenarioReplayer<'a> {
    design: &'a Design,
    scenario: &'a Scenario<'a>,
    exports: Exports,
    progress: &'a dyn Progress,
    prepared_subject: PreparedSubject<'a>,
    techniques_by_label: HashMap<&'a str, PreparedTechnique<'a>>,
    /// Techniques that use the same matrices share one `Coverage`.
    coverages: HashMap<CoverageKey, Coverage<'a>>,
    idle_caches: Mutex<Vec<IdleCaches>>,
}

/// Prepares `scenario`, and calls `replay` with the result.
pub fn with_scenario_replayer(
    design: &Design,
    scenario: &Scenario,
    exports: Exports,
    progress: &dyn Progress,
    replay: impl FnOnce(&ScenarioReplayer) -> Result<(), Error>,
) -> Result<(), Error> {
    let pool_times = scenario.get_pool_times();
    let training_subjects: Vec<_> = scenario.training_subjects.iter().map(|subject| &**subject).collect();
    replay(&ScenarioReplayer::new(
        design,
        scenario,
        pool_times.as_deref(),
        &training_subjects,
        exports,
        progress,
    ))
}

/// Replays the technique `label` on one suite, and returns the score of each session by metric. Returns `None` if the
/// technique cannot run in `scenario`.
pub fn replay_single_suite(
    design: &Design,
    scenario: &Scenario,
    label: &str,
    budget: Budget,
    suite_index: usize,
) -> Result<Option<Vec<Vec<f64>>>, Error> {
    let mut scores = None;
    with_scenario_replayer(design, scenario, Exports::default(), &(), |shared| {
        if shared.techniques_by_label.contains_key(label) {
            let selection = Selection {
                batch_index: 0,
                technique_indices: vec![0],
                budgets: vec![budget],
            };
            let replayer = PartReplayer {
                shared,
                selection: &selection,
                details: &[],
                labels: vec![label],
                replays: vec![shared.build_replay(label, &selection.budgets, &|| false)],
            };
            let mut output = replayer.replay_chunk(&[suite_index], scenario.version_sampler.as_ref())?;
            scores = Some(std::mem::take(&mut output.scores[0][0].scores));
        }
        Ok(())
    })?;
    Ok(scores)
}

impl<'a> ScenarioReplayer<'a> {
    fn new(
        design: &'a Design,
        scenario: &'a Scenario<'a>,
        pool_times: Option<&'a [Nanos]>,
        training_subjects: &'a [&'a Subject],
        exports: Exports,
        progress: &'a dyn Progress,
    ) -> Self {
        let subject = &*scenario.subject;
        let case = scenario.case;
        let prepared_subject = match &subject.faults {
            Some(faults) if !scenario.is_history() => {
                let mut pool = PreparedPool::new(faults, subject.severities.as_deref(), pool_times);
                for (metric, criterion) in design.list_coverage_metrics() {
                    pool.add_coverage(
                        metric.target,
                        subject
                            .get_coverage(criterion)
                            .expect("the scenario checked the criterion"),
                    );
                }
                for training_subject in training_subjects {
                    pool.add_training_subject(training_subject);
                }
                PreparedSubject::Pool(pool)
            }
            _ => PreparedSubject::History(PreparedHistory::new(subject, &case.history, training_subjects)),
        };

        let mut coverages = HashMap::new();
        let mut techniques_by_label = HashMap::new();
        for technique in scenario.select_runnable(design.all_techniques()) {
            let matrices =
                select_coverage(subject, &technique.recipe.coverage, &case.default_criteria).unwrap_or_default();
            let coverage_key: CoverageKey = matrices
                .iter()
                .map(|&matrix| std::ptr::from_ref(matrix).addr())
                .collect();
            if !matrices.is_empty() {
                coverages.entry(coverage_key.clone()).or_insert_with(|| {
                    let coverage_need = &technique.recipe.coverage;
                    Coverage::new(matrices).with_releases(select_release_coverage(
                        subject,
                        coverage_need,
                        &case.default_criteria,
                    ))
                });
            }

            let prepared_technique = PreparedTechnique {
                recipe: &technique.recipe,
                case_recipe: technique.apply_case_parameters(case).and_then(Result::ok),
                coverage_key,
            };
            techniques_by_label.insert(technique.label.as_str(), prepared_technique);
        }

        Self {
            design,
            scenario,
            exports,
            progress,
            prepared_subject,
            techniques_by_label,
            coverages,
            idle_caches: Mutex::default(),
        }
    }

    /// Returns the chunks of each of `passes`, in suite order.
    pub fn replay_selection(
        &self,
        batch: &Batch,
        selection: &Selection,
        passes: &[Pass],
        details: &[Detail],
        is_cancelled: &(dyn Fn() -> bool + Sync),
    ) -> Result<Vec<Vec<ChunkOutput>>, Error> {
        let labels: Vec<&str> = selection
            .technique_indices
            .iter()
            .map(|&index| batch.techniques[index].as_str())
            .collect();
        let replayer = PartReplayer {
            shared: self,
            selection,
            details,
            replays: labels
                .iter()
                .map(|label| self.build_replay(label, &selection.budgets, is_cancelled))
                .collect(),
            labels,
        };
        passes.par_iter().map(|pass| replayer.replay_pass(pass)).collect()
    }

    fn build_replay<'r>(
        &'r self,
        label: &str,
        budgets: &'r [Budget],
        is_cancelled: &'r (dyn Fn() -> bool + Sync),
    ) -> Replay<'r> {
        let technique = &self.techniques_by_label[label];
        let case = self.scenario.case;
        Replay {
            subject: &self.scenario.subject,
            recipe: technique.case_recipe.as_ref().unwrap_or(technique.recipe),
            coverage: self.coverages.get(&technique.coverage_key),
            ties: case.ties.unwrap_or_default(),
            budgets,
            unit: self.scenario.budget_unit(),
            metrics: &self.design.metrics,
            keeps_orders: self.exports.orders,
            measures_time: self.exports.timings,
            is_cancelled,
        }
    }
}

struct PartReplayer<'a> {
    shared: &'a ScenarioReplayer<'a>,
    selection: &'a Selection,
    details: &'a [Detail],
    labels: Vec<&'a str>,
    /// One replay per element of `labels`.
    replays: Vec<Replay<'a>>,
}

impl PartReplayer<'_> {
    fn replay_pass(&self, pass: &Pass) -> Result<Vec<ChunkOutput>, Error> {
        let scenario = self.shared.scenario;
        let shared_sampler = match (&scenario.version_sampler, pass.shared_draw) {
            (Some(sampler), Some(draw_index)) => Some(sampler.to_shared_draw(draw_index)),
            _ => None,
        };
        let sampler = shared_sampler.as_ref().or(scenario.version_sampler.as_ref());

        let chunk_size = (scenario.suite_ids.len() / MIN_CHUNKS_PER_SCENARIO).clamp(1, MAX_SUITES_PER_CHUNK);
        pass.suite_indices
            .par_chunks(chunk_size)
            .with_max_len(1)
            .map(|suite_indices| self.replay_chunk(suite_indices, sampler))
            .collect()
    }

    fn replay_chunk(&self, suite_indices: &[usize], sampler: Option<&VersionSampler>) -> Result<ChunkOutput, Error> {
        let ScenarioReplayer { design, scenario, .. } = *self.shared;
        let mut output = ChunkOutput::new(self.replays.len(), self.selection.budgets.len());

        let mut caches = self.acquire_caches();

        for &suite_index in suite_indices {
            let scores = &mut output.scores;
            let suite_id = scenario.suite_ids[suite_index];
            let seed = scenario.derive_suite_seed(design, suite_id);
            match &self.shared.prepared_subject {
                PreparedSubject::History(history) => {
                    self.replay_techniques(suite_id, &mut caches, scores, |replay, _, scores| {
                        replay.run_history(history, suite_id, seed, scores)
                    })?;
                }
                PreparedSubject::Pool(pool) => {
                    let sampler = sampler.expect("a test pool has versions");
                    let all_versions = sampler.sample_versions(suite_id);
                    let all_versions: Vec<&Version> = all_versions.iter().collect();
                    let tests = scenario.suite_tests(suite_id);
                    // `OneOrder` reuses one order for all draws of versions, whereas `Sessions` restarts for each draw.
                    let versions_per_replay = match scenario.case.protocol {
                        Protocol::Sessions => sampler.session_count,
                        Protocol::OneOrder => all_versions.len(),
                    };
                    for versions in all_versions.chunks(versions_per_replay) {
                        let fault_schedule = match (sampler.selection, scenario.case.protocol) {
                            (VersionSelection::FixedWhenFound, _) => engine::FaultSchedule::FixedWhenFound(versions),
                            (_, Protocol::Sessions) => engine::FaultSchedule::Sessions(versions),
                            (_, Protocol::OneOrder) => engine::FaultSchedule::OneOrder(versions),
                        };
                        let mut suite = PreparedSuite::new(pool, &tests, fault_schedule).with_index(suite_id);
                        if let Some(times) = scenario.sample_suite_times(suite_id) {
                            suite = suite.with_times(times);
                        }
                        self.replay_techniques(suite_id, &mut caches, scores, |replay, cache, scores| {
                            replay.run_suite(&suite, seed, cache, scores)
                        })?;
                    }
                }
            }

            output.finish_suite(suite_index, self.details);

            let work = scenario.estimate_work(suite_id) / scenario.case.budgets.len() * self.selection.count_replays();
            self.shared.progress.advance(work as u64);
        }

        self.release_caches(caches);
        Ok(output)
    }

    /// Calls `replay_suite` for all techniques in parallel, each with its cache and its scores.
    fn replay_techniques(
        &self,
        suite_id: usize,
        caches: &mut [OrderCache],
        scores: &mut [Vec<ReplayScores>],
        replay_suite: impl Fn(&Replay, &mut OrderCache, &mut [ReplayScores]) -> Result<(), ReplayError> + Sync,
    ) -> Result<(), Error> {
        let scenario = self.shared.scenario;
        (&self.labels, &self.replays, caches, scores)
            .into_par_iter()
            .try_for_each(
                |(label, replay, cache, scores)| match replay_suite(replay, cache, scores) {
                    Ok(()) => Ok(()),
                    Err(_) if (replay.is_cancelled)() => Err(Error::Cancelled),
                    Err(cause) => Err(Error::Technique {
                        label: label.to_string(),
                        subject: scenario.subject.name.clone(),
                        plan: scenario.plan_name.to_owned(),
                        suite: suite_id,
                        cause,
                    }),
                },
            )
    }

    /// Reuses the most recently released caches if they belong to this selection, and discards them otherwise.
    fn acquire_caches(&self) -> Vec<OrderCache> {
        let idle_entry = self
            .shared
            .idle_caches
            .lock()
            .unwrap_or_else(PoisonError::into_inner)
            .pop();
        match idle_entry {
            Some(idle_entry) if idle_entry.selection == *self.selection => idle_entry.caches,
            _ => Vec::from_fn(self.replays.len(), |_| OrderCache::default()),
        }
    }

    fn release_caches(&self, caches: Vec<OrderCache>) {
        let idle_entry = IdleCaches {
            selection: self.selection.clone(),
            caches,
        };
        self.shared
            .idle_caches
            .lock()
            .unwrap_or_else(PoisonError::into_inner)
            .push(idle_entry);
    }
}
