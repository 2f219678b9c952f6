//! Parameters shared by `kp`, `cc` and `vc` that control how a priority is stored between sessions.

use crate::{ParamError, Params, Recipe, Ties, Verdicts};

/// The precision that a priority is rounded to, after it is computed in double precision.
#[derive(Clone, Copy, PartialEq)]
pub enum Precision {
    Double,
    Single,
    SixDecimals,
}

impl Precision {
    pub fn from_params(params: &mut Params, is_inferred: bool) -> Result<Self, ParamError> {
        let options = [
            ("double", Self::Double),
            ("single", Self::Single),
            ("six-decimals", Self::SixDecimals),
        ];
        params.choice("precision", options[usize::from(is_inferred)].0, &options)
    }

    #[inline(always)]
    pub fn round_priorities(self, priorities: &mut [f64]) {
        match self {
            Self::Double => {}
            Self::Single => {
                for priority in priorities {
                    *priority = f64::from(*priority as f32);
                }
            }
            Self::SixDecimals => {
                for priority in priorities {
                    *priority = (*priority * 1e6).round_ties_even() / 1e6;
                }
            }
        }
    }
}

/// Which of a test's earlier priorities the equation uses as the previous priority.
#[derive(Clone, Copy, PartialEq)]
pub enum PreviousPriority {
    LastSession,
    /// The priority assigned right after the test last ran.
    LastRun,
    First,
}

impl PreviousPriority {
    pub fn from_params(params: &mut Params, default: &str) -> Result<Self, ParamError> {
        let options = [
            ("last-session", Self::LastSession),
            ("last-run", Self::LastRun),
            ("first", Self::First),
        ];
        params.choice("previous", default, &options)
    }

    /// Call before an update. Copies `saved_priorities` to `priorities`, unless `self` is `LastSession`.
    #[inline(always)]
    pub fn restore_priorities(self, priorities: &mut [f64], saved_priorities: &[f64]) {
        if self != Self::LastSession {
            priorities.copy_from_slice(saved_priorities);
        }
    }

    /// Call after an update. If `self` is `LastRun`, copies the priorities of the executed tests to `saved_priorities`.
    #[inline(always)]
    pub fn save_priorities(self, priorities: &[f64], verdicts: &Verdicts, saved_priorities: &mut [f64]) {
        if self == Self::LastRun {
            verdicts.for_each_run(|test| saved_priorities[test] = priorities[test]);
        }
    }
}

/// Reads the `rate` parameter: whether the failure rate applies only to the tests that have just run.
pub fn read_rate_only_after_run(params: &mut Params, is_inferred: bool) -> Result<bool, ParamError> {
    let options = [("always", false), ("after-run", true)];
    params.choice("rate", options[usize::from(is_inferred)].0, &options)
}

/// Reads the `division` parameter: whether the failure rate is rounded down.
pub fn read_integer_division(params: &mut Params) -> Result<bool, ParamError> {
    params.choice("division", "real", &[("real", false), ("integer", true)])
}

/// Marks an inferred variant as fitted to published values, and sets the sort algorithm to `ties`.
pub fn mark_inferred(recipe: &mut Recipe, ties: Ties) {
    recipe.fitted = true;
    recipe.ties = Some(ties);
}
