//! The interface of an input format. Each format module defines a [`Reader`], and `discovery::detection` selects one
//! for each file.

use std::path::Path;

use priolab_model::{Nanos, Verdict};

use crate::assembly::matrix::NamedMatrix;
use crate::discovery::sample::FileSample;
use crate::error::Result;
use crate::history::options::{BuildOrder, ColumnMap, HistoryOptions};
use crate::history::runs::ParsedHistory;
use crate::io::source::Source;
use crate::runners::RunnableNames;
use crate::table::numbers::TimeUnit;
use crate::table::values::NamedValues;

/// A function that reads one part of a subject, such as its coverage or test times, from a file.
pub type ReadFn<T> = fn(&Source, &ReadRequest) -> Result<T>;

/// The definition of an input format. Set the fields that apply, and end with `..Reader::DEFAULT`.
///
/// File names are passed in lower case and without `.gz`, unless a field states otherwise.
#[derive(Clone, Copy, Debug)]
pub struct Reader {
    /// The value of `--format` that selects this reader.
    pub name: &'static str,
    /// The one-line description in `priolab list formats`.
    pub summary: &'static str,
    /// The tool or study that defines the format, shown by `priolab inspect`.
    pub origin: Option<&'static str>,
    /// File name suffixes that select this format regardless of the content.
    pub file_suffixes: &'static [&'static str],
    /// Rates how well the first lines of a file match this format. Used if no suffix matches.
    pub detect_format: fn(&FileSample) -> FormatMatch,
    /// Whether a directory is a CI history in this format.
    pub matches_directory: fn(&Path) -> bool,
    /// Returns the roles of a file with the given name in a subject directory.
    pub get_roles: fn(&str) -> Vec<Role>,
    /// Files that must be in the same directory for `get_roles` to apply. They get no role; the reader opens
    /// them as siblings of its source.
    pub siblings: &'static [&'static str],
    /// Extracts the subject name from a file name, for formats without subject directories. The file name can be in any
    /// letter case.
    pub parse_subject_name: fn(&str) -> Option<&str>,
    /// Reads a coverage matrix.
    pub read_coverage: Option<ReadFn<NamedMatrix>>,
    /// Reads a fault matrix.
    pub read_faults: Option<ReadFn<NamedMatrix>>,
    /// Reads test times.
    pub read_times: Option<ReadFn<NamedValues<Nanos>>>,
    /// Reads a CI history.
    pub read_history: Option<ReadFn<ParsedHistory>>,
}

impl Reader {
    /// A reader that matches no file and reads nothing.
    pub const DEFAULT: Reader = Reader {
        name: "",
        summary: "",
        origin: None,
        file_suffixes: &[],
        detect_format: |_| FormatMatch::Mismatch,
        matches_directory: |_| false,
        get_roles: |_| Vec::new(),
        siblings: &[],
        parse_subject_name: |_| None,
        read_coverage: None,
        read_faults: None,
        read_times: None,
        read_history: None,
    };

    /// A reader that uses `read` for both coverage and fault matrices.
    pub const fn for_matrix(read: ReadFn<NamedMatrix>) -> Reader {
        Reader {
            read_coverage: Some(read),
            read_faults: Some(read),
            ..Self::DEFAULT
        }
    }
}

/// How well a file matches a format, from weakest to strongest. The strongest match is used; a tie is an error that
/// asks for `--format`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum FormatMatch {
    /// The file is not in this format.
    Mismatch,
    /// The file could be parsed in this format, but only an explicit `--format` selects it.
    ExplicitOnly,
    /// The layout of the cells matches, though it may match other formats too.
    Layout,
    /// The header has the columns of this format.
    Header,
    /// The file has this format's signature. No other reader is tried, even for data that this reader cannot read.
    Signature,
}

impl FormatMatch {
    /// Returns `self` if `condition` is true, and a mismatch otherwise.
    pub fn only_if(self, condition: bool) -> FormatMatch {
        if condition { self } else { FormatMatch::Mismatch }
    }
}

/// The part of a subject that a file provides.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Role {
    /// The coverage matrix of the named criterion.
    Coverage(String),
    Faults,
    Mutants,
    History,
    Times,
    Texts,
    Tests,
    /// SIR's list of test command lines, by which its suites refer to tests.
    Universe,
    Severities,
    Versions,
}

impl Role {
    /// The coverage role of `criterion`. Several tools use `line` as a synonym of `statement`.
    pub fn from_criterion(criterion: &str) -> Role {
        let criterion = if criterion == "line" {
            priolab_model::STATEMENT
        } else {
            criterion
        };
        Role::Coverage(criterion.to_owned())
    }
}

/// The options that a reader receives with its file.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct ReadRequest<'a> {
    /// The requested criterion, when reading coverage.
    pub criterion: &'a str,
    /// Whether `--format coverage=` names the reader, which then skips its plausibility checks.
    pub is_format_forced: bool,
    /// The default unit for times without a unit.
    pub unit: Option<TimeUnit>,
    /// Whether to accept test names that differ only in letter case.
    pub uses_exact_names: bool,
    /// The order of a history's builds, from `--format builds=`.
    pub build_order: Option<BuildOrder>,
    /// The verdict that the value `1` denotes, from `--format ones=`.
    pub verdict_of_one: Option<Verdict>,
    pub options: HistoryOptions,
    /// The test numbers to drop from the fault file.
    pub absent_tests: &'a [usize],
    /// The `[columns]` table of the experiment file.
    pub columns: Option<&'a ColumnMap>,
    /// Converts test names for the selected test runner.
    pub runner: Option<&'a RunnableNames>,
}
