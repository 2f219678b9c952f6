//! The `command` technique, which delegates to an external program.
//!
//! The program receives one JSON event per line on its standard input, and responds on its standard output.
//! `docs/guides/custom-technique.md` documents the protocol.

mod events;
mod process_pool;
pub mod python;
mod technique;

use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::Duration;

use priolab_techniques::{CoverageNeed, Kind, ParamError, Params, PlugIn, Recipe};

use self::process_pool::ProcessPool;
use self::technique::ExternalTechnique;

/// The kind of technique that runs an external program.
pub const COMMAND_KIND: Kind = Kind {
    name: "command",
    summary: "an external program that implements a JSON line protocol",
    source: "user-defined",
    build: build_recipe,
};

/// The name of the parameter that sets the program's working directory.
pub(crate) const WORKING_DIRECTORY_PARAM: &str = "folder";

/// The name of the parameter that lists the program and its arguments.
pub(crate) const COMMAND_PARAM: &str = "command";
/// The parameters for the working directory and the timeout. They do not affect scores, and may differ between runs.
pub(crate) const OPERATIONAL_PARAMS: &[&str] = &[WORKING_DIRECTORY_PARAM, "timeout"];

/// Resolves the working directory in `params` against `base_directory`, which is also its default.
pub(crate) fn resolve_working_directory(params: &mut toml::Table, base_directory: &Path) {
    let relative_path = match params.get(WORKING_DIRECTORY_PARAM) {
        None => "",
        Some(toml::Value::String(path)) => path,
        // `build_recipe` validates values of other types.
        Some(_) => return,
    };
    let path = base_directory.join(relative_path).to_string_lossy().into_owned();
    params.insert(WORKING_DIRECTORY_PARAM.to_owned(), path.into());
}

fn build_recipe(params: &mut Params) -> Result<Recipe, ParamError> {
    let arguments = params.strings(COMMAND_PARAM, &[])?;
    let working_directory: PathBuf = params.strings(WORKING_DIRECTORY_PARAM, &["."])?.iter().collect();
    let timeout = Duration::from_secs_f64(params.number("timeout", 30.0, 0.01..=86_400.0)?);
    let criteria = params.coverage()?;
    let needs_times = params.flag("times", false)?;
    let needs_texts = params.flag("texts", false)?;
    let sends_train_event = params.flag("train", false)?;
    let sends_step_events = params.flag("reorder", false)?;
    let revision = params.text("revision", "")?;
    if arguments.is_empty() {
        return Err(ParamError::invalid(
            "command",
            "`command` must list the program and its arguments, as in `command = [\"python3\", \"mine.py\"]`",
        ));
    }

    let sources = list_named_files(&arguments, &working_directory);
    let coverage = if params.has("coverage") {
        CoverageNeed::Required(criteria)
    } else {
        CoverageNeed::None
    };

    let pool = Arc::new(ProcessPool::new(arguments, working_directory));
    let mut recipe = Recipe::new(move |suite| {
        Box::new(ExternalTechnique::new(
            Arc::clone(&pool),
            suite,
            timeout,
            sends_train_event,
        ))
    });
    if sends_step_events {
        recipe = recipe.reordering();
    }
    recipe = recipe
        .covering(coverage)
        .timed(needs_times)
        .with_texts(needs_texts)
        .with_sources(sources);
    recipe.plug_ins.push(PlugIn::from_revision(&revision));
    Ok(recipe)
}

/// Returns the `arguments` that are file paths. Changes to their dependencies must be declared with `revision`.
fn list_named_files(arguments: &[String], working_directory: &Path) -> Vec<PathBuf> {
    let paths = arguments.iter().map(|argument| working_directory.join(argument));
    paths.filter(|path| path.is_file()).collect()
}
