//! Fast parsing of id lists: lines of integers that identify the requirements that a test covers.

pub mod parse_cache;
pub mod parser;
