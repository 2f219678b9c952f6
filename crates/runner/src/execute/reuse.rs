//! Statistics on the reuse of stored scores.

use std::collections::HashSet;
use std::fmt;

use priolab_results::{PartId, PartitionPlan, Purpose, collect_distinct};

use super::pending::PendingPart;

/// The cells and work reused from earlier or interrupted runs in the same directory. Displayed as a sentence.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Reuse {
    /// The number of cells in the run or the shard, without the reruns of a sweep.
    pub cell_count: usize,
    /// The number of cells whose scores are all stored.
    pub reused_cell_count: usize,
    /// The estimated fraction of the work that is stored, which includes partly stored cells.
    pub work_fraction: f64,
    /// The labels of the plug-ins that are never reused, because they declare no revision.
    pub unversioned_labels: Vec<String>,
}

impl Reuse {
    pub(super) fn new(partition: &PartitionPlan, parts: &[PendingPart], work_fraction: f64) -> Self {
        let mut batch_indices = HashSet::new();
        let mut pending_cells = HashSet::new();
        for PendingPart { id, selections } in parts {
            let PartId { batch, .. } = *id;
            if partition.batches[batch].purpose != Purpose::Summary {
                continue;
            }
            batch_indices.insert(batch);
            for selection in selections {
                for &technique_index in &selection.technique_indices {
                    pending_cells.extend(selection.budgets.iter().map(|&budget| (batch, technique_index, budget)));
                }
            }
        }

        let batches = batch_indices.iter().map(|&index| &partition.batches[index]);
        let cell_count_per_metric: usize = batches
            .map(|batch| batch.techniques.len() * partition.get_budgets(batch).len())
            .sum();
        let metric_count = partition.manifest.metrics.len();
        let labelled_keys = (partition.batches.iter()).flat_map(|batch| batch.techniques.iter().zip(&batch.keys));
        let unversioned_labels = labelled_keys
            .filter(|(_, key)| !key.is_reusable)
            .map(|(label, _)| label.clone());
        Self {
            cell_count: cell_count_per_metric * metric_count,
            reused_cell_count: (cell_count_per_metric - pending_cells.len()) * metric_count,
            work_fraction,
            unversioned_labels: collect_distinct(unversioned_labels),
        }
    }
}

impl fmt::Display for Reuse {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        write!(
            formatter,
            "reused {} of {} cells, {:.0}% of the work",
            self.reused_cell_count,
            self.cell_count,
            100.0 * self.work_fraction
        )?;
        if !self.unversioned_labels.is_empty() {
            let labels = priolab_subjects::format_name_list(&self.unversioned_labels);
            write!(
                formatter,
                "; a plug-in without a `revision` is always replayed: {labels}"
            )?;
        }
        Ok(())
    }
}
