//! Options that select which parts of a subject to load, so that unused files are not read.

use priolab_model::{FEP, STATEMENT, Seed, Subject};
use serde::{Deserialize, Serialize};

use crate::history::options::HistoryOptions;

pub(crate) const FUNCTION: &str = "function";
pub(crate) const BRANCH: &str = "branch";
pub(crate) const ALL_USES: &str = "all-uses";
/// The statement coverage in SIR's own traces. Unlike `statement`, measured coverage does not replace it.
pub(crate) const THCOVT: &str = "thcovt";

/// The criteria that `priolab measure` supplies and that synthetic subjects have. A user's subject may have others.
pub const CRITERIA: [&str; 4] = [FUNCTION, STATEMENT, BRANCH, ALL_USES];

/// The criteria that SIR's Siemens packages supply in addition.
pub const SIR_CRITERIA: [&str; 2] = [FEP, THCOVT];

/// Which of a subject's fault matrices to use.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum FaultSet {
    /// Faults that were seeded by hand or found in the program.
    #[default]
    Seeded,
    /// Generated mutants.
    Mutants,
}

/// The parts of a subject to load. A requested part that the subject lacks stays empty.
#[derive(Clone, Debug)]
pub struct LoadOptions {
    /// The criteria whose coverage to load.
    pub criteria: Vec<String>,
    /// Whether to also load the criterion that `get_default_criterion` returns.
    pub default_criterion: bool,
    /// The fault matrix to load.
    pub faults: FaultSet,
    /// Whether to load the tests' times.
    pub times: bool,
    /// Whether to load the tests' texts.
    pub texts: bool,
    /// Test numbers, starting at 1, that the fault file counts but the subject's other files do not have. These tests
    /// are dropped, and higher numbers are decremented.
    pub absent_tests: Vec<usize>,
    /// The plans to load or generate. A plan whose generation requires coverage that the subject lacks is omitted
    /// from `Subject::plans`.
    pub plans: Vec<String>,
    /// The number of suites in a generated plan (default 1000) and in `whole` (default 1).
    /// A shorter plan is a prefix of a longer one. Stored plans are always loaded completely.
    pub suite_count: Option<usize>,
    /// The seed of generated plans.
    pub seed: Seed,
    /// How to interpret a CI history.
    pub history_options: HistoryOptions,
}

impl Default for LoadOptions {
    fn default() -> Self {
        Self {
            criteria: Vec::new(),
            default_criterion: false,
            faults: FaultSet::default(),
            times: false,
            texts: false,
            absent_tests: Vec::new(),
            plans: Vec::new(),
            suite_count: None,
            seed: Seed::new(1),
            history_options: HistoryOptions::default(),
        }
    }
}

/// Returns the default among the loaded criteria: `branch`, else `statement`, else the first by name,
/// with `fep` last.
pub fn get_default_criterion(subject: &Subject) -> Option<&str> {
    select_default_criterion(subject.coverage.keys().map(String::as_str))
}

pub(crate) fn select_default_criterion<'a>(criteria: impl Iterator<Item = &'a str>) -> Option<&'a str> {
    criteria.min_by_key(|&criterion| (criterion != BRANCH, criterion != STATEMENT, criterion == FEP, criterion))
}
