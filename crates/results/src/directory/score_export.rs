//! The stored scores as CSV, with one row per session.

use std::io::{self, Write};

use crate::{Error, Purpose, StoredScores, escape_formula, open_scenarios};

const COLUMNS: [&str; 8] = [
    "subject",
    "suites",
    "budget",
    "technique",
    "metric",
    "suite",
    "session",
    "score",
];

/// Writes every score of the directory's tables, unrounded. A session without a score has no row.
pub fn export_scores(scores: &StoredScores, output: impl Write) -> Result<(), Error> {
    let mut writer = csv::Writer::from_writer(output);
    writer.write_record(COLUMNS).map_err(to_export_error)?;
    for reader in open_scenarios(scores.plan(), &scores.store, Purpose::Summary) {
        let reader = reader?;
        for (budget_index, group) in reader.groups() {
            for chunk in reader.read_cell_chunks(budget_index) {
                for cell in chunk? {
                    let budget = group.budget.to_string();
                    let labels = [&group.subject, &group.suites, &budget, &cell.technique, &cell.metric];
                    let labels = labels.map(|label| escape_formula(label));
                    for (index, score) in cell.values.iter().enumerate().filter(|(_, score)| !score.is_nan()) {
                        let suite_number = index / cell.per_suite + 1;
                        let session_number = index % cell.per_suite + 1;
                        let row = (&labels, suite_number, session_number, score);
                        writer.serialize(row).map_err(to_export_error)?;
                    }
                }
            }
        }
    }
    writer.flush().map_err(Error::Export)
}

/// Preserves the kind of an I/O error, by which the caller recognizes a closed pipe.
fn to_export_error(error: csv::Error) -> Error {
    Error::Export(match error.kind() {
        csv::ErrorKind::Io(cause) => io::Error::new(cause.kind(), cause.to_string()),
        _ => error.into(),
    })
}
