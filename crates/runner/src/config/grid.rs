//! Expands a `[[techniques]]` table into techniques.
//!
//! A parameter with several values is an axis of a grid, and each point of the grid is one technique. With `tune_on`,
//! the whole grid is one technique.

use std::ops::Range;

use priolab_techniques::{ParamError, Recipe, Registry, RegistryEntry};
use toml::{Table, Value};

use super::schema::{GlobalConfig, TechniqueTable};
use super::{Case, DesignError, Experiment, TUNE_ON_KEY, Tuning};
use crate::external;

const MAX_GRID_SIZE: usize = 100_000;

/// A configured technique, with the label that identifies it in the experiment.
pub struct LabelledTechnique {
    pub label: String,
    pub kind: RegistryEntry,
    pub recipe: Recipe,
    /// All parameters, including defaults.
    pub params: Table,
    /// The name and the formatted value of each parameter that is an axis of the grid.
    pub grid_values: Vec<(String, String)>,
    /// The byte range of the `label` value in the experiment file, or else of the technique's table.
    pub span: Range<usize>,
    /// The grid of a tuned technique. If set, `params` is the unexpanded table, and `recipe` is never replayed.
    pub tuning: Option<Tuning>,
}

impl LabelledTechnique {
    /// Returns the recipe with the `parameters` of `case` applied, or `None` if the case has none for this kind.
    pub fn apply_case_parameters(&self, case: &Case) -> Option<Result<Recipe, ParamError>> {
        let overrides = case.parameters.get(&self.kind.name).filter(|_| self.tuning.is_none())?;
        let mut params = self.params.clone();
        params.extend(overrides.clone());
        Some(self.kind.configure(params).map(|(recipe, _)| recipe))
    }

    /// The grid points of a tuned technique. Empty if the technique is not tuned.
    pub fn candidates(&self) -> &[Self] {
        self.tuning.as_ref().map_or(&[], |tuning| &tuning.candidates)
    }
}

/// Returns the techniques of all `tables`, in file order.
pub fn expand_tables<'a>(
    experiment: &Experiment,
    registry: &Registry,
    tables: impl IntoIterator<Item = &'a TechniqueTable>,
) -> Result<Vec<LabelledTechnique>, DesignError> {
    let mut techniques = Vec::new();
    for table in tables {
        techniques.extend(Grid { experiment, table }.expand(registry)?);
    }
    Ok(techniques)
}

struct Grid<'a> {
    experiment: &'a Experiment,
    table: &'a TechniqueTable,
}

/// A subset of a grid, in which the axes in `grid_values` are fixed.
#[derive(Clone)]
struct Subgrid {
    params: Table,
    grid_values: Vec<(String, String)>,
}

impl Grid<'_> {
    /// Whether an array is one value or an axis depends on the kind, so the axes are discovered one at a time:
    /// `configure` reports the first one, which is then fixed to each of its values, depth-first.
    fn expand(&self, registry: &Registry) -> Result<Vec<LabelledTechnique>, DesignError> {
        let entries = self.table.get_ref();
        let mut params: Table = entries
            .iter()
            .map(|(key, value)| (key.get_ref().clone(), value.get_ref().clone()))
            .collect();

        let Some(kind_name) = self.take_string(&mut params, "kind")? else {
            return Err(self.error_at_key("kind", "this technique has no `kind`; see `priolab list`".to_owned()));
        };
        if kind_name == external::python::KIND_NAME && registry.find_kind(&kind_name).is_err() {
            let message = "this technique is a Python object; pass it in `techniques` to `priolab.run` in Python";
            return Err(self.error_at_key("kind", message.to_owned()));
        }
        let kind = registry
            .find_kind(&kind_name)
            .map_err(|error| self.error_at_key("kind", error.into()))?;
        let label_template = self
            .take_string(&mut params, "label")?
            .unwrap_or_else(|| kind.name.clone());
        let span = entries.get("label").map_or(self.table.span(), |label| label.span());
        if kind.name == external::COMMAND_KIND.name {
            external::resolve_working_directory(&mut params, &self.experiment.base_directory());
        }

        let tuning_table = params.contains_key(TUNE_ON_KEY).then(|| params.clone());
        params.remove(TUNE_ON_KEY);

        let mut techniques = Vec::new();
        let mut stack = vec![Subgrid {
            params,
            grid_values: Vec::new(),
        }];
        while let Some(subgrid) = stack.pop() {
            match kind.configure(subgrid.params.clone()) {
                Ok((recipe, params)) => techniques.push(LabelledTechnique {
                    label: format_label(&label_template, &params, &subgrid.grid_values, techniques.len() + 1),
                    kind: kind.clone(),
                    recipe,
                    params,
                    grid_values: subgrid.grid_values,
                    span: span.clone(),
                    tuning: None,
                }),
                Err(ParamError::Invalid { key, message }) => return Err(self.create_param_error(kind, &key, message)),
                Err(ParamError::Grid { key, values }) => {
                    if techniques.len() + stack.len() + values.len() > MAX_GRID_SIZE {
                        let message = format!("`{key}` expands the grid to over {MAX_GRID_SIZE} techniques; split it");
                        return Err(self.error_at_key(&key, message));
                    }
                    // Reversed, so that the values are popped in file order.
                    for value in values.into_iter().rev() {
                        let mut child = subgrid.clone();
                        child.grid_values.push((key.clone(), format_value(&value)));
                        child.params.insert(key.clone(), value);
                        stack.push(child);
                    }
                }
            }
        }
        match tuning_table {
            Some(table) => Ok(vec![self.create_tuned_technique(label_template, table, techniques)?]),
            None => Ok(techniques),
        }
    }

    /// `params` is the table with its grid and `tune_on`, and `candidates` are the points of that grid.
    fn create_tuned_technique(
        &self,
        label: String,
        params: Table,
        candidates: Vec<LabelledTechnique>,
    ) -> Result<LabelledTechnique, DesignError> {
        let tuning = Tuning::new(&label, &params[TUNE_ON_KEY], candidates)
            .map_err(|message| self.error_at_key(TUNE_ON_KEY, message))?;
        let first_candidate = &tuning.candidates[0];
        let (mut recipe, _) = first_candidate
            .kind
            .configure(first_candidate.params.clone())
            .expect("these parameters were accepted");
        recipe.fitted = tuning.candidates.iter().any(|candidate| candidate.recipe.fitted);
        Ok(LabelledTechnique {
            label,
            kind: first_candidate.kind.clone(),
            recipe,
            params,
            grid_values: Vec::new(),
            span: first_candidate.span.clone(),
            tuning: Some(tuning),
        })
    }

    /// Removes `key` from `params`, and checks that its value is a non-empty string.
    fn take_string(&self, params: &mut Table, key: &str) -> Result<Option<String>, DesignError> {
        match params.remove(key) {
            Some(Value::String(text)) if !text.trim().is_empty() => Ok(Some(text)),
            Some(value) => Err(self.error_at_key(key, format!("`{key}` must be a non-empty string, found {value}"))),
            None => Ok(None),
        }
    }

    /// TOML assigns a key to the last table header above it, so a top-level key is easily put into a technique.
    fn create_param_error(&self, kind: &RegistryEntry, key: &str, message: String) -> DesignError {
        let is_top_level_key = GlobalConfig::KEYS.contains(&key) || Case::KEYS.contains(&key);
        if is_top_level_key && message.starts_with("unknown parameter") {
            let hint = "if it applies to the whole experiment, move it above the first table";
            return self.error_at_key(key, format!("`{}` has no parameter `{key}`; {hint}", kind.name));
        }
        self.error_at_key(key, message)
    }

    /// Highlights `key` and its value, or the table if it has no such key.
    fn error_at_key(&self, key: &str, message: String) -> DesignError {
        let span = match self.table.get_ref().get_key_value(key) {
            Some((key, value)) => key.span().start..value.span().end,
            None => self.table.span(),
        };
        self.experiment.error_at_span(span, message)
    }
}

/// Substitutes the placeholders `{number}` and `{PARAMETER}` in `template`.
///
/// To keep labels unique, appends each grid value that no placeholder distinguishes.
fn format_label(template: &str, params: &Table, grid_values: &[(String, String)], number: usize) -> String {
    let mut label = template.replace("{number}", &number.to_string());
    for (key, value) in params {
        label = label.replace(&format!("{{{key}}}"), &format_value(value));
    }

    for (key, value) in grid_values {
        if !template.contains("{number}") && !template.contains(&format!("{{{key}}}")) {
            label = format!("{label}-{value}");
        }
    }
    label
}

fn format_value(value: &Value) -> String {
    match value {
        Value::String(text) => text.clone(),
        Value::Array(items) => items.iter().map(format_value).collect::<Vec<_>>().join("+"),
        other => other.to_string(),
    }
}
