//! Parquet files, written and read page by page through polars' low-level API.
//!
//! polars' frame writer hashes every value to build a dictionary, which takes longer than replaying the session that the
//! value came from. Its code for every type of array would also add a third to the binary.

mod read;
mod values;
mod write;

pub use read::read_frame;
pub use values::{DictionaryColumn, ParquetValues};
pub use write::{Compression, ParquetColumn, ParquetWriter, TARGET_ROW_GROUP_SIZE};
