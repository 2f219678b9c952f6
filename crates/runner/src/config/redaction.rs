//! Removes private data from an experiment file and from a manifest: local paths, and the arguments of
//! `command` techniques, which can hold secrets.

use std::path::Path;

use priolab_results::Manifest;
use toml::{Table, Value};

use super::LabelledTechnique;
use super::record::{BASE_DIRECTORY_KEY, set_top_level_key};
use crate::external::{COMMAND_KIND, COMMAND_PARAM, WORKING_DIRECTORY_PARAM};

/// Replaces the arguments of a command.
const PLACEHOLDER: &str = "ARGUMENTS";

/// Returns the published form of the text of an `experiment.toml`, or the reason why it is not valid.
pub fn redact_experiment(text: &str, keeps_arguments: bool) -> Result<String, String> {
    let mut text = text.to_owned();
    set_top_level_key(&mut text, BASE_DIRECTORY_KEY, None);
    set_top_level_key(&mut text, "data", None);

    // `Value` cannot hold a seed above `i64::MAX`.
    let mut unseeded_text = text.clone();
    let seed = set_top_level_key(&mut unseeded_text, "seed", None);
    let original_table: Table = unseeded_text
        .parse()
        .map_err(|error: toml::de::Error| error.message().to_owned())?;
    let mut redacted_table = original_table.clone();
    for key in ["techniques", "sweep", "cases", "parameters"] {
        if let Some(value) = redacted_table.get_mut(key) {
            redact_nested_tables(value, keeps_arguments);
        }
    }
    if redacted_table == original_table {
        return Ok(text);
    }

    // Serializing also drops the comments, which may hold an earlier command. Only the generated header is kept.
    let header = text.lines().next().unwrap_or_default();
    let mut body = redacted_table.to_string();
    set_top_level_key(&mut body, "seed", seed);
    Ok(format!("{header}\n{body}"))
}

/// Redacts the techniques and the cases that `manifest` records.
pub fn redact_manifest(manifest: &mut Manifest, keeps_arguments: bool) {
    redact_nested_objects(&mut manifest.experiment, keeps_arguments);
}

/// Whether `technique` is from a published experiment file that lacks its arguments.
pub fn has_redacted_command(technique: &LabelledTechnique) -> bool {
    let arguments = technique.params.get(COMMAND_PARAM).and_then(Value::as_array);
    technique.kind.name == COMMAND_KIND.name
        && arguments.and_then(|arguments| arguments.last()?.as_str()) == Some(PLACEHOLDER)
}

/// The parameters of a command can be in a technique, a sweep or a case.
fn redact_nested_tables(value: &mut Value, keeps_arguments: bool) {
    match value {
        Value::Array(items) => {
            for item in items {
                redact_nested_tables(item, keeps_arguments);
            }
        }
        Value::Table(table) => {
            for (key, value) in table.iter_mut() {
                match redact_parameter(key, &serde_json::json!(value), keeps_arguments) {
                    Some(replacement) => *value = replacement,
                    None => redact_nested_tables(value, keeps_arguments),
                }
            }
        }
        _ => {}
    }
}

/// Like [`redact_nested_tables`], for JSON.
fn redact_nested_objects(value: &mut serde_json::Value, keeps_arguments: bool) {
    match value {
        serde_json::Value::Array(items) => {
            for item in items {
                redact_nested_objects(item, keeps_arguments);
            }
        }
        serde_json::Value::Object(fields) => {
            for (key, value) in fields {
                match redact_parameter(key, value, keeps_arguments) {
                    Some(replacement) => *value = serde_json::json!(replacement),
                    None => redact_nested_objects(value, keeps_arguments),
                }
            }
        }
        _ => {}
    }
}

/// Returns the redacted value of the parameter `key`, or `None` if `value` needs no redaction.
fn redact_parameter(key: &str, mut value: &serde_json::Value, keeps_arguments: bool) -> Option<Value> {
    while let Some(first_item) = value.get(0) {
        value = first_item;
    }
    let path = Path::new(value.as_str()?);
    match key {
        COMMAND_PARAM if !keeps_arguments => {
            let program = path.file_name().unwrap_or_default().to_string_lossy();
            Some(vec![&*program, PLACEHOLDER].into())
        }
        WORKING_DIRECTORY_PARAM if path.is_absolute() => Some(".".into()),
        _ => None,
    }
}
