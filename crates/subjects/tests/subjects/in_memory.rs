//! Tests of subjects that are constructed in memory.

use std::hash::{BuildHasher, RandomState};

use priolab_model::{Build, Matrix, Plan, Run, Subject, Verdict};
use priolab_subjects::{Library, LoadOptions};

use crate::support::*;

fn create_subject() -> Subject {
    Subject {
        name: "shop".into(),
        tests: 3,
        test_names: Some(["a", "b", "c"].map(String::from).into()),
        coverage: [("statement".into(), Matrix::from_rows(2, [vec![0], vec![0, 1], vec![1]]))].into(),
        faults: Some(Matrix::from_rows(2, [vec![0], vec![], vec![1]])),
        times: Some(vec![0, 2, 3]),
        ..Subject::default()
    }
}

fn create_build(tests: &[u32]) -> Build {
    Build {
        name: "first".into(),
        runs: tests
            .iter()
            .map(|&test| Run {
                test,
                verdict: Verdict::Failed,
                time: Some(4),
            })
            .collect(),
        ..Build::default()
    }
}

#[test]
fn in_memory_subject_gets_the_same_plans_as_its_files() {
    let directory = TestDirectory::with_files(&[
        ("shop/coverage.matrix", "10\n11\n01\n"),
        ("shop/faults.matrix", "10\n00\n01\n"),
    ]);
    let options = LoadOptions {
        suite_count: Some(20),
        ..create_load_options(&["branch"], &["cov", "bigcov", "whole"])
    };
    let in_memory = Library::default()
        .with_subject(create_subject())
        .unwrap()
        .load("shop", &options)
        .unwrap();
    let from_disk = directory.load_subject("shop", &options).unwrap();
    for plan in ["cov", "bigcov", "whole"] {
        assert_eq!(collect_suites(&in_memory, plan), collect_suites(&from_disk, plan));
    }
    assert_eq!(
        (in_memory.provenance.notes, in_memory.times),
        (from_disk.provenance.notes, Some(vec![1, 2, 3]))
    );
    assert_fails(
        directory.open_library().unwrap().with_subject(create_subject()),
        &["two subjects are named `shop`"],
    );
    let history = Subject {
        name: "ci".into(),
        tests: 2,
        builds: Some(vec![create_build(&[1])]),
        ..Subject::default()
    };
    let library = directory.open_library().unwrap().with_subject(history).unwrap();
    assert_eq!(library.names(), ["shop", "ci"]);
    let history = library.load("ci", &options).unwrap();
    assert!(
        history.has_times() && history.times.is_none(),
        "means over all builds would leak future durations"
    );
}

#[test]
fn inconsistent_parts_are_rejected_and_every_part_affects_the_hash() {
    let cases = [
        (
            Subject {
                tests: 4,
                ..create_subject()
            },
            "has 3 tests, but the subject has 4",
        ),
        (
            Subject {
                test_names: Some(vec!["a".into(); 3]),
                ..create_subject()
            },
            "same name",
        ),
        (
            Subject {
                severities: Some(vec![1.0, f64::NAN]),
                ..create_subject()
            },
            "severities",
        ),
        (
            Subject {
                versions: vec![vec![0, 2]],
                ..create_subject()
            },
            "version 0",
        ),
        (
            Subject {
                plans: [("p".into(), Plan::from_suites(vec![vec![3]]))].into(),
                ..create_subject()
            },
            "plan `p`",
        ),
        (
            Subject {
                builds: Some(vec![create_build(&[1, 1])]),
                ..create_subject()
            },
            "build `first`",
        ),
        (
            Subject {
                builds: Some(vec![create_build(&[3])]),
                ..create_subject()
            },
            "build `first`",
        ),
        (
            Subject {
                times: Some(vec![u64::MAX; 3]),
                ..create_subject()
            },
            "century",
        ),
    ];
    let hasher = RandomState::new();
    assert_eq!(hasher.hash_one(create_subject()), hasher.hash_one(create_subject()));
    for (subject, fragment) in cases {
        assert_ne!(
            hasher.hash_one(&subject),
            hasher.hash_one(create_subject()),
            "{fragment}"
        );
        assert_fails(Library::default().with_subject(subject), &["subject `shop`", fragment]);
    }
}
