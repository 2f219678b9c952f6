//! The output of `inspect` for one subject: the size of each of its inputs, and the files that were read.

use std::time::Duration;

use anyhow::Result;
use priolab_model::{Build, Matrix, Nanos, Note, Run, Subject, Verdict};
use priolab_subjects::{FaultSet, Library, LoadOptions, SubjectContents, format_timestamp, is_cataloged};

use super::layout::{format_section, format_table};
use super::missing_data::describe_missing_data;
use super::{SYNTHETIC_SUBJECTS_NOTE, build_load_options};
use crate::cli::output::print_text;

pub fn print_details(library: &Library, name: &str) -> Result<()> {
    let contents = library.list_contents(name)?;
    let subject = load_with_plans(library, name, &contents)?;
    let mutants = if contents.has_mutants {
        load_mutants(library, name)?
    } else {
        None
    };

    let size_table = SizeTable::from_subject(&subject, mutants.as_ref());
    let builds = subject.builds.as_deref().unwrap_or_default();
    let inputs = &subject.provenance.inputs;
    let input_paths: Vec<String> = inputs.iter().map(|input| input.path.clone()).collect();

    let table = format_table(&size_table.rows, 1..2);
    let mut sections = vec![format!("{} ({})\n{table}", subject.name, contents.layout)];
    sections.extend(format_section("Builds", &describe_first_and_last_build(builds)));
    sections.extend(format_section("Notes", &subject.warnings));
    sections.extend(format_section("Missing", &describe_missing_data(&subject, &contents)));
    sections.extend(format_section("Read from", &input_paths));
    if contents.simulated {
        sections.push(SYNTHETIC_SUBJECTS_NOTE.to_owned());
    }
    print_text(&sections.join("\n"))
}

fn load_with_plans(library: &Library, name: &str, contents: &SubjectContents) -> Result<Subject> {
    let mut options = build_load_options(contents);
    options.plans.clone_from(&contents.stored_plans);
    // SIR's plans are slow to generate, and are rarely used with a user's subject.
    if is_cataloged(name) || contents.simulated {
        options.plans.extend(contents.missing_plans.iter().cloned());
    }
    Ok(library.load(name, &options)?)
}

fn load_mutants(library: &Library, name: &str) -> Result<Option<Matrix>> {
    let options = LoadOptions {
        faults: FaultSet::Mutants,
        ..LoadOptions::default()
    };
    Ok(library.load(name, &options)?.faults)
}

/// One row per input of a subject: a label, a count and a description.
#[derive(Default)]
struct SizeTable {
    rows: Vec<[String; 3]>,
}

impl SizeTable {
    fn from_subject(subject: &Subject, mutants: Option<&Matrix>) -> Self {
        let mut table = Self::default();
        let naming = match subject.test_names {
            Some(_) => "named",
            None => "numbered from 1",
        };
        table.add_row("tests", subject.tests, naming.to_owned());
        table.add_faults(subject, mutants);
        for (criterion, coverage) in &subject.coverage {
            table.add_matrix(&format!("{criterion} coverage"), coverage, "covered");
        }
        table.add_times("times", subject.times.as_deref().unwrap_or_default());
        table.add_history(subject.builds.as_deref().unwrap_or_default());
        table.add_plans(subject);
        table
    }

    fn add_row(&mut self, label: &str, count: usize, description: String) {
        self.rows.push([format!("  {label}"), count.to_string(), description]);
    }

    fn add_row_if_nonzero(&mut self, label: &str, count: usize, description: String) {
        if count > 0 {
            self.add_row(label, count, description);
        }
    }

    /// `relation` is the meaning of an entry of `matrix`: "detected" or "covered".
    fn add_matrix(&mut self, label: &str, matrix: &Matrix, relation: &str) {
        let entry_count: u64 = (0..matrix.row_count())
            .map(|test| u64::from(matrix.count_entries(test)))
            .sum();
        let mean_per_test = entry_count as f64 / matrix.row_count() as f64;
        let used_column_count = matrix.used_columns().count();
        let description = format!("{used_column_count} {relation}, {mean_per_test:.2} per test");
        self.add_row(label, matrix.column_count(), description);
    }

    fn add_faults(&mut self, subject: &Subject, mutants: Option<&Matrix>) {
        if let Some(faults) = &subject.faults {
            self.add_matrix("faults", faults, "detected");
        }
        if let Some(mutants) = mutants {
            self.add_matrix("mutants", mutants, "detected");
        }
        if let Some(severities) = &subject.severities {
            let total_severity: f64 = severities.iter().sum();
            self.add_row("severities", severities.len(), format!("{total_severity} in all"));
        }
        if !subject.versions.is_empty() {
            let version_count = subject.versions.len();
            let fault_count: usize = subject.versions.iter().map(Vec::len).sum();
            let mean_fault_count = fault_count as f64 / version_count as f64;
            self.add_row(
                "versions",
                version_count,
                format!("{mean_fault_count:.2} faults each on average"),
            );
        }
    }

    fn add_times(&mut self, label: &str, times: &[Nanos]) {
        let (Some(&min), Some(&max)) = (times.iter().min(), times.iter().max()) else {
            return;
        };
        let [min, max, total] = [min, max, times.iter().sum()].map(Duration::from_nanos);
        self.add_row(
            label,
            times.len(),
            format!("{min:.2?} to {max:.2?}, {total:.2?} in all"),
        );
    }

    fn add_history(&mut self, builds: &[Build]) {
        let Some(first_build) = builds.first() else {
            return;
        };
        let runs = builds.iter().flat_map(|build| &build.runs);

        let run_times: Vec<Nanos> = runs.clone().filter_map(|run| run.time).collect();
        self.add_times("timed runs", &run_times);

        let failing_build_count = builds
            .iter()
            .filter(|build| build.runs.iter().any(Run::is_failure))
            .count();
        let failing_builds = format_count_with_percent(failing_build_count, builds.len());
        self.add_row("builds", builds.len(), format!("{failing_builds} with a failure"));

        let run_count = runs.clone().filter(|run| run.was_executed()).count();
        let [failed_count, flaky_count, skipped_count] = [Verdict::Failed, Verdict::Flaky, Verdict::Skipped]
            .map(|verdict| runs.clone().filter(|run| run.verdict == verdict).count());
        let failed_runs = format_count_with_percent(failed_count, run_count);
        let description = format!("{failed_runs} failed, {flaky_count} flaky; {skipped_count} more were skipped");
        self.add_row_if_nonzero("runs", run_count, description);

        let pre_build_count = first_build.features.names.len();
        let post_build_count = first_build.run_features.names.len();
        let description = format!("{pre_build_count} known before a build, {post_build_count} only after it");
        self.add_row_if_nonzero("features", pre_build_count + post_build_count, description);

        let changed_build_count = builds.iter().filter(|build| !build.changed_files.is_empty()).count();
        let description = "builds list their changed files".to_owned();
        self.add_row_if_nonzero("changes", changed_build_count, description);
    }

    fn add_plans(&mut self, subject: &Subject) {
        for (name, plan) in &subject.plans {
            let mut description = format!("{:.2} tests each on average", plan.mean_size());
            let generated_note = Note::GeneratedPlan { plan: name.clone() };
            if subject.provenance.notes.contains(&generated_note) {
                description.push_str(" (generated)");
            }
            self.add_row(&format!("{name} suites"), plan.len(), description);
        }
    }
}

fn format_count_with_percent(count: usize, total_count: usize) -> String {
    let percent = 100.0 * count as f64 / total_count.max(1) as f64;
    format!("{count} ({percent:.2}%)")
}

/// Describes the first and last of `builds`, so that the user can verify their chronological order.
fn describe_first_and_last_build(builds: &[Build]) -> Vec<String> {
    let (Some(first_build), Some(last_build)) = (builds.first(), builds.last()) else {
        return Vec::new();
    };
    vec![
        format!("first  {}", describe_build(first_build)),
        format!("last   {}", describe_build(last_build)),
    ]
}

fn describe_build(build: &Build) -> String {
    match build.started {
        Some(timestamp) => format!("{}, started {}", build.name, format_timestamp(timestamp)),
        None => build.name.clone(),
    }
}
