//! Entry points through which the targets in `fuzz/` call this crate's private parsers. None of them runs a program.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use crate::collect::coverage::counters::{ArcCounters, parse_notes};
use crate::compile::toolchain::{Executable, parse_prerequisites};
use crate::compile::{patch, probes};
use crate::error::Result;
use crate::files::read_lines;
use crate::input::{stimpl, test_list};

/// Parses the test list at `path`.
pub fn parse_test_list(path: &Path) -> Result<()> {
    test_list::read_test_list(path).map(drop)
}

/// Parses the STImpl universe at `path`. Its slashes are removed, so that no wildcard can match outside `root`.
pub fn parse_stimpl_universe(path: &Path, root: &Path) -> Result<()> {
    let mut lines = read_lines(path)?;
    for line in &mut lines {
        line.retain(|&byte| byte != b'/');
    }
    stimpl::parse_universe(path, lines, root).map(drop)
}

/// Applies the patch at `path` in memory, to one source file with the given name and lines.
pub fn apply_patch(path: &Path, source_name: &str, source_lines: &[&str]) -> Result<()> {
    let lines = source_lines.iter().map(|line| line.as_bytes().to_vec()).collect();
    let sources = BTreeMap::from([(PathBuf::from(source_name), lines)]);
    patch::apply_patch(path, &read_lines(path)?, &sources).map(drop)
}

/// Counts the decision outcomes in the preprocessed C `unit`.
pub fn count_decision_outcomes(unit: &[u8]) -> usize {
    let mut outcomes = Vec::new();
    probes::insert_probes(unit, &mut outcomes);
    outcomes.len()
}

/// Counts the prerequisites in the output of `gcc -MM`.
pub fn count_prerequisites(make_rule: &[u8]) -> usize {
    parse_prerequisites(make_rule).len()
}

/// Counts the functions in a `.gcno` file, or returns 0 if it is malformed.
pub fn count_flow_graphs(notes_file: &[u8]) -> usize {
    let build = Executable {
        directory: PathBuf::new(),
        source_root: PathBuf::new(),
        program: PathBuf::new(),
    };
    parse_notes(notes_file, &build).map_or(0, |graphs| graphs.len())
}

/// Counts the functions in a `.gcda` file that have a nonzero counter.
pub fn count_executed_functions(counter_file: &[u8]) -> usize {
    ArcCounters::parse_file(counter_file)
        .filter(|(_, counters)| !counters.is_all_zero())
        .count()
}
