//! Descriptive statistics, confidence intervals, hypothesis tests and effect sizes, as pure functions of slices.
//!
//! All p-values are two-sided. Inputs must not contain NaN unless a function documents otherwise.

#![warn(missing_docs)]

mod descriptive;
mod effect_size;
mod hypothesis_tests;
mod intervals;
mod tolerance;

pub use descriptive::boxplot::BoxPlot;
pub use descriptive::moments::Moments;
pub use effect_size::{Magnitude, SortedSample, compute_a12};
pub use hypothesis_tests::anova::Anova;
pub use hypothesis_tests::friedman::Friedman;
pub use hypothesis_tests::holm::adjust_holm;
pub use hypothesis_tests::hotelling::Hotelling;
pub use hypothesis_tests::kruskal_wallis::KruskalWallis;
pub use hypothesis_tests::letters::assign_letters;
pub use hypothesis_tests::mann_whitney::run_mann_whitney_test;
pub use hypothesis_tests::paired::{Differences, compute_sign_test_p, subtract_pairwise};
pub use hypothesis_tests::scott_knott::compute_scott_knott_ranks;
pub use hypothesis_tests::z_test::{compute_normal_cdf, compute_normal_p, compute_normal_z, run_z_test};
pub use intervals::batch_means::{Block, compute_block_interval, split_into_blocks};
pub use intervals::estimate::Estimate;
pub use intervals::sample_mean::{Cluster, SampleMean, merge_columns};
pub use intervals::student::{Interval, compute_clustered_interval};

/// The result of a hypothesis test.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct TestResult {
    /// The test statistic, such as z, t or F.
    pub statistic: f64,
    /// The two-sided p-value.
    pub p: f64,
}

/// The significance level of confidence intervals and of the critical difference.
pub const ALPHA: f64 = 0.05;

/// The half-width of a 95% interval of a normal distribution, in standard deviations.
pub const Z_95: f64 = 1.959_963_984_540_054;
