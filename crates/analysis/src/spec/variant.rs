//! Variants: the `[[readings]]` entries of an experiment file.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

use super::Exception;

/// One interpretation of the paper: a mapping from its technique labels to those of the experiment.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(from = "VariantEntry")]
pub struct Variant {
    /// The display name.
    pub name: String,
    /// The assumptions of this interpretation.
    pub note: String,
    /// Maps a published label to the experiment's label. A label without an entry maps to itself.
    pub labels: BTreeMap<String, String>,
    /// Whether `name` already states that the variant is fitted, so that a heading adds no `(fitted)` suffix.
    #[serde(skip_serializing)]
    pub name_states_fitted: bool,
}

impl Variant {
    /// Maps a published label to the experiment's label.
    pub fn resolve_label<'a>(&'a self, published_label: &'a str) -> &'a str {
        self.labels.get(published_label).map_or(published_label, String::as_str)
    }

    /// Returns `exceptions`, followed by a copy with the mapped label for each exception that names a mapped technique.
    pub(crate) fn resolve_exceptions(&self, exceptions: &[Exception]) -> Vec<Exception> {
        let mut resolved_exceptions = exceptions.to_vec();
        for exception in exceptions {
            if let Some(label) = exception.technique.as_ref().and_then(|label| self.labels.get(label)) {
                resolved_exceptions.push(Exception {
                    technique: Some(label.clone()),
                    ..exception.clone()
                });
            }
        }
        resolved_exceptions
    }
}

/// A variant as experiment files and manifests of formats 1 and 2 store it.
#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct VariantEntry {
    name: String,
    #[serde(default)]
    note: String,
    #[serde(default)]
    labels: BTreeMap<String, String>,
}

impl From<VariantEntry> for Variant {
    /// The stored formats have no key for `name_states_fitted`, so it is derived from the words of the name.
    fn from(entry: VariantEntry) -> Self {
        let mut words = entry.name.split(|character: char| !character.is_alphabetic());
        let name_states_fitted = words.any(|word| ["fit", "fitted", "inferred"].contains(&word));
        Self {
            name: entry.name,
            note: entry.note,
            labels: entry.labels,
            name_states_fitted,
        }
    }
}
