//! Properties of the subjects, such as test counts, suite sizes and test durations, next to the published values.

use priolab_analysis::spec::{Fact, PublishedValue};
use priolab_analysis::summary::{Group, ResultsIndex, Slice, has_generated_suites};
use priolab_results::SubjectRecord;

use super::{COMPARISON_COLUMNS, Entry, Table};

const TIME_DECIMALS: usize = 5;

/// The maximum number of facts for which the measured value, published value and difference are columns, not rows.
const MAX_FACTS_SIDE_BY_SIDE: usize = 4;

pub fn build_table(slice: &Slice, facts: &[Fact]) -> Table {
    let results = slice.index;
    let is_stacked = facts.len() > MAX_FACTS_SIDE_BY_SIDE;
    let key_columns: &[&str] = if is_stacked {
        &["Subject", "Source"]
    } else {
        &["Subject"]
    };

    let mut table = Table::new(key_columns);
    for fact in facts {
        let name = format_column_name(results, fact);
        if is_stacked {
            table.add_columns("", [name]);
        } else {
            table.add_columns(&name, COMPARISON_COLUMNS);
        }
    }

    for (name, groups) in slice.partition_by(|group| group.subject) {
        let Some(subject) = results.get_subject(name) else {
            continue;
        };
        let comparisons: Vec<[Entry; 3]> = facts
            .iter()
            .map(|fact| build_comparison(results, subject, &groups, fact))
            .collect();

        // Warnings about suites apply only to the suites whose size is shown.
        let mut groups_with_size = groups.clone();
        groups_with_size.retain(|group| facts.contains(&Fact::Size(group.suites.into())));
        let mut warnings = results.collect_warnings(&groups, &[]).retain_subject_warnings();
        warnings.merge(&results.collect_warnings(&groups_with_size, &[]));

        if is_stacked {
            for (index, source) in COMPARISON_COLUMNS.into_iter().enumerate() {
                let entries: Vec<Entry> = comparisons.iter().map(|comparison| comparison[index].clone()).collect();
                if entries.iter().any(Entry::has_value) {
                    table.add_row([name, source], entries, warnings.clone());
                }
            }
        } else {
            table.add_row([name], comparisons.into_iter().flatten(), warnings);
        }
    }

    if facts.iter().any(|fact| matches!(fact, Fact::Size(_))) {
        table.notes.extend(describe_generated_sizes(results, &slice.groups));
    }

    // A quoted fact can be a number or text, so the alignment follows the values.
    for (index, column) in table.columns.iter_mut().enumerate() {
        let mut entries = table.rows.iter().map(|row| &row.entries[index]);
        column.is_text = entries.any(|entry| entry.has_value() && !entry.is_number);
    }
    table
}

fn format_column_name(results: &ResultsIndex, fact: &Fact) -> String {
    match fact {
        Fact::Tests => "Tests".to_owned(),
        Fact::Faults => "Faults".to_owned(),
        Fact::Size(suites) => {
            let display_name = results.report_spec.suite_names.get(suites).unwrap_or(suites);
            format!("{display_name} suite size")
        }
        Fact::Requirements(name) | Fact::Quoted(name) => name.clone(),
        Fact::TotalTime => "Total time (s)".to_owned(),
        Fact::MeanTime => "Mean time (s)".to_owned(),
        Fact::LongestTime => "Longest (s)".to_owned(),
        Fact::ShortestTime => "Shortest (s)".to_owned(),
    }
}

/// Returns the entries for [`COMPARISON_COLUMNS`]. `groups` are the subject's groups.
fn build_comparison(results: &ResultsIndex, subject: &SubjectRecord, groups: &[Group], fact: &Fact) -> [Entry; 3] {
    let size_group = match fact {
        Fact::Size(suites) => groups
            .iter()
            .copied()
            .find(|&group| results.matches_suites(group, suites)),
        _ => None,
    };
    let times = subject.times.as_ref();
    let (measured_value, decimals) = match fact {
        Fact::Tests => (Some(subject.test_count as f64), 0),
        Fact::Faults => (Some(subject.fault_count as f64), 0),
        Fact::Size(_) => {
            let scenario = size_group.and_then(|group| results.get_scenario(group));
            (scenario.map(|scenario| scenario.mean_suite_size), 1)
        }
        Fact::Requirements(criterion) => {
            let requirements = subject.requirements.iter().find(|(name, _)| name == criterion);
            (requirements.map(|&(_, count)| count as f64), 0)
        }
        Fact::TotalTime => (times.map(|times| times.total), TIME_DECIMALS),
        Fact::MeanTime => (times.map(|times| times.mean), TIME_DECIMALS),
        Fact::LongestTime => (times.map(|times| times.longest), TIME_DECIMALS),
        Fact::ShortestTime => (times.map(|times| times.shortest), TIME_DECIMALS),
        Fact::Quoted(_) => (None, 0),
    };
    let measured_entry = Entry {
        has_generated_suites: size_group.is_some_and(|group| has_generated_suites(results, group)),
        ..Entry::from_number(measured_value, decimals)
    };

    let group = size_group.unwrap_or(groups[0]);
    let published_number = find_published_number(results, group, fact);
    let published_entry = match find_published_value(results, group, fact) {
        Some(PublishedValue::Text(text)) => Entry::from_text(text),
        Some(PublishedValue::Number(_)) if decimals < TIME_DECIMALS => Entry::from_published(published_number),
        _ => Entry::from_number(published_number, decimals),
    };
    let difference = Entry::from_unshaded_difference(measured_value, published_number, decimals);
    [measured_entry, published_entry, difference]
}

/// Returns a note if a published suite size is omitted because one of `groups` has generated suites.
pub fn describe_generated_sizes(results: &ResultsIndex, groups: &[Group]) -> Option<String> {
    let is_size_omitted = |&group: &Group| {
        let size = Fact::Size(group.suites.to_owned());
        has_generated_suites(results, group) && results.report_spec.published.find_fact(group.subject, &size).is_some()
    };
    let note = "The generator aims at the published suite size, so a generated size is not compared with it.";
    groups.iter().any(is_size_omitted).then(|| note.to_owned())
}

/// Returns `None` for a synthetic subject, even if it has the name of a real one, and for the size of generated suites.
fn find_published_value<'a>(results: &ResultsIndex<'a>, group: Group, fact: &Fact) -> Option<&'a PublishedValue> {
    if !results.is_real(group) || (matches!(fact, Fact::Size(_)) && has_generated_suites(results, group)) {
        return None;
    }
    results.report_spec.published.find_fact(group.subject, fact)
}

pub fn find_published_number(results: &ResultsIndex, group: Group, fact: &Fact) -> Option<f64> {
    match find_published_value(results, group, fact)? {
        PublishedValue::Number(number) => Some(*number),
        PublishedValue::Text(_) => None,
    }
}
