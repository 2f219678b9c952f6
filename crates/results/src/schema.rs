//! The data types that are stored, independent of their encoding.

pub mod columns;
pub mod manifest;
pub mod rows;
pub mod scores;
