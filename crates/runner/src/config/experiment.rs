//! The text of an experiment, from a file or from the `experiments` directory that is compiled into the binary.

use std::fmt::Display;
use std::ops::Range;
use std::path::{Path, PathBuf};

use priolab_model::unknown_name_error;
use priolab_results::{EXPERIMENT, read_manifest_json};
use toml::Spanned;
use toml::de::{DeTable, DeValue};

use super::DesignError;
use super::record::BASE_DIRECTORY_KEY;
use super::span::find_span;

/// Expands to a slice of `(name, text)` pairs, one for each `experiments/NAME.toml`.
macro_rules! include_experiments {
    ($($name:literal),*) => {
        &[$(($name, include_str!(concat!("../../../../experiments/", $name, ".toml")))),*]
    };
}

const BUILT_IN_EXPERIMENTS: &[(&str, &str)] = include_experiments![
    "experiment-i",
    "experiment-ii",
    "experiment-iii",
    "experiment-iv",
    "time-aware",
    "uneven-times",
    "coverage-study",
    "releases-study",
    "readings",
    "leaderboard",
    "fast-study",
    "ci-study",
    "ci"
];

/// Tables that several built-in experiments share. The line `include = "NAME"` appends them to a file.
const SHARED_TABLES: &[(&str, &str)] =
    include_experiments!["shared/controls", "shared/khalilian-2012", "shared/you-2011"];

const MAX_FILE_MIB: u64 = 16;

/// The unparsed TOML text of an experiment, either built in or read from a file.
#[derive(Clone, Debug, serde::Serialize, serde::Deserialize)]
pub struct Experiment {
    /// The built-in name, or the stem of the file name.
    pub name: String,
    /// `None` if the experiment was not read from a file.
    pub path: Option<PathBuf>,
    /// The TOML text. Its `include` is expanded, so it is self-contained.
    pub text: String,
}

impl Experiment {
    /// Returns the built-in experiments, in the order of `priolab list`.
    pub fn built_in() -> impl Iterator<Item = Experiment> {
        BUILT_IN_EXPERIMENTS
            .iter()
            .map(|&(name, text)| Self::from_text(name, text))
    }

    pub(crate) fn built_in_names() -> impl Iterator<Item = &'static str> {
        BUILT_IN_EXPERIMENTS.iter().map(|&(name, _)| name)
    }

    /// Creates an experiment without a file. Its relative paths are resolved against the current directory.
    pub fn from_text(name: &str, text: &str) -> Self {
        Self {
            name: name.to_owned(),
            path: None,
            text: expand_include(text),
        }
    }

    /// Returns the built-in experiment called `name`, or else reads the file whose path is `name`.
    pub fn find(name: &str) -> Result<Self, DesignError> {
        for &(built_in_name, text) in BUILT_IN_EXPERIMENTS {
            if built_in_name.eq_ignore_ascii_case(name) {
                return Ok(Self::from_text(built_in_name, text));
            }
        }

        let path = Path::new(name);
        let is_bare_name = path.extension().is_none() && path.components().count() == 1;
        if is_bare_name && !path.exists() {
            return Err(DesignError::without_file(unknown_name_error(
                "experiment",
                name,
                Self::built_in_names(),
            )));
        }
        Self::read(path)
    }

    /// Reads the file at `path`. The `experiment.toml` of a results directory keeps the name of its run.
    pub(crate) fn read(path: &Path) -> Result<Self, DesignError> {
        let mut experiment = Self::read_file(path).map_err(DesignError::without_file)?;
        if path.ends_with(EXPERIMENT)
&& let Ok(manifest) = read_manifest_json(&path.with_file_name(""))
&& manifest["tool_version"].is_string()
&& let Some(name) = manifest["name"].as_str()
// `name` becomes the name of the default results directory.
&& Path::new(name).file_name() == Some(name.as_ref())
        {
            name.clone_into(&mut experiment.name);
        }
        Ok(experiment)
    }

    fn read_file(path: &Path) -> Result<Self, String> {
        if !path.exists() || path.is_dir() {
            return Err(format!(
                "there is no file {}; expected a TOML file, or an experiment that `priolab list` shows",
                path.display()
            ));
        }
        let check_size = |byte_count: u64| {
            if byte_count > MAX_FILE_MIB << 20 {
                return Err(format!(
                    "{} exceeds the size limit of {MAX_FILE_MIB} MiB for an experiment file",
                    path.display()
                ));
            }
            Ok(())
        };
        check_size(path.metadata().map_or(0, |metadata| metadata.len()))?;
        let text = priolab_subjects::read_text(path).map_err(|error| error.to_string())?;
        // The file may have been compressed.
        check_size(text.len() as u64)?;

        let file_name = path.file_name().unwrap_or_default().to_string_lossy();
        let stem = Path::new(file_name.trim_suffix(".gz")).file_stem().unwrap_or_default();
        Ok(Self {
            name: stem.to_string_lossy().into_owned(),
            path: Some(path.to_owned()),
            text: expand_include(&text),
        })
    }

    /// Returns the `[[techniques]]` tables, or none if the text is invalid.
    pub fn list_technique_tables(&self) -> Vec<toml::Table> {
        #[derive(serde::Deserialize)]
        struct Tables {
            techniques: Vec<toml::Table>,
        }
        toml::from_str(&self.text).map_or_default(|Tables { techniques }| techniques)
    }

    /// Adds `techniques`. Appending tables preserves the line numbers in errors, but is invalid TOML if the text
    /// has an inline `techniques` array, so such a text is serialized again instead.
    pub fn append_techniques(&mut self, techniques: Vec<toml::Table>) {
        if techniques.is_empty() {
            return;
        }
        let techniques_table = toml::Table::from_iter([("techniques".to_owned(), techniques.clone().into())]);
        let appended_text = format!("{}\n{techniques_table}", self.text);
        // `Design::new` reports a syntax error in the original text.
        if DeTable::parse(&appended_text).is_err()
            && let Ok(mut table) = self.text.parse::<toml::Table>()
            && let Some(inline_array) = table.get_mut("techniques").and_then(toml::Value::as_array_mut)
        {
            inline_array.extend(techniques.into_iter().map(Into::into));
            self.text = table.to_string();
        } else {
            self.text = appended_text;
        }
    }

    /// Adds `name` to `metrics`, unless it is listed. `Design::new` reports an invalid text.
    pub fn append_metric(&mut self, name: &str) {
        #[derive(serde::Deserialize)]
        struct Metrics {
            #[serde(default)]
            metrics: Vec<String>,
        }
        if let Ok(Metrics { mut metrics }) = toml::from_str(&self.text)
            && !metrics.iter().any(|listed_name| listed_name.eq_ignore_ascii_case(name))
        {
            metrics.push(name.to_owned());
            super::record::set_top_level_key(&mut self.text, "metrics", Some(toml::Value::from(metrics).to_string()));
        }
    }

    /// The directory against which relative paths in the file are resolved: that of the file, or its `base_directory`.
    pub(crate) fn base_directory(&self) -> PathBuf {
        let file_directory = match self.path.as_deref().and_then(Path::parent) {
            Some(parent) if !parent.as_os_str().is_empty() => parent,
            _ => Path::new("."),
        };
        let document = DeTable::parse(&self.text).ok();
        let value = document
            .as_ref()
            .and_then(|table| table.get_ref().get(BASE_DIRECTORY_KEY));
        match value.and_then(|value| value.get_ref().as_str()) {
            Some(relative_path) => file_directory.join(relative_path),
            None => file_directory.to_owned(),
        }
    }

    /// Creates an error that concerns the file as a whole.
    pub(crate) fn error_in_file(&self, message: impl Display) -> DesignError {
        self.error_at_span(0..0, message)
    }

    /// Creates an error that highlights `span`. The span `0..0` means that the location is unknown.
    pub(crate) fn error_at_span(&self, span: Range<usize>, message: impl Display) -> DesignError {
        let file = self
            .path
            .clone()
            .unwrap_or_else(|| format!("{}.toml", self.name).into());
        DesignError {
            file: Some(file),
            span: (span.end > 0).then_some(span),
            message: message.to_string(),
            source_text: self.text.clone(),
        }
    }

    /// Creates an error that highlights `key_path`, such as `["bands", "draws"]` or `["claims", "0", "VC"]`.
    pub(crate) fn error_at_key(&self, key_path: &[&str], message: impl Display) -> DesignError {
        let span = DeTable::parse(&self.text).ok().and_then(|document| {
            let root = Spanned::new(0..0, DeValue::Table(document.into_inner()));
            find_span(&root, key_path)
        });
        self.error_at_span(span.unwrap_or_default(), message)
    }
}

/// Removes the `include` key and appends the tables that it names, so that line numbers in errors stay correct.
///
/// Invalid TOML and an unknown name are left unchanged, for the parser to report.
fn expand_include(text: &str) -> String {
    if let Ok(document) = DeTable::parse(text)
        && let Some((key, value)) = document.get_ref().get_key_value("include")
        && let Some((_, tables)) = SHARED_TABLES
            .iter()
            .find(|(name, _)| value.get_ref().as_str() == Some(name))
    {
        let before = &text[..key.span().start];
        let after = &text[value.span().end..];
        return format!("{before}{after}\n{}", expand_include(tables));
    }
    text.to_owned()
}
