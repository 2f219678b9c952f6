//! The joint tests of one technique, summed over the subjects.

use priolab_results::JointTestRow;

use super::count_passing_subjects;

/// The totals of one technique's joint tests against one published label.
pub struct JointTestTotals {
    /// The number of subjects on which the test does not reject.
    pub passing_count: usize,
    /// The number of subjects.
    pub subject_count: usize,
    /// The number of published means.
    pub mean_count: usize,
    /// The sum of Hotelling's T².
    pub t_squared: f64,
    /// The sum of the log-likelihoods.
    pub log_likelihood: f64,
    /// The mean absolute difference over all published means.
    pub error: f64,
}

impl JointTestTotals {
    /// Sums `rows`, which has one row per subject.
    pub fn from_rows(rows: &[&JointTestRow]) -> Self {
        let mean_count: u64 = rows.iter().map(|row| row.cells).sum();
        let error_sum: f64 = rows.iter().map(|row| row.error * row.cells as f64).sum();
        Self {
            passing_count: count_passing_subjects(rows),
            subject_count: rows.len(),
            mean_count: mean_count as usize,
            t_squared: rows.iter().map(|row| row.t2).sum(),
            log_likelihood: rows.iter().map(|row| row.log_likelihood).sum(),
            error: error_sum / mean_count as f64,
        }
    }
}
