//! Measures how each command, technique and metric scales, on the workloads of [`crate::workload`].

use std::fs;
use std::path::Path;

use anyhow::Result;
use priolab_techniques::metrics::{Metric, Scope};
use priolab_techniques::{CoverageNeed, FaultAccess, OrderDependency, Registry, metrics};

use crate::build_default_recipe;
use crate::table::print_row;
use crate::timing::measure_cost;
use crate::workload::{self, DEFAULT, MANY_FAULTS, MANY_SESSIONS, MANY_TESTS, SMALL, Workload};

const TEST_OPTIONS: &str = "--tests subject/tests.txt --times subject/times.txt";
const COVERAGE_OPTION: &str = "--coverage subject/statement.matrix";
const FAULTS_OPTION: &str = "--faults subject/faults.ids";

/// A table with one column per workload. Each workload has a subdirectory of `directory`.
struct ScalingTable<'a> {
    directory: &'a Path,
    workloads: &'a [Workload],
}

impl<'a> ScalingTable<'a> {
    /// Writes the subjects and prints the header.
    fn new(title: &str, directory: &'a Path, workloads: &'a [Workload]) -> Result<Self> {
        for workload in workloads {
            workload.write_subject(&directory.join(workload.name))?;
        }
        workload::print_header(title, workloads);
        Ok(Self { directory, workloads })
    }

    /// Prints a row, calling `measure_cell` with each workload and its directory.
    fn add_row(&self, name: &str, measure_cell: impl Fn(&Path, &Workload) -> Result<String>) -> Result<()> {
        let mut cells = Vec::new();
        for workload in self.workloads {
            cells.push(measure_cell(&self.directory.join(workload.name), workload)?);
        }
        print_row(name, &cells);
        Ok(())
    }

    /// Prints a row with the cost of `priolab {args}` on each workload.
    fn add_command_row(&self, name: &str, args: &str) -> Result<()> {
        self.add_row(name, |directory, _| measure_cost(directory, args))
    }

    /// Prints a row with the cost of `priolab run`. `techniques` is a comma-separated list of inline TOML tables.
    fn add_experiment_row(&self, name: &str, techniques: &str, metric: &str, options: &str) -> Result<()> {
        self.add_row(name, |directory, workload| {
            let experiment = format!(
                "subjects = ['subject']\nsuites = ['plan']\nsuite_count = {}\nbudgets = [30]\nbudget_of = 'time'\n\
                 metrics = ['{metric}']\nversions = {{ count = {}, pick = 'uniform' }}\ntechniques = [{techniques}]\n",
                workload.suite_count, workload.session_count
            );
            fs::write(directory.join("experiment.toml"), experiment)?;
            measure_cost(
                directory,
                &format!("run experiment.toml --data subject --out out --fresh {options}"),
            )
        })
    }
}

pub fn benchmark_techniques(directory: &Path) -> Result<()> {
    let table = ScalingTable::new("`priolab run` with each technique", directory, &workload::ALL)?;
    for kind in Registry::built_in().kinds() {
        if build_default_recipe(kind)?.needs_texts {
            continue;
        }
        let criterion = if kind.get_defaults().contains_key("coverage") {
            ", coverage = ['statement']"
        } else {
            ""
        };
        let technique = format!("{{ label = 'technique', kind = '{}'{criterion} }}", kind.name);
        table.add_experiment_row(&kind.name, &technique, "napfd", "")?;
    }
    Ok(())
}

pub fn benchmark_metrics(directory: &Path) -> Result<()> {
    let title = "`priolab run` with VC and each metric, and the other commands,";
    let table = ScalingTable::new(title, directory, &workload::ALL)?;
    let vc = "{ label = 'VC', kind = 'vc' }";
    for metric in list_suite_metrics() {
        table.add_experiment_row(metric.name, vc, metric.name, "")?;
    }

    let vc_and_kp = format!("{vc}, {{ label = 'KP', kind = 'kp' }}");
    table.add_experiment_row("VC and KP, `--every-session`", &vc_and_kp, "napfd", "--every-session")?;
    table.add_command_row(
        "the same as a single shard",
        "run experiment.toml --data subject --shard 1/1 --out shard --fresh",
    )?;
    table.add_command_row("`priolab merge`", "merge shard --out merged")?;
    table.add_command_row("`priolab report`", "report out")?;
    table.add_command_row("`priolab inspect`", "inspect subject --data subject")
}

pub fn benchmark_order(directory: &Path) -> Result<()> {
    let workloads = [SMALL, DEFAULT, MANY_TESTS, MANY_SESSIONS];
    let table = ScalingTable::new("`priolab order` with each technique", directory, &workloads)?;
    for kind in Registry::built_in().kinds() {
        let recipe = build_default_recipe(kind)?;
        if recipe.needs_texts {
            continue;
        }
        let mut args = vec![
            "order --technique",
            &kind.name,
            "--budget 30% --budget-of time",
            TEST_OPTIONS,
        ];
        if recipe.coverage != CoverageNeed::None {
            args.push(COVERAGE_OPTION);
        }
        if recipe.fault_access == FaultAccess::Faults {
            args.push(FAULTS_OPTION);
        }
        if matches!(
            recipe.order_dependency,
            OrderDependency::Runs | OrderDependency::Verdicts
        ) {
            args.push("--history history.csv");
        }
        table.add_command_row(&kind.name, &args.join(" "))?;
    }
    Ok(())
}

pub fn benchmark_score(directory: &Path) -> Result<()> {
    let workloads = [SMALL, DEFAULT, MANY_TESTS, MANY_FAULTS];
    let table = ScalingTable::new("`priolab score` with each metric", directory, &workloads)?;
    for metric in list_suite_metrics() {
        let mut args = vec![
            "score --metric",
            metric.name,
            "--order subject/tests.txt",
            TEST_OPTIONS,
            FAULTS_OPTION,
        ];
        if metric.target != metrics::Target::Faults {
            args.push(COVERAGE_OPTION);
        }
        table.add_command_row(metric.name, &args.join(" "))?;
    }
    Ok(())
}

/// Lists the metrics that do not require a CI history.
fn list_suite_metrics() -> impl Iterator<Item = &'static Metric> {
    metrics::ALL
        .iter()
        .copied()
        .filter(|metric| metric.scope == Scope::Anywhere)
}
