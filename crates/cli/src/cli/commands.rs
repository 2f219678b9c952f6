//! One module per subcommand. Each has an `Args` struct, whose doc comments are the help text, and `run_command`.

pub mod compare;
pub mod explain;
pub mod export;
pub mod fetch;
pub mod inspect;
pub mod list;
#[cfg(all(feature = "measure", target_os = "linux"))]
pub mod measure;
pub mod merge;
pub mod order;
pub mod publish;
pub mod report;
pub mod run;
pub mod score;
