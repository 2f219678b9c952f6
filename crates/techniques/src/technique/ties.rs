//! Tie rules, which order tests of equal priority.

use std::sync::OnceLock;

use priolab_model::Seed;
use serde::{Deserialize, Serialize};

/// A lazily computed random order of a session's tests, with the seed that produced it.
pub(crate) type Shuffle = OnceLock<(Seed, Vec<u32>)>;

/// A tie rule.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Ties {
    /// The earlier test of the suite goes first.
    #[default]
    SuiteOrder,
    /// The order of the previous session, or suite order in the first session.
    PreviousOrder,
    /// A new random order in each session.
    Random,
    /// The test that covers the most requirements goes first, with a random order among equals.
    LargestThenRandom,
    /// The order produced by a selection sort of the suite order.
    SelectionSort,
    /// The order produced by an exchange sort of the suite order.
    ExchangeSort,
    /// The reverse of the order produced by an ascending selection sort.
    AscendingSelectionSort,
    /// The reverse of the order produced by an ascending exchange sort.
    AscendingExchangeSort,
}

impl Ties {
    /// Each rule with its name in experiment files.
    pub const NAMES: &[(&str, Ties)] = &[
        ("suite-order", Ties::SuiteOrder),
        ("previous-order", Ties::PreviousOrder),
        ("random", Ties::Random),
        ("largest-then-random", Ties::LargestThenRandom),
        ("selection-sort", Ties::SelectionSort),
        ("exchange-sort", Ties::ExchangeSort),
        ("ascending-selection-sort", Ties::AscendingSelectionSort),
        ("ascending-exchange-sort", Ties::AscendingExchangeSort),
    ];

    /// Whether the rule draws from the seed.
    pub fn is_random(self) -> bool {
        matches!(self, Ties::Random | Ties::LargestThenRandom)
    }
}
