//! The checks with which `publish` rejects a run, or rejects overwriting the destination.

use std::path::Path;

use priolab_analysis::Results;
use priolab_results::{Error, MANIFEST, Manifest, OBSERVATIONS, SCORES_DIRECTORY, SubjectRecord};
use priolab_system::OutputDirectory;

use super::PublishOptions;

/// Returns the reason why the run must not be published, if there is one.
pub fn find_run_problem(manifest: &Manifest) -> Option<String> {
    if let Some(subject) = manifest.subjects.iter().find(|subject| subject.provenance.simulated) {
        return Some(format!(
            "{} is a simulated subject; run the experiment on the real data",
            subject.name
        ));
    }
    match &manifest.omissions[..] {
        [] => None,
        [omission] => Some(format!("the run is incomplete: {omission}")),
        [first, remaining_omissions @ ..] => Some(format!(
            "the run is incomplete: {first}; its report names {} more",
            remaining_omissions.len()
        )),
    }
}

/// Returns the reason why `target` must not be replaced. Only a published copy of the same project may be.
pub fn find_target_conflict(
    source: &Path,
    source_manifest: &Manifest,
    target: &Path,
    options: &PublishOptions,
) -> Result<Option<String>, Error> {
    OutputDirectory::recover(target)?;
    if !target.join(MANIFEST).exists() {
        return Ok(None);
    }
    if source.canonicalize().ok() == target.canonicalize().ok() {
        return Ok(Some(
            "it is also the destination; choose another destination".to_owned(),
        ));
    }

    let target_name = target.display();
    if target.join(OBSERVATIONS).exists() {
        return Ok(Some(format!(
            "{target_name} holds an unpublished run, whose observations would be lost; move it, or choose another destination"
        )));
    }
    if options.replace {
        return Ok(None);
    }
    if let Some(contents) = describe_other_project(&Results::read_manifest(target)?, source_manifest) {
        return Ok(Some(format!(
            "{target_name} holds {contents}; choose another destination, or pass --replace"
        )));
    }
    if target.join(SCORES_DIRECTORY).exists() && !options.scores {
        return Ok(Some(format!(
            "{target_name} holds scores, which would be lost; pass --scores or --replace"
        )));
    }
    Ok(None)
}

/// Describes `target_manifest`, unless `source_manifest` is a later run of the same project.
fn describe_other_project(target_manifest: &Manifest, source_manifest: &Manifest) -> Option<String> {
    if target_manifest.name != source_manifest.name {
        return Some(format!("the results of `{}`", target_manifest.name));
    }
    if target_manifest.title != source_manifest.title {
        return Some(format!("the results of `{}`", target_manifest.title));
    }

    // A CI history has new content in each run, but stays at its path.
    let has_same_origin = target_manifest.origin.is_some() && target_manifest.origin == source_manifest.origin;
    for subject in &target_manifest.subjects {
        let Some(source_subject) = source_manifest
            .subjects
            .iter()
            .find(|candidate| candidate.name == subject.name)
        else {
            return Some(format!("results on {}, which this run lacks", subject.name));
        };
        if !has_same_origin && !shares_data(subject, source_subject) {
            return Some(format!("results on other data that is also named {}", subject.name));
        }
    }

    let shares_technique = (target_manifest.techniques.iter()).any(|technique| {
        source_manifest
            .techniques
            .iter()
            .any(|candidate| candidate.label == technique.label)
    });
    (!shares_technique).then(|| "the results of other techniques".to_owned())
}

/// Whether one input file is in both subjects. Subjects from memory have no files, and are compared by size.
fn shares_data(target_subject: &SubjectRecord, source_subject: &SubjectRecord) -> bool {
    let target_inputs = &target_subject.provenance.inputs;
    let source_inputs = &source_subject.provenance.inputs;
    if target_inputs.is_empty() && source_inputs.is_empty() {
        return target_subject.test_count == source_subject.test_count
            && target_subject.fault_count == source_subject.fault_count;
    }
    target_inputs.iter().any(|input| {
        source_inputs
            .iter()
            .any(|source_input| source_input.sha256 == input.sha256)
    })
}
