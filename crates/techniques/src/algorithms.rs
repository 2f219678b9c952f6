//! Data structures and algorithms that several techniques share.

pub(crate) mod greedy;
pub(crate) mod overlaps;
pub(crate) mod spanning;
pub(crate) mod test_counts;
