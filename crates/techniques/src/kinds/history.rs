//! Techniques that rank tests by their execution history.

pub(super) mod changed_files;
pub(super) mod co_failure;
pub(super) mod failure_rate;
pub(super) mod flipping;
pub(super) mod most_transitions;
pub(super) mod quickest;
pub(super) mod recently_failed;
pub(super) mod rocket;
pub(super) mod sessions_then_coverage;
pub(super) mod smoothing;
