//! Converts a ranking into the tests that run: sorting, top-k selection and their SIMD kernels.

pub(super) mod resolver;
pub(super) mod simd;
pub(super) mod sort;
pub(super) mod top_k;
pub(super) mod unstable_sorts;
