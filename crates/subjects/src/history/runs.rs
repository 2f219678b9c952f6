//! The CI history that a reader returns, before it is joined with the subject's other files.

use foldhash::HashMap;
use priolab_model::{Build, Features, Matrix, Nanos, Run, Verdict};

use super::options::HistoryOptions;
use crate::assembly::matrix::{ColumnNames, NamedMatrix};
use crate::assembly::names::{NameTable, NamedTests};
use crate::error::{Result, fail};
use crate::table::values::NamedValues;

/// How to interpret several entries of one test in one build.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum RepeatedEntries {
    /// Attempts at one test. The merged run has their mean time.
    Attempts,
    /// Parts of one test. The merged run has the sum of their times.
    Parts,
    /// Separate tests, named `NAME (run 2)` and so on.
    Separate,
}

impl RepeatedEntries {
    pub fn from_options(options: HistoryOptions) -> Self {
        if options.separate_repeats {
            Self::Separate
        } else {
            Self::Attempts
        }
    }
}

/// The entries of one test in the build that is being merged.
#[derive(Clone, Copy, Default)]
struct Occurrences {
    first_run_index: usize,
    entry_count: usize,
    /// The number of entries that have a time.
    timed_count: u64,
}

/// The tests and builds of a history.
#[derive(Debug)]
pub struct ParsedHistory {
    pub tests: NamedTests,
    /// The builds, oldest first. Each build lists a test at most once.
    pub builds: Vec<Build>,
}

impl ParsedHistory {
    /// Creates a history in which each build lists a test at most once. `repeats` selects how repeated entries are
    /// resolved.
    pub fn new(mut tests: NamedTests, mut builds: Vec<Build>, repeats: RepeatedEntries) -> Result<Self> {
        tests.is_sparse = true;
        let mut occurrences = vec![Occurrences::default(); tests.line_numbers.len()];
        for build in &mut builds {
            resolve_repeats(build, repeats, &mut tests, &mut occurrences)?;
        }
        Ok(Self { tests, builds })
    }

    /// Renumbers the tests: those of the first build in its order, and the others by their first build and then by
    /// name.
    ///
    /// The row order of later builds is ignored, since it can leak which tests fail.
    pub fn sort_tests_by_first_build(self) -> Result<Self> {
        let Self {
            tests: old_tests,
            mut builds,
        } = self;

        // Iterating in reverse leaves each test with the key of its first build.
        let mut sort_keys = vec![(usize::MAX, 0); old_tests.line_numbers.len()];
        for (build_index, build) in builds.iter().enumerate().rev() {
            for (run_index, run) in build.runs.iter().enumerate() {
                let position = if build_index == 0 { run_index } else { 0 };
                sort_keys[run.test as usize] = (build_index, position);
            }
        }
        let mut order: Vec<usize> = (0..sort_keys.len()).collect();
        order.sort_by_key(|&test| (sort_keys[test], old_tests.names.name(test)));
        if order.is_sorted() {
            return Ok(Self {
                tests: old_tests,
                builds,
            });
        }

        let mut tests = NamedTests {
            is_sparse: true,
            ..NamedTests::default()
        };
        let mut new_indices = vec![0; order.len()];
        for test in order {
            new_indices[test] = tests.get_or_insert(old_tests.names.name(test), old_tests.line_numbers[test])?;
        }
        remap_tests(&mut builds, &new_indices);
        Ok(Self { tests, builds })
    }

    /// Converts the history to the mean time of each test.
    pub fn into_times(self) -> Result<NamedValues<Nanos>> {
        let Some(values) = compute_mean_times(&self.builds, self.tests.line_numbers.len()) else {
            fail!("contains no times")
        };
        Ok(NamedValues {
            values,
            row_names: Some(self.tests),
        })
    }

    /// Converts a history of one build to a fault matrix with one fault per failed test.
    pub fn into_faults(self) -> Result<NamedMatrix> {
        let [build] = &self.builds[..] else {
            fail!(
                "contains {} builds, but a fault matrix requires exactly one; pass the report of one build",
                self.builds.len()
            )
        };
        let mut rows = vec![None; self.tests.line_numbers.len()];
        let mut faults = NameTable::default();
        for run in build.runs.iter().filter(|run| run.verdict == Verdict::Failed) {
            rows[run.test as usize] = Some(faults.intern(self.tests.names.name(run.test as usize))? as usize);
        }
        let matrix = Matrix::from_rows(faults.len(), rows);
        let tests = NamedTests {
            is_sparse: false,
            ..self.tests
        };
        Ok(NamedMatrix {
            matrix,
            tests: Some(tests),
            columns: ColumnNames::All(Some(faults)),
        })
    }
}

/// Merges or separates the repeated entries in `build`. A merged run has the most severe verdict and the features of
/// the first entry.
///
/// `occurrences` is a scratch buffer with one element per test, which is reset before returning.
fn resolve_repeats(
    build: &mut Build,
    repeats: RepeatedEntries,
    tests: &mut NamedTests,
    occurrences: &mut Vec<Occurrences>,
) -> Result<()> {
    let mut merged_indices = Vec::new();
    for index in 0..build.runs.len() {
        if !build.runs[index].was_executed() {
            build.runs[index].time = None;
        }
        let run = build.runs[index];
        let test = run.test as usize;

        let test_occurrences = &mut occurrences[test];
        test_occurrences.entry_count += 1;
        if test_occurrences.entry_count == 1 {
            test_occurrences.first_run_index = index;
            test_occurrences.timed_count = u64::from(run.time.is_some());
        } else if repeats == RepeatedEntries::Separate {
            let name = format!("{} (run {})", tests.names.name(test), test_occurrences.entry_count);
            build.runs[index].test = tests.get_or_insert(&name, tests.line_numbers[test])? as u32;
            occurrences.resize(tests.line_numbers.len(), Occurrences::default());
        } else {
            let first_run = &mut build.runs[test_occurrences.first_run_index];
            first_run.verdict = first_run.verdict.max(run.verdict);
            if let Some(time) = run.time {
                first_run.time = Some(first_run.time.unwrap_or(0) + time);
                test_occurrences.timed_count += 1;
            }
            merged_indices.push(index);
        }
    }
    if !merged_indices.is_empty() {
        retain_runs(build, |index, _| merged_indices.binary_search(&index).is_err());
    }

    for run in &mut build.runs {
        let test_occurrences = std::mem::take(&mut occurrences[run.test as usize]);
        if repeats == RepeatedEntries::Attempts && test_occurrences.timed_count > 1 {
            run.time = run.time.map(|total_time| total_time / test_occurrences.timed_count);
        }
    }
    Ok(())
}

/// Whether no test occurs in two of the `builds`.
pub fn are_disjoint<'a>(builds: impl Iterator<Item = &'a Build>) -> bool {
    let mut first_build_by_test = HashMap::default();
    for (build_index, build) in builds.enumerate() {
        for run in &build.runs {
            if *first_build_by_test.entry(run.test).or_insert(build_index) != build_index {
                return false;
            }
        }
    }
    true
}

/// Replaces the test index of each run with its element of `new_indices`.
pub fn remap_tests(builds: &mut [Build], new_indices: &[usize]) {
    for run in builds.iter_mut().flat_map(|build| &mut build.runs) {
        run.test = new_indices[run.test as usize] as u32;
    }
}

/// Retains the runs for which `should_keep(index, run)` is true, together with their feature rows.
pub fn retain_runs(build: &mut Build, mut should_keep: impl FnMut(usize, &mut Run) -> bool) {
    let mut feature_tables: [&mut Features; 2] = [&mut build.features, &mut build.run_features];
    let mut index = 0;
    let mut kept_count = 0;
    build.runs.retain_mut(|run| {
        let is_kept = should_keep(index, run);
        if is_kept {
            for features in &mut feature_tables {
                let width = features.names.len();
                if !features.values.is_empty() {
                    features
                        .values
                        .copy_within(index * width..(index + 1) * width, kept_count * width);
                }
            }
            kept_count += 1;
        }
        index += 1;
        is_kept
    });

    for features in feature_tables {
        features.values.truncate(kept_count * features.names.len());
    }
}

/// Accumulates the mean of a sequence of times.
#[derive(Clone, Copy, Default)]
struct MeanTime {
    total_time: Nanos,
    run_count: u64,
}

impl MeanTime {
    fn add_time(&mut self, time: Nanos) {
        self.total_time += time;
        self.run_count += 1;
    }

    fn compute_mean(self) -> Option<Nanos> {
        self.total_time.checked_div(self.run_count)
    }
}

/// Returns the mean time of each test, or `None` if no run has a time. A test without times gets the overall mean.
pub fn compute_mean_times(builds: &[Build], test_count: usize) -> Option<Vec<Nanos>> {
    let mut mean_by_test = vec![MeanTime::default(); test_count];
    let mut overall_mean = MeanTime::default();
    for run in builds.iter().flat_map(|build| &build.runs) {
        if let Some(time) = run.time {
            mean_by_test[run.test as usize].add_time(time);
            overall_mean.add_time(time);
        }
    }

    let default_time = overall_mean.compute_mean()?;
    Some(
        mean_by_test
            .into_iter()
            .map(|times| times.compute_mean().unwrap_or(default_time))
            .collect(),
    )
}
