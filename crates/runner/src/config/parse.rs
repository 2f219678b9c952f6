//! Deserializes an experiment file.
//!
//! Three structs share the top level of the file. `#[serde(flatten)]` would discard spans and does not support
//! `deny_unknown_fields`, so the top-level table is split by key, and each struct is deserialized from its own keys.

use std::ops::Range;

use priolab_analysis::spec::ReportSpec;
use priolab_model::unknown_name_error;
use serde::de::DeserializeOwned;
use toml::Spanned;
use toml::de::{DeTable, DeValue, Deserializer};

use super::schema::GlobalConfig;
use super::span::find_span;
use super::{Case, DesignError, Experiment};

/// The keys without a default, each with the hint that is shown if it is missing.
const REQUIRED_KEYS: &[(&str, &str)] = &[
    (
        "subjects",
        "add a line such as `subjects = [\"tcas\"]` above the first table",
    ),
    (
        "metrics",
        "add a line such as `metrics = [\"napfd\"]` above the first table",
    ),
    (
        "techniques",
        "add a `[[techniques]]` table with a line such as `kind = \"vc\"`",
    ),
];

/// The keys whose value is an array of tables, for which `[key]` is a common misspelling of `[[key]]`.
const TABLE_ARRAY_KEYS: &[&str] = &[
    "cases",
    "techniques",
    "readings",
    "findings",
    "claims",
    "tables",
    "figures",
    "departures",
];

/// A deserialized experiment file that has not been validated.
pub struct ExperimentFile {
    pub global: GlobalConfig,
    /// Never empty: without `[[cases]]`, the top level is the only case.
    pub cases: Vec<Case>,
    pub report_spec: ReportSpec,
}

pub fn parse_experiment(experiment: &Experiment) -> Result<ExperimentFile, DesignError> {
    let document = DeTable::parse(&experiment.text)
        .map_err(|error| experiment.error_at_span(error.span().unwrap_or_default(), error.message()))?;
    let parser = Parser { experiment, document };

    let report_keys = list_report_keys();
    let report_keys: Vec<&str> = report_keys.iter().map(String::as_str).collect();
    let top_level_keys = [GlobalConfig::KEYS, Case::KEYS, &report_keys, &["cases"]].concat();
    parser.check_keys(parser.document.get_ref(), &top_level_keys)?;
    parser.check_table_arrays()?;

    Ok(ExperimentFile {
        cases: parser.parse_cases()?,
        global: parser.deserialize_keys(parser.document.clone(), GlobalConfig::KEYS)?,
        report_spec: parser.deserialize_keys(parser.document.clone(), &report_keys)?,
    })
}

/// [`ReportSpec`] belongs to another crate, so its keys are read from its serialized default value.
fn list_report_keys() -> Vec<String> {
    // These keys are serialized only if they have a value.
    let report_spec = ReportSpec {
        findings: vec![Default::default()],
        subject_names: [Default::default()].into(),
        digits: Some(0),
        ..ReportSpec::default()
    };
    match serde_json::to_value(report_spec) {
        Ok(serde_json::Value::Object(fields)) => fields.into_iter().map(|(key, _)| key).collect(),
        _ => unreachable!("a struct serializes to a JSON object"),
    }
}

struct Parser<'a> {
    experiment: &'a Experiment,
    document: Spanned<DeTable<'a>>,
}

impl Parser<'_> {
    fn check_keys(&self, table: &DeTable, valid_keys: &[&str]) -> Result<(), DesignError> {
        for key in table.keys() {
            if !valid_keys.contains(&key.get_ref().as_ref()) {
                let message = unknown_name_error("key", key.get_ref(), valid_keys);
                return Err(self.experiment.error_at_span(key.span(), message));
            }
        }
        Ok(())
    }

    fn check_table_arrays(&self) -> Result<(), DesignError> {
        for &key in TABLE_ARRAY_KEYS {
            if let Some(value) = self.document.get_ref().get(key)
                && value.get_ref().is_table()
            {
                return Err(self.create_table_array_error(key, value.span()));
            }
        }
        Ok(())
    }

    fn create_table_array_error(&self, key: &str, span: Range<usize>) -> DesignError {
        let message = format!("`{key}` must be an array of tables; use double brackets, as in `[[{key}]]`");
        self.experiment.error_at_span(span, message)
    }

    fn parse_cases(&self) -> Result<Vec<Case>, DesignError> {
        let mut cases = Vec::new();
        if let Some(value) = self.document.get_ref().get("cases") {
            let DeValue::Array(items) = value.get_ref() else {
                return Err(self.create_table_array_error("cases", value.span()));
            };
            for item in items {
                let DeValue::Table(table) = item.get_ref() else {
                    return Err(self.create_table_array_error("cases", value.span()));
                };
                cases.push(self.parse_case(table, item.span())?);
            }
        }

        if cases.is_empty() {
            cases.push(self.deserialize_keys(self.document.clone(), Case::KEYS)?);
        }
        Ok(cases)
    }

    /// Deserializes a `[[cases]]` table, which inherits the keys that it does not set from the top level.
    fn parse_case(&self, table: &DeTable, span: Range<usize>) -> Result<Case, DesignError> {
        self.check_keys(table, Case::KEYS)?;

        let mut merged_table = self.document.get_ref().clone();
        merged_table.extend(table.clone());
        let mut case: Case = self.deserialize_keys(Spanned::new(span, merged_table), Case::KEYS)?;
        case.local_keys = table.keys().map(|key| key.get_ref().to_string()).collect();
        Ok(case)
    }

    /// Deserializes the entries of `table` whose key is in `keys`, and ignores the others.
    fn deserialize_keys<T: DeserializeOwned>(&self, table: Spanned<DeTable>, keys: &[&str]) -> Result<T, DesignError> {
        for &(key, hint) in REQUIRED_KEYS {
            if keys.contains(&key) && !table.get_ref().contains_key(key) {
                let message = format!("the key `{key}` is missing; {hint}");
                return Err(self.experiment.error_at_span(table.span(), message));
            }
        }

        let span = table.span();
        let entries = table.into_inner().into_iter();
        let selected_entries: DeTable = entries
            .filter(|(key, _)| keys.contains(&key.get_ref().as_ref()))
            .collect();
        T::deserialize(Deserializer::from(Spanned::new(span, selected_entries))).map_err(|error| {
            let span = self.narrow_span(&error).or(error.span()).unwrap_or_default();
            self.experiment.error_at_span(span, error.message())
        })
    }

    /// Finds the key or value that `error` quotes, if its span is a whole item of a top-level array.
    ///
    /// serde buffers internally tagged enums (claims, tables and figures), which loses the spans of their keys.
    fn narrow_span(&self, error: &toml::de::Error) -> Option<Range<usize>> {
        let span = error.span()?;
        let quoted_name = error.message().split('`').nth(1)?;
        let arrays = self
            .document
            .get_ref()
            .values()
            .filter_map(|value| value.get_ref().as_array());
        let item = arrays.flatten().find(|item| item.span() == span)?;
        find_span(item, &[quoted_name])
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    const VALID_TEXT: &str = "subjects = ['a']\nmetrics = ['apfd']\ntechniques = [{ kind = 'total' }]\n";

    /// Asserts that parsing `text` fails with `expected_message` in its message, and highlights `expected_text`.
    #[track_caller]
    fn assert_parse_error(text: &str, expected_text: &str, expected_message: &str) {
        let Err(error) = parse_experiment(&Experiment::from_text("test", text)) else {
            panic!("expected an error for {text}");
        };
        assert!(error.message.contains(expected_message), "{error}");
        assert_eq!(&text[error.span.unwrap_or_default()], expected_text);
    }

    /// The field names of `T`, from the message with which serde rejects an unknown field.
    fn list_serde_fields<T: DeserializeOwned>() -> Vec<String> {
        let error = toml::from_str::<T>("unknown = 1").err().unwrap();
        error
            .message()
            .split('`')
            .skip(3)
            .step_by(2)
            .map(String::from)
            .collect()
    }

    #[test]
    fn key_lists_match_struct_fields() {
        assert_eq!(list_serde_fields::<GlobalConfig>(), GlobalConfig::KEYS);
        assert_eq!(list_serde_fields::<Case>(), Case::KEYS);
    }

    #[test]
    fn unknown_key_error_names_nearest_or_valid_keys() {
        for (suffix, expected_text, expected_message) in [
            ("bugdets = [5]", "bugdets", "did you mean `budgets`"),
            ("abuot = ''", "abuot", "did you mean `about`"),
            ("[[cases]]\nsuits = []", "suits", "did you mean `suites`"),
            ("[joint]\ndrws = 2", "drws", "`draws` or `suite_count`"),
        ] {
            assert_parse_error(&format!("{VALID_TEXT}{suffix}"), expected_text, expected_message);
        }
    }

    #[test]
    fn invalid_value_error_highlights_value() {
        for (suffix, expected_text, expected_message) in [
            ("suite_count = 0", "0", "expected a positive integer, found 0"),
            ("[[cases]]\nbudgets = 50", "50", "square brackets"),
            ("[claims]", "[claims]", "`[[claims]]`"),
            (
                "[[tables]]\nname = 'a'\ntitle = 'A'\nkind = 'maens'",
                "'maens'",
                "`means`",
            ),
        ] {
            assert_parse_error(&format!("{VALID_TEXT}{suffix}"), expected_text, expected_message);
        }
    }

    #[test]
    fn subjects_are_required_in_each_case() {
        let text = VALID_TEXT.replace("subjects = ['a']", "") + "[[cases]]\nsubjects = ['a']\n";
        assert!(parse_experiment(&Experiment::from_text("test", &text)).is_ok());
        assert_parse_error(&(text + "[[cases]]"), "[[cases]]", "`subjects` is missing");
    }
}
