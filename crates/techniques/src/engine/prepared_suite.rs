//! Precomputed fault, coverage and time data of a pool and a suite. The engine scores with it and hides it from
//! techniques.

use priolab_model::{BitSet, Matrix, Nanos, Subject, Version};

use super::scoring::targets::Targets;
use crate::TrainingHistory;
use crate::metrics::Target;
use crate::technique::ties::Shuffle;

/// The maximum of tests × sessions for which a suite caches a few bytes per test and session.
const MAX_CACHED_CELLS: usize = 1 << 23;

/// A subject's faults, coverage and times, prepared once for all its suites.
pub struct PreparedPool<'a> {
    faults: &'a Matrix,
    detectable: BitSet,
    severities: Option<&'a [f64]>,
    /// For each criterion that a metric scores: its matrix, and the requirements that the pool covers.
    coverage: Vec<(Target, &'a Matrix, BitSet)>,
    pub(super) training_histories: Vec<TrainingHistory<'a>>,
    times: Option<&'a [Nanos]>,
}

impl<'a> PreparedPool<'a> {
    /// Prepares a pool. `severities` has one weight per fault, and `times` one duration per test.
    pub fn new(faults: &'a Matrix, severities: Option<&'a [f64]>, times: Option<&'a [Nanos]>) -> Self {
        Self {
            faults,
            detectable: faults.used_columns(),
            severities,
            coverage: Vec::new(),
            training_histories: Vec::new(),
            times,
        }
    }

    /// Adds the coverage `matrix` that the metrics of `target` score, unless that target is already present.
    pub fn add_coverage(&mut self, target: Target, matrix: &'a Matrix) {
        if self.coverage.iter().all(|&(known, ..)| known != target) {
            self.coverage.push((target, matrix, matrix.used_columns()));
        }
    }

    /// Adds a subject with builds on which techniques train before each suite.
    pub fn add_training_subject(&mut self, subject: &'a Subject) {
        self.training_histories.push(TrainingHistory::from_subject(subject));
    }

    /// The faults that some test of the pool detects.
    pub fn detectable(&self) -> &BitSet {
        &self.detectable
    }
}

/// How the faults of a suite's sessions are determined.
#[derive(Clone, Copy)]
pub enum FaultSchedule<'a> {
    /// One session on each version.
    Sessions(&'a [&'a Version]),
    /// One order, scored against each version.
    OneOrder(&'a [&'a Version]),
    /// The faults introduced before each session. Each remains present until a test that detects it runs.
    FixedWhenFound(&'a [&'a Version]),
}

/// A suite with the faults of its sessions, prepared once for every technique and budget.
pub struct PreparedSuite<'a> {
    pub(super) pool: &'a PreparedPool<'a>,
    /// The suite's index in its plan.
    pub(super) index: usize,
    pub(super) pool_ids: &'a [u32],
    pub(super) fault_schedule: FaultSchedule<'a>,
    /// The indices of all tests, in suite order.
    pub(super) all_tests: Vec<u32>,
    pub(super) times: Option<Vec<Nanos>>,
    /// The transposed fault matrix: one row per fault, one column per test of the suite.
    pub(super) detectors: Matrix,
    /// The faults of each session. Empty if they depend on which tests ran.
    pub(super) versions: Vec<Targets<'a>>,
    /// The requirements of each criterion that a metric scores.
    pub(super) coverage: Vec<(Target, Targets<'a>)>,
    /// Each session's random tie order, shared by all techniques and budgets. Empty for a large suite.
    pub(super) shuffles: Vec<Shuffle>,
}

impl<'a> PreparedSuite<'a> {
    /// Prepares the suite that consists of the pool's tests `pool_ids`.
    pub fn new(pool: &'a PreparedPool<'a>, pool_ids: &'a [u32], fault_schedule: FaultSchedule<'a>) -> Self {
        let mut prepared = Self {
            pool,
            pool_ids,
            fault_schedule,
            all_tests: (0..pool_ids.len() as u32).collect(),
            times: pool
                .times
                .map(|times| pool_ids.iter().map(|&id| times[id as usize]).collect()),
            detectors: pool.faults.transpose_rows(pool_ids),
            versions: Vec::new(),
            shuffles: Vec::new(),
            index: 0,
            coverage: pool
                .coverage
                .iter()
                .map(|(target, matrix, covered)| (*target, Targets::new(matrix, pool_ids, covered)))
                .collect(),
        };
        if let FaultSchedule::Sessions(versions) | FaultSchedule::OneOrder(versions) = fault_schedule {
            prepared.versions = versions
                .iter()
                .map(|version| prepared.build_fault_targets(version.iter().copied()))
                .collect();
        }
        if prepared.is_cacheable() {
            prepared.shuffles.resize_with(prepared.versions.len(), Shuffle::default);
        }
        prepared
    }

    /// Sets the suite's index in its plan, which techniques receive.
    pub fn with_index(self, index: usize) -> Self {
        Self { index, ..self }
    }

    /// Overrides the pool's test times with `times`, which is in suite order.
    pub fn with_times(self, times: Vec<Nanos>) -> Self {
        Self {
            times: Some(times),
            ..self
        }
    }

    /// Builds the targets of a session with the faults `present_faults`.
    pub(super) fn build_fault_targets(&self, present_faults: impl Iterator<Item = u32>) -> Targets<'a> {
        let PreparedPool {
            faults,
            detectable,
            severities,
            ..
        } = self.pool;
        let mut reachable = BitSet::new(faults.column_count());
        let mut failing = BitSet::new(self.all_tests.len());
        let mut pool_target_count = 0;
        for fault in present_faults
            .map(|fault| fault as usize)
            .filter(|&fault| detectable.contains(fault))
        {
            pool_target_count += 1;
            if !self.detectors.row(fault).is_empty() {
                reachable.insert(fault);
                self.detectors.row(fault).add_to(&mut failing);
            }
        }
        let mut targets = Targets::from_sets(faults, reachable, failing, pool_target_count, *severities);
        if self.is_cacheable() {
            targets.index_by_test(&self.detectors);
        }
        targets
    }

    /// Whether the suite is small enough to cache a few bytes per test and session.
    fn is_cacheable(&self) -> bool {
        let (FaultSchedule::Sessions(sessions)
        | FaultSchedule::OneOrder(sessions)
        | FaultSchedule::FixedWhenFound(sessions)) = self.fault_schedule;
        self.all_tests.len() * sessions.len() <= MAX_CACHED_CELLS
    }
}
