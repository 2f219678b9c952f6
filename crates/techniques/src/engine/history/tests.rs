//! Compares history replays with a naive reference and with `next_order`, and checks for leakage of future data.

use std::sync::{Arc, Mutex};

use priolab_model::{Budget, BudgetUnit, Build, Features, Matrix, Rng, Run, Seed, Subject, Verdict};
use rand::RngExt;
use rand::seq::SliceRandom;

use super::*;
use crate::engine::test_oracle::{TestState, compute_napfd, scores_match};
use crate::engine::{OrderOptions, Replay, ReplayScores, SelectedOrder, next_order};
use crate::testing::build_recipe;
use crate::{
    Coverage, Failure, Ranking, Recipe, Registry, Session, Technique, Ties, TrainingHistory, Verdicts, metrics,
};

const TEST_COUNT: usize = 14;
const UNITS: [BudgetUnit; 2] = [BudgetUnit::Tests, BudgetUnit::Time];

fn create_run(test: usize, has_failed: bool, time: u64) -> Run {
    Run {
        test: test as u32,
        verdict: if has_failed { Verdict::Failed } else { Verdict::Passed },
        time: Some(time),
    }
}

fn create_build(runs: impl IntoIterator<Item = Run>) -> Build {
    Build {
        runs: runs.into_iter().collect(),
        ..Build::default()
    }
}

fn create_subject(test_count: usize, builds: Vec<Build>) -> Subject {
    let coverage = Matrix::from_rows(7, (0..test_count).map(|test| [test % 3, test % 7]));
    Subject {
        tests: test_count,
        builds: Some(builds),
        coverage: [("function".into(), coverage)].into(),
        texts: Some(Vec::from_fn(test_count, |test| format!("test {}", test % 7))),
        ..Subject::default()
    }
}

/// Parses one row per build: `F` is a failure, `.` a pass and a space an absent test. Test t has duration t + 1.
fn parse_history(rows: &[&str]) -> Subject {
    let parse_build = |row: &&str| {
        create_build(
            row.char_indices()
                .filter(|cell| cell.1 != ' ')
                .map(|(test, cell)| create_run(test, cell == 'F', test as u64 + 1)),
        )
    };
    create_subject(
        rows.iter().map(|row| row.len()).max().unwrap(),
        rows.iter().map(parse_build).collect(),
    )
}

fn generate_build(rng: &mut Rng, listing_probability: f64) -> Build {
    let mut tests: Vec<usize> = (0..TEST_COUNT)
        .filter(|&test| test == 0 || rng.random_bool(listing_probability))
        .collect();
    tests.shuffle(rng);
    let mut build = create_build(
        tests
            .iter()
            .map(|&test| create_run(test, rng.random_bool(0.25), rng.random_range(1..20))),
    );
    build.run_features = Features {
        names: ["load".into()].into(),
        values: tests.iter().map(|_| rng.random()).collect(),
    };
    build
}

fn replay_history(
    subject: &Subject,
    recipe: &Recipe,
    rules: &str,
    (percent, unit): (f64, BudgetUnit),
    metric_names: &[&str],
) -> ReplayScores {
    let rules = toml::from_str(rules).unwrap();
    let coverage = Coverage::new(subject.coverage.values().collect());
    let metrics: &Vec<_> = &metric_names
        .iter()
        .map(|name| metrics::find_by_name(name).unwrap())
        .collect();
    let replay = Replay {
        subject,
        recipe,
        coverage: (recipe.coverage != crate::CoverageNeed::None).then_some(&coverage),
        ties: Ties::SuiteOrder,
        budgets: &[Budget::try_from(percent).unwrap()],
        unit,
        metrics,
        keeps_orders: metric_names.is_empty(),
        measures_time: false,
        is_cancelled: &|| false,
    };
    let training_subject = Subject {
        name: "other".into(),
        ..parse_history(&["F."])
    };
    let mut results = [ReplayScores::default()];
    replay
        .run_history(
            &PreparedHistory::new(subject, &rules, &[&training_subject, subject]),
            0,
            Seed::new(1),
            &mut results,
        )
        .unwrap();
    std::mem::take(&mut results[0])
}

const FULL_BUDGET: (f64, BudgetUnit) = (100.0, BudgetUnit::Tests);

/// Formats the scores of the suite order to one decimal, with `-` for a build without a score.
fn format_scores(subject: &Subject, rules: &str, budget: (f64, BudgetUnit), metric: &str) -> String {
    let suite_order = Recipe::ordering(crate::OrderDependency::Constant, |_, _| Vec::new());
    let scores = replay_history(subject, &suite_order, rules, budget, &[metric])
        .scores
        .remove(0);
    scores
        .iter()
        .map(|score| {
            if score.is_nan() {
                "-".into()
            } else {
                format!("{score:.1}")
            }
        })
        .collect::<Vec<_>>()
        .join(" ")
}

fn list_non_oracle_techniques() -> Vec<(String, Recipe)> {
    let names: Vec<String> = Registry::built_in()
        .kinds()
        .iter()
        .map(|kind| kind.name.clone())
        .collect();
    let configure_technique = |name: String, ties: &str| {
        let params = format!(
            "ties = '{ties}'\n{}",
            if name == "genetic" { "generations = 2" } else { "" }
        );
        (format!("{name} {ties}"), build_recipe(&name, &params))
    };
    let names = names.into_iter().filter(|name| name != "optimal");
    names
        .flat_map(|name| ["suite-order", "random"].map(|ties| configure_technique(name.clone(), ties)))
        .collect()
}

#[test]
fn replay_matches_next_order_on_preceding_builds() {
    let mut rng = Seed::new(3).rng();
    for (case, (name, recipe)) in list_non_oracle_techniques()
        .iter()
        .flat_map(|technique| [technique; 4])
        .enumerate()
    {
        // With a fixed suite, `next_order` gets only the selected runs. With a changing suite it gets all runs.
        let unit = UNITS[case % 2];
        let is_fixed = case % 4 < 2;
        let builds: Vec<Build> = (0..9)
            .map(|_| generate_build(&mut rng, if is_fixed { 1.0 } else { 0.7 }))
            .collect();
        let rules = if is_fixed { "" } else { "learn = 'all'" };
        let mut reports = Vec::new();
        for (build_index, SelectedOrder { order, selected_count }) in replay_history(
            &create_subject(TEST_COUNT, builds.clone()),
            recipe,
            rules,
            (40.0, unit),
            &[],
        )
        .orders
        {
            let current_build = &builds[build_index];
            let budget = Budget::try_from(40.0).unwrap();
            let tests = Some(current_build.runs.iter().map(|run| run.test).collect());
            let options = OrderOptions {
                budget,
                unit,
                tests,
                absent_waited: is_fixed,
                ..OrderOptions::default()
            };
            let next_tests = next_order(&create_subject(TEST_COUNT, reports.clone()), recipe, &options)
                .unwrap()
                .tests;
            let is_failing = |test: &u32| {
                current_build
                    .runs
                    .iter()
                    .any(|run| run.test == *test && run.is_failure())
            };
            // A static order cannot express reordering after a failure, so compare only up to the first one.
            let first_failure = if recipe.reorders {
                order[..selected_count].iter().position(is_failing)
            } else {
                None
            };
            match first_failure {
                Some(first) => assert_eq!(
                    next_tests[..=first],
                    order[..=first],
                    "{name}, case {case}, build {build_index}"
                ),
                None => assert_eq!(
                    next_tests,
                    order[..selected_count],
                    "{name}, case {case}, build {build_index}"
                ),
            }
            reports.push(create_build(
                current_build
                    .runs
                    .iter()
                    .copied()
                    .filter(|run| !is_fixed || order[..selected_count].contains(&run.test)),
            ));
        }
        assert_eq!(reports.len(), builds.len());
    }
}

/// Logs all data that it can access, and ranks by a hash of the log, so that any leak changes its order.
struct LeakDetector {
    log: Arc<Mutex<String>>,
    priorities: Vec<f64>,
}

impl LeakDetector {
    fn create_recipe(log: Option<Arc<Mutex<String>>>) -> Recipe {
        Recipe::new(move |suite| {
            Box::new(Self {
                log: log.clone().unwrap_or_default(),
                priorities: vec![0.0; suite.len()],
            })
        })
    }
}

impl Technique for LeakDetector {
    fn rank(&mut self, session: &Session) -> Result<Ranking<'_>, Failure> {
        let mut log = self.log.lock().unwrap();
        let build = session.build.unwrap();
        let tests: Vec<_> = (0..self.priorities.len() as u32)
            .map(|test| (session.test_names.get(test), build.features(test)))
            .collect();
        let visible = (
            session.tests,
            session.times,
            session.budget_limit,
            build.changed_files(),
            tests,
        );
        *log += &format!("{visible:?}");
        let mut rng = Seed::new(0).named(&log).rng();
        self.priorities.fill_with(|| rng.random());
        Ok(Ranking::Priorities(&self.priorities))
    }

    fn train(&mut self, histories: &[TrainingHistory]) -> Result<(), Failure> {
        *self.log.lock().unwrap() += &format!("{histories:?}");
        Ok(())
    }

    fn observe(&mut self, _: &Session, verdicts: &Verdicts) -> Result<(), Failure> {
        let build = verdicts.build.unwrap();
        let runs: Vec<_> = (0..self.priorities.len() as u32)
            .map(|test| (build.time(test), build.features(test)))
            .collect();
        *self.log.lock().unwrap() += &format!("{:?}", (verdicts.ran, verdicts.failed, runs));
        Ok(())
    }
}

#[test]
fn future_builds_affect_only_optimal() {
    let mut rng = Seed::new(4).rng();
    let extra_techniques = [
        (
            "leak-detector".to_owned(),
            LeakDetector::create_recipe(None).timed(true),
        ),
        ("optimal".to_owned(), build_recipe("optimal", "")),
    ];
    for (name, recipe) in list_non_oracle_techniques().into_iter().chain(extra_techniques) {
        let mut is_leak_free = true;
        for (case, rules) in [
            "",
            "warm_up = 2\nlearn = 'all'",
            "tests = 'failed-before'",
            "ignore = ['flaky', 'frequent']",
        ]
        .iter()
        .enumerate()
        {
            let original_builds: Vec<Build> = (0..10).map(|_| generate_build(&mut rng, 0.8)).collect();
            let modified_index = 5;
            let mut modified_builds = original_builds.clone();
            modified_builds[modified_index].runs.reverse();
            for run in &mut modified_builds[modified_index].runs {
                *run = create_run(run.test as usize, !run.is_failure(), rng.random_range(1..99));
            }
            modified_builds[modified_index].run_features.values.fill(-1.0);
            modified_builds[modified_index + 1..].fill_with(|| generate_build(&mut rng, 0.5));
            let compute_orders = |builds| {
                let mut orders = replay_history(
                    &create_subject(TEST_COUNT, builds),
                    &recipe,
                    rules,
                    (60.0, UNITS[case % 2]),
                    &[],
                )
                .orders;
                orders.retain(|&(build_index, _)| build_index <= modified_index);
                // Within the changed build, a technique that reorders has seen a verdict after its first test.
                let (_, last) = orders.last_mut().unwrap();
                *last = if recipe.reorders {
                    SelectedOrder {
                        order: last.order[..1].to_vec(),
                        selected_count: 0,
                    }
                } else {
                    last.clone()
                };
                orders
            };
            is_leak_free &= compute_orders(original_builds) == compute_orders(modified_builds);
        }
        assert_eq!(is_leak_free, name != "optimal", "{name}");
    }
}

#[test]
fn names_features_and_training_data_are_revealed_in_order() {
    let mut subject = parse_history(&["F.", "..", "..F"]);
    subject.test_names = Some(["a", "b", "late"].map(String::from).into());
    let second = &mut subject.builds.as_mut().unwrap()[1];
    second.changed_files = vec!["cart.py".into()];
    second.features = Features {
        names: ["size".into()].into(),
        values: vec![11.5, 22.5],
    };
    second.run_features = Features {
        names: ["load".into()].into(),
        values: vec![33.5, 44.5],
    };
    let log = Arc::new(Mutex::new(String::new()));
    let recipe = LeakDetector::create_recipe(Some(Arc::clone(&log)));
    replay_history(&subject, &recipe, "warm_up = 1", (50.0, BudgetUnit::Tests), &[]);
    let log = log.lock().unwrap();
    let ran = ["33.5", "44.5"]
        .into_iter()
        .filter(|load| log.contains(load))
        .collect::<Vec<_>>();
    assert_eq!((ran.len(), log.matches("TrainingHistory").count()), (1, 2));
    let positions = ["\"a\"", "\"other\"", "cart.py", "22.5", ran[0], "late"].map(|text| log.find(text).unwrap());
    assert!(positions.is_sorted(), "{positions:?}");
}

fn compute_mean(times: &[u64]) -> Option<u64> {
    times.iter().sum::<u64>().checked_div(times.len() as u64)
}

/// Returns the mean time of the passing runs in `past_runs`, or else that of the failing runs.
fn estimate_time(past_runs: &[Run]) -> Option<u64> {
    [false, true].into_iter().find_map(|has_failed| {
        let times: Vec<u64> = past_runs
            .iter()
            .filter(|run| run.is_failure() == has_failed)
            .filter_map(|run| run.time)
            .collect();
        compute_mean(&times)
    })
}

/// A naive reference replay of `cc` on a history.
struct NaiveReplay {
    percent: u64,
    unit: BudgetUnit,
    states: Vec<TestState>,
    past_runs: Vec<Vec<Run>>,
}

impl NaiveReplay {
    fn get_cost(&self, time: Option<u64>) -> u64 {
        match self.unit {
            BudgetUnit::Time => time.unwrap_or(0),
            BudgetUnit::Tests => 1,
        }
    }

    fn compute_limit(&self, total_cost: u64) -> u64 {
        (total_cost * self.percent / 100).max(u64::from(self.unit == BudgetUnit::Tests))
    }

    fn sum_actual_costs(&self, runs: &[Run]) -> u64 {
        runs.iter().map(|run| self.get_cost(run.time)).sum()
    }

    /// Selects each of the sorted `runs` whose estimated cost fits the remaining budget.
    fn select_runs(&self, runs: &[Run]) -> Vec<Run> {
        let estimates: Vec<Option<u64>> = runs
            .iter()
            .map(|run| estimate_time(&self.past_runs[run.test as usize]))
            .collect();
        let known_estimates: Vec<u64> = estimates.iter().flatten().copied().collect();
        let default_estimate = compute_mean(&known_estimates);
        let costs: Vec<u64> = estimates
            .iter()
            .map(|estimate| self.get_cost(estimate.or(default_estimate)))
            .collect();

        let mut remaining_budget = self.compute_limit(costs.iter().sum());
        let mut selected = Vec::new();
        for (run, cost) in runs.iter().zip(costs) {
            if cost <= remaining_budget {
                remaining_budget -= cost;
                selected.push(*run);
            }
        }
        selected
    }

    /// Replays one build and returns its NAPFD.
    fn replay_build(&mut self, build: &Build) -> f64 {
        let mut runs = build.runs.clone();
        runs.sort_by_key(|run| run.test);
        runs.sort_by(|a, b| {
            self.states[b.test as usize]
                .priority
                .total_cmp(&self.states[a.test as usize].priority)
        });
        let selected = self.select_runs(&runs);
        let limit = self.compute_limit(self.sum_actual_costs(&runs));
        let run_count = (0..=selected.len())
            .rfind(|&count| self.sum_actual_costs(&selected[..count]) <= limit)
            .unwrap();

        for run in &runs {
            let has_run = selected.contains(run);
            self.states[run.test as usize].record_session(has_run, run.is_failure(), TestState::compute_cc_priority);
            if has_run {
                self.past_runs[run.test as usize].push(*run);
            }
        }

        let positions: Vec<usize> = (0..selected.len())
            .filter(|&position| selected[position].is_failure())
            .collect();
        compute_napfd(
            &positions,
            run_count,
            runs.iter().filter(|run| run.is_failure()).count(),
        )
    }
}

#[test]
fn cc_matches_reference_replay_for_each_budget() {
    let mut rng = Seed::new(5).rng();
    for unit in UNITS {
        for percent in [10, 35, 80, 100] {
            let builds = Vec::from_fn(40, |_| generate_build(&mut rng, 0.7));
            let subject = create_subject(TEST_COUNT, builds.clone());
            let states = Vec::from_fn(TEST_COUNT, |test| {
                TestState::new(f64::from(subject.coverage["function"].count_entries(test)) / 7.0)
            });
            let mut reference = NaiveReplay {
                percent,
                unit,
                states,
                past_runs: vec![Vec::new(); TEST_COUNT],
            };
            let expected: Vec<f64> = builds.iter().map(|build| reference.replay_build(build)).collect();

            let actual = replay_history(
                &subject,
                &build_recipe("cc", ""),
                "",
                (percent as f64, unit),
                &["napfd"],
            )
            .scores
            .remove(0);
            assert!(
                scores_match(&actual, &expected),
                "{unit:?} {percent}: {actual:?} {expected:?}"
            );
        }
    }
}

#[test]
fn reordering_techniques_pick_a_maximum_at_each_step() {
    let mut rng = Seed::new(6).rng();
    for (kind, listing_probability) in [
        ("co-failure", 1.0),
        ("co-failure", 0.8),
        ("co-failure", 0.4),
        ("flipping", 1.0),
        ("flipping", 0.8),
    ] {
        let builds: Vec<Build> = (0..30).map(|_| generate_build(&mut rng, listing_probability)).collect();
        let subject = create_subject(TEST_COUNT, builds.clone());
        let get_verdict = |build: usize, test: u32| {
            builds[build]
                .runs
                .iter()
                .find(|run| run.test == test)
                .map(Run::is_failure)
        };
        let has_flipped = |build: usize, test| {
            (0..build)
                .rev()
                .find_map(|earlier| get_verdict(earlier, test))
                .is_some_and(|last| get_verdict(build, test) == Some(!last))
        };
        for (build_index, SelectedOrder { order, .. }) in
            replay_history(&subject, &build_recipe(kind, "ties = 'random'"), "", FULL_BUDGET, &[]).orders
        {
            let compute_score = |executed_tests: &[u32], test: u32| -> f64 {
                let compute_failure_probability = |&executed_test: &u32| {
                    let matching_builds: Vec<usize> = (0..build_index)
                        .filter(|&build| get_verdict(build, executed_test) == get_verdict(build_index, executed_test))
                        .collect();
                    matching_builds
                        .iter()
                        .filter(|&&build| get_verdict(build, test) == Some(true))
                        .count() as f64
                        / matching_builds.len().max(1) as f64
                };
                let count_shared_flips = |&executed_test: &u32| {
                    (0..build_index)
                        .filter(|&build| has_flipped(build, executed_test) && has_flipped(build, test))
                        .count() as f64
                };
                match kind {
                    "co-failure" => executed_tests.iter().map(compute_failure_probability).sum(),
                    _ => executed_tests
                        .iter()
                        .filter(|&&executed_test| get_verdict(build_index, executed_test) == Some(true))
                        .map(count_shared_flips)
                        .fold(0.0, f64::max),
                }
            };
            for index in 0..order.len() {
                let max_score = order[index..]
                    .iter()
                    .map(|&test| compute_score(&order[..index], test))
                    .fold(0.0, f64::max);
                assert!(
                    compute_score(&order[..index], order[index]) > max_score - 1e-9,
                    "{kind}, build {build_index}, position {index}"
                );
            }
        }
        // Stopping after the last failure changes no score.
        let format_apfd = |metrics| {
            format!(
                "{:?}",
                replay_history(&subject, &build_recipe(kind, ""), "", FULL_BUDGET, metrics).scores[0]
            )
        };
        assert_eq!(format_apfd(&["apfd"]), format_apfd(&["apfd", "nrpa"]));
    }
}

#[test]
fn custom_technique_receives_every_step_for_any_metrics() {
    struct StepCounter(Arc<Mutex<usize>>);

    impl Technique for StepCounter {
        fn rank(&mut self, _: &Session) -> Result<Ranking<'_>, Failure> {
            Ok(Ranking::Order(&[]))
        }

        fn reorder(&mut self, _: &Session, _: crate::Step) -> Result<Option<u32>, Failure> {
            *self.0.lock().unwrap() += 1;
            Ok(None)
        }
    }

    for metrics in [&[][..], &["apfd"], &["apfd", "rpa"]] {
        let step_count = Arc::new(Mutex::new(0));
        let shared_step_count = step_count.clone();
        let recipe = Recipe::new(move |_| Box::new(StepCounter(shared_step_count.clone()))).reordering();
        replay_history(
            &parse_history(&["F...", "....", ".F.."]),
            &recipe,
            "",
            FULL_BUDGET,
            metrics,
        );
        assert_eq!(*step_count.lock().unwrap(), 9, "{metrics:?}");
    }
}

#[test]
fn first_build_sorted_by_verdict_is_a_leak_unless_in_warm_up() {
    let has_leak = |first_build: &str, rules: &str| {
        let subject = parse_history(&[first_build, ".....F...."]);
        let rules = toml::from_str(rules).unwrap();
        PreparedHistory::new(&subject, &rules, &[]).suite_order_leaks_verdicts()
    };
    assert!(has_leak("FFF.......", "") && has_leak(".......FFF", ""));
    assert!(!has_leak("FFF.......", "warm_up = 1") && !has_leak("FF.F......", "") && !has_leak("F.........", ""));
    assert!(!has_leak("..........", "") && !has_leak("FFFFFFFFFF", ""));
}

#[test]
fn retecs_learns_from_durations_under_time_budget() {
    // Each build has new tests, so duration is the only distinguishing feature. The last of the three tests is slow.
    for slow_fails in [true, false] {
        let create_indexed_build = |build_index: usize| {
            create_build((0..3).map(|index| create_run(3 * build_index + index, (index == 2) == slow_fails, 1)))
        };
        let subject = Subject {
            times: Some([1, 1, 30].repeat(400)),
            ..create_subject(1200, (0..400).map(create_indexed_build).collect())
        };
        let orders = replay_history(
            &subject,
            &build_recipe("retecs", "learning_rate = 0.03"),
            "",
            (100.0, BudgetUnit::Time),
            &[],
        )
        .orders;
        assert!(
            orders[390..]
                .iter()
                .all(|(_, choice)| (choice.order[0] % 3 == 2) == slow_fails)
        );
    }
}

#[test]
fn each_rule_changes_what_is_scored() {
    let subject = parse_history(&["F...", "F.F.", "F..F", "F F", ".F.F"]);
    let cases = [
        ("", "87.5 62.5 50.0 50.0 37.5"),
        ("warm_up = 2", "- - 50.0 50.0 37.5"),
        ("warm_up = '50%'", "- - - 50.0 37.5"),
        ("tests = 'failed-before'", "- 50.0 75.0 50.0 16.7"),
        ("faults = 'per-build'", "87.5 87.5 87.5 75.0 62.5"),
        ("ignore = ['first']", "- 87.5 87.5 50.0 12.5"),
        ("ignore = ['flaky']", "87.5 87.5 50.0 75.0 37.5"),
        ("ignore = ['frequent']", "- 37.5 12.5 25.0 37.5"),
        ("min_tests = 3", "87.5 62.5 50.0 - 37.5"),
    ];
    for (rules, expected) in cases {
        assert_eq!(format_scores(&subject, rules, FULL_BUDGET, "apfd"), expected, "{rules}");
    }
}

#[test]
fn build_metrics_match_reference_implementations() {
    // From `r_apfd` and `r_apfd_c` of Chojnacki and Madeyski, and `FPA_generator` of Bertolino et al.
    for (metric, expected) in [("rapfd", "41.7"), ("rapfdc", "72.5"), ("rpa", "62.2"), ("nrpa", "87.1")] {
        assert_eq!(
            format_scores(&parse_history(&["..FF.F."]), "", FULL_BUDGET, metric),
            expected,
            "{metric}"
        );
    }
}

#[test]
fn build_metrics_match_worked_examples() {
    let subject = parse_history(&[".F.F", "....", "FFFF"]);
    // The times are 1 to 4. The failing tests' midpoints sum to 2 + 8, against 1 + 4 at best and 6 + 9 at worst.
    assert_eq!(format_scores(&subject, "", FULL_BUDGET, "rapfdc"), "50.0 - 100.0");
    assert_eq!(format_scores(&subject, "", FULL_BUDGET, "rapfd"), "25.0 - -");
    // The ranks 2, 4, 1 and 3 have weights 4, 3, 2 and 1, which gives 25 of 40. The ideal order gives 30.
    assert_eq!(format_scores(&subject, "", FULL_BUDGET, "rpa"), "62.5 75.0 75.0");
    assert_eq!(format_scores(&subject, "", FULL_BUDGET, "nrpa"), "83.3 100.0 100.0");
    // The first build has no estimates, so all tests are selected, but only those that end within 20% count as run.
    assert_eq!(
        format_scores(&subject, "", (20.0, BudgetUnit::Time), "time-saved"),
        "0.0 90.0 90.0"
    );
    assert_eq!(
        format_scores(&subject, "", (20.0, BudgetUnit::Time), "missed"),
        "100.0 - 0.0"
    );
}

#[test]
fn deleted_tests_are_removed_but_periodic_and_unselected_tests_are_kept() {
    let compute_removed_tests = |rows: &[(&str, usize)]| {
        let rows: Vec<&str> = rows
            .iter()
            .flat_map(|&(row, repeat_count)| vec![row; repeat_count])
            .collect();
        next_order(&parse_history(&rows), &build_recipe("kp", ""), &OrderOptions::default())
            .unwrap()
            .removed_tests
    };
    let all_tests = "..........";
    let without_first = " .........";
    assert_eq!(compute_removed_tests(&[(all_tests, 5), (without_first, 3)]), [0]);
    assert_eq!(compute_removed_tests(&[(all_tests, 1), (without_first, 10)]), [0]);
    let weekly = [(all_tests, 1), (without_first, 6), (all_tests, 1), (without_first, 8)];
    let rotating = [
        (all_tests, 5),
        (" .  ......", 1),
        (" ...  ....", 1),
        (" .....  ..", 1),
        (" .......  ", 1),
        (without_first, 1),
    ];
    let kept: [&[(&str, usize)]; 6] = [
        &[(all_tests, 5), (without_first, 2)],
        &weekly[..2],
        &weekly,
        &[(all_tests, 5), ("...", 50)],
        &[(all_tests, 5), (".......", 50)],
        &rotating,
    ];
    for rows in kept {
        assert_eq!(compute_removed_tests(rows), [0; 0], "{rows:?}");
    }
}

#[test]
fn disabled_test_comes_last_and_uses_no_budget() {
    let mut subject = parse_history(&["F..", "...", "...", "..."]);
    for build in &mut subject.builds.as_mut().unwrap()[1..] {
        build.runs[0] = Run {
            test: 0,
            verdict: Verdict::Skipped,
            time: None,
        };
    }
    let compute_order = |options| {
        next_order(&subject, &build_recipe("recently-failed", ""), &options)
            .unwrap()
            .tests
    };
    assert_eq!(compute_order(OrderOptions::default()), [1, 2, 0]);
    assert_eq!(
        compute_order(OrderOptions {
            budget: Budget::try_from(50.0).unwrap(),
            ..OrderOptions::default()
        }),
        [1, 0]
    );
    assert_eq!(
        compute_order(OrderOptions {
            duration: Some(2),
            ..OrderOptions::default()
        }),
        [1, 0]
    );
}

#[test]
fn single_hang_does_not_exclude_a_test_and_exclusions_are_reported() {
    let first = create_build([
        create_run(0, false, 1),
        create_run(1, true, 500),
        create_run(2, false, 1),
    ]);
    let subject = create_subject(
        3,
        vec![first, create_build([create_run(0, true, 600), create_run(2, false, 1)])],
    );
    let options = OrderOptions {
        duration: Some(10),
        ..OrderOptions::default()
    };
    let next = next_order(&subject, &build_recipe("recently-failed", ""), &options).unwrap();
    assert_eq!(
        (
            &next.tests[..],
            &next.over_budget_tests[..],
            &next.excluded_failing_tests[..]
        ),
        (&[0, 2][..], &[1][..], &[1][..])
    );
}

#[test]
fn warnings_report_partial_builds_and_persistent_failures() {
    let collect_warnings = |rows: &[&str]| {
        let mut subject = parse_history(rows);
        warnings::add_history_warnings(&mut subject);
        subject.warnings
    };
    assert!(collect_warnings(&[".F..", "....", "F..."].repeat(4)).is_empty());
    assert!(collect_warnings(&[".F..", ".F.F"].repeat(6))[0].contains("nearly every build"));
    assert!(collect_warnings(&[".F  ", "  .."].repeat(6))[0].contains("only some of the tests"));
    assert!(collect_warnings(&["....", "..F ", "....", ".F  "].repeat(3))[0].contains("stop at their"));
}

#[test]
fn persistently_failing_test_ranks_first_after_100_000_builds() {
    let subject = create_subject(
        5,
        (0..100_000)
            .map(|_| create_build((0..5).map(|test| create_run(test, test == 3, 7))))
            .collect(),
    );
    let history_based_kinds = [
        "cc",
        "vc",
        "kp-failures",
        "recently-failed",
        "failure-rate",
        "rocket",
        "ucb",
        "flipping",
        "adaptive",
    ];
    for kind in Registry::built_in()
        .kinds()
        .iter()
        .map(|kind| &*kind.name)
        .filter(|&kind| kind != "optimal")
    {
        let order = next_order(&subject, &build_recipe(kind, ""), &OrderOptions::default())
            .unwrap()
            .tests;
        assert!(
            order.len() == 5 && (order[0] == 3 || !history_based_kinds.contains(&kind)),
            "{kind}: {order:?}"
        );
    }
}
