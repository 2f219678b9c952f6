//! Hypothesis tests, one per file, with their shared rank and distribution functions.

pub(crate) mod anova;
pub(crate) mod friedman;
pub(crate) mod holm;
pub(crate) mod hotelling;
pub(crate) mod kruskal_wallis;
pub(crate) mod letters;
pub(crate) mod mann_whitney;
pub(crate) mod paired;
mod ranks;
pub(crate) mod scott_knott;
mod studentized_range;
pub(crate) mod z_test;
