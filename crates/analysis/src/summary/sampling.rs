//! The sampling units of each design, and the interval and the test that follow from them.
//!
//! A cell's scores form a table with one row per suite and one column per session. Rows are always independent draws.
//! Columns are a second random factor if all rows share them. `docs/reference/statistics.md` lists the cases.

use priolab_results::{MetricRecord, ScenarioRecord, compute_mean_and_count};
use priolab_stats::{
    ALPHA, Cluster, Interval, SampleMean, TestResult, compute_sign_test_p, merge_columns, split_into_blocks,
};
use serde::{Deserialize, Serialize};

/// How the sessions of different suites are related.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub enum SessionSampling {
    /// Each suite draws its own versions, or the versions are fixed.
    #[default]
    Nested,
    /// Like `Nested`, but faults persist until they are detected. Each suite's mean is then its only score, because a
    /// technique's misses would otherwise have more weight in its mean than in its paired differences.
    PersistentFaults,
    /// All suites share one random draw of versions.
    SharedVersions,
    /// All suites share one random version, whose effect therefore cannot be estimated.
    SharedSingleVersion,
    /// The sessions are the builds of a CI history, which all repetitions share.
    Builds,
}

/// The sources of randomness in the scores of one cell, or in the differences of two cells.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct SamplingDesign {
    /// How the sessions of different suites are related.
    pub sessions: SessionSampling,
    /// Whether all suites are repetitions of the whole test pool.
    pub repeats_pool: bool,
    /// Whether every repetition is known to give the same scores.
    pub is_deterministic: bool,
    /// Whether the shared versions are one of many draws that a claim is evaluated on. The draws then show the error of
    /// the versions, so the interval of a difference, unlike its test, reflects only the suites.
    pub is_one_of_many_draws: bool,
    /// The lowest possible score, if there is one.
    pub min_score: Option<f64>,
    /// The highest possible score, if there is one.
    pub max_score: Option<f64>,
}

/// The sampling error of the mean of a table of values.
enum SamplingError {
    /// Nothing is random, so the mean is exact.
    Zero,
    /// A random factor has a single level.
    Unknown,
    /// The units are random, but all have the same value.
    Unobserved,
    Estimated(SampleMean),
}

/// The mean difference of two cells.
pub struct PairedDifference {
    pub estimate: f64,
    /// The number of suites, shared versions or blocks of builds.
    pub unit_count: usize,
    /// Of zero width if the difference is exact. `None` if there are too few observations.
    pub interval: Option<Interval>,
    /// `None` if the difference is exact, or if there are too few observations.
    pub test: Option<TestResult>,
}

impl SamplingDesign {
    /// The design of the cell of `technique` and `metric` in `scenario`.
    pub fn new(scenario: &ScenarioRecord, metric: &MetricRecord, technique: &str) -> Self {
        let shares_versions = scenario.sampling.shares_random_versions && !metric.ignores_faults;
        let sessions = if scenario.is_history {
            SessionSampling::Builds
        } else if scenario.fixed_when_found {
            SessionSampling::PersistentFaults
        } else if shares_versions && scenario.session_count == 1 {
            SessionSampling::SharedSingleVersion
        } else if shares_versions {
            SessionSampling::SharedVersions
        } else {
            SessionSampling::Nested
        };
        Self {
            sessions,
            repeats_pool: scenario.plan == priolab_model::WHOLE_PLAN,
            is_deterministic: scenario
                .sampling
                .deterministic_techniques
                .iter()
                .any(|label| label == technique),
            is_one_of_many_draws: false,
            min_score: metric.min,
            max_score: metric.max,
        }
    }

    /// Whether the suites share their sessions, so that suite means do not show all of the sampling error.
    pub(crate) fn is_crossed(&self) -> bool {
        matches!(self.sessions, SessionSampling::SharedVersions | SessionSampling::Builds)
    }

    /// Returns the 95% confidence interval of the mean of `scores`, which has rows of `row_length`, and whether the mean
    /// is exact. A single row has an interval only if its columns are a random factor.
    pub(crate) fn compute_mean_interval(&self, scores: &[f64], row_length: usize) -> (Option<Interval>, bool) {
        let (mean, score_count) = compute_mean_and_count(scores);
        let range = self.get_range();
        let is_bounded = range.iter().all(|bound| bound.is_finite());
        let interval = match self.estimate_error(scores, row_length).0 {
            SamplingError::Zero => return ((scores.len() > row_length).then(|| create_point_interval(mean)), true),
            SamplingError::Unknown => None,
            SamplingError::Unobserved if is_bounded => {
                let observation_count = self.count_observations(scores, row_length, score_count);
                Some(Interval::from_constant_sample(mean, observation_count, range))
            }
            SamplingError::Unobserved => Some(create_point_interval(mean)),
            SamplingError::Estimated(sample) if is_bounded => Some(sample.compute_interval().to_bounded(range)),
            SamplingError::Estimated(sample) => Some(sample.compute_interval().clamp(range)),
        };
        (interval, false)
    }

    /// Tests the mean of `differences`, which has rows of `row_length` and summarizes `score_count` pairs of scores.
    /// Returns `None` if all differences are NaN.
    pub(crate) fn test_differences(
        &self,
        differences: &[f64],
        row_length: usize,
        score_count: usize,
    ) -> Option<PairedDifference> {
        let (estimate, difference_count) = compute_mean_and_count(differences);
        if difference_count == 0 {
            return None;
        }
        let [min, max] = self.get_range();
        let range = [min - max, max - min];

        let (error, unit_count) = self.estimate_error(differences, row_length);
        let (interval, test) = match error {
            SamplingError::Zero => (Some(create_point_interval(estimate)), None),
            SamplingError::Unknown => (None, None),
            SamplingError::Unobserved => {
                let sign_count = self.count_observations(differences, row_length, unit_count);
                let test = run_sign_test(estimate, sign_count);
                let interval = if range[1].is_finite() {
                    let observation_count = self.count_observations(differences, row_length, score_count);
                    Interval::from_constant_sample(estimate, observation_count, range)
                } else {
                    create_point_interval(estimate)
                };
                (test.and(Some(interval)), test)
            }
            SamplingError::Estimated(sample) => {
                (Some(sample.compute_interval().clamp(range)), Some(sample.run_t_test()))
            }
        };
        let interval = if self.is_one_of_many_draws {
            let fixed_versions = Self {
                sessions: SessionSampling::Nested,
                is_one_of_many_draws: false,
                ..*self
            };
            fixed_versions
                .test_differences(differences, row_length, score_count)?
                .interval
                .filter(|_| interval.is_some())
        } else {
            interval
        };
        Some(PairedDifference {
            estimate,
            unit_count,
            interval,
            test,
        })
    }

    fn get_range(&self) -> [f64; 2] {
        [
            self.min_score.unwrap_or(f64::NEG_INFINITY),
            self.max_score.unwrap_or(f64::INFINITY),
        ]
    }

    /// Returns the number of scored columns if they are shared, since further rows then add no new observation, and
    /// otherwise `nested_count`.
    fn count_observations(&self, values: &[f64], row_length: usize, nested_count: usize) -> usize {
        if self.is_crossed() {
            compute_mean_and_count(&compute_column_means(values, row_length)).1
        } else {
            nested_count
        }
    }

    /// Returns the sampling error of the mean of `values`, and the number of units that it is estimated from.
    fn estimate_error(&self, values: &[f64], row_length: usize) -> (SamplingError, usize) {
        let rows: Vec<Cluster> = values.chunks(row_length).map(compute_mean_and_count).collect();
        let row_count = count_nonempty(&rows);
        let is_fixed = self.repeats_pool && self.is_deterministic;
        if self.sessions == SessionSampling::SharedSingleVersion {
            return (SamplingError::Unknown, 1);
        }

        if !self.is_crossed() {
            // Repetitions that agree more often than chance allows come from a deterministic technique.
            let is_exact_if_constant = is_fixed || (self.repeats_pool && run_sign_test(0.0, row_count).is_some());
            let error = match SampleMean::from_clusters(&rows) {
                Some(sample) if sample.standard_error > 0.0 => SamplingError::Estimated(sample),
                _ if is_exact_if_constant => SamplingError::Zero,
                Some(_) => SamplingError::Unobserved,
                None => SamplingError::Unknown,
            };
            return (error, row_count);
        }

        let is_history = self.sessions == SessionSampling::Builds;
        let cells = if is_history {
            compute_block_means(values, row_length)
        } else {
            values.chunks(1).map(compute_mean_and_count).collect()
        };
        let column_count = cells.len() / rows.len();
        let sample = match rows.len() {
            // A history's builds differ in their random draws too, so one repetition is enough.
            1 if is_history || is_fixed => SampleMean::from_clusters(&cells),
            _ => SampleMean::from_crossed_cells(&cells, column_count),
        };
        let error = match sample {
            Some(sample) if sample.standard_error > 0.0 => {
                let observation_count = self.count_observations(values, row_length, 0);
                SamplingError::Estimated(sample.allow_for_skew(&merge_columns(&cells, column_count), observation_count))
            }
            Some(_) => SamplingError::Unobserved,
            None => SamplingError::Unknown,
        };
        (error, column_count)
    }
}

/// Returns the mean of each column of `values`, or NaN for a column without a value.
pub fn compute_column_means(values: &[f64], row_length: usize) -> Vec<f64> {
    Vec::from_fn(row_length, |column| {
        compute_mean_and_count(values.iter().skip(column).step_by(row_length)).0
    })
}

/// Returns a table with one row per repetition and one column per block of builds.
fn compute_block_means(values: &[f64], build_count: usize) -> Vec<Cluster> {
    let blocks = split_into_blocks(&compute_column_means(values, build_count));
    let mut cells = Vec::new();
    for repetition in values.chunks(build_count) {
        cells.extend(
            blocks
                .iter()
                .map(|block| compute_mean_and_count(&repetition[block.first..=block.last])),
        );
    }
    cells
}

fn count_nonempty(clusters: &[Cluster]) -> usize {
    clusters.iter().filter(|&&(_, size)| size > 0).count()
}

fn create_point_interval(estimate: f64) -> Interval {
    Interval {
        estimate,
        low: estimate,
        high: estimate,
    }
}

/// The sign test of `unit_count` units that all differ by `difference`, so t is undefined. Returns `None` if there are
/// too few units for it to reject.
fn run_sign_test(difference: f64, unit_count: usize) -> Option<TestResult> {
    let p = compute_sign_test_p(unit_count, unit_count);
    if p >= ALPHA {
        None
    } else if difference.abs() < 1e-9 {
        Some(TestResult { statistic: 0.0, p: 1.0 })
    } else {
        let statistic = f64::INFINITY.copysign(difference);
        Some(TestResult { statistic, p })
    }
}
