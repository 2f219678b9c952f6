//! Finds subjects in data directories and determines the role and format of each file.

pub mod catalog;
pub mod detection;
pub mod inventory;
pub mod releases;
pub mod sample;
pub mod scan;
mod unused_files;
