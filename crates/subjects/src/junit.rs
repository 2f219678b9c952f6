//! Parsing of JUnit XML as written by Ant, Surefire, Gradle, pytest, nextest, CTest, jest and GoogleTest.

pub mod builds;
pub mod naming;
pub mod report;
