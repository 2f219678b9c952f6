//! The columnar view of a table, which CSV files, polars frames and the Python package share.
//!
//! A table declares its columns because an empty table still needs their names and types, which serde cannot provide.

use polars_core::prelude::{Column, DataFrame};
use priolab_model::Budget;
use serde::de::DeserializeOwned;

/// A row of one of the tables in a results directory.
pub trait Row: DeserializeOwned + 'static {
    /// The name of the table's CSV file.
    const FILE_NAME: &str;

    /// The name and the getter of each fixed column, in file order.
    const COLUMNS: &[(&str, ColumnGetter<Self>)];

    /// Converts rows to a polars frame.
    fn frame(rows: &[Self]) -> DataFrame {
        let columns = Self::columns(rows)
            .into_iter()
            .map(|(name, values)| values.into_polars_column(name));
        DataFrame::new(rows.len(), columns.collect()).expect("column names are unique")
    }

    /// Converts rows to plain vectors, one per column.
    ///
    /// Files are written from these, so that a program that requests no frame does not link polars' frame code, which
    /// would be a quarter of the binary.
    fn columns(rows: &[Self]) -> Vec<TableColumn> {
        let fixed_columns = Self::COLUMNS
            .iter()
            .map(|(name, getter)| (name.to_string(), getter.collect_values(rows)));
        fixed_columns.chain(Self::dynamic_columns(rows)).collect()
    }

    /// The columns whose names depend on the experiment. They follow the fixed columns.
    fn dynamic_columns(_rows: &[Self]) -> Vec<TableColumn> {
        Vec::new()
    }

    /// Stores `value` if `column_name` is one of the dynamic columns. Called for every field of a CSV record.
    fn set_dynamic_field(&mut self, _column_name: &str, _value: &str) {}
}

/// The type of a column, with the function that reads its value from a row of type `R`.
pub enum ColumnGetter<R> {
    /// Text that is never empty.
    Text(fn(&R) -> &str),
    /// Text that can be null.
    OptionalText(fn(&R) -> Option<&str>),
    /// A boolean.
    Boolean(fn(&R) -> bool),
    /// A non-negative integer.
    Integer(fn(&R) -> u64),
    /// A finite number.
    FiniteFloat(fn(&R) -> f64),
    /// A number that can be infinite or null.
    OptionalFloat(fn(&R) -> Option<f64>),
    /// A budget that can be null.
    Budget(fn(&R) -> Option<Budget>),
}

impl<R> ColumnGetter<R> {
    fn collect_values(&self, rows: &[R]) -> ColumnValues {
        let rows = rows.iter();
        match self {
            Self::Text(get) => ColumnValues::Strings(rows.map(|row| Some(get(row).to_owned())).collect()),
            Self::OptionalText(get) => ColumnValues::Strings(rows.map(|row| get(row).map(str::to_owned)).collect()),
            Self::Boolean(get) => ColumnValues::Booleans(rows.map(get).map(Some).collect()),
            Self::Integer(get) => ColumnValues::Integers(rows.map(get).map(Some).collect()),
            Self::FiniteFloat(get) => ColumnValues::Floats(rows.map(get).map(Some).collect()),
            Self::OptionalFloat(get) => ColumnValues::Floats(rows.map(get).collect()),
            Self::Budget(get) => ColumnValues::Budgets(rows.map(|row| get(row).map(Budget::percent)).collect()),
        }
    }

    /// Checks the constraints that the field's Rust type does not express.
    pub(crate) fn is_valid(&self, row: &R) -> bool {
        match self {
            Self::Text(get) => !get(row).is_empty(),
            Self::FiniteFloat(get) => get(row).is_finite(),
            _ => true,
        }
    }
}

/// The name and the values of a column.
pub type TableColumn = (String, ColumnValues);

/// The values of one column. `None` is null.
pub enum ColumnValues {
    /// Text.
    Strings(Vec<Option<String>>),
    /// Booleans.
    Booleans(Vec<Option<bool>>),
    /// Non-negative integers.
    Integers(Vec<Option<u64>>),
    /// Floating-point numbers.
    Floats(Vec<Option<f64>>),
    /// Budgets, in percent.
    Budgets(Vec<Option<f64>>),
}

impl ColumnValues {
    fn into_polars_column(self, name: String) -> Column {
        match self {
            Self::Strings(values) => Column::new(name.into(), values),
            Self::Booleans(values) => Column::new(name.into(), values),
            Self::Integers(values) => Column::new(name.into(), values),
            Self::Floats(values) | Self::Budgets(values) => Column::new(name.into(), values),
        }
    }
}
