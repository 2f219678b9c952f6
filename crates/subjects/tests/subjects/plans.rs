//! Tests of generated plans and synthetic subjects.

use priolab_model::{BitSet, Matrix, Note, Seed, Subject};
use priolab_subjects::{CRITERIA, FaultSet, Library, LoadOptions, SubjectShape, simulate_subject};

use crate::support::*;

const PLANS: [&str; 6] = ["bigcov", "bigrand", "bigducov", "cov", "rand-covsize", "ducov"];

fn load_synthetic_tcas(suite_count: usize, seed: u64) -> Subject {
    let options = LoadOptions {
        suite_count: Some(suite_count),
        seed: Seed::new(seed),
        ..create_load_options(&CRITERIA, &PLANS)
    };
    Library::simulated().load("tcas", &options).unwrap()
}

fn compute_coverage(matrix: &Matrix, suite: &[u32]) -> BitSet {
    let mut covered = BitSet::new(matrix.column_count());
    for &test in suite {
        matrix.row(test as usize).add_to(&mut covered);
    }
    covered
}

#[test]
fn large_plans_have_the_published_mean_size_and_no_duplicates() {
    let subject = load_synthetic_tcas(1000, 1);
    for (plan, published_size, is_sorted) in [
        ("bigcov", 83.19, true),
        ("bigrand", 83.19, false),
        ("bigducov", 57.19, true),
    ] {
        assert!(
            (subject.plans[plan].mean_size() - published_size).abs() < 0.01,
            "{plan}"
        );
        for (index, mut suite) in collect_suites(&subject, plan).into_iter().enumerate() {
            assert_eq!(suite.is_sorted(), is_sorted);
            suite.sort_unstable();
            suite.dedup();
            assert_eq!(suite.len(), subject.plans[plan].suite_size(index));
        }
        assert!(
            subject
                .provenance
                .notes
                .contains(&Note::GeneratedPlan { plan: plan.into() })
        );
    }

    // The standard deviation of a gamma distribution with shape 2 is its mean divided by the square root of 2.
    let squared_deviations: f64 = collect_suites(&subject, "bigducov")
        .iter()
        .map(|suite| (suite.len() as f64 - 57.19).powi(2))
        .sum();
    assert!(((squared_deviations / 1000.0).sqrt() - 57.19 / 2f64.sqrt()).abs() < 4.0);
}

#[test]
fn suites_are_adequate_and_each_test_of_a_small_suite_adds_coverage() {
    let subject = load_synthetic_tcas(100, 1);
    for (plan, criterion) in [
        ("bigcov", "branch"),
        ("bigcov", "statement"),
        ("cov", "branch"),
        ("ducov", "all-uses"),
    ] {
        let matrix = &subject.coverage[criterion];
        for suite in collect_suites(&subject, plan) {
            assert_eq!(compute_coverage(matrix, &suite), matrix.used_columns());
            let adds_coverage =
                |length| compute_coverage(matrix, &suite[..length]) != compute_coverage(matrix, &suite[..length - 1]);
            assert!(plan == "bigcov" || (1..=suite.len()).all(adds_coverage));
        }
    }
    let list_sizes = |plan| collect_suites(&subject, plan).iter().map(Vec::len).collect::<Vec<_>>();
    assert_eq!(list_sizes("rand-covsize"), list_sizes("cov"));
}

#[test]
fn shorter_plan_is_a_prefix_of_a_longer_one_and_the_seed_affects_only_plans() {
    let short_plan_subject = load_synthetic_tcas(5, 1);
    let long_plan_subject = load_synthetic_tcas(1200, 1);
    let reseeded_subject = load_synthetic_tcas(5, 2);
    for plan in PLANS {
        assert_eq!(
            collect_suites(&short_plan_subject, plan),
            collect_suites(&long_plan_subject, plan)[..5]
        );
        assert_ne!(
            collect_suites(&short_plan_subject, plan),
            collect_suites(&reseeded_subject, plan)
        );
    }
    assert!(
        short_plan_subject.coverage == reseeded_subject.coverage
            && short_plan_subject.faults == reseeded_subject.faults
            && short_plan_subject.times == reseeded_subject.times
    );
}

#[test]
fn plan_is_independent_of_other_options_and_its_coverage_is_dropped() {
    let all_plans_subject = load_synthetic_tcas(5, 1);
    for plan in PLANS {
        let options = LoadOptions {
            suite_count: Some(5),
            ..create_load_options(&[], &[plan])
        };
        let single_plan_subject = Library::simulated().load("tcas", &options).unwrap();
        assert_eq!(
            collect_suites(&single_plan_subject, plan),
            collect_suites(&all_plans_subject, plan)
        );
        assert!(single_plan_subject.coverage.is_empty());
    }
}

#[test]
fn uncataloged_subject_gets_one_uniformly_drawn_test_per_requirement() {
    let directory = TestDirectory::with_files(&[("own/coverage.matrix", "10\n10\n10\n01\n00\n")]);
    let subject = directory
        .load_subject("own", &create_load_options(&[], &["bigcov", "bigrand", "bigducov"]))
        .unwrap();
    let count_suites_with = |plan, test| {
        collect_suites(&subject, plan)
            .iter()
            .filter(|suite| suite.contains(&test))
            .count()
    };
    assert!((0..3).all(|test| (280..390).contains(&count_suites_with("bigcov", test))));
    assert_eq!(
        (count_suites_with("bigcov", 3), count_suites_with("bigcov", 4)),
        (1000, 0)
    );
    assert!((0..5).all(|test| {
        ["bigrand", "bigducov"]
            .iter()
            .all(|plan| (340..460).contains(&count_suites_with(plan, test)))
    }));
}

#[test]
fn stored_plan_determines_random_plan_sizes_and_can_also_be_generated() {
    let subject = crate::sir::create_unpacked_package()
        .load_subject("toy", &create_load_options(&[], &["rand-covsize", "generated-cov"]))
        .unwrap();
    assert_eq!(
        subject.plans.keys().collect::<Vec<_>>(),
        ["generated-cov", "rand-covsize"]
    );
    let sizes: Vec<usize> = collect_suites(&subject, "rand-covsize").iter().map(Vec::len).collect();
    assert_eq!(sizes[..4], [5, 5, 1, 5]);
    assert!(
        collect_suites(&subject, "generated-cov")
            .iter()
            .all(|suite| suite.len() <= 2)
    );
}

#[test]
fn synthetic_subjects_have_the_published_sizes_and_are_labeled() {
    let library = Library::simulated();
    assert_eq!(library.names().len(), 8);
    for name in library.names() {
        let subject = library.load(&name, &create_load_options(&["branch"], &[])).unwrap();
        assert!(subject.provenance.simulated && subject.name == name && name.starts_with("sim-"));
        let faults = subject.faults.unwrap();
        assert!(2 * faults.used_columns().count() > faults.column_count(), "{name}");
    }
    let subject = load_synthetic_tcas(1, 1);
    assert_eq!(
        (
            subject.name.as_str(),
            subject.tests,
            subject.faults.unwrap().column_count()
        ),
        ("sim-tcas", 1608, 41)
    );
    assert_eq!(
        CRITERIA.map(|criterion| subject.coverage[criterion].column_count()),
        [9, 65, 19, 83]
    );
    let mutant_options = LoadOptions {
        faults: FaultSet::Mutants,
        ..LoadOptions::default()
    };
    let mutant_subject = crate::sir::create_unpacked_package()
        .load_subject("sim-tcas", &mutant_options)
        .unwrap();
    assert_eq!(mutant_subject.faults.unwrap().column_count(), 200);
    assert_fails(library.load("tacs", &mutant_options), &["did you mean `tcas`"]);
}

#[test]
fn synthetic_fault_is_detected_only_by_tests_that_reach_one_branch() {
    let shape = SubjectShape {
        tests: 333,
        ..SubjectShape::default()
    };
    let subject = simulate_subject("toy", &shape, Seed::new(3));
    let branches = subject.coverage["branch"].transposed();
    let faults = subject.faults.unwrap().transposed();

    let mut localized_fault_count = 0;
    for fault in faults.iter().filter(|fault| !fault.is_empty()) {
        let mut partial_branches = branches.iter().filter(|branch| branch.columns().count() < shape.tests);
        if partial_branches.any(|branch| fault.columns().all(|test| branch.contains(test))) {
            localized_fault_count += 1;
        }
    }
    assert!(localized_fault_count >= 10);

    let mean_seconds = subject.times.unwrap().iter().sum::<u64>() as f64 / 333e9;
    assert!((mean_seconds - 0.002).abs() < 0.0001);
}
