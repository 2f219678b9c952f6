//! Assembles an evolving program: a history whose builds are its releases, each with its own faults and coverage.

use std::collections::BTreeSet;

use priolab_model::{Build, Run, Subject, Verdict};

use crate::assembly::load::load_inventory;
use crate::discovery::detection::Format;
use crate::discovery::inventory::Location;
use crate::discovery::releases::ReleasePackage;
use crate::error::{Result, fail};
use crate::load_options::{FaultSet, LoadOptions};

/// Loads all releases of `package` as the subject `name`.
pub fn load_program(
    name: &str,
    package: &ReleasePackage,
    location: &Location,
    options: &LoadOptions,
    format: Format,
) -> Result<Subject> {
    // Times that were measured on one release would leak into earlier sessions.
    let release_options = LoadOptions {
        faults: FaultSet::Seeded,
        times: false,
        ..options.clone()
    };

    let mut releases = Vec::new();
    for (release, inventory) in package.list_program_files()? {
        let release_name = package.format_release_name(release);
        releases.push(load_inventory(
            &release_name,
            &inventory,
            location,
            &release_options,
            format,
            None,
        )?);
    }
    join_releases(name, releases).map_err(|error| error.in_file(location))
}

/// Creates a subject with the tests and the coverage of the last of `releases`, and with one build per release.
fn join_releases(name: &str, releases: Vec<Subject>) -> Result<Subject> {
    for [earlier_release, later_release] in releases.array_windows() {
        if later_release.tests < earlier_release.tests {
            fail!(
                "{} has {} tests, but {} has {}; tests are matched by position, so a release may only append tests",
                later_release.name,
                later_release.tests,
                earlier_release.name,
                earlier_release.tests
            );
        }
    }

    let latest_release = releases.last().expect("a package has a release");
    let mut program = Subject {
        name: name.to_owned(),
        test_names: Some((1..=latest_release.tests).map(|number| number.to_string()).collect()),
        faults: None,
        builds: Some(releases.iter().map(create_build).collect()),
        warnings: releases.iter().flat_map(|release| release.warnings.clone()).collect(),
        ..latest_release.clone()
    };
    let inputs: BTreeSet<_> = releases.iter().flat_map(|release| &release.provenance.inputs).collect();
    program.provenance.inputs = inputs.into_iter().cloned().collect();
    program.releases = releases;
    Ok(program)
}

/// Returns the build in which all faults of `release` are present, so that a test fails if it detects any of them.
fn create_build(release: &Subject) -> Build {
    let faults = release.faults.as_ref().expect("a release has a fault matrix");
    let runs = (0..).zip(faults.iter()).map(|(test, detected_faults)| Run {
        test,
        verdict: if detected_faults.is_empty() {
            Verdict::Passed
        } else {
            Verdict::Failed
        },
        time: None,
    });
    Build {
        name: release.name.clone(),
        runs: runs.collect(),
        ..Build::default()
    }
}
