//! Technique kinds: a name and a function that builds a [`Recipe`] from parameters.

use std::sync::Arc;

use toml::Table;

use crate::registry::params::{ParamError, Params};
use crate::registry::plug_in::PlugIn;
use crate::registry::priority_map::PER_TIME_REQUIRES_PRIORITIES;
use crate::registry::recipe::Recipe;
use crate::technique::ties::Ties;

/// A family of techniques compiled into the program. For a kind created at run time, see [`RegistryEntry::new`].
#[derive(Clone, Copy)]
pub struct Kind {
    /// The value of `kind` in an experiment file.
    pub name: &'static str,
    /// A short description.
    pub summary: &'static str,
    /// The publication or other source that defines it.
    pub source: &'static str,
    /// Reads the parameters and configures the technique. It must have no side effects.
    pub build: fn(&mut Params) -> Result<Recipe, ParamError>,
}

type BuildRecipe = dyn Fn(&mut Params) -> Result<Recipe, ParamError> + Send + Sync;

/// A registered family of techniques, created from a [`Kind`] or from a closure.
#[derive(Clone)]
pub struct RegistryEntry {
    /// As [`Kind::name`].
    pub name: String,
    /// As [`Kind::summary`].
    pub summary: String,
    /// As [`Kind::source`].
    pub source: String,
    /// Added to the plug-ins of each recipe. `None` if the kind is part of priolab.
    pub plug_in: Option<PlugIn>,
    build: Arc<BuildRecipe>,
}

impl RegistryEntry {
    /// Creates an entry at run time. Stored scores are reused only for the same `revision`, so it must change whenever
    /// `build`, or anything that it captures, would produce different orders. If it is empty, they are never reused.
    pub fn new(
        name: impl Into<String>,
        revision: impl Into<String>,
        build: impl Fn(&mut Params) -> Result<Recipe, ParamError> + Send + Sync + 'static,
    ) -> Self {
        Self {
            name: name.into(),
            summary: String::new(),
            source: String::new(),
            plug_in: Some(PlugIn::from_revision(&revision.into())),
            build: Arc::new(build),
        }
    }

    /// Creates the entry of a kind that is part of priolab.
    pub fn from_built_in(kind: Kind) -> Self {
        Self {
            plug_in: None,
            ..kind.into()
        }
    }

    /// Builds the recipe for `user_params`. Also returns the parameters with all defaults filled in.
    pub fn configure(&self, user_params: Table) -> Result<(Recipe, Table), ParamError> {
        let mut params = Params::new(user_params);
        let mut recipe = (self.build)(&mut params)?;
        recipe.plug_ins.extend(self.plug_in.clone());
        // A kind that declares `per_time` implements it itself.
        if !params.is_declared("per_time") && params.has("per_time") && params.flag("per_time", false)? {
            if recipe.returns_order {
                return Err(ParamError::invalid("per_time", PER_TIME_REQUIRES_PRIORITIES));
            }
            recipe = recipe.divide_by_time();
        }
        if params.has("ties") {
            recipe.ties = Some(params.choice("ties", "suite-order", Ties::NAMES)?);
        }
        params.check_all_read()?;
        Ok((recipe, params.into_resolved()))
    }

    /// Returns the parameters with their default values.
    pub fn get_defaults(&self) -> Table {
        let mut params = Params::new(Table::new());
        // A kind with a required parameter returns an error here, but only after declaring the parameter.
        let _ = (self.build)(&mut params);
        params.into_resolved()
    }
}

impl From<Kind> for RegistryEntry {
    fn from(kind: Kind) -> Self {
        Self {
            summary: kind.summary.into(),
            source: kind.source.into(),
            plug_in: Some(PlugIn::Compiled),
            ..Self::new(kind.name, "", kind.build)
        }
    }
}
