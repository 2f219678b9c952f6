//! Distributes the parts that are not stored yet over all threads, and stores each part as soon as it is finished.

use std::sync::OnceLock;
use std::sync::atomic::{AtomicUsize, Ordering};

use priolab_analysis::replication::screen_variants;
use priolab_results::{Batch, Layout, PartId, PartitionPlan, Purpose, ScoreStore, Units};
use rayon::iter::{IndexedParallelIterator, IntoParallelIterator, ParallelIterator};

use super::part::{Pass, ScenarioReplayer, with_scenario_replayer};
use super::part_output::PartOutput;
use super::pending::{PendingPart, find_pending_parts, list_units};
use crate::plan::{ExecutionPlan, add_reruns};
use crate::{Error, Progress, Reuse};

pub struct Scheduler<'a> {
    plan: &'a ExecutionPlan<'a>,
    store: &'a ScoreStore,
    progress: &'a dyn Progress,
}

impl<'a> Scheduler<'a> {
    pub fn new(plan: &'a ExecutionPlan<'a>, store: &'a ScoreStore, progress: &'a dyn Progress) -> Self {
        Self { plan, store, progress }
    }

    /// Replays all parts. For a sweep, then adds its best variants to `partition` and replays those too.
    pub fn replay_all_parts(&self, partition: &mut PartitionPlan) -> Result<(), Error> {
        self.replay_parts(partition, partition.parts())?;

        if partition.has_reruns() {
            let screening = screen_variants(partition, self.store, &self.plan.design.analysis_spec.report)?;
            let finished_count = partition.parts().count();
            add_reruns(self.plan, partition, &screening);
            self.replay_parts(partition, partition.parts().skip(finished_count))?;
        }
        Ok(())
    }

    /// Counts the cells and the work of `parts` that are already stored.
    pub fn measure_reuse(&self, partition: &PartitionPlan, parts: impl Iterator<Item = PartId>) -> Reuse {
        let parts = find_pending_parts(self.plan, partition, self.store, parts);
        let (total_work, stored_work) = self.estimate_work(partition, &parts);
        Reuse::new(partition, &parts, stored_work as f64 / total_work.max(1) as f64)
    }

    /// Executes the replays of `parts` that are not stored, as one progress stage.
    pub fn replay_parts(&self, partition: &PartitionPlan, parts: impl Iterator<Item = PartId>) -> Result<(), Error> {
        let mut parts = find_pending_parts(self.plan, partition, self.store, parts);
        let (total_work, stored_work) = self.estimate_work(partition, &parts);
        self.progress.start(total_work, stored_work);
        parts.retain(|part| !part.selections.is_empty());

        // One scenario at a time, so that only one prepared subject is in memory.
        let get_scenario_index = |part: &PendingPart| partition.batches[part.id.batch].scenario_index;
        for parts in parts.chunk_by(|left, right| get_scenario_index(left) == get_scenario_index(right)) {
            let scenario = &self.plan.scenarios[get_scenario_index(&parts[0])];
            with_scenario_replayer(
                self.plan.design,
                scenario,
                partition.exports,
                self.progress,
                |replayer| self.replay_scenario_parts(replayer, partition, parts),
            )?;
        }
        Ok(())
    }

    /// Returns the total work and the stored work of `parts`.
    fn estimate_work(&self, partition: &PartitionPlan, parts: &[PendingPart]) -> (u64, u64) {
        let mut total_work = 0;
        let mut pending_work = 0;
        for part in parts {
            let batch = &partition.batches[part.id.batch];
            let scenario = &self.plan.scenarios[batch.scenario_index];
            let budget_count = scenario.case.budgets.len();
            let work_per_replay: usize = self
                .list_passes(batch, part.id)
                .iter()
                .flat_map(|pass| &pass.suite_indices)
                .map(|&index| scenario.estimate_work(scenario.suite_ids[index]) / budget_count)
                .sum();
            total_work += work_per_replay * batch.techniques.len() * budget_count;
            for selection in &part.selections {
                pending_work += work_per_replay * selection.count_replays();
            }
        }
        (total_work as u64, (total_work - pending_work) as u64)
    }

    /// A part of the summary has one pass over a range of suites. Any other part has one pass per unit.
    fn list_passes(&self, batch: &Batch, part: PartId) -> Vec<Pass> {
        let scenario = &self.plan.scenarios[batch.scenario_index];
        let suite_count = self.plan.get_sample_size(batch.purpose, scenario).suite_count;
        let units = batch.unit_range(part);

        match batch.purpose {
            Purpose::Summary => vec![Pass {
                suite_indices: list_units(self.plan, batch, part),
                shared_draw: None,
            }],
            Purpose::Joint | Purpose::JointScreening => units
                .map(|draw_index| Pass {
                    suite_indices: scenario.sample_suite_indices(suite_count, draw_index),
                    shared_draw: Some(draw_index),
                })
                .collect(),
            Purpose::Screening | Purpose::Bands => {
                let mut first_suites = scenario.indices_by_size.clone();
                first_suites.retain(|&index| index < suite_count);
                units
                    .map(|draw_index| Pass {
                        suite_indices: first_suites.clone(),
                        shared_draw: (batch.purpose == Purpose::Bands).then_some(draw_index),
                    })
                    .collect()
            }
        }
    }

    /// Replays `parts`, which all belong to one scenario. The first error cancels the other parts.
    fn replay_scenario_parts(
        &self,
        replayer: &ScenarioReplayer,
        partition: &PartitionPlan,
        parts: &[PendingPart],
    ) -> Result<(), Error> {
        let first_error = OnceLock::new();
        let is_cancelled = || self.progress.is_cancelled() || first_error.get().is_some();

        // One worker per thread takes parts from a queue. In a parallel loop over the parts, a thread that waits for a
        // nested loop would steal further parts, so that an unbounded number would be in progress.
        let next_index = AtomicUsize::new(0);
        let workers = (0..rayon::current_num_threads()).into_par_iter().with_max_len(1);
        workers.for_each(|_| {
            while first_error.get().is_none()
                && let Some(part) = parts.get(next_index.fetch_add(1, Ordering::Relaxed))
            {
                if self.store.try_claim_part(part.id)
                    && let Err(error) = self.replay_and_store_part(replayer, partition, part, &is_cancelled)
                {
                    first_error.get_or_init(|| error);
                }
            }
        });

        match first_error.into_inner() {
            Some(error) => Err(error),
            None => Ok(()),
        }
    }

    fn replay_and_store_part(
        &self,
        replayer: &ScenarioReplayer,
        partition: &PartitionPlan,
        part: &PendingPart,
        is_cancelled: &(dyn Fn() -> bool + Sync),
    ) -> Result<(), Error> {
        let batch = &partition.batches[part.id.batch];
        let passes = self.list_passes(batch, part.id);
        for selection in &part.selections {
            let details = partition.list_details(batch);
            let output = PartOutput {
                purpose: batch.purpose,
                units: list_units(self.plan, batch, part.id),
                passes: replayer.replay_selection(batch, selection, &passes, &details, is_cancelled)?,
                details,
            };
            let layout = Layout {
                keys: selection
                    .technique_indices
                    .iter()
                    .map(|&index| batch.keys[index].clone())
                    .collect(),
                budgets: selection.budgets.clone(),
                columns: partition.list_columns(batch),
                units: Units::Subset(output.units.clone()),
            };
            self.store.write(layout, output.encode_blocks())?;
        }
        Ok(())
    }
}
