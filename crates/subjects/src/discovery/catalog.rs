//! The catalog of the subjects that the papers use (`experiments/subjects.toml`), and hints for obtaining missing data.

use std::collections::BTreeMap;
use std::sync::LazyLock;

use priolab_model::{FEP, STATEMENT, Subject};
use serde::Deserialize;

use crate::formats::datasets::sir_releases::EvolvingProgram;
use crate::generate::PlanRule;
use crate::generate::simulate::SubjectShape;
use crate::load_options::{BRANCH, CRITERIA, FUNCTION};

#[derive(Debug, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct CatalogEntry {
    /// The name of the subject's package, if `priolab fetch sir` downloads it.
    package: Option<String>,
    pub shape: SubjectShape,
    /// The published mean size of each plan.
    pub plans: BTreeMap<String, f64>,
}

static CATALOG: LazyLock<BTreeMap<String, CatalogEntry>> = LazyLock::new(|| {
    toml::from_str(include_str!("../../../../experiments/subjects.toml")).expect("the embedded catalog is valid")
});

pub fn find_entry(name: &str) -> Option<&'static CatalogEntry> {
    CATALOG.get(name)
}

/// Whether `name` is one of the papers' subjects.
pub fn is_cataloged(name: &str) -> bool {
    CATALOG.contains_key(name)
}

/// Lists the names of the papers' subjects.
pub fn list_cataloged_names() -> Vec<String> {
    CATALOG.keys().cloned().collect()
}

/// Returns a hint on how to obtain the subject `name`, or `None` if it is not one of SIR's.
pub fn get_download_hint(name: &str) -> Option<String> {
    if EvolvingProgram::from_name(name).is_some() || EvolvingProgram::from_release_name(name).is_some() {
        return Some("`make data-releases` downloads its package from SIR into data/sir-releases".to_owned());
    }
    let hint = match find_entry(name)?.package {
        Some(_) => "`make data` downloads its package from SIR",
        None => "download its package from sir-public.github.io/SIR/showfiles.html into the data directory",
    };
    Some(hint.to_owned())
}

/// Returns a hint on how to supply a `part` that `subject` lacks: a criterion, a plan, `times`, `faults` or `mutants`.
pub fn get_missing_part_hint(subject: &Subject, part: &str) -> String {
    if let Some(rule) = PlanRule::from_name(part) {
        let criterion = rule.required_criterion();
        return format!(
            "generating it requires {criterion} coverage: {}",
            get_missing_part_hint(subject, criterion)
        );
    }
    if subject.provenance.simulated {
        return format!(
            "a simulated subject has only {} coverage, faults and times",
            CRITERIA.join(", ")
        );
    }

    let is_standard_criterion = CRITERIA.contains(&part);
    let file_name = if is_standard_criterion || matches!(part, FEP | "times" | "texts" | "faults" | "mutants") {
        format!("{part}.csv")
    } else {
        format!("coverage-{part}.csv")
    };
    if !subject.releases.is_empty() || EvolvingProgram::from_release_name(&subject.name).is_some() {
        if matches!(part, STATEMENT | FUNCTION | BRANCH) {
            "run `priolab measure data/sir-releases`, or the same command on the directory that contains its package"
                .to_owned()
        } else {
            "SIR's releases have only faults, and statement, function and branch coverage".to_owned()
        }
    } else if subject.builds.is_some() {
        format!("put the history in a directory as `history.csv` or `history/`, with `{file_name}` beside it")
    } else if is_cataloged(&subject.name) && (part == "times" || is_standard_criterion) {
        "run `priolab measure data/sir`, or the same command on the directory that contains its package".to_owned()
    } else {
        format!(
            "add `{file_name}` to its directory (see docs/reference/formats.md), or measure a C program with `priolab measure`"
        )
    }
}
