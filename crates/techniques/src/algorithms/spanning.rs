//! Reduces a coverage matrix to a spanning set (Marré and Bertolino 2003): a smallest set of requirements such that any
//! tests that cover it cover all requirements.

use foldhash::HashSet;
use priolab_model::{BitSet, Matrix, Row};

/// Returns the rows `pool_ids` of `matrix`, with only the columns of a spanning set.
///
/// A requirement is dropped if all tests that cover another one cover it too. Of requirements with the same tests, one
/// is kept.
pub fn reduce_to_spanning_set(matrix: &Matrix, pool_ids: &[u32]) -> Matrix {
    let tests_by_requirement = matrix.transpose_rows(pool_ids);
    let mut seen = HashSet::default();
    let mut requirements: Vec<usize> = (0..tests_by_requirement.row_count()).collect();
    requirements.retain(|&requirement| {
        let tests = tests_by_requirement.row(requirement);
        !tests.is_empty() && seen.insert(tests)
    });
    requirements.sort_by_key(|&requirement| tests_by_requirement.count_entries(requirement));

    // A subset contains its own first test, so only the kept rows that start at one of a row's tests can be subsets.
    let mut kept_by_first_test: Vec<Vec<Row>> = vec![Vec::new(); pool_ids.len()];
    let mut test_set = BitSet::new(pool_ids.len());
    for requirement in requirements {
        let tests = tests_by_requirement.row(requirement);
        tests.add_to(&mut test_set);
        let is_subsumed = tests
            .columns()
            .flat_map(|test| &kept_by_first_test[test])
            .any(|kept| kept.blocks().all(|(index, word)| word & !test_set.words()[index] == 0));
        tests.remove_from(&mut test_set);

        if !is_subsumed {
            let first_test = tests.columns().next().expect("empty rows were dropped");
            kept_by_first_test[first_test].push(tests);
        }
    }

    let kept_rows = kept_by_first_test.iter().flatten().map(|tests| tests.columns());
    Matrix::from_rows(pool_ids.len(), kept_rows).transposed()
}

#[cfg(test)]
mod tests {
    use std::collections::BTreeSet;

    use proptest::prelude::{prop, prop_assert_eq, proptest};

    use super::*;
    use crate::kinds::build_proptest_config;

    fn list_column_sets(matrix: &Matrix) -> Vec<BTreeSet<usize>> {
        matrix.transposed().iter().map(|row| row.columns().collect()).collect()
    }

    proptest! {
        #![proptest_config(build_proptest_config(100))]

        #[test]
        fn keeps_each_minimal_set_of_tests_once(
            rows in prop::collection::vec(prop::collection::vec(0..40usize, 0..12), 1..80)
        ) {
            let matrix = Matrix::from_rows(40, rows.clone());
            let mut columns: BTreeSet<_> = list_column_sets(&matrix).into_iter().collect();
            columns.remove(&BTreeSet::new());
            let expected: Vec<_> = columns
                .iter()
                .filter(|&tests| columns.iter().all(|other| other == tests || !other.is_subset(tests)))
                .cloned()
                .collect();

            let pool_ids: Vec<u32> = (0..rows.len() as u32).collect();
            let reduced = reduce_to_spanning_set(&matrix, &pool_ids);
            let mut actual = list_column_sets(&reduced);
            actual.sort();
            prop_assert_eq!(reduced.row_count(), rows.len());
            prop_assert_eq!(actual, expected);
        }
    }
}
