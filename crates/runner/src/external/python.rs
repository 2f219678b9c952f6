//! The representation of a Python technique in an experiment file. Only the Python package can run such a technique.

use priolab_results::Manifest;
use priolab_techniques::{Failure, OrderDependency, ParamError, Params, PlugIn, Recipe, RegistryEntry};

use crate::Experiment;

/// The `kind` of every technique in Python.
pub const KIND_NAME: &str = "python";

/// The parameters that identify a Python technique.
#[derive(Clone, Debug, Default, PartialEq, Eq, serde::Deserialize)]
#[serde(default)]
pub struct Description {
    /// The qualified name of the technique's class.
    pub class: String,
    /// The technique's attributes, as keyword arguments.
    pub parameters: String,
    /// A hash of the source code of the class.
    pub source_hash: String,
    /// The declared revision, or empty.
    pub revision: String,
    /// The technique's label if another technique has an otherwise equal description, or empty.
    pub instance: String,
}

impl Description {
    fn from_params(params: &mut Params) -> Result<Self, ParamError> {
        let mut read_optional_text = |key| {
            if params.has(key) {
                params.text(key, "")
            } else {
                Ok(String::new())
            }
        };
        Ok(Self {
            class: read_optional_text("class")?,
            parameters: read_optional_text("parameters")?,
            source_hash: read_optional_text("source_hash")?,
            revision: read_optional_text("revision")?,
            instance: read_optional_text("instance")?,
        })
    }
}

/// Creates the registry entry of `KIND_NAME`. `find_recipe` returns the recipe for a description, if it is available.
pub fn create_entry(find_recipe: impl Fn(&Description) -> Option<Recipe> + Send + Sync + 'static) -> RegistryEntry {
    let mut entry = RegistryEntry::new(KIND_NAME, "", move |params| {
        let description = Description::from_params(params)?;
        let Some(mut recipe) = find_recipe(&description) else {
            let message = format!(
                "`techniques` has no `{}({})` with the recorded source and revision; pass it, or delete this table",
                description.class, description.parameters
            );
            return Err(ParamError::invalid("class", message));
        };
        recipe.plug_ins.push(PlugIn::from_revision(&description.revision));
        Ok(recipe)
    });
    entry.plug_in = None;
    entry.summary = "a class in Python".to_owned();
    entry.source = "user-defined".to_owned();
    entry
}

/// Creates an entry that accepts any description, for a design that is matched with stored scores. Its replays fail.
pub(crate) fn create_stored_entry() -> RegistryEntry {
    create_entry(|_| {
        let message = "a technique in Python runs only there; call `explain` on the results that `priolab.run` returns";
        Some(
            Recipe::ordering(OrderDependency::Constant, |_, _| Vec::new())
                .map_priorities(move |_, _, _| Err(Failure(message.to_owned()))),
        )
    })
}

/// Appends the techniques that a run received as Python objects, unless `experiment` lists any. Returns their labels.
pub(crate) fn append_stored_techniques(experiment: &mut Experiment, manifest: &Manifest) -> Vec<String> {
    if experiment.list_technique_tables().iter().any(is_python_table) {
        return Vec::new();
    }

    let mut labels = Vec::new();
    let mut tables = Vec::new();
    for (index, technique) in manifest.techniques.iter().enumerate() {
        if technique.kind == KIND_NAME {
            let mut table = toml::Table::new();
            table.insert("label".to_owned(), technique.label.clone().into());
            table.insert("kind".to_owned(), KIND_NAME.into());
            let parameters = &manifest.experiment["techniques"][index]["parameters"];
            table.extend(serde_json::from_value::<toml::Table>(parameters.clone()).unwrap_or_default());
            labels.push(technique.label.clone());
            tables.push(table);
        }
    }
    experiment.append_techniques(tables);
    labels
}

fn is_python_table(table: &toml::Table) -> bool {
    table.get("kind").and_then(toml::Value::as_str) == Some(KIND_NAME)
}
