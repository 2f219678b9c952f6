//! The constants that `make tune` learns and writes to `tuned.toml`. All are positive, so a probability is stored as
//! odds.

use serde::Deserialize;

#[derive(Clone, Copy, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Constants {
    pub suites: SuiteConstants,
    pub builds: BuildConstants,
}

/// Constants of the coverage-based model, tuned on programs with coverage.
#[derive(Clone, Copy, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct SuiteConstants {
    /// A single region's weight is `requirement_count ^ size_power / test_count ^ rarity_power`.
    pub size_power: f32,
    pub rarity_power: f32,
    /// The total weight of the pair regions and of the whole-program region, where single regions total 1.
    pub pairs_weight: f32,
    pub program_weight: f32,
    /// The weight of unobserved faults relative to the fault hypotheses.
    pub exploration: f32,
    /// The fraction of a test's potential that a pass consumes, and that a failure does (it may mask another fault).
    pub pass_depletion: f32,
    pub failure_depletion: f32,
    /// How fast a region's utility falls with the potential consumed in it, and with its tests already selected.
    pub past_discount: f32,
    pub selected_discount: f32,
    /// The increase in a test's sensitivity to unobserved faults per hypothesis that it detects, and for having failed.
    pub sensitivity: f32,
    pub failed_sensitivity: f32,
    /// Reduces the weight of the hypotheses late in the order, where exploring for later sessions has more utility.
    pub taper: f32,
    /// Pseudo-counts of two Beta priors: that a test fails for a cause other than the hypothesis, and that a
    /// hypothesized fault is present.
    pub other_cause_failures: f32,
    pub other_cause_passes: f32,
    pub presence_prior: f32,
    pub absence_prior: f32,
    /// The weight, as an absence, of a session in which no test that detects the fault ran.
    pub unobserved_absence_odds: f32,
    /// The probability that a test outside a fault's region detects the fault.
    pub outside_detection_odds: f32,
    /// How far a region's detection rate generalizes to a test that has not run while the fault was present.
    pub generalization_odds: f32,
}

/// Constants of the failure rate model, tuned on CI histories.
#[derive(Clone, Copy, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct BuildConstants {
    /// The decay factor per run of each exponentially smoothed signal.
    pub latest_decay: f32,
    pub recent_decay: f32,
    pub rate_decay: f32,
    pub onset_decay: f32,
    /// The prior weights of the signals.
    pub latest: f32,
    pub recent: f32,
    pub rate: f32,
    pub onset: f32,
    pub lifetime: f32,
    /// The strength of the prior weights, in builds.
    pub confidence: f32,
}

pub fn odds_to_probability(odds: f32) -> f32 {
    odds / (1.0 + odds)
}
