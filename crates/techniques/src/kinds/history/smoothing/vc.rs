//! VC: a combination of idle sessions and previous priority, with coefficients that vary with each test's failure rate.
//!
//! The paper is ambiguous in several places. Each ambiguity is a parameter, and a variant (`reading`) is a set of
//! defaults for them. As in the paper, r is the failure rate and x indicates whether the test has failed.

use std::iter::zip;

use multiversion::multiversion;
use priolab_model::{BitSet, BudgetLimit};

use super::deferral::Deferral;
use super::exponents::{Exponents, ScaledValues};
use super::storage::{Precision, PreviousPriority, mark_inferred, read_integer_division, read_rate_only_after_run};
use crate::algorithms::test_counts::TestCounts;
use crate::{
    CoverageNeed, Failure, FaultAccess, Kind, ParamError, Params, Ranking, Recipe, Session, Suite, Technique, Ties,
    Verdicts,
};

pub const KIND: Kind = Kind {
    name: "vc",
    summary: "idle sessions and previous priority, with coefficients that vary with the failure rate",
    source: "Khalilian et al. 2012, Eqs. 7 to 9",
    build: build_equation_recipe,
};

#[derive(Clone, Copy, PartialEq)]
enum Variant {
    Example,
    Printed,
    Fitted,
    Inferred,
}

/// The `divide` parameter: which terms of Eq. 7 are divided by which session number.
#[derive(Clone, Copy, PartialEq)]
enum Normalization {
    AllByNext,
    AllByFinished,
    IdleTermByFinished,
    Nothing,
}

/// The `eq8` parameter: the form of α, the weight of the idle sessions.
#[derive(Clone, Copy, PartialEq)]
enum IdleWeight {
    /// With 1 − r in place of r, as the paper's example requires.
    Example,
    Printed,
    /// The printed form with r = 1 for every idle test, so that the idle term has no effect.
    Zero,
}

#[derive(Clone, Copy)]
struct Equation {
    idle_weight: IdleWeight,
    /// Whether r is rounded down, to 0 or 1.
    uses_integer_division: bool,
    /// Whether r is failures per session, and not per run.
    is_per_session: bool,
    normalization: Normalization,
    /// Whether x is 1 only after a failure in the latest run, and not after any.
    uses_latest_failure_only: bool,
    scale: f64,
    is_integer: bool,
    is_rate_only_after_run: bool,
    previous_priority: PreviousPriority,
    precision: Precision,
}

fn build_equation_recipe(params: &mut Params) -> Result<Recipe, ParamError> {
    let variants = [
        ("example", Variant::Example),
        ("printed", Variant::Printed),
        ("fitted", Variant::Fitted),
        ("inferred", Variant::Inferred),
    ];
    let variant = params.choice("reading", "example", &variants)?;
    let is_fitted = variant == Variant::Fitted;
    let is_inferred = variant == Variant::Inferred;
    let default_idle_weight = match variant {
        Variant::Example => "example",
        Variant::Printed | Variant::Fitted => "printed",
        Variant::Inferred => "zero",
    };
    let idle_weights = [
        ("example", IdleWeight::Example),
        ("printed", IdleWeight::Printed),
        ("zero", IdleWeight::Zero),
    ];
    let idle_weight = params.choice("eq8", default_idle_weight, &idle_weights)?;
    let ratios = [
        ("failures-per-run", (false, FaultAccess::None)),
        ("failures-per-session", (true, FaultAccess::None)),
        ("faults-per-run", (false, FaultAccess::FaultCounts)),
    ];
    let (is_per_session, fault_access) = params.choice("r", ratios[usize::from(is_fitted)].0, &ratios)?;
    let normalizations = [
        ("all-by-next", Normalization::AllByNext),
        ("wait-by-finished", Normalization::IdleTermByFinished),
        ("all-by-finished", Normalization::AllByFinished),
        ("nothing", Normalization::Nothing),
    ];
    let equation = Equation {
        idle_weight,
        uses_integer_division: read_integer_division(params)?,
        is_per_session,
        normalization: params.choice(
            "divide",
            normalizations[if is_inferred { 2 } else { usize::from(is_fitted) }].0,
            &normalizations,
        )?,
        uses_latest_failure_only: params.choice(
            "x",
            "ever-failed",
            &[("ever-failed", false), ("last-failed", true)],
        )?,
        scale: params.number("scale", if is_fitted || is_inferred { 100.0 } else { 1.0 }, 0.0..=1e6)?,
        is_integer: params.flag("integer", false)?,
        is_rate_only_after_run: read_rate_only_after_run(params, is_inferred)?,
        previous_priority: PreviousPriority::from_params(params, if is_inferred { "first" } else { "last-session" })?,
        precision: Precision::from_params(params, is_inferred)?,
    };
    let mut recipe = Recipe::new(move |suite| Box::new(Vc::new(equation, &suite)))
        .covering(CoverageNeed::Optional(params.coverage()?));
    recipe.fitted = is_fitted;
    recipe.fault_access = fault_access;
    if is_inferred {
        mark_inferred(&mut recipe, Ties::ExchangeSort);
    }
    Ok(recipe)
}

impl Equation {
    /// Whether priorities keep an extended exponent. The other settings emulate a specific program's arithmetic,
    /// including its underflow.
    fn has_extended_range(&self) -> bool {
        self.precision == Precision::Double
            && !self.is_integer
            && self.previous_priority == PreviousPriority::LastSession
    }

    /// Whether the idle term soon outweighs an idle test's earlier priorities, as [`Deferral`] requires. This holds if
    /// β is at most the base of α, and both terms are divided by the session number.
    fn forgets_old_priorities(&self) -> bool {
        self.has_extended_range()
            && self.idle_weight == IdleWeight::Example
            && !(self.is_per_session || self.uses_integer_division || self.is_rate_only_after_run)
            && matches!(
                self.normalization,
                Normalization::AllByNext | Normalization::AllByFinished
            )
    }

    #[inline(always)]
    fn round_priorities(&self, priorities: &mut [f64]) {
        if self.is_integer {
            for priority in priorities.iter_mut() {
                *priority = priority.floor();
            }
        }
        self.precision.round_priorities(priorities);
    }

    /// Returns the base of Eq. 8 and the value of Eq. 9. `trial_count` is a number of runs or of sessions.
    #[inline(always)]
    fn compute_coefficients(&self, failure_count: i32, trial_count: i32, has_failed: bool) -> (f64, f64) {
        // Counting faults can raise r above 1, where Eq. 8 would turn negative and the priority grow without bound.
        let r = f64::from(failure_count.min(trial_count) + 1) / f64::from(trial_count + 1);
        let r = if self.uses_integer_division { r.floor() } else { r };
        let q = match self.idle_weight {
            IdleWeight::Example => 1.0 - r,
            IdleWeight::Printed => r,
            IdleWeight::Zero => 1.0,
        };
        // r is at most 1, so this is r or its square, without a branch that would often be mispredicted.
        let x = f64::from(i32::from(has_failed));
        (1.0 - q * q, r * if x > r { x } else { r })
    }
}

struct Vc {
    equation: Equation,
    counts: TestCounts,
    priorities: Vec<f64>,
    /// The earlier priorities that [`PreviousPriority`] selects.
    saved_priorities: Vec<f64>,
    exponents: Exponents,
    deferral: Deferral,
    /// The base of Eq. 8.
    bases: Vec<f64>,
    /// Eq. 8, the weight of the idle sessions: the base to the power of `counts.idle_sessions`, as a running product.
    alphas: Vec<f64>,
    /// Eq. 9, the weight of the previous priority.
    betas: Vec<f64>,
    /// Whether x is 1. Kept only when r counts sessions.
    has_failed: Vec<bool>,
}

impl Vc {
    fn new(equation: Equation, suite: &Suite) -> Self {
        let test_count = suite.len();
        let (base, beta) = equation.compute_coefficients(0, 0, false);
        let mut priorities: Vec<f64> = suite
            .compute_coverage_fractions()
            .into_iter()
            .map(|fraction| fraction * equation.scale)
            .collect();
        equation.round_priorities(&mut priorities);
        Self {
            equation,
            counts: TestCounts::new(test_count),
            saved_priorities: priorities.clone(),
            priorities,
            exponents: Exponents::default(),
            deferral: Deferral::default(),
            bases: vec![base; test_count],
            alphas: vec![base; test_count],
            betas: vec![beta; test_count],
            has_failed: vec![false; test_count],
        }
    }

    /// Updates the counts, coefficients and priorities of the session's tests.
    fn update_tests(&mut self, session: &Session, verdicts: &Verdicts) {
        if self.equation.is_per_session {
            update_all_coefficients(self, session, verdicts);
        } else {
            update_executed_coefficients(self, verdicts);
        }

        let (exponents, scaled_values) = self.borrow_scaled_values();
        exponents.unscale_idle_tests(scaled_values, session, verdicts);
        update_priorities(self, session);
        self.equation
            .previous_priority
            .save_priorities(&self.priorities, verdicts, &mut self.saved_priorities);
        if self.equation.has_extended_range() {
            let (exponents, scaled_values) = self.borrow_scaled_values();
            exponents.rescale_small_values(scaled_values, session);
        }
    }

    /// Applies the deferred updates of `tests`, which were idle in those sessions.
    fn apply_deferred_updates(&mut self, tests: &[u32]) {
        let sessions = self.deferral.get_relevant_sessions();
        for test in tests.iter().map(|&test| test as usize) {
            let skipped_count = sessions.start.saturating_sub(self.deferral.first_pending[test]);
            if skipped_count > 0 {
                self.counts.idle_sessions[test] += skipped_count as i32;
                let log_alpha = f64::from(self.counts.idle_sessions[test]) * libm::log2(self.bases[test]);
                self.alphas[test] = self.exponents.scale_weight(test, self.priorities.len(), log_alpha);
                self.priorities[test] = 0.0;
            }
        }

        let no_tests = BitSet::default();
        let mut pending_tests = Vec::new();
        for index in sessions {
            pending_tests.clear();
            pending_tests.extend(
                tests
                    .iter()
                    .filter(|&&test| self.deferral.first_pending[test as usize] <= index),
            );
            let session = Session {
                index,
                lists_whole_suite: false,
                ..Session::first(&pending_tests, None, BudgetLimit::Tests(0))
            };
            self.update_tests(&session, &Verdicts::new(&no_tests, &no_tests));
        }
    }

    /// Applies all deferred updates.
    fn end_deferral(&mut self) {
        if self.deferral.is_active() {
            self.apply_deferred_updates(&Vec::from_iter(0..self.priorities.len() as u32));
        }
        self.deferral = Deferral::default();
    }

    fn borrow_scaled_values(&mut self) -> (&mut Exponents, ScaledValues<'_>) {
        let Self {
            priorities,
            alphas: weights,
            counts: TestCounts {
                idle_sessions: idle_counts,
                ..
            },
            exponents,
            equation,
            ..
        } = self;
        (
            exponents,
            ScaledValues {
                priorities,
                weights,
                idle_counts,
                are_weights_recomputed: equation.is_per_session,
            },
        )
    }
}

impl Technique for Vc {
    fn rank(&mut self, session: &Session) -> Result<Ranking<'_>, Failure> {
        self.end_deferral();
        Ok(Ranking::Priorities(
            self.exponents.compute_sort_keys(&self.priorities, session),
        ))
    }

    fn divide_priority(&self, key: f64, time: f64) -> f64 {
        self.exponents.divide_sort_key(key, time)
    }

    fn skip_rank(&mut self, _: &Session) -> Result<(), Failure> {
        Ok(())
    }

    fn observe(&mut self, session: &Session, verdicts: &Verdicts) -> Result<(), Failure> {
        match self.deferral.find_sparse_runs(session, verdicts) {
            Some(executed_tests) if self.equation.forgets_old_priorities() => {
                let mut updated_session = *session;
                if self.deferral.is_active() {
                    self.apply_deferred_updates(executed_tests);
                    updated_session.tests = executed_tests;
                    updated_session.lists_whole_suite = false;
                }
                self.update_tests(&updated_session, verdicts);
                self.deferral.record_sparse_build(session, executed_tests);
            }
            _ => {
                self.end_deferral();
                self.update_tests(session, verdicts);
            }
        }
        Ok(())
    }
}

#[inline(always)]
fn counts_as_failed(equation: &Equation, failed: &BitSet, test: usize, failure_count: i32) -> bool {
    if equation.uses_latest_failure_only {
        failed.contains(test)
    } else {
        failure_count > 0
    }
}

#[multiversion(targets("x86_64+avx2+bmi1+bmi2+popcnt"))]
fn update_executed_coefficients(vc: &mut Vc, verdicts: &Verdicts) {
    let equation = vc.equation;
    let test_count = vc.counts.run_counts.len();
    let bases = &mut vc.bases[..test_count];
    let alphas = &mut vc.alphas[..test_count];
    let betas = &mut vc.betas[..test_count];
    vc.counts.record_session(
        verdicts,
        #[inline(always)]
        |test, run_count, failure_count| {
            let has_failed = counts_as_failed(&equation, verdicts.failed, test, failure_count);
            (bases[test], betas[test]) = equation.compute_coefficients(failure_count, run_count, has_failed);
            alphas[test] = 1.0;
        },
    );
}

/// Used when r is per session: r then changes for every test, so no running product can be kept.
#[multiversion(targets("x86_64+avx2+bmi1+bmi2+popcnt"))]
fn update_all_coefficients(vc: &mut Vc, session: &Session, verdicts: &Verdicts) {
    let equation = vc.equation;
    let session_count = session.index as i32 + 1;
    let has_failed = &mut vc.has_failed[..];
    vc.counts.record_session(verdicts, |test, _, failure_count| {
        has_failed[test] = counts_as_failed(&equation, verdicts.failed, test, failure_count);
    });
    for range in session.test_ranges() {
        let bases = &mut vc.bases[range.clone()];
        let alphas = &mut vc.alphas[range.clone()];
        let history = zip(&vc.counts.failure_counts[range.clone()], &has_failed[range.clone()]);
        for ((base, beta), (&failure_count, &has_failed)) in zip(&mut *bases, &mut vc.betas[range.clone()]).zip(history)
        {
            (*base, *beta) = equation.compute_coefficients(failure_count, session_count, has_failed);
        }
        alphas.fill(1.0);
        // Powers by repeated squaring, one bit of the exponent at a time for all tests.
        for bit in 0..=session_count.ilog2() {
            for ((alpha, base), idle_count) in
                zip(&mut *alphas, &mut *bases).zip(&vc.counts.idle_sessions[range.clone()])
            {
                *alpha *= if idle_count >> bit & 1 == 1 { *base } else { 1.0 };
                *base *= *base;
            }
        }
    }
}

#[multiversion(targets("x86_64+avx512f+avx512vl+bmi1+bmi2+popcnt", "x86_64+avx2+bmi1+bmi2+popcnt"))]
fn update_priorities(vc: &mut Vc, session: &Session) {
    if vc.equation.is_rate_only_after_run {
        for range in session.test_ranges() {
            for (beta, &idle_count) in zip(&mut vc.betas[range.clone()], &vc.counts.idle_sessions[range]) {
                *beta = if idle_count > 0 { 1.0 } else { *beta };
            }
        }
    }

    let finished_count = (session.index + 1) as f64;
    match vc.equation.normalization {
        Normalization::AllByNext => apply_eq_7(vc, session, |idle_term, previous_term| {
            (idle_term + previous_term) / (finished_count + 1.0)
        }),
        Normalization::AllByFinished => apply_eq_7(vc, session, |idle_term, previous_term| {
            (idle_term + previous_term) / finished_count
        }),
        Normalization::IdleTermByFinished => apply_eq_7(vc, session, |idle_term, previous_term| {
            idle_term / finished_count + previous_term
        }),
        Normalization::Nothing => apply_eq_7(vc, session, |idle_term, previous_term| idle_term + previous_term),
    }
}

/// `combine_terms` computes the priority from the idle term and the previous-priority term.
#[inline(always)]
fn apply_eq_7(vc: &mut Vc, session: &Session, combine_terms: impl Fn(f64, f64) -> f64) {
    for range in session.test_ranges() {
        let priorities = &mut vc.priorities[range.clone()];
        vc.equation
            .previous_priority
            .restore_priorities(priorities, &vc.saved_priorities[range.clone()]);
        let idle_states = zip(
            &mut vc.alphas[range.clone()],
            &mut vc.counts.idle_sessions[range.clone()],
        );
        let weights = zip(&vc.bases[range.clone()], &vc.betas[range]);
        for ((priority, (alpha, idle_count)), (&base, &beta)) in zip(&mut *priorities, idle_states).zip(weights) {
            *priority = combine_terms(*alpha * f64::from(*idle_count), *priority * beta);
            *alpha *= base;
            *idle_count += 1;
        }
        vc.equation.round_priorities(priorities);
    }
}

#[cfg(test)]
mod tests {
    use priolab_model::{BitSet, BudgetLimit, Build, Run, Subject, Verdict};

    use crate::engine::{OrderOptions, next_order};
    use crate::testing::{SuiteFixture, build_recipe, replay_table_2};
    use crate::{Failure, Ranking, Recipe, Session, Technique, Verdicts};

    #[test]
    fn reproduces_table_2_of_the_paper() {
        assert_eq!(replay_table_2("vc", ""), ["3472615", "2615473", "5473261"]);
    }

    #[test]
    fn printed_eq_8_deviates_from_table_2_in_second_session() {
        assert_eq!(replay_table_2("vc", "reading = 'printed'")[..2], ["3472615", "4726153"]);
    }

    #[test]
    fn inferred_variant_demotes_executed_tests_for_one_session() {
        // The tests cover 8, 7, 3 and 1 requirements. Two run per session, and test 1 fails in the first.
        let rows: Vec<Vec<usize>> = [8, 7, 3, 1].iter().map(|&count| (0..count).collect()).collect();
        let fixture = SuiteFixture::with_coverage(&rows.iter().map(Vec::as_slice).collect::<Vec<_>>())
            .with_budget_limit(BudgetLimit::Tests(2));
        let failing: [&[usize]; 4] = [&[1], &[], &[], &[]];
        // In proportion to: 8/4, 7, 3, 1; then 8, 7·2/3, 3/4, 1; then 8/9, 7/2, 3, 1.
        assert_eq!(
            fixture.compute_orders("vc", "reading = 'inferred'", &failing),
            [[0, 1, 2, 3], [1, 2, 0, 3], [0, 1, 3, 2], [1, 2, 3, 0]]
        );
        // With integer division, an executed test keeps its priority if it has always failed, and otherwise gets 0.
        assert_eq!(
            fixture.compute_orders("vc", "reading = 'inferred'\ndivision = 'integer'", &failing)[1],
            [1, 2, 3, 0]
        );
    }

    /// One test's state in the reference implementation, which cannot underflow.
    #[derive(Default)]
    struct ReferenceState {
        log_priority: f64,
        idle_count: f64,
        run_count: f64,
        failure_count: f64,
    }

    #[test]
    fn long_replay_matches_logarithmic_reference_implementation() {
        let rows: Vec<Vec<usize>> = (1..=40).map(|size| (0..size).collect()).collect();
        let example = SuiteFixture::with_coverage(&rows.iter().map(Vec::as_slice).collect::<Vec<_>>());
        let is_failure = |session: usize, test: usize| (session * 7 + test * 3).is_multiple_of(test + 5);
        let (orders, _) =
            example
                .with_budget_limit(BudgetLimit::Tests(2))
                .replay(&build_recipe("vc", ""), 4000, is_failure);
        let mut states: Vec<ReferenceState> = (1..=40)
            .map(|size| ReferenceState {
                log_priority: (f64::from(size) / 40.0).ln(),
                ..ReferenceState::default()
            })
            .collect();
        for (session, order) in orders.iter().enumerate() {
            assert!(
                order.is_sorted_by(
                    |&left, &right| states[left as usize].log_priority > states[right as usize].log_priority - 1e-6
                ),
                "{session}"
            );
            for (position, &test) in order.iter().enumerate() {
                let ReferenceState {
                    log_priority,
                    idle_count,
                    run_count,
                    failure_count,
                } = &mut states[test as usize];
                *idle_count = if position < 2 { 0.0 } else { *idle_count + 1.0 };
                *run_count += f64::from(position < 2);
                *failure_count += f64::from(position < 2 && is_failure(session, test as usize));
                let r = (*failure_count + 1.0) / (*run_count + 1.0);
                let idle_term = *idle_count * (1.0 - (1.0 - r) * (1.0 - r)).ln() + idle_count.ln();
                let previous_term = *log_priority + r.ln() * if *failure_count > 0.0 { 1.0 } else { 2.0 };
                *log_priority = idle_term.max(previous_term) + (-(idle_term - previous_term).abs()).exp().ln_1p()
                    - (session as f64 + 2.0).ln();
            }
        }
        assert!(
            states.iter().any(|state| state.log_priority < -800.0),
            "no priority fell below the range of f64"
        );
    }

    #[test]
    fn deferred_updates_give_the_order_of_immediate_updates() {
        // Each build runs two new tests, a recent one and an old one. Build 700 runs too many to be deferred.
        let test_count = 3000;
        let builds = Vec::from_fn(test_count / 2, |index| {
            let old_tests = if index == 700 { 0..300 } else { index / 3..index / 3 + 1 };
            let new_tests = [2 * index, 2 * index + 1, (2 * index).saturating_sub(index % 9)];
            let tests = BitSet::from_members(test_count, old_tests.chain(new_tests));
            let runs = tests.iter().map(|test| Run {
                test: test as u32,
                verdict: if (index + 2 * test).is_multiple_of(7) {
                    Verdict::Failed
                } else {
                    Verdict::Passed
                },
                time: None,
            });
            Build {
                runs: runs.collect(),
                ..Build::default()
            }
        });
        let subject = Subject {
            tests: test_count,
            builds: Some(builds),
            ..Subject::default()
        };
        let options = OrderOptions {
            absent_waited: true,
            ..OrderOptions::default()
        };

        /// Hides the list of executed tests from the wrapped technique, which disables deferral.
        struct Immediate<'a>(Box<dyn Technique + 'a>);
        impl Technique for Immediate<'_> {
            fn rank(&mut self, session: &Session) -> Result<Ranking<'_>, Failure> {
                self.0.rank(session)
            }

            fn observe(&mut self, session: &Session, verdicts: &Verdicts) -> Result<(), Failure> {
                self.0.observe(session, &Verdicts::new(verdicts.ran, verdicts.failed))
            }
        }
        let deferring_recipe = build_recipe("vc", "");
        let expected_order = {
            let wrapped_recipe = build_recipe("vc", "");
            let immediate_recipe = Recipe::new(move |suite| Box::new(Immediate(wrapped_recipe.start(suite))));
            next_order(&subject, &immediate_recipe, &options).unwrap().tests
        };
        assert_eq!(
            next_order(&subject, &deferring_recipe, &options).unwrap().tests,
            expected_order
        );
    }

    #[test]
    fn most_failing_test_is_first_after_100_000_sessions() {
        for (kind, params) in [
            ("vc", ""),
            ("vc", "reading = 'printed'"),
            ("vc", "reading = 'fitted'"),
            ("cc", ""),
            ("kp-failures", ""),
        ] {
            let is_failure =
                |session: usize, test| test == 3 && session % 10 == 9 || test == 1 && session.is_multiple_of(500);
            let (orders, _) = SuiteFixture::with_size(4).replay(&build_recipe(kind, params), 100_000, is_failure);
            assert_eq!(orders[99_999], [3, 1, 0, 2], "{kind} {params}");
        }
    }
}
