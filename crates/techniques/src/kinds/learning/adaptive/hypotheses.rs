//! Explains past failures by a small set of fault hypotheses, and estimates which tests detect each fault.
//!
//! Tests are visited by ascending failure rate, since a test that rarely fails most likely detects a single fault. Each
//! one with an unexplained failure is the seed test of a new hypothesis: a fault that was present when the seed test
//! failed and absent when it passed. Another test can detect that fault only if it never passed while the fault was
//! present. Its detection probability grows with its failures in those sessions, and with its coverage of the regions
//! that best separate failures from passes.

use multiversion::multiversion;
use priolab_model::BitSet;

use super::constants::{SuiteConstants, odds_to_probability};
use super::regions::Regions;
use super::window::{SessionMask, VerdictWindow, WINDOW_SIZE, count_sessions, iterate_sessions};
use crate::Suite;

const MAX_HYPOTHESES: usize = 40;

/// Pseudo-counts of failures and passes: the Beta prior of a test's failure rate.
const TEST_PRIOR: (f32, f32) = (0.3, 0.5);
/// The Beta prior of the fraction of a region's tests that detect a fault in it.
const DETECTION_PRIOR: (f32, f32) = (1.4, 0.6);
/// Among tests with equal failure rates, the one with less coverage is preferred as a seed test.
const SIZE_PENALTY: f32 = 0.09;
/// A failure seeds a new hypothesis only if it is unexplained with at least this probability.
const MIN_UNEXPLAINED_PROBABILITY: f32 = 0.25;
/// Above this probability, fault localization treats a test as detecting the fault.
const DETECTOR_THRESHOLD: f32 = 0.6;
const MAX_DETECTION_PROBABILITY: f32 = 0.97;
/// The minimum detection probability of a test that never passed while the fault was present.
const MIN_DETECTION_PROBABILITY: f32 = 0.002;
/// The prior odds of the whole-program region against one other region.
const PROGRAM_PRIOR_ODDS: f32 = 3.5;
const INVERSE_TEMPERATURE: f32 = 1.5;
const TOP_REGION_COUNT: usize = 8;

pub struct FaultModel {
    /// Per hypothesis: the probability that the fault is present in the next session.
    pub presence: Vec<f32>,
    /// Per test: its likelihood of detecting an unobserved fault, relative to a test that never failed.
    pub sensitivity: Vec<f32>,
    /// The detection probabilities: one row per hypothesis and one column per test.
    detection: Vec<f32>,
    constants: SuiteConstants,
    coverage_fractions: Vec<f32>,
    /// The terms of the beta-binomial likelihood in [`FaultModel::compute_log_likelihood`].
    log_rising_factorials: Vec<[f32; 3]>,
    /// The tests that have failed, the best seed test first.
    failing_tests: Vec<FailingTest>,
}

struct FailingTest {
    test: usize,
    /// Per session in which it failed: the probability that no hypothesis so far explains the failure.
    unexplained: [f32; WINDOW_SIZE],
}

impl FailingTest {
    #[inline(always)]
    fn find_unexplained_sessions(&self, sessions: SessionMask, min_probability: f32) -> SessionMask {
        iterate_sessions(sessions)
            .map(|session| SessionMask::from(self.unexplained[session] >= min_probability) << session)
            .sum()
    }
}

/// A hypothesized fault: the sessions in which it was present or absent, and the tests that detect it.
struct FaultHypothesis {
    seed_test: usize,
    present: SessionMask,
    absent: SessionMask,
    detectors: BitSet,
}

/// A candidate location of a fault.
#[derive(Clone, Copy)]
struct ScoredRegion {
    /// The unnormalized log-posterior.
    score: f32,
    region: usize,
    /// The number of the region's tests that are known to detect the fault, and known not to.
    hit_count: u32,
    miss_count: u32,
}

impl ScoredRegion {
    const NONE: Self = Self {
        score: f32::NEG_INFINITY,
        region: 0,
        hit_count: 0,
        miss_count: 0,
    };
}

impl FaultModel {
    pub fn new(suite: &Suite, constants: SuiteConstants) -> Self {
        let (hit_prior, miss_prior) = DETECTION_PRIOR;
        let mut log_rising_factorials = vec![[0.0; 3]];
        for step in 0..suite.len() {
            let compute_next_term = |part: usize| {
                log_rising_factorials[step][part]
                    + libm::logf(step as f32 + [hit_prior, miss_prior, hit_prior + miss_prior][part])
            };
            log_rising_factorials.push([0, 1, 2].map(compute_next_term));
        }

        let coverage_fractions = suite
            .compute_coverage_fractions()
            .into_iter()
            .map(|fraction| fraction as f32)
            .collect();
        Self {
            presence: Vec::new(),
            sensitivity: vec![1.0; suite.len()],
            detection: Vec::new(),
            constants,
            coverage_fractions,
            log_rising_factorials,
            failing_tests: Vec::new(),
        }
    }

    /// Returns each test's probability of detecting the fault of `hypothesis`.
    #[inline(always)]
    pub fn get_detection_probabilities(&self, hypothesis: usize) -> &[f32] {
        &self.detection[hypothesis * self.coverage_fractions.len()..][..self.coverage_fractions.len()]
    }

    /// Recomputes all hypotheses from `window`, so that later sessions can split and merge earlier ones.
    pub fn infer_hypotheses(&mut self, window: &VerdictWindow, regions: &Regions) {
        infer_hypotheses(self, window, regions);
    }

    #[inline(always)]
    fn collect_failing_tests(&mut self, window: &VerdictWindow) {
        let compute_impurity = |test: usize| {
            window.estimate_failure_rate(test, !0, TEST_PRIOR) + SIZE_PENALTY * self.coverage_fractions[test]
        };
        let failing_tests = (0..self.coverage_fractions.len()).filter(|&test| window.failed[test] != 0);
        let mut keyed_tests: Vec<(u32, u32)> = failing_tests
            .map(|test| (compute_impurity(test).to_bits(), test as u32))
            .collect();
        keyed_tests.sort_unstable();
        self.failing_tests.clear();
        self.failing_tests
            .extend(keyed_tests.iter().map(|&(_, test)| FailingTest {
                test: test as usize,
                unexplained: [1.0; WINDOW_SIZE],
            }));
    }

    /// Returns the log-likelihood that `hit_count` tests of a region detect a fault in it and `miss_count` do not.
    #[inline(always)]
    fn compute_log_likelihood(&self, hit_count: u32, miss_count: u32) -> f32 {
        let hit_count = hit_count as usize;
        let miss_count = miss_count as usize;
        self.log_rising_factorials[hit_count][0] + self.log_rising_factorials[miss_count][1]
            - self.log_rising_factorials[hit_count + miss_count][2]
    }

    /// Sets each test's detection probability from coverage alone, by a softmax over the most likely regions.
    #[inline(always)]
    fn localize_fault(
        &self,
        hypothesis: &FaultHypothesis,
        non_detectors: &BitSet,
        regions: &Regions,
        probabilities: &mut [f32],
    ) {
        let detector_count = hypothesis.detectors.count() as u32;
        let log_outside_probability = libm::logf(odds_to_probability(self.constants.outside_detection_odds));
        let mut top_regions = [ScoredRegion::NONE; TOP_REGION_COUNT];
        for region in regions
            .by_test
            .get(hypothesis.seed_test)
            .iter()
            .map(|&region| region as usize)
        {
            let mut hit_count = 0;
            let mut miss_count = 0;
            for (index, word) in regions.tests.row(region).blocks() {
                hit_count += (word & hypothesis.detectors.words()[index]).count_ones();
                miss_count += (word & non_detectors.words()[index]).count_ones();
            }
            let prior = if region == regions.get_program_index() {
                libm::logf(PROGRAM_PRIOR_ODDS)
            } else {
                0.0
            };
            let score = INVERSE_TEMPERATURE
                * (self.compute_log_likelihood(hit_count, miss_count)
                    + (detector_count - hit_count) as f32 * log_outside_probability)
                + prior;

            // Insertion sort into the top regions, by descending score.
            let mut position = TOP_REGION_COUNT;
            while position > 0 && score > top_regions[position - 1].score {
                position -= 1;
                top_regions[(position + 1).min(TOP_REGION_COUNT - 1)] = top_regions[position];
                top_regions[position] = ScoredRegion {
                    score,
                    region,
                    hit_count,
                    miss_count,
                };
            }
        }

        let weights = top_regions.map(|candidate| libm::expf(candidate.score - top_regions[0].score));
        let total_weight: f32 = weights.iter().sum();
        probabilities.fill(MIN_DETECTION_PROBABILITY);
        for (
            weight,
            ScoredRegion {
                region,
                hit_count,
                miss_count,
                ..
            },
        ) in weights.into_iter().zip(top_regions)
        {
            // The seed test was selected because it failed, so it is excluded from the rate.
            let hit_weight = hit_count as f32 - 1.0 + DETECTION_PRIOR.0;
            let probability =
                weight / total_weight * odds_to_probability(self.constants.generalization_odds) * hit_weight
                    / (hit_weight + miss_count as f32 + DETECTION_PRIOR.1);
            if probability > MIN_DETECTION_PROBABILITY {
                regions
                    .tests
                    .row(region)
                    .columns()
                    .for_each(|test| probabilities[test] += probability);
            }
        }
    }

    /// Sets each test's detection probability, and returns the hypothesis as revised by the verdicts of its likely
    /// detectors.
    #[inline(always)]
    fn refine_hypothesis(
        &self,
        hypothesis: &mut FaultHypothesis,
        window: &VerdictWindow,
        regions: &Regions,
        probabilities: &mut [f32],
    ) -> FaultHypothesis {
        let mut non_detectors = BitSet::new(probabilities.len());
        for session in iterate_sessions(hypothesis.present) {
            non_detectors.union_with(&window.passing_tests[session]);
        }
        hypothesis.detectors.subtract(&non_detectors);
        self.localize_fault(hypothesis, &non_detectors, regions, probabilities);
        for (probability, passed) in probabilities.iter_mut().zip(&window.passed) {
            *probability = if passed & hypothesis.present == 0 {
                *probability
            } else {
                0.0
            };
        }

        let FaultHypothesis {
            seed_test,
            present,
            absent,
            ..
        } = *hypothesis;
        let mut detectors = hypothesis.detectors.clone();
        let mut detector_failures = 0;
        let mut detector_passes = 0;
        for failing_test in &self.failing_tests {
            let test = failing_test.test;
            let joint_failures = window.failed[failing_test.test] & present;
            if joint_failures == 0 || probabilities[test] == 0.0 || test == seed_test {
                continue;
            }
            let prior = (self.constants.other_cause_failures, self.constants.other_cause_passes);
            let other_cause_rate = window.estimate_failure_rate(test, absent, prior);
            let coincidence_probability: f32 = iterate_sessions(joint_failures)
                .map(|session| 1.0 - failing_test.unexplained[session] * (1.0 - other_cause_rate))
                .product();
            probabilities[test] /= probabilities[test] + (1.0 - probabilities[test]) * coincidence_probability;
            if probabilities[test] > DETECTOR_THRESHOLD {
                detectors.insert(test);
                detector_failures |=
                    failing_test.find_unexplained_sessions(window.failed[test] & !present & !absent, 0.5);
                detector_passes |= window.passed[test];
            }
        }
        probabilities[seed_test] = 1.0;
        let absent = absent | detector_passes & !present & !window.failed[seed_test];
        FaultHypothesis {
            seed_test,
            present: present | detector_failures & !detector_passes,
            absent,
            detectors,
        }
    }
}

#[multiversion(targets("x86_64+avx2+bmi1+bmi2+popcnt"))]
fn infer_hypotheses(fault_model: &mut FaultModel, window: &VerdictWindow, regions: &Regions) {
    fault_model.collect_failing_tests(window);
    fault_model.presence.clear();
    fault_model.detection.clear();
    fault_model.sensitivity.fill(1.0);
    let constants = fault_model.constants;
    let mut probabilities = vec![0.0; fault_model.coverage_fractions.len()];
    for index in 0..fault_model.failing_tests.len() {
        let failing_test = &fault_model.failing_tests[index];
        let seed_test = failing_test.test;
        let failed = window.failed[failing_test.test];
        fault_model.sensitivity[seed_test] += constants.failed_sensitivity;
        let max_unexplained = iterate_sessions(failed)
            .map(|session| failing_test.unexplained[session])
            .fold(0.0, f32::max);
        if max_unexplained < MIN_UNEXPLAINED_PROBABILITY || fault_model.presence.len() == MAX_HYPOTHESES {
            continue;
        }

        let present = failing_test.find_unexplained_sessions(failed, max_unexplained / 2.0);
        let detectors = BitSet::from_members(probabilities.len(), [seed_test]);
        let mut initial_hypothesis = FaultHypothesis {
            seed_test,
            present,
            absent: window.passed[seed_test],
            detectors,
        };
        let mut hypothesis =
            fault_model.refine_hypothesis(&mut initial_hypothesis, window, regions, &mut probabilities);
        if hypothesis.detectors != initial_hypothesis.detectors {
            fault_model.refine_hypothesis(&mut hypothesis, window, regions, &mut probabilities);
        }

        for failing_test in fault_model
            .failing_tests
            .iter_mut()
            .filter(|failing_test| probabilities[failing_test.test] > MIN_DETECTION_PROBABILITY)
        {
            let explained_sessions = iterate_sessions(window.failed[failing_test.test] & hypothesis.present);
            for session in explained_sessions {
                failing_test.unexplained[session] *= 1.0 - probabilities[failing_test.test];
            }
        }

        let unobserved_count =
            window.passing_tests.len() as f32 - count_sessions(hypothesis.present | hypothesis.absent | failed);
        let present = count_sessions(hypothesis.present) + constants.presence_prior;
        let absent = count_sessions(hypothesis.absent)
            + odds_to_probability(constants.unobserved_absence_odds) * unobserved_count
            + constants.absence_prior;
        // A hypothesis seeded by partly explained failures probably duplicates an earlier one, so it is discounted.
        fault_model
            .presence
            .push(max_unexplained * max_unexplained * max_unexplained * present / (present + absent));
        fault_model.detection.extend(
            probabilities
                .iter()
                .map(|probability| probability.min(MAX_DETECTION_PROBABILITY)),
        );
        for (sum, probability) in fault_model.sensitivity.iter_mut().zip(&probabilities) {
            *sum += constants.sensitivity * probability;
        }
    }
}
