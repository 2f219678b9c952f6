//! A subject: the tests of one program with their coverage, faults, times and history.

use std::collections::BTreeMap;
use std::hash::{Hash, Hasher};

use serde::{Deserialize, Serialize};

use crate::{Build, Matrix, Nanos, Plan};

/// The criterion that statement metrics use, and that unnamed coverage is assigned to.
pub const STATEMENT: &str = "statement";
/// The criterion whose matrix is weighted: each test's fault-exposing potential for each statement.
pub const FEP: &str = "fep";
/// The plan whose every suite is the whole pool.
pub const WHOLE_PLAN: &str = "whole";
/// The name prefix of synthetic subjects.
pub const SIMULATED_PREFIX: &str = "sim-";

/// A multi-fault version: the fault matrix columns of its faults, in ascending order.
pub type Version = Vec<u32>;

/// A test pool and its data. Tests are indexed from 0, and every matrix has one row per test.
#[derive(Clone, Debug, Default)]
pub struct Subject {
    /// The name used in experiments and results.
    pub name: String,
    /// The size of the pool.
    pub tests: usize,
    /// Each test's name. If `None`, tests are shown by number from 1.
    pub test_names: Option<Vec<String>>,
    /// Each test's text, such as its source code or its command line.
    pub texts: Option<Vec<String>>,
    /// The fault matrix: one row per test, one column per fault.
    pub faults: Option<Matrix>,
    /// One weight per fault.
    pub severities: Option<Vec<f64>>,
    /// For each criterion, the coverage matrix: one row per test, one column per requirement.
    pub coverage: BTreeMap<String, Matrix>,
    /// Each test's time. Not derived from `builds`: a mean over all builds would leak future durations.
    pub times: Option<Vec<Nanos>>,
    /// The multi-fault versions that the subject provides; empty if it has none.
    pub versions: Vec<Version>,
    /// The plans, by name.
    pub plans: BTreeMap<String, Plan>,
    /// The builds, oldest first, when the subject is a CI history.
    pub builds: Option<Vec<Build>>,
    /// For an evolving program, the subject of each of `builds`, with the faults and the coverage of that release. Its
    /// tests are a prefix of this pool, and `coverage` is that of the last release. Empty for any other subject.
    pub releases: Vec<Subject>,
    /// The origin of the data.
    pub provenance: Provenance,
    /// Warnings from loading, such as files that were skipped. They do not affect results.
    pub warnings: Vec<String>,
}

/// The origin of a subject's data. It is stored in the manifest and shown in every caption.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Provenance {
    /// Whether the subject is synthetic: a seeded model with no real program.
    pub simulated: bool,
    /// The files that were read.
    pub inputs: Vec<Input>,
    /// The data that was generated, substituted or measured imprecisely.
    pub notes: Vec<Note>,
}

/// A file that was read.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub struct Input {
    /// Relative to the data directory, with `/` between parts.
    pub path: String,
    /// The hash of the file's bytes on disk, in hexadecimal.
    pub sha256: String,
}

/// A record that some data was generated, substituted or measured imprecisely.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
#[serde(tag = "kind", rename_all = "kebab-case")]
pub enum Note {
    /// A plan was generated.
    GeneratedPlan {
        /// The plan's name.
        plan: String,
    },
    /// The multi-fault versions were generated.
    GeneratedVersions,
    /// The measured times have a high standard error.
    NoisyTimes,
    /// Failing builds appear to stop at the first failure, so a build's list of tests leaks which test failed.
    StoppedBuilds,
    /// One criterion is used in place of another.
    #[serde(rename = "stand-in")]
    SubstitutedCriterion {
        /// The criterion that was requested but is missing.
        #[serde(rename = "wanted")]
        requested: String,
        /// The criterion that is used instead.
        used: String,
    },
}

/// Hashes every field that can affect a result.
impl Hash for Subject {
    fn hash<H: Hasher>(&self, state: &mut H) {
        // No `..` here, so that a new field cannot be forgotten.
        let Self {
            name,
            tests,
            test_names,
            texts,
            faults,
            severities,
            coverage,
            times,
            versions,
            plans,
            builds,
            releases,
            provenance,
            warnings: _,
        } = self;
        let severities: Option<Vec<u64>> = severities
            .as_ref()
            .map(|severities| severities.iter().map(|severity| severity.to_bits()).collect());
        (
            (name, tests, test_names, texts),
            faults,
            severities,
            coverage,
            times,
            versions,
            plans,
            builds,
            provenance,
        )
            .hash(state);
        releases.hash(state);
    }
}

impl Subject {
    /// Returns the name of `test`, or its number starting at 1 if tests have no names.
    pub fn test_name(&self, test: u32) -> String {
        self.test_names
            .as_ref()
            .map_or_else(|| (test + 1).to_string(), |names| names[test as usize].clone())
    }

    /// Whether the subject has any test time, in [`Self::times`] or in the runs of its history.
    pub fn has_times(&self) -> bool {
        let mut runs = self.builds.iter().flatten().flat_map(|build| &build.runs);
        self.times.is_some() || runs.any(|run| run.time.is_some())
    }

    /// Returns the coverage for `criterion`, or for its substitute if the provenance records one.
    pub fn get_coverage(&self, criterion: &str) -> Option<&Matrix> {
        let substitute = self.provenance.notes.iter().find_map(|note| match note {
            Note::SubstitutedCriterion { requested, used } if requested == criterion => Some(used.as_str()),
            _ => None,
        });
        self.coverage.get(substitute.unwrap_or(criterion))
    }
}
