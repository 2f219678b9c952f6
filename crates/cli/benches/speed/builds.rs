//! Measures each history-based technique that requires no coverage, on simulated CI histories of three shapes.

use std::fmt::Write;
use std::fs;
use std::path::Path;

use anyhow::Result;
use priolab_model::Seed;
use priolab_techniques::{CoverageNeed, OrderDependency, Registry};
use rand::RngExt;
use rand::seq::index;

use crate::build_default_recipe;
use crate::table::{print_header, print_row};
use crate::timing::{get_cost_unit, measure_cost};

struct HistoryShape {
    build_count: usize,
    pool_size: usize,
    tests_per_build: usize,
}

const SHAPES: [HistoryShape; 3] = [
    HistoryShape {
        build_count: 100_000,
        pool_size: 20,
        tests_per_build: 20,
    },
    HistoryShape {
        build_count: 1000,
        pool_size: 2000,
        tests_per_build: 2000,
    },
    HistoryShape {
        build_count: 20_000,
        pool_size: 50_000,
        tests_per_build: 100,
    },
];
const COLUMN_NAMES: [&str; 6] = [
    "",
    "replay of 100,000 builds of 20",
    "of 1,000 builds of 2,000",
    "of 20,000 builds of 100 in 50,000",
    "`order` after the last",
    "with `--tests`",
];

pub fn run_benchmark(directory: &Path) -> Result<()> {
    for (index, shape) in SHAPES.iter().enumerate() {
        fs::write(directory.join(format!("{index}.csv")), simulate_history(shape)?)?;
    }
    let test_list: String = (0..SHAPES[2].pool_size).map(|test| format!("t{test}\n")).collect();
    fs::write(directory.join("tests.txt"), test_list)?;

    print_header(
        &format!("Simulated CI histories of two million runs: {}", get_cost_unit()),
        &COLUMN_NAMES,
    );
    for kind in Registry::built_in().kinds() {
        let recipe = build_default_recipe(kind)?;
        let uses_history = matches!(
            recipe.order_dependency,
            OrderDependency::Runs | OrderDependency::Verdicts
        );
        if uses_history && !matches!(recipe.coverage, CoverageNeed::Required(_)) {
            benchmark_kind(directory, &kind.name)?;
        }
    }
    Ok(())
}

fn benchmark_kind(directory: &Path, kind: &str) -> Result<()> {
    let experiment = format!(
        "subjects = ['*']\nbudgets = [50]\nbudget_of = 'time'\nties = 'random'\nmetrics = ['napfd']\n\
         techniques = [{{ kind = '{kind}' }}]\n"
    );
    fs::write(directory.join("experiment.toml"), experiment)?;

    let mut cells = Vec::new();
    for index in 0..SHAPES.len() {
        cells.push(measure_cost(
            directory,
            &format!("run experiment.toml --data {index}.csv --out out --fresh"),
        )?);
    }
    for option in ["", "--tests tests.txt"] {
        cells.push(measure_cost(
            directory,
            &format!("order --technique {kind} --history 2.csv {option}"),
        )?);
    }
    print_row(kind, &cells);
    Ok(())
}

/// Simulates each test as a two-state Markov chain, in which a failure lasts about three runs.
fn simulate_history(shape: &HistoryShape) -> Result<String> {
    let mut rng = Seed::new(1).rng();
    let mut is_failing = vec![false; shape.pool_size];
    let mut text = "build,test,failed,duration\n".to_owned();
    for build in 1..=shape.build_count {
        for test in index::sample(&mut rng, shape.pool_size, shape.tests_per_build) {
            let failure_probability = if is_failing[test] { 0.7 } else { 0.002 };
            is_failing[test] = rng.random_bool(failure_probability);
            writeln!(text, "{build},t{test},{},{}", u8::from(is_failing[test]), 1 + test % 7)?;
        }
    }
    Ok(text)
}
