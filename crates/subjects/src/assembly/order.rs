//! A test order to be scored, read from a file, a pipe or standard input.

use std::borrow::Cow;
use std::path::Path;

use priolab_model::Subject;

use crate::assembly::names::NameTable;
use crate::assembly::pool::Pool;
use crate::assembly::test_list;
use crate::error::Result;
use crate::io::source::Source;

/// A list of tests in execution order, by name or by number starting at 1.
#[derive(Clone, Debug)]
pub struct OrderFile(pub(crate) Source);

impl OrderFile {
    /// Opens the order at `path`, where `-` is standard input. Its content is validated by `resolve_tests`.
    pub fn read(path: &Path) -> Result<Self> {
        let source = if path == Path::new("-") {
            Source::from_stdin()?
        } else {
            Source::from_path(path).buffer_if_pipe()?
        };
        Ok(Self(source))
    }

    /// Returns the pool index in `subject` of each listed test. The order need not include every test.
    pub fn resolve_tests(&self, subject: &Subject) -> Result<Vec<u32>> {
        let names = subject.test_names.as_deref().map(NameTable::from_names).transpose()?;
        let pool = Pool::new(subject.tests, names.as_ref().map(Cow::Borrowed), true, &subject.name);
        self.0.parse_text(|text| {
            let is_known_test = |name: &str| names.as_ref().is_some_and(|names| names.get(name).is_some());
            pool.find_tests(&test_list::parse_test_list(text, is_known_test, false)?)
        })
    }
}
