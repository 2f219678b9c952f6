//! Presolve: merges requirements that have the same tests, and removes dominated tests.

use std::cmp::Reverse;

use foldhash::HashMap;
use priolab_model::{BitSet, Matrix, MatrixBuilder, Row};

use crate::solvers::solution::StepBudget;

/// The presolved instance. Tests are sorted by ascending cost, and requirements by ascending test count.
#[derive(Debug)]
pub struct Problem {
    /// Each test's index in the solver's input.
    pub input_indices: Vec<usize>,
    pub costs: Vec<u64>,
    pub capacity: u64,
    /// Per test: the number of input requirements that only it covers. Those are in neither matrix.
    pub unique_counts: Vec<u64>,
    /// Per merged requirement: the number of input requirements that it represents.
    pub weights: Vec<u64>,
    pub by_test: Matrix,
    pub by_requirement: Matrix,
}

impl Problem {
    pub fn presolve(
        rows: &[Row],
        column_count: usize,
        costs: &[u64],
        capacity: u64,
        mut tests: Vec<usize>,
        steps: &mut StepBudget,
    ) -> Self {
        // In this order, a test comes after all tests that dominate it.
        let count_requirements = |index: usize| rows[index].words.iter().map(|word| word.count_ones()).sum::<u32>();
        tests.sort_by_cached_key(|&index| (costs[index], Reverse(count_requirements(index))));
        let by_test = collect_matrix(tests.iter().map(|&index| rows[index]), column_count);
        let merged = Self::merge_requirements(
            &by_test,
            &vec![1; column_count],
            vec![0; tests.len()],
            tests,
            costs,
            capacity,
        );

        let kept_tests = merged.find_undominated_tests(steps);
        if kept_tests.len() == merged.input_indices.len() {
            return merged;
        }

        let by_test = collect_matrix(
            kept_tests.iter().map(|&test| merged.by_test.row(test)),
            merged.weights.len(),
        );
        let (unique_counts, input_indices) = kept_tests
            .iter()
            .map(|&test| (merged.unique_counts[test], merged.input_indices[test]))
            .unzip();
        Self::merge_requirements(&by_test, &merged.weights, unique_counts, input_indices, costs, capacity)
    }

    fn merge_requirements(
        by_test: &Matrix,
        weights: &[u64],
        mut unique_counts: Vec<u64>,
        input_indices: Vec<usize>,
        costs: &[u64],
        capacity: u64,
    ) -> Self {
        let by_requirement = by_test.transposed();
        let mut position_by_row: HashMap<Row, usize> = HashMap::default();
        let mut shared_requirements: Vec<(usize, u64)> = Vec::new();
        for (requirement, tests) in by_requirement.iter().enumerate() {
            if by_requirement.count_entries(requirement) <= 1 {
                for test in tests.columns() {
                    unique_counts[test] += weights[requirement];
                }
                continue;
            }
            let position = *position_by_row.entry(tests).or_insert_with(|| {
                shared_requirements.push((requirement, 0));
                shared_requirements.len() - 1
            });
            shared_requirements[position].1 += weights[requirement];
        }
        shared_requirements.sort_by_key(|&(requirement, _)| by_requirement.count_entries(requirement));
        let by_requirement = collect_matrix(
            shared_requirements.iter().map(|&(index, _)| by_requirement.row(index)),
            input_indices.len(),
        );
        Self {
            costs: input_indices.iter().map(|&index| costs[index]).collect(),
            input_indices,
            capacity,
            unique_counts,
            weights: shared_requirements.iter().map(|&(_, weight)| weight).collect(),
            by_test: by_requirement.transposed(),
            by_requirement,
        }
    }

    /// Returns the tests whose requirements are not a subset of an earlier test's. Uses at most about half of `steps`,
    /// and keeps the tests that it could not check.
    fn find_undominated_tests(&self, steps: &mut StepBudget) -> Vec<usize> {
        let reserved_steps = steps.0 / 2;
        let mut kept_tests = BitSet::new(self.input_indices.len());
        let mut requirements = BitSet::new(self.weights.len());
        for (test, row) in self.by_test.iter().enumerate() {
            let may_be_dominated = self.unique_counts[test] == 0 && steps.0 > reserved_steps;
            let rarest_requirement = if may_be_dominated { row.columns().next() } else { None };
            row.add_to(&mut requirements);
            let is_dominated = rarest_requirement.is_some_and(|rarest_requirement| {
                let dominators = self.by_requirement.row(rarest_requirement).blocks();
                let mut dominators = dominators
                    .flat_map(|(index, word)| BitSet::members_of_word(index, word & kept_tests.words()[index]));
                dominators.any(|dominator| {
                    steps.consume(row.words.len());
                    let requirement_count = self.by_test.count_entries(test);
                    self.by_test.count_entries(dominator) >= requirement_count
                        && self.by_test.row(dominator).count_in(&requirements) == requirement_count
                })
            });
            row.remove_from(&mut requirements);
            if !is_dominated {
                kept_tests.insert(test);
            }
        }
        kept_tests.iter().collect()
    }

    /// Returns the number of input requirements that `tests` cover.
    pub fn compute_coverage(&self, tests: &[usize]) -> u64 {
        let mut covered = BitSet::new(self.weights.len());
        for &test in tests.iter() {
            self.by_test.row(test).add_to(&mut covered);
        }
        tests
            .iter()
            .map(|&test| self.unique_counts[test])
            .chain(covered.iter().map(|index| self.weights[index]))
            .sum()
    }
}

fn collect_matrix<'a>(rows: impl Iterator<Item = Row<'a>>, column_count: usize) -> Matrix {
    let mut builder = MatrixBuilder::default();
    for row in rows {
        builder.push_words(row.indices.iter().copied().zip(row.words.iter().copied()));
    }
    builder.finish(column_count)
}
