//! Parses gcov's JSON report, which is the reference for the requirements and their coverage.

use std::collections::BTreeMap;
use std::fmt;
use std::path::PathBuf;

use serde::Deserialize;

use crate::compile::toolchain::{Executable, SourceLine};
use crate::input::config::Criterion;

/// A column of one of gcov's three matrices. A header's code counts once, however many files include it.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Requirement {
    Function(SourceLine, String),
    Statement(SourceLine),
    /// The branches of a line are numbered from 0, in gcov's order.
    Branch(SourceLine, usize),
}

impl Requirement {
    pub fn criterion(&self) -> Criterion {
        match self {
            Self::Function(..) => Criterion::Function,
            Self::Statement(..) => Criterion::Statement,
            Self::Branch(..) => Criterion::Branch,
        }
    }
}

/// Formats the requirement for `legend.tsv`.
impl fmt::Display for Requirement {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        match self {
            Self::Function(line, name) => write!(formatter, "{line} {name}"),
            Self::Statement(line) => write!(formatter, "{line}"),
            Self::Branch(line, index) => write!(formatter, "{line} branch {index}"),
        }
    }
}

#[derive(Deserialize)]
struct JsonReport {
    files: Vec<SourceFile>,
}

#[derive(Deserialize)]
struct SourceFile {
    file: PathBuf,
    functions: Vec<Function>,
    lines: Vec<Line>,
}

#[derive(Deserialize)]
struct Function {
    name: String,
    start_line: u32,
    execution_count: f64,
}

#[derive(Deserialize)]
struct Line {
    line_number: u32,
    count: f64,
    branches: Vec<Branch>,
}

#[derive(Deserialize)]
struct Branch {
    count: f64,
}

/// Returns each requirement in the report of one object file, and whether it is covered.
pub fn parse_report(json: &[u8], build: &Executable) -> serde_json::Result<Vec<(Requirement, bool)>> {
    let report: JsonReport = serde_json::from_str(&String::from_utf8_lossy(json))?;
    let mut requirements = Vec::new();
    for source in report.files {
        let file = build.to_source_path(&source.file);
        for function in source.functions {
            let start = SourceLine {
                file: file.clone(),
                line: function.start_line,
            };
            requirements.push((
                Requirement::Function(start, function.name),
                function.execution_count > 0.0,
            ));
        }

        // A line is reported once for each function that starts on it, so branch numbers continue across entries.
        let mut branch_counts: BTreeMap<u32, usize> = BTreeMap::new();
        for line in source.lines {
            let location = SourceLine {
                file: file.clone(),
                line: line.line_number,
            };
            requirements.push((Requirement::Statement(location.clone()), line.count > 0.0));
            let branch_count = branch_counts.entry(line.line_number).or_default();
            for branch in line.branches {
                requirements.push((Requirement::Branch(location.clone(), *branch_count), branch.count > 0.0));
                *branch_count += 1;
            }
        }
    }
    Ok(requirements)
}
