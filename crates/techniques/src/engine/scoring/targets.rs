//! Finds the position at which an order first reaches each target (fault or statement). Metrics are functions of these
//! positions.

use multiversion::multiversion;
use priolab_model::{BitSet, Matrix};

use crate::KnownFaults;
use crate::metrics::{Hit, Outcome};

/// A bit mask over a session's reachable targets, in ascending order of target.
pub type TargetMask = u16;

/// The matrix columns that a session should reach: a version's faults, or the statements.
pub struct Targets<'a> {
    pub matrix: &'a Matrix,
    /// The targets that some test of the suite reaches.
    pub reachable: BitSet,
    /// The tests of the suite that reach at least one target.
    pub reaching_tests: BitSet,
    /// The target mask of each test of the suite. Empty if the targets do not fit a [`TargetMask`].
    pub masks_by_test: Vec<TargetMask>,
    weights: Option<&'a [f64]>,
    suite_target_count: usize,
    suite_target_weight: f64,
    pool_target_count: usize,
}

impl<'a> Targets<'a> {
    /// Creates the targets for the `requested` columns of `matrix` and the suite `pool_ids`. The pool must reach all of
    /// these columns.
    pub fn new(matrix: &'a Matrix, pool_ids: &[u32], requested: &BitSet) -> Self {
        let mut reachable = BitSet::new(matrix.column_count());
        let mut reaching_tests = BitSet::new(pool_ids.len());
        for (test, &id) in pool_ids.iter().enumerate() {
            let row = matrix.row(id as usize);
            row.add_to(&mut reachable);
            if row.blocks().any(|(index, word)| word & requested.words()[index] != 0) {
                reaching_tests.insert(test);
            }
        }
        reachable.intersect_with(requested);
        Self::from_sets(matrix, reachable, reaching_tests, requested.count(), None)
    }

    pub fn from_sets(
        matrix: &'a Matrix,
        reachable: BitSet,
        reaching_tests: BitSet,
        pool_target_count: usize,
        weights: Option<&'a [f64]>,
    ) -> Self {
        let suite_target_count = reachable.count();
        let suite_target_weight = weights.map_or(suite_target_count as f64, |weights| {
            reachable.iter().map(|target| weights[target]).sum()
        });
        Self {
            matrix,
            reachable,
            reaching_tests,
            masks_by_test: Vec::new(),
            weights,
            suite_target_count,
            suite_target_weight,
            pool_target_count,
        }
    }

    /// Returns the view that is passed to a technique with fault access.
    pub fn known_faults(&self) -> KnownFaults<'_> {
        KnownFaults {
            matrix: self.matrix,
            faults: &self.reachable,
            failing: &self.reaching_tests,
        }
    }

    /// Returns the number of targets that `test` reaches.
    pub fn count_reached_by(&self, test: usize, pool_ids: &[u32]) -> u32 {
        match self.masks_by_test.get(test) {
            Some(mask) => mask.count_ones(),
            None => self.matrix.row(pool_ids[test] as usize).count_in(&self.reachable),
        }
    }

    /// Overwrites `hits` with the first hits in `order`.
    pub fn find_hits(&self, order: &[u32], pool_ids: &[u32], hits: &mut Vec<Hit>) {
        hits.clear();
        if self.masks_by_test.is_empty() {
            return scan_rows(self, order, pool_ids, hits);
        }
        let mut missing = ((1u32 << self.suite_target_count) - 1) as TargetMask;
        for (position, &test) in order.iter().enumerate() {
            let newly_reached = self.masks_by_test[test as usize] & missing;
            if newly_reached != 0 {
                hits.push(self.create_hit(newly_reached, position));
                missing ^= newly_reached;
            }
            if missing == 0 {
                break;
            }
        }
    }

    /// Fills in [`Targets::masks_by_test`] if the targets fit a mask. `detectors` has one row of tests per target.
    pub fn index_by_test(&mut self, detectors: &Matrix) {
        if self.suite_target_count <= TargetMask::BITS as usize {
            self.masks_by_test = vec![0; detectors.column_count()];
            for (bit, target) in self.reachable.iter().enumerate() {
                for (index, word) in detectors.row(target).blocks() {
                    for test in BitSet::members_of_word(index, word) {
                        self.masks_by_test[test] |= 1 << bit;
                    }
                }
            }
        }
    }

    #[inline]
    pub fn create_hit(&self, targets: TargetMask, position: usize) -> Hit {
        let members = self
            .reachable
            .iter()
            .enumerate()
            .filter(|(bit, _)| targets >> bit & 1 == 1);
        let count = targets.count_ones() as usize;
        let weight = self
            .weights
            .map_or(count as f64, |weights| members.map(|(_, target)| weights[target]).sum());
        Hit {
            position,
            count,
            weight,
        }
    }

    /// Creates an outcome without times for a suite of `test_count` tests, of which `run_count` ran.
    pub fn create_outcome<'h>(&self, hits: &'h [Hit], test_count: usize, run_count: usize) -> Outcome<'h> {
        let Self {
            suite_target_count,
            suite_target_weight,
            pool_target_count,
            ..
        } = *self;
        Outcome {
            test_count,
            run_count,
            hits,
            suite_target_count,
            suite_target_weight,
            pool_target_count,
            ends: &[],
            total_time: 0,
            build: None,
            details: None,
        }
    }
}

/// Finds the first hits by scanning matrix rows, for targets that do not fit a [`TargetMask`].
#[multiversion(targets("x86_64+avx2+bmi1+bmi2+popcnt"))]
fn scan_rows(targets: &Targets, order: &[u32], pool_ids: &[u32], hits: &mut Vec<Hit>) {
    let mut missing = targets.reachable.clone();
    let mut missing_count = targets.suite_target_count;
    for (position, &test) in order.iter().enumerate() {
        if missing_count == 0 {
            break;
        }
        if !targets.reaching_tests.contains(test as usize) {
            continue;
        }
        let row = targets.matrix.row(pool_ids[test as usize] as usize);
        let count = row.count_in(&missing) as usize;
        if count > 0 {
            let sum_weights = |weights: &[f64]| {
                row.columns()
                    .filter(|&target| missing.contains(target))
                    .map(|target| weights[target])
                    .sum()
            };
            hits.push(Hit {
                position,
                count,
                weight: targets.weights.map_or(count as f64, sum_weights),
            });
            row.remove_from(&mut missing);
            missing_count -= count;
        }
    }
}
