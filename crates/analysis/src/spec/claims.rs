//! Claims as data: a statement, the cells that it applies to, and the rule that evaluates it.

use priolab_model::Budget;
use priolab_results::{ScenarioRecord, SubjectRecord, Test};
use serde::{Deserialize, Serialize};

/// A statement that the report evaluates as a set of checks.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Claim {
    /// The identifier by which placeholders refer to the claim.
    #[serde(default)]
    pub name: String,
    /// The statement.
    pub text: String,
    /// The claim's location in the paper. Empty if the claim is not from the paper.
    #[serde(default)]
    pub source: String,
    /// A note that the report shows with the rule.
    #[serde(default)]
    pub note: String,
    /// The cells that the claim applies to.
    #[serde(default)]
    pub cells: Selection,
    /// The cells to exclude.
    #[serde(default)]
    pub except: Vec<Exception>,
    /// The percentage of checks that must pass.
    #[serde(default = "default_required_percent")]
    pub needs: f64,
    /// The rule, with its rule-specific keys.
    #[serde(flatten)]
    pub rule: Rule,
}

impl Claim {
    /// The claim's cells without their filter on techniques, which holds published labels that each variant resolves.
    pub(crate) fn select_all_techniques(&self) -> Selection {
        Selection {
            techniques: Vec::new(),
            ..self.cells.clone()
        }
    }
}

fn default_required_percent() -> f64 {
    100.0
}

/// The condition under which one check of a claim passes.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(tag = "rule", rename_all = "kebab-case", deny_unknown_fields)]
#[allow(missing_docs, reason = "each variant describes its keys")]
pub enum Rule {
    /// The technique has the better mean, and a two-sided z-test reaches any `confidence`, in percent.
    Beats {
        contrasts: Vec<Contrast>,
        confidence: Option<f64>,
    },
    /// The technique has the smaller interquartile range.
    VariesLess { contrasts: Vec<Contrast> },
    /// The mean over the subjects is better, and Wilcoxon's test on their means reaches `confidence`, in percent.
    BeatsAcrossSubjects { contrasts: Vec<Contrast>, confidence: f64 },
    /// The technique's Scott-Knott rank is no worse than any baseline's.
    RanksNoLower { contrasts: Vec<Contrast> },
    /// The `test` finds no significant difference from any baseline.
    NoDifference {
        contrasts: Vec<Contrast>,
        #[serde(default)]
        test: PairTest,
    },
    /// The `test` finds the technique better than every baseline.
    Outperforms {
        contrasts: Vec<Contrast>,
        #[serde(default)]
        test: PairTest,
    },
    /// Over the scores of all subjects of a case, the Conover-Iman test finds the technique better than the baseline.
    PooledBeats { contrasts: Vec<Contrast> },
    /// The Conover-Iman test does not find the technique worse than the baseline.
    PooledNoWorse { contrasts: Vec<Contrast> },
    /// The published median over all subjects of a case is within `tolerance` points of the measured one.
    PooledMediansReproduced { tolerance: f64 },
    /// The published median is within `tolerance` points of the measured one.
    MediansReproduced { tolerance: f64 },
    /// The published Scott-Knott rank equals the measured one.
    RanksReproduced {},
    /// The joint test passes. Without it, a published mean is in its band, or within `tolerance` points of the measured one.
    Reproduced { tolerance: Option<f64> },
    /// The published numbers of groups are within `tolerance` of the measured ones.
    CountsReproduced { contrasts: Vec<Contrast>, tolerance: f64 },
}

impl Rule {
    /// The statistical test whose rows the rule reads.
    pub(crate) fn required_test(&self) -> Option<Test> {
        match self {
            Self::Beats { confidence, .. } => confidence.and(Some(Test::Z)),
            Self::BeatsAcrossSubjects { .. } => Some(Test::PairedSubjects),
            Self::RanksNoLower { .. } | Self::RanksReproduced {} => Some(Test::ScottKnott),
            Self::NoDifference { test, .. } | Self::Outperforms { test, .. } => Some(test.to_test()),
            Self::CountsReproduced { .. } => Some(Test::Lsd),
            Self::VariesLess { .. } | Self::Reproduced { .. } | Self::MediansReproduced { .. } => None,
            Self::PooledBeats { .. } | Self::PooledNoWorse { .. } => Some(Test::PooledRanks),
            Self::PooledMediansReproduced { .. } => Some(Test::PooledMedian),
        }
    }

    /// Whether the rule takes the scores of all subjects of a case as one sample.
    pub(crate) fn is_pooled(&self) -> bool {
        matches!(self.required_test(), Some(Test::PooledRanks | Test::PooledMedian))
    }

    /// The contrasts that the rule tests. Empty for a rule that compares only with published values.
    pub fn contrasts(&self) -> &[Contrast] {
        match self {
            Self::Beats { contrasts, .. }
            | Self::VariesLess { contrasts }
            | Self::BeatsAcrossSubjects { contrasts, .. }
            | Self::RanksNoLower { contrasts }
            | Self::PooledBeats { contrasts }
            | Self::PooledNoWorse { contrasts }
            | Self::NoDifference { contrasts, .. }
            | Self::Outperforms { contrasts, .. }
            | Self::CountsReproduced { contrasts, .. } => contrasts,
            Self::Reproduced { .. }
            | Self::MediansReproduced { .. }
            | Self::PooledMediansReproduced { .. }
            | Self::RanksReproduced {} => &[],
        }
    }
}

/// The significance test for two techniques within a group, at the 0.05 level.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum PairTest {
    /// Fisher's LSD, which ignores that techniques run on the same suites.
    #[default]
    Lsd,
    /// The paired test, which accounts for the design's sampling units.
    Paired,
    /// Wilcoxon's signed-rank test on paired units.
    Wilcoxon,
    /// The Mann-Whitney U test.
    MannWhitney,
    /// Fisher's LSD with Bonferroni's correction.
    Bonferroni,
    /// Tukey's HSD.
    Tukey,
    /// The Conover-Iman test, which follows a Kruskal-Wallis test.
    Conover,
}

impl PairTest {
    /// The corresponding value of the `test` column.
    pub fn to_test(self) -> Test {
        match self {
            Self::Lsd => Test::Lsd,
            Self::Paired => Test::Paired,
            Self::Wilcoxon => Test::Wilcoxon,
            Self::MannWhitney => Test::MannWhitney,
            Self::Bonferroni => Test::Bonferroni,
            Self::Tukey => Test::Tukey,
            Self::Conover => Test::Conover,
        }
    }

    /// The test's name in a sentence.
    pub fn name(self) -> &'static str {
        match self {
            Self::Lsd => "Fisher's LSD",
            Self::Paired => "the paired test",
            Self::Wilcoxon => "Wilcoxon's signed-rank test",
            Self::MannWhitney => "the Mann-Whitney U test",
            Self::Bonferroni => "Bonferroni's test after an ANOVA",
            Self::Tukey => "Tukey's HSD after an ANOVA",
            Self::Conover => "the Conover-Iman test after Kruskal-Wallis",
        }
    }

    /// Whether the test ignores the versions or the repetitions that its observations share, as the papers' tests do.
    pub fn assumes_independence(self) -> bool {
        self != Self::Paired
    }
}

/// A filter on the cells of the summary. An empty list selects all values.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
#[allow(missing_docs, reason = "each is a column of the summary")]
pub struct Selection {
    pub subjects: Vec<String>,
    /// Labels, names of cases, or the plans of cases that have none.
    pub suites: Vec<String>,
    pub budgets: Vec<Budget>,
    pub techniques: Vec<String>,
    /// If empty, a table or figure shows the main metric.
    pub metrics: Vec<String>,
    /// The sampling unit of a ranking, a mean or a gain over these cells.
    pub unit: Unit,
    /// Whether to exclude the subjects on which a technique of the run was tuned.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub without_tuning: bool,
}

/// The sampling unit of a pooled mean.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Unit {
    /// The groups. The interval reflects the sampling of suites.
    #[default]
    Group,
    /// The subjects' means. The interval reflects the sampling of subjects.
    Subject,
}

/// A comparison of one technique with baselines.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Contrast {
    /// The label of the technique under test.
    pub technique: String,
    /// The labels of the baselines.
    pub versus: Vec<String>,
    /// The contrast's heading in a table of counts.
    pub name: Option<String>,
}

impl Contrast {
    /// Iterates over each technique paired with each of its baselines.
    pub fn pairs(contrasts: &[Self]) -> impl Iterator<Item = (&str, &str)> {
        contrasts.iter().flat_map(|contrast| {
            contrast
                .versus
                .iter()
                .map(|baseline| (contrast.technique.as_str(), baseline.as_str()))
        })
    }
}

/// Excludes the comparisons that match every field that is set.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
#[allow(missing_docs, reason = "each is a column of the summary")]
pub struct Exception {
    pub subject: Option<String>,
    pub suites: Option<String>,
    pub budget: Option<Budget>,
    /// Either side of the comparison.
    pub technique: Option<String>,
}

impl Exception {
    /// Whether this exception excludes the technique `label` from a group.
    pub(crate) fn matches(
        &self,
        subject: &SubjectRecord,
        scenario: &ScenarioRecord,
        budget: Budget,
        label: &str,
    ) -> bool {
        self.subject.as_ref().is_none_or(|name| subject.is_named(name))
            && self.suites.as_ref().is_none_or(|name| scenario.is_named(name))
            && self.budget.is_none_or(|excluded| excluded == budget)
            && self.technique.as_ref().is_none_or(|excluded| excluded == label)
    }
}
