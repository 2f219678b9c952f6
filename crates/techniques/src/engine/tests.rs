//! Compares the engine with a naive reference replay, and checks which data each technique can access.

use std::collections::BTreeSet;
use std::sync::{Arc, Mutex};

use priolab_model::{Budget, BudgetUnit, Build, Matrix, Nanos, Rng, Run, Seed, Subject, Version};
use proptest::prelude::{ProptestConfig, any, proptest};
use proptest::test_runner::RngSeed;
use rand::RngExt;

use super::test_oracle::{TestState, compute_napfd, scores_match};
use super::*;
use crate::testing::build_recipe;
use crate::{
    Coverage, Failure, FaultAccess, OrderDependency, Ranking, Recipe, Registry, Session, Technique, Ties, Verdicts,
    metrics,
};

const FAULT_COUNT: usize = 70;
const SESSION_COUNT: usize = 12;
/// Deliberately unsorted, because the engine computes one order for the largest budget.
const BUDGET_PERCENTS: [usize; 3] = [30, 80, 10];
const UNITS: [BudgetUnit; 2] = [BudgetUnit::Tests, BudgetUnit::Time];

#[derive(Clone, Copy, Debug, PartialEq)]
enum Protocol {
    Sessions,
    OneOrder,
    FixedWhenFound,
}

/// A randomly generated subject.
struct Fixture {
    coverage: Matrix,
    detected_faults: Vec<Vec<usize>>,
    times: Vec<Nanos>,
    versions: Vec<Version>,
    suites: Vec<Vec<u32>>,
}

impl Fixture {
    fn generate(rng: &mut Rng, test_count: usize, faults_per_version: f64) -> Self {
        let mut generate_rows = |row_count: usize, column_count: usize, density: f64| -> Vec<Vec<usize>> {
            (0..row_count)
                .map(|_| (0..column_count).filter(|_| rng.random_bool(density)).collect())
                .collect()
        };
        let coverage = Matrix::from_rows(24, generate_rows(test_count, 24, 0.3));
        let detected_faults = generate_rows(test_count, FAULT_COUNT, 0.04);
        let versions = generate_rows(SESSION_COUNT, FAULT_COUNT, faults_per_version / FAULT_COUNT as f64);
        let versions = versions
            .into_iter()
            .map(|faults| faults.into_iter().map(|fault| fault as u32).collect());
        let times: Vec<Nanos> = (0..test_count).map(|_| rng.random_range(1..9)).collect();
        let suites = vec![(0..test_count as u32).collect()];
        Self {
            coverage,
            detected_faults,
            versions: versions.collect(),
            times,
            suites,
        }
    }

    /// Returns the first metric's scores for each of [`BUDGET_PERCENTS`]. `metric` is a space-separated list of names.
    fn replay(
        &self,
        recipe: &Recipe,
        unit: BudgetUnit,
        metric: &str,
        protocol: Protocol,
    ) -> Result<Vec<Vec<f64>>, Failure> {
        let faults = Matrix::from_rows(FAULT_COUNT, self.detected_faults.clone());
        let pool = PreparedPool::new(&faults, None, Some(&self.times));
        let coverage = Coverage::new(vec![&self.coverage]);
        let versions: Vec<_> = self.versions.iter().collect();
        let fault_schedule = match protocol {
            Protocol::Sessions => FaultSchedule::Sessions(&versions),
            Protocol::OneOrder => FaultSchedule::OneOrder(&versions),
            Protocol::FixedWhenFound => FaultSchedule::FixedWhenFound(&versions),
        };
        let budgets = &BUDGET_PERCENTS.map(|percent| Budget::try_from(percent as f64).unwrap());
        let metrics = &Vec::from_iter(metric.split(' ').map(|name| metrics::find_by_name(name).unwrap()));
        let replay = Replay {
            is_cancelled: &|| false,
            subject: &Subject {
                texts: Some(Vec::from_fn(self.detected_faults.len(), |test| {
                    format!("test {}", test % 7)
                })),
                ..Subject::default()
            },
            keeps_orders: false,
            measures_time: false,
            recipe,
            coverage: Some(&coverage),
            ties: Ties::SuiteOrder,
            budgets,
            unit,
            metrics,
        };
        let mut results = vec![ReplayScores::default(); budgets.len()];
        let mut cache = OrderCache::default();
        for (suite_index, tests) in self.suites.iter().enumerate() {
            let suite = PreparedSuite::new(&pool, tests, fault_schedule);
            let seed = Seed::new(1).numbered(suite_index);
            replay
                .run_suite(&suite, seed, &mut cache, &mut results)
                .map_err(|error| error.failure)?;
        }
        Ok(results.into_iter().map(|mut result| result.scores.remove(0)).collect())
    }

    /// Computes each session's NAPFD with a full sort. `update` returns a test's next priority.
    fn replay_naively(
        &self,
        initial_priorities: &[f64],
        update: fn(&TestState) -> f64,
        percent: usize,
        unit: BudgetUnit,
        protocol: Protocol,
    ) -> Vec<f64> {
        let mut states: Vec<TestState> = initial_priorities.iter().copied().map(TestState::new).collect();
        let mut present_faults = BTreeSet::new();
        let mut scores = Vec::new();
        for version in &self.versions {
            if protocol != Protocol::FixedWhenFound {
                present_faults.clear();
            }
            present_faults.extend(version.iter().map(|&fault| fault as usize));

            let mut order: Vec<usize> = (0..states.len()).collect();
            order.sort_by(|&a, &b| states[b].priority.partial_cmp(&states[a].priority).unwrap());
            let run_count = self.count_fitting(&order, percent, unit);
            let positions: Vec<usize> = present_faults
                .iter()
                .filter_map(|fault| self.find_first_detection(&order, fault))
                .collect();
            scores.push(compute_napfd(&positions, run_count, positions.len()));

            if protocol != Protocol::OneOrder {
                for (position, &test) in order.iter().enumerate() {
                    let would_fail = self.detected_faults[test]
                        .iter()
                        .any(|fault| present_faults.contains(fault));
                    states[test].record_session(position < run_count, would_fail, update);
                }
            }
            present_faults.retain(|fault| self.find_first_detection(&order[..run_count], fault).is_none());
        }
        scores
    }

    fn find_first_detection(&self, order: &[usize], fault: &usize) -> Option<usize> {
        order
            .iter()
            .position(|&test| self.detected_faults[test].contains(fault))
    }

    /// Returns the length of the longest prefix of `order` that fits a budget of `percent`.
    fn count_fitting(&self, order: &[usize], percent: usize, unit: BudgetUnit) -> usize {
        if unit == BudgetUnit::Tests {
            return (order.len() * percent / 100).max(1);
        }
        let total_time = self.sum_times(order);
        (0..=order.len())
            .rfind(|&count| self.sum_times(&order[..count]) * 100 <= total_time * percent)
            .unwrap()
    }

    fn sum_times(&self, tests: &[usize]) -> usize {
        tests.iter().map(|&test| self.times[test] as usize).sum()
    }
}

fn to_verdict(has_failed: bool) -> priolab_model::Verdict {
    if has_failed {
        priolab_model::Verdict::Failed
    } else {
        priolab_model::Verdict::Passed
    }
}

fn check_against_reference(fixture: &Fixture, unit: BudgetUnit, protocol: Protocol) {
    let test_count = fixture.times.len();
    let ones = vec![1.0; test_count];
    let coverage_fractions: Vec<f64> = (0..test_count)
        .map(|test| f64::from(fixture.coverage.count_entries(test)) / 24.0)
        .collect();
    let keep_priority: fn(&TestState) -> f64 = |state| state.priority;
    let techniques = [
        ("total", &coverage_fractions, keep_priority),
        ("kp", &ones, TestState::compute_kp_priority),
        ("cc", &coverage_fractions, TestState::compute_cc_priority),
    ];
    for (kind, initial_priorities, update) in techniques {
        let scores = fixture
            .replay(&build_recipe(kind, ""), unit, "napfd", protocol)
            .unwrap();
        for (scores, percent) in scores.iter().zip(BUDGET_PERCENTS) {
            let expected = fixture.replay_naively(initial_priorities, update, percent, unit, protocol);
            assert!(
                scores_match(scores, &expected),
                "{kind}, {protocol:?}: {scores:?} {expected:?}"
            );
        }
    }
}

fn check_selection_against_sort(fixture: &Fixture, metric: &str) {
    for (ties, _) in Ties::NAMES {
        for kind in ["cc", "recently-failed"] {
            let recipe = build_recipe(kind, &format!("ties = '{ties}'"));
            let compute_scores = |metrics: &str| {
                fixture
                    .replay(&recipe, BudgetUnit::Tests, metrics, Protocol::Sessions)
                    .unwrap()
            };
            // A metric that needs times forces a full sort.
            let expected_scores = compute_scores(&format!("{metric} apfdc"));
            assert!(
                scores_match(&compute_scores(metric).concat(), &expected_scores.concat()),
                "{kind}, {ties}"
            );
        }
    }
}

proptest! {
    #![proptest_config(ProptestConfig {
        cases: 6,
        rng_seed: RngSeed::Fixed(11),
        failure_persistence: None,
        ..ProptestConfig::default()
    })]

    #[test]
    fn every_protocol_matches_reference_replay(seed in any::<u64>(), small in 1..12usize, large in 12..300usize) {
        let mut rng = Seed::new(seed).rng();
        for (test_count, fault_count) in [(small, 3.0), (small, 65.0), (large, 3.0), (large, 65.0)] {
            let fixture = Fixture::generate(&mut rng, test_count, fault_count);
            for protocol in [Protocol::Sessions, Protocol::OneOrder, Protocol::FixedWhenFound] {
                for unit in UNITS {
                    check_against_reference(&fixture, unit, protocol);
                }
            }
        }
    }

    #[test]
    fn selection_matches_sort_for_every_tie_rule(seed in any::<u64>(), small in 1..12usize, large in 12..300usize) {
        let mut rng = Seed::new(seed).rng();
        for test_count in [small, large] {
            for metric in ["napfd", "apfd"] {
                check_selection_against_sort(&Fixture::generate(&mut rng, test_count, 6.0), metric);
            }
        }
    }
}

/// Whether the order reuse that `dependency` allows gives the same scores as ranking in every session.
fn is_dependency_valid(kind: &str, params: &str, dependency: OrderDependency) -> bool {
    let mut fixture = Fixture::generate(&mut Seed::new(5).rng(), 60, 20.0);
    // Two suites of equal size, which share orders under `OrderDependency::Runs`, and one of a different size.
    fixture.suites = vec![(0..30).collect(), (30..60).collect(), (10..35).collect()];
    UNITS
        .iter()
        .flat_map(|&unit| ["napfd", "apfd", "apfd-ta"].map(|metric| (unit, metric)))
        .all(|(unit, metric)| {
            let compute_scores = |order_dependency| {
                fixture.replay(
                    &build_recipe(kind, params).varying(order_dependency),
                    unit,
                    metric,
                    Protocol::Sessions,
                )
            };
            scores_match(
                &compute_scores(dependency).unwrap().concat(),
                &compute_scores(OrderDependency::Verdicts).unwrap().concat(),
            )
        })
}

#[test]
fn every_technique_declares_a_valid_order_dependency() {
    let registry = Registry::built_in();
    let variants = [
        ("total", "per_time = true"),
        ("additional", "per_time = true\nreset = 'never'"),
        ("fast", "select = 'sqrt'"),
        ("kp", "ties = 'previous-order'"),
        ("kp", "ties = 'random'"),
    ];
    for (kind, params) in registry
        .kinds()
        .iter()
        .map(|kind| (kind.name.as_str(), ""))
        .chain(variants)
    {
        let params = if kind == "genetic" { "generations = 5" } else { params };
        assert!(
            is_dependency_valid(kind, params, build_recipe(kind, params).order_dependency),
            "{kind} {params}"
        );
    }
}

#[test]
fn invalid_order_dependency_changes_scores() {
    let invalid_dependencies = [
        ("ilp-total", OrderDependency::Constant),
        ("random", OrderDependency::Budget),
        ("kp", OrderDependency::Session),
        ("total", OrderDependency::Runs),
        ("recently-failed", OrderDependency::Runs),
    ];
    for (kind, dependency) in invalid_dependencies {
        assert!(!is_dependency_valid(kind, "", dependency), "{kind}");
    }
}

#[test]
fn next_order_uses_history_and_reports_missing_inputs() {
    let runs = [(0, false), (2, true), (3, false)]
        .map(|(test, failed)| Run {
            test,
            verdict: to_verdict(failed),
            time: None,
        })
        .to_vec();
    let subject = Subject {
        tests: 4,
        builds: Some(vec![Build {
            runs,
            ..Build::default()
        }]),
        ..Subject::default()
    };
    let budget = Budget::try_from(50.0).unwrap();
    let options = OrderOptions {
        budget,
        absent_waited: true,
        ..OrderOptions::default()
    };
    let compute_next_order = |kind, unit| {
        next_order(
            &subject,
            &build_recipe(kind, ""),
            &OrderOptions {
                unit,
                ..options.clone()
            },
        )
    };
    assert_eq!(
        compute_next_order("recently-failed", BudgetUnit::Tests).unwrap().tests,
        [2, 1]
    );
    assert_eq!(
        compute_next_order("total", BudgetUnit::Tests),
        Err(OrderError::NeedsCoverage)
    );
    assert_eq!(
        compute_next_order("optimal", BudgetUnit::Tests),
        Err(OrderError::NeedsFaults)
    );
    assert_eq!(compute_next_order("kp", BudgetUnit::Time), Err(OrderError::NeedsTimes));
}

#[test]
fn score_order_returns_a_score_or_an_error_per_metric() {
    let faults = Some(Matrix::from_rows(2, [vec![], vec![0], vec![1]]));
    let subject = Subject {
        tests: 3,
        faults,
        ..Subject::default()
    };
    let compute_scores = |order: &[u32]| {
        let metrics = ["napfd", "apfd", "apfdc", "apsc"].map(|name| metrics::find_by_name(name).unwrap());
        score_order(&subject, order, &metrics)
            .into_iter()
            .map(|score| score.map_err(|error| error.to_string()))
            .collect::<Vec<_>>()
    };
    let expected = [
        Ok(37.5),
        Err("apfd is not defined for an order that misses a fault"),
        Err("apfdc needs the tests' times"),
        Err("apsc needs the statement requirements that each test reaches"),
    ];
    assert_eq!(
        compute_scores(&[1, 0]),
        expected.map(|score| score.map_err(String::from))
    );
    assert!(
        [[1, 1], [0, 3]]
            .iter()
            .all(|order| compute_scores(order).iter().all(Result::is_err))
    );
}

#[test]
fn verdicts_of_unexecuted_tests_affect_only_optimal() {
    type Log = Arc<Mutex<Vec<(Vec<u32>, Vec<usize>)>>>;

    /// Delegates to a technique and logs each order with the tests that ran.
    struct Spy<'a> {
        inner: Prioritizer<'a>,
        order: Vec<u32>,
        log: Log,
    }

    impl Technique for Spy<'_> {
        fn rank(&mut self, session: &Session) -> Result<Ranking<'_>, Failure> {
            self.order = self.inner.compute_order(session)?.tests;
            Ok(Ranking::Order(&self.order))
        }

        fn observe(&mut self, session: &Session, verdicts: &Verdicts) -> Result<(), Failure> {
            self.log
                .lock()
                .unwrap()
                .push((self.order.clone(), verdicts.ran.iter().collect()));
            self.inner.observe(session, verdicts)
        }
    }

    let compute_orders = |fixture: &Fixture, kind: &str, params: &str| {
        let inner = build_recipe(kind, params);
        let log = Log::default();
        let shared_log = Arc::clone(&log);
        let fault_access = inner.fault_access;
        let ties = inner.ties;
        let needs_texts = inner.needs_texts;
        let mut spy = Recipe::new(move |suite| {
            Box::new(Spy {
                inner: Prioritizer::new(&inner, suite),
                order: Vec::new(),
                log: Arc::clone(&shared_log),
            })
        });
        spy.fault_access = fault_access;
        spy.ties = ties;
        spy.needs_texts = needs_texts;
        fixture
            .replay(&spy, BudgetUnit::Time, "apfd", Protocol::Sessions)
            .unwrap();
        (log.lock().unwrap()[..SESSION_COUNT].to_vec(), fault_access)
    };
    let registry = Registry::built_in();
    let variants = [("vc", "reading = 'fitted'"), ("cc", "reading = 'fitted'")];
    for (kind, params) in registry
        .kinds()
        .iter()
        .map(|kind| (kind.name.as_str(), ""))
        .chain(variants)
    {
        // Session s contains only fault s, so each session's verdicts can be changed independently.
        let mut rng = Seed::new(2).rng();
        let mut fixture = Fixture::generate(&mut rng, 40, 1.0);
        fixture.versions = (0..12).map(|fault| vec![fault]).collect();
        fixture.detected_faults = (0..40)
            .map(|_| (0..12).filter(|_| rng.random_bool(0.3)).collect())
            .collect();
        let (original_orders, fault_access) = compute_orders(&fixture, kind, params);
        for (fault, (_, ran)) in original_orders.iter().enumerate() {
            for (_, detected_faults) in fixture
                .detected_faults
                .iter_mut()
                .enumerate()
                .filter(|(test, _)| !ran.contains(test))
            {
                match detected_faults.iter().position(|&known| known == fault) {
                    Some(index) => drop(detected_faults.swap_remove(index)),
                    None => detected_faults.push(fault),
                }
            }
        }
        assert_eq!(
            compute_orders(&fixture, kind, params).0 != original_orders,
            kind == "optimal",
            "{kind}"
        );
        assert_eq!(fault_access == FaultAccess::Faults, kind == "optimal");
    }
}

#[test]
fn invalid_ranking_is_rejected() {
    struct FixedRanking {
        priorities: Vec<f64>,
        order: Vec<u32>,
    }

    impl Technique for FixedRanking {
        fn rank(&mut self, _: &Session) -> Result<Ranking<'_>, Failure> {
            Ok(if self.priorities.is_empty() {
                Ranking::Order(&self.order)
            } else {
                Ranking::Priorities(&self.priorities)
            })
        }
    }

    let fixture = Fixture::generate(&mut Seed::new(4).rng(), 40, 3.0);
    let cases = [
        (vec![1.0; 3], vec![], "expected 40 priorities, one per test, found 3"),
        (vec![f64::NAN; 40], vec![], "not a number"),
        (
            (0..40)
                .map(|test| if test == 7 { f64::NAN } else { test.into() })
                .collect(),
            vec![],
            "not a number",
        ),
        (vec![], vec![5, 5], "test 5 twice"),
        (vec![], vec![40], "no such test"),
    ];
    for (priorities, order, message) in cases {
        let recipe = Recipe::new(move |_| {
            Box::new(FixedRanking {
                priorities: priorities.clone(),
                order: order.clone(),
            })
        });
        for unit in [BudgetUnit::Tests, BudgetUnit::Time] {
            assert!(
                fixture
                    .replay(&recipe, unit, "napfd", Protocol::Sessions)
                    .unwrap_err()
                    .0
                    .contains(message),
                "{message}"
            );
        }
    }
}

#[test]
fn optimal_is_ordered_separately_for_metrics_that_count_time() {
    let fixture = Fixture::generate(&mut Seed::new(3).rng(), 40, 4.0);
    let optimal = build_recipe("optimal", "");
    let format_scores = |metrics| {
        let scores = fixture.replay(&optimal, BudgetUnit::Tests, metrics, Protocol::Sessions);
        format!("{:?}", scores.unwrap())
    };
    assert_eq!(format_scores("apfd apfdc"), format_scores("apfd"));
    assert_eq!(format_scores("apfdc apfd"), format_scores("apfdc"));
}

#[test]
fn only_randomized_techniques_depend_on_the_seed() {
    let mut fixture = Fixture::generate(&mut Seed::new(4).rng(), 40, 4.0);
    fixture.suites.push(fixture.suites[0].clone());
    for kind in Registry::built_in().kinds() {
        let recipe = build_recipe(&kind.name, "");
        if !recipe.is_randomized && !recipe.ties.is_some_and(Ties::is_random) {
            let scores = fixture.replay(&recipe, BudgetUnit::Tests, "apfd", Protocol::Sessions);
            let bits = Vec::from_iter(scores.unwrap()[0].iter().map(|score| score.to_bits()));
            assert_eq!(bits[..SESSION_COUNT], bits[SESSION_COUNT..], "{}", kind.name);
        }
    }
}
