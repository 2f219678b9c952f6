//! Builds the partition plan of a design from the plan of an earlier run, without loading any subject.
//!
//! Scenarios and techniques are matched by their signatures, so the design may relabel, reorder and omit them.

use std::collections::HashMap;

use priolab_model::Budget;
use priolab_results::{
    Batch, BatchRole, CellId, Exports, Manifest, PartitionPlan, Purpose, ReplayKey, Request, ScenarioRecord,
    ScreeningRow, TuningRecord,
};

use super::manifest::{build_metric_record, build_technique_record, serialize_design};
use super::outline::ScenarioOutline;
use super::partition::{find_rerun_variants, get_screening_purpose, list_sweep_variants};
use crate::Error;
use crate::config::{
    Case, Design, LabelledTechnique, SuiteSource, compute_scenario_signature, compute_technique_signature,
    has_redacted_command, list_requests,
};

/// A scenario of the design, and the stored scenario that has its scores.
struct MatchedScenario<'a> {
    case: &'a Case,
    record: ScenarioRecord,
    stored_index: usize,
    stored_request: &'a Request,
}

/// A design whose scenarios are matched with those of a run.
pub struct StoredSelection<'a> {
    design: &'a Design,
    run_plan: &'a PartitionPlan,
    scenarios: Vec<MatchedScenario<'a>>,
    /// The batch and the key of each stored replay, by scenario index, purpose and label.
    stored_replays: HashMap<(usize, Purpose, &'a str), (&'a Batch, &'a ReplayKey)>,
}

impl<'a> StoredSelection<'a> {
    /// Fails if `design` has a scenario that `run_plan` neither replayed nor omitted.
    pub fn new(design: &'a Design, run_plan: &'a PartitionPlan) -> Result<Self, Error> {
        let mut selection = Self {
            design,
            run_plan,
            scenarios: Vec::new(),
            stored_replays: HashMap::new(),
        };
        for batch in &run_plan.batches {
            for (label, key) in batch.techniques.iter().zip(&batch.keys) {
                let id = (batch.scenario_index, batch.purpose, label.as_str());
                selection.stored_replays.insert(id, (batch, key));
            }
        }

        for case in &design.cases {
            for pattern in &case.subjects {
                let mut subject_names = vec![pattern.get_ref()];
                if pattern.get_ref() == "*" {
                    subject_names = run_plan.manifest.subjects.iter().map(|subject| &subject.name).collect();
                }
                for subject_name in subject_names {
                    for source in case.list_suite_sources() {
                        selection.match_scenario(case, source, subject_name, pattern.get_ref())?;
                    }
                }
            }
        }
        if selection.scenarios.is_empty() {
            return Err(design
                .experiment
                .error_in_file("the run omitted all of these subjects")
                .into());
        }
        Ok(selection)
    }

    fn match_scenario(
        &mut self,
        case: &'a Case,
        source: SuiteSource,
        subject_name: &str,
        pattern: &str,
    ) -> Result<(), Error> {
        let Self { design, run_plan, .. } = *self;
        let label = case.format_label(source);
        let signature = compute_scenario_signature(design, case, source);
        let subject = run_plan
            .manifest
            .subjects
            .iter()
            .find(|subject| subject.is_named(subject_name));

        let mut candidates = Vec::new();
        let mut was_requested = false;
        for request in run_plan
            .requests
            .iter()
            .filter(|request| request.signature == signature)
        {
            was_requested |= request.subjects.iter().any(|name| name == pattern);
            let is_listed = |name: &String| name == "*" || subject.is_some_and(|subject| subject.is_named(name));
            for (stored_index, stored_scenario) in run_plan.manifest.scenarios.iter().enumerate() {
                if subject.is_some_and(|subject| subject.name == stored_scenario.subject)
                    && stored_scenario.suites == request.suites
                    && request.subjects.iter().any(is_listed)
                {
                    candidates.push(MatchedScenario {
                        case,
                        record: ScenarioRecord {
                            suites: label.clone(),
                            case: case.name.clone(),
                            budgets: case.budgets.clone(),
                            held_out: case.held_out,
                            ..stored_scenario.clone()
                        },
                        stored_index,
                        stored_request: request,
                    });
                }
            }
        }

        // Cases that differ only in their budgets or techniques have the same signature.
        let best_candidate = candidates.into_iter().min_by_key(|candidate| {
            let techniques = self.list_requested_techniques(candidate, &design.techniques);
            let is_complete = self.select_replays(candidate, Purpose::Summary, &techniques).is_ok();
            (!is_complete, candidate.stored_request.suites != label)
        });
        match best_candidate {
            Some(scenario) => self.scenarios.push(scenario),
            None if was_requested => {}
            None => {
                let reason = if subject.is_none() {
                    "the run has no such subject".to_owned()
                } else if design.seed != run_plan.manifest.seed {
                    format!("the run has seed {}, not {}", run_plan.manifest.seed, design.seed)
                } else {
                    "the run has other suites, versions or rules".to_owned()
                };
                let cell = CellId {
                    subject: subject_name,
                    suites: &label,
                    budget: case.budgets[0],
                    technique: &design.techniques[0].label,
                    metric: design.metrics[0].name,
                };
                return Err(Error::NotRun(cell.to_string(), reason));
            }
        }
        Ok(())
    }

    /// Returns the counterpart of [`build_partition_plan`](super::build_partition_plan).
    pub fn build_partition_plan(&self) -> Result<PartitionPlan, Error> {
        let design = self.design;
        let mut batches = Vec::new();
        for (index, scenario) in self.scenarios.iter().enumerate() {
            let outline = self.get_outline(scenario);
            if outline.is_screened(design) {
                batches.extend(self.build_batch(index, get_screening_purpose(design), design.sweep_variants())?);
            }
            batches.extend(self.build_full_batches(index, design.techniques.iter().collect())?);
            if let Some(bands) = &design.bands
                && outline.samples_versions_per_suite
            {
                let techniques = design.techniques.iter();
                let band_techniques = techniques.filter(|technique| bands.techniques.contains(&technique.label));
                batches.extend(self.build_batch(index, Purpose::Bands, band_techniques)?);
            }
        }

        Ok(PartitionPlan {
            manifest: self.build_manifest(&[]),
            exports: Exports {
                every_session: self.run_plan.exports.every_session,
                ..Exports::default()
            },
            history_names: (self.scenarios.iter())
                .map(|scenario| self.run_plan.history_names[scenario.stored_index].clone())
                .collect(),
            sweep_variants: list_sweep_variants(design),
            rerun_count: design.sweep.as_ref().map_or(0, |sweep| sweep.rerun_count),
            batches,
            requests: list_requests(design),
            overrides: self.run_plan.overrides.clone(),
            per_suite_scenarios: (0..self.scenarios.len())
                .filter(|&index| self.get_outline(&self.scenarios[index]).samples_versions_per_suite)
                .collect(),
        })
    }

    /// The counterpart of [`add_reruns`](super::add_reruns).
    pub fn add_reruns(&self, partition: &mut PartitionPlan, screening: &[ScreeningRow]) -> Result<(), Error> {
        let variants = find_rerun_variants(self.design, screening);
        for index in 0..self.scenarios.len() {
            partition
                .batches
                .extend(self.build_full_batches(index, variants.clone())?);
        }
        partition.manifest = self.build_manifest(&variants);
        Ok(())
    }

    fn get_outline<'s>(&self, scenario: &'s MatchedScenario) -> ScenarioOutline<'s> {
        let mut subjects = self.run_plan.manifest.subjects.iter();
        ScenarioOutline {
            case: scenario.case,
            subject_name: &scenario.record.subject,
            label: &scenario.record.suites,
            is_synthetic: subjects
                .any(|subject| subject.name == scenario.record.subject && subject.provenance.simulated),
            samples_versions_per_suite: self.run_plan.per_suite_scenarios.contains(&scenario.stored_index),
        }
    }

    /// Returns the batch for the summary, followed by that for the joint test if it applies to the scenario.
    fn build_full_batches(&self, index: usize, techniques: Vec<&'a LabelledTechnique>) -> Result<Vec<Batch>, Error> {
        let mut batches = Vec::from_iter(self.build_batch(index, Purpose::Summary, techniques.iter().copied())?);
        if self.design.joint_test.is_some()
            && self
                .get_outline(&self.scenarios[index])
                .supports_joint_test(self.design)
        {
            let untuned_techniques = techniques.into_iter().filter(|technique| technique.tuning.is_none());
            batches.extend(self.build_batch(index, Purpose::Joint, untuned_techniques)?);
        }
        Ok(batches)
    }

    /// Returns `None` if the run omitted all of `techniques` in the scenario.
    fn build_batch(
        &self,
        scenario_index: usize,
        purpose: Purpose,
        techniques: impl IntoIterator<Item = &'a LabelledTechnique>,
    ) -> Result<Option<Batch>, Error> {
        let scenario = &self.scenarios[scenario_index];
        let replays = self.select_replays(scenario, purpose, &self.list_requested_techniques(scenario, techniques))?;
        let Some(&(_, stored_batch, _)) = replays.first() else {
            return Ok(None);
        };

        let metric_indices = (self.design.metrics.iter()).filter_map(|metric| self.find_metric_index(metric.name));
        Ok(Some(Batch {
            // The stored key of a tuned technique is already that of its chosen parameters.
            role: BatchRole::Reported,
            scenario_index,
            techniques: replays.iter().map(|(label, _, _)| label.to_string()).collect(),
            keys: replays.iter().map(|&(_, _, key)| key.clone()).collect(),
            metric_columns: metric_indices
                .map(|index| stored_batch.metric_columns[index].clone())
                .collect(),
            ..stored_batch.clone()
        }))
    }

    fn list_requested_techniques(
        &self,
        scenario: &MatchedScenario,
        techniques: impl IntoIterator<Item = &'a LabelledTechnique>,
    ) -> Vec<&'a LabelledTechnique> {
        (techniques.into_iter())
            .filter(|technique| scenario.case.includes_technique(technique))
            .collect()
    }

    /// Returns the label, the stored batch and the key of each of `techniques` that the run did not omit.
    fn select_replays(
        &self,
        scenario: &MatchedScenario<'a>,
        purpose: Purpose,
        techniques: &[&'a LabelledTechnique],
    ) -> Result<Vec<(&'a str, &'a Batch, &'a ReplayKey)>, Error> {
        let stored_budgets = &self.run_plan.manifest.scenarios[scenario.stored_index].budgets;
        let missing_budget = scenario
            .case
            .budgets
            .iter()
            .find(|budget| !stored_budgets.contains(budget));
        let missing_metric = (self.design.metrics.iter()).find(|metric| self.find_metric_index(metric.name).is_none());
        let has_same_sample = self.has_same_sample(purpose);

        let mut replays = Vec::new();
        for &technique in techniques {
            let create_error = |budget: Option<&Budget>, metric: Option<&str>, reason: &str| {
                let cell = CellId {
                    subject: &scenario.record.subject,
                    suites: &scenario.record.suites,
                    budget: *budget.unwrap_or(&scenario.case.budgets[0]),
                    technique: &technique.label,
                    metric: metric.unwrap_or(self.design.metrics[0].name),
                };
                Error::NotRun(cell.to_string(), reason.to_owned())
            };
            if missing_budget.is_some() {
                return Err(create_error(missing_budget, None, "the run has no such budget"));
            }
            if let Some(metric) = missing_metric {
                return Err(create_error(None, Some(metric.name), "the run has no such metric"));
            }
            let Some(stored_label) = find_stored_label(scenario, technique) else {
                return Err(create_error(
                    None,
                    None,
                    "the run has no technique with these parameters",
                ));
            };

            match self.stored_replays.get(&(scenario.stored_index, purpose, stored_label)) {
                Some(&(batch, key)) if has_same_sample => replays.push((technique.label.as_str(), batch, key)),
                None if self.was_omitted(scenario, stored_label) => {}
                _ => {
                    let reason = match get_table_name(purpose) {
                        Some(table) => format!("the run lacks the replays that this `[{table}]` requires"),
                        None => "the run only screened it".to_owned(),
                    };
                    return Err(create_error(None, None, &reason));
                }
            }
        }
        Ok(replays)
    }

    /// Whether the run would have replayed a technique in `scenario`, if the subject had the data that it requires.
    fn was_omitted(&self, scenario: &MatchedScenario, stored_label: &str) -> bool {
        let is_reported = (self.run_plan.manifest.techniques.iter()).any(|technique| technique.label == stored_label);
        let mut batches = self
            .run_plan
            .batches
            .iter()
            .filter(|batch| {
                let is_screening = matches!(batch.purpose, Purpose::Screening | Purpose::JointScreening);
                let is_relevant = if is_reported {
                    batch.purpose == Purpose::Summary
                } else {
                    is_screening
                };
                is_relevant && batch.scenario_index == scenario.stored_index
            })
            .peekable();
        batches.peek().is_some() && batches.all(|batch| batch.techniques.iter().all(|label| label != stored_label))
    }

    /// Whether the design and the run request the same number of suites and draws for `purpose`.
    fn has_same_sample(&self, purpose: Purpose) -> bool {
        get_table_name(purpose).is_none_or(|table| {
            let requested_design = serialize_design(self.design, &[]);
            let stored_design = &self.run_plan.manifest.experiment;
            ["suite_count", "draws"]
                .iter()
                .all(|key| requested_design[table][key] == stored_design[table][key])
        })
    }

    fn find_metric_index(&self, name: &str) -> Option<usize> {
        self.run_plan
            .manifest
            .metrics
            .iter()
            .position(|metric| metric.name == name)
    }

    /// Builds the manifest of the design, with the data, plug-in and priolab build records of the stored run.
    fn build_manifest(&self, rerun_variants: &[&LabelledTechnique]) -> Manifest {
        let design = self.design;
        let stored_manifest = &self.run_plan.manifest;
        let techniques: Vec<_> = design.techniques.iter().chain(rerun_variants.iter().copied()).collect();

        let mut experiment = serialize_design(design, &techniques);
        for (index, technique) in techniques.iter().enumerate() {
            let stored_label = self
                .scenarios
                .iter()
                .find_map(|scenario| find_stored_label(scenario, technique));
            let stored_index = (stored_manifest.techniques.iter())
                .position(|stored_technique| Some(stored_technique.label.as_str()) == stored_label);
            if let Some(plug_in) =
                stored_index.and_then(|index| stored_manifest.experiment["techniques"][index].get("plug_in"))
            {
                experiment["techniques"][index]["plug_in"] = plug_in.clone();
            }
        }

        let mut subjects = stored_manifest.subjects.clone();
        subjects.retain(|subject| {
            self.scenarios.iter().any(|scenario| {
                scenario.record.subject == subject.name || scenario.case.history.train_on.contains(&subject.name)
            })
        });
        Manifest {
            title: design.title.clone(),
            experiment,
            subjects,
            scenarios: self
                .scenarios
                .iter()
                .map(|scenario| relabel_record(scenario, &techniques))
                .collect(),
            techniques: techniques.iter().copied().map(build_technique_record).collect(),
            metrics: design.metrics.iter().copied().map(build_metric_record).collect(),
            tuning: self.select_tuning_records(),
            ..stored_manifest.clone()
        }
    }

    /// Returns the tuning records of the stored run, with the design's labels.
    fn select_tuning_records(&self) -> Vec<TuningRecord> {
        let mut records = Vec::new();
        for scenario in &self.scenarios {
            for technique in &self.design.techniques {
                let stored_label = find_stored_label(scenario, technique);
                let mut stored_records = self.run_plan.manifest.tuning.iter();
                if let Some(stored_record) = stored_records.find(|stored_record| {
                    Some(stored_record.technique.as_str()) == stored_label
                        && stored_record.subject == scenario.record.subject
                }) {
                    let record = TuningRecord {
                        technique: technique.label.clone(),
                        ..stored_record.clone()
                    };
                    if !records.contains(&record) {
                        records.push(record);
                    }
                }
            }
        }
        records
    }
}

/// Returns the label that `technique` had in the run. Of equal techniques, that with the same label is preferred.
fn find_stored_label<'a>(scenario: &MatchedScenario<'a>, technique: &LabelledTechnique) -> Option<&'a str> {
    let signature = compute_technique_signature(technique, scenario.case);
    // A published experiment file lacks the arguments from which the signature was computed.
    let is_redacted = has_redacted_command(technique);
    (scenario.stored_request.techniques.iter())
        .filter(|(label, stored_signature)| {
            *stored_signature == signature || (is_redacted && *label == technique.label)
        })
        .map(|(label, _)| label.as_str())
        .min_by_key(|&label| label != technique.label)
}

/// The table of the experiment file that configures the replays for `purpose`.
fn get_table_name(purpose: Purpose) -> Option<&'static str> {
    match purpose {
        Purpose::Summary => None,
        Purpose::Screening | Purpose::JointScreening => Some("sweep"),
        Purpose::Bands => Some("bands"),
        Purpose::Joint => Some("joint"),
    }
}

/// Returns the record of `scenario` with the labels of `techniques` in place of the stored ones.
fn relabel_record(scenario: &MatchedScenario, techniques: &[&LabelledTechnique]) -> ScenarioRecord {
    let stored_labels = &scenario.record.sampling.deterministic_techniques;
    let mut record = scenario.record.clone();
    record.sampling.deterministic_techniques = techniques
        .iter()
        .filter(|technique| {
            find_stored_label(scenario, technique).is_some_and(|label| {
                stored_labels
                    .iter()
                    .any(|deterministic_label| deterministic_label == label)
            })
        })
        .map(|technique| technique.label.clone())
        .collect();
    record
}
