//! CI histories: the steps that history readers share, from parsing tables and dates to ordering builds and merging
//! repeated runs.

mod attempts;
pub mod build_order;
pub mod changes;
pub mod columns;
pub mod dates;
pub mod namespaces;
pub mod options;
pub mod runs;
pub mod table;
