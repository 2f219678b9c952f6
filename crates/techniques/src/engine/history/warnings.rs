//! Detects properties of a CI history that make its replay scores misleading.

use priolab_model::{Build, Note, Subject};

use super::current_tests::are_mostly_partial;

/// Adds warnings to a subject with a CI history, and a provenance note if its builds stop at the first failure, which
/// biases every replay.
pub fn add_history_warnings(subject: &mut Subject) {
    let builds = subject.builds.as_deref().unwrap_or_default();
    let name = &subject.name;
    let mut failure_counts = vec![0; subject.tests];
    for run in builds
        .iter()
        .flat_map(|build| &build.runs)
        .filter(|run| run.is_failure())
    {
        failure_counts[run.test as usize] += 1;
    }
    let persistent_failure = failure_counts
        .iter()
        .position(|&count| builds.len() >= 10 && 10 * count >= 9 * builds.len());
    let persistent_failure = persistent_failure.map(|test| {
        let test = subject.test_name(test as u32);
        let hint = "`history.ignore = [\"frequent\"]` leaves such failures out";
        format!("{name}: `{test}` fails in nearly every build, so any order that runs it catches those; {hint}")
    });
    let partial_warning = are_mostly_partial(builds, subject.tests).then(|| {
        format!("{name}: most builds ran only some of the tests; a budget is a share of those, and other failures are unknown")
    });
    let fail_fast_warning = are_fail_fast(builds).then(|| {
        let effect = "so the list of a build's tests tells which failed, and scores are too good; record whole runs";
        format!("{name}: failing builds seem to stop at their failure, {effect}")
    });
    if fail_fast_warning.is_some() {
        subject.provenance.notes.extend([Note::StoppedBuilds]);
    }
    subject.warnings.extend(
        persistent_failure
            .into_iter()
            .chain(partial_warning)
            .chain(fail_fast_warning),
    );
}

/// Whether builds appear to be fail-fast: most failing builds run fewer tests than the preceding passing build, while
/// few passing builds do.
fn are_fail_fast(builds: &[Build]) -> bool {
    #[derive(Default)]
    struct BuildCounts {
        total_count: usize,
        shorter_count: usize,
    }

    let mut passing = BuildCounts::default();
    let mut failing = BuildCounts::default();
    let mut last_passing_size = 0;
    for build in builds {
        let run_count = build.runs.iter().filter(|run| run.was_executed()).count();
        let has_failure = build.runs.iter().any(|run| run.is_failure());
        let counts = if has_failure { &mut failing } else { &mut passing };
        counts.total_count += 1;
        counts.shorter_count += usize::from(run_count < last_passing_size);
        if !has_failure {
            last_passing_size = run_count;
        }
    }
    failing.shorter_count >= 3
        && 2 * failing.shorter_count > failing.total_count
        && 5 * passing.shorter_count < passing.total_count
}
