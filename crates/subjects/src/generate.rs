//! Plans for subjects that lack them, made the way SIR's were. `docs/data.md` gives each rule and its evidence.
//!
//! Suite `i` depends on the seed and on `i` alone, so a shorter plan is the start of a longer one.

mod adequate;
mod random;
pub mod simulate;
pub mod versions;

use std::collections::BTreeMap;

use priolab_model::{Matrix, Plan, STATEMENT, Seed, Subject};

pub use self::random::USUAL_COUNT;
use crate::load_options::{ALL_USES, BRANCH, preferred};

/// The prefix that asks for a generated plan even where the subject has the real one.
pub const FORCED: &str = "generated-";

/// How one of SIR's plans was made.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum PlanRule {
    BigCov,
    BigRand,
    BigDuCov,
    Cov,
    RandCovSize,
    DuCov,
}

impl PlanRule {
    pub const ALL: [PlanRule; 6] = [
        Self::BigCov,
        Self::BigRand,
        Self::BigDuCov,
        Self::Cov,
        Self::RandCovSize,
        Self::DuCov,
    ];

    pub fn name(self) -> &'static str {
        match self {
            Self::BigCov => "bigcov",
            Self::BigRand => "bigrand",
            Self::BigDuCov => "bigducov",
            Self::Cov => "cov",
            Self::RandCovSize => "rand-covsize",
            Self::DuCov => "ducov",
        }
    }

    pub fn named(name: &str) -> Option<Self> {
        Self::ALL
            .into_iter()
            .find(|rule| rule.name() == name.strip_prefix(FORCED).unwrap_or(name))
    }

    /// The criterion whose absence keeps this rule from being generated.
    pub fn criterion(self) -> &'static str {
        if self == Self::DuCov { ALL_USES } else { BRANCH }
    }

    /// The plan that this one takes its sizes from.
    pub fn counterpart(self) -> Option<PlanRule> {
        match self {
            Self::BigRand | Self::BigDuCov => Some(Self::BigCov),
            Self::RandCovSize => Some(Self::Cov),
            Self::BigCov | Self::Cov | Self::DuCov => None,
        }
    }

    /// Which of a subject's criteria the suites are adequate for.
    pub fn criteria<'a>(self, available: &[&'a str]) -> Vec<&'a str> {
        let default = preferred(available.iter().copied());
        let uses = |&criterion: &&str| match self {
            Self::BigCov => Some(criterion) == default || criterion == STATEMENT,
            Self::Cov => Some(criterion) == default,
            Self::DuCov => criterion == ALL_USES,
            Self::BigRand | Self::BigDuCov | Self::RandCovSize => false,
        };
        available.iter().copied().filter(uses).collect()
    }
}

/// What generating a subject's plans draws on.
pub struct Generator<'a> {
    pub subject: &'a Subject,
    /// The stored plans that were read.
    pub stored: &'a BTreeMap<String, Plan>,
    /// The published mean size of a plan, where there is one.
    pub published: &'a dyn Fn(PlanRule) -> Option<f64>,
    pub seed: Seed,
}

impl Generator<'_> {
    /// `None` when it takes coverage that the subject lacks.
    pub fn plan(&self, rule: PlanRule, count: usize) -> Option<Plan> {
        let (tests, seed) = (self.subject.tests, self.seed.named(rule.name()));
        let published = (self.published)(rule);
        let stored = rule.counterpart().and_then(|other| self.stored.get(other.name()));
        let sizes_of = |plan: &Plan| (0..count).map(|index| plan.size(index % plan.len())).collect();
        match rule {
            PlanRule::BigCov => adequate::large(
                &self.coverage(rule),
                sizes_around(published.unwrap_or(0.0), count),
                seed,
            ),
            PlanRule::Cov | PlanRule::DuCov => adequate::small(self.coverage(rule).first()?, count, seed),
            PlanRule::BigRand | PlanRule::RandCovSize => {
                let sizes = match (stored, published) {
                    (Some(counterpart), _) => sizes_of(counterpart),
                    (None, Some(mean)) => sizes_around(mean, count),
                    (None, None) => sizes_of(&self.plan(rule.counterpart()?, count)?),
                };
                Some(random::shuffled(tests, sizes, seed))
            }
            PlanRule::BigDuCov => {
                let large = || Some(self.plan(PlanRule::BigCov, USUAL_COUNT)?.mean_size());
                let mean = published.or(stored.map(Plan::mean_size)).or_else(large)?;
                Some(random::sorted(
                    tests,
                    random::spread_sizes(tests, mean, count, seed.named("sizes")),
                    seed,
                ))
            }
        }
    }

    fn coverage(&self, rule: PlanRule) -> Vec<&Matrix> {
        let available: Vec<&str> = self.subject.coverage.keys().map(String::as_str).collect();
        rule.criteria(&available)
            .into_iter()
            .map(|criterion| &self.subject.coverage[criterion])
            .collect()
    }
}

/// The two whole sizes around `mean`, mixed so that the mean of any first so many stays near it.
fn sizes_around(mean: f64, count: usize) -> Vec<usize> {
    let total = |suites: usize| (suites as f64 * mean).round() as usize;
    (0..count).map(|index| total(index + 1) - total(index)).collect()
}
