//! Reads the auxiliary tables with which datasets map builds to commits, and commits to changed files.

use std::sync::Arc;

use foldhash::{HashMap, HashSet};

use crate::error::{Result, fail};
use crate::io::source::Source;
use crate::table::grid::Grid;
use crate::table::keywords::normalize_integer;

/// A multimap from the values of one column to the values of another.
pub type Lookup = HashMap<String, Vec<Arc<str>>>;

/// Calls `visit` for each data row of the table `text`, with the cells of the columns `column_names`.
pub fn for_each_row<const N: usize>(
    text: &str,
    column_names: [&str; N],
    mut visit: impl FnMut([&str; N]) -> Result<()>,
) -> Result<()> {
    let grid = Grid::new(text)?;
    let header = grid.first_row();
    let mut columns = [0; N];
    for (column, column_name) in columns.iter_mut().zip(column_names) {
        let Some(index) = header.cells().position(|cell| cell.eq_ignore_ascii_case(column_name)) else {
            fail!(at header.line, "no `{column_name}` column")
        };
        *column = index;
    }
    grid.for_each_row(1, |row| {
        row.expect_width(header.width())?;
        visit(columns.map(|column| row.cell(column)))
    })
}

/// Reads a table into a map from `key_column` to `value_column`. Integers written like `5.0` are normalized.
pub fn read_lookup(source: &Source, key_column: &str, value_column: &str) -> Result<Lookup> {
    let mut lookup = Lookup::default();
    source.parse_text(|text| {
        for_each_row(text, [key_column, value_column], |[key, value]| {
            lookup
                .entry(normalize_integer(key).into())
                .or_default()
                .push(normalize_integer(value).into());
            Ok(())
        })
    })?;
    Ok(lookup)
}

/// Returns the distinct values of all `keys`, in order of first occurrence.
pub fn lookup_values<K: AsRef<str>>(lookup: &Lookup, keys: impl IntoIterator<Item = K>) -> Vec<Arc<str>> {
    let mut seen_values = HashSet::default();
    keys.into_iter()
        .filter_map(|key| lookup.get(&*normalize_integer(key.as_ref())))
        .flatten()
        .filter(|&value| seen_values.insert(value))
        .cloned()
        .collect()
}
