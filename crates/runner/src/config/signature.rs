//! Hashes of the parts of a design that determine scores. They depend on no label and on no data.
//!
//! A key of the score store extends them with the data. Without the data, they match an edited experiment file with the
//! scores of an earlier run.

use std::hash::Hash;

use priolab_results::Request;
use serde_json::{Value, json};
use xxhash_rust::xxh3::Xxh3;

use super::{Case, Design, LabelledTechnique, SuiteSource};
use crate::external::OPERATIONAL_PARAMS;
use crate::plan::resolve_criteria;

/// The keys of a case that select cells or label them, or that belong to the signature of a technique.
const UNHASHED_CASE_KEYS: &[&str] = &[
    "name",
    "subjects",
    "suites",
    "time_spread",
    "budgets",
    "without",
    "held_out",
    "parameters",
    "coverage",
    "ties",
];

/// Returns a 128-bit hash in hexadecimal.
pub fn compute_hash(value: impl Hash) -> String {
    let mut hasher = Xxh3::new();
    value.hash(&mut hasher);
    format!("{:032x}", hasher.digest128())
}

/// Hashes the seed, and the keys of `case` that determine the suites, versions and times of `source`.
pub fn compute_scenario_signature(design: &Design, case: &Case, source: SuiteSource) -> String {
    let mut keys = json!(case);
    if let Value::Object(keys) = &mut keys {
        keys.retain(|key, _| !UNHASHED_CASE_KEYS.contains(&key.as_str()));
    }
    let columns = design.columns.as_ref().map(|columns| format!("{columns:?}"));
    compute_hash(json!([design.seed, keys, source.plan_name, source.time_spread, columns]).to_string())
}

/// Hashes the kind of `technique`, and its parameters with the overrides and defaults of `case`.
pub fn compute_technique_signature(technique: &LabelledTechnique, case: &Case) -> String {
    let mut params = technique.params.clone();
    if let Some(overrides) = case.parameters.get(&technique.kind.name) {
        params.extend(overrides.clone());
    }
    params.retain(|key, _| technique.recipe.plug_ins.is_empty() || !OPERATIONAL_PARAMS.contains(&key));

    let ties = technique.recipe.ties.or(case.ties).unwrap_or_default();
    // The recipe of a plug-in may be unavailable when its stored scores are analyzed.
    let criteria = if technique.recipe.plug_ins.is_empty() {
        resolve_criteria(&technique.recipe.coverage, &case.default_criteria)
    } else {
        Some(&case.default_criteria[..])
    };
    let mut description = json!([technique.kind.name, params, ties, criteria]);
    description.sort_all_objects();
    compute_hash(description.to_string())
}

/// Returns the request for each suite source of each case.
pub fn list_requests(design: &Design) -> Vec<Request> {
    let mut requests = Vec::new();
    for case in &design.cases {
        let techniques: Vec<(String, String)> = design
            .all_techniques()
            .filter(|technique| case.includes_technique(technique))
            .map(|technique| (technique.label.clone(), compute_technique_signature(technique, case)))
            .collect();
        for source in case.list_suite_sources() {
            requests.push(Request {
                suites: case.format_label(source),
                signature: compute_scenario_signature(design, case, source),
                subjects: case.subjects.iter().map(|name| name.get_ref().clone()).collect(),
                techniques: techniques.clone(),
            });
        }
    }
    requests
}
