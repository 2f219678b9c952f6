//! Chooses the version, that is, the set of faults, of each session of each suite.

use priolab_model::{Matrix, Seed, Subject, Version};
use priolab_subjects::versions as generators;
use rand::seq::{SliceRandom, index};

use crate::config::{Protocol, VersionSelection, VersionsConfig};

const DEFAULT_SESSION_COUNT: usize = 20;
/// The default number of shared draws on which claims are evaluated.
const DEFAULT_DRAW_COUNT: usize = 20;

/// The source of the versions.
#[derive(Clone)]
enum VersionSource {
    /// A fixed list. With `fixed-when-found`, a single version with every detectable fault.
    Listed(Vec<Version>),
    /// A generator with the detectable faults. Every draw is independent, so that draws share no sampling error.
    Generated(fn(&[u32], usize, Seed) -> Vec<Version>, Version),
}

/// The `[versions]` table applied to one subject.
#[derive(Clone)]
pub struct VersionSampler {
    pub selection: VersionSelection,
    pub session_count: usize,
    /// The number of shared draws that each suite is scored on. It is 1 unless the suites share random versions.
    pub draw_count: usize,
    /// Whether the versions are generated, and not part of the subject's data.
    pub is_generated: bool,
    source: VersionSource,
    seed: Seed,
}

impl VersionSampler {
    pub fn new(
        config: VersionsConfig,
        protocol: Protocol,
        subject: &Subject,
        faults: &Matrix,
        subject_seed: Seed,
        has_claims: bool,
    ) -> Result<Self, String> {
        let detectable_faults: Version = faults.used_columns().iter().map(|fault| fault as u32).collect();
        if detectable_faults.is_empty() {
            return Err(format!(
                "no test of {} detects any fault, so no order can be scored",
                subject.name
            ));
        }

        let selection = match config.selection {
            Some(selection) => selection,
            None if protocol == Protocol::OneOrder && config.count.is_none() => VersionSelection::AllFaults,
            None => VersionSelection::PerSuite,
        };
        let stored_count = subject.versions.len();
        let session_count = match config.count {
            Some(count) => count.get(),
            None if selection == VersionSelection::EachFault => detectable_faults.len(),
            None => get_default_session_count(selection, stored_count),
        };

        let source = match selection {
            VersionSelection::AllFaults | VersionSelection::FixedWhenFound => {
                VersionSource::Listed(vec![detectable_faults])
            }
            VersionSelection::EachFault => {
                VersionSource::Listed(detectable_faults.iter().map(|&fault| vec![fault]).collect())
            }
            VersionSelection::Uniform => VersionSource::Generated(generators::sample_uniform, detectable_faults),
            _ if stored_count == 0 => VersionSource::Generated(generators::sample_geometric, detectable_faults),
            _ if stored_count >= session_count => VersionSource::Listed(subject.versions.clone()),
            _ => {
                return Err(format!(
                    "{} has {stored_count} versions, not {session_count}; reduce `count` or use `pick = \"uniform\"`",
                    subject.name
                ));
            }
        };

        let mut sampler = Self {
            selection,
            session_count,
            draw_count: 1,
            is_generated: selection == VersionSelection::FixedWhenFound
                || matches!(source, VersionSource::Generated(..)),
            source,
            seed: subject_seed.named("versions"),
        };
        if sampler.shares_random_versions() {
            let default_count = if has_claims { DEFAULT_DRAW_COUNT } else { 1 };
            sampler.draw_count = config.draws.map_or(default_count, |count| count.get());
        }
        Ok(sampler)
    }

    /// Whether all suites share one random draw of versions.
    pub fn shares_random_versions(&self) -> bool {
        match self.selection {
            VersionSelection::Once | VersionSelection::Uniform => true,
            VersionSelection::First => self.is_generated,
            _ => false,
        }
    }

    /// Whether each suite draws its own versions.
    pub fn varies_between_suites(&self) -> bool {
        matches!(
            self.selection,
            VersionSelection::PerSuite | VersionSelection::FixedWhenFound
        )
    }

    /// Returns a sampler of one session without faults, for metrics that score only coverage.
    pub fn without_faults(seed: Seed) -> Self {
        Self {
            selection: VersionSelection::AllFaults,
            session_count: 1,
            is_generated: false,
            draw_count: 1,
            source: VersionSource::Listed(vec![Version::new()]),
            seed,
        }
    }

    /// Returns a sampler that gives all suites the same sample of versions, which `draw_index` determines.
    pub fn to_shared_draw(&self, draw_index: usize) -> Self {
        Self {
            selection: VersionSelection::Once,
            seed: self.seed.named("shared").numbered(draw_index),
            ..self.clone()
        }
    }

    /// Returns the version of each session of a suite, for each draw in turn.
    pub fn sample_versions(&self, suite_id: usize) -> Vec<Version> {
        match (self.selection, &self.source) {
            (VersionSelection::PerSuite, _) => self.draw_versions(self.seed.numbered(suite_id)),
            (VersionSelection::FixedWhenFound, VersionSource::Listed(versions)) => {
                self.schedule_faults(versions[0].clone(), suite_id)
            }
            (VersionSelection::Once, _) => self.draw_shared_versions(self.seed.named("once")),
            (_, VersionSource::Generated(..)) => self.draw_shared_versions(self.seed),
            (_, VersionSource::Listed(versions)) => versions.iter().cycle().take(self.session_count).cloned().collect(),
        }
    }

    /// The first draw uses `seed` itself, so that it does not depend on the number of draws.
    fn draw_shared_versions(&self, seed: Seed) -> Vec<Version> {
        let mut versions = self.draw_versions(seed);
        for draw_index in 1..self.draw_count {
            versions.extend(self.draw_versions(seed.named("draw").numbered(draw_index)));
        }
        versions
    }

    fn draw_versions(&self, seed: Seed) -> Vec<Version> {
        match &self.source {
            VersionSource::Generated(generate, faults) => generate(faults, self.session_count, seed),
            VersionSource::Listed(versions) => {
                let indices = index::sample(&mut seed.rng(), versions.len(), self.session_count);
                indices.iter().map(|index| versions[index].clone()).collect()
            }
        }
    }

    /// Returns the faults that each session introduces: every fault once, in random order, evenly spaced from the first
    /// session on.
    fn schedule_faults(&self, mut faults: Version, suite_id: usize) -> Vec<Version> {
        faults.shuffle(&mut self.seed.numbered(suite_id).rng());

        let mut faults_by_session = vec![Version::new(); self.session_count];
        for (index, &fault) in faults.iter().enumerate() {
            faults_by_session[index * self.session_count / faults.len()].push(fault);
        }
        faults_by_session
    }
}

/// `stored_count` is the number of versions in the subject's data.
fn get_default_session_count(selection: VersionSelection, stored_count: usize) -> usize {
    match selection {
        VersionSelection::AllFaults => 1,
        VersionSelection::PerSuite | VersionSelection::Once | VersionSelection::First if stored_count > 0 => {
            stored_count.min(DEFAULT_SESSION_COUNT)
        }
        _ => DEFAULT_SESSION_COUNT,
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// The subject has six versions of one fault each, and a seventh fault that no test detects.
    fn build_sampler(selection: &str, session_count: usize) -> Result<VersionSampler, String> {
        let faults = Matrix::from_rows(7, std::iter::once(0..6));
        let subject = Subject {
            versions: (0..6).map(|fault| vec![fault]).collect(),
            ..Subject::default()
        };
        let config = toml::from_str(&format!("pick = '{selection}'\ncount = {session_count}")).unwrap();
        VersionSampler::new(config, Protocol::Sessions, &subject, &faults, Seed::new(1), false)
    }

    fn sample_faults(sampler: &VersionSampler, suite_id: usize) -> Vec<u32> {
        sampler.sample_versions(suite_id).concat()
    }

    #[test]
    fn only_per_suite_selection_varies_between_suites() {
        let per_suite = build_sampler("per-suite", 5).unwrap();
        assert_ne!(sample_faults(&per_suite, 0), sample_faults(&per_suite, 1));

        let once = build_sampler("once", 5).unwrap();
        assert_eq!(sample_faults(&once, 0), sample_faults(&once, 1));

        let first = build_sampler("first", 5).unwrap();
        assert_eq!(sample_faults(&first, 1), [0, 1, 2, 3, 4]);
    }

    #[test]
    fn each_detectable_fault_is_sampled_exactly_once() {
        for (selection, session_count) in [("per-suite", 6), ("fixed-when-found", 4), ("fixed-when-found", 20)] {
            let mut faults = sample_faults(&build_sampler(selection, session_count).unwrap(), 3);
            faults.sort_unstable();
            assert_eq!(faults, [0, 1, 2, 3, 4, 5]);
        }
    }

    #[test]
    fn rejects_more_sessions_than_versions() {
        assert!(build_sampler("per-suite", 7).is_err_and(|message| message.contains("6 versions, not 7")));
    }
}
