//! Descriptive statistics of one sample.

pub(crate) mod boxplot;
pub(crate) mod moments;
