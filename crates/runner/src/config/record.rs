//! Produces the `experiment.toml` of a results directory: the experiment's text, edited so that it repeats the run.
//!
//! The edits replace single values, and so preserve the comments and the layout of the text.

use std::path::Path;

use priolab_results::{EXPERIMENT, Manifest};
use serde::{Deserialize, Serialize};
use toml::Value;
use toml::de::DeTable;

use super::{Design, Experiment, Overrides};
use crate::external::WORKING_DIRECTORY_PARAM;
use crate::paths::{to_absolute_path, to_relative_path};

const HEADER_PREFIX: &str = "# Run with priolab ";
pub const BASE_DIRECTORY_KEY: &str = "base_directory";

/// The inputs required to rebuild a design in any working directory.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct DesignSource {
    pub experiment: Experiment,
    pub overrides: Overrides,
    /// The absolute path against which the experiment's paths are resolved, if it has any.
    base_directory: Option<std::path::PathBuf>,
    /// The format of ambiguous input files.
    pub format: Option<String>,
}

impl DesignSource {
    pub fn new(design: &Design, format: Option<String>) -> Self {
        let has_paths = design.data_directory.is_some()
            || design
                .all_techniques()
                .any(|technique| technique.params.contains_key(WORKING_DIRECTORY_PARAM));
        let mut experiment = design.experiment.clone();
        experiment.path = experiment.path.as_deref().map(to_absolute_path);
        Self {
            base_directory: has_paths.then(|| to_absolute_path(&experiment.base_directory())),
            experiment,
            overrides: design.overrides.clone(),
            format,
        }
    }

    /// Returns the text of `experiment.toml` in `results_directory`, for the run that `manifest` describes.
    pub fn render_file(&self, manifest: &Manifest, results_directory: &Path) -> String {
        let mut text = self.experiment.text.trim_prefix('\u{feff}').to_owned();
        if text.starts_with(HEADER_PREFIX) {
            text.drain(..text.find('\n').map_or(text.len(), |index| index + 1));
        }

        let base_directory = (self.base_directory.as_deref()).map(|path| to_relative_path(path, results_directory));
        let subjects = Some(self.overrides.subjects.clone()).filter(|subjects| !subjects.is_empty());
        let entries = [
            (
                BASE_DIRECTORY_KEY,
                base_directory.map(|path| Value::from(path).to_string()),
            ),
            (
                "format",
                self.format.clone().map(|format| Value::from(format).to_string()),
            ),
            (
                "only_subjects",
                subjects.map(|subjects| Value::from(subjects).to_string()),
            ),
            ("seed", Some(manifest.seed.to_string())),
        ];
        for (key, value) in entries {
            set_top_level_key(&mut text, key, value);
        }

        let commit = (manifest.commit.as_ref()).map_or(String::new(), |commit| format!(", commit {commit}"));
        format!("{HEADER_PREFIX}{}{commit}.\n{text}", manifest.tool_version)
    }
}

/// Returns the `format` key of the `experiment.toml` in `results_directory`.
pub fn read_recorded_format(results_directory: &Path) -> Option<String> {
    let text = std::fs::read_to_string(results_directory.join(EXPERIMENT)).ok()?;
    let document = DeTable::parse(&text).ok()?;
    Some(document.get_ref().get("format")?.get_ref().as_str()?.to_owned())
}

/// Sets `key` to the TOML text `value`, or removes it if `value` is `None`. A new key becomes the first line.
///
/// Returns the text of the previous value.
pub fn set_top_level_key(text: &mut String, key: &str, value: Option<String>) -> Option<String> {
    let spans = DeTable::parse(text).ok().and_then(|document| {
        let (key, value) = document.get_ref().get_key_value(key)?;
        Some((key.span(), value.span()))
    });
    let previous_value = spans
        .as_ref()
        .map(|(_, value_span)| text[value_span.clone()].to_owned());
    match (spans, value) {
        (Some((_, value_span)), Some(value)) => text.replace_range(value_span, &value),
        (Some((key_span, value_span)), None) => {
            let remaining_text = &text[value_span.end..];
            let line_end = value_span.end
                + remaining_text
                    .find('\n')
                    .map_or(remaining_text.len(), |index| index + 1);
            text.replace_range(key_span.start..line_end, "");
        }
        (None, Some(value)) => text.insert_str(0, &format!("{key} = {value}\n")),
        (None, None) => {}
    }
    previous_value
}
