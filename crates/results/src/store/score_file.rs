//! The encoding of a score file: its blocks as little-endian `f64`, a JSON header, the header's length and a checksum.
//!
//! The length and the checksum are little-endian `u64`. The checksum is the XXH3 hash of all preceding bytes. It is
//! needed because a crash can preserve a file's length but lose its content.

use std::fs::File;
use std::io::{self, BufWriter, Read, Seek, SeekFrom, Write};
use std::path::{Path, PathBuf};
use std::sync::OnceLock;

use priolab_model::Budget;
use priolab_system::FileError;
use serde::{Deserialize, Serialize};
use xxhash_rust::xxh3::{Xxh3, xxh3_128};

use crate::Error;

pub const SCORE_FILE_EXTENSION: &str = "scores";
const WORD_SIZE: u64 = 8;

/// Identifies the replays of one technique in one scenario, for one purpose.
#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct ReplayKey {
    /// A hash of the replays' inputs, in hexadecimal.
    pub hash: String,
    /// False if `hash` cannot cover all inputs, so that a later run must not use the scores.
    pub is_reusable: bool,
}

/// The suites or draws that a score file contains.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Units {
    /// The given number of units from index 0, in ascending order.
    All(usize),
    /// The units with the given indices, in the given order.
    Subset(Vec<usize>),
}

impl Units {
    pub(crate) fn count(&self) -> usize {
        match self {
            Self::All(count) => *count,
            Self::Subset(indices) => indices.len(),
        }
    }

    pub(crate) fn iter(&self) -> impl Iterator<Item = usize> {
        (0..self.count()).map(move |position| match self {
            Self::All(_) => position,
            Self::Subset(indices) => indices[position],
        })
    }
}

/// The contents of a score file: one block for each key, budget and column, in that row-major order.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[allow(missing_docs, reason = "the fields are the dimensions of the file")]
pub struct Layout {
    pub keys: Vec<ReplayKey>,
    pub budgets: Vec<Budget>,
    pub columns: Vec<String>,
    pub units: Units,
}

impl Layout {
    /// Returns a name that is the same in every run, and differs between layouts.
    pub(crate) fn to_file_name(&self) -> String {
        let json = serde_json::to_vec(self).expect("a layout is serializable");
        format!("{:032x}.{SCORE_FILE_EXTENSION}", xxh3_128(&json))
    }

    fn count_blocks(&self) -> usize {
        self.keys.len() * self.budgets.len() * self.columns.len()
    }
}

/// The values of one key, budget and column.
#[derive(Clone, Debug, Default)]
pub struct ValueBlock {
    /// The number of values per unit. A unit with fewer values is padded with NaN.
    pub width: usize,
    /// The values in unit-major order.
    pub values: Vec<f64>,
}

#[derive(Debug, Serialize, Deserialize)]
struct Header {
    layout: Layout,
    /// The width of each block.
    widths: Vec<usize>,
}

/// A score file whose header has been read.
#[derive(Debug)]
pub struct ScoreFile {
    pub path: PathBuf,
    pub layout: Layout,
    /// The sum of the widths before each block, followed by the sum of all.
    width_offsets: Vec<usize>,
    is_intact: OnceLock<bool>,
}

impl ScoreFile {
    fn new(path: PathBuf, header: Header) -> Self {
        let mut width_offsets = vec![0_usize];
        for (index, &width) in header.widths.iter().enumerate() {
            width_offsets.push(width_offsets[index].saturating_add(width));
        }
        Self {
            path,
            layout: header.layout,
            width_offsets,
            is_intact: OnceLock::new(),
        }
    }

    /// Writes `blocks` into `directory`. The file appears under its name only when it is complete.
    pub fn create(
        directory: &Path,
        layout: Layout,
        blocks: impl Iterator<Item = Result<ValueBlock, Error>>,
    ) -> Result<Self, Error> {
        let path = directory.join(layout.to_file_name());
        let temporary_file = tempfile::Builder::new()
            .make_in(directory, |path| File::create_new(path))
            .map_err(FileError::map_write_error(&path))?;
        let mut writer = BufWriter::with_capacity(1 << 16, temporary_file.as_file());
        let mut hasher = Xxh3::new();
        let mut append_bytes = |bytes: &[u8]| {
            hasher.update(bytes);
            writer.write_all(bytes).map_err(FileError::map_write_error(&path))
        };

        let mut widths = Vec::with_capacity(layout.count_blocks());
        for block in blocks {
            let ValueBlock { width, values } = block?;
            assert_eq!(values.len(), width * layout.units.count());
            widths.push(width);
            append_bytes(Vec::from_iter(values.into_iter().map(f64::to_le_bytes)).as_flattened())?;
        }
        assert_eq!(widths.len(), layout.count_blocks());

        let header = Header { layout, widths };
        let header_json = serde_json::to_vec(&header).map_err(Error::map_encode(&path))?;
        append_bytes(&header_json)?;
        append_bytes(&(header_json.len() as u64).to_le_bytes())?;
        writer
            .write_all(&hasher.digest().to_le_bytes())
            .and_then(|()| writer.flush())
            .map_err(FileError::map_write_error(&path))?;
        drop(writer);
        temporary_file.persist(&path).map_err(Error::map_encode(&path))?;

        let file = Self::new(path, header);
        file.is_intact.get_or_init(|| true);
        Ok(file)
    }

    /// Reads the header. Returns `None` if the file is unreadable, or its size does not match its header.
    pub fn open(path: &Path) -> Option<Self> {
        let mut file = File::open(path).ok()?;
        let header_end = file.seek(SeekFrom::End(-2 * WORD_SIZE as i64)).ok()?;
        let header_length = read_word(&mut file).ok()?;
        let header_start = header_end.checked_sub(header_length)?;
        let header: Header = serde_json::from_slice(&read_bytes(&mut file, header_start, header_length).ok()?).ok()?;

        let block_count = header.widths.len();
        let file = Self::new(path.to_owned(), header);
        let value_count = file.width_offsets[block_count].checked_mul(file.layout.units.count())?;
        let is_consistent = block_count == file.layout.count_blocks() && value_count as u64 == header_start / WORD_SIZE;
        is_consistent.then_some(file)
    }

    /// Whether the file matches its checksum. The first call reads the whole file.
    pub fn is_intact(&self) -> bool {
        *self
            .is_intact
            .get_or_init(|| matches_checksum(&self.path).unwrap_or(false))
    }

    /// Returns the index of a block, if the file has its budget and its column.
    pub fn find_block(&self, key_index: usize, budget: Budget, column: &str) -> Option<usize> {
        let Layout { budgets, columns, .. } = &self.layout;
        let budget_index = budgets.iter().position(|&stored_budget| stored_budget == budget)?;
        let column_index = columns.iter().position(|name| name == column)?;
        Some((key_index * budgets.len() + budget_index) * columns.len() + column_index)
    }

    pub fn get_block_width(&self, block_index: usize) -> usize {
        self.width_offsets[block_index + 1] - self.width_offsets[block_index]
    }

    pub fn read_block(&self, block_index: usize) -> Result<Vec<f64>, Error> {
        let bytes_per_width = self.layout.units.count() as u64 * WORD_SIZE;
        let start = self.width_offsets[block_index] as u64 * bytes_per_width;
        let length = self.get_block_width(block_index) as u64 * bytes_per_width;
        let bytes = File::open(&self.path)
            .and_then(|mut file| read_bytes(&mut file, start, length))
            .map_err(Error::map_read(&self.path))?;
        let (words, _) = bytes.as_chunks();
        Ok(words.iter().copied().map(f64::from_le_bytes).collect())
    }
}

fn read_word(file: &mut File) -> io::Result<u64> {
    let mut bytes = [0; WORD_SIZE as usize];
    file.read_exact(&mut bytes)?;
    Ok(u64::from_le_bytes(bytes))
}

fn read_bytes(file: &mut File, start: u64, length: u64) -> io::Result<Vec<u8>> {
    let mut bytes = vec![0; length as usize];
    file.seek(SeekFrom::Start(start))?;
    file.read_exact(&mut bytes)?;
    Ok(bytes)
}

fn matches_checksum(path: &Path) -> io::Result<bool> {
    let mut file = File::open(path)?;
    let content_length = file.metadata()?.len().saturating_sub(WORD_SIZE);
    let mut content = (&mut file).take(content_length);
    let mut hasher = Xxh3::new();
    let mut buffer = [0; 1 << 16];
    while let byte_count @ 1.. = content.read(&mut buffer)? {
        hasher.update(&buffer[..byte_count]);
    }
    Ok(read_word(&mut file)? == hasher.digest())
}
