//! Measures branch coverage as decision outcomes, on a build with the probes of [`crate::compile::probes`].

use std::collections::BTreeSet;
use std::fs::File;
use std::io;
use std::os::unix::fs::FileExt;
use std::path::Path;

use priolab_model::Matrix;

use crate::collect::original::OriginalRuns;
use crate::compile::probes::{Outcome, insert_probes};
use crate::compile::toolchain::{Executable, Instrumentation, Toolchain};
use crate::error::{IoContext, Result};
use crate::input::config::Criterion;
use crate::output::destination::MeasuredMatrix;
use crate::run::pool::{Concurrency, WorkerPool};
use crate::run::worker::LaunchOptions;

const INSTRUMENTATION: Instrumentation = Instrumentation {
    uses_clang: false,
    compile_flags: &["-O0"],
    link_flags: &[],
    runtime: Some(include_str!("../../../runtime/decisions.c")),
};

/// Builds the program with probes, runs each test on it, and returns the branch matrix.
pub fn measure_coverage(
    pool: &mut WorkerPool,
    toolchain: &Toolchain,
    original: &mut OriginalRuns,
) -> Result<MeasuredMatrix> {
    let harness = pool.harness;
    let (build, outcomes) = build_with_probes(toolchain)?;
    let records = pool.run_stage(
        "decisions",
        harness.tests.len(),
        Concurrency::Parallel,
        |worker, test| {
            worker.prepare()?;
            let path = worker.directory.join("probes");
            // An empty file cannot be mapped.
            let mut probes = vec![0; outcomes.len().max(1)];
            let file = write_probe_file(&path, &probes).io_context("write", &path)?;
            let launch = LaunchOptions {
                env: &[("PRIOLAB_PROBES", path.as_os_str())],
                ..harness.make_instrumented_launch_options(&build.program, original.first_runs[test])
            };
            let run = worker.run_test(test, &launch)?;
            file.read_exact_at(&mut probes, 0).io_context("read", &path)?;
            let executed_probes: Vec<usize> = (0..outcomes.len()).filter(|&probe| probes[probe] != 0).collect();
            Ok((run, executed_probes))
        },
    )?;
    for (test, &(run, _)) in records.iter().enumerate() {
        original.record_instrumented_run(test, run);
    }

    // A header's outcome has a probe in each translation unit that includes it, but only one column.
    let columns = Vec::from_iter(BTreeSet::from_iter(&outcomes));
    let column_by_probe: Vec<usize> = outcomes
        .iter()
        .map(|outcome| columns.partition_point(|&column| column < outcome))
        .collect();
    let rows = records
        .iter()
        .map(|(_, probes)| probes.iter().map(|&probe| column_by_probe[probe]));
    Ok(MeasuredMatrix {
        name: Criterion::Branch.name(),
        matrix: Matrix::from_rows(columns.len(), rows),
        legend: columns.iter().map(ToString::to_string).collect(),
    })
}

/// Returns the build, and the outcome of each of its probes.
fn build_with_probes(toolchain: &Toolchain) -> Result<(Executable, Vec<Outcome>)> {
    let mut outcomes = Vec::new();
    let mut units = Vec::new();
    for source in &toolchain.config.sources {
        let unit = toolchain.preprocess_source(source, &INSTRUMENTATION)?;
        units.push(insert_probes(&unit, &mut outcomes));
    }
    let context = "the program does not build with decision probes; set `branches = \"conditions\"`";
    let build = toolchain.build_preprocessed_units("decisions", &units, &INSTRUMENTATION, context)?;
    Ok((build, outcomes))
}

/// Overwrites the file in place, which is faster than truncating it.
fn write_probe_file(path: &Path, probes: &[u8]) -> io::Result<File> {
    let file = File::options()
        .read(true)
        .write(true)
        .create(true)
        .truncate(false)
        .open(path)?;
    file.write_all_at(probes, 0)?;
    Ok(file)
}
