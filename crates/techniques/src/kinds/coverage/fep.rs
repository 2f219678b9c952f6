//! Ordering by fault-exposing potential (FEP): the probability that a test reveals a fault in a given statement.

use std::cmp::Reverse;
use std::collections::BinaryHeap;

use priolab_model::FEP;

use crate::{CoverageNeed, Kind, OrderDependency, ParamError, Params, Prefix, Recipe, Session, Suite};

pub const TOTAL: Kind = Kind {
    name: "fep-total",
    summary: "highest sum of fault-exposing potentials",
    source: "Rothermel et al. 2001, reconstructed",
    build: |params| build_recipe(params, order_by_total),
};

pub const ADDITIONAL: Kind = Kind {
    name: "fep-additional",
    summary: "highest additional confidence in the statements, by fault-exposing potential",
    source: "Rothermel et al. 2001, reconstructed",
    build: |params| build_recipe(params, order_by_additional),
};

/// A smaller residual risk is flushed to 0, because arithmetic on subnormal numbers is slow.
const MIN_RESIDUAL_RISK: f64 = 1e-280;

fn build_recipe(params: &mut Params, order_tests: fn(&Suite, &Session) -> Vec<u32>) -> Result<Recipe, ParamError> {
    let criteria = params.strings("coverage", &[FEP])?;
    Ok(Recipe::ordering(OrderDependency::Constant, order_tests).covering(CoverageNeed::Required(criteria)))
}

/// Returns the statements that `test` can expose a fault in, each with its potential.
fn iterate_potentials<'a>(suite: &Suite<'a>, test: u32) -> impl Iterator<Item = (usize, f64)> + use<'a> {
    suite.matrix().weighted_row(suite.pool_ids[test as usize] as usize)
}

/// Returns a key that orders like the sum of the non-negative `terms`.
///
/// The sum is rounded to 33 significant bits, so that the tie rule also applies to sums that differ only by rounding
/// error, such as 0.1 + 0.2 and 0.3.
fn compute_sum_key(terms: impl Iterator<Item = f64>) -> u64 {
    const DROPPED_BITS: u32 = 20;

    let sum = terms.fold(0.0, |sum, term| sum + term);
    (f64::to_bits(sum) + (1 << (DROPPED_BITS - 1))) >> DROPPED_BITS
}

fn order_by_total(suite: &Suite, session: &Session) -> Vec<u32> {
    let mut tests = suite.compute_tie_order(session);
    tests.sort_by_cached_key(|&test| {
        Reverse(compute_sum_key(
            iterate_potentials(suite, test).map(|(_, potential)| potential),
        ))
    });
    tests
}

/// Repeatedly selects the test with the largest sum of (1 − C(s))·FEP(s, t), and adds those terms to the confidence C.
///
/// The residual risk 1 − C is stored in place of C, which would round to 1 after a few dozen tests. Gains only
/// decrease, so a gain is recomputed only when its last value is the largest (lazy greedy).
fn order_by_additional(suite: &Suite, session: &Session) -> Vec<u32> {
    let tests = suite.compute_tie_order(session);
    let mut residual_risks = vec![1.0; suite.matrix().column_count()];
    let compute_gain = |position: usize, residual_risks: &[f64]| {
        let potentials = iterate_potentials(suite, tests[position]);
        let gain = compute_sum_key(potentials.map(|(statement, potential)| residual_risks[statement] * potential));
        (gain, Reverse(position))
    };

    let mut gain_bounds: BinaryHeap<_> = (0..tests.len())
        .map(|position| compute_gain(position, &residual_risks))
        .collect();
    let mut prefix = Prefix::new(session);
    while !prefix.is_complete()
        && let Some((_, Reverse(position))) = gain_bounds.pop()
    {
        let gain = compute_gain(position, &residual_risks);
        if gain_bounds.peek().is_some_and(|&next_bound| next_bound > gain) {
            gain_bounds.push(gain);
            continue;
        }

        prefix.push(tests[position]);
        for (statement, potential) in iterate_potentials(suite, tests[position]) {
            let risk = residual_risks[statement] * (1.0 - potential);
            residual_risks[statement] = if risk < MIN_RESIDUAL_RISK { 0.0 } else { risk };
        }
    }
    prefix.into_order()
}

#[cfg(test)]
mod tests {
    use priolab_model::Matrix;
    use proptest::collection::vec;
    use proptest::prelude::*;

    use crate::kinds::build_proptest_config;
    use crate::testing::SuiteFixture;

    fn create_fixture(rows: &[impl AsRef<[f64]>]) -> SuiteFixture {
        let rows = rows.iter().map(|row| row.as_ref().iter().copied().enumerate());
        SuiteFixture::with_matrix(Matrix::from_weighted_rows(0, rows))
    }

    /// Reference implementation of `order_by_additional`, with a full scan for each position.
    fn order_naively(rows: &[Vec<f64>]) -> Vec<u32> {
        let mut confidences = vec![0.0; rows[0].len()];
        let mut remaining: Vec<usize> = (0..rows.len()).collect();
        let mut order = Vec::new();
        while !remaining.is_empty() {
            let mut best_index = 0;
            let mut best_gain = -1.0;
            for (index, &test) in remaining.iter().enumerate() {
                let gain: f64 = rows[test]
                    .iter()
                    .zip(&confidences)
                    .map(|(fep, confidence)| (1.0 - confidence) * fep)
                    .sum();
                if gain > best_gain {
                    best_index = index;
                    best_gain = gain;
                }
            }
            let test = remaining.remove(best_index);
            for (confidence, fep) in confidences.iter_mut().zip(&rows[test]) {
                *confidence += (1.0 - *confidence) * fep;
            }
            order.push(test as u32);
        }
        order
    }

    #[test]
    fn additional_discounts_statements_that_earlier_tests_exercised() {
        // The sums are 0.9, 1.4, 0.5 and 0. After test 1, test 0 gains 0.2·0.9 and test 2 gains 0.5.
        let fixture = create_fixture(&[[0.9, 0.0, 0.0], [0.8, 0.6, 0.0], [0.0, 0.0, 0.5], [0.0, 0.0, 0.0]]);
        assert_eq!(fixture.compute_order("fep-total", ""), [1, 0, 2, 3]);
        assert_eq!(fixture.compute_order("fep-additional", ""), [1, 2, 0, 3]);
    }

    #[test]
    fn rounding_error_does_not_break_ties() {
        let fixture = create_fixture(&[[0.3, 0.0], [0.1, 0.2]]);
        assert_eq!(fixture.compute_order("fep-total", ""), [0, 1]);
        assert_eq!(fixture.compute_order("fep-additional", ""), [0, 1]);
    }

    #[test]
    fn additional_still_discriminates_after_confidence_rounds_to_one() {
        let mut rows = vec![[0.9]; 40];
        rows.extend([[0.1], [0.2]]);
        assert_eq!(
            create_fixture(&rows).compute_order("fep-additional", "")[40..],
            [41, 40]
        );
    }

    #[test]
    fn unweighted_coverage_has_potential_one() {
        let fixture = SuiteFixture::with_coverage(&[&[0], &[0, 1, 2], &[1, 2], &[3]]);
        assert_eq!(fixture.compute_order("fep-total", ""), [1, 2, 0, 3]);
        assert_eq!(fixture.compute_order("fep-additional", ""), [1, 3, 0, 2]);
    }

    proptest! {
        #![proptest_config(build_proptest_config(64))]

        /// Multiples of 1/4 keep all arithmetic exact, and produce many ties.
        #[test]
        fn lazy_additional_matches_definition(rows in vec(vec((0..=4).prop_map(|n| f64::from(n) / 4.0), 5), 1..12)) {
            prop_assert_eq!(create_fixture(&rows).compute_order("fep-additional", ""), order_naively(&rows));
        }
    }
}
