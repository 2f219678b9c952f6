//! Reduces the scores of one cell to the statistics that its summary row and its comparisons need.

use priolab_results::{BuildBlock, Cell, Error, Group, Scores, compute_mean_and_count, round_for_storage};
use priolab_stats::{BoxPlot, Interval, Moments, split_into_blocks, subtract_pairwise};

use super::sampling::compute_column_means;
use super::unit_values::{UnitValues, remove_nan};
use super::{PairedDifference, SamplingDesign, SessionSampling};
use crate::spec::Sample;

/// The descriptive statistics of one cell, and the values that its comparisons need. It replaces the raw scores in memory.
#[derive(Clone, Debug)]
pub struct ScoreSummary {
    /// The technique's label.
    pub technique: String,
    /// The metric's name.
    pub metric: String,
    /// One row of `row_length` per suite: its scores if they are needed, and otherwise their mean.
    pub(crate) units: UnitValues,
    row_length: usize,
    design: SamplingDesign,
    /// Whether the mean depends on no random draw.
    pub(crate) is_exact: bool,
    /// Empty unless the scores are those of a history.
    blocks: Vec<priolab_stats::Block>,
    unit_moments: Moments,
    score_moments: Moments,
    interval: Option<Interval>,
    boxplot: BoxPlot,
}

impl ScoreSummary {
    /// Summarizes the `scores` of independent suites on an unbounded metric. `None` without a score.
    pub fn from_scores(scores: Scores) -> Option<Self> {
        Self::new(scores, SamplingDesign::default())
    }

    /// Summarizes `scores`, which were sampled by `design`. `None` without a score.
    pub fn new(mut scores: Scores, design: SamplingDesign) -> Option<Self> {
        if scores.values.iter().all(|score| score.is_nan()) {
            return None;
        }
        if design.sessions == SessionSampling::PersistentFaults {
            scores.values = scores.suite_means().map(|(mean, _)| mean).collect();
            scores.per_suite = 1;
        }
        let (interval, is_exact) = design.compute_mean_interval(&scores.values, scores.per_suite);
        let (table, row_length) = if design.is_crossed() || scores.values.len() == scores.per_suite {
            (scores.values.clone(), scores.per_suite)
        } else {
            (scores.suite_means().map(|(mean, _)| mean).collect(), 1)
        };

        scores.values.retain(|score| !score.is_nan());
        let score_moments = Moments::from_values(&scores.values)?;
        let units = reduce_to_units(&table, row_length, design);
        let mut unit_moments = Moments::from_values(&remove_nan(&units))?;
        let mut blocks = Vec::new();
        if design.sessions == SessionSampling::Builds {
            blocks = split_into_blocks(&units);
            let block_means: Vec<f64> = blocks.iter().map(|block| block.mean).collect();
            unit_moments = Moments {
                mean: score_moments.mean,
                ..Moments::from_values(&block_means)?
            };
        }
        Some(Self {
            technique: scores.technique,
            metric: scores.metric,
            units: UnitValues::InMemory(table),
            row_length,
            design,
            is_exact,
            blocks,
            unit_moments,
            score_moments,
            interval,
            boxplot: BoxPlot::from_values(scores.values)?,
        })
    }

    /// Estimates and tests this cell's mean minus that of `other`. `None` if no unit has a value in both.
    pub(crate) fn compare_paired(&self, other: &Self) -> Result<Option<PairedDifference>, Error> {
        let differences = subtract_pairwise(&self.units.load()?, &other.units.load()?);
        let design = SamplingDesign {
            is_deterministic: self.design.is_deterministic && other.design.is_deterministic,
            ..self.design
        };
        let score_count = self.score_moments.n.min(other.score_moments.n);
        Ok(design.test_differences(&differences, self.row_length, score_count))
    }

    /// The sample of the tests that assume independence, with NaN for a missing value. Equal indices are paired.
    pub(crate) fn load_paired_units(&self) -> Result<Vec<f64>, Error> {
        Ok(reduce_to_units(&self.units.load()?, self.row_length, self.design))
    }

    /// Returns the rows of `blocks.csv`.
    pub(crate) fn to_block_rows<'a>(&'a self, group: &'a Group) -> impl Iterator<Item = BuildBlock> + 'a {
        self.blocks.iter().map(|block| BuildBlock {
            subject: group.subject.clone(),
            suites: group.suites.clone(),
            budget: group.budget,
            technique: self.technique.clone(),
            metric: self.metric.clone(),
            first: block.first as u64 + 1,
            last: block.last as u64 + 1,
            n: block.n as u64,
            mean: round_for_storage(block.mean),
        })
    }

    /// Loads the unit values, omitting NaN.
    pub(crate) fn load_units(&self) -> Result<Vec<f64>, Error> {
        Ok(remove_nan(&self.load_paired_units()?))
    }

    pub(crate) fn mean_difference(&self, other: &Self) -> f64 {
        self.score_moments.mean_difference(&other.score_moments)
    }

    pub(crate) fn is_history(&self) -> bool {
        !self.blocks.is_empty()
    }

    pub(crate) fn moments(&self, sample: Sample) -> &Moments {
        match sample {
            Sample::SuiteMeans => &self.unit_moments,
            Sample::Scores => &self.score_moments,
        }
    }

    /// Returns the row of `summary.csv`.
    pub(crate) fn to_cell(&self, group: &Group) -> Cell {
        Cell {
            subject: group.subject.clone(),
            suites: group.suites.clone(),
            budget: group.budget,
            technique: self.technique.clone(),
            metric: self.metric.clone(),
            n: self.score_moments.n as u64,
            mean: round_for_storage(self.score_moments.mean),
            sd: round_for_storage(self.score_moments.standard_deviation()),
            ci_low: self.interval.map(|interval| round_for_storage(interval.low)),
            ci_high: self.interval.map(|interval| round_for_storage(interval.high)),
            min: round_for_storage(self.boxplot.min),
            whisker_low: round_for_storage(self.boxplot.whisker_low),
            q1: round_for_storage(self.boxplot.q1),
            median: round_for_storage(self.boxplot.median),
            q3: round_for_storage(self.boxplot.q3),
            whisker_high: round_for_storage(self.boxplot.whisker_high),
            max: round_for_storage(self.boxplot.max),
            outliers: self.boxplot.outlier_count as u64,
        }
    }
}

/// Returns the mean of each build of a history, the scores of a single suite, and otherwise the mean of each suite.
fn reduce_to_units(table: &[f64], row_length: usize, design: SamplingDesign) -> Vec<f64> {
    if design.sessions == SessionSampling::Builds || table.len() == row_length {
        compute_column_means(table, row_length)
    } else {
        table
            .chunks(row_length)
            .map(|row| compute_mean_and_count(row).0)
            .collect()
    }
}
