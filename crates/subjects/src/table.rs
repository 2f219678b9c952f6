//! Parsing of delimited text tables, as typed by hand or exported by spreadsheets. All table readers use this module.

mod colon_lists;
pub mod grid;
pub mod keywords;
pub mod numbers;
pub mod pairs;
pub mod predictions;
pub mod values;
