//! The `tune_on` key, which turns a grid into one technique whose parameters are chosen on other subjects.

use toml::Value;

use super::LabelledTechnique;
use crate::external::python;

pub const TUNE_ON_KEY: &str = "tune_on";
const OTHER_SUBJECTS: &str = "other-subjects";

/// The grid of a tuned technique, and the subjects on which a point of it is chosen.
pub struct Tuning {
    /// `None` means all subjects on which the technique runs.
    pub subjects: Option<Vec<String>>,
    pub candidates: Vec<LabelledTechnique>,
}

impl Tuning {
    /// Relabels each of `candidates` with the tuned technique's `label`, followed by the candidate's grid values.
    pub fn new(label: &str, tune_on: &Value, mut candidates: Vec<LabelledTechnique>) -> Result<Self, String> {
        let subjects = match tune_on.clone().try_into::<Vec<String>>() {
            Ok(subjects) if !subjects.is_empty() => Some(subjects),
            _ if tune_on.as_str() == Some(OTHER_SUBJECTS) => None,
            _ => {
                return Err(format!(
                    "`{TUNE_ON_KEY}` must be a list of subjects or \"{OTHER_SUBJECTS}\", found {tune_on}"
                ));
            }
        };
        if candidates.len() < 2 {
            return Err(format!(
                "`{TUNE_ON_KEY}` requires a grid; give a parameter several values, as in `alpha = [0.1, 0.5]`"
            ));
        }
        for candidate in &mut candidates {
            candidate.label = format!("{label} ({})", format_grid_values(candidate));
        }
        Ok(Self { subjects, candidates })
    }

    /// Whether the scores on `subject` may be used to select the parameters for `scored_subject`.
    pub fn uses_subject(&self, subject: &str, scored_subject: &str) -> bool {
        let is_listed = self
            .subjects
            .as_ref()
            .is_none_or(|subjects| subjects.iter().any(|name| name == subject));
        is_listed && subject != scored_subject
    }
}

/// Formats the values that distinguish a point of a grid, such as `alpha = 0.1, beta = 2`.
pub fn format_grid_values(technique: &LabelledTechnique) -> String {
    let assignments = technique.grid_values.iter().map(|(key, value)| {
        // The only axis of a grid in Python is the text of all its values.
        if technique.kind.name == python::KIND_NAME && key == "instance" {
            value.clone()
        } else {
            format!("{key} = {value}")
        }
    });
    assignments.collect::<Vec<_>>().join(", ")
}
