//! Reads the stored scores of a plan by label, in chunks of cells, so that memory use is bounded.

use rayon::prelude::*;

use crate::{
    Batch, BatchRole, Detail, Error, Group, HistoryNames, PartitionPlan, Purpose, ReplayKey, ScenarioRecord,
    ScoreStore, Scores, SolverRecord, Units, ValueBlock, round_for_storage,
};

/// The maximum number of scores in a chunk of cells. A larger cell is read as a chunk of its own.
const MAX_SCORES_PER_CHUNK: usize = 1 << 20;

/// Lazily opens a reader for each scenario of `plan`, restricted to the batches with the given `purpose`.
pub fn open_scenarios<'a>(
    plan: &'a PartitionPlan,
    store: &'a ScoreStore,
    purpose: Purpose,
) -> impl Iterator<Item = Result<ScenarioReader<'a>, Error>> {
    (0..plan.manifest.scenarios.len()).map(move |index| Ok(ScenarioReader::new(plan, store, index, purpose)))
}

/// Reads the stored scores of one scenario.
pub struct ScenarioReader<'a> {
    plan: &'a PartitionPlan,
    store: &'a ScoreStore,
    scenario_index: usize,
    techniques: Vec<StoredTechnique<'a>>,
}

/// One technique of a batch.
#[derive(Clone, Copy)]
pub(crate) struct StoredTechnique<'a> {
    pub label: &'a str,
    key: &'a ReplayKey,
    batch: &'a Batch,
}

impl<'a> ScenarioReader<'a> {
    pub(crate) fn new(plan: &'a PartitionPlan, store: &'a ScoreStore, scenario_index: usize, purpose: Purpose) -> Self {
        let mut techniques = Vec::new();
        for batch in &plan.batches {
            if batch.scenario_index == scenario_index && batch.purpose == purpose && batch.role != BatchRole::Candidates
            {
                let labelled_keys = batch.techniques.iter().zip(&batch.keys);
                techniques.extend(labelled_keys.map(|(label, key)| StoredTechnique { label, key, batch }));
            }
        }
        Self {
            plan,
            store,
            scenario_index,
            techniques,
        }
    }

    /// The scenario that this reader reads.
    pub fn scenario(&self) -> &'a ScenarioRecord {
        &self.plan.manifest.scenarios[self.scenario_index]
    }

    /// The scenario's build and test names.
    pub fn history_names(&self) -> &'a HistoryNames {
        &self.plan.history_names[self.scenario_index]
    }

    pub(crate) fn techniques(&self) -> &[StoredTechnique<'a>] {
        &self.techniques
    }

    /// Iterates over the index and the group of each budget.
    pub fn groups(&self) -> impl Iterator<Item = (usize, Group)> {
        let scenario = self.scenario();
        let groups = scenario.budgets.iter().map(|&budget| Group {
            subject: scenario.subject.clone(),
            suites: scenario.suites.clone(),
            budget,
        });
        groups.enumerate()
    }

    /// Returns a record for each technique that solved integer programs under one budget.
    pub fn read_solver_records(&self, budget_index: usize) -> Result<Vec<SolverRecord>, Error> {
        let scenario = self.scenario();
        let mut records = Vec::new();
        for technique in &self.techniques {
            let mut block = self.read_detail(technique, budget_index, Detail::Solver)?;
            block.values.retain(|value| !value.is_nan());
            let (suites, _) = block.values.as_chunks();
            if let Some(max_gap) = suites.iter().map(|&[_, _, gap]| gap).reduce(f64::max) {
                records.push(SolverRecord {
                    subject: scenario.subject.clone(),
                    suites: scenario.suites.clone(),
                    budget: scenario.budgets[budget_index],
                    technique: technique.label.to_owned(),
                    instances: suites
                        .iter()
                        .map(|&[instance_count, _, _]| instance_count as usize)
                        .sum(),
                    proven: suites.iter().map(|&[_, proven_count, _]| proven_count as usize).sum(),
                    largest_gap: round_for_storage(max_gap),
                });
            }
        }
        Ok(records)
    }

    /// Lazily reads the cells of one group in chunks, ordered by technique and then by metric.
    pub fn read_cell_chunks(&self, budget_index: usize) -> impl Iterator<Item = Result<Vec<Scores>, Error>> {
        let budget = self.scenario().budgets[budget_index];
        let mut cells = Vec::new();
        for technique in &self.techniques {
            cells.extend((0..self.plan.manifest.metrics.len()).map(|metric_index| (technique, metric_index)));
        }

        let cell_sizes = cells.par_iter().map(|&(technique, metric_index)| {
            let StoredTechnique { key, batch, .. } = technique;
            batch.unit_count
                * self
                    .store
                    .get_block_width(key, budget, &batch.metric_columns[metric_index])
        });
        let chunk_size = (MAX_SCORES_PER_CHUNK / cell_sizes.max().unwrap_or(0).max(1)).max(1);
        (0..cells.len()).step_by(chunk_size).map(move |start| {
            cells[start..cells.len().min(start + chunk_size)]
                .par_iter()
                .map(|&(technique, metric_index)| self.read_cell(technique, budget_index, metric_index))
                .collect()
        })
    }

    pub(crate) fn read_cell(
        &self,
        technique: &StoredTechnique,
        budget_index: usize,
        metric_index: usize,
    ) -> Result<Scores, Error> {
        let block = self.read_column(technique, budget_index, &technique.batch.metric_columns[metric_index])?;
        Ok(Scores {
            technique: technique.label.to_owned(),
            metric: self.plan.manifest.metrics[metric_index].name.clone(),
            per_suite: block.width,
            values: block.values,
        })
    }

    pub(crate) fn read_detail(
        &self,
        technique: &StoredTechnique,
        budget_index: usize,
        detail: Detail,
    ) -> Result<ValueBlock, Error> {
        self.read_column(technique, budget_index, detail.column())
    }

    fn read_column(&self, technique: &StoredTechnique, budget_index: usize, column: &str) -> Result<ValueBlock, Error> {
        let scenario = self.scenario();
        let budget = scenario.budgets[budget_index];
        let units = Units::All(technique.batch.unit_count);
        match self.store.read_block(technique.key, budget, column, &units) {
            Err(Error::MissingScores) => Err(Error::DamagedCell(format!(
                "`{}` on {}, {} suites, at {budget}%",
                technique.label, scenario.subject, scenario.suites
            ))),
            result => result,
        }
    }
}
