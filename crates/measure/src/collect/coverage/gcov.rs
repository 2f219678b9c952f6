//! Measures function, statement and branch coverage.
//!
//! One gcov process takes as long as tens of tests, or hundreds on a large program. So gcov's report only defines the
//! columns and validates [`Decoder`] on a sample of tests. If the two agree, the other tests are decoded in process.

use std::collections::{BTreeMap, BTreeSet};
use std::fs;
use std::path::Path;
use std::sync::Mutex;
use std::time::Duration;

use priolab_model::{BitSet, Matrix};
use serde::{Deserialize, Serialize};

use super::flow::Decoder;
use super::json::Requirement;
use super::{counters, json};
use crate::collect::original::OriginalRuns;
use crate::compile::toolchain::{Executable, Instrumentation, SourceLine, Toolchain};
use crate::error::{Error, IoContext, Result};
use crate::input::config::{Criterion, Settings};
use crate::output::destination::MeasuredMatrix;
use crate::output::measurement::Measurement;
use crate::run::pool::{Concurrency, WorkerPool, run_in_parallel};
use crate::run::worker::{Harness, LaunchOptions, TestRun, Worker};

const CRITERIA: [Criterion; 3] = [Criterion::Function, Criterion::Statement, Criterion::Branch];
pub const INSTRUMENTATION: Instrumentation = Instrumentation {
    uses_clang: false,
    compile_flags: &[
        "-O0",
        "-g",
        "--coverage",
        "-D_exit=priolab_exit_now",
        "-D_Exit=priolab_exit_now",
    ],
    link_flags: &["--coverage", "-static-libgcc", "-Wl,--wrap=syscall,--wrap=abort"],
    runtime: Some(include_str!("../../../runtime/gcov.c")),
};
/// The maximum number of tests on which the decoders are compared with gcov.
const VALIDATION_SAMPLE_SIZE: usize = 8;
/// The file to which the runtime writes the offset at which a signal interrupted the program.
const SIGNAL_OFFSET_FILE: &str = "stopped-at";

/// Returns the criteria that `settings` request from the gcov build.
pub fn select_criteria(settings: &Settings) -> Vec<Criterion> {
    let mut criteria = CRITERIA.to_vec();
    criteria.retain(|&criterion| settings.includes_criterion(criterion));
    if settings.includes_decisions() {
        criteria.retain(|&criterion| criterion != Criterion::Branch);
    }
    criteria
}

/// Collects coverage from the gcov build.
pub struct GcovCollector<'a> {
    toolchain: &'a Toolchain<'a>,
    harness: &'a Harness<'a>,
    build: &'a Executable,
    /// Sorted, so the columns of each criterion are contiguous.
    columns: Vec<Requirement>,
    /// Caches the results of addr2line by offset.
    source_line_cache: Mutex<BTreeMap<u32, Option<SourceLine>>>,
}

/// The runs of one test on the gcov build and the uninstrumented build.
#[derive(Serialize, Deserialize)]
struct RunPair {
    instrumented: TestRun,
    uninstrumented: TestRun,
}

/// The journal record of one test.
#[derive(Serialize, Deserialize)]
struct CoverageRecord {
    runs: RunPair,
    /// The words of the bit set of covered columns.
    words: Vec<u64>,
}

impl<'a> GcovCollector<'a> {
    /// Runs gcov without counters to list the requirements.
    pub fn new(toolchain: &'a Toolchain, harness: &'a Harness, build: &'a Executable) -> Result<Self> {
        let mut collector = Self {
            toolchain,
            harness,
            build,
            columns: Vec::new(),
            source_line_cache: Mutex::default(),
        };
        let report = collector.run_gcov(&build.directory)?;
        let requirements: BTreeSet<Requirement> = report.into_iter().map(|(requirement, _)| requirement).collect();
        collector.columns = requirements.into_iter().collect();
        Ok(collector)
    }

    /// Returns a matrix for each requested criterion. If `original` has no runs yet, this stage fills `first_runs`.
    pub fn measure_coverage(
        &self,
        pool: &mut WorkerPool,
        original: &mut OriginalRuns,
        measurement: &mut Measurement,
    ) -> Result<Vec<MeasuredMatrix>> {
        let decoders = self.create_validated_decoders(&mut pool.workers, original)?;
        if decoders.is_none() {
            measurement
                .warn("priolab's counter decoder disagrees with gcov, so gcov ran for each test, which is slower");
        }
        let records = pool.run_stage(
            "coverage",
            self.harness.tests.len(),
            Concurrency::Parallel,
            |worker, test| {
                let runs = self.run_on_both_builds(worker, test, original)?;
                let row = match &decoders {
                    Some(decoders) => self.decode_row(decoders, &worker.directory)?,
                    None => self.read_row_with_gcov(&worker.directory)?,
                };
                Ok(CoverageRecord {
                    runs,
                    words: row.words().to_vec(),
                })
            },
        )?;

        if original.first_runs.is_empty() {
            let first_runs = records.iter().map(|record| record.runs.uninstrumented).collect();
            *original = OriginalRuns::new(original.program, first_runs);
        }
        let mut tests_without_counters = Vec::new();
        for (test, record) in records.iter().enumerate() {
            let run = record.runs.instrumented;
            original.record_instrumented_run(test, run);
            // This build has another memory layout, which exposes results that depend on uninitialized memory.
            if !run.termination.reached_limit() {
                original.compare_run(test, run);
            }
            if record.words.iter().all(|&word| word == 0) && !self.harness.tests[test].is_skipped {
                tests_without_counters.push(self.harness.format_test_location(test));
            }
        }
        measurement.warn_with_cases(
            "tests that left no counters, as after SIGKILL, have no function, statement or branch coverage",
            tests_without_counters,
        );

        Ok(select_criteria(&self.toolchain.config.settings)
            .into_iter()
            .map(|criterion| self.build_matrix(criterion, &records))
            .collect())
    }

    /// Extracts the columns of `criterion` from `records`.
    fn build_matrix(&self, criterion: Criterion, records: &[CoverageRecord]) -> MeasuredMatrix {
        let start = self.columns.partition_point(|column| column.criterion() < criterion);
        let end = self.columns.partition_point(|column| column.criterion() <= criterion);
        let rows = records.iter().map(|record| {
            let words = record.words.iter().enumerate().take(end.div_ceil(64)).skip(start / 64);
            let columns = words.flat_map(|(index, &word)| BitSet::members_of_word(index, word));
            columns
                .filter(|column| (start..end).contains(column))
                .map(|column| column - start)
        });
        MeasuredMatrix {
            name: criterion.name(),
            matrix: Matrix::from_rows(end - start, rows),
            legend: self.columns[start..end].iter().map(Requirement::to_string).collect(),
        }
    }

    /// The indices of the object files, which also name their notes and counter files.
    fn object_indices(&self) -> std::ops::Range<usize> {
        0..self.toolchain.config.sources.len()
    }

    /// Runs `test` on the gcov build, and pairs that with its uninstrumented run. If `original` has no such run, one is
    /// made only for a test that does not exit normally, since the instrumentation may be the cause.
    fn run_on_both_builds(&self, worker: &mut Worker, test: usize, original: &OriginalRuns) -> Result<RunPair> {
        let uninstrumented = match original.first_runs.get(test) {
            Some(&run) => run,
            None => {
                let launch = LaunchOptions {
                    must_start: true,
                    ..self.harness.make_launch_options(&self.build.program, Duration::ZERO)
                };
                let run = self.run_instrumented(worker, test, launch)?;
                if run.has_exited_normally() {
                    return Ok(RunPair {
                        instrumented: run,
                        uninstrumented: run,
                    });
                }
                worker.run_test(
                    test,
                    &self.harness.make_launch_options(original.program, Duration::ZERO),
                )?
            }
        };
        let launch = self
            .harness
            .make_instrumented_launch_options(&self.build.program, uninstrumented);
        let instrumented = self.run_instrumented(worker, test, launch)?;
        Ok(RunPair {
            instrumented,
            uninstrumented,
        })
    }

    /// Runs `test` with its counter files redirected to the worker's directory.
    fn run_instrumented(&self, worker: &mut Worker, test: usize, launch: LaunchOptions) -> Result<TestRun> {
        let directory = worker.directory.clone();
        let signal_offset_path = directory.join(SIGNAL_OFFSET_FILE);
        // Remove the files of the previous test, if there are any.
        for object_index in self.object_indices() {
            let _ = fs::remove_file(directory.join(format!("{object_index}.gcda")));
        }
        let _ = fs::remove_file(&signal_offset_path);

        let env = &[
            ("GCOV_PREFIX", directory.as_os_str()),
            ("GCOV_PREFIX_STRIP", "999".as_ref()),
            ("PRIOLAB_STOPPED_AT", signal_offset_path.as_os_str()),
        ];
        worker.run_test(test, &LaunchOptions { env, ..launch })
    }

    /// Runs gcov on the counter files in `directory`. Returns each requirement and whether it is covered.
    fn run_gcov(&self, directory: &Path) -> Result<Vec<(Requirement, bool)>> {
        let gcov = self.toolchain.config.settings.resolve_gcov();
        let context = format!("`{gcov}` gives no JSON report; it must be the gcov of your GCC, in version 9 or later");
        let mut requirements = Vec::new();
        for object_index in self.object_indices() {
            let notes_file = format!("{object_index}.gcno");
            let notes_path = directory.join(&notes_file);
            if !notes_path.exists() {
                fs::copy(self.build.directory.join(&notes_file), notes_path).io_context("copy", &notes_file)?;
            }

            let mut command = self.toolchain.create_command(&gcov);
            command
                .current_dir(directory)
                .args(["--json-format", "--stdout", "--branch-probabilities", &notes_file]);
            let report = self.toolchain.run_tool(&mut command, &context)?;
            // A source file that defines no function has no report.
            if !report.trim_ascii().is_empty() {
                let parse_result = json::parse_report(&report, self.build);
                requirements.extend(parse_result.map_err(|error| Error::Tool(format!("{context}: {error}")))?);
            }
        }
        Ok(requirements)
    }

    fn read_row_with_gcov(&self, directory: &Path) -> Result<BitSet> {
        let mut row = BitSet::new(self.columns.len());
        for (requirement, is_covered) in self.run_gcov(directory)? {
            if is_covered && let Ok(column) = self.columns.binary_search(&requirement) {
                row.insert(column);
            }
        }
        Ok(row)
    }

    fn decode_row(&self, decoders: &[Decoder], directory: &Path) -> Result<BitSet> {
        let signal_line = self.read_signal_line(directory)?;
        let mut row = BitSet::new(self.columns.len());
        for (object_index, decoder) in decoders.iter().enumerate() {
            let counter_file = fs::read(directory.join(format!("{object_index}.gcda"))).unwrap_or_default();
            decoder.decode(&counter_file, signal_line.as_ref(), &mut row);
        }
        Ok(row)
    }

    /// Returns the source line at which a signal terminated the last test in `directory`, if that is known.
    fn read_signal_line(&self, directory: &Path) -> Result<Option<SourceLine>> {
        let contents = fs::read(directory.join(SIGNAL_OFFSET_FILE)).unwrap_or_default();
        let Ok(bytes) = contents.try_into() else {
            return Ok(None);
        };
        let offset = u64::from_ne_bytes(bytes) as u32;

        let mut cache = self
            .source_line_cache
            .lock()
            .expect("no thread panics while it holds the cache");
        if let Some(line) = cache.get(&offset) {
            return Ok(line.clone());
        }
        let line = match self.toolchain.resolve_source_lines(self.build, &[offset]) {
            Err(Error::Tool(_)) => None,
            lines => lines?.pop().flatten(),
        };
        cache.insert(offset, line.clone());
        Ok(line)
    }

    fn create_decoder(&self, object_index: usize) -> Option<Decoder> {
        let notes = fs::read(self.build.directory.join(format!("{object_index}.gcno"))).ok()?;
        Decoder::new(counters::parse_notes(&notes, self.build)?, &self.columns)
    }

    /// Returns a decoder for each object file, or `None` if they disagree with gcov on an evenly spaced sample of tests.
    fn create_validated_decoders(
        &self,
        workers: &mut [Worker],
        original: &OriginalRuns,
    ) -> Result<Option<Vec<Decoder>>> {
        let decoders: Option<Vec<Decoder>> = self
            .object_indices()
            .map(|object_index| self.create_decoder(object_index))
            .collect();
        let Some(decoders) = decoders else { return Ok(None) };

        let exiting_tests: Vec<usize> = (0..self.harness.tests.len())
            .filter(|&test| {
                original
                    .first_runs
                    .get(test)
                    .is_none_or(|run| run.has_exited_normally())
            })
            .collect();
        let stride = exiting_tests.len().div_ceil(VALIDATION_SAMPLE_SIZE).max(1);
        let sample: Vec<usize> = exiting_tests.into_iter().step_by(stride).collect();
        let validation_results = run_in_parallel(workers, &(), "validation", sample.len(), |worker, index| {
            self.run_on_both_builds(worker, sample[index], original)?;
            let directory = &worker.directory;
            let was_signaled = directory.join(SIGNAL_OFFSET_FILE).exists();
            Ok(was_signaled || self.decode_row(&decoders, directory)? == self.read_row_with_gcov(directory)?)
        })?;
        Ok(validation_results
            .into_iter()
            .all(|is_valid| is_valid)
            .then_some(decoders))
    }
}
