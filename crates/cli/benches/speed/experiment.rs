//! Times Experiment II: a complete `priolab run` against the baseline, which only replays.

use std::fs;
use std::path::Path;

use anyhow::{Context, Result, ensure};
use priolab_model::{Seed, Subject};
use priolab_subjects::{Library, LoadOptions, list_cataloged_names, versions};

use crate::baseline::{self, Heuristic, MaskSuite};
use crate::get_data_directory;
use crate::table::{format_speedup, print_header, print_row};
use crate::timing::{measure_fastest, read_means, run_priolab};

const SUITE_COUNT: usize = 1000;
/// The baseline replays this many suites, and its time is extrapolated to [`SUITE_COUNT`].
const BASELINE_SUITE_COUNT: usize = 100;
const SESSION_COUNT: usize = 29;
const BUDGETS: [usize; 5] = [5, 10, 15, 20, 30];
const HEURISTICS: [(&str, Heuristic); 3] = [("vc", Heuristic::Vc), ("cc", Heuristic::Cc), ("kp", Heuristic::Kp)];

pub fn run_benchmark(directory: &Path) -> Result<()> {
    let data_directory = get_data_directory("SIR_DATA");
    let data_directory = data_directory.as_deref();
    let baseline_seconds = measure_baseline(directory, data_directory)?;

    fs::write(directory.join("full.toml"), format_experiment(SUITE_COUNT, "per-suite"))?;
    let one_thread_seconds = measure_full_run(directory, data_directory, 1)?;
    let two_thread_seconds = measure_full_run(directory, data_directory, 2)?;

    let title = match data_directory {
        Some(_) => "Experiment II on SIR's subjects",
        None => "Experiment II on simulated subjects (SIR_DATA is not set)",
    };
    print_header(title, &["", "seconds", "speedup over baseline", "over one thread"]);
    print_row(
        "baseline replay",
        &[format!("{baseline_seconds:.2}"), String::new(), String::new()],
    );
    print_row(
        "`priolab run`, one thread",
        &[
            format!("{one_thread_seconds:.2}"),
            format_speedup(baseline_seconds, one_thread_seconds),
            String::new(),
        ],
    );
    print_row(
        "`priolab run`, two threads",
        &[
            format!("{two_thread_seconds:.2}"),
            format_speedup(baseline_seconds, two_thread_seconds),
            format!("{:.2}x", one_thread_seconds / two_thread_seconds),
        ],
    );
    Ok(())
}

fn measure_full_run(directory: &Path, data_directory: Option<&Path>, thread_count: usize) -> Result<f64> {
    let args = format!("run full.toml --out full --fresh --threads {thread_count}");
    let (seconds, ()) = measure_fastest(3, || run_priolab(directory, &args, data_directory))?;
    Ok(seconds)
}

/// Returns the baseline's extrapolated time in seconds. Fails unless its means agree with priolab's.
fn measure_baseline(directory: &Path, data_directory: Option<&Path>) -> Result<f64> {
    let library = match data_directory {
        Some(data_directory) => Library::open(&[data_directory.to_owned()], None)?,
        None => Library::simulated(),
    };
    let options = LoadOptions {
        criteria: vec!["branch".to_owned()],
        plans: vec!["bigcov".to_owned()],
        suite_count: Some(BASELINE_SUITE_COUNT),
        ..LoadOptions::default()
    };

    fs::write(
        directory.join("sample.toml"),
        format_experiment(BASELINE_SUITE_COUNT, "first"),
    )?;
    run_priolab(directory, "run sample.toml --out sample", data_directory)?;
    let means = read_means(&directory.join("sample"))?;

    let mut total_seconds = 0.0;
    for name in list_cataloged_names() {
        let subject = library.load(name.as_ref(), &options)?;
        let suites = build_suites(&subject)?;
        let versions = build_version_masks(&subject)?;
        for (label, heuristic) in HEURISTICS {
            for budget in BUDGETS {
                let (seconds, score_sum) = measure_fastest(1, || {
                    let sums = suites
                        .iter()
                        .map(|suite| baseline::replay_suite(heuristic, suite, &versions, budget));
                    Ok(sums.sum::<f64>())
                })?;
                total_seconds += seconds * (SUITE_COUNT / BASELINE_SUITE_COUNT) as f64;

                let key = format!("{} {budget} {label}", subject.name);
                let mean = means[&key];
                let expected = score_sum / (BASELINE_SUITE_COUNT * SESSION_COUNT) as f64;
                ensure!(
                    (mean - expected).abs() < 1e-3,
                    "{key}: priolab's mean is {mean}, but the baseline's is {expected}"
                );
            }
        }
    }
    Ok(total_seconds)
}

fn build_suites(subject: &Subject) -> Result<Vec<MaskSuite>> {
    let faults = subject.faults.as_ref().context("the subject has no fault matrix")?;
    let branches = subject
        .get_coverage("branch")
        .context("the subject has no branch coverage")?;
    Ok(Vec::from_fn(BASELINE_SUITE_COUNT, |suite_index| {
        let mut suite = MaskSuite::default();
        for &test in subject.plans["bigcov"].suite(suite_index).iter() {
            let test = test as usize;
            suite
                .coverage_fractions
                .push(f64::from(branches.count_entries(test)) / branches.column_count() as f64);
            suite
                .fault_masks
                .push(faults.row(test).columns().map(|fault| 1u64 << fault).sum());
        }
        suite
    }))
}

/// Returns the faults of each session's version as a bit mask.
fn build_version_masks(subject: &Subject) -> Result<Vec<u64>> {
    let faults = subject.faults.as_ref().context("the subject has no fault matrix")?;
    let generated_versions = versions::sample_geometric(
        &Vec::from_iter(faults.used_columns().iter().map(|fault| fault as u32)),
        SESSION_COUNT,
        Seed::new(1).named(&subject.name).named("versions"),
    );
    let versions = if subject.versions.is_empty() {
        &generated_versions
    } else {
        &subject.versions[..SESSION_COUNT]
    };
    Ok(versions
        .iter()
        .map(|version| version.iter().map(|fault| 1 << fault).sum())
        .collect())
}

fn format_experiment(suite_count: usize, pick: &str) -> String {
    let techniques = HEURISTICS
        .map(|(kind, _)| format!("{{ label = '{kind}', kind = '{kind}' }}"))
        .join(", ");
    format!(
        "subjects = {:?}\nsuites = ['bigcov']\nsuite_count = {suite_count}\nbudgets = {BUDGETS:?}\n\
         coverage = ['branch']\nmetrics = ['apfd-detected']\n\
         versions = {{ count = {SESSION_COUNT}, pick = '{pick}' }}\ntechniques = [{techniques}]\n",
        list_cataloged_names()
    )
}
