//! Reports of coverage and mutation testing tools.

pub mod coverage_py;
pub mod gzoltar;
pub mod lcov;
pub mod major;
pub mod pit;
pub mod report;
pub mod stryker;
pub mod unsupported;
