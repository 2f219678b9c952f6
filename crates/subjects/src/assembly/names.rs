//! String interning for the names of tests, requirements and faults.

use std::borrow::Cow;
use std::sync::Arc;

use foldhash::HashMap;
use unicode_normalization::UnicodeNormalization;

use crate::error::{Error, Result, fail, format_excerpt};
use crate::limits;
use crate::table::keywords;

/// Distinct names, indexed in order of first occurrence. Lookups ignore differences in Unicode normalization.
#[derive(Clone, Debug, Default)]
pub struct NameTable {
    names: Vec<Arc<str>>,
    indices: HashMap<Arc<str>, u32>,
}

impl NameTable {
    pub fn from_names(names: &[impl AsRef<str>]) -> Result<Self> {
        let mut table = Self::default();
        for name in names {
            table.intern(name.as_ref())?;
        }
        Ok(table)
    }

    /// Returns the index of `name`, which is added if it is new.
    #[inline]
    pub fn intern(&mut self, name: &str) -> Result<u32> {
        if let Some(index) = self.get(name) {
            return Ok(index);
        }
        limits::check_count(self.len() + 1, limits::MAX_COLUMNS, "names")?;
        limits::check_count(name.len(), limits::MAX_NAME_BYTES, "bytes in a name")?;
        if name.is_empty() {
            fail!("expected a name, but the cell is empty");
        } else if name.contains(['\n', '\r']) {
            fail!(
                "the name `{}` contains a line break; check for an unclosed quote",
                format_excerpt(name)
            );
        }

        let name = Arc::<str>::from(name);
        let index = self.len() as u32;
        let key = if name.is_ascii() {
            name.clone()
        } else {
            normalize_nfc(&name).into()
        };
        self.indices.insert(key, index);
        self.names.push(name);
        Ok(index)
    }

    #[inline]
    pub fn get(&self, name: &str) -> Option<u32> {
        self.indices.get(&*normalize_nfc(name)).copied()
    }

    /// Fails if two names differ only in letter case, which is probably a typo.
    ///
    /// `lines` has the line number of each name, or is empty.
    pub fn check_case(&self, lines: &[usize]) -> Result<()> {
        let mut name_by_lowercase = HashMap::default();
        for (index, name) in self.iter().enumerate() {
            if let Some(first) = name_by_lowercase.insert(name.to_lowercase(), name) {
                let name = format_excerpt(name);
                let first = format_excerpt(first);
                let error = Error::new(format!(
                    "`{name}` and `{first}` differ only in letter case; spell them alike, or keep both with `--format names=exact`"
                ));
                return Err(Error {
                    line: lines.get(index).copied(),
                    ..error
                });
            }
        }
        Ok(())
    }

    pub fn name(&self, index: usize) -> &str {
        &self.names[index]
    }

    pub fn len(&self) -> usize {
        self.names.len()
    }

    pub fn iter(&self) -> impl Iterator<Item = &str> {
        self.names.iter().map(|name| &**name)
    }
}

/// Normalizes to Unicode NFC, so that precomposed and decomposed accented letters compare equal.
fn normalize_nfc(name: &str) -> Cow<'_, str> {
    if name.is_ascii() {
        name.into()
    } else {
        name.nfc().collect::<String>().into()
    }
}

impl PartialEq for NameTable {
    fn eq(&self, other: &Self) -> bool {
        self.names == other.names
    }
}

/// The tests that a file names.
#[derive(Debug, Default)]
pub struct NamedTests {
    pub names: NameTable,
    /// For each test, the line of its first occurrence.
    pub line_numbers: Vec<usize>,
    /// Whether the format omits tests for which it has no data.
    pub is_sparse: bool,
}

impl NamedTests {
    /// Whether there are several names and the last is a spreadsheet label for a row of totals.
    pub fn ends_with_total(&self) -> bool {
        self.line_numbers.len() > 1 && keywords::is_total(self.names.name(self.line_numbers.len() - 1))
    }

    /// Returns the index of `name`, which may occur many times in the file.
    #[inline]
    pub fn get_or_insert(&mut self, name: &str, line: usize) -> Result<usize> {
        let index = self.names.intern(name).map_err(|error| error.at_line(line))? as usize;
        if index == self.line_numbers.len() {
            limits::check_count(index + 1, limits::MAX_ROWS, "tests").map_err(|error| error.at_line(line))?;
            self.line_numbers.push(line);
        }
        Ok(index)
    }

    /// Like [`Self::add`], but with `is_joined_by_position`, a duplicate becomes a new test `NAME (line N)`.
    pub fn add_or_rename(&mut self, name: &str, line: usize, is_joined_by_position: bool) -> Result<()> {
        if is_joined_by_position && self.names.get(name).is_some() {
            self.add(&format!("{name} (line {line})"), line)
        } else {
            self.add(name, line)
        }
    }

    /// Adds `name`, and fails if it is a duplicate.
    pub fn add(&mut self, name: &str, line: usize) -> Result<()> {
        match self.names.get(name) {
            Some(first) => {
                fail!(at line, "duplicate `{}`, first listed on line {}", format_excerpt(name), self.line_numbers[first as usize])
            }
            None => self.get_or_insert(name, line).map(drop),
        }
    }
}
