//! The raw scores of one cell, and the group that identifies it.

use priolab_model::Budget;

/// One subject, plan and budget: techniques are compared within a group.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Group<Text = String> {
    /// The subject's name.
    pub subject: Text,
    /// The scenario's label, which defaults to the name of its plan.
    pub suites: Text,
    /// The percentage of a suite that runs.
    pub budget: Budget,
}

/// Every score of one technique on one metric in one group.
#[derive(Clone, Debug)]
pub struct Scores {
    /// The technique's label.
    pub technique: String,
    /// The metric's name.
    pub metric: String,
    /// The number of values per suite: one per session or version, or 1 for a coverage metric.
    pub per_suite: usize,
    /// The scores in suite-major order, with NaN for a session without one. Equal indices are paired across techniques.
    pub values: Vec<f64>,
}

impl Scores {
    /// Iterates over the scores of each suite.
    pub fn suites(&self) -> impl Iterator<Item = &[f64]> {
        self.values.chunks(self.per_suite.max(1))
    }

    /// Returns the scores of one of the `draw_count` draws of versions that each suite has. A single score per suite
    /// belongs to all draws.
    pub fn select_draw(&self, draw_index: usize, draw_count: usize) -> Self {
        let scores_per_draw = self.per_suite.div_ceil(draw_count);
        let start = if self.per_suite > 1 {
            draw_index * scores_per_draw
        } else {
            0
        };
        Self {
            technique: self.technique.clone(),
            metric: self.metric.clone(),
            per_suite: scores_per_draw,
            values: self
                .suites()
                .flat_map(|suite| &suite[start..start + scores_per_draw])
                .copied()
                .collect(),
        }
    }

    /// Iterates over the mean and the score count of each suite. The mean is NaN if the count is 0.
    pub fn suite_means(&self) -> impl Iterator<Item = (f64, usize)> {
        self.suites().map(compute_mean_and_count)
    }
}

/// Returns the mean and the count of the scores that are not NaN. The mean is NaN if the count is 0.
pub fn compute_mean_and_count<'a>(scores: impl IntoIterator<Item = &'a f64>) -> (f64, usize) {
    let valid_scores = scores.into_iter().filter(|score| !score.is_nan());
    let (sum, count) = valid_scores.fold((0.0, 0), |(sum, count), score| (sum + score, count + 1));
    (sum / count as f64, count)
}
