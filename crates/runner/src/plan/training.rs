//! Presents a program as a history, so that a technique trains on programs and CI histories through one interface.

use std::sync::Arc;

use priolab_model::{BitSet, Build, Features, Matrix, Run, Subject, Verdict, Version};
use priolab_subjects::get_default_criterion;

/// The limit on versions × tests, which is also the limit on the runs of a history.
const MAX_RUN_COUNT: usize = 50_000_000;

/// Returns `subject` with one build per version, or per detectable fault if it has no versions. Each build runs the
/// whole pool. The feature `coverage` is the fraction of the default criterion's requirements that a test covers.
pub fn convert_to_history(subject: &Subject) -> Result<Subject, String> {
    let name = &subject.name;
    let faults = (subject.faults.as_ref())
        .ok_or_else(|| format!("`train_on` requires faults or builds, but subject {name} has neither"))?;
    let mut versions = subject.versions.clone();
    if versions.is_empty() {
        versions.extend(faults.used_columns().iter().map(|fault| vec![fault as u32]));
    }
    let run_count = versions.len() * subject.tests;
    if run_count > MAX_RUN_COUNT {
        return Err(format!(
            "training on {name} would take {run_count} test runs, and the limit is {MAX_RUN_COUNT}; give it a \
             `versions.txt` with fewer versions"
        ));
    }

    let features = build_features(subject);
    let builds = versions.iter().enumerate().map(|(index, version)| Build {
        name: format!("version {}", index + 1),
        runs: list_runs(subject, faults, version),
        features: features.clone(),
        ..Build::default()
    });
    Ok(Subject {
        name: name.clone(),
        tests: subject.tests,
        test_names: subject.test_names.clone(),
        builds: Some(builds.collect()),
        provenance: subject.provenance.clone(),
        ..Subject::default()
    })
}

fn build_features(subject: &Subject) -> Features {
    let Some(coverage) = get_default_criterion(subject).and_then(|criterion| subject.get_coverage(criterion)) else {
        return Features::default();
    };
    let requirement_count = coverage.column_count().max(1) as f64;
    Features {
        names: Arc::from(["coverage".to_owned()]),
        values: Vec::from_fn(subject.tests, |test| {
            f64::from(coverage.count_entries(test)) / requirement_count
        }),
    }
}

fn list_runs(subject: &Subject, faults: &Matrix, version: &Version) -> Vec<Run> {
    let present_faults = BitSet::from_tests(faults.column_count(), version);
    Vec::from_fn(subject.tests, |test| Run {
        test: test as u32,
        verdict: if faults.row(test).count_in(&present_faults) > 0 {
            Verdict::Failed
        } else {
            Verdict::Passed
        },
        time: subject.times.as_ref().map(|times| times[test]),
    })
}
