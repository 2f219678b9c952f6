//! The selected parameter values of each tuned technique on each subject, and the tuning subjects.

use priolab_analysis::summary::{ResultsIndex, Warnings};

use super::{Entry, Table};

/// The maximum number of tuning subjects that are listed by name. Above it, only their count is shown.
const MAX_LISTED_SUBJECTS: usize = 3;

pub fn build_table(results: &ResultsIndex) -> Table {
    let metric = &results.manifest.metrics[0];
    let mut table = Table::new(["Technique", "Subject"]);
    table.add_text_column("Chosen values");
    table.add_text_column("Tuned on");
    table.add_columns("", ["Mean there"]);

    for technique in &results.manifest.techniques {
        for record in results
            .manifest
            .tuning
            .iter()
            .filter(|record| record.technique == technique.label)
        {
            let subjects = &record.tuning_subjects;
            let tuning_subjects_text = if subjects.len() > MAX_LISTED_SUBJECTS {
                format!("{} other subjects", subjects.len())
            } else {
                let names: Vec<&str> = subjects
                    .iter()
                    .map(|name| results.report_spec.get_subject_name(name))
                    .collect();
                names.join(", ")
            };
            let entries = [
                Entry::from_text(&record.parameters),
                Entry::from_text(tuning_subjects_text),
                Entry::from_number(record.tuning_mean, metric.digits),
            ];
            table.add_row([&record.technique, &record.subject], entries, Warnings::default());
        }
    }
    table.add_note(format!(
        "For each subject, the point of the grid with the best mean {} on other subjects. That mean is optimistic, and \
         no other table includes it.",
        metric.title
    ));
    table.finish("tuning", "Tuned parameters")
}
