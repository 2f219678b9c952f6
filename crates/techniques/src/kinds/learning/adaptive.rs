//! priolab's own technique: greedy by the expected number of additional faults that a test detects.
//!
//! With coverage, that number has two terms: faults inferred from past verdicts ([`hypotheses`]), and unobserved
//! faults, which may be in any of the code's [`regions`]. Without coverage, only each test's own history is used
//! ([`rates`]). The manual describes the model and how its constants were tuned.

mod constants;
mod hypotheses;
mod planner;
mod rates;
mod regions;
mod tuning;
mod window;

use self::constants::Constants;
use self::hypotheses::FaultModel;
use self::planner::Planner;
use self::rates::FailureRateModel;
use self::regions::Regions;

use self::window::VerdictWindow;
use crate::{CoverageNeed, Failure, Kind, Prefix, Ranking, Recipe, Session, Suite, Technique, Verdicts};

pub const KIND: Kind = Kind {
    name: "adaptive",
    summary: "infers faults from verdicts and coverage, and runs the test most likely to detect another",
    source: "priolab's own",
    build: |params| {
        let mut recipe = build_recipe(
            toml::from_str(include_str!("adaptive/tuned.toml")).expect("`make tune` writes every constant"),
        );
        recipe.tuned_on = tuning::list_tuning_subjects();
        Ok(recipe.covering(CoverageNeed::Optional(params.coverage()?)))
    },
};

/// Builds `adaptive` with the given constants in place of the tuned ones, for the `tune` example.
#[doc(hidden)]
pub fn adaptive_with(constants: toml::Table) -> Result<Recipe, toml::de::Error> {
    constants.try_into().map(build_recipe)
}

fn build_recipe(constants: Constants) -> Recipe {
    Recipe::new(move |suite| {
        let rates = FailureRateModel::new(suite, constants.builds);
        if suite.coverage.is_none() {
            return Box::new(rates);
        }

        let regions = Regions::new(&suite, &constants.suites);
        let fault_model = FaultModel::new(&suite, constants.suites);
        let planner = Planner::new(&regions, constants.suites);
        let window = VerdictWindow::new(suite.len());
        Box::new(Adaptive {
            suite,
            regions,
            window,
            fault_model,
            planner,
            rates,
            order: Vec::new(),
        })
    })
    .mark_randomized()
    .mark_slow()
}

struct Adaptive<'a> {
    suite: Suite<'a>,
    regions: Regions,
    window: VerdictWindow,
    fault_model: FaultModel,
    planner: Planner,
    /// Used on a CI history, where recent failures matter most. The fault model ignores the order of sessions.
    rates: FailureRateModel<'a>,
    order: Vec<u32>,
}

impl Technique for Adaptive<'_> {
    fn rank(&mut self, session: &Session) -> Result<Ranking<'_>, Failure> {
        // Inference runs for every build, so that the result is independent of which earlier builds were ordered.
        if session.build.is_some() || self.window.is_inference_due() {
            self.fault_model.infer_hypotheses(&self.window, &self.regions);
            self.window.mark_inferred();
        }

        let Self {
            suite,
            regions,
            fault_model,
            planner,
            rates,
            order,
            ..
        } = self;
        let mut tests = suite.compute_tie_order(session);
        let mut prefix = Prefix::new(session);
        if session.build.is_some() {
            // New tests run first: they have no history, and often no coverage.
            let have_most_run = 2 * tests.iter().filter(|&&test| rates.has_run(test)).count() > tests.len();
            let is_new = |test: u32| !rates.has_run(test) && (have_most_run || suite.row(test).is_empty());
            prefix.fill(tests.extract_if(.., |&mut test| is_new(test)));
            planner.extend_prefix(
                &mut prefix,
                session,
                &tests,
                rates.predict_failure_fractions(session),
                regions,
                fault_model,
            );
        } else {
            planner.extend_prefix(&mut prefix, session, &tests, |_| 0.0, regions, fault_model);
        }
        *order = prefix.into_order();
        Ok(Ranking::Order(order))
    }

    fn skip_rank(&mut self, _: &Session) -> Result<(), Failure> {
        Ok(())
    }

    fn observe(&mut self, session: &Session, verdicts: &Verdicts) -> Result<(), Failure> {
        self.window.record_verdicts(verdicts);
        self.planner.record_verdicts(verdicts, &self.regions);
        if session.build.is_some() {
            self.rates.observe(session, verdicts)
        } else {
            Ok(())
        }
    }
}

#[cfg(test)]
mod tests {
    use priolab_model::BudgetLimit;

    use crate::testing::SuiteFixture;

    const ROWS: &[&[usize]] = &[&[0, 1], &[0, 1], &[0, 1, 2], &[3], &[3], &[4, 5]];

    #[test]
    fn first_order_diversifies_coverage() {
        assert_eq!(
            SuiteFixture::with_coverage(ROWS).compute_order("adaptive", "")[..3],
            [2, 5, 3]
        );
    }

    #[test]
    fn tests_that_always_fail_together_count_as_one_fault() {
        let (first, second, both): (&[usize], &[usize], &[usize]) = (&[0, 1], &[4], &[0, 1, 4]);
        let sessions = [first, second, first, both, first, &[], first, second, first, &[]];
        let order = SuiteFixture::with_coverage(ROWS)
            .compute_orders("adaptive", "", &sessions)
            .pop()
            .unwrap();
        assert!(order[0] < 2 && order[1] == 4, "{order:?}");
    }

    #[test]
    fn tests_with_equal_coverage_rotate() {
        let example = SuiteFixture::with_coverage(&[&[0], &[0], &[0]]).with_budget_limit(BudgetLimit::Tests(1));
        let first_tests: Vec<u32> = example
            .compute_orders("adaptive", "", &[&[][..]; 4])
            .iter()
            .map(|order| order[0])
            .collect();
        assert_eq!(first_tests, [0, 1, 2, 0]);
    }

    #[test]
    fn test_exceeding_budget_does_not_block_others() {
        let example = SuiteFixture::with_coverage(&[&[0, 1, 2, 3, 4, 5, 6, 7], &[8], &[9]]).with_times(&[5, 4, 4]);
        assert_eq!(
            example
                .with_budget_limit(BudgetLimit::Time(4))
                .compute_order("adaptive", "")[0],
            1
        );
    }

    #[test]
    fn without_coverage_orders_by_recent_failure_then_duration() {
        let example = SuiteFixture::with_size(3)
            .with_times(&[10, 10, 1])
            .with_budget_limit(BudgetLimit::Time(21));
        assert_eq!(example.compute_orders("adaptive", "", &[&[1], &[1], &[]])[2], [1, 2, 0]);
    }

    #[test]
    fn without_coverage_learns_failure_persistence() {
        // In both histories, test 0 fails in a third of the builds, and only test 1 failed in the last build.
        let get_first_test = |sessions: Vec<&[usize]>| {
            SuiteFixture::with_size(40)
                .compute_orders("adaptive", "", &sessions)
                .pop()
                .unwrap()[0]
        };
        let ids: Vec<usize> = (0..40).collect();
        let last_sessions: [&[usize]; 4] = [&[], &[], &[1], &[]];
        let build_sessions = |length: usize| {
            let get_failing_test = |build: usize| {
                if build % (3 * length) < length {
                    0
                } else {
                    2 + build / length % 38
                }
            };
            (0..300)
                .map(|build| std::slice::from_ref(&ids[get_failing_test(build)]))
                .chain(last_sessions)
                .collect()
        };
        assert_eq!(
            (get_first_test(build_sessions(10)), get_first_test(build_sessions(1))),
            (1, 0)
        );
    }

    #[test]
    fn slow_intermittently_failing_test_precedes_fast_passing_tests() {
        let mut times = [1; 30];
        times[7] = 20;
        let sessions: Vec<&[usize]> = (1..200)
            .map(|build| if build % 20 == 0 { &[7][..] } else { &[] })
            .collect();
        let example = SuiteFixture::with_size(30)
            .with_times(&times)
            .with_budget_limit(BudgetLimit::Time(49));
        assert_eq!(example.compute_orders("adaptive", "", &sessions)[198][0], 7);
    }

    #[test]
    fn adapts_after_history_exceeds_window() {
        let mut sessions = vec![&[4][..]; 70];
        sessions.extend([&[1][..]; 70]);
        let orders = SuiteFixture::with_coverage(ROWS).compute_orders("adaptive", "", &sessions);
        assert_eq!((orders[69][0], orders[139][0]), (4, 1));
    }
}
