//! The built-in techniques, grouped by the information or method that they use. To add one, list it in [`ALL`].

pub(crate) mod combination;
mod controls;
mod coverage;
mod history;
mod learning;
mod search;
mod text;

pub use self::learning::adaptive::adaptive_with;
use crate::Kind;

/// Every built-in kind, in the order in which the registry lists them.
pub(crate) const ALL: &[Kind] = &[
    // The history-based study
    history::smoothing::kp::KIND,
    history::smoothing::cc::KIND,
    history::smoothing::vc::KIND,
    // Controls and the time-aware study
    controls::random::KIND,
    controls::suite_order::KIND,
    coverage::total::KIND,
    coverage::additional::KIND,
    search::ilp::TOTAL,
    search::ilp::ADDITIONAL,
    controls::optimal::KIND,
    // The coverage study
    coverage::fep::TOTAL,
    coverage::fep::ADDITIONAL,
    // Baselines
    history::smoothing::kp_failures::KIND,
    history::smoothing::kp_functions::KIND,
    history::smoothing::kp_sampled::KIND,
    history::recently_failed::KIND,
    history::failure_rate::KIND,
    history::most_transitions::KIND,
    history::quickest::KIND,
    history::changed_files::KIND,
    history::rocket::KIND,
    history::co_failure::KIND,
    history::flipping::KIND,
    learning::ucb::KIND,
    learning::frrmab::KIND,
    learning::retecs::KIND,
    coverage::art::KIND,
    coverage::art_fixed::KIND,
    coverage::fast::COVERAGE,
    coverage::fast::TEXT,
    text::string_distance::KIND,
    text::i_tsd::KIND,
    search::two_optimal::KIND,
    search::genetic::KIND,
    search::hill_climbing::KIND,
    history::sessions_then_coverage::KIND,
    // The technique that priolab contributes
    learning::adaptive::KIND,
];

/// Configures a deterministic property test of `cases` cases.
#[cfg(test)]
pub(crate) fn build_proptest_config(cases: u32) -> proptest::test_runner::Config {
    proptest::test_runner::Config {
        cases,
        rng_seed: proptest::test_runner::RngSeed::Fixed(1),
        failure_persistence: None,
        ..Default::default()
    }
}
