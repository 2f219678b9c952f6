//! Generates multi-fault versions. Experiments assume that a test detects a version exactly if it detects one of its
//! faults. So a combination is accepted only if building and running it confirms this for every reliable test.

use std::collections::BTreeSet;

use priolab_model::{Matrix, Seed, Version};
use rand::RngExt;
use rand::seq::SliceRandom;
use serde::{Deserialize, Serialize};

use crate::collect::original::OriginalRuns;
use crate::compile::sources::Fault;
use crate::compile::toolchain::{Instrumentation, Toolchain};
use crate::error::{Error, Result};
use crate::files;
use crate::run::pool::{Concurrency, WorkerPool};
use crate::run::worker::{Harness, Worker};

const MAX_FAULTS_PER_VERSION: usize = 11;
/// The maximum number of combinations built for each requested version.
const CANDIDATES_PER_VERSION: usize = 10;
/// The maximum number of random draws to find each distinct combination.
const DRAWS_PER_CANDIDATE: usize = 10;

/// The reason why a combination of faults is not a valid version.
#[derive(Serialize, Deserialize)]
pub enum Rejection {
    BuildFailure,
    /// The result of `test` contradicts the detections of the single faults.
    Interference {
        test: usize,
    },
}

#[derive(Default)]
pub struct CheckedVersions {
    pub accepted: Vec<Version>,
    pub rejected: Vec<(Version, Rejection)>,
}

impl CheckedVersions {
    /// Formats the accepted versions as in SIR's `newVer` file.
    pub fn format_accepted(&self, fault_count: usize) -> String {
        let mut text = String::new();
        for (number, version) in (1..).zip(&self.accepted) {
            text += &format!("Version={number} Faults={}:", version.len());
            for fault in 0..fault_count as u32 {
                text += if version.contains(&fault) { " 1" } else { " 0" };
            }
            text.push('\n');
        }
        text
    }
}

pub struct VersionGenerator<'a> {
    pub toolchain: &'a Toolchain<'a>,
    pub faults: &'a [Fault],
    pub original: &'a OriginalRuns<'a>,
    /// The fault matrix: one row per test, one column per single fault.
    pub detections: &'a Matrix,
}

impl VersionGenerator<'_> {
    /// Checks random combinations until `versions` are accepted. Single faults fill any shortfall.
    pub fn generate_versions(&self, pool: &mut WorkerPool) -> Result<CheckedVersions> {
        let harness = pool.harness;
        let requested_count = harness.config.settings.versions;
        let detected_faults: Vec<u32> = self
            .detections
            .used_columns()
            .iter()
            .map(|fault| fault as u32)
            .collect();
        let mut candidates = self
            .draw_candidates(&detected_faults, requested_count * CANDIDATES_PER_VERSION)
            .into_iter();

        let mut versions = CheckedVersions::default();
        // Each round checks as many candidates as are still needed, so the result is independent of the thread count.
        for round in 1.. {
            let batch: Vec<Version> = candidates
                .by_ref()
                .take(requested_count - versions.accepted.len())
                .collect();
            if batch.is_empty() {
                break;
            }
            let stage = format!("multi-fault versions, round {round}");
            let results = pool.run_stage(&stage, batch.len(), Concurrency::Parallel, |worker, index| {
                self.check_version(worker, harness, &format!("version-{round}-{index}"), &batch[index])
            })?;
            for (version, result) in batch.into_iter().zip(results) {
                match result {
                    Ok(()) => versions.accepted.push(version),
                    Err(rejection) => versions.rejected.push((version, rejection)),
                }
            }
        }

        let missing_count = requested_count - versions.accepted.len();
        versions
            .accepted
            .extend(detected_faults.iter().take(missing_count).map(|&fault| vec![fault]));
        Ok(versions)
    }

    /// Draws up to `max_count` distinct sets of non-conflicting faults. Their sizes have a geometric distribution that
    /// starts at 2, with a mean near 3.
    fn draw_candidates(&self, detected_faults: &[u32], max_count: usize) -> Vec<Version> {
        let mut rng = Seed::new(self.toolchain.config.settings.seed).named("versions").rng();
        let mut shuffled_faults = detected_faults.to_vec();
        let mut seen_versions = BTreeSet::new();
        let mut candidates = Vec::new();
        for _ in 0..max_count * DRAWS_PER_CANDIDATE {
            let size = (2..MAX_FAULTS_PER_VERSION)
                .find(|_| rng.random_bool(0.5))
                .unwrap_or(MAX_FAULTS_PER_VERSION);
            shuffled_faults.shuffle(&mut rng);
            let mut version = Version::new();
            for &fault in &shuffled_faults {
                if version.len() < size && !self.has_conflict(&version, fault) {
                    version.push(fault);
                }
            }
            version.sort_unstable();

            if version.len() > 1 && seen_versions.insert(version.clone()) {
                candidates.push(version);
            }
            if candidates.len() == max_count {
                break;
            }
        }
        candidates
    }

    fn has_conflict(&self, version: &Version, fault: u32) -> bool {
        let fault = &self.faults[fault as usize];
        version
            .iter()
            .any(|&included_fault| fault.conflicts_with(&self.faults[included_fault as usize]))
    }

    /// Counts the faults of `version` whose single-fault version `test` detects.
    fn count_detected_faults(&self, test: usize, version: &Version) -> usize {
        let row = self.detections.row(test);
        version.iter().filter(|&&fault| row.contains(fault as usize)).count()
    }

    /// Builds `version` in the scratch subdirectory `build_name`, and runs the reliable tests on it.
    fn check_version(
        &self,
        worker: &mut Worker,
        harness: &Harness,
        build_name: &str,
        version: &Version,
    ) -> Result<Result<(), Rejection>> {
        let faults: Vec<&Fault> = version.iter().map(|&fault| &self.faults[fault as usize]).collect();
        let build = match self
            .toolchain
            .build_executable(build_name, &faults, &Instrumentation::default())
        {
            Err(Error::Tool(_)) => return Ok(Err(Rejection::BuildFailure)),
            build => build?,
        };

        let mut tests: Vec<usize> = (0..harness.tests.len())
            .filter(|&test| self.original.is_reliable(test))
            .collect();
        // Masking is most likely on tests that detect several of the faults, so those run first.
        tests.sort_by_cached_key(|&test| std::cmp::Reverse(self.count_detected_faults(test, version)));
        let mut result = Ok(());
        for test in tests {
            let original_run = self.original.first_runs[test];
            let run = worker.run_test(test, &harness.make_faulty_launch_options(&build.program, original_run))?;
            let expects_same_result = self.count_detected_faults(test, version) == 0;
            if run.has_same_result(original_run) != expects_same_result {
                result = Err(Rejection::Interference { test });
                break;
            }
        }
        files::remove_scratch_path(&build.directory)?;
        Ok(result)
    }
}
