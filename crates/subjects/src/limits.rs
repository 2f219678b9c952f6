//! Size limits for inputs, which bound time and memory. Each is well above the size of real data.

use std::io::{self, Read};

use crate::error::{Error, Result, fail};

/// Bytes in one file or archive, after decompression.
pub const MAX_FILE_BYTES: u64 = 2 << 30;
/// Bytes in one line.
pub const MAX_LINE_BYTES: usize = 64 << 20;
/// Bytes in one row of a table with names.
pub const MAX_ROW_BYTES: usize = 16 << 20;
/// Bytes in the name of a test, requirement or fault.
pub const MAX_NAME_BYTES: usize = 16 << 10;
/// Bytes of matrices and plans that are extracted from one subject's archive.
pub const MAX_PACKAGE_BYTES: u64 = 256 << 20;
/// Tests in a pool, and also the builds of a history, the suites of a plan, the versions and the cells of a row.
pub const MAX_ROWS: usize = 2_000_000;
/// Requirements or faults in a matrix.
pub const MAX_COLUMNS: usize = 10_000_000;
/// Entries in a stored plan, a history, a pickle or a table of pairs.
pub const MAX_ENTRIES: usize = 50_000_000;
/// Depth of XML elements and pickled containers.
pub const MAX_NESTING_DEPTH: usize = 64;
/// Seconds that one test may take. A larger value indicates a different time unit.
pub const MAX_TEST_SECONDS: f64 = 1e7;

/// Fails if `count` exceeds `limit`. `counted_items` is a plural noun for the message.
pub(crate) fn check_count(count: usize, limit: usize, counted_items: &str) -> Result<()> {
    if count > limit {
        fail!("more than {limit} {counted_items}, which is the limit");
    }
    Ok(())
}

/// Fails if `nanos` is so large that further sums of times could overflow.
pub(crate) fn check_total_time(nanos: u64) -> Result<()> {
    if nanos > u64::MAX / 4 {
        fail!(
            "the times add up to more than a century; specify their unit, as in a column name `time_ms` or `--format times=ms`"
        );
    }
    Ok(())
}

pub(crate) fn create_file_too_large_error() -> Error {
    Error::new(format!(
        "contains more than {} GiB, which is the limit",
        MAX_FILE_BYTES >> 30
    ))
}

/// A reader that fails after more than `MAX_FILE_BYTES` bytes.
pub(crate) struct LimitedReader<R>(io::Take<R>);

impl<R: Read> LimitedReader<R> {
    pub fn new(reader: R) -> Self {
        Self(reader.take(MAX_FILE_BYTES + 1))
    }

    pub fn bytes_read(&self) -> u64 {
        MAX_FILE_BYTES + 1 - self.0.limit()
    }
}

impl<R: Read> Read for LimitedReader<R> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let byte_count = self.0.read(buffer)?;
        if self.0.limit() == 0 {
            Err(io::Error::other(create_file_too_large_error()))
        } else {
            Ok(byte_count)
        }
    }
}
