//! CC: a linear combination of idle sessions, previous priority and failure rate, with constant coefficients.

use std::iter::zip;

use multiversion::multiversion;

use super::storage::{Precision, PreviousPriority, mark_inferred, read_integer_division, read_rate_only_after_run};
use crate::algorithms::test_counts::TestCounts;
use crate::{
    CoverageNeed, Failure, FaultAccess, Kind, ParamError, Params, Ranking, Recipe, Session, Suite, Technique, Ties,
    Verdicts,
};

pub const KIND: Kind = Kind {
    name: "cc",
    summary: "idle sessions, previous priority and failure rate, with constant coefficients",
    source: "Khalilian et al. 2012, Eq. 2",
    build: build_equation_recipe,
};

#[derive(Clone, Copy, PartialEq)]
enum Variant {
    Printed,
    Fitted,
    Inferred,
}

#[derive(Clone, Copy)]
struct Equation {
    alpha: f64,
    beta: f64,
    gamma: f64,
    /// Whether the failure rate fc/ec (failure count over execution count) is rounded down.
    uses_integer_division: bool,
    is_rate_only_after_run: bool,
    previous_priority: PreviousPriority,
    precision: Precision,
    /// The fitted variant stores priorities as integer percentages.
    uses_integer_percent: bool,
}

fn build_equation_recipe(params: &mut Params) -> Result<Recipe, ParamError> {
    let variants = [
        ("printed", Variant::Printed),
        ("fitted", Variant::Fitted),
        ("inferred", Variant::Inferred),
    ];
    let variant = params.choice("reading", "printed", &variants)?;
    let is_printed = variant == Variant::Printed;
    let is_fitted = variant == Variant::Fitted;
    let is_inferred = variant == Variant::Inferred;
    let ratios = [
        ("failures-per-run", FaultAccess::None),
        ("faults-per-run", FaultAccess::FaultCounts),
    ];
    let equation = Equation {
        alpha: params.number("alpha", if is_printed { 0.1 } else { 0.5 }, 0.0..=1.0)?,
        beta: params.number("beta", if is_fitted { 0.1 } else { 0.5 }, 0.0..=1.0)?,
        gamma: params.number("gamma", 0.5, 0.0..=1.0)?,
        uses_integer_division: read_integer_division(params)?,
        is_rate_only_after_run: read_rate_only_after_run(params, is_inferred)?,
        previous_priority: PreviousPriority::from_params(
            params,
            if is_inferred { "last-run" } else { "last-session" },
        )?,
        precision: Precision::from_params(params, is_inferred)?,
        uses_integer_percent: is_fitted,
    };
    let mut recipe = Recipe::new(move |suite| Box::new(Cc::new(equation, &suite)))
        .covering(CoverageNeed::Optional(params.coverage()?));
    recipe.fault_access = params.choice("r", ratios[usize::from(!is_printed)].0, &ratios)?;
    match variant {
        Variant::Printed => {}
        Variant::Fitted => {
            recipe.fitted = true;
            recipe.ties = Some(Ties::PreviousOrder);
        }
        Variant::Inferred => mark_inferred(&mut recipe, Ties::AscendingExchangeSort),
    }
    Ok(recipe)
}

struct Cc {
    equation: Equation,
    counts: TestCounts,
    priorities: Vec<f64>,
    /// The earlier priorities that [`PreviousPriority`] selects.
    saved_priorities: Vec<f64>,
    /// γ·fc/ec, which changes only when a test runs.
    failure_terms: Vec<f64>,
}

impl Cc {
    fn new(equation: Equation, suite: &Suite) -> Self {
        let scale = if equation.uses_integer_percent { 100.0 } else { 1.0 };
        let mut priorities: Vec<f64> = suite
            .compute_coverage_fractions()
            .into_iter()
            .map(|fraction| fraction * scale)
            .collect();
        equation.precision.round_priorities(&mut priorities);
        let counts = TestCounts::new(suite.len());
        let saved_priorities = priorities.clone();
        Self {
            equation,
            counts,
            priorities,
            saved_priorities,
            failure_terms: vec![0.0; suite.len()],
        }
    }
}

impl Technique for Cc {
    fn rank(&mut self, _: &Session) -> Result<Ranking<'_>, Failure> {
        Ok(Ranking::Priorities(&self.priorities))
    }

    fn observe(&mut self, session: &Session, verdicts: &Verdicts) -> Result<(), Failure> {
        update_priorities(self, session, verdicts);
        Ok(())
    }
}

#[multiversion(targets("x86_64+avx512f+avx512vl+bmi1+bmi2+popcnt", "x86_64+avx2+bmi1+bmi2+popcnt"))]
fn update_priorities(cc: &mut Cc, session: &Session, verdicts: &Verdicts) {
    let Equation {
        alpha,
        beta,
        gamma,
        previous_priority,
        precision,
        uses_integer_percent,
        ..
    } = cc.equation;
    let failure_terms = &mut cc.failure_terms[..];
    if cc.equation.uses_integer_division {
        cc.counts.record_session(verdicts, |test, run_count, failure_count| {
            failure_terms[test] = gamma * f64::from(failure_count / run_count)
        });
    } else {
        cc.counts.record_session(verdicts, |test, run_count, failure_count| {
            failure_terms[test] = gamma * (f64::from(failure_count) / f64::from(run_count))
        });
    }

    for range in session.test_ranges() {
        let priorities = &mut cc.priorities[range.clone()];
        previous_priority.restore_priorities(priorities, &cc.saved_priorities[range.clone()]);
        for ((priority, idle_count), failure_term) in
            zip(&mut *priorities, &mut cc.counts.idle_sessions[range.clone()]).zip(&failure_terms[range])
        {
            *priority = alpha * f64::from(*idle_count) + beta * *priority + failure_term;
            *idle_count += 1;
        }
        if uses_integer_percent {
            for priority in priorities.iter_mut() {
                *priority = priority.floor();
            }
        }
        precision.round_priorities(priorities);
    }
    previous_priority.save_priorities(&cc.priorities, verdicts, &mut cc.saved_priorities);
    if cc.equation.is_rate_only_after_run {
        verdicts.for_each_run(|test| failure_terms[test] = 0.0);
    }
}

#[cfg(test)]
mod tests {
    use crate::testing::replay_table_2;

    #[test]
    fn reproduces_table_2_of_the_paper() {
        assert_eq!(replay_table_2("cc", "alpha = 0.5"), ["3472615", "4726153", "6152347"]);
        assert_eq!(
            replay_table_2("cc", "alpha = 0.5\ndivision = 'integer'"),
            ["3472615", "4726153", "6152347"]
        );
    }
}
