//! Runs the stages of a measurement in order: validate the inputs, compile, collect, write.

use std::hash::Hash;
use std::path::Path;
use std::sync::Arc;
use std::sync::atomic::AtomicBool;

use xxhash_rust::xxh3::Xxh3;

use crate::collect::coverage::gcov::GcovCollector;
use crate::collect::coverage::{decisions, def_use, gcov};
use crate::collect::faults::{FaultMatrices, detect_faults};
use crate::collect::original::OriginalRuns;
use crate::collect::versions::VersionGenerator;
use crate::compile::sources::Fault;
use crate::compile::toolchain::{Executable, Instrumentation, Toolchain};
use crate::error::{Error, Result};
use crate::input::config::{Config, Scope};
use crate::input::test_list::Test;
use crate::output::destination::{
    Destination, MeasuredMatrix, NOISY_TIMES_FILE, REPORT_FILE, TIMES_FILE, VERSIONS_FILE,
};
use crate::output::measurement::Measurement;
use crate::output::summary;
use crate::run::inputs::Inputs;
use crate::run::journal::Journal;
use crate::run::pool::{StageListener, WorkerPool, run_in_parallel};
use crate::run::supervisor::Supervisor;
use crate::run::worker::{Harness, Worker};

/// Worker directories are numbered with four digits.
const MAX_WORKERS: usize = 9999;

/// The options of [`measure`] that do not come from SUBJECT.toml.
pub struct Options<'a> {
    /// The directory of a new subject, an existing subject, or the `measured/` directory of one.
    pub output_directory: &'a Path,
    /// The number of tests that run concurrently.
    pub thread_count: usize,
    /// Once this flag is set, the measurement kills its processes, cleans up and returns [`Error::Interrupted`].
    pub interrupted: &'a Arc<AtomicBool>,
    /// Receives the progress.
    pub listener: &'a dyn StageListener,
}

/// The executables of a measurement, except for the multi-fault versions.
struct Builds {
    original: Executable,
    gcov: Option<Executable>,
    def_use: Option<Executable>,
    /// One per fault.
    faulty: Vec<Executable>,
}

/// Builds the program, runs its tests and writes the subject. It resumes an interrupted call with the same inputs.
pub fn measure(config: &Config, options: &Options) -> Result<Measurement> {
    let supervisor = &Supervisor::new(options.interrupted)?;
    let tests = &config.read_tests()?;
    let destination = Destination::open(options.output_directory, config, tests.len())?;
    let mut measurement = Measurement {
        output_directory: destination.directory.path().into(),
        ..Measurement::default()
    };
    let toolchain = Toolchain::new(config, supervisor, &mut measurement)?;
    let faults = read_faults(&toolchain, &destination, &mut measurement)?;
    let inputs = &Inputs::scan(config, destination.directory.path(), supervisor)?;
    let tests_with_missing_files = inputs.validate_tests(config, tests)?;

    let journal_key = compute_journal_key(&toolchain, &faults, inputs, tests);
    let journal_path = destination
        .directory
        .open_checkpoint_directory(&journal_key.to_string())?
        .join("journal");
    let journal = Journal::open(journal_path.clone())?;
    measurement.resumed_step_count = journal.saved_records.len();

    let core_count = std::thread::available_parallelism().map_or(1, |count| count.get() as u32);
    let harness = &Harness {
        config,
        tests,
        inputs,
        supervisor,
        core_count,
    };
    // SIR's test lists name missing files intentionally, and the user should not edit them.
    if !config.is_package() {
        measurement.warn_with_cases(
            "tests with an argument that looks like a file but is not among the inputs",
            tests_with_missing_files
                .into_iter()
                .map(|test| harness.format_test_location(test))
                .collect(),
        );
    }

    let workers = Vec::from_fn(options.thread_count.clamp(1, MAX_WORKERS), |index| {
        Worker::new(harness, index)
    });
    let mut pool = WorkerPool {
        harness,
        workers,
        journal,
        listener: options.listener,
    };
    let result = run_stages(&mut pool, &toolchain, &faults, &destination, &mut measurement);
    // Fixing such an error changes an input, which invalidates the journal.
    if matches!(result, Err(Error::Input { .. } | Error::Tool(_))) {
        let _ = std::fs::remove_file(&journal_path);
    }
    result?;

    let mut report = measurement.render_report();
    if config.scope == Scope::TimesOnly
        && let Ok(coverage_report) = std::fs::read_to_string(destination.directory.path().join(REPORT_FILE))
    {
        report = format!("{coverage_report}\n{report}");
    }
    destination.directory.write(REPORT_FILE, report.as_bytes())?;
    destination.directory.check_unmodified()?;
    destination.directory.commit()?;
    Ok(measurement)
}

/// Reads the configured faults, unless the destination is a subject that has its own.
fn read_faults(toolchain: &Toolchain, destination: &Destination, measurement: &mut Measurement) -> Result<Vec<Fault>> {
    let config = toolchain.config;
    if destination.is_supplement {
        if !config.faults.is_empty() {
            measurement.warn("the faults are not run, since a `measured` directory holds only coverage and times");
        }
        return Ok(Vec::new());
    }
    if config.faults.is_empty() {
        measurement.warn("no `faults` are listed, so the subject can be ordered but not scored");
    }
    config
        .faults
        .iter()
        .map(|path| Fault::read(&config.directory, path, &toolchain.sources))
        .collect()
}

/// Hashes everything that the saved steps depend on. A journal is reused only under the same key.
fn compute_journal_key(toolchain: &Toolchain, faults: &[Fault], inputs: &Inputs, tests: &[Test]) -> u64 {
    let config = toolchain.config;
    let mut hasher = Xxh3::new();
    env!("CARGO_PKG_VERSION").hash(&mut hasher);
    config.name.hash(&mut hasher);
    config.sources.hash(&mut hasher);
    format!("{:?}", config.settings).hash(&mut hasher);
    toolchain.gcc_version.hash(&mut hasher);
    toolchain.clang_version.hash(&mut hasher);
    toolchain.sources.hash(&mut hasher);
    faults.hash(&mut hasher);
    inputs.entries.hash(&mut hasher);
    tests.hash(&mut hasher);
    hasher.digest()
}

fn run_stages(
    pool: &mut WorkerPool,
    toolchain: &Toolchain,
    faults: &[Fault],
    destination: &Destination,
    measurement: &mut Measurement,
) -> Result<()> {
    let harness = pool.harness;
    let is_timed = harness.config.settings.repeats > 0;
    let builds = compile_builds(pool, toolchain, faults)?;
    let gcov = match &builds.gcov {
        Some(build) => Some(GcovCollector::new(toolchain, harness, build)?),
        None => None,
    };

    // Without times and faults, the gcov stage can supply the first runs.
    let mut original = if gcov.is_none() || !faults.is_empty() || is_timed {
        OriginalRuns::run_first_round(pool, &builds.original.program)?
    } else {
        OriginalRuns::new(&builds.original.program, Vec::new())
    };
    let mut matrices = Vec::new();
    if let Some(gcov) = gcov {
        matrices.extend(gcov.measure_coverage(pool, &mut original, measurement)?);
    }
    if harness.config.settings.includes_decisions() {
        matrices.push(decisions::measure_coverage(pool, toolchain, &mut original)?);
    }
    if let Some(build) = &builds.def_use {
        matrices.push(def_use::measure_coverage(pool, toolchain, build, &mut original)?);
    }
    let differences = if faults.is_empty() {
        Vec::new()
    } else {
        detect_faults(pool, &builds.faulty, &mut original)?
    };
    original.run_remaining_rounds(pool)?;

    summary::summarize_coverage(measurement, harness.tests.len(), &matrices);
    summary::warn_about_abnormal_tests(measurement, harness, &original);
    if is_timed {
        if let Some(warning) = summary::summarize_times(measurement, harness.config, &original) {
            destination
                .directory
                .write(NOISY_TIMES_FILE, (warning + "\n").as_bytes())?;
        }
        let durations = original.estimate_times().durations();
        let text: String = durations
            .iter()
            .map(|time| format!("{:.9}\n", time.as_secs_f64()))
            .collect();
        destination.directory.write(TIMES_FILE, text.as_bytes())?;
    }

    if !faults.is_empty() {
        let fault_matrices = FaultMatrices::new(&differences, faults.len(), &original);
        let generator = VersionGenerator {
            toolchain,
            faults,
            original: &original,
            detections: &fault_matrices.detections,
        };
        let versions = generator.generate_versions(pool)?;
        summary::summarize_faults(measurement, faults, &fault_matrices);
        summary::summarize_versions(measurement, harness, &versions);
        if !versions.accepted.is_empty() {
            destination
                .directory
                .write(VERSIONS_FILE, versions.format_accepted(faults.len()).as_bytes())?;
        }
        let legend = faults.iter().map(|fault| fault.path.display().to_string()).collect();
        matrices.push(MeasuredMatrix {
            name: "faults",
            matrix: fault_matrices.detections,
            legend,
        });
    }

    if harness.config.scope == Scope::TimesOnly {
        return Ok(());
    }
    pool.listener.begin_stage("writing", 1);
    destination.write_matrices(&matrices)
}

/// Compiles the original, the gcov and def-use builds if the criteria require them, and each single-fault version.
fn compile_builds(pool: &mut WorkerPool, toolchain: &Toolchain, faults: &[Fault]) -> Result<Builds> {
    let uses_gcov = !gcov::select_criteria(&toolchain.config.settings).is_empty();
    let uses_clang = toolchain.clang_version.is_some();

    let no_instrumentation = &Instrumentation::default();
    let mut jobs = vec![(no_instrumentation, None)];
    if uses_gcov {
        jobs.push((&gcov::INSTRUMENTATION, None));
    }
    if uses_clang {
        jobs.push((&def_use::INSTRUMENTATION, None));
    }
    jobs.extend(faults.iter().map(|fault| (no_instrumentation, Some(fault))));

    let executables = run_in_parallel(&mut pool.workers, pool.listener, "building", jobs.len(), |_, index| {
        let (instrumentation, fault) = jobs[index];
        toolchain.build_executable(&format!("build-{index:05}"), fault.as_slice(), instrumentation)
    })?;
    let mut executables = executables.into_iter();
    Ok(Builds {
        original: executables.next().expect("the first job builds the original"),
        gcov: if uses_gcov { executables.next() } else { None },
        def_use: if uses_clang { executables.next() } else { None },
        faulty: executables.collect(),
    })
}
