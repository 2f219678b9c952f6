//! Resolves the `<testcase>` entries of all reports to tests and their names.

use foldhash::HashMap;
use priolab_model::Build;

use super::report::{KeyFields, TestCase};
use crate::assembly::names::{NameTable, NamedTests};
use crate::error::Result;
use crate::history::namespaces::{QualifiedName, resolve_test_names};
use crate::io::source::Source;
use crate::java_names;
use crate::runners::{RunnableNames, Runner, strip_xdist_group};

/// Assigns an index to each distinct test case key. Which entries are the same test is known only after the last build.
#[derive(Default)]
pub struct EntryTable {
    index_by_key: HashMap<String, u32>,
    /// The most recent location of each entry.
    last_locations: Vec<Location>,
    /// Entries that occur in two equally named suites of one report, and so cannot be distinguished.
    ambiguous_entries: Vec<u32>,
}

#[derive(Clone, Copy)]
struct Location {
    report_index: usize,
    suite_index: usize,
}

impl EntryTable {
    /// Returns the entry index of `case`, and adds an entry if its key is new.
    pub fn intern(&mut self, case: TestCase, report_index: usize) -> u32 {
        let next_index = self.index_by_key.len() as u32;
        let index = *self.index_by_key.entry(case.key).or_insert(next_index);

        let location = Location {
            report_index,
            suite_index: case.suite_index,
        };
        self.last_locations.resize(self.index_by_key.len(), location);
        let previous_location = std::mem::replace(&mut self.last_locations[index as usize], location);
        let is_ambiguous =
            previous_location.report_index == report_index && previous_location.suite_index != case.suite_index;
        if is_ambiguous && self.ambiguous_entries.last() != Some(&index) {
            self.ambiguous_entries.push(index);
        }
        index
    }

    /// Returns the tests, and replaces the entry indices in `builds` with test indices.
    pub fn into_tests(
        self,
        builds: &mut [Build],
        runner: Option<&RunnableNames>,
        source: &Source,
    ) -> Result<NamedTests> {
        let mut keys = vec![""; self.index_by_key.len()];
        for (key, &index) in &self.index_by_key {
            keys[index as usize] = key;
        }

        let mut base_names = NameTable::default();
        let mut entries = Vec::with_capacity(keys.len());
        let is_maven = runner.is_some_and(|names| names.runner == Runner::Maven);
        let mut possible_display_names = Vec::new();
        for key in keys {
            let KeyFields {
                suite,
                file,
                class,
                name,
            } = KeyFields::parse(key);
            if is_maven && java_names::split_method(name).0.trim_end().contains(' ') {
                possible_display_names.push(name);
            }
            let owner = if class.is_empty() { suite } else { class };
            let name_index = match runner {
                Some(runner) => base_names.intern(&runner.get_name(file, class, name)?)?,
                None if owner.is_empty() || owner == name => base_names.intern(name)?,
                None if suite == "pytest" => base_names.intern(&format!("{owner}.{}", strip_xdist_group(name)))?,
                None => base_names.intern(&format!("{owner}.{name}"))?,
            };
            let namespace = match runner {
                // A prefix would make the name unusable for the runner.
                Some(_) => "",
                None if file.is_empty() => suite,
                None => file,
            };
            entries.push(QualifiedName {
                name_index: name_index as usize,
                namespace,
                line: 1,
            });
        }

        source.warn_with_names(
            "names with spaces, which Maven selects only if they are Kotlin methods and not display names",
            possible_display_names,
        );

        let (tests, test_by_entry) = resolve_test_names(&entries, &base_names, builds)?;
        let ambiguous_names = self
            .ambiguous_entries
            .iter()
            .map(|&entry| tests.names.name(test_by_entry[entry as usize]));
        source.warn_with_names(
            "names in two suites of the same name, which count as one test until the reports give their `file`",
            ambiguous_names,
        );
        Ok(tests)
    }
}
