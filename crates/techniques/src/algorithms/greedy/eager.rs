//! Eager greedy search: keeps every test's gain exact, which is faster on a dense matrix with many rounds remaining.
//!
//! Requirements covered by the same tests form a class. The first column represents the class, with the class's size as
//! its weight.

use foldhash::{HashMap, HashMapExt};
use priolab_model::{BitSet, Matrix};

use super::candidate::RankedCandidate;
use super::counters::{BLOCK_SIZE, Counters};

/// From the high bits down: a candidate's utility, its inverted rank and its index. The highest key is the best
/// candidate.
type SortKey = u128;

pub struct EagerSearch<'a> {
    matrix: &'a Matrix,
    /// The candidates by ascending cost, then by rank.
    entries: Vec<RankedCandidate>,
    remaining: BitSet,
    /// The first column of each class.
    columns: BitSet,
    /// The class that each member of `columns` represents.
    column_classes: Vec<u32>,
    weights: Vec<u32>,
    gains: Counters,
    /// The latest key of each group of 64 candidates, which is an upper bound until the next round.
    bounds: Vec<SortKey>,
}

impl<'a> EagerSearch<'a> {
    /// Whether a round over `test_count` rows and `column_count` columns costs less than scanning `word_count` words.
    pub fn is_cheaper(test_count: usize, column_count: usize, word_count: usize) -> bool {
        column_count * test_count.div_ceil(BLOCK_SIZE) <= word_count
    }

    pub fn new(matrix: &'a Matrix, mut entries: Vec<RankedCandidate>, requirements: &BitSet) -> Self {
        entries.sort_unstable_by_key(|entry| (entry.cost.to_bits(), entry.rank));
        Self::with_weights(matrix, entries, requirements, |_| 1)
    }

    fn with_weights(
        matrix: &'a Matrix,
        entries: Vec<RankedCandidate>,
        requirements: &BitSet,
        get_weight: impl Fn(usize) -> u32,
    ) -> Self {
        let covering_tests =
            matrix.transpose_submatrix(&entries.iter().map(|entry| entry.row).collect::<Vec<_>>(), requirements);
        let mut columns = BitSet::new(matrix.column_count());
        let mut column_classes = vec![0; matrix.column_count()];
        let mut class_by_tests = HashMap::with_capacity(covering_tests.row_count());
        let mut sets = Vec::new();
        let mut weights = Vec::new();
        for (column, tests) in requirements.iter().zip(covering_tests.iter()) {
            let class = *class_by_tests.entry(tests).or_insert_with(|| {
                columns.insert(column);
                column_classes[column] = sets.len() as u32;
                sets.push(tests);
                weights.push(0);
                sets.len() - 1
            });
            weights[class] += get_weight(column);
        }
        let remaining = BitSet::from_members(entries.len(), 0..entries.len());
        let bounds = vec![SortKey::MAX; entries.len().div_ceil(64)];
        let gains = Counters::new(entries.len(), &sets, &weights);
        Self {
            matrix,
            entries,
            remaining,
            columns,
            column_classes,
            weights,
            gains,
            bounds,
        }
    }

    pub fn start_round(&mut self) {
        if self.entries.len() > BLOCK_SIZE && 2 * self.remaining.count() <= self.entries.len() {
            let get_weight = |column: usize| self.weights[self.column_classes[column] as usize];
            *self = Self::with_weights(self.matrix, self.list_remaining(), &self.columns, get_weight);
        }
        self.gains.restore();
        self.bounds.fill(SortKey::MAX);
    }

    /// Removes the candidate with the highest utility and subtracts its coverage from the gains. Returns `None` if all
    /// gains are zero.
    pub fn take_best(&mut self, uncovered: &BitSet) -> Option<RankedCandidate> {
        let mut best_key = 0;
        for group in 0..self.bounds.len() {
            if self.bounds[group] > best_key {
                self.bounds[group] = self.compute_best_key(group);
                best_key = best_key.max(self.bounds[group]);
            }
        }
        if best_key == 0 {
            return None;
        }
        let position = best_key as u32 as usize;
        self.remaining.remove(position);
        for (index, word) in self.matrix.row(self.entries[position].row as usize).blocks() {
            for column in BitSet::members_of_word(index, word & uncovered.words()[index] & self.columns.words()[index])
            {
                let class = self.column_classes[column];
                self.gains.subtract(class, self.weights[class as usize]);
            }
        }
        self.gains.apply_pending();
        Some(self.entries[position])
    }

    pub fn list_remaining(&self) -> Vec<RankedCandidate> {
        self.remaining.iter().map(|position| self.entries[position]).collect()
    }

    /// Returns the highest key in `group`, or 0 if all of its gains are zero.
    #[inline(always)]
    fn compute_best_key(&self, group: usize) -> SortKey {
        let mut best_key = 0;
        let mut mask = self.remaining.words()[group];
        let min_cost = self.entries[64 * group].cost;
        while let (gain @ 1.., members) = self.gains.find_max(group, mask) {
            let member = members.trailing_zeros() as usize;
            let RankedCandidate { rank, cost, .. } = self.entries[64 * group + member];
            // Non-negative floats have the same order as their bit patterns.
            let compute_utility = |gain: u32, cost: f64| SortKey::from((f64::from(gain) / cost).to_bits());
            best_key = best_key
                .max(compute_utility(gain, cost) << 64 | SortKey::from(!rank) << 32 | (64 * group + member) as SortKey);
            // Only a cheaper candidate can have a higher utility, and each of those has a lower gain.
            if cost == min_cost || compute_utility(gain - 1, min_cost) < best_key >> 64 {
                break;
            }
            mask &= (1 << member) - 1;
        }
        best_key
    }
}
