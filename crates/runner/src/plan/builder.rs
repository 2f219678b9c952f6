//! Builds an [`ExecutionPlan`] by checking each part of a design against the loaded subjects.
//!
//! A part that requires missing data is an error or, with `skip_missing`, an omission that the report lists.

use std::collections::BTreeMap;
use std::collections::btree_map::Entry;
use std::sync::Arc;

use priolab_model::{Subject, unknown_name_error};
use priolab_subjects::{CRITERIA, Library, get_download_hint, is_cataloged};
use toml::Spanned;

use super::loading::{CaseSubject, LoadedSubjects};
use super::training::convert_to_history;
use super::tuning::check_tuning;
use super::unused_keys::reject_unused_keys;
use super::{Data, ExecutionPlan, Scenario};
use crate::Error;
use crate::config::{Case, Design, DesignError};

/// Limits disk usage: scores are stored at 8 bytes each.
const MAX_SCORES_PER_SCENARIO: usize = 1 << 30;

/// Loads the subjects of `design`, and checks that each has the data that the design requires.
pub fn build_execution_plan<'a>(design: &'a Design, data: &Data) -> Result<ExecutionPlan<'a>, Error> {
    let library = data.open_library_with_format(
        data.format.or(design.format),
        design.data_directory.as_deref(),
        design.columns.as_ref(),
    )?;
    let mut builder = PlanBuilder {
        design,
        training_histories: BTreeMap::new(),
        plan: ExecutionPlan {
            design,

            scenarios: Vec::new(),
            omissions: Vec::new(),
        },
    };

    let case_subjects = builder.select_subjects(&library);
    let subjects = LoadedSubjects::load(design, &library, &case_subjects)?;
    builder.check_recorded_criteria(&subjects)?;

    for case_subject in &case_subjects {
        builder.add_scenarios(case_subject, &subjects)?;
    }
    if builder.plan.scenarios.is_empty() {
        return Err(builder.create_empty_plan_error(&library, &subjects).into());
    }

    reject_unused_keys(design, &builder.plan.scenarios)?;
    let tuning_omissions = check_tuning(&builder.plan)?;
    builder.plan.omissions.extend(tuning_omissions);
    builder.check_sweep()?;
    builder.check_joint_test()?;
    builder.check_bands()?;
    Ok(builder.plan)
}

struct PlanBuilder<'a> {
    design: &'a Design,
    plan: ExecutionPlan<'a>,
    /// Each loaded training subject as a history, which all scenarios share.
    training_histories: BTreeMap<*const Subject, Arc<Subject>>,
}

impl<'a> PlanBuilder<'a> {
    /// Lists the subjects of each case, except optional ones that `library` does not contain.
    ///
    /// The subjects of the replicated papers are always optional, because not all of them can be downloaded.
    fn select_subjects(&mut self, library: &Library) -> Vec<CaseSubject<'a>> {
        let design = self.design;
        let are_all_optional = design.skip_missing && design.overrides.subjects.is_empty();

        let mut case_subjects = Vec::new();
        for case in &design.cases {
            for name in expand_wildcard(case, library) {
                let is_optional = are_all_optional || is_cataloged(name.get_ref());
                if is_optional && !library.contains(name.get_ref()) {
                    let hint = get_download_hint(name.get_ref())
                        .unwrap_or_else(|| "pass its directory with `--data`".to_owned());
                    self.add_omission(format!("{name} is omitted: it is not in the data directory; {hint}"));
                } else {
                    case_subjects.push(CaseSubject { case, name });
                }
            }
        }
        case_subjects
    }

    fn check_recorded_criteria(&self, subjects: &LoadedSubjects) -> Result<(), DesignError> {
        for criterion in &self.design.record_criteria {
            let is_known = CRITERIA.contains(&criterion.as_str())
                || subjects.iter().any(|subject| subject.coverage.contains_key(criterion));
            if !is_known {
                let message = unknown_name_error("criterion", criterion, CRITERIA);
                return Err(self
                    .design
                    .experiment
                    .error_at_key(&["record_criteria", criterion], message));
            }
        }
        Ok(())
    }

    /// Adds one scenario for each suite source of the case, if at least one technique can run on it.
    fn add_scenarios(&mut self, case_subject: &CaseSubject<'a>, subjects: &LoadedSubjects) -> Result<(), DesignError> {
        let design = self.design;
        let CaseSubject { case, ref name } = *case_subject;
        let subject = subjects.get(case, name.get_ref());
        let training_subjects = self.collect_training_subjects(case, &subject.name, subjects)?;

        for source in case.list_suite_sources() {
            let mut scenario = match Scenario::new(design, case, Arc::clone(subject), source) {
                Ok(scenario) => scenario,
                Err(reason) if design.skip_missing => {
                    self.add_omission(format!("{} is omitted: {reason}", subject.name));
                    continue;
                }
                Err(reason) => return Err(design.experiment.error_at_span(name.span(), reason)),
            };

            scenario.training_subjects.clone_from(&training_subjects);
            if scenario.is_history() && design.requires_times(case) && !scenario.has_times() {
                self.add_omission(format!(
                    "{} has no durations, so its budgets count tests, and metrics that require times are omitted",
                    subject.name
                ));
            }

            self.check_unique_label(&scenario)?;
            self.check_score_count(&scenario)?;
            self.check_techniques(&scenario)?;
            if !scenario.select_runnable(&design.techniques).is_empty() {
                self.plan.scenarios.push(scenario);
            }
        }
        Ok(())
    }

    /// Returns the subjects of `train_on` as histories. The scored subject is never one of them.
    fn collect_training_subjects(
        &mut self,
        case: &Case,
        scored_name: &str,
        subjects: &LoadedSubjects,
    ) -> Result<Vec<Arc<Subject>>, DesignError> {
        let mut histories = Vec::new();
        for name in case.history.train_on.iter().filter(|name| *name != scored_name) {
            let subject = subjects.get(case, name);
            let history = match self.training_histories.entry(Arc::as_ptr(subject)) {
                Entry::Occupied(entry) => entry.into_mut(),
                Entry::Vacant(entry) if subject.builds.is_some() => entry.insert(Arc::clone(subject)),
                Entry::Vacant(entry) => {
                    let history = convert_to_history(subject).map_err(|reason| {
                        self.design
                            .experiment
                            .error_at_key(&["history", "train_on", name], reason)
                    })?;
                    entry.insert(Arc::new(history))
                }
            };
            histories.push(Arc::clone(history));
        }
        Ok(histories)
    }

    fn check_unique_label(&self, scenario: &Scenario) -> Result<(), DesignError> {
        let subject_name = &scenario.subject.name;
        let label = &scenario.label;
        let mut existing_scenarios = self.plan.scenarios.iter();
        if existing_scenarios.any(|existing_scenario| {
            existing_scenario.subject.name == *subject_name && existing_scenario.label == *label
        }) {
            let message = format!("two cases run {subject_name} with the label `{label}`; give each a `name`");
            return Err(self.design.experiment.error_in_file(message));
        }
        Ok(())
    }

    fn check_score_count(&self, scenario: &Scenario) -> Result<(), DesignError> {
        let cell_count = scenario.case.budgets.len() * self.design.techniques.len() * self.design.metrics.len();
        let score_count = cell_count
            .saturating_mul(scenario.suite_ids.len() * scenario.session_count())
            .saturating_mul(scenario.draw_count());
        if score_count > MAX_SCORES_PER_SCENARIO {
            return Err(self.design.experiment.error_in_file(format!(
                "{} would have {score_count} scores, and the limit is {MAX_SCORES_PER_SCENARIO}; split the experiment",
                scenario.subject.name
            )));
        }
        Ok(())
    }

    fn check_techniques(&mut self, scenario: &Scenario) -> Result<(), DesignError> {
        let design = self.design;
        for (index, technique) in design.techniques.iter().chain(design.sweep_variants()).enumerate() {
            if scenario.case.excluded_labels.contains(&technique.label) {
                continue;
            }
            let Err(reason) = scenario.check_technique(technique) else {
                continue;
            };
            if !design.skip_missing {
                return Err(design.experiment.error_at_span(technique.span.clone(), reason));
            }
            // A sweep can have thousands of variants, which are not listed individually.
            let is_sweep_variant = index >= design.techniques.len();
            if !is_sweep_variant {
                self.add_omission(format!("`{}` is omitted: {reason}", technique.label));
            }
        }
        Ok(())
    }

    fn create_empty_plan_error(&self, library: &Library, subjects: &LoadedSubjects) -> DesignError {
        let mut message = format!("nothing can run:\n  {}", self.plan.omissions.join("\n  "));
        if subjects.iter().next().is_none() {
            let available_names = library.names().join(",");
            message += &format!("\nto run on the subjects in the data directory, add --subjects {available_names}");
        } else if subjects.iter().all(|subject| subject.provenance.simulated) {
            message += "\nthese are synthetic subjects; pass a data directory with `--data`";
        }
        self.design.experiment.error_in_file(message)
    }

    fn check_sweep(&mut self) -> Result<(), DesignError> {
        if self.design.sweep.is_some()
            && !self
                .plan
                .scenarios
                .iter()
                .any(|scenario| self.can_rank_variants(scenario))
        {
            let reason = "it requires published values of real subjects, and the cases that it screens have none";
            self.omit_or_reject("sweep", "the sweep", reason)?;
        }
        Ok(())
    }

    /// Whether a variant that is screened on `scenario` has a published mean to be compared with.
    fn can_rank_variants(&self, scenario: &Scenario) -> bool {
        let report_spec = &self.design.analysis_spec.report;
        self.plan.select_screened_variants(scenario).iter().any(|variant| {
            scenario.case.budgets.iter().any(|&budget| {
                report_spec
                    .find_published_mean(&scenario.subject.name, &scenario.label, budget, &variant.label)
                    .is_some()
            })
        })
    }

    /// The joint test estimates a covariance matrix over a subject's cells, which requires more draws than cells.
    fn check_joint_test(&mut self) -> Result<(), DesignError> {
        let design = self.design;
        let mut cell_counts = BTreeMap::<&str, usize>::new();
        for scenario in &self.plan.scenarios {
            if self.plan.supports_joint_test(scenario) {
                *cell_counts.entry(&scenario.subject.name).or_default() += scenario.case.budgets.len();
            }
        }
        let max_cell_count = cell_counts.into_values().max().unwrap_or(0);

        let draw_counts = [
            ("joint", design.joint_test.as_ref().map(|test| test.draw_count)),
            ("sweep", design.sweep.as_ref().and_then(|sweep| sweep.draw_count)),
        ];
        for (table, draw_count) in draw_counts {
            if let Some(draw_count) = draw_count
                && draw_count <= max_cell_count
            {
                let message = format!(
                    "`draws` must be above {max_cell_count}, the number of a subject's cells, found {draw_count}"
                );
                return Err(design.experiment.error_at_key(&[table, "draws"], message));
            }
        }

        if design.joint_test.is_some() && max_cell_count == 0 {
            let reason = "it requires published means of a real subject, in a case with `pick = \"per-suite\"`";
            self.omit_or_reject("joint", "the joint test", reason)?;
        }
        Ok(())
    }

    fn check_bands(&mut self) -> Result<(), DesignError> {
        if self.design.bands.is_some() && !self.plan.scenarios.iter().any(Scenario::samples_versions_per_suite) {
            let reason = "it requires a case whose versions have `pick = \"per-suite\"`";
            self.omit_or_reject("bands", "`[bands]`", reason)?;
        }
        Ok(())
    }

    /// Records that the table `key` cannot run if `skip_missing` is set, and fails otherwise.
    fn omit_or_reject(&mut self, key: &str, description: &str, reason: &str) -> Result<(), DesignError> {
        if !self.design.skip_missing {
            return Err(self
                .design
                .experiment
                .error_at_key(&[key], format!("{description} cannot run: {reason}")));
        }
        self.add_omission(format!("{description} is omitted: {reason}"));
        Ok(())
    }

    fn add_omission(&mut self, message: String) {
        if !self.plan.omissions.contains(&message) {
            self.plan.omissions.push(message);
        }
    }
}

/// Returns the subject names of `case`, with `*` replaced by all subjects of `library`.
fn expand_wildcard(case: &Case, library: &Library) -> Vec<Spanned<String>> {
    let mut names = Vec::new();
    for pattern in &case.subjects {
        if pattern.get_ref() == "*" {
            names.extend(
                library
                    .names()
                    .into_iter()
                    .map(|name| Spanned::new(pattern.span(), name)),
            );
        } else {
            names.push(pattern.clone());
        }
    }
    names
}
