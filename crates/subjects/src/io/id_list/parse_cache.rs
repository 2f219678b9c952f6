//! A cache of parsed chunks of id lists.
//!
//! Tests execute the same code, so the lines of an id list share long substrings. Lines are split into chunks at
//! content-defined boundaries, and each distinct chunk is parsed once.

use std::hash::BuildHasher;
use std::ops::Range;

use foldhash::fast::FixedState;

use super::parser::{IdColumns, for_each_id};
use crate::error::Result;

/// The index of a 64-bit word in a matrix row, and the word.
type IndexedWord = (u32, u64);

const WINDOW_BYTES: usize = 128;
const SLOT_COUNT: usize = 1 << 14;
const MAX_CHUNKS: usize = 1 << 13;

pub struct ParseCache {
    /// A direct-mapped hash table: for each slot, the index in `chunks` of the latest chunk with that hash.
    slots: Vec<u16>,
    chunks: Vec<ParsedChunk>,
    /// The columns of all cached chunks.
    blocks: Vec<IndexedWord>,
}

struct ParsedChunk {
    window: [u8; WINDOW_BYTES],
    /// The length of the chunk in bytes. The chunk is a prefix of `window`.
    length: u32,
    /// The chunk's range in `ParseCache::blocks`.
    blocks: Range<u32>,
}

impl Default for ParseCache {
    fn default() -> Self {
        Self {
            slots: vec![0; SLOT_COUNT],
            chunks: Vec::with_capacity(MAX_CHUNKS),
            blocks: Vec::new(),
        }
    }
}

impl ParseCache {
    /// Returns the length in bytes and the columns of the chunk at the start of `window`, or `None` if no id ends
    /// in the second half of `window`.
    #[inline(always)]
    pub fn get_or_parse(
        &mut self,
        window: &[u8; WINDOW_BYTES],
        columns: &mut IdColumns,
    ) -> Result<Option<(usize, &[IndexedWord])>> {
        let slot = FixedState::default().hash_one(window) as usize % SLOT_COUNT;
        let cached_chunk = self.chunks.get(usize::from(self.slots[slot]));
        if cached_chunk.is_none_or(|chunk| chunk.window != *window) {
            let Some(chunk) = self.parse_chunk(window, columns)? else {
                return Ok(None);
            };
            self.slots[slot] = self.chunks.len() as u16;
            self.chunks.push(chunk);
        }
        let ParsedChunk { length, blocks, .. } = &self.chunks[usize::from(self.slots[slot])];
        Ok(Some((
            *length as usize,
            &self.blocks[blocks.start as usize..blocks.end as usize],
        )))
    }

    fn parse_chunk(&mut self, window: &[u8; WINDOW_BYTES], columns: &mut IdColumns) -> Result<Option<ParsedChunk>> {
        if self.chunks.len() == MAX_CHUNKS {
            self.chunks.clear();
            self.blocks.clear();
        }

        // A chunk ends after the id with the lowest last digit, so lines that share ids are split at the same ids.
        // A rank has that digit in its high byte and the distance to the end of the window in its low byte.
        let ranks = (WINDOW_BYTES / 2..WINDOW_BYTES).map(|end| match window[end] {
            b' ' | b',' | b'\t' | b';' => u16::from_le_bytes([(WINDOW_BYTES - end) as u8, window[end - 1]]),
            _ => u16::MAX,
        });
        let min_rank = ranks.fold(u16::MAX, u16::min);
        if min_rank == u16::MAX {
            return Ok(None);
        }
        let length = WINDOW_BYTES + 1 - usize::from(min_rank as u8);

        let start = self.blocks.len();
        let blocks = &mut self.blocks;
        for_each_id(&window[..length], |id| {
            let column = columns.get_or_insert(id);
            let index = (column / 64) as u32;
            let word = 1 << (column % 64);
            match blocks[start..].last_mut() {
                Some(last) if last.0 == index => last.1 |= word,
                _ => blocks.push((index, word)),
            }
        })?;
        Ok(Some(ParsedChunk {
            window: *window,
            length: length as u32,
            blocks: start as u32..blocks.len() as u32,
        }))
    }
}
