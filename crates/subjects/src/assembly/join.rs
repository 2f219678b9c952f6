//! Joins the parsed files of a subject on one test pool.

use std::borrow::Cow;
use std::collections::BTreeMap;

use priolab_model::{Build, Matrix, Nanos, Subject};

use crate::assembly::matrix::{ColumnNames, NamedMatrix};
use crate::assembly::names::NamedTests;
use crate::assembly::pool::{Pool, TestListing, create_no_common_test_error};
use crate::error::{Error, Result, fail};
use crate::formats::generic::test_text::TestTexts;
use crate::history::runs::{ParsedHistory, compute_mean_times, retain_runs};
use crate::io::source::Source;
use crate::load_options::select_default_criterion;
use crate::table::values::NamedValues;

/// The list that defines the pool explicitly.
pub struct PoolList {
    pub source: Source,
    pub test_count: usize,
    /// `None` for SIR's universe, whose tests have no names.
    pub tests: Option<NamedTests>,
}

/// The parsed content of a subject's files, each with its source.
#[derive(Default)]
pub struct ParsedFiles {
    pub pool_list: Option<PoolList>,
    /// Whether the user specified each file individually. `pool_list` is then the current set of tests, and the other
    /// files may have more or fewer tests.
    pub are_individual_files: bool,
    pub order: Option<(Source, NamedTests)>,
    pub coverage: BTreeMap<String, (Source, NamedMatrix)>,
    pub faults: Option<(Source, NamedMatrix)>,
    pub times: Option<(Source, NamedValues<Nanos>)>,
    pub texts: Option<(Source, TestTexts)>,
    pub history: Option<(Source, ParsedHistory)>,
}

/// The matrices of [`ParsedFiles`] with their rows in pool order. `None` marks an already ordered matrix.
pub struct ReorderedMatrices {
    /// One entry per criterion, in the order of [`ParsedFiles::coverage`].
    pub coverage: Vec<Option<Matrix>>,
    pub faults: Option<Matrix>,
}

impl ParsedFiles {
    /// Determines the test pool.
    ///
    /// The fault file defines the pool only if no other file does, so that a fault on a nonexistent test is an error.
    pub fn build_pool(&self) -> Result<Pool<'_>> {
        if let Some(list) = &self.pool_list {
            let mut pool = Pool::from_listing(TestListing::new(&list.source, list.test_count, list.tests.as_ref()));
            pool.allows_mismatches = self.are_individual_files;
            return Ok(pool);
        }

        let default_criterion = select_default_criterion(self.coverage.keys().map(String::as_str));
        let mut primary_listings = Vec::new();
        primary_listings.extend(default_criterion.map(|criterion| list_matrix_tests(&self.coverage[criterion])));
        primary_listings.extend(self.list_timed_tests());
        primary_listings.extend(self.list_text_tests());
        let mut candidates = primary_listings.clone();
        candidates.extend(self.faults.as_ref().map(list_matrix_tests));

        let mut all_listings = candidates
            .iter()
            .copied()
            .chain(self.coverage.values().map(list_matrix_tests));
        if let Some(unnamed_listing) = all_listings.find(|listing| listing.tests.is_none()) {
            return Pool::from_positions(unnamed_listing, &candidates);
        }
        if let Some((source, history)) = &self.history
            && !history.tests.line_numbers.is_empty()
        {
            return build_history_pool(source, &history.tests, &primary_listings);
        }

        match (&primary_listings[..], candidates.first(), &self.order) {
            ([coverage, _, ..], ..) if coverage.is_sparse() => Pool::from_union(&primary_listings),
            ([], Some(faults), Some((source, order))) if faults.is_sparse() && self.lists_only_failing_tests() => {
                faults
                    .source
                    .warn("it lists only failing tests, so the order is assumed to be the whole suite");
                let pool = Pool::from_union(&[TestListing::from_names(source, order)])?;
                Ok(pool.with_hint("; if that order leaves tests out, list the whole suite with `--tests`"))
            }
            (_, Some(first_listing), _) => Ok(Pool::from_listing(*first_listing)),
            (_, None, _) if let Some((source, _)) = &self.history => {
                let message = "contains no test that ran; before the first build, list the tests with `--tests`";
                Err(Error::new(message).in_file(source))
            }
            (_, None, _) => fail!("no file defines the tests; specify coverage, faults, times or a history"),
        }
    }

    fn list_timed_tests(&self) -> Option<TestListing<'_>> {
        let (source, times) = self.times.as_ref()?;
        Some(TestListing::new(source, times.values.len(), times.row_names.as_ref()))
    }

    fn list_text_tests(&self) -> Option<TestListing<'_>> {
        let (source, parsed) = self.texts.as_ref()?;
        Some(TestListing {
            has_empty_line: parsed.tests.is_none() && parsed.texts.iter().any(String::is_empty),
            ..TestListing::new(source, parsed.texts.len(), parsed.tests.as_ref())
        })
    }

    /// False for a mutation tool's report, whose format includes passing tests even if no test passed.
    fn lists_only_failing_tests(&self) -> bool {
        self.faults.as_ref().is_some_and(|(_, table)| {
            matches!(table.columns, ColumnNames::Mentioned(_)) && table.matrix.iter().all(|row| !row.is_empty())
        })
    }

    pub fn reorder_matrices(&self, pool: &Pool) -> Result<ReorderedMatrices> {
        // A history includes tests that have since been removed, and a fault file may list only the failing tests.
        let requires_all_tests = self.history.is_none() && !pool.allows_mismatches;
        let coverage = self
            .coverage
            .values()
            .map(|file| reorder_matrix(file, pool, requires_all_tests))
            .collect::<Result<_>>()?;
        let faults = match &self.faults {
            Some(file) => reorder_matrix(file, pool, false)?,
            None => None,
        };
        Ok(ReorderedMatrices { coverage, faults })
    }

    /// Creates a subject with the tests of `pool`, their times, and `builds` renumbered to match `pool`.
    pub fn create_subject(&self, pool: &Pool, mut builds: Option<Vec<Build>>) -> Result<Subject> {
        if let Some((source, history)) = &self.history {
            // If another file defines the pool, the history's other tests have since been removed.
            let pool_indices = pool.match_tests(&history.tests, source)?;
            for build in builds.iter_mut().flatten() {
                retain_runs(build, |_, run| match pool_indices[run.test as usize] {
                    Some(test) => {
                        run.test = test;
                        true
                    }
                    None => false,
                });
            }
        }

        let times = self.join_times(pool, builds.as_deref())?;
        Ok(Subject {
            tests: pool.size,
            test_names: pool.to_name_list(),
            texts: self.join_texts(pool)?,
            times,
            builds,
            ..Subject::default()
        })
    }

    /// Returns the texts in pool order. A missing text is empty where the files may disagree on the tests.
    fn join_texts(&self, pool: &Pool) -> Result<Option<Vec<String>>> {
        let (Some((source, parsed)), Some(listing)) = (&self.texts, self.list_text_tests()) else {
            return Ok(None);
        };
        let mut pool_texts = Vec::with_capacity(pool.size);
        let mut missing_text_count = 0;
        for (test, row) in pool.map_tests_to_rows(listing)?.into_iter().enumerate() {
            pool_texts.push(match row {
                Some(row) => parsed.texts[row as usize].clone(),
                None if pool.allows_mismatches || self.history.is_some() => {
                    missing_text_count += 1;
                    String::new()
                }
                None => return Err(pool.create_missing_test_error(test, source)),
            });
        }
        source.warn_with_count("tests that it lacks, whose text counts as empty", missing_text_count);
        Ok(Some(pool_texts))
    }

    /// Returns the times in pool order. A missing time is imputed where the files may disagree on the tests.
    fn join_times(&self, pool: &Pool, builds: Option<&[Build]>) -> Result<Option<Vec<Nanos>>> {
        let (Some((source, times)), Some(listing)) = (&self.times, self.list_timed_tests()) else {
            return Ok(None);
        };
        let mean_time = (times.values.iter().sum::<Nanos>() / times.values.len() as Nanos).max(1);
        // These means cover all builds and would leak future durations into a replay. Individual files are not replayed.
        let history_means = builds.and_then(|builds| compute_mean_times(builds, pool.size));

        let mut pool_times = Vec::with_capacity(pool.size);
        for (test, row) in pool.map_tests_to_rows(listing)?.into_iter().enumerate() {
            pool_times.push(match (row, &history_means) {
                (Some(row), _) => times.values[row as usize],
                (None, Some(means)) if self.are_individual_files => means[test],
                _ if pool.allows_mismatches || builds.is_some() => mean_time,
                _ => return Err(pool.create_missing_test_error(test, source)),
            });
        }
        Ok(Some(pool_times))
    }
}

fn list_matrix_tests((source, table): &(Source, NamedMatrix)) -> TestListing<'_> {
    let has_empty_line = matches!(table.columns, ColumnNames::Ids(_)) && table.matrix.iter().any(|row| row.is_empty());
    TestListing {
        has_empty_line,
        ..TestListing::new(source, table.matrix.row_count(), table.tests.as_ref())
    }
}

/// Builds the union of the history's tests and those of `other_listings`, each of which must overlap the history.
fn build_history_pool(
    source: &Source,
    history_tests: &NamedTests,
    other_listings: &[TestListing],
) -> Result<Pool<'static>> {
    let mut listings = vec![TestListing::from_names(source, history_tests)];
    let history_pool = Pool::new(
        history_tests.names.len(),
        Some(Cow::Borrowed(&history_tests.names)),
        false,
        source,
    );
    for &listing in other_listings {
        if let Some(tests) = listing.tests
            && !tests
                .names
                .iter()
                .any(|name| history_pool.match_test(name, &tests.names).is_some())
        {
            return Err(create_no_common_test_error(source, history_tests, listing.source));
        }
        listings.push(listing);
    }
    Pool::from_union(&listings)
}

/// Returns the matrix with its rows in pool order, or `None` if no reordering is needed.
fn reorder_matrix(file: &(Source, NamedMatrix), pool: &Pool, requires_all_tests: bool) -> Result<Option<Matrix>> {
    let (source, table) = file;
    let rows = pool.map_tests_to_rows(list_matrix_tests(file))?;
    if requires_all_tests
        && !table.is_sparse()
        && let Some(test) = rows.iter().position(Option::is_none)
    {
        return Err(pool.create_missing_test_error(test, source));
    }

    let is_in_pool_order = rows.iter().zip(0..).all(|(&row, test)| row == Some(test));
    Ok((!is_in_pool_order).then(|| table.matrix.select_rows(&rows)))
}
