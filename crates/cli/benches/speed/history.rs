//! Times reading a CI history and replaying it with VC, with a budget of half of each build's duration.

use std::fmt::Write;
use std::fs;
use std::path::Path;

use anyhow::{Context, Result, anyhow, ensure};
use priolab_model::{Budget, BudgetUnit, Seed};
use priolab_subjects::{Files, SubjectShape, load_files, simulate_subject};
use priolab_techniques::engine::{HistoryRules, PreparedHistory, Replay, ReplayScores};
use priolab_techniques::{Registry, Ties, metrics};

use crate::baseline::{self, Heuristic};
use crate::table::{format_milliseconds, format_speedup, print_header, print_row};
use crate::timing::{measure_fastest, read_means, run_priolab};
use crate::{build_default_recipe, get_data_directory};

const EXPERIMENT: &str = "subjects = ['ci']\nbudgets = [50]\nbudget_of = 'time'\nmetrics = ['napfd']\n\
                          techniques = [{ label = 'vc', kind = 'vc' }]\n";

pub fn run_benchmark(directory: &Path) -> Result<()> {
    let (title, history) = match get_data_directory("PUBLIC_DATA") {
        Some(data) => ("ABB's CI history", fs::read_to_string(data.join("retecs/iofrol.csv"))?),
        None => ("A simulated CI history (PUBLIC_DATA is not set)", simulate_history()?),
    };
    let path = directory.join("data/ci.csv");
    fs::create_dir(directory.join("data"))?;
    fs::write(&path, history)?;
    fs::write(directory.join("experiment.toml"), EXPERIMENT)?;

    let (baseline_seconds, expected_mean) = measure_fastest(20, || {
        baseline::replay_history(Heuristic::Vc, &fs::read_to_string(&path)?)
    })?;
    let (library_seconds, library_mean) = measure_fastest(20, || replay_with_library(&path))?;
    let (process_seconds, ()) = measure_fastest(20, || {
        run_priolab(directory, "run experiment.toml --data data --out out --fresh", None)
    })?;

    let process_mean = read_means(&directory.join("out"))?["ci 50 vc"];
    for mean in [library_mean, process_mean] {
        ensure!(
            (mean - expected_mean).abs() < 1e-3,
            "priolab's mean is {mean}, but the baseline's is {expected_mean}"
        );
    }

    print_header(title, &["", "milliseconds", "speedup"]);
    print_row(
        "baseline reading and replay",
        &[format_milliseconds(baseline_seconds), String::new()],
    );
    for (name, seconds) in [
        ("priolab's reading and replay", library_seconds),
        ("`priolab run`, with its report", process_seconds),
    ] {
        print_row(
            name,
            &[format_milliseconds(seconds), format_speedup(baseline_seconds, seconds)],
        );
    }
    Ok(())
}

/// Loads and replays the history at `path` in this process, and returns the mean NAPFD.
fn replay_with_library(path: &Path) -> Result<f64> {
    let subject = load_files(&Files {
        history: Some(path.to_owned()),
        ..Files::default()
    })?;
    let registry = Registry::built_in();
    let kind = registry.find_kind("vc").map_err(|message| anyhow!(message))?;
    let replay = Replay {
        subject: &subject,
        keeps_orders: false,
        measures_time: false,
        is_cancelled: &|| false,
        recipe: &build_default_recipe(kind)?,
        coverage: None,
        ties: Ties::SuiteOrder,
        budgets: &[Budget::try_from(50.0).map_err(|message| anyhow!(message))?],
        unit: BudgetUnit::Time,
        metrics: &[metrics::find_by_name("napfd").map_err(|message| anyhow!(message))?],
    };

    let rules = HistoryRules::default();
    let history = PreparedHistory::new(&subject, &rules, &[]);
    let mut results = [ReplayScores::default()];
    replay.run_history(&history, 0, Seed::new(1), &mut results)?;

    let defined_scores = results[0].scores[0].iter().filter(|score| !score.is_nan());
    Ok(defined_scores.clone().sum::<f64>() / defined_scores.count() as f64)
}

/// Simulates a history in RETECS's format, about as large as ABB's, with a distinct fault in each build.
fn simulate_history() -> Result<String> {
    let shape = SubjectShape {
        tests: 2000,
        faults: 320,
        mean_seconds: 60.0,
        ..SubjectShape::default()
    };
    let subject = simulate_subject("", &shape, Seed::new(1));
    let faults = subject.faults.context("the simulated subject has no fault matrix")?;
    let times = subject.times.context("the simulated subject has no test durations")?;

    let mut text = "Id;Name;Duration;CalcPrio;LastRun;LastResults;Verdict;Cycle\n".to_owned();
    for build in 0..faults.column_count() {
        for test in (build % 20..subject.tests).step_by(20) {
            let milliseconds = times[test] / 1_000_000;
            let verdict = u8::from(faults.row(test).contains(build));
            writeln!(
                text,
                "0;{test};{milliseconds};0;2020-01-01 00:00:00;[];{verdict};{build}"
            )?;
        }
    }
    Ok(text)
}
