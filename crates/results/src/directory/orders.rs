//! `orders.parquet`: the test order of each build of a CI history.

use std::mem::take;

use priolab_model::Budget;
use priolab_system::OutputDirectory;

use super::ORDERS;
use crate::io::parquet::{
    Compression, DictionaryColumn, ParquetColumn, ParquetValues, ParquetWriter, TARGET_ROW_GROUP_SIZE,
};
use crate::{Detail, Error, PartitionPlan, Purpose, ScenarioReader, ScoreStore, StoredOrder, open_scenarios};

/// Stages `orders.parquet` with the orders in `store`.
pub fn write_orders(plan: &PartitionPlan, store: &ScoreStore, directory: &OutputDirectory) -> Result<(), Error> {
    let path = directory.path().join(ORDERS);
    let file = directory.create(ORDERS)?;
    let columns = RowBuffer::default().into_columns();
    let mut writer = ParquetWriter::new(file, &columns, Compression::Snappy).map_err(Error::map_encode(&path))?;

    let mut buffer = RowBuffer::default();
    for reader in open_scenarios(plan, store, Purpose::Summary) {
        let reader = reader?;
        if !reader.scenario().is_history {
            continue;
        }
        for technique in reader.techniques() {
            for (budget_index, group) in reader.groups() {
                let block = reader.read_detail(technique, budget_index, Detail::Orders)?;
                for (suite_index, mut remaining) in block.values.chunks(block.width.max(1)).enumerate() {
                    while let Some((order, tests)) = StoredOrder::decode_next(&mut remaining) {
                        if buffer.chosen.len() >= TARGET_ROW_GROUP_SIZE {
                            writer
                                .write_row_group(&take(&mut buffer).into_columns())
                                .map_err(Error::map_encode(&path))?;
                        }
                        buffer.push_order(&reader, group.budget, technique.label, suite_index, order, tests);
                    }
                }
            }
        }
    }

    if !buffer.chosen.is_empty() {
        writer
            .write_row_group(&buffer.into_columns())
            .map_err(Error::map_encode(&path))?;
    }
    writer.finish(None).map_err(Error::map_encode(&path))
}

/// The rows of the current row group. Suites, sessions and positions are 1-based.
#[derive(Default)]
struct RowBuffer {
    subject: DictionaryColumn,
    suites: DictionaryColumn,
    budget: Vec<f64>,
    technique: DictionaryColumn,
    suite: Vec<i32>,
    session: Vec<i32>,
    build: DictionaryColumn,
    position: Vec<i32>,
    test: DictionaryColumn,
    chosen: Vec<bool>,
}

impl RowBuffer {
    /// Appends one row per element of `tests`, which holds test indices.
    fn push_order(
        &mut self,
        reader: &ScenarioReader,
        budget: Budget,
        technique: &str,
        suite_index: usize,
        order: StoredOrder,
        tests: &[f64],
    ) {
        let scenario = reader.scenario();
        let names = reader.history_names();
        self.subject.push_repeated(&scenario.subject, tests.len());
        self.suites.push_repeated(&scenario.suites, tests.len());
        self.technique.push_repeated(technique, tests.len());
        self.build.push_repeated(&names.builds[order.build], tests.len());

        for (position, &test) in tests.iter().enumerate() {
            let test_index = test as usize;
            match names.tests.get(test_index) {
                Some(name) => self.test.push(name),
                None => self.test.push(&(test_index + 1).to_string()),
            }
            self.suite.push(suite_index as i32 + 1);
            self.session.push(order.build as i32 + 1);
            self.position.push(position as i32 + 1);
            self.budget.push(budget.percent());
            self.chosen.push(position < order.selected_count);
        }
    }

    fn into_columns(self) -> Vec<ParquetColumn> {
        vec![
            ("subject", ParquetValues::Strings(self.subject)),
            ("suites", ParquetValues::Strings(self.suites)),
            ("budget", ParquetValues::Floats(self.budget)),
            ("technique", ParquetValues::Strings(self.technique)),
            ("suite", ParquetValues::Integers(self.suite)),
            ("session", ParquetValues::Integers(self.session)),
            ("build", ParquetValues::Strings(self.build)),
            ("place", ParquetValues::Integers(self.position)),
            ("test", ParquetValues::Strings(self.test)),
            ("chosen", ParquetValues::Booleans(self.chosen)),
        ]
    }
}
