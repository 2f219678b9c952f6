//! Tunes the constants of `adaptive` on its tuning subjects, and writes them as TOML: `tune SIR LING OUT`.
//!
//! The optimizer is SPSA (Spall 1992) on the logarithms of the constants. Each step perturbs all of them in a random
//! direction, replays one suite or history with each sign, and updates them by the score difference.

#[path = "../../src/kinds/learning/adaptive/tuning.rs"]
#[expect(dead_code, reason = "only the technique lists the other histories")]
mod tuning;

use std::error::Error;
use std::path::PathBuf;

use priolab_model::{Budget, BudgetUnit, Seed, Subject, Version};
use priolab_subjects::{Library, LoadOptions};
use priolab_techniques::engine::{
    FaultSchedule, HistoryRules, OrderCache, OrderedTests, PreparedHistory, PreparedPool, PreparedSuite, Replay,
    ReplayScores, WarmUp,
};
use priolab_techniques::{Coverage, Recipe, Ties, adaptive_with, metrics};
use rand::RngExt;
use rand::seq::IndexedRandom;
use toml::Table;

type Result<T> = std::result::Result<T, Box<dyn Error>>;

const PLANS: [&str; 3] = ["bigcov", "bigrand", "bigcov"];
const BUDGETS: [f64; 5] = [5.0, 10.0, 15.0, 20.0, 30.0];
const SESSION_COUNT: usize = 29;

/// The size of a perturbation, on the logarithmic scale.
const PERTURBATION: f64 = 0.35;

fn main() -> Result<()> {
    let paths: Vec<PathBuf> = std::env::args_os().skip(1).map(Into::into).collect();
    let [sir_directory, ling_directory, output_path] = &paths[..] else {
        return Err(
            "expected three arguments: the SIR directory, the directory of Ling et al.'s data, and the output file"
                .into(),
        );
    };
    let library = Library::open(&[sir_directory.clone(), ling_directory.clone()], None)?;
    let options = LoadOptions {
        criteria: vec!["all-uses".into()],
        plans: PLANS.map(Into::into).into(),
        ..LoadOptions::default()
    };
    let programs = tuning::TUNING_PROGRAMS
        .iter()
        .map(|name| Ok(library.load(name, &options)?))
        .collect::<Result<Vec<_>>>()?;
    let projects = tuning::TUNING_PROJECTS
        .iter()
        .map(|name| Ok(library.load(name, &LoadOptions::default())?))
        .collect::<Result<Vec<_>>>()?;
    let mut constants: Table = include_str!("start.toml").parse()?;

    let programs = programs.iter().map(Program::new).collect::<Result<Vec<_>>>()?;
    optimize_constants(&mut constants, "suites", 36_000, 0.002, |recipe, step| {
        programs[step % programs.len()].compute_score(recipe, step)
    })?;

    let rules = HistoryRules {
        warm_up: WarmUp::Builds(5),
        tests: OrderedTests::FailedBefore,
        ..HistoryRules::default()
    };
    let histories: Vec<_> = projects
        .iter()
        .map(|project| PreparedHistory::new(project, &rules, &[]))
        .collect();
    optimize_constants(&mut constants, "builds", 1400, 0.1, |recipe, step| {
        let index = step % projects.len();
        let mut scores = [ReplayScores::default()];
        build_replay(
            &projects[index],
            recipe,
            &[Budget::FULL],
            &[metrics::find_by_name("apfd")?],
        )
        .run_history(&histories[index], 0, Seed::new(step as u64), &mut scores)?;
        Ok(compute_mean_score(&scores[0]))
    })?;
    let header = "# Written by `make tune`. constants.rs documents each key.";
    std::fs::write(output_path, format!("{header}\n\n{constants}"))?;
    Ok(())
}

/// Runs SPSA on `constants[table_name]`, and stores there the mean of the second half of the iterates.
fn optimize_constants(
    constants: &mut Table,
    table_name: &str,
    step_count: usize,
    learning_rate: f64,
    compute_score: impl Fn(&Recipe, usize) -> Result<f64>,
) -> Result<()> {
    let initial_constants = constants[table_name]
        .as_table()
        .ok_or_else(|| format!("start.toml has no table `{table_name}`"))?
        .clone();
    let mut point: Vec<f64> = initial_constants
        .values()
        .filter_map(|value| value.as_float().map(libm::log))
        .collect();
    let mut rng = Seed::new(1).named(table_name).rng();
    let mut mean_point = vec![0.0; point.len()];
    for step in 0..step_count {
        let signs: Vec<f64> = point.iter().map(|_| if rng.random() { 1.0 } else { -1.0 }).collect();
        let mut compute_score_at = |offset: f64| {
            let perturbed_point: Vec<f64> = point
                .iter()
                .zip(&signs)
                .map(|(value, sign)| value + offset * sign)
                .collect();
            constants[table_name] = build_table(&initial_constants, &perturbed_point).into();
            compute_score(&adaptive_with(constants.clone())?, step)
        };
        let score_difference = compute_score_at(PERTURBATION)? - compute_score_at(-PERTURBATION)?;
        for (value, sign) in point.iter_mut().zip(&signs) {
            *value += learning_rate * score_difference * sign;
        }
        if step >= step_count / 2 {
            for (mean, value) in mean_point.iter_mut().zip(&point) {
                *mean += value / (step_count - step_count / 2) as f64;
            }
        }
    }
    constants[table_name] = build_table(&initial_constants, &mean_point).into();
    Ok(())
}

/// Pairs the keys of `template` with the exponentials of `logarithms`, rounded to five decimals.
fn build_table(template: &Table, logarithms: &[f64]) -> Table {
    let values = logarithms
        .iter()
        .map(|&logarithm| ((libm::exp(logarithm) * 1e5).round() / 1e5).into());
    template.keys().cloned().zip(values).collect()
}

struct Program<'a> {
    subject: &'a Subject,
    pool: PreparedPool<'a>,
    coverage: Coverage<'a>,
}

impl<'a> Program<'a> {
    fn new(subject: &'a Subject) -> Result<Self> {
        let describe_missing_data =
            || format!("subject `{}` has no fault matrix or no all-uses coverage", subject.name);
        let pool = PreparedPool::new(subject.faults.as_ref().ok_or_else(describe_missing_data)?, None, None);
        Ok(Self {
            subject,
            pool,
            coverage: Coverage::new(vec![
                subject.coverage.get("all-uses").ok_or_else(describe_missing_data)?,
            ]),
        })
    }

    /// Returns the mean NAPFD on the suite, budget and versions that `step` selects.
    fn compute_score(&self, recipe: &Recipe, step: usize) -> Result<f64> {
        let seed = Seed::new(step as u64);
        let plan = &self.subject.plans[PLANS[step % PLANS.len()]];
        let mut rng = seed.named("tuning").rng();
        let tests = plan.suite(rng.random_range(0..plan.len() as u32) as usize);
        let versions: Vec<&Version> = self.subject.versions.sample(&mut rng, SESSION_COUNT).collect();
        let suite = PreparedSuite::new(&self.pool, &tests, FaultSchedule::Sessions(&versions));
        let budgets = [Budget::try_from(BUDGETS[step % BUDGETS.len()])?];
        let metrics = [metrics::find_by_name("napfd")?];
        let replay = Replay {
            coverage: Some(&self.coverage),
            ..build_replay(self.subject, recipe, &budgets, &metrics)
        };
        let mut scores = [ReplayScores::default()];
        replay.run_suite(&suite, seed, &mut OrderCache::default(), &mut scores)?;
        Ok(compute_mean_score(&scores[0]))
    }
}

fn build_replay<'a>(
    subject: &'a Subject,
    recipe: &'a Recipe,
    budgets: &'a [Budget],
    metrics: &'a [&'static metrics::Metric],
) -> Replay<'a> {
    Replay {
        subject,
        recipe,
        coverage: None,
        ties: Ties::Random,
        budgets,
        unit: BudgetUnit::Tests,
        metrics,
        keeps_orders: false,
        measures_time: false,
        is_cancelled: &|| false,
    }
}

fn compute_mean_score(result: &ReplayScores) -> f64 {
    let scores = result.scores[0].iter().filter(|score| !score.is_nan());
    scores.clone().sum::<f64>() / scores.count().max(1) as f64
}
