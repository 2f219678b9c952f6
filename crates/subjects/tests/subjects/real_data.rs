//! Tests on the real datasets, whose directories are given by `SIR_DATA` and `PUBLIC_DATA`.

use std::path::Path;

use priolab_subjects::{FaultSet, Library, LoadOptions};

use crate::support::*;

fn open_dataset(environment_variable: &str, subdirectory: &str) -> Library {
    let root = std::env::var_os(environment_variable).unwrap_or_else(|| panic!("{environment_variable} is not set"));
    Library::open(&[Path::new(&root).join(subdirectory)], None).unwrap()
}

#[test]
#[ignore = "requires SIR_DATA"]
fn requires_sir_subjects_have_the_published_sizes() {
    let library = open_dataset("SIR_DATA", "");
    // Columns: subject, tests, detectable faults, and the mean suite size of `bigcov`, `bigducov` and `cov`.
    // The tests and large plans are from Khalilian et al. The small plans are from You et al., rounded down.
    let published_sizes = [
        ("printtokens", 4130, 7, 318.24, Some(2404.88), 16),
        ("printtokens2", 4115, 10, 389.44, Some(1428.20), 11),
        ("replace", 5542, 29, 397.97, Some(4267.15), 18),
        ("schedule", 2650, 9, 224.31, Some(1800.33), 8),
        ("schedule2", 2710, 9, 233.64, Some(2123.21), 7),
        ("space", 13585, 35, 4362.35, None, 155),
        ("tcas", 1608, 40, 83.19, Some(57.19), 5),
        ("totinfo", 1052, 23, 198.05, Some(230.99), 7),
    ];
    // `make data` cannot download `replace` and `space`, so they may be absent.
    let available_subjects = published_sizes
        .into_iter()
        .filter(|&(name, ..)| !matches!(name, "replace" | "space") || library.contains(name));
    for (name, test_count, detectable_fault_count, large_size, def_use_size, small_size) in available_subjects {
        let subject = library
            .load(
                name,
                &create_load_options(&[], &["bigcov", "bigrand", "bigducov", "cov"]),
            )
            .unwrap();
        assert_eq!(
            (subject.tests, subject.faults.unwrap().used_columns().count()),
            (test_count, detectable_fault_count),
            "{name}"
        );
        let compute_size_error = |plan: &str, size: f64| (subject.plans[plan].mean_size() - size).abs();
        assert!(
            compute_size_error("bigcov", large_size) < 0.0051 && compute_size_error("bigrand", large_size) < 0.0051,
            "{name}"
        );
        assert!(
            def_use_size.is_none_or(|size| compute_size_error("bigducov", size) < 0.0051),
            "{name}"
        );
        assert!(compute_size_error("cov", f64::from(small_size) + 0.5) < 1.0, "{name}");
        assert!(subject.plans.values().all(|plan| plan.len() == 1000));
    }
}

#[test]
#[ignore = "requires SIR_DATA"]
fn requires_sir_subjects_have_traces_and_mutants() {
    let library = open_dataset("SIR_DATA", "");
    let options = LoadOptions {
        faults: FaultSet::Mutants,
        ..create_load_options(&["function"], &[])
    };
    for (name, function_count) in [("tcas", 9), ("totinfo", 7)] {
        let subject = library.load(name, &options).unwrap();
        assert_eq!(subject.faults.unwrap().column_count(), 200);
        assert_eq!(subject.coverage["function"].column_count(), function_count);
    }
}

#[test]
#[ignore = "requires PUBLIC_DATA"]
fn requires_public_coverage_datasets_have_the_expected_sizes() {
    let cases = [
        ("fast", "gzip_v1", "statement", 214, 1302),
        ("fast", "sed_v6", "statement", 370, 2423),
        ("fast", "flex_v3", "branch", 670, 1851),
        ("fast", "grep_v3", "statement", 809, 2191),
        ("fast", "chart_v0", "statement", 355, 58_688),
        ("fast", "math_v0", "statement", 384, 73_870),
        ("aga", "la4j", "statement", 625, 4477),
        ("aga", "jsprit", "statement", 1250, 7851),
        ("aga", "assertj-core", "statement", 2470, 10_605),
        ("modificare", "JDepend", "statement", 39, 1557),
    ];
    for (dataset, name, criterion, test_count, requirement_count) in cases {
        let library = open_dataset("PUBLIC_DATA", dataset);
        let subject = library.load(name, &create_load_options(&[criterion], &[])).unwrap();
        assert_eq!(
            (subject.tests, subject.coverage[criterion].column_count()),
            (test_count, requirement_count),
            "{name}"
        );
    }
}

#[test]
#[ignore = "requires PUBLIC_DATA"]
fn requires_public_histories_have_the_expected_sizes() {
    // Tests, builds and failed runs, counted with Python's `csv` module.
    let cases = [
        ("ling", "TCT_nutzam@nutz", 301, 264, 1018),
        ("ling", "TCT_yt-project@yt", 512, 588, 4263),
        ("bertolino", "Commons_io", 107, 388, 13),
        ("coleman", "deeplearning4j@deeplearning4j", 117, 483, 549),
        ("coleman", "dune@debian_11 gcc-10-20", 125, 290, 193),
    ];
    for (dataset, name, test_count, build_count, expected_failure_count) in cases {
        let subject = open_dataset("PUBLIC_DATA", dataset)
            .load(name, &LoadOptions::default())
            .unwrap();
        let builds = subject.builds.unwrap();
        let failure_count = builds
            .iter()
            .flat_map(|build| &build.runs)
            .filter(|run| run.is_failure())
            .count();
        assert_eq!(subject.tests, test_count, "{name}");
        assert_eq!(builds.len(), build_count, "{name}");
        assert_eq!(failure_count, expected_failure_count, "{name}");
    }
}

#[test]
#[ignore = "requires PUBLIC_DATA"]
fn requires_public_abb_history_has_the_expected_builds() {
    let library = open_dataset("PUBLIC_DATA", "retecs");
    let subject = library.load("iofrol", &LoadOptions::default()).unwrap();
    let builds = subject.builds.unwrap();
    let run_count: usize = builds.iter().map(|build| build.runs.len()).sum();
    assert_eq!((subject.tests, builds.len(), run_count), (1941, 320, 32_260 - 4596));
}
