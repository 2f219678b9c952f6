//! Reads the files that refer to the faults of a fault matrix: severities and multi-fault versions.

use std::borrow::Cow;

use priolab_model::{Version, unknown_name_error};

use crate::assembly::matrix::{ColumnNames, NamedMatrix};
use crate::assembly::names::NameTable;
use crate::error::{Result, fail, format_excerpt};
use crate::io::source::Source;
use crate::io::text;
use crate::limits;
use crate::table::grid::Grid;
use crate::table::{keywords, values};

/// Maps a fault's name, or its number starting at 1, to its column in the fault matrix.
struct FaultIndex<'a> {
    fault_count: usize,
    names: Option<Cow<'a, NameTable>>,
    /// Whether every fault, detected or not, has a column, in a fixed order.
    has_all_faults: bool,
}

impl<'a> FaultIndex<'a> {
    fn new(table: &'a NamedMatrix) -> Result<Self> {
        let names = match &table.columns {
            ColumnNames::All(names) => names.as_ref().map(Cow::Borrowed),
            ColumnNames::Mentioned(names) => Some(Cow::Borrowed(names)),
            ColumnNames::Ids(ids) => {
                let names: Vec<String> = ids.iter().map(usize::to_string).collect();
                Some(Cow::Owned(NameTable::from_names(&names)?))
            }
        };
        Ok(Self {
            fault_count: table.matrix.column_count(),
            names,
            has_all_faults: matches!(table.columns, ColumnNames::All(_)),
        })
    }

    fn names(&self) -> impl Iterator<Item = &str> {
        self.names.iter().flat_map(|names| names.iter())
    }

    fn get_by_name(&self, name: &str) -> Option<u32> {
        self.names.as_ref()?.get(name)
    }

    /// Returns the column of the fault at the zero-based `position`, or `None` if the matrix omits it as undetected.
    fn find_by_position(&self, position: usize) -> Result<Option<u32>> {
        let fault_number = position + 1;
        if !self.has_all_faults {
            Ok(self.get_by_name(&fault_number.to_string()))
        } else if position < self.fault_count {
            Ok(Some(position as u32))
        } else {
            fail!(
                "fault {fault_number} does not exist; the fault matrix has {}",
                self.fault_count
            )
        }
    }

    /// Fails unless a position identifies a fault: either the order is fixed, or all names are positive numbers.
    fn require_positions(&self) -> Result<()> {
        if !self.has_all_faults
            && let Some(name) = self
                .names()
                .find(|name| text::parse_integer(name).is_none_or(|number| number == 0))
        {
            fail!(
                "identifies faults by position, but the fault file names them, as in `{}`; use names here too",
                format_excerpt(name)
            );
        }
        Ok(())
    }

    /// Returns the column of the fault with this name or number, or `None` if the matrix omits it as undetected.
    fn find_by_name_or_number(&self, name: &str) -> Result<Option<u32>> {
        if let Some(column) = self.get_by_name(name) {
            return Ok(Some(column));
        }

        let has_numeric_names = self
            .names()
            .next()
            .is_some_and(|name| text::parse_integer(name).is_some());
        match text::parse_integer(name) {
            Some(_) if !self.has_all_faults && has_numeric_names => Ok(None),
            Some(number @ 1..) if self.has_all_faults && !has_numeric_names => self.find_by_position(number - 1),
            _ if self.names.is_none() => fail!(
                "unknown fault `{}`; faults are numbered from 1 to {}",
                format_excerpt(name),
                self.fault_count
            ),
            _ => fail!("{}", unknown_name_error("fault", &format_excerpt(name), self.names())),
        }
    }
}

/// Reads one severity for each column of `fault_matrix`.
pub fn read_severities(source: &Source, fault_matrix: &NamedMatrix) -> Result<Vec<f64>> {
    source.parse_text(|text| parse_severities(text, &FaultIndex::new(fault_matrix)?))
}

fn parse_severities(text: &str, faults: &FaultIndex) -> Result<Vec<f64>> {
    let rows = values::parse_severities(text)?;
    if rows.row_names.is_none() {
        faults.require_positions()?;
        if faults.has_all_faults && rows.values.len() != faults.fault_count {
            fail!("has {} severities for {} faults", rows.values.len(), faults.fault_count);
        }
    }

    let mut severity_by_column = vec![None; faults.fault_count];
    for (row, &severity) in rows.values.iter().enumerate() {
        let column = match &rows.row_names {
            // An undetected fault may have a severity. A misspelled name is reported below, as a missing severity.
            Some(labels) if !faults.has_all_faults => faults.get_by_name(labels.names.name(row)),
            Some(labels) => faults
                .find_by_name_or_number(labels.names.name(row))
                .map_err(|error| error.at_line(labels.line_numbers[row]))?,
            None => faults.find_by_position(row)?,
        };
        if let Some(column) = column {
            severity_by_column[column as usize] = Some(severity);
        }
    }

    if let Some(column) = severity_by_column.iter().position(Option::is_none) {
        let name = faults
            .names()
            .nth(column)
            .map_or((column + 1).to_string(), format_excerpt);
        fail!("fault `{name}` has no severity; add a row for it");
    }
    Ok(severity_by_column.into_iter().flatten().collect())
}

/// Reads one version per line: either SIR's `Version=N Faults=M:` with a 0 or 1 for each fault, or a list of faults.
pub fn read_versions(source: &Source, fault_matrix: &NamedMatrix) -> Result<Vec<Version>> {
    source.parse_text(|text| parse_versions(text, &FaultIndex::new(fault_matrix)?))
}

fn parse_versions(text: &str, faults: &FaultIndex) -> Result<Vec<Version>> {
    let mut versions = Vec::new();
    let is_sir_format = text
        .trim_start()
        .get(..8)
        .is_some_and(|prefix| prefix.eq_ignore_ascii_case("version="));

    if is_sir_format {
        faults.require_positions()?;
        let mut expected_width = None;
        for (line_number, line) in (1..).zip(text.lines()).filter(|(_, line)| !line.trim().is_empty()) {
            parse_sir_version(line, &mut expected_width, faults)
                .and_then(|columns| add_version(&mut versions, columns))
                .map_err(|error| error.at_line(line_number))?;
        }
    } else {
        Grid::from_ragged_rows(text)?.for_each_row(0, |row| {
            let names = row.cells().filter(|name| !name.is_empty());
            let columns = names
                .map(|name| faults.find_by_name_or_number(name))
                .collect::<Result<_>>()?;
            add_version(&mut versions, columns)
        })?;
    }
    Ok(versions)
}

/// Appends the version that consists of `columns`, where `None` is a fault that the matrix omits.
fn add_version(versions: &mut Vec<Version>, columns: Vec<Option<u32>>) -> Result<()> {
    let mut version: Version = columns.into_iter().flatten().collect();
    version.sort_unstable();
    if version.array_windows().any(|[first, second]| first == second) {
        fail!("the version lists a fault twice; write its faults by name or by number from 1");
    }
    versions.push(version);
    limits::check_count(versions.len(), limits::MAX_ROWS, "versions")
}

/// Parses one line of SIR's version format into fault columns.
///
/// The first line sets `expected_width`. That may be below `fault_count`: one SIR file omits its last fault.
fn parse_sir_version(line: &str, expected_width: &mut Option<usize>, faults: &FaultIndex) -> Result<Vec<Option<u32>>> {
    let Some((declared_count, flags)) = split_sir_version(line) else {
        fail!("expected `Version=N Faults=M:`, found `{}`", format_excerpt(line))
    };

    let mut columns = Vec::new();
    let mut width = 0;
    for (position, cell) in keywords::split_tokens(flags).enumerate() {
        match keywords::parse_flag(cell) {
            Some(true) => columns.push(faults.find_by_position(position)?),
            Some(false) => {}
            None => fail!("`{}` is not 0 or 1", format_excerpt(cell)),
        }
        width += 1;
    }

    let expected_width = *expected_width.get_or_insert(width);
    if width != expected_width {
        fail!("ragged row: {width} values where the rows above have {expected_width}");
    }
    if columns.len() != declared_count {
        fail!(
            "the version has {} faults, but declares `Faults={declared_count}`",
            columns.len()
        );
    }
    Ok(columns)
}

/// Splits `Version=N Faults=M: FLAGS` into `M` and `FLAGS`.
fn split_sir_version(line: &str) -> Option<(usize, &str)> {
    let (prefix, flags) = line.split_once(':')?;
    let (_, fault_count) = prefix.rsplit_once('=')?;
    Some((text::parse_integer(fault_count.trim())?, flags))
}
