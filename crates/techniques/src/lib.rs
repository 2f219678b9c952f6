//! Prioritization techniques, metrics, and the engine that runs and scores them. No I/O and no threads.
//!
//! A technique is a type that implements [`Technique`], and a [`Kind`] that names it in experiment files:
//!
//! ```
//! use priolab_techniques::{Failure, Kind, Ranking, Recipe, Registry, Session, Technique, Verdicts};
//!
//! /// Ranks tests by how often they have failed.
//! struct MostFailures {
//!     failure_counts: Vec<f64>,
//! }
//!
//! impl Technique for MostFailures {
//!     fn rank(&mut self, _: &Session) -> Result<Ranking<'_>, Failure> {
//!         Ok(Ranking::Priorities(&self.failure_counts))
//!     }
//!
//!     fn observe(&mut self, _: &Session, verdicts: &Verdicts) -> Result<(), Failure> {
//!         for test in verdicts.failed.iter() {
//!             self.failure_counts[test] += 1.0;
//!         }
//!         Ok(())
//!     }
//! }
//!
//! let registry = Registry::built_in().with(Kind {
//!     name: "most-failures",
//!     summary: "most failures so far",
//!     source: "this example",
//!     build: |_| Ok(Recipe::new(|suite| Box::new(MostFailures { failure_counts: vec![0.0; suite.len()] }))),
//! });
//! assert!(registry.find_kind("most-failures").is_ok());
//! ```

#![warn(missing_docs)]

mod algorithms;
pub mod engine;
mod kinds;
pub mod metrics;
mod registry;
mod solvers;
mod technique;
#[cfg(test)]
mod testing;

pub use kinds::adaptive_with;
pub use registry::Registry;
pub use registry::kind::{Kind, RegistryEntry};
pub use registry::params::{ParamError, Params};
pub use registry::plug_in::PlugIn;
pub use registry::recipe::{CoverageNeed, FaultAccess, OrderDependency, Recipe};
pub use technique::ci_context::{FinishedBuild, TestNames, TrainingHistory, UpcomingBuild};
pub use technique::coverage::Coverage;
pub use technique::prefix::Prefix;
pub use technique::ties::Ties;
pub use technique::{Failure, KnownFaults, Ranking, Session, SolutionQuality, Step, Suite, Technique, Verdicts};
