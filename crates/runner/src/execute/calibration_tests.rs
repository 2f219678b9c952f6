//! Measures the coverage and the width of confidence intervals, and the false positive rate, for every design.
//!
//! A subject's name seeds its random draws, so copies of one subject under different names are independent replicates.
//! The mean over all replicates is used as the true value.

use std::collections::BTreeMap;

use priolab_analysis::{Results, analyze};
use priolab_model::{Build, Matrix, Plan, Rng, Run, Seed, Subject, Verdict};
use priolab_results::{Exports, ScoreStore, Test, group_by_key};
use priolab_stats::{ALPHA, Moments, Z_95};
use priolab_techniques::Registry;
use rand::RngExt;
use rand::seq::index;
use rayon::prelude::*;

use super::scheduler::Scheduler;
use crate::plan::{build_execution_plan, build_partition_plan};
use crate::{Data, Design, Experiment, Overrides};

const REPLICATE_COUNT: usize = 200;
const MIN_COVERAGE: f64 = 0.9;
const MAX_WIDTH_RATIO: f64 = 2.0;
const MAX_FALSE_POSITIVE_RATE: f64 = 0.1;

const TEST_COUNT: usize = 24;
const FAULT_COUNT: usize = 12;
const REQUIREMENT_COUNT: usize = 30;

const SETTINGS: &str = "
subjects = ['*']
budgets = [25]
metrics = ['napfd', 'missed']
";

/// One technique has a fixed order, and the other depends on earlier sessions.
const DETERMINISTIC_TECHNIQUES: &str = "
[[techniques]]
kind = 'total'
coverage = ['statement']
[[techniques]]
kind = 'recently-failed'
";

/// Both orders are uniformly random. On a test pool, the second is the same in all sessions of a suite.
const EQUIVALENT_TECHNIQUES: &str = "
[[techniques]]
kind = 'random'
[[techniques]]
label = 'shuffled'
kind = 'total'
coverage = ['flat']
ties = 'random'
";

fn sample_ids(rng: &mut Rng, population_size: usize, sample_size: usize) -> Vec<u32> {
    let indices = index::sample(rng, population_size, sample_size);
    indices.iter().map(|index| index as u32).collect()
}

fn generate_matrix(rng: &mut Rng, column_count: usize, density: f64) -> Matrix {
    let rows = Vec::from_fn(TEST_COUNT, |_| {
        Vec::from_iter((0..column_count).filter(|_| rng.random_bool(density)))
    });
    Matrix::from_rows(column_count, rows)
}

fn generate_coverage(rng: &mut Rng) -> BTreeMap<String, Matrix> {
    BTreeMap::from([
        ("statement".to_owned(), generate_matrix(rng, REQUIREMENT_COUNT, 0.3)),
        ("flat".to_owned(), generate_matrix(rng, 1, 1.0)),
    ])
}

fn generate_pool(version_count: usize) -> Subject {
    let mut rng = Seed::new(1).rng();
    let faults = generate_matrix(&mut rng, FAULT_COUNT, 0.12);
    let suites = Vec::from_fn(200, |_| sample_ids(&mut rng, TEST_COUNT, 16));
    Subject {
        tests: TEST_COUNT,
        faults: Some(faults),
        coverage: generate_coverage(&mut rng),
        versions: Vec::from_fn(version_count, |_| {
            let mut version = sample_ids(&mut rng, FAULT_COUNT, 2);
            version.sort_unstable();
            version
        }),
        plans: BTreeMap::from([("sampled".to_owned(), Plan::from_suites(suites))]),
        ..Subject::default()
    }
}

/// Each build has one failing test, which is that of the previous build with probability 0.3. With `has_releases`, the
/// failing test detects one fault of a release.
fn generate_history(replicate: usize, build_count: usize, has_releases: bool) -> Subject {
    let coverage = generate_coverage(&mut Seed::new(1).rng());
    let mut rng = Seed::new(2).numbered(replicate).rng();
    let mut failing_test = rng.random_range(0..TEST_COUNT);
    let mut builds = Vec::new();
    let mut releases = Vec::new();
    for build_index in 0..build_count {
        if !rng.random_bool(0.3) {
            failing_test = rng.random_range(0..TEST_COUNT);
        }
        builds.push(Build {
            name: build_index.to_string(),
            runs: Vec::from_fn(TEST_COUNT, |test| Run {
                test: test as u32,
                verdict: if test == failing_test {
                    Verdict::Failed
                } else {
                    Verdict::Passed
                },
                time: None,
            }),
            ..Build::default()
        });
        if has_releases {
            let detections = (0..TEST_COUNT).map(|test| (test == failing_test).then_some(0));
            releases.push(Subject {
                tests: TEST_COUNT,
                faults: Some(Matrix::from_rows(1, detections)),
                coverage: coverage.clone(),
                ..Subject::default()
            });
        }
    }
    Subject {
        tests: TEST_COUNT,
        coverage,
        builds: Some(builds),
        releases,
        ..Subject::default()
    }
}

/// Replays and analyzes all replicates, without rendering a report.
fn run_replicates(settings: &str, techniques: &str, create_subject: impl Fn(usize) -> Subject) -> Results {
    let experiment = Experiment {
        name: "calibration".to_owned(),
        path: None,
        text: format!("{SETTINGS}{settings}\nstatistics.tests = ['paired']{techniques}"),
    };
    let design = Design::new(experiment, &Registry::built_in(), &Overrides::default()).unwrap();
    let data = Data {
        subjects: Vec::from_fn(REPLICATE_COUNT, |replicate| Subject {
            name: format!("replicate-{replicate}"),
            ..create_subject(replicate)
        }),
        ..Data::default()
    };
    let plan = build_execution_plan(&design, &data).unwrap();
    let mut partition = build_partition_plan(&plan, Exports::default());
    let directory = tempfile::tempdir().unwrap();
    let store = ScoreStore::new(directory.path());
    Scheduler::new(&plan, &store, &())
        .replay_all_parts(&mut partition)
        .unwrap();
    analyze(&partition, &store, &design.analysis_spec).unwrap()
}

/// One replicate's estimate of a mean or of a difference.
struct Observation {
    estimate: f64,
    interval: Option<(f64, f64)>,
    p_value: Option<f64>,
}

/// Returns the observations of each mean and each paired difference, by its name.
fn collect_observations(results: &Results) -> Vec<(String, Vec<Observation>)> {
    let means = results.summary.iter().map(|cell| {
        let observation = Observation {
            estimate: cell.mean,
            interval: cell.ci_low.zip(cell.ci_high),
            p_value: None,
        };
        (format!("{} of {}", cell.metric, cell.technique), observation)
    });
    let paired_rows = results.comparisons.iter().filter(|row| row.test == Test::Paired);
    let differences = paired_rows.map(|row| {
        let observation = Observation {
            estimate: row.estimate.unwrap(),
            interval: row.low.zip(row.high),
            p_value: row.p,
        };
        (format!("{} difference", row.metric), observation)
    });
    group_by_key(means.chain(differences))
}

/// Prints the measurements of `observations`, and returns them if they miss a target.
fn check_observations(name: &str, observations: &[Observation], is_true_null: bool) -> Option<String> {
    assert_eq!(observations.len(), REPLICATE_COUNT, "{name}");
    let estimates: Vec<f64> = observations.iter().map(|observation| observation.estimate).collect();
    let moments = Moments::from_values(&estimates).unwrap();
    if moments.variance == 0.0 {
        let is_significant = observations
            .iter()
            .any(|observation| observation.p_value.is_some_and(|p_value| p_value < ALPHA));
        return is_significant.then(|| format!("{name}: a constant is tested"));
    }

    // A missing interval counts as a miss.
    let intervals: Vec<(f64, f64)> = observations
        .iter()
        .filter_map(|observation| observation.interval)
        .collect();
    let covering_count = intervals
        .iter()
        .filter(|&&(low, high)| (low..=high).contains(&moments.mean))
        .count();
    let coverage = covering_count as f64 / REPLICATE_COUNT as f64;
    let mean_width = intervals.iter().map(|(low, high)| high - low).sum::<f64>() / intervals.len() as f64;
    let width_ratio = mean_width / (2.0 * Z_95 * moments.standard_deviation());
    let mut measurements = format!("{name}: coverage {coverage:.3}, width ratio {width_ratio:.2}");
    // If most replicates have no occurrence of an event, every valid interval is wider than the variance implies.
    let is_rare_event = 2 * estimates.iter().filter(|&&estimate| estimate == 0.0).count() > REPLICATE_COUNT;
    let mut is_calibrated = coverage >= MIN_COVERAGE && (width_ratio <= MAX_WIDTH_RATIO || is_rare_event);

    if is_true_null {
        let p_values = observations.iter().filter_map(|observation| observation.p_value);
        let false_positive_rate = p_values.filter(|&p_value| p_value < ALPHA).count() as f64 / REPLICATE_COUNT as f64;
        measurements += &format!(", false positives {false_positive_rate:.3}");
        is_calibrated &= false_positive_rate <= MAX_FALSE_POSITIVE_RATE;
    }
    println!("{measurements}");
    (!is_calibrated).then_some(measurements)
}

/// Returns the measurements that miss a target under `settings`.
fn check_design(name: &str, settings: &str, create_subject: impl Fn(usize) -> Subject) -> Vec<String> {
    let mut failures = Vec::new();
    for techniques in [DETERMINISTIC_TECHNIQUES, EQUIVALENT_TECHNIQUES] {
        // If faults persist, an order that never changes misses them for longer.
        let are_equivalent = techniques == EQUIVALENT_TECHNIQUES && !settings.contains("fixed-when-found");
        let results = run_replicates(settings, techniques, &create_subject);
        for (quantity, observations) in collect_observations(&results) {
            let is_true_null = are_equivalent && quantity.ends_with("difference");
            failures.extend(check_observations(
                &format!("{name}, {quantity}"),
                &observations,
                is_true_null,
            ));
        }
    }
    failures
}

/// Checks both protocols on a whole pool and on sampled suites, for each number of stored versions in `version_counts`.
fn check_version_rule(versions: &str, version_counts: &[usize]) {
    let mut designs = Vec::new();
    for protocol in ["sessions", "one-order"] {
        for suites in [
            "suites = ['whole']",
            "suites = ['sampled']\nsuite_count = 10\nsuite_pick = 'random'",
        ] {
            let settings = format!("protocol = '{protocol}'\n{suites}\nversions = {{ {versions} }}");
            designs.extend(version_counts.iter().map(|&count| (settings.clone(), count)));
        }
    }
    designs.retain(|(settings, _)| !(settings.contains("one-order") && settings.contains("fixed-when-found")));

    let failures: Vec<String> = designs
        .par_iter()
        .flat_map(|(settings, version_count)| {
            let pool = generate_pool(*version_count);
            let name = format!("{}, {version_count} stored versions", settings.replace('\n', ", "));
            check_design(&name, settings, |_| pool.clone())
        })
        .collect();
    assert!(failures.is_empty(), "{failures:#?}");
}

fn check_histories(build_counts: &[usize], has_releases: bool) {
    let mut failures = Vec::new();
    for &build_count in build_counts {
        for settings in ["", "suite_count = 3"] {
            let name = format!("{build_count} builds, releases {has_releases}, {settings}");
            failures.extend(check_design(
                &name,
                &format!("ties = 'random'\n{settings}"),
                |replicate| generate_history(replicate, build_count, has_releases),
            ));
        }
    }
    assert!(failures.is_empty(), "{failures:#?}");
}

#[test]
fn versions_drawn_per_suite_are_calibrated() {
    check_version_rule("pick = 'per-suite', count = 6", &[0, 40]);
}

#[test]
fn versions_drawn_once_are_calibrated() {
    check_version_rule("pick = 'once', count = 10", &[0, 40]);
}

#[test]
fn first_versions_are_calibrated() {
    check_version_rule("pick = 'first', count = 10", &[0, 40]);
}

#[test]
fn uniform_versions_are_calibrated() {
    check_version_rule("pick = 'uniform', count = 10", &[0]);
}

#[test]
fn fixed_fault_sets_are_calibrated() {
    check_version_rule("pick = 'all-faults'", &[0]);
    check_version_rule("pick = 'each-fault'", &[0]);
}

#[test]
fn persistent_faults_are_calibrated() {
    check_version_rule("pick = 'fixed-when-found', count = 8", &[0]);
}

#[test]
fn histories_are_calibrated() {
    check_histories(&[12, 60], false);
}

#[test]
fn releases_are_calibrated() {
    check_histories(&[6], true);
}
