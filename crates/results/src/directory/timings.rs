//! `timings.csv`: the training and ordering time of each technique.

use std::path::Path;

use priolab_system::OutputDirectory;
use serde::Deserialize;

use super::TIMINGS;
use crate::io::csv::read_rows;
use crate::{
    ColumnGetter, Detail, Error, PartitionPlan, Purpose, Row, ScoreStore, open_scenarios, round_for_storage,
    write_table,
};

/// One technique in one scenario, summed over suites and budgets.
#[derive(Clone, Debug, PartialEq, Deserialize)]
#[allow(missing_docs, reason = "each field is named after its column")]
pub struct TimingRow {
    pub subject: String,
    pub suites: String,
    pub technique: String,
    pub sessions: u64,
    pub training_seconds: f64,
    pub ordering_seconds: f64,
}

impl Row for TimingRow {
    const FILE_NAME: &str = TIMINGS;
    const COLUMNS: &[(&str, ColumnGetter<Self>)] = &[
        ("subject", ColumnGetter::Text(|row| &row.subject)),
        ("suites", ColumnGetter::Text(|row| &row.suites)),
        ("technique", ColumnGetter::Text(|row| &row.technique)),
        ("sessions", ColumnGetter::Integer(|row| row.sessions)),
        (
            "training_seconds",
            ColumnGetter::FiniteFloat(|row| row.training_seconds),
        ),
        (
            "ordering_seconds",
            ColumnGetter::FiniteFloat(|row| row.ordering_seconds),
        ),
    ];
}

/// Reads `timings.csv` in `directory`. Returns no rows if the file does not exist.
pub fn read_timings(directory: &Path) -> Result<Vec<TimingRow>, Error> {
    let path = directory.join(TIMINGS);
    if path.exists() {
        read_rows(&path)
    } else {
        Ok(Vec::new())
    }
}

/// Stages `timings.csv` with the timings in `store`, and returns its rows.
pub fn write_timings(
    plan: &PartitionPlan,
    store: &ScoreStore,
    directory: &OutputDirectory,
) -> Result<Vec<TimingRow>, Error> {
    let mut rows = Vec::new();
    for reader in open_scenarios(plan, store, Purpose::Summary) {
        let reader = reader?;
        let scenario = reader.scenario();
        for technique in reader.techniques() {
            let mut seconds = Vec::new();
            for (budget_index, _) in reader.groups() {
                seconds.extend(reader.read_detail(technique, budget_index, Detail::Timing)?.values);
            }
            let (seconds, _) = seconds.as_chunks();
            rows.push(TimingRow {
                subject: scenario.subject.clone(),
                suites: scenario.suites.clone(),
                technique: technique.label.to_owned(),
                sessions: (scenario.suite_count * scenario.session_count * scenario.budgets.len()) as u64,
                training_seconds: round_for_storage(seconds.iter().map(|&[training, _]| training).sum()),
                ordering_seconds: round_for_storage(seconds.iter().map(|&[_, ordering]| ordering).sum()),
            });
        }
    }
    write_table(directory, &rows)?;
    Ok(rows)
}
