//! Totals of the solver records of a run.

use priolab_results::SolverRecord;

/// The integer programs of several cells.
#[derive(Default)]
pub struct SolverTotals {
    /// The number of integer programs.
    pub instance_count: usize,
    /// The number of solutions that are proven optimal.
    pub proven_count: usize,
    /// The largest optimality gap, in percent.
    pub max_gap_percent: f64,
}

impl SolverTotals {
    /// Sums `records`.
    pub fn from_records<'a>(records: impl IntoIterator<Item = &'a SolverRecord>) -> Self {
        let mut totals = Self::default();
        for record in records {
            totals.instance_count += record.instances;
            totals.proven_count += record.proven;
            totals.max_gap_percent = totals.max_gap_percent.max(100.0 * record.largest_gap);
        }
        totals
    }

    /// Rounded down to one decimal, so that 100.0 means that every instance is proven. `None` without instances.
    pub fn proven_percent(&self) -> Option<f64> {
        let per_mille = (1000 * self.proven_count).checked_div(self.instance_count)?;
        Some(per_mille as f64 / 10.0)
    }
}
