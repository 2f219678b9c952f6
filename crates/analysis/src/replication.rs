//! Compares the results with the values that a paper published.

pub(crate) mod bands;
mod deviation;
pub(crate) mod joint;
mod joint_totals;
mod medians;
mod screening;
mod standard_errors;
pub mod sweep;
mod variants;

pub use deviation::{Deviation, PublishedPair, TechniqueDeviation, compute_deviations};
pub use joint::{JOINT_TEST_ALPHA, count_passing_subjects};
pub use joint_totals::JointTestTotals;
pub use medians::PublishedMedian;
pub use screening::screen_variants;
pub use standard_errors::StandardErrorAgreement;
pub use variants::{
    average_published_means, collect_named_pairs, collect_variant_pairs, describe_published_cells,
    describe_variant_errors,
};
