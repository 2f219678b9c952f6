//! `priolab order`: applies one technique to a project's data and prints the tests to run next.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use anyhow::{Context, Result, anyhow, bail};
use clap::ValueEnum;
use priolab_model::{Budget, BudgetUnit, Build, FEP, Nanos, Seed, Subject};
use priolab_runner::{Files, OrderOptions, describe_omitted_tests, load, order, parse_order_budget};
use priolab_subjects::{Format, Runner};
use priolab_techniques::engine::{NextOrder, OrderError};
use priolab_techniques::{Recipe, Registry};
use serde_json::json;

use crate::cli::output::{print_text, print_warnings};

#[derive(clap::Args)]
pub struct Args {
    /// The kind of technique; see `priolab list techniques`
    #[arg(long, value_name = "KIND")]
    technique: String,
    /// A parameter of the technique, such as alpha=0.3; can be repeated
    #[arg(long = "set", value_name = "KEY=VALUE")]
    params: Vec<String>,
    /// The requirements that each test covers
    #[arg(long, value_name = "FILE")]
    coverage: Option<PathBuf>,
    /// Each test's fault-exposing potential for each requirement, from 0 to 1; `fep-total` and `fep-additional` use it
    #[arg(long, value_name = "FILE")]
    fep: Option<PathBuf>,
    /// The text of each test, such as its source code: one line per test, or a CSV file with `test` and `text`
    #[arg(long, value_name = "FILE")]
    texts: Option<PathBuf>,
    /// The duration of each test
    #[arg(long, value_name = "FILE")]
    times: Option<PathBuf>,
    /// Past verdicts: a CSV file, or a directory with one JUnit XML report per build
    #[arg(long, value_name = "FILE")]
    history: Option<PathBuf>,
    /// The faults that each test detects; only `optimal` uses them
    #[arg(long, value_name = "FILE")]
    faults: Option<PathBuf>,
    /// The current tests, one per line; the other files may list more or fewer tests
    #[arg(long, value_name = "FILE")]
    tests: Option<PathBuf>,
    /// pytest, nextest, ctest or maven: parse --tests in this runner's list format, and print names that it accepts
    #[arg(long, value_name = "NAME")]
    runner: Option<Runner>,
    /// The files that changed in the next build, one path per line
    #[arg(long, value_name = "FILE")]
    changed: Option<PathBuf>,
    /// The percentage of the suite to run, such as 30%, or a duration, such as 10m
    #[arg(long, default_value = "100%", value_parser = parse_order_budget)]
    budget: (Budget, Option<Nanos>),
    /// Whether a percentage refers to the test count or to the total time [default: tests]
    #[arg(long = "budget-of", value_name = "BUDGET_OF", ignore_case = true)]
    budget_unit: Option<BudgetUnitArg>,
    /// The tie-breaking rule, such as suite-order, previous-order or random [default: the technique's, else suite-order]
    #[arg(long, value_name = "RULE")]
    ties: Option<String>,
    /// How to treat a test that a past build does not list [default: waited with --coverage, --fep or --tests, else unchanged]
    #[arg(long, ignore_case = true)]
    absent: Option<AbsentTestPolicy>,
    /// The random seed
    #[arg(long, default_value_t = 1, value_name = "N")]
    seed: u64,
    /// The format of ambiguous input files; see `priolab list formats`
    #[arg(long)]
    format: Option<Format>,
    /// Print one JSON object
    #[arg(long)]
    json: bool,
}

#[derive(Clone, Copy, PartialEq, ValueEnum)]
enum BudgetUnitArg {
    Tests,
    Time,
}

#[derive(Clone, Copy, PartialEq, ValueEnum)]
enum AbsentTestPolicy {
    /// The test was in the suite, but was not selected
    Waited,
    /// The test was not in the suite at that time
    Unchanged,
}

pub fn run_command(args: Args, registry: &Registry) -> Result<()> {
    let recipe = configure_technique(&args, registry)?;
    let subject = load_subject(&args)?;
    print_warnings(&subject.warnings);

    let options = build_order_options(&args, &subject)?;
    let next_order = order(&subject, &recipe, &options).map_err(|error| explain_error(error, &args.technique))?;
    print_warnings(describe_omitted_tests(&next_order, &subject));

    if args.json {
        return print_text(&format_json(&next_order, &subject, &args.technique));
    }
    let lines: String = next_order
        .tests
        .iter()
        .map(|&test| subject.test_name(test) + "\n")
        .collect();
    print_text(&lines)
}

fn configure_technique(args: &Args, registry: &Registry) -> Result<Recipe> {
    let kind = registry.find_kind(&args.technique)?;

    let mut params = toml::Table::new();
    for assignment in &args.params {
        let (key, value) = assignment
            .split_once('=')
            .with_context(|| format!("invalid `--set {assignment}`: expected KEY=VALUE"))?;
        params.insert(key.trim().to_owned(), parse_param_value(value.trim()));
    }
    if let Some(tie_rule) = &args.ties {
        params.insert("ties".to_owned(), tie_rule.as_str().into());
    }

    let (recipe, _) = kind.configure(params)?;
    Ok(recipe)
}

/// Parses a TOML value. Also accepts forms that TOML rejects: `.5`, `True`, and a string without quotes.
fn parse_param_value(text: &str) -> toml::Value {
    if let Ok(value) = text.parse::<toml::Value>() {
        value
    } else if let Ok(number) = text.parse::<f64>() {
        number.into()
    } else if let Ok(flag) = text.to_lowercase().parse::<bool>() {
        flag.into()
    } else {
        text.into()
    }
}

fn load_subject(args: &Args) -> Result<Subject> {
    let paths = [
        &args.coverage,
        &args.fep,
        &args.texts,
        &args.times,
        &args.history,
        &args.faults,
        &args.tests,
    ];
    if paths.iter().all(|path| path.is_none()) {
        bail!("there are no tests to order; pass --coverage, --texts, --times, --history or --tests");
    }

    let files = Files {
        coverage: args.coverage.clone(),
        criteria: args.fep.iter().map(|path| (FEP.to_owned(), path.clone())).collect(),
        texts: args.texts.clone(),
        times: args.times.clone(),
        history: args.history.clone(),
        faults: args.faults.clone(),
        tests: args.tests.clone(),
        format: args.format,
        runner: args.runner,
        ..Files::default()
    };
    Ok(load(&files)?)
}

fn build_order_options(args: &Args, subject: &Subject) -> Result<OrderOptions> {
    let (budget, duration) = args.budget;
    if duration.is_some() && args.budget_unit == Some(BudgetUnitArg::Tests) {
        bail!(
            "--budget is a duration, which conflicts with `--budget-of tests`; omit that option, or pass a percentage"
        );
    }
    let unit = match args.budget_unit {
        Some(BudgetUnitArg::Time) => BudgetUnit::Time,
        Some(BudgetUnitArg::Tests) | None => BudgetUnit::Tests,
    };

    let absent_waited = match args.absent {
        Some(policy) => policy == AbsentTestPolicy::Waited,
        None => args.coverage.is_some() || args.fep.is_some() || args.tests.is_some(),
    };

    let mut build = Build::default();
    if let Some(path) = &args.changed {
        build.changed_files = read_changed_files(path)?;
    }

    Ok(OrderOptions {
        budget,
        unit,
        duration,
        // With --tests, the subject consists of exactly the listed tests.
        tests: args.tests.is_some().then(|| (0..subject.tests as u32).collect()),
        build,
        absent_waited,
        seed: Seed::new(args.seed),
    })
}

fn read_changed_files(path: &Path) -> Result<Vec<Arc<str>>> {
    let text = priolab_subjects::read_text(path)?;
    let lines = text.lines().map(str::trim);
    Ok(lines.filter(|line| !line.is_empty()).map(Arc::from).collect())
}

/// Restates a library error in terms of the option that supplies the missing input.
fn explain_error(error: OrderError, technique: &str) -> anyhow::Error {
    match error {
        OrderError::NeedsCoverage => anyhow!("technique `{technique}` requires coverage; pass --coverage"),
        OrderError::NeedsTimes => {
            anyhow!("the budget or technique `{technique}` requires times; pass --times, or a history with durations")
        }
        OrderError::NeedsTexts => anyhow!("technique `{technique}` requires the text of each test; pass --texts"),
        OrderError::NeedsFaults => anyhow!("technique `{technique}` requires --faults"),
        OrderError::Technique(failure) => failure.into(),
    }
}

fn format_json(next_order: &NextOrder, subject: &Subject, technique: &str) -> String {
    // Tests without names are numbered from 1.
    let test_ids: Vec<serde_json::Value> = next_order
        .tests
        .iter()
        .map(|&test| match &subject.test_names {
            Some(names) => json!(names[test as usize]),
            None => json!(test + 1),
        })
        .collect();
    let object = json!({
        "technique": technique,
        "tests": next_order.suite_size,
        "order": test_ids,
        "seconds": next_order.time.map(priolab_model::to_seconds),
        "gap": next_order.solution_quality.as_ref().map(|proof| proof.gap),
    });
    format!("{object}\n")
}
