//! Paired differences between techniques, with their test and the A12 effect size: per group, and pooled.

use priolab_analysis::comparisons::{PairOutcome, is_exact};
use priolab_analysis::spec::Unit;
use priolab_analysis::summary::{Effect, Slice};
use priolab_analysis::text::format_list;
use priolab_results::{Comparison, Test, collect_distinct};
use priolab_stats::{Estimate, Magnitude};

use super::{Entry, Table, build_key_columns, build_row_keys};

/// The columns of a mean and its 95% confidence interval.
pub const ESTIMATE_COLUMNS: [&str; 3] = ["mean", "CI low", "CI high"];

pub const WIN_TIE_LOSS_NOTE: &str = "Wins and losses are exact, or significant by the paired test at 0.05 after Holm's correction. A tie is not \
    significant, which does not show equality.";

const A12_NOTE: &str =
    "A12 is the probability that the first technique scores higher than the second on suites drawn at random.";

/// Builds one row per group and pair of technique labels.
pub fn build_per_group_table(slice: &Slice, pairs: &[(&str, &str)]) -> Table {
    let results = slice.index;
    let metric = &slice.metric.name;
    let mut table = Table::new(build_key_columns(slice, "Pair"));
    table.add_columns("Difference", ESTIMATE_COLUMNS);
    table.add_columns("Paired test", ["p", "Holm"]);
    table.add_text_column("Outcome");
    table.add_columns("", ["A12"]);
    table.add_text_column("Magnitude");

    for &group in &slice.groups {
        for &(technique, baseline) in pairs {
            let Some(difference) = slice.get_difference(group, technique, baseline) else {
                continue;
            };
            let paired_test = results.get_comparison(group, metric, Test::Paired, technique, baseline);
            let a12 = results
                .get_comparison(group, metric, Test::A12, technique, baseline)
                .and_then(|row| row.estimate);

            let mut entries = Vec::from(build_difference_entries(Some(difference), slice.metric.digits));
            entries.extend([
                Entry::from_p_value(paired_test.as_ref().and_then(|test| test.p)),
                Entry::from_p_value(paired_test.as_ref().and_then(|test| test.p_holm)),
                Entry::from_text(paired_test.map(|row| describe_outcome(slice, &row)).unwrap_or_default()),
                Entry::from_number(a12, 2),
                Entry::from_text(a12.map(|a12| Magnitude::from_a12(a12).to_string()).unwrap_or_default()),
            ]);
            let keys = build_row_keys(slice, group, &format!("{technique} against {baseline}"));
            table.add_row(
                keys,
                entries,
                results.collect_warnings(&[group], &[technique, baseline]),
            );
        }
    }

    table.add_note(format!(
        "Paired differences in {}, with 95% CIs. Holm's correction is over the pairs compared in a group. \
         {A12_NOTE} {}",
        slice.metric.title,
        slice.describe_scope()
    ));
    table
}

fn describe_outcome(slice: &Slice, row: &Comparison) -> &'static str {
    match (PairOutcome::from_row(row, row.p_holm, slice.metric), is_exact(row)) {
        (PairOutcome::Win, false) => "win",
        (PairOutcome::Win, true) => "win (exact)",
        (PairOutcome::Loss, false) => "loss",
        (PairOutcome::Loss, true) => "loss (exact)",
        (PairOutcome::NotSignificant, false) => "not significant",
        (PairOutcome::NotSignificant, true) => "equal (exact)",
        (PairOutcome::TooFewObservations, _) => "too few observations",
    }
}

/// Builds one row per pair of technique labels, pooled over the groups that neither technique was tuned on.
pub fn build_pooled_table(slice: &Slice, pairs: &[(&str, &str)]) -> Table {
    let mut table = Table::new(["Technique", "Against"]);
    add_effect_columns(&mut table, "Difference", slice.unit);

    let mut tuning_subjects = Vec::new();
    for &(technique, baseline) in pairs {
        let is_tuning_subject = |subject| {
            [technique, baseline]
                .iter()
                .any(|label| slice.index.is_tuned_on(label, subject))
        };
        let held_out_slice = slice.filter_groups(|group| !is_tuning_subject(group.subject));
        let pair_slice = if held_out_slice.groups.is_empty() {
            slice
        } else {
            tuning_subjects.extend(
                slice
                    .groups
                    .iter()
                    .map(|group| group.subject)
                    .filter(|subject| is_tuning_subject(subject)),
            );
            &held_out_slice
        };
        if let Some(effect) = pair_slice.compute_effect(technique, baseline) {
            let entries = build_effect_entries(Some(&effect), slice.metric.digits);
            let warnings = slice.index.collect_warnings(&pair_slice.groups, &[technique, baseline]);
            table.add_row([technique, baseline], entries, warnings);
        }
    }

    table.add_note(format!(
        "Paired differences in {}. {} {A12_NOTE} {WIN_TIE_LOSS_NOTE} {}",
        slice.metric.title,
        slice.pooling_note(),
        slice.describe_scope()
    ));
    if !tuning_subjects.is_empty() {
        let subjects = format_list(collect_distinct(tuning_subjects));
        table.add_note(format!(
            "A pair with a tuned technique leaves out its tuning subjects: {subjects}."
        ));
    }
    let incomplete_labels = slice.list_incomplete_techniques();
    if !incomplete_labels.is_empty() {
        let labels = format_list(incomplete_labels);
        table.add_note(format!(
            "A pair with one of these leaves out the groups in which it did not run: {labels}."
        ));
    }
    table
}

/// Adds the columns that [`build_effect_entries`] fills.
pub fn add_effect_columns(table: &mut Table, spanner: &str, unit: Unit) {
    table.add_columns(spanner, ESTIMATE_COLUMNS);
    table.add_columns(spanner, ["A12"]);
    let unit_name = match unit {
        Unit::Subject => "Subjects",
        Unit::Group => "Groups",
    };
    table.add_columns(unit_name, ["win", "tie", "loss", "too few observations"]);
}

/// Returns the difference with its confidence interval, A12, and the win/tie/loss counts.
pub fn build_effect_entries(effect: Option<&Effect>, decimals: usize) -> Vec<Entry> {
    let mut entries = Vec::from(build_difference_entries(
        effect.map(|effect| effect.difference),
        decimals,
    ));
    entries.push(Entry::from_number(effect.and_then(|effect| effect.mean_a12), 2));
    match effect {
        Some(effect) if effect.win_tie_loss != [0; 3] => entries.extend(effect.win_tie_loss.map(Entry::from_count)),
        _ => entries.extend(<[Entry; 3]>::default()),
    }
    let untestable_count = effect.map(|effect| effect.untestable_count);
    entries.push(Entry::from_count(untestable_count.filter(|&count| count > 0)));
    entries
}

/// Returns signed entries for [`ESTIMATE_COLUMNS`].
pub fn build_difference_entries(difference: Option<Estimate>, decimals: usize) -> [Entry; 3] {
    let mean = difference.map(|difference| difference.value);
    let (low, high) = difference.and_then(Estimate::interval).unzip();
    [mean, low, high].map(|value| Entry::from_signed(value, decimals))
}
