//! Infers the current test suite from a history: which tests have been removed, which are disabled and which are
//! failing.

use priolab_model::{BitSet, Build, Nanos};

/// The number of consecutive builds that must skip or omit a test before it counts as disabled or removed.
const MIN_CONFIRMING_BUILDS: usize = 3;
/// The number of builds after which a test that was listed only once, and may run periodically, counts as removed.
const MIN_ABSENCE_AFTER_SINGLE_RUN: usize = 10;

/// Returns the tests that were skipped in all of their runs, or in the last [`MIN_CONFIRMING_BUILDS`].
pub fn find_disabled_tests(builds: &[Build], test_count: usize) -> BitSet {
    let mut skip_streaks = vec![0; test_count];
    let mut has_run = BitSet::new(test_count);
    for run in builds.iter().flat_map(|build| &build.runs) {
        let test = run.test as usize;
        skip_streaks[test] = if run.was_executed() { 0 } else { skip_streaks[test] + 1 };
        if run.was_executed() {
            has_run.insert(test);
        }
    }
    BitSet::from_members(
        test_count,
        (0..test_count).filter(|&test| {
            skip_streaks[test]
                >= if has_run.contains(test) {
                    MIN_CONFIRMING_BUILDS
                } else {
                    1
                }
        }),
    )
}

/// The indices of the first and last builds that list a test, and the largest gap between two such builds.
#[derive(Clone, Copy)]
struct Occurrences {
    first: usize,
    last: usize,
    max_gap: usize,
}

fn collect_occurrences(builds: &[Build], test_count: usize) -> Vec<Option<Occurrences>> {
    let mut occurrences: Vec<Option<Occurrences>> = vec![None; test_count];
    for (build_index, build) in builds.iter().enumerate() {
        for run in &build.runs {
            let occurrence = occurrences[run.test as usize].get_or_insert(Occurrences {
                first: build_index,
                last: build_index,
                max_gap: 0,
            });
            occurrence.max_gap = occurrence.max_gap.max(build_index - occurrence.last);
            occurrence.last = build_index;
        }
    }
    occurrences
}

/// Whether most builds list fewer than two thirds of their live tests (see [`count_live_tests`]).
pub fn are_mostly_partial(builds: &[Build], test_count: usize) -> bool {
    let live_counts = count_live_tests(builds.len(), &collect_occurrences(builds, test_count));
    let partial_count = builds
        .iter()
        .zip(live_counts)
        .filter(|(build, live_count)| 3 * build.runs.len() < 2 * live_count)
        .count();
    2 * partial_count > builds.len()
}

/// Counts the live tests of each build: those whose first and last occurrences enclose it.
fn count_live_tests(build_count: usize, occurrences: &[Option<Occurrences>]) -> Vec<usize> {
    let mut first_counts = vec![0; build_count];
    let mut last_counts = vec![0; build_count];
    for Occurrences { first, last, .. } in occurrences.iter().flatten() {
        first_counts[*first] += 1;
        last_counts[*last] += 1;
    }

    let mut live_count = 0;
    let mut live_counts = Vec::with_capacity(build_count);
    for (added_count, removed_count) in first_counts.into_iter().zip(last_counts) {
        live_count += added_count;
        live_counts.push(live_count);
        live_count -= removed_count;
    }
    live_counts
}

/// The tests whose latest run failed.
pub fn find_failing_tests(builds: &[Build], test_count: usize) -> BitSet {
    let mut failing = BitSet::new(test_count);
    for run in builds
        .iter()
        .flat_map(|build| &build.runs)
        .filter(|run| run.was_executed())
    {
        if run.is_failure() {
            failing.insert(run.test as usize)
        } else {
            failing.remove(run.test as usize)
        }
    }
    failing
}

/// Returns the tests that [`MIN_CONFIRMING_BUILDS`] full builds have omitted, and that have been absent for more than
/// twice their largest earlier gap.
pub fn find_removed_tests(builds: &[Build], times: &[Nanos]) -> BitSet {
    let occurrences = collect_occurrences(builds, times.len());
    let full_builds = find_full_builds(builds, &occurrences, times);
    let is_removed = |occurrence: &Occurrences| {
        let Occurrences { first, last, max_gap } = *occurrence;
        let min_absence = if first == last {
            MIN_ABSENCE_AFTER_SINGLE_RUN
        } else {
            2 * max_gap
        };
        full_builds.len() - full_builds.partition_point(|&build_index| build_index <= last) >= MIN_CONFIRMING_BUILDS
            && builds.len() - last > min_absence
    };
    BitSet::from_members(
        times.len(),
        (0..times.len()).filter(|&test| occurrences[test].as_ref().is_some_and(is_removed)),
    )
}

/// Returns the indices of the builds that appear to have run without a budget. Such a build has over two thirds of the
/// maximum test count and of the maximum time, and at least 90% of its live tests.
fn find_full_builds(builds: &[Build], occurrences: &[Option<Occurrences>], times: &[Nanos]) -> Vec<usize> {
    let compute_build_time = |build: &Build| {
        build
            .runs
            .iter()
            .filter(|run| run.was_executed())
            .map(|run| times[run.test as usize] as f64)
            .sum()
    };
    let sizes: Vec<(usize, f64)> = builds
        .iter()
        .map(|build| (build.runs.len(), compute_build_time(build)))
        .collect();
    let max_test_count = sizes.iter().map(|&(count, _)| count).max().unwrap_or(0);
    let max_time = sizes.iter().map(|&(_, time)| time).fold(0.0, f64::max);
    let live_counts = count_live_tests(builds.len(), occurrences);
    let is_full = |&build_index: &usize| {
        let (test_count, time) = sizes[build_index];
        3 * test_count > 2 * max_test_count
            && 3.0 * time > 2.0 * max_time
            && 10 * test_count >= 9 * live_counts[build_index]
    };
    (0..builds.len()).filter(is_full).collect()
}
