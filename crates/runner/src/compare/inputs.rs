//! Compares the inputs that two manifests record.

use std::fmt;

use priolab_results::{Manifest, collect_distinct};
use serde::Serialize;
use serde_json::{Map, Value, json};

/// An input with different values in two runs.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
pub struct InputDifference {
    /// The key path of the input, such as `techniques.KP.parameters.alpha`.
    pub name: String,
    /// The value in the first run, or `absent`. A whole technique or subject has the value `present`.
    pub first: String,
    /// The value in the second run.
    pub second: String,
}

impl fmt::Display for InputDifference {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        write!(formatter, "{}: {} -> {}", self.name, self.first, self.second)
    }
}

pub fn compare_inputs(first: &Manifest, second: &Manifest) -> Vec<InputDifference> {
    let mut differences = Vec::new();
    collect_differences(&[], &describe_inputs(first), &describe_inputs(second), &mut differences);
    differences
}

/// Lists are keyed by name, so that an inserted technique or subject does not shift the others.
fn describe_inputs(manifest: &Manifest) -> Value {
    let mut hashes_by_subject = Map::new();
    for subject in &manifest.subjects {
        let inputs = subject.provenance.inputs.iter();
        let hashes: Value = inputs.map(|input| (&input.path, input.sha256.as_str())).collect();
        hashes_by_subject.insert(subject.name.clone(), hashes);
    }

    let experiment = &manifest.experiment;
    let techniques: Value = (experiment["techniques"].as_array().into_iter().flatten())
        .map(|technique| (technique["label"].as_str().unwrap_or_default(), technique.clone()))
        .collect();
    let cases: Value = (experiment["cases"].as_array().into_iter().flatten().enumerate())
        .map(|(index, case)| ((index + 1).to_string(), case.clone()))
        .collect();
    let metrics: Vec<&String> = manifest.metrics.iter().map(|metric| &metric.name).collect();
    json!({
        "priolab": { "version": manifest.tool_version, "commit": manifest.commit, "build": manifest.build },
        "seed": manifest.seed,
        "data": hashes_by_subject,
        "cases": cases,
        "techniques": techniques,
        "metrics": metrics,
        "bands": experiment["bands"],
        "joint": experiment["joint"],
        "sweep": experiment["sweep"],
    })
}

fn collect_differences(path: &[&str], first: &Value, second: &Value, differences: &mut Vec<InputDifference>) {
    if let (Value::Object(first_fields), Value::Object(second_fields)) = (first, second) {
        for key in collect_distinct(first_fields.keys().chain(second_fields.keys())) {
            collect_differences(&[path, &[key]].concat(), &first[key], &second[key], differences);
        }
    } else if !are_equal(first, second) {
        differences.push(InputDifference {
            name: path.join("."),
            first: format_value(first),
            second: format_value(second),
        });
    }
}

/// An experiment file can write the same number as `1` or `1.0`.
fn are_equal(first: &Value, second: &Value) -> bool {
    first == second || (first.is_f64() != second.is_f64() && first.as_f64() == second.as_f64())
}

fn format_value(value: &Value) -> String {
    match value {
        Value::Null => "absent".to_owned(),
        Value::Object(_) => "present".to_owned(),
        Value::String(text) => text.clone(),
        _ => value.to_string(),
    }
}
