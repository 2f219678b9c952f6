//! Parses lines of integer ids, and maps each distinct id to a matrix column.

use foldhash::HashMap;

use crate::error::{Result, fail, format_excerpt};
use crate::io::{encoding, text};
use crate::limits;
use crate::table::keywords;

/// The lowest bit of each byte. Multiplying it by a byte value repeats that value eight times.
const LOW_BITS: u64 = 0x0101_0101_0101_0101;
/// Ids below this limit are looked up in an array, and all others in a hash map.
const DENSE_ID_LIMIT: usize = 1 << 20;

/// Assigns columns to ids in order of first occurrence.
#[derive(Default)]
pub struct IdColumns {
    /// For each id below `DENSE_ID_LIMIT`, its column plus 1, or 0 if it has none yet.
    dense: Vec<u32>,
    /// Like `dense`, for ids of at least `DENSE_ID_LIMIT`.
    sparse: HashMap<usize, u32>,
    /// The id of each column.
    pub ids: Vec<usize>,
}

impl IdColumns {
    /// Returns the column of `id`, and assigns the next column to a new id.
    #[inline(always)]
    pub fn get_or_insert(&mut self, id: usize) -> usize {
        if id >= self.dense.len() && id < DENSE_ID_LIMIT {
            self.dense.resize((id + 1).next_power_of_two(), 0);
        }
        let slot = self
            .dense
            .get_mut(id)
            .unwrap_or_else(|| self.sparse.entry(id).or_default());
        if *slot == 0 {
            self.ids.push(id);
            *slot = self.ids.len() as u32;
        }
        *slot as usize - 1
    }

    pub fn check_limit(&self) -> Result<()> {
        limits::check_count(self.ids.len(), limits::MAX_COLUMNS, "distinct ids")
    }
}

#[inline(always)]
fn is_separator(byte: u8) -> bool {
    byte == b'"' || keywords::SEPARATORS.contains(&char::from(byte))
}

/// Calls `visit` with each id in `line`.
#[inline(always)]
pub fn for_each_id(mut line: &[u8], mut visit: impl FnMut(usize)) -> Result<()> {
    while !line.is_empty() {
        // Fast path (SIMD within a register): up to seven digits followed by a space or comma.
        if let Some(prefix) = line.first_chunk::<8>() {
            let digits = u64::from_le_bytes(*prefix) ^ (LOW_BITS * u64::from(b'0'));
            // Adding 0x76 sets the high bit of every byte above 9.
            let non_digits = (digits.wrapping_add(LOW_BITS * 0x76) | digits) & (LOW_BITS * 0x80);
            let length = non_digits.trailing_zeros() as usize / 8;
            if (1..8).contains(&length) && matches!(prefix[length], b' ' | b',') {
                visit(parse_eight_digits(digits << (64 - 8 * length)));
                line = &line[length + 1..];
                continue;
            }
        }

        let length = line.iter().position(|&byte| is_separator(byte));
        let (token, rest) = line.split_at(length.unwrap_or(line.len()));
        match text::parse_integer(token) {
            Some(id) => visit(id),
            None if token.is_empty() => {}
            None if std::str::from_utf8(token).is_err() || token.contains(&0) => {
                return Err(encoding::create_encoding_error(token));
            }
            None => {
                fail!(
                    "`{}` is not an id; an id list contains only non-negative integers, with no title or header",
                    format_excerpt(token)
                )
            }
        }
        line = rest.get(1..).unwrap_or(&[]);
    }
    Ok(())
}

/// Converts eight decimal digits, one per byte, to an integer by combining adjacent groups in three steps.
#[inline(always)]
fn parse_eight_digits(digits: u64) -> usize {
    let pairs = digits.wrapping_mul(10 << 8 | 1) >> 8 & 0x00ff_00ff_00ff_00ff;
    let quads = pairs.wrapping_mul(100 << 16 | 1) >> 16 & 0x0000_ffff_0000_ffff;
    (quads.wrapping_mul(10_000 << 32 | 1) >> 32) as usize
}
