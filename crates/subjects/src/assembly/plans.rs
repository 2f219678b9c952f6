//! Decides which requested plans are read and which are generated, and which coverage that requires.

use std::collections::{BTreeMap, BTreeSet};

use priolab_model::{Note, Plan, STATEMENT, Subject, WHOLE_PLAN, unknown_name_error};

use crate::discovery::catalog::CatalogEntry;
use crate::error::{Error, Result};
use crate::generate::{DEFAULT_SUITE_COUNT, GENERATED_PREFIX, PlanGenerator, PlanRule};
use crate::limits;
use crate::load_options::{BRANCH, LoadOptions, THCOVT, select_default_criterion};

/// The criteria that statement coverage replaces in a subject that lacks them.
const SUBSTITUTED_CRITERIA: [&str; 2] = [BRANCH, THCOVT];

/// Load options resolved against the criteria and plans that a subject has.
pub struct ResolvedOptions<'a> {
    options: &'a LoadOptions,
    catalog_entry: Option<&'static CatalogEntry>,
    /// The criteria that remain in the loaded subject.
    retained_criteria: BTreeSet<&'a str>,
    /// `retained_criteria`, and the criteria that plans are generated from.
    pub criteria_to_read: BTreeSet<&'a str>,
    /// The requested stored plans, and the plans that supply the suite sizes of generated plans.
    pub plans_to_read: BTreeSet<&'a str>,
}

impl<'a> ResolvedOptions<'a> {
    pub fn new(
        options: &'a LoadOptions,
        catalog_entry: Option<&'static CatalogEntry>,
        available_criteria: &[&'a str],
        stored_plans: &[&'a str],
    ) -> Result<Self> {
        limits::check_count(options.suite_count.unwrap_or(0), limits::MAX_ROWS, "suites")?;

        let mut retained_criteria = BTreeSet::new();
        let needs_substitute = SUBSTITUTED_CRITERIA
            .iter()
            .any(|criterion| requests_criterion(options, criterion) && !available_criteria.contains(criterion));
        for &criterion in available_criteria {
            if requests_criterion(options, criterion) || (criterion == STATEMENT && needs_substitute) {
                retained_criteria.insert(criterion);
            }
        }
        if options.default_criterion {
            retained_criteria.extend(select_default_criterion(available_criteria.iter().copied()));
        }

        let mut resolved = Self {
            options,
            catalog_entry,
            criteria_to_read: retained_criteria.clone(),
            retained_criteria,
            plans_to_read: BTreeSet::new(),
        };
        for name in options.plans.iter().filter(|&name| name != WHOLE_PLAN) {
            if stored_plans.contains(&name.as_str()) {
                resolved.plans_to_read.insert(name);
            } else {
                let rule = PlanRule::from_name(name).ok_or_else(|| create_unknown_plan_error(name, stored_plans))?;
                resolved.add_generator_inputs(rule, available_criteria, stored_plans);
            }
        }
        Ok(resolved)
    }

    /// Adds the criteria and stored plans that generating a plan by `rule` requires.
    fn add_generator_inputs(&mut self, rule: PlanRule, available_criteria: &[&'a str], stored_plans: &[&str]) {
        self.criteria_to_read.extend(rule.select_criteria(available_criteria));

        let Some(size_source) = rule.size_source() else {
            return;
        };
        let has_published_size = self.get_published_size(rule).is_some();
        if has_published_size && rule == PlanRule::BigDuCov {
            return;
        }
        if stored_plans.contains(&size_source.name()) {
            self.plans_to_read.insert(size_source.name());
        } else if !has_published_size {
            self.criteria_to_read
                .extend(size_source.select_criteria(available_criteria));
        }
    }

    fn get_published_size(&self, rule: PlanRule) -> Option<f64> {
        self.catalog_entry?.plans.get(rule.name()).copied()
    }

    /// Generates the missing plans, records that in the provenance, and drops the parts that were not requested.
    pub fn finalize_subject(&self, mut subject: Subject) -> Subject {
        let generated_plans = self.generate_plans(&subject);
        for name in generated_plans.keys() {
            subject
                .provenance
                .notes
                .push(Note::GeneratedPlan { plan: name.clone() });
        }

        let test_count = subject.tests;
        let suite_sizes = vec![test_count; self.options.suite_count.unwrap_or(1)];
        let whole_plan = Plan::from_generator(suite_sizes, move |_| (0..test_count as u32).collect());
        subject.plans.insert(WHOLE_PLAN.to_owned(), whole_plan);
        subject.plans.extend(generated_plans);
        subject.plans.retain(|name, _| self.options.plans.contains(name));

        subject
            .coverage
            .retain(|criterion, _| self.retained_criteria.contains(criterion.as_str()));
        for criterion in SUBSTITUTED_CRITERIA {
            if requests_criterion(self.options, criterion)
                && !subject.coverage.contains_key(criterion)
                && subject.coverage.contains_key(STATEMENT)
            {
                subject.provenance.notes.push(Note::SubstitutedCriterion {
                    requested: criterion.to_owned(),
                    used: STATEMENT.to_owned(),
                });
            }
        }
        if !self.options.times {
            subject.times = None;
        }
        subject
    }

    /// Generates each requested plan that `subject` lacks, unless it also lacks the required coverage.
    fn generate_plans(&self, subject: &Subject) -> BTreeMap<String, Plan> {
        let generator = PlanGenerator {
            subject,
            get_published_size: &|rule| self.get_published_size(rule),
            seed: self.options.seed.named(&subject.name).named("plans"),
        };
        let suite_count = self.options.suite_count.unwrap_or(DEFAULT_SUITE_COUNT);

        let mut plans = BTreeMap::new();
        for name in BTreeSet::from_iter(&self.options.plans) {
            if !subject.plans.contains_key(name)
                && let Some(rule) = PlanRule::from_name(name)
                && let Some(plan) = generator.generate_plan(rule, suite_count)
            {
                plans.insert(name.clone(), plan);
            }
        }
        plans
    }
}

fn requests_criterion(options: &LoadOptions, criterion: &str) -> bool {
    options.criteria.iter().any(|requested| requested == criterion)
}

fn create_unknown_plan_error(name: &str, stored_plans: &[&str]) -> Error {
    let mut valid_names: BTreeSet<String> = stored_plans.iter().map(|&plan| plan.to_owned()).collect();
    valid_names.insert(WHOLE_PLAN.to_owned());
    for rule in PlanRule::ALL {
        valid_names.insert(rule.name().to_owned());
        if name.starts_with(GENERATED_PREFIX) {
            valid_names.insert(format!("{GENERATED_PREFIX}{}", rule.name()));
        }
    }
    Error::new(unknown_name_error("plan", name, valid_names))
}
