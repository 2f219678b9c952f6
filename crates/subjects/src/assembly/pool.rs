//! The test pool of a subject, and the mapping from each file's rows to its tests.
//!
//! Named rows are joined by name. Unnamed rows are joined by position, and only if the order is unambiguous.

use std::borrow::Cow;
use std::sync::OnceLock;

use priolab_model::unknown_name_error;

use crate::assembly::names::{NameTable, NamedTests};
use crate::error::{Error, Result, fail, format_excerpt};
use crate::io::source::Source;
use crate::io::text;
use crate::java_names::JavaNameIndex;

/// The tests that one file has rows for.
#[derive(Clone, Copy)]
pub struct TestListing<'a> {
    pub source: &'a Source,
    pub row_count: usize,
    /// `None` if the rows have no names.
    pub tests: Option<&'a NamedTests>,
    /// Whether the file is an id list with an empty line, which its author may not have intended as a test.
    pub has_empty_line: bool,
}

impl<'a> TestListing<'a> {
    pub fn new(source: &'a Source, row_count: usize, tests: Option<&'a NamedTests>) -> Self {
        Self {
            source,
            row_count,
            tests,
            has_empty_line: false,
        }
    }

    pub fn from_names(source: &'a Source, tests: &'a NamedTests) -> Self {
        Self::new(source, tests.names.len(), Some(tests))
    }

    /// Whether the format omits tests for which it has no data.
    pub fn is_sparse(&self) -> bool {
        self.tests.is_some_and(|tests| tests.is_sparse)
    }

    fn get_empty_line_note(&self) -> &'static str {
        if self.has_empty_line {
            " (empty lines count as tests)"
        } else {
            ""
        }
    }

    /// Returns the test names, if the file has a named row for every test.
    fn get_complete_names(&self) -> Option<&'a NameTable> {
        self.tests.filter(|tests| !tests.is_sparse).map(|tests| &tests.names)
    }
}

pub struct Pool<'a> {
    pub size: usize,
    names: Option<Cow<'a, NameTable>>,
    /// Built on the first lookup of a name that is not in `names`.
    java_names: OnceLock<JavaNameIndex>,
    /// Whether a number starting at 1 can identify a test. This requires a fixed order and no numeric test name.
    accepts_numbers: bool,
    /// The file that defined the pool, for messages.
    origin: String,
    /// Whether other files may have more or fewer tests, which is the case if the pool is the user's current test list.
    pub allows_mismatches: bool,
}

impl<'a> Pool<'a> {
    pub fn new(size: usize, names: Option<Cow<'a, NameTable>>, has_fixed_order: bool, origin: impl ToString) -> Self {
        let accepts_numbers = has_fixed_order
            && names
                .as_ref()
                .is_none_or(|names| names.iter().all(|name| text::parse_integer(name).is_none()));
        Self {
            size,
            names,
            java_names: OnceLock::new(),
            accepts_numbers,
            origin: origin.to_string(),
            allows_mismatches: false,
        }
    }

    /// Creates the pool of one file that lists every test.
    pub fn from_listing(listing: TestListing<'a>) -> Self {
        let names = listing.tests.map(|tests| Cow::Borrowed(&tests.names));
        let origin = format!("{}{}", listing.source, listing.get_empty_line_note());
        Self::new(listing.row_count, names, !listing.is_sparse(), origin)
    }

    /// Creates the pool for a join by position, which `unnamed` requires. The named `listings` must agree on the order.
    pub fn from_positions(unnamed: TestListing<'a>, listings: &[TestListing<'a>]) -> Result<Self> {
        let mut named_listings = listings.iter().filter(|listing| {
            listing
                .get_complete_names()
                .is_some_and(|names| !are_test_numbers(names))
        });
        let Some(first_listing) = named_listings.next() else {
            return Ok(Self::from_listing(unnamed));
        };

        if let Some(conflicting_listing) = named_listings.find(|conflicting_listing| {
            conflicting_listing.row_count == first_listing.row_count
                && conflicting_listing.get_complete_names() != first_listing.get_complete_names()
        }) {
            let message = format!(
                "names no tests, and {} and {} list them in different orders; add their names",
                first_listing.source, conflicting_listing.source
            );
            return Err(Error::new(message).in_file(unnamed.source));
        }
        Ok(Self::from_listing(*first_listing))
    }

    /// Creates the pool of all tests that any of `listings` names.
    pub fn from_union(listings: &[TestListing]) -> Result<Self> {
        let mut names = NameTable::default();
        for tests in listings.iter().filter_map(|listing| listing.tests) {
            let earlier_pool = Pool::new(names.len(), Some(Cow::Borrowed(&names)), false, "");
            let new_names: Vec<&str> = tests
                .names
                .iter()
                .filter(|name| earlier_pool.match_test(name, &tests.names).is_none())
                .collect();
            for name in new_names {
                names.intern(name)?;
            }
        }
        let sources: Vec<String> = listings.iter().map(|listing| listing.source.to_string()).collect();
        Ok(Self::new(
            names.len(),
            Some(Cow::Owned(names)),
            false,
            sources.join(" and "),
        ))
    }

    /// Appends `hint` to the messages about tests that are not in this pool.
    pub fn with_hint(mut self, hint: &str) -> Self {
        self.origin += hint;
        self
    }

    pub fn to_name_list(&self) -> Option<Vec<String>> {
        self.names
            .as_ref()
            .map(|names| names.iter().map(str::to_owned).collect())
    }

    /// Returns the index of the test with this name, or else with this number starting at 1.
    fn get_test(&self, name: &str) -> Option<u32> {
        if let Some(names) = &self.names
            && let Some(test) = names.get(name)
        {
            return Some(test);
        }
        let number = text::parse_integer(name)?;
        (self.accepts_numbers && (1..=self.size).contains(&number)).then(|| number as u32 - 1)
    }

    /// Returns the index of the test that another Java tool would give this name.
    fn get_java_test(&self, name: &str) -> Option<u32> {
        let names = self.names.as_ref()?;
        self.java_names.get_or_init(|| JavaNameIndex::new(names)).get(name)
    }

    /// Returns the index of the test that `name` denotes in a file with `file_names`. Another notation of a Java test
    /// matches, unless the file also has the pool's notation.
    pub fn match_test(&self, name: &str, file_names: &NameTable) -> Option<u32> {
        self.get_test(name).or_else(|| {
            let test = self.get_java_test(name)?;
            let pool_name = self.names.as_ref()?.name(test as usize);
            file_names.get(pool_name).is_none().then_some(test)
        })
    }

    /// Returns the index of the test with this name, number or Java notation. An unknown test is an error.
    pub fn find_test(&self, name: &str) -> Result<u32> {
        if let Some(test) = self.get_test(name).or_else(|| self.get_java_test(name)) {
            return Ok(test);
        }

        let Self { size, origin, .. } = self;
        let name_excerpt = format_excerpt(name);
        if self.accepts_numbers && text::parse_integer(name).is_some() {
            fail!("test {name_excerpt} does not exist; the tests of {origin} are numbered from 1 to {size}");
        }
        match &self.names {
            Some(names) => fail!(
                "{} (the tests are those of {origin})",
                unknown_name_error("test", &name_excerpt, names.iter())
            ),
            None => fail!(
                "unknown test `{name_excerpt}`; {origin} has {size} tests and names none, so use numbers from 1, or name them there"
            ),
        }
    }

    /// Returns the pool index of each of `tests`. An unknown or duplicate test is an error.
    pub fn find_tests(&self, tests: &NamedTests) -> Result<Vec<u32>> {
        let mut line_by_test = vec![None; self.size];
        let mut indices = Vec::with_capacity(tests.line_numbers.len());
        for (name, &line) in tests.names.iter().zip(&tests.line_numbers) {
            let test = self.find_test(name).map_err(|error| error.at_line(line))?;
            if let Some(first_line) = line_by_test[test as usize].replace(line) {
                fail!(at line, "duplicate test `{}`, first listed on line {first_line}", format_excerpt(name));
            }
            indices.push(test);
        }
        Ok(indices)
    }

    /// Like [`Self::find_tests`] for a `source` that may be older than the pool: a removed test gives `None` and a warning.
    pub fn match_tests(&self, tests: &NamedTests, source: &Source) -> Result<Vec<Option<u32>>> {
        let mut indices: Vec<Option<u32>> = tests
            .names
            .iter()
            .map(|name| self.match_test(name, &tests.names))
            .collect();
        // Two notations in one file are two tests, so only the first matches.
        let mut is_matched = vec![false; self.size];
        for index in &mut indices {
            index.take_if(|&mut test| std::mem::replace(&mut is_matched[test as usize], true));
        }
        if !indices.is_empty() && indices.iter().all(Option::is_none) {
            return Err(create_no_common_test_error(source, tests, &self.origin));
        }

        let removed_names = tests
            .names
            .iter()
            .zip(&indices)
            .filter(|(_, index)| index.is_none())
            .map(|(name, _)| name);
        source.warn_with_names(
            &format!("tests that are not in {}, and so left out", self.origin),
            removed_names,
        );
        Ok(indices)
    }

    /// Returns each pool test's row in the file, or `None` if the file omits the test.
    pub fn map_tests_to_rows(&self, listing: TestListing) -> Result<Vec<Option<u32>>> {
        let Some(tests) = listing.tests else {
            if listing.row_count != self.size {
                let message = format!(
                    "has {} tests{}, but {} has {}; each file needs the same tests",
                    listing.row_count,
                    listing.get_empty_line_note(),
                    self.origin,
                    self.size
                );
                return Err(Error::new(message).in_file(listing.source));
            }
            return Ok((0..self.size as u32).map(Some).collect());
        };

        let mut rows = vec![None; self.size];
        if self.allows_mismatches {
            for (row, test) in (0..).zip(self.match_tests(tests, listing.source)?) {
                if let Some(test) = test {
                    rows[test as usize] = Some(row);
                }
            }
        } else {
            let indices = self.find_tests(tests).map_err(|error| error.in_file(listing.source))?;
            for (row, test) in (0..).zip(indices) {
                rows[test as usize] = Some(row);
            }
        }
        Ok(rows)
    }

    /// Creates the error for a pool test that has no row in `source`.
    pub fn create_missing_test_error(&self, test: usize, source: &Source) -> Error {
        let name = match &self.names {
            Some(names) => format_excerpt(names.name(test)),
            None => (test + 1).to_string(),
        };
        let message = format!(
            "test `{name}` is missing, though it is in {}; add a row for it",
            self.origin
        );
        Error::new(message).in_file(source)
    }
}

/// Whether `names` are numbers that identify tests. The row indices 0, 1, 2, ... are not.
fn are_test_numbers(names: &NameTable) -> bool {
    let are_row_indices = names
        .iter()
        .zip(0..)
        .all(|(name, row)| text::parse_integer(name) == Some(row));
    !are_row_indices && names.iter().all(|name| text::parse_integer(name).is_some())
}

/// Creates the error for a `source` none of whose `tests` is in `other_file`.
pub fn create_no_common_test_error(source: &Source, tests: &NamedTests, other_file: impl std::fmt::Display) -> Error {
    let example = format_excerpt(tests.names.name(0));
    let hint =
        format!("use the same names in both, like `{example}`; `--runner` matches a runner's list to its reports");
    Error::new(format!("has no test in common with {other_file}; {hint}")).in_file(source)
}
