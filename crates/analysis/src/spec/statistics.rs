//! The statistical tests that an experiment requests.

use serde::{Deserialize, Serialize};

use priolab_results::Test;

/// The tests that run only if `tests` lists them or the report requires them.
const OPTIONAL_TESTS: [Test; 6] = [
    Test::Wilcoxon,
    Test::MannWhitney,
    Test::Bonferroni,
    Test::Tukey,
    Test::KruskalWallis,
    Test::Conover,
];

/// The `[statistics]` table of an experiment file.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct StatisticsSpec {
    /// Compare only pairs with one of these labels, and those that the report requires. If empty, compare all pairs.
    pub compare: Vec<String>,
    /// Labels that the ANOVA and its LSD exclude.
    pub anova_without: Vec<String>,
    /// The observation unit of the ANOVA.
    pub anova_on: Sample,
    /// The tests to run in addition to those that the report requires. `None` runs all but the optional ones.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub tests: Option<Vec<Test>>,
}

impl StatisticsSpec {
    /// Whether `tests` includes `test`. Mean ranks are part of Friedman's test.
    pub(crate) fn is_requested(&self, test: Test) -> bool {
        let Some(tests) = &self.tests else {
            return !OPTIONAL_TESTS.contains(&test);
        };
        tests.contains(&test) || (test == Test::MeanRank && tests.contains(&Test::Friedman))
    }
}

/// The observation unit of a test.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Sample {
    /// A suite's mean score.
    #[default]
    SuiteMeans,
    /// A session's score.
    Scores,
}
