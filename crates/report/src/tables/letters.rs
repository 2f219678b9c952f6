//! Techniques by mean with their letter groups, in each group and over all subjects.

use priolab_analysis::comparisons::{compute_letter_groups, compute_pooled_anova};
use priolab_analysis::spec::PairTest;
use priolab_analysis::summary::{Group, Slice};
use priolab_analysis::text::format_p_value;

use super::{Entry, INDEPENDENCE_NOTE, Table, build_key_columns, build_row_keys};

const ALL_SUBJECTS: &str = "All subjects";

pub fn build_table(slice: &Slice, test: PairTest) -> Table {
    let mut table = Table::new(build_key_columns(slice, "Technique"));
    table.add_columns("", ["Mean"]);
    table.add_text_column("Letters");

    let mut has_pooled_rows = false;
    let mut anova_notes = Vec::new();
    for (_, groups) in slice.partition_by(|group| (group.suites, group.budget)) {
        for &group in &groups {
            add_rows(&mut table, slice, &[group], test);
        }
        // The pooled test covers every subject of the run, so it does not apply to a selection of them.
        let run_groups = slice.index.groups.iter();
        let subject_count = run_groups
            .filter(|run_group| (run_group.suites, run_group.budget) == (groups[0].suites, groups[0].budget))
            .count();
        if matches!(test, PairTest::Bonferroni | PairTest::Tukey) && groups.len() > 1 && groups.len() == subject_count {
            add_rows(&mut table, slice, &groups, test);
            has_pooled_rows = true;
            anova_notes.extend(describe_pooled_anova(slice, &groups, test));
        }
    }

    table.add_note(format!(
        "Mean {}, best first. Techniques that share no letter differ at 0.05 by {}.",
        slice.metric.title,
        test.name()
    ));
    if test.assumes_independence() {
        table.add_note(INDEPENDENCE_NOTE);
    }
    if has_pooled_rows {
        table.add_note(format!(
            "\"{ALL_SUBJECTS}\" takes the scores of all subjects as one sample."
        ));
    }
    for note in anova_notes {
        table.add_note(note);
    }
    table.add_note(slice.describe_scope());
    table
}

fn describe_pooled_anova<'a>(slice: &Slice<'a>, groups: &[Group<'a>], test: PairTest) -> Option<String> {
    let anova = compute_pooled_anova(slice, groups, test)?;
    let [between, within] = anova.degrees_of_freedom;
    let mut scope = vec!["all subjects".to_owned()];
    scope.extend(slice.format_condition(groups[0]));
    Some(format!(
        "ANOVA of the techniques with letters ({}): F({between}, {within}) = {:.2}, p-value {}.",
        scope.join(", "),
        anova.statistic,
        format_p_value(anova.p)
    ))
}

fn add_rows<'a>(table: &mut Table, slice: &Slice<'a>, groups: &[Group<'a>], test: PairTest) {
    for entry in compute_letter_groups(slice, groups, test) {
        let mut keys = build_row_keys(slice, groups[0], entry.technique);
        let mut mean = Entry::from_number(entry.mean, slice.metric.digits);
        if let [group] = *groups {
            mean.summary_row = slice.index.get_row_index(group, &slice.metric.name, entry.technique);
        } else {
            keys[0] = ALL_SUBJECTS.to_owned();
        }
        let warnings = slice.index.collect_warnings(groups, &[entry.technique]);
        table.add_row(keys, [mean, Entry::from_text(entry.letters)], warnings);
    }
}
