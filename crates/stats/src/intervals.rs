//! Confidence intervals of means.

pub(crate) mod batch_means;
pub(crate) mod estimate;
pub(crate) mod sample_mean;
pub(crate) mod student;
