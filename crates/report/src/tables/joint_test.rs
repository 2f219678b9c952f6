//! The joint test of every technique against every published one. The mismatched pairs serve as negative controls.

use priolab_analysis::replication::{JOINT_TEST_ALPHA, JointTestTotals};
use priolab_analysis::summary::ResultsIndex;
use priolab_results::collect_distinct;

use super::{Entry, Table};

pub const NAME: &str = "joint-test";

pub fn build_table(results: &ResultsIndex) -> Table {
    let mut table = Table::new(["Published", "Technique"]);
    table.add_columns("Subjects", ["pass", "of"]);
    table.add_columns("", ["T²", "Means", "Log-likelihood", "Error"]);

    let metric = results.published_metric().map_or("", |metric| &metric.name);
    for published_label in collect_distinct(results.results.joint.iter().map(|test| test.against.as_str())) {
        for (technique, tests) in results.rank_by_joint_test(metric, published_label) {
            let warnings = results.collect_warnings(&[], &[technique]);
            table.add_row(
                [published_label, technique],
                build_entries(&JointTestTotals::from_rows(&tests)),
                warnings,
            );
        }
    }

    table.add_note(format!(
        "A subject passes unless Hotelling's T² rejects, at {JOINT_TEST_ALPHA}, that its published means came from the technique \
         under one draw of versions. For the technique that was run, T² is near the number of means. The error is the \
         mean absolute difference, in points."
    ));
    table.finish(NAME, "The joint test of each technique against each published one")
}

fn build_entries(totals: &JointTestTotals) -> [Entry; 6] {
    [
        Entry::from_count(totals.passing_count),
        Entry::from_count(totals.subject_count),
        Entry::from_number(totals.t_squared, 0),
        Entry::from_count(totals.mean_count),
        Entry::from_number(totals.log_likelihood, 0),
        Entry::from_number(totals.error, 1),
    ]
}
