//! File encodings. Each module wraps the library for one file format.

pub mod csv;
pub mod formula;
pub mod json;
pub mod parquet;
