//! `priolab explain`: breaks down a technique's score in one session, or lists its largest score deficits.

use std::path::PathBuf;

use anyhow::Result;
use priolab_model::Budget;
use priolab_runner::{Data, Design, ExplainRequest, explain};
use priolab_techniques::Registry;

use crate::cli::output::print_text;

#[derive(clap::Args)]
pub struct Args {
    /// The results directory of a run
    #[arg(value_name = "DIR")]
    directory: PathBuf,
    /// The subject; optional if the run has only one
    #[arg(long, value_name = "NAME")]
    subject: Option<String>,
    /// The label of the technique
    #[arg(long, value_name = "LABEL")]
    technique: String,
    /// A second technique to compare with; also draws both fault detection curves
    #[arg(long, value_name = "LABEL")]
    versus: Option<String>,
    /// The suite, from 1; without --suite and --session, lists the sessions where the technique loses most
    #[arg(long, value_name = "N")]
    suite: Option<usize>,
    /// The session or build, from 1
    #[arg(long, value_name = "K")]
    session: Option<usize>,
    /// The plan or case, as in the `suites` column [default: the first]
    #[arg(long, value_name = "LABEL")]
    suites: Option<String>,
    /// The budget in percent [default: the first]
    #[arg(long, value_name = "PERCENT")]
    budget: Option<Budget>,
    /// The metric by which losses are ranked [default: the first]
    #[arg(long, value_name = "NAME")]
    metric: Option<String>,
    /// A data directory, if the data has moved since the run; can be repeated
    #[arg(long, value_name = "DIR")]
    data: Vec<PathBuf>,
    /// Print one JSON object
    #[arg(long)]
    json: bool,
}

pub fn run_command(args: Args, registry: &Registry) -> Result<()> {
    let request = ExplainRequest {
        subject: args.subject,
        technique: args.technique,
        versus: args.versus,
        suites: args.suites,
        budget: args.budget,
        metric: args.metric,
        suite: args.suite,
        session: args.session,
    };
    let explanation = explain(&args.directory, &request, || {
        let mut data = Data::from_results(&args.directory)?;
        if !args.data.is_empty() {
            data.directories = args.data;
        }
        Ok((Design::from_results(&args.directory, registry)?, data))
    })?;
    if args.json {
        return print_text(&format!("{}\n", serde_json::to_string(&explanation)?));
    }

    let mut text = explanation.to_string();
    if let Some(path) = explanation.write_figure(&args.directory)? {
        text += &format!("\nFigure: {}\n", path.display());
    }
    print_text(&text)
}
