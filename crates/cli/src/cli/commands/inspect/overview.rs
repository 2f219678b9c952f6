//! The output of `inspect` for several subjects: a table with one row per subject.

use anyhow::{Result, bail};
use priolab_model::Matrix;
use priolab_runner::results::group_by_key;
use priolab_subjects::{Library, get_download_hint, is_cataloged, list_cataloged_names};
use rayon::prelude::{IntoParallelRefIterator, ParallelIterator};

use super::layout::{format_section, format_table};
use super::missing_data::describe_missing_data;
use super::{SYNTHETIC_SUBJECTS_NOTE, build_load_options};
use crate::cli::output::print_text;

const COLUMN_NAMES: [&str; 9] = [
    "subject", "form", "tests", "faults", "versions", "builds", "times", "coverage", "plans",
];
/// The indices of the columns `tests` to `builds`.
const NUMERIC_COLUMNS: std::ops::Range<usize> = 2..6;

struct SubjectSummary {
    name: String,
    row: [String; COLUMN_NAMES.len()],
    missing_data: Vec<String>,
    warnings: Vec<String>,
}

struct MissingItem {
    subject: String,
    description: String,
}

/// Prints every subject that loads, and then fails with the load errors of the remaining subjects.
pub fn print_overview(library: &Library) -> Result<()> {
    let summaries: Vec<Result<SubjectSummary>> = library
        .names()
        .par_iter()
        .map(|name| summarize_subject(library, name))
        .collect();

    let mut rows = vec![COLUMN_NAMES.map(String::from)];
    let mut missing_items = Vec::new();
    let mut warnings = Vec::new();
    let mut errors = Vec::new();
    for summary in summaries {
        match summary {
            Ok(summary) => {
                rows.push(summary.row);
                warnings.extend(summary.warnings);
                missing_items.extend(summary.missing_data.into_iter().map(|description| MissingItem {
                    subject: summary.name.clone(),
                    description,
                }));
            }
            Err(error) => errors.push(error.to_string()),
        }
    }
    missing_items.extend(list_missing_paper_subjects(library));

    let mut sections = vec![format_table(&rows, NUMERIC_COLUMNS)];
    sections.extend(format_section("Missing", &group_by_subjects(missing_items)));
    sections.extend(format_section("Notes", &warnings));
    if library.is_simulated() {
        sections.push(SYNTHETIC_SUBJECTS_NOTE.to_owned());
    }
    if rows.len() > 1 {
        print_text(&sections.join("\n"))?;
    }

    if !errors.is_empty() {
        bail!("{}", errors.join("\nerror: "));
    }
    Ok(())
}

fn summarize_subject(library: &Library, name: &str) -> Result<SubjectSummary> {
    let contents = library.list_contents(name)?;
    let subject = library.load(name, &build_load_options(&contents))?;
    let has_times = if subject.has_times() { "yes" } else { "" };
    let row = [
        subject.name.clone(),
        contents.layout.to_owned(),
        format_count(subject.tests),
        format_count(subject.faults.as_ref().map_or(0, Matrix::column_count)),
        format_count(subject.versions.len()),
        format_count(subject.builds.as_ref().map_or(0, Vec::len)),
        has_times.to_owned(),
        contents.criteria.join(" "),
        contents.stored_plans.join(" "),
    ];
    Ok(SubjectSummary {
        row,
        missing_data: describe_missing_data(&subject, &contents),
        name: subject.name,
        warnings: subject.warnings,
    })
}

/// Formats a `count` of 0 as an empty cell, so that a column of zeros is omitted.
fn format_count(count: usize) -> String {
    if count == 0 { String::new() } else { count.to_string() }
}

/// The subjects of the replicated papers that `library` does not contain, provided that it contains at least one.
fn list_missing_paper_subjects(library: &Library) -> Vec<MissingItem> {
    if !library.names().iter().any(|name| is_cataloged(name)) {
        return Vec::new();
    }

    let mut missing_items = Vec::new();
    for subject in list_cataloged_names() {
        if !library.contains(&subject)
            && let Some(hint) = get_download_hint(&subject)
        {
            let description = format!("the whole subject: {hint}");
            missing_items.push(MissingItem { subject, description });
        }
    }
    missing_items
}

/// Lists each description once, indented under a line with all subjects to which it applies.
fn group_by_subjects(missing_items: Vec<MissingItem>) -> Vec<String> {
    let subjects_by_description = group_by_key(missing_items.into_iter().map(|item| (item.description, item.subject)));

    let mut lines = Vec::new();
    let mut previous_subjects = Vec::new();
    for (description, subjects) in subjects_by_description {
        if subjects != previous_subjects {
            lines.push(subjects.join(", "));
            previous_subjects = subjects;
        }
        lines.push(format!("  {description}"));
    }
    lines
}
