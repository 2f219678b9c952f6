//! `priolab score`: evaluates a given test order, such as one that another tool produced.

use std::path::PathBuf;

use anyhow::{Result, anyhow};
use priolab_subjects::{Files, Format, OrderFile, load_files};
use priolab_techniques::engine::ScoreError;
use priolab_techniques::metrics::{self, Metric, Target};

use crate::cli::output::{print_text, print_warnings};

#[derive(clap::Args)]
pub struct Args {
    /// The tests in execution order, one per line: names, or numbers from 1. `-` is standard input
    #[arg(long, value_name = "FILE")]
    order: PathBuf,
    /// The faults that each test detects
    #[arg(long, value_name = "FILE", required_unless_present = "coverage")]
    faults: Option<PathBuf>,
    /// The duration of each test
    #[arg(long, value_name = "FILE")]
    times: Option<PathBuf>,
    /// The severity of each fault, for apfdc
    #[arg(long, value_name = "FILE")]
    severities: Option<PathBuf>,
    /// The statements that each test covers, for apsc
    #[arg(long, value_name = "FILE")]
    coverage: Option<PathBuf>,
    /// The names of all tests, one per line, if no other file lists them all
    #[arg(long, value_name = "FILE")]
    tests: Option<PathBuf>,
    /// A metric; can be repeated. A single metric prints only its value [default: the common metrics that the inputs allow]
    #[arg(long = "metric", value_name = "NAME", value_delimiter = ',', value_parser = metrics::find_by_name)]
    metrics: Vec<&'static Metric>,
    /// The format of ambiguous input files; see `priolab list formats`
    #[arg(long)]
    format: Option<Format>,
    /// Print one JSON object
    #[arg(long)]
    json: bool,
}

pub fn run_command(args: Args) -> Result<()> {
    let order_file = OrderFile::read(&args.order)?;
    let subject = load_files(&Files {
        faults: args.faults,
        times: args.times,
        severities: args.severities,
        coverage: args.coverage,
        tests: args.tests,
        order: Some(order_file.clone()),
        format: args.format,
        ..Files::default()
    })?;
    print_warnings(&subject.warnings);

    let order = order_file.resolve_tests(&subject)?;
    let scores = priolab_runner::compute_scores(&subject, &order, &args.metrics)
        .map_err(|error| explain_error(error, order.len(), subject.tests))?;

    if args.json {
        print_text(&format_json(&scores))
    } else if args.metrics.len() == 1 {
        let (metric, score) = scores[0];
        print_text(&format!("{}\n", format_score(metric, score)))
    } else {
        print_text(&format_table(&scores))
    }
}

/// Restates a library error in terms of the option that supplies the missing input.
fn explain_error(error: ScoreError, order_length: usize, test_count: usize) -> anyhow::Error {
    match error {
        ScoreError::NeedsTargets(metric, Target::Faults) => anyhow!("metric `{metric}` requires --faults"),
        ScoreError::NeedsTargets(metric, Target::Coverage(_)) => anyhow!("metric `{metric}` requires --coverage"),
        ScoreError::NeedsTimes(metric) => anyhow!("metric `{metric}` requires --times"),
        ScoreError::Missed(_, target, _) => {
            let alternative = if target == Target::Faults { ", or use napfd" } else { "" };
            anyhow!("{error}; --order lists {order_length} of {test_count} tests, so list more{alternative}")
        }
        _ => error.into(),
    }
}

fn format_json(scores: &[(&Metric, f64)]) -> String {
    let object: serde_json::Value = scores.iter().map(|&(metric, score)| (metric.name, score)).collect();
    format!("{object}\n")
}

fn format_table(scores: &[(&Metric, f64)]) -> String {
    let name_width = scores.iter().map(|(metric, _)| metric.name.len()).max().unwrap_or(0);
    scores
        .iter()
        .map(|&(metric, score)| format!("{:name_width$}  {}\n", metric.name, format_score(metric, score)))
        .collect()
}

/// Uses two more decimal places than a report table, and removes trailing zeros.
fn format_score(metric: &Metric, score: f64) -> String {
    let text = format!("{score:.*}", metric.digits + 2);
    text.trim_end_matches('0').trim_end_matches('.').to_owned()
}
