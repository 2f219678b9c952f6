//! Formats that belong to no particular dataset or tool.

pub mod history_table;
pub mod ids;
pub mod junit;
pub mod lists;
pub mod long;
pub mod rows;
pub mod test_text;
pub mod times;
pub mod weighted;
pub mod wide;
