//! Detects plug-ins that behave differently in different shards, for example because they load different models.
//!
//! Every shard that runs a plug-in also replays it on the same few suites, and records a hash of the outcome.

use std::collections::{BTreeMap, HashSet};

use priolab_results::{Detail, Exports, PartitionPlan, Purpose, group_by_key};

use super::part::{Pass, with_scenario_replayer};
use super::part_output::PartOutput;
use super::pending::Selection;
use crate::config::compute_hash;
use crate::plan::ExecutionPlan;
use crate::{Error, Progress};

/// On a CI history, one repetition is replayed instead.
const PROBED_SUITE_COUNT: usize = 3;

/// Returns a hash for each plug-in in `labels`, from the smallest scenario in which it runs.
pub fn probe_plug_ins(
    plan: &ExecutionPlan,
    partition: &PartitionPlan,
    labels: &HashSet<&String>,
    progress: &dyn Progress,
) -> Result<BTreeMap<String, String>, Error> {
    let plug_in_labels: HashSet<&String> = (plan.design.all_techniques())
        .filter(|technique| !technique.recipe.plug_ins.is_empty() && labels.contains(&technique.label))
        .map(|technique| &technique.label)
        .collect();

    let mut batch_indices: Vec<usize> = (0..partition.batches.len()).collect();
    batch_indices.sort_by_cached_key(|&index| {
        let scenario = &plan.scenarios[partition.batches[index].scenario_index];
        scenario.estimate_work(scenario.suite_ids[0])
    });
    let mut seen_labels = HashSet::new();
    let mut selections = Vec::new();
    for batch_index in batch_indices {
        let batch = &partition.batches[batch_index];
        for (technique_index, label) in batch.techniques.iter().enumerate() {
            if plug_in_labels.contains(label) && seen_labels.insert(label) {
                let selection = Selection {
                    batch_index,
                    technique_indices: vec![technique_index],
                    budgets: partition.get_budgets(batch).to_vec(),
                };
                selections.push((batch.scenario_index, selection));
            }
        }
    }

    let mut hashes = BTreeMap::new();
    for (scenario_index, selections) in group_by_key(selections) {
        let scenario = &plan.scenarios[scenario_index];
        let max_suite_count = if scenario.is_history() { 1 } else { PROBED_SUITE_COUNT };
        let passes = [Pass {
            suite_indices: (0..scenario.suite_ids.len().min(max_suite_count)).collect(),
            shared_draw: None,
        }];
        let exports = Exports {
            orders: true,
            ..Exports::default()
        };

        with_scenario_replayer(plan.design, scenario, exports, &(), |replayer| {
            for selection in &selections {
                let batch = &partition.batches[selection.batch_index];
                let details = vec![Detail::Orders];
                let output = PartOutput {
                    purpose: Purpose::Summary,
                    units: passes[0].suite_indices.clone(),
                    passes: replayer
                        .replay_selection(batch, selection, &passes, &details, &|| progress.is_cancelled())?,
                    details,
                };
                let label = batch.techniques[selection.technique_indices[0]].clone();
                hashes.insert(label, hash_output(&output));
            }
            Ok(())
        })?;
    }
    Ok(hashes)
}

/// The sign of a NaN depends on the platform, so it is not hashed.
fn hash_output(output: &PartOutput) -> String {
    let values = output.encode_blocks().flat_map(|block| block.values);
    compute_hash(Vec::from_iter(
        values.map(|value| (!value.is_nan()).then(|| value.to_bits())),
    ))
}
