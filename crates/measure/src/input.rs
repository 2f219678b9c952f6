//! Stage 1: reads what the user supplies, which is a SUBJECT.toml or a SIR package, and the test list.

pub mod config;
pub mod draft;
pub mod package;
mod release;
mod source_discovery;
pub mod stimpl;
pub mod test_list;
