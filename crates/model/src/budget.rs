//! Budgets, which limit how much of a suite a session may run.

use std::fmt;

use serde::{Deserialize, Serialize};

use crate::Nanos;

/// The quantity that a budget is a percentage of.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum BudgetUnit {
    /// The number of tests.
    #[default]
    Tests,
    /// The total time of the tests.
    Time,
}

/// A percentage of a suite, above 0 and at most 100.
///
/// It is stored as an integer number of millionths of a percent, so that 29% of 100 tests is 29 and not 28.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
#[serde(try_from = "f64", into = "f64")]
pub struct Budget(u32);

/// A budget converted to an absolute limit for one suite.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum BudgetLimit {
    /// The number of tests that run from the start of the order.
    Tests(usize),
    /// The time limit. The longest prefix of the order that fits in it runs.
    Time(Nanos),
}

/// The error for a percentage that is not a valid [`Budget`].
#[derive(Clone, Copy, Debug, PartialEq, thiserror::Error)]
#[error("budget {0} is out of range; give a percentage above 0 and at most 100")]
pub struct BudgetOutOfRange(pub f64);

const UNITS_PER_PERCENT: u32 = 1_000_000;

impl Budget {
    /// 100 percent.
    pub const FULL: Budget = Budget(100 * UNITS_PER_PERCENT);

    /// The budget in percent.
    pub fn percent(self) -> f64 {
        f64::from(self.0) / f64::from(UNITS_PER_PERCENT)
    }

    /// Applies the budget to `test_count` tests, rounding down. At least one test runs, however small the suite.
    pub fn to_test_limit(self, test_count: usize) -> BudgetLimit {
        BudgetLimit::Tests((self.apply_to(test_count as u64) as usize).max(1).min(test_count))
    }

    /// Applies the budget to the time `total`, rounding down.
    pub fn to_time_limit(self, total: Nanos) -> BudgetLimit {
        BudgetLimit::Time(self.apply_to(total))
    }

    /// Applies the budget to `test_count` or to `total_time`, depending on `unit`.
    pub fn to_limit(self, unit: BudgetUnit, test_count: usize, total_time: Nanos) -> BudgetLimit {
        if unit == BudgetUnit::Tests {
            self.to_test_limit(test_count)
        } else {
            self.to_time_limit(total_time)
        }
    }

    fn apply_to(self, total: u64) -> u64 {
        (u128::from(total) * u128::from(self.0) / u128::from(Self::FULL.0)) as u64
    }
}

impl TryFrom<f64> for Budget {
    type Error = BudgetOutOfRange;

    fn try_from(percent: f64) -> Result<Self, BudgetOutOfRange> {
        let units = (percent * f64::from(UNITS_PER_PERCENT)).round();
        if units >= 1.0 && percent <= 100.0 {
            Ok(Self(units as u32))
        } else {
            Err(BudgetOutOfRange(percent))
        }
    }
}

/// Parses a percentage without the `%` sign.
impl std::str::FromStr for Budget {
    type Err = <Self as TryFrom<f64>>::Error;

    fn from_str(percent: &str) -> Result<Self, Self::Err> {
        percent.parse().unwrap_or(f64::NAN).try_into()
    }
}

impl From<Budget> for f64 {
    fn from(budget: Budget) -> f64 {
        budget.percent()
    }
}

/// Writes the percentage without the `%` sign.
impl fmt::Display for Budget {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        self.percent().fmt(formatter)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn test_limit_is_rounded_down_exactly_and_is_at_least_one() {
        let compute_limit = |percent: f64, test_count| Budget::try_from(percent).unwrap().to_test_limit(test_count);
        assert_eq!(compute_limit(29.0, 100), BudgetLimit::Tests(29));
        assert_eq!(compute_limit(30.0, 83), BudgetLimit::Tests(24));
        assert_eq!(compute_limit(5.0, 7), BudgetLimit::Tests(1));
    }

    #[test]
    fn budgets_outside_the_range_are_rejected() {
        for percent in [0.0, -5.0, 150.0, f64::NAN] {
            assert!(Budget::try_from(percent).is_err());
        }
    }
}
