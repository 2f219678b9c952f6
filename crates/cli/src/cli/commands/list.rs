//! `priolab list`: prints the names that experiment files and options accept.

use anyhow::Result;
use clap::ValueEnum;
use priolab_runner::{Design, Experiment, Overrides};
use priolab_subjects::Format;
use priolab_techniques::{Registry, RegistryEntry, metrics};

use crate::cli::output::print_text;

#[derive(clap::Args)]
pub struct Args {
    /// List only this topic
    topic: Option<Topic>,
    /// Print the TOML file of a built-in experiment, to use as a template
    #[arg(long, value_name = "EXPERIMENT", conflicts_with = "topic")]
    show: Option<String>,
}

#[derive(Clone, Copy, Debug, ValueEnum)]
enum Topic {
    Experiments,
    Techniques,
    Metrics,
    Formats,
}

struct Entry {
    name: String,
    /// May have several lines.
    description: String,
}

impl Entry {
    fn new(name: &str, description: &str) -> Self {
        Self {
            name: name.to_owned(),
            description: description.to_owned(),
        }
    }
}

pub fn run_command(args: Args, registry: &Registry) -> Result<()> {
    if let Some(name) = args.show {
        return print_text(&Experiment::find(&name)?.text);
    }

    let topics = match args.topic {
        Some(topic) => vec![topic],
        None => Topic::value_variants().to_vec(),
    };
    let mut sections = Vec::new();
    for topic in topics {
        sections.push(format_section(topic, &list_entries(topic, registry)?));
    }
    print_text(&sections.join("\n"))
}

fn list_entries(topic: Topic, registry: &Registry) -> Result<Vec<Entry>> {
    let mut entries = Vec::new();
    match topic {
        Topic::Experiments => {
            for experiment in Experiment::built_in() {
                let design = Design::new(experiment, registry, &Overrides::default())?;
                entries.push(Entry::new(&design.experiment.name, &design.title));
            }
        }
        Topic::Techniques => {
            for kind in registry.kinds() {
                entries.push(Entry::new(&kind.name, &describe_kind(kind)));
            }
        }
        Topic::Metrics => {
            for metric in metrics::ALL {
                entries.push(Entry::new(metric.name, metric.summary));
            }
        }
        Topic::Formats => {
            for (name, summary) in Format::list_values() {
                entries.push(Entry::new(name, summary));
            }
        }
    }
    Ok(entries)
}

/// The summary, the source and the default parameters, on one line each.
fn describe_kind(kind: &RegistryEntry) -> String {
    let defaults: Vec<String> = kind
        .get_defaults()
        .iter()
        .map(|(key, value)| format!("{key} = {value}"))
        .collect();
    let description = format!("{}\n  {}\n  {}", kind.summary, kind.source, defaults.join(", "));
    description.trim_end().to_owned()
}

fn format_section(topic: Topic, entries: &[Entry]) -> String {
    let name_width = entries.iter().map(|entry| entry.name.len()).max().unwrap_or(0);
    let indented_newline = format!("\n{}", " ".repeat(name_width + 4));

    let mut section = format!("{topic:?}\n");
    for entry in entries {
        let description = entry.description.replace('\n', &indented_newline);
        section += &format!("  {:name_width$}  {description}\n", entry.name);
    }
    section
}
