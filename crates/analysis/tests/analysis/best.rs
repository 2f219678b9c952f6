//! The techniques that a table emphasizes as the best of a group.

use priolab_analysis::summary::{ResultsIndex, Slice, find_best_by_mean};

use crate::experiment::TestExperiment;

/// Each technique's scores are within `spread` of its entry in `means`. The last technique is an upper bound.
fn find_best_labels(means: [f64; 4], spread: f64, compared_labels: &[&str]) -> String {
    let labels = ["X", "Y", "Z", "optimal"];
    let mut experiment = TestExperiment::new(&["a"], &[5.0], &labels, "");
    experiment.statistics.compare = crate::experiment::to_strings(compared_labels);
    let results = experiment.run_with_spread(|_, label| {
        let position = labels.iter().position(|&candidate| candidate == label);
        (means[position.unwrap()], spread)
    });
    let index = ResultsIndex::new(&results);
    let slice = Slice::from_all_cells(&index, &results.manifest.metrics[0]);
    find_best_by_mean(&slice, slice.groups[0]).join(" ")
}

#[test]
fn significantly_best_competitor_is_the_only_best() {
    assert_eq!(find_best_labels([50.0, 60.0, 40.0, 90.0], 1.0, &[]), "Y");
}

#[test]
fn insignificant_difference_is_tie_with_or_without_stored_comparison() {
    for compared_labels in [&[][..], &["Z"]] {
        assert_eq!(find_best_labels([60.0, 60.1, 40.0, 90.0], 1.0, compared_labels), "X Y");
    }
}

#[test]
fn means_equal_after_rounding_are_tied() {
    assert_eq!(find_best_labels([60.0, 60.001, 40.0, 90.0], 0.0, &[]), "X Y");
}

#[test]
fn none_is_best_if_all_are_tied_or_anova_is_not_significant() {
    assert_eq!(find_best_labels([50.0, 50.0, 50.0, 90.0], 1.0, &[]), "");
    assert_eq!(find_best_labels([50.0, 51.0, 52.0, 90.0], 30.0, &[]), "");
}
