//! Atomic file output: neither an I/O error nor a killed process loses existing data.

mod error;
mod manifest;
mod output_directory;
mod replace;
mod staging;

pub use error::FileError;
pub use manifest::{FILE_MANIFEST, hash_file};
pub use output_directory::OutputDirectory;
pub use replace::replace_file;
