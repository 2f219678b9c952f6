//! Builds the order by lazy greedy selection. A test's utility is its expected number of additional faults per cost.

use std::collections::BinaryHeap;
use std::collections::binary_heap::PeekMut;

use multiversion::multiversion;

use super::constants::{SuiteConstants, odds_to_probability};
use super::hypotheses::FaultModel;
use super::regions::Regions;
use crate::{Prefix, Session, Verdicts};

/// The fraction of the consumed potential that is restored per session, since new faults keep appearing.
const RENEWAL_RATE: f32 = 0.002;
/// A test is accepted once its utility reaches this fraction of its upper bound, the largest in the heap.
const INITIAL_ACCEPTANCE_RATIO: f32 = 0.85;
/// The order length at which the acceptance ratio has fallen to half.
const ACCEPTANCE_HALVING_LENGTH: f32 = 48.0;
/// The limit of consecutive selections that cover no new region. The remaining tests are then ordered by their bounds.
const MAX_STALLED_SELECTIONS: usize = 10;
/// A selected test with a lower detection probability leaves the hypothesis unchanged, which saves a pass over all
/// tests.
const MIN_DETECTION_PROBABILITY: f32 = 0.001;

pub struct Planner {
    constants: SuiteConstants,
    /// Per test: the fraction of the faults that it detects which its runs have not revealed yet.
    potential: Vec<f32>,
    /// Per region: the potential that its tests have consumed.
    explored: Vec<f32>,
    /// The factor on a region's utility, indexed by the number of its tests already selected.
    selection_discounts: [f32; 256],
}

impl Planner {
    pub fn new(regions: &Regions, constants: SuiteConstants) -> Self {
        let potential = vec![1.0; regions.tests.column_count()];
        let explored = vec![0.0; regions.weights.len()];
        let compute_discount = |selected_count: usize| 1.0 + constants.selected_discount * selected_count as f32;
        Self {
            constants,
            potential,
            explored,
            selection_discounts: std::array::from_fn(|count| 1.0 / (compute_discount(count) * compute_discount(count))),
        }
    }

    pub fn record_verdicts(&mut self, verdicts: &Verdicts, regions: &Regions) {
        let depletion_fractions =
            [self.constants.pass_depletion, self.constants.failure_depletion].map(odds_to_probability);
        for test in verdicts.ran.iter() {
            let consumed_potential =
                self.potential[test] * depletion_fractions[usize::from(verdicts.failed.contains(test))];
            self.potential[test] -= consumed_potential;
            for &region in regions.by_test.get(test).iter() {
                self.explored[region as usize] += consumed_potential;
            }
        }

        for potential in &mut self.potential {
            *potential += RENEWAL_RATE * (1.0 - *potential);
        }

        for explored in &mut self.explored {
            *explored *= 1.0 - RENEWAL_RATE;
        }
    }

    /// Appends `tests`, which are in tie-break order. `get_base_utility` gives a test's utility from other models.
    pub fn extend_prefix(
        &self,
        prefix: &mut Prefix,
        session: &Session,
        tests: &[u32],
        get_base_utility: impl Fn(u32) -> f32,
        regions: &Regions,
        fault_model: &FaultModel,
    ) {
        let SuiteConstants {
            exploration,
            past_discount,
            ..
        } = self.constants;
        let initial_utility: Vec<f32> = regions
            .weights
            .iter()
            .zip(&self.explored)
            .map(|(weight, explored)| exploration * weight / (1.0 + past_discount * explored))
            .collect();
        let mut expected_detections = vec![0.0; self.potential.len()];
        for &test in tests.iter() {
            expected_detections[test as usize] = get_base_utility(test);
        }

        let utility = initial_utility.clone();
        let selected_counts = vec![0; initial_utility.len()];
        let miss_probabilities = fault_model.presence.clone();
        let order = OrderBuilder {
            planner: self,
            session,
            regions,
            fault_model,
            initial_utility,
            utility,
            selected_counts,
            miss_probabilities,
            expected_detections,
        };
        build_order(order, tests, prefix);
    }
}

/// The state of the greedy selection. Utilities only decrease, so a test's last computed utility is an upper bound.
struct OrderBuilder<'a> {
    planner: &'a Planner,
    session: &'a Session<'a>,
    regions: &'a Regions,
    fault_model: &'a FaultModel,
    /// Per region: its utility before any selection, its current utility, and the number of its tests selected.
    initial_utility: Vec<f32>,
    utility: Vec<f32>,
    selected_counts: Vec<u8>,
    /// Per hypothesis: the probability that the fault is present and that no selected test detects it.
    miss_probabilities: Vec<f32>,
    /// Per test: the expected number of those faults that it detects.
    expected_detections: Vec<f32>,
}

/// A heap key: the bits of a utility in the high half, and the inverted position in the tie-break order in the low
/// half.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
struct UtilityBound(u64);

impl UtilityBound {
    fn new(utility: f32, position: usize) -> Self {
        Self(u64::from(utility.to_bits()) << 32 | u64::from(!(position as u32)))
    }

    fn utility(self) -> f32 {
        f32::from_bits((self.0 >> 32) as u32)
    }

    fn position(self) -> usize {
        !(self.0 as u32) as usize
    }
}

impl OrderBuilder<'_> {
    #[inline(always)]
    fn compute_utility(&self, test: u32, hypothesis_weight: f32) -> f32 {
        let index = test as usize;
        let (chunks, rest) = self.regions.by_test.get(index).as_chunks::<4>();
        let mut sums = [
            rest.iter().map(|&region| self.utility[region as usize]).sum(),
            0.0,
            0.0,
            0.0,
        ];
        for chunk in chunks {
            for (sum, &region) in sums.iter_mut().zip(chunk) {
                *sum += self.utility[region as usize];
            }
        }

        let unobserved_utility =
            self.planner.potential[index] * self.fault_model.sensitivity[index] * sums.iter().sum::<f32>();
        (unobserved_utility + hypothesis_weight * self.expected_detections[index].max(0.0))
            / self.session.cost(test) as f32
    }

    #[inline(always)]
    fn add_hypothesis(&mut self, hypothesis: usize, utility: f32) {
        for (expected_detections, probability) in self
            .expected_detections
            .iter_mut()
            .zip(self.fault_model.get_detection_probabilities(hypothesis))
        {
            *expected_detections += utility * probability;
        }
    }

    /// Updates the utilities for the selection of `test`. Returns whether it covers a new region.
    #[inline(always)]
    fn select_test(&mut self, test: usize) -> bool {
        for hypothesis in 0..self.miss_probabilities.len() {
            let detection_probability =
                self.miss_probabilities[hypothesis] * self.fault_model.get_detection_probabilities(hypothesis)[test];
            if detection_probability > MIN_DETECTION_PROBABILITY {
                self.miss_probabilities[hypothesis] -= detection_probability;
                self.add_hypothesis(hypothesis, -detection_probability);
            }
        }

        let mut covers_new_region = false;
        let region_count = self.initial_utility.len();
        let initial_utility = &self.initial_utility[..];
        let utility = &mut self.utility[..region_count];
        let selected_counts = &mut self.selected_counts[..region_count];
        for region in self.regions.by_test.get(test).iter().map(|&region| region as usize) {
            covers_new_region |= selected_counts[region] == 0;
            selected_counts[region] = selected_counts[region].saturating_add(1);
            utility[region] =
                initial_utility[region] * self.planner.selection_discounts[usize::from(selected_counts[region])];
        }
        covers_new_region
    }
}

/// Fills `prefix`. A test that exceeds the remaining budget is deferred until no other is left.
#[multiversion(targets("x86_64+avx2+bmi1+bmi2+popcnt"))]
fn build_order(mut order: OrderBuilder, tests: &[u32], prefix: &mut Prefix) {
    for hypothesis in 0..order.miss_probabilities.len() {
        order.add_hypothesis(hypothesis, order.miss_probabilities[hypothesis]);
    }

    let mut bounds = Vec::with_capacity(tests.len());
    for (position, &test) in tests.iter().enumerate() {
        bounds.push(UtilityBound::new(order.compute_utility(test, 1.0), position));
    }

    let mut bounds = BinaryHeap::from(bounds);
    let mut deferred_tests = Vec::new();
    let mut stalled_count = 0;
    let mut hypothesis_weight = 1.0;
    let mut acceptance_ratio = INITIAL_ACCEPTANCE_RATIO;
    while !prefix.is_complete()
        && let Some(mut top) = bounds.peek_mut()
    {
        let test = tests[top.position()];
        if (1..order.session.cost(test)).contains(&prefix.remaining_budget()) {
            deferred_tests.push(test);
        } else if stalled_count >= MAX_STALLED_SELECTIONS {
            prefix.push(test);
        } else {
            let utility = order.compute_utility(test, hypothesis_weight);
            if utility < acceptance_ratio * top.utility() {
                *top = UtilityBound::new(utility, top.position());
                continue;
            }
            stalled_count = if order.select_test(test as usize) {
                0
            } else {
                stalled_count + 1
            };
            prefix.push(test);
            let progress = 1.0 - prefix.remaining_budget() as f32 / order.session.capacity().max(1) as f32;
            hypothesis_weight = 1.0 / (1.0 + order.planner.constants.taper * progress * progress);
            acceptance_ratio =
                INITIAL_ACCEPTANCE_RATIO / (1.0 + prefix.tests().len() as f32 / ACCEPTANCE_HALVING_LENGTH);
        }
        PeekMut::pop(top);
    }
    prefix.fill(deferred_tests);
}
