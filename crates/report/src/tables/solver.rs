//! The number of integer programs that were solved to proven optimality, and the largest optimality gap of the rest.

use priolab_analysis::summary::{Group, ResultsIndex, SolverTotals};
use priolab_analysis::text::format_fixed;
use priolab_results::group_by_key;

use super::{Entry, Table};

/// Builds one row per subject, suites and technique, summed over the budgets.
pub fn build_table(results: &ResultsIndex) -> Table {
    let mut table = Table::new(["Subject", "Suites", "Technique"]);
    table.add_columns("", ["Instances", "Proven", "Proven (%)", "Largest gap (%)"]);

    let all_records = results
        .manifest
        .solver_records
        .iter()
        .filter(|record| record.instances > 0);
    let keyed_records = all_records.map(|record| ((&record.subject, &record.suites, &record.technique), record));
    for ((subject, suites, technique), records) in group_by_key(keyed_records) {
        let group = Group {
            subject: subject.as_str(),
            suites: suites.as_str(),
            budget: records[0].budget,
        };
        let totals = SolverTotals::from_records(records);
        let entries = [
            Entry::from_count(totals.instance_count),
            Entry::from_count(totals.proven_count),
            Entry::from_number(totals.proven_percent(), 1),
            Entry::from_number(totals.max_gap_percent, 3),
        ];
        let keys = [subject, &results.format_suites_name(group), technique];
        table.add_row(keys, entries, results.collect_warnings(&[group], &[]));
    }

    table.add_note(
        "An instance is one suite at one budget. The gap is the distance from a solution to its upper bound.",
    );
    table.finish("proofs", "Integer programs proven optimal")
}

/// Returns a sentence on the totals of the whole run, or `None` if it solved no integer program.
pub fn describe_totals(results: &ResultsIndex) -> Option<String> {
    let SolverTotals {
        instance_count,
        proven_count,
        max_gap_percent,
    } = SolverTotals::from_records(&results.manifest.solver_records);

    if instance_count == 0 {
        None
    } else if proven_count == instance_count {
        Some(format!(
            "All {instance_count} integer programs are solved to proven optimality."
        ))
    } else {
        Some(format!(
            "{proven_count} of {instance_count} integer programs are solved to proven optimality; the largest gap is \
             {}%.",
            format_fixed(max_gap_percent, 3)
        ))
    }
}
