//! Computes the metric scores of an order.

pub(super) mod first_detection;
pub(super) mod scorer;
pub(super) mod targets;
