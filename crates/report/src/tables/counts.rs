//! The number of groups in which a technique differs significantly from its baselines, next to the published counts.

use priolab_analysis::comparisons::{GroupCounts, GroupOutcome, has_every_subject};
use priolab_analysis::spec::{Contrast, Exception, PairTest, Sample};
use priolab_analysis::summary::Slice;
use priolab_analysis::text::format_list;

use super::{COMPARISON_COLUMNS, Entry, INDEPENDENCE_NOTE, OURS_COLUMN, PAPER_COLUMN, Table};

/// `slices` has one slice per metric.
pub fn build_table(slices: &[Slice], contrasts: &[Contrast], exceptions: &[Exception], test: PairTest) -> Table {
    let results = slices[0].index;
    let has_multiple_baselines = contrasts.iter().any(|contrast| contrast.versus.len() > 1);
    let is_comparable = has_every_subject(results);

    let mut table = Table::new(["Metric", "Techniques", "Suites"]);
    table.add_columns("Groups", [OURS_COLUMN, PAPER_COLUMN]);
    table.add_columns("Not significant", COMPARISON_COLUMNS);
    table.add_columns("Better", COMPARISON_COLUMNS);
    table.add_columns("Partly better", [OURS_COLUMN]);
    table.add_columns("Worse", [OURS_COLUMN]);
    table.add_columns("Too few observations", [OURS_COLUMN]);

    for slice in slices {
        for contrast in contrasts {
            let contrast_name = contrast.name.as_ref().unwrap_or(&contrast.technique);
            let mut labels: Vec<&str> = contrast.versus.iter().map(String::as_str).collect();
            labels.push(&contrast.technique);

            for counts in slice.count_outcomes(contrast, exceptions, test) {
                let keys = [
                    &slice.metric.name,
                    contrast_name,
                    &results.format_suites_name(counts.groups[0]),
                ];
                let entries = build_entries(&counts, is_comparable, has_multiple_baselines);
                table.add_row(keys, entries, results.collect_warnings(&counts.groups, &labels));
            }
        }
    }

    let sample = results.statistics.anova_on;
    if table.has_published_values() && !is_comparable {
        table.add_note("This run lacks some of the paper's subjects, so the counts are of different groups.");
    }
    table.add_note(describe_method(contrasts, test, sample));
    if test.assumes_independence() {
        table.add_note(INDEPENDENCE_NOTE);
    }
    if has_multiple_baselines {
        table.add_note(
            "Better means that it beats every baseline, partly better only some, and worse that it loses to any.",
        );
    }
    if !exceptions.is_empty() && sample != Sample::Scores && test == PairTest::Lsd {
        table.add_note("The techniques excluded here still contribute to the ANOVA's pooled variance.");
    }
    table
}

/// Differences from the published counts are shown only if `is_comparable`: the run has all of the paper's subjects.
fn build_entries(counts: &GroupCounts, is_comparable: bool, has_multiple_baselines: bool) -> Vec<Entry> {
    let published = counts.published;
    let mut entries = vec![
        Entry::from_count(counts.groups.len()),
        Entry::from_count(published.map(|published| published.groups)),
    ];

    let published_outcomes = [
        (GroupOutcome::NotSignificant, published.map(|published| published.same)),
        (GroupOutcome::Better, published.map(|published| published.better)),
    ];
    for (outcome, published_count) in published_outcomes {
        let measured_count = counts.count(outcome);
        let reference_count = if is_comparable { published_count } else { None };
        entries.extend([
            Entry::from_count(measured_count),
            Entry::from_count(published_count),
            Entry::from_difference(
                Some(measured_count as f64),
                reference_count.map(|count| count as f64),
                0,
            ),
        ]);
    }

    let partly_better_count = has_multiple_baselines.then(|| counts.count(GroupOutcome::PartlyBetter));
    entries.push(Entry::from_count(partly_better_count));
    entries.push(Entry::from_count(counts.count(GroupOutcome::Worse)));
    let untestable_count = counts.count(GroupOutcome::TooFewObservations);
    entries.push(Entry::from_count((untestable_count > 0).then_some(untestable_count)));
    entries
}

fn describe_method(contrasts: &[Contrast], test: PairTest, sample: Sample) -> String {
    let method = match test {
        PairTest::Lsd if sample == Sample::Scores => "Fisher's LSD after a one-way ANOVA on all scores",
        PairTest::Lsd => "Fisher's LSD after a one-way ANOVA on suite means",
        _ => test.name(),
    };
    let comparisons: Vec<String> = contrasts
        .iter()
        .map(|contrast| format!("{} with {}", contrast.technique, format_list(&contrast.versus)))
        .collect();
    format!(
        "A group is one subject, kind of suite and budget. At 0.05, {method} compares {}.",
        comparisons.join(", and ")
    )
}
