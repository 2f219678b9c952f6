//! Experimental controls.

pub(super) mod optimal;
pub(super) mod random;
pub(super) mod suite_order;
