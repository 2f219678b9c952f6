//! Determines which replays of each part are missing from the store, so that only those are executed.

use priolab_model::Budget;
use priolab_results::{Batch, PartId, PartitionPlan, Purpose, ScoreStore, group_by_key};
use rayon::iter::{IntoParallelRefIterator, ParallelIterator};

use crate::plan::ExecutionPlan;

/// A subset of the techniques and budgets of a batch.
#[derive(Clone, Debug, PartialEq)]
pub struct Selection {
    pub batch_index: usize,
    /// Indices into the batch's techniques.
    pub technique_indices: Vec<usize>,
    pub budgets: Vec<Budget>,
}

impl Selection {
    /// The number of replays per suite.
    pub fn count_replays(&self) -> usize {
        self.technique_indices.len() * self.budgets.len()
    }
}

/// A part, and its replays that are not stored. Each selection is stored as one file.
pub struct PendingPart {
    pub id: PartId,
    pub selections: Vec<Selection>,
}

/// Returns the units of `part`. Those of a summary are in descending order of suite size.
pub fn list_units(plan: &ExecutionPlan, batch: &Batch, part: PartId) -> Vec<usize> {
    let range = batch.unit_range(part);
    match batch.purpose {
        Purpose::Summary => plan.scenarios[batch.scenario_index].indices_by_size[range].to_vec(),
        _ => range.collect(),
    }
}

/// Returns an element for each of `parts`, which has no selections if the part is completely stored.
pub fn find_pending_parts(
    plan: &ExecutionPlan,
    partition: &PartitionPlan,
    store: &ScoreStore,
    parts: impl Iterator<Item = PartId>,
) -> Vec<PendingPart> {
    group_by_key(parts.map(|part| (part.batch, part)))
        .par_iter()
        .flat_map_iter(|(batch_index, parts)| {
            let batch = &partition.batches[*batch_index];
            let units_by_part: Vec<_> = parts.iter().map(|&part| list_units(plan, batch, part)).collect();
            let missing_budgets = find_missing_budgets(partition, store, batch, &units_by_part);
            parts
                .iter()
                .zip(missing_budgets)
                .map(move |(&id, budgets_by_technique)| PendingPart {
                    id,
                    selections: group_techniques(batch, id, budgets_by_technique),
                })
        })
        .collect()
}

/// For each part and technique, returns the budgets under which one of the part's units is not stored.
fn find_missing_budgets(
    partition: &PartitionPlan,
    store: &ScoreStore,
    batch: &Batch,
    units_by_part: &[Vec<usize>],
) -> Vec<Vec<Vec<Budget>>> {
    let columns = partition.list_columns(batch);
    let mut missing_budgets = vec![vec![Vec::new(); batch.keys.len()]; units_by_part.len()];
    for (technique_index, key) in batch.keys.iter().enumerate() {
        for &budget in partition.get_budgets(batch) {
            let is_stored = store.find_stored_units(key, budget, &columns, batch.unit_count);
            for (units, budgets_by_technique) in units_by_part.iter().zip(&mut missing_budgets) {
                if !units.iter().all(|&unit| is_stored[unit]) {
                    budgets_by_technique[technique_index].push(budget);
                }
            }
        }
    }
    missing_budgets
}

/// Groups the techniques that lack the same budgets, so that they share the preparation of each suite.
///
/// Techniques that are not reusable form their own groups, because the next run deletes their checkpoints.
fn group_techniques(batch: &Batch, part: PartId, budgets_by_technique: Vec<Vec<Budget>>) -> Vec<Selection> {
    let keyed_indices = (budgets_by_technique.into_iter().enumerate())
        .filter(|(_, budgets)| !budgets.is_empty())
        .map(|(index, budgets)| ((budgets, batch.keys[index].is_reusable), index));
    group_by_key(keyed_indices)
        .into_iter()
        .map(|((budgets, _), technique_indices)| Selection {
            batch_index: part.batch,
            technique_indices,
            budgets,
        })
        .collect()
}
