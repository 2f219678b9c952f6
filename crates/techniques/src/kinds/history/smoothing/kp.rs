//! KP: Kim and Porter's exponential smoothing of whether a test was idle (did not run) in each session.

use multiversion::multiversion;

use super::storage::{Precision, mark_inferred};
use crate::{Kind, OrderDependency, ParamError, Params, Recipe, Session, Ties, Verdicts};

pub const KIND: Kind = Kind {
    name: "kp",
    summary: "exponentially smoothed history of the sessions in which a test did not run",
    source: "Kim and Porter 2002, as described by Khalilian et al. 2012",
    build: |params| {
        let is_inferred = params.choice("reading", "printed", &[("printed", false), ("inferred", true)])?;
        let mut recipe = build_smoothing_recipe(params, is_inferred)?;
        if is_inferred {
            mark_inferred(&mut recipe, Ties::AscendingExchangeSort);
        }
        Ok(recipe)
    },
};

/// Builds KP without reading the `reading` parameter. `kp-sampled` uses it too.
pub fn build_smoothing_recipe(params: &mut Params, is_inferred: bool) -> Result<Recipe, ParamError> {
    let alpha = params.number("alpha", 0.5, 0.0..=1.0)?;
    let precision = Precision::from_params(params, is_inferred)?;
    let recipe = Recipe::from_update(1.0, move |priorities, session, verdicts| {
        update_priorities(priorities, session, verdicts, alpha, precision)
    });
    Ok(recipe.varying(OrderDependency::Runs))
}

#[multiversion(targets("x86_64+avx2+bmi1+bmi2+popcnt"))]
fn update_priorities(priorities: &mut [f64], session: &Session, verdicts: &Verdicts, alpha: f64, precision: Precision) {
    // The sign bit marks the tests that ran, so that the loop over all tests needs no bitset and vectorizes.
    verdicts.for_each_run(|test| priorities[test] = -priorities[test]);
    for range in session.test_ranges() {
        for priority in &mut priorities[range.clone()] {
            *priority = if priority.is_sign_positive() { alpha } else { 0.0 } + (1.0 - alpha) * priority.abs();
        }
        precision.round_priorities(&mut priorities[range]);
    }
}

#[cfg(test)]
mod tests {
    use priolab_model::BudgetLimit;

    use crate::testing::{SuiteFixture, build_recipe, replay_table_2};

    #[test]
    fn reproduces_table_2_of_the_paper() {
        assert_eq!(replay_table_2("kp", ""), ["1234567", "4567123", "7123456"]);
    }

    #[test]
    fn tests_still_rotate_after_100_000_sessions() {
        let example = SuiteFixture::with_size(4).with_budget_limit(BudgetLimit::Tests(1));
        let (orders, _) = example.replay(&build_recipe("kp", ""), 100_000, |_, _| false);
        assert!(
            orders
                .iter()
                .zip((0..4).cycle())
                .all(|(order, expected)| order[0] == expected)
        );
    }
}
