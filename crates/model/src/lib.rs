//! The data types that every other crate shares: subjects, matrices, plans, CI histories, budgets and seeds.

#![warn(missing_docs)]

mod bits;
mod budget;
mod history;
mod matrix;
mod plan;
mod seed;
mod spelling;
mod subject;
mod time;

pub use bits::BitSet;
pub use budget::{Budget, BudgetLimit, BudgetOutOfRange, BudgetUnit};
pub use history::{Build, Features, Run, Verdict};
pub use matrix::{Matrix, MatrixBuilder, Row};
pub use plan::Plan;
pub use seed::{Rng, Seed};
pub use spelling::{UnknownName, unknown_name_error};
pub use subject::{FEP, Input, Note, Provenance, SIMULATED_PREFIX, STATEMENT, Subject, Version, WHOLE_PLAN};
pub use time::{Nanos, to_seconds};
