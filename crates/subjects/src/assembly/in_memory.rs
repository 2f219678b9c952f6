//! Subjects that a caller constructed in memory. They bypass the readers, so their consistency is validated here.

use priolab_model::{BitSet, Build, Features, Matrix, Nanos, Subject};

use crate::assembly::names::NameTable;
use crate::assembly::plans::ResolvedOptions;
use crate::error::{Result, fail};
use crate::history::options::HistoryOptions;
use crate::limits;
use crate::load_options::{FaultSet, LoadOptions};
use crate::table::values::is_valid_severity;

/// Validates `subject`, and normalizes it as a reader would: every time becomes at least 1 ns.
pub fn validate_subject(mut subject: Subject) -> Result<Subject> {
    limits::check_count(subject.tests, limits::MAX_ROWS, "tests")?;
    if subject.name.trim().is_empty() || subject.tests == 0 {
        fail!("a subject needs a name and at least one test");
    }

    validate_tests(&subject)?;
    validate_faults(&subject)?;
    validate_plans(&subject)?;
    if let Some(builds) = &subject.builds {
        validate_builds(builds, subject.tests)?;
    }
    validate_releases(&subject)?;
    normalize_times(&mut subject)?;
    Ok(subject)
}

/// Checks that every part has one entry per test, and that the test names are unique.
fn validate_tests(subject: &Subject) -> Result<()> {
    let test_count = subject.tests;
    let mut part_sizes = vec![
        ("the list of names", subject.test_names.as_ref().map(Vec::len)),
        ("the list of texts", subject.texts.as_ref().map(Vec::len)),
        ("the list of times", subject.times.as_ref().map(Vec::len)),
        ("the fault matrix", subject.faults.as_ref().map(Matrix::row_count)),
    ];
    for matrix in subject.coverage.values() {
        part_sizes.push(("a coverage matrix", Some(matrix.row_count())));
    }
    for (part, size) in part_sizes {
        if let Some(size) = size
            && size != test_count
        {
            fail!("{part} has {size} tests, but the subject has {test_count}");
        }
    }

    if let Some(names) = &subject.test_names
        && NameTable::from_names(names)?.len() < test_count
    {
        fail!("two tests have the same name");
    }
    Ok(())
}

fn validate_faults(subject: &Subject) -> Result<()> {
    let fault_count = subject.faults.as_ref().map_or(0, Matrix::column_count);
    if let Some(severities) = &subject.severities
        && (severities.len() != fault_count || !severities.iter().copied().all(is_valid_severity))
    {
        fail!("the severities must be one weight above 0 for each of the {fault_count} faults");
    }

    for (index, version) in subject.versions.iter().enumerate() {
        let is_in_range = version.last().is_none_or(|&fault| fault < fault_count as u32);
        if !is_in_range || !version.is_sorted_by(|left, right| left < right) {
            fail!("version {index} must list faults below {fault_count}, in ascending order");
        }
    }
    Ok(())
}

fn validate_plans(subject: &Subject) -> Result<()> {
    let test_count = subject.tests;
    for (name, plan) in &subject.plans {
        if plan.is_empty() || !(0..plan.len()).all(|index| is_valid_suite(&plan.suite(index), test_count)) {
            fail!("the plan `{name}` needs suites, each of one or more tests numbered below {test_count}");
        }
    }
    Ok(())
}

fn is_valid_suite(suite: &[u32], test_count: usize) -> bool {
    !suite.is_empty() && suite.iter().all(|&test| (test as usize) < test_count)
}

fn validate_builds(builds: &[Build], test_count: usize) -> Result<()> {
    for build in builds {
        let tests: Vec<u32> = build.runs.iter().map(|run| run.test).collect();
        let has_valid_tests = tests.is_empty()
            || (is_valid_suite(&tests, test_count) && BitSet::from_tests(test_count, &tests).count() == tests.len());
        if !has_valid_tests {
            fail!(
                "the build `{}` must list tests numbered below {test_count}, each at most once",
                build.name
            );
        }

        if !has_expected_shape(&build.features, &builds[0].features, tests.len())
            || !has_expected_shape(&build.run_features, &builds[0].run_features, tests.len())
        {
            fail!(
                "the build `{}` must have the first build's features, with a row for each run",
                build.name
            );
        }
    }
    Ok(())
}

/// Checks that each build has a release with faults, with the subject's criteria, and with all tests listed so far.
fn validate_releases(subject: &Subject) -> Result<()> {
    let builds = subject.builds.as_deref().unwrap_or_default();
    if !subject.releases.is_empty() && subject.releases.len() != builds.len() {
        fail!(
            "`releases` has {} elements, but `builds` has {}",
            subject.releases.len(),
            builds.len()
        );
    }

    let mut min_test_count = 0;
    for (release, build) in subject.releases.iter().zip(builds) {
        validate_tests(release)?;
        let has_all_tests = (min_test_count..=subject.tests).contains(&release.tests)
            && build.runs.iter().all(|run| (run.test as usize) < release.tests);
        if !has_all_tests || release.faults.is_none() || !release.coverage.keys().eq(subject.coverage.keys()) {
            fail!(
                "the release `{}` must have a fault matrix, the subject's criteria, and all tests of its build and of earlier releases",
                release.name
            );
        }
        min_test_count = release.tests;
    }
    Ok(())
}

fn has_expected_shape(features: &Features, first_build_features: &Features, run_count: usize) -> bool {
    features.names == first_build_features.names && features.values.len() == features.names.len() * run_count
}

fn normalize_times(subject: &mut Subject) -> Result<()> {
    let runs = subject.builds.iter_mut().flatten().flat_map(|build| &mut build.runs);
    let run_times = runs.filter_map(|run| run.time.as_mut());
    let mut total_time: Nanos = 0;
    for time in run_times.chain(subject.times.iter_mut().flatten()) {
        *time = (*time).max(1);
        total_time = total_time.saturating_add(*time);
    }

    if limits::check_total_time(total_time).is_err() {
        fail!("the times add up to more than a century; specify them in nanoseconds");
    }
    Ok(())
}

/// Returns a copy of `subject` with the parts that `options` requests. Its fault matrix counts as the seeded faults.
pub fn load_subject(subject: &Subject, options: &LoadOptions) -> Result<Subject> {
    if subject.builds.is_some() && options.history_options != HistoryOptions::default() {
        let name = &subject.name;
        fail!(
            "`nameless` and `repeats` control how a file is read, but {name} is already in memory; pass its file as the data"
        );
    }

    if !options.absent_tests.is_empty() {
        let name = &subject.name;
        fail!(
            "`absent_tests` controls how a file is read, but {name} is already in memory; pass its directory as the data"
        );
    }

    let criteria: Vec<&str> = subject.coverage.keys().map(String::as_str).collect();
    let plans: Vec<&str> = subject.plans.keys().map(String::as_str).collect();
    let resolved_options = ResolvedOptions::new(options, None, &criteria, &plans)?;

    let mut loaded_subject = subject.clone();
    if options.faults == FaultSet::Mutants {
        loaded_subject.faults = None;
        loaded_subject.severities = None;
        loaded_subject.versions = Vec::new();
    }
    for release in &mut loaded_subject.releases {
        *release = resolved_options.finalize_subject(std::mem::take(release));
    }
    Ok(resolved_options.finalize_subject(loaded_subject))
}
