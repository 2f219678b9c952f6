//! Distinguishes tests that have the same name in different namespaces. A namespace is a file or a suite.

use foldhash::HashMap;
use priolab_model::Build;

use super::runs::{are_disjoint, remap_tests};
use crate::assembly::names::{NameTable, NamedTests};
use crate::error::Result;
use crate::io::source::Source;

/// A test name together with its namespace, which can be empty.
pub struct QualifiedName<'a> {
    /// The index among the base names, which have no namespace prefix.
    pub name_index: usize,
    pub namespace: &'a str,
    pub line: usize,
}

/// Resolves `entries` to tests, and replaces the entry indices in `builds` with test indices. Returns the tests and
/// the test index of each entry.
///
/// A name is prefixed with its namespace only if it has two namespaces in one build, since tools often rename suites.
pub fn resolve_test_names(
    entries: &[QualifiedName],
    base_names: &NameTable,
    builds: &mut [Build],
) -> Result<(NamedTests, Vec<usize>)> {
    let is_ambiguous = find_ambiguous_names(entries, base_names.len(), builds);

    let mut tests = NamedTests::default();
    let mut test_by_entry = Vec::with_capacity(entries.len());
    for entry in entries {
        let name = base_names.name(entry.name_index);
        let test = if is_ambiguous[entry.name_index] && !entry.namespace.is_empty() {
            tests.get_or_insert(&format!("{}: {name}", entry.namespace), entry.line)?
        } else {
            tests.get_or_insert(name, entry.line)?
        };
        test_by_entry.push(test);
    }

    remap_tests(builds, &test_by_entry);
    Ok((tests, test_by_entry))
}

/// Returns, for each base name, whether some build has it in two different namespaces.
fn find_ambiguous_names(entries: &[QualifiedName], name_count: usize, builds: &[Build]) -> Vec<bool> {
    let mut is_ambiguous = vec![false; name_count];
    if entries.len() <= name_count {
        // Each name has only one entry.
        return is_ambiguous;
    }

    let mut last_occurrence = vec![None; name_count];
    for (build_index, build) in builds.iter().enumerate() {
        for run in &build.runs {
            let QualifiedName {
                name_index, namespace, ..
            } = entries[run.test as usize];
            if namespace.is_empty() {
                continue;
            }
            if let Some((previous_build, previous_namespace)) =
                last_occurrence[name_index].replace((build_index, namespace))
            {
                is_ambiguous[name_index] |= previous_build == build_index && previous_namespace != namespace;
            }
        }
    }
    is_ambiguous
}

/// The distinct pairs of test name and namespace in a history table that has a namespace column.
#[derive(Default)]
pub struct NamespaceTable {
    namespaces: NameTable,
    /// Maps a base name index and a namespace index to an entry index.
    entries: HashMap<(usize, Option<u32>), usize>,
}

impl NamespaceTable {
    /// Returns the entry index of the base name `name_index` in `namespace`, which can be empty.
    pub fn intern(&mut self, name_index: usize, namespace: &str) -> Result<usize> {
        let namespace_index = if namespace.is_empty() {
            None
        } else {
            Some(self.namespaces.intern(namespace)?)
        };
        let next_index = self.entries.len();
        Ok(*self.entries.entry((name_index, namespace_index)).or_insert(next_index))
    }

    /// Applies [`resolve_test_names`] to the entries, and warns about the prefixed names.
    pub fn resolve_tests(&self, base_tests: &NamedTests, builds: &mut [Build], source: &Source) -> Result<NamedTests> {
        // If no entry occurs in two builds, the namespace column contains report file names, not namespaces.
        let uses_namespaces = builds.len() == 1 || !are_disjoint(builds.iter());

        let mut sorted_entries: Vec<_> = self.entries.iter().collect();
        sorted_entries.sort_unstable_by_key(|&(_, entry_index)| entry_index);
        let mut qualified_names = Vec::with_capacity(sorted_entries.len());
        for (&(name_index, namespace_index), _) in sorted_entries {
            let namespace = match namespace_index {
                Some(index) if uses_namespaces => self.namespaces.name(index as usize),
                _ => "",
            };
            qualified_names.push(QualifiedName {
                name_index,
                namespace,
                line: base_tests.line_numbers[name_index],
            });
        }

        let (tests, _) = resolve_test_names(&qualified_names, &base_tests.names, builds)?;
        let prefixed_names = tests.names.iter().filter(|name| base_tests.names.get(name).is_none());
        source.warn_with_names(
            "tests with equal names that are distinguished by their file or suite",
            prefixed_names,
        );
        Ok(tests)
    }
}
