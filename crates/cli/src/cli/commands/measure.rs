//! `priolab measure`: creates a subject from a C program by building it and running its tests.

use std::path::{Path, PathBuf};

use anyhow::{Result, ensure};
use priolab_measure::{Config, Error, Measurement, Options, Scope, find_packages};
use priolab_runner::{Data, Design};

use crate::cli::output::{print_diagnostic, print_text};
use crate::cli::progress::TerminalProgress;
use crate::cli::signals;

#[derive(clap::Args)]
pub struct Args {
    /// SUBJECT.toml files, SIR packages, or a directory of packages; with --init, the file to create or its directory
    #[arg(value_name = "PATH", required_unless_present = "init")]
    paths: Vec<PathBuf>,
    /// The output directory; if it contains a subject, the output goes to its `measured` subdirectory
    /// [default: data/own/NAME, or next to a package]
    #[arg(long = "out", value_name = "DIR", conflicts_with = "init")]
    output_directory: Option<PathBuf>,
    /// Skip the test times, which take longest; `run` measures those of a SIR package when it first needs them
    #[arg(long, conflicts_with = "init")]
    no_times: bool,
    /// Generate a draft of SUBJECT.toml from the files in its directory, without measuring
    #[arg(long)]
    init: bool,
}

/// A SUBJECT.toml or a package, and the part of it to measure.
struct Job {
    path: PathBuf,
    scope: Scope,
}

pub fn run_command(args: Args) -> Result<()> {
    if args.init {
        return write_draft_config(&args.paths);
    }

    let jobs = list_jobs(args.paths, args.no_times);
    let output_directory = args.output_directory.as_deref();
    check_output_directory(output_directory, jobs.len())?;
    for job in &jobs {
        if jobs.len() > 1 {
            print_diagnostic!("Measuring {}", job.path.display());
        }
        run_job(job, output_directory, print_text)?;
    }
    Ok(())
}

/// Measures the test times that `design` requires, for each package whose coverage is already measured.
pub fn measure_required_times(design: &Design, data: &Data) -> Result<()> {
    for directory in data.resolve_directories(design.data_directory.as_deref()) {
        for package in find_packages(&directory) {
            if design.requires_measured_times(&package.name) && package.find_missing_scope() == Some(Scope::TimesOnly) {
                print_diagnostic!(
                    "{} requires the test times of {}. They are measured once, best on an idle machine.",
                    design.experiment.name,
                    package.name
                );
                let job = Job {
                    path: package.path,
                    scope: Scope::TimesOnly,
                };
                // Standard output is reserved for the results of the run.
                run_job(&job, None, |summary| {
                    print_diagnostic!("{}", summary.trim_end());
                    Ok(())
                })?;
            }
        }
    }
    Ok(())
}

fn check_output_directory(output_directory: Option<&Path>, subject_count: usize) -> Result<()> {
    ensure!(
        subject_count < 2 || output_directory.is_none(),
        "--out requires one subject, but {subject_count} were found; pass one subject, or omit --out"
    );
    Ok(())
}

/// Implements `--init`.
fn write_draft_config(paths: &[PathBuf]) -> Result<()> {
    ensure!(paths.len() < 2, "--init takes one path, but {} were given", paths.len());
    let draft = priolab_measure::write_draft(paths.first().map_or(Path::new("."), PathBuf::as_path))?;

    let mut next_command = format!("priolab measure {}", quote_path(&draft.file));
    if let Some(subject_directory) = &draft.subject_directory {
        next_command += &format!(" --out {}", quote_path(subject_directory));
    }
    print_text(&format!(
        "{}\nDrafted {}. Review it, then run: {next_command}\n",
        draft.text,
        draft.file.display()
    ))
}

/// Quotes `path` for a POSIX shell.
fn quote_path(path: &Path) -> String {
    shlex::try_quote(&path.to_string_lossy())
        .unwrap_or_default()
        .into_owned()
}

/// Returns a job for each path. A directory of SIR packages gives a job for each package that lacks requested data.
fn list_jobs(paths: Vec<PathBuf>, skips_times: bool) -> Vec<Job> {
    let full_scope = if skips_times { Scope::WithoutTimes } else { Scope::All };
    let mut jobs = Vec::new();
    for path in paths {
        let packages = find_packages(&path);
        if packages.is_empty() {
            jobs.push(Job {
                path,
                scope: full_scope,
            });
        }
        for package in packages {
            let scope = match package.find_missing_scope() {
                Some(Scope::All) => Some(full_scope),
                Some(Scope::TimesOnly) if skips_times => None,
                scope => scope,
            };
            match scope {
                Some(scope) => jobs.push(Job {
                    path: package.path,
                    scope,
                }),
                None => print_diagnostic!(
                    "{} is measured already; pass its path to measure it again",
                    package.path.display()
                ),
            }
        }
    }
    jobs
}

/// Measures the subject of `job`, or each of its releases, and passes each summary to `print_summary`.
fn run_job(job: &Job, output_directory: Option<&Path>, print_summary: fn(&str) -> Result<()>) -> Result<()> {
    signals::defer_exit(|interrupted| {
        let configs = Config::read_all(&job.path)?;
        check_output_directory(output_directory, configs.len())?;
        for mut config in configs {
            if output_directory.is_none() && config.is_finished_release() {
                let directory = config.default_output_directory.display();
                print_diagnostic!("{directory} is measured already; delete it to measure it again");
                continue;
            }

            config.set_scope(job.scope);
            let result = priolab_measure::measure(
                &config,
                &Options {
                    output_directory: output_directory.unwrap_or(&config.default_output_directory),
                    thread_count: rayon::current_num_threads(),
                    interrupted,
                    listener: &TerminalProgress::new("reading"),
                },
            );
            // The signal terminates the process before `main` can print this error.
            if let Err(error @ Error::Interrupted) = &result {
                print_diagnostic!("{error}");
            }
            let measurement = result?;
            print_measurement_warnings(&measurement);
            let summary = measurement.summary_lines.join("\n");
            print_summary(&format!(
                "{summary}\nWrote {}\n",
                measurement.output_directory.display()
            ))?;
        }
        Ok(())
    })
}

fn print_measurement_warnings(measurement: &Measurement) {
    if measurement.resumed_step_count > 0 {
        print_diagnostic!(
            "resumed: {} steps were reused from an interrupted run",
            measurement.resumed_step_count
        );
    }
    for warning in &measurement.warnings {
        print_diagnostic!("warning: {warning}");
    }
}
