//! Precomputed data of a CI history. The engine scores with it and hides it from techniques.

use priolab_model::{BitSet, Build, Matrix, Run, Subject};

use super::rules::{HistoryRules, IgnoredFailure, OrderedTests};
use crate::TrainingHistory;
use crate::metrics::Hit;

/// A history with its rules applied, prepared once for all techniques, budgets and repetitions.
pub struct PreparedHistory<'a> {
    pub(super) subject: &'a Subject,
    pub(super) rules: &'a HistoryRules,
    pub(super) all_tests: Vec<u32>,
    pub(super) builds: Vec<PreparedBuild<'a>>,
    pub(super) warm_up_count: usize,
    pub(super) training_histories: Vec<TrainingHistory<'a>>,
    pub(super) has_times: bool,
    /// The identity matrix, which `optimal` receives as its fault matrix.
    pub(super) one_fault_per_test: Matrix,
}

/// One build's test lists. They are sorted, because the order within a report can leak which tests failed.
pub(super) struct PreparedBuild<'a> {
    pub build: &'a Build,
    pub listed: Vec<u32>,
    /// The tests to order. `None` if that is all of `listed`.
    ordered: Option<Vec<u32>>,
    /// The ordered tests whose failure is scored.
    pub failing: Vec<u32>,
    /// `None` unless the build is a release, whose faults are known.
    pub release_faults: Option<ReleaseFaults<'a>>,
}

/// The faults of one release of an evolving program.
pub(super) struct ReleaseFaults<'a> {
    pub matrix: &'a Matrix,
    /// The faults that the scored failures detect.
    pub scored: BitSet,
}

impl<'a> ReleaseFaults<'a> {
    fn new(matrix: &'a Matrix, failing_tests: &[u32]) -> Self {
        let mut scored = BitSet::new(matrix.column_count());
        for &test in failing_tests {
            matrix.row(test as usize).add_to(&mut scored);
        }
        Self { matrix, scored }
    }

    /// Returns the positions in `order`, among `failing_positions`, at which a fault is first detected.
    pub fn find_hits(&self, order: &[u32], failing_positions: &[usize]) -> Vec<Hit> {
        let mut undetected = self.scored.clone();
        let mut hits = Vec::new();
        for &position in failing_positions {
            let count = self.matrix.row(order[position] as usize).take_from(&mut undetected);
            if count > 0 {
                hits.push(Hit {
                    position,
                    count: count as usize,
                    weight: f64::from(count),
                });
            }
        }
        hits
    }
}

impl PreparedBuild<'_> {
    pub fn ordered(&self) -> &[u32] {
        self.ordered.as_ref().unwrap_or(&self.listed)
    }
}

/// Whether all failures are at one end of the list, and the probability of that in a random order is below 1/50.
fn is_sorted_by_verdict(build: &PreparedBuild) -> bool {
    let tests = build.ordered();
    let failing = &build.failing[..];
    let minority_count = failing.len().min(tests.len() - failing.len());
    let combination_count: f64 = (0..minority_count)
        .map(|index| (tests.len() - index) as f64 / (index + 1) as f64)
        .product();
    minority_count > 1 && combination_count > 100.0 && (tests.starts_with(failing) || tests.ends_with(failing))
}

/// Returns the tests of `runs` in ascending order.
pub(in crate::engine) fn collect_sorted_tests<'a>(runs: impl Iterator<Item = &'a Run>) -> Vec<u32> {
    let mut tests: Vec<u32> = runs.map(|run| run.test).collect();
    tests.sort_unstable();
    tests
}
/// The outcomes of one test over the whole history.
#[derive(Clone, Default)]
struct RunRecord {
    run_count: usize,
    /// The indices of the failing runs among the test's runs, in ascending order.
    failure_indices: Vec<usize>,
}

impl RunRecord {
    /// Whether one of `rules` excludes the test's failure with the zero-based number `failure_number`.
    fn is_failure_ignored(&self, failure_number: usize, rules: &[IgnoredFailure]) -> bool {
        let run_index = self.failure_indices[failure_number];
        rules.iter().any(|rule| match rule {
            IgnoredFailure::First => failure_number == 0,
            IgnoredFailure::Repeated => failure_number > 0,
            IgnoredFailure::Flaky => run_index > 0 && self.is_pass(run_index - 1) && self.is_pass(run_index + 1),
            IgnoredFailure::Frequent => 2 * self.failure_indices.len() > self.run_count,
        })
    }

    fn is_pass(&self, run_index: usize) -> bool {
        run_index < self.run_count && self.failure_indices.binary_search(&run_index).is_err()
    }
}

impl<'a> PreparedHistory<'a> {
    /// Applies `rules` to the history of `subject`. Techniques may train on `training_subjects`.
    pub fn new(subject: &'a Subject, rules: &'a HistoryRules, training_subjects: &[&'a Subject]) -> Self {
        let builds = subject.builds.as_deref().unwrap_or_default();
        let mut records = vec![RunRecord::default(); subject.tests];
        for run in builds
            .iter()
            .flat_map(|build| &build.runs)
            .filter(|run| run.was_executed())
        {
            let record = &mut records[run.test as usize];
            if run.is_failure() {
                record.failure_indices.push(record.run_count);
            }
            record.run_count += 1;
        }

        let mut prior_failure_counts = vec![0; subject.tests];
        let prepare_build = |(build_index, build): (usize, &'a Build)| {
            let listed = collect_sorted_tests(build.runs.iter().filter(|run| run.was_executed()));
            let is_ordered =
                |test: &u32| rules.tests == OrderedTests::Listed || prior_failure_counts[*test as usize] > 0;
            let ordered =
                (rules.tests != OrderedTests::Listed).then(|| listed.iter().copied().filter(is_ordered).collect());
            let failed = collect_sorted_tests(build.runs.iter().filter(|run| run.is_failure()));
            let is_scored = |&test: &u32| {
                is_ordered(&test)
                    && !records[test as usize].is_failure_ignored(prior_failure_counts[test as usize], &rules.ignore)
            };
            let failing: Vec<u32> = failed.iter().copied().filter(is_scored).collect();
            for &test in &failed {
                prior_failure_counts[test as usize] += 1;
            }
            let release = subject.releases.get(build_index);
            let release_matrix = release.and_then(|release| release.faults.as_ref());
            PreparedBuild {
                release_faults: release_matrix.map(|matrix| ReleaseFaults::new(matrix, &failing)),
                build,
                listed,
                ordered,
                failing,
            }
        };

        Self {
            subject,
            rules,
            all_tests: (0..subject.tests as u32).collect(),
            builds: builds.iter().enumerate().map(prepare_build).collect(),
            warm_up_count: rules.warm_up.count_builds(builds.len()),
            training_histories: training_subjects
                .iter()
                .filter(|training_subject| training_subject.name != subject.name)
                .map(|training_subject| TrainingHistory::from_subject(training_subject))
                .collect(),
            has_times: subject.has_times(),
            one_fault_per_test: Matrix::from_rows(subject.tests, (0..subject.tests).map(|test| [test])),
        }
    }

    /// Whether any scored build has a failure that is not ignored.
    pub fn has_scored_failure(&self) -> bool {
        self.builds[self.warm_up_count..]
            .iter()
            .any(|build| !build.failing.is_empty() && self.is_large_enough(build))
    }

    pub(super) fn is_large_enough(&self, build: &PreparedBuild) -> bool {
        build.ordered().len() >= self.rules.min_tests
    }

    /// Whether the suite order leaks future verdicts: the first build lists its tests sorted by verdict, or by the time
    /// of their first failure.
    pub fn suite_order_leaks_verdicts(&self) -> bool {
        self.is_sorted_by_first_failure()
            || self
                .builds
                .iter()
                .take(1)
                .skip(self.warm_up_count)
                .any(is_sorted_by_verdict)
    }

    fn is_sorted_by_first_failure(&self) -> bool {
        /// With fewer distinct first failures, a sorted order could be a coincidence.
        const MIN_DISTINCT_FAILURES: usize = 8;
        let mut first_failures = vec![usize::MAX; self.all_tests.len()];
        for (build_index, prepared) in self.builds.iter().enumerate().rev() {
            for run in prepared.build.runs.iter().filter(|run| run.is_failure()) {
                first_failures[run.test as usize] = build_index;
            }
        }
        let initial_tests = self.builds.iter().take(1).flat_map(|first| &first.listed);
        let mut first_failures: Vec<usize> = initial_tests.map(|&test| first_failures[test as usize]).collect();
        first_failures.dedup();
        first_failures.len() >= MIN_DISTINCT_FAILURES && first_failures.is_sorted()
    }
}
