//! Stage 3: runs the tests on each build to collect times, coverage, fault detections and multi-fault versions.

pub mod coverage;
pub mod faults;
pub mod original;
mod times;
pub mod versions;
