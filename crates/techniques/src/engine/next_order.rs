//! Computes the order of the next build from a subject's history. This is the engine of `priolab order`.

use priolab_model::{BitSet, Budget, BudgetLimit, BudgetUnit, Build, FEP, Nanos, Seed, Subject};

use super::history::build_driver::BuildDriver;
use super::history::current_tests::{find_disabled_tests, find_failing_tests, find_removed_tests};
use super::history::prepared::collect_sorted_tests;
use super::prioritizer::Prioritizer;
use super::scoring::targets::Targets;
use super::sessions::{SessionRules, sum_times};
use super::steps::{SelectedOrder, StepOptions};
use crate::{Coverage, CoverageNeed, Failure, FaultAccess, Recipe, SolutionQuality, Suite};

/// Options of [`next_order`].
#[derive(Clone, Debug)]
pub struct OrderOptions {
    /// The fraction of the suite to run.
    pub budget: Budget,
    /// Whether `budget` is a fraction of the test count or of the total time.
    pub unit: BudgetUnit,
    /// An absolute time limit, which overrides `budget` and `unit`.
    pub duration: Option<Nanos>,
    /// The current tests. `None` means all tests of the pool, except those that the history shows to be removed.
    pub tests: Option<Vec<u32>>,
    /// Metadata of the upcoming build. Its runs serve only to index the rows of its features.
    pub build: Build,
    /// Whether a test that a past build does not list counts as idle in that build. If false, it counts as not being in
    /// the suite.
    pub absent_waited: bool,
    /// The root seed of all random draws.
    pub seed: Seed,
}

impl Default for OrderOptions {
    fn default() -> Self {
        Self {
            budget: Budget::FULL,
            unit: BudgetUnit::default(),
            duration: None,
            tests: None,
            build: Build::default(),
            absent_waited: false,
            seed: Seed::new(1),
        }
    }
}

/// The result of [`next_order`].
#[derive(Clone, Debug, PartialEq)]
pub struct NextOrder {
    /// The tests that fit the budget, in execution order.
    pub tests: Vec<u32>,
    /// The estimated total duration of `tests`, if the subject has test times.
    pub time: Option<Nanos>,
    /// The number of current tests.
    pub suite_size: usize,
    /// The tests that were excluded because the history shows them to be removed.
    pub removed_tests: Vec<u32>,
    /// The tests whose estimated duration exceeds the whole budget.
    pub over_budget_tests: Vec<u32>,
    /// The tests that failed in their latest run and do not fit the budget.
    pub excluded_failing_tests: Vec<u32>,
    /// Present if the technique solved an integer program.
    pub solution_quality: Option<SolutionQuality>,
}

/// An error of [`next_order`].
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
pub enum OrderError {
    /// The subject has no coverage.
    #[error("the technique needs coverage, but the subject has none")]
    NeedsCoverage,
    /// The subject has no times.
    #[error("the time budget or the technique needs the tests' times, but the subject has none")]
    NeedsTimes,
    /// The subject has no texts.
    #[error("the technique needs the tests' texts, but the subject has none")]
    NeedsTexts,
    /// The subject has no fault matrix.
    #[error("the technique needs a fault matrix, but the subject has none")]
    NeedsFaults,
    /// The technique returned an error or an invalid ranking.
    #[error(transparent)]
    Technique(#[from] Failure),
}

/// Replays the subject's builds to the technique as they were recorded, then orders the current tests.
///
/// The technique gets the coverage criteria that it requests if the subject has all of them, and otherwise the
/// subject's first criterion, with `fep` last.
pub fn next_order(subject: &Subject, recipe: &Recipe, options: &OrderOptions) -> Result<NextOrder, OrderError> {
    let coverage = resolve_coverage(subject, &recipe.coverage)?;
    let unit = if options.duration.is_some() {
        BudgetUnit::Time
    } else {
        options.unit
    };
    let rules = SessionRules::new(recipe, unit, &[]);
    let builds = subject.builds.as_deref().unwrap_or_default();
    let is_first_build = subject.builds.is_some()
        && !builds
            .iter()
            .flat_map(|build| &build.runs)
            .any(|run| run.was_executed());
    let has_times = subject.has_times();
    if rules.is_timed && !has_times && !is_first_build {
        return Err(OrderError::NeedsTimes);
    }
    let texts = if recipe.needs_texts {
        Some(subject.texts.as_deref().ok_or(OrderError::NeedsTexts)?)
    } else {
        None
    };
    let fault_matrix = if recipe.fault_access == FaultAccess::Faults {
        Some(subject.faults.as_ref().ok_or(OrderError::NeedsFaults)?)
    } else {
        None
    };

    let test_count = subject.tests;
    let all_tests: Vec<u32> = (0..test_count as u32).collect();
    let suite = Suite {
        subject: &subject.name,
        index: 0,
        pool_ids: &all_tests,
        coverage: coverage.as_ref(),
        texts,
        ties: recipe.ties.unwrap_or_default(),
        seed: options.seed,
    };
    let mut driver = BuildDriver::new(subject, &all_tests, Prioritizer::new(recipe, suite), rules);
    for build in builds {
        let executed = collect_sorted_tests(build.runs.iter().filter(|run| run.was_executed()));
        let tests = if options.absent_waited { &all_tests } else { &executed };
        driver.skip_ordering(build, tests)?;
        driver.finish_build(build, tests, |_| true)?;
    }
    driver.train(&[])?;

    let removed = if options.tests.is_some() {
        BitSet::new(test_count)
    } else {
        find_removed_tests(builds, driver.estimates())
    };
    let candidates = options.tests.as_deref().unwrap_or(&all_tests);
    let (disabled, enabled) = partition_current_tests(candidates, &removed, builds, test_count);

    let mut faults = fault_matrix.map(|matrix| Targets::new(matrix, &all_tests, &matrix.used_columns()));
    if let Some(faults) = &mut faults {
        faults
            .reaching_tests
            .intersect_with(&BitSet::from_tests(test_count, &enabled));
    }
    let get_limit = |enabled_count, time| {
        options
            .duration
            .map_or(options.budget.to_limit(unit, enabled_count, time), BudgetLimit::Time)
    };
    let choice = if enabled.is_empty() {
        SelectedOrder::default()
    } else {
        let steps = StepOptions {
            skips_oversized: true,
            ..StepOptions::default()
        };
        let known_faults = faults.as_ref().map(Targets::known_faults);
        driver.choose_tests(&options.build, &enabled, get_limit, known_faults, steps)?
    };

    let estimates = driver.estimates();
    let mut tests = choice.order;
    tests.truncate(choice.selected_count);
    let time = has_times.then(|| sum_times(&tests, Some(estimates)));
    // A skipped test takes no time, and listing it is the only way to detect that it has been enabled again.
    tests.extend(&disabled);

    let included = BitSet::from_tests(test_count, &tests);
    let failing = find_failing_tests(builds, test_count);
    let limit = get_limit(enabled.len(), sum_times(&enabled, Some(estimates)));
    let mut over_budget_tests = Vec::new();
    let mut excluded_failing_tests = Vec::new();
    for &test in enabled.iter().filter(|&&test| !included.contains(test as usize)) {
        if matches!(limit, BudgetLimit::Time(limit) if estimates[test as usize] > limit) {
            over_budget_tests.push(test);
        }
        if failing.contains(test as usize) {
            excluded_failing_tests.push(test);
        }
    }

    Ok(NextOrder {
        tests,
        time,
        suite_size: enabled.len() + disabled.len(),
        removed_tests: removed.iter().map(|test| test as u32).collect(),
        over_budget_tests,
        excluded_failing_tests,
        solution_quality: driver.prioritizer.solution_quality(),
    })
}

/// Returns the disabled and the enabled `candidates`, each sorted and deduplicated, without unknown or `removed` tests.
fn partition_current_tests(
    candidates: &[u32],
    removed: &BitSet,
    builds: &[Build],
    test_count: usize,
) -> (Vec<u32>, Vec<u32>) {
    let mut current = candidates.to_vec();
    current.retain(|&test| (test as usize) < test_count && !removed.contains(test as usize));
    current.sort_unstable();
    current.dedup();
    let disabled = find_disabled_tests(builds, test_count);
    current.into_iter().partition(|&test| disabled.contains(test as usize))
}

fn resolve_coverage<'a>(subject: &'a Subject, need: &CoverageNeed) -> Result<Option<Coverage<'a>>, OrderError> {
    let (CoverageNeed::Optional(names) | CoverageNeed::Required(names)) = need else {
        return Ok(None);
    };
    let requested: Option<Vec<_>> = names.iter().map(|name| subject.get_coverage(name)).collect();
    if let Some(criteria) = requested
        && !criteria.is_empty()
    {
        return Ok(Some(Coverage::new(criteria)));
    }
    match subject.coverage.iter().min_by_key(|&(criterion, _)| criterion == FEP) {
        Some((_, first)) => Ok(Some(Coverage::new(vec![first]))),
        None if matches!(need, CoverageNeed::Required(_)) => Err(OrderError::NeedsCoverage),
        None => Ok(None),
    }
}
