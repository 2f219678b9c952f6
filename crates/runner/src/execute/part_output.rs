//! Converts the output of the engine to the blocks of a score file.
//!
//! A unit of the summary has one score per session, and any other unit has the mean of its pass.

use std::collections::HashMap;
use std::mem::take;

use priolab_results::{Detail, Purpose, StoredOrder, ValueBlock, compute_mean_and_count};
use priolab_techniques::engine::ReplayScores;

/// The output of one chunk of suites.
pub struct ChunkOutput {
    /// Indexed by technique and then by budget.
    pub scores: Vec<Vec<ReplayScores>>,
    details: Vec<SuiteDetail>,
}

/// The values of one detail of one replay.
struct SuiteDetail {
    /// The indices of the technique and the budget, and the column.
    block_id: (usize, usize, Detail),
    suite_index: usize,
    values: Vec<f64>,
}

impl ChunkOutput {
    pub fn new(technique_count: usize, budget_count: usize) -> Self {
        Self {
            scores: vec![vec![ReplayScores::default(); budget_count]; technique_count],
            details: Vec::new(),
        }
    }

    /// Takes the details that the engine has accumulated since the previous suite.
    pub fn finish_suite(&mut self, suite_index: usize, details: &[Detail]) {
        for (technique_index, scores_by_budget) in self.scores.iter_mut().enumerate() {
            for (budget_index, scores) in scores_by_budget.iter_mut().enumerate() {
                for &detail in details {
                    let values = take_detail(scores, detail);
                    if !values.is_empty() {
                        self.details.push(SuiteDetail {
                            block_id: (technique_index, budget_index, detail),
                            suite_index,
                            values,
                        });
                    }
                }
            }
        }
    }
}

fn take_detail(scores: &mut ReplayScores, detail: Detail) -> Vec<f64> {
    let mut values = Vec::new();
    match detail {
        Detail::Solver => {
            let qualities = take(&mut scores.solution_qualities);
            if let Some(max_gap) = qualities.iter().map(|quality| quality.gap).reduce(f64::max) {
                let optimal_count = qualities.iter().filter(|quality| quality.gap == 0.0).count();
                values.extend([qualities.len() as f64, optimal_count as f64, max_gap]);
            }
        }
        Detail::Timing => {
            let timing = take(&mut scores.timing);
            values.extend([timing.training, timing.ordering]);
        }
        Detail::Orders => {
            for (build, choice) in take(&mut scores.orders) {
                let selected_count = choice.selected_count;
                StoredOrder { build, selected_count }.encode_into(&choice.order, &mut values);
            }
        }
    }
    values
}

/// The output of a selection on the units of one part.
pub struct PartOutput {
    pub purpose: Purpose,
    pub units: Vec<usize>,
    pub details: Vec<Detail>,
    /// The chunks of each pass, in suite order.
    pub passes: Vec<Vec<ChunkOutput>>,
}

impl PartOutput {
    /// Iterates over the blocks by technique, budget and column. The metrics precede the details.
    pub fn encode_blocks(&self) -> impl Iterator<Item = ValueBlock> {
        let mut details_by_block = HashMap::<_, Vec<&SuiteDetail>>::new();
        for detail in self.passes.iter().flatten().flat_map(|chunk| &chunk.details) {
            details_by_block.entry(detail.block_id).or_default().push(detail);
        }

        let first_scores = &self.passes[0][0].scores;
        let budget_count = first_scores[0].len();
        let metric_count = first_scores[0][0].scores.len();
        (0..first_scores.len() * budget_count).flat_map(move |index| {
            let (technique_index, budget_index) = (index / budget_count, index % budget_count);
            let mut blocks = Vec::from_fn(metric_count, |metric_index| {
                self.encode_scores(|chunk| &chunk.scores[technique_index][budget_index].scores[metric_index])
            });
            for &detail in &self.details {
                let suite_details = details_by_block.remove(&(technique_index, budget_index, detail));
                blocks.push(self.encode_detail(&suite_details.unwrap_or_default()));
            }
            blocks
        })
    }

    fn encode_scores(&self, select_scores: impl Fn(&ChunkOutput) -> &[f64]) -> ValueBlock {
        let mut values = Vec::new();
        for pass in &self.passes {
            if self.purpose == Purpose::Summary {
                for chunk in pass {
                    values.extend_from_slice(select_scores(chunk));
                }
            } else {
                let (mean, _) = compute_mean_and_count(pass.iter().flat_map(&select_scores));
                values.push(mean);
            }
        }
        ValueBlock {
            width: values.len() / self.units.len(),
            values,
        }
    }

    /// `details` are in the order of the units, but not every unit has one.
    fn encode_detail(&self, mut details: &[&SuiteDetail]) -> ValueBlock {
        let width = details.iter().map(|detail| detail.values.len()).max().unwrap_or(0);
        let mut values = Vec::with_capacity(width * self.units.len());
        for (unit_index, &unit) in self.units.iter().enumerate() {
            if let [detail, remaining_details @ ..] = details
                && detail.suite_index == unit
            {
                values.extend_from_slice(&detail.values);
                details = remaining_details;
            }
            values.resize((unit_index + 1) * width, f64::NAN);
        }
        ValueBlock { width, values }
    }
}
